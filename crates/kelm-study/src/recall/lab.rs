//! Trains and assembles each system.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use kelm_bert::network::HeadKind;
use kelm_bert::train::{self, Adaptation, HeadTask, Trainable, Trainer, sentences};
use kelm_bert::{Bert, ModelFiles};
use kelm_lm::{MaskFiller, Model, NextSentence};
use kg_build::{GraphBuilder, KnowledgeGraph};
use knowbert::{
    Block, FactTraining, GraphBase, KarTraining, KnowBert, KnowledgeBase, LinkedText, Shuffled,
    Source,
};
use rag::{Document, GroundOptions, Grounded, Index, Models, Retriever, Strategy, SupportScorer};
use serde_json::{Value, json};
use svo_extract::{Parser, PlainSvo};

use super::RecallStudy;
use super::systems::{Reader, Recipe, Retrieval};
use super::tasks::Tasks;
use crate::stages::{Cost, Done, Stages};
use crate::{Error, Result};

const PAPER_RATE: f64 = 5e-5;

pub(super) trait Reads: MaskFiller + NextSentence {}
impl<T: MaskFiller + NextSentence> Reads for T {}

/// The articles that a system may consult.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Library {
    All,
    /// Without the held-out ones, so that nothing comes from the text that is being judged.
    Training,
}

/// What was trained for a system.
pub(super) struct Trained {
    /// The checkpoint's folder or hub name.
    model: String,
    pub key: Value,
    pub cost: Option<Cost>,
}

pub(super) struct Lab<'a> {
    pub study: &'a RecallStudy,
    pub tasks: &'a Tasks,
    pub stages: &'a Stages,
    /// The identity of each model that the study starts from, by its name.
    pub identities: BTreeMap<String, String>,
}

impl<T> From<Done<T>> for Trained {
    fn from(done: Done<T>) -> Self {
        Self {
            model: done.folder.display().to_string(),
            key: done.key(),
            cost: Some(done.cost),
        }
    }
}

impl<'a> Lab<'a> {
    /// Loads every model and reads every file once, so that none fails after hours of training.
    pub fn new(study: &'a RecallStudy, tasks: &'a Tasks, stages: &'a Stages) -> Result<Self> {
        let mut lab = Self {
            study,
            tasks,
            stages,
            identities: BTreeMap::new(),
        };
        let (settings, models) = (&study.settings, &study.models);
        let mut fillers = vec![&settings.base, &settings.large];
        for system in &study.systems {
            match &system.recipe {
                Recipe::Checkpoint(folder) if KnowBert::is_checkpoint(folder) => {
                    let model = lab.knowbert(folder, Library::All, false)?;
                    model
                        .bert()
                        .checkpoint()
                        .require_head(HeadKind::NextSentence)?;
                    lab.identities
                        .insert(folder.clone(), model.identity().to_owned());
                }
                Recipe::Checkpoint(name) => fillers.push(name),
                Recipe::Predictions(file) => drop(lab.predictions(file)?),
                Recipe::Standard(..) | Recipe::Retriever(_) => {}
            }
        }
        for name in
            fillers
                .iter()
                .copied()
                .chain([&models.embedder, &models.reranker, &models.reader])
        {
            let model = lab.bert(name)?;
            for head in [HeadKind::MaskedWord, HeadKind::NextSentence]
                .into_iter()
                .filter(|_| fillers.contains(&name))
            {
                model.checkpoint().require_head(head)?;
            }
            lab.identities
                .insert(name.clone(), model.identity().to_owned());
        }
        lab.base(Library::Training, false)?;
        Ok(lab)
    }

    pub fn bert(&self, name: &str) -> Result<Bert> {
        Ok(Bert::from_files(
            &self.files(name)?,
            &self.study.models.options,
        )?)
    }

    fn files(&self, name: &str) -> Result<ModelFiles> {
        Ok(ModelFiles::new(name)?.with_progress(self.study.progress().clone()))
    }

    fn articles(&self, library: Library) -> &[Document] {
        match library {
            Library::All => &self.study.articles,
            Library::Training => &self.tasks.training,
        }
    }

    /// A stage's key: `parts`, the articles, the seed and the options of the models.
    pub fn key(&self, parts: Value) -> Value {
        json!([
            self.tasks.fingerprint,
            self.study.models.options,
            self.study.settings.seed,
            parts
        ])
    }

