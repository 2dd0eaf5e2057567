//! The graph, and how documents join and leave it.

mod contradictions;
mod links;
mod lookup;
mod names;
mod query;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use rustc_hash::FxHashMap;

pub use contradictions::Contradiction;
pub use links::{EntityNode, FactEdge};
pub use lookup::Match;
pub use query::Statistics;
pub use view::{Entity, Fact, Source};

use crate::{DocumentRecord, Error, Mention, Result};
use names::Names;

/// An entity's place in its graph, from 0 up to [`KnowledgeGraph::entity_count`].
pub type EntityId = NodeIndex;

/// A fact's place in its graph, from 0 up to [`KnowledgeGraph::fact_count`].
pub type FactId = EdgeIndex;

/// A term or statement of one document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    slot: u32,
    index: u32,
}

/// A record, and where its terms and statements are in the graph. A free slot has an empty record.
#[derive(Clone, Default)]
struct Slot {
    record: Arc<DocumentRecord>,
    entities: Vec<EntityId>,
    mention_counts: Vec<u32>,
    facts: Vec<FactId>,
}

/// Entities, the facts between them, and the documents that both come from.
///
/// The same documents give the same entities and facts, in whatever order they were added. Ids
/// are dense, so they can index arrays, and hold until the graph is next changed.
#[derive(Clone, Default)]
pub struct KnowledgeGraph {
    graph: DiGraph<EntityNode, FactEdge>,
    slots: Vec<Slot>,
    free_slots: Vec<u32>,
    slot_by_id: BTreeMap<String, u32>,
    entity_by_key: FxHashMap<Arc<str>, EntityId>,
    fact_by_identity: FxHashMap<u128, FactId>,
    /// The terms that a change of claims may move, by the hash of their key in lower case.
    terms_by_key: FxHashMap<u64, Vec<Place>>,
    names: Names,
}

impl KnowledgeGraph {
    /// A graph with no documents.
    pub fn new() -> Self {
        Self::default()
    }

    /// The graph of these records. Its ids do not depend on their order.
    pub fn from_records<R: Into<Arc<DocumentRecord>>>(
        records: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let mut graph = Self::new();
        graph.extend(records)?;
        Ok(graph)
    }

    /// Adds a document, or replaces and returns the one that has its id.
    ///
    /// Other documents are touched only where it changes what one of their names means.
    pub fn insert(
        &mut self,
        record: impl Into<Arc<DocumentRecord>>,
    ) -> Result<Option<Arc<DocumentRecord>>> {
        let record = record.into();
        record.check()?;
        let mut changed = BTreeSet::new();
        let replaced = self.take(record.id(), &mut changed);
        self.update(vec![record], changed);
        Ok(replaced)
    }

    /// Removes and returns a document, leaving the graph as if it had never been added.
    pub fn remove(&mut self, id: &str) -> Option<Arc<DocumentRecord>> {
        let mut changed = BTreeSet::new();
        let removed = self.take(id, &mut changed)?;
        self.update(Vec::new(), changed);
        Some(removed)
    }

    /// Adds many documents. If two differ under one id, here or in the graph, nothing is added.
    pub fn extend<R: Into<Arc<DocumentRecord>>>(
        &mut self,
        records: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        let mut records: Vec<Arc<DocumentRecord>> = records.into_iter().map(Into::into).collect();
        records.sort_by(|a, b| a.id().cmp(b.id()));
        records.dedup();
        records.retain(|record| self.document(record.id()) != Some(record));
        for (at, record) in records.iter().enumerate() {
            let id = record.id();
            if self.slot_by_id.contains_key(id)
                || records.get(at + 1).is_some_and(|next| next.id() == id)
            {
                return Err(Error::DuplicateDocument { id: id.to_owned() });
            }
            record.check()?;
        }
        self.update(records, BTreeSet::new());
        Ok(())
    }

    /// Adds the documents of `other`. If the two differ under one id, nothing is added.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.extend(other.records().cloned())
    }

    /// The graph of the documents that `keep` accepts, with no trace of the others.
    pub fn select(&self, mut keep: impl FnMut(&DocumentRecord) -> bool) -> Self {
        Self::of_sound(
            self.records()
                .filter(|record| keep(record))
                .cloned()
                .collect(),
        )
    }

    /// The records, ordered by id.
    pub fn documents(&self) -> impl ExactSizeIterator<Item = &DocumentRecord> + Clone {
        self.records().map(Arc::as_ref)
    }

    /// The record of the document `id`.
    pub fn document(&self, id: &str) -> Option<&DocumentRecord> {
        self.slot_of(id).map(|slot| slot.record.as_ref())
    }

    /// The entity of each of a document's terms, in their order; empty for an unknown id.
    pub fn entities_in(&self, document: &str) -> &[EntityId] {
        self.slot_of(document).map_or(&[], |slot| &slot.entities)
    }

    /// The entity that one of a document's mentions refers to.
    pub fn entity_of(&self, document: &str, mention: &Mention) -> Option<Entity<'_>> {
        self.entity(*self.entities_in(document).get(mention.term as usize)?)
    }

    /// The entity that a document's title names.
    pub fn title_entity(&self, document: &str) -> Option<Entity<'_>> {
        let slot = self.slot_of(document)?;
        self.entity(slot.entities[slot.record.title? as usize])
    }

    /// The underlying graph, for petgraph's algorithms. Its indices are the ids.
    pub fn petgraph(&self) -> &DiGraph<EntityNode, FactEdge> {
        &self.graph
    }

    fn records(&self) -> impl ExactSizeIterator<Item = &Arc<DocumentRecord>> + Clone {
        self.slot_by_id
            .values()
            .map(|&slot| &self.slots[slot as usize].record)
    }

    fn slot_of(&self, id: &str) -> Option<&Slot> {
        self.slot_by_id
            .get(id)
            .map(|&slot| &self.slots[slot as usize])
    }

    /// The graph of records that are known to be whole and to have distinct ids.
    fn of_sound(records: Vec<Arc<DocumentRecord>>) -> Self {
        let mut graph = Self::new();
        graph.update(records, BTreeSet::new());
        graph
    }

    /// Takes a document out, and notes the keys whose meaning may have changed.
    fn take(&mut self, id: &str, changed: &mut BTreeSet<String>) -> Option<Arc<DocumentRecord>> {
        let slot = self.slot_by_id.remove(id)?;
        self.unlink_document(slot);
        self.free_slots.push(slot);
        let record = std::mem::take(&mut self.slots[slot as usize]).record;
        self.names.count(&record, false, changed);
        Some(record)
    }

    /// Adds records, after moving the terms whose meaning they or `changed` alter.
    fn update(&mut self, records: Vec<Arc<DocumentRecord>>, mut changed: BTreeSet<String>) {
        for record in &records {
            self.names.count(record, true, &mut changed);
        }
        if !self.slot_by_id.is_empty() {
            self.names.widen(&mut changed);
            self.relink(&changed);
        }
        for record in records {
            let slot = self.free_slots.pop().unwrap_or_else(|| {
                self.slots.push(Slot::default());
                self.slots.len() as u32 - 1
            });
            self.slot_by_id.insert(record.id().to_owned(), slot);
            self.link_document(slot, record);
        }
    }
}

impl fmt::Debug for KnowledgeGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnowledgeGraph")
            .field("documents", &self.slot_by_id.len())
            .field("entities", &self.entity_count())
            .field("facts", &self.fact_count())
            .finish()
    }
}
