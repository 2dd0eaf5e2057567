//! Fills the blank in a sentence, closed book or from your documents.

mod cli;
mod model;
mod source;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use kelm_lm::{Answer, Cloze, MaskFiller};
use rag::{GroundOptions, GroundedAnswer, Strategy};

/// Fills the blank in a sentence, closed book or from your documents.
#[derive(clap::Parser)]
#[command(
    after_help = "Example:\n  fill_mask --corpus samples/corpus \"Ceres is named after the Roman goddess of growing [MASK].\""
)]
struct Args {
    /// A sentence that holds [MASK] once
    #[arg(required_unless_present = "questions", conflicts_with = "questions")]
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is help text")]
    text: Option<String>,
    /// JSON Lines with id and text
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// Answers to show for each question
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Also show the model's closed-book answers
    #[arg(long)]
    compare: bool,
    #[command(flatten)]
    source: source::SourceArgs,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(fill_mask)
}

fn fill_mask(args: Args, out: &mut cli::Out) -> cli::Result<()> {
    let mut stopwatch = args.shared.start()?;
    let has_blank = |text: &str| Ok(kelm_lm::split_at_mask(text).map(drop)?);
    let questions = match (&args.questions, args.text.clone().unwrap_or_default()) {
        (Some(file), _) => source::read_questions(file, has_blank)?,
        (None, text) => has_blank(&text).map(|()| vec![("1".into(), text)])?,
    };
    let (top, model) = (args.top as usize, args.model.load()?);
    stopwatch.lap("load", 1);

    let mut closed_book = Vec::new();
    if args.compare || !args.source.is_given() {
        let clozes: Vec<Cloze> = questions.iter().map(|(_, text)| Cloze::new(text)).collect();
        closed_book = model.fill(&clozes, top)?;
        stopwatch.lap("fill", clozes.len());
    }
    let mut grounded = Vec::new();
    if args.source.is_given() {
        let models = args.source.models(args.model.options()?);
        let mut answerer = models.ground(model, args.source.open(&models, &mut stopwatch)?)?;
        if args.source.retriever == Strategy::Subject {
            answerer = answerer.with_options(GroundOptions::appended_facts());
        }
        let queries: Vec<_> = questions
            .iter()
            .map(|(_, text)| args.source.query(text).with_top(top))
            .collect();
        grounded = answerer.answer_all(&queries)?;
        stopwatch.lap("answer", queries.len());
    }

    for (number, (id, text)) in questions.iter().enumerate() {
        let (plain, grounded) = (
            closed_book.get(number).map(|filled| &filled.answers),
            grounded.get(number),
        );
        if args.shared.json {
            let answers = grounded.map(|found| &found.answers).or(plain);
            let (supported, evidence) =
                grounded.map_or((false, &[][..]), |found| (found.supported, &found.evidence));
            let mut row = serde_json::json!({"id": id, "answers": answers, "supported": supported, "evidence": evidence});
            if args.compare {
                row["closed_book"] = serde_json::json!(plain);
            }
            cli::json_line(out, &row)?;
        } else {
            writeln!(
                out,
                "{}{}",
                if number > 0 { "\n" } else { "" },
                cli::one_line(text)
            )?;
            plain
                .map(|answers| writeln!(out, "  closed book: {}", listed(answers)))
                .transpose()?;
            grounded.map(|found| show(out, found)).transpose()?;
        }
    }
    Ok(())
}

fn listed(answers: &[Answer]) -> String {
    let shown = answers
        .iter()
        .map(|answer| format!("{} {:.2}", cli::one_line(&answer.text), answer.probability));
    shown.collect::<Vec<_>>().join(", ")
}

fn show(out: &mut cli::Out, found: &GroundedAnswer) -> std::io::Result<()> {
    writeln!(out, "  grounded:    {}", listed(&found.answers))?;
    writeln!(
        out,
        "  {}",
        if found.supported {
            "supported by:"
        } else {
            "NOT supported; the closest evidence:"
        }
    )?;
    for (number, evidence) in found.evidence.iter().enumerate() {
        writeln!(
            out,
            "    [{}] {}",
            cli::one_line(&evidence.citation()),
            cli::one_line(&evidence.text)
        )?;
        for fact in evidence.facts.iter().filter(|_| number == 0) {
            writeln!(out, "      fact: {}", cli::one_line(fact))?;
        }
    }
    Ok(())
}
