//! Models that help to choose a question's sentences: a cross-encoder, then a reader.

use std::sync::Arc;

use kelm_lm::{AnswerFinder, AnswerSpan, Pair, PairClassifier};

use super::evidence::{Pool, Sentence};
use super::question::Question;
use crate::error::expect_count;
use crate::retrieve::relevance;
use crate::{Passage, Result};

/// Sentences that the cross-encoder reads for each question.
const RERANKED_SENTENCES: usize = 20;
/// Passages that the reader reads for each question, and the spans that it offers for each.
const PASSAGES_READ: usize = 3;
const SPANS_READ: usize = 12;
/// What one logit of each model adds to a sentence's relevance.
const RERANKER_WEIGHT: f32 = 0.25;
const READER_WEIGHT: f32 = 0.2;
/// A sentence whose best span is this far behind the best of all gains nothing from the reader.
const READER_RANGE: f32 = 12.0;

/// Raises the first sentences of each pool by the cross-encoder's logit.
pub(super) fn rerank(
    model: &dyn PairClassifier,
    questions: &[Question<'_>],
    pools: &mut [Pool],
) -> Result<()> {
    let titled = |pool: &Pool| {
        pool.sentences
            .iter()
            .take(RERANKED_SENTENCES)
            .map(Sentence::titled)
            .collect()
    };
    let inputs: Vec<Input> = questions
        .iter()
        .map(Question::asked)
        .zip(pools.iter().map(titled))
        .collect();
    let mut logits = relevance(model, &pairs(&inputs))?.into_iter();
    for (pool, (_, texts)) in pools.iter_mut().zip(&inputs) {
        let own: Vec<Option<f32>> = logits.by_ref().take(texts.len()).collect();
        let lowest = own.iter().flatten().copied().fold(f32::INFINITY, f32::min);
        for (sentence, logit) in pool.sentences.iter_mut().zip(own) {
            sentence.relevance += logit.map_or(0.0, |logit| RERANKER_WEIGHT * (logit - lowest));
        }
        pool.sort();
    }
    Ok(())
}

/// Has the reader point at answers in the passages of each pool's best sentences, and raises the
/// sentences that it points at. Whole passages tell it what a sentence's pronouns mean.
pub(super) fn point_at_answers(
    model: &dyn AnswerFinder,
    questions: &[Question<'_>],
    pools: &mut [Pool],
) -> Result<()> {
    let (mut inputs, mut chosen) = (Vec::<Input>::new(), Vec::new());
    for (question, pool) in questions.iter().zip(&*pools) {
        // A reader needs most of its window for the passage.
        let fits = model.count_pieces(question.text)? <= model.window() / 2;
        let passages = first_passages(pool, if fits { PASSAGES_READ } else { 0 });
        inputs.push((
            question.asked(),
            passages
                .iter()
                .map(|passage| passage.titled_text())
                .collect(),
        ));
        chosen.push(passages);
    }
    let pairs = pairs(&inputs);
    let found = model.find_answers(&pairs, SPANS_READ)?;
    expect_count(model.identity(), pairs.len(), found.len())?;
    let mut found = found.into_iter().zip(&pairs);
    for (pool, passages) in pools.iter_mut().zip(chosen) {
        for (passage, (spans, pair)) in passages.iter().zip(&mut found) {
            let title = pair.second.len() - passage.text.len();
            for sentence in pool
                .sentences
                .iter_mut()
                .filter(|sentence| Arc::ptr_eq(&sentence.passage, passage))
            {
                let start = title + sentence.range().start.saturating_sub(passage.range.start);
                let bytes = start..start + sentence.text().len();
                let own = spans
                    .iter()
                    .filter(|span| bytes.contains(&span.range.start));
                let shifted = |span: &AnswerSpan| AnswerSpan {
                    range: span.range.start - start..span.range.end.saturating_sub(start),
                    ..*span
                };
                sentence.spans = own.map(shifted).collect();
            }
        }
        let floor = pool.best_span().unwrap_or_default() - READER_RANGE;
        for sentence in &mut pool.sentences {
            sentence.relevance += READER_WEIGHT
                * sentence
                    .best_span()
                    .map_or(0.0, |logit| (logit - floor).max(0.0));
        }
        pool.sort();
    }
    Ok(())
}

/// A question and the texts to read beside it.
type Input = (String, Vec<String>);

fn pairs(inputs: &[Input]) -> Vec<Pair<'_>> {
    inputs
        .iter()
        .flat_map(|(question, texts)| texts.iter().map(|text| Pair::new(question, text)))
        .collect()
}

fn first_passages(pool: &Pool, count: usize) -> Vec<Arc<Passage>> {
    let mut passages: Vec<Arc<Passage>> = Vec::new();
    for sentence in &pool.sentences {
        if passages.len() < count
            && !passages
                .iter()
                .any(|known| Arc::ptr_eq(known, &sentence.passage))
        {
            passages.push(Arc::clone(&sentence.passage));
        }
    }
    passages
}
