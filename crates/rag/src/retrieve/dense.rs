use std::sync::Arc;

use kelm_lm::Embedder;
use rayon::prelude::*;

use crate::index::{Snapshot, embed};
use crate::{Error, Explanation, Hit, Index, Query, Result, Retriever};

/// Ranks passages by the cosine of their vector and the query's.
///
/// The search is exact unless more passages pass the filter than
/// [`IndexBuilder::with_exact_up_to`](crate::IndexBuilder::with_exact_up_to) allows.
#[derive(Clone)]
pub struct DenseRetriever {
    index: Index,
    embedder: Arc<dyn Embedder>,
}

impl DenseRetriever {
    /// Searches `index`, which must have an embedder.
    pub fn new(index: &Index) -> Result<Self> {
        let embedder = index.embedder().ok_or(Error::MissingPart {
            part: "vectors; build it with an embedding model",
        })?;
        Ok(Self {
            index: index.clone(),
            embedder: Arc::clone(embedder),
        })
    }

    /// The vector of each query, drawn towards that of its expansions by their weight.
    fn vectors(&self, queries: &[Query]) -> Result<Vec<Vec<f32>>> {
        let related = |query: &Query| {
            query
                .expansions
                .iter()
                .map(|e| e.text.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let expanded: Vec<String> = queries
            .iter()
            .filter(|query| !query.expansions.is_empty())
            .map(related)
            .collect();
        let texts: Vec<&str> = queries
            .iter()
            .map(|query| query.text.as_str())
            .chain(expanded.iter().map(String::as_str))
            .collect();
        let mut vectors = embed(&*self.embedder, &texts)?;
        let pulls = vectors.split_off(queries.len());
        let pulled = queries
            .iter()
            .zip(&mut vectors)
            .filter(|(query, _)| !query.expansions.is_empty());
        for ((query, vector), pull) in pulled.zip(pulls) {
            let weight = query
                .expansions
                .iter()
                .map(|expansion| expansion.weight)
                .fold(0.0, f32::max);
            vector
                .iter_mut()
                .zip(pull)
                .for_each(|(own, other)| *own = (*own + weight * other) / (1.0 + weight));
        }
        Ok(vectors)
    }

    fn nearest(&self, snapshot: &Snapshot, query: &Query, vector: &[f32]) -> Result<Vec<Hit>> {
        let allowed = snapshot.allowed(&query.filter);
        let is_large = || {
            let documents =
                (0..snapshot.entries.len() as u32).filter(|&document| allowed.document(document));
            allowed.is_everything()
                || documents
                    .map(|d| snapshot.passages_of(d).len())
                    .sum::<usize>()
                    > self.index.exact_up_to()
        };
        let mut best = Vec::new();
        if let Some(graph) = snapshot.approximate.as_ref().filter(|_| is_large()) {
            best = snapshot.select(
                query,
                graph
                    .near(snapshot, vector, query.top, &allowed)?
                    .into_iter(),
            );
        }
        // Also where the nearest passages come from too few documents.
        if best.len() < query.top {
            best = snapshot.select(query, snapshot.cosines(vector, &allowed));
        }
        Ok(best
            .into_iter()
            .map(|(passage, score)| {
                Hit::new(snapshot.passage(passage), Explanation::new("cosine", score))
            })
            .collect())
    }
}

impl Retriever for DenseRetriever {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        queries.iter().try_for_each(Query::check)?;
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let (snapshot, vectors) = (self.index.snapshot(), self.vectors(queries)?);
        snapshot.check_width(&*self.embedder, &vectors)?;
        queries
            .par_iter()
            .zip(&vectors)
            .map(|(query, vector)| self.nearest(&snapshot, query, vector))
            .collect()
    }
}
