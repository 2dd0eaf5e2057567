use std::path::PathBuf;

use crate::MAX_QUERY_BYTES;

/// The result of indexing, retrieving or answering.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why indexing, retrieving or answering failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A query has no text.
    #[error("the query is empty; give some words to look for")]
    EmptyQuery,
    /// A query is longer than [`MAX_QUERY_BYTES`].
    #[error("the query is {bytes} bytes long and the limit is {MAX_QUERY_BYTES}; shorten it")]
    QueryTooLong {
        /// Its length.
        bytes: usize,
    },
    /// A filter's text is malformed.
    #[error(
        "cannot read the filter \"{text}\"; write field=value, field!=value, field>=value or field<=value"
    )]
    Filter {
        /// The text.
        text: String,
    },
    /// No [`Strategy`](crate::Strategy) has this name.
    #[error(
        "there is no retriever \"{name}\"; choose default, lexical, dense, fusion, rerank, graph or subject"
    )]
    UnknownStrategy {
        /// The name.
        name: String,
    },
    /// Two documents of one update share an id.
    #[error("two documents have the id \"{id}\"; give each its own")]
    DuplicateId {
        /// The id.
        id: String,
    },
    /// The index's files do not hold what was written.
    #[error("the index in {} is damaged ({cause}); delete the folder and index the documents again", folder.display())]
    DamagedIndex {
        /// The index's folder.
        folder: PathBuf,
        /// What was found.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// Another writer holds the index.
    #[error("the index in {} is locked: another program is updating it; try again when that has finished", folder.display())]
    LockedIndex {
        /// The index's folder.
        folder: PathBuf,
    },
    /// The index's files cannot be read or written.
    #[error("cannot use the index in {}: {cause}", folder.display())]
    Storage {
        /// The index's folder.
        folder: PathBuf,
        /// The cause.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// PostgreSQL cannot be reached, or refused a statement.
    #[error("cannot use the index in {place}: {reason}")]
    Database {
        /// The server, database and schema.
        place: String,
        /// What the server or the connection said.
        reason: String,
    },
    /// The folder holds other files, which an index must not be mixed with.
    #[error("{} holds other files and no index; give a new or empty folder", folder.display())]
    NotAnIndex {
        /// The folder.
        folder: PathBuf,
    },
    /// The index was built with another embedding model or other settings.
    #[error(
        "the index in {place} was built with {built}, not with {given}; use the same, or make another index"
    )]
    IndexMismatch {
        /// The index's folder, or its database and schema.
        place: String,
        /// What it was built with.
        built: String,
        /// What it was opened with.
        given: String,
    },
    /// A retriever needs a part that the index was opened without.
    #[error("this retriever needs an index with {part}")]
    MissingPart {
        /// The part, and how to get it.
        part: &'static str,
    },
    /// A model or a retriever broke its trait's contract.
    #[error("{culprit} returned {found} where {expected} was expected")]
    BadReply {
        /// The model's identity, or the kind of part.
        culprit: String,
        /// What the trait promises.
        expected: String,
        /// What came back.
        found: String,
    },
    /// A setting has a value that cannot work.
    #[error("cannot use {name}: {reason}")]
    Setting {
        /// What was being set.
        name: &'static str,
        /// What is wrong, and the remedy.
        reason: String,
    },
    /// A file of term pairs is malformed.
    #[error("{}, line {line}: {reason}; write a term and a related term on each line, with a tab or comma between them", path.display())]
    TermFile {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// Not even the best passage fits the prompt.
    #[error(
        "the instructions, the question and one passage need about {tokens} tokens and the prompt's budget is {budget}; raise it or shorten the question"
    )]
    PromptTooLong {
        /// What the shortest prompt needs.
        tokens: usize,
        /// What it may have.
        budget: usize,
    },
    /// An endpoint wants another API key.
    #[error("{endpoint} {}; set KELM_API_KEY to a key that is valid there", if *sent { "refused the API key (status 401)" } else { "needs an API key (status 401)" })]
    WrongKey {
        /// Its URL.
        endpoint: String,
        /// Whether a key was sent at all.
        sent: bool,
    },
    /// An endpoint stayed silent.
    #[error(
        "the request to {endpoint} timed out after {waited:?}; check the server, or allow more time"
    )]
    EndpointTimeout {
        /// Its URL.
        endpoint: String,
        /// The limit that was reached.
        waited: std::time::Duration,
    },
    /// An answer began and did not finish.
    #[error("the answer from {endpoint} broke off ({reason}); ask again")]
    StreamBroken {
        /// The server's URL.
        endpoint: String,
        /// The text that had arrived.
        received: String,
        /// What went wrong.
        reason: String,
    },
    /// An endpoint cannot be reached, refused a request or sent something unusable.
    #[error("the request to {endpoint} failed: {reason}")]
    Endpoint {
        /// Its URL.
        endpoint: String,
        /// The HTTP status, if it sent one other than 2xx.
        status: Option<u16>,
        /// What went wrong, and the remedy.
        reason: String,
    },
    /// A file could not be read or written, or the work was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// Documents could not be analysed.
    #[error(transparent)]
    Graph(#[from] kg_build::Error),
    /// A model refused its input or failed.
    #[error(transparent)]
    Model(#[from] kelm_lm::Error),
    /// An answer could not be checked.
    #[error(transparent)]
    Metrics(#[from] metrics::Error),
    /// A part written outside this crate failed; downcast to reach its own error.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) const NO_GRAPH: Self = Self::MissingPart {
        part: "a graph; build it with a graph builder",
    };

    /// Whether a callback asked to stop, which a service will not count as a failure.
    pub fn is_cancelled(&self) -> bool {
        use kelm_io::Error::Cancelled;
        matches!(
            self,
            Self::Io(Cancelled)
                | Self::Graph(kg_build::Error::Io(Cancelled))
                | Self::Metrics(metrics::Error::Io(Cancelled))
        )
    }

    /// Wraps the error of your own retriever, expander or generator.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(cause.into())
    }
}

/// Checks that a batch call returned one result for each input.
pub(crate) fn expect_count(culprit: &str, inputs: usize, results: usize) -> Result<()> {
    if inputs == results {
        return Ok(());
    }
    Err(Error::BadReply {
        culprit: culprit.to_owned(),
        expected: format!("one for each of {inputs} inputs"),
        found: format!("{results} results"),
    })
}
