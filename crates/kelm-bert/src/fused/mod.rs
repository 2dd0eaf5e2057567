//! The kernels as fused vector code, for inference on x86-64 processors.

mod attention;
mod functions;
mod linear;
mod memory;
mod packed;
mod product;
mod readout;
mod simd;
#[cfg(test)]
mod tests;
mod threads;
mod words;

use std::sync::OnceLock;

use rayon::prelude::*;

use attention::Queries;
use functions::Norm;
use memory::{Buffer, LANES, Line, Matrix, floats_mut};
use packed::{Packed, Source};
pub(crate) use product::{Format, Product};
use simd::{Simd, vectorised};
use threads::share_rows;

use crate::Result;
use crate::checkpoint::Floats;
use crate::engine::{Engine, Network, Reply, Request, Work, batches};
use crate::network::{
    Activation, Batch, Checkpoint, Config, HeadKind, Kernels, LinearSpec, Role, Tables, Wanted,
    Weights,
};

/// Text of many kinds, from which int8 learns the usual size of each channel.
const CALIBRATION: &str = include_str!("calibration.txt");

/// Enough rows to hide the reading of the weights, and few enough to stay in the cache.
const LEAST_BATCH_ROWS: usize = 192;
const MOST_BATCH_ROWS: usize = 384;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fused {
    /// For the large linear layers.
    pub product: Product,
    /// fp32 or bf16.
    pub attention: Product,
}

impl Fused {
    /// Whether the kernels can run a model of this shape.
    pub fn fits(config: &Config) -> bool {
        config.hidden.is_multiple_of(words::BLOCK)
            && config.intermediate.is_multiple_of(words::BLOCK)
            && (config.hidden / config.heads).is_multiple_of(2 * LANES)
    }

    /// Packs a model that [fits](Self::fits).
    pub fn load(self, checkpoint: &Checkpoint) -> Result<Network<Self>> {
        let network = Network::load(self, &checkpoint.weights, checkpoint)?;
        // Each layer is packed when rows first reach it, so that int8 can measure them.
        let text = if self.product.format == Format::Int8 {
            CALIBRATION
        } else {
            "a"
        };
        let requests = text
            .lines()
            .map(|line| sample(checkpoint, line))
            .collect::<Result<Vec<_>>>()?;
        let requests: Vec<&Request> = requests.iter().collect();
        rayon::scope(|_| network.exercise(&requests))?;
        Ok(network)
    }
}

/// A line of calibration text as one segment, or two if it has a tab, with one piece masked.
fn sample(checkpoint: &Checkpoint, line: &str) -> Result<Request> {
    let Checkpoint {
        tokenizer, config, ..
    } = checkpoint;
    let mut segments = Vec::new();
    for text in line.splitn(2, '\t') {
        let mut pieces = tokenizer.pieces(text)?;
        pieces.truncate(config.window() / 2 - 2);
        segments.push(pieces);
    }
    let mut sequence = tokenizer.sequence(&segments[0], segments.get(1).map(Vec::as_slice));
    let length = sequence.ids.len();
    if let Some(mask) = tokenizer
        .special()
        .mask
        .filter(|_| checkpoint.has_head(HeadKind::MaskedWord))
    {
        sequence.ids[length * 2 / 3] = mask;
    }
    Ok(Request::new(sequence, 0..length))
}

pub(crate) struct Linear {
    source: Source,
    product: Product,
    packed: OnceLock<Packed>,
}

pub(crate) struct Layout {
    batch: Batch,
    first_position: usize,
    width: usize,
    all: Vec<Queries>,
    picked: Vec<Queries>,
}

fn lines(values: &Floats, width: usize) -> Vec<Line> {
    let mut lines = vec![Line::default(); width / LANES];
    values.read(0, floats_mut(&mut lines));
    lines
}

impl Kernels for Fused {
    type Source = Weights;
    type Table = Floats;
    type Linear = Linear;
    type Norm = Norm;
    type Layout = Layout;
    type Rows = Matrix;

    fn load_table(&self, weights: &Weights, name: &str, shape: [usize; 2]) -> Result<Floats> {
        weights.floats(name, &shape)
    }

    fn load_linear(&self, weights: &Weights, spec: &LinearSpec) -> Result<Linear> {
        Ok(Linear {
            source: Source::new(weights, spec)?,
            product: match spec.role {
                Role::Encoder | Role::Vocabulary => self.product,
                Role::Head => self.product.in_f32(),
            },
            packed: OnceLock::new(),
        })
    }

