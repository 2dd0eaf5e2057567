//! The model's building block: the best of three linear maps, then layer normalisation.

use pulp::Simd;

use super::simd::{Kernel, vectors, vectors_mut};
use super::{Row, WIDTH};
use crate::stored::{Checked, Layers};

/// Linear maps that compete for each unit.
pub const PIECES: usize = 3;

/// The weights of one block, as stored.
pub struct Maxout<const K: usize> {
    weights: Vec<f32>,
    bias: Vec<f32>,
    pub norm: LayerNorm,
}

impl<const K: usize> Maxout<K> {
    /// The `nth` block of a network.
    pub fn read(layers: &Layers, nth: usize) -> Checked<Self> {
        Ok(Self {
            weights: layers.tensor("maxout", nth, "W", &[WIDTH, PIECES, K])?,
            bias: layers.tensor("maxout", nth, "b", &[WIDTH, PIECES])?,
            norm: LayerNorm {
                gain: layers.tensor("layernorm", nth, "G", &[WIDTH])?,
                bias: layers.tensor("layernorm", nth, "b", &[WIDTH])?,
            },
        })
    }

    /// The weights and the bias of one linear map.
    pub fn piece(&self, unit: usize, piece: usize) -> (&[f32; K], f32) {
        let index = unit * PIECES + piece;
        (&self.weights.as_chunks().0[index], self.bias[index])
    }
}

pub struct LayerNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
}

impl LayerNorm {
    /// Adds the normalised `row` to `sum`.
    #[inline(always)]
    pub fn add<S: Simd>(&self, simd: S, row: &Row, sum: &mut Row) {
        let (row, sum) = (vectors::<S>(row), vectors_mut::<S>(sum));
        let (gain, bias) = (
            vectors::<S>(&self.gain[..WIDTH]),
            vectors::<S>(&self.bias[..WIDTH]),
        );
        let mut total = simd.splat_f32s(0.0);
        for &value in row {
            total = simd.add_f32s(total, value);
        }
        let mean = simd.splat_f32s(simd.reduce_sum_f32s(total) * (1.0 / WIDTH as f32));
        let mut squares = simd.splat_f32s(0.0);
        for &value in row {
            let centred = simd.sub_f32s(value, mean);
            squares = simd.mul_add_e_f32s(centred, centred, squares);
        }
        let variance = simd.reduce_sum_f32s(squares) * (1.0 / WIDTH as f32) + 1e-8;
        let scale = simd.splat_f32s(variance.sqrt().recip());
        for i in 0..row.len() {
            let scaled = simd.mul_f32s(simd.sub_f32s(row[i], mean), scale);
            sum[i] = simd.add_f32s(sum[i], simd.mul_add_e_f32s(scaled, gain[i], bias[i]));
        }
    }
}

/// Finishes a block: adds the normalised maximum of each three rows of `pieces` to `sums`.
pub struct AddBest<'a> {
    pub norm: &'a LayerNorm,
    pub pieces: &'a [[Row; PIECES]],
    pub sums: &'a mut [Row],
}

impl Kernel for AddBest<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        for ([first, others @ ..], sum) in self.pieces.iter().zip(self.sums) {
            let mut best = *first;
            for piece in others {
                for (best, &value) in vectors_mut::<S>(&mut best)
                    .iter_mut()
                    .zip(vectors::<S>(piece))
                {
                    *best = simd.max_f32s(*best, value);
                }
            }
            self.norm.add(simd, &best, sum);
        }
    }
}
