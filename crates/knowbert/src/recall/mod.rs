//! The default design: a blank attends to the single words of its entities' facts.

mod embeddings;
mod gate;
mod lessons;
mod memory;
mod passage;
mod relations;
mod slots;
mod training;

use std::collections::BTreeMap;

use kelm_bert::Bert;
use kelm_bert::network::{Reply, Request};
use rayon::prelude::*;

pub(crate) use gate::Gate;
use memory::Kept;
pub(crate) use memory::Memory;
use passage::Passage;
use slots::{Blank, SIGNALS, Slot};
pub use training::{FactTraining, TrainingReport};

use crate::Result;
use crate::mentions::mentions;
use crate::text::{Kind, Vocabulary, Word};

/// BERT's answers that tell the kind of word it expects.
const EXPECTED: usize = 20;
/// Inputs whose slots are held at once.
const GROUP: usize = 1024;

pub(crate) struct Recall {
    pub memory: Memory,
    pub gate: Gate,
}

/// What the first blank of an input attended to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attention {
    /// The share of the answer that comes from facts.
    pub gate: f32,
    /// The heaviest first.
    pub slots: Vec<Attended>,
    /// The pieces of the answers, best first.
    pub answers: Vec<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attended {
    pub fact: u32,
    pub weight: f32,
    /// The slot's piece and the rest of its word.
    pub pieces: Vec<u32>,
}

/// An input with its facts, and the slots of each pick.
struct Reading<'a> {
    input: Passage,
    kept: Vec<Kept<'a>>,
    slots: Vec<Vec<Slot>>,
}

impl Memory {
    fn read(&self, vocabulary: &Vocabulary, request: &Request, mask: u32) -> Reading<'_> {
        let mut words = vocabulary.words(&request.sequence.ids);
        // A context is left to BERT. Retrieved sentences are facts too, and would match themselves.
        let is_end = |word: &Word| {
            word.kind == Kind::Boundary && word.pieces.start >= request.picks.end.max(1)
        };
        words.truncate(
            words
                .iter()
                .position(is_end)
                .map_or(words.len(), |end| end + 1),
        );
        let ids = &request.sequence.ids[..words.last().map_or(0, |word| word.pieces.end)];
        let input = Passage::new(ids.to_vec(), &words, None, &[]);
        let mentions = mentions(&*self.base, &words);
        let kept = self.select(&input, &mentions, None);
        let slots = request
            .picks
            .clone()
            .map(|at| {
                Blank {
                    input: &input,
                    at,
                    mask,
                }
                .slots(&kept)
            })
            .collect();
        Reading { input, kept, slots }
    }

    /// The pieces whose probability the signals of these slots need.
    fn wanted(&self, kept: &[Kept<'_>], slots: &[Slot]) -> impl Iterator<Item = u32> {
        let objects = self.relations.objects(kept.iter().map(|kept| kept.fact));
        slots.iter().map(|slot| slot.id).chain(objects)
    }
}

/// The request with `more` pieces wanted after its own, sorted.
fn widened(request: &Request, more: impl Iterator<Item = (usize, u32)>) -> Request {
    let mut more: Vec<(usize, u32)> = more.collect();
    more.sort_unstable();
    more.dedup();
    Request {
        wanted: [&request.wanted[..], &more].concat(),
        ..request.clone()
    }
}

/// The log probability of a piece that [`widened`] added after `own` others.
fn look_up(request: &Request, reply: &Reply, own: usize, wanted: (usize, u32)) -> f32 {
    let found = request.wanted[own..].binary_search(&wanted);
    found.map_or(f32::NEG_INFINITY, |at| reply.values[own + at])
}