    fn load_norm(&self, weights: &Weights, name: &str, config: &Config) -> Result<Norm> {
        let part = |part: &str| weights.floats(&format!("{name}.{part}"), &[config.hidden]);
        Ok(Norm {
            scale: lines(&part("weight")?, config.hidden),
            shift: lines(&part("bias")?, config.hidden),
            epsilon: config.epsilon as f32,
        })
    }

    fn prepare(&self, batch: &Batch, config: &Config) -> Result<Layout> {
        let unasked = || {
            batch
                .spans()
                .map(|span| Queries {
                    span,
                    rows: Vec::new(),
                })
                .collect::<Vec<_>>()
        };
        let (mut all, mut picked) = (unasked(), unasked());
        for queries in &mut all {
            queries
                .rows
                .extend(queries.span.clone().map(|row| (row, row)));
        }
        for (output, &row) in batch.picks.iter().enumerate() {
            picked[all.partition_point(|queries| queries.span.end <= row)]
                .rows
                .push((row, output));
        }
        Ok(Layout {
            batch: batch.clone(),
            first_position: config.first_position,
            width: config.hidden,
            all,
            picked,
        })
    }

    fn look_up(&self, tables: &Tables<Floats>, layout: &Layout) -> Result<Matrix> {
        let Layout { batch, width, .. } = layout;
        let mut rows = Matrix::new(batch.ids.len(), *width);
        let mut addend = Buffer::new(rows.lines());
        vectorised!(self.product.isa, |s| {
            for (index, position) in batch.positions().enumerate() {
                let row = rows.row_mut(index);
                tables
                    .words
                    .read(batch.ids[index] as usize * width, floats_mut(row));
                let segment = tables
                    .segments
                    .as_ref()
                    .map(|table| (table, batch.segments[index] as usize));
                for (table, entry) in segment
                    .into_iter()
                    .chain([(&tables.positions, layout.first_position + position)])
                {
                    table.read(entry * width, floats_mut(&mut addend));
                    for (sum, line) in row.iter_mut().zip(addend.iter()) {
                        *sum = s.line(s.add(s.load(sum), s.load(line)));
                    }
                }
            }
        });
        Ok(rows)
    }

    fn linear(&self, rows: &Matrix, layer: &Linear, activation: Activation) -> Result<Matrix> {
        let packed = match layer.packed.get() {
            Some(packed) => packed,
            None => {
                let packed = Packed::new(&layer.source, layer.product, rows)?;
                layer.packed.get_or_init(|| packed)
            }
        };
        Ok(packed.apply(rows, activation))
    }

    fn attend(
        &self,
        qkv: Matrix,
        layout: &Layout,
        config: &Config,
        wanted: Wanted,
    ) -> Result<Matrix> {
        let sequences = match wanted {
            Wanted::All => &layout.all,
            Wanted::Picked => &layout.picked,
        };
        Ok(attention::attend(
            &qkv,
            sequences,
            config.heads,
            self.attention,
        ))
    }

    fn norm(&self, mut rows: Matrix, residual: Option<&Matrix>, norm: &Norm) -> Result<Matrix> {
        let lines = rows.lines();
        share_rows(&mut rows, 6 * lines, |first, rows| {
            vectorised!(self.product.isa, |s| {
                for (index, row) in (first..).zip(rows) {
                    norm.apply(
                        s,
                        &mut row[..lines],
                        residual.map(|residual| residual.row(index)),
                    );
                }
            });
        });
        Ok(rows)
    }

    fn pick(&self, rows: &Matrix, layout: &Layout) -> Result<Matrix> {
        let mut picked = Matrix::new(layout.batch.picks.len(), rows.columns);
        for (output, &row) in layout.batch.picks.iter().enumerate() {
            picked.row_mut(output).copy_from_slice(rows.row(row));
        }
        Ok(picked)
    }
}

/// Each thread takes whole batches through the model, and helps the others once none is left.
impl Engine for Network<Fused> {
    fn run_sorted(&self, requests: &[&Request], work: Work<'_>) -> Result<Vec<Reply>> {
        let rows: usize = requests.iter().map(|request| request.len()).sum();
        let each = rows.div_ceil(rayon::current_num_threads());
        let batches = batches(requests, each.clamp(LEAST_BATCH_ROWS, MOST_BATCH_ROWS));
        // From inside the pool, sharing an operation does not put this thread to sleep.
        let replies: Result<Vec<_>> = rayon::scope(|_| {
            batches
                .par_iter()
                .with_max_len(1)
                .map(|batch| self.pass(batch, work))
                .collect()
        });
        Ok(replies?.into_iter().flatten().collect())
    }
}
