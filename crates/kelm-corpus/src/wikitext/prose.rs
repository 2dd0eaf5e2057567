//! The last pass: closes up the punctuation around what was cut, and reads off the marks.

use std::ops::Range;

use super::marks::{self, CUT, LINK_END, LOST};
use crate::writer::{is_invisible, is_space};

/// One block as a line of plain text.
#[derive(Default)]
pub(super) struct Prose {
    pub text: String,
    /// Each anchor and the number of its link.
    pub links: Vec<(Range<usize>, usize)>,
    /// Where content was lost.
    losses: Vec<usize>,
}

impl Prose {
    pub fn new(marked: &str) -> Self {
        let mut prose = Self::default();
        prose.text.reserve(marked.len());
        let mut link = None;
        let mut after_cut = false;
        let mut rest = marked;
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            match c {
                _ if c.is_ascii_alphanumeric() => {
                    length = rest.bytes().take_while(u8::is_ascii_graphic).count();
                    prose.text.push_str(&rest[..length]);
                    after_cut = false;
                }
                _ if is_space(c) => {
                    let opens = prose.text.ends_with('(');
                    if !(prose.text.is_empty() || prose.text.ends_with(' ') || opens) {
                        prose.text.push(' ');
                    }
                }
                CUT | LOST => {
                    after_cut = true;
                    prose.losses.extend((c == LOST).then_some(prose.text.len()));
                }
                LINK_END => prose.end_link(link.take()),
                _ if marks::is_mark(c) => link = marks::link_number(c).zip(Some(prose.text.len())),
                _ if is_invisible(c) => {}
                // The dot of `.5` or `.NET` closes nothing.
                '.' if rest[1..].starts_with(char::is_alphanumeric) => prose.text.push(c),
                ',' | ';' | ':' | '.' | ')' if after_cut => after_cut = prose.close_up(c),
                ')' => {
                    prose.trim(&[' ']);
                    prose.text.push(c);
                }
                _ => {
                    prose.text.push(c);
                    after_cut = false;
                }
            }
            rest = &rest[length..];
        }
        prose.trim(&[' ']);
        prose
    }

    /// Writes punctuation that follows a cut. Returns whether it went with the cut instead.
    fn close_up(&mut self, punctuation: char) -> bool {
        let is_separator = matches!(punctuation, ',' | ';' | ':');
        self.trim(if is_separator {
            &[' ']
        } else {
            &[' ', ',', ';']
        });
        if punctuation == ')' && self.text.ends_with('(') {
            self.truncate(self.text.len() - 1);
            return true;
        }
        let is_spare =
            self.text.is_empty() || (is_separator && self.text.ends_with(['(', ',', ';', ':']));
        if !is_spare {
            self.text.push(punctuation);
        }
        is_spare
    }

    fn trim(&mut self, these: &[char]) {
        self.truncate(self.text.trim_end_matches(these).len());
    }

    fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        while self
            .links
            .pop_if(|(anchor, _)| anchor.start >= length)
            .is_some()
        {}
        if let Some((anchor, _)) = self.links.last_mut() {
            anchor.end = anchor.end.min(length);
        }
        if self.losses.last() > Some(&length) {
            while self.losses.pop_if(|at| *at > length).is_some() {}
            self.losses.push(length);
        }
    }

    fn end_link(&mut self, link: Option<(usize, usize)>) {
        let Some((number, start)) = link else { return };
        let after_previous = self.links.last().map_or(0, |(anchor, _)| anchor.end);
        let words = self
            .text
            .get(start.max(after_previous)..)
            .unwrap_or_default();
        let start = self.text.len() - words.trim_start().len();
        let anchor = start..start + words.trim().len();
        self.links
            .extend((!anchor.is_empty()).then_some((anchor, number)));
    }

    /// The sentences that lost something.
    pub fn gaps(&self) -> Vec<Range<usize>> {
        let mut losses = self.losses.iter().peekable();
        let mut gaps = Vec::new();
        let mut start = 0;
        while losses.peek().is_some() && start < self.text.len() {
            let end = start + sentence_length(&self.text[start..]);
            if std::iter::from_fn(|| losses.next_if(|&&at| at <= end)).count() > 0 {
                gaps.push(start..end);
            }
            start = end + 1;
        }
        gaps
    }
}

/// Errs towards long sentences: a gap that is too short would let a broken fact through.
fn sentence_length(text: &str) -> usize {
    let mut start = 0;
    for word in text.split(' ') {
        let end = start + word.len();
        start = end + 1;
        let closed = word.trim_end_matches(['"', '”', '’', ')']);
        let Some(stem) = closed.strip_suffix(['.', '!', '?']) else {
            continue;
        };
        let stem = stem.trim_start_matches(['"', '“', '(']);
        let is_short = stem.chars().count()
            <= if stem.starts_with(char::is_uppercase) {
                4
            } else {
                2
            };
        let is_abbreviation = !stem.ends_with(char::is_numeric) && (is_short || stem.contains('.'));
        let next = text.get(start..).unwrap_or_default();
        if !is_abbreviation
            && next
                .trim_start_matches(['"', '“'])
                .starts_with(char::is_uppercase)
        {
            return end;
        }
    }
    text.len()
}
