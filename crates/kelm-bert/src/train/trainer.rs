//! One step of training, and one validation.

use std::time::Instant;

use kelm_io::Progress;
use tch::{Kind, Tensor};
use xxhash_rust::xxh3::Xxh3;

use super::frozen::Frozen;
use super::heap::KeptHeap;
use super::memory::{Needs, default_pass_pieces};
use super::optimizer::{Optimizer, Selection};
use super::plan::{Plan, divide, pack};
use super::task::random;
use super::{
    Example, History, Loss, Pass, Random, Scores, Settings, Split, StepRecord, Task, TermScore,
    Trainable, Training,
};
use crate::network::Encoder;
use crate::{Error, Result};

/// Trains a model on a task: in one [`run`](Self::run), or [`step`](Self::step) by step.
///
/// On a processor under glibc, the process reuses the memory that it frees, and returns it to the
/// system only every few passes, for as long as a trainer lives.
pub struct Trainer<T> {
    pub(super) model: Trainable,
    pub(super) task: T,
    pub(super) settings: Settings,
    pub(super) optimizer: Optimizer,
    pub(super) plan: Plan,
    pub(super) history: History,
    /// Stands for the first weights, the examples and the settings.
    pub(super) fingerprint: String,
    frozen: Frozen,
    pass_pieces: usize,
    /// Last, so that it hands back what the other fields free.
    pub(super) heap: Option<KeptHeap>,
}

impl<T: Task> Trainer<T> {
    /// Checks the settings, every example and the memory that training will take.
    pub fn new(mut model: Trainable, task: T, settings: Settings) -> Result<Self> {
        settings.check()?;
        model.release_source();
        let selection = Selection::new(&model, &settings)?;
        let mut hasher = Xxh3::new();
        let plan = Plan::new(&task, &settings, &model, &mut hasher)?;
        model.hash(&mut hasher)?;
        // These two may change when a run resumes, the first to get over a shortage of memory.
        let binding = Settings {
            pass_pieces: None,
            save_seconds: 0,
            ..settings.clone()
        };
        hasher.update(
            serde_json::json!([binding, task.terms()])
                .to_string()
                .as_bytes(),
        );

        let lengths = || {
            plan.lengths(Split::Training)
                .iter()
                .chain(plan.lengths(Split::Validation))
        };
        let (longest, pieces) = (
            lengths().copied().max().unwrap_or(1),
            lengths().sum::<usize>(),
        );
        let learning_layers = model.config().layers - settings.frozen_layers;
        let pass_pieces = settings
            .pass_pieces
            .unwrap_or_else(|| default_pass_pieces(&model, learning_layers, longest));
        let pass_pieces = pass_pieces
            .min(settings.batch_size.saturating_mul(longest))
            .min(pieces)
            .max(longest);
        let cached_piece = model.config().hidden * model.products.elt_size_in_bytes();
        let room = if plan.repeats {
            pieces.min(settings.cache_megabytes.saturating_mul(1 << 20) / cached_piece)
        } else {
            0
        };
        Needs {
            learning_weights: selection.weights(),
            learning_layers,
            longest,
            pass_pieces,
            cache_bytes: room * cached_piece,
        }
        .check(&model)?;

        Ok(Self {
            optimizer: Optimizer::new(&mut model, selection)?,
            frozen: Frozen::new(&model, settings.frozen_layers, room),
            history: History {
                terms: task.terms(),
                ..History::default()
            },
            fingerprint: format!("{:032x}", hasher.digest128()),
            heap: (!model.device.is_cuda()).then(KeptHeap::new),
            model,
            task,
            settings,
            plan,
            pass_pieces,
        })
    }

    /// The model as it is now. After a [`run`](Self::run), it has the checkpoint's weights.
    pub fn model(&self) -> &Trainable {
        &self.model
    }

    /// Gives the model back, for another stage of training.
    pub fn into_model(self) -> Trainable {
        self.model
    }

    /// What has been measured so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The steps that the settings call for.
    pub fn total_steps(&self) -> usize {
        self.plan.steps
    }

    /// The examples of the step that follows `done` steps, as the model gets them.
    pub fn examples(&mut self, done: usize) -> Result<Vec<Example<T::Extra>>> {
        self.plan.examples(&self.task, done)
    }

