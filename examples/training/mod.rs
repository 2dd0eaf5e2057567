//! The options and the output of every example that trains.
#![allow(dead_code, reason = "each example uses a part")]

use std::io::Write;
use std::path::PathBuf;

use kelm_bert::train::{Group, History, Order, Settings, Task, Trainer};
use serde_json::json;

use crate::cli::{self, Out, Result};

/// How to train; add with `#[command(flatten)]`.
#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingArgs {
    /// The folder for the checkpoint and its curves. The same command again resumes a run there
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Times to go through the examples
    #[arg(long, value_name = "N", default_value_t = Settings::default().epochs)]
    epochs: usize,
    /// The number of steps, in place of --epochs
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Examples in a batch
    #[arg(long, value_name = "N", default_value_t = Settings::default().batch_size)]
    batch_size: usize,
    /// Batches whose gradients make one step
    #[arg(long, value_name = "N", default_value_t = Settings::default().accumulation)]
    accumulate: usize,
    /// The most pieces in the model at once; lower it to save memory
    #[arg(long, value_name = "N")]
    pass_pieces: Option<usize>,
    /// Put examples of similar length in a batch
    #[arg(long)]
    group_by_length: bool,
    /// The peak learning rate
    #[arg(long, default_value_t = Settings::default().rate)]
    rate: f64,
    /// Another rate for the tensors under a name, such as classifier=1e-3; 0 freezes them
    #[arg(long, value_name = "PREFIX=RATE", value_parser = group)]
    rate_of: Vec<Group>,
    /// The share of the steps over which the rate rises
    #[arg(long, value_name = "SHARE", default_value_t = Settings::default().warm_up)]
    warm_up: f64,
    /// AdamW's weight decay
    #[arg(long, value_name = "RATE", default_value_t = Settings::default().weight_decay)]
    weight_decay: f64,
    /// Freeze the embeddings and this many lower layers, and cache their output
    #[arg(long, value_name = "LAYERS", default_value_t = 0)]
    freeze: usize,
    /// Steps between validations [default: an epoch]
    #[arg(long, value_name = "N")]
    validate_every: Option<usize>,
    /// Stop after this many validations without a new best
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Seconds between saves of the state to resume from
    #[arg(long, value_name = "N", default_value_t = Settings::default().save_seconds)]
    save_seconds: u64,
    /// Write every step's examples to this JSON Lines file, as the model gets them
    #[arg(long, value_name = "FILE")]
    batches: Option<PathBuf>,
}

fn group(text: &str) -> Result<Group> {
    let (prefix, rate) = text
        .split_once('=')
        .ok_or_else(|| anyhow::anyhow!("write PREFIX=RATE"))?;
    Ok(Group::new(prefix.trim(), rate.trim().parse()?))
}

impl TrainingArgs {
    /// The trainer's settings.
    pub fn settings(&self, seed: u64) -> Settings {
        Settings {
            epochs: self.epochs,
            steps: self.steps,
            batch_size: self.batch_size,
            accumulation: self.accumulate,
            pass_pieces: self.pass_pieces,
            order: if self.group_by_length {
                Order::ByLength
            } else {
                Order::Shuffled
            },
            rate: self.rate,
            groups: self.rate_of.clone(),
            warm_up: self.warm_up,
            weight_decay: self.weight_decay,
            frozen_layers: self.freeze,
            validate_every: self.validate_every,
            patience: self.patience,
            save_seconds: self.save_seconds,
            seed,
            ..Settings::default()
        }
    }

    /// Trains, with validations on standard error and the outcome in `out`.
    pub fn run(
        &self,
        trainer: &mut Trainer<impl Task>,
        as_json: bool,
        out: &mut Out,
    ) -> Result<History> {
        if let Some(path) = &self.batches {
            write_batches(trainer, path)?;
        }
        let total = trainer.total_steps();
        let history = trainer.run_watched(&self.out, &cli::progress(), |history| {
            let step = history.steps.len();
            match history.validations.last().filter(|last| last.step == step) {
                Some(last) => {
                    eprintln!("step {step} of {total}: {}", history.describe(&last.scores))
                }
                None => eprintln!("resuming after step {step} of {total}"),
            }
        })?;

        let (before, best) = (history.validations.first(), history.best());
        let (steps, saved) = (history.steps.len(), history.saved_step.unwrap_or_default());
        if as_json {
            let [before, best] = [before, best].map(|at| at.map(|at| &at.scores));
            let (folder, terms, early) = (
                self.out.to_string_lossy(),
                &history.terms,
                history.stopped_early,
            );
            cli::json_line(
                out,
                &json!({"out": folder, "steps": steps, "saved_step": saved, "stopped_early": early, "terms": terms, "before": before, "after": best}),
            )?;
            return Ok(history);
        }
        if let Some((before, best)) = before.zip(best) {
            writeln!(out, "before: {}", history.describe(&before.scores))?;
            writeln!(out, "after:  {}", history.describe(&best.scores))?;
        }
        let early = if history.stopped_early {
            ", where training stopped early"
        } else {
            ""
        };
        writeln!(
            out,
            "{} holds curves.svg and the checkpoint of step {saved} of {steps}{early}.",
            self.out.display()
        )?;
        Ok(history)
    }
}

fn write_batches(trainer: &mut Trainer<impl Task>, path: &std::path::Path) -> kelm_io::Result<()> {
    kelm_io::write_atomic(path, |file| {
        (0..trainer.total_steps()).try_for_each(|done| {
            let examples = trainer.examples(done).map_err(std::io::Error::other)?;
            let rows = examples.iter().map(|one| json!({"ids": one.sequence.ids, "segments": one.sequence.segments, "targets": one.targets}));
            writeln!(file, "{}", json!({"step": done + 1, "examples": rows.collect::<Vec<_>>()}))
        })
    })
}
