use crate::{Error, Filter, Result};

/// The longest query text, in bytes.
pub const MAX_QUERY_BYTES: usize = 100_000;

/// What to look for. The text is plain words: no character has a special meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// The user's words.
    pub text: String,
    /// The most hits to return.
    pub top: usize,
    /// Which documents may be used.
    pub filter: Filter,
    /// Related terms, which count for less than the user's own.
    pub expansions: Vec<Expansion>,
    /// Return only each document's best passage.
    pub one_per_document: bool,
}

/// A term added to a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Expansion {
    /// One or more words.
    pub text: String,
    /// What each of its words counts for, where one of the user's counts 1.
    pub weight: f32,
}

impl Query {
    /// The ten best passages of all documents.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            top: 10,
            filter: Filter::default(),
            expansions: Vec::new(),
            one_per_document: false,
        }
    }

    /// Sets the most hits to return.
    #[must_use]
    pub fn with_top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Leaves out the documents that `filter` rejects.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Ranks documents, each by its best passage.
    #[must_use]
    pub fn by_document(self) -> Self {
        Self {
            one_per_document: true,
            ..self
        }
    }

    /// The query that an earlier stage gets: for at least `depth` hits.
    pub(crate) fn deepened(&self, depth: usize) -> Self {
        Self {
            top: self.top.max(depth),
            ..self.clone()
        }
    }

    /// Refuses a query that is empty or too long.
    pub fn check(&self) -> Result<()> {
        if self.text.trim().is_empty() {
            Err(Error::EmptyQuery)
        } else if self.text.len() > MAX_QUERY_BYTES {
            Err(Error::QueryTooLong {
                bytes: self.text.len(),
            })
        } else {
            Ok(())
        }
    }
}

impl From<&str> for Query {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}
