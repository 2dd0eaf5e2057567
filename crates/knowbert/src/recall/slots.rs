//! The pieces of the kept facts that could fill a blank, each with what speaks for it.

use kelm_bert::ndarray::Array1;

use super::memory::{Kept, Memory};
use super::passage::{Passage, Role, Token};

pub(super) const SIGNALS: usize = 44;

/// A piece of a fact.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// The fact's place among the kept ones, and the word's place in it.
    pub kept: usize,
    pub token: usize,
    /// The piece's place in the fact.
    pub at: usize,
    pub id: u32,
}

/// A masked position of an input.
pub(super) struct Blank<'a> {
    pub input: &'a Passage,
    pub at: usize,
    pub mask: u32,
}

/// What BERT makes of a blank on its own.
pub(super) struct Expectation<'a> {
    pub state: &'a [f32],
    /// Its likeliest pieces with their log probabilities; none for a blank after the first.
    pub best: &'a [(u32, f32)],
    pub log_probability: &'a (dyn Fn(u32) -> f32 + Sync),
}

/// How a fact's words stand to the input's.
struct Comparison {
    /// For each content word of the input that the fact has: its distance from the blank, the
    /// place of its like in the fact, and its weight.
    anchors: Vec<(f32, f32, f32)>,
    /// Those that the best fact for this blank should lead in.
    contested: [f32; 6],
    others: [f32; 4],
}

impl Blank<'_> {
    fn token(&self) -> usize {
        self.input
            .tokens
            .partition_point(|token| token.pieces().end <= self.at)
    }

    /// The number of pieces, up to 3, in which the input and a fact agree on one side of the slot.
    fn run(&self, fact: &Passage, at: usize, step: isize) -> f32 {
        let piece = |ids: &[u32], at: usize, steps: isize| {
            ids.get(at.checked_add_signed(steps * step)?).copied()
        };
        let pairs = (1..=3).map(|steps| {
            (
                piece(&self.input.ids, self.at, steps),
                piece(&fact.ids, at, steps),
            )
        });
        pairs
            .take_while(|&(own, other)| own == other || own == Some(self.mask))
            .filter(|(own, other)| own.is_some() && own == other)
            .count() as f32
    }

    /// A denied fact fills no plain statement, nor the reverse. Function words and the later pieces
    /// of a word count only where their neighbour fits.
    pub fn slots(&self, kept: &[Kept<'_>]) -> Vec<Slot> {
        let is_denied = self.input.tokens[self.token()].is_denied;
        let follows_mask = self.at > 0 && self.input.ids[self.at - 1] == self.mask;
        let mut slots = Vec::new();
        for (number, Kept { passage, .. }) in kept.iter().enumerate() {
            for (place, token) in passage
                .tokens
                .iter()
                .enumerate()
                .filter(|(_, token)| token.is_denied == is_denied)
            {
                for at in token.pieces() {
                    let fits = match at == token.start as usize {
                        true => {
                            token.term.is_some()
                                || self.run(passage, at, -1) + self.run(passage, at, 1) > 0.0
                        }
                        false => follows_mask || self.run(passage, at, -1) > 0.0,
                    };
                    slots.extend(fits.then_some(Slot {
                        kept: number,
                        token: place,
                        at,
                        id: passage.ids[at],
                    }));
                }
            }
        }
        slots
    }
}

impl Memory {
    /// 1 for one stem, and else the cosine of two words of one piece each.
    fn likeness(&self, (first, a): (&Passage, &Token), (second, b): (&Passage, &Token)) -> f32 {
        match (a.term, b.term) {
            (Some(x), Some(y)) if x == y => 1.0,
            (Some(_), Some(_)) if a.length == 1 && b.length == 1 && !a.is_number => self
                .embeddings
                .likeness(first.first_piece(a), second.first_piece(b)),
            _ => 0.0,
        }
    }

