//! The matrix product, with scaling, bias and activation applied to each tile as it is finished.

use std::ops::Range;

use super::functions::activate;
use super::memory::{Buffer, Columns, LANES, Line, Matrix, prefetch};
use super::packed::Packed;
use super::product::{Format, TILE_LINES, TILE_ROWS, Tile};
use super::simd::{Simd, vectorised};
use super::threads::{share, share_rows};
use super::words::{UNSIGNED_ZEROS, rotate, to_bf16, to_bytes, to_shorts};
use crate::network::Activation;

impl Packed {
    pub fn apply(&self, input: &Matrix, activation: Activation) -> Matrix {
        let converted = (self.product.format != Format::F32).then(|| self.words(input));
        let words = converted.as_ref().unwrap_or(input);
        let mut output = Matrix::new(input.rows, self.outputs);
        let columns = Columns::new(&mut output);
        let panel_cycles = (input.rows + TILE_ROWS) * self.steps * 2;
        share(
            self.finishes.len() / self.product.lines(),
            panel_cycles,
            |panels| {
                // Constants let the compiler drop the other cases from each tile's loop.
                let (isa, rough) = (
                    self.product.isa,
                    matches!(self.product.format, Format::Bf16 | Format::Int8),
                );
                match (activation, rough) {
                    (Activation::Identity, _) => vectorised!(isa, |s| self.multiply(
                        s,
                        words,
                        panels,
                        &columns,
                        Activation::Identity,
                        false
                    )),
                    (Activation::Gelu, true) => vectorised!(isa, |s| self.multiply(
                        s,
                        words,
                        panels,
                        &columns,
                        Activation::Gelu,
                        true
                    )),
                    _ => vectorised!(isa, |s| self
                        .multiply(s, words, panels, &columns, activation, false)),
                }
            },
        );
        output
    }

    /// The input in the product's format. Each row ends with one more value: for integers, its scale.
    fn words(&self, input: &Matrix) -> Matrix {
        let mut words = Matrix::new(input.rows, self.steps + 1);
        let last = words.lines() - 1;
        share_rows(&mut words, input.lines() * 6, |first, rows| {
            vectorised!(self.product.isa, |s| {
                let mut rotated = Buffer::new(input.lines());
                for (index, row) in (first..).zip(rows) {
                    let Some(smoothing) = &self.smoothing else {
                        match self.product.format {
                            Format::Int16 => row[last].0[0] = to_shorts(s, input.row(index), row),
                            _ => to_bf16(s, input.row(index), row),
                        }
                        continue;
                    };
                    let greatest = rotate(
                        s,
                        input.row(index),
                        &smoothing.factors,
                        Some(&smoothing.shifts),
                        &mut rotated,
                        input.row((index + 1).min(input.rows - 1)),
                    );
                    to_bytes(s, &rotated, 127.0 / greatest, UNSIGNED_ZEROS, row);
                    row[last].0[0] = greatest / 127.0;
                }
            });
        });
        words
    }

    #[inline(always)]
    fn multiply<S: Simd>(
        &self,
        s: S,
        words: &Matrix,
        panels: Range<usize>,
        output: &Columns<'_>,
        activation: Activation,
        rough: bool,
    ) {
        let width = self.product.lines();
        let (panel_length, output_lines) = (width * self.steps, self.outputs.div_ceil(LANES));
        let tiles = words.rows.div_ceil(TILE_ROWS);
        // Tiles of nearly equal height: a short one at the end would wait on its own sums.
        let (height, taller) = (words.rows / tiles.max(1), words.rows % tiles.max(1));
        let fetched_by_tile = panel_length / tiles.max(1);
        let mut sums = [Line::default(); TILE_ROWS * TILE_LINES];
        for panel in panels {
            let (columns, later) = self.panels[panel * panel_length..].split_at(panel_length);
            let lines = panel * width..output_lines.min((panel + 1) * width);
            let mut first = 0;
            for index in 0..tiles {
                let tile = Tile {
                    rows: &words.data[first * words.stride..],
                    row_stride: words.stride,
                    row_count: height + usize::from(index < taller),
                    columns,
                    step_stride: width,
                    line_count: lines.len(),
                    steps: self.steps,
                    upcoming: later
                        .get(index * fetched_by_tile..(index + 1) * fetched_by_tile)
                        .unwrap_or(&columns[..0]),
                };
                let rows = first..first + tile.row_count;
                // SAFETY: `share` gives each panel, and so these lines, to one call only, and each
                // part is let go before the next is taken.
                let part = |row| unsafe { output.part(row, lines.clone()) };
                rows.clone().for_each(|row| prefetch(part(row)));
                self.product.multiply(&tile, &mut sums, TILE_LINES);
                for (row, sums) in rows.zip(sums.as_chunks::<TILE_LINES>().0) {
                    let cells = part(row)
                        .iter_mut()
                        .zip(sums)
                        .zip(&self.finishes[lines.clone()]);
                    if matches!(self.product.format, Format::Int16 | Format::Int8) {
                        let row_scale = s.splat(words.row(row)[self.steps / LANES].0[0]);
                        for ((out, sum), finish) in cells {
                            let sum = s.integer_difference(s.load(sum), s.load(&finish.zero));
                            let value = s.fma(
                                sum,
                                s.mul(row_scale, s.load(&finish.scale)),
                                s.load(&finish.bias),
                            );
                            *out = s.line(activate(s, value, activation, rough));
                        }
                    } else {
                        for ((out, sum), finish) in cells {
                            *out = s.line(activate(
                                s,
                                s.add(s.load(sum), s.load(&finish.bias)),
                                activation,
                                rough,
                            ));
                        }
                    }
                }
                first += tile.row_count;
            }
        }
    }
}
