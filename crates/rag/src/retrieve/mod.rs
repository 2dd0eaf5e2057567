//! Finding passages: the trait and its implementations.

mod dense;
mod filter;
mod fusion;
mod graph;
mod hit;
mod lexical;
mod query;
mod rerank;
mod subject;

use std::sync::Arc;

pub use dense::DenseRetriever;
pub use filter::Filter;
pub use fusion::Fusion;
pub use graph::{GraphOptions, GraphRetriever};
pub(crate) use hit::relative_scores;
pub use hit::{Explanation, Hit};
pub use lexical::LexicalRetriever;
pub use query::{Expansion, MAX_QUERY_BYTES, Query};
pub use rerank::{RerankOptions, Reranker};
pub(crate) use rerank::{fits_window, relevance};
pub use subject::SubjectRetriever;

use crate::Result;

/// Finds the passages that bear on a query.
pub trait Retriever: Send + Sync {
    /// For each query, up to [`Query::top`] hits, best first, none from a document that its filter
    /// rejects. Batches are faster wherever a model runs.
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>>;

    /// The hits of one query.
    fn search(&self, query: &Query) -> Result<Vec<Hit>> {
        Ok(self
            .retrieve(std::slice::from_ref(query))?
            .pop()
            .unwrap_or_default())
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Retriever + ?Sized> Retriever for $pointer {
            fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
                (**self).retrieve(queries)
            }
        }
    )*};
}

forward!(&T, Box<T>, Arc<T>);
