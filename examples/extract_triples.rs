//! Prints the subject-relation-object triples of a text file.

mod cli;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use kelm_parse::Parser;
use rayon::prelude::*;
use svo_extract::{ClauseExtractor, Extractor, PlainSvo, Spans, Triple};

/// Prints the subject-relation-object triples of a text file.
#[derive(clap::Parser)]
#[command(after_help = "Example: extract_triples samples/corpus/ceres.md --spans full")]
struct Args {
    /// English text, plain or compressed
    file: PathBuf,
    /// Read each line as a document, numbered from 1
    #[arg(long)]
    lines: bool,
    /// Several short facts a clause, or one with all its complements
    #[arg(long, default_value = "compact", value_parser = ["compact", "full"])]
    spans: String,
    /// Leave out triples of lower confidence; 0.7 keeps those fit for a graph
    #[arg(long, value_name = "0..1", default_value_t = ClauseExtractor::MIN_CONFIDENCE, value_parser = fraction)]
    min_confidence: f32,
    /// Use the plain subject-verb-object rule, as a baseline
    #[arg(long)]
    plain: bool,
    /// The parser's model [default: en_core_web_sm]
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    model: Option<PathBuf>,
    #[command(flatten)]
    shared: cli::Shared,
}

fn fraction(text: &str) -> Result<f32, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a number from 0 to 1")
}

fn main() -> ExitCode {
    cli::run(example)
}

fn example(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    let text = kelm_io::read_text(&args.file)?;
    let parser = args
        .model
        .as_ref()
        .map_or_else(Parser::english, Parser::load)?;
    let parser = parser.with_entities(false);
    let spans = if args.spans == "full" {
        Spans::Full
    } else {
        Spans::Compact
    };
    let extractor: Box<dyn Extractor> = match args.plain {
        true => Box::new(PlainSvo),
        false => {
            Box::new(ClauseExtractor::for_spans(spans).with_min_confidence(args.min_confidence))
        }
    };
    clock.lap("load", 1);

    let texts: Vec<&str> = match args.lines {
        true => text.lines().flat_map(|line| line.split('\r')).collect(),
        false => vec![&text],
    };
    let docs = parser.parse_all(&texts)?;
    let tokens = docs.iter().map(|doc| doc.len()).sum();
    clock.lap("parse", tokens);
    let triples: Vec<Vec<Triple>> = docs.par_iter().map(|doc| extractor.extract(doc)).collect();
    clock.lap("extract", tokens);

    for (doc, triples) in (1..).zip(&triples) {
        for triple in triples {
            match args.shared.json {
                true => cli::json_line(out, &Row::new(doc, triple, spans))?,
                false => writeln!(out, "{doc} {}", cli::one_line(&triple.describe(spans)))?,
            }
        }
    }
    Ok(())
}

#[derive(serde::Serialize)]
struct Row<'a> {
    doc: usize,
    subject: &'a str,
    relation: &'a str,
    object: String,
    /// What a compact triple needs in order to be true; a full object already holds it.
    qualifiers: Vec<&'a str>,
    normalised: &'a str,
    negated: bool,
    hedged: bool,
    conditional: bool,
    reported: bool,
    source: Option<&'a str>,
    confidence: f32,
    construction: svo_extract::Construction,
    sentence: &'a std::ops::Range<usize>,
}

impl<'a> Row<'a> {
    fn new(doc: usize, triple: &'a Triple, spans: Spans) -> Self {
        Self {
            doc,
            subject: &triple.subject.phrase(spans).text,
            relation: &triple.relation.surface.text,
            object: triple.object_text(spans),
            qualifiers: triple.needed_qualifiers(spans).collect(),
            normalised: &triple.relation.normalised,
            negated: triple.modality.negated,
            hedged: triple.modality.hedged,
            conditional: triple.modality.conditional,
            reported: triple.modality.reported,
            source: triple
                .modality
                .source
                .as_ref()
                .map(|source| source.text.as_str()),
            confidence: triple.confidence,
            construction: triple.construction,
            sentence: &triple.sentence,
        }
    }
}
