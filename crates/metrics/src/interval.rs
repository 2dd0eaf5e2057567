//! Means and confidence intervals.

use std::fmt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::{Error, Result, input};

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> Result<f64> {
    input::finite("a mean", values)?;
    input::in_range("a mean", values.iter().sum::<f64>() / values.len() as f64)
}

/// An estimate with its confidence interval. It prints as `0.650 [0.553, 0.736]`, and honours a precision such as `{:.1}`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The value on the data as given.
    pub estimate: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// Wilson's interval for `successes` out of `trials`, at a `confidence` such as 0.95.
    ///
    /// Unlike a bootstrap, it keeps a width when every trial succeeds or every one fails.
    pub fn of_proportion(successes: usize, trials: usize, confidence: f64) -> Result<Self> {
        const METRIC: &str = "a proportion";
        if trials == 0 {
            return Err(Error::Empty { metric: METRIC });
        }
        if successes > trials {
            return Err(Error::undefined(
                METRIC,
                format!("{successes} successes are more than the {trials} trials"),
            ));
        }
        let z = -Normal::standard().inverse_cdf(tail(confidence)?);
        let (n, estimate) = (trials as f64, successes as f64 / trials as f64);
        let centre = (n * estimate + z * z / 2.0) / (n + z * z);
        let reach = z * (n * estimate * (1.0 - estimate) + z * z / 4.0).sqrt() / (n + z * z);
        Ok(Self {
            estimate,
            low: (centre - reach).clamp(0.0, estimate),
            high: (centre + reach).clamp(estimate, 1.0),
        })
    }

    /// Student's interval for the mean of `values`. Unlike a bootstrap, it suits a few of them, such as one a seed.
    pub fn of_mean(values: &[f64], confidence: f64) -> Result<Self> {
        let (estimate, count) = (mean(values)?, values.len() as f64);
        let t = StudentsT::new(0.0, 1.0, count - 1.0)
            .map_err(|_| Error::undefined("an interval", "it needs at least two values"))?;
        let spread: f64 = values.iter().map(|value| (value - estimate).powi(2)).sum();
        let reach = -t.inverse_cdf(tail(confidence)?) * (spread / (count - 1.0) / count).sqrt();
        let reach = input::in_range("an interval", reach)?;
        Ok(Self {
            estimate,
            low: estimate - reach,
            high: estimate + reach,
        })
    }

    /// Whether `value` lies within the interval, ends included.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        write!(
            f,
            "{:.digits$} [{:.digits$}, {:.digits$}]",
            self.estimate, self.low, self.high
        )
    }
}

/// The probability beyond each end of a two-sided interval.
fn tail(confidence: f64) -> Result<f64> {
    if confidence > 0.0 && confidence < 1.0 {
        Ok((1.0 - confidence) / 2.0)
    } else {
        Err(Error::undefined(
            "an interval",
            format!("the confidence is {confidence}; give one between 0 and 1, such as 0.95"),
        ))
    }
}

/// Percentile bootstrap intervals. The same seed gives the same interval on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bootstrap {
    /// How many times the data is drawn again. Default 10,000.
    pub resamples: usize,
    /// The interval's confidence. Default 0.95.
    pub confidence: f64,
    /// The seed of the draws. Default 0.
    pub seed: u64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self {
            resamples: 10_000,
            confidence: 0.95,
            seed: 0,
        }
    }
}

impl Bootstrap {
    /// The mean of `values` with its interval.
    pub fn mean(&self, values: &[f64]) -> Result<Interval> {
        self.percentiles(mean(values)?, |random| {
            let total: f64 = values
                .iter()
                .map(|_| values[random.random_range(0..values.len())])
                .sum();
            Ok(total / values.len() as f64)
        })
    }

    /// Any statistic of `items`, such as F1 or a correlation, with its interval.
    ///
    /// A draw on which the statistic is [undefined](Error::Undefined), such as AUC on a draw with one class, is left out.
    /// If that happens to more than a tenth of the draws, the data is too small and this is an error.
    pub fn statistic<T: Clone>(
        &self,
        items: &[T],
        statistic: impl Fn(&[T]) -> Result<f64>,
    ) -> Result<Interval> {
        input::not_empty("an interval", items)?;
        let mut draw = items.to_vec();
        self.percentiles(statistic(items)?, |random| {
            draw.iter_mut()
                .for_each(|item| item.clone_from(&items[random.random_range(0..items.len())]));
            statistic(&draw)
        })
    }

    pub(crate) fn random(&self) -> Result<Xoshiro256PlusPlus> {
        const MOST: usize = 100_000_000;
        if !(1..=MOST).contains(&self.resamples) {
            return Err(Error::undefined(
                "an interval",
                format!("the number of resamples must be from 1 to {MOST}"),
            ));
        }
        Ok(Xoshiro256PlusPlus::seed_from_u64(self.seed))
    }

    fn percentiles(
        &self,
        estimate: f64,
        mut draw: impl FnMut(&mut Xoshiro256PlusPlus) -> Result<f64>,
    ) -> Result<Interval> {
        let (tail, mut random) = (tail(self.confidence)?, self.random()?);
        let estimate = input::in_range("an interval", estimate)?;
        let mut values = Vec::with_capacity(self.resamples);
        for _ in 0..self.resamples {
            match draw(&mut random) {
                Ok(value) if value.is_finite() => values.push(value),
                Ok(_) | Err(Error::Undefined { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        if values.len() * 10 < self.resamples * 9 {
            return Err(Error::undefined(
                "an interval",
                "the statistic has no value on over a tenth of the draws; use more items",
            ));
        }
        values.sort_unstable_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * (values.len() - 1) as f64;
            let (below, above) = (
                values[place.floor() as usize],
                values[place.ceil() as usize],
            );
            below + (above - below) * place.fract()
        };
        Ok(Interval {
            estimate,
            low: quantile(tail),
            high: quantile(1.0 - tail),
        })
    }
}
