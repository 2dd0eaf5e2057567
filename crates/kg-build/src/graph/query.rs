//! Neighbours, paths, subgraphs and statistics.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::Arc;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Entity, EntityId, Fact, KnowledgeGraph, Slot};
use crate::key::fold;
use crate::{Alias, AliasOrigin, DocumentRecord, EntityKind, Mention, Statement, Term};

/// The size and shape of a graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Documents, imported files included.
    pub documents: usize,
    /// Sentences, with or without a fact.
    pub sentences: usize,
    /// Entities, with or without a fact.
    pub entities: usize,
    /// Facts.
    pub facts: usize,
    /// Distinct relations.
    pub relations: usize,
    /// Facts that are denied, hedged, conditional or reported.
    pub marked_facts: usize,
    /// Facts that rest on a resolved pronoun or description.
    pub resolved_facts: usize,
    /// Entities that are mentioned but are in no fact.
    pub isolated_entities: usize,
    /// Groups of entities that facts connect, the isolated ones aside.
    pub components: usize,
    /// Entities in the largest such group.
    pub largest_component: usize,
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "documents: {}, sentences: {}, entities: {}, facts: {}",
            self.documents, self.sentences, self.entities, self.facts
        )?;
        writeln!(
            f,
            "denied, hedged, conditional or reported: {}",
            self.marked_facts
        )?;
        write!(
            f,
            "with a resolved pronoun or description: {}",
            self.resolved_facts
        )
    }
}

