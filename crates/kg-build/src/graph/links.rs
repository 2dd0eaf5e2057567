//! Ties terms to nodes and statements to edges, and undoes it.
//!
//! petgraph fills the gap of a removed node or edge with its last one, which keeps ids dense.
//! Each removal therefore repoints whatever referred to that last one.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::names::Context;
use super::{EntityId, FactId, KnowledgeGraph, Place, Slot};
use crate::key::fold;
use crate::{AliasOrigin, DocumentRecord, EntityKind, Modality};

/// How good a spelling is as the name to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Alias,
    Own,
    Title,
    Listed,
}

#[derive(Clone, Debug)]
pub(super) struct Spelling {
    pub text: Box<str>,
    pub standing: Standing,
    kind: EntityKind,
    weight: u32,
}

/// The weight of a node of [`KnowledgeGraph::petgraph`]. [`Entity`](crate::Entity) tells more.
#[derive(Clone, Debug)]
pub struct EntityNode {
    pub(super) key: Arc<str>,
    /// The best first.
    pub(super) spellings: Vec<Spelling>,
    pub(super) terms: Vec<Place>,
    pub(super) mentions: u32,
}

impl EntityNode {
    /// The name to show: the user's own, else a document's title, else the commonest spelling.
    pub fn name(&self) -> &str {
        self.spellings
            .first()
            .map_or(&self.key, |spelling| &spelling.text)
    }

    /// What sort of thing it is.
    pub fn kind(&self) -> EntityKind {
        self.spellings
            .first()
            .map_or_else(EntityKind::default, |spelling| spelling.kind)
    }

    fn count_spelling(
        &mut self,
        text: &str,
        standing: Standing,
        kind: EntityKind,
        weight: u32,
        add: bool,
    ) {
        let is_same = |s: &Spelling| (&*s.text, s.standing, s.kind) == (text, standing, kind);
        match self.spellings.iter_mut().find(|s| is_same(s)) {
            Some(held) if add => held.weight += weight,
            Some(held) => held.weight -= weight,
            None => {
                // Most entities keep one spelling, and a first push would make room for four.
                self.spellings
                    .reserve_exact(usize::from(self.spellings.is_empty()));
                self.spellings.push(Spelling {
                    text: text.into(),
                    standing,
                    kind,
                    weight,
                });
            }
        }
    }

    fn rank_spellings(&mut self) {
        self.spellings.retain(|spelling| spelling.weight > 0);
        let rank = |s: &Spelling| (Reverse((s.standing, s.weight)), s.kind);
        self.spellings
            .sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.text.cmp(&b.text)));
    }
}

/// The weight of an edge of [`KnowledgeGraph::petgraph`]. [`Fact`](crate::Fact) tells more.
#[derive(Clone, Debug)]
pub struct FactEdge {
    identity: u128,
    relation: Box<str>,
    modality: Modality,
    /// Ordered by document id, then by place in the document. Never empty.
    pub(super) statements: Vec<Place>,
}

impl FactEdge {
    /// The relation without tense and marks: "be named after".
    pub fn relation(&self) -> &str {
        &self.relation
    }

    /// Whether it is denied, hedged, conditional or reported.
    pub fn modality(&self) -> Modality {
        self.modality
    }
}

fn key_hash(key: &str) -> u64 {
    xxh3_64(fold(key).as_bytes())
}

fn places(slot: u32, count: usize) -> impl DoubleEndedIterator<Item = Place> {
    (0..count as u32).map(move |index| Place { slot, index })
}

/// Removes one `place`. The newest are at the end, and the likeliest to go.
fn strike(places: &mut Vec<Place>, place: Place) {
    if let Some(at) = places.iter().rposition(|&held| held == place) {
        places.remove(at);
    }
}

/// A record's aliases as (term, alias) indices, sorted.
fn aliases_by_term(record: &DocumentRecord) -> Vec<(u32, usize)> {
    let mut pairs: Vec<_> = record
        .aliases
        .iter()
        .enumerate()
        .map(|(at, alias)| (alias.term, at))
        .collect();
    pairs.sort_unstable();
    pairs
}

