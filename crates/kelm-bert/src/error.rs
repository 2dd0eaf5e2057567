use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::network::HeadKind;

/// The result of loading, running or training a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be loaded, run or trained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, or cannot be fetched, read or written.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// An input text is at fault.
    #[error(transparent)]
    Input(#[from] kelm_lm::Error),
    /// A model file is cut off or malformed.
    #[error("{} is damaged or cut off ({reason}); delete it and fetch it again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The model is not one that this crate runs.
    #[error("the model {model} {reason}; use a BERT, RoBERTa or DistilBERT checkpoint")]
    Unsupported {
        /// The model's name or folder.
        model: String,
        /// What it has that is not supported.
        reason: String,
    },
    /// The weights lack a tensor that the configuration calls for.
    #[error("the weights have no tensor {name}; check that config.json belongs to them")]
    MissingTensor {
        /// The tensor, as transformers names it.
        name: String,
    },
    /// A tensor's shape disagrees with the configuration.
    #[error(
        "the tensor {name} has shape {found:?} where config.json calls for {expected:?}; check that the two belong together"
    )]
    Shape {
        /// The tensor, as transformers names it.
        name: String,
        /// The shape that the configuration calls for.
        expected: Vec<usize>,
        /// The shape in the weights.
        found: Vec<usize>,
    },
    /// The checkpoint was not trained for the task.
    #[error("the model {model} has no {head} head; use a checkpoint that was trained for it")]
    MissingHead {
        /// The model's name or folder.
        model: String,
        /// The head that the task needs.
        head: HeadKind,
    },
    /// The device cannot be used.
    #[error("cannot use {device}: {reason}; choose the device cpu or auto")]
    Device {
        /// The device asked for.
        device: crate::Device,
        /// Why it cannot be used.
        reason: String,
    },
    /// The precision is not offered for this device or model.
    #[error("cannot run in {precision}: {reason}; choose the precision auto")]
    Precision {
        /// The precision asked for.
        precision: crate::Precision,
        /// Why it is not offered.
        reason: &'static str,
    },
    /// A setting or an argument has a value that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The model's weights or output hold NaN or infinity.
    #[error(
        "the model {model} holds or produced numbers that are not finite; its weights are damaged"
    )]
    NotFinite {
        /// The model's name or folder.
        model: String,
    },
    /// A file of labelled texts breaks its format.
    #[error("{}, line {line}: {reason}", path.display())]
    Examples {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// A text has a label that the classifier does not know.
    #[error(
        "{place} has the unknown label {label:?}; correct it, or list the labels to train for in place of {known:?}"
    )]
    UnknownLabel {
        /// The label.
        label: String,
        /// The file and line, or else the start of the text.
        place: String,
        /// The classifier's labels.
        known: Vec<String>,
    },
    /// A loss or a gradient turned NaN or infinite in training.
    #[error(
        "the {what} is {value} at step {step}, so training stopped, and any checkpoint saved before is intact; lower the learning rate"
    )]
    Diverged {
        /// Which number it is.
        what: &'static str,
        /// Its value.
        value: f64,
        /// The step, from 1.
        step: usize,
    },
    /// Training would overwrite something in its output folder.
    #[error("{} holds {by}; choose another folder", path.display())]
    FolderTaken {
        /// The folder.
        path: PathBuf,
        /// What is in it.
        by: &'static str,
    },
    /// The tokenizer failed on a text.
    #[error("cannot split the text into pieces: {0}")]
    Tokenizer(tokenizers::Error),
    /// The device ran out of memory.
    #[error("out of memory ({0}); use a smaller batch or a smaller model")]
    OutOfMemory(String),
    /// libtorch failed.
    #[error("libtorch failed: {}", first_line(.0))]
    Torch(#[source] tch::TchError),
}

impl Error {
    /// The error for a malformed model file.
    pub(crate) fn damaged(path: &Path, reason: impl Display) -> Self {
        Self::Damaged {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }

    pub(crate) fn unsupported(model: &str, reason: impl Display) -> Self {
        Self::Unsupported {
            model: model.to_owned(),
            reason: reason.to_string(),
        }
    }
}

/// libtorch appends a C++ stack trace to its messages.
fn first_line(cause: &tch::TchError) -> String {
    let message = match cause {
        tch::TchError::Torch(message) => message.clone(),
        other => other.to_string(),
    };
    message.lines().next().unwrap_or_default().to_owned()
}

impl From<tch::TchError> for Error {
    fn from(cause: tch::TchError) -> Self {
        let line = first_line(&cause);
        let signs = ["out of memory", "can't allocate memory", "bad_alloc"];
        if signs.iter().any(|sign| line.contains(sign)) {
            Self::OutOfMemory(line)
        } else {
            Self::Torch(cause)
        }
    }
}

impl From<Error> for kelm_lm::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(cause) => cause,
            other => Self::model(other),
        }
    }
}
