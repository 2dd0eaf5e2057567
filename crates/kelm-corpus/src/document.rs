//! A document: its text, the user's metadata, and what a citation needs to point into it.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plain;

/// The user's own fields on a document, in a stable order.
pub type Metadata = BTreeMap<String, Value>;

/// One text and what is known about it. Every range counts bytes of [`text`](Self::text).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// Unique in its corpus, stable between runs, and readable in a citation.
    pub id: String,
    /// The title that the source gives, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Plain text. A blank line separates paragraphs, headings, list items and table rows.
    pub text: String,
    /// Every other field that the source gives.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
    /// Stretches under one heading and on one page, in order and without overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
    /// Links to other wiki pages, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// Other names of the document's subject, such as the titles that redirect to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Sentences that lost a template's content, in order. Take no fact from them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Range<usize>>,
}

/// A stretch of a document that lies under one heading and on one page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// The whole stretch, its heading included.
    pub range: Range<usize>,
    /// The nearest heading at or above the start of the stretch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// Where the heading itself stands. `None` when the stretch continues an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading_range: Option<Range<usize>>,
    /// The page, counted from 1, in formats that have pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
}

/// Words of a document that link to a wiki page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// The linked words.
    pub anchor: Range<usize>,
    /// The title of the page they lead to, which may be a redirect.
    pub target: String,
}

/// Where a byte of a document lies, in the terms of a citation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The page, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The nearest heading above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
}

impl Document {
    /// A document of plain text, kept byte for byte. A line such as `== History ==` is a heading.
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            id: id.into(),
            sections: plain::sections(&text),
            text,
            ..Self::default()
        }
    }

    /// Sets the title.
    #[must_use]
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Sets one metadata field.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// The page and heading at a byte of the text.
    pub fn locate(&self, byte: usize) -> Location {
        let next = self.sections.partition_point(|s| s.range.start <= byte);
        self.sections[..next]
            .last()
            .filter(|section| byte < section.range.end)
            .map_or_else(Location::default, |section| Location {
                page: section.page,
                heading: section.heading.clone(),
            })
    }

    /// The prose paragraphs in order, without headings and without white space at either end.
    pub fn paragraphs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let end = self.text.len();
        let mut from = 0;
        self.sections
            .iter()
            .filter_map(|section| section.heading_range.clone())
            .chain(std::iter::once(end..end))
            .flat_map(move |heading| {
                let start = from;
                from = from.max(heading.end);
                let prose = self.text.get(start..heading.start).unwrap_or_default();
                plain::paragraphs(prose).map(move |p| start + p.start..start + p.end)
            })
    }

    /// Whether a range touches one of the [`gaps`](Self::gaps).
    pub fn overlaps_gap(&self, range: Range<usize>) -> bool {
        let next = self.gaps.partition_point(|gap| gap.end <= range.start);
        self.gaps.get(next).is_some_and(|gap| gap.start < range.end)
    }
}
