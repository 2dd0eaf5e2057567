//! Fine-tuning a cross-encoder on what ontologies say.

mod subsumptions;
mod synonyms;

use std::path::Path;

use kelm_bert::network::HeadKind;
use kelm_bert::train::{Classification, HeadTask, Labelled, Settings, Trainable, Trainer};
use kelm_bert::{Bert, Options};
use kelm_io::{ModelFiles, Progress};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus as Random;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{DEFAULT_EMBEDDER, Error, Result};

/// Training is refused below this many examples that teach something.
const FEWEST_EXAMPLES: usize = 50;
const LONGEST_PAIR: usize = 128;

/// How to fine-tune. Apart from the model and the cap on pairs, the defaults are BERTMap's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tuning {
    /// Any BERT, RoBERTa or DistilBERT checkpoint, by hub name or folder. Default MiniLM.
    pub model: String,
    /// Its device and precision.
    pub options: Options,
    /// About the most pairs to sample, validation included. Default 20,000.
    pub max_pairs: usize,
    /// Times to go through them. Default 3. With 0 the head stays random, as a control.
    pub epochs: usize,
    /// The peak learning rate. Default 5e-5.
    pub rate: f64,
    /// The seed of sampling and training.
    pub seed: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            model: DEFAULT_EMBEDDER.to_owned(),
            options: Options::default(),
            max_pairs: 20_000,
            epochs: 3,
            rate: 5e-5,
            seed: 0,
        }
    }
}

/// Labelled pairs of texts to fine-tune on.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    /// The label of the negative pairs, then that of the positive ones.
    pub labels: [String; 2],
    /// The pairs.
    pub pairs: Vec<Labelled>,
    /// The settings that it was sampled for.
    pub tuning: Tuning,
}

impl Corpus {
    fn empty(
        labels: [&str; 2],
        tuning: &Tuning,
        what: &'static str,
        found: usize,
    ) -> Result<(Self, Random)> {
        if found < FEWEST_EXAMPLES {
            return Err(Error::TooSmall {
                what,
                found,
                needed: FEWEST_EXAMPLES,
            });
        } else if tuning.max_pairs < FEWEST_EXAMPLES {
            return Err(Error::Invalid(format!(
                "the cap on pairs is {}; it must be at least {FEWEST_EXAMPLES}",
                tuning.max_pairs
            )));
        }
        let corpus = Self {
            labels: labels.map(str::to_owned),
            pairs: Vec::new(),
            tuning: tuning.clone(),
        };
        Ok((corpus, Random::seed_from_u64(tuning.seed)))
    }

    fn push(&mut self, [first, second]: [&str; 2], is_positive: bool) {
        self.pairs.push(Labelled::pair(
            first,
            second,
            &self.labels[usize::from(is_positive)],
        ));
    }

    /// Eight hexadecimal digits that change with the pairs and the settings, to name a folder by.
    pub fn fingerprint(&self) -> String {
        let mut hasher = Xxh3::new();
        hasher.update(serde_json::json!(self.tuning).to_string().as_bytes());
        for pair in &self.pairs {
            hasher.update(
                serde_json::json!([pair.text, pair.second, pair.label])
                    .to_string()
                    .as_bytes(),
            );
        }
        format!("{:08x}", hasher.digest() as u32)
    }

    /// Trains on nine tenths, and leaves in `folder` the checkpoint that is best on the rest, which
    /// transformers loads too. The same call again resumes the run, or loads the finished one.
    pub fn train(&self, folder: impl AsRef<Path>, progress: &Progress) -> Result<Bert> {
        let Tuning {
            model,
            options,
            epochs,
            rate,
            seed,
            ..
        } = &self.tuning;
        let files = ModelFiles::new(model)?.with_progress(progress.clone());
        let mut model = Trainable::from_files(&files, options)?;
        if *epochs == 0 {
            if folder.as_ref().join("training.json").exists() {
                return Err(Error::unusable(
                    folder.as_ref(),
                    "holds a trained model; choose another folder",
                ));
            }
            model.set_labels(self.labels.to_vec());
            model.add_head(HeadKind::Classes, *seed)?;
            model.save(&folder)?;
        } else {
            let classification = Classification {
                labels: Some(self.labels.to_vec()),
                cut_to: Some(LONGEST_PAIR.min(model.config().window())),
                seed: *seed,
                ..Classification::default()
            };
            let task = HeadTask::classification(&mut model, &self.pairs, None, &classification)?;
            let settings = Settings {
                epochs: *epochs,
                batch_size: 32,
                rate: *rate,
                warm_up: 0.0,
                seed: *seed,
                ..Settings::default()
            };
            Trainer::new(model, task, settings)?.run(&folder, progress)?;
        }
        Ok(Bert::load(folder, options)?.cutting_long_text())
    }
}
