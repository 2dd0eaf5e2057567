//! Scores of a model's confidence.

use crate::correlation::average_ranks;
use crate::{Error, Result, input};

/// The area under the ROC curve: the chance that a positive item outscores a negative one, a tie counting half.
pub fn roc_auc(positive: &[bool], scores: &[f64]) -> Result<f64> {
    input::paired("AUC", positive, scores)?;
    input::finite("AUC", scores)?;
    let positives = positive.iter().filter(|&&is| is).count() as f64;
    let negatives = positive.len() as f64 - positives;
    if positives == 0.0 || negatives == 0.0 {
        return Err(Error::undefined(
            "AUC",
            "it needs both positive and negative items",
        ));
    }
    let rank_sum: f64 = average_ranks(scores)
        .iter()
        .zip(positive)
        .filter(|(_, is)| **is)
        .map(|(rank, _)| rank)
        .sum();
    Ok((rank_sum - positives * (positives + 1.0) / 2.0) / (positives * negatives))
}

/// Perplexity, from the natural logarithm of the probability that the model gave each right word.
pub fn perplexity(log_probabilities: &[f64]) -> Result<f64> {
    // A log-softmax in 32-bit floats can land just above zero.
    const ROUNDING: f64 = 1e-5;
    input::finite("perplexity", log_probabilities)?;
    if let Some(index) = log_probabilities.iter().position(|&value| value > ROUNDING) {
        let reason = format!(
            "the value at index {index} is above 0; pass log-probabilities, not probabilities or losses"
        );
        return Err(Error::undefined("perplexity", reason));
    }
    input::in_range("perplexity", (-crate::mean(log_probabilities)?).exp())
}

/// The expected calibration error: the mean gap between confidence and accuracy over `bins` bins of equal width,
/// weighted by their sizes. A confidence on the edge of two bins goes to the lower one.
pub fn calibration_error(right: &[bool], confidences: &[f64], bins: usize) -> Result<f64> {
    const METRIC: &str = "calibration error";
    input::paired(METRIC, right, confidences)?;
    input::finite(METRIC, confidences)?;
    if bins == 0 {
        return Err(Error::undefined(METRIC, "it needs at least one bin"));
    }
    let mut gaps = std::collections::BTreeMap::<usize, f64>::new();
    for (index, (&right, &confidence)) in right.iter().zip(confidences).enumerate() {
        if !(0.0..=1.0).contains(&confidence) {
            return Err(Error::undefined(
                METRIC,
                format!("the confidence at index {index}, {confidence}, is not between 0 and 1"),
            ));
        }
        // The product can round up past an edge, so the edge itself decides.
        let upper = (confidence * bins as f64).ceil() as usize;
        let upper = if upper > 0 && confidence <= (upper - 1) as f64 / bins as f64 {
            upper - 1
        } else {
            upper
        };
        *gaps.entry(upper.max(1)).or_default() += confidence - f64::from(right);
    }
    Ok(gaps.values().map(|gap| gap.abs()).sum::<f64>() / right.len() as f64)
}
