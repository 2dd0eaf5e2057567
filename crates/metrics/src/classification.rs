//! Scores of predicted labels against gold labels.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, input};

/// The share of predictions that equal their gold label.
pub fn accuracy<L: PartialEq>(gold: &[L], predicted: &[L]) -> Result<f64> {
    input::paired("accuracy", gold, predicted)?;
    Ok(ratio(
        gold.iter()
            .zip(predicted)
            .filter(|(gold, predicted)| gold == predicted)
            .count(),
        gold.len(),
    ))
}

/// A share that is 0 when there is nothing to divide by.
fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}

/// Precision, recall and F1. A system that predicts nothing has precision 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrecisionRecall {
    /// The share of predictions that are right.
    pub precision: f64,
    /// The share of gold items that were predicted.
    pub recall: f64,
    /// The harmonic mean of the two; in a macro average, the mean of the labels' F1.
    pub f1: f64,
}

impl PrecisionRecall {
    /// Adds F1 to a precision and a recall.
    pub fn new(precision: f64, recall: f64) -> Self {
        let f1 = if precision + recall > 0.0 {
            2.0 * precision * recall / (precision + recall)
        } else {
            0.0
        };
        Self {
            precision,
            recall,
            f1,
        }
    }

    /// Scores `right` true positives among `predicted` predictions, against `gold` items to find.
    pub fn from_counts(right: usize, predicted: usize, gold: usize) -> Self {
        Self::new(ratio(right, predicted), ratio(right, gold))
    }

    /// Scores a set of predictions, such as mappings or facts, against the gold set. Repeats count once.
    pub fn of_sets<T: Ord>(
        gold: impl IntoIterator<Item = T>,
        predicted: impl IntoIterator<Item = T>,
    ) -> Result<Self> {
        let gold = BTreeSet::from_iter(gold);
        if gold.is_empty() {
            return Err(Error::Empty {
                metric: "precision and recall",
            });
        }
        let predicted = BTreeSet::from_iter(predicted);
        Ok(Self::from_counts(
            gold.intersection(&predicted).count(),
            predicted.len(),
            gold.len(),
        ))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Tally {
    right: usize,
    predicted: usize,
    gold: usize,
}

impl Tally {
    fn scores(&self) -> PrecisionRecall {
        PrecisionRecall::from_counts(self.right, self.predicted, self.gold)
    }
}

/// How often each gold label was given each predicted label. It prints as a table with a row for each gold label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfusionMatrix<L> {
    tallies: BTreeMap<L, Tally>,
    // Sparse, since word senses and entities make label sets of many thousands.
    cells: BTreeMap<L, BTreeMap<L, usize>>,
    total: usize,
}

impl<L: Ord + Clone> ConfusionMatrix<L> {
    /// Counts the pairs of a gold and a predicted label.
    pub fn new(gold: &[L], predicted: &[L]) -> Result<Self> {
        input::paired("a confusion matrix", gold, predicted)?;
        let mut pairs = BTreeMap::<(&L, &L), usize>::new();
        for pair in gold.iter().zip(predicted) {
            *pairs.entry(pair).or_default() += 1;
        }
        let mut matrix = Self {
            tallies: BTreeMap::new(),
            cells: BTreeMap::new(),
            total: gold.len(),
        };
        for ((gold, predicted), count) in pairs {
            matrix
                .cells
                .entry(gold.clone())
                .or_default()
                .insert(predicted.clone(), count);
            matrix
                .tallies
                .entry(predicted.clone())
                .or_default()
                .predicted += count;
            let tally = matrix.tallies.entry(gold.clone()).or_default();
            tally.gold += count;
            tally.right += if gold == predicted { count } else { 0 };
        }
        Ok(matrix)
    }

    /// Every label that is gold or predicted somewhere, in sorted order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &L> {
        self.tallies.keys()
    }

    /// How many items with the label `gold` were predicted as `predicted`.
    pub fn count(&self, gold: &L, predicted: &L) -> usize {
        self.cells
            .get(gold)
            .and_then(|row| row.get(predicted))
            .copied()
            .unwrap_or(0)
    }

    /// The share of predictions that are right.
    pub fn accuracy(&self) -> f64 {
        ratio(
            self.tallies.values().map(|tally| tally.right).sum(),
            self.total,
        )
    }

    /// The scores of one label against all others. A label that occurs nowhere is an error.
    pub fn binary(&self, positive: &L) -> Result<PrecisionRecall> {
        let absent = || {
            Error::undefined(
                "precision and recall",
                "the positive label is neither gold nor predicted",
            )
        };
        self.tallies
            .get(positive)
            .map(Tally::scores)
            .ok_or_else(absent)
    }

    /// The scores of all labels' counts added up. With one label an item, all three equal accuracy.
    pub fn micro_average(&self) -> PrecisionRecall {
        PrecisionRecall::new(self.accuracy(), self.accuracy())
    }

    /// The micro average of every label but `negative`, which means "none", as in relation extraction.
    pub fn micro_average_without(&self, negative: &L) -> PrecisionRecall {
        let others = || {
            self.tallies
                .iter()
                .filter(|(label, _)| *label != negative)
                .map(|(_, tally)| tally)
        };
        let sum = |count: fn(&Tally) -> usize| others().map(count).sum();
        PrecisionRecall::from_counts(sum(|t| t.right), sum(|t| t.predicted), sum(|t| t.gold))
    }

    /// The plain mean of each label's scores.
    pub fn macro_average(&self) -> PrecisionRecall {
        let mean = |score: fn(PrecisionRecall) -> f64| {
            self.tallies
                .values()
                .map(|tally| score(tally.scores()))
                .sum::<f64>()
                / self.tallies.len() as f64
        };
        PrecisionRecall {
            precision: mean(|s| s.precision),
            recall: mean(|s| s.recall),
            f1: mean(|s| s.f1),
        }
    }
}

impl<L: Ord + Clone + fmt::Display> fmt::Display for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "gold \\ predicted";
        let names: Vec<String> = self.labels().map(L::to_string).collect();
        let widths: Vec<usize> = names
            .iter()
            .map(|name| name.chars().count().max(self.total.to_string().len()))
            .collect();
        let first = widths.iter().copied().fold(CORNER.len(), usize::max);
        write!(f, "{CORNER:first$}")?;
        for (name, width) in names.iter().zip(&widths) {
            write!(f, "  {name:>width$}")?;
        }
        for (gold, name) in self.labels().zip(&names) {
            write!(f, "\n{name:first$}")?;
            for (predicted, width) in self.labels().zip(&widths) {
                write!(f, "  {:>width$}", self.count(gold, predicted))?;
            }
        }
        Ok(())
    }
}
