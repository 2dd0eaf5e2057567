//! Answers questions from your documents, with citations and a check of each sentence.

mod cli;
mod endpoint;
mod model;
mod source;

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use rag::{Conversation, Filter, Models, Query, TermExpander};
use serde_json::json;

/// Answers questions from your documents, with citations and a check of each sentence.
///
/// Nothing leaves this machine unless you name an endpoint.
#[derive(clap::Parser)]
#[command(after_help = "Example:\n  chat --corpus samples/corpus \"Who discovered Ceres?\"")]
#[command(mut_arg("model", |model| model.default_value(metrics::DEFAULT_ENTAILMENT_MODEL).help("The entailment model that checks answers")))]
struct Args {
    /// One question; without it, a conversation is read from standard input
    #[arg(conflicts_with = "questions")]
    question: Option<String>,
    /// JSON Lines with id and text: separate questions, not a conversation
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// The model that finds the sentence with the answer, by hub name or folder
    #[arg(long, value_name = "NAME_OR_FOLDER", default_value_t = Models::default().answer_reader)]
    answer_reader: String,
    /// Passages to answer from
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..100))]
    top: u8,
    #[command(flatten)]
    endpoint: endpoint::EndpointArgs,
    #[command(flatten)]
    source: source::SourceArgs,
    #[command(flatten)]
    model: model::ModelArgs,
    #[command(flatten)]
    shared: cli::Shared,
}

fn main() -> ExitCode {
    cli::run(|mut args: Args, out| {
        let mut stopwatch = args.shared.start()?;
        let check = |text: &str| Ok(Query::new(text).check()?);
        let rows = match (&args.questions, &args.question) {
            (Some(file), _) => source::read_questions(file, check)?,
            (None, Some(text)) => check(text).map(|()| vec![(json!("1"), text.clone())])?,
            (None, None) => Vec::new(),
        };
        let mut models = args.source.models(args.model.options()?);
        models.entailment = args.model.model.clone();
        models.answer_reader = args.answer_reader.clone();
        let writer = args.endpoint.generator()?;
        // The conversation expands, so that the generator sees the related terms too.
        let expander = args
            .source
            .expand
            .take()
            .map(TermExpander::read)
            .transpose()?;
        let mut chat = models.conversation(args.source.open(&models, &mut stopwatch)?)?;
        chat = chat
            .with_filter(Filter::All(args.source.filter.clone()))
            .with_passages(args.top.into());
        if let Some(writer) = writer {
            chat = chat.with_generator(writer.with_gate(models.extractive()?));
        }
        chat = expander.into_iter().fold(chat, Conversation::with_expander);
        for (id, question) in &rows {
            answer(&mut chat.clone(), question, id, &args, out)?;
        }
        stopwatch.lap("answer", rows.len());
        if rows.is_empty() {
            converse(&mut chat, &args, out)
        } else {
            Ok(())
        }
    })
}

fn converse(chat: &mut Conversation, args: &Args, out: &mut cli::Out) -> cli::Result<()> {
    let typed = io::stdin().is_terminal();
    let prompt = || {
        if typed {
            eprint!("> ")
        }
    };
    eprintln!("Ask a question. /new starts afresh and /quit ends.");
    prompt();
    for (number, line) in (1..).zip(io::stdin().lines()) {
        match line?.trim() {
            "" => {}
            "/quit" | "quit" | "exit" => break,
            "/new" => chat.clear(),
            question => match answer(chat, question, &json!(number), args, out) {
                Err(error) if typed => eprintln!("error: {error}"),
                result => result?,
            },
        }
        prompt();
    }
    Ok(())
}

fn answer(
    chat: &mut Conversation,
    question: &str,
    id: &serde_json::Value,
    args: &Args,
    out: &mut cli::Out,
) -> cli::Result<()> {
    // A chat model's words show, dimmed, as they arrive; the checked answer follows.
    let live = args.endpoint.is_given() && io::stderr().is_terminal();
    let reply = chat.ask_streaming(question, &mut |text| {
        if live {
            eprint!("\x1b[2m{}\x1b[0m", text.replace(char::is_control, " "));
        }
        ControlFlow::Continue(())
    });
    if live {
        eprintln!("\n");
    }
    if args.shared.json {
        let mut row = json!(reply?);
        row["id"] = id.clone();
        cli::json_line(out, &row)?;
    } else {
        let heading = args
            .questions
            .as_ref()
            .map(|_| format!("\n> {}\n", cli::one_line(question)));
        write!(out, "{}{}", heading.unwrap_or_default(), reply?)?;
    }
    Ok(out.flush()?)
}
