//! Adapts a BERT-family model to your documents, or teaches it your labels.

mod adapt;
mod classify;
#[path = "../cli/mod.rs"]
mod cli;
#[path = "../model/mod.rs"]
mod model;
#[path = "../training/mod.rs"]
mod training;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kelm_bert::ModelFiles;
use kelm_bert::train::{Criterion, Settings, Split, Task, Trainable, Trainer};

/// Adapt a BERT-family model to your documents, or teach it your labels.
#[derive(Parser)]
#[command(
    after_help = "Examples:\n  train_bert adapt samples/corpus --out adapted\n  train_bert classify samples/labelled.csv --out classifier"
)]
enum Args {
    /// Go on with masked-word and next-sentence training, on your documents
    #[command(after_help = "Example: train_bert adapt samples/corpus --out adapted")]
    Adapt(adapt::Adapt),
    /// Learn to label texts, or pairs of texts
    #[command(after_help = "Example: train_bert classify samples/labelled.csv --out classifier")]
    Classify(classify::Classify),
}

#[derive(clap::Args)]
struct Both {
    /// Examples to validate on, in the same form
    #[arg(long, value_name = "INPUT")]
    validation: Option<PathBuf>,
    /// Without --validation, the share to hold out
    #[arg(long, value_name = "SHARE", default_value_t = 0.1)]
    validation_share: f64,
    /// The dropout rate [default: the model's]
    #[arg(long, value_name = "RATE")]
    dropout: Option<f64>,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
    #[command(flatten)]
    training: training::TrainingArgs,
}

impl Both {
    fn load(&self) -> kelm_bert::Result<Trainable> {
        let files = ModelFiles::new(&self.model.model)?.with_progress(cli::progress());
        let mut model = Trainable::from_files(&files, &self.model.options()?)?;
        if let Some(rate) = self.dropout {
            model.set_dropout(rate)?;
        }
        Ok(model)
    }
}

fn main() -> ExitCode {
    cli::run(train_bert)
}

fn train_bert(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let (both, best_by) = match &args {
        Args::Adapt(adapt) => (&adapt.both, Criterion::Loss),
        Args::Classify(classify) => (&classify.both, Criterion::Accuracy),
    };
    let mut clock = both.shared.start()?;
    let (model, task) = match &args {
        Args::Adapt(adapt) => adapt.prepare()?,
        Args::Classify(classify) => classify.prepare()?,
    };
    let (training, validation) = (task.count(Split::Training), task.count(Split::Validation));
    eprintln!("{training} examples to train on and {validation} to validate on");
    if !model.new_tensors().is_empty() {
        eprintln!("starting untrained: {}", model.new_tensors().join(", "));
    }
    let settings = Settings {
        best_by,
        ..both.training.settings(both.shared.seed)
    };
    let mut trainer = Trainer::new(model, task, settings)?;
    clock.lap("load", training);
    let history = both.training.run(&mut trainer, both.shared.json, out)?;
    clock.lap("train", history.steps.iter().map(|step| step.pieces).sum());
    Ok(())
}
