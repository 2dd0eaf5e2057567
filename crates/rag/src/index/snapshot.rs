//! The index at one moment. Queries read a snapshot, so an update never changes it under them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use kg_build::KnowledgeGraph;
use rustc_hash::FxHashMap;

use super::approximate::Approximate;
use super::entry::{Chunk, Entry};
use super::links::Links;
use super::postings::Postings;
use super::store::{Commit, Entries};
use crate::{Filter, Passage, Query};

/// Passages are numbered by document id and position, so the lower number wins a tie in any index
/// of the same documents.
pub(crate) struct Snapshot {
    pub(super) commit: u64,
    /// Ordered by id.
    pub entries: Vec<Arc<Entry>>,
    /// Each passage's place in `entries`.
    pub document_of: Vec<u32>,
    /// Each entry's first passage, and then the number of passages.
    first_passage: Vec<u32>,
    pub(super) passage_by_key: FxHashMap<u64, u32>,
    pub postings: Postings,
    pub graph: Arc<KnowledgeGraph>,
    /// Present once the index is too large for exact search.
    pub approximate: Option<Approximate>,
    links: OnceLock<Links>,
}

/// The documents that a filter lets through.
pub(crate) struct Allowed(Option<Vec<bool>>);

impl Allowed {
    pub fn is_everything(&self) -> bool {
        self.0.is_none()
    }

    pub fn document(&self, document: u32) -> bool {
        self.0
            .as_ref()
            .is_none_or(|allowed| allowed[document as usize])
    }
}

impl Snapshot {
    pub(super) fn new(
        commit: Commit,
        entries: Entries,
        graph: Arc<KnowledgeGraph>,
    ) -> tantivy::Result<Self> {
        let entries: Vec<Arc<Entry>> = entries.into_values().collect();
        let (mut document_of, mut first_passage, mut passage_by_key) =
            (Vec::new(), vec![0], FxHashMap::default());
        for (document, entry) in entries.iter().enumerate() {
            for chunk in 0..entry.chunks.len() {
                passage_by_key.insert(entry.key(chunk), document_of.len() as u32);
                document_of.push(document as u32);
            }
            first_passage.push(document_of.len() as u32);
        }
        let postings = Postings::new(&commit.segments, &passage_by_key, &document_of)?;
        Ok(Self {
            commit: commit.number,
            entries,
            document_of,
            first_passage,
            passage_by_key,
            postings,
            graph,
            approximate: None,
            links: OnceLock::new(),
        })
    }

    pub fn passage_count(&self) -> usize {
        self.document_of.len()
    }

    pub fn passages_of(&self, document: u32) -> Range<u32> {
        self.first_passage[document as usize]..self.first_passage[document as usize + 1]
    }

    pub fn chunk(&self, passage: u32) -> (&Entry, &Chunk) {
        let document = self.document_of[passage as usize] as usize;
        let entry = &self.entries[document];
        (
            entry,
            &entry.chunks[(passage - self.first_passage[document]) as usize],
        )
    }

    pub fn passage(&self, passage: u32) -> Arc<Passage> {
        let (entry, chunk) = self.chunk(passage);
        entry.passage(chunk)
    }

    pub fn find_document(&self, id: &str) -> Option<u32> {
        self.entries
            .binary_search_by(|entry| entry.id().cmp(id))
            .ok()
            .map(|at| at as u32)
    }

    /// The number of a passage that another retriever found.
    pub fn find_passage(&self, passage: &Passage) -> Option<u32> {
        let document = self.find_document(&passage.doc)?;
        let chunks = &self.entries[document as usize].chunks;
        let at = chunks
            .binary_search_by_key(&passage.range.start, |chunk| chunk.range.start)
            .ok()?;
        Some(self.first_passage[document as usize] + at as u32)
    }

    pub fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::new(self))
    }

    pub fn allowed(&self, filter: &Filter) -> Allowed {
        let verdicts = || {
            self.entries
                .iter()
                .map(|entry| filter.accepts(&entry.record.document.metadata))
                .collect()
        };
        Allowed((!filter.accepts_everything()).then(verdicts))
    }

    pub fn allows(&self, allowed: &Allowed, passage: u32) -> bool {
        allowed.document(self.document_of[passage as usize])
    }

    /// The passages that `query` asks for, best first, of `scored` in the order of their numbers.
    /// A score of minus infinity is never chosen.
    pub fn select(
        &self,
        query: &Query,
        scored: impl Iterator<Item = (u32, f32)>,
    ) -> Vec<(u32, f32)> {
        let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        let document = |passage: u32| self.document_of[passage as usize];
        let mut kept: Vec<(u32, f32)> = Vec::new();
        // Nothing at or below this can still be among the best.
        let mut floor = f32::NEG_INFINITY;
        for (passage, score) in scored {
            if score <= floor {
                continue;
            }
            match kept.last_mut() {
                Some(last) if query.one_per_document && document(last.0) == document(passage) => {
                    if score > last.1 {
                        *last = (passage, score);
                    }
                }
                _ => {
                    if kept.len() > query.top.saturating_mul(2).saturating_add(32) {
                        floor = kept.select_nth_unstable_by(query.top, order).1.1;
                        kept.truncate(query.top);
                    }
                    kept.push((passage, score));
                }
            }
        }
        kept.sort_unstable_by(order);
        kept.truncate(query.top);
        kept
    }
}