    /// Takes the next step. If its loss or gradient is not finite, the weights stay as they were.
    pub fn step(&mut self) -> Result<&StepRecord> {
        let done = self.history.steps.len();
        if done >= self.plan.steps {
            return Err(Error::Invalid(format!("all {done} steps have been taken")));
        }
        self.fill_cache(&Progress::default())?;
        let start = Instant::now();
        let examples = self.examples(done)?;
        let length = |example: &Example<T::Extra>| example.sequence.ids.len();
        let passes = divide(
            &examples,
            length,
            self.pass_pieces,
            self.settings.batch_size,
        );

        // Each term is a mean over the whole step, however the step is divided.
        let mut tally = Tally::new(self.history.terms.len());
        tally.count_targets(&examples);
        for (index, pass) in passes.iter().enumerate() {
            let losses = self.losses(
                pass,
                Some(random(self.settings.seed, "dropout", [done, index])),
            )?;
            let mut total = Tensor::f_zeros([], (Kind::Float, self.model.device))?;
            for (loss, term) in losses.iter().zip(&tally.0) {
                if let Some(loss) = loss {
                    total = total.f_add(&loss.sum.f_div_scalar(term.targets.max(1) as f64)?)?;
                }
            }
            self.optimizer.add_gradient(&total, index, passes.len())?;
            tally.add(&losses)?;
            self.heap.iter_mut().for_each(KeptHeap::end_pass);
        }
        let (scores, gradient_norm) = (tally.scores(), self.optimizer.gradient_norm()?);
        require_finite("loss", scores.loss(), done + 1)?;
        require_finite("gradient", gradient_norm, done + 1)?;
        let share = self.settings.rate_share(done, self.plan.steps);
        self.optimizer
            .update(&self.settings, done + 1, share, gradient_norm)?;

        let (pieces, seconds) = (
            examples.iter().map(length).sum(),
            start.elapsed().as_secs_f64(),
        );
        self.history.steps.push(StepRecord {
            scores,
            rate: share * self.settings.rate,
            gradient_norm,
            pieces,
            seconds,
        });
        Ok(&self.history.steps[done])
    }

    /// Scores the validation examples, without dropout and with the same masks every time.
    pub fn validate(&mut self, progress: &Progress) -> Result<Scores> {
        self.fill_cache(progress)?;
        let _no_gradients = tch::no_grad_guard();
        let mut tally = Tally::new(self.history.terms.len());
        let passes = self
            .plan
            .passes(&self.task, Split::Validation, self.pass_pieces);
        let total = passes.len() as u64;
        for (done, pass) in (1..).zip(passes) {
            let pass = pass?;
            tally.count_targets(&pass);
            tally.add(&self.losses(&pass, None)?)?;
            self.heap.iter_mut().for_each(KeptHeap::end_pass);
            progress.report("validating", done, Some(total))?;
        }
        let scores = tally.scores();
        require_finite("validation loss", scores.loss(), self.history.steps.len())?;
        Ok(scores)
    }

    /// With nothing to validate on, one example shows whether the last update broke the weights.
    pub(super) fn check_weights(&self) -> Result<()> {
        let _no_gradients = tch::no_grad_guard();
        let mut tally = Tally::new(self.history.terms.len());
        tally.add(&self.losses(&[self.plan.draw(&self.task, Split::Training, 0, 0)?], None)?)?;
        require_finite("loss", tally.scores().loss(), self.history.steps.len())
    }

    pub(super) fn fill_cache(&mut self, progress: &Progress) -> Result<()> {
        if self.frozen.room == 0 {
            return Ok(());
        }
        let _no_gradients = tch::no_grad_guard();
        let kernels = Training::new(self.model.device, self.model.products, None);
        let encoder = Encoder::load(&kernels, &self.optimizer.working, self.model.config())?;
        let passes = [Split::Training, Split::Validation]
            .map(|split| self.plan.passes(&self.task, split, self.pass_pieces));
        let total = passes.iter().map(ExactSizeIterator::len).sum::<usize>() as u64;
        for (done, pass) in (1..).zip(passes.into_iter().flatten()) {
            let has_room = self.frozen.remember(&encoder, &pass?)?;
            progress.report(
                "running the frozen layers",
                if has_room { done } else { total },
                Some(total),
            )?;
            if !has_room {
                break;
            }
        }
        self.frozen.room = 0;
        Ok(())
    }

