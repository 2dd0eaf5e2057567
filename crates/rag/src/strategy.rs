//! The retrievers by name, and the default that combines them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use kelm_lm::PairClassifier;

use crate::{
    DenseRetriever, Error, Fusion, GraphRetriever, Index, LexicalRetriever, Reranker, Result,
    Retriever, SubjectRetriever,
};

/// The dense retriever's weight in a fusion, where the lexical one has the rest.
const DENSE_WEIGHT: f32 = 0.55;

/// A way to retrieve. Its name is the variant's in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Everything that is at hand: fusion, then reranking, then the walk through the graph.
    #[default]
    Default,
    /// [`LexicalRetriever`].
    Lexical,
    /// [`DenseRetriever`].
    Dense,
    /// [`Fusion`] of the lexical and the dense retriever.
    Fusion,
    /// [`Reranker`] over that fusion: the default without the graph.
    Rerank,
    /// [`GraphRetriever`] over the lexical retriever: the default without a neural model.
    Graph,
    /// [`SubjectRetriever`].
    Subject,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: [Self; 7] = [
        Self::Default,
        Self::Lexical,
        Self::Dense,
        Self::Fusion,
        Self::Rerank,
        Self::Graph,
        Self::Subject,
    ];

    /// Whether it uses an index's vectors.
    pub fn uses_vectors(self) -> bool {
        matches!(
            self,
            Self::Default | Self::Dense | Self::Fusion | Self::Rerank
        )
    }

    /// Whether it uses an index's graph.
    pub fn uses_graph(self) -> bool {
        matches!(self, Self::Default | Self::Graph | Self::Subject)
    }

    /// Whether it uses a cross-encoder.
    pub fn uses_reranker(self) -> bool {
        matches!(self, Self::Default | Self::Rerank)
    }

    /// The retriever over `index`. The default does without a part that is missing; the other
    /// strategies refuse.
    pub fn retriever(
        self,
        index: &Index,
        reranker: Option<Arc<dyn PairClassifier>>,
    ) -> Result<Arc<dyn Retriever>> {
        let lexical = LexicalRetriever::new(index);
        let optional = self == Self::Default;
        let mut retriever: Arc<dyn Retriever> = match self {
            Self::Subject => return Ok(Arc::new(SubjectRetriever::new(index)?)),
            Self::Dense => Arc::new(DenseRetriever::new(index)?),
            _ if !self.uses_vectors() || (optional && index.embedder().is_none()) => {
                Arc::new(lexical)
            }
            _ => Arc::new(
                Fusion::new()
                    .with(1.0 - DENSE_WEIGHT, lexical)
                    .with(DENSE_WEIGHT, DenseRetriever::new(index)?),
            ),
        };
        match reranker.filter(|_| self.uses_reranker()) {
            Some(model) => retriever = Arc::new(Reranker::new(retriever, model)),
            None if self == Self::Rerank => {
                return Err(Error::MissingPart {
                    part: "a cross-encoder beside it",
                });
            }
            None => {}
        }
        if self.uses_graph() && !(optional && index.graph_builder().is_none()) {
            retriever = Arc::new(GraphRetriever::new(index, retriever)?);
        }
        Ok(retriever)
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL
            .into_iter()
            .find(|strategy| strategy.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| Error::UnknownStrategy {
            name: name.to_owned(),
        })
    }
}
