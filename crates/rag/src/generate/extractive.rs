//! Answers made of the sentences that fit the question best.

use std::sync::Arc;

use kelm_lm::{AnswerFinder, PairClassifier};
use serde::{Deserialize, Serialize};

use super::quotable::{Quotable, before, quotables};
use super::ranking::{Candidate, Ranker};
use super::{Draft, Generator, OnText, Request};
use crate::{Error, Result};

/// From this confidence, a refusal names the sentence that came nearest.
const NEAR: f32 = 0.1;
/// How much less likely than the best, in log odds, a further sentence of its passage may be.
const MARGIN: f32 = 1.0;
/// The same for another passage, which may confirm the answer or disagree with it.
const WIDE_MARGIN: f32 = 2.5;

/// Settings of an [`ExtractiveGenerator`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtractiveOptions {
    /// The most sentences of an answer. A list counts as one with the words that introduce it.
    pub sentences: usize,
    /// It declines when its confidence in the best sentence, from 0 to 1, is below this.
    pub min_confidence: f32,
}

impl Default for ExtractiveOptions {
    fn default() -> Self {
        Self {
            sentences: 2,
            min_confidence: 0.5,
        }
    }
}

/// The default generator: it quotes the hits, so it needs no server and can make nothing up.
#[derive(Clone, Default)]
pub struct ExtractiveGenerator {
    ranker: Ranker,
    options: ExtractiveOptions,
}

impl ExtractiveGenerator {
    /// A generator that chooses sentences by the words they share with the question.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a cross-encoder such as `cross-encoder/ms-marco-MiniLM-L6-v2` help to choose and to
    /// decline, so that a question may use other words than its answer.
    #[must_use]
    pub fn with_reranker(mut self, reranker: Arc<dyn PairClassifier>) -> Self {
        self.ranker.reranker = Some(reranker);
        self
    }

    /// Lets a reader tell a sentence that answers from one that is only on the subject. It must
    /// have been trained to find no answer, as `deepset/roberta-base-squad2` was.
    #[must_use]
    pub fn with_reader(mut self, reader: Arc<dyn AnswerFinder>) -> Self {
        self.ranker.reader = Some(reader);
        self
    }

    /// Replaces the settings.
    pub fn with_options(self, options: ExtractiveOptions) -> Result<Self> {
        if options.sentences > 0 && (0.0..=1.0).contains(&options.min_confidence) {
            return Ok(Self { options, ..self });
        }
        Err(Error::Setting {
            name: "the extractive generator's settings",
            reason: "allow at least one sentence, and give a confidence from 0 to 1".into(),
        })
    }

    /// How sure it is, from 0 to 1, that a sentence of the hits answers the question.
    pub fn confidence(&self, request: &Request<'_>) -> Result<f32> {
        Ok(confidence(&self.rank(request, &quotables(request))?))
    }

    fn rank(&self, request: &Request<'_>, all: &[Quotable<'_>]) -> Result<Vec<Candidate>> {
        self.ranker.rank(request, all, self.options.sentences)
    }

    fn choose(&self, all: &[Quotable<'_>], first: &Candidate, rest: &[Candidate]) -> Vec<usize> {
        let best = first.at;
        let antecedent = before(all, best).filter(|_| all[best].refers_back());
        let is_close = |other: &&Candidate| {
            let margin = if all[other.at].hit == all[best].hit {
                MARGIN
            } else {
                WIDE_MARGIN
            };
            other.odds() > (first.odds() - margin).max(0.0) && !other.borrows_answer
        };
        let close = rest.iter().filter(is_close).map(|other| other.at);
        let mut chosen = vec![best];
        for next in antecedent.into_iter().chain(close) {
            let repeats =
                |&other: &usize| all[next].terms.iter().all(|term| all[other].holds(term));
            // Out of its place, "It is..." would seem to speak of the sentence quoted before it.
            let dangles = all[next].refers_back()
                && Some(next) != antecedent
                && !before(all, next).is_some_and(|at| chosen.contains(&at));
            if chosen.len() < self.options.sentences && !dangles && !chosen.iter().any(repeats) {
                chosen.push(next);
            }
        }
        chosen.sort_by_key(|&at| (all[at].hit != all[best].hit, at));
        chosen
    }
}

impl Generator for ExtractiveGenerator {
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> Result<Draft> {
        request.query.check()?;
        let all = quotables(request);
        let ranked = self.rank(request, &all)?;
        let sure = confidence(&ranked);
        let Some((first, rest)) = ranked
            .split_first()
            .filter(|_| sure >= self.options.min_confidence)
        else {
            let nearest = ranked.first().filter(|_| sure >= NEAR);
            let draft = Draft {
                nearest: nearest.map(|best| (all[best.at].hit, all[best.at].range.clone())),
                ..Draft::refusal()
            };
            return draft.delivered(on_text);
        };
        let chosen: Vec<&Quotable<'_>> = self
            .choose(&all, first, rest)
            .into_iter()
            .map(|at| &all[at])
            .collect();
        let cited: Vec<String> = chosen
            .iter()
            .map(|sentence| format!("{} [{}]", sentence.text(), sentence.hit + 1))
            .collect();
        let quotes = chosen
            .iter()
            .map(|sentence| (sentence.hit, sentence.range.clone()))
            .collect();
        Draft {
            text: cited.join(" "),
            quotes,
            ..Draft::default()
        }
        .delivered(on_text)
    }
}

fn confidence(ranked: &[Candidate]) -> f32 {
    ranked
        .first()
        .map_or(0.0, |best| 1.0 / (1.0 + (-best.odds()).exp()))
}
