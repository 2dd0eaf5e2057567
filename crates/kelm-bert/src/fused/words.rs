//! Turns rows of floats into the words that the product kernels read.
//!
//! Eight bits are too few for BERT's activations as they are: a few channels dwarf the rest. So
//! each channel is centred and scaled ([`Smoothing`]), and each block of 128 is mixed by a Hadamard
//! rotation, which spreads what outliers remain. The weights get the inverse, so the product is
//! unchanged and both sides are close to Gaussian when they are rounded.

use super::functions::dot;
use super::memory::{LANES, Line, Matrix, floats, floats_mut, prefetch};
use super::simd::Simd;

/// Lines that one rotation mixes.
pub const BLOCK_LINES: usize = 8;
/// Channels that one rotation mixes, and the factor by which it scales a dot product.
pub const BLOCK: usize = BLOCK_LINES * LANES;

/// For each stage of a rotation within a vector, minus one in the lanes that take the difference.
const SIGNS: [Line; 4] = {
    let mut signs = [Line([1.0; LANES]); 4];
    let mut index = 0;
    while index < 4 * LANES {
        let (stage, lane) = (index / LANES, index % LANES);
        if (lane >> stage) & 1 == 1 {
            signs[stage].0[lane] = -1.0;
        }
        index += 1;
    }
    signs
};

/// Word `i` of each output line holds value `i` of two neighbouring lines.
#[inline(always)]
pub fn to_bf16<S: Simd>(s: S, row: &[Line], words: &mut [Line]) {
    for (word, [a, b]) in words.iter_mut().zip(row.as_chunks().0) {
        *word = s.line(s.pair(s.load(a), s.load(b)));
    }
}

/// Writes the rotation of `row * factors + shifts` to `rotated`, and returns its greatest magnitude.
/// Meanwhile it brings `upcoming`, the next row, into the cache.
#[inline(always)]
pub fn rotate<S: Simd>(
    s: S,
    row: &[Line],
    factors: &[Line],
    shifts: Option<&[Line]>,
    rotated: &mut [Line],
    upcoming: &[Line],
) -> f32 {
    let mut greatest = [s.splat(f32::MIN_POSITIVE * 1e6); 2];
    let blocks = row
        .as_chunks::<BLOCK_LINES>()
        .0
        .iter()
        .zip(factors.as_chunks::<BLOCK_LINES>().0);
    for (block, ((row, factors), rotated)) in blocks
        .zip(rotated.as_chunks_mut::<BLOCK_LINES>().0)
        .enumerate()
    {
        if let Some(lines) = upcoming.as_chunks::<BLOCK_LINES>().0.get(block) {
            prefetch(lines);
        }
        let shifts = shifts.map(|shifts| &shifts.as_chunks::<BLOCK_LINES>().0[block]);
        let mut lines = [s.splat(0.0); BLOCK_LINES];
        for (index, line) in lines.iter_mut().enumerate() {
            let (value, factor) = (s.load(&row[index]), s.load(&factors[index]));
            *line = match shifts {
                Some(shifts) => s.fma(value, factor, s.load(&shifts[index])),
                None => s.mul(value, factor),
            };
            for (stage, signs) in SIGNS.iter().enumerate() {
                *line = s.fma(*line, s.load(signs), s.exchange(*line, stage));
            }
        }
        for _ in 0..BLOCK_LINES.ilog2() {
            let before = lines;
            for index in 0..BLOCK_LINES / 2 {
                lines[index] = s.add(before[2 * index], before[2 * index + 1]);
                lines[index + BLOCK_LINES / 2] = s.sub(before[2 * index], before[2 * index + 1]);
            }
        }
        for (index, line) in lines.into_iter().enumerate() {
            greatest[index % 2] = s.max(greatest[index % 2], s.abs(line));
            rotated[index] = s.line(line);
        }
    }
    s.greatest(s.max(greatest[0], greatest[1]))
}

/// What [`to_bytes`] makes of zeros in a row: signed bytes plus 128.
pub const UNSIGNED_ZEROS: f32 = f32::from_bits(0x8080_8080);