    fn compare(&self, blank: &Blank<'_>, kept: &Kept<'_>, state: &Array1<f32>) -> Comparison {
        let (input, fact, centre) = (blank.input, &*kept.passage, blank.token());
        let (mut anchors, mut total, mut shared, mut alike, mut near) =
            (Vec::new(), 0.01, 0.0, 0.0, [0.0, 0.01]);
        let mut relation_likes: Vec<f32> = vec![0.0; fact.tokens.len()];
        let mut input_likes = [0.0, 0.01];
        for (place, word) in input.tokens.iter().enumerate() {
            let Some(term) = word.term else { continue };
            let (rarity, distance) = (self.rarity(term), place as f32 - centre as f32);
            let (mut best, mut best_in_relation, mut is_subject) = ((0.0, 0), 0.0_f32, false);
            let likes: Vec<f32> = fact
                .tokens
                .iter()
                .map(|other| self.likeness((input, word), (fact, other)))
                .collect();
            for (at, (other, &likeness)) in fact.tokens.iter().zip(&likes).enumerate() {
                is_subject |= likeness == 1.0 && other.role == Role::Subject;
                best_in_relation = best_in_relation.max(if other.role == Role::Relation {
                    likeness
                } else {
                    0.0
                });
                if likeness == 1.0 {
                    anchors.push((distance, at as f32, rarity));
                }
                best = if likeness > best.0 {
                    (likeness, at)
                } else {
                    best
                };
            }
            let credit = ((best.0 - 0.2) / 0.5).clamp(0.0, 1.0);
            anchors.extend((best.0 < 1.0 && credit > 0.0).then_some((
                distance,
                best.1 as f32,
                rarity * credit,
            )));
            let credit = credit.max(f32::from(fact.has(term)));
            (total, shared, alike) = (
                total + rarity,
                shared + rarity * f32::from(fact.has(term)),
                alike + rarity * credit,
            );
            near = [
                near[0] + rarity * credit / distance.abs(),
                near[1] + rarity / distance.abs(),
            ];
            if !is_subject {
                input_likes = [input_likes[0] + best_in_relation, input_likes[1] + 1.0];
                relation_likes
                    .iter_mut()
                    .zip(likes)
                    .for_each(|(best, likeness)| *best = best.max(likeness));
            }
        }
        let mean = |role: Role, value: &dyn Fn(usize, &Token) -> f32| {
            let own = fact
                .tokens
                .iter()
                .enumerate()
                .filter(|(_, token)| token.role == role && token.term.is_some());
            let (sum, count) = own.fold((0.0, 0.01), |(sum, count), (at, token)| {
                (sum + value(at, token), count + 1.0)
            });
            sum / count
        };
        let is_in_input =
            |_, token: &Token| f32::from(token.term.is_some_and(|term| input.has(term)));
        let key = self.relations.key(kept.fact);
        let keys = [0, 1].map(|form| key.as_ref().map_or(0.0, |key| key[form].dot(state)));
        let subject = mean(Role::Subject, &is_in_input);
        let by_words =
            mean(Role::Relation, &|at, _| relation_likes[at]) + input_likes[0] / input_likes[1];
        Comparison {
            anchors,
            contested: [
                shared * self.brevity(fact) / total,
                alike / total,
                near[0] / near[1],
                subject * by_words,
                subject * keys[0],
                subject * keys[1],
            ],
            others: [
                subject,
                f32::from(key.is_some()),
                (shared / 4.0).min(1.5),
                mean(Role::Object, &is_in_input),
            ],
        }
    }

    /// [`SIGNALS`] numbers for each slot, all of about unit size.
    pub(super) fn signals(
        &self,
        blank: &Blank<'_>,
        kept: &[Kept<'_>],
        slots: &[Slot],
        expectation: &Expectation<'_>,
    ) -> Vec<f32> {
        let state = self.relations.direction(expectation.state);
        let comparisons: Vec<Comparison> = kept
            .iter()
            .map(|kept| self.compare(blank, kept, &state))
            .collect();
        let leaders: [f32; 6] = std::array::from_fn(|at| {
            comparisons
                .iter()
                .map(|fact| fact.contested[at])
                .fold(0.0, f32::max)
        });
        let expected = self.embeddings.expected(expectation.best);
        let likeliest = expectation.best.first().map_or(-3.0, |best| best.1);
        let mut signals = Vec::with_capacity(slots.len() * SIGNALS);
        for slot in slots {
            let (fact, comparison) = (&*kept[slot.kept].passage, &comparisons[slot.kept]);
            let token = &fact.tokens[slot.token];
            let mut closeness = [0.0_f32; 3];
            for &(from_blank, place, weight) in &comparison.anchors {
                let from_slot = place - slot.token as f32;
                if from_slot != 0.0 {
                    let both = weight / (from_blank * from_slot).abs().sqrt();
                    closeness[0] += both * both;
                    closeness[1] += if from_blank * from_slot > 0.0 {
                        both
                    } else {
                        0.0
                    };
                    closeness[2] += weight * (-from_slot.abs() / 5.0).exp();
                }
            }
            let score = (expectation.log_probability)(slot.id).max(-18.0);
            let object_words = fact
                .tokens
                .iter()
                .filter(|token| token.role == Role::Object && token.term.is_some())
                .count();
            let is_object = f32::from(token.role == Role::Object);
            let [left, right] = [-1, 1].map(|step| blank.run(fact, slot.at, step));
            let own = [
                score / 5.0 + 2.0,
                (score / 2.0 + 3.0).max(0.0) / 2.0,
                likeliest / 2.0 + 1.0,
                4.0 * expected.dot(&self.embeddings.vector(slot.id)),
                2.0 * token.term.map_or(0.0, |term| self.rarity(term)),
                f32::from(token.term.is_none()),
                f32::from(token.term.is_some_and(|term| blank.input.has(term))),
                f32::from(token.is_number),
                f32::from(token.length > 1),
                f32::from(slot.at > token.start as usize),
                is_object,
                is_object / object_words.max(1) as f32,
                f32::from(token.role == Role::Relation),
                f32::from(token.role == Role::Other),
                left.min(1.0),
                right.min(1.0),
                (left - 1.0).max(0.0) / 2.0,
                (right - 1.0).max(0.0) / 2.0,
                left.min(right).min(1.0),
                2.0 * closeness[0].ln_1p(),
                2.0 * closeness[1].ln_1p(),
                2.0 * closeness[2].ln_1p(),
            ];
            let contested = comparison
                .contested
                .iter()
                .zip(leaders)
                .flat_map(|(&own, leader)| {
                    [
                        2.0 * own,
                        (5.0 * (own - leader)).max(-3.0),
                        f32::from(own == leader && own > 0.0),
                    ]
                });
            signals.extend(own.into_iter().chain(contested).chain(comparison.others));
        }
        signals
    }
}
