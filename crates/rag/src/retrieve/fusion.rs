use std::collections::BTreeMap;

use super::hit::{best, relative_scores};
use crate::error::expect_count;
use crate::{Explanation, Hit, Query, Result, Retriever};

/// How many hits each retriever is asked for, at least.
const DEPTH: usize = 100;

/// Several retrievers as one: a passage scores the weighted mean of its scores, each scaled so that
/// the retriever's best hit has 1 and a passage that it did not find has 0.
///
/// Unlike a fusion of ranks, this keeps how far a clear winner is ahead.
#[derive(Default)]
pub struct Fusion {
    parts: Vec<(f32, Box<dyn Retriever>)>,
}

impl Fusion {
    /// A fusion of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a retriever with a positive `weight`.
    #[must_use]
    pub fn with(mut self, weight: f32, retriever: impl Retriever + 'static) -> Self {
        self.parts.push((weight, Box::new(retriever)));
        self
    }
}

impl Retriever for Fusion {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let deeper: Vec<Query> = queries.iter().map(|query| query.deepened(DEPTH)).collect();
        let total: f32 = self.parts.iter().map(|(weight, _)| weight).sum();
        let mut fused = vec![BTreeMap::<(String, usize), Hit>::new(); queries.len()];
        for (weight, retriever) in &self.parts {
            let lists = retriever.retrieve(&deeper)?;
            expect_count("a fused retriever", queries.len(), lists.len())?;
            for ((hits, fused), query) in lists.into_iter().zip(&mut fused).zip(&deeper) {
                for (relative, hit) in relative_scores(&hits, query.top).into_iter().zip(hits) {
                    // The retrievers may pick different passages to stand for one document.
                    let start = if query.one_per_document {
                        0
                    } else {
                        hit.passage.range.start
                    };
                    let key = (hit.passage.doc.clone(), start);
                    let sum = fused
                        .entry(key)
                        .or_insert_with(|| Hit::new(hit.passage, Explanation::new("fusion", 0.0)));
                    let share = relative * weight / total;
                    sum.score += share;
                    sum.explanation.value = sum.score;
                    sum.explanation.parts.push(hit.explanation.scaled_to(share));
                }
            }
        }
        Ok(fused
            .into_iter()
            .zip(queries)
            .map(|(hits, query)| best(hits.into_values().collect(), query))
            .collect())
    }
}
