//! Does a checkpoint that was tuned by alignment learn faster?

use std::path::Path;

use kelm_bert::train::{self, Classification, HeadTask, Labelled, Random, Trainable, Trainer};
use kelm_bert::{Bert, ModelFiles};
use kelm_lm::{Model, Pair, PairClassifier};
use onto_align::{Alignment, Corpus, Tuning};
use rag::Document;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::OntologyStudy;
use super::labels::Split;
use crate::Result;
use crate::stages::{Cost, Stages, fingerprint};

pub(super) const NATIVE: &str = "Native";
pub(super) const ALIGNED: &str = "Tuned by alignment";
pub(super) const SHUFFLED: &str = "Tuned on shuffled labels";
/// Points of a curve after its start. They are closer together early on, where versions differ.
const POINTS: usize = 10;

/// One classification run, on the held-out texts.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub curve: Vec<Point>,
    /// For each text after the last step, the probability of each label.
    pub probabilities: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Point {
    pub step: usize,
    pub accuracy: f64,
    pub loss: f64,
}

/// One checkpoint on one task.
pub(super) struct Learning<'a> {
    pub checkpoint: &'a str,
    pub split: &'a Split,
    pub pairs: usize,
    pub tuning: Cost,
    /// Each version, with a run for each seed.
    pub versions: Vec<(&'static str, Vec<Run>)>,
}

/// All that training needs, checked.
pub(super) struct Lessons<'a> {
    study: &'a OntologyStudy,
    splits: Vec<Split>,
    /// Each checkpoint's identity, and its pairs of names.
    corpora: Vec<(String, Corpus)>,
}

impl<'a> Lessons<'a> {
    pub fn new(study: &'a OntologyStudy, documents: &[Document]) -> Result<Self> {
        let (settings, options) = (&study.settings, study.models.options);
        let splits: Vec<Split> = settings
            .tasks
            .iter()
            .map(|task| task.split(documents, settings))
            .collect::<Result<_>>()?;
        let mut corpora = Vec::new();
        for name in &settings.checkpoints {
            let tuning = Tuning {
                model: name.clone(),
                options,
                max_pairs: settings.pairs,
                epochs: 1,
                seed: settings.seed,
                ..Tuning::default()
            };
            let corpus =
                Corpus::synonyms(&study.ontologies.each_ref(), &Alignment::default(), &tuning)?;
            let model = study.models.unloaded().load(name)?;
            for row in splits
                .iter()
                .flat_map(|split| split.training.iter().chain(&split.test))
            {
                let pieces = model.count_pieces(&row.text)? + model.special_pieces();
                if pieces > model.window() {
                    return Err(kelm_lm::Error::too_long(&row.text, pieces, model.window()).into());
                }
            }
            corpora.push((model.identity().to_owned(), corpus));
        }
        Ok(Self {
            study,
            splits,
            corpora,
        })
    }

