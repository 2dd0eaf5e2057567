//! Markdown, with YAML front matter as metadata.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::Value;

use super::record::take_name;
use crate::grid::{self, Cell};
use crate::writer::{Writer, one_line};
use crate::{Document, Metadata, tag};

pub(super) fn read(source: &str) -> Document {
    let (mut metadata, body) = front_matter(source).unwrap_or((Metadata::new(), source));
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_GFM
        | Options::ENABLE_WIKILINKS;
    let mut layout = Layout::default();
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        layout.take(event, &body[range]);
    }
    layout.end_block();
    let aliases = match metadata.get("aliases").cloned().map(serde_json::from_value) {
        Some(Ok(aliases)) => metadata.remove("aliases").and(aliases),
        _ => None,
    };
    Document {
        // Site generators repeat a front matter `id` between folders, so it stays metadata.
        title: take_name(&mut metadata, &["title"]).or(layout.title),
        aliases: aliases.unwrap_or_default(),
        metadata,
        ..layout.writer.finish()
    }
}

/// The fields between two `---` lines at the top, and the rest. What is not a YAML mapping is text.
fn front_matter(source: &str) -> Option<(Metadata, &str)> {
    const LONGEST: usize = 64 << 10;
    let mut lines = source.trim_start().split_inclusive('\n');
    let opening = lines.next().filter(|line| line.trim_end() == "---")?;
    let rest = &source.trim_start()[opening.len()..];
    let mut end = 0;
    let closing = lines.find(|line| {
        let closes = matches!(line.trim_end(), "---" | "...");
        end += if closes { 0 } else { line.len() };
        closes
    })?;
    let yaml = rest.get(..end).filter(|yaml| yaml.len() <= LONGEST)?;
    match serde_norway::from_str(yaml).ok()? {
        Value::Object(fields) => Some((fields.into_iter().collect(), &rest[end + closing.len()..])),
        _ => None,
    }
}

#[derive(Default)]
struct Layout {
    writer: Writer,
    title: Option<String>,
    /// The inline text of the block or cell being read.
    inline: String,
    /// The source of the HTML block being read.
    html: String,
    rows: Vec<Vec<Cell>>,
    in_cell: bool,
    superscript: Option<usize>,
    /// How many images and struck-out passages are open. Neither is something the text asserts.
    unsaid: usize,
}

impl Layout {
    fn take(&mut self, event: Event, source: &str) {
        // Single tildes more often mark a subscript or an estimate than a deletion.
        let is_doubled = source.starts_with("~~");
        match event {
            Event::Start(Tag::Image { .. }) => self.unsaid += 1,
            Event::End(TagEnd::Image) => self.unsaid -= 1,
            Event::Start(Tag::Strikethrough) => self.unsaid += usize::from(is_doubled),
            Event::End(TagEnd::Strikethrough) => self.unsaid -= usize::from(is_doubled),
            _ if self.unsaid > 0 => {}
            Event::Text(text) | Event::Code(text) => self.inline.push_str(&text),
            Event::SoftBreak | Event::HardBreak => self.inline.push(' '),
            Event::Html(html) => self.html.push_str(&html),
            Event::InlineHtml(html) => self.inline_html(&html),
            Event::Start(Tag::TableHead | Tag::TableRow) => self.rows.push(Vec::new()),
            Event::Start(Tag::TableCell) => self.in_cell = true,
            Event::End(TagEnd::TableCell) => {
                self.in_cell = false;
                let cell = Cell::new(self.take_inline(), self.rows.len() == 1);
                if let Some(row) = self.rows.last_mut() {
                    row.push(cell);
                }
            }
            Event::End(TagEnd::Table) => {
                grid::write(&mut self.writer, std::mem::take(&mut self.rows))
            }
            Event::End(TagEnd::Heading(level)) => self.end_heading(level == HeadingLevel::H1),
            Event::End(TagEnd::CodeBlock) => {
                let code = self.take_inline();
                self.writer.lines(&code);
            }
            Event::End(TagEnd::HtmlBlock) => self.html_block(),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::Start(_) | Event::End(_) | Event::Rule => self.end_block(),
            _ => {}
        }
    }

    fn take_inline(&mut self) -> String {
        self.superscript = None;
        std::mem::take(&mut self.inline)
    }

    fn end_block(&mut self) {
        let text = self.take_inline();
        self.writer.block(&text);
    }

    fn end_heading(&mut self, is_title: bool) {
        let text = one_line(&self.take_inline());
        self.writer.heading(&text);
        if is_title && self.title.is_none() && !text.is_empty() {
            self.title = Some(text);
        }
    }

    fn inline_html(&mut self, html: &str) {
        match tag::Tag::parse(html) {
            Some(tag) => self.tag(&tag),
            None if html.starts_with("<!") => {}
            None => self.inline.push_str(html),
        }
    }

    fn tag(&mut self, tag: &tag::Tag) {
        match (tag.name.as_str(), tag.closing) {
            ("sup", false) => self.superscript = Some(self.inline.len()),
            ("sup", true) => tag::raise(&mut self.inline, self.superscript.take()),
            ("br" | "td" | "th", _) => self.inline.push(' '),
            (name, _) if self.in_cell && tag::is_block(name) => self.inline.push(' '),
            (name, true) if tag::is_heading(name) => self.end_heading(name == "h1"),
            (name, _) if tag::is_block(name) => self.end_block(),
            _ => {}
        }
    }

    fn html_block(&mut self) {
        let html = std::mem::take(&mut self.html);
        let mut rest = html.as_str();
        while let Some(start) = rest.find('<') {
            html_escape::decode_html_entities_to_string(&rest[..start], &mut self.inline);
            rest = &rest[start..];
            let past = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
            let length = match tag::Tag::parse(rest) {
                Some(tag) if !tag.closing && matches!(&*tag.name, "script" | "style") => {
                    past(&format!("</{}>", &rest[1..=tag.name.len()]))
                }
                Some(tag) => {
                    self.tag(&tag);
                    tag.len
                }
                None if rest.starts_with("<!--") => past("-->"),
                None => {
                    self.inline.push('<');
                    1
                }
            };
            rest = &rest[length..];
        }
        html_escape::decode_html_entities_to_string(rest, &mut self.inline);
        self.end_block();
    }
}
