//! How well a triple's relation fits a blank, by its words and by the objects that it usually has.
//!
//! A relation is judged without the fact's own object, so an edited fact is found as well as a true
//! one. It is also judged against the base's other relations: if one of them fits much better, the
//! blank asks for a fact that this entity lacks.

use kelm_bert::ndarray::{Array1, Array2, Axis};
use rustc_hash::FxHashMap;

use super::embeddings::Embeddings;
use super::passage::{Passage, Role, Token};
use super::slots::Expectation;

/// A relation has usual objects if this many facts share it.
const FEWEST_FACTS: usize = 3;
/// The objects that stand for all of a relation's.
const OBJECTS: usize = 24;
/// The commonest relations, against which every fact's is judged.
const RIVALS: usize = 128;
/// Words at least this alike are as good as synonyms.
const SYNONYMOUS: f32 = 0.45;

pub(super) const FIT: usize = 7;

struct Relation {
    words: Vec<Token>,
    /// The first piece of some of its objects, and their direction.
    objects: Vec<u32>,
    direction: Array1<f32>,
}

pub(super) struct Relations {
    /// Those that several facts share, the commonest first.
    shared: Vec<Relation>,
    of_fact: Vec<Option<u32>>,
    /// A row for each word of the rivals, in their order.
    rival_words: Array2<f32>,
}

/// How the rivals fit one blank.
pub(super) struct Contest<'a> {
    relations: &'a Relations,
    expectation: &'a Expectation<'a>,
    /// For each rival, how like each word of the input its nearest word is.
    likes: Array2<f32>,
    ranges: Vec<f32>,
}

fn words_in(passage: &Passage, role: Role) -> impl Iterator<Item = &Token> {
    let tokens = passage.tokens.iter();
    tokens.filter(move |token| token.role == role && token.term.is_some())
}

impl Relations {
    pub fn new(passages: &[Passage], embeddings: &Embeddings) -> Self {
        let mut groups = FxHashMap::<Vec<u32>, Vec<usize>>::default();
        for (fact, passage) in passages.iter().enumerate() {
            let tokens = passage
                .tokens
                .iter()
                .filter(|token| token.role == Role::Relation);
            let wording: Vec<u32> = tokens
                .flat_map(|token| &passage.ids[token.pieces()])
                .copied()
                .collect();
            if !wording.is_empty() && words_in(passage, Role::Object).next().is_some() {
                groups.entry(wording).or_default().push(fact);
            }
        }
        let mut groups: Vec<Vec<usize>> = groups
            .into_values()
            .filter(|facts| facts.len() >= FEWEST_FACTS)
            .collect();
        groups.sort_by_key(|facts| (std::cmp::Reverse(facts.len()), facts[0]));

        let (mut shared, mut of_fact) = (Vec::new(), vec![None; passages.len()]);
        for (number, facts) in (0..).zip(&groups) {
            facts.iter().for_each(|&fact| of_fact[fact] = Some(number));
            let count = facts.len().min(OBJECTS);
            let spread = (0..count).map(|at| &passages[facts[at * facts.len() / count]]);
            let objects: Vec<u32> = spread
                .filter_map(|fact| Some(words_in(fact, Role::Object).next()?.first_piece))
                .collect();
            shared.push(Relation {
                words: words_in(&passages[facts[0]], Role::Relation)
                    .copied()
                    .collect(),
                direction: embeddings.direction(objects.iter().map(|&id| (id, 1.0))),
                objects,
            });
        }
        let rival_words = embeddings.meanings(
            shared
                .iter()
                .take(RIVALS)
                .flat_map(|relation| &relation.words),
        );
        Self {
            shared,
            of_fact,
            rival_words,
        }
    }

    /// The number of a fact's relation, if other facts share it.
    pub fn number(&self, fact: u32) -> Option<u32> {
        self.of_fact[fact as usize]
    }

    fn of(&self, fact: u32) -> Option<&Relation> {
        self.shared.get(self.number(fact)? as usize)
    }

    fn rivals(&self) -> &[Relation] {
        &self.shared[..self.shared.len().min(RIVALS)]
    }

    /// The pieces whose probability at a blank is needed to judge these facts.
    pub fn objects(&self, facts: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
        let relations = self
            .rivals()
            .iter()
            .chain(facts.filter_map(|fact| self.of(fact)));
        relations.flat_map(|relation| &relation.objects).copied()
    }

    pub fn contest<'a>(
        &'a self,
        input: &Passage,
        embeddings: &Embeddings,
        expectation: &'a Expectation<'a>,
    ) -> Contest<'a> {
        let cosines = self
            .rival_words
            .dot(&embeddings.meanings(&input.tokens).t());
        let (mut likes, mut rows) = (
            Array2::zeros((self.rivals().len(), input.tokens.len())),
            cosines.rows().into_iter(),
        );
        for (relation, mut likes) in self.rivals().iter().zip(likes.rows_mut()) {
            for (word, cosines) in relation.words.iter().zip(rows.by_ref()) {
                for ((best, other), &cosine) in likes.iter_mut().zip(&input.tokens).zip(cosines) {
                    *best = f32::max(*best, if word.term == other.term { 1.0 } else { cosine });
                }
            }
        }
        let ranges = self
            .rivals()
            .iter()
            .map(|relation| relation.range(expectation))
            .collect();
        Contest {
            relations: self,
            expectation,
            likes,
            ranges,
        }
    }
}

impl Relation {
    /// How likely its objects are at the blank, as a quarter of their mean log probability.
    fn range(&self, expectation: &Expectation<'_>) -> f32 {
        let scores = self
            .objects
            .iter()
            .map(|&id| (expectation.log_probability)(id));
        scores.map(|score| score.max(-18.0)).sum::<f32>() / self.objects.len() as f32 / 4.0
    }
}

impl Contest<'_> {
    /// The signals of a triple's relation. `asked` has the places of the input's content words outside
    /// the triple's subject, each with its likeness to the relation's nearest word.
    pub fn fit(&self, fact: u32, asked: &[(usize, f32)]) -> [f32; FIT] {
        let count = asked.len().max(1) as f32;
        let wording = asked.iter().map(|word| word.1).sum::<f32>() / count;
        let rivals = self.likes.axis_iter(Axis(0));
        let rivals =
            rivals.map(|likes| asked.iter().map(|word| likes[word.0]).sum::<f32>() / count);
        let best = rivals.fold(wording, f32::max);
        let mut fit = [0.0; FIT];
        fit[..2].copy_from_slice(&[8.0 * wording.min(SYNONYMOUS), 4.0 * (wording - best)]);
        if let Some(relation) = self.relations.of(fact) {
            let range = relation.range(self.expectation);
            let [expected, first] = self
                .expectation
                .directions
                .each_ref()
                .map(|direction| 4.0 * direction.dot(&relation.direction));
            let best = self.ranges.iter().copied().fold(range, f32::max);
            fit[2..].copy_from_slice(&[
                1.0,
                2.0 * range + 5.0,
                2.0 * (range - best),
                expected,
                first,
            ]);
        }
        fit
    }
}