impl KnowledgeGraph {
    pub(super) fn link_document(&mut self, slot: u32, record: Arc<DocumentRecord>) {
        let mut mention_counts = vec![0; record.terms.len()];
        for mention in &record.mentions {
            mention_counts[mention.term as usize] += 1;
        }
        self.slots[slot as usize] = Slot {
            entities: vec![EntityId::end(); record.terms.len()],
            facts: vec![FactId::end(); record.statements.len()],
            mention_counts,
            record: record.clone(),
        };
        let (mut context, aliases) = (
            Context::new(&record.document.text),
            aliases_by_term(&record),
        );
        for (place, term) in places(slot, record.terms.len()).zip(&record.terms) {
            self.terms_by_key
                .entry(key_hash(&term.key))
                .or_default()
                .push(place);
            let key = self.names.resolve(&term.key, &mut context).into_owned();
            self.link_term(place, &key, &aliases);
        }
        places(slot, record.statements.len()).for_each(|place| self.link_statement(place));
    }

    pub(super) fn unlink_document(&mut self, slot: u32) {
        let record = self.slots[slot as usize].record.clone();
        // Newest first: petgraph finds an edge by walking its ends' lists from their newest.
        places(slot, record.statements.len())
            .rev()
            .for_each(|place| self.unlink_statement(place));
        let aliases = aliases_by_term(&record);
        for place in places(slot, record.terms.len()).rev() {
            let hash = key_hash(&record.terms[place.index as usize].key);
            let terms = self.terms_by_key.entry(hash).or_default();
            strike(terms, place);
            if terms.is_empty() {
                self.terms_by_key.remove(&hash);
            }
            self.unlink_term(place, &aliases);
        }
    }

    /// Moves each term under one of `keys` that now means another entity, with its statements.
    pub(super) fn relink(&mut self, keys: &BTreeSet<String>) {
        let terms = keys
            .iter()
            .filter_map(|key| self.terms_by_key.get(&key_hash(key)));
        let mut suspects: Vec<Place> = terms.flatten().copied().collect();
        suspects.sort_unstable();
        suspects.dedup();
        for suspects in suspects.chunk_by(|a, b| a.slot == b.slot) {
            let slot = suspects[0].slot;
            let Slot {
                record, entities, ..
            } = &self.slots[slot as usize];
            let mut context = Context::new(&record.document.text);
            let moves: Vec<(Place, String)> = suspects
                .iter()
                .filter_map(|&place| {
                    let key = self
                        .names
                        .resolve(&record.terms[place.index as usize].key, &mut context);
                    (*key != *self.graph[entities[place.index as usize]].key)
                        .then(|| (place, key.into_owned()))
                })
                .collect();
            if moves.is_empty() {
                continue;
            }
            let has_moved = |term| {
                moves
                    .binary_search_by_key(&term, |(place, _)| place.index)
                    .is_ok()
            };
            let statements: Vec<Place> = places(slot, record.statements.len())
                .zip(&record.statements)
                .filter_map(|(place, s)| {
                    (has_moved(s.subject) || has_moved(s.object)).then_some(place)
                })
                .collect();
            let aliases = aliases_by_term(record);
            statements
                .iter()
                .rev()
                .for_each(|&place| self.unlink_statement(place));
            for (place, key) in &moves {
                self.unlink_term(*place, &aliases);
                self.link_term(*place, key, &aliases);
            }
            statements
                .into_iter()
                .for_each(|place| self.link_statement(place));
        }
    }

    fn link_term(&mut self, place: Place, key: &str, aliases: &[(u32, usize)]) {
        let entity = self.entity_by_key.get(key).copied().unwrap_or_else(|| {
            let key: Arc<str> = key.into();
            let node = EntityNode {
                key: key.clone(),
                spellings: Vec::new(),
                terms: Vec::new(),
                mentions: 0,
            };
            let entity = self.graph.add_node(node);
            self.entity_by_key.insert(key, entity);
            entity
        });
        self.slots[place.slot as usize].entities[place.index as usize] = entity;
        self.graph[entity].terms.push(place);
        self.count_term(place, aliases, true);
    }

