use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use kelm_io::ModelFiles;
use xxhash_rust::xxh3::Xxh3;

use crate::backend::Choice;
use crate::engine::{Reply, Request, Task, Work};
use crate::insert::Insert;
use crate::network::{Checkpoint, HeadKind};
use crate::runner::Runner;
use crate::tasks::SentenceSettings;
use crate::{Error, Options, Result};

/// The model that the examples use unless told otherwise.
pub const DEFAULT_MODEL: &str = "google-bert/bert-base-uncased";

/// A loaded BERT, RoBERTa or DistilBERT checkpoint, which any number of threads can share.
///
/// It implements every trait of [`kelm_lm`]. A task whose head the checkpoint lacks is
/// [`Error::MissingHead`]; embedding needs no head.
pub struct Bert {
    pub(crate) checkpoint: Checkpoint,
    pub(crate) sentences: SentenceSettings,
    pub(crate) cuts_long_text: bool,
    pub(crate) insert: Option<Arc<dyn Insert>>,
    pub(crate) runner: Runner,
    pub(crate) identity: OnceLock<String>,
}

impl Bert {
    /// Loads a model from a folder, or by its name on the Hugging Face hub.
    pub fn load(name_or_folder: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::from_files(&ModelFiles::new(name_or_folder)?, options)
    }

    /// Loads a model from files that can report the progress of their download.
    pub fn from_files(files: &ModelFiles, options: &Options) -> Result<Self> {
        let device = options.device.resolve()?;
        let checkpoint = Checkpoint::load(files)?;
        Ok(Self {
            sentences: SentenceSettings::load(&checkpoint)?,
            cuts_long_text: false,
            insert: None,
            runner: Runner::load(
                &checkpoint,
                Choice::new(&checkpoint.config, device, options.precision)?,
            )?,
            identity: OnceLock::new(),
            checkpoint,
        })
    }

    /// Lets embedding and classification drop the end of a text that exceeds the window, as
    /// sentence-transformers does. Without it, embedding reads such a text in several windows and
    /// classification refuses it. A cloze is never cut.
    #[must_use]
    pub fn cutting_long_text(self) -> Self {
        Self {
            cuts_long_text: true,
            identity: OnceLock::new(),
            ..self
        }
    }

    /// The configuration, tokenizer and weights.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// The device, kernels and arithmetic that were chosen, in words.
    pub fn backend(&self) -> &str {
        &self.runner.description
    }

    pub(crate) fn run(&self, requests: &[Request], task: Task<'_>) -> Result<Vec<Reply>> {
        match task {
            Task::Pool(_) | Task::States { .. } => {}
            Task::Logits(head) => self.checkpoint.require_head(head)?,
            Task::Rank { .. } => self.checkpoint.require_head(HeadKind::MaskedWord)?,
        }
        let insert = self.insert.as_deref();
        let replies = self
            .runner
            .run(&self.checkpoint, requests, Work { task, insert })?;
        if !replies.iter().all(Reply::is_finite) {
            let model = self.checkpoint.files.name().to_owned();
            return Err(Error::NotFinite { model });
        }
        Ok(replies)
    }
}

impl kelm_lm::Model for Bert {
    fn identity(&self) -> &str {
        self.identity.get_or_init(|| {
            let Checkpoint {
                config,
                tokenizer,
                weights,
                ..
            } = &self.checkpoint;
            let mut hasher = Xxh3::new();
            weights.hash(&mut hasher);
            self.sentences.hash(&mut hasher);
            let normalizer = serde_json::to_string(&tokenizer.inner().get_normalizer());
            hasher.update(normalizer.unwrap_or_default().as_bytes());
            let settings = (
                config.heads,
                config.activation,
                config.epsilon,
                self.cuts_long_text,
            );
            hasher.update(format!("{settings:?}").as_bytes());
            if let Some(insert) = &self.insert {
                hasher.update(insert.identity().as_bytes());
            }
            let family = config.family.prefix();
            format!(
                "{family}-{}x{}-{:016x}",
                config.layers,
                config.hidden,
                hasher.digest()
            )
        })
    }

    fn window(&self) -> usize {
        self.sentences.window
    }

    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        Ok(self.checkpoint.tokenizer.pieces(text)?.len())
    }

    fn special_pieces(&self) -> usize {
        self.checkpoint.tokenizer.pair_overhead()
    }
}

impl fmt::Debug for Bert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bert")
            .field("model", &self.checkpoint.files.name())
            .field("backend", &self.backend())
            .finish_non_exhaustive()
    }
}
