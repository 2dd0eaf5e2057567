//! The layer that mixes each token with its two neighbours, where most of the time goes.
//!
//! It is a convolution of width 3. Winograd's F(4, 3) scheme gets four tokens (a tile) from six
//! matrix products instead of twelve: it maps the tile's six input rows to six points, multiplies
//! each by weights mapped likewise, and maps the products back. Only the rounding differs.

use pulp::Simd;

use super::maxout::{AddBest, LayerNorm, Maxout, PIECES};
use super::simd::{Cpu, Floats, Kernel, PANEL, multiply, panels, vectors, vectors_mut};
use super::{Row, WIDTH};

/// Rows that are computed together.
pub const TILE: usize = 4;
const POINTS: usize = TILE + 2;

/// Each point's mix of the weights for the left, own and right token.
const WEIGHT_MIX: [[f32; 3]; POINTS] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];

// A panel holds the competing pieces of the same units, so the maximum is taken on the spot.
const _: () = assert!(PANEL == PIECES);

/// `x[i] += block(x[i - 1], x[i], x[i + 1])`.
pub struct Window {
    cpu: Cpu,
    /// Indexed by group of units, point, input, piece and lane.
    packed: Floats,
    /// Indexed by piece and unit.
    bias: Box<[Row; PIECES]>,
    norm: LayerNorm,
}

#[derive(Default)]
pub struct WindowScratch {
    points: Floats,
    best: Floats,
}

impl Window {
    pub fn new(cpu: Cpu, block: Maxout<{ 3 * WIDTH }>) -> Self {
        let lanes = cpu.lanes();
        let columns = PIECES * lanes;
        let mut packed = Floats::zeros(POINTS * WIDTH * PIECES * WIDTH);
        let mut bias = Box::new([[0.0; WIDTH]; PIECES]);
        let mut taps = vec![0.0; 3 * WIDTH * columns];
        for (group, packed) in packed
            .chunks_exact_mut(POINTS * WIDTH * columns)
            .enumerate()
        {
            for column in 0..columns {
                let (unit, piece) = (group * lanes + column % lanes, column / lanes);
                let weights;
                (weights, bias[piece][unit]) = block.piece(unit, piece);
                for (place, &weight) in taps[column..].iter_mut().step_by(columns).zip(weights) {
                    *place = weight;
                }
            }
            let (left, rest) = taps.split_at(WIDTH * columns);
            let (own, right) = rest.split_at(WIDTH * columns);
            for (panel, [a, b, c]) in packed.chunks_exact_mut(WIDTH * columns).zip(WEIGHT_MIX) {
                for (((place, left), own), right) in panel.iter_mut().zip(left).zip(own).zip(right)
                {
                    *place = a * left + b * own + c * right;
                }
            }
        }
        Self {
            cpu,
            packed,
            bias,
            norm: block.norm,
        }
    }

    /// What the layer makes of a zero row between two zero rows.
    pub fn of_zeros(&self) -> Row {
        let mut sums = [[0.0; WIDTH]];
        let pieces = std::slice::from_ref(&*self.bias);
        self.cpu.run(AddBest {
            norm: &self.norm,
            pieces,
            sums: &mut sums,
        });
        sums[0]
    }

    /// Updates the [`TILE`] rows from each index in `tiles`; each tile has a row on either side.
    pub fn apply(&self, rows: &mut [Row], tiles: &[usize], scratch: &mut WindowScratch) {
        self.cpu.run(Apply {
            layer: self,
            rows,
            tiles,
            scratch,
        });
    }
}

struct Apply<'a> {
    layer: &'a Window,
    rows: &'a mut [Row],
    tiles: &'a [usize],
    scratch: &'a mut WindowScratch,
}

