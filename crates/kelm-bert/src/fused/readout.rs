use rayon::prelude::*;
use tch::Tensor;

use super::functions::exponentiate;
use super::memory::{Buffer, LANES, Line, Matrix, floats, floats_mut};
use super::simd::{Simd, vectorised};
use super::{Fused, Layout};
use crate::Result;
use crate::engine::{Readout, Reply};
use crate::network::to_vec;
use crate::tasks::Pooling;

impl Readout for Fused {
    fn read(&self, rows: &Matrix) -> Result<Vec<f32>> {
        Ok((0..rows.rows)
            .flat_map(|row| &floats(rows.row(row))[..rows.columns])
            .copied()
            .collect())
    }

    fn change(
        &self,
        mut rows: Matrix,
        change: impl FnOnce(Tensor) -> Result<Tensor>,
    ) -> Result<Matrix> {
        let (shape, columns) = ([rows.rows as i64, rows.columns as i64], rows.columns);
        let changed = change(Tensor::f_from_slice(&self.read(&rows)?)?.f_view(shape)?)?;
        for (row, values) in to_vec(&changed.f_reshape(shape)?)?
            .chunks(columns)
            .enumerate()
        {
            floats_mut(rows.row_mut(row))[..columns].copy_from_slice(values);
        }
        Ok(rows)
    }

    fn pool(&self, rows: &Matrix, layout: &Layout, pooling: Pooling) -> Result<Vec<f32>> {
        let start = if pooling == Pooling::Max {
            f32::NEG_INFINITY
        } else {
            0.0
        };
        let mut pooled = vec![Line([start; LANES]); layout.batch.lengths.len() * rows.lines()];
        vectorised!(self.product.isa, |s| {
            for (vector, span) in pooled.chunks_mut(rows.lines()).zip(layout.batch.spans()) {
                for (position, row) in span.clone().enumerate() {
                    let weight = s.splat(pooling.weight(position, span.len()));
                    for (total, line) in vector.iter_mut().zip(rows.row(row)) {
                        *total = s.line(match pooling {
                            Pooling::Max => s.max(s.load(total), s.load(line)),
                            _ => s.fma(s.load(line), weight, s.load(total)),
                        });
                    }
                }
            }
        });
        Ok(floats(&pooled).to_vec())
    }

    fn rank(&self, logits: &Matrix, top: usize, wanted: &[(usize, u32)]) -> Result<Reply> {
        let rank_row = |row| {
            let row = logits.row(row);
            vectorised!(self.product.isa, |s| {
                let mut weights = Buffer::new(row.len());
                weights.copy_from_slice(row);
                let (greatest, sum) = exponentiate(s, &mut weights, 1.0, false);
                (greatest + sum.ln(), best(s, row, top))
            })
        };
        let rows: Vec<_> = (0..logits.rows).into_par_iter().map(rank_row).collect();
        let score = |row: usize, id: u32| floats(logits.row(row))[id as usize] - rows[row].0;
        let best = rows
            .iter()
            .enumerate()
            .flat_map(|(row, (_, best))| best.iter().map(move |&id| (id, score(row, id))));
        Ok(Reply {
            values: wanted.iter().map(|&(row, id)| score(row, id)).collect(),
            best: best.collect(),
        })
    }
}

/// The columns of the `top` greatest values, best first, and the earlier first among equals.
#[inline(always)]
fn best<S: Simd>(s: S, row: &[Line], top: usize) -> Vec<u32> {
    let values = floats(row);
    let order = |a: &u32, b: &u32| {
        values[*b as usize]
            .total_cmp(&values[*a as usize])
            .then(a.cmp(b))
    };
    let (mut kept, mut bar) = (Vec::new(), None);
    for (index, line) in row.iter().enumerate() {
        let greatest = s.greatest(s.load(line));
        if bar.is_none_or(|bar| greatest > bar) {
            kept.extend((index * LANES..(index + 1) * LANES).map(|column| column as u32));
            if kept.len() > 2 * top {
                bar = Some(values[*kept.select_nth_unstable_by(top, order).1 as usize]);
                kept.truncate(top);
            }
        }
    }
    kept.sort_unstable_by(order);
    kept.truncate(top);
    kept
}
