//! Retrieval by a walk through the graph.

mod walk;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::expect_count;
use crate::index::Snapshot;
use crate::retrieve::hit::relative_scores;
use crate::{Error, Hit, Index, Query, Result, Retriever};
use walk::Walk;

/// How many hits the walk starts from, at least.
const SEED_DEPTH: usize = 100;

/// Settings of a [`GraphRetriever`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GraphOptions {
    /// The most of its mass that a passage passes on, from 0 to 1.
    pub damping: f32,
    /// How strongly the start favours the best seed passages: the best has e to this power times
    /// the mass of the last.
    pub sharpness: f32,
    /// The starting mass of each name in the query, where the best seed passage has 1.
    pub name_mass: f32,
    /// The most steps from passage to passage.
    pub steps: usize,
}

impl Default for GraphOptions {
    fn default() -> Self {
        Self {
            damping: 0.85,
            sharpness: 6.5,
            name_mass: 1.0,
            steps: 2,
        }
    }
}

/// Personalised PageRank over passages, their facts and entities.
///
/// The walk starts from another retriever's hits and from the names in the query. From a passage it
/// prefers the facts and sentences that match the query; from an entity, the passages that are
/// about it and that have the query's words still missing. So it finds a passage that the query
/// does not name, such as that of a film's director. Each hit's explanation gives its path.
pub struct GraphRetriever<R> {
    index: Index,
    seeds: R,
    options: GraphOptions,
}

impl<R: Retriever> GraphRetriever<R> {
    /// Walks the graph of `index`, starting from what `seeds` finds in the same index.
    pub fn new(index: &Index, seeds: R) -> Result<Self> {
        index.graph_builder().ok_or(Error::NO_GRAPH)?;
        Ok(Self {
            index: index.clone(),
            seeds,
            options: GraphOptions::default(),
        })
    }

    /// Replaces the settings.
    #[must_use]
    pub fn with_options(self, options: GraphOptions) -> Self {
        Self { options, ..self }
    }

    fn answer(&self, snapshot: &Snapshot, query: &Query, seeds: Vec<Hit>) -> Result<Vec<Hit>> {
        query.check()?;
        let allowed = snapshot.allowed(&query.filter);
        let terms = self.index.score_terms(snapshot, query, &allowed)?;
        let mut walk = Walk::new(snapshot, &self.options, &allowed, &terms);
        for (relative, hit) in relative_scores(&seeds, query.top.max(SEED_DEPTH))
            .into_iter()
            .zip(seeds)
        {
            if let Some(passage) = snapshot.find_passage(&hit.passage) {
                walk.seed(passage, relative, hit.explanation);
            }
        }
        walk.run(&query.text);
        let best = snapshot.select(query, walk.masses());
        Ok(best
            .into_iter()
            .map(|(passage, _)| Hit::new(snapshot.passage(passage), walk.explain(passage)))
            .collect())
    }
}

impl<R: Retriever> Retriever for GraphRetriever<R> {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let deeper: Vec<Query> = queries
            .iter()
            .map(|query| query.deepened(SEED_DEPTH))
            .collect();
        let seeds = self.seeds.retrieve(&deeper)?;
        expect_count("a seed retriever", queries.len(), seeds.len())?;
        let snapshot = self.index.snapshot();
        queries
            .par_iter()
            .zip(seeds)
            .map(|(query, seeds)| self.answer(&snapshot, query, seeds))
            .collect()
    }
}
