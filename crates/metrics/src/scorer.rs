//! The seam for scoring answers.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Bootstrap, Error, Interval, Result};

/// An answer with everything that it may be judged against. Each [`Scorer`] reads the fields it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Case {
    /// The question or prompt.
    pub question: String,
    /// The system's answer.
    pub answer: String,
    /// The system's further answers, best first.
    pub runners_up: Vec<String>,
    /// The answers that count as right. Matching one of them is enough.
    pub references: Vec<String>,
    /// The passages that the answer should rest on.
    pub sources: Vec<String>,
}

impl Case {
    /// A case that holds only the system's answer.
    pub fn new(answer: impl Into<String>) -> Self {
        Self {
            answer: answer.into(),
            ..Self::default()
        }
    }

    /// A case from the system's answers, best first.
    pub fn ranked(answers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut answers = answers.into_iter().map(Into::into);
        Self {
            answer: answers.next().unwrap_or_default(),
            runners_up: answers.collect(),
            ..Self::default()
        }
    }

    /// Sets the question.
    pub fn with_question(mut self, question: impl Into<String>) -> Self {
        self.question = question.into();
        self
    }

    /// Adds an answer that counts as right.
    pub fn with_reference(mut self, reference: impl Into<String>) -> Self {
        self.references.push(reference.into());
        self
    }

    /// Adds a passage that the answer should rest on.
    pub fn with_source(mut self, source: impl Into<String>) -> Self {
        self.sources.push(source.into());
        self
    }
}

/// The part of a [`Case`] that decided its score.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The reference that the answer matched best, as an index into [`Case::references`].
    Reference(usize),
    /// A stretch of a source.
    Source {
        /// The index into [`Case::sources`].
        index: usize,
        /// The byte range within that source.
        range: Range<usize>,
    },
}

/// The score of one [`Case`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The score.
    pub value: f64,
    /// What decided it; empty when nothing matched or the scorer cannot tell.
    pub evidence: Vec<Evidence>,
}

impl Score {
    /// A score without evidence.
    pub fn new(value: f64) -> Self {
        Self {
            value,
            evidence: Vec::new(),
        }
    }

    /// Adds a piece of evidence.
    pub fn with_evidence(mut self, evidence: Evidence) -> Self {
        self.evidence.push(evidence);
        self
    }
}

/// Scores answers, a batch at a time so that a model behind it can run efficiently.
///
/// A scorer of your own reports its failures as [`Error::Model`].
pub trait Scorer: Send + Sync {
    /// The name to print beside the score.
    fn name(&self) -> &str;

    /// One score for each case, in order.
    fn score(&self, cases: &[Case]) -> Result<Vec<Score>>;

    /// The mean score with its 95% bootstrap interval.
    fn summarize(&self, cases: &[Case]) -> Result<Interval> {
        let values: Vec<f64> = self.score(cases)?.iter().map(|score| score.value).collect();
        if values.len() != cases.len() {
            return Err(Error::LengthMismatch {
                metric: "a summary",
                left: cases.len(),
                right: values.len(),
            });
        }
        Bootstrap::default().mean(&values)
    }
}

macro_rules! forward_scorer {
    ($($pointer:ty),*) => {$(
        impl<S: Scorer + ?Sized> Scorer for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }

            fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
                (**self).score(cases)
            }

            fn summarize(&self, cases: &[Case]) -> Result<Interval> {
                (**self).summarize(cases)
            }
        }
    )*};
}

forward_scorer!(&S, Box<S>, Arc<S>);
