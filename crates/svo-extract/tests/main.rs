//! The extractors on real parses.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test panics")]

mod bounds;
mod grammar;
mod modality;
mod seam;

use std::sync::LazyLock;

use svo_extract::{ClauseExtractor, Doc, Extractor, Parser, Spans, Triple};

static PARSER: LazyLock<Parser> =
    LazyLock::new(|| Parser::english().unwrap_or_else(|error| panic!("{error}")));

fn parse(text: &str) -> Doc {
    PARSER.parse(text).unwrap()
}

fn extract(text: &str) -> Vec<Triple> {
    ClauseExtractor::new().extract(&parse(text))
}

/// "subject | relation | object"
fn line(triple: &Triple, spans: Spans) -> String {
    let (subject, relation) = (
        &triple.subject.phrase(spans).text,
        &triple.relation.surface.text,
    );
    format!("{subject} | {relation} | {}", triple.object_text(spans))
}

fn lines(triples: &[Triple], spans: Spans) -> Vec<String> {
    triples.iter().map(|triple| line(triple, spans)).collect()
}

/// The triple of `text` that reads as `wanted`.
#[track_caller]
fn find(text: &str, wanted: &str) -> Triple {
    let triples = extract(text);
    let found = triples
        .iter()
        .find(|triple| line(triple, Spans::Compact) == wanted);
    found
        .cloned()
        .unwrap_or_else(|| panic!("no {wanted:?} in {:#?}", lines(&triples, Spans::Compact)))
}
