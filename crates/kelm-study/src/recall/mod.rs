//! The study of Ambati and Chhadia: does knowledge help more by retrieval or inside the layers?

mod lab;
mod questions;
mod results;
mod summary;
mod systems;
mod tasks;

use std::path::{Path, PathBuf};

use kelm_io::Progress;
use rag::{Document, Models};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{at_least, distinct};
use crate::stages::Stages;
use crate::{OwnRetriever, Report, Result};
use lab::Lab;
pub use questions::Question;
use systems::{Recipe, System};
use tasks::Tasks;

/// The sizes of the study. The defaults suit a processor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The model under RAG and KnowBERT, by hub name or folder. Default BERT-base.
    pub base: String,
    /// The paper's baseline. Default BERT-large.
    pub large: String,
    /// The ids of the held-out articles. By default a fifth is drawn.
    pub test_articles: Vec<String>,
    /// Steps of adaptation. Default 100; the paper has three epochs.
    pub adaptation_steps: usize,
    /// The rates to try for the adapted base model. Default 2e-5 and 5e-5, the paper's.
    pub rates: Vec<f64>,
    /// Steps of the second stage of Peters' block. Default 300; the paper has 10,000.
    pub block_steps: usize,
    /// Sentences for its linker. Default 2,000.
    pub linker_sentences: usize,
    /// Sequences in a step of either. Default 16.
    pub batch_size: usize,
    /// Clozes for the default KnowBERT. Default as in [`knowbert::FactTraining`].
    pub clozes: usize,
    /// The most true pairs of sentences, each with two false ones. Default 200.
    pub pairs: usize,
    /// The most masked words, and the most questions to make if none are given. Default 200.
    pub blanks: usize,
    /// The seed of the split, the tasks and training.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base: kelm_bert::DEFAULT_MODEL.into(),
            large: "google-bert/bert-large-uncased".into(),
            test_articles: Vec::new(),
            adaptation_steps: 100,
            rates: vec![2e-5, 5e-5],
            block_steps: 300,
            linker_sentences: 2000,
            batch_size: 16,
            clozes: knowbert::FactTraining::default().clozes,
            pairs: 200,
            blanks: 200,
            seed: 0,
        }
    }
}

impl Settings {
    /// Enough to see every stage run, and too little to learn from. The base model stands in for the large one.
    pub fn quick() -> Self {
        Self {
            large: kelm_bert::DEFAULT_MODEL.into(),
            adaptation_steps: 2,
            rates: vec![5e-5],
            block_steps: 2,
            linker_sentences: 20,
            batch_size: 2,
            clozes: 100,
            pairs: 4,
            blanks: 6,
            ..Self::default()
        }
    }
}

/// The study, with its data and any systems of your own.
pub struct RecallStudy {
    articles: Vec<Document>,
    questions: Option<Vec<Question>>,
    settings: Settings,
    models: Models,
    systems: Vec<System>,
}

impl RecallStudy {
    /// A study of these articles, with questions that are made from them.
    pub fn new(articles: Vec<Document>, settings: Settings) -> Self {
        Self {
            articles,
            questions: None,
            settings,
            models: Models::default(),
            systems: System::standard(),
        }
    }

    /// Asks these questions, which tell far more.
    #[must_use]
    pub fn with_questions(self, questions: Vec<Question>) -> Self {
        Self {
            questions: Some(questions),
            ..self
        }
    }

    /// Sets the device, the default RAG's models and the progress callback.
    #[must_use]
    pub fn with_models(self, models: Models) -> Self {
        Self { models, ..self }
    }

    /// Adds a BERT or KnowBERT checkpoint. Make sure that it never saw the held-out articles.
    #[must_use]
    pub fn with_checkpoint(
        self,
        name: impl Into<String>,
        name_or_folder: impl Into<String>,
    ) -> Self {
        self.with(name, Recipe::Checkpoint(name_or_folder.into()))
    }

    /// Adds the default RAG with another retriever. Its results are never cached.
    #[must_use]
    pub fn with_retriever(self, name: impl Into<String>, retriever: OwnRetriever) -> Self {
        self.with(name, Recipe::Retriever(retriever))
    }

    /// Adds the answers of any system to the questions, as `fill_mask --json` writes them.
    #[must_use]
    pub fn with_predictions(self, name: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        self.with(name, Recipe::Predictions(file.into()))
    }

    fn with(mut self, name: impl Into<String>, recipe: Recipe) -> Self {
        self.systems.push(System {
            name: name.into(),
            recipe,
        });
        self
    }

    fn progress(&self) -> &Progress {
        &self.models.progress
    }

    /// Checks all input, runs the stages that `out` lacks, and writes `report.html`, `results.json`,
    /// `per-question.jsonl` and `asked.jsonl` there.
    pub fn run(&self, out: impl AsRef<Path>) -> Result<Report> {
        let (out, settings) = (out.as_ref(), &self.settings);
        at_least([
            (
                "the number of adaptation steps",
                settings.adaptation_steps,
                1,
            ),
            (
                "the number of rates above zero",
                settings
                    .rates
                    .iter()
                    .filter(|rate| rate.is_normal() && **rate > 0.0)
                    .count(),
                settings.rates.len().max(1),
            ),
            (
                "the number of steps for Peters' block",
                settings.block_steps,
                1,
            ),
            (
                "the number of linker sentences",
                settings.linker_sentences,
                10,
            ),
            ("the batch size", settings.batch_size, 1),
            ("the number of clozes", settings.clozes, 20),
            ("the number of pairs", settings.pairs, 2),
            ("the number of blanks", settings.blanks, 2),
        ])?;
        distinct(self.systems.iter().map(|system| system.name.as_str()))?;
        let stages = Stages::open(out, self.progress())?;
        let tasks = Tasks::new(self)?;
        let lab = Lab::new(self, &tasks, &stages)?;
        kelm_io::write_atomic(out.join("asked.jsonl"), |file| {
            tasks
                .questions
                .iter()
                .try_for_each(|question| writeln!(file, "{}", json!(question)))
        })?;
        let results = self
            .systems
            .iter()
            .map(|system| lab.measure(system))
            .collect::<Result<Vec<_>>>()?;

        let held_out: Vec<&str> = tasks
            .test
            .iter()
            .map(|article| article.id.as_str())
            .collect();
        let mut used = json!(settings);
        used["test_articles"] = json!(held_out);
        let all = json!({"study": used, "models": lab.identities, "options": self.models.options, "threads": rayon::current_num_threads(),
            "articles": self.articles.len(), "data": tasks.fingerprint, "version": env!("CARGO_PKG_VERSION")});
        let (report, rows) = summary::report(settings, &tasks, &results, all);
        report.write(out, &rows)?;
        Ok(report)
    }
}
