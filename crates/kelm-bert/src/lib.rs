#![doc = include_str!("../README.md")]

mod backend;
mod bert;
mod checkpoint;
mod cuda;
mod engine;
mod error;
#[cfg(target_arch = "x86_64")]
mod fused;
mod insert;
pub mod network;
mod options;
mod pickle;
mod runner;
mod tasks;
mod torch_readout;
pub mod train;

pub use bert::{Bert, DEFAULT_MODEL};
pub use error::{Error, Result};
pub use kelm_io::{ModelFiles, Progress};
pub use kelm_lm::{
    Answer, AnswerFinder, AnswerSpan, CandidateScore, Cloze, Embedder, Filled, MASK, MaskFiller,
    Model, NextSentence, Pair, PairClassifier,
};
pub use options::{Device, Options, Precision};
pub use {kelm_lm, ndarray, tch, tokenizers};
