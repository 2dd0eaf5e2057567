//! BERTMap (He et al. 2022), with the settings of DeepOnto 0.9.3.

mod index;

use std::collections::BTreeMap;
use std::sync::Arc;

use kelm_bert::Bert;
use kelm_io::Progress;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::classifier::probabilities;
use crate::mapping::rounded;
use crate::matching::top;
use crate::{
    Alignment, Entity, EntityId, Error, Justification, Mapping, MatchOptions, Matcher, Ontology,
    Relation, Result, RunnerUp,
};
use index::PieceIndex;

const SOURCES_AT_ONCE: usize = 64;
/// The labels that are paired with themselves to see how sure the classifier can be, and the part
/// of them, one in so many, that may score lower than a mapping.
const SELF_PAIRS: usize = 500;
const SURE_RANK: usize = 4;

type Pair = (EntityId, EntityId);

/// For each entity, its names in lower case; none unless it is a class that is not obsolete.
pub(crate) fn labels(ontology: &Ontology) -> Vec<Vec<String>> {
    let mut labels = vec![Vec::new(); ontology.len()];
    for (id, class) in ontology.classes() {
        labels[id.index()] = class
            .terms()
            .iter()
            .map(|term| term.to_lowercase())
            .collect();
    }
    labels
}

/// Settings of [`BertMap`]. The defaults are the published ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BertMapOptions {
    /// Candidates from the index for each source class. Default 200.
    pub candidates: usize,
    /// The most that are kept for it. Default 10.
    pub kept: usize,
    /// The score from which a pair is kept and extended. Default 0.9.
    pub extension_threshold: f32,
    /// The most rounds of extension. Default 10.
    pub rounds: usize,
    /// The score from which a pair is a mapping. Default 0.9995.
    ///
    /// A small model after a short run is never that sure, even of a label with itself. The score
    /// that three in four such pairs reach then takes this place, unless it is below the extension
    /// threshold.
    pub threshold: f32,
    /// Of these, the branches and `repair` apply.
    pub matching: MatchOptions,
}

impl Default for BertMapOptions {
    fn default() -> Self {
        Self {
            candidates: 200,
            kept: 10,
            extension_threshold: 0.9,
            rounds: 10,
            threshold: 0.9995,
            matching: MatchOptions::default(),
        }
    }
}

/// Matches classes with a classifier of synonyms, trained by [`Corpus::synonyms`](crate::Corpus::synonyms).
#[derive(Clone, Debug)]
pub struct BertMap {
    model: Arc<Bert>,
    options: BertMapOptions,
    known: Alignment,
    progress: Progress,
}

impl BertMap {
    /// The pipeline around a fine-tuned checkpoint.
    pub fn new(model: impl Into<Arc<Bert>>, options: BertMapOptions) -> Result<Self> {
        if ![options.threshold, options.extension_threshold]
            .iter()
            .all(|value| *value > 0.0 && *value <= 1.0)
        {
            return Err(Error::Invalid(
                "BERTMap's thresholds must be above 0 and at most 1".into(),
            ));
        }
        Ok(Self {
            model: model.into(),
            options,
            known: Alignment::default(),
            progress: Progress::default(),
        })
    }

    /// Adds mappings that are settled. All of them are in the result, and none is proposed again.
    #[must_use]
    pub fn with_known(mut self, known: Alignment) -> Self {
        self.known.merge(known);
        self
    }

    /// Reports each stage, and lets the caller cancel.
    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The pairs whose mean probability over all pairs of labels reaches the extension threshold.
    ///
    /// A pair is given up as soon as its remaining labels could not lift it that far, so most cost
    /// one pass through the model.
    fn score(&self, pairs: Vec<Pair>, labels: &[Vec<Vec<String>>; 2]) -> Result<Vec<(Pair, f32)>> {
        let of = |(s, t): Pair| (&labels[0][s.index()], &labels[1][t.index()]);
        let count = |pair| of(pair).0.len() * of(pair).1.len();
        let (mut open, mut found) = (Vec::new(), Vec::new());
        for pair in pairs.into_iter().filter(|&pair| count(pair) > 0) {
            if shares_label(of(pair)) {
                found.push((pair, 1.0));
            } else {
                open.push((pair, 0.0_f32));
            }
        }
        for step in 0.. {
            found.extend(
                open.extract_if(.., |(pair, _)| count(*pair) == step)
                    .map(|(pair, sum)| (pair, sum / step as f32)),
            );
            if open.is_empty() {
                break;
            }
            let texts = open
                .iter()
                .map(|&(pair, _)| of(pair))
                .map(|(a, b)| kelm_lm::Pair::new(&a[step / b.len()], &b[step % b.len()]));
            let scores = probabilities(
                &*self.model,
                &texts.collect::<Vec<_>>(),
                "",
                &Progress::default(),
            )?;
            open.iter_mut()
                .zip(scores)
                .for_each(|((_, sum), score)| *sum += score);
            open.retain(|&(pair, sum)| {
                sum + (count(pair) - step - 1) as f32
                    >= self.options.extension_threshold * count(pair) as f32
            });
        }
        Ok(found)
    }

