//! Attention over packed rows with kernels that take only sequences of one length.
//!
//! Neighbours of similar length form a group, and only attention sees a group padded.

use std::ops::Range;

use tch::{Device, Tensor};

use super::torch::join;
use super::{Batch, Config, Torch};
use crate::Result;

#[derive(Debug)]
pub(super) struct PaddedAttention {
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
    /// The padded row of each packed row.
    unpad: Tensor,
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

impl PaddedAttention {
    pub fn new(batch: &Batch, torch: &Torch) -> Result<Self> {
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
                pad: torch.send_indices(pad)?,
                unpad: torch.send_indices(unpad)?,
            })
        } else {
            None
        };
        Ok(Self { groups, padding })
    }

    /// The context of every row. `attention` gets each group's queries, keys and values, and its mask.
    pub fn attend(
        &self,
        qkv: &Tensor,
        config: &Config,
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
        Ok(match &self.padding {
            Some(padding) => context.f_index_select(0, &padding.unpad)?,
            None => context,
        })
    }
}
