//! All that the index keeps of one document.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use kg_build::{Document, DocumentRecord, Reference, Statement};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::chunk;
use crate::{Passage, PassageFact, text};

/// A document with its passages and their vectors. This is the stored form: a change to it or to
/// [`DocumentRecord`] needs a new format version.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Tells whether the document has changed.
    pub fingerprint: u128,
    pub record: Arc<DocumentRecord>,
    pub chunks: Vec<Chunk>,
}

/// One passage of an entry.
#[derive(Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub range: Range<usize>,
    /// Of unit length; empty in an index without an embedder.
    pub vector: Vec<f32>,
    /// Built when it is first a hit.
    #[serde(skip)]
    passage: OnceLock<Arc<Passage>>,
}

impl Chunk {
    pub fn new(range: Range<usize>) -> Self {
        Self {
            range,
            vector: Vec::new(),
            passage: OnceLock::new(),
        }
    }
}

impl Entry {
    pub fn new(record: Arc<DocumentRecord>, passage_words: usize) -> Self {
        let chunks = chunk::passages(&record, passage_words).into_iter();
        Self {
            fingerprint: fingerprint(&record.document),
            chunks: chunks.map(Chunk::new).collect(),
            record,
        }
    }

    pub fn id(&self) -> &str {
        self.record.id()
    }

    /// Names a passage in the lexical and the approximate index.
    pub fn key(&self, chunk: usize) -> u64 {
        xxh3_64_with_seed(&self.fingerprint.to_le_bytes(), chunk as u64)
    }

    pub fn text(&self, chunk: &Chunk) -> &str {
        self.record
            .document
            .text
            .get(chunk.range.clone())
            .unwrap_or_default()
    }

    /// What the embedder reads.
    pub fn titled_text(&self, chunk: &Chunk) -> String {
        let document = &self.record.document;
        text::titled(
            document.title.as_deref(),
            document.locate(chunk.range.start).heading.as_deref(),
            self.text(chunk),
        )
    }

    /// What the lexical index reads: also the names that the passage's pronouns stand for.
    pub fn searchable_text(&self, chunk: &Chunk) -> String {
        let mut text = self.titled_text(chunk);
        let mentions = self.record.mentions_within(chunk.range.clone()).iter();
        for mention in mentions.filter(|mention| mention.reference != Reference::Name) {
            text.push(' ');
            text.push_str(self.name(mention.term));
        }
        text
    }

    pub fn name(&self, term: u32) -> &str {
        self.record
            .terms
            .get(term as usize)
            .map_or("", |term| &term.name)
    }

    /// The numbers of the sentences that `range` touches.
    pub fn sentences_in(&self, range: &Range<usize>) -> Range<usize> {
        let sentences = &self.record.sentences;
        let first = sentences.partition_point(|sentence| sentence.end <= range.start);
        first
            ..sentences
                .partition_point(|sentence| sentence.start < range.end)
                .max(first)
    }

    /// The statements of the sentences with these numbers.
    pub fn statements_in(&self, sentences: Range<usize>) -> &[Statement] {
        let statements = &self.record.statements;
        let before = |sentence| {
            statements.partition_point(|statement| (statement.sentence as usize) < sentence)
        };
        statements
            .get(before(sentences.start)..before(sentences.end))
            .unwrap_or_default()
    }

    pub fn passage(&self, chunk: &Chunk) -> Arc<Passage> {
        Arc::clone(
            chunk
                .passage
                .get_or_init(|| Arc::new(self.excerpt(chunk.range.clone()))),
        )
    }

    /// The passage at any range of the document.
    pub fn excerpt(&self, range: Range<usize>) -> Passage {
        let (record, numbers) = (&self.record, self.sentences_in(&range));
        let document = &record.document;
        let sentence = |number: usize| {
            let whole = record.sentences.get(number).unwrap_or(&range);
            whole.start.max(range.start)..whole.end.min(range.end)
        };
        let facts = self
            .statements_in(numbers.clone())
            .iter()
            .map(|statement| PassageFact {
                sentence: sentence(statement.sentence as usize),
                subject: self.name(statement.subject).to_owned(),
                relation: statement.relation.clone(),
                object: self.name(statement.object).to_owned(),
                negated: statement.modality.negated,
                asserted: statement.modality.is_asserted(),
                text: statement.wording.sentence(),
            });
        Passage {
            doc: document.id.clone(),
            title: document.title.clone(),
            text: document
                .text
                .get(range.clone())
                .unwrap_or_default()
                .to_owned(),
            location: document.locate(range.start),
            metadata: document.metadata.clone(),
            facts: facts.collect(),
            sentences: numbers.map(sentence).collect(),
            range,
        }
    }
}

/// A hash of all that a document holds.
pub(super) fn fingerprint(document: &Document) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(&serde_json::to_vec(document).unwrap_or_default());
    hasher.digest128()
}

/// The record of a document that is not parsed: sentences, and no facts.
pub(super) fn plain_record(document: Document) -> DocumentRecord {
    let sentences = document.paragraphs().flat_map(|paragraph| {
        let start = paragraph.start;
        text::sentences(&document.text[paragraph])
            .map(move |sentence| start + sentence.start..start + sentence.end)
    });
    DocumentRecord {
        sentences: sentences.collect(),
        document,
        ..DocumentRecord::default()
    }
}
