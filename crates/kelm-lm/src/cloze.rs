use serde::{Deserialize, Serialize};

use crate::error::opening;
use crate::{Error, Model, Result};

/// The blank of a cloze, whatever the model calls it. Any letter case is accepted.
pub const MASK: &str = "[MASK]";

/// The text before and after the one blank of a cloze.
pub fn split_at_mask(text: &str) -> Result<(&str, &str)> {
    let blanks: Vec<usize> = text
        .match_indices('[')
        .map(|(at, _)| at)
        .filter(|&at| {
            text.get(at..at + MASK.len())
                .is_some_and(|s| s.eq_ignore_ascii_case(MASK))
        })
        .collect();
    match blanks[..] {
        [at] => Ok((&text[..at], &text[at + MASK.len()..])),
        _ => Err(Error::MaskCount {
            text: opening(text),
            found: blanks.len(),
        }),
    }
}

/// A sentence with one blank, and what may help to fill it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cloze<'a> {
    /// The sentence, holding [`MASK`] once.
    pub text: &'a str,
    /// Text that the model reads beside it, as a second segment. It is plain text: a `[MASK]` or
    /// `[SEP]` in it has no special meaning.
    pub context: Option<&'a str>,
    /// Answers to score, of any length. Each distinct length in pieces costs one more pass.
    pub candidates: &'a [&'a str],
}

impl<'a> Cloze<'a> {
    /// A closed-book question.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// The same question, read beside `context`.
    pub fn with_context(self, context: &'a str) -> Self {
        Self {
            context: Some(context),
            ..self
        }
    }

    /// The same question, with answers to score.
    pub fn with_candidates(self, candidates: &'a [&'a str]) -> Self {
        Self { candidates, ..self }
    }
}

/// One way to fill a blank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The words.
    pub text: String,
    /// From 0 to 1.
    pub probability: f32,
}

/// How well a candidate fills a blank that is widened to the candidate's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CandidateScore {
    /// The sum over its pieces of the natural log of each one's probability, all being masked at
    /// once; minus infinity for a candidate without pieces.
    pub log_probability: f32,
    /// Its length in pieces.
    pub pieces: usize,
}

/// A model's reply to one [`Cloze`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filled {
    /// The likeliest answers, best first.
    pub answers: Vec<Answer>,
    /// The scores of [`Cloze::candidates`], in their order.
    pub candidates: Vec<CandidateScore>,
}

/// A model that fills blanks.
pub trait MaskFiller: Model {
    /// The `top` answers to each cloze, and the scores of its candidates.
    ///
    /// Nothing is cut: a cloze that, with its context, its longest candidate and
    /// [`Model::special_pieces`], exceeds the window is [`Error::TooLong`].
    fn fill(&self, clozes: &[Cloze<'_>], top: usize) -> Result<Vec<Filled>>;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_blank_in_any_case_splits_the_text() {
        assert_eq!(split_at_mask("[é] is [mask].").unwrap(), ("[é] is ", "."));
    }

    #[test]
    fn no_blank_or_two_is_refused() {
        for (text, blanks) in [("[MASKé", 0), ("[MASK] [MASK]", 2)] {
            assert!(
                matches!(split_at_mask(text), Err(Error::MaskCount { found, .. }) if found == blanks)
            );
        }
    }
}
