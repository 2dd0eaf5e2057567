//! What can go wrong.

use std::path::{Path, PathBuf};

/// The result of this crate's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a graph could not be built, changed, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or the work was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// The parser could not be loaded.
    #[error(transparent)]
    Parser(#[from] kelm_parse::Error),
    /// There is nothing to build a graph from.
    #[error("there is no text to build a graph from; give at least one document that has some")]
    NoText,
    /// Two different documents have one id.
    #[error("two different documents have the id {id:?}; rename or remove one of them")]
    DuplicateDocument {
        /// The id.
        id: String,
    },
    /// A record points outside its own text or tables.
    #[error("the record of document {id:?} is damaged: {reason}; analyse the document again")]
    DamagedRecord {
        /// The document's id.
        id: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A graph file is cut off, malformed or inconsistent.
    #[error("{} is not a whole graph file: {reason}; build or copy it again", path.display())]
    DamagedGraph {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// Another program changed the edges of a saved graph, which no longer match its documents.
    #[error(
        "the edges of {} were changed after it was saved, so they no longer match its documents; \
         import it as triples (build_graph --import) to use the edges as they are now",
        path.display()
    )]
    EditedGraph {
        /// The file.
        path: PathBuf,
    },
    /// A line of a shard holds a document that the map step has not analysed.
    #[error("{}, line {line}: this document has not been analysed; merge the output of the map step", path.display())]
    Unmapped {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
    },
    /// A file of triples or names is malformed.
    #[error("cannot import {}: {reason}", path.display())]
    Import {
        /// The file.
        path: PathBuf,
        /// The place, the fault and the remedy.
        reason: String,
    },
    /// A file's name does not tell a format that fits.
    #[error("cannot tell a graph format from the name {}; end it in {known}", path.display())]
    UnknownFormat {
        /// The file.
        path: PathBuf,
        /// The extensions that would do.
        known: &'static str,
    },
}

impl Error {
    pub(crate) fn importing(path: &Path, reason: impl ToString) -> Self {
        Self::Import {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }
}
