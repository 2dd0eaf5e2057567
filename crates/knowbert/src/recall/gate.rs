//! The learned part of fact attention: a score for each slot.
//!
//! Slots compete with BERT's own answer, which scores 0. The gate is the share that they win, so it
//! stays shut where no slot fits.

use kelm_bert::tch::{Device, Kind, Tensor};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::slots::SIGNALS;
use crate::Result;

const HIDDEN: usize = 32;
/// With this score, hundreds of slots together take a thousandth from BERT.
const SHUT: f32 = -12.0;
/// The lengths of the parts of [`Gate::weights`].
const PARTS: [usize; 5] = [SIGNALS * HIDDEN, HIDDEN, HIDDEN, SIGNALS, 1];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gate {
    /// A hidden layer with its bias and output weights, then direct weights and the last bias.
    pub(super) weights: Vec<f32>,
}

impl Gate {
    /// One that is shut, and leaves BERT as it is.
    pub(super) fn shut(random: &mut impl rand::Rng) -> Self {
        let mut weights: Vec<f32> = (0..PARTS[0])
            .map(|_| random.random_range(-0.15..0.15))
            .collect();
        weights.resize(PARTS.iter().sum::<usize>() - 1, 0.0);
        weights.push(SHUT);
        Self { weights }
    }

    pub fn is_whole(&self) -> bool {
        self.weights.len() == PARTS.iter().sum::<usize>()
    }

    pub(super) fn scores(&self, signals: &[f32]) -> Result<Vec<f32>> {
        let scores = scores(
            &Tensor::f_from_slice(&self.weights)?,
            &Tensor::f_from_slice(signals)?,
        )?;
        Ok(kelm_bert::network::to_vec(&scores)?)
    }
}

/// The score of each slot, from the flat weights and the flat signals.
pub(super) fn scores(weights: &Tensor, signals: &Tensor) -> Result<Tensor> {
    let parts = weights.f_split_with_sizes(PARTS.map(|length| length as i64), 0)?;
    let signals = signals.f_view([signals.numel() as i64 / SIGNALS as i64, SIGNALS as i64])?;
    let hidden = signals
        .f_linear(
            &parts[0].f_view([HIDDEN as i64, SIGNALS as i64])?,
            Some(&parts[1]),
        )?
        .f_relu()?;
    Ok(hidden
        .f_mv(&parts[2])?
        .f_add(&signals.f_mv(&parts[3])?)?
        .f_add(&parts[4])?
        .f_clamp_max(30.0)?)
}

/// For each blank, minus the log of the probability of its answer. `owners` gives each slot's blank,
/// `is_answer` marks the slots that hold its answer, and `priors` are BERT's probabilities of the answers.
pub(super) fn losses(
    scores: &Tensor,
    owners: &Tensor,
    is_answer: &Tensor,
    priors: &Tensor,
) -> Result<Tensor> {
    let odds = scores.f_exp()?;
    let all =
        Tensor::f_ones(priors.size(), (Kind::Float, Device::Cpu))?.f_index_add(0, owners, &odds)?;
    let right = priors.f_index_add(0, owners, &odds.f_mul(is_answer)?)?;
    Ok(all.f_log()?.f_sub(&right.f_log()?)?)
}
