//! One query's PageRank, by pushing mass outwards from the seeds. Its cost depends on the
//! neighbourhood that is reached, not on the size of the graph.

use std::collections::BTreeMap;

use kg_build::{EntityId, EntityKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::GraphOptions;
use crate::index::{Allowed, Entry, Role, Snapshot, TermScores};
use crate::{Explanation, text};

/// A passage that holds less than this share of the best seed's mass passes nothing on.
const LEAST_PUSHED: f32 = 0.02;
/// The most passages that pass mass on in one step.
const MOST_PUSHED: usize = 16;
/// An entity in more passages than this leads only to those that are named after it.
const MOST_SHARED: usize = 300;

// What a link from an entity weighs, where that to the opening of its own document weighs 1.
const CONTINUES: f32 = 0.2;
const DESCRIBES: f32 = 0.2;
const MENTIONS: f32 = 0.06;
/// What a link to a concept weighs, where one to a name weighs 1.
const CONCEPT: f32 = 0.1;
// The weight of following no link, so that weak links carry little.
const STAYING_AT_NAME: f32 = 0.3;
const STAYING_AT_PASSAGE: f32 = 1.0;
/// A link weighs e to this power more if all the query's words stand beside the mention that it
/// leaves by, and again if it leads to all the words that the path lacks.
const MATCH_GAIN: f32 = 3.0;
/// A query's word counts half when it is this many bytes from a mention.
const HALF_DISTANCE: f32 = 60.0;

/// One step from a passage, through a sentence and an entity in it.
#[derive(Clone, Copy)]
struct Hop {
    from: u32,
    sentence: usize,
    term: u32,
}

/// Mass that has come to a passage in one step of the walk.
#[derive(Clone, Default)]
struct Arrival {
    mass: f32,
    /// The largest single share, and the hops that brought it.
    largest: f32,
    path: Vec<Hop>,
}

/// All the mass of one passage, by where it came from.
#[derive(Default)]
struct Visit {
    /// Its score among the seeds, from 0 to 1.
    relevance: f32,
    start: Vec<Explanation>,
    arrivals: Vec<Arrival>,
}

impl Visit {
    fn starting_mass(&self) -> f32 {
        self.start.iter().map(|part| part.value).sum()
    }

    fn mass(&self) -> f32 {
        self.starting_mass()
            + self
                .arrivals
                .iter()
                .map(|arrival| arrival.mass)
                .sum::<f32>()
    }
}

pub(super) struct Walk<'a> {
    snapshot: &'a Snapshot,
    options: &'a GraphOptions,
    allowed: &'a Allowed,
    terms: &'a [TermScores],
    /// The entities that the query names: reaching them again tells nothing new.
    asked: FxHashSet<EntityId>,
    visits: BTreeMap<u32, Visit>,
}

