//! Adapts a BERT-family model to your documents, or teaches it your labels.

mod cli;
mod model;
mod training;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kelm_bert::ModelFiles;
use kelm_bert::train::{
    Adaptation, Classification, Columns, Criterion, HeadTask, Labelled, Settings, Split, Task,
    Trainable, Trainer, sentences,
};
use kelm_corpus::Corpus;

/// Adapt a BERT-family model to your documents, or teach it your labels.
#[derive(Parser)]
#[command(
    after_help = "Examples:\n  train_bert adapt samples/corpus --out adapted\n  train_bert classify samples/labelled.csv --out classifier"
)]
enum Args {
    /// Go on with masked-word and next-sentence training, on your documents
    #[command(after_help = "Example: train_bert adapt samples/corpus --out adapted")]
    Adapt {
        /// Files or folders of documents
        #[arg(value_name = "INPUT", required = true)]
        inputs: Vec<PathBuf>,
        /// The most pieces in an example; longer text is divided [default: 128]
        #[arg(long, value_name = "N")]
        max_length: Option<usize>,
        /// Train on masked words alone
        #[arg(long)]
        no_next_sentence: bool,
        #[command(flatten)]
        both: Both,
    },
    /// Learn to label texts, or pairs of texts
    #[command(after_help = "Example: train_bert classify samples/labelled.csv --out classifier")]
    Classify {
        /// CSV, TSV or JSON Lines with `text`, `label` and, for pairs, `text2`
        file: PathBuf,
        /// The column of the text, if it has no usual name
        #[arg(long, value_name = "NAME")]
        text_column: Option<String>,
        /// The column of a pair's second text
        #[arg(long, value_name = "NAME")]
        second_column: Option<String>,
        /// The column of the label
        #[arg(long, value_name = "NAME")]
        label_column: Option<String>,
        /// The labels, in the order of the outputs; any other is then an error
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        labels: Option<Vec<String>>,
        /// Cut longer texts to this many pieces; otherwise one beyond the window is an error
        #[arg(long, value_name = "N")]
        cut_to: Option<usize>,
        #[command(flatten)]
        both: Both,
    },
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

fn main() -> ExitCode {
    cli::run(train_bert)
}

fn train_bert(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let (Args::Adapt { both, .. } | Args::Classify { both, .. }) = &args;
    let mut clock = both.shared.start()?;
    let (seed, validation_share) = (both.shared.seed, both.validation_share);
    let files = ModelFiles::new(&both.model.model)?.with_progress(cli::progress());
    let load = || Trainable::from_files(&files, &both.model.options()?);

    let (mut model, task, best_by) = match &args {
        Args::Adapt {
            inputs,
            max_length,
            no_next_sentence,
            ..
        } => {
            let documents = read_sentences(inputs)?;
            let validation = both
                .validation
                .clone()
                .map(|input| read_sentences(&[input]))
                .transpose()?;
            let options = Adaptation {
                max_length: *max_length,
                next_sentence: !no_next_sentence,
                validation_share,
                seed,
                ..Adaptation::default()
            };
            let mut model = load()?;
            let task =
                HeadTask::adaptation(&mut model, &documents, validation.as_deref(), &options)?;
            (model, task, Criterion::Loss)
        }
        Args::Classify {
            file,
            text_column,
            second_column,
            label_column,
            labels,
            cut_to,
            ..
        } => {
            let columns = Columns {
                text: text_column.clone(),
                second: second_column.clone(),
                label: label_column.clone(),
            };
            let rows = Labelled::read(file, &columns)?;
            let validation = both
                .validation
                .as_ref()
                .map(|file| Labelled::read(file, &columns))
                .transpose()?;
            let options = Classification {
                labels: labels.clone(),
                cut_to: *cut_to,
                validation_share,
                seed,
            };
            let mut model = load()?;
            let task =
                HeadTask::classification(&mut model, &rows, validation.as_deref(), &options)?;
            eprintln!(
                "labels: {}",
                cli::one_line(&model.config().labels.join(", "))
            );
            (model, task, Criterion::Accuracy)
        }
    };
    both.dropout
        .map(|rate| model.set_dropout(rate))
        .transpose()?;
    let [training, validation] =
        [Split::Training, Split::Validation].map(|split| task.count(split));
    eprintln!("{training} examples to train on and {validation} to validate on");
    if !model.new_tensors().is_empty() {
        eprintln!("starting untrained: {}", model.new_tensors().join(", "));
    }
    let mut trainer = Trainer::new(
        model,
        task,
        Settings {
            best_by,
            ..both.training.settings(seed)
        },
    )?;
    clock.lap("load", training);
    let history = both.training.run(&mut trainer, both.shared.json, out)?;
    clock.lap("train", history.steps.iter().map(|step| step.pieces).sum());
    Ok(())
}

fn read_sentences(inputs: &[PathBuf]) -> cli::Result<Vec<Vec<String>>> {
    let corpus = Corpus::read(inputs)?;
    corpus
        .skipped_notes()
        .iter()
        .for_each(|note| eprintln!("{note}"));
    Ok(corpus
        .documents
        .iter()
        .map(|document| sentences(&document.text))
        .collect())
}
