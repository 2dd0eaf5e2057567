//! Lays out the text of a structured document: blocks between blank lines, headings and pages.

use crate::{Document, Section};

/// What must come between the text so far and the next word.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Break {
    #[default]
    None,
    Space,
    Line,
    Block,
}

#[derive(Default)]
pub(crate) struct Writer {
    text: String,
    sections: Vec<Section>,
    page: Option<u32>,
    pending: Break,
}

impl Writer {
    /// Appends text, with each run of white space as one space.
    pub fn words(&mut self, text: &str) {
        if !text.is_ascii() && text.contains(is_invisible) {
            return self.words(&text.replace(is_invisible, ""));
        }
        for (index, word) in text.split(is_space).enumerate() {
            if index > 0 {
                self.at_least(Break::Space);
            }
            if !word.is_empty() {
                self.start_word();
                self.text.push_str(word);
            }
        }
    }

    /// Appends a block that keeps its lines, such as code.
    pub fn lines(&mut self, text: &str) {
        self.end_block();
        for line in text.lines().map(str::trim_end).filter(|l| !l.is_empty()) {
            self.start_word();
            self.text.push_str(line);
            self.at_least(Break::Line);
        }
        self.end_block();
    }

    /// Ends a line. A second break in a row ends the block.
    #[cfg(feature = "formats")]
    pub fn line_break(&mut self) {
        self.at_least(if self.pending == Break::Line {
            Break::Block
        } else {
            Break::Line
        });
    }

    #[cfg(feature = "formats")]
    pub fn superscript(&mut self, raised: &str) {
        let before = self
            .text
            .chars()
            .next_back()
            .filter(|_| self.pending == Break::None);
        self.words(&crate::tag::superscript(before, raised));
    }

    pub fn end_block(&mut self) {
        self.at_least(Break::Block);
    }

    pub fn block(&mut self, text: &str) {
        self.end_block();
        self.words(text);
        self.end_block();
    }

    pub fn heading(&mut self, text: &str) {
        let heading = one_line(text);
        if heading.is_empty() {
            return;
        }
        self.block(&heading);
        let range = self.text.len() - heading.len()..self.text.len();
        self.open_section(Section {
            range: range.clone(),
            heading: Some(heading),
            heading_range: Some(range),
            page: self.page,
        });
    }

    /// What follows is on this page. A paragraph may run on across the turn.
    #[cfg(feature = "formats")]
    pub fn turn_to_page(&mut self, page: u32) {
        self.page = Some(page);
    }

    /// The bytes written so far.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn finish(mut self) -> Document {
        if let Some(last) = self.sections.last_mut() {
            last.range.end = self.text.len();
        }
        Document {
            text: self.text,
            sections: self.sections,
            ..Document::default()
        }
    }

    fn at_least(&mut self, wanted: Break) {
        if wanted > self.pending {
            self.pending = wanted;
        }
    }

    fn start_word(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        if !self.text.is_empty() {
            self.text.push_str(match pending {
                Break::None => "",
                Break::Space => " ",
                Break::Line => "\n",
                Break::Block => "\n\n",
            });
        }
        let last = self.sections.last();
        if self.page != last.and_then(|section| section.page) {
            self.open_section(Section {
                range: self.text.len()..self.text.len(),
                heading: last.and_then(|section| section.heading.clone()),
                heading_range: None,
                page: self.page,
            });
        }
    }

    fn open_section(&mut self, section: Section) {
        let start = section.range.start;
        self.sections.pop_if(|last| last.range.start == start);
        if let Some(last) = self.sections.last_mut() {
            last.range.end = start;
        }
        self.sections.push(section);
    }
}

/// The text with each run of white space as one space, and none at either end.
pub(crate) fn one_line(text: &str) -> String {
    let mut writer = Writer::default();
    writer.words(text);
    writer.text
}

pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || c.is_control()
}

/// Hints for typesetting that would split a word for a tokenizer.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}'
    )
}
