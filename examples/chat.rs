//! Answers questions from your documents, with citations and a check of each sentence.

mod cli;
mod model;
mod source;

use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use rag::{
    ChatGenerator, ChatOptions, Conversation, Endpoint, Filter, Models, PromptTemplate, Query,
    TermExpander,
};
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
    /// An OpenAI-compatible server, such as http://localhost:11434/v1; its key is read from KELM_API_KEY or OPENAI_API_KEY
    #[arg(long, value_name = "URL", requires = "chat_model")]
    endpoint: Option<String>,
    /// The model at the endpoint
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    chat_model: Option<String>,
    /// A prompt of your own, holding {passages} and {question}
    #[arg(long, value_name = "FILE", requires = "endpoint")]
    template: Option<PathBuf>,
    /// The longest prompt, in tokens
    #[arg(long, value_name = "N", default_value_t = ChatOptions::default().prompt_tokens)]
    prompt_tokens: usize,
    /// The longest answer of the chat model, in tokens
    #[arg(long, value_name = "N", default_value_t = ChatOptions::default().answer_tokens)]
    max_tokens: usize,
    /// Passages to answer from
    #[arg(long, value_name = "K", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..100))]
    top: u8,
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
        let writer = chat_model(&args, &models)?;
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
        chat = writer.into_iter().fold(chat, Conversation::with_generator);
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

fn chat_model(args: &Args, models: &Models) -> cli::Result<Option<ChatGenerator>> {
    let Some((url, name)) = args.endpoint.as_ref().zip(args.chat_model.as_ref()) else {
        return Ok(None);
    };
    let options = ChatOptions {
        prompt_tokens: args.prompt_tokens,
        answer_tokens: args.max_tokens,
        ..ChatOptions::default()
    };
    let mut generator = ChatGenerator::new(Endpoint::new(url)?.with_api_key_from_env()?, name)
        .with_options(options)?;
    if let Some(file) = &args.template {
        generator = generator.with_template(
            PromptTemplate::default()
                .with_system("")
                .with_user(kelm_io::read_text(file)?)?,
        );
    }
    Ok(Some(generator.with_gate(models.extractive()?)))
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
    let live = args.endpoint.is_some() && io::stderr().is_terminal();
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
