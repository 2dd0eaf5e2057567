#![doc = include_str!("../README.md")]

mod base;
mod checkpoint;
mod error;
mod kar;
mod linked;
mod mentions;
mod model;
mod prediction;
mod recall;
mod text;

pub use base::{Candidate, Entity, Fact, GraphBase, KnowledgeBase, Shuffled, Wikipedia, WordNet};
pub use error::{Error, Result};
pub use kar::{Block, KarTraining, LinkScores, Schedule, Source};
pub use kelm_bert::{self, Bert, Options};
pub use kelm_io::Progress;
pub use kelm_lm::{Cloze, Embedder, MaskFiller, Model, NextSentence, Pair, PairClassifier};
pub use kg_build::{self, Document, KnowledgeGraph};
pub use linked::{Label, LinkedText};
pub use model::KnowBert;
pub use prediction::{AttendedFact, Link, Prediction};
pub use recall::{FactTraining, TrainingReport};
