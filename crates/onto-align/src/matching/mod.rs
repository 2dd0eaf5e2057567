//! The default matcher.

mod candidates;
mod confidence;
mod evidence;
mod knowledge;
mod lexicon;
mod likeness;
mod links;
mod opposites;
mod options;
mod overlap;
mod selection;
pub(crate) mod spelling;
mod structure;
mod thesaurus;
mod vectors;

use std::fmt;
use std::sync::Arc;

use kelm_io::Progress;
use kelm_lm::{Embedder, PairClassifier};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub(crate) use candidates::top;
use evidence::Evidence;
pub(crate) use knowledge::Knowledge;
use lexicon::Lexicon;
pub(crate) use lexicon::Phrase;
use links::{Links, Pair};
pub use options::MatchOptions;
pub(crate) use overlap::Overlap;
use selection::Selector;
use structure::Structure;

use crate::mapping::rounded;
use crate::{
    Alignment, EntityId, Mapping, Matcher, Ontology, Relation, Result, RunnerUp, classifier,
};

/// Each round lets the hierarchy speak with the mappings of the one before.
const ROUNDS: usize = 3;
/// Mappings count as context from this confidence on, whatever the threshold.
const CONTEXT_CONFIDENCE: f32 = 0.5;
/// The confidences at which the classifier is asked.
const DOUBTFUL: std::ops::Range<f32> = 0.03..0.95;
const RUNNERS_UP: usize = 3;

/// Matches classes and properties by their names, synonyms and places, with no training.
///
/// Without a model it goes by spelling and by the thesaurus that it draws from its inputs.
#[derive(Clone, Default)]
pub struct DefaultMatcher {
    pub(crate) options: MatchOptions,
    embedder: Option<Arc<dyn Embedder>>,
    classifier: Option<Arc<dyn PairClassifier>>,
    backgrounds: Vec<Arc<Ontology>>,
    known: Alignment,
    pub(crate) progress: Progress,
}

impl DefaultMatcher {
    /// A matcher with these settings and no model.
    pub fn new(options: MatchOptions) -> Result<Self> {
        options.check()?;
        Ok(Self {
            options,
            ..Self::default()
        })
    }

    /// Also finds and compares words by their meaning.
    #[must_use]
    pub fn with_embedder(mut self, embedder: impl Embedder + 'static) -> Self {
        self.embedder = Some(Arc::new(embedder));
        self
    }

    /// The same with [`DEFAULT_EMBEDDER`](crate::DEFAULT_EMBEDDER), on the best device.
    #[cfg(feature = "bert")]
    pub fn with_default_embedder(self) -> Result<Self> {
        let files =
            kelm_io::ModelFiles::new(crate::DEFAULT_EMBEDDER)?.with_progress(self.progress.clone());
        Ok(self.with_embedder(kelm_bert::Bert::from_files(&files, &Default::default())?))
    }

    /// Lets a classifier of synonyms, such as BERTMap's, settle the doubtful cases. Its last label
    /// must mean "synonyms".
    #[must_use]
    pub fn with_classifier(mut self, classifier: impl PairClassifier + 'static) -> Self {
        self.classifier = Some(Arc::new(classifier));
        self
    }

    /// Adds a third ontology, whose synonyms and cross-references can join the two.
    #[must_use]
    pub fn with_background(mut self, ontology: impl Into<Arc<Ontology>>) -> Self {
        self.backgrounds.push(ontology.into());
        self
    }

    /// Adds mappings that are settled. All of them are in the result, they guide their neighbours,
    /// and a negated one is never proposed.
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

    /// Studies the words of both ontologies, taking `same` and unambiguous namesakes as equivalent.
    pub(crate) fn study<'a>(
        &self,
        ontologies: [&'a Ontology; 2],
        pools: &[Vec<EntityId>; 2],
        mut same: Vec<Pair>,
    ) -> Result<(Knowledge<'a>, Links)> {
        let mut lexicon = Lexicon::new(ontologies);
        let backgrounds: Vec<_> = self
            .backgrounds
            .iter()
            .map(|ontology| (&**ontology, lexicon.read(ontology)))
            .collect();
        let links = Links::find(&lexicon, pools, &backgrounds, self.options.cross_references);
        let mut counts = ontologies.map(|ontology| vec![0; ontology.len()]);
        for (source, target) in links.namesakes.iter().chain(&same) {
            counts[0][source.index()] += 1;
            counts[1][target.index()] += 1;
        }
        same.extend(
            links
                .namesakes
                .iter()
                .filter(|(s, t)| counts[0][s.index()] + counts[1][t.index()] == 2),
        );
        let further: Vec<_> = backgrounds
            .into_iter()
            .flat_map(|(_, names)| names)
            .collect();
        let knowledge = Knowledge::new(
            lexicon,
            &same,
            &further,
            self.embedder.as_deref(),
            &self.progress,
        )?;
        Ok((knowledge, links))
    }

