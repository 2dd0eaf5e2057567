//! Collects the articles of a wiki's category, or some titles, as JSON Lines.

mod cli;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Parser};
use kelm_corpus::{Collector, CollectorOptions};

/// Collect articles from Wikipedia or any MediaWiki site. Run it again to resume or update.
#[derive(Parser)]
#[command(
    group(ArgGroup::new("pages").required(true).args(["category", "title"])),
    after_help = "Example:\n  collect_wikipedia --category Astronomy --limit 85 --contact you@example.org --out astronomy.jsonl"
)]
struct Args {
    /// The category whose articles to collect, then those of its subcategories
    #[arg(long, value_name = "NAME")]
    category: Option<String>,
    /// A page to collect instead of a category; repeat it for more
    #[arg(long, conflicts_with_all = ["limit", "depth"])]
    title: Vec<String>,
    /// The most articles to take from the category
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
    /// Levels of subcategories to enter [default: all]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Your e-mail or web address, which the wiki's operators ask for
    #[arg(long, value_name = "ADDRESS")]
    contact: String,
    /// The JSON Lines file to write or resume; .gz and .bz2 are compressed
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The address of the wiki's api.php
    #[arg(long, value_name = "URL", default_value_t = CollectorOptions::default().api)]
    api: String,
    /// Seconds from one request to the next
    #[arg(long, value_name = "SECONDS", default_value_t = CollectorOptions::default().interval)]
    interval: f64,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(collect)
}

fn collect(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.shared.start()?;
    let options = CollectorOptions {
        api: args.api,
        contact: args.contact,
        depth: args.depth,
        interval: args.interval,
        ..CollectorOptions::default()
    };
    let mut collector = Collector::new(options)?.with_progress(cli::progress());
    let collected = match &args.category {
        Some(name) => collector.category(name, args.limit, &args.out)?,
        None => collector.titles(&args.title, &args.out)?,
    };
    clock.lap("collect", collected.fetched);
    for warning in &collected.warnings {
        eprintln!("note: {}", cli::one_line(warning));
    }
    if args.shared.json {
        cli::json_line(out, &collected)?;
    } else {
        writeln!(
            out,
            "Articles in {}: {} ({} fetched, {} up to date)",
            args.out.display(),
            collected.total,
            collected.fetched,
            collected.unchanged
        )?;
    }
    Ok(())
}
