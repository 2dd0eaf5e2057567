//! The output of the frozen lower layers, kept from one epoch to the next.

use std::collections::HashMap;

use tch::{Kind, Tensor};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::{Example, Trainable, Training};
use crate::Result;
use crate::network::{Batch, Encoder, Sequence, Wanted};

/// The last bits of an output depend on its batch. So the cache is filled before the first step, in
/// a fixed order, and a resumed run fills it alike.
pub(super) struct Frozen {
    pub layers: usize,
    /// No dropout.
    kernels: Training,
    products: Kind,
    /// Pieces for which there is still room.
    pub room: usize,
    outputs: HashMap<u128, Tensor>,
}

fn key(sequence: &Sequence) -> u128 {
    xxh3_128_with_seed(
        bytemuck::cast_slice(&sequence.ids),
        xxh3_64(bytemuck::cast_slice(&sequence.segments)),
    )
}

impl Frozen {
    pub fn new(model: &Trainable, layers: usize, room: usize) -> Self {
        let kernels = Training::new(model.device, model.products, None);
        Self {
            layers,
            kernels,
            products: model.products,
            room,
            outputs: HashMap::new(),
        }
    }

    /// Caches the examples' outputs. False, and no room for more, if they do not fit.
    pub fn remember<E>(
        &mut self,
        encoder: &Encoder<Training>,
        examples: &[Example<E>],
    ) -> Result<bool> {
        let sequences: Vec<&Sequence> = examples.iter().map(|example| &example.sequence).collect();
        let left = self
            .room
            .checked_sub(sequences.iter().map(|sequence| sequence.ids.len()).sum());
        self.room = left.unwrap_or(0);
        if left.is_some() {
            let outputs = self.compute(encoder, &sequences)?;
            self.outputs
                .extend(sequences.into_iter().map(key).zip(outputs));
        }
        Ok(left.is_some())
    }

    /// The hidden states that leave the frozen layers.
    pub fn hidden<E>(
        &self,
        encoder: &Encoder<Training>,
        examples: &[Example<E>],
    ) -> Result<Tensor> {
        let cached: Vec<Option<&Tensor>> = examples
            .iter()
            .map(|example| self.outputs.get(&key(&example.sequence)))
            .collect();
        let missing = examples
            .iter()
            .zip(&cached)
            .filter(|(_, cached)| cached.is_none());
        let computed = self.compute(
            encoder,
            &missing
                .map(|(example, _)| &example.sequence)
                .collect::<Vec<_>>(),
        )?;
        let mut computed = computed.iter();
        let parts: Vec<&Tensor> = cached
            .into_iter()
            .filter_map(|cached| cached.or_else(|| computed.next()))
            .collect();
        Ok(Tensor::f_cat(&parts, 0)?.f_to_kind(Kind::Float)?)
    }

    fn compute(&self, encoder: &Encoder<Training>, sequences: &[&Sequence]) -> Result<Vec<Tensor>> {
        if sequences.is_empty() {
            return Ok(Vec::new());
        }
        let _no_gradients = tch::no_grad_guard();
        let mut batch = Batch::default();
        sequences
            .iter()
            .for_each(|sequence| batch.push(sequence, []));
        let layout = encoder.layout(&self.kernels, &batch)?;
        let embedded = encoder.embed(&self.kernels, &layout)?;
        let hidden = encoder.run(
            &self.kernels,
            &layout,
            embedded,
            0..self.layers,
            Wanted::All,
        )?;
        let lengths: Vec<i64> = batch.lengths.iter().map(|&length| length as i64).collect();
        Ok(hidden
            .f_to_kind(self.products)?
            .f_split_with_sizes(lengths, 0)?)
    }
}
