#![doc = include_str!("../README.md")]

mod answers;
mod classification;
mod correlation;
mod error;
pub mod extraction;
mod input;
mod interval;
mod paired;
mod probability;
mod qrels;
mod ranking;
mod retrieval;
mod scorer;
mod support;
mod vectors;

pub use answers::{ExactMatch, ReciprocalRank, WordF1};
pub use classification::{ConfusionMatrix, PrecisionRecall, accuracy};
pub use correlation::{kendall_tau, pearson, spearman};
pub use error::{Error, Result};
pub use interval::{Bootstrap, Interval, mean};
pub use kelm_io::Error as IoError;
pub use kelm_io::Progress;
pub use kelm_lm::{Embedder, PairClassifier};
pub use paired::{Comparison, mcnemar_test, paired_t_test};
pub use probability::{calibration_error, perplexity, roc_auc};
pub use qrels::Qrels;
pub use ranking::{hits_at, mean_reciprocal_rank, rank_of};
pub use retrieval::{Measure, Run};
pub use scorer::{Case, Evidence, Score, Scorer};
pub use support::{
    DEFAULT_ENTAILMENT_MODEL, HallucinationIndex, IndexForms, IndexTerms, Mismatch, MismatchKind,
    SentenceSupport, Signals, Similarity, SourceSentence, Support, SupportScorer, Verdict,
    is_refusal, split_sentences, text,
};
pub use vectors::{cosine, dot_product, euclidean_distance};