    pub fn compare(&self, stages: &Stages) -> Result<Vec<Learning<'_>>> {
        let (settings, mut found) = (&self.study.settings, Vec::new());
        for (identity, corpus) in &self.corpora {
            let checkpoint = corpus.tuning.model.as_str();
            let name = short_name(checkpoint);
            let tune = |version: &str, corpus: &Corpus| {
                stages.run(
                    &format!("{name}: {version}"),
                    json!([identity, corpus.fingerprint()]),
                    |folder| {
                        Ok(corpus
                            .train(folder, &self.study.models.progress)
                            .map(drop)?)
                    },
                )
            };
            let (aligned, shuffled) = (
                tune(ALIGNED, corpus)?,
                tune(SHUFFLED, &with_shuffled_labels(corpus))?,
            );
            let starts = [
                (NATIVE, Path::new(checkpoint), json!(identity)),
                (ALIGNED, &aligned.folder, aligned.key()),
                (SHUFFLED, &shuffled.folder, shuffled.key()),
            ];
            for split in &self.splits {
                let rows = |rows: &[Labelled]| {
                    fingerprint(&Vec::from_iter(
                        rows.iter().map(|row| (&row.text, &row.label)),
                    ))
                };
                let task = json!([
                    rows(&split.training),
                    rows(&split.test),
                    settings.steps,
                    settings.batch_size,
                    settings.rate,
                    self.study.models.options
                ]);
                let versions = starts.iter().map(|(version, start, key)| {
                    let runs = (0..settings.seeds as u64)
                        .map(|offset| settings.seed.wrapping_add(offset))
                        .map(|seed| {
                            let stage =
                                format!("{name}, {version}: {}, seed {seed}", split.task.label);
                            Ok(stages
                                .run(&stage, json!([key, task]), |folder| {
                                    self.classify(&stage, start, split, seed, folder)
                                })?
                                .value)
                        });
                    Ok((*version, runs.collect::<Result<_>>()?))
                });
                found.push(Learning {
                    checkpoint,
                    split,
                    pairs: corpus.pairs.len(),
                    tuning: aligned.cost,
                    versions: versions.collect::<Result<_>>()?,
                });
            }
        }
        Ok(found)
    }

    /// The last step counts, so nothing is chosen by the held-out texts.
    fn classify(
        &self,
        stage: &str,
        start: &Path,
        split: &Split,
        seed: u64,
        folder: &Path,
    ) -> Result<Run> {
        let (
            super::Settings {
                steps,
                batch_size,
                rate,
                ..
            },
            models,
        ) = (&self.study.settings, &self.study.models);
        let mut model = Trainable::from_files(&ModelFiles::new(start)?, &models.options)?;
        let classification = Classification {
            labels: Some(split.labels.clone()),
            seed,
            ..Classification::default()
        };
        let task = HeadTask::classification(
            &mut model,
            &split.training,
            Some(&split.test),
            &classification,
        )?;
        let settings = train::Settings {
            steps: Some(*steps),
            batch_size: *batch_size,
            rate: *rate,
            seed,
            ..train::Settings::default()
        };
        let (mut trainer, mut curve) = (Trainer::new(model, task, settings)?, Vec::new());
        for step in 0..=*steps {
            if (0..=POINTS).any(|point| {
                step == (*steps as f64 * (point as f64 / POINTS as f64).powf(1.5)).round() as usize
            }) {
                let scores = trainer.validate(&kelm_io::Progress::default())?;
                curve.push(Point {
                    step,
                    accuracy: scores.accuracy().unwrap_or_default(),
                    loss: scores.loss(),
                });
            }
            models
                .progress
                .report(stage, step as u64, Some(*steps as u64))?;
            if step < *steps {
                trainer.step()?;
            }
        }
        trainer.into_model().save(folder)?;
        let pairs: Vec<Pair<'_>> = split
            .test
            .iter()
            .map(|row| Pair::new(&row.text, ""))
            .collect();
        let logits = Bert::load(folder, &models.options)?.classify(&pairs)?;
        std::fs::remove_dir_all(folder).map_err(|cause| kelm_io::Error::writing(folder, cause))?;
        let probabilities = logits.rows().into_iter().map(|row| {
            let odds = row.mapv(|logit| f64::from(logit).exp());
            (&odds / odds.sum()).to_vec()
        });
        Ok(Run {
            curve,
            probabilities: probabilities.collect(),
        })
    }
}

pub(super) fn short_name(checkpoint: &str) -> &str {
    checkpoint
        .rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(checkpoint)
}

fn with_shuffled_labels(corpus: &Corpus) -> Corpus {
    let mut labels: Vec<&String> = corpus.pairs.iter().map(|pair| &pair.label).collect();
    labels.shuffle(&mut Random::seed_from_u64(corpus.tuning.seed));
    let mut shuffled = corpus.clone();
    shuffled
        .pairs
        .iter_mut()
        .zip(labels)
        .for_each(|(pair, label)| pair.label.clone_from(label));
    shuffled
}
