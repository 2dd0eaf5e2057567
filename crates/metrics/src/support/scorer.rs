//! Checks each sentence of an answer against the source sentences that bear on it.

use std::sync::{Arc, OnceLock};

use kelm_io::Progress;
use kelm_lm::{Pair, PairClassifier};
use rayon::prelude::*;

use super::attribution::without_attribution;
use super::citations::without_citations;
use super::entailment::Entailment;
use super::mismatch::Comparison;
use super::source::{Sentence, Sources, sentences_of};
use super::{SentenceSupport, Signals, SourceSentence, Support, Verdict, is_refusal};
use crate::{Case, Evidence, Result, Score, Scorer};

/// Answers that are analysed and sent to the model together.
const BATCH: usize = 32;
/// When the closest sentence alone implies a claim this surely, no further sentence is read.
const SURE: f64 = 0.98;
/// What is left of the support of a sentence with a mismatch.
const MISMATCH_FACTOR: f64 = 0.25;

/// Tells, for each sentence of an answer, whether its sources support it, contradict it or are silent.
///
/// ```
/// use metrics::{SupportScorer, Verdict};
///
/// let source = "Ceres is a dwarf planet. Piazzi discovered Ceres in 1801.";
/// let checked = SupportScorer::lexical().check_pairs(&[(source, "Piazzi discovered Ceres in 1810.")])?;
/// let sentence = &checked[0].sentences[0];
/// assert_eq!(sentence.verdict, Verdict::Contradicted);
/// assert_eq!(sentence.evidence.as_ref().map(|found| found.range.clone()), Some(25..57));
/// # Ok::<(), metrics::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct SupportScorer {
    model: Option<Arc<OnDemand>>,
    progress: Progress,
}

type Loader = dyn Fn() -> kelm_lm::Result<Arc<dyn PairClassifier>> + Send + Sync;

struct OnDemand {
    load: Box<Loader>,
    loaded: OnceLock<Entailment>,
}

impl OnDemand {
    fn get(&self) -> Result<&Entailment> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        // No lock is held while loading, which may itself wait for the thread pool.
        let loaded = Entailment::new((self.load)()?)?;
        Ok(self.loaded.get_or_init(|| loaded))
    }
}

/// A sentence of an answer on its way to a verdict.
struct Claim {
    checked: SentenceSupport,
    /// It repeats a whole source sentence, so there is nothing to judge.
    quoted: bool,
    hypothesis: String,
    /// The closest source sentence, then that with one more, and so on.
    premises: Vec<String>,
}

impl SupportScorer {
    /// A scorer without a model. It finds changed numbers, names and negations, but misses paraphrase.
    pub fn lexical() -> Self {
        Self::default()
    }

    /// A scorer with an entailment model, one of whose labels must be "entailment".
    pub fn new(model: Arc<dyn PairClassifier>) -> Result<Self> {
        Entailment::new(Arc::clone(&model))?;
        Ok(Self::on_demand(move || Ok(Arc::clone(&model))))
    }

    /// A scorer that calls `load` when it first needs its model. Quotations need none.
    pub fn on_demand(
        load: impl Fn() -> kelm_lm::Result<Arc<dyn PairClassifier>> + Send + Sync + 'static,
    ) -> Self {
        let model = OnDemand {
            load: Box::new(load),
            loaded: OnceLock::new(),
        };
        Self {
            model: Some(Arc::new(model)),
            ..Self::default()
        }
    }

    /// A scorer with [`DEFAULT_ENTAILMENT_MODEL`](crate::DEFAULT_ENTAILMENT_MODEL), which is
    /// downloaded on first use (1.4 GB).
    #[cfg(feature = "bert")]
    pub fn load_default() -> Result<Self> {
        let model = kelm_bert::Bert::load(
            crate::DEFAULT_ENTAILMENT_MODEL,
            &kelm_bert::Options::default(),
        );
        Self::new(Arc::new(model.map_err(kelm_lm::Error::model)?))
    }

    /// Reports the answers that are done.
    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Checks each [`Case::answer`] against its [`Case::sources`].
    pub fn check(&self, cases: &[Case]) -> Result<Vec<Support>> {
        self.check_each(cases, |case| {
            (
                case.sources.iter().map(String::as_str).collect(),
                &case.answer,
            )
        })
    }

    /// Checks pairs of a source and an answer.
    pub fn check_pairs(&self, pairs: &[(&str, &str)]) -> Result<Vec<Support>> {
        self.check_each(pairs, |&(source, answer)| (vec![source], answer))
    }

    fn check_each<'a, T: Sync>(
        &self,
        items: &'a [T],
        parts: impl Fn(&'a T) -> (Vec<&'a str>, &'a str) + Sync,
    ) -> Result<Vec<Support>> {
        let mut checked = Vec::with_capacity(items.len());
        for batch in items.chunks(BATCH) {
            let analyse =
                |(sources, answer): (Vec<&str>, &str)| self.claims(&Sources::new(&sources), answer);
            let mut answers: Vec<Vec<Claim>> = batch.par_iter().map(&parts).map(analyse).collect();
            let open: Vec<&mut Claim> = answers
                .iter_mut()
                .flatten()
                .filter(|claim| !claim.premises.is_empty())
                .collect();
            if let Some(model) = self.model.as_ref().filter(|_| !open.is_empty()) {
                consult(model.get()?, open)?;
            }
            checked.extend(answers.into_iter().zip(batch).map(|(claims, item)| {
                let sentences: Vec<SentenceSupport> =
                    claims.into_iter().map(Claim::decide).collect();
                let total = sentences
                    .iter()
                    .fold(0.0, |total, sentence| total + sentence.support);
                Support {
                    support: total / sentences.len().max(1) as f64,
                    refusal: is_refusal(parts(item).1),
                    sentences,
                }
            }));
            self.progress
                .report("checking", checked.len() as u64, Some(items.len() as u64))?;
        }
        Ok(checked)
    }

