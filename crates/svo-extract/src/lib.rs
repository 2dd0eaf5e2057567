#![doc = include_str!("../README.md")]

mod clause;
mod clause_extractor;
mod confidence;
mod extractor;
mod facts;
mod lexicon;
mod list;
mod noun;
mod plain;
mod preposition;
mod qualifier;
mod relation;
mod repair;
mod stance;
mod statement;
mod tree;
mod triple;
mod verbless;
mod whole_clause;
mod word;
mod wording;

pub use clause_extractor::ClauseExtractor;
pub use extractor::Extractor;
pub use kelm_parse::{Doc, Parser};
pub use plain::PlainSvo;
pub use triple::{
    Argument, ArgumentKind, Construction, Modality, Phrase, Qualifier, Relation, Spans, Triple,
};
