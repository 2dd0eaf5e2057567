use std::collections::BTreeMap;

use tch::Tensor;

use super::{Checkpoint, HeadKind, encoder_shapes};
use crate::{Error, Result};

/// Tensors under transformers' names, from which [`Torch`](super::Torch) builds a network.
///
/// Building fuses and casts them with ordinary operations, so gradients flow back to these tensors.
/// A trainer therefore builds its [`Encoder`](super::Encoder) and heads anew after each update. A
/// tensor that already has the type it is needed in is shared, not copied.
#[derive(Debug, Default)]
pub struct Parameters(pub BTreeMap<String, Tensor>);

impl Parameters {
    /// fp32 copies of the encoder and of `heads`, which the checkpoint must have.
    pub fn load(checkpoint: &Checkpoint, heads: &[HeadKind], device: tch::Device) -> Result<Self> {
        let mut shapes = encoder_shapes(&checkpoint.config);
        for &head in heads {
            checkpoint.require_head(head)?;
            shapes.extend(head.shapes(&checkpoint.config));
        }
        let mut tensors = BTreeMap::new();
        for (name, shape) in BTreeMap::from_iter(shapes) {
            checkpoint.weights.check(&name, &shape)?;
            let tensor = checkpoint.weights.tensor(&name)?.f_to_device(device)?;
            tensors.insert(name, tensor);
        }
        Ok(Self(tensors))
    }

    pub(crate) fn are_finite(&self) -> Result<bool> {
        let sums: Result<Vec<_>, _> = self.0.values().map(|tensor| tensor.f_sum(None)).collect();
        let total = Tensor::f_stack(&sums?, 0)?.f_sum(None)?;
        Ok(total.f_double_value(&[])?.is_finite())
    }

    /// The tensor of this name, which must have this shape.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<&Tensor> {
        let name = name.to_owned();
        let Some(tensor) = self.0.get(&name) else {
            return Err(Error::MissingTensor { name });
        };
        let found: Vec<usize> = tensor.size().iter().map(|&size| size as usize).collect();
        if found != shape {
            let expected = shape.to_vec();
            return Err(Error::Shape {
                name,
                expected,
                found,
            });
        }
        Ok(tensor)
    }
}
