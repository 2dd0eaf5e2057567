//! Choosing the sentences that bear on a question, and fitting them to a model's window.

use std::ops::Range;
use std::sync::Arc;

use kelm_lm::{AnswerSpan, Model};
use kg_build::Location;
use serde::Serialize;

use super::question::Question;
use crate::retrieve::relative_scores;
use crate::{Hit, Passage, Result, text};

/// What a term is worth in the sentence before or after, where it is worth 1 in the sentence.
const NEIGHBOUR_CREDIT: f32 = 0.5;
/// What the best passage adds to a sentence's relevance, where all the question's terms add 1.
const PASSAGE_WEIGHT: f32 = 0.3;

/// A source sentence that an answer rests on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The document's id.
    pub doc: String,
    /// The document's title.
    pub title: Option<String>,
    /// The sentence's bytes in the document.
    pub range: Range<usize>,
    /// The sentence.
    pub text: String,
    /// Its page and heading.
    #[serde(flatten)]
    pub location: Location,
    /// The graph's facts from this sentence, with any negation, hedge or attribution.
    pub facts: Vec<String>,
}

impl Evidence {
    /// Its document, heading and page, for people.
    pub fn citation(&self) -> String {
        text::citation(&self.doc, &self.location)
    }
}

/// One sentence of a hit.
#[derive(Clone)]
pub(super) struct Sentence {
    pub passage: Arc<Passage>,
    pub number: usize,
    /// Orders the sentences of one question.
    pub relevance: f32,
    /// The reader's answers that start in it, in bytes of the sentence.
    pub spans: Vec<AnswerSpan>,
}

impl Sentence {
    pub fn all_of(passage: &Arc<Passage>) -> impl Iterator<Item = Self> {
        (0..passage.sentences.len()).map(|number| Self {
            passage: Arc::clone(passage),
            number,
            relevance: 0.0,
            spans: Vec::new(),
        })
    }

    pub fn range(&self) -> &Range<usize> {
        &self.passage.sentences[self.number]
    }

    pub fn text(&self) -> &str {
        self.passage.text_at(self.range())
    }

    pub fn facts(&self) -> impl Iterator<Item = &crate::PassageFact> {
        self.passage.facts_of(self.range())
    }

    /// The sentence after its title, which often names what it is about.
    pub fn titled(&self) -> String {
        text::titled(self.passage.title.as_deref(), None, self.text())
    }

    /// The title, then the sentence between its neighbours, which say what its pronouns mean.
    pub fn in_context(&self) -> String {
        let sentences = &self.passage.sentences;
        let (first, last) = (
            self.number.saturating_sub(1),
            (self.number + 1).min(sentences.len() - 1),
        );
        let words = self
            .passage
            .text_at(&(sentences[first].start..sentences[last].end));
        text::titled(self.passage.title.as_deref(), None, words)
    }

    pub fn best_span(&self) -> Option<f32> {
        self.spans.iter().map(|span| span.logit).reduce(f32::max)
    }

    pub fn to_evidence(&self) -> Evidence {
        let mut facts: Vec<String> = self.facts().map(|fact| fact.text.clone()).collect();
        facts.dedup();
        Evidence {
            doc: self.passage.doc.clone(),
            title: self.passage.title.clone(),
            range: self.range().clone(),
            text: self.text().to_owned(),
            location: self.passage.location.clone(),
            facts,
        }
    }
}

/// The sentences of some hits, best first.
pub(super) struct Pool {
    pub sentences: Vec<Sentence>,
}

impl Pool {
    /// Ranks by the share of the question that a sentence, its facts, title and neighbours account
    /// for. A term is weighty if few of the sentences have it.
    pub fn new(question: &Question<'_>, hits: &[Hit]) -> Self {
        let terms_in = |texts: &mut dyn Iterator<Item = &str>| {
            let mut found = vec![false; question.terms.len()];
            for text in texts {
                text::for_each_term(text, |token| {
                    question
                        .find(&token.text)
                        .into_iter()
                        .for_each(|term| found[term] = true)
                });
            }
            found
        };
        let own_terms = |sentence: Sentence| {
            let passage = &sentence.passage;
            let labels = passage
                .title
                .iter()
                .chain(&passage.location.heading)
                .map(String::as_str);
            let names = sentence
                .facts()
                .flat_map(|fact| [fact.subject.as_str(), &fact.object]);
            terms_in(&mut labels.chain(names).chain([sentence.text()]))
        };
        let found: Vec<Vec<Vec<bool>>> = hits
            .iter()
            .map(|hit| Sentence::all_of(&hit.passage).map(own_terms).collect())
            .collect();
        let count = found.iter().flatten().count() as f32;
        let rarity = |term: usize| {
            (1.0 + count
                / (1.0 + found.iter().flatten().filter(|has| has[term]).count() as f32).max(3.0))
            .ln()
        };
        let mut weights: Vec<f32> = (0..question.terms.len()).map(rarity).collect();
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        weights.iter_mut().for_each(|weight| *weight /= total);

        let mut sentences = Vec::new();
        for ((hit, found), relative) in hits
            .iter()
            .zip(&found)
            .zip(relative_scores(hits, hits.len()))
        {
            sentences.extend(Sentence::all_of(&hit.passage).map(|sentence| {
                let near =
                    &found[sentence.number.saturating_sub(1)..found.len().min(sentence.number + 2)];
                let credit = |term: usize| match found[sentence.number][term] {
                    true => 1.0,
                    false if near.iter().any(|has| has[term]) => NEIGHBOUR_CREDIT,
                    false => 0.0,
                };
                let coverage: f32 = weights
                    .iter()
                    .enumerate()
                    .map(|(term, weight)| weight * credit(term))
                    .sum();
                Sentence {
                    relevance: coverage + PASSAGE_WEIGHT * relative,
                    ..sentence
                }
            }));
        }
        let mut pool = Self { sentences };
        pool.sort();
        pool
    }

    pub fn sort(&mut self) {
        self.sentences
            .sort_by(|a, b| b.relevance.total_cmp(&a.relevance));
    }

    /// The logit of the reader's best span, if it has read any passage.
    pub fn best_span(&self) -> Option<f32> {
        self.sentences
            .iter()
            .filter_map(Sentence::best_span)
            .reduce(f32::max)
    }
}

/// Joins up to `most` of `texts` that fit in the model's window beside `taken` pieces. Returns the
/// context and which texts it holds.
pub(super) fn fit(
    model: &dyn Model,
    taken: usize,
    texts: impl IntoIterator<Item = String>,
    most: usize,
) -> Result<(String, Vec<usize>)> {
    let mut room = model
        .window()
        .saturating_sub(taken + model.special_pieces());
    let (mut context, mut used) = (String::new(), Vec::new());
    for (number, text) in texts.into_iter().enumerate() {
        if used.len() == most {
            break;
        }
        // Counted with its space, which some tokenizers make part of a word.
        let text = if used.is_empty() {
            text
        } else {
            format!(" {text}")
        };
        if let Some(left) = room.checked_sub(model.count_pieces(&text)?) {
            room = left;
            context.push_str(&text);
            used.push(number);
        }
    }
    Ok((context, used))
}
