//! Scores the judgement of subsumptions on cases with known answers.

mod cli;
mod model;
mod ontologies;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Parser;
use onto_align::{Alignment, Judge, Matcher, Ontology, Relation};
use ontologies::Inputs;
use serde_json::json;

/// Score the judgement of subsumptions on cases with known answers.
#[derive(Parser)]
#[command(
    after_help = "Example: score_subsumptions samples/ontologies/symptoms.obo samples/ontologies/findings.ttl --relations samples/ontologies/reference.sssom.tsv"
)]
#[command(group = clap::ArgGroup::new("cases").required(true))]
struct Args {
    /// TSV of a source IRI, the IRI of its parent in the target, and candidates separated by spaces
    #[arg(long, value_name = "FILE", group = "cases")]
    candidates: Option<PathBuf>,
    /// Mappings whose relations, exact, broader or narrower, are to be told apart
    #[arg(long, value_name = "FILE", group = "cases")]
    relations: Option<PathBuf>,
    /// IRIs of classes to take out of the target first, one a line
    #[arg(long, value_name = "FILE")]
    without: Option<PathBuf>,
    #[command(flatten)]
    ontologies: ontologies::OntologyArgs,
}

fn main() -> ExitCode {
    cli::run(score_subsumptions)
}

fn score_subsumptions(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    args.ontologies.shared.start()?;
    let mut inputs = args.ontologies.read()?;
    if let Some(file) = &args.without {
        let removed = kelm_io::read_text(file)?
            .split_whitespace()
            .map(|iri| inputs.target.find(iri))
            .collect::<Result<Vec<_>, _>>()?;
        inputs.target = inputs.target.without(removed);
    }
    let matcher = args.ontologies.matcher(&inputs)?;
    let alignment = matcher.align(&inputs.source, &inputs.target)?;
    let finder = args.ontologies.finder(
        &matcher,
        &inputs,
        &Alignment::default(),
        "./scores".as_ref(),
    )?;
    let judge = finder.judge(&alignment, &inputs.source, &inputs.target)?;
    let as_json = args.ontologies.shared.json;
    match (&args.candidates, &args.relations) {
        (Some(file), _) => rank(&kelm_io::read_text(file)?, &judge, &inputs, as_json, out),
        (_, file) => relate(
            Alignment::read(file.as_ref().context("give --relations")?)?,
            &judge,
            &inputs,
            as_json,
            out,
        ),
    }
}

fn rank(
    table: &str,
    judge: &Judge<'_>,
    Inputs { source, target, .. }: &Inputs,
    as_json: bool,
    out: &mut cli::Out,
) -> cli::Result<()> {
    let (mut pairs, mut cases) = (Vec::new(), Vec::new());
    // A header holds no IRI.
    for line in table.lines().filter(|line| line.contains(':')) {
        let mut iris = line.split_whitespace();
        let mut next = |ontology: &Ontology| ontology.find(iris.next().unwrap_or_default());
        let (class, parent, start) = (next(source)?, next(target)?, pairs.len());
        pairs.push((class, parent));
        for iri in iris.filter(|iri| *iri != target[parent].iri) {
            pairs.push((class, target.find(iri)?));
        }
        cases.push(start..pairs.len());
    }
    let judged = judge.broader(&pairs)?;
    let overall: Option<Vec<f32>> = Some(judged.iter().map(|judged| judged.confidence).collect());
    for (name, scores) in [
        ("all signals", overall),
        (
            "classifier alone",
            judged.iter().map(|judged| judged.classifier).collect(),
        ),
    ] {
        let Some(scores) = scores else { continue };
        let ranks = cases
            .iter()
            .map(|case| metrics::rank_of(0, &scores[case.clone()]))
            .collect::<Result<Vec<_>, _>>()?;
        if as_json {
            for (case, rank) in cases.iter().zip(&ranks) {
                cli::json_line(
                    out,
                    &json!({"by": name, "source": source[pairs[case.start].0].iri, "rank": rank}),
                )?;
            }
        } else {
            let (mrr, first) = (
                metrics::mean_reciprocal_rank(&ranks)?,
                metrics::hits_at(1, &ranks)?,
            );
            writeln!(
                out,
                "{name}: MRR {mrr:.3}, Hits@1 {first:.3} over {} cases",
                ranks.len()
            )?;
        }
    }
    Ok(())
}

fn relate(
    right: Alignment,
    judge: &Judge<'_>,
    Inputs { source, target, .. }: &Inputs,
    as_json: bool,
    out: &mut cli::Out,
) -> cli::Result<()> {
    let names = [
        (Relation::Equivalent, "exact"),
        (Relation::Broader, "broader"),
        (Relation::Narrower, "narrower"),
    ];
    let name = |relation: &Relation| {
        names
            .iter()
            .find(|(known, _)| known == relation)
            .map(|(_, name)| *name)
    };
    let (mut gold, mut found) = (Vec::new(), Vec::new());
    let mappings = right.oriented(source, target).mappings;
    for mapping in mappings.iter().filter(|mapping| !mapping.is_negated) {
        if let (Some((s, t)), Some(expected)) =
            (mapping.ids(source, target), name(&mapping.relation))
        {
            let judged = name(&judge.relation(s, t)).unwrap_or_default();
            if as_json {
                cli::json_line(
                    out,
                    &json!({"source": mapping.source, "target": mapping.target, "expected": expected, "found": judged}),
                )?;
            }
            gold.push(expected);
            found.push(judged);
        }
    }
    eprintln!(
        "left out {} mappings with another relation or an unknown class",
        mappings.len() - gold.len()
    );
    if !as_json {
        let matrix = metrics::ConfusionMatrix::new(&gold, &found)?;
        writeln!(out, "{matrix}\naccuracy {:.3}", matrix.accuracy())?;
        for label in matrix.labels() {
            writeln!(out, "{label}: {:.3} right", matrix.binary(label)?.recall)?;
        }
    }
    Ok(())
}
