//! The model, in either design.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use kelm_bert::network::Request;
use kelm_bert::{Bert, Options};
use kelm_lm::ndarray::Array2;
use kelm_lm::{Cloze, Embedder, Filled, MaskFiller, Model, NextSentence, Pair, PairClassifier};
use xxhash_rust::xxh3::Xxh3;

use crate::checkpoint::{FILE, Manifest};
use crate::kar::Kar;
use crate::mentions::{Linked, mentions};
use crate::recall::{Attention, Memory, Recall};
use crate::text::Vocabulary;
use crate::{
    AttendedFact, Error, KnowledgeBase, Link, LinkScores, LinkedText, Prediction, Result, Source,
};

#[expect(clippy::large_enum_variant, reason = "there is one for each model")]
enum Design {
    Facts(Recall),
    Kar(Arc<Kar>),
}

/// A cloze as the encoder read it, and what its blank attended to.
type Seen = (Request, Attention);

/// A BERT with knowledge bases. It implements the traits of a [`Bert`], and threads can share it.
pub struct KnowBert {
    bert: Arc<Bert>,
    vocabulary: Arc<Vocabulary>,
    design: Design,
    identity: OnceLock<String>,
}

impl KnowBert {
    pub(crate) fn with_recall(
        bert: Arc<Bert>,
        vocabulary: Arc<Vocabulary>,
        recall: Recall,
    ) -> Self {
        Self {
            bert,
            vocabulary,
            design: Design::Facts(recall),
            identity: OnceLock::new(),
        }
    }

    /// Whether a folder holds a KnowBERT.
    pub fn is_checkpoint(folder: impl AsRef<Path>) -> bool {
        folder.as_ref().join(FILE).is_file()
    }

    /// Loads a checkpoint with one knowledge base, which need not be the one it was trained with.
    pub fn load(
        folder: impl AsRef<Path>,
        base: Arc<dyn KnowledgeBase>,
        options: &Options,
    ) -> Result<Self> {
        Self::load_with(folder, &[Source::new(base)], options)
    }

    /// Loads a checkpoint with a source for each of its blocks, in their order.
    pub fn load_with(
        folder: impl AsRef<Path>,
        sources: &[Source],
        options: &Options,
    ) -> Result<Self> {
        let folder = folder.as_ref();
        match (Manifest::read(folder)?, sources) {
            (Manifest::Facts { bert, .. }, [source]) => {
                Self::over(Bert::load(bert, options)?, folder, source.base.clone())
            }
            (Manifest::Facts { .. }, _) => Err(Error::Invalid(format!(
                "{} reads one knowledge base, and {} were given",
                folder.display(),
                sources.len()
            ))),
            (Manifest::Kar { blocks }, _) => {
                let bert = Bert::load(folder, options)?;
                let kar = Arc::new(Kar::load(
                    bert.checkpoint(),
                    blocks,
                    sources,
                    options.device.resolve()?,
                )?);
                Ok(Self {
                    vocabulary: kar.vocabulary.clone(),
                    bert: Arc::new(bert.with_insert(kar.clone())),
                    design: Design::Kar(kar),
                    identity: OnceLock::new(),
                })
            }
        }
    }

    /// Puts a checkpoint of the default design over a BERT that is already loaded, or has moved.
    pub fn over(
        bert: impl Into<Arc<Bert>>,
        folder: impl AsRef<Path>,
        base: Arc<dyn KnowledgeBase>,
    ) -> Result<Self> {
        let (bert, folder): (Arc<Bert>, _) = (bert.into(), folder.as_ref());
        let checkpoint = bert.checkpoint();
        let other = |trained_on| Error::OtherBert {
            folder: folder.to_owned(),
            trained_on,
            given: checkpoint.files.name().to_owned(),
        };
        let gate = match Manifest::read(folder)? {
            Manifest::Facts { gate, identity, .. } if identity == bert.identity() => gate,
            Manifest::Facts { bert, .. } => return Err(other(bert)),
            Manifest::Kar { .. } => return Err(other("a BERT of its own".to_owned())),
        };
        let vocabulary = Arc::new(Vocabulary::new(&checkpoint.tokenizer, &checkpoint.config)?);
        let memory = Memory::new(base, &bert, &vocabulary, None)?;
        Ok(Self::with_recall(bert, vocabulary, Recall { memory, gate }))
    }

    /// The same model of the default design with other knowledge, such as an edited graph. The two
    /// share their BERT.
    pub fn reading(&self, base: Arc<dyn KnowledgeBase>) -> Result<Self> {
        let Recall { memory, gate } = self.recall("load it again with the new base")?;
        let memory = Memory::new(base, &self.bert, &self.vocabulary, Some(memory))?;
        Ok(Self::with_recall(
            self.bert.clone(),
            self.vocabulary.clone(),
            Recall {
                memory,
                gate: gate.clone(),
            },
        ))
    }

