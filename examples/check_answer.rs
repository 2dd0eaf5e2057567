//! Checks each sentence of an answer against its source.

mod cli;
mod model;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use clap::Parser;
use metrics::{Case, DEFAULT_ENTAILMENT_MODEL, Support, SupportScorer};
use serde::Deserialize;
use serde_json::{Value, json};

/// Marks each sentence of an answer as supported by its source, contradicted, or not found.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  cargo run --release --example check_answer -- --cases samples/answers.jsonl",
    mut_arg("model", |model| model.default_value(DEFAULT_ENTAILMENT_MODEL))
)]
struct Args {
    /// JSON Lines: `id`, `source` (a text, or a list of texts) and `answer`
    #[arg(long, value_name = "FILE")]
    cases: PathBuf,
    /// Use no entailment model: much faster, but blind to paraphrase
    #[arg(long)]
    lexical: bool,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
}

#[derive(Deserialize)]
struct Row {
    #[serde(alias = "_id")]
    id: Option<Value>,
    #[serde(alias = "sources")]
    source: Source,
    answer: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`source` must be a text or a list of texts")]
enum Source {
    One(String),
    Several(Vec<String>),
}

fn main() -> ExitCode {
    cli::run(|args: Args, out| {
        let mut clock = args.shared.start()?;
        let (mut ids, mut cases) = (Vec::new(), Vec::new());
        for row in kelm_io::json_lines::<Row>(&args.cases)? {
            let (line, row) = row?;
            ids.push(row.id.unwrap_or_else(|| line.into()));
            cases.push(match row.source {
                Source::One(text) => Case::new(row.answer).with_source(text),
                Source::Several(texts) => texts
                    .into_iter()
                    .fold(Case::new(row.answer), Case::with_source),
            });
        }
        ensure!(!cases.is_empty(), "{} holds no cases", args.cases.display());
        let scorer = if args.lexical {
            SupportScorer::lexical()
        } else {
            SupportScorer::new(Arc::new(args.model.load()?))?
        };
        clock.lap("load", 1);
        let checked = scorer.with_progress(cli::progress()).check(&cases)?;
        clock.lap("check", cases.len());
        for (id, checked) in ids.iter().zip(&checked) {
            if args.shared.json {
                cli::json_line(out, &row(id, checked))?
            } else {
                show(out, id, checked)?
            }
        }
        Ok(())
    })
}

fn row(id: &Value, checked: &Support) -> Value {
    let sentences = checked.sentences.iter().map(|sentence| {
        let (mut row, evidence) = (json!(sentence), sentence.evidence.as_ref());
        row["evidence"] = json!(evidence.map(|found| &found.text));
        row["evidence_at"] =
            json!(evidence.map(|found| json!({"source": found.source, "range": found.range})));
        row
    });
    json!({"id": id, "support": checked.support, "refusal": checked.refusal, "sentences": sentences.collect::<Vec<_>>()})
}

fn show(out: &mut cli::Out, id: &Value, checked: &Support) -> std::io::Result<()> {
    let id = id.as_str().map_or_else(|| id.to_string(), cli::one_line);
    writeln!(
        out,
        "{id}: support {:.2}{}",
        checked.support,
        if checked.refusal { " (a refusal)" } else { "" }
    )?;
    for sentence in &checked.sentences {
        writeln!(
            out,
            "  {:12} {:.2}  {}",
            sentence.verdict,
            sentence.support,
            cli::one_line(&sentence.text)
        )?;
        let evidence = sentence
            .evidence
            .iter()
            .map(|found| format!("source: {}", found.text));
        for note in evidence.chain(sentence.mismatches.iter().map(ToString::to_string)) {
            writeln!(out, "{:21}{}", "", cli::one_line(&note))?;
        }
    }
    Ok(())
}
