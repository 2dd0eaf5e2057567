//! Runs each system on the three tasks.

use std::path::Path;
use std::time::Instant;

use kelm_lm::{Answer, Cloze, Embedder, Pair};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lab::{Lab, Library, Reads, Trained};
use super::systems::{Reader, Recipe, Retrieval, System};
use crate::Result;
use crate::stages::{Cost, Done, fingerprint};

/// A right answer below this many others counts as not found.
pub(super) const DEPTH: usize = 100;
/// One question in this many is also asked alone, for its latency.
const TIMED: usize = 15;
/// Items between two reports of progress.
const BATCH: usize = 32;

/// A system's reply to one question.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recalled {
    pub answer: String,
    pub confidence: f64,
    pub rank: Option<usize>,
    /// Between the vectors of its first answer and the right one.
    pub cosine: f64,
}

/// All that one system did. One that gave only predictions has only `recalled`.
#[derive(Default)]
pub(super) struct Results {
    pub name: String,
    pub recalled: Vec<Recalled>,
    /// For each sequel, the probability of each of its second sentences.
    pub follows: Option<Vec<[f64; 3]>>,
    pub log_probabilities: Option<Vec<f64>>,
    pub training: Option<Cost>,
    pub indexing: Option<Cost>,
    /// The median seconds for one question, and the most memory while answering.
    pub answering: Option<Cost>,
}

