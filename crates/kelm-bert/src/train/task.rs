//! The seam between the trainer and what it trains.

use std::ops::Range;

use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use tch::{Kind, Reduction, Tensor};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Training, TrainingLayout};
use crate::network::{Encoder, Head, HeadKind, Parameters, Sequence, Wanted};
use crate::{Error, Result};

/// The source of a task's random choices. A seed gives the same numbers on every machine.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// Numbers that depend on nothing but the arguments, which is what lets a run resume exactly.
pub(super) fn random(seed: u64, purpose: &str, place: [usize; 2]) -> Random {
    let place = place.map(|number| (number as u64).to_le_bytes());
    let seed = xxh3_64_with_seed(purpose.as_bytes(), seed);
    Random::seed_from_u64(xxh3_64_with_seed(place.as_flattened(), seed))
}

/// A part of a task's examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Those to learn from.
    Training,
    /// Those that choose the best checkpoint. There may be none.
    Validation,
}

/// One prediction that an example asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Which of [`Task::terms`] it counts towards.
    pub term: usize,
    /// The position in the sequence to predict it from.
    pub position: usize,
    /// The right answer.
    pub class: u32,
}

/// One input, with what to predict from it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Example<Extra = ()> {
    /// The input.
    pub sequence: Sequence,
    /// The predictions. A term's loss is its mean over all its targets in a step.
    pub targets: Vec<Target>,
    /// Whatever else the task's model reads.
    pub extra: Extra,
}

impl Example {
    /// An example with nothing extra.
    pub fn new(sequence: Sequence, targets: Vec<Target>) -> Self {
        Self {
            sequence,
            targets,
            extra: (),
        }
    }
}

/// Examples and a loss: all that the [`Trainer`](super::Trainer) needs to know of a model.
pub trait Task {
    /// What an example holds besides its sequence and targets.
    type Extra;

    /// The name of each term of the loss, such as `masked-word`.
    fn terms(&self) -> Vec<String>;

    /// The number of examples.
    fn count(&self, split: Split) -> usize;

    /// One example. All that varies, such as masks, must come from `random`, which is new in each
    /// epoch of training and always the same for validation.
    fn example(
        &self,
        split: Split,
        index: usize,
        random: &mut Random,
    ) -> Result<Example<Self::Extra>>;

    /// Runs the model, and returns each term's loss: `None` where `examples` have no target for it.
    fn losses(
        &self,
        pass: &Pass<'_>,
        examples: &[Example<Self::Extra>],
    ) -> Result<Vec<Option<Loss>>>;
}

/// One term's loss over the targets of a pass.
#[derive(Debug)]
pub struct Loss {
    /// The sum of the targets' losses, with its gradient. Scale it to give the term a weight.
    pub sum: Tensor,
    /// How many targets were predicted right, if that has a meaning.
    pub right: Option<Tensor>,
}

impl Loss {
    /// The cross-entropy of a row of `logits` for each of `classes`.
    pub fn cross_entropy(logits: &Tensor, classes: &[u32]) -> Result<Self> {
        // On a GPU, a class out of range would end the process.
        let (_, known) = logits.size2()?;
        let classes: Vec<i64> = classes.iter().map(|&class| class.into()).collect();
        if let Some(class) = classes.iter().find(|&&class| class >= known) {
            return Err(Error::Invalid(format!(
                "a target has the unknown class {class}; the head has {known} classes"
            )));
        }
        let classes = Tensor::f_from_slice(&classes)?.f_to_device(logits.device())?;
        let logits = logits.f_to_kind(Kind::Float)?;
        let (_, first) = logits.f_detach()?.f_max_dim(1, false)?;
        Ok(Self {
            sum: logits.f_cross_entropy_loss::<Tensor>(
                &classes,
                None,
                Reduction::Sum,
                -100,
                0.0,
            )?,
            right: Some(first.f_eq_tensor(&classes)?.f_sum(Kind::Float)?),
        })
    }
}

/// Some examples, packed end to end in their order, on their way through the model.
pub struct Pass<'a> {
    /// The operations, for a task's own layers too. Dropout is on unless this is a validation.
    pub kernels: &'a Training,
    /// Every tensor, those of a task included. The encoder's large ones may be in bf16.
    pub parameters: &'a Parameters,
    /// The encoder.
    pub encoder: &'a Encoder<Training>,
    /// The batch, whose picked rows are those of the targets, term after term.
    pub layout: TrainingLayout,
    /// The first layer that is not frozen.
    pub first_layer: usize,
    /// The hidden states that enter it, a row for each piece.
    pub hidden: Tensor,
    /// For each term, the classes of its targets.
    pub classes: Vec<Vec<u32>>,
}

impl Pass<'_> {
    /// Runs some layers over every row.
    pub fn run(&self, hidden: &Tensor, layers: Range<usize>) -> Result<Tensor> {
        self.encoder.run(
            self.kernels,
            &self.layout,
            hidden.shallow_clone(),
            layers,
            Wanted::All,
        )
    }

    /// Runs `from_layer` and all above it. Returns, for each term, the final states of its targets.
    pub fn finish(&self, hidden: &Tensor, from_layer: usize) -> Result<Vec<Tensor>> {
        let layers = from_layer..self.encoder.config().layers;
        let picked = self.encoder.run(
            self.kernels,
            &self.layout,
            hidden.shallow_clone(),
            layers,
            Wanted::Picked,
        )?;
        let counts: Vec<i64> = self
            .classes
            .iter()
            .map(|classes| classes.len() as i64)
            .collect();
        Ok(picked.f_split_with_sizes(counts, 0)?)
    }

    /// The cross-entropy of one of the model's heads on a term's final `states`.
    pub fn head_loss(&self, head: HeadKind, term: usize, states: &Tensor) -> Result<Option<Loss>> {
        let Some(classes) = self.classes.get(term).filter(|classes| !classes.is_empty()) else {
            return Ok(None);
        };
        let head = Head::load(self.kernels, self.parameters, self.encoder.config(), head)?;
        Loss::cross_entropy(&head.scores(self.kernels, states.shallow_clone())?, classes).map(Some)
    }
}
