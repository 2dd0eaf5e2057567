//! Tests of the public interface.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test stops on any failure"
)]

mod browser;
mod files;
mod formats;
mod matching;
mod refusals;
mod repair;
mod subsumptions;
#[cfg(feature = "bert")]
mod training;

use std::path::{Path, PathBuf};

use onto_align::{Alignment, Ontology, Result};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../samples/ontologies")
        .join(name)
}

fn samples() -> [Ontology; 2] {
    ["symptoms.obo", "findings.ttl"].map(|name| Ontology::read(sample(name)).unwrap())
}

/// Calls `read` on a file with this name and content.
fn with_file<T>(name: &str, content: impl AsRef<[u8]>, read: impl FnOnce(PathBuf) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    read(folder.path().join(name))
}

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Ontology> {
    with_file(name, content, Ontology::read)
}

/// An ontology in Turtle, whose own names are in the namespace `name`.
fn turtle(name: &str, statements: &str) -> Ontology {
    let prefixes = format!(
        "@prefix : <http://example.org/{name}#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
         @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
    );
    read(&format!("{name}.ttl"), prefixes + statements).unwrap()
}

/// An ontology from rows of a label, its synonyms and its parents.
fn terms(name: &str, rows: &str) -> Ontology {
    read(
        &format!("{name}.csv"),
        format!("label,synonyms,parents\n{rows}"),
    )
    .unwrap()
}

/// The labels of the equivalences, sorted.
fn pairs(alignment: &Alignment) -> Vec<String> {
    let pairs = alignment
        .equivalences()
        .map(|m| format!("{}={}", m.source_label, m.target_label));
    let mut pairs: Vec<String> = pairs.collect();
    pairs.sort();
    pairs
}
