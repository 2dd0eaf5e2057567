//! Scores for open information extraction, as the BenchIE and CaRB benchmarks define them.
//!
//! [`BenchIe`] asks for a fact's exact words and so rewards short arguments. [`Carb`] counts shared
//! words and so rewards long ones.

mod benchie;
mod carb;

use std::path::Path;

pub use benchie::{BenchIe, BenchIeScore};
pub use carb::{Carb, CarbScore};

use crate::Error;

/// A system's triple for one sentence. Words are separated by spaces, as in the gold sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extraction<'a> {
    /// The sentence, which finds the gold whatever its spacing and ASCII punctuation.
    pub sentence: &'a str,
    /// The first argument.
    pub subject: &'a str,
    /// The relation.
    pub relation: &'a str,
    /// All further arguments; empty if there are none.
    pub object: &'a str,
    /// Any finite number, higher for a surer triple. BenchIE ignores it.
    pub confidence: f64,
}

fn sentence_key(sentence: &str) -> String {
    sentence.replace(|c: char| c.is_whitespace() || c.is_ascii_punctuation(), "")
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// The lines of a gold file that hold something, trimmed, each with its number.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..)
        .zip(lines.map(str::trim))
        .filter(|(_, line)| !line.is_empty())
}

fn malformed(path: &Path, line: usize, reason: &str) -> Error {
    Error::Malformed {
        path: path.to_owned(),
        line,
        reason: reason.to_owned(),
    }
}
