//! Clozes from a corpus, each with its facts as they are, reworded, edited or missing.
//!
//! A graph repeats its own corpus word for word, and questions do not. The facts are altered, and
//! not the cloze, so that BERT's own expectation stays as it is on real text.

use kelm_bert::Bert;
use kelm_bert::network::Request;
use kelm_bert::train::Random;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Kept, Memory};
use super::passage::{Passage, Role, Term};
use super::slots::{Blank, Slot};
use super::widened;
use crate::mentions::mentions;
use crate::text::Vocabulary;

/// The share of blanks that may fall on any piece. The rest fall on the words that questions ask for.
const ANYWHERE: f64 = 0.35;
/// A fact that shares a run of this many pieces with a cloze was drawn from its sentence.
const VERBATIM: usize = 4;
/// Most text is in no graph, so a cloze without its document counts as this many.
const OUTSIDE: f32 = 4.0;

/// A cloze, and the versions of its facts.
pub(super) struct Lesson<'a> {
    pub request: Request,
    pub input: Passage,
    pub versions: Vec<Version<'a>>,
}

pub(super) struct Version<'a> {
    pub kept: Vec<Kept<'a>>,
    pub slots: Vec<Slot>,
    pub answer: u32,
    /// How often training draws it.
    pub weight: f32,
}

pub(super) struct Teacher<'a> {
    memory: &'a Memory,
    bert: &'a Bert,
    vocabulary: &'a Vocabulary,
    mask: u32,
    /// For each relation, its facts' objects of one piece.
    objects: FxHashMap<u32, Vec<(u32, Option<Term>)>>,
}

/// The piece and term of a triple's object, if that is one piece.
fn lone_object(passage: &Passage) -> Option<(u32, Option<Term>)> {
    let mut object = passage
        .tokens
        .iter()
        .filter(|token| token.role == Role::Object && token.term.is_some());
    let first = object
        .next()
        .filter(|token| token.length == 1 && object.next().is_none())?;
    Some((first.first_piece, first.term))
}

impl<'a> Teacher<'a> {
    pub fn new(memory: &'a Memory, bert: &'a Bert, vocabulary: &'a Vocabulary, mask: u32) -> Self {
        let mut objects = FxHashMap::<u32, Vec<_>>::default();
        for (fact, passage) in (0..).zip(&memory.passages) {
            if let Some((relation, object)) =
                memory.relations.number(fact).zip(lone_object(passage))
            {
                objects.entry(relation).or_default().push(object);
            }
        }
        Self {
            memory,
            bert,
            vocabulary,
            mask,
            objects,
        }
    }

    /// A lesson from a sentence, unless it mentions no entity with facts.
    pub fn lesson(&self, pieces: &[u32], random: &mut Random) -> Option<Lesson<'a>> {
        let mut sequence = self.bert.checkpoint().tokenizer.sequence(pieces, None);
        let whole = self.memory.read(
            self.vocabulary,
            &Request::new(sequence.clone(), 0..0),
            self.mask,
        );
        let at = self.choose_blank(&whole.input, &whole.kept, random)?;
        let answer = std::mem::replace(&mut sequence.ids[at], self.mask);
        let request = Request::new(sequence, at..at + 1);
        let reading = self.memory.read(self.vocabulary, &request, self.mask);