    fn graph(&self, library: Library) -> Result<KnowledgeGraph> {
        let done = self.stages.run(
            &format!("graph of {library:?} articles"),
            json!(self.tasks.fingerprint),
            |folder| {
                let builder = GraphBuilder::english()?.with_progress(self.study.progress().clone());
                std::fs::create_dir_all(folder)
                    .map_err(|cause| kelm_io::Error::writing(folder, cause))?;
                Ok(builder
                    .build(self.articles(library))?
                    .save(folder.join("graph.json"))?)
            },
        )?;
        Ok(KnowledgeGraph::load(done.folder.join("graph.json"))?)
    }

    fn base(&self, library: Library, is_misled: bool) -> Result<Arc<dyn KnowledgeBase>> {
        let base = Arc::new(GraphBase::new(&self.graph(library)?)?);
        Ok(if is_misled {
            Arc::new(Shuffled::new(base, self.study.settings.seed))
        } else {
            base
        })
    }

    fn knowbert(&self, folder: &str, library: Library, is_misled: bool) -> Result<KnowBert> {
        Ok(KnowBert::load(
            folder,
            self.base(library, is_misled)?,
            &self.study.models.options,
        )?)
    }

    /// The stage that builds an index.
    pub fn index(&self, retrieval: Retrieval, library: Library) -> Result<Done<()>> {
        let key = self.key(json!(self.identities[&self.study.models.embedder]));
        self.stages.run(
            &format!("{retrieval:?} index of {library:?} articles"),
            key,
            |folder| {
                open_index(retrieval, folder, &self.study.models.unloaded())?
                    .sync(self.articles(library))?;
                Ok(())
            },
        )
    }

    pub fn train(&self, reader: Reader) -> Result<Trained> {
        let settings = &self.study.settings;
        Ok(match reader {
            Reader::Stock { is_large } => self.given(if is_large {
                &settings.large
            } else {
                &settings.base
            }),
            Reader::Adapted { is_large: true } => self.adapt(&settings.large, PAPER_RATE)?.into(),
            Reader::Adapted { is_large: false } => {
                let tried = settings
                    .rates
                    .iter()
                    .map(|&rate| self.adapt(&settings.base, rate))
                    .collect::<Result<Vec<_>>>()?;
                let cost = tried.iter().map(|done| done.cost).reduce(Cost::and);
                let best = tried.into_iter().min_by(|a, b| a.value.total_cmp(&b.value));
                Trained {
                    cost,
                    ..best
                        .ok_or_else(|| Error::Invalid("there is no rate to try".into()))?
                        .into()
                }
            }
            Reader::Peters { .. } => self.train_block()?.into(),
            Reader::Facts { .. } => self.train_facts()?.into(),
        })
    }

    pub fn given(&self, name: &str) -> Trained {
        Trained {
            model: name.to_owned(),
            key: json!(self.identities[name]),
            cost: None,
        }
    }

    /// The stage's value is its loss on text of the training articles that it did not train on.
    fn adapt(&self, name: &str, rate: f64) -> Result<Done<f64>> {
        let super::Settings {
            adaptation_steps: steps,
            batch_size,
            seed,
            ..
        } = self.study.settings;
        let key = self.key(json!([self.identities[name], steps, batch_size]));
        self.stages.run(
            &format!(
                "adapting {} at {rate:e}",
                name.rsplit('/').next().unwrap_or(name)
            ),
            key,
            |folder| {
                let mut model =
                    Trainable::from_files(&self.files(name)?, &self.study.models.options)?;
                let texts: Vec<Vec<String>> = self
                    .tasks
                    .training
                    .iter()
                    .map(|article| sentences(&article.text))
                    .collect();
                let characters: usize = self
                    .tasks
                    .training
                    .iter()
                    .map(|article| article.text.len())
                    .sum();
                // A validation reads about a tenth of what training does.
                let validation_share =
                    (45.0 * (steps * batch_size) as f64 / characters as f64).min(0.1);
                let task = HeadTask::adaptation(
                    &mut model,
                    &texts,
                    None,
                    &Adaptation {
                        validation_share,
                        seed,
                        ..Adaptation::default()
                    },
                )?;
                let settings = train::Settings {
                    steps: Some(steps),
                    batch_size,
                    rate,
                    seed,
                    ..train::Settings::default()
                };
                let history =
                    Trainer::new(model, task, settings)?.run(folder, self.study.progress())?;
                Ok(history.best().map_or(f64::MAX, |best| best.scores.loss()))
            },
        )
    }

