//! A model and texts that come from a seed.

use kelm_bert::network::{Config, HeadKind};
use kelm_bert::train::rand::{RngExt, SeedableRng};
use kelm_bert::train::{Random, Trainable};
use kelm_bert::{Device, Options, Precision};
use serde_json::{Value, json};

use crate::cli::Result;

const VOCABULARY: usize = 30_522;
const SPECIAL: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];
pub const REFERENCE: Options = Options {
    device: Device::Cpu,
    precision: Precision::Fp32,
};

/// A checkpoint in a temporary folder: BERT-base's shape for a GPU, and a small one for a processor.
pub struct Model {
    pub folder: tempfile::TempDir,
    pub config: Value,
    pub device: Device,
    pub seed: u64,
}

impl Model {
    pub fn write(device: Device, seed: u64) -> Result<Self> {
        let (hidden, layers) = if device == Device::Cpu {
            (256, 2)
        } else {
            (768, 12)
        };
        let config = json!({
            "vocab_size": VOCABULARY, "hidden_size": hidden, "num_hidden_layers": layers, "num_attention_heads": hidden / 64,
            "intermediate_size": 4 * hidden, "max_position_embeddings": 512,
        });
        let words = (SPECIAL.len()..VOCABULARY).map(|id| format!("w{id}"));
        let vocabulary: Vec<String> = SPECIAL.map(String::from).into_iter().chain(words).collect();
        let mut model = Trainable::seeded(
            Config::from_json(config.clone())?,
            &vocabulary,
            seed,
            &REFERENCE,
        )?;
        for head in [HeadKind::MaskedWord, HeadKind::NextSentence] {
            model.add_head(head, seed)?;
        }
        let folder = tempfile::tempdir()?;
        model.save(&folder)?;
        Ok(Self {
            folder,
            config,
            device,
            seed,
        })
    }

    pub fn options(&self, precision: Precision) -> Options {
        Options {
            device: self.device,
            precision,
        }
    }

    /// How much more work a timing gets on a GPU.
    pub fn scale(&self) -> usize {
        if self.device == Device::Cpu { 1 } else { 16 }
    }

    /// Lengths like those of real sentences: mostly 10 to 50 pieces, and a few of over 100.
    pub fn mixed_lengths(&self, count: usize) -> Vec<usize> {
        let mut random = Random::seed_from_u64(self.seed);
        (0..count)
            .map(|_| {
                (8.0 - 12.0 * (random.random::<f64>() * random.random::<f64>()).ln()).min(128.0)
                    as usize
            })
            .collect()
    }

    /// For each length, a text of that many pieces once `reserved` special ones are added.
    pub fn texts(&self, lengths: &[usize], reserved: usize) -> Vec<String> {
        let mut random = Random::seed_from_u64(self.seed);
        let mut word = || format!("w{} ", random.random_range(SPECIAL.len()..VOCABULARY));
        lengths
            .iter()
            .map(|&length| (reserved..length).map(|_| word()).collect())
            .collect()
    }
}
