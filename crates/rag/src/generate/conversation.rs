//! From a question to a checked answer, turn after turn.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use metrics::text::without_citations;
use metrics::{Case, SentenceSupport, SupportScorer, Verdict};

use super::disagreement::disagreements;
use super::follow_up::{FollowUp, follow_up};
use super::quotable::{label, on_one_line};
use super::{
    Citation, Draft, ExtractiveGenerator, Generator, OnText, Reply, ReplySentence, Request, Turn,
    topic_terms,
};
use crate::{Error, Filter, Hit, Query, QueryExpander, Result, Retriever};

/// Questions and answers over one retriever. A clone shares the models and has its own history.
///
/// Each question is reworded to stand alone, searched for and answered. Then each sentence of the
/// answer is checked against the passages, and the passages against each other.
#[derive(Clone)]
pub struct Conversation {
    retriever: Arc<dyn Retriever>,
    generator: Arc<dyn Generator>,
    expander: Option<Arc<dyn QueryExpander>>,
    scorer: SupportScorer,
    filter: Filter,
    passages: usize,
    history: Vec<Turn>,
}

impl Conversation {
    /// A conversation that quotes from the five best passages and uses no model of its own.
    pub fn new(retriever: impl Retriever + 'static) -> Self {
        Self {
            retriever: Arc::new(retriever),
            generator: Arc::new(ExtractiveGenerator::new()),
            expander: None,
            scorer: SupportScorer::lexical(),
            filter: Filter::default(),
            passages: 5,
            history: Vec::new(),
        }
    }

    /// Sets what writes the answers.
    #[must_use]
    pub fn with_generator(self, generator: impl Generator + 'static) -> Self {
        Self {
            generator: Arc::new(generator),
            ..self
        }
    }

    /// Sets what checks the answers. A generator that uses its own words needs one with a model.
    #[must_use]
    pub fn with_scorer(self, scorer: SupportScorer) -> Self {
        Self { scorer, ..self }
    }

    /// Expands each question, for the generator as well as for the retriever.
    #[must_use]
    pub fn with_expander(self, expander: impl QueryExpander + 'static) -> Self {
        Self {
            expander: Some(Arc::new(expander)),
            ..self
        }
    }

