//! Adding related terms to a query.

mod file;
mod terms;

use std::sync::Arc;

pub use terms::{ExpandOptions, TermExpander};

use crate::{Hit, Query, Result, Retriever};

/// Widens a query with terms that its author did not think of.
pub trait QueryExpander: Send + Sync {
    /// The query with its [`Query::expansions`] filled, or with its text rewritten.
    fn expand(&self, query: &Query) -> Result<Query>;
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: QueryExpander + ?Sized> QueryExpander for $pointer {
            fn expand(&self, query: &Query) -> Result<Query> {
                (**self).expand(query)
            }
        }
    )*};
}

forward!(&T, Box<T>, Arc<T>);

/// A retriever that expands each query before another retriever sees it.
#[derive(Clone, Debug)]
pub struct Expanded<R, E> {
    retriever: R,
    expander: E,
}

impl<R: Retriever, E: QueryExpander> Expanded<R, E> {
    /// Searches with `retriever` for what `expander` makes of each query.
    pub fn new(retriever: R, expander: E) -> Self {
        Self {
            retriever,
            expander,
        }
    }
}

impl<R: Retriever, E: QueryExpander> Retriever for Expanded<R, E> {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let expanded = queries.iter().map(|query| self.expander.expand(query));
        self.retriever
            .retrieve(&expanded.collect::<Result<Vec<_>>>()?)
    }
}
