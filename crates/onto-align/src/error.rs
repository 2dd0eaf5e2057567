use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of reading, matching or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why ontologies could not be read, aligned or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or the work was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// A model failed.
    #[error(transparent)]
    Model(#[from] kelm_lm::Error),
    /// A score is undefined.
    #[error(transparent)]
    Score(#[from] metrics::Error),
    /// A file breaks its format or one of the limits.
    #[error("{}, line {line}: {reason}", path.display())]
    Syntax {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// A file as a whole is not what it was given as.
    #[error("{} {reason}", path.display())]
    Unusable {
        /// The file.
        path: PathBuf,
        /// What is wrong, and what to do.
        reason: String,
    },
    /// An identifier or label does not pick one entity of an ontology.
    #[error("{ontology} has {found} entities called \"{name}\"; give the IRI of one")]
    NoEntity {
        /// The ontology's name.
        ontology: String,
        /// What was asked for.
        name: String,
        /// How many entities fit it.
        found: usize,
    },
    /// The ontologies give too few examples to train on.
    #[error(
        "the ontologies are too small to train on: they give {found} {what}, and training needs {needed}; align them without training, or add a background ontology"
    )]
    TooSmall {
        /// What the examples are.
        what: &'static str,
        /// How many there are.
        found: usize,
        /// The fewest that will do.
        needed: usize,
    },
    /// A setting has a value that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A matcher written outside this crate failed; downcast to reach its own error.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps the error of your own matcher.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(cause.into())
    }

    pub(crate) fn syntax(path: &Path, line: usize, reason: impl Display) -> Self {
        Self::Syntax {
            path: path.to_owned(),
            line,
            reason: reason.to_string(),
        }
    }

    pub(crate) fn unusable(path: &Path, reason: impl Display) -> Self {
        Self::Unusable {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn open_quote(path: &Path, line: usize) -> Self {
        let advice = "quote the whole cell and double the quotes inside";
        Self::syntax(path, line, format!("a quote is not closed; {advice}"))
    }
}

#[cfg(feature = "bert")]
impl From<kelm_bert::Error> for Error {
    fn from(error: kelm_bert::Error) -> Self {
        match error {
            kelm_bert::Error::Io(cause) => Self::Io(cause),
            other => Self::Model(other.into()),
        }
    }
}
