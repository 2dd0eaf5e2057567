//! Shares one operation among idle threads. No result depends on how it is shared.

use std::ops::Range;
use std::slice::ChunksMut;

use rayon::prelude::*;

use super::memory::{Line, Matrix};

/// Work below this many cycles is not worth handing to another thread.
const LEAST_CYCLES: usize = 24_000;

/// How many of `items` to keep together.
fn portion(items: usize, cycles_each: usize) -> usize {
    match rayon::current_num_threads() {
        1 => items.max(1),
        threads => items
            .div_ceil(4 * threads)
            .max(LEAST_CYCLES.div_ceil(cycles_each.max(1))),
    }
}

/// Calls `work` with ranges that together cover `0..items` once.
pub fn share(items: usize, cycles_each: usize, work: impl Fn(Range<usize>) + Sync) {
    let size = portion(items, cycles_each);
    let parts = (0..items.div_ceil(size)).into_par_iter();
    parts.for_each(|part| work(part * size..items.min((part + 1) * size)));
}

/// Calls `work` with runs of rows, each with its padding, and the number of the run's first.
pub fn share_rows(
    matrix: &mut Matrix,
    cycles_each: usize,
    work: impl Fn(usize, ChunksMut<'_, Line>) + Sync,
) {
    let (size, stride) = (portion(matrix.rows, cycles_each), matrix.stride);
    let parts = matrix.data.par_chunks_mut(size * stride).enumerate();
    parts.for_each(|(part, rows)| work(part * size, rows.chunks_mut(stride)));
}
