//! Prints the tokens, tags, lemmas, dependency trees and names of a text as CoNLL-U.

mod cli;

use std::path::PathBuf;
use std::process::ExitCode;

use kelm_parse::{Doc, Parser};

/// Parses English text and prints it as CoNLL-U
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  cargo run --release --example parse_text -- samples/corpus/ceres.md"
)]
struct Args {
    /// A file or folder of documents
    file: PathBuf,
    /// Take each line as a document, numbered from 1
    #[arg(long)]
    lines: bool,
    /// Do not look for names, dates and amounts
    #[arg(long)]
    no_entities: bool,
    /// en_core_web_sm 3.8.0 [default: the one that `cargo xtask setup` installs]
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    model: Option<PathBuf>,
    #[command(flatten)]
    shared: cli::Shared,
}

/// Parses take many times the memory of their text, so they are printed a part at a time.
const PART_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    cli::run(parse_text)
}

fn parse_text(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    let documents = read(&args)?;
    clock.lap("read", documents.len());
    let parser = args.model.map_or_else(Parser::english, Parser::load)?;
    let parser = parser.with_entities(!args.no_entities);
    clock.lap("load", 1);

    let mut bytes = 0;
    for part in documents.split_inclusive(|(_, text)| {
        bytes = bytes % PART_BYTES + text.len();
        bytes >= PART_BYTES
    }) {
        let texts: Vec<_> = part.iter().map(|(_, text)| text).collect();
        let docs = parser.parse_all(&texts)?;
        clock.lap("parse", docs.iter().map(Doc::len).sum());
        for ((id, _), doc) in part.iter().zip(&docs) {
            if args.shared.json {
                cli::json_line(
                    out,
                    &Row {
                        doc: id,
                        parse: doc,
                    },
                )?;
            } else {
                doc.write_conllu(out, id)?;
            }
        }
        clock.lap("write", docs.len());
    }
    Ok(())
}

/// The id and the text of each document.
fn read(args: &Args) -> cli::Result<Vec<(String, String)>> {
    if args.lines {
        let text = kelm_io::read_text(&args.file)?.replace("\r\n", "\n");
        anyhow::ensure!(
            !text.trim().is_empty(),
            "{} holds no text",
            args.file.display()
        );
        let lines = text
            .split(['\n', '\r'])
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty());
        return Ok(lines
            .map(|(line, number): (_, u64)| (number.to_string(), line.to_owned()))
            .collect());
    }
    let corpus = cli::read_corpus([&args.file])?;
    Ok(corpus
        .documents
        .into_iter()
        .map(|document| (document.id, document.text))
        .collect())
}

#[derive(serde::Serialize)]
struct Row<'a> {
    doc: &'a str,
    #[serde(flatten)]
    parse: &'a Doc,
}
