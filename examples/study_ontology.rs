//! Tests whether an alignment of two ontologies helps learning and retrieval.

mod cli;
mod endpoint;
mod model;
mod study;

use std::path::PathBuf;
use std::process::ExitCode;

use kelm_study::OntologyStudy;
use kelm_study::ontology::{JudgedCorpus, JudgedQuery, LabelTask, Settings};
use metrics::Qrels;
use onto_align::Ontology;

/// Test whether an alignment of two ontologies helps learning and retrieval, as Shriram et al. did.
#[derive(clap::Parser)]
#[command(
    after_help = "Example: study_ontology symp.obo hp.obo --labelled MedQuAD --corpus corpus.jsonl --queries queries.jsonl --qrels qrels.tsv --out study"
)]
struct Args {
    /// The two ontologies
    #[arg(value_names = ["SOURCE", "TARGET"], num_args = 2, required_unless_present = "quick")]
    ontologies: Vec<PathBuf>,
    /// Documents to classify, such as MedQuAD's folder
    #[arg(long, alias = "medquad", value_name = "INPUT")]
    labelled: Vec<PathBuf>,
    /// The field to predict and the field to read; give it again for more [default: question_type=title and semantic_types=focus]
    #[arg(long, value_name = "LABEL=TEXT", value_parser = task)]
    task: Vec<LabelTask>,
    /// A checkpoint whose learning is compared; give it again for more [default: MiniLM and --model]
    #[arg(long, value_name = "NAME_OR_FOLDER")]
    checkpoint: Vec<String>,
    /// Documents to search
    #[arg(long, value_name = "INPUT", requires_all = ["queries", "qrels"])]
    corpus: Vec<PathBuf>,
    /// JSON Lines with id, text and reference_answers
    #[arg(long, value_name = "FILE", requires = "corpus")]
    queries: Option<PathBuf>,
    /// Which documents answer which query
    #[arg(long, value_name = "FILE", requires = "corpus")]
    qrels: Option<PathBuf>,
    /// The most pairs for alignment tuning [default: 20000]
    #[arg(long, value_name = "N")]
    pairs: Option<usize>,
    /// Steps of each classification run [default: 300]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Runs of each version [default: 3]
    #[arg(long, value_name = "N")]
    seeds: Option<usize>,
    /// The accuracy to count steps to [default: nine tenths of the native version's]
    #[arg(long, value_name = "SHARE")]
    target_accuracy: Option<f64>,
    #[command(flatten)]
    study: study::StudyArgs,
    #[command(flatten)]
    endpoint: endpoint::EndpointArgs,
    #[command(flatten)]
    model: model::ModelArgs,
}

fn task(text: &str) -> Result<LabelTask, &'static str> {
    let (label, text) = text.split_once('=').ok_or("write LABEL=TEXT")?;
    Ok(LabelTask::new(label.trim(), text.trim()))
}

fn main() -> ExitCode {
    cli::run(study_ontology)
}

fn study_ontology(mut args: Args, out: &mut cli::Out) -> cli::Result<()> {
    args.study.shared.start()?;
    if args.ontologies.is_empty() {
        args.ontologies = ["ontologies/symptoms.obo", "ontologies/findings.ttl"]
            .map(study::sample)
            .into();
    }
    if args.study.quick && args.labelled.is_empty() && args.corpus.is_empty() {
        args.labelled = vec![study::sample("health/answers.jsonl")];
        args.corpus = args.labelled.clone();
        [args.queries, args.qrels] = ["health/queries.jsonl", "health/qrels.tsv"]
            .map(study::sample)
            .map(Some);
    }
    let mut settings = if args.study.quick {
        Settings::quick()
    } else {
        Settings::default()
    };
    study::set([
        (&mut settings.pairs, args.pairs),
        (&mut settings.steps, args.steps),
        (&mut settings.seeds, args.seeds),
    ]);
    study::set([(
        &mut settings.tasks,
        Some(args.task).filter(|tasks| !tasks.is_empty()),
    )]);
    settings
        .checkpoints
        .iter_mut()
        .filter(|name| *name == kelm_bert::DEFAULT_MODEL)
        .for_each(|name| name.clone_from(&args.model.model));
    settings.checkpoints.dedup();
    study::set([(
        &mut settings.checkpoints,
        Some(args.checkpoint).filter(|names| !names.is_empty()),
    )]);
    (
        settings.similarity_model,
        settings.target_accuracy,
        settings.seed,
    ) = (
        args.model.model.clone(),
        args.target_accuracy,
        args.study.shared.seed,
    );

    let (source, target) = (
        Ontology::read(&args.ontologies[0])?,
        Ontology::read(&args.ontologies[1])?,
    );
    let mut study = OntologyStudy::new(source, target, settings)
        .with_models(study::models(args.model.options()?));
    if !args.labelled.is_empty() {
        study = study.with_labelled(cli::read_corpus(&args.labelled)?.documents);
    }
    if let Some((queries, qrels)) = args.queries.zip(args.qrels) {
        let documents = cli::read_corpus(&args.corpus)?.documents;
        study = study.with_judged(JudgedCorpus {
            documents,
            queries: JudgedQuery::read(queries)?,
            qrels: Qrels::read(qrels)?,
        });
    }
    if let Some(generator) = args.endpoint.generator()? {
        study = study.with_chat(args.endpoint.describe(), generator);
    }
    for file in &args.study.predictions {
        study = study.with_predictions(file.to_string_lossy(), file);
    }
    args.study.show(&study.run(&args.study.out)?, out)
}
