//! Fills the blank in a sentence, closed book or from your documents.

mod cli;
mod knowledge;
mod model;
mod source;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use kelm_lm::{Answer, Cloze, MaskFiller};
use knowbert::{KnowBert, KnowledgeGraph, Prediction};
use rag::{Corpus, GraphBuilder, GroundOptions, GroundedAnswer, Strategy};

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
    let knowbert = args.knowbert()?.map(Arc::new);
    let model: Arc<dyn MaskFiller> = match &knowbert {
        Some(knowbert) => knowbert.clone(),
        None => Arc::new(args.model.load()?),
    };
    stopwatch.lap("load", 1);

    let (top, retrieves) = (
        args.top as usize,
        args.source.is_given() && !args.no_retrieval,
    );
    let clozes: Vec<Cloze> = questions.iter().map(|(_, text)| Cloze::new(text)).collect();
    if let Some(knowbert) = knowbert.filter(|_| !retrieves) {
        let predictions = knowbert.predict(&clozes, top)?;
        stopwatch.lap("fill", clozes.len());
        return questions
            .iter()
            .zip(&predictions)
            .try_for_each(|(question, found)| {
                show_prediction(out, question, found, args.shared.json)
            });
    }
    let mut closed_book = Vec::new();
    if args.compare || !retrieves {
        closed_book = model.fill(&clozes, top)?;
        stopwatch.lap("fill", clozes.len());
    }
    let mut grounded = Vec::new();
    if retrieves {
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

impl Args {
    /// The model, if it is a KnowBERT, with the graph that was given or that of the documents.
    fn knowbert(&self) -> cli::Result<Option<KnowBert>> {
        if !KnowBert::is_checkpoint(&self.model.model) {
            return Ok(None);
        }
        let mut graph = self
            .source
            .graph
            .as_ref()
            .map(KnowledgeGraph::load)
            .transpose()?;
        if !self.source.corpus.is_empty() && !self.knowledge.is_given() {
            graph = Some(
                GraphBuilder::english()?.build(&Corpus::read(&self.source.corpus)?.documents)?,
            );
        }
        let filter = rag::Filter::All(self.source.filter.clone());
        let graph = graph.map(|graph| match self.source.filter.is_empty() {
            true => graph,
            false => graph.select(|record| filter.accepts(&record.document.metadata)),
        });
        let sources = self.knowledge.read(graph.as_ref())?.sources;
        Ok(Some(KnowBert::load_with(
            &self.model.model,
            &sources,
            &self.model.options()?,
        )?))
    }
}

fn show_prediction(
    out: &mut cli::Out,
    (id, text): &(serde_json::Value, String),
    found: &Prediction,
    as_json: bool,
) -> cli::Result<()> {
    if as_json {
        let Prediction {
            answers,
            supported,
            gate,
            entities,
            facts,
        } = found;
        let row = serde_json::json!({"id": id, "answers": answers, "supported": supported, "evidence": facts, "gate": gate, "entities": entities});
        return Ok(cli::json_line(out, &row)?);
    }
    let entities: Vec<&str> = found
        .entities
        .iter()
        .map(|link| link.name.as_str())
        .collect();
    writeln!(
        out,
        "{}\n  answers:  {}",
        cli::one_line(text),
        listed(&found.answers)
    )?;
    writeln!(out, "  entities: {}", cli::one_line(&entities.join("; ")))?;
    writeln!(
        out,
        "  {}",
        if found.supported {
            "supported by:"
        } else {
            "NOT supported by a fact"
        }
    )?;
    for attended in found.facts.iter().take(3) {
        writeln!(
            out,
            "    {:.2} [{}] {}",
            attended.weight,
            cli::one_line(&attended.fact.doc),
            cli::one_line(&attended.fact.text)
        )?;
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