    /// Leaves out the documents that `filter` rejects. It clears the history, which may quote them.
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self {
            filter,
            history: Vec::new(),
            ..self
        }
    }

    /// Sets how many passages the generator is given.
    #[must_use]
    pub fn with_passages(self, passages: usize) -> Self {
        Self { passages, ..self }
    }

    /// Takes up an earlier conversation.
    #[must_use]
    pub fn with_history(self, history: Vec<Turn>) -> Self {
        Self { history, ..self }
    }

    /// The turns so far, oldest first.
    pub fn history(&self) -> &[Turn] {
        &self.history
    }

    /// Forgets the turns so far.
    pub fn clear(&mut self) {
        self.history.clear();
    }

    /// Answers a question. After an error the history is as it was.
    pub fn ask(&mut self, question: &str) -> Result<Reply> {
        self.ask_streaming(question, &mut |_| ControlFlow::Continue(()))
    }

    /// Like [`ask`](Self::ask), passing the unchecked text to `on_text` as it is written.
    pub fn ask_streaming(&mut self, question: &str, on_text: OnText<'_>) -> Result<Reply> {
        Query::new(question).check()?;
        let (standalone, query, hits) = self.find(question.trim())?;
        let request = Request::new(&query, &hits).with_history(&self.history);
        let draft = if hits.is_empty() {
            Draft::refusal().delivered(on_text)?
        } else {
            self.generator.generate(&request, on_text)?
        };
        let seen = hits.len().saturating_sub(draft.dropped_hits);
        let mut citations = Vec::new();
        let sentences = if draft.quotes.is_empty() {
            self.check(&draft, &hits[..seen], &mut citations)?
        } else {
            draft
                .quotes
                .iter()
                .map(|(hit, range)| quoted(&hits, *hit, range, &mut citations))
                .collect::<Result<_>>()?
        };
        let disagreements = disagreements(&request, &citations, &self.scorer)?;
        citations.extend(disagreements.iter().map(|found| found.other.clone()));
        let title = citations
            .first()
            .and_then(|citation| citation.title.clone());
        citations
            .sort_by_key(|citation| (citation.number, citation.range.start, citation.range.end));
        citations.dedup();
        self.history.push(Turn {
            question: standalone,
            answer: without_citations(&draft.text),
            title,
        });
        Ok(Reply {
            question: question.to_owned(),
            query: query.text,
            answer: draft.text,
            support: sentences
                .iter()
                .fold(0.0, |total, sentence| total + sentence.support)
                / sentences.len().max(1) as f64,
            sentences,
            citations,
            disagreements,
            refused: draft.refused,
            nearest: draft
                .nearest
                .filter(|(hit, _)| *hit < hits.len())
                .map(|(hit, range)| Citation::new(&hits, hit, range)),
            cut_by_length: draft.cut_by_length,
            prompt_cut: draft.prompt_cut,
            dropped: (seen + 1..=hits.len()).collect(),
            dropped_turns: draft.dropped_turns,
            hits,
        })
    }

    /// The question as it stands alone, the query made of it, and its hits.
    fn find(&self, question: &str) -> Result<(String, Query, Vec<Hit>)> {
        let search = |text: String| {
            let mut query = Query::new(&text)
                .with_top(self.passages)
                .with_filter(self.filter.clone());
            if let Some(expander) = &self.expander {
                query = expander.expand(&query)?;
            }
            self.retriever
                .search(&query)
                .map(|hits| (text, query, hits))
        };
        match self
            .history
            .last()
            .map_or(FollowUp::No, |last| follow_up(question, last))
        {
            FollowUp::Surely(meant) => return search(meant),
            FollowUp::Perhaps(meant) => {
                // The earlier topic must be what the passage is about, not just one thing in it.
                let (asked, wanted) = (topic_terms(question), topic_terms(&meant));
                let covers = |hit: &Hit| {
                    let passage = &hit.passage;
                    let (label, whole) = (topic_terms(&label(passage)), topic_terms(&passage.text));
                    let holds = |terms: &[String]| {
                        wanted
                            .iter()
                            .all(|term| label.contains(term) || terms.contains(term))
                    };
                    let anywhere: Vec<String> = asked
                        .iter()
                        .filter(|term| whole.contains(term))
                        .cloned()
                        .collect();
                    holds(&anywhere)
                        || passage
                            .sentences
                            .iter()
                            .any(|sentence| holds(&topic_terms(passage.text_at(sentence))))
                };
                let found = search(meant)?;
                if found.2.iter().any(covers) {
                    return Ok(found);
                }
            }
            FollowUp::No => {}
        }
        search(question.to_owned())
    }

    /// Checks an answer in the generator's own words, and notes what each sentence cites.
    fn check(
        &self,
        draft: &Draft,
        hits: &[Hit],
        citations: &mut Vec<Citation>,
    ) -> Result<Vec<ReplySentence>> {
        if draft.refused && metrics::split_sentences(&draft.text).len() <= 1 {
            return Ok(Vec::new());
        }
        let case = hits.iter().fold(Case::new(&draft.text), |case, hit| {
            case.with_source(hit.passage.titled_text())
        });
        let checked = self
            .scorer
            .check(std::slice::from_ref(&case))?
            .pop()
            .unwrap_or_default();
        let sentence = |checked: SentenceSupport| {
            let text = without_citations(&checked.text);
            let mut cited: Vec<Citation> = Vec::new();
            if let Some(found) = checked
                .evidence
                .filter(|_| checked.verdict != Verdict::NotFound)
            {
                let passage = &hits[found.source].passage;
                let label = case.sources[found.source].len() - passage.text.len();
                let place = |byte: usize| passage.range.start + byte.saturating_sub(label);
                let range = Some(place(found.range.start)..place(found.range.end))
                    .filter(|range| !range.is_empty());
                cited.push(Citation::new(
                    hits,
                    found.source,
                    range.unwrap_or_else(|| passage.range.clone()),
                ));
            }
            // A model's own mark stands only if it points at a passage on the same subject.
            let terms = topic_terms(&text);
            for index in metrics::text::citation_marks(&checked.text)
                .into_iter()
                .filter_map(|number| number.checked_sub(1))
            {
                let Some(source) = case.sources.get(index).map(|source| topic_terms(source)) else {
                    continue;
                };
                let on_subject =
                    2 * terms.iter().filter(|term| source.contains(term)).count() >= terms.len();
                if on_subject && cited.iter().all(|known| known.number != index + 1) {
                    cited.push(Citation::new(
                        hits,
                        index,
                        hits[index].passage.range.clone(),
                    ));
                }
            }
            let numbers = cited.iter().map(|citation| citation.number).collect();
            citations.append(&mut cited);
            ReplySentence {
                text,
                support: checked.support,
                verdict: checked.verdict,
                citations: numbers,
                mismatches: checked.mismatches,
            }
        };
        Ok(checked.sentences.into_iter().map(sentence).collect())
    }
}

/// A quotation is read from its passage, which is all the support it needs.
fn quoted(
    hits: &[Hit],
    hit: usize,
    range: &Range<usize>,
    citations: &mut Vec<Citation>,
) -> Result<ReplySentence> {
    let Some(text) = hits
        .get(hit)
        .map(|hit| hit.passage.text_at(range))
        .filter(|text| !text.is_empty())
    else {
        let found = format!(
            "bytes {}-{} of the hit at index {hit}",
            range.start, range.end
        );
        return Err(Error::BadReply {
            culprit: "the generator".into(),
            expected: "a quotation from a hit".into(),
            found,
        });
    };
    citations.push(Citation::new(hits, hit, range.clone()));
    Ok(ReplySentence {
        text: on_one_line(text),
        support: 1.0,
        verdict: Verdict::Supported,
        citations: vec![hit + 1],
        mismatches: Vec::new(),
    })
}
