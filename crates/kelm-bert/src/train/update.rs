//! The arithmetic of one AdamW step, in two forms that are tested equal.
//!
//! On a processor the step is bound by memory, so clipping, both averages, weight decay, the update
//! and the bf16 copy share one pass. Elsewhere it is libtorch's operations.

use half::bf16;
use rayon::prelude::*;
use tch::{Device, Kind, Tensor};

use crate::{Error, Result};

/// Values that a thread takes at a time. It is fixed, so sums do not depend on the thread count.
const CHUNK: usize = 1 << 15;

/// The numbers that all weights of one group share in one step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    /// The factor that clips the gradient.
    pub clipping: f64,
    pub betas: [f64; 2],
    /// The factor that decays a weight.
    pub shrinking: f64,
    /// The rate and epsilon, with Adam's bias corrections folded in.
    pub stride: f64,
    pub epsilon: f64,
}

/// Flat tensors of one length: fp32, except for `working`, which is bf16.
pub(super) struct Slots {
    pub weights: Tensor,
    pub mean: Tensor,
    pub variance: Tensor,
    pub working: Option<Tensor>,
}

/// A gradient's value.
trait Float: Copy + Send + Sync {
    const KIND: Kind;

    fn widen(self) -> f32;
}

impl Float for f32 {
    const KIND: Kind = Kind::Float;

    #[inline(always)]
    fn widen(self) -> f32 {
        self
    }
}

// `half`'s own conversions branch on NaN, which keeps loops from being vectorised.
impl Float for bf16 {
    const KIND: Kind = Kind::BFloat16;

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }
}

