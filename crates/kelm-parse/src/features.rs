//! What the networks see of a word.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::characters::{is_digit, is_letter};
use crate::hash::murmur;
use crate::stored::{Checked, Value};

/// Strings that spaCy numbers instead of hashing.
static SYMBOLS: LazyLock<FxHashMap<&str, u64>> = LazyLock::new(|| {
    let pairs = table(include_str!("../tables/symbols.tsv"));
    pairs
        .filter_map(|(symbol, id)| Some((symbol, id.parse().ok()?)))
        .collect()
});

fn table(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once('\t'))
}

/// The number by which spaCy knows a string.
pub fn string_id(text: &str) -> u64 {
    SYMBOLS
        .get(text)
        .copied()
        .unwrap_or_else(|| murmur(text, 1))
}

/// All that a token's features depend on.
#[derive(Clone, Copy)]
pub struct Spelling<'t> {
    pub text: &'t str,
    /// The id of the standard spelling, if the tokenizer knows one.
    pub norm: Option<u64>,
    pub space_follows: bool,
    pub is_space: bool,
}

impl Spelling<'_> {
    /// Equal for words that agree in their first `features` features.
    pub fn key(self, features: usize) -> u64 {
        let spacing = u64::from(features > 4 && self.space_follows);
        murmur(self.text, 1) ^ self.norm.unwrap_or(0).rotate_left(17) ^ spacing
    }
}

pub struct Features {
    /// From the id of a word to that of its standard spelling.
    norms: FxHashMap<u64, u64>,
}

impl Features {
    /// Reads `vocab/lookups.bin`.
    pub fn read(lookups: Value) -> Checked<Self> {
        let base = table(include_str!("../tables/base_norms.tsv"));
        let mut norms: FxHashMap<_, _> = base
            .map(|(text, norm)| (string_id(text), string_id(norm)))
            .collect();
        for (word, norm) in lookups.get("lexeme_norm")?.entries()? {
            norms.insert(word.number()?, string_id(norm.text()?));
        }
        Ok(Self { norms })
    }

    /// Standard spelling, first letter, last three letters, shape, trailing space, whitespace.
    pub fn of(&self, word: Spelling) -> [u64; 6] {
        let text = word.text;
        let norm = word
            .norm
            .or_else(|| self.norms.get(&string_id(text)).copied());
        let prefix_end = text.chars().next().map_or(0, char::len_utf8);
        let suffix_start = text
            .char_indices()
            .nth_back(2)
            .map_or(0, |(start, _)| start);
        [
            norm.unwrap_or_else(|| string_id(&text.to_lowercase())),
            string_id(&text[..prefix_end]),
            string_id(&text[suffix_start..]),
            string_id(&shape(text)),
            word.space_follows.into(),
            word.is_space.into(),
        ]
    }
}

/// `Xxxxx` for *Jupiter*, `d.dd` for *3.14*.
fn shape(text: &str) -> String {
    const LONGEST_RUN: usize = 4;
    if text.chars().nth(99).is_some() {
        return "LONG".into();
    }
    let mut shape = String::with_capacity(text.len());
    let (mut last, mut run) = (None, 0);
    for c in text.chars() {
        let kind = match c {
            _ if is_letter(c) && c.is_uppercase() => 'X',
            _ if is_letter(c) => 'x',
            _ if is_digit(c) => 'd',
            _ => c,
        };
        run = if last.replace(kind) == Some(kind) {
            run + 1
        } else {
            1
        };
        if run <= LONGEST_RUN {
            shape.push(kind);
        }
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_keep_their_numbers() {
        assert_eq!(
            ["", "agent", "number", "X"].map(string_id),
            [0, 401, 432, 101]
        );
    }

    #[test]
    fn shapes_cut_runs_and_long_words() {
        assert_eq!(
            ["Jupiter", "3.14", "km²", "------"].map(shape),
            ["Xxxxx", "d.dd", "xxd", "----"]
        );
        assert_eq!(shape(&"é".repeat(99)), "xxxx");
        assert_eq!(shape(&"é".repeat(100)), "LONG");
    }
}
