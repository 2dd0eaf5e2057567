use std::ops::Range;

use kelm_lm::{AnswerFinder, AnswerSpan, Model, Pair};

use super::{GROUP, prepare, softmax};
use crate::engine::{Reply, Request, Task};
use crate::network::HeadKind;
use crate::{Bert, Result};

const MAX_ANSWER_PIECES: usize = 30;
/// Windows share this many pieces, so that an answer is whole, with some context, in one of them.
const OVERLAP: usize = 128;

/// A passage, cut into windows that each follow the whole question.
struct Reading {
    /// For each piece, the bytes of the whole word that it is part of.
    words: Vec<Range<usize>>,
    windows: Vec<Range<usize>>,
    requests: Vec<Request>,
}

impl Bert {
    fn reading(&self, pair: &Pair<'_>) -> Result<Reading> {
        let tokenizer = &self.checkpoint.tokenizer;
        let question = tokenizer.pieces(pair.first)?;
        let pieces = tokenizer.located_pieces(pair.second)?;
        let ids: Vec<u32> = pieces.iter().map(|piece| piece.0).collect();
        let words = pieces.chunk_by(|a, b| a.2 == b.2).flat_map(|word| {
            std::iter::repeat_n(word[0].1.start..word[word.len() - 1].1.end, word.len())
        });

        let framed = question.len() + tokenizer.pair_overhead();
        let room = self.window().saturating_sub(framed);
        let needed = ids.len().min(MAX_ANSWER_PIECES).min(self.window() / 2);
        if room < needed {
            return Err(
                kelm_lm::Error::too_long(pair.first, framed + needed, self.window()).into(),
            );
        }
        let mut windows: Vec<Range<usize>> = Vec::new();
        while windows.last().map_or(0, |last| last.end) < ids.len() {
            let start = windows
                .last()
                .map_or(0, |last| last.end - OVERLAP.min(room / 2));
            windows.push(start..ids.len().min(start + room));
        }
        let requests = windows.iter().map(|window| {
            let sequence = tokenizer.sequence(&question, Some(&ids[window.clone()]));
            let all = 0..sequence.ids.len();
            Request::new(sequence, all)
        });
        Ok(Reading {
            words: words.collect(),
            requests: requests.collect(),
            windows,
        })
    }
}

impl Reading {
    fn best_spans(&self, replies: &[Reply], top: usize) -> Vec<AnswerSpan> {
        let mut spans = Vec::new();
        for (window, reply) in self.windows.iter().zip(replies) {
            // The first row stands for "not here", so it shares in the probability.
            let rows = reply.values.len() / 2;
            let rows = std::iter::once(0).chain(rows - 1 - window.len()..rows - 1);
            let logits = [0, 1].map(|end| {
                rows.clone()
                    .map(|row| reply.values[2 * row + end])
                    .collect::<Vec<_>>()
            });
            let [starts, ends] = logits.each_ref().map(|logits| softmax(logits));
            let word = |row: usize| &self.words[window.start + row - 1];
            for first in 1..=window.len() {
                for last in first..=window.len().min(first + MAX_ANSWER_PIECES - 1) {
                    spans.push(AnswerSpan {
                        range: word(first).start..word(last).end,
                        probability: starts[first] * ends[last],
                        logit: logits[0][first] + logits[1][last],
                    });
                }
            }
            spans = best_distinct(spans, top);
        }
        spans
    }
}

/// Spans are compared by logit, as probabilities are relative to one window.
fn best_distinct(spans: Vec<AnswerSpan>, top: usize) -> Vec<AnswerSpan> {
    let mut spans: Vec<AnswerSpan> = spans
        .into_iter()
        .filter(|span| !span.range.is_empty())
        .collect();
    spans.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    let mut seen = std::collections::HashSet::new();
    spans
        .into_iter()
        .filter(|span| seen.insert(span.range.clone()))
        .take(top)
        .collect()
}

impl AnswerFinder for Bert {
    fn find_answers(
        &self,
        pairs: &[Pair<'_>],
        top: usize,
    ) -> kelm_lm::Result<Vec<Vec<AnswerSpan>>> {
        self.checkpoint.require_head(HeadKind::Spans)?;
        let mut found = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(GROUP) {
            let readings = prepare(pairs, |pair| self.reading(pair))?;
            let requests: Vec<Request> = readings
                .iter()
                .flat_map(|reading| reading.requests.clone())
                .collect();
            let mut replies = &self.run(&requests, Task::Logits(HeadKind::Spans))?[..];
            for reading in &readings {
                let own;
                (own, replies) = replies.split_at(reading.windows.len());
                found.push(reading.best_spans(own, top));
            }
        }
        Ok(found)
    }
}
