//! The entry point.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use crate::network::Cpu;
use crate::pipeline::Pipeline;
use crate::stored::{Folder, default_model};
use crate::{Doc, Error, Result};

/// Short texts are parsed together up to about this size, so that they share passes over the weights.
const BATCH_BYTES: usize = 8 << 10;

/// spaCy's `en_core_web_sm` pipeline. Clones share one model, and any number of threads may use it.
///
/// A text gives the same [`Doc`] whatever it is parsed with and on however many threads.
#[derive(Clone)]
pub struct Parser {
    pipeline: Arc<Pipeline>,
    finds_entities: bool,
}

impl Parser {
    /// The longest text, 256 MiB.
    pub const MAX_TEXT_BYTES: usize = 256 << 20;

    /// Loads the default model: the folder in `KELM_PARSER_MODEL` if that is set, else the copy
    /// that `cargo xtask setup` installs, else `spacy/en_core_web_sm` from the Hugging Face hub.
    pub fn english() -> Result<Self> {
        Self::load(default_model())
    }

    /// Loads `en_core_web_sm` 3.8.0 by hub name or from a folder: the one that holds `config.cfg`,
    /// or that of the Python package.
    pub fn load(name_or_folder: impl AsRef<Path>) -> Result<Self> {
        let pipeline = Pipeline::load(&Folder::open(name_or_folder.as_ref())?, Cpu::best())?;
        Ok(Self {
            pipeline: Arc::new(pipeline),
            finds_entities: true,
        })
    }

    /// The folder or hub name from which the model came.
    pub fn model(&self) -> &str {
        &self.pipeline.name
    }

    /// Whether to find named entities, as is the default. Doing without saves about 40% of the
    /// time and changes nothing else.
    #[must_use]
    pub fn with_entities(self, finds_entities: bool) -> Self {
        Self {
            finds_entities,
            ..self
        }
    }

    /// Parses one text. A long one is spread over the threads of the current `rayon` pool.
    pub fn parse(&self, text: &str) -> Result<Doc> {
        check_length(text)?;
        Ok(self.pipeline.run(&[text], self.finds_entities).remove(0))
    }

    /// Parses texts on the threads of the current `rayon` pool, and returns them in order. For
    /// short texts this is faster than [`parse`](Self::parse) even on one thread.
    pub fn parse_all(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Vec<Doc>> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        texts.iter().try_for_each(|text| check_length(text))?;
        let mut bytes = 0;
        let batches = texts.split_inclusive(|text| {
            bytes += text.len() + 1;
            let is_full = bytes >= BATCH_BYTES;
            bytes *= usize::from(!is_full);
            is_full
        });
        let batches: Vec<_> = batches.collect();
        let parse = |batch: &&[&str]| self.pipeline.run(batch, self.finds_entities);
        Ok(batches
            .par_iter()
            .with_max_len(1)
            .flat_map_iter(parse)
            .collect())
    }
}

fn check_length(text: &str) -> Result<()> {
    if text.len() > Parser::MAX_TEXT_BYTES {
        return Err(Error::TextTooLong {
            bytes: text.len(),
            limit: Parser::MAX_TEXT_BYTES,
        });
    }
    Ok(())
}

impl fmt::Debug for Parser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parser")
            .field("model", &self.model())
            .field("finds_entities", &self.finds_entities)
            .finish()
    }
}
