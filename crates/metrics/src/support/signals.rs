//! The measurements of a claim, and the score that they give.

use serde::Serialize;

use super::lexicon;
use super::source::{Sentence, Sources};
use super::words::Word;

/// What was measured on one sentence of an answer. Each runs from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// The share of its meaningful words that occur anywhere in the sources.
    pub words: f64,
    /// The share of them that occur in the closest source sentence, or the one that this refers back to.
    pub together: f64,
    /// The share of its words that lie in a run of three or more copied from a source.
    pub copied: f64,
    /// The model's probability that the sources imply it; `None` if no model read it.
    pub entailment: Option<f64>,
    /// The model's probability that the sources contradict it; `None` if no model read it.
    pub contradiction: Option<f64>,
}

impl Signals {
    /// The signals that need no model.
    pub(super) fn lexical(
        claim: &Sentence<'_>,
        sources: &Sources<'_>,
        candidates: &[usize],
    ) -> Self {
        let Some(&closest) = candidates.first() else {
            return Self::default();
        };
        let mut content = claim.content();
        // "Over" in "over 1,000" is judged with its number.
        let rounds = |key: &str| {
            let follows = |pair: &[Word]| pair[0].key == key && pair[1].number().is_some();
            lexicon::rounding(key).is_some() && claim.words.windows(2).any(follows)
        };
        content.retain(|key| !rounds(key));
        let share = |found: &dyn Fn(&str) -> bool| {
            content.iter().filter(|key| found(key)).count() as f64 / content.len() as f64
        };
        let context = [Some(closest), sources.antecedent(closest)];
        let mut copied = vec![false; claim.words.len()];
        let width = claim.words.len().min(3);
        for (at, run) in claim.words.windows(width).enumerate() {
            let mut others = candidates
                .iter()
                .flat_map(|&index| sources.sentences[index].words.windows(width));
            if others.any(|other| other.iter().zip(run).all(|(a, b)| a.key == b.key)) {
                copied[at..at + width].fill(true);
            }
        }
        Self {
            words: share(&|key| !sources.holders(key).is_empty()),
            together: share(&|key| {
                context
                    .iter()
                    .flatten()
                    .any(|&index| sources.sentences[index].holds(key))
            }),
            copied: copied.iter().filter(|&&copied| copied).count() as f64 / copied.len() as f64,
            ..Self::default()
        }
    }

    /// The support that they give, before the checks on numbers, names and negation.
    pub(super) fn support(&self) -> f64 {
        let Some((entailment, contradiction)) = self.entailment.zip(self.contradiction) else {
            return logistic(-5.0 + 3.0 * self.words + 3.5 * self.together + self.copied);
        };
        // How far the model is from a contradiction tells most when one sentence holds the whole claim.
        // `peers/compare_support.py` fits these three weights and cross-validates them.
        let support = logistic(
            -0.81 + 0.26 * log_odds(entailment)
                - 0.40 * log_odds(contradiction) * self.together.powi(4),
        );
        // Shared words do not make up for a dropped hedge, which the model sees as neutral.
        if entailment < 0.5 {
            support.min(0.49)
        } else {
            support
        }
    }
}

fn logistic(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

fn log_odds(probability: f64) -> f64 {
    let probability = probability.clamp(1e-4, 1.0 - 1e-4);
    (probability / (1.0 - probability)).ln()
}
