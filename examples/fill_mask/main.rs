//! Fills the blank in a sentence, closed book or from your documents.

#[path = "../cli/mod.rs"]
mod cli;
#[path = "../knowledge/mod.rs"]
mod knowledge;
#[path = "../model/mod.rs"]
mod model;
mod show;
#[path = "../source/mod.rs"]
mod source;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use kelm_lm::{Cloze, MaskFiller};
use knowbert::KnowBert;
use rag::{GroundOptions, Index, Strategy};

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
    /// Add no retrieved text to the question: a KnowBERT then answers from the graph alone
    #[arg(long)]
    no_retrieval: bool,
    #[command(flatten)]
    source: source::SourceArgs,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
    #[command(flatten)]
    knowledge: knowledge::KnowledgeArgs,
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
    let (top, retrieves) = (
        args.top as usize,
        args.source.is_given() && !args.no_retrieval,
    );
    let is_knowbert = KnowBert::is_checkpoint(&args.model.model);
    // A wrong name is refused before any document is read.
    let bert = (!is_knowbert).then(|| args.model.load()).transpose()?;
    stopwatch.lap("load", 1);
    let models = args.source.models(args.model.options()?);
    let opened = retrieves.then(|| args.source.open_with_index(&models, &mut stopwatch));
    let (retriever, index) = opened.transpose()?.unzip();

    let clozes: Vec<Cloze> = questions.iter().map(|(_, text)| Cloze::new(text)).collect();
    let model: Arc<dyn MaskFiller> = match bert {
        Some(bert) => Arc::new(bert),
        None => {
            let knowbert = args.knowbert(index.as_ref())?;
            stopwatch.lap("knowledge", 1);
            if !retrieves {
                predict(&args, &knowbert, &questions, &clozes, out)?;
                stopwatch.lap("fill", clozes.len());
                return Ok(());
            }
            Arc::new(knowbert)
        }
    };
    let mut closed_book = Vec::new();
    if args.compare || !retrieves {
        closed_book = model.fill(&clozes, top)?;
        stopwatch.lap("fill", clozes.len());
    }
    let mut grounded = Vec::new();
    if let Some(retriever) = retriever {
        let mut answerer = models.ground(model, retriever)?;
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
                .map(|answers| writeln!(out, "  closed book: {}", show::listed(answers)))
                .transpose()?;
            grounded
                .map(|found| show::grounded(out, found))
                .transpose()?;
        }
    }
    Ok(())
}

impl Args {
    /// With a wiki or WordNet, the documents are for retrieval alone.
    fn knowbert(&self, index: Option<&Index>) -> cli::Result<KnowBert> {
        let has_graph = self.source.graph.is_some() || !self.knowledge.is_given();
        let graph = has_graph
            .then(|| self.source.graph(index))
            .transpose()?
            .flatten();
        let sources = self.knowledge.read(graph.as_deref())?.sources;
        Ok(KnowBert::load_with(
            &self.model.model,
            &sources,
            &self.model.options()?,
        )?)
    }
}

/// A KnowBERT's own answers, with no retrieval.
fn predict(
    args: &Args,
    model: &KnowBert,
    questions: &[(serde_json::Value, String)],
    clozes: &[Cloze],
    out: &mut cli::Out,
) -> cli::Result<()> {
    anyhow::ensure!(
        !(args.compare && model.has_blocks()),
        "--compare needs a BERT without knowledge, which a model with Peters' block lacks"
    );
    let top = args.top as usize;
    let plain = model
        .bert()
        .fill(if args.compare { clozes } else { &[] }, top)?;
    for (number, found) in model.predict(clozes, top)?.iter().enumerate() {
        let plain = plain.get(number).map(|filled| &filled.answers[..]);
        show::prediction(out, &questions[number], found, plain, args.shared.json)?;
    }
    Ok(())
}
