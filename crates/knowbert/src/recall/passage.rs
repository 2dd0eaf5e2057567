//! An input or a fact, word by word.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use metrics::text::{is_function_word, is_negation};

use crate::text::{Kind, Word};

/// The hash of a content word's stem.
pub(super) type Term = std::num::NonZeroU32;

/// The place of a word in a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Subject,
    Relation,
    Object,
    /// It is in no triple.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub start: u32,
    pub first_piece: u32,
    pub length: u16,
    pub term: Option<Term>,
    pub role: Role,
    /// Its clause holds a negation.
    pub is_denied: bool,
    pub is_number: bool,
}

impl Token {
    pub fn pieces(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Passage {
    pub ids: Vec<u32>,
    pub tokens: Vec<Token>,
    /// Those of its words and of its topic, sorted.
    pub terms: Vec<Term>,
}

pub(super) fn term(word: &str) -> Option<Term> {
    let stem = (!is_function_word(word))
        .then(|| Stemmer::new(Algorithm::English).stem(word).into_owned())?;
    Term::new(xxhash_rust::xxh3::xxh3_64(stem.as_bytes()) as u32)
}

impl Passage {
    /// `relation` gives the pieces of a triple's relation.
    pub fn new(
        ids: Vec<u32>,
        words: &[Word],
        relation: Option<Range<usize>>,
        topic: &[Term],
    ) -> Self {
        let mut tokens = Vec::with_capacity(words.len());
        // A triple is denied as a whole.
        let ends_clause = |word: &Word| {
            relation.is_none()
                && (word.kind == Kind::Boundary
                    || [",", ";", ".", "(", ")", "but", "although"].contains(&word.text.as_str()))
        };
        for clause in words.split_inclusive(ends_clause) {
            let denies = |(at, word): (usize, &Word)| match word.text.as_str() {
                "not" => clause.get(at + 1).is_none_or(|next| next.text != "only"),
                "t" => {
                    at > 1
                        && clause[at - 1].kind == Kind::Mark
                        && clause[at - 2].text.ends_with('n')
                }
                // This one denies its own phrase, and not the clause.
                "without" => false,
                other => is_negation(other),
            };
            let is_denied = clause.iter().enumerate().any(denies);
            tokens.extend(clause.iter().map(|word| Token {
                start: word.pieces.start as u32,
                first_piece: ids[word.pieces.start],
                length: word.pieces.len().min(u16::MAX.into()) as u16,
                term: term(&word.text).filter(|_| word.kind == Kind::Word),
                role: match &relation {
                    None => Role::Other,
                    Some(pieces) if word.pieces.start < pieces.start => Role::Subject,
                    Some(pieces) if word.pieces.start < pieces.end => Role::Relation,
                    Some(_) => Role::Object,
                },
                is_denied,
                is_number: word.text.starts_with(|c: char| c.is_ascii_digit()),
            }));
        }
        let mut passage = Self {
            ids,
            tokens,
            terms: Vec::new(),
        };
        passage.collect_terms(topic);
        passage
    }

    pub fn collect_terms(&mut self, topic: &[Term]) {
        self.terms = self
            .tokens
            .iter()
            .filter_map(|token| token.term)
            .chain(topic.iter().copied())
            .collect();
        self.terms.sort_unstable();
        self.terms.dedup();
    }

    pub fn has(&self, term: Term) -> bool {
        self.terms.binary_search(&term).is_ok()
    }
}
