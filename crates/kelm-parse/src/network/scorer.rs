//! Picks the next move of a transition system from the tokens that its state points at.

use pulp::Simd;
use rustc_hash::FxHashMap;

use super::dense::Dense;
use super::encoder::SEGMENT_TOKENS;
use super::simd::{Cpu, Floats, Kernel, ROW_STEP, vectors, vectors_mut};
use super::{HIDDEN, Hidden};
use crate::stored::{Checked, Layers};

/// What one token adds in one slot: two competing pieces of each hidden unit. Scores are padded
/// to the same length.
const WIDE: usize = 2 * HIDDEN;
type Wide = [f32; WIDE];

/// Tokens that are handed to a [`Recent`] at once.
pub const BLOCK: usize = 40;
const RING: usize = 2 * BLOCK;
const _: () = assert!(SEGMENT_TOKENS.is_multiple_of(BLOCK) && BLOCK.is_multiple_of(ROW_STEP));

/// The scoring layers of the parser or the entity recogniser.
pub struct Scorer<const SLOTS: usize> {
    cpu: Cpu,
    /// The first slots, which nearly every token fills at some time, computed ahead for all tokens.
    ahead: Dense<HIDDEN>,
    slots_ahead: usize,
    /// All slots, for one token at a time; indexed by slot, input and output.
    slot_weights: Floats,
    empty_slots: Floats,
    bias: Floats,
    /// Indexed by input and class.
    class_weights: Floats,
    class_bias: Vec<f32>,
}

/// The classes that a state allows.
pub struct Choices {
    /// Minus infinity for the others.
    bias: Floats,
    first: usize,
    is_forced: bool,
}

/// The vectors of the latest tokens of a document, and of earlier ones that are still in play.
#[derive(Default)]
pub struct Recent {
    /// Tokens received so far.
    end: usize,
    hidden: Floats,
    slots: Floats,
    kept: FxHashMap<u32, Hidden>,
}

impl Recent {
    pub fn start_document(&mut self) {
        self.end = 0;
        self.release();
    }

    pub fn end(&self) -> usize {
        self.end
    }

    /// The first token that is at hand without having been kept.
    pub fn start(&self) -> usize {
        self.end.next_multiple_of(BLOCK).saturating_sub(RING)
    }

    /// Holds on to `token` if the next block would push it out.
    pub fn keep(&mut self, token: u32) {
        if (self.start()..self.end.saturating_sub(BLOCK)).contains(&(token as usize)) {
            self.kept
                .insert(token, self.hidden.as_chunks().0[token as usize % RING]);
        }
    }

    /// Lets go of all that was kept.
    pub fn release(&mut self) {
        if !self.kept.is_empty() {
            self.kept = FxHashMap::default();
        }
    }
}

impl<const SLOTS: usize> Scorer<SLOTS> {
    pub fn read(cpu: Cpu, layers: &Layers, classes: usize, slots_ahead: usize) -> Checked<Self> {
        if classes > WIDE {
            return Err(format!("it has {classes} moves").into());
        }
        let lower = |name, shape: &[usize]| layers.tensor("precomputable_affine", 0, name, shape);
        let weights = lower("W", &[SLOTS, HIDDEN, 2, HIDDEN])?;
        let (bias, pad) = (
            lower("b", &[HIDDEN, 2])?,
            lower("pad", &[1, SLOTS, HIDDEN, 2])?,
        );
        let upper = layers.tensor("linear", 0, "W", &[classes, HIDDEN])?;
        // The file interleaves the two pieces; here all units of the first come before the second.
        let stored = |i: usize| i / WIDE * WIDE + i % HIDDEN * 2 + i % WIDE / HIDDEN;
        let weights = weights.as_chunks::<HIDDEN>().0;
        Ok(Self {
            cpu,
            ahead: Dense::new(cpu, slots_ahead * WIDE, |i| (&weights[stored(i)], 0.0)),
            slots_ahead,
            slot_weights: Floats::from_fn(SLOTS * HIDDEN * WIDE, |i| {
                weights[stored(i / (HIDDEN * WIDE) * WIDE + i % WIDE)][i / WIDE % HIDDEN]
            }),
            empty_slots: Floats::from_fn(SLOTS * WIDE, |i| pad[stored(i)]),
            bias: Floats::from_fn(WIDE, |i| bias[stored(i)]),
            class_weights: Floats::from_fn(HIDDEN * WIDE, |i| {
                upper
                    .get(i % WIDE * HIDDEN + i / WIDE)
                    .copied()
                    .unwrap_or(0.0)
            }),
            class_bias: layers.tensor("linear", 0, "b", &[classes])?,
        })
    }

    /// The classes for which `is_allowed` holds; `None` if there are none.
    pub fn choices(&self, is_allowed: impl Fn(usize) -> bool) -> Option<Choices> {
        let mut allowed = (0..self.class_bias.len()).filter(|&class| is_allowed(class));
        Some(Choices {
            first: allowed.next()?,
            is_forced: allowed.next().is_none(),
            bias: Floats::from_fn(WIDE, |class| match self.class_bias.get(class) {
                Some(&bias) if is_allowed(class) => bias,
                _ => f32::NEG_INFINITY,
            }),
        })
    }

