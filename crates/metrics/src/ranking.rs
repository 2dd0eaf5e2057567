//! Scores of tasks with one right candidate, from the rank at which a model put it.

use crate::{Error, Result, input};

/// The rank, from 1, of the candidate at index `gold` when higher scores come first.
///
/// Ties count against the model: a model that scores all candidates alike ranks the right one last.
pub fn rank_of<T: Copy + Into<f64>>(gold: usize, scores: &[T]) -> Result<usize> {
    input::finite("a rank", scores)?;
    let missing = || {
        Error::undefined(
            "a rank",
            format!("index {gold} is not among {} candidates", scores.len()),
        )
    };
    let own: f64 = (*scores.get(gold).ok_or_else(missing)?).into();
    Ok(scores.iter().filter(|&&score| score.into() >= own).count())
}

/// The mean of one over the rank. Ranks start at 1, and `None`, for an answer that was not found, counts 0.
///
/// Takes `usize` or `Option<usize>` ranks.
pub fn mean_reciprocal_rank<R: Copy + Into<Option<usize>>>(ranks: &[R]) -> Result<f64> {
    mean_credit("mean reciprocal rank", ranks, |rank| 1.0 / rank as f64)
}

/// The share of ranks that are at most `k`, with ranks as in [`mean_reciprocal_rank`].
pub fn hits_at<R: Copy + Into<Option<usize>>>(k: usize, ranks: &[R]) -> Result<f64> {
    input::cutoff("Hits@k", k)?;
    mean_credit("Hits@k", ranks, |rank| f64::from(rank <= k))
}

fn mean_credit<R: Copy + Into<Option<usize>>>(
    metric: &'static str,
    ranks: &[R],
    credit: impl Fn(usize) -> f64,
) -> Result<f64> {
    input::not_empty(metric, ranks)?;
    let mut total = 0.0;
    for (index, &rank) in ranks.iter().enumerate() {
        total += match rank.into() {
            Some(0) => {
                return Err(Error::undefined(
                    metric,
                    format!("ranks start at 1, but the one at index {index} is 0"),
                ));
            }
            Some(rank) => credit(rank),
            None => 0.0,
        };
    }
    Ok(total / ranks.len() as f64)
}
