//! Sentence boundaries without a parser.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// Words whose full stop ends no sentence.
const ABBREVIATIONS: &[&str] = &[
    "approx", "ca", "capt", "cf", "col", "dr", "e.g", "fig", "gen", "gov", "i.e", "lt", "mr",
    "mrs", "ms", "mt", "prof", "rev", "sen", "sgt", "st", "u.k", "u.n", "u.s", "vs",
];

/// The byte ranges of the sentences of `text`, without list markers or white space at their ends.
///
/// Unicode's rules apply, except that titles and initials end no sentence, and neither does a line
/// break in wrapped prose.
pub fn split_sentences(text: &str) -> Vec<Range<usize>> {
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for block in blocks(text) {
        let unwrapped = text[block.clone()].replace(['\n', '\r'], " ");
        let mut open = false;
        for (at, piece) in unwrapped.split_sentence_bound_indices() {
            let start = block.start + at + piece.len() - piece.trim_start().len();
            let end = block.start + at + piece.trim_end().len();
            if start >= end {
                continue;
            }
            match sentences.last_mut() {
                Some(last) if open => last.end = end,
                _ => sentences.push(start..end),
            }
            open = ends_in_abbreviation(piece.trim_end());
        }
    }
    sentences
}

/// Paragraphs, list items, headings and lines that stand alone.
fn blocks(text: &str) -> Vec<Range<usize>> {
    // Prose is wrapped at a greater width than this, so a shorter line was ended on purpose.
    const SHORT_LINE: usize = 50;
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let (mut next, mut previous) = (0, "");
    for line in text.split_inclusive('\n') {
        let (at, trimmed) = (next, line.trim());
        next += line.len();
        let words = without_marker(trimmed);
        let end = at + line.trim_end().len();
        let wrapped = previous.len() >= SHORT_LINE || words.starts_with(char::is_lowercase);
        let continues = wrapped
            && words == trimmed
            && !previous.is_empty()
            && !previous.starts_with(['#', '|']);
        match blocks.last_mut() {
            _ if words.is_empty() => {}
            Some(last) if continues => last.end = end,
            _ => blocks.push(end - words.len()..end),
        }
        previous = trimmed;
    }
    blocks
}

fn without_marker(line: &str) -> &str {
    let Some((first, rest)) = line.split_once([' ', '\t']) else {
        return line;
    };
    let number = first
        .strip_suffix(['.', ')'])
        .filter(|digits| digits.len() <= 2);
    let numbered = number.is_some_and(|digits| digits.parse::<u8>().is_ok());
    if numbered || first.chars().all(|c| "-*+•#".contains(c)) {
        rest.trim_start()
    } else {
        line
    }
}

fn ends_in_abbreviation(piece: &str) -> bool {
    let Some(before) = piece.strip_suffix('.') else {
        return false;
    };
    let mut words = before.rsplit([' ', '(']);
    let last = words.next().unwrap_or_default();
    let is_letter = |word: &str| word.len() == 1 && word.starts_with(char::is_uppercase);
    // "Vitamin D." ends a sentence more often than a first name is followed by an initial.
    let labels = |word: &str| {
        [
            "vitamin",
            "hepatitis",
            "type",
            "group",
            "plan",
            "appendix",
            "building",
            "and",
            "or",
            "is",
        ]
        .iter()
        .any(|label| word.eq_ignore_ascii_case(label))
            || word.ends_with(|c: char| c.is_ascii_digit())
    };
    (is_letter(last) && !words.next().is_some_and(labels))
        || ABBREVIATIONS
            .iter()
            .any(|known| last.eq_ignore_ascii_case(known))
}
