//! Cloze questions, from a file or from sentences.

use std::path::Path;

use kelm_bert::train::{Random, sentences};
use kelm_lm::{Answer, MASK, Model, split_at_mask};
use metrics::text::is_function_word;
use rag::Document;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::Serialize;

use crate::Result;
use crate::rows::{self, text_of, texts_of};

/// A sentence with one blank, and what belongs there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Question {
    /// Unique among the questions.
    pub id: String,
    /// It holds `[MASK]` once.
    pub text: String,
    /// The right answer.
    pub answer: String,
    /// Other right answers. Letter case never matters.
    pub aliases: Vec<String>,
    /// The title or id of the article that it is about.
    pub title: Option<String>,
}

impl Question {
    /// Reads JSON Lines with `text` and `answer`, and perhaps `id`, `aliases` and `title`.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        rows::read(path.as_ref(), |id, row| {
            let field = |name: &str| {
                text_of(&row[name]).ok_or_else(|| {
                    format!("the row has no \"{name}\"; a question needs a text and an answer")
                })
            };
            let text = field("text")?;
            split_at_mask(&text).map_err(|cause| cause.to_string())?;
            Ok(Self {
                id,
                text,
                answer: field("answer")?,
                aliases: texts_of(&row["aliases"]),
                title: text_of(&row["title"]),
            })
        })
    }

    /// Up to `count` random sentences, each with any word of one piece masked.
    pub fn of_any_word(
        documents: &[Document],
        model: &dyn Model,
        count: usize,
        seed: u64,
    ) -> Vec<Self> {
        Self::masking(documents, model, count, seed, |_, _| true)
    }

    /// The same with a name or a number masked, which the sentence does not repeat.
    pub fn of_names_and_numbers(
        documents: &[Document],
        model: &dyn Model,
        count: usize,
        seed: u64,
    ) -> Vec<Self> {
        Self::masking(documents, model, count, seed, |words, at| {
            let word = words[at].to_lowercase();
            let is_marked = words[at].starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit());
            at > 0
                && is_marked
                && !is_function_word(&word)
                && words
                    .iter()
                    .filter(|other| other.to_lowercase().contains(&word))
                    .count()
                    == 1
        })
    }

    fn masking(
        documents: &[Document],
        model: &dyn Model,
        count: usize,
        seed: u64,
        suits: impl Fn(&[&str], usize) -> bool,
    ) -> Vec<Self> {
        let mut random = Random::seed_from_u64(seed);
        let mut texts: Vec<(&Document, String)> = documents
            .iter()
            .flat_map(|document| {
                sentences(&document.text)
                    .into_iter()
                    .map(move |text| (document, text))
            })
            .collect();
        texts.shuffle(&mut random);
        let pieces = |text: &str| model.count_pieces(text).unwrap_or(0);
        let usable = texts
            .iter()
            .filter(|(_, text)| !text.contains('[') && (6..=64).contains(&pieces(text)));
        let masked = usable.filter_map(|(document, text)| {
            let mut words: Vec<&str> = text.split(' ').collect();
            let places: Vec<usize> = (0..words.len())
                .filter(|&at| pieces(words[at]) == 1 && suits(&words, at))
                .collect();
            let answer =
                std::mem::replace(&mut words[*places.choose(&mut random)?], MASK).to_owned();
            Some(Self {
                text: words.join(" "),
                answer,
                title: Some(document.id.clone()),
                ..Self::default()
            })
        });
        (1..=count)
            .zip(masked)
            .map(|(number, question)| Self {
                id: number.to_string(),
                ..question
            })
            .collect()
    }

    /// The place, from 1, of the first right answer.
    pub fn rank(&self, answers: &[Answer]) -> Option<usize> {
        let right: Vec<String> = self
            .aliases
            .iter()
            .chain([&self.answer])
            .map(|answer| answer.to_lowercase())
            .collect();
        answers
            .iter()
            .position(|answer| right.contains(&answer.text.trim().to_lowercase()))
            .map(|place| place + 1)
    }

    pub(super) fn is_about(&self, article: &Document) -> bool {
        self.title.is_some()
            && (self.title == article.title || self.title.as_ref() == Some(&article.id))
    }
}
