//! The options and the output of both studies.
#![allow(dead_code, reason = "each example uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};

use kelm_study::{Models, Report};

use crate::cli::{self, Out, Result};

/// Add with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct StudyArgs {
    /// The folder for report.html, results.json and the finished stages. The same command again resumes there
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Run every stage at a tiny size, on the samples unless you give data
    #[arg(long)]
    pub quick: bool,
    /// Also score your own system's results, as --json writes them; give it again for more
    #[arg(long, value_name = "FILE")]
    pub predictions: Vec<PathBuf>,
    #[command(flatten)]
    pub shared: cli::Shared,
}

/// A file or folder among the project's samples.
pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("samples")
        .join(name)
}

/// Replaces each default for which an option was given.
pub fn set<T, const N: usize>(options: [(&mut T, Option<T>); N]) {
    for (setting, given) in options {
        if let Some(given) = given {
            *setting = given;
        }
    }
}

pub fn models(options: kelm_bert::Options) -> Models {
    let mut models = Models::default();
    (models.options, models.progress) = (options, cli::progress());
    models
}

impl StudyArgs {
    pub fn show(&self, report: &Report, out: &mut Out) -> Result<()> {
        if self.shared.json {
            return Ok(cli::json_line(out, report)?);
        }
        for line in &report.advice {
            writeln!(out, "{}", cli::one_line(line))?;
        }
        Ok(writeln!(
            out,
            "The report is {}.",
            self.out.join("report.html").display()
        )?)
    }
}
