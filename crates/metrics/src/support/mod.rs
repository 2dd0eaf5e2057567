//! Whether an answer rests on its sources.

mod attribution;
mod citations;
mod entailment;
mod hallucination;
mod lexicon;
mod mismatch;
mod numbers;
mod quantities;
mod refusal;
mod scorer;
mod sentences;
mod signals;
mod source;
mod verdict;
mod words;

pub use entailment::DEFAULT_ENTAILMENT_MODEL;
pub use hallucination::{HallucinationIndex, IndexForms, IndexTerms, Similarity};
pub use mismatch::{Mismatch, MismatchKind};
pub use refusal::is_refusal;
pub use scorer::SupportScorer;

pub use sentences::split_sentences;
pub use signals::Signals;
pub use verdict::{SentenceSupport, SourceSentence, Support, Verdict};

/// How the support scorer reads text, for code that must read it the same way.
pub mod text {
    pub use super::citations::{citation_marks, without_citations};
    pub use super::lexicon::{is_function_word, is_negation};

    pub use super::words::has_number;
}
