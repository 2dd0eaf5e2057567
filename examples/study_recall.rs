//! Compares adaptation, RAG and KnowBERT on your articles.

mod cli;
mod model;
mod study;

use std::path::PathBuf;
use std::process::ExitCode;

use kelm_study::RecallStudy;
use kelm_study::recall::{Question, Settings};

/// Compare adaptation, RAG and KnowBERT on your articles, as Ambati and Chhadia did.
#[derive(clap::Parser)]
#[command(after_help = "Example: study_recall articles/ --questions questions.jsonl --out study")]
struct Args {
    /// Files or folders of articles
    #[arg(value_name = "INPUT", required_unless_present_any = ["quick", "corpus"])]
    articles: Vec<PathBuf>,
    /// The same as INPUT
    #[arg(long, value_name = "INPUT")]
    corpus: Vec<PathBuf>,
    /// JSON Lines with text and answer, and perhaps id, aliases and title [default: made from the articles]
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// The ids of the articles to hold out, one a line [default: a random fifth]
    #[arg(long, value_name = "FILE")]
    test_articles: Option<PathBuf>,
    /// The paper's baseline [default: BERT-large]
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    large: Option<String>,
    /// Also score this BERT or KnowBERT; give it again for more
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    checkpoint: Vec<String>,
    /// Steps of each adaptation [default: 100]
    #[arg(long, value_name = "N")]
    adaptation_steps: Option<usize>,
    /// Steps of Peters' block [default: 300]
    #[arg(long, value_name = "N")]
    block_steps: Option<usize>,
    /// True pairs of sentences [default: 200]
    #[arg(long, value_name = "N")]
    pairs: Option<usize>,
    /// Masked words, and questions to make [default: 200]
    #[arg(long, value_name = "N")]
    blanks: Option<usize>,
    #[command(flatten)]
    study: study::StudyArgs,
    #[command(flatten)]
    model: model::ModelArgs,
}

fn main() -> ExitCode {
    cli::run(study_recall)
}

fn study_recall(mut args: Args, out: &mut cli::Out) -> cli::Result<()> {
    args.study.shared.start()?;
    args.articles.append(&mut args.corpus);
    if args.articles.is_empty() {
        args.articles.push(study::sample("corpus"));
        args.questions
            .get_or_insert(study::sample("recall-questions.jsonl"));
    }
    let mut settings = if args.study.quick {
        Settings::quick()
    } else {
        Settings::default()
    };
    study::set([
        (&mut settings.adaptation_steps, args.adaptation_steps),
        (&mut settings.block_steps, args.block_steps),
        (&mut settings.pairs, args.pairs),
        (&mut settings.blanks, args.blanks),
    ]);
    study::set([(&mut settings.large, args.large)]);
    (settings.base, settings.seed) = (args.model.model.clone(), args.study.shared.seed);
    if let Some(file) = &args.test_articles {
        settings.test_articles = kelm_io::read_text(file)?
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|id| !id.is_empty())
            .map(String::from)
            .collect();
        anyhow::ensure!(
            !settings.test_articles.is_empty(),
            "{} is empty; write one article's id a line",
            file.display()
        );
    }

    let mut study = RecallStudy::new(cli::read_corpus(&args.articles)?.documents, settings)
        .with_models(study::models(args.model.options()?));
    if let Some(file) = &args.questions {
        study = study.with_questions(Question::read(file)?);
    }
    for name in &args.checkpoint {
        study = study.with_checkpoint(name, name);
    }
    for file in &args.study.predictions {
        study = study.with_predictions(file.to_string_lossy(), file);
    }
    args.study.show(&study.run(&args.study.out)?, out)
}
