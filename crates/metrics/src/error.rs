use std::path::PathBuf;

/// The result of computing a score.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a score could not be computed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There was nothing to score.
    #[error("cannot compute {metric} of empty input")]
    Empty {
        /// The score that was asked for.
        metric: &'static str,
    },
    /// Two lists that must pair up item by item have different lengths.
    #[error("{metric} needs two lists of the same length, but got {left} and {right} items")]
    LengthMismatch {
        /// The score that was asked for.
        metric: &'static str,
        /// The length of the first list.
        left: usize,
        /// The length of the second list.
        right: usize,
    },
    /// A number is NaN or infinite.
    #[error("{metric} needs finite numbers, but the one at index {index} is {value}")]
    NotFinite {
        /// The score that was asked for.
        metric: &'static str,
        /// Where the number stands in its list.
        index: usize,
        /// The number.
        value: f64,
    },
    /// The score has no meaning for this input, such as the correlation of a constant.
    #[error("{metric} is undefined here: {reason}")]
    Undefined {
        /// The score that was asked for.
        metric: &'static str,
        /// What is wrong with the input.
        reason: String,
    },
    /// A file of gold answers or judgments breaks its format.
    #[error("{}, line {line}: {reason}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong with the line.
        reason: String,
    },
    /// A file could not be read.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// A model or service behind a [`Scorer`](crate::Scorer) failed.
    #[error("the scorer's model failed: {0}")]
    Model(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl From<kelm_lm::Error> for Error {
    fn from(cause: kelm_lm::Error) -> Self {
        Self::Model(cause.into())
    }
}

impl Error {
    pub(crate) fn undefined(metric: &'static str, reason: impl Into<String>) -> Self {
        Self::Undefined {
            metric,
            reason: reason.into(),
        }
    }
}
