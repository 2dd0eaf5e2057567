#![doc = include_str!("../README.md")]

#[cfg(feature = "bert")]
mod bertmap;
mod classifier;
mod error;
mod expansion;
mod formats;
mod iri;
mod mapping;
mod matching;
mod ontology;
mod read;
mod repair;
mod score;
mod subsumption;
#[cfg(feature = "bert")]
mod tuning;
mod xml;

#[cfg(feature = "bert")]
pub use bertmap::{BertMap, BertMapOptions};
pub use error::{Error, Result};
pub use expansion::TermPair;
pub use formats::Format;
#[cfg(feature = "bert")]
pub use kelm_bert;
pub use kelm_io::{Error as IoError, Progress};
pub use kelm_lm::{self, Embedder, PairClassifier};
pub use mapping::{Alignment, Justification, Mapping, Matcher, Relation, RunnerUp};
pub use matching::{DefaultMatcher, MatchOptions};
pub use metrics::PrecisionRecall;
pub use ontology::{Entity, EntityId, Kind, Name, Ontology, Scope};
pub use read::ReadOptions;
pub use score::{Counts, Evaluation, Reference};
pub use subsumption::{Judge, Judgement, SubsumptionFinder, Template};
#[cfg(feature = "bert")]
pub use tuning::{Corpus, Tuning};

/// The model that embeds words, and that is fine-tuned, unless another is given.
pub const DEFAULT_EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// The deepest that elements or brackets may nest in one axiom.
pub const MAX_NESTING: usize = 200;