    fn claims(&self, sources: &Sources<'_>, answer: &str) -> Vec<Claim> {
        sentences_of(0, answer)
            .par_iter()
            .map(|written| {
                let respelled = without_citations(&sources.quantities.respell(written));
                self.claim(
                    sources,
                    written,
                    &Sentence::new(without_attribution(&respelled)),
                )
            })
            .collect()
    }

    /// `claim` is what the answer's sentence `written` says, in the spelling of the sources.
    fn claim(&self, sources: &Sources<'_>, written: &Sentence<'_>, claim: &Sentence<'_>) -> Claim {
        let hypothesis = claim.text().to_owned();
        let mut candidates = sources.candidates(claim);
        let quote = candidates.iter().position(|&index| {
            let text = without_citations(sources.sentences[index].text());
            let question = text.strip_suffix(&hypothesis);
            question.is_some_and(|question| question.is_empty() || question.ends_with("? "))
        });
        if let Some(rank) = quote {
            candidates[..=rank].rotate_right(1);
        }
        let cover = sources.cover(claim, &candidates);
        let by_order = self.model.is_none();
        let readings = if by_order || quote.is_some() {
            0
        } else {
            cover.len()
        };
        let premises = (1..=readings)
            .map(|count| sources.premise(&cover[..count]))
            .collect();
        let mismatches = cover.first().filter(|_| quote.is_none()).map(|&closest| {
            Comparison {
                claim,
                closest,
                sources,
                candidates: &candidates,
                by_order,
            }
            .mismatches()
        });
        let evidence = cover
            .first()
            .map(|&index| &sources.sentences[index])
            .map(|closest| SourceSentence {
                source: closest.source,
                range: closest.range.clone(),
                text: closest.text().to_owned(),
            });
        let checked = SentenceSupport {
            text: written.text().to_owned(),
            range: written.range.clone(),
            support: 0.0,
            verdict: Verdict::NotFound,
            evidence,
            mismatches: mismatches.unwrap_or_default(),
            signals: Signals::lexical(claim, sources, &candidates),
        };
        Claim {
            checked,
            quoted: quote.is_some(),
            hypothesis,
            premises,
        }
    }
}

/// Models trained on single sentences lose their way in longer premises, so each claim keeps the
/// reading that favours it most.
fn consult(entailment: &Entailment, mut claims: Vec<&mut Claim>) -> Result<()> {
    for claim in &mut claims {
        while let Some(longest) = claim.premises.last()
            && !entailment.fits(longest, &claim.hypothesis)?
        {
            claim.premises.pop();
        }
    }
    for round in 0..2 {
        claims.retain(|claim| {
            claim.premises.len() > round
                && claim.checked.signals.entailment.is_none_or(|p| p < SURE)
        });
        let pairs = claims.iter().map(|claim| {
            Pair::new(
                &claim.premises[round * (claim.premises.len() - 1)],
                &claim.hypothesis,
            )
        });
        let judgements = entailment.judge(&pairs.collect::<Vec<_>>())?;
        for (claim, judgement) in claims.iter_mut().zip(judgements) {
            let signals = &mut claim.checked.signals;
            signals.entailment = Some(
                signals
                    .entailment
                    .unwrap_or_default()
                    .max(judgement.entailment),
            );
            signals.contradiction.get_or_insert(judgement.contradiction);
        }
    }
    Ok(())
}

impl Claim {
    fn decide(self) -> SentenceSupport {
        let Self {
            mut checked,
            quoted,
            ..
        } = self;
        let signals = checked.signals;
        let factor = if checked.mismatches.is_empty() {
            1.0
        } else {
            MISMATCH_FACTOR
        };
        checked.support = if quoted {
            1.0
        } else {
            factor * signals.support()
        };
        // Such models also answer "contradiction" for a sentence on another subject.
        let opposed = signals.contradiction.is_some_and(|p| p > 0.5) && signals.together >= 0.5;
        if checked.support >= 0.5 {
            checked.verdict = Verdict::Supported;
        } else if opposed
            || checked
                .mismatches
                .iter()
                .any(|mismatch| mismatch.source.is_some())
        {
            checked.verdict = Verdict::Contradicted;
        } else if signals.words == 0.0 {
            checked.evidence = None;
        }
        checked
    }
}

impl Scorer for SupportScorer {
    fn name(&self) -> &str {
        if self.model.is_some() {
            "support"
        } else {
            "support (lexical)"
        }
    }

    fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
        let score = |checked: Support| {
            let decided = checked
                .sentences
                .into_iter()
                .filter(|sentence| sentence.verdict != Verdict::NotFound);
            let evidence = decided.filter_map(|sentence| sentence.evidence);
            evidence.fold(Score::new(checked.support), |score, found| {
                score.with_evidence(Evidence::Source {
                    index: found.source,
                    range: found.range,
                })
            })
        };
        Ok(self.check(cases)?.into_iter().map(score).collect())
    }
}