#[inline(always)]
fn narrow(value: f32) -> bf16 {
    let bits = value.to_bits();
    bf16::from_bits((bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16)
}

/// A tensor's memory, if it is a plain run of `T` on the processor.
fn memory<T: Float>(tensor: &Tensor) -> Result<*mut [T]> {
    if tensor.device() == Device::Cpu
        && tensor.f_kind()? == T::KIND
        && tensor.is_contiguous()
        && tensor.numel() > 0
    {
        Ok(std::ptr::slice_from_raw_parts_mut(
            tensor.data_ptr().cast(),
            tensor.numel(),
        ))
    } else {
        Err(Error::Invalid(
            "a gradient has another type, layout or device than its tensor".to_owned(),
        ))
    }
}

/// The sum of a flat gradient's squares, on the processor.
pub(super) fn squares(gradient: &Tensor) -> Result<f64> {
    fn sum<T: Float>(gradient: &Tensor) -> Result<f64> {
        const LANES: usize = 64;
        // SAFETY: the tensor outlives the slice, and nothing writes to it meanwhile.
        let values = unsafe { &*memory::<T>(gradient)? };
        let arch = pulp::Arch::new();
        let sums = values.par_chunks(CHUNK).map(|chunk| {
            arch.dispatch(
                #[inline(always)]
                || {
                    let (mut sums, (blocks, rest)) = ([0.0f32; LANES], chunk.as_chunks::<LANES>());
                    for block in blocks {
                        for (sum, value) in sums.iter_mut().zip(block) {
                            *sum += value.widen() * value.widen();
                        }
                    }
                    let rest = rest.iter().map(|value| value.widen() * value.widen());
                    sums.into_iter().chain(rest).map(f64::from).sum()
                },
            )
        });
        Ok(sums.collect::<Vec<f64>>().iter().sum())
    }
    if gradient.f_kind()? == Kind::BFloat16 {
        sum::<bf16>(gradient)
    } else {
        sum::<f32>(gradient)
    }
}

impl Update {
    /// The step in libtorch's operations.
    pub fn apply_anywhere(&self, slots: &mut Slots, gradient: &Tensor) -> Result<()> {
        let gradient = gradient
            .f_to_kind(Kind::Float)?
            .f_mul_scalar(self.clipping)?;
        let _ = slots.mean.f_lerp_(&gradient, 1.0 - self.betas[0])?;
        let _ = slots
            .variance
            .f_lerp_(&gradient.f_square()?, 1.0 - self.betas[1])?;
        let divisor = slots.variance.f_sqrt()?.f_add_scalar_(self.epsilon)?;
        let _ = slots
            .weights
            .f_mul_scalar_(self.shrinking)?
            .f_addcdiv_(&slots.mean.f_mul_scalar(-self.stride)?, &divisor)?;
        if let Some(working) = &mut slots.working {
            working.f_copy_(&slots.weights)?;
        }
        Ok(())
    }

    /// The step in one pass, on the processor.
    pub fn apply_fused(&self, slots: &mut Slots, gradient: &Tensor) -> Result<()> {
        if gradient.f_kind()? == Kind::BFloat16 {
            self.share::<bf16>(slots, gradient)
        } else {
            self.share::<f32>(slots, gradient)
        }
    }

    fn share<T: Float>(&self, slots: &mut Slots, gradient: &Tensor) -> Result<()> {
        // SAFETY: the five tensors are distinct and outlive the slices. The trainer runs no pass,
        // and so has nothing that reads them, until the update is over.
        let (gradient, weights, mean, variance, working) = unsafe {
            let working = slots.working.as_ref().map(memory::<bf16>).transpose()?;
            (
                &*memory::<T>(gradient)?,
                &mut *memory::<f32>(&slots.weights)?,
                &mut *memory::<f32>(&slots.mean)?,
                &mut *memory::<f32>(&slots.variance)?,
                working.map_or(&mut [][..], |working| &mut *working),
            )
        };
        let mut working: Vec<&mut [bf16]> = working.chunks_mut(CHUNK).collect();
        working.resize_with(gradient.len().div_ceil(CHUNK), Default::default);
        let arch = pulp::Arch::new();
        (
            gradient.par_chunks(CHUNK),
            weights.par_chunks_mut(CHUNK),
            mean.par_chunks_mut(CHUNK),
            variance.par_chunks_mut(CHUNK),
            working,
        )
            .into_par_iter()
            .for_each(|(gradient, weights, mean, variance, working)| {
                arch.dispatch(
                    #[inline(always)]
                    || self.apply_chunk(gradient, weights, mean, variance, working),
                );
            });
        Ok(())
    }

    #[inline(always)]
    fn apply_chunk<T: Float>(
        &self,
        gradient: &[T],
        weights: &mut [f32],
        mean: &mut [f32],
        variance: &mut [f32],
        working: &mut [bf16],
    ) {
        let [clipping, shrinking, stride, epsilon] =
            [self.clipping, self.shrinking, self.stride, self.epsilon].map(|x| x as f32);
        let [fast, slow] = self.betas.map(|beta| (1.0 - beta) as f32);
        // The averages of a word that never occurs decay into subnormal numbers, which are slow.
        let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
        for (((gradient, weight), mean), variance) in
            gradient.iter().zip(&mut *weights).zip(mean).zip(variance)
        {
            let gradient = gradient.widen() * clipping;
            *mean = flush(*mean + fast * (gradient - *mean));
            *variance = flush(*variance + slow * (gradient * gradient - *variance));
            *weight = *weight * shrinking - stride * *mean / (variance.sqrt() + epsilon);
        }
        for (working, &weight) in working.iter_mut().zip(&*weights) {
            *working = narrow(weight);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fused_step_equals_libtorchs() -> Result<()> {
        let wave = |pitch: f64| {
            (Tensor::arange(2 * CHUNK as i64 + 77, (Kind::Float, Device::Cpu)) * pitch).sin()
        };
        let slots = || Slots {
            weights: wave(1.0),
            mean: wave(0.0),
            variance: wave(0.0),
            working: Some(wave(0.0).to_kind(Kind::BFloat16)),
        };
        let (mut fused, mut plain) = (slots(), slots());
        let update = Update {
            clipping: 0.7,
            betas: [0.9, 0.99],
            shrinking: 0.99,
            stride: 0.01,
            epsilon: 1e-3,
        };
        for gradient in [wave(0.3), wave(0.7).to_kind(Kind::BFloat16), wave(0.0)] {
            update.apply_fused(&mut fused, &gradient)?;
            update.apply_anywhere(&mut plain, &gradient)?;
            let expected = gradient
                .to_kind(Kind::Double)
                .square()
                .sum(None)
                .double_value(&[]);
            assert!((squares(&gradient)? - expected).abs() <= 1e-5 * expected);
        }
        assert!(fused.weights.allclose(&plain.weights, 0.0, 1e-6, false));
        assert!(fused.variance.allclose(&plain.variance, 1e-5, 0.0, false));
        assert!(
            fused
                .working
                .unwrap()
                .equal(&fused.weights.to_kind(Kind::BFloat16))
        );
        Ok(())
    }
}
