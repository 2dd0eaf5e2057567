//! How well two lists of numbers agree.

use crate::{Error, Result, input};

/// Pearson's linear correlation.
pub fn pearson(x: &[f64], y: &[f64]) -> Result<f64> {
    varying("Pearson's correlation", x, y)?;
    linear(x, y)
}

/// Spearman's rank correlation. Equal values share their mean rank.
pub fn spearman(x: &[f64], y: &[f64]) -> Result<f64> {
    varying("Spearman's correlation", x, y)?;
    linear(&average_ranks(x), &average_ranks(y))
}

/// Kendall's rank correlation, in the form that allows for ties (tau-b). Takes O(n log n) time.
pub fn kendall_tau(x: &[f64], y: &[f64]) -> Result<f64> {
    varying("Kendall's tau", x, y)?;
    // Twice a mean rank is a whole number, which gives the values an exact order and a small range.
    let whole = |values| {
        average_ranks(values)
            .into_iter()
            .map(|rank| (2.0 * rank) as usize)
    };
    let mut points: Vec<(usize, usize)> = whole(x).zip(whole(y)).collect();
    points.sort_unstable();
    let mut sorted_y: Vec<usize> = points.iter().map(|point| point.1).collect();
    let discordant = inversions(&sorted_y, 2 * x.len()) as f64;
    sorted_y.sort_unstable();

    let pairs_in = |count: usize| count as f64 * (count as f64 - 1.0) / 2.0;
    let all = pairs_in(points.len());
    let tied_x: f64 = points
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| pairs_in(run.len()))
        .sum();
    let tied_y: f64 = sorted_y
        .chunk_by(|a, b| a == b)
        .map(|run| pairs_in(run.len()))
        .sum();
    let tied_both: f64 = points
        .chunk_by(|a, b| a == b)
        .map(|run| pairs_in(run.len()))
        .sum();
    let balance = all - tied_x - tied_y + tied_both - 2.0 * discordant;
    Ok((balance / ((all - tied_x) * (all - tied_y)).sqrt()).clamp(-1.0, 1.0))
}

/// Each value's rank from 1 in ascending order, equal values sharing their mean rank.
pub(crate) fn average_ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0.0; values.len()];
    let mut below = 0;
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        for &(_, index) in tied {
            ranks[index] = below as f64 + (tied.len() + 1) as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
}

/// Counts the pairs that are out of order among values from 1 to `largest`, with a Fenwick tree.
fn inversions(values: &[usize], largest: usize) -> u64 {
    let mut tree = vec![0u64; largest + 1];
    let mut count = 0;
    for (seen, &value) in (0u64..).zip(values) {
        count += seen;
        let mut node = value;
        while node > 0 {
            count -= tree[node];
            node &= node - 1;
        }
        node = value;
        while node <= largest {
            tree[node] += 1;
            node += node.isolate_lowest_one();
        }
    }
    count
}

fn varying(metric: &'static str, x: &[f64], y: &[f64]) -> Result<()> {
    input::finite_pairs(metric, x, y)?;
    match [("first", x), ("second", y)]
        .into_iter()
        .find(|(_, values)| values.iter().all(|&value| value == values[0]))
    {
        Some((which, _)) => Err(Error::undefined(
            metric,
            format!("all values of the {which} list are equal"),
        )),
        None => Ok(()),
    }
}

fn linear(x: &[f64], y: &[f64]) -> Result<f64> {
    let centred = |values: &[f64]| -> Result<Vec<f64>> {
        // Scaling first keeps the squares of very large and very small values in range.
        let (mean, scale) = (
            crate::mean(values)?,
            values.iter().fold(0.0, |most, value| value.abs().max(most)),
        );
        Ok(values.iter().map(|value| (value - mean) / scale).collect())
    };
    crate::cosine(&centred(x)?, &centred(y)?)
}
