//! What can go wrong.

use std::path::PathBuf;

const REMEDY: &str = "The parser needs en_core_web_sm 3.8.0: run `cargo xtask setup`, or install \
    spaCy's package of that name and set KELM_PARSER_MODEL to its folder";

/// The result of this crate's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be loaded or a text could not be parsed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model, or one of its files, is not there or cannot be read.
    #[error("no parser model: {0}. {REMEDY}")]
    MissingModel(#[source] kelm_io::Error),
    /// The model is another one, or another version.
    #[error("the parser model {model} is {found}, which is not supported. {REMEDY}")]
    UnsupportedModel {
        /// The name or folder that was asked for.
        model: String,
        /// The name and version in its `meta.json`.
        found: String,
    },
    /// A file of the model is cut off or altered.
    #[error("the parser model's file {} is damaged: {reason}; delete the model and install it again", path.display())]
    DamagedModel {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The text is longer than [`Parser::MAX_TEXT_BYTES`](crate::Parser::MAX_TEXT_BYTES).
    #[error(
        "a text of {bytes} bytes is over the parser's limit of {limit}; split it into several documents"
    )]
    TextTooLong {
        /// The text's length.
        bytes: usize,
        /// The limit.
        limit: usize,
    },
}