    fn unlink_term(&mut self, place: Place, aliases: &[(u32, usize)]) {
        let entity = self.count_term(place, aliases, false);
        strike(&mut self.graph[entity].terms, place);
        if !self.graph[entity].terms.is_empty() {
            return;
        }
        self.entity_by_key.remove(&self.graph[entity].key);
        self.graph.remove_node(entity);
        if let Some(moved) = self.graph.node_weight(entity) {
            self.entity_by_key.insert(moved.key.clone(), entity);
            for place in &moved.terms {
                self.slots[place.slot as usize].entities[place.index as usize] = entity;
            }
        }
    }

    /// Counts a term's names and mentions in or out of its entity, which it returns.
    fn count_term(&mut self, place: Place, aliases: &[(u32, usize)], add: bool) -> EntityId {
        let (slot, index) = (&self.slots[place.slot as usize], place.index as usize);
        let (term, mentions) = (&slot.record.terms[index], slot.mention_counts[index]);
        let node = &mut self.graph[slot.entities[index]];
        node.mentions = if add {
            node.mentions + mentions
        } else {
            node.mentions - mentions
        };
        let mut standing = match fold(&term.key) == fold(&node.key) {
            true if slot.record.title == Some(place.index) => Standing::Title,
            true => Standing::Own,
            false => Standing::Alias,
        };
        let first = aliases.partition_point(|&(term, _)| term < place.index);
        for &(_, alias) in aliases[first..]
            .iter()
            .take_while(|&&(term, _)| term == place.index)
        {
            let alias = &slot.record.aliases[alias];
            if alias.origin == AliasOrigin::Listed {
                standing = Standing::Listed;
            }
            node.count_spelling(&alias.name, Standing::Alias, term.kind, 1, add);
        }
        node.count_spelling(&term.name, standing, term.kind, mentions + 1, add);
        node.rank_spellings();
        slot.entities[index]
    }

    fn link_statement(&mut self, place: Place) {
        let slot = &self.slots[place.slot as usize];
        let statement = &slot.record.statements[place.index as usize];
        let [subject, object] =
            [statement.subject, statement.object].map(|term| slot.entities[term as usize]);
        let parts: [&str; 4] = [
            &self.graph[subject].key,
            &statement.relation,
            &self.graph[object].key,
            &statement.detail,
        ];
        let mut bytes = parts.map(str::as_bytes).join(&0xff);
        bytes.extend(statement.modality.flags().map(|(_, set)| u8::from(set)));
        bytes.push(statement.past.into());
        let identity = xxh3_128(&bytes);
        let fact = *self.fact_by_identity.entry(identity).or_insert_with(|| {
            let (relation, modality) = (statement.relation.as_str().into(), statement.modality);
            self.graph.add_edge(
                subject,
                object,
                FactEdge {
                    identity,
                    relation,
                    modality,
                    statements: Vec::new(),
                },
            )
        });
        let order = |place: &Place| (self.slots[place.slot as usize].record.id(), place.index);
        let statements = &mut self.graph[fact].statements;
        statements.insert(
            statements.partition_point(|held| order(held) < order(&place)),
            place,
        );
        self.slots[place.slot as usize].facts[place.index as usize] = fact;
    }

    fn unlink_statement(&mut self, place: Place) {
        let fact = self.slots[place.slot as usize].facts[place.index as usize];
        strike(&mut self.graph[fact].statements, place);
        if !self.graph[fact].statements.is_empty() {
            return;
        }
        self.fact_by_identity.remove(&self.graph[fact].identity);
        self.graph.remove_edge(fact);
        if let Some(moved) = self.graph.edge_weight(fact) {
            self.fact_by_identity.insert(moved.identity, fact);
            for place in &moved.statements {
                self.slots[place.slot as usize].facts[place.index as usize] = fact;
            }
        }
    }
}
