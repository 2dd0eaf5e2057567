//! Attention, one head of one sequence at a time, so that its scores never leave the cache.

use std::ops::Range;

use super::functions::exponentiate;
use super::memory::{Buffer, Columns, LANES, Line, Matrix, prefetch};
use super::product::{Format, Product, TILE_ROWS, Tile};
use super::simd::{Simd, vectorised};
use super::threads::share;
use super::words::{to_bf16, to_columns};

/// Up to this length, converting to bf16 costs what it saves.
const SHORT: usize = 24;

/// One sequence's rows, and those whose attention is wanted, each with its row in the output.
pub struct Queries {
    pub span: Range<usize>,
    pub rows: Vec<(usize, usize)>,
}

/// No two queries may have the same output row. A head's width must be a multiple of 32.
pub fn attend(qkv: &Matrix, sequences: &[Queries], heads: usize, product: Product) -> Matrix {
    let queries = sequences.iter().map(|sequence| sequence.rows.len()).sum();
    let mut context = Matrix::new(queries, qkv.columns / 3);
    let output = Columns::new(&mut context);
    let head_lines = qkv.lines() / 3 / heads;
    let longest = sequences
        .iter()
        .map(|sequence| sequence.span.len())
        .max()
        .unwrap_or(0);
    let cycles = (queries / sequences.len() + LANES) * longest * head_lines;
    share(sequences.len() * heads, cycles, |tasks| {
        let mut scratch = Scratch::new(longest, head_lines);
        for task in tasks {
            let sequence = &sequences[task / heads];
            let head = HeadOfSequence {
                qkv,
                sequence,
                first_line: task % heads * head_lines,
                lines: head_lines,
            };
            match product.format {
                Format::F32 => vectorised!(product.isa, |s| head.attend(
                    s,
                    product,
                    false,
                    &mut scratch,
                    &output
                )),
                _ => {
                    let product = if sequence.span.len() > SHORT {
                        product
                    } else {
                        product.in_f32()
                    };
                    vectorised!(product.isa, |s| head.attend(
                        s,
                        product,
                        true,
                        &mut scratch,
                        &output
                    ));
                }
            }
        }
    });
    context
}

struct Scratch {
    /// A step for each word of a head, a column for each key.
    keys: Buffer,
    /// A step for each word of a row of weights, a column for each channel.
    values: Buffer,
    /// Up to sixteen keys or queries, as words.
    words: Buffer,
    scores: Buffer,
    weights: Buffer,
    sums: Buffer,
}

impl Scratch {
    fn new(longest: usize, head_lines: usize) -> Self {
        let key_lines = longest.div_ceil(LANES) + 2;
        Self {
            keys: Buffer::new(head_lines * LANES * key_lines),
            values: Buffer::new(head_lines * LANES * key_lines),
            words: Buffer::new(head_lines * LANES),
            scores: Buffer::new(TILE_ROWS * key_lines),
            weights: Buffer::new(TILE_ROWS * key_lines),
            sums: Buffer::new(TILE_ROWS * head_lines),
        }
    }
}

struct HeadOfSequence<'a> {
    qkv: &'a Matrix,
    sequence: &'a Queries,
    first_line: usize,
    lines: usize,
}

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;