    fn train_block(&self) -> Result<Done<()>> {
        let settings = &self.study.settings;
        let key = self.key(json!([
            self.identities[&settings.base],
            settings.block_steps,
            settings.linker_sentences,
            settings.batch_size
        ]));
        self.stages.run("training Peters' block", key, |folder| {
            let model =
                Trainable::from_files(&self.files(&settings.base)?, &self.study.models.options)?;
            let (config, graph) = (model.config(), self.graph(Library::Training)?);
            let training = KarTraining {
                blocks: vec![Block {
                    layer: config.layers.saturating_sub(2).max(1),
                    width: config.hidden.min(300),
                }],
                linker_examples: Some(settings.linker_sentences),
                steps: settings.block_steps,
                batch_size: settings.batch_size,
                seed: settings.seed,
                ..KarTraining::default()
            };
            let sources = [(
                Source::new(Arc::new(GraphBase::new(&graph)?)),
                LinkedText::from_graph(&graph),
            )];
            training.train(
                model,
                &sources,
                &self.tasks.training,
                folder,
                self.study.progress(),
            )?;
            Ok(())
        })
    }

    fn train_facts(&self) -> Result<Done<()>> {
        let settings = &self.study.settings;
        let training = FactTraining {
            clozes: settings.clozes,
            seed: settings.seed,
            ..FactTraining::default()
        };
        self.stages.run(
            "training KnowBERT",
            self.key(json!([self.identities[&settings.base], training])),
            |folder| {
                let base = self.base(Library::Training, false)?;
                let (model, _) = training.train(
                    self.bert(&settings.base)?,
                    base,
                    &self.tasks.training,
                    self.study.progress(),
                )?;
                std::fs::create_dir_all(folder)
                    .map_err(|cause| kelm_io::Error::writing(folder, cause))?;
                Ok(model.save(folder)?)
            },
        )
    }

    /// The system, ready to answer from `library`. Its models are freed with it.
    pub fn assemble(
        &self,
        recipe: &Recipe,
        trained: &Trained,
        library: Library,
    ) -> Result<Arc<dyn Reads>> {
        let is_misled = matches!(
            recipe,
            Recipe::Standard(
                Reader::Peters { is_misled: true } | Reader::Facts { is_misled: true },
                _
            )
        );
        let reader: Arc<dyn Reads> = match KnowBert::is_checkpoint(&trained.model) {
            true => Arc::new(self.knowbert(&trained.model, library, is_misled)?),
            false => Arc::new(self.bert(&trained.model)?),
        };
        let (retrieval, models) = (recipe.retrieval(), self.study.models.unloaded());
        if retrieval == Retrieval::None {
            return Ok(reader);
        }
        let index = open_index(retrieval, &self.index(retrieval, library)?.folder, &models)?;
        let retriever: Arc<dyn Retriever> = match recipe {
            Recipe::Retriever(own) => own(&index)?,
            _ if retrieval == Retrieval::PlainRule => {
                let retriever = models.retriever(&index, Strategy::Subject)?;
                return Ok(Arc::new(
                    Grounded::new(reader, retriever).with_options(GroundOptions::appended_facts()),
                ));
            }
            _ => models.retriever(&index, Strategy::Default)?,
        };
        // The check of support changes no answer, and no other system has one.
        Ok(Arc::new(
            models
                .ground(reader, retriever)?
                .with_checker(SupportScorer::lexical()),
        ))
    }
}

fn open_index(retrieval: Retrieval, folder: &Path, models: &Models) -> Result<Index> {
    let builder = match retrieval {
        Retrieval::PlainRule => {
            let parser = Parser::english().map_err(kg_build::Error::from)?;
            Index::builder()
                .with_graph(GraphBuilder::new(parser, PlainSvo).with_min_confidence(0.0))
        }
        Retrieval::Default | Retrieval::None => models.index()?,
    };
    Ok(builder.open(folder)?)
}