impl Kernel for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let Self {
            layer,
            rows,
            tiles,
            scratch,
        } = self;
        let padded = tiles.len().next_multiple_of(ROWS);
        let points = scratch.points.scratch_rows::<WIDTH>(padded * POINTS);
        let points = points.as_chunks_mut::<ROWS>().0.as_chunks_mut::<POINTS>().0;
        let best = scratch
            .best
            .scratch_rows::<WIDTH>(padded * TILE)
            .as_chunks_mut::<TILE>()
            .0;

        for (tile, &first) in tiles.iter().enumerate() {
            let (inputs, points) = (&rows[first - 1..][..POINTS], &mut points[tile / ROWS]);
            for part in 0..WIDTH / S::F32_LANES {
                let mut values = [simd.splat_f32s(0.0); POINTS];
                for row in 0..POINTS {
                    values[row] = vectors::<S>(&inputs[row])[part];
                }
                let values = to_points(simd, values);
                for point in 0..POINTS {
                    vectors_mut::<S>(&mut points[point][tile % ROWS])[part] = values[point];
                }
            }
        }

        let groups = panels::<S, WIDTH>(&layer.packed).as_chunks::<POINTS>().0;
        let mut products = [[[simd.splat_f32s(0.0); PIECES]; ROWS]; POINTS];
        for (part, weights) in groups.iter().enumerate() {
            for (points, best) in points.iter().zip(best.as_chunks_mut::<ROWS>().0) {
                for point in 0..POINTS {
                    products[point] = multiply(simd, &points[point], &weights[point]);
                }
                for (tile, best) in best.iter_mut().enumerate() {
                    let mut most = [simd.splat_f32s(f32::NEG_INFINITY); TILE];
                    for (piece, bias) in layer.bias.iter().enumerate() {
                        let mut values = [simd.splat_f32s(0.0); POINTS];
                        for point in 0..POINTS {
                            values[point] = products[point][tile][piece];
                        }
                        let values = to_rows(simd, values, vectors::<S>(bias)[part]);
                        for row in 0..TILE {
                            most[row] = simd.max_f32s(most[row], values[row]);
                        }
                    }
                    for row in 0..TILE {
                        vectors_mut::<S>(&mut best[row])[part] = most[row];
                    }
                }
            }
        }

        for (best, &first) in best.iter().zip(tiles) {
            for (best, sum) in best.iter().zip(&mut rows[first..]) {
                layer.norm.add(simd, best, sum);
            }
        }
    }
}

/// `factor * a + b`.
#[inline(always)]
fn scaled<S: Simd>(simd: S, factor: f32, a: S::f32s, b: S::f32s) -> S::f32s {
    simd.mul_add_e_f32s(simd.splat_f32s(factor), a, b)
}

#[inline(always)]
fn to_points<S: Simd>(simd: S, d: [S::f32s; POINTS]) -> [S::f32s; POINTS] {
    let (even, odd) = (
        scaled(simd, -4.0, d[2], d[4]),
        scaled(simd, -4.0, d[1], d[3]),
    );
    let (even_step, odd_step) = (simd.sub_f32s(d[4], d[2]), simd.sub_f32s(d[3], d[1]));
    [
        scaled(simd, 4.0, d[0], scaled(simd, -5.0, d[2], d[4])),
        simd.add_f32s(even, odd),
        simd.sub_f32s(even, odd),
        scaled(simd, 2.0, odd_step, even_step),
        scaled(simd, -2.0, odd_step, even_step),
        scaled(simd, 4.0, d[1], scaled(simd, -5.0, d[3], d[5])),
    ]
}

#[inline(always)]
fn to_rows<S: Simd>(simd: S, m: [S::f32s; POINTS], bias: S::f32s) -> [S::f32s; TILE] {
    // The second point counts once in every row, so it carries the bias.
    let biased = simd.add_f32s(m[1], bias);
    let (near_sum, near_gap) = (simd.add_f32s(biased, m[2]), simd.sub_f32s(biased, m[2]));
    let (far_sum, far_gap) = (simd.add_f32s(m[3], m[4]), simd.sub_f32s(m[3], m[4]));
    [
        simd.add_f32s(m[0], simd.add_f32s(near_sum, far_sum)),
        scaled(simd, 2.0, far_gap, near_gap),
        scaled(simd, 4.0, far_sum, near_sum),
        simd.add_f32s(scaled(simd, 8.0, far_gap, near_gap), m[5]),
    ]
}
