//! What a study found, as data and as a page.

mod html;
mod plot;

use std::path::Path;

use kelm_io::{Format, write_atomic};
use metrics::{Comparison, Interval};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
pub use crate::claim::{Claim, Verdict};

const FORMAT: Format = Format {
    name: "kelm-study",
    version: 1,
};

/// The content of `results.json` and `report.html`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The question that the study asks.
    pub title: String,
    /// Which method to use on this data, and why. The first line is the answer.
    pub advice: Vec<String>,
    /// The picture behind the advice.
    pub headline: Plot,
    /// What the paper claims.
    pub claims: Vec<Claim>,
    /// What is expected of this workspace's own methods.
    pub expectations: Vec<Claim>,
    /// The measurements.
    pub sections: Vec<Section>,
    /// All that is needed to repeat it.
    pub settings: Value,
}

/// The measurements of one task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Section {
    /// The task.
    pub title: String,
    /// How it was measured.
    pub notes: Vec<String>,
    /// Its pictures.
    pub plots: Vec<Plot>,
    /// Its figures.
    pub tables: Vec<Table>,
}

/// Rows under headings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The headings.
    pub columns: Vec<String>,
    /// A cell under each heading.
    pub rows: Vec<Vec<Cell>>,
}

/// One entry of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// It does not apply, or the items were too few.
    Missing,
    /// Words.
    Text(String),
    /// A count.
    Count(usize),
    /// A figure without an interval.
    Number(f64),
    /// A score with its 95% interval.
    Interval(Interval),
    /// A paired difference with its 95% interval and p-value.
    Difference(Comparison),
}

/// A picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Plot {
    /// A score and its interval for each system.
    Intervals {
        /// The measure.
        title: String,
        /// From the top.
        rows: Vec<(String, Interval)>,
    },
    /// A measure over the steps of training.
    Curves {
        /// The measure.
        title: String,
        /// For each system, its steps and values.
        lines: Vec<(String, Vec<(f64, f64)>)>,
    },
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Table {
    pub(crate) fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
        rows: Vec<Vec<Cell>>,
    ) -> Self {
        Self {
            title: title.into(),
            columns: columns.into_iter().map(Into::into).collect(),
            rows,
        }
    }

    /// The cell under a heading, in the first row that opens with `row`.
    pub fn cell(&self, row: &str, column: &str) -> Option<&Cell> {
        let cells = self
            .rows
            .iter()
            .find(|cells| cells.first() == Some(&row.into()))?;
        cells.get(self.columns.iter().position(|heading| heading == column)?)
    }
}

impl Report {
    /// Reads the `results.json` of this or an earlier version.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        crate::stages::read_stored(
            path.as_ref(),
            FORMAT,
            "run the study again to write it anew",
        )
    }

    /// The first table with this title.
    pub fn table(&self, title: &str) -> Option<&Table> {
        self.sections
            .iter()
            .flat_map(|section| &section.tables)
            .find(|table| table.title == title)
    }

    /// Writes the study's three files. `questions` has a row for each system and question.
    pub(crate) fn write(&self, folder: &Path, questions: &[Value]) -> Result<()> {
        let (page, mut results) = (html::page(self)?, json!(self));
        (results["format"], results["version"]) = (FORMAT.name.into(), FORMAT.version.into());
        write_atomic(folder.join("per-question.jsonl"), |out| {
            questions.iter().try_for_each(|row| writeln!(out, "{row}"))
        })?;
        write_atomic(folder.join("results.json"), |out| {
            writeln!(out, "{results:#}")
        })?;
        Ok(write_atomic(folder.join("report.html"), |out| {
            out.write_all(page.as_bytes())
        })?)
    }
}
