//! The third pass: headings, paragraphs, list items and table rows.

use super::marks::{self, CUT, LOST};
use super::{inline, table};

/// Text without markup, but still with marks.
pub(super) enum Block {
    Heading(usize, String),
    Prose(String),
}

/// Sections whose lists point to other reading and say nothing themselves.
const POINTERS: [&str; 4] = [
    "see also",
    "external links",
    "further reading",
    "references",
];

#[derive(Default)]
struct Splitter {
    blocks: Vec<Block>,
    paragraph: String,
    /// The level of the heading in [`POINTERS`] that is in force.
    pointers: Option<usize>,
}

pub(super) fn split(text: &str) -> Vec<Block> {
    let mut splitter = Splitter::default();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let line = line.trim_end();
        let bare = line.trim_matches(|c: char| c == CUT || c.is_whitespace());
        if table::opens(bare) {
            splitter.end_paragraph();
            let rows = table::rows(&mut lines).into_iter();
            splitter
                .blocks
                .extend(rows.filter(|row| has_words(row)).map(Block::Prose));
        } else {
            splitter.line(line, bare);
        }
    }
    splitter.end_paragraph();
    splitter.blocks
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_end_matches(|c: char| c == CUT || c == LOST || c.is_whitespace());
    let level = line.len() - line.trim_start_matches('=').len();
    (level > 0 && line.ends_with('=')).then(|| (level, line.trim_matches('=')))
}

impl Splitter {
    fn line(&mut self, line: &str, bare: &str) {
        if let Some((level, words)) = heading(bare) {
            self.end_paragraph();
            let words = inline::clean(words).replace('\n', " ");
            self.pointers.take_if(|above| level <= *above);
            if POINTERS.contains(&words.trim().to_lowercase().as_str()) {
                self.pointers.get_or_insert(level);
            }
            self.blocks.push(Block::Heading(level, words));
        } else if bare.starts_with(['*', '#', ':', ';']) && !line.starts_with(CUT) {
            self.end_paragraph();
            let item = bare.trim_start_matches(['*', '#', ':', ';']);
            if self.pointers.is_none() && (bare.starts_with(':') || says_something(item)) {
                self.prose(item);
            }
        } else if line.is_empty() || line.starts_with("----") {
            self.end_paragraph();
            self.paragraph.push_str(line.trim_start_matches('-'));
        } else if is_table_debris(bare) {
            self.end_paragraph();
        } else if marks::is_blank(line) {
            if !is_unfinished(&self.paragraph) {
                // A box or picture between two sentences.
                self.end_paragraph();
            } else if line.contains(LOST) && !self.paragraph.trim_end().ends_with(LOST) {
                self.paragraph.extend([LOST, ' ']);
            }
        } else if line.starts_with(' ') && !bare.is_empty() {
            self.end_paragraph();
            self.prose(line);
        } else {
            self.paragraph.push_str(line);
            self.paragraph.push(' ');
        }
    }

    fn end_paragraph(&mut self) {
        let paragraph = std::mem::take(&mut self.paragraph);
        self.prose(&paragraph);
    }

    fn prose(&mut self, wikitext: &str) {
        for text in inline::clean(wikitext).split('\n') {
            if has_words(text) {
                self.blocks.push(Block::Prose(text.to_owned()));
            } else if let Some(Block::Prose(previous)) = self.blocks.last_mut()
                && text.contains(LOST)
                && !previous.ends_with(LOST)
                && is_unfinished(previous)
            {
                // "The area is given by", and then a formula that could not be shown.
                previous.push(LOST);
            }
        }
    }
}

/// An item that is only a web link, or a template and a remark on it, leaves nothing to read.
fn says_something(item: &str) -> bool {
    let words = item.trim_matches(|c: char| c.is_whitespace() || c == '\'' || marks::is_mark(c));
    let is_enclosed =
        |open: &str, close| words.starts_with(open) && words.find(close) == Some(words.len() - 1);
    let is_remark = item.trim_start_matches([' ', '\'']).starts_with(LOST) && is_enclosed("(", ')');
    !(words.is_empty() || is_remark || is_enclosed("[http", ']'))
}

/// Rows of a table that a template opened.
fn is_table_debris(line: &str) -> bool {
    line.starts_with('|') || (line.starts_with('!') && line.contains(['|', '=']))
}

fn is_unfinished(text: &str) -> bool {
    let is_trim = |c: char| c.is_whitespace() || marks::is_mark(c) || "'\"”’)".contains(c);
    let text = text.trim_end_matches(is_trim);
    !text.is_empty() && !text.ends_with(['.', '!', '?', '>'])
}
