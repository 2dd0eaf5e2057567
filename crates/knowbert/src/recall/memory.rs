//! A base's facts as pieces, and the choice of those that an input attends to.

use std::borrow::Cow;
use std::sync::Arc;

use kelm_bert::Bert;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::embeddings::Embeddings;
use super::passage::{Passage, Term, term};
use super::relations::Relations;
use crate::mentions::Mention;
use crate::text::{Vocabulary, plain_words};
use crate::{Error, Fact, KnowledgeBase, Result};

/// The facts that one input attends to.
const KEPT: usize = 14;

pub(crate) struct Memory {
    pub base: Arc<dyn KnowledgeBase>,
    pub(super) passages: Vec<Passage>,
    /// For each term and for each entity, its facts in order.
    postings: FxHashMap<Term, Vec<u32>>,
    about: Vec<Vec<u32>>,
    mean_terms: f32,
    pub(super) relations: Relations,
    pub(super) embeddings: Arc<Embeddings>,
}

/// A fact before an input. Training may alter it.
#[derive(Clone, Debug)]
pub(super) struct Kept<'a> {
    pub fact: u32,
    pub passage: Cow<'a, Passage>,
}

impl Memory {
    pub fn new(
        base: Arc<dyn KnowledgeBase>,
        bert: &Bert,
        vocabulary: &Vocabulary,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        if base.facts().is_empty() {
            return Err(Error::Empty { what: "facts" });
        }
        let checkpoint = bert.checkpoint();
        let passage = |fact: &Fact| -> Result<Passage> {
            // In a byte-level vocabulary, a word inside a sentence holds the space before it.
            let pieces = |text: &str| checkpoint.tokenizer.pieces(&format!(" {}", text.trim()));
            let ids = pieces(&fact.text)?;
            let count = |end: usize| {
                Ok::<_, Error>(pieces(fact.text.get(..end).unwrap_or_default())?.len())
            };
            let relation = fact
                .relation
                .as_ref()
                .map(|bytes| Ok::<_, Error>(count(bytes.start)?..count(bytes.end)?));
            let topic: Vec<Term> = plain_words(&fact.topic)
                .iter()
                .filter_map(|word| term(word))
                .collect();
            let words = vocabulary.words(&ids);
            Ok(Passage::new(ids, &words, relation.transpose()?, &topic))
        };
        let passages: Vec<Passage> = base
            .facts()
            .par_iter()
            .map(passage)
            .collect::<Result<_>>()?;
        let (mut postings, mut about) = (
            FxHashMap::<Term, Vec<u32>>::default(),
            vec![Vec::new(); base.entities().len()],
        );
        for ((number, passage), fact) in (0..).zip(&passages).zip(base.facts()) {
            passage
                .terms
                .iter()
                .for_each(|&term| postings.entry(term).or_default().push(number));
            for &entity in &fact.entities {
                let facts = about.get_mut(entity as usize).ok_or_else(|| {
                    Error::Invalid(format!(
                        "fact {number} is about entity {entity}, which the base lacks"
                    ))
                })?;
                facts.extend((facts.last() != Some(&number)).then_some(number));
            }
        }
        let embeddings = match earlier {
            Some(memory) => memory.embeddings.clone(),
            None => Arc::new(Embeddings::new(bert, vocabulary)?),
        };
        Ok(Self {
            mean_terms: passages
                .iter()
                .map(|passage| passage.terms.len())
                .sum::<usize>() as f32
                / passages.len() as f32,
            relations: Relations::new(&passages, &embeddings),
            embeddings,
            base,
            passages,
            postings,
            about,
        })
    }

    /// From 0 for a word of every fact to 1 for one of none.
    pub(super) fn rarity(&self, term: Term) -> f32 {
        let (all, with) = (
            self.passages.len() as f32 + 10.0,
            self.postings.get(&term).map_or(0, Vec::len),
        );
        (all / (with as f32 + 1.0)).ln() / all.ln()
    }

    /// As in BM25, a long fact needs more words in common.
    pub(super) fn brevity(&self, passage: &Passage) -> f32 {
        1.0 / (0.75 + 0.25 * passage.terms.len() as f32 / self.mean_terms.max(1.0))
    }

    /// The facts of the mentioned entities that share the most rare words with the input, best first.
    /// Those of the `excluded` document are passed over.
    pub(super) fn select(
        &self,
        input: &Passage,
        mentions: &[Mention],
        excluded: Option<&str>,
    ) -> Vec<Kept<'_>> {
        let entities: FxHashSet<u32> = mentions
            .iter()
            .flat_map(|mention| &mention.candidates)
            .map(|candidate| candidate.entity)
            .collect();
        let linked = entities
            .iter()
            .flat_map(|&entity| &self.about[entity as usize]);
        let is_allowed =
            |&&fact: &&u32| excluded.is_none_or(|doc| self.base.facts()[fact as usize].doc != doc);
        let mut sums: FxHashMap<u32, f32> =
            linked.filter(is_allowed).map(|&fact| (fact, 0.0)).collect();
        for &term in &input.terms {
            let (rarity, facts) = (
                self.rarity(term),
                self.postings.get(&term).map_or(&[][..], Vec::as_slice),
            );
            if facts.len() < 8 * sums.len() {
                facts.iter().for_each(|fact| {
                    sums.get_mut(fact)
                        .into_iter()
                        .for_each(|sum| *sum += rarity)
                });
            } else {
                sums.iter_mut()
                    .filter(|(fact, _)| self.passages[**fact as usize].has(term))
                    .for_each(|(_, sum)| *sum += rarity);
            }
        }
        let mut scored: Vec<(u32, f32)> = sums
            .into_iter()
            .map(|(fact, sum)| (fact, sum * self.brevity(&self.passages[fact as usize])))
            .collect();
        let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if scored.len() > KEPT {
            scored.select_nth_unstable_by(KEPT, order);
            scored.truncate(KEPT);
        }
        scored.sort_unstable_by(order);
        let keep = |(fact, _): (u32, f32)| Kept {
            fact,
            passage: Cow::Borrowed(&self.passages[fact as usize]),
        };
        scored.into_iter().map(keep).collect()
    }
}
