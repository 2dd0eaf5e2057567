//! The study of Shriram et al.: do ontologies make a model learn faster, and RAG answer better?

mod answers;
mod expansion;
mod labels;
mod learning;
mod queries;
mod summary;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use metrics::Qrels;
use onto_align::Ontology;
use rag::{Document, Generator, Models};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{at_least, distinct};
use crate::stages::Stages;
use crate::{Error, OwnRetriever, Report, Result};
pub use labels::LabelTask;
pub use queries::JudgedQuery;

/// The sizes of the study. The defaults suit a processor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The checkpoints whose learning is compared, by hub name or folder. Default MiniLM and BERT-base.
    pub checkpoints: Vec<String>,
    /// What they learn. Default MedQuAD's question type, and the semantic type of a bare disease name.
    pub tasks: Vec<LabelTask>,
    /// About the most pairs for alignment tuning, which goes through them once. Default 20,000.
    pub pairs: usize,
    /// Steps of each classification run. Default 300.
    pub steps: usize,
    /// Texts in a step. Default 16.
    pub batch_size: usize,
    /// The peak learning rate. Default 5e-5.
    pub rate: f64,
    /// Runs of each version. Default 3.
    pub seeds: usize,
    /// The most held-out texts. Default 300.
    pub test_texts: usize,
    /// A label with fewer texts is left out, and the report says so. Default 40.
    pub fewest_of_label: usize,
    /// The accuracy to count steps to. By default nine tenths of what the native version ends with.
    pub target_accuracy: Option<f64>,
    /// The model whose vectors give the paper's similarities. Default BERT-base.
    pub similarity_model: String,
    /// Passages that a generator is given. Default 3.
    pub passages: usize,
    /// The question whose answers are shown. Default the paper's.
    pub sample_question: String,
    /// The seed of the split and of the first run.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            checkpoints: vec![
                onto_align::DEFAULT_EMBEDDER.into(),
                kelm_bert::DEFAULT_MODEL.into(),
            ],
            tasks: vec![
                LabelTask::new("question_type", "title"),
                LabelTask::new("semantic_types", "focus"),
            ],
            pairs: 20_000,
            steps: 300,
            batch_size: 16,
            rate: 5e-5,
            seeds: 3,
            test_texts: 300,
            fewest_of_label: 40,
            target_accuracy: None,
            similarity_model: kelm_bert::DEFAULT_MODEL.into(),
            passages: 3,
            sample_question: "I have constipation issues what remedies can i take?".into(),
            seed: 0,
        }
    }
}

impl Settings {
    /// Enough to see every stage run, and too little to learn from.
    pub fn quick() -> Self {
        Self {
            checkpoints: vec![onto_align::DEFAULT_EMBEDDER.into()],
            pairs: 200,
            steps: 12,
            batch_size: 8,
            rate: 2e-4,
            seeds: 2,
            fewest_of_label: 3,
            ..Self::default()
        }
    }
}

/// Documents, and questions with judged answers among them.
#[derive(Clone, Debug)]
pub struct JudgedCorpus {
    /// What is searched.
    pub documents: Vec<Document>,
    /// What is asked.
    pub queries: Vec<JudgedQuery>,
    /// Which documents answer which query.
    pub qrels: Qrels,
}

/// The study. Give it labelled documents, a judged corpus, or both.
pub struct OntologyStudy {
    ontologies: [Ontology; 2],
    settings: Settings,
    models: Models,
    labelled: Option<Vec<Document>>,
    judged: Option<JudgedCorpus>,
    chat: Option<(String, Arc<dyn Generator>)>,
    retrievers: Vec<(String, OwnRetriever)>,
    predictions: Vec<(String, PathBuf)>,
}

impl OntologyStudy {
    /// A study of the alignment of two ontologies.
    pub fn new(source: Ontology, target: Ontology, settings: Settings) -> Self {
        Self {
            ontologies: [source, target],
            settings,
            models: Models::default(),
            labelled: None,
            judged: None,
            chat: None,
            retrievers: Vec::new(),
            predictions: Vec::new(),
        }
    }

