//! RDF in Turtle.
//!
//! Every fact is an `rdf:Statement` with its marks and sources. Only a plain assertion is also
//! written as a triple of its own, so that no query takes a denied or hedged fact for a true one.

use std::fmt::Write as _;
use std::io::{self, Write};

use oxrdf::vocab::{rdf, rdfs, xsd};
use oxrdf::{Literal, LiteralRef, NamedNode, NamedNodeRef, TermRef, TripleRef};
use oxrdfio::{RdfFormat, RdfSerializer, WriterQuadSerializer};
use rustc_hash::FxHashSet;

use crate::{Entity, Fact, KnowledgeGraph};

/// The namespace of the export's own properties.
pub(super) const VOCABULARY: &str = "urn:kelm:v1:";
pub(super) const SKOS: &str = "http://www.w3.org/2004/02/skos/core#";
const ENTITIES: &str = "urn:kelm:entity:";
const RELATIONS: &str = "urn:kelm:relation:";
const FACTS: &str = "urn:kelm:fact:";

/// An IRI that no other name in the namespace has.
fn iri(namespace: &str, name: &str) -> NamedNode {
    let mut iri = namespace.to_owned();
    for byte in name.bytes() {
        match byte {
            b' ' => iri.push('_'),
            _ if byte.is_ascii_alphanumeric() || byte == b'-' => iri.push(byte.into()),
            _ => drop(write!(iri, "%{byte:02X}")),
        }
    }
    NamedNode::new_unchecked(iri)
}

fn entity_iri(entity: Entity<'_>) -> NamedNode {
    iri(ENTITIES, entity.key())
}

struct Writer<W: Write>(WriterQuadSerializer<W>);

impl<W: Write> Writer<W> {
    fn triple<'a>(
        &mut self,
        subject: &'a NamedNode,
        predicate: impl Into<NamedNodeRef<'a>>,
        object: impl Into<TermRef<'a>>,
    ) -> io::Result<()> {
        self.0
            .serialize_triple(TripleRef::new(subject, predicate, object))
    }

    fn own(
        &mut self,
        subject: &NamedNode,
        property: &str,
        value: impl Into<Literal>,
    ) -> io::Result<()> {
        self.triple(subject, &iri(VOCABULARY, property), &value.into())
    }

    fn fact(&mut self, number: usize, fact: Fact<'_>) -> io::Result<()> {
        let node = iri(FACTS, &number.to_string());
        self.triple(&node, rdf::TYPE, rdf::STATEMENT)?;
        self.triple(&node, rdf::SUBJECT, &entity_iri(fact.subject()))?;
        self.triple(&node, rdf::PREDICATE, &iri(RELATIONS, fact.relation()))?;
        self.triple(&node, rdf::OBJECT, &entity_iri(fact.object()))?;
        self.own(&node, "sentence", fact.sentence())?;
        self.own(
            &node,
            "confidence",
            Literal::new_typed_literal(format!("{:.3}", fact.confidence()), xsd::DECIMAL),
        )?;
        for mark in fact
            .modality()
            .marks()
            .chain(fact.is_resolved().then_some("resolved"))
        {
            self.own(&node, mark, true)?;
        }
        let sources: Vec<_> = (0..fact.sources().len())
            .map(|at| iri(FACTS, &format!("{number}-{at}")))
            .collect();
        for source in &sources {
            self.triple(&node, &iri(VOCABULARY, "source"), source)?;
        }
        for (node, source) in sources.iter().zip(fact.sources()) {
            let location = source.location();
            self.own(node, "document", source.document().id.as_str())?;
            self.own(node, "start", source.range().start as u64)?;
            self.own(node, "end", source.range().end as u64)?;
            self.own(node, "text", source.text())?;
            location
                .heading
                .into_iter()
                .try_for_each(|heading| self.own(node, "heading", heading))?;
            location
                .page
                .into_iter()
                .try_for_each(|page| self.own(node, "page", page))?;
        }
        Ok(())
    }
}

pub(super) fn write(graph: &KnowledgeGraph, out: &mut dyn Write) -> io::Result<()> {
    let prefixes = [
        ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
        ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
        ("skos", SKOS),
        ("kelm", VOCABULARY),
        ("e", ENTITIES),
        ("r", RELATIONS),
        ("f", FACTS),
    ];
    let serializer = prefixes.into_iter().try_fold(
        RdfSerializer::from_format(RdfFormat::Turtle),
        |serializer, (name, namespace)| serializer.with_prefix(name, namespace),
    );
    let mut writer = Writer(
        serializer
            .map_err(io::Error::other)?
            .for_writer(io::BufWriter::new(out)),
    );
    let alt_label = iri(SKOS, "altLabel");
    for entity in graph.sorted_entities() {
        let node = entity_iri(entity);
        writer.triple(&node, rdfs::LABEL, LiteralRef::from(entity.name()))?;
        writer.own(&node, "kind", entity.kind().as_str())?;
        for alias in entity.aliases() {
            writer.triple(&node, &alt_label, LiteralRef::from(alias))?;
        }
        let asserted = entity
            .facts()
            .filter(|fact| fact.subject() == entity && fact.modality().is_asserted());
        let mut claims: Vec<_> = asserted
            .map(|fact| (fact.relation(), fact.object().key()))
            .collect();
        claims.sort_unstable();
        claims.dedup();
        for (relation, object) in claims {
            writer.triple(&node, &iri(RELATIONS, relation), &iri(ENTITIES, object))?;
        }
    }
    let mut labelled = FxHashSet::default();
    for (number, fact) in graph.sorted_facts().enumerate() {
        if labelled.insert(fact.relation()) {
            writer.triple(
                &iri(RELATIONS, fact.relation()),
                rdfs::LABEL,
                LiteralRef::from(fact.relation()),
            )?;
        }
        writer.fact(number, fact)?;
    }
    writer.0.finish()?.flush()
}
