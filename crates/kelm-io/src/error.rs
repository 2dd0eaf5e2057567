use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read, written or found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be opened, or its compressed stream is damaged.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The file ends in the middle of its compressed stream.
    #[error("{} is cut off; download or copy it again", path.display())]
    CutOff {
        /// The file.
        path: PathBuf,
    },
    /// The file is binary, or text in another encoding.
    #[error("{} is not UTF-8 text; if it is text in another encoding, save it as UTF-8", path.display())]
    NotText {
        /// The file.
        path: PathBuf,
    },
    /// A line of a JSON Lines file is malformed.
    #[error("{}, line {line}: {reason}; write one JSON object a line", path.display())]
    Line {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// The file could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file, whose earlier content is untouched.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The file holds another kind of data.
    #[error("{} is not a {expected} file: it says it is \"{found}\"", path.display())]
    WrongFormat {
        /// The file.
        path: PathBuf,
        /// The format asked for.
        expected: &'static str,
        /// The format that the file names.
        found: String,
    },
    /// The file has a version that this release does not know.
    #[error("{} is {format} version {found}, and this release reads up to version {newest}; upgrade kelm", path.display())]
    Version {
        /// The file.
        path: PathBuf,
        /// The format's name.
        format: &'static str,
        /// The file's version.
        found: u32,
        /// The newest version that this release reads.
        newest: u32,
    },
    /// A model lacks a file.
    #[error(
        "the model {model} has no {file}; check its name, or give a folder that holds the whole model"
    )]
    MissingModelFile {
        /// The model's name or folder.
        model: String,
        /// The file's path inside the model.
        file: String,
    },
    /// A model is neither a folder nor a name that this build can fetch.
    #[error(
        "there is no model folder {model}; give an existing folder or a hub name such as owner/model"
    )]
    NoModel {
        /// What was asked for.
        model: String,
    },
    /// The hub did not supply a file.
    #[error(
        "cannot fetch {file} of the model {model}: {source}; check the name and the network, or give a model folder"
    )]
    Hub {
        /// The model's name.
        model: String,
        /// The file's path inside the model.
        file: String,
        /// The cause.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Names the cause of a failed read from [`open`](crate::open) or [`open_text`](crate::open_text).
    pub fn reading(path: impl AsRef<Path>, source: io::Error) -> Self {
        let path = path.as_ref().to_owned();
        match source.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutOff { path },
            io::ErrorKind::InvalidData => Self::NotText { path },
            _ => Self::Read { path, source },
        }
    }

    /// A failed write to `path`.
    pub fn writing(path: impl AsRef<Path>, source: io::Error) -> Self {
        Self::Write {
            path: path.as_ref().to_owned(),
            source,
        }
    }
}
