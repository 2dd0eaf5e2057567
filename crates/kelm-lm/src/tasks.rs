use std::ops::Range;

use ndarray::Array2;

use crate::Result;

/// What every model tells about itself.
pub trait Model: Send + Sync {
    /// Names the weights and settings: equal wherever results can be mixed, different otherwise.
    /// It does not depend on the machine, the device or where the files are kept.
    fn identity(&self) -> &str;

    /// The most pieces that one input may have, special pieces included.
    fn window(&self) -> usize;

    /// The length of `text` in pieces, without special pieces. A `[MASK]` counts at least one.
    fn count_pieces(&self, text: &str) -> Result<usize>;

    /// The most special pieces that the model adds around a pair of texts.
    fn special_pieces(&self) -> usize {
        4
    }
}

/// Two texts that a model reads together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<'a> {
    /// The question, the premise or the earlier sentence.
    pub first: &'a str,
    /// The passage, the hypothesis or the later sentence. Empty to classify `first` alone.
    pub second: &'a str,
}

impl<'a> Pair<'a> {
    /// A pair of texts.
    pub fn new(first: &'a str, second: &'a str) -> Self {
        Self { first, second }
    }
}

/// A model that turns texts into vectors.
pub trait Embedder: Model {
    /// One row for each text. Rows need not have unit length.
    fn embed(&self, texts: &[&str]) -> Result<Array2<f32>>;
}

/// A model that judges the order of sentences.
pub trait NextSentence: Model {
    /// For each pair, the probability that the second text follows the first.
    fn follows(&self, pairs: &[Pair<'_>]) -> Result<Vec<f32>>;
}

/// A model that labels pairs of texts.
pub trait PairClassifier: Model {
    /// The labels, in the order of the columns of [`classify`](Self::classify). A reranker has one.
    fn labels(&self) -> &[String];

    /// Logits: a row for each pair and a column for each label.
    fn classify(&self, pairs: &[Pair<'_>]) -> Result<Array2<f32>>;
}

/// A stretch of a passage that answers a question.
#[derive(Clone, Debug, PartialEq)]
pub struct AnswerSpan {
    /// Bytes of the passage.
    pub range: Range<usize>,
    /// The product of the probabilities of its start and its end.
    pub probability: f32,
    /// The sum of its start and end logits, which can be compared between passages.
    pub logit: f32,
}

/// A model that points at answers.
pub trait AnswerFinder: Model {
    /// The `top` spans, best first, for each pair of a question and a passage of any length.
    fn find_answers(&self, pairs: &[Pair<'_>], top: usize) -> Result<Vec<Vec<AnswerSpan>>>;
}
