//! A `kg-build` graph as a knowledge base.

use kg_build::{EntityKind, KnowledgeGraph};
use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::{Candidate, Entity, Fact, KnowledgeBase};
use crate::{Error, Result};

/// The facts that describe an entity.
const DESCRIBING_FACTS: usize = 20;

/// What a graph says at one moment. After the graph changes, make a new one; nothing is retrained.
#[derive(Clone, Debug)]
pub struct GraphBase {
    entities: Vec<Entity>,
    aliases: Aliases,
    facts: Vec<Fact>,
}

impl GraphBase {
    /// The graph's facts, and every sentence in which it knows an entity to be mentioned. Most of
    /// what a text says is in sentences that give no fact which could stand alone.
    pub fn new(graph: &KnowledgeGraph) -> Result<Self> {
        let mut base = Self::describe(graph);
        for record in graph.documents() {
            let (entities, title) = (
                graph.entities_in(record.id()),
                graph.title_entity(record.id()),
            );
            let mut statements = FxHashMap::<usize, Vec<_>>::default();
            for statement in &record.statements {
                statements
                    .entry(statement.sentence as usize)
                    .or_default()
                    .push(statement);
            }
            for (index, range) in record.sentences.iter().enumerate() {
                let (text, own) = (
                    record.sentence_text(index),
                    statements.remove(&index).unwrap_or_default(),
                );
                let has_gap = record
                    .document
                    .gaps
                    .iter()
                    .any(|gap| gap.start < range.end && range.start < gap.end);
                if has_gap
                    || own
                        .iter()
                        .any(|statement| statement.wording.sentence() == text)
                {
                    continue;
                }
                let mentioned = record
                    .mentions_within(range.clone())
                    .iter()
                    .filter_map(|mention| entities.get(mention.term as usize).copied());
                base.facts.push(Fact {
                    text: text.to_owned(),
                    relation: None,
                    entities: mentioned
                        .chain(title.map(|entity| entity.id()))
                        .map(|id| id.index() as u32)
                        .collect(),
                    topic: title.map_or("", |entity| entity.name()).to_owned(),
                    is_qualified: own
                        .iter()
                        .any(|statement| !statement.modality.is_asserted()),
                    doc: record.id().to_owned(),
                    range: range.clone(),
                });
            }
        }
        base.checked()
    }

    /// The graph's facts alone.
    pub fn of_facts(graph: &KnowledgeGraph) -> Result<Self> {
        Self::describe(graph).checked()
    }

    fn checked(self) -> Result<Self> {
        if self.facts.iter().all(|fact| fact.entities.is_empty()) {
            return Err(Error::Empty { what: "facts" });
        }
        Ok(self)
    }

    fn describe(graph: &KnowledgeGraph) -> Self {
        let (mut entities, mut aliases) = (Vec::new(), Aliases::default());
        for (number, entity) in (0..).zip(graph.entities()) {
            if entity.kind() != EntityKind::Value {
                for name in entity.aliases().into_iter().chain([entity.name()]) {
                    aliases.add(name, number, 1.0 + entity.mention_count() as f32);
                }
            }
            entities.push(Entity {
                key: entity.key().to_owned(),
                name: entity.name().to_owned(),
                description: entity.name().to_owned(),
            });
        }
        let (mut facts, mut described) = (Vec::new(), vec![0; entities.len()]);
        for fact in graph.facts() {
            let (wording, source, text) = (fact.wording(), fact.best_source(), fact.sentence());
            let ends = [fact.subject(), fact.object()];
            for (own, other) in [(ends[0], ends[1]), (ends[1], ends[0])]
                .into_iter()
                .filter(|_| fact.modality().is_asserted())
            {
                described[own.id().index()] += 1;
                if described[own.id().index()] <= DESCRIBING_FACTS {
                    entities[own.id().index()]
                        .description
                        .extend([" ", other.name()]);
                }
            }
            let title = graph.title_entity(&source.document().id);
            let before = [&wording.lead, &wording.subject]
                .into_iter()
                .filter(|part| !part.is_empty());
            let start = before.map(|part| part.len() + 1).sum::<usize>();
            let relation = start..start + wording.relation.len();
            facts.push(Fact {
                relation: Some(relation).filter(|bytes| text.get(bytes.clone()).is_some()),
                text,
                entities: ends
                    .into_iter()
                    .chain(title)
                    .map(|entity| entity.id().index() as u32)
                    .collect(),
                topic: title.map_or("", |entity| entity.name()).to_owned(),
                is_qualified: !fact.modality().is_asserted(),
                doc: source.document().id.clone(),
                range: source.range(),
            });
        }
        Self {
            entities,
            aliases,
            facts,
        }
    }
}

impl KnowledgeBase for GraphBase {
    fn entities(&self) -> &[Entity] {
        &self.entities
    }

    fn candidates(&self, words: &[&str]) -> Vec<Candidate> {
        self.aliases.find(words)
    }

    fn longest_mention(&self) -> usize {
        self.aliases.longest
    }

    fn facts(&self) -> &[Fact] {
        &self.facts
    }
}
