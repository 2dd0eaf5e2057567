//! What all examples do alike: fail with one message, set threads, draw progress and print.
#![allow(dead_code, reason = "each example uses a part")]

use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kelm_corpus::Corpus;
use kelm_io::Progress;

pub use anyhow::Result;

/// Options of every example; add with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct Shared {
    /// Print JSON Lines
    #[arg(long)]
    pub json: bool,
    /// Threads to use [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Seed of anything random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Print the seconds of each stage on standard error
    #[arg(long)]
    pub timings: bool,
}

impl Shared {
    /// Sizes the thread pool and starts the clock. Call it first.
    pub fn start(&self) -> Result<Stopwatch> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.into())
                .build_global()?;
        }
        Ok(Stopwatch {
            shown: self.timings,
            since: Instant::now(),
        })
    }
}

/// Times stages for `--timings`.
pub struct Stopwatch {
    shown: bool,
    since: Instant,
}

impl Stopwatch {
    /// Ends the stage `name`, which handled `items` things, and starts the next.
    pub fn lap(&mut self, name: &str, items: usize) {
        if self.shown {
            let seconds = self.since.elapsed().as_secs_f64();
            eprintln!(
                "{}",
                serde_json::json!({"stage": name, "seconds": seconds, "items": items})
            );
        }
        self.since = Instant::now();
    }
}

/// Standard output, buffered.
pub type Out = BufWriter<StdoutLock<'static>>;

/// Parses the arguments and runs an example: `fn main() -> ExitCode { cli::run(example) }`.
pub fn run<A: clap::Parser>(example: impl FnOnce(A, &mut Out) -> Result<()>) -> ExitCode {
    let mut out = BufWriter::new(io::stdout().lock());
    let result = example(A::parse(), &mut out);
    match result.and(out.flush().map_err(Into::into)) {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has seen enough.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Reads documents, and tells what was left out.
pub fn read_corpus(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Corpus> {
    let corpus = Corpus::read(inputs)?;
    corpus
        .skipped_notes()
        .iter()
        .for_each(|note| eprintln!("{note}"));
    Ok(corpus)
}

/// Prints one row of JSON Lines.
pub fn json_line(out: &mut Out, row: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, row)?;
    writeln!(out)
}

/// A user's text on one line, without the control characters that a terminal would obey.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A bar on standard error, if that is a terminal. It clears itself when a stage is complete.
pub fn progress() -> Progress {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} {eta}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    Progress::new(move |step| {
        if bar.is_finished() || bar.message() != step.stage {
            bar.reset();
            bar.set_message(step.stage.to_owned());
        }
        bar.set_length(step.total.unwrap_or(step.done));
        bar.set_position(step.done);
        if step.total == Some(step.done) {
            bar.finish_and_clear();
        }
        ControlFlow::Continue(())
    })
}
