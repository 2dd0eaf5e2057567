#![doc = include_str!("../README.md")]

mod error;
mod expand;
mod generate;
mod ground;
mod index;
#[cfg(feature = "bert")]
mod models;
#[cfg(feature = "openai")]
mod openai;
mod passage;
mod retrieve;
mod strategy;
mod text;
mod words;

pub use error::{Error, Result};
pub use expand::{ExpandOptions, Expanded, QueryExpander, TermExpander};
pub use generate::{
    Citation, Conversation, Disagreement, Draft, ExtractiveGenerator, ExtractiveOptions, Generator,
    Message, NO_ANSWER, OnText, Prompt, PromptTemplate, Reply, ReplySentence, Request, Role, Turn,
};
pub use ground::{Evidence, GroundOptions, Grounded, GroundedAnswer, Method};
pub use index::{Changes, Index, IndexBuilder};
pub use kelm_io::Progress;
pub use kelm_lm::{Answer, AnswerFinder, Embedder, MaskFiller, NextSentence, PairClassifier};
pub use kg_build::{Corpus, Document, GraphBuilder, KnowledgeGraph, Location, Metadata};
pub use metrics::SupportScorer;
pub use metrics::{Mismatch, Verdict};
#[cfg(feature = "openai")]
pub use openai::{ChatGenerator, ChatOptions, Endpoint, EndpointOptions, RemoteEmbedder};
pub use passage::{Passage, PassageFact};
pub use retrieve::{
    DenseRetriever, Expansion, Explanation, Filter, Fusion, GraphOptions, GraphRetriever, Hit,
    LexicalRetriever, MAX_QUERY_BYTES, Query, RerankOptions, Reranker, Retriever, SubjectRetriever,
};
pub use strategy::Strategy;
#[cfg(feature = "bert")]
pub use {
    kelm_bert::{Bert, Device, Options, Precision},
    models::Models,
};