    /// Compares learning on these documents, such as MedQuAD's. If some have a field `split`, those
    /// where it is `test` are held out. Otherwise a fifth of the subjects are, by `focus` or else by id.
    #[must_use]
    pub fn with_labelled(self, documents: Vec<Document>) -> Self {
        Self {
            labelled: Some(documents),
            ..self
        }
    }

    /// Compares ways of expanding these queries.
    #[must_use]
    pub fn with_judged(self, corpus: JudgedCorpus) -> Self {
        Self {
            judged: Some(corpus),
            ..self
        }
    }

    /// Sets the device, the default RAG's models and the progress callback.
    #[must_use]
    pub fn with_models(self, models: Models) -> Self {
        Self { models, ..self }
    }

    /// Adds a chat model beside the built-in generator. Its answers are cached under `name`, so give
    /// another name when its settings change.
    #[must_use]
    pub fn with_chat(self, name: impl Into<String>, generator: impl Generator + 'static) -> Self {
        Self {
            chat: Some((name.into(), Arc::new(generator))),
            ..self
        }
    }

    /// Adds a retriever, which is scored with and without weighted expansion and never cached.
    #[must_use]
    pub fn with_retriever(mut self, name: impl Into<String>, retriever: OwnRetriever) -> Self {
        self.retrievers.push((name.into(), retriever));
        self
    }

    /// Adds the rankings of any system, as `search --json` writes them.
    #[must_use]
    pub fn with_predictions(mut self, name: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        self.predictions.push((name.into(), file.into()));
        self
    }

    /// Checks all input, runs the stages that `out` lacks, and writes `report.html`, `results.json`
    /// and `per-question.jsonl` there.
    pub fn run(&self, out: impl AsRef<Path>) -> Result<Report> {
        let (out, settings) = (out.as_ref(), &self.settings);
        self.check()?;
        let stages = Stages::open(out, &self.models.progress)?;
        let lessons = self
            .labelled
            .as_ref()
            .map(|documents| learning::Lessons::new(self, documents))
            .transpose()?;
        // It trains nothing, so a server that does not answer is found first.
        let expansion = self
            .judged
            .as_ref()
            .map(|corpus| expansion::compare(self, corpus, &stages))
            .transpose()?;
        let learning = lessons
            .as_ref()
            .map(|lessons| lessons.compare(&stages))
            .transpose()?
            .unwrap_or_default();

        let Models {
            embedder,
            reranker,
            answer_reader,
            entailment,
            options,
            ..
        } = &self.models;
        let all = json!({"study": settings, "options": options, "threads": rayon::current_num_threads(), "version": env!("CARGO_PKG_VERSION"),
            "models": {"embedder": embedder, "reranker": reranker, "reader": answer_reader, "entailment": entailment, "chat": self.chat.as_ref().map(|chat| &chat.0)},
            "ontology_sizes": self.ontologies.each_ref().map(Ontology::len)});
        let (report, rows) = summary::report(settings, &learning, expansion.as_ref(), all);
        report.write(out, &rows)?;
        Ok(report)
    }

    fn check(&self) -> Result<()> {
        let settings = &self.settings;
        at_least([
            ("the number of checkpoints", settings.checkpoints.len(), 1),
            ("the number of tasks", settings.tasks.len(), 1),
            ("the number of steps", settings.steps, 1),
            ("the batch size", settings.batch_size, 1),
            ("the number of seeds", settings.seeds, 2),
            ("the number of test texts", settings.test_texts, 2),
            ("the number of passages", settings.passages, 1),
        ])?;
        distinct(settings.checkpoints.iter().map(String::as_str))?;
        let is_share = |value: f64| value > 0.0 && value <= 1.0;
        let has_own =
            !self.retrievers.is_empty() || !self.predictions.is_empty() || self.chat.is_some();
        let fault = if !is_share(settings.rate) || !settings.target_accuracy.is_none_or(is_share) {
            "the rate and the target accuracy must be above 0 and at most 1"
        } else if self.judged.is_none() && has_own {
            "a chat model, a retriever or predictions need a corpus with judged queries"
        } else if self.judged.is_none() && self.labelled.is_none() {
            "there is nothing to study; give labelled documents, a corpus with judged queries, or both"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault.into()))
    }
}
