use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How to train. The defaults are BERT's usual recipe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Times to go through the examples. Default 3.
    pub epochs: usize,
    /// The number of steps, in place of `epochs`.
    pub steps: Option<usize>,
    /// Examples in a batch. Default 16.
    pub batch_size: usize,
    /// Batches whose gradients make one step. Default 1.
    pub accumulation: usize,
    /// The most pieces that go through the model at once. A larger batch takes several passes and
    /// gives the same gradient. By default, what keeps activations near 2 GB, or 8 GB on a GPU.
    pub pass_pieces: Option<usize>,
    /// The order of the examples.
    pub order: Order,
    /// The peak learning rate. Default 5e-5.
    pub rate: f64,
    /// The share of the steps over which the rate rises from zero. Default 0.1.
    pub warm_up: f64,
    /// How the rate falls after that.
    pub decay: Decay,
    /// AdamW's weight decay, which spares tensors of one dimension: biases and layer norms. Default 0.01.
    pub weight_decay: f64,
    /// The decay of Adam's two averages. Default 0.9 and 0.999.
    pub betas: [f64; 2],
    /// What Adam adds to its denominator. Default 1e-8.
    pub epsilon: f64,
    /// The largest norm of the whole gradient. Default 1.
    pub clip: Option<f64>,
    /// Tensors with a rate of their own. The first group that matches counts.
    pub groups: Vec<Group>,
    /// Lower layers that stay as they are and run without dropout. Any at all also freeze the embeddings.
    pub frozen_layers: usize,
    /// Memory for the frozen layers' output, in megabytes. While it is in use, every epoch has the
    /// same examples, masks included. Default 2,048.
    pub cache_megabytes: usize,
    /// Steps between validations. By default, an epoch. The last step is always validated.
    pub validate_every: Option<usize>,
    /// What makes a checkpoint the best.
    pub best_by: Criterion,
    /// Stop after this many validations in a row without a new best.
    pub patience: Option<usize>,
    /// Seconds after which the state to resume from is saved again. Default 300.
    pub save_seconds: u64,
    /// The seed of the order, the masks and dropout.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            epochs: 3,
            steps: None,
            batch_size: 16,
            accumulation: 1,
            pass_pieces: None,
            order: Order::default(),
            rate: 5e-5,
            warm_up: 0.1,
            decay: Decay::default(),
            weight_decay: 0.01,
            betas: [0.9, 0.999],
            epsilon: 1e-8,
            clip: Some(1.0),
            groups: Vec::new(),
            frozen_layers: 0,
            cache_megabytes: 2048,
            validate_every: None,
            best_by: Criterion::default(),
            patience: None,
            save_seconds: 300,
            seed: 0,
        }
    }
}

/// Tensors that learn at a rate of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// Whole parts from the start of their names, such as `bert.encoder.layer.11`. Empty for all.
    pub prefix: String,
    /// Their peak rate. 0 freezes them.
    pub rate: f64,
    /// Their weight decay, if not that of the settings.
    #[serde(default)]
    pub weight_decay: Option<f64>,
}

impl Group {
    /// The tensors under `prefix`, at this peak rate.
    pub fn new(prefix: impl Into<String>, rate: f64) -> Self {
        Self {
            prefix: prefix.into(),
            rate,
            weight_decay: None,
        }
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        let prefix = self.prefix.trim_end_matches('.');
        prefix.is_empty()
            || name
                .strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// The order of the examples in an epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// At random. Batches are packed, so mixed lengths cost little.
    #[default]
    Shuffled,
    /// At random, with examples of similar length in a batch.
    ByLength,
    /// That of the task.
    AsGiven,
}

/// How the rate falls after the warm-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decay {
    /// To zero, in a straight line.
    #[default]
    Linear,
    /// To zero, along half a cosine.
    Cosine,
    /// Not at all.
    Constant,
}

/// What makes one validation better than another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Criterion {
    /// A lower loss.
    #[default]
    Loss,
    /// A higher accuracy on the task's first term, and then a lower loss.
    Accuracy,
}

impl Settings {
    pub(super) fn check(&self) -> Result<()> {
        let counts = [
            ("the number of epochs", Some(self.epochs)),
            ("the number of steps", self.steps),
            ("the batch size", Some(self.batch_size)),
            ("the accumulation", Some(self.accumulation)),
            ("the pieces in a pass", self.pass_pieces),
            ("the steps between validations", self.validate_every),
            ("the patience", self.patience),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::Invalid(format!("{name} must be at least 1")));
        }
        let (positive, not_negative) = (f64::MIN_POSITIVE..f64::INFINITY, 0.0..f64::INFINITY);
        let mut numbers = vec![
            ("the learning rate", self.rate, &positive, "above 0"),
            ("epsilon", self.epsilon, &positive, "above 0"),
            (
                "the clipping norm",
                self.clip.unwrap_or(1.0),
                &positive,
                "above 0",
            ),
            (
                "the weight decay",
                self.weight_decay,
                &not_negative,
                "0 or more",
            ),
            (
                "the warm-up",
                self.warm_up,
                &(0.0..1.0),
                "a share from 0 to below 1",
            ),
        ];
        numbers.extend(
            self.betas
                .map(|beta| ("a beta", beta, &(0.0..1.0), "from 0 to below 1")),
        );
        for group in &self.groups {
            numbers.push(("a group's rate", group.rate, &not_negative, "0 or more"));
            numbers.push((
                "a group's weight decay",
                group.weight_decay.unwrap_or(0.0),
                &not_negative,
                "0 or more",
            ));
        }
        match numbers
            .into_iter()
            .find(|(_, value, range, _)| !range.contains(value))
        {
            Some((name, value, _, wanted)) => Err(Error::Invalid(format!(
                "{name} is {value}; it must be {wanted}"
            ))),
            None => Ok(()),
        }
    }

    /// The share of the peak rate after `done` of `total` steps, as in transformers' schedules.
    pub(super) fn rate_share(&self, done: usize, total: usize) -> f64 {
        let warm = ((self.warm_up * total as f64).ceil() as usize).min(total - 1);
        if done < warm {
            return done as f64 / warm as f64;
        }
        let through = (done - warm) as f64 / (total - warm) as f64;
        match self.decay {
            Decay::Linear => 1.0 - through,
            Decay::Cosine => 0.5 * (1.0 + (PI * through).cos()),
            Decay::Constant => 1.0,
        }
    }
}
