//! Ranks your documents for each query.

mod cli;
mod model;
mod source;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use metrics::{Measure, Qrels, Run};
use rag::{Explanation, Hit, Passage, Query};
use serde::Serialize;
use serde_json::Value;

/// Ranks your documents for each query.
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  search --corpus samples/corpus --explain \"Where did the discoverer of Ceres die?\""
)]
struct Args {
    /// One query
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    text: Option<String>,
    /// JSON Lines with id or _id, and text
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Documents to show for each query
    #[arg(long, value_name = "K", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Relevance judgments to score the results against
    #[arg(long, value_name = "FILE")]
    qrels: Option<PathBuf>,
    /// Show where each score comes from
    #[arg(long)]
    explain: bool,
    /// Queries to search for at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..))]
    batch: u32,
    #[command(flatten)]
    source: source::SourceArgs,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(search)
}

fn search(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut stopwatch = args.shared.start()?;
    let check = |text: &str| Ok(Query::new(text).check()?);
    let rows = match (&args.queries, args.text.clone().unwrap_or_default()) {
        (Some(file), _) => source::read_questions(file, check)?,
        (None, text) => check(&text).map(|()| vec![("1".into(), text)])?,
    };
    let qrels = args.qrels.as_ref().map(Qrels::read).transpose()?;
    let mut models = args.source.models(args.model.options()?);
    // The model of a search is its embedder.
    if args.model.model != kelm_bert::DEFAULT_MODEL {
        models.embedder = args.model.model.clone();
    }
    let retriever = args.source.open(&models, &mut stopwatch)?;

    let (mut run, mut done, top) = (Run::new(), 0, args.top as usize);
    let query = |(_, text): &(Value, String)| args.source.query(text).with_top(top).by_document();
    for batch in rows.chunks(args.batch as usize) {
        let lists = retriever.retrieve(&batch.iter().map(query).collect::<Vec<_>>())?;
        for ((id, text), hits) in batch.iter().zip(lists) {
            run.insert(key(id), hits.iter().map(|hit| &hit.passage.doc));
            show(out, &args, id, text, &hits)?;
        }
        stopwatch.lap("search", batch.len());
        done += batch.len() as u64;
        models
            .progress
            .report("searching", done, Some(rows.len() as u64))?;
    }

    if let Some(qrels) = qrels.map(|qrels| qrels.answerable_in(&run)) {
        let recall = |k: usize| Measure::Recall(top.min(k));
        for measure in [recall(2), recall(5), Measure::Ndcg(top.min(10))] {
            let (mean, count) = (measure.mean(&qrels, &run)?, qrels.len());
            eprintln!("{measure} {mean:.3} over {count} queries");
        }
    }
    Ok(())
}

fn key(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a Value,
    hits: Vec<Found<'a>>,
}

#[derive(Serialize)]
struct Found<'a> {
    doc: &'a str,
    score: f32,
    range: &'a std::ops::Range<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    passage: Option<&'a Passage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<&'a Explanation>,
}

fn show(out: &mut cli::Out, args: &Args, id: &Value, text: &str, hits: &[Hit]) -> io::Result<()> {
    if args.shared.json {
        let hits = hits.iter().map(|hit| Found {
            doc: &hit.passage.doc,
            score: hit.score,
            range: &hit.passage.range,
            passage: args.explain.then_some(&*hit.passage),
            explanation: args.explain.then_some(&hit.explanation),
        });
        return cli::json_line(
            out,
            &Row {
                id,
                hits: hits.collect(),
            },
        );
    }
    writeln!(out, "{}", cli::one_line(text))?;
    if hits.is_empty() {
        writeln!(out, "  nothing found")?;
    }
    for hit in hits {
        let line = format!("[{}] {}", hit.passage.citation(), hit.passage.text);
        writeln!(out, "  {:.3} {}", hit.score, cli::one_line(&line))?;
        if args.explain {
            write!(out, "{:6}", hit.explanation)?;
        }
    }
    writeln!(out)
}
