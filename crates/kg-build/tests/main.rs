//! Tests of the public interface. Those that read text need the parser model.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod browser;
mod files;
mod queries;
mod resolution;
mod updates;

use std::sync::LazyLock;

use kg_build::{Corpus, Document, Format, GraphBuilder, KnowledgeGraph};

static BUILDER: LazyLock<GraphBuilder> = LazyLock::new(|| GraphBuilder::english().unwrap());

/// The graph of texts with these titles, which are also their ids. "-" starts an id that is no title.
fn graph_of(texts: &[(&str, &str)]) -> KnowledgeGraph {
    let document = |&(title, text): &(&str, &str)| match title.starts_with('-') {
        true => Document::new(title, text),
        false => Document::new(title, text).with_title(title),
    };
    BUILDER
        .build(&texts.iter().map(document).collect::<Vec<_>>())
        .unwrap()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

fn samples() -> Vec<Document> {
    Corpus::read([concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/corpus")])
        .unwrap()
        .documents
}

fn written(graph: &KnowledgeGraph, format: Format) -> String {
    let mut bytes = Vec::new();
    graph.write(format, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Each fact as "subject | relation | object" and its marks, sorted.
fn triples(graph: &KnowledgeGraph) -> Vec<String> {
    let line = |fact: kg_build::Fact<'_>| {
        let marks: String = fact
            .modality()
            .marks()
            .map(|mark| format!(" ({mark})"))
            .collect();
        format!(
            "{} | {} | {}{marks}",
            fact.subject(),
            fact.relation(),
            fact.object()
        )
    };
    let mut lines: Vec<_> = graph.facts().map(line).collect();
    lines.sort();
    lines
}

#[track_caller]
fn assert_has(graph: &KnowledgeGraph, triple: &str) {
    assert!(
        triples(graph).iter().any(|line| line == triple),
        "no {triple:?} in {:#?}",
        triples(graph)
    );
}

/// The graph that `load` reads from a file with this name and content.
fn loaded(name: &str, content: impl AsRef<[u8]>) -> kg_build::Result<KnowledgeGraph> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    KnowledgeGraph::load(folder.path().join(name))
}

/// Markup, quotes, a formula and a control character, which every export must keep as text.
const HOSTILE: &str =
    "</script><img src=x onerror=\"document.title='broken'\"> ]]> & \\frac{a}{b} \u{1} <!--";

/// Adds a document and an entity whose titles and sentences hold [`HOSTILE`].
fn with_hostile_text(mut graph: KnowledgeGraph) -> KnowledgeGraph {
    let text = format!("Vesta orbits the Sun, and {HOSTILE} is written on it.");
    graph
        .insert(
            BUILDER
                .analyse(&Document::new(HOSTILE, text).with_title(HOSTILE))
                .unwrap(),
        )
        .unwrap();
    graph
        .merge(&loaded("own.tsv", format!("Vesta\t<b>hides</b>\t{HOSTILE}\n")).unwrap())
        .unwrap();
    graph
}
