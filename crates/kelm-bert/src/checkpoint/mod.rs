//! A model's files, read and checked.

mod config;
mod tokenizer;
mod weights;

use std::path::Path;

use kelm_io::ModelFiles;
use serde::de::DeserializeOwned;

pub use config::{Activation, Config, Family};
pub use tokenizer::{SpecialPieces, Tokenizer};
pub(crate) use weights::Floats;
pub use weights::Weights;

use crate::network::{HeadKind, encoder_shapes};
use crate::{Error, Result};

/// The configuration, tokenizer and weights of one model.
#[derive(Debug)]
pub struct Checkpoint {
    /// Where they came from.
    pub files: ModelFiles,
    /// The architecture.
    pub config: Config,
    /// Text to pieces.
    pub tokenizer: Tokenizer,
    /// Every tensor of the encoder, in the right shape, and those of any heads.
    pub weights: Weights,
}

impl Checkpoint {
    /// Reads a model, fetching only the files that it needs.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let config = Config::load(files)?;
        let tokenizer = Tokenizer::load(files, &config)?;
        let weights = Weights::load(files, config.family)?;
        for (name, shape) in encoder_shapes(&config) {
            weights.check(&name, &shape)?;
        }
        Ok(Self {
            files: files.clone(),
            config,
            tokenizer,
            weights,
        })
    }

    /// Whether the weights hold every tensor of `head`.
    pub fn has_head(&self, head: HeadKind) -> bool {
        // Taggers and multiple-choice models keep another kind of head under the same names.
        let lookalike = head == HeadKind::Classes && self.config.classifies_something_else();
        let shapes = head.shapes(&self.config);
        !lookalike
            && !shapes.is_empty()
            && shapes.iter().all(|(name, _)| self.weights.contains(name))
    }

    /// [`Error::MissingHead`] unless the weights hold `head`.
    pub fn require_head(&self, head: HeadKind) -> Result<()> {
        if self.has_head(head) {
            return Ok(());
        }
        Err(Error::MissingHead {
            model: self.files.name().to_owned(),
            head,
        })
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&kelm_io::read_text(path)?).map_err(|cause| Error::damaged(path, cause))
}

/// The settings in one of a model's files, or the defaults if it has no such file.
pub(crate) fn read_settings<T: DeserializeOwned + Default>(
    files: &ModelFiles,
    file: &str,
) -> Result<T> {
    files
        .optional(file)?
        .map_or_else(|| Ok(T::default()), |path| read_json(&path))
}
