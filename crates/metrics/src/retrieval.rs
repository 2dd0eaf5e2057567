//! Scores of ranked documents against relevance judgments, as trec_eval defines them.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use crate::{Error, Qrels, Result, input};

/// A score of one query's ranking. Each looks at the first `k` documents; `usize::MAX` takes them all.
///
/// A document is relevant when its grade is 1 or more, and an unjudged one is not. A query whose judgments hold no
/// relevant document scores 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// Normalised discounted cumulative gain, with the grade as the gain (`ndcg_cut`).
    Ndcg(usize),
    /// The share of relevant documents that were found (`recall`).
    Recall(usize),
    /// The share of the `k` places that hold a relevant document (`P`).
    Precision(usize),
    /// 1 when any relevant document was found (`success`).
    Hits(usize),
    /// One over the rank of the first relevant document (`recip_rank`).
    ReciprocalRank(usize),
    /// The mean, over all relevant documents, of the precision at their rank (`map_cut`).
    AveragePrecision(usize),
}

impl Measure {
    fn parts(self) -> (&'static str, usize) {
        match self {
            Self::Ndcg(k) => ("nDCG", k),
            Self::Recall(k) => ("recall", k),
            Self::Precision(k) => ("precision", k),
            Self::Hits(k) => ("Hits", k),
            Self::ReciprocalRank(k) => ("MRR", k),
            Self::AveragePrecision(k) => ("MAP", k),
        }
    }

    /// Scores one query's documents, best first, against its grades by document.
    pub fn score(self, grades: &BTreeMap<String, i32>, ranking: &[impl AsRef<str>]) -> Result<f64> {
        let (metric, k) = self.parts();
        input::cutoff(metric, k)?;
        if grades.is_empty() {
            return Err(Error::Empty { metric });
        }
        let mut seen = HashSet::with_capacity(ranking.len());
        if let Some(twice) = ranking
            .iter()
            .map(AsRef::as_ref)
            .find(|&document| !seen.insert(document))
        {
            return Err(Error::undefined(
                metric,
                format!("the document {twice:?} is ranked twice"),
            ));
        }
        let mut ideal: Vec<i32> = grades
            .values()
            .copied()
            .filter(|&grade| grade > 0)
            .collect();
        // The rank and grade of each relevant document that was found.
        let found: Vec<(usize, i32)> = (1..)
            .zip(ranking.iter().take(k))
            .filter_map(|(rank, document)| {
                Some((
                    rank,
                    *grades.get(document.as_ref()).filter(|&&grade| grade > 0)?,
                ))
            })
            .collect();
        let Some(&(first, _)) = found.first() else {
            return Ok(0.0);
        };
        let gain = |(rank, grade): (usize, i32)| f64::from(grade) / ((rank + 1) as f64).log2();
        Ok(match self {
            Self::Ndcg(_) => {
                ideal.sort_unstable_by(|a, b| b.cmp(a));
                found.into_iter().map(gain).sum::<f64>()
                    / (1..).zip(ideal).take(k).map(gain).sum::<f64>()
            }
            Self::Recall(_) => found.len() as f64 / ideal.len() as f64,
            Self::Precision(_) => found.len() as f64 / k as f64,
            Self::Hits(_) => 1.0,
            Self::ReciprocalRank(_) => 1.0 / first as f64,
            Self::AveragePrecision(_) => {
                (1u32..)
                    .zip(found)
                    .map(|(hits, (rank, _))| f64::from(hits) / rank as f64)
                    .sum::<f64>()
                    / ideal.len() as f64
            }
        })
    }

    /// The score of every judged query, in the order of [`Qrels::iter`], for intervals and paired tests.
    ///
    /// A judged query that the run lacks scores 0, as with `trec_eval -c`, so that a system gains nothing by skipping
    /// hard queries. Queries without judgments are left out.
    pub fn per_query(self, qrels: &Qrels, run: &Run) -> Result<Vec<f64>> {
        let (metric, _) = self.parts();
        if qrels.is_empty() || run.rankings.is_empty() {
            return Err(Error::Empty { metric });
        }
        if !run
            .rankings
            .keys()
            .any(|query| qrels.grades(query).is_some())
        {
            return Err(Error::undefined(
                metric,
                "no query of the run has judgments; check that both use the same ids",
            ));
        }
        qrels
            .iter()
            .map(|(query, grades)| {
                self.score(grades, run.rankings.get(query).map_or(&[], Vec::as_slice))
            })
            .collect()
    }

    /// The mean of [`per_query`](Self::per_query).
    pub fn mean(self, qrels: &Qrels, run: &Run) -> Result<f64> {
        crate::mean(&self.per_query(qrels, run)?)
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (name, usize::MAX) => f.pad(name),
            (name, k) => f.pad(&format!("{name}@{k}")),
        }
    }
}

/// The documents that a system returned for each query.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    rankings: BTreeMap<String, Vec<String>>,
}

impl Qrels {
    /// The judgments of those queries that `run` has and that some document answers.
    #[must_use]
    pub fn answerable_in(&self, run: &Run) -> Self {
        let is_answerable = |query: &str| {
            let mut grades = self.grades(query).into_iter().flatten();
            grades.any(|(_, &grade)| grade > 0)
        };
        let mut kept = self.clone();
        kept.retain(|query| run.rankings.contains_key(query) && is_answerable(query));
        kept
    }
}

impl Run {
    /// A run without queries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a query's documents, best first.
    pub fn insert(
        &mut self,
        query: impl Into<String>,
        ranking: impl IntoIterator<Item = impl Into<String>>,
    ) {
        self.rankings
            .insert(query.into(), ranking.into_iter().map(Into::into).collect());
    }

    /// Sets a query's documents from their scores. Equal scores go by descending id, as in trec_eval.
    pub fn insert_scored(
        &mut self,
        query: impl Into<String>,
        hits: impl IntoIterator<Item = (impl Into<String>, f64)>,
    ) -> Result<()> {
        // Adding zero turns -0 into 0, which the total order below would tell apart.
        let mut hits: Vec<(String, f64)> = hits
            .into_iter()
            .map(|(document, score)| (document.into(), score + 0.0))
            .collect();
        if let Some(index) = hits.iter().position(|(_, score)| !score.is_finite()) {
            return Err(Error::NotFinite {
                metric: "a ranking",
                index,
                value: hits[index].1,
            });
        }
        hits.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| b.0.cmp(&a.0)));
        self.insert(query, hits.into_iter().map(|(document, _)| document));
        Ok(())
    }
}