impl Lab<'_> {
    pub fn predictions(&self, file: &Path) -> Result<Vec<Vec<Answer>>> {
        crate::rows::read_field(
            file,
            "answers",
            self.tasks
                .questions
                .iter()
                .map(|question| question.id.as_str()),
        )
    }

    pub fn measure(&self, System { name, recipe }: &System) -> Result<Results> {
        let stock = Reader::Stock { is_large: false };
        let trained = match recipe {
            Recipe::Predictions(file) => {
                return Ok(Results {
                    name: name.clone(),
                    recalled: self.judge(&self.predictions(file)?)?,
                    ..Results::default()
                });
            }
            Recipe::Standard(reader, _) => self.train(*reader)?,
            Recipe::Checkpoint(name) => self.given(name),
            Recipe::Retriever(_) => self.train(stock)?,
        };
        let retrieval = recipe.retrieval();
        // Built here, so that no task's cost includes them.
        let indexes = [Library::Training, Library::All]
            .into_iter()
            .filter(|_| retrieval != Retrieval::None);
        let indexes = indexes
            .map(|library| self.index(retrieval, library))
            .collect::<Result<Vec<_>>>()?;

        let recall = self.task(
            (recipe, &trained),
            "questions",
            Library::All,
            &self.tasks.questions,
            |system| self.recall(name, system),
        )?;
        let log_probabilities = self.masked_words(name, (recipe, &trained))?;
        let follows = match recipe {
            // Fact attention changes only blanks.
            Recipe::Standard(Reader::Facts { .. }, _) => self.follows(
                name,
                (&Recipe::Standard(stock, retrieval), &self.train(stock)?),
            )?,
            _ => self.follows(name, (recipe, &trained))?,
        };
        let (recalled, seconds) = recall.value;
        Ok(Results {
            name: name.clone(),
            recalled,
            follows: Some(follows),
            log_probabilities: Some(log_probabilities),
            training: trained.cost,
            indexing: indexes.last().map(|done| done.cost),
            answering: Some(Cost {
                seconds,
                ..recall.cost
            }),
        })
    }

    fn task<T: Serialize + DeserializeOwned>(
        &self,
        (recipe, trained): (&Recipe, &Trained),
        task: &str,
        library: Library,
        items: &impl Serialize,
        work: impl FnOnce(&dyn Reads) -> Result<T>,
    ) -> Result<Done<T>> {
        let work = |_: &Path| work(&*self.assemble(recipe, trained, library)?);
        let parts = match recipe {
            Recipe::Retriever(_) => return self.stages.run_unstored(task, Value::Null, work),
            Recipe::Standard(reader, retrieval) => json!([reader, retrieval]),
            Recipe::Checkpoint(_) | Recipe::Predictions(_) => Value::Null,
        };
        let models = &self.study.models;
        let helpers =
            [&models.embedder, &models.reranker, &models.reader].map(|name| &self.identities[name]);
        self.stages.run(
            task,
            self.key(json!([parts, trained.key, helpers, fingerprint(items)])),
            work,
        )
    }

    fn in_batches<I, O>(
        &self,
        stage: &str,
        items: &[I],
        work: impl Fn(&[I]) -> Result<Vec<O>>,
    ) -> Result<Vec<O>> {
        let mut found = Vec::new();
        for batch in items.chunks(BATCH) {
            found.extend(work(batch)?);
            self.study
                .progress()
                .report(stage, found.len() as u64, Some(items.len() as u64))?;
        }
        Ok(found)
    }

    /// The replies, and the median seconds for a question that is asked alone.
    fn recall(&self, name: &str, system: &dyn Reads) -> Result<(Vec<Recalled>, f64)> {
        let clozes: Vec<Cloze<'_>> = self
            .tasks
            .questions
            .iter()
            .map(|question| Cloze::new(&question.text))
            .collect();
        let answers = self.in_batches(&format!("{name}: questions"), &clozes, |clozes| {
            Ok(system
                .fill(clozes, DEPTH)?
                .into_iter()
                .map(|filled| filled.answers)
                .collect())
        })?;
        let mut seconds = Vec::new();
        for cloze in clozes.iter().step_by(TIMED) {
            let start = Instant::now();
            system.fill(&[*cloze], 1)?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        seconds.sort_by(f64::total_cmp);
        Ok((self.judge(&answers)?, seconds[seconds.len() / 2]))
    }

    fn judge(&self, answers: &[Vec<Answer>]) -> Result<Vec<Recalled>> {
        let (questions, embedder) = (
            &self.tasks.questions,
            self.bert(&self.study.models.embedder)?,
        );
        let firsts = answers
            .iter()
            .map(|answers| answers.first().map_or("", |first| first.text.as_str()));
        let texts: Vec<&str> = questions
            .iter()
            .map(|question| question.answer.as_str())
            .chain(firsts)
            .collect();
        let vectors = embedder.embed(&texts)?;
        let judged = questions
            .iter()
            .zip(answers)
            .enumerate()
            .map(|(at, (question, answers))| {
                Ok(Recalled {
                    answer: texts[questions.len() + at].to_owned(),
                    confidence: answers
                        .first()
                        .map_or(0.0, |first| first.probability.clamp(0.0, 1.0).into()),
                    rank: question.rank(&answers[..answers.len().min(DEPTH)]),
                    cosine: metrics::cosine(
                        &vectors.row(at).to_vec(),
                        &vectors.row(questions.len() + at).to_vec(),
                    )?,
                })
            });
        judged.collect()
    }

    fn masked_words(&self, name: &str, system: (&Recipe, &Trained)) -> Result<Vec<f64>> {
        let (stage, blanks) = (format!("{name}: masked words"), &self.tasks.blanks);
        let done = self.task(
            system,
            "masked words",
            Library::Training,
            blanks,
            |system| {
                self.in_batches(&stage, blanks, |blanks| {
                    let answers: Vec<[&str; 1]> =
                        blanks.iter().map(|blank| [blank.answer.as_str()]).collect();
                    let clozes: Vec<Cloze<'_>> = blanks
                        .iter()
                        .zip(&answers)
                        .map(|(blank, answer)| Cloze::new(&blank.text).with_candidates(answer))
                        .collect();
                    Ok(system
                        .fill(&clozes, 0)?
                        .iter()
                        .flat_map(|filled| &filled.candidates)
                        .map(|score| f64::from(score.log_probability))
                        .collect())
                })
            },
        )?;
        Ok(done.value)
    }

    fn follows(&self, name: &str, system: (&Recipe, &Trained)) -> Result<Vec<[f64; 3]>> {
        let (stage, sequels) = (format!("{name}: next sentences"), &self.tasks.sequels);
        let done = self.task(
            system,
            "next sentences",
            Library::Training,
            sequels,
            |system| {
                self.in_batches(&stage, sequels, |sequels| {
                    let pairs: Vec<Pair<'_>> = sequels
                        .iter()
                        .flat_map(|sequel| {
                            sequel
                                .seconds
                                .iter()
                                .map(|second| Pair::new(&sequel.first, second))
                        })
                        .collect();
                    Ok(system
                        .follows(&pairs)?
                        .as_chunks::<3>()
                        .0
                        .iter()
                        .map(|three| three.map(f64::from))
                        .collect())
                })
            },
        )?;
        Ok(done.value)
    }
}