impl<'a> Walk<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        options: &'a GraphOptions,
        allowed: &'a Allowed,
        terms: &'a [TermScores],
    ) -> Self {
        Self {
            snapshot,
            options,
            allowed,
            terms,
            asked: FxHashSet::default(),
            visits: BTreeMap::new(),
        }
    }

    pub fn seed(&mut self, passage: u32, relevance: f32, why: Explanation) {
        if self.snapshot.allows(self.allowed, passage) {
            let mass = (self.options.sharpness * (relevance - 1.0)).exp();
            self.visits.insert(
                passage,
                Visit {
                    relevance,
                    start: vec![why.scaled_to(mass)],
                    arrivals: Vec::new(),
                },
            );
        }
    }

    pub fn run(&mut self, query: &str) {
        self.seed_names(query);
        let start = |(&passage, visit): (&u32, &Visit)| {
            (
                passage,
                Arrival {
                    mass: visit.starting_mass(),
                    ..Arrival::default()
                },
            )
        };
        let mut front: Vec<(u32, Arrival)> = self.visits.iter().map(start).collect();
        for _ in 0..self.options.steps {
            front.retain(|(_, arrival)| arrival.mass >= LEAST_PUSHED);
            front.sort_by(|a, b| b.1.mass.total_cmp(&a.1.mass));
            let mut next = BTreeMap::<u32, Arrival>::new();
            for (passage, arrival) in front.iter().take(MOST_PUSHED) {
                self.push(*passage, arrival, &mut next);
            }
            for (&passage, arrival) in &next {
                self.visits
                    .entry(passage)
                    .or_default()
                    .arrivals
                    .push(arrival.clone());
            }
            front = next.into_iter().collect();
        }
    }

    /// Each passage's mass, by passage number.
    pub fn masses(&self) -> impl Iterator<Item = (u32, f32)> {
        self.visits
            .iter()
            .map(|(&passage, visit)| (passage, visit.mass()))
    }

    fn seed_names(&mut self, query: &str) {
        let graph = &self.snapshot.graph;
        for found in graph.mentions_in(query) {
            let entity = found.entity;
            if !self.asked.insert(entity.id()) || entity.kind() != EntityKind::Name {
                continue;
            }
            let words = &query[found.range];
            let own = text::terms(words);
            let named = self.terms.iter().filter(|term| own.contains(&term.term));
            let share = named.map(|term| term.weight()).sum::<f32>() / total_weight(self.terms);
            let ways: Vec<(u32, f32)> = self
                .ways(entity.id())
                .into_iter()
                .map(|(to, weight)| (to, weight * self.relevance(to).exp()))
                .collect();
            let total = STAYING_AT_NAME + ways.iter().map(|(_, weight)| weight).sum::<f32>();
            for (passage, weight) in ways {
                let mass = self.options.name_mass * share * weight / total;
                self.visits
                    .entry(passage)
                    .or_default()
                    .start
                    .push(Explanation::new(format!("the query names {words}"), mass));
            }
        }
    }

    fn relevance(&self, passage: u32) -> f32 {
        self.visits
            .get(&passage)
            .map_or(0.0, |visit| visit.relevance)
    }

    /// The allowed passages that speak of an entity, weighted by how much they are about it.
    fn ways(&self, entity: EntityId) -> Vec<(u32, f32)> {
        let passages = || {
            self.snapshot
                .links()
                .passages(entity)
                .iter()
                .filter(|(passage, _)| self.snapshot.allows(self.allowed, *passage))
        };
        let titled = |wanted: Role| passages().filter(|(_, role)| *role == wanted).count() as f32;
        let (shared, introducing, continuing) = (
            passages().count(),
            titled(Role::Introduces),
            titled(Role::Continues),
        );
        // A common entity says little about a passage that mentions it, but still leads to its own.
        let (spread, mild_spread) = (shared as f32, (shared as f32).powf(0.25));
        let weighted = passages().filter_map(|&(passage, role)| {
            let weight = match role {
                Role::Introduces => 1.0 / introducing / mild_spread,
                Role::Continues => CONTINUES / continuing.sqrt() / mild_spread,
                _ if shared > MOST_SHARED => return None,
                Role::Describes => DESCRIBES / spread,
                Role::Mentions => MENTIONS / spread,
            };
            Some((passage, weight))
        });
        weighted.collect()
    }

    /// Shares the mass that came to `from` among the passages that its entities lead to.
    fn push(&self, from: u32, arrival: &Arrival, next: &mut BTreeMap<u32, Arrival>) {
        let trail: Vec<u32> = arrival
            .path
            .iter()
            .map(|hop| hop.from)
            .chain([from])
            .collect();
        let missing: Vec<&TermScores> = self
            .terms
            .iter()
            .filter(|term| trail.iter().all(|&passage| term.in_passage(passage) == 0.0))
            .collect();
        let missing_weight = total_weight(missing.iter().copied());
        let document = |passage: u32| self.snapshot.document_of[passage as usize];
        let mut ways: BTreeMap<u32, (f32, Hop)> = BTreeMap::new();
        for (entity, hop, weight) in self.exits(from) {
            for (to, fit) in self.ways(entity) {
                if trail
                    .iter()
                    .all(|&passage| document(passage) != document(to))
                {
                    let way = ways.entry(to).or_insert((0.0, hop));
                    if weight * fit > way.0 {
                        *way = (weight * fit, hop);
                    }
                }
            }
        }
        for (&to, (weight, _)) in &mut ways {
            // A passage earns half of a term's score, and its document the other half.
            let found =
                2.0 * missing.iter().map(|term| term.in_passage(to)).sum::<f32>() / missing_weight;
            *weight *= (MATCH_GAIN * found.min(1.0) + self.relevance(to)).exp();
        }
        let total = STAYING_AT_PASSAGE + ways.values().map(|(weight, _)| weight).sum::<f32>();
        for (to, (weight, hop)) in ways {
            let share = arrival.mass * self.options.damping * weight / total;
            let sum = next.entry(to).or_default();
            sum.mass += share;
            if share > sum.largest {
                sum.largest = share;
                sum.path = arrival.path.iter().copied().chain([hop]).collect();
            }
        }
    }

    /// The entities of a passage that the query does not name, weighted by how well the words
    /// around their best mention match the query.
    fn exits(&self, passage: u32) -> Vec<(EntityId, Hop, f32)> {
        let (entry, chunk) = self.snapshot.chunk(passage);
        let record = &entry.record;
        let entities = self.snapshot.graph.entities_in(entry.id());
        let title = text::terms(record.document.title.as_deref().unwrap_or_default());
        let wanted: FxHashMap<&str, f32> = self
            .terms
            .iter()
            .filter(|term| !title.contains(&term.term))
            .map(|term| (term.term.as_str(), term.weight()))
            .collect();
        let total = wanted.values().sum::<f32>().max(f32::MIN_POSITIVE);
        let mut exits = BTreeMap::<EntityId, (Hop, f32)>::new();
        for sentence in entry.sentences_in(&chunk.range) {
            let whole = &record.sentences[sentence];
            let range = whole.start.max(chunk.range.start)..whole.end.min(chunk.range.end);
            let mut matched: Vec<(String, usize, f32)> = Vec::new();
            text::for_each_term(
                record.document.text.get(range.clone()).unwrap_or_default(),
                |token| {
                    matched.extend(wanted.get(token.text.as_str()).map(|&weight| {
                        (token.text.clone(), range.start + token.offset_from, weight)
                    }));
                },
            );
            matched.sort_by(|a, b| a.0.cmp(&b.0));
            for mention in record.mentions_within(range.clone()) {
                let Some((&id, entity)) = entities
                    .get(mention.term as usize)
                    .and_then(|id| Some((id, self.snapshot.graph.entity(*id)?)))
                else {
                    continue;
                };
                let kind = match entity.kind() {
                    _ if self.asked.contains(&id) => continue,
                    EntityKind::Name => 1.0,
                    EntityKind::Concept => CONCEPT,
                    EntityKind::Value => continue,
                };
                let nearness = |&(_, at, weight): &(String, usize, f32)| {
                    let bytes = if at < mention.range.start {
                        mention.range.start - at
                    } else if at >= mention.range.end {
                        at - mention.range.end
                    } else {
                        return 0.0;
                    };
                    weight / (1.0 + bytes as f32 / HALF_DISTANCE)
                };
                let near: f32 = matched
                    .chunk_by(|a, b| a.0 == b.0)
                    .map(|same| same.iter().map(nearness).fold(0.0, f32::max))
                    .sum();
                let weight = kind * (MATCH_GAIN * near / total).exp();
                let hop = Hop {
                    from: passage,
                    sentence,
                    term: mention.term,
                };
                let exit = exits.entry(id).or_insert((hop, weight));
                if weight > exit.1 {
                    *exit = (hop, weight);
                }
            }
        }
        exits
            .into_iter()
            .map(|(entity, (hop, weight))| (entity, hop, weight))
            .collect()
    }

    pub fn explain(&self, passage: u32) -> Explanation {
        let Some(visit) = self.visits.get(&passage) else {
            return Explanation::default();
        };
        let paths = visit.arrivals.iter().map(|arrival| {
            let hops = arrival.path.iter().map(|hop| {
                Explanation::new(
                    describe(self.snapshot.chunk(hop.from).0, hop),
                    arrival.largest,
                )
            });
            Explanation::new("through the graph, mostly by this path", arrival.mass)
                .with_parts(hops.collect())
        });
        Explanation::new("PageRank", visit.mass())
            .with_parts(visit.start.iter().cloned().chain(paths).collect())
    }
}

/// Never zero, so that it can divide.
fn total_weight<'a>(terms: impl IntoIterator<Item = &'a TermScores>) -> f32 {
    let total: f32 = terms.into_iter().map(|term| term.weight()).sum();
    total.max(f32::MIN_POSITIVE)
}

/// A hop in the words of the document that it leaves: the fact that names the entity, else its sentence.
fn describe(entry: &Entry, hop: &Hop) -> String {
    let statements = entry.statements_in(hop.sentence..hop.sentence + 1).iter();
    let fact = statements
        .clone()
        .find(|statement| statement.subject == hop.term || statement.object == hop.term);
    let words = fact.map_or_else(
        || entry.record.sentence_text(hop.sentence).to_owned(),
        |fact| fact.wording.sentence(),
    );
    format!("to {}, from {}: {words}", entry.name(hop.term), entry.id())
}
