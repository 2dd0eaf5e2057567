//! Handles on the entities, facts and sources of a graph.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use kelm_corpus::{Document, Location};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::links::Standing;
use super::{EntityId, EntityNode, FactId, KnowledgeGraph, Place};
use crate::key::fold;
use crate::{DocumentRecord, EntityKind, Modality, Statement, Wording};

impl KnowledgeGraph {
    /// The number of entities.
    pub fn entity_count(&self) -> usize {
        self.graph.node_count()
    }

    /// The number of facts.
    pub fn fact_count(&self) -> usize {
        self.graph.edge_count()
    }

    /// The entity with this id.
    pub fn entity(&self, id: EntityId) -> Option<Entity<'_>> {
        (id.index() < self.entity_count()).then_some(Entity { graph: self, id })
    }

    /// The fact with this id.
    pub fn fact(&self, id: FactId) -> Option<Fact<'_>> {
        (id.index() < self.fact_count()).then_some(Fact { graph: self, id })
    }

    /// All entities, in the order of their ids.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity<'_>> + Clone {
        self.graph
            .node_indices()
            .map(|id| Entity { graph: self, id })
    }

    /// All facts, in the order of their ids.
    pub fn facts(&self) -> impl ExactSizeIterator<Item = Fact<'_>> + Clone {
        self.graph.edge_indices().map(|id| Fact { graph: self, id })
    }

    /// The facts whose subject or object is `entity`, in the order of their first sources.
    pub fn facts_of(&self, entity: EntityId) -> Vec<Fact<'_>> {
        let mut facts: Vec<_> = self
            .entity(entity)
            .into_iter()
            .flat_map(Entity::facts)
            .collect();
        facts.sort_unstable_by(Fact::by_source);
        facts
    }

    /// All entities, in an order that does not depend on the graph's history.
    pub(crate) fn sorted_entities(&self) -> Vec<Entity<'_>> {
        let mut entities: Vec<_> = self
            .entities()
            .map(|entity| (entity.key(), entity))
            .collect();
        entities.sort_unstable_by_key(|&(key, _)| key);
        entities.into_iter().map(|(_, entity)| entity).collect()
    }

    /// All facts, in the order of their first sources.
    pub(crate) fn sorted_facts(&self) -> impl Iterator<Item = Fact<'_>> + Clone {
        self.slot_by_id.values().flat_map(move |&slot| {
            let facts = self.slots[slot as usize].facts.iter().zip(0..);
            let first = facts
                .filter(move |&(&id, index)| self.graph[id].statements[0] == Place { slot, index });
            first.map(|(&id, _)| Fact { graph: self, id })
        })
    }
}

/// One thing, under all its names.
#[derive(Clone, Copy)]
pub struct Entity<'g> {
    pub(super) graph: &'g KnowledgeGraph,
    pub(super) id: EntityId,
}

impl<'g> Entity<'g> {
    pub(super) fn node(self) -> &'g EntityNode {
        &self.graph.graph[self.id]
    }

    /// Its id, which holds until the graph is changed.
    pub fn id(self) -> EntityId {
        self.id
    }

    /// Its normalised name, unique in the graph and independent of the order of documents.
    pub fn key(self) -> &'g str {
        &self.node().key
    }

    /// The name to show: the user's own, else a document's title, else the commonest spelling.
    pub fn name(self) -> &'g str {
        self.node().name()
    }

    /// What sort of thing it is.
    pub fn kind(self) -> EntityKind {
        self.node().kind()
    }

    /// Its other names, the commonest first, without those that differ only in case.
    pub fn aliases(self) -> Vec<&'g str> {
        let spellings = &self.node().spellings;
        if spellings.len() < 2 {
            return Vec::new();
        }
        let mut seen = FxHashSet::default();
        spellings
            .iter()
            .map(|spelling| &*spelling.text)
            .filter(|text| seen.insert(fold(text)))
            .skip(1)
            .collect()
    }

    /// Whether a document's title or the user's list names it.
    pub fn is_topic(self) -> bool {
        self.node()
            .spellings
            .first()
            .is_some_and(|best| best.standing >= Standing::Title)
    }

    /// How often the documents mention it.
    pub fn mention_count(self) -> usize {
        self.node().mentions as usize
    }

    /// The documents that mention it or are named after it, ordered by id.
    pub fn documents(self) -> Vec<&'g DocumentRecord> {
        let slots = self
            .node()
            .terms
            .iter()
            .map(|place| &self.graph.slots[place.slot as usize]);
        let mut records: Vec<_> = slots.map(|slot| slot.record.as_ref()).collect();
        records.sort_unstable_by_key(|record| record.id());
        records.dedup_by_key(|record| record.id());
        records
    }

    /// The number of facts whose subject or object it is.
    pub fn degree(self) -> usize {
        self.facts().count()
    }

    /// Its facts, in no fixed order.
    pub(crate) fn facts(self) -> impl Iterator<Item = Fact<'g>> {
        let edges = move |direction| self.graph.graph.edges_directed(self.id, direction);
        let incoming = edges(Incoming).filter(move |edge| edge.source() != self.id);
        edges(Outgoing).chain(incoming).map(move |edge| Fact {
            graph: self.graph,
            id: edge.id(),
        })
    }
}

