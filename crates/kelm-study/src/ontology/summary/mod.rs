//! From the results of both halves to the report.

mod expansion;
mod learning;

use serde_json::Value;

use super::Settings;
use super::expansion::Expansion;
use super::learning::Learning;
use crate::report::{Plot, Report};

/// The report, and a row for each method and question.
pub(super) fn report(
    settings: &Settings,
    learning: &[Learning<'_>],
    expansion: Option<&Expansion<'_>>,
    all_settings: Value,
) -> (Report, Vec<Value>) {
    let mut report = Report {
        title: "Does aligning these ontologies help retrieval or learning?".into(),
        advice: Vec::new(),
        headline: Plot::Intervals {
            title: String::new(),
            rows: Vec::new(),
        },
        claims: Vec::new(),
        expectations: Vec::new(),
        sections: Vec::new(),
        settings: all_settings,
    };
    let mut rows = Vec::new();
    if let Some(expansion) = expansion {
        expansion::describe(settings, expansion, &mut report, &mut rows);
    }
    learning::describe(settings, learning, &mut report, &mut rows);
    if let Some(plot) = report
        .sections
        .iter()
        .flat_map(|section| &section.plots)
        .next()
        .filter(|_| expansion.is_none())
    {
        report.headline = plot.clone();
    }
    (report, rows)
}