        let runs: FxHashSet<&[u32]> = pieces.windows(VERBATIM).collect();
        let is_verbatim = |kept: &Kept<'_>| {
            let shared = kept
                .passage
                .ids
                .windows(VERBATIM)
                .filter(|run| runs.contains(run))
                .count();
            3 * shared > kept.passage.ids.len() || shared > 6
        };
        let holder = reading
            .kept
            .iter()
            .find(|kept| kept.passage.ids.contains(&answer));
        let blank = Blank {
            input: &reading.input,
            at,
            mask: self.mask,
        };
        let version = |kept: Vec<Kept<'a>>, answer| Version {
            slots: blank.slots(&kept),
            kept,
            answer,
            weight: 1.0,
        };
        let mut versions = Vec::new();
        if let Some(own) = reading.kept.iter().find(|kept| is_verbatim(kept)) {
            // Without its whole document, the cloze is like text from outside the graph.
            let (base, ids) = (&*self.memory.base, &reading.input.ids);
            let mentions = mentions(base, &self.vocabulary.words(ids));
            let doc = &base.facts()[own.fact as usize].doc;
            let others = self.memory.select(&reading.input, &mentions, Some(doc));
            versions.push(Version {
                weight: OUTSIDE,
                ..version(others, answer)
            });
            versions.extend(
                random
                    .random_bool(0.3)
                    .then(|| version(reading.kept.clone(), answer)),
            );
            for _ in 0..2 {
                let mut kept = reading.kept.clone();
                kept.iter_mut()
                    .filter(|kept| is_verbatim(kept))
                    .for_each(|kept| self.reword(kept.passage.to_mut(), answer, random));
                versions.push(version(kept, answer));
            }
        } else {
            versions.push(version(reading.kept.clone(), answer));
            versions.extend(
                holder
                    .and_then(|holder| self.edited(&reading.kept, holder, answer, random))
                    .map(|(kept, answer)| version(kept, answer)),
            );
        }
        if let Some(holder) = holder {
            let others = reading
                .kept
                .iter()
                .filter(|kept| kept.fact != holder.fact && !is_verbatim(kept));
            versions.push(version(others.cloned().collect(), answer));
        }

        versions.retain(|version| !version.slots.is_empty());
        let wanted = versions.iter().flat_map(|version| {
            self.memory
                .wanted(&version.kept, &version.slots)
                .chain([version.answer])
        });
        let request = widened(&request, wanted.map(|id| (0, id)));
        (!versions.is_empty()).then_some(Lesson {
            request,
            input: reading.input,
            versions,
        })
    }

    fn choose_blank(
        &self,
        input: &Passage,
        kept: &[Kept<'_>],
        random: &mut Random,
    ) -> Option<usize> {
        if kept.is_empty() {
            return None;
        } else if random.random_bool(ANYWHERE) {
            return Some(random.random_range(1..input.ids.len() - 1));
        }
        let objects: Vec<u32> = kept
            .iter()
            .filter_map(|kept| Some(lone_object(&kept.passage)?.0))
            .collect();
        let interest = |token: &super::passage::Token| {
            let is_object = token.length == 1 && objects.contains(&token.first_piece);
            let factor = if is_object {
                30.0
            } else if token.length == 1 {
                1.0
            } else {
                0.3
            };
            factor
                * token
                    .term
                    .map_or(0.0, |term| self.memory.rarity(term).powi(2))
        };
        Some(input.tokens.choose_weighted(random, interest).ok()?.start as usize)
    }

    /// Swaps some words for others and moves stretches about, as a paraphrase would.
    fn reword(&self, passage: &mut Passage, answer: u32, random: &mut Random) {
        let topic: Vec<Term> = passage
            .terms
            .iter()
            .copied()
            .filter(|&term| passage.tokens.iter().all(|token| token.term != Some(term)))
            .collect();
        let share = random.random_range(0.25..0.75);
        let (mut stretches, mut rest) = (Vec::new(), &passage.tokens[..]);
        while let Some(stretch) = rest
            .split_off(..random.random_range(1..=7).min(rest.len()))
            .filter(|stretch| !stretch.is_empty())
        {
            stretches.push(stretch);
        }
        stretches
            .chunks_mut(3)
            .for_each(|near| near.shuffle(random));
        let mut reworded = Passage::default();
        for &token in stretches.into_iter().flatten() {
            let (mut from, mut chosen) = (&*passage, token);
            // Names and numbers survive a paraphrase more often than common words.
            let chance = share
                * if token.length > 1 || token.is_number {
                    0.4
                } else {
                    1.0
                };
            if !passage.ids[token.pieces()].contains(&answer) && random.random_bool(chance) {
                let other = self.memory.passages.choose(random).unwrap_or(passage);
                if let Some(&swapped) = other.tokens.choose(random) {
                    (from, chosen) = (other, swapped);
                }
            }
            reworded.tokens.push(super::passage::Token {
                start: reworded.ids.len() as u32,
                role: token.role,
                is_denied: token.is_denied,
                ..chosen
            });
            reworded.ids.extend(&from.ids[chosen.pieces()]);
        }
        reworded.collect_terms(&topic);
        *passage = reworded;
    }

    /// The facts with another object of the same relation in place of the answer.
    fn edited(
        &self,
        kept: &[Kept<'a>],
        holder: &Kept<'_>,
        answer: u32,
        random: &mut Random,
    ) -> Option<(Vec<Kept<'a>>, u32)> {
        lone_object(&holder.passage).filter(|object| object.0 == answer)?;
        let objects = self
            .objects
            .get(&self.memory.relations.number(holder.fact)?)?;
        let &(piece, term) = (0..10)
            .filter_map(|_| objects.choose(random))
            .find(|object| object.0 != answer)?;
        let mut kept = kept.to_vec();
        let passage = kept
            .iter_mut()
            .find(|kept| kept.fact == holder.fact)?
            .passage
            .to_mut();
        let token = passage
            .tokens
            .iter_mut()
            .find(|token| token.role == Role::Object && token.term.is_some())?;
        (
            passage.ids[token.start as usize],
            token.first_piece,
            token.term,
        ) = (piece, piece, term);
        passage.collect_terms(&[]);
        Some((kept, piece))
    }
}
