//! The mentions of an input with their candidates, and the same padded for a batch.

use std::ops::Range;

use kelm_bert::ndarray::Array2;
use kelm_bert::tch::{Device, Tensor};
use rustc_hash::FxHashMap;

use crate::mentions::{Mention, mentions};
use crate::text::{Kind, Word};
use crate::{KnowledgeBase, Result};

/// A mention, or with no candidates a run of masks, which stands for the MASK entity.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Span {
    pub mention: Mention,
    /// For a span to learn from, whether each candidate is right. None is right for NULL.
    pub gold: Option<Vec<bool>>,
}

pub(super) fn spans(base: &dyn KnowledgeBase, words: &[Word]) -> Vec<Span> {
    let mut found = mentions(base, words);
    // Masks alone would send a text without mentions through the block.
    let runs = words
        .chunk_by(|a, b| a.kind == b.kind)
        .filter(|run| run[0].kind == Kind::Mask && !found.is_empty());
    let masks: Vec<Range<usize>> = runs
        .map(|run| run[0].pieces.start..run[run.len() - 1].pieces.end)
        .collect();
    found.extend(masks.into_iter().map(|pieces| Mention {
        pieces,
        candidates: Vec::new(),
    }));
    found
        .into_iter()
        .map(|mention| Span {
            mention,
            gold: None,
        })
        .collect()
}

/// Lists of unequal length as a matrix, with 1 where it holds a value and 0 where it is padded.
pub(super) struct Padded {
    pub values: Tensor,
    pub present: Tensor,
}

pub(super) fn pad<T: kelm_bert::tch::kind::Element + Copy + Default>(
    lists: &[Vec<T>],
    device: Device,
) -> Result<Padded> {
    let width = lists.iter().map(Vec::len).max().unwrap_or(0);
    let cells = || {
        lists
            .iter()
            .flat_map(|list| (0..width).map(|at| list.get(at).copied()))
    };
    let values: Vec<T> = cells().map(Option::unwrap_or_default).collect();
    let present: Vec<f32> = cells().map(|cell| f32::from(cell.is_some())).collect();
    let send = |tensor: Tensor| {
        tensor
            .f_view([lists.len() as i64, width as i64])?
            .f_to_device(device)
    };
    Ok(Padded {
        values: send(Tensor::f_from_slice(&values)?)?,
        present: send(Tensor::f_from_slice(&present)?)?,
    })
}

/// Rows of a packed matrix, grouped by sequence for attention.
pub(super) struct Groups {
    pub padded: Padded,
    /// For each row, its place in the flattened groups.
    pub places: Tensor,
}

impl Groups {
    fn new(sizes: impl Iterator<Item = usize> + Clone, device: Device) -> Result<Self> {
        let width = sizes.clone().max().unwrap_or(0);
        let places: Vec<i64> = sizes
            .clone()
            .enumerate()
            .flat_map(|(group, size)| (0..size).map(move |at| (group * width + at) as i64))
            .collect();
        let mut rows = 0..;
        let lists: Vec<Vec<i64>> = sizes
            .map(|size| rows.by_ref().take(size).collect())
            .collect();
        Ok(Self {
            padded: pad(&lists, device)?,
            places: Tensor::f_from_slice(&places)?.f_to_device(device)?,
        })
    }
}

/// What a block reads of a batch. Sequences without spans are left out, and pass it untouched.
pub(super) struct SpanBatch {
    /// The batch's rows that are in sequences with spans. Everything else counts in these.
    pub rows: Tensor,
    pub words: Groups,
    pub spans: Groups,
    /// For each span: its rows, its candidates as rows of `vectors` from 1 (0 is MASK), and their priors.
    pub pieces: Padded,
    pub candidates: Padded,
    pub priors: Tensor,
    pub vectors: Tensor,
}

impl SpanBatch {
    /// `None` if no sequence has a span. `table` has a row for each entity.
    pub fn new(
        lengths: &[usize],
        spans: &[&[Span]],
        table: &Array2<f32>,
        device: Device,
    ) -> Result<Option<Self>> {
        let (mut rows, mut start) = (Vec::<i64>::new(), 0);
        let (mut pieces, mut candidates, mut priors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut numbers, mut vectors) = (FxHashMap::<u32, i64>::default(), Vec::<f32>::new());
        for (&length, spans) in lengths.iter().zip(spans) {
            for Span { mention, .. } in *spans {
                pieces.push(
                    mention
                        .pieces
                        .clone()
                        .map(|at| (rows.len() + at) as i64)
                        .collect(),
                );
                let mut number = |entity: u32| {
                    let next = numbers.len() as i64 + 1;
                    *numbers.entry(entity).or_insert_with(|| {
                        vectors.extend(table.row(entity as usize));
                        next
                    })
                };
                let (own, own_priors) = match mention.candidates.is_empty() {
                    true => (vec![0], vec![1.0]),
                    false => mention
                        .candidates
                        .iter()
                        .map(|candidate| (number(candidate.entity), candidate.prior))
                        .unzip(),
                };
                candidates.push(own);
                priors.push(own_priors);
            }
            rows.extend((start..start + length as i64).filter(|_| !spans.is_empty()));
            start += length as i64;
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let informed = || {
            lengths
                .iter()
                .zip(spans)
                .filter(|(_, spans)| !spans.is_empty())
        };
        Ok(Some(Self {
            rows: Tensor::f_from_slice(&rows)?.f_to_device(device)?,
            words: Groups::new(informed().map(|(&length, _)| length), device)?,
            spans: Groups::new(informed().map(|(_, spans)| spans.len()), device)?,
            pieces: pad(&pieces, device)?,
            candidates: pad(&candidates, device)?,
            priors: pad(&priors, device)?.values,
            vectors: Tensor::f_from_slice(&vectors)?
                .f_view([numbers.len() as i64, table.ncols() as i64])?
                .f_to_device(device)?,
        }))
    }
}