    fn losses(
        &self,
        examples: &[Example<T::Extra>],
        noise: Option<Random>,
    ) -> Result<Vec<Option<Loss>>> {
        let (parameters, terms) = (&self.optimizer.working, self.history.terms.len());
        let kernels = &Training::new(self.model.device, self.model.products, noise);
        let encoder = &Encoder::load(kernels, parameters, self.model.config())?;
        let (batch, classes) = pack(examples, terms)?;
        let layout = encoder.layout(kernels, &batch)?;
        let hidden = match self.frozen.layers {
            0 => encoder.embed(kernels, &layout)?,
            _ => self.frozen.hidden(encoder, examples)?,
        };
        let pass = Pass {
            kernels,
            parameters,
            encoder,
            layout,
            first_layer: self.frozen.layers,
            hidden,
            classes,
        };
        match self.task.losses(&pass, examples)? {
            losses if losses.len() == terms => Ok(losses),
            losses => Err(Error::Invalid(format!(
                "the task has {terms} terms but returned {} losses",
                losses.len()
            ))),
        }
    }
}

fn require_finite(what: &'static str, value: f64, step: usize) -> Result<()> {
    if value.is_finite() {
        Ok(())
    } else {
        Err(Error::Diverged { what, value, step })
    }
}

/// Scores whose losses and accuracies are still sums.
struct Tally(Vec<TermScore>);

impl Tally {
    fn new(terms: usize) -> Self {
        Self(vec![TermScore::default(); terms])
    }

    fn count_targets<E>(&mut self, examples: &[Example<E>]) {
        for target in examples.iter().flat_map(|example| &example.targets) {
            if let Some(term) = self.0.get_mut(target.term) {
                term.targets += 1;
            }
        }
    }

    fn add(&mut self, losses: &[Option<Loss>]) -> Result<()> {
        for (term, loss) in self.0.iter_mut().zip(losses) {
            let Some(Loss { sum, right }) = loss else {
                continue;
            };
            term.loss += sum.f_double_value(&[])?;
            if let Some(right) = right {
                *term.accuracy.get_or_insert(0.0) += right.f_double_value(&[])?;
            }
        }
        Ok(())
    }

    fn scores(self) -> Scores {
        let means = self.0.into_iter().map(
            |TermScore {
                 targets,
                 loss,
                 accuracy,
             }| {
                let count = targets.max(1) as f64;
                TermScore {
                    targets,
                    loss: loss / count,
                    accuracy: accuracy.map(|right| right / count),
                }
            },
        );
        Scores(means.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::{Config, HeadKind, Sequence};
    use crate::train::{HeadTask, Target};

    #[test]
    fn the_update_of_a_gpu_follows_the_fused_one() -> Result<()> {
        let losses = |is_fused: bool| -> Result<Vec<f64>> {
            let config = Config::from_json(serde_json::json!({
                "vocab_size": 9, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2,
                "intermediate_size": 16, "max_position_embeddings": 8,
            }))?;
            let options = crate::Options {
                device: crate::Device::Cpu,
                precision: crate::Precision::Bf16,
            };
            let mut model = Trainable::seeded(config, &["[UNK]", "[CLS]", "[SEP]"], 0, &options)?;
            model.add_head(HeadKind::MaskedWord, 0)?;
            let example = |class| {
                Example::new(
                    Sequence {
                        ids: vec![1, class, 2],
                        segments: vec![0; 3],
                    },
                    vec![Target {
                        term: 0,
                        position: 1,
                        class,
                    }],
                )
            };
            let task = HeadTask::new(
                vec![HeadKind::MaskedWord],
                (3..9).map(example).collect(),
                Vec::new(),
            );
            let settings = Settings {
                steps: Some(12),
                batch_size: 2,
                accumulation: 2,
                rate: 0.02,
                clip: Some(0.1),
                ..Settings::default()
            };
            let mut trainer = Trainer::new(model, task, settings)?;
            if !is_fused {
                trainer.optimizer.avoid_fused_update();
            }
            (0..12).map(|_| Ok(trainer.step()?.scores.loss())).collect()
        };
        let (fused, plain) = (losses(true)?, losses(false)?);
        assert!(fused[11] < 0.8 * fused[0], "{fused:?}");
        assert!(
            fused
                .iter()
                .zip(&plain)
                .all(|(fused, plain)| (fused / plain - 1.0).abs() < 5e-3),
            "{fused:?} {plain:?}"
        );
        Ok(())
    }
}
