//! Answers under each method, with their support and the paper's similarities.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use kelm_lm::ndarray::{Array1, Array2, Axis, stack};
use kelm_lm::{Embedder, Model};
use metrics::text::without_citations;
use metrics::{Case, HallucinationIndex, IndexForms};
use rag::{Bert, Conversation, Generator, Models};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::expansion::{Generated, Method, added};
use super::{JudgedQuery, OntologyStudy};
use crate::Result;
use crate::stages::Stages;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Answered {
    pub added: Vec<String>,
    pub answer: String,
    pub refused: bool,
    pub support: f64,
    pub is_cut: bool,
    /// Against the prompt as it was sent, and against the question as it was asked.
    pub similarities: Option<[IndexForms; 2]>,
}

/// Embeds each text once, as every method has the same references.
struct Remembering {
    model: Arc<Bert>,
    vectors: Mutex<HashMap<String, Array1<f32>>>,
}

impl Model for Remembering {
    fn identity(&self) -> &str {
        self.model.identity()
    }

    fn window(&self) -> usize {
        self.model.window()
    }

    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        self.model.count_pieces(text)
    }
}

impl Embedder for Remembering {
    fn embed(&self, texts: &[&str]) -> kelm_lm::Result<Array2<f32>> {
        let mut vectors = self.vectors.lock().unwrap_or_else(PoisonError::into_inner);
        let mut new: Vec<&str> = texts
            .iter()
            .copied()
            .filter(|text| !vectors.contains_key(*text))
            .collect();
        new.sort_unstable();
        new.dedup();
        for (text, row) in new.iter().zip(self.model.embed(&new)?.rows()) {
            vectors.insert((*text).to_owned(), row.to_owned());
        }
        let rows: Vec<_> = texts
            .iter()
            .filter_map(|text| Some(vectors.get(*text)?.view()))
            .collect();
        stack(Axis(0), &rows).map_err(kelm_lm::Error::model)
    }
}

pub(super) struct Answering<'a> {
    study: &'a OntologyStudy,
    models: &'a Models,
    stages: &'a Stages,
    key: Value,
    index: HallucinationIndex,
}

impl<'a> Answering<'a> {
    pub fn new(
        study: &'a OntologyStudy,
        models: &'a Models,
        stages: &'a Stages,
        index: Value,
    ) -> Result<Self> {
        let model = models.load(&study.settings.similarity_model)?;
        let key = json!([
            index,
            model.identity(),
            models.answer_reader,
            models.entailment,
            study.settings.passages
        ]);
        let index = HallucinationIndex::new(Arc::new(Remembering {
            model,
            vectors: Mutex::default(),
        }));
        Ok(Self {
            study,
            models,
            stages,
            key,
            index,
        })
    }

    pub fn all<'m>(
        &self,
        name: &str,
        generator: Arc<dyn Generator>,
        methods: impl Iterator<Item = &'m Method>,
        queries: &[JudgedQuery],
    ) -> Result<Generated> {
        let sample = JudgedQuery {
            text: self.study.settings.sample_question.clone(),
            ..JudgedQuery::default()
        };
        let methods = methods.map(|method| {
            let mut conversation = Conversation::new(method.retriever.clone())
                .with_generator(generator.clone())
                .with_scorer(self.models.checker())
                .with_passages(self.study.settings.passages);
            if let Some(expander) = &method.expander {
                conversation = conversation.with_expander(expander.clone());
            }
            let stage = format!("{}, with {name}", method.name);
            let answers = (0..)
                .zip(queries.iter().chain([&sample]))
                .map(|(done, query)| {
                    self.models
                        .progress
                        .report(&stage, done, Some(queries.len() as u64))?;
                    self.one(name, method, conversation.clone(), query)
                });
            Ok((method.name.clone(), answers.collect::<Result<_>>()?))
        });
        Ok(Generated {
            generator: name.to_owned(),
            methods: methods.collect::<Result<_>>()?,
        })
    }

    /// The key has the query and not the method, so one that gains no term is answered once.
    fn one(
        &self,
        generator: &str,
        method: &Method,
        mut conversation: Conversation,
        asked: &JudgedQuery,
    ) -> Result<Answered> {
        let query = method.query(&asked.text)?;
        let key = json!([
            self.key,
            generator,
            format!("{:?} {query:?}", method.strategy),
            asked
        ]);
        let done = self.stages.run_quietly("answer", key, |_| {
            let reply = conversation.ask(&asked.text)?;
            let answer = without_citations(&reply.answer);
            let case = |prompt: &str| {
                asked.references.iter().fold(
                    Case::new(&answer).with_question(prompt),
                    Case::with_reference,
                )
            };
            let mut similarities = None;
            if !asked.references.is_empty() {
                similarities = self
                    .index
                    .measure(&[case(&reply.query), case(&asked.text)])?
                    .try_into()
                    .ok();
            }
            let is_cut = reply.cut_by_length || reply.prompt_cut;
            Ok(Answered {
                added: added(&asked.text, &query),
                answer,
                refused: reply.refused,
                support: reply.support,
                is_cut,
                similarities,
            })
        })?;
        Ok(done.value)
    }
}
