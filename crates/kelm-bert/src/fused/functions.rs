//! Exponentials, activations and layer norm.

use std::f32::consts::LOG2_E;

use super::memory::{LANES, Line};
use super::simd::Simd;
use crate::network::Activation;

// Minimax fits, highest power first. The rough ones are still finer than bf16.
/// 2^x on [-0.5, 0.5], within 8e-8 and 8e-5 of it.
const EXP2: [f32; 6] = [
    0.001_327_648_8,
    0.009_675_547,
    0.055_507_13,
    0.240_221_2,
    0.693_146_94,
    1.000_000_1,
];
const ROUGH_EXP2: [f32; 4] = [0.055_171_873, 0.242_611_63, 0.693_261, 0.999_928_06];
/// log2 of the normal distribution's tail beyond x, fitted so that GELU is within 5e-7 and 7e-5.
const TAIL: [f32; 6] = [
    -0.000_478_837_38,
    0.007_126_860_3,
    -0.051_944_494,
    -0.459_848_73,
    -1.150_863_8,
    -1.000_024_4,
];
const ROUGH_TAIL: [f32; 4] = [-0.025_485_33, -0.496_503_98, -1.131_814_2, -1.002_751_1];

#[inline(always)]
fn polynomial<S: Simd>(s: S, coefficients: &[f32], x: S::V) -> S::V {
    let mut value = s.splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        value = s.fma(value, x, s.splat(coefficient));
    }
    value
}

/// Two to the power of `x`, which must not be positive. Results stop at 2^-80, so that products
/// with them are never subnormal, which is slow.
#[inline(always)]
pub fn exp2<S: Simd>(s: S, x: S::V, rough: bool) -> S::V {
    let x = s.max(s.splat(-80.0), x);
    let whole = s.round(x);
    let fraction = s.sub(x, whole);
    let power = if rough {
        polynomial(s, &ROUGH_EXP2, fraction)
    } else {
        polynomial(s, &EXP2, fraction)
    };
    s.scale(power, whole)
}

#[inline(always)]
fn tanh<S: Simd>(s: S, x: S::V) -> S::V {
    let (one, size) = (s.splat(1.0), s.abs(x));
    let decay = exp2(s, s.mul(size, s.splat(-2.0 * LOG2_E)), false);
    s.xor(s.div(s.sub(one, decay), s.add(one, decay)), s.xor(x, size))
}

#[inline(always)]
pub fn activate<S: Simd>(s: S, x: S::V, activation: Activation, rough: bool) -> S::V {
    match activation {
        Activation::Identity => x,
        Activation::Relu => s.max(s.splat(0.0), x),
        Activation::Tanh => tanh(s, x),
        Activation::Gelu => {
            let size = s.abs(x);
            let tail = if rough {
                polynomial(s, &ROUGH_TAIL, size)
            } else {
                polynomial(s, &TAIL, size)
            };
            s.sub(s.max(s.splat(0.0), x), s.mul(size, exp2(s, tail, rough)))
        }
        Activation::GeluTanh => {
            let inner = s.mul(
                x,
                polynomial(s, &[0.044_715 * 0.797_884_6, 0.797_884_6], s.mul(x, x)),
            );
            let half = s.mul(x, s.splat(0.5));
            s.fma(half, tanh(s, inner), half)
        }
    }
}

/// Replaces `row` with the weights of its softmax, not yet divided by their sum. Returns the
/// greatest of `row`, and that sum. `row` is first multiplied by `factor`.
#[inline(always)]
pub fn exponentiate<S: Simd>(s: S, row: &mut [Line], factor: f32, rough: bool) -> (f32, f32) {
    let mut greatest = s.splat(f32::MIN);
    for line in &*row {
        greatest = s.max(greatest, s.load(line));
    }
    let greatest = s.greatest(greatest);
    let (slope, shift) = (
        s.splat(factor * LOG2_E),
        s.splat(-greatest * factor * LOG2_E),
    );
    let mut sum = s.splat(0.0);
    for line in row {
        let weight = exp2(s, s.fma(s.load(line), slope, shift), rough);
        sum = s.add(sum, weight);
        *line = s.line(weight);
    }
    (greatest, s.sum(sum))
}

pub struct Norm {
    pub scale: Vec<Line>,
    pub shift: Vec<Line>,
    pub epsilon: f32,
}

impl Norm {
    /// Replaces `row`, a multiple of four lines long, with the norm of its sum with `residual`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, s: S, row: &mut [Line], residual: Option<&[Line]>) {
        if let Some(residual) = residual {
            for (line, other) in row.iter_mut().zip(residual) {
                *line = s.line(s.add(s.load(line), s.load(other)));
            }
        }
        let count = (row.len() * LANES) as f32;
        let mut sums = [s.splat(0.0); 4];
        for lines in row.as_chunks::<4>().0 {
            for (sum, line) in sums.iter_mut().zip(lines) {
                *sum = s.add(*sum, s.load(line));
            }
        }
        let mean = s.splat(total(s, sums) / count);
        let mut squares = [s.splat(0.0); 4];
        for lines in row.as_chunks::<4>().0 {
            for (square, line) in squares.iter_mut().zip(lines) {
                let centred = s.sub(s.load(line), mean);
                *square = s.fma(centred, centred, *square);
            }
        }
        let factor = s.splat(1.0 / (total(s, squares) / count + self.epsilon).sqrt());
        for ((line, scale), shift) in row.iter_mut().zip(&self.scale).zip(&self.shift) {
            let standard = s.mul(s.sub(s.load(line), mean), factor);
            *line = s.line(s.fma(standard, s.load(scale), s.load(shift)));
        }
    }
}

#[inline(always)]
fn total<S: Simd>(s: S, [a, b, c, d]: [S::V; 4]) -> f32 {
    s.sum(s.add(s.add(a, b), s.add(c, d)))
}

/// The dot product of rows that are an even number of lines long.
#[inline(always)]
pub fn dot<S: Simd>(s: S, a: &[Line], b: &[Line]) -> f32 {
    let mut sums = [s.splat(0.0); 2];
    for (a, b) in a.as_chunks::<2>().0.iter().zip(b.as_chunks::<2>().0) {
        for half in 0..2 {
            sums[half] = s.fma(s.load(&a[half]), s.load(&b[half]), sums[half]);
        }
    }
    s.sum(s.add(sums[0], sums[1]))
}
