//! Word documents, as they read with all tracked changes accepted.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Cursor};

use zip::ZipArchive;
use zip::result::ZipError;

use super::xml::{Element, Xml};
use crate::grid::{self, Cell};
use crate::writer::{Writer, one_line};
use crate::{Document, SkipReason};

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// How an Office compound file begins: an old `.doc`, or the wrapper of an encrypted document.
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";

pub(super) fn read(bytes: &[u8]) -> Result<Document, SkipReason> {
    if bytes.starts_with(COMPOUND_FILE) {
        let stream: Vec<u8> = "EncryptedPackage".bytes().flat_map(|b| [b, 0]).collect();
        return Err(match memchr::memmem::find(bytes, &stream) {
            Some(_) => SkipReason::Encrypted,
            None => SkipReason::Unsupported("the old .doc format".into()),
        });
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let styles = part(&mut archive, "word/styles.xml")?;
    let mut layout = Layout {
        roles: styles.as_ref().map(roles).unwrap_or_default(),
        ..Layout::default()
    };
    let relations = part(&mut archive, "_rels/.rels")?;
    let main = relations
        .iter()
        .flat_map(|list| &list.children)
        .find_map(|relation| {
            let is_main = relation.attribute("Type")?.ends_with("/officeDocument");
            relation.attribute("Target").filter(|_| is_main)
        });
    let main = main
        .as_deref()
        .map_or("word/document.xml", |m| m.trim_start_matches('/'));
    layout.body(BufReader::new(archive.by_name(main).map_err(unreadable)?))?;
    for (name, heading) in [
        ("word/footnotes.xml", "Footnotes"),
        ("word/endnotes.xml", "Endnotes"),
    ] {
        let notes = part(&mut archive, name)?
            .map(|list| list.children)
            .unwrap_or_default();
        if notes.iter().any(|note| !words_in(note).is_empty()) {
            layout.writer.heading(heading);
            notes.iter().for_each(|note| layout.element(note));
        }
    }

    let mut document = layout.writer.finish();
    let properties = part(&mut archive, "docProps/core.xml")?;
    let property = |name| properties.as_ref()?.field(name).map(str::to_owned);
    document.title = layout.title.or(property("title")).or(layout.first_heading);
    for (key, name) in [
        ("author", "creator"),
        ("subject", "subject"),
        ("keywords", "keywords"),
    ] {
        document
            .metadata
            .extend(property(name).map(|value| (key.into(), value.into())));
    }
    Ok(document)
}

fn unreadable(cause: ZipError) -> SkipReason {
    match cause {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => SkipReason::Encrypted,
        other => SkipReason::unreadable(format!("it is not a whole Word document ({other})")),
    }
}

fn part(archive: &mut Archive, name: &str) -> Result<Option<Element>, SkipReason> {
    match archive.by_name(name) {
        Ok(file) => Ok(Xml::new(BufReader::new(file)).next_tree()?),
        Err(ZipError::FileNotFound) => Ok(None),
        Err(cause) => Err(unreadable(cause)),
    }
}

/// The `val` of a property, such as the style of a paragraph.
fn value(properties: Option<&Element>, name: &str) -> Option<String> {
    properties?.child(name)?.attribute("val")
}

fn is_on(properties: Option<&Element>, name: &str) -> bool {
    let is_off = matches!(
        value(properties, name).as_deref(),
        Some("0" | "false" | "off")
    );
    properties.is_some_and(|p| p.child(name).is_some()) && !is_off
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Title,
    Heading,
    Contents,
    Body,
}

fn outline_role(properties: Option<&Element>) -> Option<Role> {
    let level = value(properties, "outlineLvl")?;
    Some(if level == "9" {
        Role::Body
    } else {
        Role::Heading
    })
}

/// Word translates a style's id but keeps its built-in name in English.
fn named_role(name: &str) -> Option<Role> {
    match name
        .to_lowercase()
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ')
    {
        "title" => Some(Role::Title),
        "heading" => Some(Role::Heading),
        "toc" => Some(Role::Contents),
        _ => None,
    }
}

fn roles(styles: &Element) -> HashMap<String, Role> {
    let by_id: HashMap<String, &Element> = (styles.all("style"))
        .filter_map(|style| Some((style.attribute("styleId")?, style)))
        .collect();
    let role = |style: &Element| {
        let base = |style: &&Element| by_id.get(&value(Some(style), "basedOn")?).copied();
        std::iter::successors(Some(style), base)
            .take(16)
            .find_map(|style| {
                let name = value(Some(style), "name").unwrap_or_default();
                named_role(&name).or_else(|| outline_role(style.child("pPr")))
            })
    };
    (by_id.iter())
        .filter_map(|(id, style)| Some((id.clone(), role(style)?)))
        .collect()
}

#[derive(Default)]
struct Layout {
    writer: Writer,
    roles: HashMap<String, Role>,
    title: Option<String>,
    first_heading: Option<String>,
}

impl Layout {
    fn body(&mut self, source: impl BufRead) -> Result<(), SkipReason> {
        let mut xml = Xml::new(source);
        xml.enter()?;
        while let Some(element) = xml.enter()? {
            if element.name() != "body" {
                xml.tree(element)?;
                continue;
            }
            while let Some(block) = xml.next_tree()? {
                self.element(&block);
                if self.writer.len() > kelm_io::MAX_LINE_BYTES {
                    return Err(SkipReason::unreadable(
                        "it holds over 256 MiB of text; split it",
                    ));
                }
            }
        }
        Ok(())
    }

    fn element(&mut self, element: &Element) {
        match element.name() {
            "p" => self.paragraph(element),
            "tbl" => self.table(element),
            "r" => self.run(element),
            "t" => self.writer.words(&element.text),
            "tab" | "ptab" => self.writer.words(" "),
            "br" | "cr" => self.writer.line_break(),
            "noBreakHyphen" => self.writer.words("-"),
            // Properties, deleted text, the second copy of a drawing, and text boxes.
            "pPr" | "del" | "moveFrom" | "Fallback" | "txbxContent" => {}
            _ => self.children(element),
        }
    }

    fn children(&mut self, element: &Element) {
        element
            .children
            .iter()
            .for_each(|child| self.element(child));
    }

    fn run(&mut self, run: &Element) {
        let properties = run.child("rPr");
        if ["vanish", "strike", "dstrike"]
            .iter()
            .any(|name| is_on(properties, name))
        {
            return;
        }
        match value(properties, "vertAlign").as_deref() {
            Some("superscript") => self.writer.superscript(&words_in(run)),
            _ => self.children(run),
        }
    }

    fn paragraph(&mut self, paragraph: &Element) {
        let properties = paragraph.child("pPr");
        let styled = value(properties, "pStyle").and_then(|style| {
            self.roles
                .get(&style)
                .copied()
                .or_else(|| named_role(&style))
        });
        match outline_role(properties).or(styled).unwrap_or(Role::Body) {
            Role::Contents => {}
            Role::Body => {
                self.writer.end_block();
                self.children(paragraph);
                self.writer.end_block();
            }
            role => {
                let words = words_in(paragraph);
                let is_first = self.writer.len() == 0;
                self.writer.heading(&words);
                let words = Some(words).filter(|words| !words.is_empty());
                match role {
                    Role::Title if self.title.is_none() => self.title = words,
                    _ if is_first => self.first_heading = words,
                    _ => {}
                }
            }
        }
        self.text_boxes(paragraph);
    }

    /// A text box is anchored in the middle of a sentence, so it is read after the paragraph.
    fn text_boxes(&mut self, element: &Element) {
        match element.name() {
            "txbxContent" => self.children(element),
            "del" | "moveFrom" | "Fallback" => {}
            _ => element
                .children
                .iter()
                .for_each(|child| self.text_boxes(child)),
        }
    }

    fn table(&mut self, table: &Element) {
        let mut rows: Vec<Vec<Cell>> = Vec::new();
        // For each column, the row and cell that a merged cell below would continue.
        let mut above: HashMap<usize, (usize, usize)> = HashMap::new();
        for row in parts(table, "tr") {
            let cells = parts(row, "tc");
            // With two columns, a plain first row is as likely a name and its value.
            let is_header = is_on(row.child("trPr"), "tblHeader")
                || (rows.is_empty() && (cells.len() > 2 || is_bold(row)));
            let mut placed = Vec::new();
            let mut column = 0_usize;
            for cell in cells {
                let properties = cell.child("tcPr");
                let span = value(properties, "gridSpan");
                let continues = is_on(properties, "vMerge")
                    && value(properties, "vMerge").as_deref() != Some("restart");
                let merged = above.get(&column).filter(|_| continues);
                match merged.and_then(|&(row, cell)| rows.get_mut(row)?.get_mut(cell)) {
                    Some(merged) => merged.rows += 1,
                    None => {
                        above.insert(column, (rows.len(), placed.len()));
                        placed.push(
                            Cell::new(words_in(cell), is_header).spanning(span.as_deref(), None),
                        );
                    }
                }
                column = column.saturating_add(span.and_then(|n| n.parse().ok()).unwrap_or(1));
            }
            rows.push(placed);
        }
        grid::write(&mut self.writer, rows);
    }
}

fn words_in(element: &Element) -> String {
    let mut inner = Layout::default();
    inner.children(element);
    one_line(&inner.writer.finish().text)
}

/// The rows of a table or the cells of a row, also where content controls wrap them.
fn parts<'a>(parent: &'a Element, name: &str) -> Vec<&'a Element> {
    let found = |child: &'a Element| match child.name() {
        "sdt" | "sdtContent" | "customXml" => parts(child, name),
        other if other == name => vec![child],
        _ => Vec::new(),
    };
    parent.children.iter().flat_map(found).collect()
}

fn is_bold(element: &Element) -> bool {
    match element.name() {
        "r" => element.field("t").is_none() || is_on(element.child("rPr"), "b"),
        _ => element.children.iter().all(is_bold),
    }
}
