//! OBO Graphs JSON.

use std::path::Path;

use serde::Deserialize;

use super::statements::{Node, Statements};
use super::vocabulary::Term;
use crate::iri::{self, OBO_IN_OWL};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Document {
    graphs: Vec<Graph>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Graph {
    id: Option<String>,
    nodes: Vec<Vertex>,
    edges: Vec<Edge>,
    equivalent_nodes_sets: Vec<Equivalents>,
    logical_definition_axioms: Vec<Definition>,
    domain_range_axioms: Vec<DomainRange>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vertex {
    id: String,
    lbl: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    property_type: Option<String>,
    meta: Option<Meta>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    definition: Option<Annotation>,
    comments: Vec<String>,
    synonyms: Vec<Annotation>,
    xrefs: Vec<Annotation>,
    basic_property_values: Vec<Annotation>,
    deprecated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotation {
    pred: String,
    val: String,
}

#[derive(Deserialize)]
struct Edge {
    #[serde(alias = "subj")]
    sub: String,
    pred: String,
    obj: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Equivalents {
    node_ids: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
    defined_class_id: String,
    genus_ids: Vec<String>,
    restrictions: Vec<Option<Restriction>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Restriction {
    property_id: String,
    filler_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DomainRange {
    predicate_id: String,
    domain_class_ids: Vec<String>,
    range_class_ids: Vec<String>,
}

pub(super) fn read(path: &Path, statements: &mut Statements) -> Result<()> {
    let document: Document =
        serde_json::from_reader(kelm_io::open_text(path)?).map_err(|cause| {
            let message = cause.to_string();
            let reason = message.split(" at line ").next().unwrap_or_default();
            match cause.is_io() {
                true => kelm_io::Error::reading(path, cause.into()).into(),
                false => {
                    Error::syntax(path, cause.line(), format!("not OBO Graphs JSON: {reason}"))
                }
            }
        })?;
    for graph in document.graphs {
        statements.own_iris.extend(graph.id);
        graph
            .nodes
            .into_iter()
            .for_each(|vertex| add_vertex(statements, vertex));
        for edge in graph.edges {
            match edge.pred.as_str() {
                "is_a" => link(statements, &edge.sub, Term::SubClassOf, &edge.obj),
                "subPropertyOf" => link(statements, &edge.sub, Term::SubPropertyOf, &edge.obj),
                "type" | "inverseOf" => {}
                property => restrict(statements, &edge.sub, property, &edge.obj),
            }
        }
        for set in graph.equivalent_nodes_sets {
            for other in set.node_ids.iter().skip(1) {
                link(statements, &set.node_ids[0], Term::EquivalentClass, other);
            }
        }
        for definition in graph.logical_definition_axioms {
            let class = &definition.defined_class_id;
            for genus in &definition.genus_ids {
                link(statements, class, Term::SubClassOf, genus);
            }
            for part in definition.restrictions.iter().flatten() {
                restrict(statements, class, &part.property_id, &part.filler_id);
            }
        }
        for axiom in graph.domain_range_axioms {
            for (term, classes) in [
                (Term::Domain, axiom.domain_class_ids),
                (Term::Range, axiom.range_class_ids),
            ] {
                classes
                    .iter()
                    .for_each(|class| link(statements, &axiom.predicate_id, term, class));
            }
        }
    }
    Ok(())
}

/// A bare name, such as the `hasExactSynonym` of a synonym, is one of oboInOwl's.
fn node(statements: &mut Statements, id: &str) -> Node {
    statements.named(&iri::from_obo(id).unwrap_or_else(|| format!("{OBO_IN_OWL}{id}")))
}

fn link(statements: &mut Statements, subject: &str, predicate: Term, object: &str) {
    let [subject, object] = [subject, object].map(|id| node(statements, id));
    statements.link(subject, predicate, object);
}

fn restrict(statements: &mut Statements, class: &str, property: &str, filler: &str) {
    let [class, property, filler] = [class, property, filler].map(|id| node(statements, id));
    let restriction = statements.some(property, filler);
    statements.link(class, Term::SubClassOf, restriction);
}

fn add_vertex(statements: &mut Statements, vertex: Vertex) {
    let subject = node(statements, &vertex.id);
    let kind = match (vertex.kind.as_deref(), vertex.property_type.as_deref()) {
        (Some("CLASS"), _) => Some(Term::Class),
        (Some("PROPERTY"), Some("DATA")) => Some(Term::DatatypeProperty),
        (Some("PROPERTY"), Some("OBJECT")) => Some(Term::ObjectProperty),
        _ => None,
    };
    if let Some(kind) = kind {
        statements.link(subject, Term::Type, kind);
    }
    let meta = vertex.meta.unwrap_or_default();
    let definition = meta.definition.map(|found| (Term::Definition, found.val));
    let notes = (vertex.lbl.map(|label| (Term::Label, label)).into_iter())
        .chain(definition)
        .chain(meta.comments.into_iter().map(|text| (Term::Comment, text)))
        .chain(
            meta.xrefs
                .into_iter()
                .map(|found| (Term::CrossReference, found.val)),
        )
        .chain(
            meta.deprecated
                .then(|| (Term::Deprecated, "true".to_owned())),
        );
    notes.for_each(|(term, text)| statements.note(subject, term, &text));
    for annotation in meta.synonyms.iter().chain(&meta.basic_property_values) {
        let property = node(statements, &annotation.pred);
        statements.note(subject, property, &annotation.val);
    }
}
