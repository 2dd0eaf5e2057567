//! The block of Peters et al. 2019: link mentions to entity vectors, and let every word read them.

mod equations;
mod labelled;
mod scores;
mod spans;
mod task;
#[cfg(test)]
mod tests;
mod training;
mod vectors;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kelm_bert::Bert;
use kelm_bert::ndarray::Array2;
use kelm_bert::network::{Batch, Checkpoint, Config, Insert, Request, Tokenizer, to_vec};
use kelm_bert::tch::{self, Device, Tensor};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use equations::Equations;
pub use scores::LinkScores;
use spans::{Span, SpanBatch};
pub use training::{KarTraining, Schedule};

use crate::mentions::Linked;
use crate::text::Vocabulary;
use crate::{Error, KnowledgeBase, Result};

/// Sequences whose links are worked out together.
const LINKED_AT_ONCE: usize = 32;

/// Where one knowledge base enters the encoder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    /// The layers below it. The paper has 10 for Wikipedia, and 11 for WordNet above that.
    pub layer: usize,
    /// The width of its entity vectors, a multiple of 4. The paper has 300 and 200.
    pub width: usize,
}

/// A knowledge base, and where its entity vectors come from.
#[derive(Clone)]
pub struct Source {
    /// The base.
    pub base: Arc<dyn KnowledgeBase>,
    /// A file in word2vec's format. Without one, the vectors are computed from the descriptions.
    pub vectors: Option<PathBuf>,
}

impl Source {
    /// A base whose vectors are computed.
    pub fn new(base: Arc<dyn KnowledgeBase>) -> Self {
        Self {
            base,
            vectors: None,
        }
    }
}

/// A block with its base, ready to run.
struct Site {
    block: Block,
    prefix: String,
    base: Arc<dyn KnowledgeBase>,
    table: Array2<f32>,
}

fn prefix(index: usize) -> String {
    format!("knowledge.{index}")
}

/// The frozen tensor from which a block's entity vectors are computed. A block that reads them from
/// a file has none.
fn word_vectors_name(index: usize) -> String {
    format!("{}.word_vectors", prefix(index))
}

fn check(blocks: &[Block], sources: usize, config: &Config) -> Result<()> {
    let fault = if blocks.is_empty() || blocks.len() != sources {
        format!(
            "the model has {} blocks and was given {sources} knowledge bases; give one for each",
            blocks.len()
        )
    } else if !blocks.is_sorted_by(|a, b| a.layer < b.layer)
        || blocks
            .iter()
            .any(|block| !(1..=config.layers).contains(&block.layer))
    {
        format!(
            "the blocks' layers must rise, from 1 to the model's {}",
            config.layers
        )
    } else if blocks.iter().any(|block| {
        !(1..=config.hidden).contains(&block.width) || !block.width.is_multiple_of(equations::HEADS)
    }) {
        format!(
            "a block's width must be a multiple of 4, up to the model's {}",
            config.hidden
        )
    } else {
        return Ok(());
    };
    Err(Error::Invalid(fault))
}

impl Site {
    fn new(
        index: usize,
        block: Block,
        source: &Source,
        tokenizer: &Tokenizer,
        word_vectors: Option<&Tensor>,
    ) -> Result<Self> {
        if source.base.entities().is_empty() {
            return Err(Error::Empty { what: "entities" });
        }
        let table = match (&source.vectors, word_vectors) {
            (Some(file), None) => vectors::read(file, &*source.base, block.width)?,
            (None, Some(words)) => vectors::described(&*source.base, tokenizer, words)?,
            (Some(_), _) => {
                return Err(Error::Invalid(format!(
                    "block {index} was trained on computed vectors; give it no file"
                )));
            }
            (None, _) => {
                return Err(Error::Invalid(format!(
                    "block {index} was trained on a file of vectors; give that file"
                )));
            }
        };
        Ok(Self {
            block,
            prefix: prefix(index),
            base: source.base.clone(),
            table,
        })
    }

    fn equations<'a>(
        &'a self,
        tensors: &'a BTreeMap<String, Tensor>,
        dropout: &'a dyn Fn(Tensor) -> kelm_bert::Result<Tensor>,
    ) -> Equations<'a> {
        Equations {
            tensors,
            prefix: &self.prefix,
            has_null: self.base.has_null(),
            dropout,
        }
    }
}

/// The blocks of a checkpoint, between the layers of its BERT.
pub(crate) struct Kar {
    pub vocabulary: Arc<Vocabulary>,
    sites: Vec<Site>,
    layers: Vec<usize>,
    tensors: Mutex<BTreeMap<String, Tensor>>,
    device: Device,
    identity: String,
}

impl Kar {
    pub fn load(
        checkpoint: &Checkpoint,
        blocks: Vec<Block>,
        sources: &[Source],
        device: Device,
    ) -> Result<Self> {
        let Checkpoint {
            config,
            tokenizer,
            weights,
            ..
        } = checkpoint;
        check(&blocks, sources.len(), config)?;
        let (mut tensors, mut sites, mut hasher) = (BTreeMap::new(), Vec::new(), Xxh3::new());
        for (index, (block, source)) in blocks.into_iter().zip(sources).enumerate() {
            for (name, shape) in equations::shapes(&prefix(index), &block, config.hidden) {
                weights.check(&name, &shape)?;
                tensors.insert(name.clone(), weights.tensor(&name)?.f_to_device(device)?);
            }
            let words = weights
                .contains(&word_vectors_name(index))
                .then(|| weights.tensor(&word_vectors_name(index)));
            sites.push(Site::new(
                index,
                block,
                source,
                tokenizer,
                words.transpose()?.as_ref(),
            )?);
            // Computed vectors differ in their last bits between machines, and descriptions do not.
            source.base.entities().iter().for_each(|entity| {
                hasher.update(format!("{}{}", entity.key, entity.description).as_bytes())
            });
            sites[index]
                .table
                .iter()
                .filter(|_| source.vectors.is_some())
                .for_each(|value| hasher.update(&value.to_le_bytes()));
        }
        Ok(Self {
            vocabulary: Arc::new(Vocabulary::new(tokenizer, config)?),
            layers: sites.iter().map(|site| site.block.layer).collect(),
            sites,
            tensors: Mutex::new(tensors),
            device,
            identity: format!("{:016x}", hasher.digest()),
        })
    }

