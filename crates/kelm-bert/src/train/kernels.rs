//! libtorch's kernels, with the parts replaced that are slow or imprecise in training.

use std::cell::RefCell;

use half::bf16;
use rand::Rng;
use tch::{Device, Kind, Tensor};

use super::Random;
use crate::Result;
use crate::network::{
    Activation, Batch, Config, Kernels, LinearSpec, Parameters, Tables, Torch, TorchLayout, Wanted,
};

/// The kernels that train. On a processor, dropout draws from a generator of their own, which is
/// many times faster than libtorch's and is not shared with the rest of the process.
#[derive(Debug)]
pub struct Training {
    torch: Torch,
    noise: RefCell<Random>,
}

/// A batch, ready for [`Training`].
#[derive(Debug)]
pub struct TrainingLayout {
    /// Its pieces are numbered by their place in `words`.
    rows: TorchLayout,
    /// The batch's distinct pieces.
    words: Tensor,
}

impl Training {
    /// Dropout is on if there is `noise` to draw it from.
    pub(super) fn new(device: Device, products: Kind, noise: Option<Random>) -> Self {
        let torch = Torch {
            dropout: noise.is_some(),
            ..Torch::for_training(device, products)
        };
        let mut noise = noise.unwrap_or_else(|| super::task::random(0, "", [0, 0]));
        if torch.dropout && device != Device::Cpu {
            tch::manual_seed(noise.next_u32().into());
        }
        Self {
            torch,
            noise: RefCell::new(noise),
        }
    }

    /// Where the tensors are.
    pub fn device(&self) -> Device {
        self.torch.device
    }

    fn draws_own_noise(&self, rate: f64) -> bool {
        self.torch.dropout && self.torch.device == Device::Cpu && rate > 0.0 && rate < 1.0
    }

    /// Zeros at `rate`, and elsewhere the factor that keeps the mean at 1.
    fn mask_like(&self, rows: &Tensor, rate: f64) -> Result<Tensor> {
        let kind = if rows.f_kind()? == Kind::BFloat16 {
            Kind::BFloat16
        } else {
            Kind::Float
        };
        let mask = Tensor::f_empty(rows.size(), (kind, Device::Cpu))?;
        let (factor, count) = (1.0 / (1.0 - rate), mask.numel());
        let noise = &mut self.noise.borrow_mut();
        if count > 0 {
            // SAFETY: the new tensor is contiguous, has `count` values of `kind`, and is not shared.
            unsafe {
                if kind == Kind::BFloat16 {
                    let factor = bf16::from_f64(factor);
                    fill_mask(
                        mask.data_ptr().cast(),
                        count,
                        factor.to_bits(),
                        factor.to_f64(),
                        noise,
                    );
                } else {
                    fill_mask(mask.data_ptr().cast(), count, factor as f32, factor, noise);
                }
            }
        }
        Ok(mask)
    }
}

/// Writes `kept` with a chance of one in `factor`, and zero otherwise. The chance follows from the
/// rounded factor, so that rounding does not bias the mean.
///
/// # Safety
/// `mask` must be valid for writing `count` values.
unsafe fn fill_mask<T: Copy + Default>(
    mask: *mut T,
    count: usize,
    kept: T,
    factor: f64,
    noise: &mut Random,
) {
    const BLOCK: usize = 1024;
    let most = (65536.0 / factor - 0.5) as u16;
    let mut draws = [0u16; BLOCK];
    for start in (0..count).step_by(BLOCK) {
        noise.fill_bytes(bytemuck::cast_slice_mut(&mut draws));
        for (at, &draw) in draws[..BLOCK.min(count - start)].iter().enumerate() {
            // SAFETY: `start + at` is below `count`.
            unsafe {
                mask.add(start + at)
                    .write(if draw <= most { kept } else { T::default() })
            };
        }
    }
}

impl Kernels for Training {
    type Source = Parameters;
    type Table = Tensor;
    type Linear = <Torch as Kernels>::Linear;
    type Norm = <Torch as Kernels>::Norm;
    type Layout = TrainingLayout;
    type Rows = Tensor;

    fn load_table(&self, source: &Parameters, name: &str, shape: [usize; 2]) -> Result<Tensor> {
        self.torch.load_table(source, name, shape)
    }

