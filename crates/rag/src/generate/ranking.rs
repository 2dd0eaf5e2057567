//! How likely each sentence of the hits is to answer the question.

use std::cmp::Ordering;
use std::sync::Arc;

use kelm_lm::{AnswerFinder, AnswerSpan, Pair, PairClassifier};

use super::follow_up::names;
use super::quotable::{Quotable, before, label};
use super::{Request, one_line, topic_terms};
use crate::Result;
use crate::error::expect_count;
use crate::retrieve::{fits_window, relevance};

/// How many sentences the cross-encoder reads.
const SHORTLIST: usize = 16;
/// How many of those the reader reads.
const FINALISTS: usize = 5;
/// The reader's probability is shared among spans that overlap, so several are added up.
const SPANS: usize = 3;

/// The models that help shared words to rank sentences.
#[derive(Clone, Default)]
pub(super) struct Ranker {
    pub reranker: Option<Arc<dyn PairClassifier>>,
    pub reader: Option<Arc<dyn AnswerFinder>>,
}

/// A sentence, and what has been measured of it.
pub(super) struct Candidate {
    /// Its index among all sentences.
    pub at: usize,
    /// The reader found its answer in the sentence before.
    pub borrows_answer: bool,
    /// About the share of the question that it holds.
    words: f32,
    /// How many words of the question its passage lacks.
    missing: usize,
    /// One of them is a name.
    lacks_name: bool,
    relevance: Option<f32>,
    /// The reader's probability that the answer lies in it.
    answer: Option<f32>,
}

impl Candidate {
    /// The log odds that it answers. The weights are rounded from logistic fits to questions with
    /// and without an answer.
    pub fn odds(&self) -> f32 {
        let name = if self.lacks_name { -2.0 } else { 0.0 };
        name + match (self.relevance, self.answer) {
            (relevance, Some(answer)) => {
                0.25 * relevance.unwrap_or_default() + self.words + 0.6 * answer.ln().max(-8.0)
                    - 0.6 * self.missing.min(4) as f32
                    + 2.5
            }
            (Some(relevance), None) => 0.5 * relevance + 5.0 * self.words - 1.5,
            (None, None) => 10.0 * (self.words - 0.45) + name / 2.0,
        }
    }

    fn best_first(&self, other: &Self) -> Ordering {
        other.odds().total_cmp(&self.odds())
    }

    /// Takes in the `spans` that the reader found in `text`, which is `sentence` in its context.
    fn read(&mut self, sentence: &Quotable<'_>, text: &str, spans: &[AnswerSpan]) {
        // An answer in the title shows only in the citation.
        const IN_TITLE: f32 = 0.1;
        let title = one_line(&label(sentence.passage)).len();
        let worth = |span: &AnswerSpan| {
            span.probability
                * if span.range.end > title {
                    1.0
                } else {
                    IN_TITLE
                }
        };
        self.answer = Some(spans.iter().map(worth).sum());
        let own = text.len().saturating_sub(sentence.text().len());
        self.borrows_answer = spans.first().is_some_and(|span| span.range.end <= own);
    }
}

impl Ranker {
    /// The likeliest answers, best first. Each model reads the best of the stage before, and at
    /// least `wanted` sentences.
    pub fn rank(
        &self,
        request: &Request<'_>,
        all: &[Quotable<'_>],
        wanted: usize,
    ) -> Result<Vec<Candidate>> {
        let asked = Asked::new(request);
        let mut ranked: Vec<Candidate> =
            (0..all.len()).map(|at| asked.candidate(all, at)).collect();
        let narrow = |ranked: &mut Vec<Candidate>, count: usize| {
            ranked.sort_by(Candidate::best_first);
            ranked.truncate(count.max(wanted));
            let texts = |&Candidate { at, .. }: &Candidate| {
                (question_for(request, &all[at]), in_context(all, at))
            };
            ranked.iter().map(texts).collect::<Vec<_>>()
        };
        let texts = narrow(&mut ranked, SHORTLIST);
        if let Some(reranker) = &self.reranker {
            let logits = relevance(&**reranker, &pairs(&texts))?;
            for (candidate, logit) in ranked.iter_mut().zip(logits) {
                candidate.relevance = logit;
            }
        }
        // Key words ask for whatever is on their subject, where a reader would find no answer.
        if let Some(reader) = self.reader.as_ref().filter(|_| asked.is_question) {
            let texts = narrow(&mut ranked, FINALISTS);
            let mut readable = Vec::new();
            for (candidate, pair) in ranked.iter_mut().zip(pairs(&texts)) {
                if fits_window(&**reader, &pair)? {
                    readable.push((candidate, pair));
                }
            }
            let pairs: Vec<Pair<'_>> = readable.iter().map(|(_, pair)| *pair).collect();
            let found = reader.find_answers(&pairs, SPANS)?;
            expect_count(reader.identity(), pairs.len(), found.len())?;
            for ((candidate, pair), spans) in readable.into_iter().zip(found) {
                candidate.read(&all[candidate.at], pair.second, &spans);
            }
        }
        ranked.sort_by(Candidate::best_first);
        Ok(ranked)
    }
}

fn pairs(texts: &[(String, String)]) -> Vec<Pair<'_>> {
    texts
        .iter()
        .map(|(question, text)| Pair::new(question, text))
        .collect()
}

