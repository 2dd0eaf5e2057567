//! A fully connected layer over many rows.

use pulp::Simd;

use super::simd::{Cpu, Floats, Kernel, PANEL, multiply, panels, vectors, vectors_mut};

/// `W·x + b` for rows of `K` inputs.
pub struct Dense<const K: usize> {
    cpu: Cpu,
    packed: Floats,
    bias: Floats,
}

impl<const K: usize> Dense<K> {
    /// `output(i)` gives the weights and the bias of output `i`.
    pub fn new<'w>(
        cpu: Cpu,
        outputs: usize,
        output: impl Fn(usize) -> (&'w [f32; K], f32),
    ) -> Self {
        let columns = PANEL * cpu.lanes();
        // Rows of the result stay on cache lines for every vector width.
        let stride = outputs.next_multiple_of(PANEL * 16);
        let (mut packed, mut bias) = (Floats::zeros(stride * K), Floats::zeros(stride));
        for index in 0..outputs {
            let weights;
            (weights, bias[index]) = output(index);
            let column = &mut packed[index / columns * columns * K + index % columns..];
            for (place, &weight) in column.iter_mut().step_by(columns).zip(weights) {
                *place = weight;
            }
        }
        Self { cpu, packed, bias }
    }

    /// Floats in a row of the result: the outputs, then zeros.
    pub fn stride(&self) -> usize {
        self.bias.len()
    }

    /// `rows` holds a multiple of `ROW_STEP` rows, and `out` as many of [`stride`](Self::stride).
    pub fn apply(&self, rows: &[[f32; K]], out: &mut [f32]) {
        self.cpu.run(Apply {
            layer: self,
            rows,
            out,
        });
    }
}

struct Apply<'a, const K: usize> {
    layer: &'a Dense<K>,
    rows: &'a [[f32; K]],
    out: &'a mut [f32],
}

impl<const K: usize> Kernel for Apply<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let bias = vectors::<S>(&self.layer.bias).as_chunks::<PANEL>().0;
        let out = vectors_mut::<S>(self.out).as_chunks_mut::<PANEL>().0;
        for (index, panel) in panels::<S, K>(&self.layer.packed).iter().enumerate() {
            for (block, rows) in self.rows.as_chunks::<ROWS>().0.iter().enumerate() {
                let sums = multiply(simd, rows, panel);
                for (row, sums) in sums.iter().enumerate() {
                    let out = &mut out[(block * ROWS + row) * bias.len() + index];
                    for column in 0..PANEL {
                        out[column] = simd.add_f32s(sums[column], bias[index][column]);
                    }
                }
            }
        }
    }
}
