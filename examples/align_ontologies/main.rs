//! Finds the equivalences and subsumptions between two ontologies.

#[path = "../cli/mod.rs"]
mod cli;
#[path = "../model/mod.rs"]
mod model;
#[path = "../ontologies/mod.rs"]
mod ontologies;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use onto_align::{
    Alignment, BertMap, BertMapOptions, Corpus, DefaultMatcher, Format, Matcher, Reference,
    TermPair,
};
use ontologies::Inputs;

/// Find the equivalences and subsumptions between two ontologies.
#[derive(Parser)]
#[command(
    after_help = "Example: align_ontologies samples/ontologies/symptoms.obo samples/ontologies/findings.ttl --out mappings.sssom.tsv"
)]
struct Args {
    /// The mappings: .sssom.tsv, .rdf (Alignment format) or .html (a page to review them in); may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    out: Vec<PathBuf>,
    /// The right mappings, to score against
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    /// The reference is incomplete: judge only the sources that it has
    #[arg(long, requires = "reference")]
    partial: bool,
    /// Also find broader and narrower classes
    #[arg(long)]
    subsumptions: bool,
    /// Write pairs of terms for the --expand of search and chat
    #[arg(long, value_name = "FILE")]
    expansions: Option<PathBuf>,
    /// Mappings that are settled, such as the review page's decisions; may be repeated
    #[arg(long, value_name = "FILE")]
    known: Vec<PathBuf>,
    /// Do not match: take these mappings as they are, to score, convert or review
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fine_tune", "bertmap"])]
    mappings: Option<PathBuf>,
    /// Repair the mappings of --mappings
    #[arg(long, requires = "mappings")]
    repair: bool,
    /// Fine-tune BERTMap's classifier, and let it settle the doubtful cases
    #[arg(long, conflicts_with = "bertmap")]
    fine_tune: bool,
    /// Run BERTMap as published, in place of the default matcher
    #[arg(long)]
    bertmap: bool,
    /// Keep an inferred subsumption only if BERTSubs accepts it, as Shriram et al. do
    #[arg(long, requires = "bertsubs")]
    doubt_inference: bool,
    #[command(flatten)]
    ontologies: ontologies::OntologyArgs,
}

fn main() -> ExitCode {
    cli::run(align_ontologies)
}

fn align_ontologies(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut clock = args.ontologies.shared.start()?;
    args.check_outputs()?;
    let inputs = args.ontologies.read()?;
    let (source, target) = (&inputs.source, &inputs.target);
    let known = args.known(&inputs)?;
    let reference = args
        .reference
        .as_ref()
        .map(|file| Reference::new(Alignment::read(file)?, source, target));
    let reference = reference
        .transpose()?
        .map(|reference| reference.ignoring(&known));
    let reference = reference.map(|reference| {
        if args.partial {
            reference.partial()
        } else {
            reference
        }
    });
    clock.lap("read", source.len() + target.len());

    let matcher = args.ontologies.matcher(&inputs)?.with_known(known.clone());
    let mut alignment = args.equivalences(&matcher, &inputs, &known)?;
    clock.lap("match", alignment.mappings.len());
    if args.subsumptions || args.ontologies.bertsubs.is_some() {
        let finder = args
            .ontologies
            .finder(&matcher, &inputs, &known, &args.out[0])?;
        let finder = if args.doubt_inference {
            finder.doubting_inference()
        } else {
            finder
        };
        finder.extend(&mut alignment, source, target)?;
        clock.lap("subsumptions", alignment.mappings.len());
    }

    for file in &args.out {
        match alignment.write(file, source, target)? {
            0 => {}
            count => eprintln!(
                "{} cannot hold the {count} rejected mappings; keep them in a .sssom.tsv file",
                file.display()
            ),
        }
    }
    if let Some(file) = &args.expansions {
        let mut widened = alignment.clone();
        if !args.doubt_inference {
            widened
                .mappings
                .extend(alignment.inferred_subsumptions(source, target));
        }
        TermPair::write(&widened.term_pairs(source, target), file)?;
    }
    clock.lap("write", alignment.mappings.len());
    let evaluation = reference.map(|reference| reference.evaluate(&alignment));
    summary::print(&alignment, evaluation, args.ontologies.shared.json, out)
}

impl Args {
    /// An output must name a format, and must not replace an ontology or the reference.
    fn check_outputs(&self) -> cli::Result<()> {
        self.out
            .iter()
            .try_for_each(|file| Format::of(file).map(drop))?;
        let inputs = [&self.ontologies.source, &self.ontologies.target]
            .into_iter()
            .chain(&self.reference);
        let inputs: Vec<PathBuf> = inputs.filter_map(|file| file.canonicalize().ok()).collect();
        for file in self.out.iter().chain(&self.expansions) {
            let is_input = file.canonicalize().is_ok_and(|file| inputs.contains(&file));
            anyhow::ensure!(
                !is_input,
                "{} is an input; write to another file",
                file.display()
            );
        }
        Ok(())
    }

    /// The decisions in an output that is about to be replaced, then the files of `--known`.
    fn known(&self, inputs: &Inputs) -> cli::Result<Alignment> {
        let mut known = Alignment::default();
        let is_earlier_table = |file: &&PathBuf| {
            file.metadata().is_ok_and(|found| found.len() > 0)
                && matches!(Format::of(file), Ok(Format::Sssom))
        };
        for file in self.out.iter().filter(is_earlier_table) {
            let decisions = Alignment::read(file)?.decisions();
            if !decisions.mappings.is_empty() {
                eprintln!(
                    "keeping the {} decisions in {}",
                    decisions.mappings.len(),
                    file.display()
                );
                known.merge(decisions.oriented(&inputs.source, &inputs.target));
            }
        }
        for file in &self.known {
            known.merge(read_mappings(file, inputs)?);
        }
        Ok(known)
    }

    fn equivalences(
        &self,
        matcher: &DefaultMatcher,
        inputs: &Inputs,
        known: &Alignment,
    ) -> cli::Result<Alignment> {
        let (source, target) = (&inputs.source, &inputs.target);
        if let Some(file) = &self.mappings {
            let mut alignment = read_mappings(file, inputs)?;
            alignment.merge(known.clone());
            if self.repair {
                alignment.repair(source, target);
            }
            return Ok(alignment);
        } else if !self.fine_tune && !self.bertmap {
            return Ok(matcher.align(source, target)?);
        }
        let corpus = Corpus::synonyms(&inputs.all(), known, &self.ontologies.tuning()?)?;
        let classifier = self.ontologies.train("bertmap", &corpus, &self.out[0])?;
        if self.fine_tune {
            return Ok(matcher
                .clone()
                .with_classifier(classifier)
                .align(source, target)?);
        }
        let published = BertMapOptions::default();
        let options = BertMapOptions {
            threshold: self.ontologies.threshold.unwrap_or(published.threshold),
            matching: self.ontologies.options(),
            ..published
        };
        let bertmap = BertMap::new(classifier, options)?.with_known(known.clone());
        Ok(bertmap
            .with_progress(cli::progress())
            .align(source, target)?)
    }
}

fn read_mappings(file: &PathBuf, Inputs { source, target, .. }: &Inputs) -> cli::Result<Alignment> {
    let alignment = Alignment::read(file)?.oriented(source, target);
    match alignment
        .mappings
        .iter()
        .filter(|mapping| mapping.ids(source, target).is_none())
        .count()
    {
        0 => {}
        count => eprintln!(
            "{count} mappings of {} name something that the ontologies lack; they are kept as they are",
            file.display()
        ),
    }
    Ok(alignment)
}
