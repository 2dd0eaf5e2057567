//! Asking a natural-language-inference model, whatever the order of its labels.

use std::sync::Arc;

use kelm_lm::{Pair, PairClassifier};

use crate::{Error, Result};

/// The entailment model that the weights of [`SupportScorer`](crate::SupportScorer) were fitted for.
pub const DEFAULT_ENTAILMENT_MODEL: &str = "FacebookAI/roberta-large-mnli";

const METRIC: &str = "support";

/// A model's probabilities for one premise and claim.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Judgement {
    pub entailment: f64,
    pub contradiction: f64,
}

#[derive(Clone)]
pub(super) struct Entailment {
    model: Arc<dyn PairClassifier>,
    entails: usize,
    contradicts: Option<usize>,
}

impl Entailment {
    pub fn new(model: Arc<dyn PairClassifier>) -> Result<Self> {
        let labels = model.labels();
        let column = |opening: &str| {
            labels
                .iter()
                .position(|label| label.to_lowercase().starts_with(opening))
        };
        let (entails, contradicts) = (
            column("entail").or_else(|| column("support")),
            column("contradict"),
        );
        match entails {
            Some(entails) if labels.len() > 1 => Ok(Self {
                model,
                entails,
                contradicts,
            }),
            _ => Err(Error::undefined(
                METRIC,
                format!(
                    "the model's labels are [{}], and \"entailment\" must be one of several; use a model such as {DEFAULT_ENTAILMENT_MODEL}",
                    labels.join(", ")
                ),
            )),
        }
    }

    pub fn fits(&self, premise: &str, claim: &str) -> Result<bool> {
        let room = self
            .model
            .window()
            .saturating_sub(self.model.special_pieces());
        // No piece is shorter than a byte, so most pairs need no counting.
        Ok(premise.len() + claim.len() <= room
            || self.model.count_pieces(premise)? + self.model.count_pieces(claim)? <= room)
    }

    pub fn judge(&self, pairs: &[Pair<'_>]) -> Result<Vec<Judgement>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let logits = self.model.classify(pairs)?;
        if logits.dim() != (pairs.len(), self.model.labels().len())
            || logits.iter().any(|logit| !logit.is_finite())
        {
            return Err(Error::undefined(
                METRIC,
                "the model did not return a finite number for each pair and label",
            ));
        }
        let judgements = logits.outer_iter().map(|row| {
            let probability = |column: usize| {
                1.0 / row
                    .iter()
                    .map(|&logit| f64::from(logit - row[column]).exp())
                    .sum::<f64>()
            };
            Judgement {
                entailment: probability(self.entails),
                contradiction: self.contradicts.map_or(0.0, probability),
            }
        });
        Ok(judgements.collect())
    }
}
