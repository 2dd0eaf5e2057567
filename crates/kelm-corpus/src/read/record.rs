//! From rows of named fields, whatever the format, to documents.

use std::ops::Range;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Entry, Naming};
use crate::{Document, Error, Metadata, Result, SkipReason, plain};

/// The names that the text goes by, the preferred one first.
pub(super) const TEXT_FIELDS: [&str; 5] = ["text", "contents", "content", "page_content", "body"];
pub(super) const ID_FIELDS: [&str; 2] = ["id", "_id"];

/// The key of the first of `names` that `fields` has, in any letter case.
fn key_among(fields: &Metadata, names: &[&str]) -> Option<String> {
    names.iter().find_map(|&name| {
        let exact = fields.get_key_value(name).map(|(key, _)| key);
        let loose = || fields.keys().find(|k| k.trim().eq_ignore_ascii_case(name));
        exact.or_else(loose).cloned()
    })
}

/// Takes a string or a number as a name. Any other value stays in the metadata.
pub(super) fn take_name(fields: &mut Metadata, names: &[&str]) -> Option<String> {
    let key = key_among(fields, names)?;
    let name = match fields.get(&key)? {
        Value::String(name) => name.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        Value::Null => String::new(),
        _ => return None,
    };
    fields.remove(&key);
    Some(name).filter(|name| !name.is_empty())
}

/// Takes a list in the form that [`Document`] writes. One of another shape is the user's own.
fn take_list<T: DeserializeOwned>(fields: &mut Metadata, key: &str) -> Vec<T> {
    let list = fields
        .get(key)
        .and_then(|v| serde::Deserialize::deserialize(v).ok());
    let list: Vec<T> = list.unwrap_or_default();
    if !list.is_empty() {
        fields.remove(key);
    }
    list
}

fn document(mut fields: Metadata) -> Result<Document, String> {
    let text = match key_among(&fields, &TEXT_FIELDS).and_then(|key| fields.remove(&key)) {
        Some(Value::String(text)) => text,
        Some(Value::Null) => String::new(),
        Some(_) => return Err("the \"text\" field must be a string".into()),
        None => return Err("the row has no \"text\" field; add one or remove the row".into()),
    };
    let mut document = Document {
        id: take_name(&mut fields, &ID_FIELDS).unwrap_or_default(),
        title: take_name(&mut fields, &["title"]),
        sections: take_list(&mut fields, "sections"),
        links: take_list(&mut fields, "links"),
        aliases: take_list(&mut fields, "aliases"),
        gaps: take_list(&mut fields, "gaps"),
        metadata: fields,
        text,
    };
    if let Some(Value::Object(nested)) = document.metadata.get_mut("metadata") {
        let nested = std::mem::take(nested);
        document.metadata.remove("metadata");
        document.metadata.extend(nested);
    }
    if let Some(field) = misfit(&document) {
        return Err(format!(
            "the byte ranges in \"{field}\" do not fit the text; remove that field after editing the text"
        ));
    }
    if document.sections.is_empty() {
        document.sections = plain::sections(&document.text);
    }
    Ok(document)
}

/// The field whose ranges leave the text, split a character or are out of order.
fn misfit(document: &Document) -> Option<&'static str> {
    let fit = |ranges: &mut dyn Iterator<Item = &Range<usize>>| {
        let mut end = 0;
        for range in ranges {
            if range.start < end || document.text.get(range.clone()).is_none() {
                return false;
            }
            end = range.end;
        }
        true
    };
    let sections = document.sections.iter();
    let mut headings = sections.clone().filter_map(|s| s.heading_range.as_ref());
    if !fit(&mut sections.map(|s| &s.range)) || !fit(&mut headings) {
        Some("sections")
    } else if !fit(&mut document.links.iter().map(|link| &link.anchor)) {
        Some("links")
    } else {
        (!fit(&mut document.gaps.iter())).then_some("gaps")
    }
}

/// The entries of numbered rows, and at the end a note on those without text.
pub(super) struct Records<R> {
    rows: R,
    path: PathBuf,
    any_row: bool,
    empty: Vec<usize>,
}

impl<R> Records<R> {
    pub fn new(path: impl Into<PathBuf>, rows: R) -> Self {
        Self {
            rows,
            path: path.into(),
            any_row: false,
            empty: Vec::new(),
        }
    }
}

pub(super) fn has_text_field(fields: &Metadata) -> bool {
    key_among(fields, &TEXT_FIELDS).is_some()
}

impl<R: Iterator<Item = Result<(usize, Metadata)>>> Iterator for Records<R> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        for next in self.rows.by_ref() {
            self.any_row = true;
            let (row, fields) = match next {
                Ok(numbered) => numbered,
                Err(error) => return Some(Err(error)),
            };
            let mut document = match document(fields) {
                Ok(document) => document,
                Err(reason) => return Some(Err(Error::row(&self.path, row, reason))),
            };
            if document.text.trim().is_empty() {
                self.empty.push(row);
                if document.title.is_none() {
                    continue;
                }
            }
            let mut naming = Naming::Explicit;
            if document.id.is_empty() {
                naming = Naming::Suggested;
                document.id = document.title.clone().unwrap_or_default();
            }
            return Some(Ok(Entry::document(document, naming, Some(row))));
        }
        if !std::mem::replace(&mut self.any_row, true) {
            return Some(Ok(Entry::Skip(SkipReason::Empty)));
        }
        let empty = std::mem::take(&mut self.empty);
        (!empty.is_empty()).then(|| Ok(Entry::Skip(SkipReason::EmptyRows(empty))))
    }
}
