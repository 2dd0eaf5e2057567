//! Writing answers from hits, and checking them.

mod conversation;
#[cfg(feature = "bert")]
mod defaults;
mod disagreement;
mod extractive;
mod follow_up;
mod prompt;
mod quotable;
mod ranking;
mod reply;

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

pub use conversation::Conversation;
pub use extractive::{ExtractiveGenerator, ExtractiveOptions};
#[cfg(feature = "openai")]
pub(crate) use prompt::estimate_tokens;
pub use prompt::{Message, Prompt, PromptTemplate, Role};
pub use reply::{Citation, Disagreement, Reply, ReplySentence};
use serde::{Deserialize, Serialize};

use crate::{Hit, Query, Result};

/// What a generator says when the hits do not answer the question.
pub const NO_ANSWER: &str = "The documents do not say.";

/// Takes each piece of an answer as it is written. [`ControlFlow::Break`] cancels the rest.
pub type OnText<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

/// Writes an answer from passages. [`Conversation`] finds the passages and checks the result.
pub trait Generator: Send + Sync {
    /// Answers the request, passing the text to `on_text` as it grows.
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> Result<Draft>;
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Generator + ?Sized> Generator for $pointer {
            fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> Result<Draft> {
                (**self).generate(request, on_text)
            }
        }
    )*};
}

forward!(&T, Box<T>, Arc<T>);

/// A question with what may be used to answer it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The question, worded so that it stands alone, with its related terms.
    pub query: &'a Query,
    /// The passages, best first. The mark `[1]` cites the first.
    pub hits: &'a [Hit],
    /// Earlier questions and answers, oldest first.
    pub history: &'a [Turn],
}

impl<'a> Request<'a> {
    /// A first question.
    pub fn new(query: &'a Query, hits: &'a [Hit]) -> Self {
        Self {
            query,
            hits,
            history: &[],
        }
    }

    /// The same question, after earlier ones.
    #[must_use]
    pub fn with_history(self, history: &'a [Turn]) -> Self {
        Self { history, ..self }
    }
}

/// An earlier question and its answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The question, worded so that it stands alone.
    pub question: String,
    /// The answer, without citation marks.
    pub answer: String,
    /// The title of the first passage that it cites.
    pub title: Option<String>,
}

/// An answer before it is checked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Draft {
    /// The answer, with marks such as `[1]`.
    pub text: String,
    /// If the answer is nothing but quotations: for each, its index in [`Request::hits`] and its
    /// bytes in that document.
    pub quotes: Vec<(usize, Range<usize>)>,
    /// It says that the passages hold no answer.
    pub refused: bool,
    /// With a refusal: the words that came nearest to an answer, given like a quotation.
    pub nearest: Option<(usize, Range<usize>)>,
    /// It was stopped by the limit on its length.
    pub cut_by_length: bool,
    /// How many of the last hits did not fit the prompt.
    pub dropped_hits: usize,
    /// How many of the oldest turns did not fit the prompt.
    pub dropped_turns: usize,
    /// The server counted far fewer tokens than were sent, so it seems to have cut the prompt.
    pub prompt_cut: bool,
}

impl Draft {
    /// An answer in the generator's own words.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            refused: metrics::is_refusal(&text),
            text,
            ..Self::default()
        }
    }

    /// The answer when there is no evidence: [`NO_ANSWER`].
    pub fn refusal() -> Self {
        Self::new(NO_ANSWER)
    }

    /// Passes the whole text to `on_text`, for a generator that does not write piece by piece.
    pub fn delivered(self, on_text: OnText<'_>) -> Result<Self> {
        deliver(on_text, &self.text).map(|()| self)
    }
}

pub(crate) fn deliver(on_text: OnText<'_>, text: &str) -> Result<()> {
    if text.is_empty() || on_text(text).is_continue() {
        Ok(())
    } else {
        Err(kelm_io::Error::Cancelled.into())
    }
}

/// `text` with each run of white space as one space.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a word, in lower case, only frames a question and names nothing that it is about.
fn frames_question(word: &str) -> bool {
    metrics::text::is_function_word(word)
        || matches!(
            word,
            "how"
                | "why"
                | "many"
                | "much"
                | "tell"
                | "please"
                | "hi"
                | "hello"
                | "thanks"
                | "wondering"
                | "explain"
                | "describe"
                | "called"
                | "get"
                | "term"
                | "kind"
                | "type"
                | "t"
        )
}

/// The distinct index terms of the words that say what `text` is about, sorted.
fn topic_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    crate::text::for_each_term(text, |token| {
        let written = text
            .get(token.offset_from..token.offset_to)
            .unwrap_or_default();
        if !frames_question(&written.to_lowercase()) {
            terms.push(token.text.clone());
        }
    });
    terms.sort_unstable();
    terms.dedup();
    terms
}
