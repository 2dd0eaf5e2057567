//! The piece of a document that retrieval returns.

use std::ops::Range;

use kg_build::{Location, Metadata};
use serde::Serialize;

/// A few whole sentences of one document. Every range counts bytes of the document's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Passage {
    /// The document's id.
    pub doc: String,
    /// The document's title.
    pub title: Option<String>,
    /// Where the passage lies.
    pub range: Range<usize>,
    /// The document's text in that range.
    pub text: String,
    /// The page and heading of its start.
    pub location: Location,
    /// The document's metadata.
    pub metadata: Metadata,
    /// Its sentences, in order.
    pub sentences: Vec<Range<usize>>,
    /// What its sentences state, if the index has a graph.
    pub facts: Vec<PassageFact>,
}

/// A fact as one sentence of a passage states it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PassageFact {
    /// The sentence.
    pub sentence: Range<usize>,
    /// The subject, with a pronoun replaced by what it stands for.
    pub subject: String,
    /// The relation in its normalised form, which leaves out negation and hedges.
    pub relation: String,
    /// The object.
    pub object: String,
    /// Whether the sentence denies it.
    pub negated: bool,
    /// Whether the sentence states it as true: not negated, hedged, conditional or reported.
    pub asserted: bool,
    /// The fact as a sentence, which keeps any negation, hedge or attribution. Show this.
    pub text: String,
}

impl Passage {
    /// A whole short document as one passage, for retrievers written outside this crate.
    pub fn new(doc: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let sentences = crate::text::sentences(&text).collect();
        Self {
            doc: doc.into(),
            range: 0..text.len(),
            text,
            sentences,
            ..Self::default()
        }
    }

    /// The words at `range` of the document; empty unless the range lies in the passage.
    pub fn text_at(&self, range: &Range<usize>) -> &str {
        let start = range.start.checked_sub(self.range.start);
        start
            .and_then(|start| self.text.get(start..start + range.len()))
            .unwrap_or_default()
    }

    /// The facts of one of its sentences.
    pub fn facts_of<'a>(
        &'a self,
        sentence: &'a Range<usize>,
    ) -> impl Iterator<Item = &'a PassageFact> {
        self.facts
            .iter()
            .filter(move |fact| fact.sentence == *sentence)
    }

    /// The text after its title and heading, which often name what the sentences are about.
    pub fn titled_text(&self) -> String {
        crate::text::titled(
            self.title.as_deref(),
            self.location.heading.as_deref(),
            &self.text,
        )
    }

    /// Its document, heading and page, for people.
    pub fn citation(&self) -> String {
        crate::text::citation(&self.doc, &self.location)
    }

    /// What identifies the passage and orders equal scores.
    pub(crate) fn key(&self) -> (&str, usize) {
        (&self.doc, self.range.start)
    }
}