impl HeadOfSequence<'_> {
    #[inline(always)]
    fn start(&self, part: usize, row: usize) -> usize {
        row * self.qkv.stride + part * self.qkv.lines() / 3 + self.first_line
    }

    #[inline(always)]
    fn part(&self, part: usize, row: usize) -> &[Line] {
        &self.qkv.data[self.start(part, row)..][..self.lines]
    }

    /// A head's lines lie too far apart for the processor to foresee, so each head, as it goes,
    /// fetches those of the next.
    #[inline(always)]
    fn fetch_next_head(&self, row: usize) {
        for part in [QUERY, KEY, VALUE] {
            let next = self.start(part, row) + self.lines;
            prefetch(
                self.qkv
                    .data
                    .get(next..next + self.lines)
                    .unwrap_or_default(),
            );
        }
    }

    /// Writes a query or a key, as words, to row `slot` of `words`.
    #[inline(always)]
    fn stage<S: Simd>(&self, s: S, source: &[Line], bf16: bool, words: &mut [Line], slot: usize) {
        let words = &mut words[slot * self.lines..][..self.lines];
        if bf16 {
            to_bf16(s, source, words);
        } else {
            for (words, source) in words
                .as_chunks_mut::<2>()
                .0
                .iter_mut()
                .zip(source.as_chunks().0)
            {
                *words = *source;
            }
        }
    }

    /// Lays out the keys and values as columns. Returns the steps that the values take.
    #[inline(always)]
    fn pack<S: Simd>(&self, s: S, bf16: bool, key_stride: usize, scratch: &mut Scratch) -> usize {
        let span = &self.sequence.span;
        let word_lines = if bf16 { self.lines / 2 } else { self.lines };
        for (line, first) in span.clone().step_by(LANES).enumerate() {
            for (slot, row) in (first..span.end.min(first + LANES)).enumerate() {
                self.stage(s, self.part(KEY, row), bf16, &mut scratch.words, slot);
            }
            to_columns(
                s,
                &scratch.words,
                self.lines,
                word_lines,
                &mut scratch.keys[line..],
                key_stride,
            );
        }
        if !bf16 {
            for (step, row) in span.clone().enumerate() {
                self.stage(s, self.part(VALUE, row), false, &mut scratch.values, step);
            }
            return span.len();
        }
        // As in `to_bf16`, a word holds the entries of two keys that are sixteen apart.
        let steps = span.len() / (2 * LANES) * LANES + (span.len() % (2 * LANES)).min(LANES);
        for (step, words) in scratch
            .values
            .chunks_exact_mut(self.lines)
            .take(steps)
            .enumerate()
        {
            let row = span.start + step + step / LANES * LANES;
            let partner = (row + LANES < span.end).then(|| self.part(VALUE, row + LANES));
            for (line, (word, value)) in words.iter_mut().zip(self.part(VALUE, row)).enumerate() {
                let high = match partner {
                    Some(partner) => s.load(&partner[line]),
                    None => s.splat(0.0),
                };
                *word = s.line(s.pair(s.load(value), high));
            }
        }
        steps
    }

    #[inline(always)]
    fn attend<S: Simd>(
        &self,
        s: S,
        product: Product,
        rough: bool,
        scratch: &mut Scratch,
        output: &Columns<'_>,
    ) {
        let bf16 = product.format == Format::Bf16;
        let length = self.sequence.span.len();
        let key_lines = length.div_ceil(LANES);
        let stride = (key_lines + 1) | 1;
        let value_steps = self.pack(s, bf16, stride, scratch);
        let Scratch {
            keys,
            values,
            words,
            scores,
            weights,
            sums,
        } = scratch;
        let (words, scores, weights, sums) = (
            &mut words[..],
            &mut scores[..],
            &mut weights[..],
            &mut sums[..],
        );
        let temperature = 1.0 / ((self.lines * LANES) as f32).sqrt();
        // Lanes past the last key hold whatever was there: keep the rest, and put -inf in those.
        let (mut keep, mut padding) = (Line([f32::from_bits(u32::MAX); LANES]), Line::default());
        let used = length - (key_lines - 1) * LANES;
        keep.0[used..].fill(0.0);
        padding.0[used..].fill(f32::NEG_INFINITY);

        for queries in self.sequence.rows.chunks(TILE_ROWS) {
            for (slot, &(row, _)) in queries.iter().enumerate() {
                self.stage(s, self.part(QUERY, row), bf16, words, slot);
                self.fetch_next_head(row);
            }
            let head_steps = self.lines * LANES / product.format.packs();
            multiply(
                product,
                queries.len(),
                (words, self.lines),
                (keys, stride),
                key_lines,
                head_steps,
                (scores, stride),
            );

            let mut totals = [0.0; TILE_ROWS];
            for (slot, total) in totals.iter_mut().enumerate().take(queries.len()) {
                let row = &mut scores[slot * stride..][..key_lines + 1];
                row[key_lines - 1] = s.line(s.xor(
                    s.and(s.load(&row[key_lines - 1]), s.load(&keep)),
                    s.load(&padding),
                ));
                *total = exponentiate(s, &mut row[..key_lines], temperature, rough).1;
                if bf16 {
                    row[key_lines] = Line::default();
                    to_bf16(s, row, &mut weights[slot * stride..]);
                }
            }

            let weights = if bf16 { &*weights } else { &*scores };
            multiply(
                product,
                queries.len(),
                (weights, stride),
                (values, self.lines),
                self.lines,
                value_steps,
                (sums, self.lines),
            );
            for ((&(_, row), total), sums) in queries
                .iter()
                .zip(totals)
                .zip(sums.chunks_exact(self.lines))
            {
                // SAFETY: each output row belongs to one query, and these lines to this head.
                let out =
                    unsafe { output.part(row, self.first_line..self.first_line + self.lines) };
                let factor = s.splat(1.0 / total);
                for (out, sum) in out.iter_mut().zip(sums) {
                    *out = s.line(s.mul(s.load(sum), factor));
                }
            }
        }
    }
}

/// One tile of rows times `lines` lines of columns. Each matrix comes with its stride.
#[inline(always)]
fn multiply(
    product: Product,
    row_count: usize,
    (rows, row_stride): (&[Line], usize),
    (columns, step_stride): (&[Line], usize),
    lines: usize,
    steps: usize,
    (sums, stride): (&mut [Line], usize),
) {
    let mut first = 0;
    while first < lines {
        // Three and two lines run faster than four and one.
        let line_count = if lines - first == 5 { 3 } else { lines - first }.min(product.lines());
        let columns = &columns[first..];
        let tile = Tile {
            rows,
            row_stride,
            row_count,
            columns,
            step_stride,
            line_count,
            steps,
            upcoming: &rows[..0],
        };
        product.multiply(&tile, &mut sums[first..], stride);
        first += line_count;
    }
}
