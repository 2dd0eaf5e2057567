#![doc = include_str!("../README.md")]

mod claim;
mod error;
mod measure;
pub mod ontology;
pub mod recall;
pub mod report;
mod rows;
mod stages;

use std::sync::Arc;

pub use error::{Error, Result};
pub use kelm_io::Progress;
pub use ontology::OntologyStudy;
pub use rag::{self, Corpus, Document, Models};
pub use recall::RecallStudy;
pub use report::Report;
pub use {kelm_bert, knowbert, metrics, onto_align};

/// Builds your own retriever, over the study's index or over anything else.
pub type OwnRetriever =
    Arc<dyn Fn(&rag::Index) -> rag::Result<Arc<dyn rag::Retriever>> + Send + Sync>;
