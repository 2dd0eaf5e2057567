//! One reader a format, and the choice between them.

#[cfg(feature = "formats")]
mod docx;
mod dump;
#[cfg(feature = "formats")]
mod html;
mod json;
mod markdown;
mod medquad;
#[cfg(feature = "formats")]
mod pdf;
mod record;
mod table;
mod xml;

use std::path::Path;
use std::sync::Arc;

use crate::inputs::InputFile;
use crate::redirects::Redirect;
use crate::{Document, Result, SkipReason};
use xml::Xml;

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
        "jsonl" | "ndjson" | "jsonlines" | "json" => Format::Json,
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
        Format::Json => json::open(path),
        Format::Table => table::open(path),
        Format::Xml => open_xml(path),
        #[cfg(feature = "formats")]
        Format::Html => whole(html::read(&text_of(path)?)?),
        #[cfg(feature = "formats")]
        Format::Docx => whole(docx::read(&bytes_of(path)?)?),
        #[cfg(feature = "formats")]
        Format::Pdf => {
            let (document, notes) = pdf::read(&bytes_of(path)?)?;
            let notes = notes.into_iter().map(|note| Ok(Entry::Skip(note)));
            Ok(Box::new(whole(document)?.chain(notes)))
        }
        #[cfg(not(feature = "formats"))]
        Format::Html | Format::Pdf | Format::Docx => Err(SkipReason::NeedsFormats),
    });
    entries.unwrap_or_else(|reason| listed(vec![Entry::Skip(reason)]))
}

fn open_xml(path: &Path) -> Result<Entries, SkipReason> {
    let mut xml = Xml::new(kelm_io::open_text(path)?);
    if xml.is_at_end()? {
        return Err(SkipReason::Empty);
    }
    let root = xml.enter()?.ok_or(SkipReason::Empty)?;
    let unsupported = SkipReason::Unsupported(format!("XML with the root <{}>", root.name()));
    match root.name() {
        "mediawiki" => Ok(Box::new(dump::Pages::new(path, xml).entries())),
        "Document" | "doc" | "DiseaseFile" => medquad::read(&xml.tree(root)?)
            .map(listed)
            .ok_or(unsupported),
        _ => Err(unsupported),
    }
}

/// The redirects of a file, if it is a dump. A damaged one is reported when it is read.
pub(crate) fn redirects(file: &InputFile) -> impl Iterator<Item = Redirect> {
    let open = || {
        let mut xml = Xml::new(kelm_io::open_text(&file.path).ok()?);
        let is_dump = xml.enter().ok()??.name() == "mediawiki";
        is_dump.then(|| dump::Pages::new(&file.path, xml).redirects())
    };
    let is_xml = matches!(format_of(file), Ok(Format::Xml));
    is_xml.then(open).flatten().into_iter().flatten()
}

fn listed(entries: Vec<Entry>) -> Entries {
    Box::new(entries.into_iter().map(Ok))
}

/// The entries of a file that is one document.
fn whole(document: Document) -> Result<Entries, SkipReason> {
    if document.text.trim().is_empty() {
        return Err(SkipReason::Empty);
    }
    let entry = Entry::document(document, Naming::Suggested, None);
    Ok(listed(vec![entry]))
}

/// The stated title, unless it is the first heading with the name of a site added.
#[cfg(feature = "formats")]
fn title(stated: Option<String>, heading: Option<String>) -> Option<String> {
    let is_core = |heading: &String| {
        let mut parts = stated
            .iter()
            .flat_map(|title| title.split(['|', '–', '—', '·']));
        stated.is_none() || parts.any(|part| part.split(" - ").any(|p| p.trim() == heading))
    };
    heading.filter(is_core).or(stated)
}

/// The text of a file, with a line feed for every kind of line end.
fn text_of(path: &Path) -> Result<String, SkipReason> {
    let text = kelm_io::read_text(path)?;
    if text.contains('\r') {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    Ok(text)
}

#[cfg(feature = "formats")]
fn bytes_of(path: &Path) -> Result<Vec<u8>, SkipReason> {
    use std::io::Read;

    const LARGEST: usize = 1 << 30;
    let mut bytes = Vec::new();
    kelm_io::open(path)?
        .take(LARGEST as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| kelm_io::Error::reading(path, cause))?;
    match bytes.len() {
        0 => Err(SkipReason::Empty),
        1..=LARGEST => Ok(bytes),
        _ => Err(SkipReason::unreadable("it is over 1 GiB; split it")),
    }
}
