//! Attention straight over packed rows, with the variable-length flash kernel of libtorch's CUDA build.

use std::sync::OnceLock;

use tch::{Device, Kind, Tensor};

use super::dispatcher::{Argument, Dispatcher};
use super::{Batch, Config, Torch, to_vec};
use crate::{Error, Result, cuda};

/// The kernel gives each sequence a place along one axis of a CUDA grid.
const MOST_SEQUENCES: usize = 65_535;
const WIDEST_HEAD: usize = 128;

#[derive(Debug)]
pub(super) struct PackedAttention {
    dispatcher: &'static Dispatcher,
    /// Zero, then the row at which each sequence ends.
    bounds: Tensor,
    longest: i64,
}

impl PackedAttention {
    /// `None` where the kernel cannot take this batch.
    pub fn new(batch: &Batch, config: &Config, torch: &Torch) -> Result<Option<Self>> {
        let (width, sequences) = (config.hidden / config.heads, batch.lengths.len());
        let fits = matches!(torch.products, Kind::Half | Kind::BFloat16)
            && width.is_multiple_of(8)
            && width <= WIDEST_HEAD
            && sequences <= MOST_SEQUENCES
            && matches!(torch.device, Device::Cuda(index) if cuda::has_flash_attention(index));
        let dispatcher = fits.then(Dispatcher::get).flatten();
        let Some(dispatcher) = dispatcher.filter(|found| Self::runs_on(torch.device, found)) else {
            return Ok(None);
        };
        let ends = batch.spans().map(|span| span.end as i32);
        let bounds: Vec<i32> = std::iter::once(0).chain(ends).collect();
        Ok(Some(Self {
            dispatcher,
            bounds: Tensor::f_from_slice(&bounds)?.f_to_device(torch.device)?,
            longest: batch.lengths.iter().copied().max().unwrap_or(0) as i64,
        }))
    }

    /// Whether the kernel gives the right answer here. Some builds of libtorch lack it.
    fn runs_on(device: Device, dispatcher: &'static Dispatcher) -> bool {
        static RUNS: OnceLock<bool> = OnceLock::new();
        let is_right = || -> Result<bool> {
            let attention = Self {
                dispatcher,
                bounds: Tensor::f_from_slice(&[0i32, 2, 3])?.f_to_device(device)?,
                longest: 2,
            };
            // With equal keys, a row's context is the mean value of its sequence.
            let rows = [1.0f32, 3.0, 5.0].map(|value| [[0.0; 64], [0.0; 64], [value; 64]]);
            let qkv = Tensor::f_from_slice(rows.as_flattened().as_flattened())?.f_view([3, -1])?;
            let qkv = qkv.f_to_kind(Kind::Half)?.f_to_device(device)?;
            let context = to_vec(&attention.attend(&qkv, 1, 0.0)?)?;
            Ok(context == [[2.0; 64], [2.0; 64], [5.0; 64]].as_flattened())
        };
        *RUNS.get_or_init(|| {
            let runs = is_right().unwrap_or(false);
            if !runs {
                tracing::warn!("libtorch has no packed attention for this GPU, so it is padded");
            }
            runs
        })
    }

    /// The context of every row.
    pub fn attend(&self, qkv: &Tensor, heads: usize, dropout: f64) -> Result<Tensor> {
        let (rows, width) = qkv.size2()?;
        let (heads, hidden) = (heads as i64, width / 3);
        let parts = qkv.f_view([rows, 3, heads, hidden / heads])?.f_unbind(1)?;
        // The C interface passes on no cause, and `new` has ruled out the others.
        let context = self.flash(&parts, dropout).ok_or_else(|| {
            Error::OutOfMemory(format!("attention over {rows} pieces failed on the GPU"))
        })?;
        Ok(context.f_reshape([rows, hidden])?)
    }

    fn flash(&self, parts: &[Tensor], dropout: f64) -> Option<Tensor> {
        let (bounds, longest) = (Argument::Tensor(&self.bounds), Argument::Int(self.longest));
        let (is_causal, returns_mask) = (Argument::Bool(false), Argument::Bool(false));
        let arguments = [
            Argument::Tensor(&parts[0]),
            Argument::Tensor(&parts[1]),
            Argument::Tensor(&parts[2]),
            Argument::Present(&bounds),
            Argument::Present(&bounds),
            longest,
            longest,
            Argument::Float(dropout),
            is_causal,
            returns_mask,
        ];
        let operator = [c"aten::_flash_attention_forward", c""];
        // SAFETY: this is its schema in libtorch 2.11, and it returns five tensors.
        unsafe { self.dispatcher.call(operator, &arguments, 5) }
    }
}