    /// The evidence for every pair that is worth judging, except the `settled` ones.
    fn gather(
        &self,
        knowledge: &Knowledge<'_>,
        pools: &[Vec<EntityId>; 2],
        links: Links,
        settled: &FxHashSet<Pair>,
    ) -> Vec<Evidence> {
        let [source, target] = knowledge.lexicon.ontologies;
        let side = usize::from(pools[0].len() > pools[1].len() && !self.options.many_to_one);
        let has_namesake: FxHashSet<EntityId> =
            links.namesakes.iter().map(|&(s, t)| [s, t][side]).collect();
        let near = knowledge.neighbours(side, &pools[side], &pools[1 - side], |id| {
            has_namesake.contains(&id)
        });
        let mut pairs = links.namesakes;
        pairs.extend(links.others.keys());
        for (&own, others) in pools[side].iter().zip(near) {
            pairs.extend(others.into_iter().map(|other| {
                if side == 0 {
                    (own, other)
                } else {
                    (other, own)
                }
            }));
        }
        pairs.retain(|pair| source[pair.0].kind == target[pair.1].kind && !settled.contains(pair));
        pairs.par_sort_unstable();
        pairs.dedup();
        let compared = pairs.into_par_iter().filter_map(|pair| {
            Some(Evidence {
                link: links.others.get(&pair).cloned(),
                ..knowledge.compare(pair)?
            })
        });
        compared.collect()
    }

    fn consult(&self, model: &dyn PairClassifier, selector: &mut Selector<'_>) -> Result<()> {
        let knowledge = selector.knowledge;
        let doubtful = selector
            .evidence
            .iter_mut()
            .filter(|evidence| DOUBTFUL.contains(&evidence.confidence) && evidence.equality == 0.0);
        let mut doubtful: Vec<&mut Evidence> = doubtful.collect();
        let texts = doubtful
            .iter()
            .map(|evidence| knowledge.names(evidence).map(|name| name.text.as_str()));
        let pairs: Vec<_> = texts
            .flat_map(|[a, b]| [kelm_lm::Pair::new(a, b), kelm_lm::Pair::new(b, a)])
            .collect();
        let probabilities =
            classifier::probabilities(model, &pairs, "settling doubtful cases", &self.progress)?;
        for (evidence, both_ways) in doubtful.iter_mut().zip(probabilities.chunks(2)) {
            evidence.verdict = Some(both_ways.iter().sum::<f32>() / 2.0);
        }
        Ok(())
    }
}

impl Matcher for DefaultMatcher {
    fn align(&self, source: &Ontology, target: &Ontology) -> Result<Alignment> {
        let ontologies = [source, target];
        let pools = self.options.pools(ontologies)?;
        let alignment = self.known.clone().oriented(source, target);
        let settled = alignment.settled(source, target);
        let known = alignment.pairs(source, target);

        let (knowledge, links) = self.study(ontologies, &pools, known.clone())?;
        self.progress.report("matching", 0, Some(ROUNDS as u64))?;
        let mut selector = Selector {
            knowledge: &knowledge,
            options: &self.options,
            structure: Structure::new(ontologies),
            known,
            evidence: self.gather(&knowledge, &pools, links, &settled),
        };
        let mut context = Vec::new();
        for round in 1..=ROUNDS {
            selector.judge(&context);
            context = selector.select(CONTEXT_CONFIDENCE);
            self.progress
                .report("matching", round as u64, Some(ROUNDS as u64))?;
        }
        if let Some(model) = &self.classifier {
            self.consult(model, &mut selector)?;
        }
        selector.judge(&context);
        let chosen = selector.select(self.options.threshold);

        let mapping = |at: usize| {
            let evidence = &selector.evidence[at];
            let rivals = selector
                .rivals(at)
                .into_iter()
                .take(RUNNERS_UP)
                .map(|rival| RunnerUp {
                    target: target[rival.pair.1].iri.clone(),
                    label: target[rival.pair.1].label().to_owned(),
                    confidence: rounded(rival.confidence),
                });
            let (justification, reason) = knowledge.explain(evidence);
            let (own, other) = (&source[evidence.pair.0], &target[evidence.pair.1]);
            Mapping {
                runners_up: rivals.collect(),
                ..Mapping::between(own, Relation::Equivalent, other, evidence.confidence)
                    .because(justification, reason)
            }
        };
        Ok(alignment.with_proposed(
            chosen.into_iter().map(mapping),
            &self.options,
            source,
            target,
        ))
    }
}

/// What every matcher does with the mappings that it is given.
impl Alignment {
    /// The pairs that need no judging. To deny that one is broader than the other leaves open
    /// whether they are the same.
    pub(crate) fn settled(&self, source: &Ontology, target: &Ontology) -> FxHashSet<Pair> {
        let settles =
            |mapping: &&Mapping| !mapping.is_negated || mapping.relation == Relation::Equivalent;
        self.mappings
            .iter()
            .filter(settles)
            .filter_map(|mapping| mapping.ids(source, target))
            .collect()
    }

    /// These mappings and the `proposed` ones, of which alone repair may drop some.
    pub(crate) fn with_proposed(
        mut self,
        proposed: impl IntoIterator<Item = Mapping>,
        options: &MatchOptions,
        source: &Ontology,
        target: &Ontology,
    ) -> Self {
        let given = self.mappings.len();
        self.mappings.extend(proposed);
        if options.repair {
            self.repair_from(given, source, target);
        }
        self.sort();
        self
    }
}

impl fmt::Debug for DefaultMatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DefaultMatcher")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
