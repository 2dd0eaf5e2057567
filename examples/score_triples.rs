//! Scores the output of `extract_triples --lines --json` against BenchIE or CaRB gold.

mod cli;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use metrics::PrecisionRecall;
use metrics::extraction::{BenchIe, Carb, Extraction};

/// Scores the output of `extract_triples --lines --json` against BenchIE or CaRB gold.
#[derive(clap::Parser)]
#[command(after_help = "Example: score_triples triples.jsonl --sentences dev.txt --gold dev.tsv")]
struct Args {
    /// JSON Lines with doc, subject, relation, object and, optionally, confidence
    triples: PathBuf,
    /// The file that the triples come from: one sentence a line, doc 1 first
    #[arg(long, value_name = "FILE")]
    sentences: PathBuf,
    /// Gold in BenchIE's format, which starts with `sent_id:`, or in CaRB's
    #[arg(long, value_name = "FILE")]
    gold: PathBuf,
    #[command(flatten)]
    shared: cli::Shared,
}

#[derive(serde::Deserialize)]
struct Row {
    doc: usize,
    subject: String,
    relation: String,
    object: String,
    confidence: Option<f64>,
}

fn main() -> ExitCode {
    cli::run(example)
}

fn example(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    let text = kelm_io::read_text(&args.sentences)?;
    let sentences: Vec<&str> = text.lines().flat_map(|line| line.split('\r')).collect();
    let rows = kelm_io::json_lines::<Row>(&args.triples)?.collect::<Result<Vec<_>, _>>()?;
    let mut extractions = Vec::new();
    for (line, row) in &rows {
        let sentence = row
            .doc
            .checked_sub(1)
            .and_then(|index| sentences.get(index));
        let (triples, source) = (args.triples.display(), args.sentences.display());
        extractions.push(Extraction {
            sentence: sentence.ok_or_else(|| {
                anyhow!("{triples}, line {line}: {source} has no line {}", row.doc)
            })?,
            subject: &row.subject,
            relation: &row.relation,
            object: &row.object,
            confidence: row.confidence.unwrap_or(1.0),
        });
    }

    let gold = kelm_io::read_text(&args.gold)?;
    let (json, summary, skipped) = if gold.trim_start().starts_with(BenchIe::SENTENCE_MARK) {
        let score = BenchIe::read(&args.gold)?.score(&extractions)?;
        let counts = format!(
            "{} of {} facts found, {} wrong triples",
            score.found, score.facts, score.wrong
        );
        (
            serde_json::to_value(&score)?,
            format!("BenchIE: {}; {counts}", describe(score.scores)),
            score.skipped,
        )
    } else {
        let score = Carb::read(&args.gold)?.score(&extractions)?;
        let (best, all) = (describe(score.scores), describe(score.unfiltered));
        let from = score.threshold.unwrap_or(0.0);
        let summary = format!(
            "CaRB: {best} from confidence {from}; AUC {:.3}\nAll triples: {all}",
            score.auc
        );
        (serde_json::to_value(&score)?, summary, score.skipped)
    };
    ensure!(
        skipped < rows.len() || rows.is_empty(),
        "no sentence of {} is in {}; each line must hold a gold sentence and nothing else",
        args.sentences.display(),
        args.gold.display()
    );
    clock.lap("score", rows.len());
    if skipped > 0 {
        eprintln!("note: {skipped} triples are not scored, as the gold lacks their sentence");
    }
    match args.shared.json {
        true => cli::json_line(out, &json)?,
        false => writeln!(out, "{summary}")?,
    }
    Ok(())
}

fn describe(scores: PrecisionRecall) -> String {
    let PrecisionRecall {
        precision,
        recall,
        f1,
    } = scores;
    format!("precision {precision:.3}, recall {recall:.3}, F1 {f1:.3}")
}
