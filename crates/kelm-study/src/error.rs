//! What can stop a study.

use std::path::{Path, PathBuf};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a study stopped. Its finished stages are kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or the settings cannot make a study.
    #[error("{0}")]
    Invalid(String),
    /// A row of a file cannot be used.
    #[error("{}, line {line}: {reason}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and the remedy.
        reason: String,
    },
    /// Another study is writing to the folder.
    #[error("another study is running in {}; wait for it or choose another folder", folder.display())]
    Busy {
        /// The folder.
        folder: PathBuf,
    },
    /// A file could not be read or written, or the study was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// A model could not be loaded or trained.
    #[error(transparent)]
    Bert(#[from] kelm_bert::Error),
    /// A model refused its input.
    #[error(transparent)]
    Model(#[from] kelm_lm::Error),
    /// A graph could not be built.
    #[error(transparent)]
    Graph(#[from] kg_build::Error),
    /// A KnowBERT could not be trained or run.
    #[error(transparent)]
    KnowBert(#[from] knowbert::Error),
    /// Retrieval or generation failed.
    #[error(transparent)]
    Rag(#[from] rag::Error),
    /// The ontologies could not be aligned.
    #[error(transparent)]
    Alignment(#[from] onto_align::Error),
    /// A score could not be computed.
    #[error(transparent)]
    Metrics(#[from] metrics::Error),
}

impl Error {
    pub(crate) fn row(path: &Path, line: usize, reason: impl ToString) -> Self {
        Self::Row {
            path: path.to_owned(),
            line,
            reason: reason.to_string(),
        }
    }
}

/// Refuses a setting that is below its least useful value.
pub(crate) fn at_least<const N: usize>(settings: [(&str, usize, usize); N]) -> Result<()> {
    match settings.into_iter().find(|(_, value, least)| value < least) {
        Some((name, value, least)) => Err(Error::Invalid(format!(
            "{name} is {value}; it must be at least {least}"
        ))),
        None => Ok(()),
    }
}

/// Refuses a name or an id that is used twice.
pub(crate) fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::Invalid(format!(
            "\"{name}\" is in the study twice; give each a name of its own"
        ))),
        None => Ok(()),
    }
}
