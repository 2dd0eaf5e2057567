//! Set-up, the README's commands and peer comparisons: `cargo xtask help`.
//!
//! It uses only the standard library, so that it builds in seconds before anything is installed.

#[path = "../../crates/kelm-io/src/cache.rs"]
mod cache;
mod chat_server;
mod fuzz;
mod gpu_check;
mod libtorch;
mod mediawiki;
mod outside;
mod postgres;
mod process;
mod python;
mod services;
mod setup;
mod tasks;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const HELP: &str = "\
Usage: cargo xtask COMMAND

  demo [INPUT] [QUESTION] [OPTIONS]
        Plain BERT beside grounded BERT, on the samples or on your documents.
        OPTIONS are those of the fill_mask example.
  test [--services]
        Run the tests. --services also installs and starts the servers that some need.
  lint  Run rustfmt, clippy, rustdoc, ruff and mypy.
  compare [NAME...] [--data FOLDER] [--threads N]
        Time each feature, or those named, beside its Python peers.
  outside
        Depend on each crate from new projects, by git and from its package, and run it.
  fuzz [NAME...] [--seconds N]
        Fuzz each reader, or those named, with cargo-fuzz.
  gpu-check
        Build one binary that checks and times the CUDA path, and run it.
  setup [--project FOLDER]
        Install libtorch and the parser model, as every command does first.
        --project also points your own Cargo project at that libtorch.";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            if !error.is::<process::AlreadyReported>() {
                eprintln!("error: {error}");
            }
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: &[String]) -> Result<()> {
    let (command, rest) = args
        .split_first()
        .map_or(("help", args), |(first, rest)| (first, rest));
    if ["help", "--help", "-h"].contains(&command) || rest.iter().any(|arg| arg == "--help") {
        println!("{HELP}");
        return Ok(());
    }
    match (command, rest) {
        ("demo", _) => tasks::demo(rest),
        ("test", []) => tasks::test(false),
        ("test", [flag]) if flag == "--services" => tasks::test(true),
        ("lint", []) => tasks::lint(),
        ("compare", _) => tasks::compare(rest),
        ("outside", []) => outside::check(),
        ("fuzz", _) => fuzz::run(rest),
        ("gpu-check", _) => gpu_check::run(rest),
        ("setup", []) => setup::run().map(drop),
        ("setup", [flag, folder]) if flag == "--project" => {
            setup::run()?.link_project(folder.as_ref())
        }
        _ => Err(format!(
            "unknown command `{}`; see `cargo xtask help`",
            args.join(" ")
        )
        .into()),
    }
}
