//! The text that the parser sees: one paragraph with single spaces, however it was wrapped.

use std::ops::Range;

use kelm_corpus::Document;
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A longer paragraph is cut after a sentence, which bounds the parser's memory.
const USUAL_BYTES: usize = 4 << 10;

/// Where no sentence ends, it is cut here.
const MAX_BYTES: usize = 8 << 10;

/// A paragraph, or a piece of a very long one.
#[derive(Debug, Default)]
pub(crate) struct Passage {
    text: String,
    /// Pairs of a byte here and the same byte in the document, wherever their distance changes.
    anchors: Vec<(usize, usize)>,
}

impl Passage {
    pub fn all_of(document: &Document) -> Vec<Self> {
        let mut passages = Vec::new();
        for paragraph in document.paragraphs() {
            let mut passage = Self::default();
            for (start, word) in words(&document.text[paragraph.clone()]) {
                let ends_sentence =
                    passage.text.ends_with(['.', '!', '?']) && word.starts_with(char::is_uppercase);
                let length = passage.text.len();
                if length + word.len() > MAX_BYTES || (length > USUAL_BYTES && ends_sentence) {
                    passages.push(std::mem::take(&mut passage));
                }
                passage.push(word, paragraph.start + start);
            }
            passages.push(passage);
        }
        passages.retain(|passage| !passage.text.is_empty());
        passages
    }

    fn push(&mut self, word: &str, source: usize) {
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        if word.is_ascii() || is_nfc(word) {
            return self.append(word, source);
        }
        // The parser knows "è" but not "e" with a separate accent, which macOS often writes.
        let mut rest = word;
        while let Some(first) = rest.chars().next() {
            let marks = rest[first.len_utf8()..].find(|c| !is_combining_mark(c));
            let (letter, after) =
                rest.split_at(marks.map_or(rest.len(), |at| at + first.len_utf8()));
            let composed: String = letter.nfc().collect();
            let is_one = composed.chars().count() == 1;
            self.append(
                if is_one { &composed } else { letter },
                source + word.len() - rest.len(),
            );
            rest = after;
        }
        self.append("", source + word.len());
    }

    fn append(&mut self, piece: &str, source: usize) {
        let here = self.text.len();
        if self
            .anchors
            .last()
            .is_none_or(|&(at, from)| from + here - at != source)
        {
            self.anchors.push((here, source));
        }
        self.text.push_str(piece);
    }

    /// The document's bytes for a range that starts and ends in words.
    pub fn in_document(&self, range: Range<usize>) -> Range<usize> {
        let source = |byte: usize| {
            let (at, from) = self.anchors[self.anchors.partition_point(|&(at, _)| at <= byte) - 1];
            from + byte - at
        };
        source(range.start)..source(range.end)
    }

    /// Where it ends in the document.
    pub fn end(&self) -> usize {
        self.in_document(0..self.text.len()).end
    }
}

impl AsRef<str> for Passage {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Each run of text between white space with its offset, in pieces that fit a passage.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_gap = |c: char| c.is_whitespace() || c.is_control();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(|c| !is_gap(c))?;
        let room = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
        at = start + room.find(is_gap).unwrap_or(room.len());
        Some((start, &text[start..at]))
    })
}
