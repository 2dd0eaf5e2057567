//! Attention over packed rows with libtorch, which has none for sequences of mixed length.
//!
//! Neighbours of similar length form a group, and only attention sees a group padded. Every index
//! is sent to the device before the first layer, so nothing later waits on the host.

use std::ops::Range;

use tch::{Device, Tensor};

use super::torch::join;
use super::{Batch, Config, Torch, Wanted};
use crate::Result;

/// A batch on a libtorch device. Batches sorted by length run fastest.
#[derive(Debug)]
pub struct TorchLayout {
    pub(super) ids: Tensor,
    pub(super) segments: Tensor,
    pub(super) positions: Tensor,
    pub(super) picks: Tensor,
    pub(crate) lengths: Vec<usize>,
    groups: Vec<Group>,
    padding: Option<Padding>,
}

#[derive(Debug)]
struct Group {
    sequences: i64,
    length: i64,
    /// Added to the attention scores: minus infinity for padding.
    mask: Option<Tensor>,
}

#[derive(Debug)]
struct Padding {
    /// The packed row behind each padded row.
    pad: Tensor,
    /// The padded row of each packed row, and of each picked row.
    unpad: Tensor,
    unpad_picks: Tensor,
}

/// Splits sequences into runs whose padding costs less than one more attention call would.
fn group(spans: &[Range<usize>], call_in_rows: usize) -> Vec<&[Range<usize>]> {
    let mut groups = Vec::new();
    let (mut first, mut longest) = (0, 0);
    for (index, span) in spans.iter().enumerate() {
        longest = span.len().max(longest);
        let rows = span.end - spans[first].start;
        if longest * (index + 1 - first) - rows > call_in_rows {
            groups.push(&spans[first..index]);
            (first, longest) = (index, span.len());
        }
    }
    groups.push(&spans[first..]);
    groups
}

impl TorchLayout {
    pub(super) fn new(batch: &Batch, config: &Config, torch: &Torch) -> Result<Self> {
        let send = |numbers: &mut dyn Iterator<Item = usize>| -> Result<Tensor> {
            let numbers: Vec<i64> = numbers.map(|number| number as i64).collect();
            Ok(Tensor::f_from_slice(&numbers)?.f_to_device(torch.device)?)
        };
        let spans: Vec<_> = batch.spans().collect();
        let call_in_rows = if torch.device == Device::Cpu {
            32
        } else {
            2048
        };
        let (mut groups, mut pad, mut unpad) = (Vec::new(), Vec::new(), Vec::new());
        for members in group(&spans, call_in_rows) {
            let length = members.iter().map(Range::len).max().unwrap_or(0);
            let mut mask = Vec::new();
            for span in members {
                unpad.extend(pad.len()..pad.len() + span.len());
                pad.extend((0..length).map(|at| (span.start + at).min(span.end - 1)));
                mask.extend((0..length).map(|at| {
                    if at < span.len() {
                        0.0
                    } else {
                        f32::NEG_INFINITY
                    }
                }));
            }
            let (sequences, length) = (members.len() as i64, length as i64);
            let mask = if mask.contains(&f32::NEG_INFINITY) {
                let mask = Tensor::f_from_slice(&mask)?.f_view([sequences, 1, 1, length])?;
                Some(mask.f_to_kind(torch.products)?.f_to_device(torch.device)?)
            } else {
                None
            };
            groups.push(Group {
                sequences,
                length,
                mask,
            });
        }
        let padding = if pad.len() > unpad.len() {
            Some(Padding {
                pad: send(&mut pad.into_iter())?,
                unpad_picks: send(&mut batch.picks.iter().map(|&row| unpad[row]))?,
                unpad: send(&mut unpad.into_iter())?,
            })
        } else {
            None
        };
        Ok(Self {
            ids: send(&mut batch.ids.iter().map(|&id| id as usize))?,
            segments: send(&mut batch.segments.iter().map(|&segment| segment as usize))?,
            positions: send(&mut batch.positions().map(|at| config.first_position + at))?,
            picks: send(&mut batch.picks.iter().copied())?,
            lengths: batch.lengths.clone(),
            groups,
            padding,
        })
    }

    pub(super) fn attend(
        &self,
        qkv: &Tensor,
        config: &Config,
        dropout: f64,
        wanted: Wanted,
    ) -> Result<Tensor> {
        self.attend_with(qkv, config, wanted, |[query, key, value], mask| {
            Ok(Tensor::f_scaled_dot_product_attention(
                query, key, value, mask, dropout, false, None, false,
            )?)
        })
    }

    /// Calls `attention` with each group's padded queries, keys and values, and its mask.
    pub(crate) fn attend_with(
        &self,
        qkv: &Tensor,
        config: &Config,
        wanted: Wanted,
        attention: impl Fn(&[Tensor; 3], Option<&Tensor>) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let (heads, hidden) = (config.heads as i64, config.hidden as i64);
        let padded = match &self.padding {
            Some(padding) => qkv.f_index_select(0, &padding.pad)?,
            None => qkv.shallow_clone(),
        };
        let rows: Vec<i64> = self
            .groups
            .iter()
            .map(|group| group.sequences * group.length)
            .collect();
        let mut contexts = Vec::new();
        for (group, qkv) in self.groups.iter().zip(padded.f_split_with_sizes(&rows, 0)?) {
            let parts = qkv
                .f_view([group.sequences, group.length, 3, heads, hidden / heads])?
                .f_unbind(2)?;
            let part = |index: usize| parts[index].f_transpose(1, 2);
            let context = attention(&[part(0)?, part(1)?, part(2)?], group.mask.as_ref())?;
            contexts.push(context.f_transpose(1, 2)?.f_reshape([-1, hidden])?);
        }
        let context = join(contexts)?;
        Ok(match (&self.padding, wanted) {
            (None, Wanted::All) => context,
            (None, Wanted::Picked) => context.f_index_select(0, &self.picks)?,
            (Some(padding), Wanted::All) => context.f_index_select(0, &padding.unpad)?,
            (Some(padding), Wanted::Picked) => context.f_index_select(0, &padding.unpad_picks)?,
        })
    }
}
