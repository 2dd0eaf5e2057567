//! A linear layer's weights, in the order and format that its product reads them.

use rayon::prelude::*;

use super::functions::dot;
use super::memory::{Buffer, LANES, Line, Matrix, Pages, floats, floats_mut};
use super::product::{Format, Product, Tile};
use super::simd::{Simd, vectorised};
use super::words::{
    BLOCK, Smoothing, UNSIGNED_ZEROS, rotate, to_bf16, to_bytes, to_columns, to_shorts,
};
use crate::Result;
use crate::checkpoint::{Floats, Weights};
use crate::network::LinearSpec;

/// A linear layer as the checkpoint has it.
pub struct Source {
    parts: Vec<Floats>,
    part_outputs: usize,
    bias: Vec<f32>,
    inputs: usize,
}

impl Source {
    pub fn new(weights: &Weights, spec: &LinearSpec) -> Result<Self> {
        let (mut parts, mut bias) = (Vec::new(), Vec::new());
        for (weight_name, bias_name) in &spec.parts {
            parts.push(weights.floats(weight_name, &[spec.outputs, spec.inputs])?);
            bias.extend(weights.floats(bias_name, &[spec.outputs])?.to_vec());
        }
        Ok(Self {
            parts,
            part_outputs: spec.outputs,
            bias,
            inputs: spec.inputs,
        })
    }

    fn read(&self, output: usize, row: &mut [Line]) {
        match self.parts.get(output / self.part_outputs) {
            Some(part) => part.read(output % self.part_outputs * self.inputs, floats_mut(row)),
            None => row.fill(Line::default()),
        }
    }

    /// The sum of squares of each column, from an even sample of the rows.
    fn column_squares(&self) -> Vec<f32> {
        const SAMPLED_ROWS: usize = 256;
        let mut squares = vec![0.0; self.inputs];
        let mut row = Buffer::new(self.inputs / LANES);
        for output in (0..self.bias.len()).step_by((self.bias.len() / SAMPLED_ROWS) | 1) {
            self.read(output, &mut row);
            for (square, weight) in squares.iter_mut().zip(floats(&row)) {
                *square += weight * weight;
            }
        }
        squares
    }
}

/// What turns the sums of sixteen columns into outputs.
#[derive(Clone, Copy, Default)]
pub struct Finish {
    /// Minus infinity past the last output, so that padding never ranks.
    pub bias: Line,
    /// For integers: the size of one step of each column's weights.
    pub scale: Line,
    /// For integers: the sums that a row of zeros gives.
    pub zero: Line,
}

pub struct Packed {
    pub product: Product,
    pub outputs: usize,
    /// Words in a row.
    pub steps: usize,
    /// Panel after panel, each a tile wide: for every step, a word of each of its columns.
    pub panels: Pages,
    pub finishes: Vec<Finish>,
    /// For int8.
    pub smoothing: Option<Smoothing>,
}

impl Packed {
    /// int8 is tuned to inputs like `sample`; the other formats ignore it.
    pub fn new(source: &Source, product: Product, sample: &Matrix) -> Result<Self> {
        let (outputs, steps) = (source.bias.len(), source.inputs / product.format.packs());
        let lines = outputs.div_ceil(LANES).next_multiple_of(product.lines());
        let smoothing = (product.format == Format::Int8)
            .then(|| Smoothing::new(sample, &source.column_squares()));
        let mut panels = Pages::new(lines * steps)?;
        let mut finishes = vec![Finish::default(); lines];
        let packer = Packer {
            source,
            product,
            steps,
            smoothing: smoothing.as_ref(),
        };
        let work = panels
            .par_chunks_mut(product.lines() * steps)
            .zip(finishes.par_chunks_mut(product.lines()));
        work.enumerate().for_each(|(index, (panel, finishes))| {
            vectorised!(product.isa, |s| packer.pack(
                s,
                index * product.lines() * LANES,
                panel,
                finishes
            ));
        });
        Ok(Self {
            product,
            outputs,
            steps,
            panels,
            finishes,
            smoothing,
        })
    }
}

struct Packer<'a> {
    source: &'a Source,
    product: Product,
    steps: usize,
    smoothing: Option<&'a Smoothing>,
}

impl Packer<'_> {
    #[inline(always)]
    fn pack<S: Simd>(
        &self,
        s: S,
        first_output: usize,
        panel: &mut [Line],
        finishes: &mut [Finish],
    ) {
        let width = finishes.len();
        let mut row = Buffer::new(self.source.inputs / LANES);
        let mut rotated = Buffer::new(row.len());
        let mut words = Matrix::new(LANES, self.steps);
        for (line, finish) in finishes.iter_mut().enumerate() {
            for lane in 0..LANES {
                let output = first_output + line * LANES + lane;
                let words = words.row_mut(lane);
                finish.bias.0[lane] = self
                    .source
                    .bias
                    .get(output)
                    .copied()
                    .unwrap_or(f32::NEG_INFINITY);
                if self.product.format == Format::F32 {
                    self.source.read(output, words);
                    continue;
                }
                self.source.read(output, &mut row);
                let Some(smoothing) = self.smoothing else {
                    match self.product.format {
                        Format::Int16 => finish.scale.0[lane] = to_shorts(s, &row, words),
                        _ => to_bf16(s, &row, words),
                    }
                    continue;
                };
                let greatest = rotate(s, &row, &smoothing.inverses, None, &mut rotated, &[]);
                to_bytes(
                    s,
                    &rotated,
                    self.product.weight_limit / greatest,
                    0.0,
                    words,
                );
                finish.scale.0[lane] = greatest / self.product.weight_limit / BLOCK as f32;
                finish.bias.0[lane] += dot(s, &row, &smoothing.means);
            }
            to_columns(
                s,
                &words.data,
                words.stride,
                words.lines(),
                &mut panel[line..],
                width,
            );
        }
        if self.smoothing.is_some() {
            floats_mut(&mut row).fill(UNSIGNED_ZEROS);
            let tile = Tile {
                rows: &row,
                row_stride: 0,
                row_count: 1,
                columns: panel,
                step_stride: width,
                line_count: width,
                steps: self.steps,
                upcoming: &row[..0],
            };
            self.product.multiply(&tile, &mut rotated, 0);
            for (finish, zero) in finishes.iter_mut().zip(rotated.iter()) {
                finish.zero = *zero;
            }
        }
    }
}