    /// Writes a model of the default design: a few kilobytes, which name its BERT and hold no fact.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let (folder, files) = (folder.as_ref(), &self.bert.checkpoint().files);
        if Self::is_checkpoint(folder) && folder.join("model.safetensors").exists() {
            return Err(Error::Invalid(format!(
                "{} holds a model with Peters' block; choose another folder",
                folder.display()
            )));
        }
        let place = files.folder().and_then(|folder| folder.canonicalize().ok());
        let manifest = Manifest::Facts {
            bert: place.map_or_else(
                || files.name().to_owned(),
                |place| place.display().to_string(),
            ),
            identity: self.bert.identity().to_owned(),
            gate: self.recall("training has saved it")?.gate.clone(),
        };
        Ok(kelm_io::write_atomic(folder.join(FILE), |out| {
            out.write_all(manifest.text().as_bytes())
        })?)
    }

    fn recall(&self, advice: &str) -> Result<&Recall> {
        match &self.design {
            Design::Facts(recall) => Ok(recall),
            Design::Kar(_) => Err(Error::Invalid(format!(
                "this model has Peters' block; {advice}"
            ))),
        }
    }

    /// Whether it has Peters' blocks, and not the default design.
    pub fn has_blocks(&self) -> bool {
        matches!(self.design, Design::Kar(_))
    }

    /// The BERT underneath, with Peters' blocks in it if the model has them.
    pub fn bert(&self) -> &Arc<Bert> {
        &self.bert
    }

    /// Like [`fill`](MaskFiller::fill), with the entities that were linked and the facts that were attended to.
    pub fn predict(&self, clozes: &[Cloze<'_>], top: usize) -> Result<Vec<Prediction>> {
        let clozes: Vec<Cloze<'_>> = clozes
            .iter()
            .map(|cloze| cloze.with_candidates(&[]))
            .collect();
        let (filled, seen) = self.fill_and_see(&clozes, top.max(1))?;
        let mut links = self
            .links(
                &seen
                    .iter()
                    .map(|(request, _)| request.clone())
                    .collect::<Vec<_>>(),
            )?
            .into_iter();
        let predictions = filled
            .into_iter()
            .zip(seen)
            .map(|(filled, (_, attention))| {
                let mut prediction = Prediction {
                    answers: filled.answers,
                    gate: attention.gate,
                    entities: links.next().unwrap_or_default(),
                    ..Prediction::default()
                };
                let Design::Facts(recall) = &self.design else {
                    return prediction;
                };
                let (facts, mut support) = (recall.memory.base.facts(), 0.0);
                for slot in &attention.slots {
                    let fact = &facts[slot.fact as usize];
                    support +=
                        if slot.pieces.first() == attention.answers.first() && !fact.is_qualified {
                            slot.weight
                        } else {
                            0.0
                        };
                    match prediction
                        .facts
                        .iter_mut()
                        .find(|known| known.fact == *fact)
                    {
                        Some(known) => known.weight += slot.weight,
                        None => prediction.facts.push(AttendedFact {
                            fact: fact.clone(),
                            weight: slot.weight,
                        }),
                    }
                }
                prediction.facts.retain(|fact| fact.weight >= 0.01);
                prediction
                    .facts
                    .sort_by(|a, b| b.weight.total_cmp(&a.weight));
                Prediction {
                    supported: support > 0.5,
                    ..prediction
                }
            });
        Ok(predictions.collect())
    }

    /// The entities that each text mentions, or with WordNet the senses of its words.
    pub fn link(&self, texts: &[&str]) -> Result<Vec<Vec<Link>>> {
        let tokenizer = &self.bert.checkpoint().tokenizer;
        let request = |text: &&str| match tokenizer.sequence(&tokenizer.pieces(text)?, None) {
            sequence if sequence.ids.len() > self.window() => {
                Err(kelm_lm::Error::too_long(text, sequence.ids.len(), self.window()).into())
            }
            sequence => Ok(Request::new(sequence, 0..1)),
        };
        self.links(&texts.iter().map(request).collect::<Result<Vec<_>>>()?)
    }

    /// How the linker of one block, from 0, does on labelled texts.
    pub fn score_links(&self, block: usize, texts: &[LinkedText]) -> Result<LinkScores> {
        match &self.design {
            Design::Kar(kar) => kar.score_labelled(&self.bert, block, texts),
            Design::Facts(_) => Err(Error::Invalid(
                "the default design has no trained linker; train Peters' block".into(),
            )),
        }
    }

    fn links(&self, requests: &[Request]) -> Result<Vec<Vec<Link>>> {
        let found: Vec<Vec<Linked<'_>>> = match &self.design {
            Design::Kar(kar) => kar.links(&self.bert, requests)?,
            Design::Facts(Recall { memory, .. }) => {
                let by_prior = |request: &Request| {
                    let found =
                        mentions(&*memory.base, &self.vocabulary.words(&request.sequence.ids))
                            .into_iter();
                    found
                        .map(|mention| {
                            (
                                mention.pieces,
                                &memory.base.entities()[mention.candidates[0].entity as usize],
                                mention.candidates[0].prior,
                            )
                        })
                        .collect()
                };
                requests.iter().map(by_prior).collect()
            }
        };
        let spelled = requests.iter().zip(found).map(|(request, links)| {
            let link = |(pieces, entity, probability): Linked<'_>| {
                let text = self.spell(&request.sequence.ids[pieces.clone()])?;
                Ok(Link {
                    text,
                    pieces,
                    key: entity.key.clone(),
                    name: entity.name.clone(),
                    probability,
                })
            };
            links.into_iter().map(link).collect()
        });
        spelled.collect()
    }

    fn spell(&self, pieces: &[u32]) -> Result<String> {
        let text = self
            .bert
            .checkpoint()
            .tokenizer
            .inner()
            .decode(pieces, false);
        Ok(text.map_err(kelm_bert::Error::Tokenizer)?.trim().to_owned())
    }

    /// Also returns, for each cloze that asks for answers, its request and its attention.
    fn fill_and_see(&self, clozes: &[Cloze<'_>], top: usize) -> Result<(Vec<Filled>, Vec<Seen>)> {
        let mut seen = Vec::new();
        let mut filled = self.bert.fill_by(clozes, top, |requests| {
            let (replies, attention): (Vec<_>, Vec<_>) = match &self.design {
                Design::Facts(recall) => recall
                    .rank(&self.bert, &self.vocabulary, requests, top)?
                    .into_iter()
                    .unzip(),
                Design::Kar(_) => (
                    self.bert.rank(requests, top)?,
                    vec![Attention::default(); requests.len()],
                ),
            };
            seen.extend(
                requests
                    .iter()
                    .cloned()
                    .zip(attention)
                    .filter(|(request, _)| top > 0 && request.picks.len() == 1),
            );
            Ok(replies)
        })?;
        // A piece that was copied from the start of a word stands for that word.
        for (filled, (_, attention)) in filled.iter_mut().zip(&seen) {
            for (answer, piece) in filled.answers.iter_mut().zip(&attention.answers) {
                let heaviest = attention
                    .slots
                    .iter()
                    .find(|slot| slot.pieces.first() == Some(piece));
                if let Some(slot) = heaviest
                    .filter(|slot| slot.pieces.len() > 1 && slot.weight > answer.probability / 4.0)
                {
                    answer.text = self.spell(&slot.pieces)?;
                }
            }
        }
        Ok((filled, seen))
    }
}

