//! Grounding: a model answers from retrieved evidence.

mod as_model;
mod candidates;
mod evidence;
mod question;
mod reading;
mod relevance;
mod spans;

use std::sync::Arc;

use kelm_io::Progress;
use kelm_lm::{Answer, AnswerFinder, MaskFiller, PairClassifier};
use metrics::SupportScorer;
use serde::{Deserialize, Serialize};

pub use evidence::Evidence;

use crate::{Filter, Query, Result, Retriever};

/// Questions answered between two progress reports.
const BATCH: usize = 32;

/// Settings of a [`Grounded`] model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundOptions {
    /// How the evidence is used.
    pub method: Method,
    /// Hits retrieved for each question.
    pub hits: usize,
    /// The most sentences or facts that the model reads; fewer where its window is full.
    pub evidence: usize,
    /// Which documents may be used.
    pub filter: Filter,
}

/// How a [`Grounded`] model uses what was retrieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Matches the whole question against the hits' sentences and facts, and favours answers of any
    /// length that the best sentences contain.
    #[default]
    ReadSentences,
    /// Puts the hits' facts after the question and takes the model's own answers.
    AppendFacts,
}

impl Default for GroundOptions {
    fn default() -> Self {
        Self {
            method: Method::ReadSentences,
            hits: 10,
            evidence: 4,
            filter: Filter::default(),
        }
    }
}

impl GroundOptions {
    /// The method of Ambati and Chhadia, with a [`SubjectRetriever`](crate::SubjectRetriever): as
    /// many of the subject's facts as fit the window follow the question.
    pub fn appended_facts() -> Self {
        Self {
            method: Method::AppendFacts,
            hits: 100,
            evidence: 100,
            ..Self::default()
        }
    }
}

/// The answers to a cloze, and what they rest on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroundedAnswer {
    /// Best first. The probabilities are shares among all the answers considered.
    pub answers: Vec<Answer>,
    /// Whether the evidence backs the first answer.
    pub supported: bool,
    /// The sentences that were read; first the one that the first answer comes from.
    pub evidence: Vec<Evidence>,
}

/// A model with a retriever.
///
/// Around a [`MaskFiller`] it answers clozes with their evidence, and is a `MaskFiller` itself;
/// around a [`NextSentence`](kelm_lm::NextSentence) model it is one too. Evidence is fitted to the
/// model's window in whole sentences, and a question is never cut.
pub struct Grounded<M, R> {
    model: M,
    retriever: R,
    options: GroundOptions,
    reader: Option<Arc<dyn AnswerFinder>>,
    reranker: Option<Arc<dyn PairClassifier>>,
    checker: SupportScorer,
    progress: Progress,
    identity: std::sync::OnceLock<String>,
}

impl<M, R: Retriever> Grounded<M, R> {
    /// Grounds `model` in what `retriever` finds.
    pub fn new(model: M, retriever: R) -> Self {
        Self {
            model,
            retriever,
            options: GroundOptions::default(),
            reader: None,
            reranker: None,
            checker: SupportScorer::lexical(),
            progress: Progress::default(),
            identity: std::sync::OnceLock::new(),
        }
    }

    /// Replaces the settings.
    #[must_use]
    pub fn with_options(self, options: GroundOptions) -> Self {
        Self { options, ..self }
    }

    /// Adds a model that points at answers in the evidence, which helps most with long answers.
    #[must_use]
    pub fn with_reader(self, reader: Arc<dyn AnswerFinder>) -> Self {
        Self {
            reader: Some(reader),
            ..self
        }
    }

    /// Adds a cross-encoder that helps to choose the sentences.
    #[must_use]
    pub fn with_reranker(self, reranker: Arc<dyn PairClassifier>) -> Self {
        Self {
            reranker: Some(reranker),
            ..self
        }
    }

    /// Replaces the check behind [`GroundedAnswer::supported`], which by default uses no model.
    #[must_use]
    pub fn with_checker(self, checker: SupportScorer) -> Self {
        Self { checker, ..self }
    }

    /// Reports the questions that are done, and lets the callback cancel the rest.
    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The model inside, for closed-book answers.
    pub fn model(&self) -> &M {
        &self.model
    }

    fn query(&self, text: &str, top: usize) -> Query {
        Query::new(text)
            .with_top(top)
            .with_filter(self.options.filter.clone())
    }
}

impl<M: MaskFiller, R: Retriever> Grounded<M, R> {
    /// The five best answers to a sentence that holds `[MASK]` once.
    pub fn answer(&self, question: &str) -> Result<GroundedAnswer> {
        Ok(self
            .answer_all(&[self.query(question, 5)])?
            .pop()
            .unwrap_or_default())
    }

    /// Answers many questions, faster than one by one. [`Query::top`] is the number of answers, and
    /// a document must pass both the query's filter and that of the options.
    pub fn answer_all(&self, questions: &[Query]) -> Result<Vec<GroundedAnswer>> {
        let clozes = questions
            .iter()
            .map(|query| self.check_question(&query.text))
            .collect::<Result<Vec<_>>>()?;
        let mut answers = Vec::with_capacity(questions.len());
        for (queries, clozes) in questions.chunks(BATCH).zip(clozes.chunks(BATCH)) {
            answers.extend(self.read(queries, clozes)?);
            self.progress.report(
                "answering",
                answers.len() as u64,
                Some(questions.len() as u64),
            )?;
        }
        Ok(answers)
    }
}
