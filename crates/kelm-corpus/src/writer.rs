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
        let is_space = |c: char| c.is_whitespace() || c.is_control();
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
            self.end_line();
        }
        self.end_block();
    }

    pub fn end_line(&mut self) {
        self.at_least(Break::Line);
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

    /// Appends a table row as a block in which each value follows its column's name.
    pub fn row(&mut self, header: &[impl AsRef<str>], cells: &[impl AsRef<str>]) {
        self.end_block();
        let cells = cells.iter().map(|cell| cell.as_ref().trim()).enumerate();
        for (written, (column, cell)) in cells.filter(|(_, cell)| !cell.is_empty()).enumerate() {
            if written > 0 {
                let ends_sentence = self.text.ends_with(['.', '!', '?', ';', ':']);
                self.words(if ends_sentence { " " } else { "; " });
            }
            let name = header.get(column).map_or("", |name| name.as_ref().trim());
            if !name.is_empty() {
                self.words(name.trim_end_matches(':'));
                self.words(": ");
            }
            self.words(cell);
        }
        self.end_block();
    }

    /// Appends a table whose first row names the columns, unless that row is all there is.
    pub fn table(&mut self, rows: &[Vec<String>], has_header: bool) {
        let (header, rows) = match rows {
            [header, rest @ ..] if has_header && !rest.is_empty() => (&header[..], rest),
            _ => (&[][..], rows),
        };
        for cells in rows {
            self.row(header, cells);
        }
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