    fn threshold(&self, labels: &[Vec<String>]) -> Result<f32> {
        let named = labels.iter().filter_map(|labels| labels.first());
        let sample = named.step_by(labels.len().div_ceil(SELF_PAIRS).max(1));
        let pairs: Vec<_> = sample
            .map(|label| kelm_lm::Pair::new(label, label))
            .collect();
        let mut scores = probabilities(&*self.model, &pairs, "", &Progress::default())?;
        scores.sort_by(f32::total_cmp);
        let sure = scores
            .get(scores.len() / SURE_RANK)
            .filter(|&&score| score >= self.options.extension_threshold);
        Ok(sure.map_or(self.options.threshold, |sure| {
            sure.min(self.options.threshold)
        }))
    }

    fn predict(
        &self,
        pools: &[Vec<EntityId>; 2],
        labels: &[Vec<Vec<String>>; 2],
    ) -> Result<BTreeMap<Pair, f32>> {
        let index = PieceIndex::new(&self.model.checkpoint().tokenizer, &pools[1], &labels[1])?;
        let mut found = BTreeMap::new();
        for (sources, start) in pools[0]
            .chunks(SOURCES_AT_ONCE)
            .zip((0..).step_by(SOURCES_AT_ONCE))
        {
            let candidates = sources.par_iter().map(|&source| {
                let own = &labels[0][source.index()];
                let mut targets = index.search(own, self.options.candidates)?;
                let is_namesake =
                    |target: &EntityId| shares_label((own, &labels[1][target.index()]));
                if targets.iter().any(is_namesake) {
                    targets.retain(is_namesake);
                }
                Ok(targets.into_iter().map(|target| (source, target)).collect())
            });
            let candidates: Vec<Vec<Pair>> = candidates.collect::<Result<_>>()?;
            let mut scored = self.score(candidates.concat(), labels)?;
            scored.sort_by_key(|(pair, _)| *pair);
            found.extend(
                scored
                    .chunk_by(|a, b| a.0.0 == b.0.0)
                    .flat_map(|own| top(own.to_vec(), self.options.kept)),
            );
            self.progress.report(
                "scoring candidates",
                start + sources.len() as u64,
                Some(pools[0].len() as u64),
            )?;
        }
        Ok(found)
    }
}

fn shares_label((first, second): (&Vec<String>, &Vec<String>)) -> bool {
    first.iter().any(|label| second.contains(label))
}

impl Matcher for BertMap {
    fn align(&self, source: &Ontology, target: &Ontology) -> Result<Alignment> {
        let pools = self.options.matching.classes([source, target])?;
        let labels = [source, target].map(labels);
        let mut found = self.predict(&pools, &labels)?;

        let mut frontier: Vec<Pair> = found.keys().copied().collect();
        let mut seen: FxHashSet<Pair> = frontier.iter().copied().collect();
        for round in 0..self.options.rounds {
            self.progress.report("extending", round as u64, None)?;
            let mut fresh = Vec::new();
            for (s, t) in frontier {
                let relatives: [fn(&Entity) -> &Vec<EntityId>; 2] =
                    [|class| &class.parents, |class| &class.children];
                for of in relatives {
                    let pairs = of(&source[s])
                        .iter()
                        .flat_map(|&a| of(&target[t]).iter().map(move |&b| (a, b)));
                    let inside = pairs.filter(|(a, b)| {
                        pools[0].binary_search(a).is_ok() && pools[1].binary_search(b).is_ok()
                    });
                    fresh.extend(inside.filter(|&pair| seen.insert(pair)));
                }
            }
            let scored = self.score(fresh, &labels)?;
            frontier = scored.iter().map(|(pair, _)| *pair).collect();
            found.extend(scored);
        }

        let threshold = self.threshold(&labels[0])?;
        let known = self.known.clone().oriented(source, target);
        let (settled, mut proposed) = (known.settled(source, target), Vec::new());
        let found: Vec<(Pair, f32)> = found
            .into_iter()
            .filter(|(pair, _)| !settled.contains(pair))
            .collect();
        for own in found.chunk_by(|a, b| a.0.0 == b.0.0) {
            let (kept, mut others): (Vec<_>, Vec<_>) = own
                .iter()
                .copied()
                .partition(|(_, score)| *score >= threshold);
            others.sort_by(|a, b| b.1.total_cmp(&a.1));
            let runners_up = others.iter().take(3).map(|&((_, id), score)| RunnerUp {
                target: target[id].iri.clone(),
                label: target[id].label().to_owned(),
                confidence: rounded(score),
            });
            for ((s, t), score) in kept {
                let (justification, reason) =
                    match shares_label((&labels[0][s.index()], &labels[1][t.index()])) {
                        true => (Justification::Lexical, "they share a name"),
                        false => (
                            Justification::Classified,
                            "BERTMap's classifier takes their names for synonyms",
                        ),
                    };
                proposed.push(Mapping {
                    runners_up: runners_up.clone().collect(),
                    ..Mapping::between(&source[s], Relation::Equivalent, &target[t], score)
                        .because(justification, reason)
                });
            }
        }
        Ok(known.with_proposed(proposed, &self.options.matching, source, target))
    }
}
