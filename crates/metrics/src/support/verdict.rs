//! What a check of support reports.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::{Mismatch, Signals};

/// How far one answer rests on its sources.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Support {
    /// From 0 to 1: the mean over its sentences, or 0 if it has none.
    pub support: f64,
    /// The answer declines to answer. Count these apart from hallucinations.
    pub refusal: bool,
    /// Its sentences, in order.
    pub sentences: Vec<SentenceSupport>,
}

/// How far one sentence of an answer rests on the sources.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SentenceSupport {
    /// The sentence.
    pub text: String,
    /// Its bytes in the answer.
    pub range: Range<usize>,
    /// From 0 to 1; at least 0.5 exactly when the verdict is [`Verdict::Supported`].
    pub support: f64,
    /// What the sources say to it.
    pub verdict: Verdict,
    /// The source sentence that decides; for [`Verdict::NotFound`] the closest, if any is close.
    pub evidence: Option<SourceSentence>,
    /// Its numbers, names and negations that the sources do not bear out.
    pub mismatches: Vec<Mismatch>,
    /// The measurements behind the score.
    pub signals: Signals,
}

/// A sentence of a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceSentence {
    /// Which of the answer's sources holds it, from 0.
    pub source: usize,
    /// Its bytes in that source.
    pub range: Range<usize>,
    /// Its words.
    pub text: String,
}

/// What the sources say to a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// They state or imply it.
    Supported,
    /// They say otherwise.
    Contradicted,
    /// They do not tell.
    NotFound,
}

impl Support {
    /// Whether the answer has sentences and every one is supported.
    pub fn is_supported(&self) -> bool {
        !self.sentences.is_empty()
            && self
                .sentences
                .iter()
                .all(|sentence| sentence.verdict == Verdict::Supported)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Supported => "supported",
            Self::Contradicted => "contradicted",
            Self::NotFound => "not found",
        })
    }
}
