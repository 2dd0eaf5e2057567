//! Teaching the gate. BERT stays as it is, and reads each cloze once.

use std::sync::Arc;

use kelm_bert::Bert;
use kelm_bert::network::{HeadKind, Request, to_vec};
use kelm_bert::tch::nn::{self, OptimizerConfig};
use kelm_bert::tch::{Device, Kind, Tensor};
use kelm_bert::train::{Random, sentences};
use kelm_io::Progress;
use kg_build::Document;
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::gate::{self, Gate};
use super::lessons::{Lesson, Teacher};
use super::slots::Blank;
use super::{EXPECTED, Memory, Recall, look_up};
use crate::text::Vocabulary;
use crate::{Error, KnowBert, KnowledgeBase, Result};

/// Longer sentences cost much and teach no more.
const LONGEST_CLOZE: usize = 64;
const FEWEST_CLOZES: usize = 20;
/// A small corpus is gone through this many times at most, with other blanks.
const MOST_PASSES: usize = 20;
const BATCH: usize = 32;
const RATE: f64 = 0.02;
const WEIGHT_DECAY: f64 = 3e-4;

/// How to train the default design.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FactTraining {
    /// Clozes to make from the corpus, of which a tenth is held out. Default 8,000.
    pub clozes: usize,
    /// Steps of 32 clozes. Default 3,000.
    pub steps: usize,
    /// The seed of the clozes and their order.
    pub seed: u64,
}

impl Default for FactTraining {
    fn default() -> Self {
        Self {
            clozes: 8000,
            steps: 3000,
            seed: 0,
        }
    }
}

/// How training went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingReport {
    /// The clozes that were made.
    pub clozes: usize,
    /// BERT's perplexity on the held-out ones, over all versions of their facts.
    pub perplexity_before: f64,
    /// The same with fact attention.
    pub perplexity_after: f64,
}

/// One version of a cloze, as the gate sees it.
struct Case {
    signals: Vec<f32>,
    is_answer: Vec<f32>,
    prior: f32,
    weight: f32,
}

impl FactTraining {
    /// Learns when and where to attend, from sentences of `corpus` that mention the base's
    /// entities. It learns no fact, so the result serves any later version of the base.
    pub fn train(
        &self,
        bert: impl Into<Arc<Bert>>,
        base: Arc<dyn KnowledgeBase>,
        corpus: &[Document],
        progress: &Progress,
    ) -> Result<(KnowBert, TrainingReport)> {
        let bert: Arc<Bert> = bert.into();
        let checkpoint = bert.checkpoint();
        checkpoint.require_head(HeadKind::MaskedWord)?;
        let vocabulary = Vocabulary::new(&checkpoint.tokenizer, &checkpoint.config)?;
        let memory = Memory::new(base, &bert, &vocabulary, None)?;
        let mut random = Random::seed_from_u64(self.seed);
        let mut lessons = self.cases(&bert, &vocabulary, &memory, corpus, &mut random, progress)?;
        let clozes = lessons.len();
        if clozes < FEWEST_CLOZES {
            return Err(Error::Invalid(format!(
                "the corpus gives {clozes} clozes about entities with facts, and training needs {FEWEST_CLOZES}; give text that mentions the graph's entities"
            )));
        }
        let held_out = lessons.split_off(clozes - clozes / 10);
        let [training, held_out] =
            [&lessons, &held_out].map(|lessons| lessons.iter().flatten().collect::<Vec<&Case>>());
        let gate = self.fit(&training, &mut random, progress)?;
        let before = held_out
            .iter()
            .map(|case| -f64::from(case.prior).ln())
            .sum::<f64>()
            / held_out.len() as f64;
        let after =
            mean_loss(&Tensor::f_from_slice(&gate.weights)?, &held_out)?.f_double_value(&[])?;
        let report = TrainingReport {
            clozes,
            perplexity_before: before.exp(),
            perplexity_after: after.exp(),
        };
        Ok((
            KnowBert::with_recall(bert, Arc::new(vocabulary), Recall { memory, gate }),
            report,
        ))
    }

