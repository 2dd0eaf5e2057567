use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of loading, training or running a KnowBERT.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a KnowBERT could not be loaded, trained or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or the work was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// The BERT underneath failed.
    #[error(transparent)]
    Bert(#[from] kelm_bert::Error),
    /// An input text is at fault.
    #[error(transparent)]
    Input(#[from] kelm_lm::Error),
    /// A file breaks its format.
    #[error("{}, line {line}: {reason}", path.display())]
    Syntax {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// A knowledge base has nothing to read.
    #[error(
        "the knowledge base has no {what}; give a graph that was built from documents or triples"
    )]
    Empty {
        /// What it lacks.
        what: &'static str,
    },
    /// A checkpoint was trained on other weights.
    #[error("{} was trained on {trained_on}, whose weights are not those of {given}; load it with that model, or train again", folder.display())]
    OtherBert {
        /// The checkpoint.
        folder: PathBuf,
        /// The BERT that it names.
        trained_on: String,
        /// The BERT that it was given.
        given: String,
    },
    /// Entity vectors are not as wide as the block.
    #[error("{} has vectors of {found} numbers, and the block takes {expected}; give the matching file, or train a block of that width", path.display())]
    Width {
        /// The file of vectors.
        path: PathBuf,
        /// The block's width.
        expected: usize,
        /// The file's.
        found: usize,
    },
    /// A setting or an argument cannot be used.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn syntax(path: &Path, line: usize, reason: impl Display) -> Self {
        Self::Syntax {
            path: path.to_owned(),
            line,
            reason: reason.to_string(),
        }
    }
}

impl From<kelm_bert::tch::TchError> for Error {
    fn from(cause: kelm_bert::tch::TchError) -> Self {
        Self::Bert(cause.into())
    }
}

impl From<Error> for kelm_lm::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(cause) => cause,
            Error::Bert(cause) => cause.into(),
            other => Self::model(other),
        }
    }
}

impl From<Error> for kelm_bert::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Bert(cause) => cause,
            other => Self::Input(other.into()),
        }
    }
}
