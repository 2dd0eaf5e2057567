//! Which examples each step takes. All of it follows from the seed and the step's number.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use xxhash_rust::xxh3::Xxh3;

use super::task::random;
use super::{Example, Order, Settings, Split, Task};
use crate::network::Batch;
use crate::{Error, Result};

/// The steps whose examples are sorted together under [`Order::ByLength`].
const SORTED_STEPS: usize = 50;

pub(super) struct Plan {
    pub steps: usize,
    pub epoch_steps: usize,
    step_examples: usize,
    seed: u64,
    order: Order,
    /// Whether every epoch repeats the first one's examples, so that their activations can be cached.
    pub repeats: bool,
    /// The lengths of the examples as first drawn, for training and for validation.
    lengths: [Vec<usize>; 2],
    /// An epoch, and the examples of each of its steps.
    epoch: Option<(usize, Vec<Vec<usize>>)>,
}

impl Plan {
    /// Draws every example once, to find faults before training starts, and adds them to `hasher`.
    pub fn new<T: Task>(
        task: &T,
        settings: &Settings,
        model: &super::Trainable,
        hasher: &mut Xxh3,
    ) -> Result<Self> {
        let count = task.count(Split::Training);
        if count == 0 {
            return Err(Error::Invalid(
                "there are no examples to train on".to_owned(),
            ));
        }
        if settings.patience.is_some() && task.count(Split::Validation) == 0 {
            return Err(Error::Invalid(
                "stopping early needs validation examples, and there are none".to_owned(),
            ));
        }
        let step_examples = settings
            .batch_size
            .saturating_mul(settings.accumulation)
            .min(count);
        let epoch_steps = count.div_ceil(step_examples);
        let steps = settings
            .steps
            .unwrap_or(settings.epochs.saturating_mul(epoch_steps));
        let mut plan = Self {
            steps,
            epoch_steps,
            step_examples,
            seed: settings.seed,
            order: settings.order,
            repeats: settings.frozen_layers > 0
                && settings.cache_megabytes > 0
                && steps > epoch_steps,
            lengths: Default::default(),
            epoch: None,
        };
        let terms = task.terms().len();
        for split in [Split::Training, Split::Validation] {
            for index in 0..task.count(split) {
                let example = plan.draw(task, split, index, 0)?;
                let (batch, classes) = pack(std::slice::from_ref(&example), terms)?;
                batch.check(model.config())?;
                let picks = batch.picks.iter().map(|&row| row as u32).collect();
                for numbers in [
                    &vec![split as u32, batch.ids.len() as u32],
                    &batch.ids,
                    &batch.segments,
                    &picks,
                ]
                .into_iter()
                .chain(&classes)
                {
                    hasher.update(bytemuck::cast_slice(numbers));
                }
                plan.lengths[split as usize].push(batch.ids.len());
            }
        }
        Ok(plan)
    }

    pub fn lengths(&self, split: Split) -> &[usize] {
        &self.lengths[split as usize]
    }

    pub fn draw<T: Task>(
        &self,
        task: &T,
        split: Split,
        index: usize,
        epoch: usize,
    ) -> Result<Example<T::Extra>> {
        let (purpose, epoch) = match split {
            Split::Training => ("training", if self.repeats { 0 } else { epoch }),
            Split::Validation => ("validation", 0),
        };
        task.example(
            split,
            index,
            &mut random(self.seed, purpose, [epoch, index]),
        )
    }

    /// The examples of the step that follows `done` steps, longest first.
    pub fn examples<T: Task>(&mut self, task: &T, done: usize) -> Result<Vec<Example<T::Extra>>> {
        let epoch = done / self.epoch_steps;
        let steps = match self.epoch.take() {
            Some((known, steps)) if known == epoch => steps,
            _ => self.arrange(epoch),
        };
        let examples = steps[done % self.epoch_steps]
            .iter()
            .map(|&index| self.draw(task, Split::Training, index, epoch));
        let mut examples = examples.collect::<Result<Vec<_>>>()?;
        examples.sort_by_key(|example| Reverse(example.sequence.ids.len()));
        self.epoch = Some((epoch, steps));
        Ok(examples)
    }

    fn arrange(&self, epoch: usize) -> Vec<Vec<usize>> {
        let (lengths, mut random) = (
            self.lengths(Split::Training),
            random(self.seed, "order", [epoch, 0]),
        );
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        if self.order != Order::AsGiven {
            order.shuffle(&mut random);
        }
        if self.order == Order::ByLength {
            order
                .chunks_mut(SORTED_STEPS * self.step_examples)
                .for_each(|run| run.sort_by_key(|&index| lengths[index]));
        }
        let mut steps: Vec<Vec<usize>> = order
            .chunks(self.step_examples)
            .map(<[usize]>::to_vec)
            .collect();
        if self.order == Order::ByLength {
            steps.shuffle(&mut random);
        }
        steps
    }

    /// All of a split's examples as first drawn, longest first, a pass at a time.
    pub fn passes<'a, T: Task>(
        &'a self,
        task: &'a T,
        split: Split,
        pieces: usize,
    ) -> impl ExactSizeIterator<Item = Result<Vec<Example<T::Extra>>>> + 'a {
        let lengths = self.lengths(split);
        let mut order: Vec<usize> = (0..lengths.len()).collect();
        order.sort_by_key(|&index| Reverse(lengths[index]));
        let passes: Vec<Vec<usize>> = divide(&order, |&index| lengths[index], pieces, usize::MAX)
            .into_iter()
            .map(<[usize]>::to_vec)
            .collect();
        passes.into_iter().map(move |pass| {
            pass.into_iter()
                .map(|index| self.draw(task, split, index, 0))
                .collect()
        })
    }
}

/// Cuts `items` into runs of at most `count` items and, unless one is longer by itself, `pieces` pieces.
pub(super) fn divide<I>(
    mut items: &[I],
    length: impl Fn(&I) -> usize,
    pieces: usize,
    count: usize,
) -> Vec<&[I]> {
    let mut runs = Vec::new();
    while !items.is_empty() {
        let totals = items.iter().take(count).scan(0, |total, item| {
            *total += length(item);
            Some(*total)
        });
        let (run, rest) =
            items.split_at(totals.take_while(|&total| total <= pieces).count().max(1));
        runs.push(run);
        items = rest;
    }
    runs
}

/// A batch that picks the rows of the targets, term after term, and each term's classes.
pub(super) fn pack<E>(examples: &[Example<E>], terms: usize) -> Result<(Batch, Vec<Vec<u32>>)> {
    let (mut batch, mut rows, mut classes) = (
        Batch::default(),
        vec![Vec::new(); terms],
        vec![Vec::new(); terms],
    );
    for Example {
        sequence, targets, ..
    } in examples
    {
        for target in targets {
            if target.term >= terms || target.position >= sequence.ids.len() {
                return Err(Error::Invalid(format!(
                    "{target:?} is beyond its task's {terms} terms or its sequence's {} pieces",
                    sequence.ids.len()
                )));
            }
            rows[target.term].push(batch.ids.len() + target.position);
            classes[target.term].push(target.class);
        }
        batch.push(sequence, []);
    }
    batch.picks = rows.concat();
    Ok((batch, classes))
}