/// One statement about two entities, with every sentence that makes it.
#[derive(Clone, Copy)]
pub struct Fact<'g> {
    graph: &'g KnowledgeGraph,
    id: FactId,
}

impl<'g> Fact<'g> {
    /// Its id, which holds until the graph is changed.
    pub fn id(self) -> FactId {
        self.id
    }

    /// The entity it is about.
    pub fn subject(self) -> Entity<'g> {
        Entity {
            graph: self.graph,
            id: self.graph.graph.raw_edges()[self.id.index()].source(),
        }
    }

    /// The relation without tense and marks: "be named after". Show it only with the
    /// [`modality`](Self::modality), or show the [`sentence`](Self::sentence).
    pub fn relation(self) -> &'g str {
        self.graph.graph[self.id].relation()
    }

    /// The entity or value that the subject is related to.
    pub fn object(self) -> Entity<'g> {
        Entity {
            graph: self.graph,
            id: self.graph.graph.raw_edges()[self.id.index()].target(),
        }
    }

    /// The end that is not `entity`.
    pub fn other_end(self, entity: EntityId) -> Entity<'g> {
        if self.subject().id == entity {
            self.object()
        } else {
            self.subject()
        }
    }

    /// Whether it is denied, hedged, conditional or reported. All its sources agree on this.
    pub fn modality(self) -> Modality {
        self.graph.graph[self.id].modality()
    }

    /// The highest confidence among its sources.
    pub fn confidence(self) -> f32 {
        self.best_source().statement.confidence
    }

    /// Whether every source needed a pronoun or description resolved.
    pub fn is_resolved(self) -> bool {
        self.sources().all(|source| source.statement.resolved)
    }

    /// The words of its best source, part by part.
    pub fn wording(self) -> &'g Wording {
        &self.best_source().statement.wording
    }

    /// One plain sentence that keeps any negation, hedge, condition and attribution.
    pub fn sentence(self) -> String {
        self.wording().sentence()
    }

    /// Every place that states it, ordered by document id and position. There is at least one.
    pub fn sources(self) -> impl ExactSizeIterator<Item = Source<'g>> + Clone {
        self.graph.graph[self.id]
            .statements
            .iter()
            .map(move |&place| self.source(place))
    }

    /// The first of the sources with the highest confidence.
    pub fn best_source(self) -> Source<'g> {
        let first = self.source(self.graph.graph[self.id].statements[0]);
        self.sources().fold(first, |best, next| {
            if next.statement.confidence > best.statement.confidence {
                next
            } else {
                best
            }
        })
    }

    fn source(self, place: Place) -> Source<'g> {
        let record = &self.graph.slots[place.slot as usize].record;
        Source {
            record,
            statement: &record.statements[place.index as usize],
        }
    }

    /// An order that does not depend on the graph's history.
    pub(crate) fn by_source(&self, other: &Self) -> Ordering {
        let first = |fact: &Self| {
            let place = fact.graph.graph[fact.id].statements[0];
            (fact.source(place).record.id(), place.index)
        };
        first(self).cmp(&first(other))
    }
}

/// One sentence that states a fact.
#[derive(Clone, Copy)]
pub struct Source<'g> {
    record: &'g DocumentRecord,
    statement: &'g Statement,
}

impl<'g> Source<'g> {
    /// The document, with its id, title and metadata.
    pub fn document(self) -> &'g Document {
        &self.record.document
    }

    /// The statement as this sentence makes it.
    pub fn statement(self) -> &'g Statement {
        self.statement
    }

    /// The sentence's bytes in the document's text.
    pub fn range(self) -> Range<usize> {
        self.record.sentences[self.statement.sentence as usize].clone()
    }

    /// The sentence, byte for byte.
    pub fn text(self) -> &'g str {
        self.record.sentence_text(self.statement.sentence as usize)
    }

    /// The page and heading that the sentence stands under.
    pub fn location(self) -> Location {
        self.document().locate(self.range().start)
    }
}

macro_rules! compare_by_id {
    ($($handle:ident),*) => {$(
        impl PartialEq for $handle<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.graph, other.graph)
            }
        }

        impl Eq for $handle<'_> {}

        impl fmt::Debug for $handle<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?}", self.to_string())
            }
        }
    )*};
}

compare_by_id!(Entity, Fact);

impl fmt::Display for Entity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Fact<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.sentence())
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.record.id(), self.text())
    }
}
