#![doc = include_str!("../README.md")]

#[cfg(feature = "mediawiki")]
mod collect;
mod corpus;
mod document;
mod error;
mod grid;
mod inputs;
mod plain;
mod read;
mod redirects;
mod skipped;
mod stream;
mod tag;
mod wikitext;
mod writer;

#[cfg(feature = "mediawiki")]
pub use collect::{Collected, Collector, CollectorOptions};
pub use corpus::Corpus;
pub use document::{Document, Link, Location, Metadata, Section};
pub use error::{Error, Place, Result};
pub use kelm_io::Progress;
pub use serde_json::Value;
pub use skipped::{SkipReason, Skipped};
pub use stream::Documents;
