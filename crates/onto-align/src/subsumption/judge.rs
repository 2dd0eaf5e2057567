//! How likely one class is to fall directly under another.

use kelm_lm::ndarray::Array2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::SubsumptionFinder;
use crate::classifier::{logistic, probabilities};
use crate::matching::{Knowledge, Overlap, Phrase};
use crate::{Alignment, EntityId, Ontology, Relation, Result};

/// The children and siblings of a class that are looked at.
const MOST_RELATIVES: usize = 100;

/// Judges pairs of classes from two ontologies, in the light of their equivalences.
pub struct Judge<'a> {
    finder: &'a SubsumptionFinder,
    pub(super) knowledge: Knowledge<'a>,
    pub(super) partners: [Vec<Option<EntityId>>; 2],
    /// For each side, a vector for each entity's label, if there is a model.
    vectors: [Option<Array2<f32>>; 2],
}

/// How likely one class is to be the parent of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// By names, neighbours and any classifier, from 0 to 1.
    pub confidence: f32,
    /// The classifier's own probability, if the finder has one.
    pub classifier: Option<f32>,
}

/// A class of one side, and one of the other side that may subsume it.
pub(super) type Question = (EntityId, EntityId);

impl SubsumptionFinder {
    /// Prepares to judge pairs of your own choice.
    pub fn judge<'a>(
        &'a self,
        alignment: &Alignment,
        source: &'a Ontology,
        target: &'a Ontology,
    ) -> Result<Judge<'a>> {
        let (ontologies, pairs) = ([source, target], alignment.pairs(source, target));
        let mut partners = ontologies.map(|ontology| vec![None; ontology.len()]);
        for &(s, t) in &pairs {
            (partners[0][s.index()], partners[1][t.index()]) = (Some(t), Some(s));
        }
        let (knowledge, _) =
            self.matcher
                .study(ontologies, &self.matcher.options.pools(ontologies)?, pairs)?;
        let vectors = knowledge
            .lexicon
            .phrases
            .each_ref()
            .map(|entities| knowledge.compose(entities.iter().map(|names| names.first())));
        Ok(Judge {
            finder: self,
            knowledge,
            partners,
            vectors,
        })
    }
}

