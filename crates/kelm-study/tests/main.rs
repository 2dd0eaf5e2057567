//! Both studies at their quick settings, on the project's samples.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod ontology;
mod recall;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kelm_study::report::Cell;
use kelm_study::{Corpus, Document, Report};

/// libtorch's threads spin while they wait, so two studies at once take many times as long.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../samples")
        .join(name)
}

fn documents(name: &str) -> Vec<Document> {
    Corpus::read([sample(name)]).unwrap().documents
}

fn score(report: &Report, table: &str, system: &str, column: &str) -> f64 {
    match report.table(table).unwrap().cell(system, column) {
        Some(Cell::Interval(found)) => found.estimate,
        other => panic!("{table}, {system}, {column}: {other:?}"),
    }
}

/// The files of a finished study hold its report, and its page has no markup from the user.
fn check_files(report: &Report, folder: &Path) {
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(&Report::read(folder.join("results.json")).unwrap(), report);
    assert!(read("per-question.jsonl").lines().all(|line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["system"].is_string()
    }));
    let page = read("report.html");
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;") && !page.contains("<script>"));
}

/// The stages that have been stored.
fn stages(folder: &Path) -> Vec<String> {
    let names = std::fs::read_dir(folder.join("stages"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".json")).collect()
}