impl Model for KnowBert {
    fn identity(&self) -> &str {
        let Design::Facts(Recall { memory, gate }) = &self.design else {
            return self.bert.identity();
        };
        self.identity.get_or_init(|| {
            let mut hasher = Xxh3::new();
            hasher.update(serde_json::json!(gate).to_string().as_bytes());
            for fact in memory.base.facts() {
                hasher.update(format!("{}{:?}", fact.text, fact.entities).as_bytes());
            }
            format!("{}+facts-{:016x}", self.bert.identity(), hasher.digest())
        })
    }

    fn window(&self) -> usize {
        self.bert.window()
    }

    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        self.bert.count_pieces(text)
    }

    fn special_pieces(&self) -> usize {
        self.bert.special_pieces()
    }
}

impl MaskFiller for KnowBert {
    fn fill(&self, clozes: &[Cloze<'_>], top: usize) -> kelm_lm::Result<Vec<Filled>> {
        Ok(self.fill_and_see(clozes, top)?.0)
    }
}

impl Embedder for KnowBert {
    fn embed(&self, texts: &[&str]) -> kelm_lm::Result<Array2<f32>> {
        self.bert.embed(texts)
    }
}

impl NextSentence for KnowBert {
    fn follows(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Vec<f32>> {
        self.bert.follows(pairs)
    }
}

impl PairClassifier for KnowBert {
    fn labels(&self) -> &[String] {
        self.bert.labels()
    }

    fn classify(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Array2<f32>> {
        self.bert.classify(pairs)
    }
}

impl fmt::Debug for KnowBert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KnowBert")
            .field("bert", &self.bert)
            .finish_non_exhaustive()
    }
}