    /// The cases of each cloze.
    fn cases(
        &self,
        bert: &Bert,
        vocabulary: &Vocabulary,
        memory: &Memory,
        corpus: &[Document],
        random: &mut Random,
        progress: &Progress,
    ) -> Result<Vec<Vec<Case>>> {
        let checkpoint = bert.checkpoint();
        let mask =
            checkpoint.tokenizer.special().mask.ok_or_else(|| {
                Error::Invalid("the model's vocabulary has no [MASK] piece".into())
            })?;
        let mut texts: Vec<String> = corpus
            .iter()
            .flat_map(|document| sentences(&document.text))
            .collect();
        texts.shuffle(random);
        let teacher = Teacher::new(memory, bert, vocabulary, mask);
        let lengths = 3..=LONGEST_CLOZE.min(checkpoint.config.window() - 2);
        let mut found = Vec::new();
        for (round, texts) in (1..).zip(
            texts
                .chunks(256)
                .cycle()
                .take(MOST_PASSES * texts.len().div_ceil(256)),
        ) {
            let lessons = texts.par_iter().enumerate().map(|(at, text)| {
                let pieces = checkpoint.tokenizer.pieces(text)?;
                let mut random =
                    Random::seed_from_u64(self.seed ^ (round << 32) ^ ((at as u64) << 20));
                Ok(lengths
                    .contains(&pieces.len())
                    .then(|| teacher.lesson(&pieces, &mut random))
                    .flatten())
            });
            let lessons: Vec<Option<Lesson<'_>>> = lessons.collect::<Result<_>>()?;
            let lessons: Vec<Lesson<'_>> = lessons
                .into_iter()
                .flatten()
                .take(self.clozes - found.len())
                .collect();
            let requests: Vec<Request> = lessons
                .iter()
                .map(|lesson| lesson.request.clone())
                .collect();
            found.par_extend(
                lessons
                    .par_iter()
                    .zip(bert.probe(&requests, EXPECTED)?)
                    .map(|(lesson, reply)| {
                        let log_probability = &|id| look_up(&lesson.request, &reply, 0, (0, id));
                        let expectation = memory.expectation(&reply.best, log_probability);
                        let blank = Blank {
                            input: &lesson.input,
                            at: lesson.request.picks.start,
                            mask,
                        };
                        let cases = lesson.versions.iter().map(|version| Case {
                            signals: memory.signals(
                                &blank,
                                &version.kept,
                                &version.slots,
                                &expectation,
                            ),
                            is_answer: version
                                .slots
                                .iter()
                                .map(|slot| f32::from(slot.id == version.answer))
                                .collect(),
                            prior: log_probability(version.answer).max(-30.0).exp(),
                            weight: version.weight,
                        });
                        cases.collect()
                    }),
            );
            progress.report(
                "reading clozes",
                found.len() as u64,
                Some(self.clozes as u64),
            )?;
            if found.len() == self.clozes {
                break;
            }
        }
        Ok(found)
    }

    fn fit(&self, cases: &[&Case], random: &mut Random, progress: &Progress) -> Result<Gate> {
        let store = nn::VarStore::new(Device::Cpu);
        let weights = store
            .root()
            .f_var_copy("gate", &Tensor::f_from_slice(&Gate::shut(random).weights)?)?;
        let mut optimizer = nn::Adam::default().build(&store, RATE)?;
        let draws = WeightedIndex::new(cases.iter().map(|case| case.weight))
            .map_err(|cause| Error::Invalid(cause.to_string()))?;
        for step in 0..self.steps {
            let batch: [&Case; BATCH] = std::array::from_fn(|_| cases[draws.sample(random)]);
            // The last weight is the bias, which holds the gate shut and must not decay.
            let decay = weights
                .f_slice(0, 0, -1, 1)?
                .f_square()?
                .f_sum(Kind::Float)?
                .f_mul_scalar(WEIGHT_DECAY)?;
            optimizer.set_lr(RATE * (1.0 - step as f64 / self.steps as f64));
            optimizer.backward_step(&mean_loss(&weights, &batch)?.f_add(&decay)?);
            progress.report("training", step as u64 + 1, Some(self.steps as u64))?;
        }
        Ok(Gate {
            weights: to_vec(&weights)?,
        })
    }
}

fn mean_loss(weights: &Tensor, cases: &[&Case]) -> Result<Tensor> {
    let joined = |part: fn(&Case) -> &[f32]| {
        Tensor::f_from_slice(
            &cases
                .iter()
                .map(|case| part(case))
                .collect::<Vec<_>>()
                .concat(),
        )
    };
    let owners: Vec<i64> = (0..)
        .zip(cases)
        .flat_map(|(owner, case)| std::iter::repeat_n(owner, case.is_answer.len()))
        .collect();
    let scores = gate::scores(weights, &joined(|case| &case.signals)?)?;
    let priors = joined(|case| std::slice::from_ref(&case.prior))?;
    Ok(gate::losses(
        &scores,
        &Tensor::f_from_slice(&owners)?,
        &joined(|case| &case.is_answer)?,
        &priors,
    )?
    .f_mean(Kind::Float)?)
}
