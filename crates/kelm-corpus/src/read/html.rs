//! HTML pages, without their scripts and navigation.

use scraper::node::Element;
use scraper::{ElementRef, Html, Node};

use crate::grid::{self, Cell};
use crate::tag::{self, Tag};
use crate::writer::{Writer, one_line};
use crate::{Document, Metadata, SkipReason};

/// The parser's time grows with the square of the nesting, so a deeper page is refused.
const DEEPEST: usize = 2000;
/// Below this depth only the words are kept, which bounds the recursion.
const DEEPEST_LAID_OUT: usize = 200;

pub(super) fn read(source: &str) -> Result<Document, SkipReason> {
    check_nesting(source)?;
    let page = Html::parse_document(source);
    let elements = || page.root_element().descendent_elements();
    let mut layout = Layout {
        in_frame: elements().any(|element| is_main(element.value())),
        ..Layout::default()
    };
    layout.element(page.root_element(), 0);

    let head = page.root_element().child_elements().next();
    let mut metadata = Metadata::new();
    let mut title = None;
    for element in head.iter().flat_map(ElementRef::child_elements) {
        let name = element.attr("name").unwrap_or_default().to_lowercase();
        if element.value().name() == "title" {
            title = Some(one_line(&element.text().collect::<String>())).filter(|t| !t.is_empty());
        } else if let Some(content) = element.attr("content")
            && !matches!(&*name, "" | "viewport" | "generator" | "robots" | "referrer")
            // Such names carry a session's secrets or a site's settings.
            && !["token", "csrf", "nonce", "verif", ":"].iter().any(|part| name.contains(part))
        {
            metadata.insert(name, content.into());
        }
    }
    Ok(Document {
        title: super::title(title, layout.title),
        metadata,
        ..layout.writer.finish()
    })
}

fn check_nesting(source: &str) -> Result<(), SkipReason> {
    let mut depth = 0_usize;
    let starts = memchr::memchr_iter(b'<', source.as_bytes());
    for tag in starts.filter_map(|at| Tag::parse(&source[at..])) {
        let closes_itself = matches!(&*tag.name, "p" | "li" | "dd" | "dt" | "tr" | "hr");
        if tag::is_block(&tag.name) && !closes_itself {
            depth = if tag.closing {
                depth.saturating_sub(1)
            } else {
                depth + 1
            };
        }
        if depth > DEEPEST {
            return Err(SkipReason::unreadable(format!(
                "its elements nest over {DEEPEST} deep"
            )));
        }
    }
    Ok(())
}

fn is_main(element: &Element) -> bool {
    element.name() == "main" || element.attr("role") == Some("main")
}

#[derive(Default)]
struct Layout {
    writer: Writer,
    title: Option<String>,
    /// The page marks its main content, and the walk is outside it.
    in_frame: bool,
}

impl Layout {
    fn is_unread(&self, element: &Element) -> bool {
        let role = element.attr("role").unwrap_or_default();
        let is_frame = matches!(element.name(), "header" | "footer")
            || matches!(role, "banner" | "contentinfo");
        let style = element.attr("style").map(|style| style.replace(' ', ""));
        matches!(
            element.name(),
            "head" | "script" | "style" | "template" | "noscript" | "nav" | "svg" | "iframe"
                | "button" | "select" | "del" | "s" | "strike" | "annotation" | "rt"
        ) || matches!(role, "navigation" | "search")
            || (is_frame && self.in_frame)
            || element.attr("hidden").is_some_and(|how| how != "until-found")
            || style.is_some_and(|style| style.contains("display:none"))
            // The link beside a heading, as MediaWiki and documentation generators add it.
            || element.classes().any(|class| matches!(class, "mw-editsection" | "headerlink"))
    }

    fn element(&mut self, element: ElementRef, depth: usize) {
        match element.value().name() {
            _ if self.is_unread(element.value()) => {}
            _ if depth > DEEPEST_LAID_OUT => self
                .writer
                .block(&element.text().collect::<Vec<_>>().join(" ")),
            "br" => self.writer.line_break(),
            "pre" => self.writer.lines(&element.text().collect::<String>()),
            "sup" => match self.words_in(element, depth) {
                note if note.starts_with('[') => {}
                raised => self.writer.superscript(&raised),
            },
            "table" if holds_data(element) => self.table(element, depth),
            name if tag::is_heading(name) => {
                let words = self.words_in(element, depth);
                self.writer.heading(&words);
                if name == "h1" && self.title.is_none() && !words.is_empty() {
                    self.title = Some(words);
                }
            }
            name if tag::is_block(name) || matches!(name, "td" | "th") => {
                self.writer.end_block();
                self.children(element, depth);
                self.writer.end_block();
            }
            _ => self.children(element, depth),
        }
    }

    fn children(&mut self, parent: ElementRef, depth: usize) {
        let in_frame = self.in_frame;
        self.in_frame &= !is_main(parent.value());
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.writer.words(text),
                (_, Some(element)) => self.element(element, depth + 1),
                _ => {}
            }
        }
        self.in_frame = in_frame;
    }

    fn words_in(&self, element: ElementRef, depth: usize) -> String {
        let mut inner = Self::default();
        inner.children(element, depth);
        one_line(&inner.writer.finish().text)
    }

    fn table(&mut self, table: ElementRef, depth: usize) {
        let mut rows = Vec::new();
        for part in table.child_elements() {
            if part.value().name() == "caption" {
                self.element(part, depth + 1);
                continue;
            }
            let in_head = part.value().name() == "thead";
            let is_read = |element: &ElementRef| !self.is_unread(element.value());
            let cell = |cell: ElementRef| {
                let is_header = in_head || cell.value().name() == "th";
                Cell::new(self.words_in(cell, depth + 1), is_header)
                    .spanning(cell.attr("colspan"), cell.attr("rowspan"))
            };
            let row = |row: ElementRef| row.child_elements().filter(is_read).map(cell).collect();
            rows.extend(part.child_elements().filter(is_read).map(row));
        }
        grid::write(&mut self.writer, rows);
    }
}

/// A table with headings, other tables or a single cell only arranges the page.
fn holds_data(table: ElementRef) -> bool {
    let mut cells = 0;
    for inner in table.descendent_elements().skip(1) {
        match inner.value().name() {
            "td" | "th" => cells += 1,
            name if name == "table" || tag::is_heading(name) => return false,
            _ => {}
        }
    }
    cells > 1 && table.attr("role") != Some("presentation")
}
