//! Builds a knowledge graph from documents, and saves, exports or draws it.

mod cli;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use kg_build::{Corpus, DocumentRecord, Fact, Format, GraphBuilder, KnowledgeGraph, Parser};

/// Build a knowledge graph from documents
#[derive(clap::Parser)]
#[command(after_help = "Example: build_graph samples/corpus --out graph.json --out graph.html")]
struct Args {
    /// Files or folders of documents
    #[arg(value_name = "INPUT", required_unless_present_any = ["graph", "import"])]
    inputs: Vec<PathBuf>,
    /// Where to write: .json (NetworkX node-link), .graphml, .ttl, .html or .svg; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    out: Vec<PathBuf>,
    /// Start from this saved graph; an INPUT replaces the document with its id; repeat to merge
    #[arg(long, value_name = "FILE")]
    graph: Vec<PathBuf>,
    /// Remove this document from the saved graph
    #[arg(long, value_name = "ID", requires = "graph")]
    remove: Vec<String>,
    /// Add your own triples: .tsv, .csv, .nt, .ttl or NetworkX .json
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// Your entities: a name and then its aliases on each row
    #[arg(long, value_name = "FILE")]
    entities: Vec<PathBuf>,
    /// Write only this entity and its neighbours
    #[arg(long, value_name = "NAME")]
    around: Option<String>,
    /// Keep statements from this confidence up
    #[arg(long, value_name = "0..1", default_value_t = kg_build::Triple::RELIABLE)]
    min_confidence: f32,
    /// The parser model [default: en_core_web_sm]
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    model: Option<PathBuf>,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(build_graph)
}

fn build_graph(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut watch = args.shared.start()?;
    args.out
        .iter()
        .try_for_each(|path| Format::of(path).map(drop))?;
    anyhow::ensure!(
        (0.0..=1.0).contains(&args.min_confidence),
        "--min-confidence takes a number from 0 to 1"
    );

    let imports = args.import.iter().map(DocumentRecord::import_triples);
    let lists = args.entities.iter().map(DocumentRecord::import_entities);
    let mut records = imports.chain(lists).collect::<Result<Vec<_>, _>>()?;
    let mut graph = KnowledgeGraph::new();
    for path in &args.graph {
        graph.merge(&KnowledgeGraph::load(path)?)?;
    }
    for id in &args.remove {
        graph
            .remove(id)
            .with_context(|| format!("the graph has no document {id:?}"))?;
    }
    let mut faults = Vec::new();
    if !args.inputs.is_empty() {
        let corpus;
        (corpus, faults) = Corpus::salvage(&args.inputs);
        if corpus.documents.is_empty() && !faults.is_empty() {
            return Err(faults.remove(0).into());
        }
        corpus
            .skipped_notes()
            .iter()
            .for_each(|note| eprintln!("{note}"));
        let parser = args
            .model
            .as_ref()
            .map_or_else(Parser::english, Parser::load)?;
        let builder = GraphBuilder::new(parser, kg_build::ClauseExtractor::default())
            .with_min_confidence(args.min_confidence);
        watch.lap("load", corpus.documents.len());
        records.extend(builder.analyse_all(&corpus.documents, &cli::progress())?);
        watch.lap("analyse", corpus.documents.len());
    }
    records
        .iter()
        .for_each(|record| drop(graph.remove(record.id())));
    graph.extend(records)?;
    if let Some(name) = &args.around {
        let centre = graph
            .find(name)
            .with_context(|| format!("the graph has no entity {name:?}"))?;
        graph = graph.subgraph(&graph.neighbourhood(centre.id(), 1));
    }
    watch.lap("link", graph.fact_count());
    args.out.iter().try_for_each(|path| graph.save(path))?;
    watch.lap("save", graph.fact_count());
    summarise(&graph, args.shared.json, out)?;
    let Some(last) = faults.pop() else {
        return Ok(());
    };
    faults.iter().for_each(|fault| eprintln!("error: {fault}"));
    anyhow::bail!("{last} (the graph of all that could be read was written)")
}

fn summarise(graph: &KnowledgeGraph, json: bool, out: &mut cli::Out) -> cli::Result<()> {
    let (size, contradictions) = (graph.statistics(), graph.contradictions());
    if json {
        let cite = |fact: Fact| serde_json::json!({"doc": fact.best_source().document().id, "text": fact.best_source().text()});
        let mut row = serde_json::to_value(&size)?;
        row["contradictions"] = contradictions
            .iter()
            .map(|c| serde_json::json!({"asserted": cite(c.asserted), "denied": cite(c.denied)}))
            .collect();
        return Ok(cli::json_line(out, &row)?);
    }
    let hubs: Vec<_> = graph
        .hubs(8)
        .iter()
        .map(|hub| format!("{hub} ({})", hub.degree()))
        .collect();
    writeln!(
        out,
        "{size}\nmost facts: {}",
        cli::one_line(&hubs.join(", "))
    )?;
    writeln!(out, "contradictions: {}", contradictions.len())?;
    for found in contradictions.iter().take(10) {
        writeln!(out, "  {}", cli::one_line(&found.to_string()))?;
    }
    if contradictions.len() > 10 {
        writeln!(out, "  --json lists them all")?;
    }
    Ok(())
}