impl Recall {
    /// Stands in for [`Bert::rank`]. An input without slots gets BERT's own reply.
    pub fn rank(
        &self,
        bert: &Bert,
        vocabulary: &Vocabulary,
        requests: &[Request],
        top: usize,
    ) -> Result<Vec<(Reply, Attention)>> {
        let mask = bert
            .checkpoint()
            .tokenizer
            .special()
            .mask
            .unwrap_or_default();
        let mut found = Vec::with_capacity(requests.len());
        for requests in requests.chunks(GROUP) {
            let readings: Vec<Reading<'_>> = requests
                .par_iter()
                .map(|request| self.memory.read(vocabulary, request, mask))
                .collect();
            let (informed, plain): (Vec<usize>, Vec<usize>) = (0..requests.len())
                .partition(|&at| readings[at].slots.iter().any(|slots| !slots.is_empty()));
            let probes = informed.par_iter().map(|&at| {
                let Reading { kept, slots, .. } = &readings[at];
                let wanted = slots.iter().enumerate().flat_map(|(pick, slots)| {
                    self.memory.wanted(kept, slots).map(move |id| (pick, id))
                });
                widened(&requests[at], wanted)
            });
            let probes: Vec<Request> = probes.collect();
            let replies = bert.probe(&probes, top.max(EXPECTED))?;

            let signals =
                (&informed, &probes, &replies)
                    .into_par_iter()
                    .map(|(&at, probe, reply)| {
                        let reading = &readings[at];
                        let each = probe.picks.clone().enumerate().map(|(pick, position)| {
                            let best = &reply.best[..if pick == 0 {
                                reply.best.len().min(EXPECTED)
                            } else {
                                0
                            }];
                            let log_probability =
                                |id| look_up(probe, reply, requests[at].wanted.len(), (pick, id));
                            let expectation = self.memory.expectation(best, &log_probability);
                            let blank = Blank {
                                input: &reading.input,
                                at: position,
                                mask,
                            };
                            self.memory.signals(
                                &blank,
                                &reading.kept,
                                &reading.slots[pick],
                                &expectation,
                            )
                        });
                        each.collect::<Vec<_>>().concat()
                    });
            let signals: Vec<Vec<f32>> = signals.collect();
            let scores = self.gate.scores(&signals.concat())?;

            let start = found.len();
            found.resize(
                start + requests.len(),
                (Reply::default(), Attention::default()),
            );
            let mut rest = &scores[..];
            for (((&at, probe), reply), signals) in
                informed.iter().zip(&probes).zip(&replies).zip(&signals)
            {
                let own;
                (own, rest) = rest.split_at(signals.len() / SIGNALS);
                found[start + at] = mix(
                    &readings[at],
                    requests[at].wanted.len(),
                    probe,
                    reply,
                    own,
                    top,
                );
            }
            let others: Vec<Request> = plain.iter().map(|&at| requests[at].clone()).collect();
            for (at, reply) in plain.into_iter().zip(bert.rank(&others, top)?) {
                found[start + at].0 = reply;
            }
        }
        Ok(found)
    }
}

/// Shares each pick's probability between BERT and the slots. The caller wanted `own` pieces.
fn mix(
    reading: &Reading<'_>,
    own: usize,
    probe: &Request,
    reply: &Reply,
    mut scores: &[f32],
    top: usize,
) -> (Reply, Attention) {
    let (mut mixed, mut attention) = (Reply::default(), Attention::default());
    mixed.values = reply.values[..own].to_vec();
    for (pick, slots) in reading.slots.iter().enumerate() {
        let odds: Vec<f32> = scores
            .split_off(..slots.len())
            .unwrap_or_default()
            .iter()
            .map(|score| score.exp())
            .collect();
        let total = 1.0 + odds.iter().sum::<f32>();
        let mut copied = BTreeMap::<u32, f32>::new();
        slots
            .iter()
            .zip(&odds)
            .for_each(|(slot, odds)| *copied.entry(slot.id).or_default() += odds);
        let revised = |id: u32, score: f32| {
            copied
                .get(&id)
                .map_or(score, |odds| (score.exp() + odds).ln())
                - total.ln()
        };
        for (value, &(_, id)) in mixed
            .values
            .iter_mut()
            .zip(&probe.wanted)
            .filter(|(_, wanted)| wanted.0 == pick)
        {
            *value = revised(id, *value);
        }
        if pick > 0 {
            continue;
        }
        let mut pieces: BTreeMap<u32, f32> = copied
            .keys()
            .map(|&id| (id, look_up(probe, reply, own, (0, id))))
            .collect();
        pieces.extend(reply.best.iter().copied());
        mixed.best = pieces
            .into_iter()
            .map(|(id, score)| (id, revised(id, score)))
            .collect();
        mixed.best.sort_by(|a, b| b.1.total_cmp(&a.1));
        mixed.best.truncate(top);
        attention.answers = mixed.best.iter().map(|best| best.0).collect();
        attention.gate = 1.0 - 1.0 / total;
        for (slot, odds) in slots
            .iter()
            .zip(odds)
            .filter(|(_, odds)| odds / total > 1e-3)
        {
            let Kept { fact, passage } = &reading.kept[slot.kept];
            let pieces = passage.ids[slot.at..passage.tokens[slot.token].pieces().end].to_vec();
            attention.slots.push(Attended {
                fact: *fact,
                weight: odds / total,
                pieces,
            });
        }
        attention
            .slots
            .sort_by(|a, b| b.weight.total_cmp(&a.weight));
    }
    (mixed, attention)
}
