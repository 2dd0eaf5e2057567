//! Small models whose behaviour is plain, and documents to try them on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kelm_lm::ndarray::Array2;
use kelm_lm::{Embedder, Model, Pair, PairClassifier, Result};
use rag::{Document, GraphBuilder, Hit, Index, IndexBuilder};

/// Embeds a text as its words' counts, and scores a pair by the words that both texts have.
pub struct Words {
    name: &'static str,
    labels: Vec<String>,
    embedded: AtomicUsize,
}

impl Words {
    pub fn new(name: &'static str) -> Arc<Self> {
        Arc::new(Self {
            name,
            labels: vec!["relevant".into()],
            embedded: AtomicUsize::new(0),
        })
    }

    /// The texts embedded since the last call.
    pub fn take_count(&self) -> usize {
        self.embedded.swap(0, Ordering::Relaxed)
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

impl Model for Words {
    fn identity(&self) -> &str {
        self.name
    }

    fn window(&self) -> usize {
        512
    }

    fn count_pieces(&self, text: &str) -> Result<usize> {
        Ok(words(text).count())
    }
}

impl Embedder for Words {
    fn embed(&self, texts: &[&str]) -> Result<Array2<f32>> {
        self.embedded.fetch_add(texts.len(), Ordering::Relaxed);
        let mut rows = Array2::zeros((texts.len(), 61));
        for (row, text) in texts.iter().enumerate() {
            for word in words(text) {
                rows[(
                    row,
                    word.bytes()
                        .fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 61),
                )] += 1.0;
            }
        }
        Ok(rows)
    }
}

impl PairClassifier for Words {
    fn labels(&self) -> &[String] {
        &self.labels
    }

    fn classify(&self, pairs: &[Pair<'_>]) -> Result<Array2<f32>> {
        let shared = |pair: &Pair<'_>| {
            words(pair.first)
                .filter(|word| words(pair.second).any(|other| other == *word))
                .count()
        };
        Ok(Array2::from_shape_fn((pairs.len(), 1), |(row, _)| {
            shared(&pairs[row]) as f32
        }))
    }
}

/// An index with every part.
pub fn full(embedder: Arc<Words>) -> IndexBuilder {
    Index::builder()
        .with_graph(GraphBuilder::english().unwrap())
        .with_embedder(embedder)
}

pub fn documents() -> Vec<Document> {
    let page = |title: &str, text: &str, team: &str| {
        Document::new(title.to_lowercase(), text)
            .with_title(title)
            .with_metadata("team", team)
    };
    vec![
        page(
            "Ceres",
            "Ceres is a dwarf planet. Giuseppe Piazzi discovered Ceres in 1801. Ceres does not contain gold.",
            "open",
        ),
        page(
            "Giuseppe Piazzi",
            "He taught in Palermo. He died in Naples.",
            "secret",
        ),
        page(
            "Vesta",
            "Heinrich Olbers discovered Vesta in 1807. Vesta has an iron core.",
            "open",
        ),
        page("Naples", "Naples lies below the volcano Vesuvius.", "open"),
        page(
            "Dawn",
            "Dawn visited Vesta and Ceres. Its engines ran on xenon.",
            "secret",
        ),
    ]
}

pub fn ids(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.passage.doc.as_str()).collect()
}
