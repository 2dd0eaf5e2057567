#![doc = include_str!("../README.md")]

mod analysis;
mod builder;
mod error;
mod formats;
mod graph;
mod key;
mod picture;
mod record;
mod shard;

pub use builder::GraphBuilder;
pub use error::{Error, Result};
pub use formats::Format;
pub use graph::{
    Contradiction, Entity, EntityId, EntityNode, Fact, FactEdge, FactId, KnowledgeGraph, Match,
    Source, Statistics,
};
pub use kelm_corpus::{Corpus, Document, Location, Metadata};
pub use kelm_io::Progress;
pub use kelm_parse::Parser;
pub use petgraph;
pub use record::{
    Alias, AliasOrigin, DocumentRecord, EntityKind, Mention, Modality, Reference, Statement, Term,
    Wording,
};
pub use shard::ShardLine;
pub use svo_extract::{ClauseExtractor, Extractor, Triple};
