//! The standard terms that the model is read from, and what annotation properties mean.

use super::statements::{Node, Statements};
use crate::Scope;
use crate::iri::{self, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS};

const SKOS_XL: &str = "http://www.w3.org/2008/05/skos-xl#";

macro_rules! terms {
    ($($term:ident $namespace:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Term { $($term,)* }

        impl Term {
            pub const ALL: &[Self] = &[$(Self::$term,)*];

            pub fn iri(self) -> String {
                match self { $(Self::$term => format!("{}{}", $namespace, $name),)* }
            }
        }
    };
}

terms! {
    Type RDF "type",
    First RDF "first",
    Rest RDF "rest",
    RdfProperty RDF "Property",
    RdfsClass RDFS "Class",
    Label RDFS "label",
    Comment RDFS "comment",
    SubClassOf RDFS "subClassOf",
    SubPropertyOf RDFS "subPropertyOf",
    Domain RDFS "domain",
    Range RDFS "range",
    Ontology OWL "Ontology",
    Imports OWL "imports",
    VersionIri OWL "versionIRI",
    Class OWL "Class",
    ObjectProperty OWL "ObjectProperty",
    DatatypeProperty OWL "DatatypeProperty",
    AnnotationProperty OWL "AnnotationProperty",
    TransitiveProperty OWL "TransitiveProperty",
    SymmetricProperty OWL "SymmetricProperty",
    InverseFunctionalProperty OWL "InverseFunctionalProperty",
    FunctionalProperty OWL "FunctionalProperty",
    DeprecatedClass OWL "DeprecatedClass",
    DeprecatedProperty OWL "DeprecatedProperty",
    Deprecated OWL "deprecated",
    EquivalentClass OWL "equivalentClass",
    EquivalentProperty OWL "equivalentProperty",
    DisjointWith OWL "disjointWith",
    AllDisjointClasses OWL "AllDisjointClasses",
    DisjointUnionOf OWL "disjointUnionOf",
    Members OWL "members",
    IntersectionOf OWL "intersectionOf",
    UnionOf OWL "unionOf",
    ComplementOf OWL "complementOf",
    OnProperty OWL "onProperty",
    SomeValuesFrom OWL "someValuesFrom",
    Concept SKOS "Concept",
    Broader SKOS "broader",
    Narrower SKOS "narrower",
    LiteralForm SKOS_XL "literalForm",
    Definition OBO "IAO_0000115",
    PartOf OBO "BFO_0000050",
    ExactSynonym OBO_IN_OWL "hasExactSynonym",
    RelatedSynonym OBO_IN_OWL "hasRelatedSynonym",
    NarrowSynonym OBO_IN_OWL "hasNarrowSynonym",
    BroadSynonym OBO_IN_OWL "hasBroadSynonym",
    CrossReference OBO_IN_OWL "hasDbXref",
    ObsoleteClass OBO_IN_OWL "ObsoleteClass",
}

impl Term {
    pub fn of(node: Node) -> Option<Self> {
        Self::ALL.get(node.0 as usize).copied()
    }
}

/// Whether an IRI belongs to the languages that ontologies are written in, and so is no entity.
pub(super) fn is_built_in(iri: &str) -> bool {
    let namespaces = iri::WELL_KNOWN.iter().map(|(_, namespace)| namespace);
    namespaces
        .chain([&SKOS_XL])
        .any(|namespace| iri.starts_with(namespace))
}

/// What the values of a property say about its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Name(Scope),
    Definition,
    Comment,
    CrossReference,
    Deprecation,
    UseInAlignment,
    PartOf,
}

/// Lower-case letters and digits alone, so that `part_of`, `partOf` and "part of" are one.
pub(super) fn squeezed(text: &str) -> String {
    let kept = text.chars().filter(|c| c.is_alphanumeric());
    kept.flat_map(char::to_lowercase).collect()
}

fn role_named(name: &str) -> Option<Role> {
    Some(match name {
        "label"
        | "preflabel"
        | "preferredlabel"
        | "preferredname"
        | "preferredterm"
        | "editorpreferredterm"
        | "editorpreferredlabel"
        | "iao0000111"
        | "p108" => Role::Name(Scope::Label),
        "hasexactsynonym" | "exactsynonym" | "altlabel" | "alternativelabel"
        | "alternativeterm" | "iao0000118" | "synonym" | "synonyms" | "hassynonym" | "fullsyn"
        | "p90" | "p107" | "abbreviation" | "acronym" => Role::Name(Scope::Exact),
        "hasrelatedsynonym" | "relatedsynonym" | "hiddenlabel" => Role::Name(Scope::Related),
        "hasnarrowsynonym" | "narrowsynonym" => Role::Name(Scope::Narrow),
        "hasbroadsynonym" | "broadsynonym" => Role::Name(Scope::Broad),
        "definition" | "hasdefinition" | "iao0000115" | "p97" | "elucidation" => Role::Definition,
        "comment" | "scopenote" | "description" => Role::Comment,
        "hasdbxref" | "xref" | "databasecrossreference" | "exactmatch" | "sameas" => {
            Role::CrossReference
        }
        "deprecated" => Role::Deprecation,
        "useinalignment" => Role::UseInAlignment,
        "bfo0000050" => Role::PartOf,
        _ if name.ends_with("partof") => Role::PartOf,
        _ => return None,
    })
}

/// A property's role by its local name, else by its label, else by that of a super-property.
pub(super) fn role(statements: &Statements, property: Node) -> Option<Role> {
    const MOST_STEPS: usize = 8;
    let own = |node: Node| {
        let labels = statements.texts(node, Term::Label);
        let by_label = || {
            labels
                .filter_map(|(label, _)| role_named(&squeezed(label)))
                .next()
        };
        role_named(&squeezed(&iri::fragment(statements.iri(node)?))).or_else(by_label)
    };
    let above = |&node: &Node| statements.objects(node, Term::SubPropertyOf).next();
    std::iter::successors(Some(property), above)
        .take(MOST_STEPS)
        .find_map(own)
}

/// Whether the user's `choice`, an IRI, `prefix:name` or local name, means this property.
pub(super) fn is_chosen(choice: &str, property: &str) -> bool {
    if iri::is_absolute(choice) {
        return choice == property;
    }
    let local = choice.rsplit(':').next().unwrap_or(choice);
    iri::from_obo(choice).is_some_and(|iri| iri == property)
        || iri::fragment(property).eq_ignore_ascii_case(local)
}
