//! A cloze, in the forms that each part reads.

use crate::{Result, text};

/// A sentence with one blank.
pub(super) struct Question<'a> {
    pub text: &'a str,
    pub before: &'a str,
    pub after: &'a str,
    /// Its distinct terms, sorted.
    pub terms: Vec<String>,
}

impl<'a> Question<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let (before, after) = kelm_lm::split_at_mask(text)?;
        let mut terms = [text::terms(before), text::terms(after)].concat();
        terms.sort();
        terms.dedup();
        Ok(Self {
            text,
            before,
            after,
            terms,
        })
    }

    pub fn filled_with(&self, answer: &str) -> String {
        format!("{}{answer}{}", self.before, self.after)
    }

    /// For models that were trained on questions.
    pub fn asked(&self) -> String {
        format!(
            "{}?",
            self.filled_with("what")
                .trim_end()
                .trim_end_matches(['.', '?', '!'])
        )
    }

    /// The place of a term in [`terms`](Self::terms).
    pub fn find(&self, term: &str) -> Option<usize> {
        self.terms
            .binary_search_by(|own| own.as_str().cmp(term))
            .ok()
    }
}
