//! Finds the punctuation, units and endings that split off a word.

use std::ops::Range;

use crate::characters::CharSet;
use crate::pattern::{Sequence, sequences};
use crate::stored::Checked;

/// The alternatives of one pattern, looked up by the character at which matching begins.
struct Alternatives {
    all: Vec<Sequence>,
    /// One list for each ASCII character, and a last one for all others.
    by_char: Vec<Vec<usize>>,
}

impl Alternatives {
    fn new(pattern: &str, key: fn(&[CharSet]) -> Option<&CharSet>) -> Checked<Self> {
        let all = sequences(pattern)?;
        let list = |code: u8| {
            let fits = |set: &CharSet| {
                if code.is_ascii() {
                    set.contains(code.into())
                } else {
                    !set.is_ascii()
                }
            };
            (0..all.len())
                .filter(|&index| key(&all[index].body).is_some_and(fits))
                .collect()
        };
        Ok(Self {
            by_char: (0..=128).map(list).collect(),
            all,
        })
    }

    #[inline]
    fn at(&self, c: char) -> impl Iterator<Item = &Sequence> {
        self.by_char[(c as usize).min(128)]
            .iter()
            .map(|&index| &self.all[index])
    }
}

pub struct Affixes {
    prefixes: Alternatives,
    suffixes: Alternatives,
    infixes: Alternatives,
}

impl Affixes {
    pub fn new(prefixes: &str, suffixes: &str, infixes: &str) -> Checked<Self> {
        Ok(Self {
            prefixes: Alternatives::new(prefixes, <[_]>::first)?,
            suffixes: Alternatives::new(suffixes, <[_]>::last)?,
            infixes: Alternatives::new(infixes, <[_]>::first)?,
        })
    }

    /// The bytes of the first prefix that fits, or 0.
    pub fn prefix(&self, text: &str) -> usize {
        let first = text.chars().next();
        first
            .and_then(|c| {
                self.prefixes
                    .at(c)
                    .find_map(|prefix| end_of(prefix, text, 0))
            })
            .unwrap_or(0)
    }

    /// The bytes of the longest suffix that fits, or 0.
    pub fn suffix(&self, text: &str) -> usize {
        let last = text.chars().next_back();
        let start = last.and_then(|c| {
            self.suffixes
                .at(c)
                .filter_map(|suffix| start_of(suffix, text))
                .min()
        });
        start.map_or(0, |start| text.len() - start)
    }

    /// The infixes, from left to right and without overlap.
    pub fn infixes(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut done = 0;
        text.char_indices().filter_map(move |(start, c)| {
            if start < done {
                return None;
            }
            done = self
                .infixes
                .at(c)
                .find_map(|infix| end_of(infix, text, start))?;
            Some(start..done)
        })
    }
}

/// What is left of `text` before an ending that fits `sets`.
fn strip_end<'t>(text: &'t str, sets: &[CharSet]) -> Option<&'t str> {
    sets.iter()
        .rev()
        .try_fold(text, |text, set| text.strip_suffix(|c| set.contains(c)))
}

/// Where a match that begins at `start` ends.
fn end_of(sequence: &Sequence, text: &str, start: usize) -> Option<usize> {
    let mut sets = sequence.body.iter();
    let mut rest = sets.try_fold(&text[start..], |rest, set| {
        rest.strip_prefix(|c| set.contains(c))
    })?;
    strip_end(&text[..start], &sequence.behind)?;
    if sequence.repeats {
        let last = sequence.body.last()?;
        rest = rest.trim_start_matches(|c| last.contains(c));
    }
    let fits = |(set, wanted): &(CharSet, bool)| rest.starts_with(|c| set.contains(c)) == *wanted;
    sequence
        .ahead
        .as_ref()
        .is_none_or(fits)
        .then_some(text.len() - rest.len())
}

/// Where a match that ends with `text` begins.
fn start_of(sequence: &Sequence, text: &str) -> Option<usize> {
    let mut rest = strip_end(text, &sequence.body)?;
    if sequence.repeats {
        // The only suffix that repeats is a run of one character, dots.
        let last = sequence.body.last()?;
        rest = rest.trim_end_matches(|c| last.contains(c));
    }
    strip_end(rest, &sequence.behind).map(|_| rest.len())
}
