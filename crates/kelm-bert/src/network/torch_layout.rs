//! A batch's indices, all sent to the device before the first layer so that nothing later waits on the host.

use tch::Tensor;

use super::packed_attention::PackedAttention;
use super::padded_attention::PaddedAttention;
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
    attention: Attention,
}

#[derive(Debug)]
enum Attention {
    Packed(PackedAttention),
    Padded(PaddedAttention),
}

impl TorchLayout {
    pub(super) fn new(batch: &Batch, config: &Config, torch: &Torch) -> Result<Self> {
        let widened = |ids: &[u32]| torch.send(ids.iter().map(|&id| i64::from(id)));
        Ok(Self {
            ids: widened(&batch.ids)?,
            segments: widened(&batch.segments)?,
            positions: torch
                .send_indices(batch.positions().map(|at| config.first_position + at))?,
            picks: torch.send_indices(batch.picks.iter().copied())?,
            lengths: batch.lengths.clone(),
            attention: match PackedAttention::new(batch, config, torch)? {
                Some(packed) => Attention::Packed(packed),
                None => Attention::Padded(PaddedAttention::new(batch, torch)?),
            },
        })
    }

    /// Attention within each sequence. Where that needs padding, `in_group` gets the queries, keys
    /// and values of each padded group, and its mask.
    pub(crate) fn attend(
        &self,
        qkv: &Tensor,
        config: &Config,
        dropout: f64,
        wanted: Wanted,
        in_group: impl Fn(&[Tensor; 3], Option<&Tensor>) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let context = match &self.attention {
            Attention::Packed(packed) => packed.attend(qkv, config.heads, dropout)?,
            Attention::Padded(padded) => padded.attend(qkv, config, in_group)?,
        };
        Ok(match wanted {
            Wanted::All => context,
            Wanted::Picked => context.f_index_select(0, &self.picks)?,
        })
    }
}
