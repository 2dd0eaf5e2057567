//! Which classes of one ontology fall under which of the other.

mod inferred;
mod judge;
mod template;

use std::fmt;
use std::sync::Arc;

use kelm_lm::PairClassifier;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use judge::Question;
pub use judge::{Judge, Judgement};
pub use template::Template;

use crate::matching::top;
use crate::{
    Alignment, DefaultMatcher, EntityId, Justification, Mapping, Ontology, Relation, Result,
};

/// A subsumption is accepted from this confidence on, as in Shriram et al.
const ACCEPTED: f32 = 0.5;
/// The candidates of a class without an equivalent that the classifier sees.
const SHORT_LIST: usize = 3;

/// Adds subsumptions to an alignment: those that its equivalences imply, and a parent for each
/// class without an equivalent where one is likely.
#[derive(Clone, Default)]
pub struct SubsumptionFinder {
    matcher: DefaultMatcher,
    classifier: Option<(Arc<dyn PairClassifier>, Template)>,
    doubts_inference: bool,
}

impl SubsumptionFinder {
    /// A finder with a matcher's embedder, backgrounds, branches and progress.
    pub fn new(matcher: &DefaultMatcher) -> Self {
        Self {
            matcher: matcher.clone(),
            ..Self::default()
        }
    }

    /// Also asks a classifier, such as BERTSubs', that was trained on this template. Its last label
    /// must mean "the first falls under the second".
    #[must_use]
    pub fn with_classifier(
        mut self,
        classifier: impl PairClassifier + 'static,
        template: Template,
    ) -> Self {
        self.classifier = Some((Arc::new(classifier), template));
        self
    }

    /// As in Shriram et al., the parents and children of equivalent classes are only candidates,
    /// which the classifier must accept. Without a classifier this changes nothing.
    #[must_use]
    pub fn doubting_inference(mut self) -> Self {
        self.doubts_inference = true;
        self
    }

    /// Adds the subsumptions, and repairs them if the matcher repairs.
    pub fn extend(
        &self,
        alignment: &mut Alignment,
        source: &Ontology,
        target: &Ontology,
    ) -> Result<()> {
        let judge = self.judge(alignment, source, target)?;
        let mut inferred = alignment.inferred_subsumptions(source, target);
        if self.doubts_inference {
            inferred = accepted(&judge, inferred)?;
        }
        alignment.mappings.extend(inferred);

        let settled: FxHashSet<_> = alignment
            .mappings
            .iter()
            .filter_map(|mapping| mapping.ids(source, target))
            .collect();
        let pools = self.matcher.options.classes([source, target])?;
        let given = alignment.mappings.len();
        let mut placed = FxHashSet::default();
        for (side, relation) in [Relation::Broader, Relation::Narrower]
            .into_iter()
            .enumerate()
        {
            for ((lower, upper), confidence) in parents(&judge, side, &pools)? {
                let (s, t) = if side == 0 {
                    (lower, upper)
                } else {
                    (upper, lower)
                };
                if !settled.contains(&(s, t)) && placed.insert((s, t)) {
                    let (justification, reason) = match self.classifier {
                        Some(_) => (
                            Justification::Classified,
                            "the classifier, the names and the neighbours suggest it",
                        ),
                        None => (
                            Justification::Composite,
                            "the names and the neighbours suggest it",
                        ),
                    };
                    let mapping =
                        Mapping::between(&source[s], relation.clone(), &target[t], confidence);
                    alignment
                        .mappings
                        .push(mapping.because(justification, reason));
                }
            }
        }
        if self.matcher.options.repair {
            alignment.repair_from(given, source, target);
        }
        alignment.sort();
        Ok(())
    }
}

/// The candidates that the classifier accepts, or all of them if there is none.
fn accepted(judge: &Judge<'_>, candidates: Vec<Mapping>) -> Result<Vec<Mapping>> {
    let [source, target] = judge.knowledge.lexicon.ontologies;
    let mut kept = Vec::new();
    for (side, relation) in [Relation::Broader, Relation::Narrower]
        .into_iter()
        .enumerate()
    {
        let own = candidates
            .iter()
            .filter(|mapping| mapping.relation == relation);
        let asked = own.filter_map(|mapping| Some((mapping, mapping.ids(source, target)?)));
        let (own, questions): (Vec<_>, Vec<_>) = asked
            .map(|(mapping, (s, t))| (mapping, if side == 0 { (s, t) } else { (t, s) }))
            .unzip();
        let Some(verdicts) = judge.classify(side, &questions)? else {
            return Ok(candidates);
        };
        for (mapping, verdict) in own
            .into_iter()
            .zip(verdicts)
            .filter(|(_, verdict)| *verdict >= ACCEPTED)
        {
            kept.push(Mapping {
                confidence: crate::mapping::rounded(verdict),
                justification: Justification::Classified,
                reason: format!("the classifier accepts what {}", mapping.reason),
                ..mapping.clone()
            });
        }
    }
    Ok(kept)
}

/// For each class of one side that has no equivalent, its likeliest parent if that is accepted.
fn parents(
    judge: &Judge<'_>,
    side: usize,
    pools: &[Vec<EntityId>; 2],
) -> Result<Vec<(Question, f32)>> {
    let (ontologies, partners) = (judge.knowledge.lexicon.ontologies, &judge.partners[side]);
    let (own, other, pool) = (ontologies[side], ontologies[1 - side], &pools[1 - side]);
    let orphans: Vec<EntityId> = pools[side]
        .iter()
        .copied()
        .filter(|id| partners[id.index()].is_none())
        .collect();
    let neighbours = judge.knowledge.neighbours(side, &orphans, pool, |_| false);
    let short_lists = orphans
        .par_iter()
        .zip(neighbours)
        .flat_map_iter(|(&lower, mut near)| {
            let siblings = own[lower]
                .parents
                .iter()
                .flat_map(|&parent| own[parent].children.iter().take(10));
            near.extend(
                siblings
                    .chain(&own[lower].children)
                    .take(30)
                    .filter_map(|id| partners[id.index()]),
            );
            let above: Vec<EntityId> = near
                .iter()
                .flat_map(|&id| other[id].parents.iter().take(5))
                .copied()
                .collect();
            near.extend(above);
            near.sort_unstable();
            near.dedup();
            // What is mapped to an ancestor subsumes the class already.
            let implied: Vec<EntityId> = own
                .ancestors(lower)
                .take(100)
                .filter_map(|id| partners[id.index()])
                .collect();
            near.retain(|id| pool.binary_search(id).is_ok() && !implied.contains(id));
            let judged = near
                .into_iter()
                .map(|upper| ((lower, upper), judge.merit(side, (lower, upper))));
            top(
                judged.filter(|(_, merit)| *merit > -2.0).collect(),
                SHORT_LIST,
            )
        });
    let questions: Vec<Question> = short_lists.map(|(question, _)| question).collect();
    let judged: Vec<(Question, f32)> = questions
        .iter()
        .copied()
        .zip(
            judge
                .judgements(side, &questions)?
                .iter()
                .map(|judged| judged.confidence),
        )
        .collect();
    let best = judged
        .chunk_by(|a, b| a.0.0 == b.0.0)
        .flat_map(|own| top(own.to_vec(), 1));
    Ok(best
        .filter(|(_, confidence)| *confidence >= ACCEPTED)
        .collect())
}

impl fmt::Debug for SubsumptionFinder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SubsumptionFinder").finish_non_exhaustive()
    }
}
