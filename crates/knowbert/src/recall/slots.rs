//! The pieces of the kept facts that could fill a blank, each with what speaks for it.

use kelm_bert::ndarray::Array1;

use super::memory::{Kept, Memory};
use super::passage::{Passage, Role};
use super::relations::{Contest, FIT};

pub(super) const SIGNALS: usize = 35 + FIT;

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
    /// Its likeliest piece and that piece's log probability, for the first blank of an input.
    best: Option<(u32, f32)>,
    /// The kind of its likeliest pieces, whichever is right, and that of the first alone.
    pub directions: [Array1<f32>; 2],
    pub log_probability: &'a (dyn Fn(u32) -> f32 + Sync),
}

/// How a fact's words stand to the input's.
struct Comparison {
    /// For each content word of the input that the fact has: its distance from the blank, the
    /// place of its like in the fact, and its weight.
    anchors: Vec<(f32, f32, f32)>,
    /// Those that the best fact for this blank should lead in.
    contested: [f32; 3],
    others: [f32; 3],
    relation: [f32; FIT],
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
    /// `best` has BERT's likeliest pieces with their log probabilities.
    pub(super) fn expectation<'a>(
        &self,
        best: &[(u32, f32)],
        log_probability: &'a (dyn Fn(u32) -> f32 + Sync),
    ) -> Expectation<'a> {
        let weighted = || best.iter().map(|&(id, score)| (id, (0.5 * score).exp()));
        Expectation {
            best: best.first().copied(),
            directions: [best.len(), 1]
                .map(|count| self.embeddings.direction(weighted().take(count))),
            log_probability,
        }
    }

    fn compare(&self, blank: &Blank<'_>, kept: &Kept<'_>, contest: &Contest<'_>) -> Comparison {
        let (input, fact, centre) = (blank.input, &*kept.passage, blank.token());
        let (mut anchors, mut total, mut shared, mut alike, mut near) =
            (Vec::new(), 0.01, 0.0, 0.0, [0.0, 0.01]);
        let mut asked = Vec::new();
        for (place, word) in input.tokens.iter().enumerate() {
            let Some(term) = word.term else { continue };
            let (rarity, distance) = (self.rarity(term), place as f32 - centre as f32);
            let (mut best, mut best_in_relation, mut is_subject) = ((0.0, 0), 0.0_f32, false);
            for (at, other) in fact.tokens.iter().enumerate() {
                let likeness = self.embeddings.likeness(word, other);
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
            asked.extend((!is_subject).then_some((place, best_in_relation)));
        }
        let share_in_input = |role: Role| {
            let own = fact.tokens.iter().filter(|token| token.role == role);
            let terms = || own.clone().filter_map(|token| token.term);
            terms().filter(|&term| input.has(term)).count() as f32 / terms().count().max(1) as f32
        };
        let subject = share_in_input(Role::Subject);
        Comparison {
            anchors,
            contested: [
                shared * self.brevity(fact) / total,
                alike / total,
                near[0] / near[1],
            ],
            others: [
                subject,
                (shared / 4.0).min(1.5),
                share_in_input(Role::Object),
            ],
            relation: contest
                .fit(kept.fact, &asked)
                .map(|signal| subject * signal),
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
        let contest = self
            .relations
            .contest(blank.input, &self.embeddings, expectation);
        let comparisons: Vec<Comparison> = kept
            .iter()
            .map(|kept| self.compare(blank, kept, &contest))
            .collect();
        let leaders: [f32; 3] = std::array::from_fn(|at| {
            comparisons
                .iter()
                .map(|fact| fact.contested[at])
                .fold(0.0, f32::max)
        });
        let (first, likeliest) = expectation.best.unwrap_or((blank.mask, -3.0));
        // An answer that is a function word or repeats the input shows that BERT does not know.
        let is_evasive =
            self.embeddings.is_function_word(first) || blank.input.ids.contains(&first);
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
                f32::from(is_evasive),
                4.0 * expectation.directions[0].dot(&self.embeddings.vector(slot.id)),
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
                        f32::from(own == leader && own > 0.0)
                            * f32::from(comparison.relation[2] == 0.0),
                    ]
                });
            signals.extend(
                own.into_iter()
                    .chain(contested)
                    .chain(comparison.others)
                    .chain(comparison.relation),
            );
        }
        signals
    }
}
