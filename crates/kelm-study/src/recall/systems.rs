//! The systems that are compared.

use std::path::PathBuf;

use crate::OwnRetriever;

pub(super) const LARGE: &str = "BERT-large";
pub(super) const LARGE_ADAPTED: &str = "BERT-large, adapted";
pub(super) const PLAIN_RAG: &str = "Plain-rule RAG";
pub(super) const PLAIN_RAG_ADAPTED: &str = "Plain-rule RAG, adapted";
pub(super) const PETERS: &str = "Peters' block";
pub(super) const PETERS_MISLED: &str = "Peters' block, others' vectors";
pub(super) const BASE: &str = "BERT-base";
pub(super) const BASE_ADAPTED: &str = "BERT-base, adapted";
pub(super) const RAG: &str = "RAG";
pub(super) const KNOWBERT: &str = "KnowBERT";
pub(super) const KNOWBERT_MISLED: &str = "KnowBERT, others' facts";
pub(super) const RAG_OVER_KNOWBERT: &str = "RAG over KnowBERT";

/// The model that reads the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(super) enum Reader {
    Stock {
        is_large: bool,
    },
    Adapted {
        is_large: bool,
    },
    /// With `is_misled`, each entity has what belongs to another.
    Peters {
        is_misled: bool,
    },
    Facts {
        is_misled: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(super) enum Retrieval {
    None,
    /// The paper's: plain subject-verb-object triples of the query's subject follow the query.
    PlainRule,
    Default,
}

#[derive(Clone)]
pub(super) enum Recipe {
    Standard(Reader, Retrieval),
    Checkpoint(String),
    Retriever(OwnRetriever),
    Predictions(PathBuf),
}

#[derive(Clone)]
pub(super) struct System {
    pub name: String,
    pub recipe: Recipe,
}

impl System {
    /// The paper's five, and then ours.
    pub fn standard() -> Vec<Self> {
        use Reader::{Adapted, Facts, Peters, Stock};
        let all = [
            (LARGE, Stock { is_large: true }, Retrieval::None),
            (LARGE_ADAPTED, Adapted { is_large: true }, Retrieval::None),
            (PLAIN_RAG, Stock { is_large: false }, Retrieval::PlainRule),
            (
                PLAIN_RAG_ADAPTED,
                Adapted { is_large: false },
                Retrieval::PlainRule,
            ),
            (PETERS, Peters { is_misled: false }, Retrieval::None),
            (PETERS_MISLED, Peters { is_misled: true }, Retrieval::None),
            (BASE, Stock { is_large: false }, Retrieval::None),
            (BASE_ADAPTED, Adapted { is_large: false }, Retrieval::None),
            (RAG, Stock { is_large: false }, Retrieval::Default),
            (KNOWBERT, Facts { is_misled: false }, Retrieval::None),
            (KNOWBERT_MISLED, Facts { is_misled: true }, Retrieval::None),
            (
                RAG_OVER_KNOWBERT,
                Facts { is_misled: false },
                Retrieval::Default,
            ),
        ];
        all.map(|(name, reader, retrieval)| Self {
            name: name.to_owned(),
            recipe: Recipe::Standard(reader, retrieval),
        })
        .into()
    }
}

impl Recipe {
    pub fn retrieval(&self) -> Retrieval {
        match self {
            Self::Standard(_, retrieval) => *retrieval,
            Self::Retriever(_) => Retrieval::Default,
            Self::Checkpoint(_) | Self::Predictions(_) => Retrieval::None,
        }
    }
}
