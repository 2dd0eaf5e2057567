//! Checks a GPU against the processor and times the engine on it, with seeded weights and no network.
//!
//! `cargo xtask gpu-check` builds and runs it. To add a model, give it a module beside `inference`
//! and `training`.

#[path = "../cli/mod.rs"]
mod cli;
mod inference;
mod knowledge;
mod report;
mod seeded;
mod training;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kelm_bert::{Device, tch};

use report::Report;

/// Check a GPU against the processor, and time inference and training on it.
#[derive(Parser)]
#[command(
    after_help = "Example: gpu-check --device cuda --out timings.json && python gpu_peer.py timings.json"
)]
struct Args {
    /// auto, cpu, cuda or cuda:N. Without a GPU, auto runs a small model on the processor
    #[arg(long, default_value_t)]
    device: Device,
    /// Write the shapes and timings here, for gpu_peer.py
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(gpu_check)
}

fn gpu_check(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    let device = match args.device.resolve()? {
        tch::Device::Cuda(index) => Device::Cuda(index),
        _ => Device::Cpu,
    };
    tch::set_num_threads(rayon::current_num_threads() as i32);
    if args.device == Device::Auto
        && let Err(why) = Device::Cuda(0).resolve()
    {
        eprintln!("note: {why}");
    }
    let model = seeded::Model::write(device, args.shared.seed)?;
    let mut report = Report::new(out, args.shared.json, &model);
    inference::check(&model, &mut report)?;
    training::check(&model, &mut report)?;
    knowledge::check(&model, &mut report)?;
    clock.lap("check", 1);
    inference::time(&model, &mut report)?;
    training::time(&model, &mut report)?;
    clock.lap("time", 1);
    report.finish(args.out.as_deref())
}
