//! One reader a format, and the choice between them.

mod json;
mod markdown;
mod record;
mod table;

use std::path::Path;
use std::sync::Arc;

use crate::inputs::InputFile;
use crate::redirects::Redirect;
use crate::{Document, Result, SkipReason};

/// What a reader finds in a file.
pub(crate) enum Entry {
    Document(Box<Draft>),
    Redirect(Redirect),
    Skip(SkipReason),
}

pub(crate) type Entries = Box<dyn Iterator<Item = Result<Entry>> + Send>;

/// A document whose id is not yet known to be unique.
pub(crate) struct Draft {
    pub document: Document,
    pub naming: Naming,
    /// Its place in a file of many documents.
    pub row: Option<usize>,
    /// The wiki whose redirects give it aliases.
    pub wiki: Option<Arc<str>>,
}

#[derive(PartialEq)]
pub(crate) enum Naming {
    /// The user chose the id.
    Explicit,
    /// The id gives way to the file's name and the row if it is empty or taken.
    Suggested,
}

impl Entry {
    fn document(document: Document, naming: Naming, row: Option<usize>) -> Self {
        Self::Document(Box::new(Draft {
            document,
            naming,
            row,
            wiki: None,
        }))
    }
}

enum Format {
    Text,
    Markdown,
    JsonLines,
    Json,
    Table,
    Xml,
    Html,
    Pdf,
    Docx,
}

fn format_of(file: &InputFile) -> Result<Format, SkipReason> {
    let extension = kelm_io::extension(&file.path);
    let unsupported = || SkipReason::Unsupported(format!(".{extension}"));
    Ok(match extension.as_str() {
        "" | "txt" | "text" | "rst" | "adoc" => Format::Text,
        "md" | "markdown" | "mdown" | "mkd" | "mdx" => Format::Markdown,
        "jsonl" | "ndjson" | "jsonlines" => Format::JsonLines,
        "json" => Format::Json,
        "csv" | "tsv" | "tab" => Format::Table,
        "html" | "htm" | "xhtml" => Format::Html,
        "pdf" => Format::Pdf,
        "docx" | "docm" => Format::Docx,
        // The parts of a large dump are named `….xml-p1p41242.bz2`.
        xml if xml == "xml" || xml.starts_with("xml-") => Format::Xml,
        "doc" | "rtf" | "odt" | "xls" | "xlsx" | "ods" | "ppt" | "pptx" | "epub" | "ps" | "svg"
        | "mht" | "mhtml" => return Err(unsupported()),
        "zip" | "tar" | "tgz" | "xz" | "zst" | "7z" => {
            return Err(SkipReason::unreadable("it is an archive; unpack it"));
        }
        _ if file.named => Format::Text,
        _ => return Err(unsupported()),
    })
}

/// Reads a file of one document at once, and opens a file of many for streaming.
pub(crate) fn open(file: &InputFile) -> Entries {
    let path = &file.path;
    let entries = format_of(file).and_then(|format| match format {
        Format::Text => whole(Document::new("", text_of(path)?)),
        Format::Markdown => whole(markdown::read(&text_of(path)?)),
        Format::JsonLines => json::lines(path),
        Format::Json => json::any(path),
        Format::Table => table::open(path),
        Format::Xml | Format::Html | Format::Pdf | Format::Docx => Err(SkipReason::NeedsFormats),
    });
    entries.unwrap_or_else(|reason| listed(vec![Entry::Skip(reason)]))
}

/// The redirects of a file, if it is a dump. A damaged one is reported when it is read.
pub(crate) fn redirects(_file: &InputFile) -> impl Iterator<Item = Redirect> {
    std::iter::empty()
}

fn listed(entries: Vec<Entry>) -> Entries {
    Box::new(entries.into_iter().map(Ok))
}

/// The entries of a file that is one document.
fn whole(document: Document) -> Result<Entries, SkipReason> {
    if document.text.trim().is_empty() {
        return Err(SkipReason::Empty);
    }
    let naming = match document.id.as_str() {
        "" => Naming::Suggested,
        _ => Naming::Explicit,
    };
    Ok(listed(vec![Entry::document(document, naming, None)]))
}

fn text_of(path: &Path) -> Result<String, SkipReason> {
    Ok(unix_lines(kelm_io::read_text(path)?))
}

fn unix_lines(text: String) -> String {
    if text.contains('\r') {
        return text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text
}
