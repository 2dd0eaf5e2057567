//! BM25 over tantivy's posting lists.
//!
//! Scoring is done here because tantivy's statistics count deleted and filtered-out rows until a
//! merge: scores would depend on an index's history, and on documents that a query may not see.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use tantivy::schema::IndexRecordOption;
use tantivy::{InvertedIndexReader, SegmentReader, Term};

use super::snapshot::{Allowed, Snapshot};
use super::store::{BODY, KEY_NAME};
use crate::{Query, text};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// The share of a passage's score that its whole document earns, since a question's words are
/// often spread over neighbouring passages.
const DOCUMENT_SHARE: f32 = 0.5;

/// A term in this many passages is common enough to be asked for again, and slow to score.
const REMEMBERED_FROM: usize = 128;

const NO_PASSAGE: u32 = u32::MAX;

pub(crate) struct Postings {
    /// Each segment's terms, and the passage of each of its rows.
    segments: Vec<(Arc<InvertedIndexReader>, Vec<u32>)>,
    passage_lengths: Vec<f32>,
    document_lengths: Vec<f32>,
    total_length: f64,
    /// The common terms that unfiltered queries have had.
    remembered: RwLock<FxHashMap<String, Arc<Occurrences>>>,
}

/// A term's scores in the passages and documents that have it, by number.
pub(crate) struct Occurrences {
    pub rarity: f32,
    pub passages: Vec<(u32, f32)>,
    pub documents: Vec<(u32, f32)>,
}

/// One term of a query.
pub(crate) struct TermScores {
    pub term: String,
    /// What its scores are multiplied by in this query.
    pub factor: f32,
    pub found: Arc<Occurrences>,
}

impl TermScores {
    /// Its rarity, times its weight in the query.
    pub fn weight(&self) -> f32 {
        self.factor * self.found.rarity
    }

    pub fn in_passage(&self, passage: u32) -> f32 {
        self.factor * look_up(&self.found.passages, passage)
    }

    pub fn in_document(&self, document: u32) -> f32 {
        self.factor * look_up(&self.found.documents, document)
    }
}

fn look_up(scores: &[(u32, f32)], number: u32) -> f32 {
    scores
        .binary_search_by_key(&number, |&(at, _)| at)
        .map_or(0.0, |at| scores[at].1)
}

impl Postings {
    pub(super) fn new(
        segments: &[SegmentReader],
        passage_by_key: &FxHashMap<u64, u32>,
        document_of: &[u32],
    ) -> tantivy::Result<Self> {
        let mut passage_lengths = vec![0.0; document_of.len()];
        let mut opened = Vec::new();
        for segment in segments {
            let mut passages = vec![NO_PASSAGE; segment.max_doc() as usize];
            let (keys, lengths) = (
                segment.fast_fields().u64(KEY_NAME)?,
                segment.get_fieldnorms_reader(BODY)?,
            );
            for row in segment.doc_ids_alive() {
                if let Some(&passage) = keys.first(row).and_then(|key| passage_by_key.get(&key)) {
                    passages[row as usize] = passage;
                    passage_lengths[passage as usize] = lengths.fieldnorm(row) as f32;
                }
            }
            opened.push((segment.inverted_index(BODY)?, passages));
        }
        let mut document_lengths =
            vec![0.0; document_of.last().map_or(0, |&last| last as usize + 1)];
        for (&document, length) in document_of.iter().zip(&passage_lengths) {
            document_lengths[document as usize] += length;
        }
        let total_length = document_lengths
            .iter()
            .map(|&length| f64::from(length))
            .sum();
        Ok(Self {
            segments: opened,
            passage_lengths,
            document_lengths,
            total_length,
            remembered: RwLock::default(),
        })
    }

    /// What `score` gives for `term` among all documents.
    fn remember(
        &self,
        term: &str,
        score: impl FnOnce() -> std::io::Result<Arc<Occurrences>>,
    ) -> std::io::Result<Arc<Occurrences>> {
        let known = self
            .remembered
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(term)
            .cloned();
        if let Some(known) = known {
            return Ok(known);
        }
        let found = score()?;
        if found.passages.len() >= REMEMBERED_FROM {
            let mut remembered = self
                .remembered
                .write()
                .unwrap_or_else(PoisonError::into_inner);
            remembered.insert(term.to_owned(), Arc::clone(&found));
        }
        Ok(found)
    }