/// Rounds `row * factor` to bytes, stored relative to `zeros`.
#[inline(always)]
pub fn to_bytes<S: Simd>(s: S, row: &[Line], factor: f32, zeros: f32, words: &mut [Line]) {
    let factor = s.splat(factor);
    for (word, [a, b, c, d]) in words.iter_mut().zip(row.as_chunks().0) {
        let bytes = s.bytes(shorts(s, a, b, factor), shorts(s, c, d, factor));
        *word = s.line(s.xor(bytes, s.splat(zeros)));
    }
}

/// Rounds `row` to 16-bit integers and returns the size of one step. The row's length becomes
/// 2^15, so neither a value nor a dot product with another such row can overflow.
#[inline(always)]
pub fn to_shorts<S: Simd>(s: S, row: &[Line], words: &mut [Line]) -> f32 {
    let step = (dot(s, row, row) + f32::MIN_POSITIVE).sqrt() / f32::from(i16::MAX);
    let factor = s.splat(1.0 / step);
    for (word, [a, b]) in words.iter_mut().zip(row.as_chunks().0) {
        *word = s.line(shorts(s, a, b, factor));
    }
    step
}

#[inline(always)]
fn shorts<S: Simd>(s: S, a: &Line, b: &Line, factor: S::V) -> S::V {
    s.shorts(s.mul(s.load(a), factor), s.mul(s.load(b), factor))
}

/// Lays sixteen rows of words, `row_stride` lines apart, out as one line of columns a step.
#[inline(always)]
pub fn to_columns<S: Simd>(
    s: S,
    rows: &[Line],
    row_stride: usize,
    lines: usize,
    columns: &mut [Line],
    step_stride: usize,
) {
    for line in 0..lines {
        let mut square = [s.splat(0.0); LANES];
        for (row, vector) in square.iter_mut().enumerate() {
            *vector = s.load(&rows[row * row_stride + line]);
        }
        for (step, vector) in s.transpose(square).into_iter().enumerate() {
            columns[(line * LANES + step) * step_stride] = s.line(vector);
        }
    }
}

/// Moves each input channel's mean into the bias, and shares its spread with the weights.
pub struct Smoothing {
    pub means: Vec<Line>,
    /// An input `x` becomes `x * factors + shifts`.
    pub factors: Vec<Line>,
    pub shifts: Vec<Line>,
    /// The weights' columns are multiplied by these.
    pub inverses: Vec<Line>,
}

impl Smoothing {
    /// From sample inputs and the sum of squares of each weight column.
    ///
    /// After the rotation, rounding noise grows with the product of the two sides' lengths, which
    /// is least when each channel is as large in the inputs as in the weights.
    pub fn new(sample: &Matrix, weight_squares: &[f32]) -> Self {
        let lines = || vec![Line::default(); sample.lines()];
        let (mut means, mut variances) = (lines(), vec![0.0; sample.columns]);
        let share = 1.0 / sample.rows as f32;
        for row in 0..sample.rows {
            for (mean, value) in floats_mut(&mut means)
                .iter_mut()
                .zip(floats(sample.row(row)))
            {
                *mean += value * share;
            }
        }
        for row in 0..sample.rows {
            for ((variance, mean), value) in variances
                .iter_mut()
                .zip(floats(&means))
                .zip(floats(sample.row(row)))
            {
                *variance += (value - mean) * (value - mean) * share;
            }
        }
        // A channel that the sample left quiet may not stay so: each is given part of the average.
        let floor = |values: &[f32], part: f32| {
            part * values.iter().sum::<f32>() / values.len() as f32 + 1e-12
        };
        let (least_variance, least_square) = (floor(&variances, 0.1), floor(weight_squares, 0.01));
        let (mut factors, mut shifts, mut inverses) = (lines(), lines(), lines());
        for channel in 0..sample.columns {
            let ratio =
                (weight_squares[channel] + least_square) / (variances[channel] + least_variance);
            // Scattered signs keep the rotation from gathering an even row into one value.
            let sign = if xxhash_rust::xxh3::xxh3_64(&channel.to_le_bytes()) & 1 == 0 {
                1.0
            } else {
                -1.0
            };
            let factor = sign * ratio.sqrt().sqrt();
            floats_mut(&mut factors)[channel] = factor;
            floats_mut(&mut shifts)[channel] = -factor * floats(&means)[channel];
            floats_mut(&mut inverses)[channel] = 1.0 / factor;
        }
        Self {
            means,
            factors,
            shifts,
            inverses,
        }
    }
}
