//! The spans of an input that may name an entity.

use std::ops::Range;

use crate::text::{Kind, Word};
use crate::{Candidate, Entity, KnowledgeBase};

pub(crate) const MOST_CANDIDATES: usize = 30;

/// Some pieces, the entity that they were linked to, and its probability.
pub(crate) type Linked<'a> = (Range<usize>, &'a Entity, f32);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mention {
    pub pieces: Range<usize>,
    /// The likeliest first, with priors that add up to 1.
    pub candidates: Vec<Candidate>,
}

/// Every run of words that the base knows, overlapping ones included. None holds a mask or a part
/// of a masked word.
pub(crate) fn mentions(base: &dyn KnowledgeBase, words: &[Word]) -> Vec<Mention> {
    let (mut found, mut run) = (Vec::new(), Vec::new());
    for (start, first) in words
        .iter()
        .enumerate()
        .filter(|(_, word)| word.kind == Kind::Word)
    {
        run.clear();
        let rest = words[start..]
            .iter()
            .take_while(|word| matches!(word.kind, Kind::Word | Kind::Mark));
        for last in rest
            .filter(|word| word.kind == Kind::Word)
            .take(base.longest_mention())
        {
            run.push(last.text.as_str());
            let candidates = normalised(base.candidates(&run), base);
            if !candidates.is_empty() {
                let pieces = first.pieces.start..last.pieces.end;
                found.push(Mention { pieces, candidates });
            }
        }
    }
    found
}

/// The likeliest of the candidates that exist.
pub(crate) fn normalised(
    mut candidates: Vec<Candidate>,
    base: &dyn KnowledgeBase,
) -> Vec<Candidate> {
    candidates.retain(|candidate| {
        (candidate.entity as usize) < base.entities().len() && candidate.prior > 0.0
    });
    candidates.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    candidates.truncate(MOST_CANDIDATES);
    let total: f32 = candidates.iter().map(|candidate| candidate.prior).sum();
    candidates
        .iter_mut()
        .for_each(|candidate| candidate.prior /= total);
    candidates
}
