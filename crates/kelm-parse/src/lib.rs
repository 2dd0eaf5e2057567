#![doc = include_str!("../README.md")]

mod characters;
mod conllu;
mod dependencies;
mod doc;
mod entities;
mod error;
mod features;
mod hash;
mod json;
mod labels;
mod lemmatizer;
mod moves;
mod network;
mod parser;
mod pattern;
mod pipeline;
mod pool;
mod ruler;
mod stored;
mod token;
mod tokenizer;
mod tree;

pub use doc::{Doc, Entity, Sentence};
pub use error::{Error, Result};
pub use kelm_io::Error as FileError;
pub use labels::{Dep, EntityKind, Pos, Tag};
pub use parser::Parser;
pub use token::{Morph, Token, Tokens};
