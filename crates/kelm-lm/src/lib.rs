#![doc = include_str!("../README.md")]

mod cloze;
mod error;
mod forward;
mod tasks;

pub use cloze::{Answer, CandidateScore, Cloze, Filled, MASK, MaskFiller, split_at_mask};
pub use error::{Error, Result};
pub use ndarray;
pub use tasks::{AnswerFinder, AnswerSpan, Embedder, Model, NextSentence, Pair, PairClassifier};
