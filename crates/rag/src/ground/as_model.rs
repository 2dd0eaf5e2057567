//! A grounded model stands in for the model that it wraps.

use kelm_lm::{Cloze, Filled, MaskFiller, Model, NextSentence, Pair};

use super::Grounded;
use super::evidence::{Sentence, fit};
use crate::error::expect_count;
use crate::{Error, Query, Result, Retriever, text};

impl From<Error> for kelm_lm::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(error) => error,
            other => Self::model(other),
        }
    }
}

impl<M: Model, R: Retriever> Model for Grounded<M, R> {
    fn identity(&self) -> &str {
        self.identity
            .get_or_init(|| format!("grounded {}", self.model.identity()))
    }

    fn window(&self) -> usize {
        self.model.window()
    }

    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        self.model.count_pieces(text)
    }

    fn special_pieces(&self) -> usize {
        self.model.special_pieces()
    }
}

/// A cloze that brings its own context is passed to the model as it is.
impl<M: MaskFiller, R: Retriever> MaskFiller for Grounded<M, R> {
    fn fill(&self, clozes: &[Cloze<'_>], top: usize) -> kelm_lm::Result<Vec<Filled>> {
        let open = clozes.iter().filter(|cloze| cloze.context.is_none());
        let queries: Vec<Query> = open
            .map(|cloze| Query::new(cloze.text).with_top(top))
            .collect();
        let mut answers = self.answer_all(&queries)?.into_iter();
        let mut filled = Vec::new();
        for cloze in clozes {
            let Some(grounded) = cloze.context.is_none().then(|| answers.next()).flatten() else {
                filled.extend(self.model.fill(&[*cloze], top)?);
                continue;
            };
            let mut candidates = Vec::new();
            if !cloze.candidates.is_empty() {
                let lengths = cloze
                    .candidates
                    .iter()
                    .map(|candidate| self.count_pieces(candidate));
                let taken = self.count_pieces(cloze.text)?
                    + lengths
                        .collect::<kelm_lm::Result<Vec<_>>>()?
                        .into_iter()
                        .max()
                        .unwrap_or(0);
                let texts = grounded
                    .evidence
                    .iter()
                    .map(|found| text::titled(found.title.as_deref(), None, &found.text));
                let (context, used) = fit(&self.model, taken, texts, usize::MAX)?;
                let read = if used.is_empty() {
                    *cloze
                } else {
                    cloze.with_context(&context)
                };
                candidates = self
                    .model
                    .fill(&[read], 0)?
                    .pop()
                    .unwrap_or_default()
                    .candidates;
            }
            filled.push(Filled {
                answers: grounded.answers,
                candidates,
            });
        }
        Ok(filled)
    }
}

impl<M: NextSentence, R: Retriever> Grounded<M, R> {
    /// What is known about the first sentence of each pair, followed by that sentence.
    ///
    /// A passage that holds either sentence is left out: it would give the answer away.
    fn with_background(&self, pairs: &[Pair<'_>]) -> Result<Vec<String>> {
        let queries: Vec<Query> = pairs
            .iter()
            .map(|pair| self.query(pair.first, self.options.hits))
            .collect();
        let lists = self.retriever.retrieve(&queries)?;
        expect_count("the retriever", pairs.len(), lists.len())?;
        let grounded = pairs.iter().zip(lists).map(|(pair, hits)| {
            let judged = [pair.first, pair.second].map(text::terms);
            let holds_pair = |passage: &str| {
                let terms = text::terms(passage);
                judged.iter().any(|wanted| {
                    !wanted.is_empty() && terms.windows(wanted.len()).any(|run| run == wanted)
                })
            };
            let shared = |sentence: &Sentence| {
                text::terms(sentence.text())
                    .iter()
                    .filter(|term| judged[0].contains(term))
                    .count()
            };
            let hits = hits.iter().filter(|hit| !holds_pair(&hit.passage.text));
            let texts = hits
                .filter_map(|hit| Sentence::all_of(&hit.passage).max_by_key(shared))
                .map(|sentence| match self.options.method {
                    super::Method::ReadSentences => sentence.text().to_owned(),
                    super::Method::AppendFacts => sentence
                        .facts()
                        .map(|fact| fact.text.as_str())
                        .collect::<Vec<_>>()
                        .join(" "),
                });
            let taken =
                self.count_pieces(&format!(" {}", pair.first))? + self.count_pieces(pair.second)?;
            let (background, _) = fit(&self.model, taken, texts, self.options.evidence)?;
            Ok(format!("{background} {}", pair.first)
                .trim_start()
                .to_owned())
        });
        grounded.collect()
    }
}

/// The model reads retrieved background before the first sentence. Passages that hold either
/// sentence of the pair are never used.
impl<M: NextSentence, R: Retriever> NextSentence for Grounded<M, R> {
    fn follows(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Vec<f32>> {
        let firsts = self.with_background(pairs)?;
        self.model.follows(
            &firsts
                .iter()
                .zip(pairs)
                .map(|(first, pair)| Pair::new(first, pair.second))
                .collect::<Vec<_>>(),
        )
    }
}