    /// Handles to the tensors for one thread, so that passes do not wait for each other.
    fn tensors(&self) -> BTreeMap<String, Tensor> {
        let shared = self.tensors.lock().unwrap_or_else(PoisonError::into_inner);
        shared
            .iter()
            .map(|(name, tensor)| (name.clone(), tensor.shallow_clone()))
            .collect()
    }

    fn spans(&self, site: &Site, ids: &[u32]) -> Vec<Span> {
        spans::spans(&*site.base, &self.vocabulary.words(ids))
    }

    /// For each input and span, the linker's score of each candidate.
    fn scores(
        &self,
        bert: &Bert,
        site: &Site,
        inputs: &[(Request, Vec<Span>)],
    ) -> Result<Vec<Vec<Vec<f32>>>> {
        let (_no_gradients, tensors, mut found) =
            (tch::no_grad_guard(), self.tensors(), Vec::new());
        for inputs in inputs.chunks(LINKED_AT_ONCE) {
            let whole = |(request, _): &(Request, _)| {
                Request::new(request.sequence.clone(), 0..request.sequence.ids.len())
            };
            let requests: Vec<Request> = inputs.iter().map(whole).collect();
            let lengths: Vec<usize> = requests.iter().map(|request| request.picks.len()).collect();
            let spans: Vec<&[Span]> = inputs.iter().map(|(_, spans)| &spans[..]).collect();
            let (mut scores, mut width) = (Vec::new(), 1);
            if let Some(batch) = SpanBatch::new(&lengths, &spans, &site.table, self.device)? {
                let states: Vec<f32> = bert
                    .states(&requests, site.block.layer)?
                    .into_iter()
                    .flat_map(|reply| reply.values)
                    .collect();
                let hidden = Tensor::f_from_slice(&states)?
                    .f_view([-1, bert.checkpoint().config.hidden as i64])?
                    .f_to_device(self.device)?;
                let linking = site.equations(&tensors, &Ok).link(&hidden, &batch)?;
                (scores, width) = (to_vec(&linking.scores)?, linking.scores.size2()?.1 as usize);
            }
            let mut rows = scores.chunks(width);
            found.extend(spans.iter().map(|spans| {
                spans
                    .iter()
                    .zip(rows.by_ref())
                    .map(|(span, row)| row[..span.mention.candidates.len()].to_vec())
                    .collect()
            }));
        }
        Ok(found)
    }

    /// For each input, the spans that are linked, each with its entity and that one's probability.
    pub fn links(&self, bert: &Bert, requests: &[Request]) -> Result<Vec<Vec<Linked<'_>>>> {
        let mut found = vec![Vec::new(); requests.len()];
        for site in &self.sites {
            let inputs: Vec<_> = requests
                .iter()
                .map(|request| (request.clone(), self.spans(site, &request.sequence.ids)))
                .collect();
            for ((links, (_, spans)), scores) in found
                .iter_mut()
                .zip(&inputs)
                .zip(self.scores(bert, site, &inputs)?)
            {
                for (Span { mention, .. }, scores) in spans.iter().zip(scores) {
                    let Some(best) = site.choice(&scores) else {
                        continue;
                    };
                    let total: f32 = scores
                        .iter()
                        .map(|score| (score - scores[best]).exp())
                        .sum();
                    links.push((
                        mention.pieces.clone(),
                        &site.base.entities()[mention.candidates[best].entity as usize],
                        1.0 / total,
                    ));
                }
            }
        }
        Ok(found)
    }
}

impl Site {
    /// The candidate that the linker picks, unless it picks NULL.
    fn choice(&self, scores: &[f32]) -> Option<usize> {
        first_best(scores).filter(|&best| scores[best] >= 0.0 || !self.base.has_null())
    }
}

fn first_best(scores: &[f32]) -> Option<usize> {
    (0..scores.len()).min_by(|&a, &b| scores[b].total_cmp(&scores[a]))
}

impl Insert for Kar {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn layers(&self) -> &[usize] {
        &self.layers
    }

    fn apply(&self, layers: usize, batch: &Batch, hidden: Tensor) -> kelm_bert::Result<Tensor> {
        let Some(site) = self.sites.iter().find(|site| site.block.layer == layers) else {
            return Ok(hidden);
        };
        let spans: Vec<Vec<Span>> = batch
            .spans()
            .map(|rows| self.spans(site, &batch.ids[rows]))
            .collect();
        let spans: Vec<&[Span]> = spans.iter().map(Vec::as_slice).collect();
        let Some(batch) = SpanBatch::new(&batch.lengths, &spans, &site.table, hidden.device())?
        else {
            return Ok(hidden);
        };
        let (_no_gradients, tensors) = (tch::no_grad_guard(), self.tensors());
        let equations = site.equations(&tensors, &Ok);
        Ok(equations.read(&hidden, &batch, &equations.link(&hidden, &batch)?)?)
    }
}