    /// Takes the next [`BLOCK`] tokens of the document, or its last few.
    pub fn receive(&self, block: &[Hidden], recent: &mut Recent) {
        let (first, stride) = (recent.end % RING, self.ahead.stride());
        let padded = block.len().next_multiple_of(ROW_STEP);
        let hidden = &mut recent.hidden.scratch_rows(RING)[first..][..padded];
        hidden[..block.len()].copy_from_slice(block);
        let slots = recent.slots.scratch(RING * stride);
        self.ahead
            .apply(hidden, &mut slots[first * stride..][..padded * stride]);
        recent.end += block.len();
    }

    /// The allowed class with the best score, the lowest of equals.
    pub fn best(&self, tokens: [Option<u32>; SLOTS], choices: &Choices, recent: &Recent) -> usize {
        if choices.is_forced {
            return choices.first;
        }
        self.cpu.run(Best {
            scorer: self,
            tokens,
            choices,
            recent,
        })
    }
}

struct Best<'a, const SLOTS: usize> {
    scorer: &'a Scorer<SLOTS>,
    tokens: [Option<u32>; SLOTS],
    choices: &'a Choices,
    recent: &'a Recent,
}

impl<const SLOTS: usize> Kernel for Best<'_, SLOTS> {
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) -> usize {
        let Self {
            scorer,
            tokens,
            choices,
            recent,
        } = self;
        let (stride, start) = (scorer.ahead.stride(), recent.start());
        let mut sum: Wide = scorer.bias.as_chunks().0[0];
        for (slot, token) in tokens.into_iter().enumerate() {
            let computed;
            let part = match token {
                None => &scorer.empty_slots[slot * WIDE..][..WIDE],
                Some(token) if slot < scorer.slots_ahead && token as usize >= start => {
                    &recent.slots[token as usize % RING * stride + slot * WIDE..][..WIDE]
                }
                Some(token) => {
                    let hidden = if token as usize >= start {
                        &recent.hidden.as_chunks().0[token as usize % RING]
                    } else {
                        &recent.kept[&token]
                    };
                    let weights = &scorer.slot_weights[slot * HIDDEN * WIDE..];
                    computed = product(simd, hidden, weights, &[0.0; WIDE]);
                    &computed[..]
                }
            };
            for (sum, &part) in vectors_mut::<S>(&mut sum)
                .iter_mut()
                .zip(vectors::<S>(part))
            {
                *sum = simd.add_f32s(*sum, part);
            }
        }
        let mut hidden = [0.0; HIDDEN];
        let (first, second) = vectors::<S>(&sum).split_at(HIDDEN / S::F32_LANES);
        for (i, unit) in vectors_mut::<S>(&mut hidden).iter_mut().enumerate() {
            *unit = simd.max_f32s(first[i], second[i]);
        }
        let scores = product(simd, &hidden, &scorer.class_weights, &choices.bias);

        let mut most = simd.splat_f32s(f32::MIN);
        for &scores in vectors::<S>(&scores) {
            most = simd.max_f32s(most, scores);
        }
        let most = simd.splat_f32s(simd.reduce_max_f32s(most));
        let mut class = simd.splat_f32s(WIDE as f32);
        for (&scores, &classes) in vectors::<S>(&scores)
            .iter()
            .zip(vectors::<S>(&CLASS_NUMBERS))
            .rev()
        {
            class = simd.select_f32s(simd.equal_f32s(scores, most), classes, class);
        }
        // No score is the greatest only if altered weights have overflowed.
        let class = simd.reduce_min_f32s(class) as usize;
        if class < WIDE { class } else { choices.first }
    }
}

static CLASS_NUMBERS: Wide = {
    let mut numbers = [0.0; WIDE];
    let mut class = 0;
    while class < WIDE {
        numbers[class] = class as f32;
        class += 1;
    }
    numbers
};

/// One row times a matrix of [`WIDE`] columns, plus `bias`.
#[inline(always)]
fn product<S: Simd>(simd: S, row: &Hidden, weights: &[f32], bias: &[f32]) -> Wide {
    const SUMS: usize = 8;
    let groups = WIDE / S::F32_LANES / SUMS;
    let weights = vectors::<S>(&weights[..HIDDEN * WIDE])
        .as_chunks::<SUMS>()
        .0;
    let bias = vectors::<S>(&bias[..WIDE]).as_chunks::<SUMS>().0;
    let mut out = [0.0; WIDE];
    for (group, out) in vectors_mut::<S>(&mut out)
        .as_chunks_mut::<SUMS>()
        .0
        .iter_mut()
        .enumerate()
    {
        let mut sums = bias[group];
        for (k, &input) in row.iter().enumerate() {
            let (input, weights) = (simd.splat_f32s(input), &weights[k * groups + group]);
            for i in 0..SUMS {
                sums[i] = simd.mul_add_e_f32s(input, weights[i], sums[i]);
            }
        }
        *out = sums;
    }
    out
}
