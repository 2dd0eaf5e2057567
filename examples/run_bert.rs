//! Runs one of a model's tasks over a file of texts.

mod cli;
mod model;

use std::path::PathBuf;
use std::process::ExitCode;

use kelm_bert::{
    AnswerFinder, Bert, Cloze, Embedder, MaskFiller, NextSentence, Pair, PairClassifier,
};
use serde_json::{Value, json};

const ROWS_AT_ONCE: usize = 8192;

/// Runs one of a model's tasks over a file of texts, and prints JSON Lines.
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  run_bert embed texts.jsonl --model sentence-transformers/all-MiniLM-L6-v2"
)]
struct Args {
    task: Task,
    /// JSON Lines with text and, for pairs, second
    file: PathBuf,
    /// Answers to give for each text
    #[arg(long, value_name = "K", default_value_t = 5)]
    top: usize,
    /// Texts to hand to the model at a time; 1 measures latency
    #[arg(long, value_name = "N", default_value = "8192")]
    batch: std::num::NonZeroUsize,
    /// Texts to run once before the run that is timed
    #[arg(long, value_name = "N", default_value_t = 0)]
    warm_up: usize,
    /// Drop the end of a text that exceeds the model's window
    #[arg(long)]
    cut: bool,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Task {
    /// A vector for each text
    Embed,
    /// The likeliest words for each text's blank
    Fill,
    /// A logit for each label, of a text or a pair
    Classify,
    /// The probability that second follows text
    Follows,
    /// The spans of second that answer the question in text
    Answer,
}

#[derive(serde::Deserialize)]
struct Row {
    text: String,
    #[serde(default)]
    second: String,
}

fn main() -> ExitCode {
    cli::run(run_bert)
}

fn run_bert(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut stopwatch = args.shared.start()?;
    let lines = kelm_io::json_lines(&args.file)?.map(|line| line.map(|(_, row)| row));
    let rows: Vec<Row> = lines.collect::<Result<_, _>>()?;
    let file = args.file.display();
    anyhow::ensure!(
        !rows.is_empty(),
        "{file} is empty; write one JSON object a line"
    );
    anyhow::ensure!(
        !matches!(args.task, Task::Follows | Task::Answer)
            || rows.iter().any(|row| !row.second.is_empty()),
        "no line of {file} has the field second; this task needs two texts"
    );
    let mut bert = args.model.load()?;
    if args.cut {
        bert = bert.cutting_long_text();
    }
    eprintln!("running in {}", bert.backend());
    let warm_up = &rows[..rows.len().min(args.warm_up)];
    run_task(&bert, args.task, warm_up, args.top)?;
    stopwatch.lap("load", 1);
    for rows in rows.chunks(ROWS_AT_ONCE) {
        let mut results = Vec::new();
        for rows in rows.chunks(args.batch.get()) {
            results.extend(run_task(&bert, args.task, rows, args.top)?);
        }
        stopwatch.lap("run", rows.len());
        results
            .iter()
            .try_for_each(|result| cli::json_line(out, result))?;
        stopwatch.lap("print", rows.len());
    }
    Ok(())
}

fn run_task(bert: &Bert, task: Task, rows: &[Row], top: usize) -> cli::Result<Vec<Value>> {
    let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
    let pairs: Vec<Pair> = rows
        .iter()
        .map(|row| Pair::new(&row.text, &row.second))
        .collect();
    Ok(match task {
        Task::Embed => bert
            .embed(&texts)?
            .outer_iter()
            .map(|vector| json!({"vector": vector.to_vec()}))
            .collect(),
        Task::Fill => {
            let clozes: Vec<Cloze> = rows
                .iter()
                .map(|row| Cloze::new(&row.text).with_context(&row.second))
                .collect();
            bert.fill(&clozes, top)?
                .iter()
                .map(|filled| json!({"answers": filled.answers}))
                .collect()
        }
        Task::Classify => {
            let logits = bert.classify(&pairs)?;
            logits
                .outer_iter()
                .map(|logits| json!({"labels": bert.labels(), "logits": logits.to_vec()}))
                .collect()
        }
        Task::Follows => bert
            .follows(&pairs)?
            .iter()
            .map(|probability| json!({"probability": probability}))
            .collect(),
        Task::Answer => {
            let found = bert.find_answers(&pairs, top)?.into_iter().zip(rows);
            let found = found.map(|(spans, row)| {
                let spans = spans.into_iter().map(|span| {
                    json!({
                        "text": row.second[span.range.clone()],
                        "bytes": span.range,
                        "probability": span.probability,
                        "logit": span.logit,
                    })
                });
                json!({"answers": spans.collect::<Vec<_>>()})
            });
            found.collect()
        }
    })
}
