//! Trains a BERT to read a graph, a wiki or WordNet inside its layers.

mod cli;
mod knowledge;
mod model;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use kelm_bert::ModelFiles;
use kelm_bert::train::Trainable;
use knowbert::{Block, Document, FactTraining, KarTraining, KnowledgeGraph, LinkedText, Schedule};
use knowledge::Bases;
use serde_json::json;

/// Train a BERT to read a graph, a wiki or WordNet inside its layers.
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  build_graph samples/corpus --out graph.json\n  train_knowbert --graph graph.json --corpus samples/corpus --out knowbert"
)]
struct Args {
    /// A graph saved by build_graph, or a file of your own triples
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// Text that mentions the entities; give it again for more [default: the documents of the graph or wiki]
    #[arg(long, value_name = "INPUT")]
    corpus: Vec<PathBuf>,
    /// The folder for the checkpoint
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Clozes to make from the corpus
    #[arg(long, value_name = "N", default_value_t = FactTraining::default().clozes)]
    clozes: usize,
    /// Steps of training [default: 3000, or 200 for Peters' block]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
    #[command(flatten)]
    knowledge: knowledge::KnowledgeArgs,
    #[command(flatten)]
    kar: KarArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Peters' block")]
struct KarArgs {
    /// Train the paper's block in place of fact attention; --wikipedia and --wordnet imply it
    #[arg(long)]
    kar: bool,
    /// The layers below each block [default: all but two, and one more for each further block]
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    layers: Vec<usize>,
    /// The width of each block [default: 300, or 200 for WordNet]
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    widths: Vec<usize>,
    /// Links for the wiki's linker: AIDA-CoNLL or other pages [default: the dump's own]
    #[arg(long, value_name = "FILE", requires = "wikipedia")]
    links: Option<PathBuf>,
    /// Text with sense keys for WordNet's linker, such as SemCor
    #[arg(long, value_name = "FILE", requires = "wordnet")]
    senses: Option<PathBuf>,
    /// The most labelled sequences for each linker
    #[arg(long, value_name = "N")]
    linker_examples: Option<usize>,
    /// Times that a linker goes through them
    #[arg(long, value_name = "N", default_value_t = KarTraining::default().linker_epochs)]
    linker_epochs: usize,
    /// Sequences in a step
    #[arg(long, value_name = "N", default_value_t = KarTraining::default().batch_size)]
    batch_size: usize,
    /// Let every layer learn, as the paper does on a GPU
    #[arg(long)]
    full: bool,
}

fn main() -> ExitCode {
    cli::run(train_knowbert)
}

fn train_knowbert(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    std::fs::create_dir_all(&args.out)
        .map_err(|cause| kelm_io::Error::writing(&args.out, cause))?;
    let graph = args.graph.as_ref().map(KnowledgeGraph::load).transpose()?;
    let bases = args.knowledge.read(graph.as_ref())?;
    let mut corpus: Vec<Document> = Vec::new();
    for input in &args.corpus {
        corpus.extend(cli::read_corpus([input])?.documents);
    }
    if args.corpus.is_empty() {
        corpus.extend(
            graph
                .iter()
                .flat_map(KnowledgeGraph::documents)
                .map(|record| record.document.clone()),
        );
        corpus.extend(
            bases
                .wiki
                .iter()
                .flat_map(|(_, pages)| pages.documents.clone()),
        );
    }
    clock.lap("read", corpus.len());
    if args.kar.kar || args.knowledge.is_given() {
        train_blocks(&args, graph.as_ref(), bases, corpus, out)?;
    } else {
        let usual = FactTraining::default();
        let training = FactTraining {
            clozes: args.clozes,
            steps: args.steps.unwrap_or(usual.steps),
            seed: args.shared.seed,
        };
        let (model, report) = training.train(
            args.model.load()?,
            bases.sources[0].base.clone(),
            &corpus,
            &cli::progress(),
        )?;
        model.save(&args.out)?;
        match args.shared.json {
            true => cli::json_line(out, &report)?,
            false => writeln!(
                out,
                "{} clozes; perplexity on a held-out tenth fell from {:.2} to {:.2}",
                report.clozes, report.perplexity_before, report.perplexity_after
            )?,
        }
    }
    clock.lap("train", 1);
    eprintln!("the checkpoint is in {}", args.out.display());
    Ok(())
}

fn train_blocks(
    args: &Args,
    graph: Option<&KnowledgeGraph>,
    bases: Bases,
    mut corpus: Vec<Document>,
    out: &mut cli::Out,
) -> cli::Result<()> {
    let kar = &args.kar;
    let mut labelled = Vec::from_iter(graph.map(LinkedText::from_graph));
    if let Some((wiki, pages)) = &bases.wiki {
        let given = kar
            .links
            .as_ref()
            .map(|file| knowledge::read_links(file, wiki))
            .transpose()?;
        labelled.push(given.unwrap_or_else(|| LinkedText::from_links(&pages.documents, wiki)));
    }
    if let Some(wordnet) = &bases.wordnet {
        let texts = LinkedText::read_senses(
            kar.senses
                .as_ref()
                .context("WordNet's linker needs tagged text; give --senses FILE")?,
            wordnet,
        )?;
        if corpus.is_empty() {
            let runs = texts.chunks(50).map(|run| {
                run.iter()
                    .map(|text| text.text.as_str())
                    .collect::<Vec<_>>()
                    .join("\n\n")
            });
            corpus.extend(
                runs.enumerate()
                    .map(|(number, text)| Document::new(number.to_string(), text)),
            );
        }
        labelled.push(texts);
    }
    let model = Trainable::from_files(
        &ModelFiles::new(&args.model.model)?.with_progress(cli::progress()),
        &args.model.options()?,
    )?;
    let block = |index: usize| {
        let is_wordnet = bases.wordnet.is_some() && index + 1 == labelled.len();
        Block {
            layer: kar
                .layers
                .get(index)
                .copied()
                .unwrap_or(model.config().layers.saturating_sub(2).max(1) + index),
            width: kar
                .widths
                .get(index)
                .copied()
                .unwrap_or(if is_wordnet { 200 } else { 300 }),
        }
    };
    let training = KarTraining {
        blocks: (0..labelled.len()).map(block).collect(),
        schedule: if kar.full {
            Schedule::Full
        } else {
            Schedule::Frozen
        },
        linker_examples: kar.linker_examples,
        linker_epochs: kar.linker_epochs,
        steps: args.steps.unwrap_or(KarTraining::default().steps),
        batch_size: kar.batch_size,
        seed: args.shared.seed,
    };
    let sources: Vec<_> = bases.sources.into_iter().zip(labelled).collect();
    for history in training.train(model, &sources, &corpus, &args.out, &cli::progress())? {
        let Some((before, best)) = history.validations.first().zip(history.best()) else {
            continue;
        };
        match args.shared.json {
            true => cli::json_line(
                out,
                &json!({"terms": history.terms, "before": before.scores, "after": best.scores}),
            )?,
            false => writeln!(
                out,
                "before: {}\nafter:  {}",
                history.describe(&before.scores),
                history.describe(&best.scores)
            )?,
        }
    }
    Ok(())
}
