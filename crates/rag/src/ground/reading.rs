//! From questions to answers: retrieve, choose sentences, weigh candidates, check the best.

use kelm_lm::{Answer, Cloze, Filled, MaskFiller};
use metrics::{SentenceSupport, Verdict};
use rayon::prelude::*;

use super::candidates::{self, Candidate};
use super::evidence::{Pool, Sentence, fit};
use super::question::Question;
use super::{Grounded, GroundedAnswer, Method, relevance};
use crate::error::expect_count;
use crate::{Filter, Hit, Query, Result, Retriever};

/// Answers of several pieces that the mask filler scores; each length costs a pass.
const LONG_CANDIDATES: usize = 6;
/// The most pieces of an answer. The window keeps room for them.
const MOST_PIECES: usize = 16;
/// The mask filler's own answers that compete with the evidence's, at least.
const OWN_ANSWERS: usize = 5;

/// What a model is given for one question.
struct Reading {
    context: String,
    /// The sentences behind the context.
    sentences: Vec<Sentence>,
    candidates: Vec<Candidate>,
}

impl<M: MaskFiller, R: Retriever> Grounded<M, R> {
    pub(super) fn check_question<'a>(&self, text: &'a str) -> Result<Question<'a>> {
        Query::new(text).check()?;
        let question = Question::new(text)?;
        // The model's own refusal is exact about its special pieces.
        if self.model.count_pieces(text)? + self.model.special_pieces() > self.model.window() {
            self.model.fill(&[Cloze::new(text)], 1)?;
        }
        Ok(question)
    }

    pub(super) fn read(
        &self,
        queries: &[Query],
        questions: &[Question<'_>],
    ) -> Result<Vec<GroundedAnswer>> {
        let readings = self.prepare(queries, questions)?;
        let texts: Vec<Vec<&str>> = readings
            .iter()
            .map(|reading| reading.candidates.iter().map(|c| c.text.as_str()).collect())
            .collect();
        let clozes: Vec<Cloze<'_>> = (questions.iter().zip(&readings).zip(&texts))
            .map(|((question, reading), candidates)| Cloze {
                text: question.text,
                context: reading.context(),
                candidates,
            })
            .collect();
        let top = queries
            .iter()
            .map(|query| query.top)
            .fold(OWN_ANSWERS, usize::max);
        let filled = self.model.fill(&clozes, top)?;
        expect_count(self.model.identity(), clozes.len(), filled.len())?;

        let mut answers = Vec::new();
        let mut claims = Vec::new();
        for (((mut reading, mut filled), query), question) in
            readings.into_iter().zip(filled).zip(queries).zip(questions)
        {
            filled.answers.truncate(query.top.max(OWN_ANSWERS));
            let (mut ranked, source) = match self.options.method {
                Method::ReadSentences => reading.weigh(filled, self.reader.is_some()),
                Method::AppendFacts => reading.take_as_given(filled),
            };
            if let Some(source) = source {
                reading.sentences[..=source].rotate_right(1);
                let claim = question.filled_with(&ranked[0].text);
                claims.push((answers.len(), reading.sentences[0].in_context(), claim));
            }
            ranked.truncate(query.top);
            let evidence = reading
                .sentences
                .iter()
                .map(Sentence::to_evidence)
                .collect();
            answers.push(GroundedAnswer {
                answers: ranked,
                supported: false,
                evidence,
            });
        }
        let pairs: Vec<(&str, &str)> = claims
            .iter()
            .map(|(_, source, claim)| (&**source, &**claim))
            .collect();
        for ((number, ..), support) in claims.iter().zip(self.checker.check_pairs(&pairs)?) {
            answers[*number].supported =
                !support.sentences.is_empty() && support.sentences.iter().all(is_backed);
        }
        Ok(answers)
    }

    /// Retrieves and chooses what the model reads.
    fn prepare(&self, queries: &[Query], questions: &[Question<'_>]) -> Result<Vec<Reading>> {
        let search = |(query, question): (&Query, &Question<'_>)| {
            let mut search = self.query(&question.filled_with("what"), self.options.hits);
            if !query.filter.accepts_everything() {
                search.filter = Filter::All(vec![search.filter, query.filter.clone()]);
            }
            Query {
                expansions: query.expansions.clone(),
                ..search
            }
        };
        let hits = self.retriever.retrieve(
            &queries
                .iter()
                .zip(questions)
                .map(search)
                .collect::<Vec<_>>(),
        )?;
        expect_count("the retriever", queries.len(), hits.len())?;
        match self.options.method {
            Method::ReadSentences => self.choose_sentences(questions, &hits),
            Method::AppendFacts => questions
                .iter()
                .zip(&hits)
                .map(|(question, hits)| self.list_facts(question, hits))
                .collect(),
        }
    }

    fn list_facts(&self, question: &Question<'_>, hits: &[Hit]) -> Result<Reading> {
        let sentences: Vec<Sentence> = hits
            .iter()
            .flat_map(|hit| Sentence::all_of(&hit.passage))
            .collect();
        let facts: Vec<_> = sentences
            .iter()
            .flat_map(|sentence| sentence.facts().map(move |fact| (sentence, &fact.text)))
            .collect();
        let texts = facts.iter().map(|(_, text)| (*text).clone());
        let (context, used) = fit(
            &self.model,
            self.model.count_pieces(question.text)?,
            texts,
            self.options.evidence,
        )?;
        let mut sources: Vec<&Sentence> = used.into_iter().map(|fact| facts[fact].0).collect();
        sources.dedup_by(|a, b| std::ptr::eq(*a, *b));
        Ok(Reading {
            context,
            sentences: sources.into_iter().cloned().collect(),
            candidates: Vec::new(),
        })
    }

    fn choose_sentences(
        &self,
        questions: &[Question<'_>],
        hits: &[Vec<Hit>],
    ) -> Result<Vec<Reading>> {
        let mut pools: Vec<Pool> = questions
            .par_iter()
            .zip(hits)
            .map(|(question, hits)| Pool::new(question, hits))
            .collect();
        if let Some(reranker) = &self.reranker {
            relevance::rerank(&**reranker, questions, &mut pools)?;
        }
        if let Some(reader) = &self.reader {
            relevance::point_at_answers(&**reader, questions, &mut pools)?;
        }
        let readings = questions.par_iter().zip(pools).map(|(question, mut pool)| {
            let taken = self.model.count_pieces(question.text)? + MOST_PIECES;
            let (context, used) = fit(
                &self.model,
                taken,
                pool.sentences.iter().map(Sentence::titled),
                self.options.evidence,
            )?;
            pool.sentences = used
                .into_iter()
                .map(|number| pool.sentences[number].clone())
                .collect();
            let candidates = self.shortlist(candidates::gather(question, &pool))?;
            Ok(Reading {
                context,
                sentences: pool.sentences,
                candidates,
            })
        });
        readings.collect()
    }

    /// All candidates of one piece, which one pass scores together, and the best of the longer.
    fn shortlist(&self, candidates: Vec<Candidate>) -> Result<Vec<Candidate>> {
        let (mut short, mut long) = (Vec::new(), Vec::new());
        for mut candidate in candidates {
            let pieces = self.model.count_pieces(&candidate.text)?;
            candidate.signs.pieces = (pieces as f32).ln();
            match pieces {
                1 => short.push(candidate),
                2..MOST_PIECES => long.push(candidate),
                _ => {}
            }
        }
        candidates::rank(&mut long);
        short.extend(long.into_iter().take(LONG_CANDIDATES));
        Ok(short)
    }
}

/// The answer is copied from the source and the rest is the asker's own wording, which need not
/// match the source's. So where a model has read the claim, its judgement alone decides.
/// Otherwise nearly all its words must stand in one sentence, as the answer's own do anyway.
fn is_backed(claim: &SentenceSupport) -> bool {
    match claim.signals.entailment {
        Some(probability) => probability >= 0.5,
        None => claim.verdict == Verdict::Supported && claim.signals.together >= 0.8,
    }
}

impl Reading {
    fn context(&self) -> Option<&str> {
        Some(self.context.as_str()).filter(|context| !context.is_empty())
    }

    /// The answers, best first, and the sentence that the best comes from.
    fn weigh(&mut self, filled: Filled, has_reader: bool) -> (Vec<Answer>, Option<usize>) {
        if self.candidates.is_empty() {
            return (filled.answers, None);
        }
        for (candidate, score) in self.candidates.iter_mut().zip(filled.candidates) {
            candidate.signs.add_filler_score(score);
        }
        for own in filled.answers {
            let is_new = self
                .candidates
                .iter()
                .all(|candidate| candidate.text.to_lowercase() != own.text.to_lowercase());
            if is_new && own.text.contains(char::is_alphanumeric) {
                self.candidates
                    .push(Candidate::unseen(own.text, own.probability, has_reader));
            }
        }
        candidates::rank(&mut self.candidates);
        let best = self.candidates[0].signs.score();
        let odds = |candidate: &Candidate| (candidate.signs.score() - best).exp();
        let total: f32 = self.candidates.iter().map(odds).sum();
        let answers = self.candidates.iter().map(|candidate| Answer {
            text: candidate.text.clone(),
            probability: odds(candidate) / total,
        });
        (answers.collect(), self.candidates[0].sentence)
    }

    /// The model's own answers, and the first sentence that holds the best of them.
    fn take_as_given(&self, filled: Filled) -> (Vec<Answer>, Option<usize>) {
        let best = filled
            .answers
            .first()
            .map(|answer| crate::text::terms(&answer.text))
            .filter(|terms| !terms.is_empty());
        let holds = |sentence: &Sentence, wanted: &[String]| {
            crate::text::terms(sentence.text())
                .windows(wanted.len())
                .any(|terms| terms == wanted)
        };
        let source = best.and_then(|wanted| {
            self.sentences
                .iter()
                .position(|sentence| holds(sentence, &wanted))
        });
        (filled.answers, source)
    }
}