impl KnowledgeGraph {
    /// The entities that share a fact with `entity`, those with most such facts first.
    pub fn neighbours(&self, entity: EntityId) -> Vec<Entity<'_>> {
        let mut shared: FxHashMap<EntityId, usize> = FxHashMap::default();
        for fact in self.entity(entity).into_iter().flat_map(Entity::facts) {
            *shared.entry(fact.other_end(entity).id).or_default() += 1;
        }
        shared.remove(&entity);
        let mut found: Vec<_> = shared
            .keys()
            .map(|&id| Entity { graph: self, id })
            .collect();
        found.sort_by_cached_key(|other| (Reverse(shared[&other.id]), other.key()));
        found
    }

    /// The `count` names and concepts that have most facts, in that order.
    pub fn hubs(&self, count: usize) -> Vec<Entity<'_>> {
        let mut hubs: Vec<_> = self
            .entities()
            .filter(|entity| entity.kind() != EntityKind::Value)
            .collect();
        hubs.sort_by_cached_key(|entity| (Reverse(entity.degree()), entity.key()));
        hubs.truncate(count);
        hubs
    }

    /// A shortest chain of facts that links two entities, following facts in either direction.
    ///
    /// A path uses no denied fact, and does not pass through a value: sharing "1801" is no link.
    pub fn path(&self, from: EntityId, to: EntityId) -> Option<Vec<Fact<'_>>> {
        self.path_by(from, to, |fact| !fact.modality().negated)
    }

    /// Like [`path`](Self::path), through the facts that `allow` accepts.
    pub fn path_by(
        &self,
        from: EntityId,
        to: EntityId,
        allow: impl Fn(Fact<'_>) -> bool,
    ) -> Option<Vec<Fact<'_>>> {
        let reached = self.explore(self.entity(from)?, usize::MAX, Some(to), allow);
        let mut path = Vec::new();
        let mut at = to;
        while let Some(fact) = *reached.get(&at)? {
            path.push(fact);
            at = fact.other_end(at).id;
        }
        path.reverse();
        Some(path)
    }

    /// `entity` and all that lies within `steps` facts of it, ordered by key.
    pub fn neighbourhood(&self, entity: EntityId, steps: usize) -> Vec<EntityId> {
        let reached = self
            .entity(entity)
            .map(|start| self.explore(start, steps, None, |_| true));
        let mut ids: Vec<_> = reached.unwrap_or_default().into_keys().collect();
        ids.sort_unstable_by_key(|&id| &self.graph[id].key);
        ids
    }

    /// Searches breadth first, and returns the fact by which each entity was reached.
    fn explore<'g>(
        &'g self,
        start: Entity<'g>,
        steps: usize,
        goal: Option<EntityId>,
        allow: impl Fn(Fact<'_>) -> bool,
    ) -> FxHashMap<EntityId, Option<Fact<'g>>> {
        let mut reached = FxHashMap::from_iter([(start.id, None)]);
        let mut frontier = vec![start];
        for _ in 0..steps {
            for entity in std::mem::take(&mut frontier) {
                if goal.is_some_and(|goal| reached.contains_key(&goal)) {
                    return reached;
                }
                for fact in self
                    .facts_of(entity.id)
                    .into_iter()
                    .filter(|&fact| allow(fact))
                {
                    let next = fact.other_end(entity.id);
                    if let Entry::Vacant(entry) = reached.entry(next.id) {
                        entry.insert(Some(fact));
                        frontier.extend((next.kind() != EntityKind::Value).then_some(next));
                    }
                }
            }
            if frontier.is_empty() {
                break;
            }
        }
        reached
    }

    /// The graph of these entities and the facts among them, to query, export or draw.
    ///
    /// It holds the whole text of each document that mentions one of them.
    pub fn subgraph(&self, entities: &[EntityId]) -> Self {
        let kept: FxHashSet<EntityId> = entities.iter().copied().collect();
        let slots = self
            .slot_by_id
            .values()
            .map(|&slot| &self.slots[slot as usize]);
        let slots = slots.filter(|slot| slot.entities.iter().any(|entity| kept.contains(entity)));
        Self::of_sound(slots.map(|slot| Arc::new(self.cut(slot, &kept))).collect())
    }

    /// A record with only the `kept` entities, each under its key so that no claim is needed.
    fn cut(&self, slot: &Slot, kept: &FxHashSet<EntityId>) -> DocumentRecord {
        let record = &slot.record;
        let (mut terms, mut aliases) = (Vec::new(), Vec::new());
        let mut renumbered = vec![None; record.terms.len()];
        for (at, &id) in slot
            .entities
            .iter()
            .enumerate()
            .filter(|(_, id)| kept.contains(id))
        {
            let (node, own, term) = (&self.graph[id], &record.terms[at], terms.len() as u32);
            renumbered[at] = Some(term);
            let key = node.key.to_string();
            if own.name != node.name() {
                aliases.push(Alias {
                    term,
                    name: own.name.clone(),
                    key: own.key.clone(),
                    origin: AliasOrigin::Local,
                    context: None,
                });
            }
            terms.push(Term {
                lower_case: fold(&key) == key,
                key,
                name: node.name().to_owned(),
                kind: node.kind(),
            });
        }
        let term = |old: u32| renumbered[old as usize];
        aliases.extend(record.aliases.iter().filter_map(|a| {
            Some(Alias {
                term: term(a.term)?,
                origin: AliasOrigin::Local,
                ..a.clone()
            })
        }));
        let mentions = record.mentions.iter().filter_map(|m| {
            Some(Mention {
                term: term(m.term)?,
                ..m.clone()
            })
        });
        let statements = record.statements.iter().filter_map(|s| {
            Some(Statement {
                subject: term(s.subject)?,
                object: term(s.object)?,
                ..s.clone()
            })
        });
        DocumentRecord {
            document: record.document.clone(),
            sentences: record.sentences.clone(),
            title: record.title.and_then(term),
            mentions: mentions.collect(),
            statements: statements.collect(),
            terms,
            aliases,
        }
    }

    /// Counts what the graph holds.
    pub fn statistics(&self) -> Statistics {
        let mut groups = UnionFind::new(self.entity_count());
        for edge in self.graph.raw_edges() {
            groups.union(edge.source().index(), edge.target().index());
        }
        let mut sizes = vec![0; self.entity_count()];
        for entity in self
            .entities()
            .filter(|entity| entity.facts().next().is_some())
        {
            sizes[groups.find_mut(entity.id.index())] += 1;
        }
        Statistics {
            documents: self.documents().len(),
            sentences: self.documents().map(|record| record.sentences.len()).sum(),
            entities: self.entity_count(),
            facts: self.fact_count(),
            relations: self
                .facts()
                .map(Fact::relation)
                .collect::<FxHashSet<_>>()
                .len(),
            marked_facts: self
                .facts()
                .filter(|fact| !fact.modality().is_asserted())
                .count(),
            resolved_facts: self.facts().filter(|fact| fact.is_resolved()).count(),
            isolated_entities: self.entity_count() - sizes.iter().sum::<usize>(),
            components: sizes.iter().filter(|&&size| size > 0).count(),
            largest_component: sizes.into_iter().max().unwrap_or(0),
        }
    }
}
