//! Asking a cross-encoder about pairs of texts.

use kelm_io::Progress;
use kelm_lm::{Pair, PairClassifier};

use crate::{Error, Result};

const PAIRS_AT_ONCE: usize = 4096;

pub(crate) fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// For each pair, the probability of the model's last label.
pub(crate) fn probabilities(
    model: &dyn PairClassifier,
    pairs: &[Pair<'_>],
    stage: &str,
    progress: &Progress,
) -> Result<Vec<f32>> {
    let mut found = Vec::with_capacity(pairs.len());
    for chunk in pairs.chunks(PAIRS_AT_ONCE) {
        let logits = model.classify(chunk)?;
        if logits.nrows() != chunk.len() || !(1..=2).contains(&logits.ncols()) {
            return Err(Error::Invalid("the classifier must give one or two logits for each pair; use one that was trained for this".into()));
        }
        let odds = logits.rows().into_iter().map(|row| {
            if row.len() == 1 {
                row[0]
            } else {
                row[1] - row[0]
            }
        });
        found.extend(odds.map(logistic));
        progress.report(stage, found.len() as u64, Some(pairs.len() as u64))?;
    }
    Ok(found)
}
