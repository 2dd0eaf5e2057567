use std::sync::Arc;

use kelm_lm::{Pair, PairClassifier};
use serde::{Deserialize, Serialize};

use super::hit::{best, relative_scores};
use crate::error::expect_count;
use crate::{Explanation, Hit, Query, Result, Retriever};

/// How many hits the first stage is asked for, at least; its scores are scaled over them.
const FIRST_STAGE_DEPTH: usize = 100;

/// Settings of a [`Reranker`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RerankOptions {
    /// How many of the first hits the model reads. The rest stay below them.
    pub depth: usize,
    /// What one logit adds to the first stage's score, which runs from 0 to 1. A large weight
    /// leaves the order to the model alone.
    pub weight: f32,
}

impl Default for RerankOptions {
    fn default() -> Self {
        Self {
            depth: 10,
            weight: 0.06,
        }
    }
}

/// Reorders another retriever's first hits with a cross-encoder, whose last label means "relevant".
///
/// Nothing is cut to fit the model: a hit that is too long to be read beside its query is given the
/// mean logit of the others.
pub struct Reranker<R> {
    first_stage: R,
    model: Arc<dyn PairClassifier>,
    options: RerankOptions,
}

impl<R: Retriever> Reranker<R> {
    /// Reranks the hits of `first_stage` with `model`.
    pub fn new(first_stage: R, model: Arc<dyn PairClassifier>) -> Self {
        Self {
            first_stage,
            model,
            options: RerankOptions::default(),
        }
    }

    /// Replaces the settings.
    #[must_use]
    pub fn with_options(self, options: RerankOptions) -> Self {
        Self { options, ..self }
    }

    fn reorder(&self, query: &Query, hits: Vec<Hit>, logits: &[Option<f32>]) -> Vec<Hit> {
        let read = || logits.iter().flatten().copied();
        let mean = read().sum::<f32>() / read().count().max(1) as f32;
        let lowest = read().fold(mean, f32::min);
        let relative = relative_scores(&hits, query.top.max(FIRST_STAGE_DEPTH));
        let rescored = hits
            .into_iter()
            .zip(relative)
            .enumerate()
            .map(|(rank, (hit, relative))| {
                let mut parts = vec![hit.explanation.scaled_to(relative)];
                if let Some(logit) = logits.get(rank).map(|logit| logit.unwrap_or(mean)) {
                    let gain = self.options.weight * (logit - lowest);
                    parts.push(Explanation::new("cross-encoder logit", logit).scaled_to(gain));
                }
                Hit::new(hit.passage, Explanation::sum("reranking", parts))
            });
        best(rescored.collect(), query)
    }
}

impl<R: Retriever> Retriever for Reranker<R> {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let depth = self.options.depth.max(FIRST_STAGE_DEPTH);
        let deeper: Vec<Query> = queries.iter().map(|query| query.deepened(depth)).collect();
        let lists = self.first_stage.retrieve(&deeper)?;
        expect_count("a reranked retriever", queries.len(), lists.len())?;
        let texts: Vec<Vec<String>> = lists
            .iter()
            .map(|hits| {
                hits.iter()
                    .take(self.options.depth)
                    .map(|hit| hit.passage.titled_text())
                    .collect()
            })
            .collect();
        let pairs: Vec<Pair<'_>> = queries
            .iter()
            .zip(&texts)
            .flat_map(|(query, texts)| texts.iter().map(|text| Pair::new(&query.text, text)))
            .collect();
        let logits = relevance(&*self.model, &pairs)?;
        let mut rest = logits.as_slice();
        let reordered = queries
            .iter()
            .zip(lists)
            .zip(&texts)
            .map(|((query, hits), texts)| {
                self.reorder(
                    query,
                    hits,
                    rest.split_off(..texts.len()).unwrap_or_default(),
                )
            });
        Ok(reordered.collect())
    }
}

/// The logit of "relevant" for each pair; `None` for a pair that exceeds the model's window.
pub(crate) fn relevance(
    model: &dyn PairClassifier,
    pairs: &[Pair<'_>],
) -> Result<Vec<Option<f32>>> {
    let fits: Vec<bool> = pairs
        .iter()
        .map(|pair| fits_window(model, pair))
        .collect::<Result<_>>()?;
    let readable: Vec<Pair<'_>> = pairs
        .iter()
        .zip(&fits)
        .filter(|(_, fits)| **fits)
        .map(|(pair, _)| *pair)
        .collect();
    if readable.is_empty() {
        return Ok(vec![None; pairs.len()]);
    }
    let logits = model.classify(&readable)?;
    expect_count(model.identity(), readable.len(), logits.nrows())?;
    let mut scores = logits.rows().into_iter().map(|row| {
        let last = row.last().copied().unwrap_or_default();
        if row.len() > 1 { last - row[0] } else { last }
    });
    Ok(fits
        .into_iter()
        .map(|fits| if fits { scores.next() } else { None })
        .collect())
}

/// Whether a model can read both texts at once.
pub(crate) fn fits_window(model: &dyn kelm_lm::Model, pair: &Pair<'_>) -> Result<bool> {
    let room = model.window().saturating_sub(model.special_pieces());
    // No piece is shorter than a byte, so most pairs need no counting.
    Ok(pair.first.len() + pair.second.len() <= room
        || model.count_pieces(pair.first)? + model.count_pieces(pair.second)? <= room)
}
