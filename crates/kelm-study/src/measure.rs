//! One way to score several systems on the same items, with intervals and paired tests.

use std::collections::BTreeMap;

use metrics::{Bootstrap, Comparison, Interval, PrecisionRecall};
use rayon::prelude::*;

use crate::report::{Cell, Plot, Table};

const BOOTSTRAP: Bootstrap = Bootstrap {
    resamples: 4000,
    confidence: 0.95,
    seed: 0,
};
const CALIBRATION_BINS: usize = 10;
/// With fewer groups than this, a bootstrap over them says nothing, and items are drawn singly.
const FEWEST_GROUPS: usize = 5;
/// A bootstrap over fewer items is far too narrow to judge by.
const FEWEST_ITEMS: usize = 30;

/// A system's result on one item: a number, and whether the item is a positive or was got right.
pub(crate) type Outcome = (f64, bool);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statistic {
    Mean,
    /// Of values that are 0 or 1.
    Share,
    /// Of one value for each seed.
    MeanOfSeeds,
    /// Of log probabilities.
    Perplexity,
    /// These four are of the probability that an item is a positive.
    Precision,
    Recall,
    F1,
    Auc,
    /// Of confidences.
    CalibrationError,
}

impl Statistic {
    fn of(self, groups: &[&[Outcome]]) -> metrics::Result<f64> {
        let (values, truths): (Vec<f64>, Vec<bool>) =
            groups.iter().copied().flatten().copied().unzip();
        let counted = || {
            let count = |keep: fn(bool, bool) -> bool| {
                values
                    .iter()
                    .zip(&truths)
                    .filter(|(value, truth)| keep(**value > 0.5, **truth))
                    .count()
            };
            PrecisionRecall::from_counts(
                count(|said, is| said && is),
                count(|said, _| said),
                count(|_, is| is),
            )
        };
        match self {
            Self::Mean | Self::Share | Self::MeanOfSeeds => metrics::mean(&values),
            Self::Perplexity => metrics::perplexity(&values),
            Self::Precision => Ok(counted().precision),
            Self::Recall => Ok(counted().recall),
            Self::F1 => Ok(counted().f1),
            Self::Auc => metrics::roc_auc(&truths, &values),
            Self::CalibrationError => {
                metrics::calibration_error(&truths, &values, CALIBRATION_BINS)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub name: String,
    pub is_lower_better: bool,
    statistic: Statistic,
    /// For each item, the group that it is drawn with; empty if items are independent.
    groups: Vec<usize>,
    systems: Vec<(String, Vec<Outcome>)>,
}

impl Measure {
    pub fn new<'a, O: IntoIterator<Item = Outcome>>(
        name: impl Into<String>,
        statistic: Statistic,
        systems: impl IntoIterator<Item = (&'a str, O)>,
    ) -> Self {
        Self {
            name: name.into(),
            is_lower_better: matches!(
                statistic,
                Statistic::Perplexity | Statistic::CalibrationError
            ),
            statistic,
            groups: Vec::new(),
            systems: systems
                .into_iter()
                .map(|(name, outcomes)| (name.to_owned(), outcomes.into_iter().collect()))
                .collect(),
        }
    }

    /// For a statistic that needs no truth.
    pub fn of_values<'a, V: IntoIterator<Item = f64>>(
        name: impl Into<String>,
        statistic: Statistic,
        systems: impl IntoIterator<Item = (&'a str, V)>,
    ) -> Self {
        let outcomes =
            |(name, values): (&'a str, V)| (name, values.into_iter().map(|value| (value, true)));
        Self::new(name, statistic, systems.into_iter().map(outcomes))
    }

    pub fn lower_is_better(self) -> Self {
        Self {
            is_lower_better: true,
            ..self
        }
    }

    /// Items of one document are alike, so they are drawn together.
    pub fn grouped(self, groups: impl IntoIterator<Item = usize>) -> Self {
        let groups: Vec<usize> = groups.into_iter().collect();
        let count = groups
            .iter()
            .collect::<std::collections::HashSet<_>>()
            .len();
        Self {
            groups: if count < FEWEST_GROUPS {
                Vec::new()
            } else {
                groups
            },
            ..self
        }
    }

    pub fn systems(&self) -> impl Iterator<Item = &str> {
        self.systems.iter().map(|(name, _)| name.as_str())
    }

    pub fn has_enough_items(&self) -> bool {
        self.statistic == Statistic::MeanOfSeeds
            || self
                .systems
                .iter()
                .all(|(_, outcomes)| outcomes.len() >= FEWEST_ITEMS)
    }

    /// A warning for advice that rests on too little.
    pub fn caveat(&self) -> Option<String> {
        (!self.has_enough_items()).then(|| {
            format!("With fewer than {FEWEST_ITEMS} questions, this is too little to rely on.")
        })
    }

    fn outcomes(&self, system: &str) -> Option<&[Outcome]> {
        Some(&self.systems.iter().find(|(name, _)| name == system)?.1)
    }

    fn values(&self, system: &str) -> Option<Vec<f64>> {
        Some(
            self.outcomes(system)?
                .iter()
                .map(|outcome| outcome.0)
                .collect(),
        )
    }

    fn draws(&self, system: &str) -> Option<Vec<Vec<Outcome>>> {
        let mut groups = BTreeMap::<usize, Vec<Outcome>>::new();
        for (item, &outcome) in self.outcomes(system)?.iter().enumerate() {
            groups
                .entry(*self.groups.get(item).unwrap_or(&item))
                .or_default()
                .push(outcome);
        }
        Some(groups.into_values().collect())
    }

    pub fn estimate(&self, system: &str) -> Option<f64> {
        self.statistic.of(&[self.outcomes(system)?]).ok()
    }

    /// `None` for a system that was not measured, and where the items are too few.
    pub fn interval(&self, system: &str) -> Option<Interval> {
        let values = self.values(system)?;
        match self.statistic {
            Statistic::MeanOfSeeds => Interval::of_mean(&values, BOOTSTRAP.confidence),
            Statistic::Share if self.groups.is_empty() => Interval::of_proportion(
                values.iter().filter(|&&value| value > 0.5).count(),
                values.len(),
                BOOTSTRAP.confidence,
            ),
            _ => BOOTSTRAP.statistic(&slices(&self.draws(system)?), |draw| {
                self.statistic.of(draw)
            }),
        }
        .ok()
    }

    /// The first system minus the second.
    pub fn compare(&self, first: &str, second: &str) -> Option<Comparison> {
        if self.statistic == Statistic::MeanOfSeeds {
            let (first, second) = (self.values(first)?, self.values(second)?);
            let gaps: Vec<f64> = first.iter().zip(&second).map(|(a, b)| a - b).collect();
            let difference = Interval::of_mean(&gaps, BOOTSTRAP.confidence).ok()?;
            return Some(Comparison {
                difference,
                p_value: metrics::paired_t_test(&first, &second).ok()?,
            });
        }
        let (first, second) = (self.draws(first)?, self.draws(second)?);
        BOOTSTRAP
            .compare_by(&slices(&first), &slices(&second), |draw| {
                self.statistic.of(draw)
            })
            .ok()
    }

    /// The best system, and those that a paired interval does not tell from it.
    pub fn leaders(&self) -> Option<(&str, Vec<&str>)> {
        let sign = if self.is_lower_better { 1.0 } else { -1.0 };
        let scored = self
            .systems()
            .filter_map(|system| Some((system, sign * self.estimate(system)?)));
        let best = scored.min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        let is_level = |other: &&str| {
            *other != best
                && self
                    .compare(best, other)
                    .is_some_and(|found| found.difference.contains(0.0))
        };
        Some((best, self.systems().filter(is_level).collect()))
    }

    fn heading(&self) -> String {
        format!(
            "{}{}",
            self.name,
            if self.is_lower_better {
                " (lower is better)"
            } else {
                ""
            }
        )
    }

    pub fn plot(&self) -> Plot {
        self.plot_as(self.heading())
    }

    pub fn plot_as(&self, title: String) -> Plot {
        let rows = self
            .systems()
            .filter_map(|system| Some((system.to_owned(), self.interval(system)?)));
        Plot::Intervals {
            title,
            rows: rows.collect(),
        }
    }
}

fn slices(groups: &[Vec<Outcome>]) -> Vec<&[Outcome]> {
    groups.iter().map(Vec::as_slice).collect()
}

/// A row for each system of the first measure.
pub(crate) fn scores(title: impl Into<String>, measures: &[Measure]) -> Table {
    let systems: Vec<&str> = measures.iter().take(1).flat_map(Measure::systems).collect();
    let row = |system: &&str| {
        let cell = |measure: &Measure| match measure.interval(system) {
            Some(interval) => Cell::Interval(interval),
            None => measure.estimate(system).map_or(Cell::Missing, Cell::Number),
        };
        [Cell::from(*system)]
            .into_iter()
            .chain(measures.iter().map(cell))
            .collect()
    };
    Table::new(
        title,
        ["System".to_owned()]
            .into_iter()
            .chain(measures.iter().map(Measure::heading)),
        systems.par_iter().map(row).collect(),
    )
}

/// A row for each pair of systems that the first measure has.
pub(crate) fn differences(
    title: impl Into<String>,
    measures: &[Measure],
    pairs: &[(&str, &str)],
) -> Table {
    let is_measured = |system: &str| {
        measures
            .first()
            .is_some_and(|measure| measure.outcomes(system).is_some())
    };
    let rows = pairs
        .par_iter()
        .filter(|(first, second)| is_measured(first) && is_measured(second))
        .map(|(first, second)| {
            let cell = |measure: &Measure| {
                measure
                    .compare(first, second)
                    .map_or(Cell::Missing, Cell::Difference)
            };
            [Cell::from(*first), Cell::from(*second)]
                .into_iter()
                .chain(measures.iter().map(cell))
                .collect()
        });
    Table::new(
        title,
        ["System", "minus"]
            .map(String::from)
            .into_iter()
            .chain(measures.iter().map(Measure::heading)),
        rows.collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_of_one_document_widen_the_interval() {
        let values = || (0..200).map(|item| f64::from(item / 20 % 2));
        let single = Measure::of_values("", Statistic::Mean, [("a", values())]);
        let grouped = single.clone().grouped((0..200).map(|item| item / 20));
        let [single, grouped] = [single, grouped].map(|measure| {
            measure
                .interval("a")
                .map_or(f64::NAN, |found| found.high - found.low)
        });
        assert!(single < 0.16 && grouped > 0.5, "{single} {grouped}");
    }

    #[test]
    fn a_leader_is_told_only_from_those_clearly_behind() {
        let right = |count: usize| (0..100).map(move |item| f64::from(item < count));
        let measure = Measure::of_values(
            "",
            Statistic::Share,
            [("far", right(30)), ("near", right(59)), ("best", right(60))],
        );
        assert_eq!(measure.leaders(), Some(("best", vec!["near"])));
    }
}
