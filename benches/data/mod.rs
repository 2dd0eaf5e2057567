//! What the benches read: the file or folder in `KELM_BENCH_DATA`, else the project's samples.
#![allow(dead_code, reason = "each bench uses a part")]

use std::path::PathBuf;

use kelm_corpus::{Corpus, Document};

/// The file or folder of documents.
pub fn path() -> PathBuf {
    std::env::var_os("KELM_BENCH_DATA")
        .map_or_else(|| PathBuf::from("samples/corpus"), PathBuf::from)
}

/// Its documents.
pub fn documents() -> Vec<Document> {
    Corpus::read([path()])
        .unwrap_or_else(|error| panic!("{error}"))
        .documents
}

/// Up to `limit` of its sentences of 5 to 60 words, cut roughly so that no parser is needed.
pub fn sentences(limit: usize) -> Vec<String> {
    let documents = documents();
    let sentences = documents.iter().flat_map(|document| document.text.lines());
    sentences
        .flat_map(|line| line.split_inclusive(". ").map(str::trim))
        .filter(|sentence| (5..=60).contains(&sentence.split_whitespace().count()))
        .take(limit)
        .map(str::to_owned)
        .collect()
}