impl Judge<'_> {
    /// For each source class and target class, whether the target is its parent.
    pub fn broader(&self, pairs: &[(EntityId, EntityId)]) -> Result<Vec<Judgement>> {
        self.judgements(0, pairs)
    }

    /// What the target is to the source, given that they are the same or one subsumes the other.
    pub fn relation(&self, source: EntityId, target: EntityId) -> Relation {
        let is_under = |side: usize, lower: EntityId, upper: EntityId| {
            let partner = self.partners[side][lower.index()];
            partner.is_some_and(|partner| {
                self.knowledge.lexicon.ontologies[1 - side]
                    .ancestors(partner)
                    .any(|id| id == upper)
            })
        };
        let is_over = |side: usize, upper: EntityId, lower: EntityId| {
            let partner = self.partners[side][upper.index()];
            self.knowledge.lexicon.ontologies[1 - side]
                .ancestors(lower)
                .any(|id| Some(id) == partner)
        };
        if self.partners[0][source.index()] == Some(target) {
            return Relation::Equivalent;
        } else if is_under(0, source, target) || is_over(1, target, source) {
            return Relation::Broader;
        } else if is_under(1, target, source) || is_over(0, source, target) {
            return Relation::Narrower;
        }
        // The narrower name says what the broader one says, and more.
        let covered = self
            .knowledge
            .compare((source, target))
            .map_or([0.0; 2], |evidence| evidence.overlap.covered);
        match covered[1] - covered[0] {
            0.05.. => Relation::Broader,
            ..-0.05 => Relation::Narrower,
            _ => Relation::Equivalent,
        }
    }

    pub(super) fn judgements(&self, side: usize, questions: &[Question]) -> Result<Vec<Judgement>> {
        let verdicts = self.classify(side, questions)?;
        let judged = questions.par_iter().enumerate().map(|(at, &question)| {
            let classifier = verdicts.as_ref().map(|verdicts| verdicts[at]);
            let vote = classifier.map_or(0.0, |verdict| {
                0.3 * ((verdict / (1.0 - verdict)).ln().clamp(-8.0, 8.0) - 3.0)
            });
            Judgement {
                confidence: logistic(self.merit(side, question) + vote),
                classifier,
            }
        });
        Ok(judged.collect())
    }

    pub(super) fn classify(&self, side: usize, questions: &[Question]) -> Result<Option<Vec<f32>>> {
        let Some((model, template)) = &self.finder.classifier else {
            return Ok(None);
        };
        let ontologies = self.knowledge.lexicon.ontologies;
        let texts = questions.iter().flat_map(|&(lower, upper)| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(
                ((lower.index() as u64) << 32) + upper.index() as u64,
            );
            let classes = [(ontologies[side], lower), (ontologies[1 - side], upper)];
            (0..template.samples()).map(move |_| template.texts(classes, &mut random))
        });
        let texts: Vec<[String; 2]> = texts.collect();
        let pairs: Vec<_> = texts
            .iter()
            .map(|[lower, upper]| kelm_lm::Pair::new(lower, upper))
            .collect();
        let found = probabilities(
            model,
            &pairs,
            "judging subsumptions",
            &self.finder.matcher.progress,
        )?;
        let mean = |samples: &[f32]| samples.iter().sum::<f32>() / samples.len() as f32;
        Ok(Some(found.chunks(template.samples()).map(mean).collect()))
    }

    /// The log odds by names and neighbours.
    /// The weights are those of a logistic regression over the tuning half of the ranking task in
    /// docs/measurements.md.
    pub(super) fn merit(&self, side: usize, (lower, upper): Question) -> f32 {
        let (lexicon, partners) = (&self.knowledge.lexicon, &self.partners[side]);
        let (own, other) = (lexicon.ontologies[side], lexicon.ontologies[1 - side]);
        let Some(label) = lexicon.of(side, lower).first() else {
            return f32::MIN;
        };
        let overlap = |name: &Phrase| self.knowledge.overlap([label, name], [&[], &[]]);
        let cosine = |id: EntityId| {
            let (from, to) = self.vectors[side]
                .as_ref()
                .zip(self.vectors[1 - side].as_ref())?;
            Some(from.row(lower.index()).dot(&to.row(id.index())))
        };
        let names = lexicon
            .of(1 - side, upper)
            .iter()
            .filter(|name| name.is_main_language);
        let overlaps: Vec<Overlap> = names.take(4).map(overlap).collect();
        let best = |part: fn(&Overlap) -> f32| overlaps.iter().map(part).fold(0.0, f32::max);
        // "Renal artery" holds all of "artery", the head word too, and more.
        let by_name = 3.3 * best(|found| found.covered[1])
            + 1.4
                * best(|found| found.heads * found.covered[1] * f32::from(found.covered[0] < 0.95))
            + 0.8 * cosine(upper).unwrap_or(best(|found| found.shared));

        // A class belongs where its likes are.
        let children = &other[upper].children;
        let likes = children.iter().take(MOST_RELATIVES).filter_map(|&child| {
            let shared = overlap(lexicon.of(1 - side, child).first()?).shared;
            Some((shared + cosine(child).unwrap_or(shared)) / 2.0)
        });
        let by_children = likes.reduce(f32::max).map_or(1.0, |best| 3.1 * best)
            + 0.8 * (children.len() as f32).ln_1p();

        let votes = |relatives: &mut dyn Iterator<Item = &EntityId>| {
            let mapped = relatives
                .filter(|&&id| id != lower)
                .take(MOST_RELATIVES)
                .filter_map(|id| partners[id.index()]);
            let (agreeing, all) = mapped.fold((0.0, 0.5), |(agreeing, all), id| {
                (
                    agreeing + f32::from(other[id].parents.contains(&upper)),
                    all + 1.0,
                )
            });
            agreeing / all
        };
        let is_partner =
            |ids: &[EntityId]| f32::from(ids.iter().any(|id| partners[id.index()] == Some(upper)));
        let class = &own[lower];
        let by_neighbours = 7.0 * is_partner(&class.parents)
            + 2.1 * is_partner(&class.wholes)
            + 6.4
                * votes(
                    &mut class
                        .parents
                        .iter()
                        .flat_map(|&parent| &own[parent].children),
                )
            + 2.1 * votes(&mut class.wholes.iter().flat_map(|&whole| &own[whole].parts))
            + 1.3 * votes(&mut class.children.iter());
        by_name + by_children + by_neighbours - 8.3
    }
}
