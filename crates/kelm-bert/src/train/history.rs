//! What happened in a run.

use serde::{Deserialize, Serialize};

use super::Criterion;

/// How one term of the loss fared over some targets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TermScore {
    /// The number of targets.
    pub targets: usize,
    /// Their mean loss, or 0 if there are none. For masked words, its exponential is the perplexity.
    pub loss: f64,
    /// The share of them that were predicted right, if the task tells.
    pub accuracy: Option<f64>,
}

/// A [`TermScore`] for each of [`History::terms`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Scores(pub Vec<TermScore>);

impl Scores {
    /// The sum of the terms' losses.
    pub fn loss(&self) -> f64 {
        self.0.iter().map(|term| term.loss).sum()
    }

    /// The first term's accuracy.
    pub fn accuracy(&self) -> Option<f64> {
        self.0.first()?.accuracy
    }

    pub(super) fn beats(&self, other: &Self, criterion: Criterion) -> bool {
        match criterion {
            Criterion::Loss => self.loss() < other.loss(),
            Criterion::Accuracy => {
                (self.accuracy(), -self.loss()) > (other.accuracy(), -other.loss())
            }
        }
    }
}

/// One step of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepRecord {
    /// The scores on its examples, before the update.
    pub scores: Scores,
    /// The learning rate of the tensors that are in no group.
    pub rate: f64,
    /// The norm of the gradient, before clipping.
    pub gradient_norm: f64,
    /// The pieces in its examples.
    pub pieces: usize,
    /// The time that it took.
    pub seconds: f64,
}

/// The scores on all validation examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validation {
    /// The steps taken before it.
    pub step: usize,
    /// The scores.
    pub scores: Scores,
}

/// Everything that a run has measured so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The names of the loss's terms.
    pub terms: Vec<String>,
    /// Each step.
    pub steps: Vec<StepRecord>,
    /// Each validation, from that of the untrained model on.
    pub validations: Vec<Validation>,
    /// The step whose weights the checkpoint holds.
    pub saved_step: Option<usize>,
    /// Whether the run ended before its last step because validation no longer improved.
    pub stopped_early: bool,
}

impl History {
    /// The validation of the weights that the checkpoint holds.
    pub fn best(&self) -> Option<&Validation> {
        self.validations
            .iter()
            .find(|validation| Some(validation.step) == self.saved_step)
    }

    /// Scores in words: `class loss 0.412, accuracy 86.0%`.
    pub fn describe(&self, scores: &Scores) -> String {
        let terms = self
            .terms
            .iter()
            .zip(&scores.0)
            .filter(|(_, score)| score.targets > 0)
            .map(|(name, score)| {
                let is_words = *name == crate::network::HeadKind::MaskedWord.to_string();
                let perplexity = match is_words {
                    true => format!(" (perplexity {:.2})", score.loss.exp()),
                    false => String::new(),
                };
                let accuracy = score.accuracy.map_or(String::new(), |share| {
                    format!(", accuracy {:.1}%", 100.0 * share)
                });
                format!("{name} loss {:.3}{perplexity}{accuracy}", score.loss)
            });
        terms.collect::<Vec<_>>().join("; ")
    }
}
