//! Tests of whether two systems differ on the same items. Every p-value is two-sided.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};
use statrs::function::beta::checked_beta_reg;

use crate::{Bootstrap, Error, Interval, Result, input, mean};

/// How one system's score differs from another's on the same items.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The first system's score minus the second's, with its paired bootstrap interval.
    pub difference: Interval,
    /// The p-value of a paired permutation test.
    pub p_value: f64,
}

impl Bootstrap {
    /// Compares two systems' scores on the same items.
    ///
    /// The permutation test is exact when the items that differ allow no more sign patterns than there are
    /// [`resamples`](Self::resamples), and draws that many patterns otherwise.
    pub fn compare(&self, first: &[f64], second: &[f64]) -> Result<Comparison> {
        let mut differences = differences("a paired comparison", first, second)?;
        let difference = self.mean(&differences)?;
        differences.retain(|&difference| difference != 0.0);

        // Patterns whose sums are equal on paper must count as equal after rounding.
        let slack = 1e-12
            * differences
                .iter()
                .map(|difference| difference.abs())
                .sum::<f64>();
        let observed = differences.iter().sum::<f64>().abs() - slack;
        let flipped = |block: &[f64], signs: u64| -> f64 {
            block
                .iter()
                .enumerate()
                .map(|(bit, value)| f64::from_bits(value.to_bits() ^ (signs >> bit << 63)))
                .sum()
        };
        let mut random = self.random()?;
        let p_value = if differences.len() as u32 <= self.resamples.ilog2() {
            let patterns = 1u64 << differences.len();
            (0..patterns)
                .filter(|&signs| flipped(&differences, signs).abs() >= observed)
                .count() as f64
                / patterns as f64
        } else {
            let mut draw = || {
                differences
                    .chunks(64)
                    .map(|block| flipped(block, random.next_u64()))
                    .sum::<f64>()
            };
            let as_large = (0..self.resamples)
                .filter(|_| draw().abs() >= observed)
                .count();
            // The observed pattern counts too, so the p-value is never zero.
            (as_large + 1) as f64 / (self.resamples + 1) as f64
        };
        Ok(Comparison {
            difference,
            p_value,
        })
    }

    /// Compares any statistic, such as F1, of two systems' results on the same items.
    ///
    /// Where results depend on each other, as those from one document do, make each such group an item.
    pub fn compare_by<T: Clone>(
        &self,
        first: &[T],
        second: &[T],
        statistic: impl Fn(&[T]) -> Result<f64>,
    ) -> Result<Comparison> {
        input::paired("a paired comparison", first, second)?;
        let gap = |pairs: &[(&T, &T)]| {
            let (first, second): (Vec<T>, Vec<T>) =
                pairs.iter().map(|&(a, b)| (a.clone(), b.clone())).unzip();
            Ok(statistic(&first)? - statistic(&second)?)
        };
        let mut pairs: Vec<(&T, &T)> = first.iter().zip(second).collect();
        let difference = self.statistic(&pairs, gap)?;
        let (observed, mut random) = (difference.estimate.abs() * (1.0 - 1e-9), self.random()?);
        let mut as_large = 0;
        for _ in 0..self.resamples {
            for pair in &mut pairs {
                if random.random() {
                    *pair = (pair.1, pair.0);
                }
            }
            // A pattern on which the statistic has no value speaks for no difference.
            as_large += usize::from(gap(&pairs).map_or(true, |gap| gap.abs() >= observed));
        }
        Ok(Comparison {
            difference,
            p_value: (as_large + 1) as f64 / (self.resamples + 1) as f64,
        })
    }
}

/// The p-value of Student's paired t-test. Identical lists give 1.
pub fn paired_t_test(first: &[f64], second: &[f64]) -> Result<f64> {
    const METRIC: &str = "a paired t-test";
    let differences = differences(METRIC, first, second)?;
    if differences.len() < 2 {
        return Err(Error::undefined(METRIC, "it needs at least two pairs"));
    }
    let (count, mean) = (differences.len() as f64, mean(&differences)?);
    let spread: f64 = differences
        .iter()
        .map(|difference| (difference - mean).powi(2))
        .sum();
    match spread + count * mean * mean {
        0.0 => Ok(1.0),
        // With d degrees of freedom, d / (d + t²) is this share of the sum of squares.
        squares => incomplete_beta(
            METRIC,
            (count - 1.0) / 2.0,
            0.5,
            spread / input::in_range(METRIC, squares)?,
        ),
    }
}

/// The p-value of McNemar's exact test, from whether each of two systems got each item right.
pub fn mcnemar_test(first: &[bool], second: &[bool]) -> Result<f64> {
    const METRIC: &str = "McNemar's test";
    input::paired(METRIC, first, second)?;
    let count = |outcome| {
        first
            .iter()
            .zip(second)
            .filter(|&(&a, &b)| (a, b) == outcome)
            .count() as f64
    };
    let (wins, losses) = (count((true, false)), count((false, true)));
    if wins == losses {
        return Ok(1.0);
    }
    // The chance that a fair coin falls at least this unevenly to one side.
    Ok((2.0 * incomplete_beta(METRIC, wins.max(losses), wins.min(losses) + 1.0, 0.5)?).min(1.0))
}

fn differences(metric: &'static str, first: &[f64], second: &[f64]) -> Result<Vec<f64>> {
    input::finite_pairs(metric, first, second)?;
    Ok(first
        .iter()
        .zip(second)
        .map(|(first, second)| first - second)
        .collect())
}

fn incomplete_beta(metric: &'static str, a: f64, b: f64, x: f64) -> Result<f64> {
    checked_beta_reg(a, b, x).map_err(|error| Error::undefined(metric, error.to_string()))
}