    /// How often each passage has `term`, by passage number.
    fn counts(&self, term: &str) -> std::io::Result<Vec<(u32, f32)>> {
        let term = Term::from_field_text(BODY, term);
        let mut counts = Vec::new();
        for (terms, passages) in &self.segments {
            let Some(mut blocks) =
                terms.read_block_postings(&term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            counts.reserve(blocks.doc_freq() as usize);
            while !blocks.docs().is_empty() {
                let rows = blocks.docs().iter().zip(blocks.freqs());
                let found = rows.map(|(&row, &count)| (passages[row as usize], count as f32));
                counts.extend(found.filter(|&(passage, _)| passage != NO_PASSAGE));
                blocks.advance();
            }
        }
        // The stable sort merges the runs that the segments give.
        counts.sort_by_key(|&(passage, _)| passage);
        Ok(counts)
    }
}

/// The distinct terms of a query with their weights; an expansion never adds to the user's own.
fn weighted_terms(query: &Query) -> Vec<(String, f32)> {
    let own = std::iter::once((query.text.as_str(), 1.0));
    let texts = own.chain(
        query
            .expansions
            .iter()
            .map(|expansion| (expansion.text.as_str(), expansion.weight)),
    );
    let mut terms: Vec<(String, f32)> = Vec::new();
    for (text, weight) in texts.filter(|&(_, weight)| weight > 0.0) {
        text::for_each_term(text, |token| terms.push((token.text.clone(), weight)));
    }
    terms.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    terms.dedup_by(|later, first| {
        let same = later.0 == first.0;
        // A word that the user repeats matters more to them.
        if same && later.1 == 1.0 {
            first.1 += 1.0;
        }
        same
    });
    terms
}

impl Snapshot {
    /// Scores each term of `query`, as if the index held only the allowed documents.
    pub fn score_terms(
        &self,
        query: &Query,
        allowed: &Allowed,
    ) -> std::io::Result<Vec<TermScores>> {
        let postings = &self.postings;
        let (mut passages, mut documents, mut length) = (
            self.passage_count(),
            self.entries.len(),
            postings.total_length,
        );
        if !allowed.is_everything() {
            for document in
                (0..self.entries.len() as u32).filter(|&document| !allowed.document(document))
            {
                passages -= self.passages_of(document).len();
                documents -= 1;
                length -= f64::from(postings.document_lengths[document as usize]);
            }
        }
        let score = |term: &str| {
            let mut in_passages = postings.counts(term)?;
            if !allowed.is_everything() {
                in_passages.retain(|&(passage, _)| self.allows(allowed, passage));
            }
            let document = |&(passage, _): &(u32, f32)| self.document_of[passage as usize];
            let runs = in_passages.chunk_by(|a, b| document(a) == document(b));
            let mut in_documents: Vec<_> = runs
                .map(|run| (document(&run[0]), run.iter().map(|(_, count)| count).sum()))
                .collect();
            bm25(
                &mut in_documents,
                &postings.document_lengths,
                documents,
                length,
                DOCUMENT_SHARE,
            );
            let rarity = bm25(
                &mut in_passages,
                &postings.passage_lengths,
                passages,
                length,
                1.0 - DOCUMENT_SHARE,
            );
            Ok(Arc::new(Occurrences {
                rarity,
                passages: in_passages,
                documents: in_documents,
            }))
        };
        let scores = weighted_terms(query).into_iter().map(|(term, factor)| {
            let found = match allowed.is_everything() {
                true => postings.remember(&term, || score(&term))?,
                false => score(&term)?,
            };
            Ok(TermScores {
                term,
                factor,
                found,
            })
        });
        scores.collect()
    }
}

/// Turns counts into scores, among `texts` texts of `total_length` terms, and returns the rarity.
fn bm25(
    counts: &mut [(u32, f32)],
    lengths: &[f32],
    texts: usize,
    total_length: f64,
    weight: f32,
) -> f32 {
    let found = counts.len() as f32;
    let rarity = (1.0 + (texts as f32 - found + 0.5) / (found + 0.5)).ln();
    let per_term = K1 * B * (texts as f64 / total_length) as f32;
    for (number, count) in counts {
        *count = weight * rarity * (K1 + 1.0) * *count
            / (*count + K1 * (1.0 - B) + per_term * lengths[*number as usize]);
    }
    rarity
}
