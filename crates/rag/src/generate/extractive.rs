//! Answers made of the sentences that fit the question best.

use std::sync::Arc;

use kelm_lm::{Pair, PairClassifier};
use serde::{Deserialize, Serialize};

use super::quotable::{Quotable, label, quotables};
use super::{Draft, Generator, OnText, Request, one_line, topic_terms};
use crate::retrieve::relevance;
use crate::{Error, Result};

/// How many sentences the cross-encoder reads.
const SHORTLIST: usize = 12;
/// A sentence of another passage may be this much less likely than the first, in log odds.
const MARGIN: f32 = 3.0;
/// Below these log odds, the sentence that goes on from the best one is quoted too.
const DOUBT: f32 = 2.0;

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
    reranker: Option<Arc<dyn PairClassifier>>,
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
    pub fn with_reranker(self, reranker: Arc<dyn PairClassifier>) -> Self {
        Self {
            reranker: Some(reranker),
            ..self
        }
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

    /// Indices into `all` with the log odds that they answer the question, best first.
    fn rank(&self, request: &Request<'_>, all: &[Quotable<'_>]) -> Result<Vec<(usize, f32)>> {
        let asked = Asked::from(&request.query.text);
        let by_words = |sentence: &Quotable<'_>| {
            sentence.own + 0.7 * sentence.context + 0.25 * sentence.passage_share
                - 0.03 * sentence.hit as f32
                + asked.fit(sentence)
        };
        let mut ranked: Vec<(usize, f32)> = all.iter().map(by_words).enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(SHORTLIST.max(self.options.sentences));
        let logits = match &self.reranker {
            Some(reranker) => {
                let texts: Vec<_> = ranked
                    .iter()
                    .map(|&(at, _)| (question_for(request, &all[at]), in_context(all, at)))
                    .collect();
                relevance(
                    &**reranker,
                    &texts
                        .iter()
                        .map(|(question, text)| Pair::new(question, text))
                        .collect::<Vec<_>>(),
                )?
            }
            None => vec![None; ranked.len()],
        };
        for ((_, score), logit) in ranked.iter_mut().zip(logits) {
            *score = logit.map_or(10.0 * (*score - 0.45), |logit| {
                0.5 * logit + 5.0 * *score - 1.5
            });
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked)
    }

    fn choose(
        &self,
        request: &Request<'_>,
        all: &[Quotable<'_>],
        ranked: &[(usize, f32)],
    ) -> Vec<usize> {
        let Some(&(best, top)) = ranked.first() else {
            return Vec::new();
        };
        let antecedent = before(all, best).filter(|_| all[best].refers_back());
        let sequel = Some(best + 1)
            .filter(|&next| top < DOUBT && before(all, next).is_some() && all[next].refers_back());
        let subject = topic_terms(&label(all[best].passage));
        let asked = topic_terms(&request.query.text);
        // Naming the subject of its passage does not bring a sentence to the point.
        let goes_on = |at: usize| {
            all[at].hit == all[best].hit
                && asked
                    .iter()
                    .any(|term| all[at].holds(term) && !subject.contains(term))
        };
        let close = ranked[1..]
            .iter()
            .filter(|&&(at, score)| score > 0.0 && (score > top - MARGIN || goes_on(at)))
            .map(|&(at, _)| at);
        let mut chosen = vec![best];
        for next in antecedent.into_iter().chain(close).chain(sequel) {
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
        if ranked.is_empty() || confidence(&ranked) < self.options.min_confidence {
            return Draft::refusal().delivered(on_text);
        }
        let chosen: Vec<&Quotable<'_>> = self
            .choose(request, &all, &ranked)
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

fn confidence(ranked: &[(usize, f32)]) -> f32 {
    ranked
        .first()
        .map_or(0.0, |(_, odds)| 1.0 / (1.0 + (-odds).exp()))
}

/// The sentence before `at` in the same passage.
fn before(all: &[Quotable<'_>], at: usize) -> Option<usize> {
    at.checked_sub(1).filter(|&before| {
        all.get(at)
            .is_some_and(|sentence| sentence.hit == all[before].hit)
    })
}

/// A sentence after whatever says what it is about.
fn in_context(all: &[Quotable<'_>], at: usize) -> String {
    let sentence = &all[at];
    let start = before(all, at).map_or(sentence.passage.range.start, |before| {
        if sentence.refers_back() {
            all[before].range.start
        } else {
            all[before].range.end
        }
    });
    one_line(&format!(
        "{} {}",
        label(sentence.passage),
        sentence.passage.text_at(&(start..sentence.range.end))
    ))
}

/// The question, with a related term if that is how the passage words it.
fn question_for(request: &Request<'_>, sentence: &Quotable<'_>) -> String {
    let label = topic_terms(&label(sentence.passage));
    let used = |text: &&String| {
        topic_terms(text)
            .iter()
            .all(|term| sentence.holds(term) || label.contains(term))
    };
    match request
        .query
        .expansions
        .iter()
        .map(|related| &related.text)
        .find(used)
    {
        Some(related) => format!("{} ({related})", request.query.text),
        None => request.query.text.clone(),
    }
}

/// What form of answer a question calls for.
struct Asked {
    amount: bool,
    terms: Vec<String>,
}

impl Asked {
    fn from(question: &str) -> Self {
        let lower = question.to_lowercase();
        let cues = [
            "how many",
            "how much",
            "how long",
            "how old",
            "how far",
            "what year",
            "which year",
            "what time",
            "what percent",
        ];
        let amount = ["when did", "when was", "when were"]
            .iter()
            .any(|cue| lower.starts_with(cue))
            || cues.iter().any(|cue| lower.contains(cue));
        Self {
            amount,
            terms: topic_terms(question),
        }
    }

    /// A sentence loses if it lacks the number asked for, or only repeats the question.
    fn fit(&self, sentence: &Quotable<'_>) -> f32 {
        let lacks_amount =
            self.amount && !metrics::text::has_number(sentence.passage.text_at(&sentence.range));
        let adds_nothing = sentence.terms.iter().all(|term| self.terms.contains(term));
        -0.25 * f32::from(u8::from(lacks_amount) + u8::from(adds_nothing))
    }
}
