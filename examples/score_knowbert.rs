//! Scores a KnowBERT beside its controls.

mod cli;
mod knowledge;
mod model;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use kelm_study::recall::Question;
use knowbert::{
    Cloze, KnowBert, KnowledgeGraph, LinkScores, LinkedText, MaskFiller, Shuffled, Source,
};
use serde_json::json;

/// Score a KnowBERT beside plain BERT, and beside itself given other entities' facts.
#[derive(clap::Parser)]
#[command(
    after_help = "Example: score_knowbert --model knowbert --graph graph.json --text samples/corpus"
)]
#[command(group = clap::ArgGroup::new("cases").required(true))]
struct Args {
    /// The graph to read
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// Accuracy on JSON Lines with text, answer and perhaps aliases
    #[arg(long, value_name = "FILE", group = "cases")]
    questions: Option<PathBuf>,
    /// Perplexity on these documents, with one word masked in a sentence
    #[arg(long, value_name = "INPUT", group = "cases")]
    text: Option<PathBuf>,
    /// The most sentences for that
    #[arg(long, value_name = "N", default_value_t = 600)]
    sentences: usize,
    /// The last block's linker on AIDA-CoNLL or wiki pages, or with --wordnet on sense-tagged text
    #[arg(long, value_name = "FILE", group = "cases")]
    links: Option<PathBuf>,
    /// For Peters' block: a BERT with the same training, such as train_bert's
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    control: Option<String>,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
    #[command(flatten)]
    knowledge: knowledge::KnowledgeArgs,
}

fn main() -> ExitCode {
    cli::run(score_knowbert)
}

fn score_knowbert(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    args.shared.start()?;
    let bases = args.knowledge.read(
        args.graph
            .as_ref()
            .map(KnowledgeGraph::load)
            .transpose()?
            .as_ref(),
    )?;
    let load = |sources: &[Source]| {
        KnowBert::load_with(&args.model.model, sources, &args.model.options()?)
    };
    let model = load(&bases.sources)?;
    if let Some(file) = &args.links {
        let texts = match &bases.wordnet {
            Some(wordnet) => LinkedText::read_senses(file, wordnet)?,
            None => knowledge::read_links(
                file,
                &bases
                    .wiki
                    .context("--links needs --wikipedia or --wordnet")?
                    .0,
            )?,
        };
        return show_links(
            &model.score_links(bases.sources.len() - 1, &texts)?,
            args.shared.json,
            out,
        );
    }
    let shuffled = |source: &Source| Source {
        base: Arc::new(Shuffled::new(source.base.clone(), args.shared.seed)),
        ..source.clone()
    };
    let others: Vec<Source> = bases.sources.iter().map(shuffled).collect();
    let control = args
        .control
        .as_ref()
        .map(|name| args.model.load_other(name))
        .transpose()?;
    let misled = match model.has_blocks() {
        true => load(&others)?,
        false => model.reading(others[0].base.clone())?,
    };
    let plain = control
        .as_ref()
        .or((!model.has_blocks()).then(|| &**model.bert()));
    let cases = match &args.questions {
        Some(file) => Question::read(file)?,
        None => Question::of_any_word(
            &cli::read_corpus(&args.text)?.documents,
            &model,
            args.sentences,
            args.shared.seed,
        ),
    };
    let systems = [
        ("KnowBERT", Some(&model as &dyn MaskFiller)),
        ("with others' facts", Some(&misled)),
        ("BERT", plain.map(|bert| bert as _)),
    ];
    for (name, system) in systems
        .into_iter()
        .filter_map(|(name, system)| Some((name, system?)))
    {
        let answers: Vec<[&str; 1]> = cases.iter().map(|case| [case.answer.as_str()]).collect();
        let scored = answers.iter().map(|answer| {
            if args.text.is_some() {
                &answer[..]
            } else {
                &[]
            }
        });
        let clozes: Vec<Cloze> = cases
            .iter()
            .zip(scored)
            .map(|(case, answer)| Cloze::new(&case.text).with_candidates(answer))
            .collect();
        // The first close call loads a second set of kernels.
        system.fill(&clozes[..clozes.len().min(32)], 1)?;
        let start = Instant::now();
        let filled = system.fill(&clozes, 1)?;
        let rate = cases.len() as f64 / start.elapsed().as_secs_f64();
        let is_right =
            |(case, filled): (&Question, &kelm_lm::Filled)| case.rank(&filled.answers) == Some(1);
        let right: Vec<bool> = cases.iter().zip(&filled).map(is_right).collect();
        let scores: Vec<f64> = filled
            .iter()
            .flat_map(|filled| &filled.candidates)
            .map(|score| score.log_probability.into())
            .collect();
        let perplexity = args
            .text
            .as_ref()
            .map(|_| metrics::perplexity(&scores))
            .transpose()?;
        if args.shared.json {
            cli::json_line(
                out,
                &json!({"system": name, "right": right, "perplexity": perplexity, "log_probabilities": scores, "per_second": rate}),
            )?;
        } else {
            let perplexity = perplexity
                .map(|value| format!(", perplexity {value:.2}"))
                .unwrap_or_default();
            writeln!(
                out,
                "{name:18}  {} of {} right{perplexity}, {rate:.0} a second",
                right.iter().filter(|&&right| right).count(),
                right.len()
            )?;
        }
    }
    Ok(())
}

fn show_links(scores: &LinkScores, as_json: bool, out: &mut cli::Out) -> cli::Result<()> {
    if as_json {
        return Ok(cli::json_line(out, scores)?);
    }
    let ambiguous = scores
        .is_ambiguous
        .iter()
        .filter(|&&is_ambiguous| is_ambiguous)
        .count();
    for (system, name) in ["linker", "highest prior"].into_iter().enumerate() {
        let right = || {
            scores
                .right
                .iter()
                .zip(&scores.is_ambiguous)
                .filter(|(right, _)| right[system])
        };
        let (all, hard, f1) = (
            right().count(),
            right().filter(|(_, is_ambiguous)| **is_ambiguous).count(),
            scores.end_to_end[system].f1,
        );
        writeln!(
            out,
            "{name:13}  {all} of {} labels right, {hard} of {ambiguous} ambiguous ones; end-to-end F1 {f1:.3}",
            scores.right.len()
        )?;
    }
    Ok(())
}
