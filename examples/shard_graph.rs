//! Builds a graph in three steps, of which the slow one can run on any number of machines.

mod cli;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use kelm_corpus::Documents;
use kg_build::{Format, GraphBuilder, KnowledgeGraph, ShardLine};

/// Build a graph as a map over shards and a merge
#[derive(clap::Parser)]
#[command(
    after_help = "Example: shard_graph split samples/corpus --out documents.jsonl
         shard_graph map < documents.jsonl > records.jsonl
         shard_graph merge records.jsonl --out graph.json"
)]
struct Args {
    #[command(subcommand)]
    step: Step,
    #[command(flatten)]
    shared: cli::Shared,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Write documents one a line, so that the file can be cut at any line end
    Split {
        /// Files or folders of documents
        #[arg(value_name = "INPUT", required = true)]
        inputs: Vec<PathBuf>,
        /// Where to write the lines
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Analyse any of those lines, from standard input to standard output
    Map,
    /// Join the analysed lines into one graph
    Merge {
        /// What the map step wrote
        #[arg(value_name = "FILE", required = true)]
        shards: Vec<PathBuf>,
        /// Where to write the graph, as for build_graph
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

fn main() -> ExitCode {
    cli::run(shard_graph)
}

fn shard_graph(args: Args, stdout: &mut cli::Out) -> cli::Result<()> {
    let mut watch = args.shared.start()?;
    match args.step {
        Step::Split { inputs, out } => {
            let mut documents = Documents::open(&inputs)?.with_progress(cli::progress());
            kelm_io::write_atomic(out, |out| {
                documents.try_for_each(|document| {
                    ShardLine::Document(document.map_err(io::Error::other)?).write(out)
                })
            })?;
            documents
                .skipped()
                .iter()
                .for_each(|skipped| eprintln!("skipped {skipped}"));
            watch.lap("split", inputs.len());
        }
        Step::Map => {
            GraphBuilder::english()?.map_shard("/dev/stdin", |line| line.write(stdout))?;
            watch.lap("map", 1);
        }
        Step::Merge { shards, out } => {
            Format::of(&out)?;
            let graph = KnowledgeGraph::from_shards(&shards)?;
            watch.lap("merge", graph.fact_count());
            graph.save(out)?;
            watch.lap("save", graph.fact_count());
            match args.shared.json {
                true => cli::json_line(stdout, &graph.statistics())?,
                false => writeln!(stdout, "{}", graph.statistics())?,
            }
        }
    }
    Ok(())
}
