//! Reads N-Triples and Turtle, naming things by their labels.

use std::collections::BTreeMap;
use std::path::Path;

use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{Literal, NamedNodeRef, Term};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::import::{Import, Row};
use super::turtle::{SKOS, VOCABULARY};
use crate::{EntityKind, Error, Modality, Result};

/// Stands for the file itself, against which relative IRIs resolve.
const BASE: &str = "file:///";

/// What the file says about one resource, apart from its facts.
#[derive(Default)]
struct Resource {
    /// With a rank: the lowest is the name.
    labels: Vec<(u8, String)>,
    /// The export's own properties.
    notes: BTreeMap<String, String>,
    /// The subject, predicate and object of the statement that it stands for.
    statement: [Option<Term>; 3],
}

/// Preferred labels come before others, and English or plain ones before other languages.
fn label_rank(predicate: NamedNodeRef<'_>, label: &Literal) -> Option<u8> {
    let rank = match predicate.as_str() {
        iri if iri.strip_prefix(SKOS) == Some("prefLabel") => 0,
        _ if predicate == rdfs::LABEL => 1,
        "http://schema.org/name" | "https://schema.org/name" | "http://xmlns.com/foaf/0.1/name" => {
            2
        }
        iri if matches!(iri.strip_prefix(SKOS), Some("altLabel" | "hiddenLabel")) => 6,
        _ => return None,
    };
    let is_english = label
        .language()
        .is_none_or(|tag| tag.split('-').next() == Some("en"));
    Some(if is_english { rank } else { rank + 3 })
}

/// The last part of an IRI, decoded: "Kuiper belt" for `.../Kuiper_belt`.
fn local_name(iri: &str) -> String {
    let iri = iri.trim_end_matches(['/', '#']);
    let last = iri
        .rfind(['/', '#'])
        .or_else(|| iri.rfind(':'))
        .map_or(iri, |at| &iri[at + 1..]);
    percent_encoding::percent_decode_str(last)
        .decode_utf8_lossy()
        .replace('_', " ")
}

#[derive(Default)]
struct Contents {
    resources: FxHashMap<Term, Resource>,
    /// The resources in the order of the file.
    order: Vec<Term>,
    triples: Vec<[Term; 3]>,
}

impl Contents {
    fn read(path: &Path) -> Result<Self> {
        // N-Triples is a subset of Turtle, and files called `.nt` often use more of it.
        let parser = RdfParser::from_format(RdfFormat::Turtle)
            .with_base_iri(BASE)
            .map_err(|cause| Error::importing(path, cause))?;
        let mut contents = Self::default();
        for quad in parser.for_reader(kelm_io::open_text(path)?) {
            let quad = quad.map_err(|cause| match cause {
                RdfParseError::Io(cause) => kelm_io::Error::reading(path, cause).into(),
                RdfParseError::Syntax(cause) => Error::importing(path, cause),
            })?;
            let (subject, predicate) = (Term::from(quad.subject), quad.predicate.as_ref());
            let part = [rdf::SUBJECT, rdf::PREDICATE, rdf::OBJECT]
                .iter()
                .position(|&part| part == predicate);
            if let Term::Literal(label) = &quad.object
                && let Some(rank) = label_rank(predicate, label)
            {
                contents
                    .resource(subject)
                    .labels
                    .push((rank, label.value().to_owned()));
            } else if let Some(property) = predicate.as_str().strip_prefix(VOCABULARY) {
                if let Term::Literal(note) = &quad.object {
                    contents
                        .resource(subject)
                        .notes
                        .insert(property.to_owned(), note.value().to_owned());
                }
            } else if let Some(part) = part {
                contents.resource(subject).statement[part] = Some(quad.object);
            } else if !(predicate == rdf::TYPE && quad.object == rdf::STATEMENT.into()) {
                contents
                    .triples
                    .push([subject, quad.predicate.into(), quad.object]);
            }
        }
        contents
            .resources
            .values_mut()
            .for_each(|resource| resource.labels.sort_by_key(|&(rank, _)| rank));
        Ok(contents)
    }