/// A sentence after whatever says what it is about.
fn in_context(all: &[Quotable<'_>], at: usize) -> String {
    let sentence = &all[at];
    let antecedent = before(all, at).filter(|_| sentence.refers_back());
    let lead = match antecedent {
        Some(before) => all[before].text(),
        None => sentence.question.unwrap_or_default().to_owned(),
    };
    one_line(&[label(sentence.passage), lead, sentence.text()].join(" "))
}

/// The question, with a related term if that is how the passage words it.
fn question_for(request: &Request<'_>, sentence: &Quotable<'_>) -> String {
    let label = topic_terms(&label(sentence.passage));
    let used = |text: &&String| {
        topic_terms(text)
            .iter()
            .all(|term| sentence.holds(term) || label.contains(term))
    };
    match request
        .query
        .expansions
        .iter()
        .map(|related| &related.text)
        .find(used)
    {
        Some(related) => format!("{} ({related})", request.query.text),
        None => request.query.text.clone(),
    }
}

/// What a question calls for.
struct Asked {
    is_question: bool,
    amount: bool,
    terms: Vec<String>,
    names: Vec<String>,
    related: Vec<Vec<String>>,
}

impl Asked {
    fn new(request: &Request<'_>) -> Self {
        let question = &request.query.text;
        let lower = question.to_lowercase();
        let cues = [
            "how many",
            "how much",
            "how long",
            "how old",
            "how far",
            "what year",
            "which year",
            "what time",
            "what percent",
        ];
        let amount = ["when did", "when was", "when were"]
            .iter()
            .any(|cue| lower.starts_with(cue))
            || cues.iter().any(|cue| lower.contains(cue));
        let related = request.query.expansions.iter();
        let opens_question =
            |word: &str| ["what", "who", "which", "when", "where", "why", "how"].contains(&word);
        Self {
            is_question: lower.contains('?') || lower.split([' ', '\'', '’']).any(opens_question),
            amount,
            terms: topic_terms(question),
            names: topic_terms(&names(question).join(" ")),
            related: related.map(|related| topic_terms(&related.text)).collect(),
        }
    }

    /// What shared words tell. A sentence loses if it lacks the number asked for, or only repeats the question.
    fn candidate(&self, all: &[Quotable<'_>], at: usize) -> Candidate {
        let sentence = &all[at];
        let lacks_amount =
            self.amount && !metrics::text::has_number(sentence.passage.text_at(&sentence.range));
        let adds_nothing = sentence.terms.iter().all(|term| self.terms.contains(term));
        let lacks = |term: &&String| sentence.passage_terms.binary_search(term).is_err();
        let reworded = self
            .related
            .iter()
            .any(|terms| !terms.is_empty() && !terms.iter().any(|term| lacks(&term)));
        let missing = self.terms.iter().filter(lacks).count();
        Candidate {
            at,
            borrows_answer: false,
            words: sentence.own + 0.7 * sentence.context + 0.25 * sentence.passage_share
                - 0.03 * sentence.hit as f32
                - 0.25 * f32::from(u8::from(lacks_amount) + u8::from(adds_nothing)),
            missing: missing.saturating_sub(reworded.into()),
            lacks_name: !reworded && self.names.iter().any(|name| lacks(&name)),
            relevance: None,
            answer: None,
        }
    }
}
