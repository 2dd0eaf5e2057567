//! Labelled texts as sequences with spans.

use kelm_bert::network::{Sequence, Tokenizer};

use super::spans::{Span, spans};
use crate::mentions::{Mention, normalised};
use crate::text::Vocabulary;
use crate::{KnowledgeBase, LinkedText, Result};

/// Longer texts are divided between words.
const LONGEST: usize = 126;

#[derive(Clone, Debug)]
pub(super) struct LabelledSequence {
    pub sequence: Sequence,
    pub spans: Vec<Span>,
    /// For each label that has a span, its number in the text and that of the span.
    pub labels: Vec<(usize, usize)>,
}

pub(super) fn sequences(
    text: &LinkedText,
    base: &dyn KnowledgeBase,
    tokenizer: &Tokenizer,
    vocabulary: &Vocabulary,
    window: usize,
) -> Result<Vec<LabelledSequence>> {
    let pieces = tokenizer.located_pieces(&text.text)?;
    let (mut found, mut rest, room) = (Vec::new(), &pieces[..], LONGEST.min(window - 2));
    while !rest.is_empty() {
        let even = rest.len().div_ceil(rest.len().div_ceil(room));
        let end = (1..=even)
            .rev()
            .find(|&end| rest.get(end).is_none_or(|next| next.2 != rest[end - 1].2))
            .unwrap_or(even);
        let own;
        (own, rest) = rest.split_at(end);
        let sequence =
            tokenizer.sequence(&own.iter().map(|piece| piece.0).collect::<Vec<_>>(), None);
        let mut spans = spans(base, &vocabulary.words(&sequence.ids));
        for span in spans
            .iter_mut()
            .filter(|span| base.has_null() && !span.mention.candidates.is_empty())
        {
            span.gold = Some(vec![false; span.mention.candidates.len()]);
        }
        let mut labels = Vec::new();
        for (number, label) in text.labels.iter().enumerate() {
            let first = own.partition_point(|piece| piece.1.end <= label.range.start);
            let pieces =
                first + 1..own.partition_point(|piece| piece.1.start < label.range.end) + 1;
            let mut at = spans.iter().position(|span| span.mention.pieces == pieces);
            if !label.candidates.is_empty() && !pieces.is_empty() {
                let mention = Mention {
                    pieces,
                    candidates: normalised(label.candidates.clone(), base),
                };
                let at = *at.get_or_insert(spans.len());
                spans.splice(
                    at..spans.len().min(at + 1),
                    [Span {
                        mention,
                        gold: None,
                    }],
                );
            }
            let Some(at) = at.filter(|&at| !spans[at].mention.candidates.is_empty()) else {
                continue;
            };
            let gold: Vec<bool> = spans[at]
                .mention
                .candidates
                .iter()
                .map(|candidate| label.entities.contains(&candidate.entity))
                .collect();
            spans[at].gold = Some(gold).filter(|gold| base.has_null() || gold.contains(&true));
            labels.push((number, at));
        }
        found.push(LabelledSequence {
            sequence,
            spans,
            labels,
        });
    }
    Ok(found)
}