    fn resource(&mut self, term: Term) -> &mut Resource {
        self.resources.entry(term).or_insert_with_key(|term| {
            self.order.push(term.clone());
            Resource::default()
        })
    }

    fn name(&self, term: &Term) -> Option<String> {
        match (
            self.resources
                .get(term)
                .and_then(|resource| resource.labels.first()),
            term,
        ) {
            (Some((_, label)), _) => Some(label.clone()),
            (None, Term::NamedNode(node)) if node.as_ref() == rdf::TYPE => Some("is a".into()),
            (None, Term::NamedNode(node)) => Some(local_name(node.as_str())),
            (None, _) => None,
        }
    }
}

/// Gives each resource and literal its term, once.
struct Naming<'c> {
    contents: &'c Contents,
    terms: FxHashMap<&'c Term, u32>,
}

impl<'c> Naming<'c> {
    fn term(&mut self, term: &'c Term, import: &mut Import) -> u32 {
        if let Term::Literal(literal) = term {
            return import.value(literal.value());
        }
        let count = self.terms.len();
        *self.terms.entry(term).or_insert_with(|| {
            // The parser names a blank node at random, so its place in the file stands in.
            let id = if term.is_blank_node() {
                format!("{} node {count}", import.id())
            } else {
                term.to_string()
            };
            let resource = self.contents.resources.get(term);
            let kind = resource.and_then(|resource| resource.notes.get("kind"));
            let kind = kind.and_then(|kind| {
                EntityKind::deserialize(StrDeserializer::<value::Error>::new(kind)).ok()
            });
            let number = import.distinct_term(
                &self.contents.name(term).unwrap_or_else(|| id.clone()),
                &id,
                kind,
            );
            for (_, alias) in resource
                .iter()
                .flat_map(|resource| resource.labels.iter().skip(1))
            {
                import.alias(number, alias);
            }
            number
        })
    }
}

pub(super) fn read(path: &Path, import: &mut Import) -> Result<()> {
    let contents = Contents::read(path)?;
    let resources = contents
        .order
        .iter()
        .map(|term| (term, &contents.resources[term]));
    let described = resources
        .clone()
        .filter_map(|(_, resource)| match &resource.statement {
            [Some(subject), Some(predicate), Some(object)] => {
                Some(([subject, predicate, object], Some(&resource.notes)))
            }
            _ => None,
        });
    let plain = contents
        .triples
        .iter()
        .map(|triple| (triple.each_ref(), None));
    let stated: FxHashSet<_> = plain.clone().map(|(triple, _)| triple).collect();
    let covered: FxHashSet<_> = described.clone().map(|(triple, _)| triple).collect();
    let mut naming = Naming {
        contents: &contents,
        terms: FxHashMap::default(),
    };
    let mut predicates = FxHashSet::default();
    for (triple @ [subject, predicate, object], notes) in plain
        .filter(|(triple, _)| !covered.contains(triple))
        .chain(described)
    {
        let note = |name: &str| notes.and_then(|notes| notes.get(name)).map(String::as_str);
        let mut modality = Modality::from_flags(|mark| note(mark) == Some("true"));
        // In RDF, describing a statement does not assert it.
        modality.reported |= modality.is_asserted() && !stated.contains(&triple);
        predicates.insert(predicate);
        let row = Row {
            subject: naming.term(subject, import),
            relation: &contents
                .name(predicate)
                .unwrap_or_else(|| "is related to".into()),
            object: naming.term(object, import),
            modality,
            confidence: note("confidence")
                .and_then(|value| value.parse().ok())
                .unwrap_or(1.0),
            sentence: note("sentence"),
        };
        import.add(row);
    }
    for (term, _) in resources
        .filter(|(term, resource)| !resource.labels.is_empty() && !predicates.contains(term))
    {
        naming.term(term, import);
    }
    Ok(())
}
