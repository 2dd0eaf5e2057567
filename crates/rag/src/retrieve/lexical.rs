use rayon::prelude::*;

use crate::index::{Snapshot, TermScores};
use crate::{Explanation, Hit, Index, Query, Result, Retriever};

/// BM25 over English stems. A passage is scored with its title and heading, and half its score
/// comes from its whole document.
#[derive(Clone, Debug)]
pub struct LexicalRetriever {
    index: Index,
}

impl LexicalRetriever {
    /// Searches `index`.
    pub fn new(index: &Index) -> Self {
        Self {
            index: index.clone(),
        }
    }

    fn answer(&self, snapshot: &Snapshot, query: &Query) -> Result<Vec<Hit>> {
        query.check()?;
        let terms = self
            .index
            .score_terms(snapshot, query, &snapshot.allowed(&query.filter))?;
        let mut scores = sum(snapshot.passage_count(), &terms, |term| {
            &term.found.passages
        });
        let documents = sum(snapshot.entries.len(), &terms, |term| &term.found.documents);
        // A pass of its own, without a branch: whether a passage matches cannot be predicted.
        for (own, &document) in scores.iter_mut().zip(&snapshot.document_of) {
            let whole = *own + documents[document as usize];
            *own = std::hint::select_unpredictable(*own > 0.0, whole, f32::NEG_INFINITY);
        }
        let best = snapshot.select(query, (0..).zip(scores));
        let hits = best.into_iter().map(|(passage, score)| {
            let parts = explain(&terms, passage, snapshot.document_of[passage as usize]);
            Hit::new(
                snapshot.passage(passage),
                Explanation::new("BM25", score).with_parts(parts),
            )
        });
        Ok(hits.collect())
    }
}

fn sum(
    count: usize,
    terms: &[TermScores],
    list: impl Fn(&TermScores) -> &[(u32, f32)],
) -> Vec<f32> {
    let mut sums = vec![0.0; count];
    for term in terms {
        for &(number, score) in list(term) {
            sums[number as usize] += term.factor * score;
        }
    }
    sums
}

fn explain(terms: &[TermScores], passage: u32, document: u32) -> Vec<Explanation> {
    let scores = terms
        .iter()
        .map(|term| (term, term.in_passage(passage) + term.in_document(document)));
    scores
        .filter(|&(_, score)| score > 0.0)
        .map(|(term, score)| Explanation::new(&term.term, score))
        .collect()
}

impl Retriever for LexicalRetriever {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let snapshot = self.index.snapshot();
        queries
            .par_iter()
            .map(|query| self.answer(&snapshot, query))
            .collect()
    }
}