    fn load_linear(&self, source: &Parameters, spec: &LinearSpec) -> Result<Self::Linear> {
        self.torch.load_linear(source, spec)
    }

    fn load_norm(&self, source: &Parameters, name: &str, config: &Config) -> Result<Self::Norm> {
        self.torch.load_norm(source, name, config)
    }

    fn prepare(&self, batch: &Batch, config: &Config) -> Result<TrainingLayout> {
        let mut words: Vec<i64> = batch.ids.iter().map(|&id| id.into()).collect();
        words.sort_unstable();
        words.dedup();
        let place = |&id: &u32| words.partition_point(|&word| word < id.into()) as u32;
        let renumbered = Batch {
            ids: batch.ids.iter().map(place).collect(),
            ..batch.clone()
        };
        Ok(TrainingLayout {
            rows: self.torch.prepare(&renumbered, config)?,
            words: Tensor::f_from_slice(&words)?.f_to_device(self.device())?,
        })
    }

    /// Takes each word out of its table once, so that a common word's gradients add up in fp32
    /// even when the table is in bf16.
    fn look_up(&self, tables: &Tables<Tensor>, layout: &TrainingLayout) -> Result<Tensor> {
        let tables = Tables {
            words: tables
                .words
                .f_index_select(0, &layout.words)?
                .f_to_kind(Kind::Float)?,
            positions: tables.positions.shallow_clone(),
            segments: tables.segments.as_ref().map(Tensor::shallow_clone),
        };
        self.torch.look_up(&tables, &layout.rows)
    }

    fn linear(
        &self,
        rows: &Tensor,
        layer: &Self::Linear,
        activation: Activation,
    ) -> Result<Tensor> {
        self.torch.linear(rows, layer, activation)
    }

    /// With dropout, libtorch's attention on a processor falls back to fp32 and its slow generator.
    fn attend(
        &self,
        qkv: Tensor,
        layout: &TrainingLayout,
        config: &Config,
        wanted: Wanted,
    ) -> Result<Tensor> {
        if !self.draws_own_noise(config.attention_dropout) {
            return self.torch.attend(qkv, &layout.rows, config, wanted);
        }
        let scale = ((config.hidden / config.heads) as f64).sqrt().recip();
        layout.rows.attend(
            &qkv,
            config,
            config.attention_dropout,
            wanted,
            |[query, key, value], padding| {
                let mut scores = query
                    .f_mul_scalar(scale)?
                    .f_matmul(&key.f_contiguous()?.f_transpose(2, 3)?)?;
                if let Some(padding) = padding {
                    scores = scores.f_add(padding)?;
                }
                let weights =
                    self.dropout(scores.f_softmax(-1, None)?, config.attention_dropout)?;
                Ok(weights.f_matmul(value)?)
            },
        )
    }

    fn norm(&self, rows: Tensor, residual: Option<&Tensor>, norm: &Self::Norm) -> Result<Tensor> {
        self.torch.norm(rows, residual, norm)
    }

    fn pick(&self, rows: &Tensor, layout: &TrainingLayout) -> Result<Tensor> {
        self.torch.pick(rows, &layout.rows)
    }

    fn dropout(&self, rows: Tensor, rate: f64) -> Result<Tensor> {
        if self.draws_own_noise(rate) {
            Ok(rows.f_mul(&self.mask_like(&rows, rate)?)?)
        } else {
            self.torch.dropout(rows, rate)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::to_vec;
    use crate::train::task::random;

    #[test]
    fn dropout_drops_at_its_rate_and_keeps_the_mean() -> Result<()> {
        for kind in [Kind::Float, Kind::BFloat16] {
            let kernels = Training::new(Device::Cpu, kind, Some(random(0, "test", [0, 0])));
            let values =
                to_vec(&kernels.dropout(Tensor::ones([2001, 2000], (kind, Device::Cpu)), 0.1)?)?;
            let mean = |of: fn(f32) -> f64| {
                values.iter().map(|&value| of(value)).sum::<f64>() / values.len() as f64
            };
            assert!((mean(|value| f64::from(value == 0.0)) - 0.1).abs() < 2e-3);
            assert!((mean(f64::from) - 1.0).abs() < 6e-4);
        }
        Ok(())
    }
}
