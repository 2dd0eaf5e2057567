//! The paper's stages: each linker alone, then masked words and next sentences with linking between.

use std::path::Path;

use kelm_bert::network::HeadKind;
use kelm_bert::tch::Tensor;
use kelm_bert::train::{
    Adaptation, Group, HeadTask, History, Random, Settings, Split, Task, Trainable, Trainer,
    sentences,
};
use kelm_io::Progress;
use kg_build::Document;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::labelled::{self, LabelledSequence};
use super::task::KarTask;
use super::{Block, Site, Source, check, equations, word_vectors_name};
use crate::checkpoint::{FILE, Manifest};
use crate::text::{Vocabulary, principal, word_table};
use crate::{Error, LinkedText, Result};

const MOST_HELD_OUT: usize = 200;

/// How much of the model learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// The layers below the first block are frozen, and their output is cached.
    #[default]
    Frozen,
    /// Every layer learns, as in the paper. This wants a GPU.
    Full,
}

/// How to train Peters' blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KarTraining {
    /// One for each knowledge base, the lowest first. Default one of width 300 after layer 10.
    pub blocks: Vec<Block>,
    /// How much of the model learns in the second stage.
    pub schedule: Schedule,
    /// The most labelled sequences for each linker. By default all.
    pub linker_examples: Option<usize>,
    /// Times that each linker goes through them. Default 3; the paper has 10 and 5.
    pub linker_epochs: usize,
    /// Steps of the second stage. Default 200; the paper has 240,000 to 500,000.
    pub steps: usize,
    /// Sequences in a step. Default 16; the paper has 32.
    pub batch_size: usize,
    /// The seed of everything random.
    pub seed: u64,
}

impl Default for KarTraining {
    fn default() -> Self {
        Self {
            blocks: vec![Block {
                layer: 10,
                width: 300,
            }],
            schedule: Schedule::Frozen,
            linker_examples: None,
            linker_epochs: 3,
            steps: 200,
            batch_size: 16,
            seed: 0,
        }
    }
}

impl KarTraining {
    /// Trains `model` with a source and labelled texts for each block, and leaves the checkpoint in
    /// `folder`, with each linker's own stage in a folder inside it. The same call again resumes.
    ///
    /// Returns the history of each linker, and then that of the second stage.
    pub fn train(
        &self,
        mut model: Trainable,
        sources: &[(Source, Vec<LinkedText>)],
        corpus: &[Document],
        folder: impl AsRef<Path>,
        progress: &Progress,
    ) -> Result<Vec<History>> {
        let (folder, config) = (folder.as_ref(), model.config().clone());
        check(&self.blocks, sources.len(), &config)?;
        let vocabulary = Vocabulary::new(model.tokenizer(), &config)?;
        let documents: Vec<Vec<String>> = corpus
            .iter()
            .map(|document| sentences(&document.text))
            .collect();
        let heads = [HeadKind::MaskedWord, HeadKind::NextSentence]
            .into_iter()
            .take(1 + usize::from(model.has_trained_head(HeadKind::NextSentence)))
            .collect();
        // Validation reads no more than a tenth of what training does.
        let characters = corpus
            .iter()
            .map(|document| document.text.len())
            .sum::<usize>()
            .max(1);
        let validation_share =
            (50.0 * (self.steps * self.batch_size) as f64 / characters as f64).min(0.1);
        let language = HeadTask::adaptation(
            &mut model,
            &documents,
            None,
            &Adaptation {
                validation_share,
                seed: self.seed,
                ..Adaptation::default()
            },
        )?;
        let (mut sites, mut examples) = (Vec::new(), Vec::new());
        for (index, (block, (source, texts))) in self.blocks.iter().zip(sources).enumerate() {
            let site = self.add_block(&mut model, index, block, source)?;
            examples.push(self.examples(&site, texts, &model, &vocabulary)?);
            sites.push(site);
        }
        model.attach(
            FILE,
            Manifest::Kar {
                blocks: self.blocks.clone(),
            }
            .text(),
        );

        let base = Settings {
            batch_size: self.batch_size,
            seed: self.seed,
            ..Settings::default()
        };
        let mut histories = Vec::new();
        for (index, (site, examples)) in sites.iter().zip(&examples).enumerate() {
            let linked = examples
                .each_ref()
                .map(|part| part.iter().map(|example| (0, example)).collect());
            let task = KarTask {
                sites: vec![site],
                vocabulary: &vocabulary,
                language: None,
                linked,
            };
            let settings = Settings {
                epochs: self.linker_epochs,
                rate: 1e-3,
                groups: vec![
                    Group::new(format!("{}.linker", site.prefix), 1e-3),
                    Group::new("", 0.0),
                ],
                frozen_layers: site.block.layer,
                ..base.clone()
            };
            let mut trainer = Trainer::new(model, task, settings)?;
            histories.push(trainer.run(folder.join(format!("linker-{index}")), progress)?);
            model = trainer.into_model();
            start_as_inverse(&mut model, &site.prefix)?;
        }

        // A fifth of the examples are for linking.
        let linked = [Split::Training, Split::Validation].map(|split| {
            let each = (language.count(split) / (4 * sites.len())).max(1);
            examples
                .iter()
                .enumerate()
                .flat_map(|(site, parts)| {
                    parts[split as usize]
                        .iter()
                        .take(each)
                        .map(move |example| (site, example))
                })
                .collect()
        });
        let task = KarTask {
            sites: sites.iter().collect(),
            vocabulary: &vocabulary,
            language: Some((language, heads)),
            linked,
        };
        let settings = self.joint_settings(&model, base);
        let mut trainer = Trainer::new(model, task, settings)?;
        histories.push(trainer.run(folder, progress)?);
        Ok(histories)
    }

    /// The paper's rates: 1e-4 for the blocks, 5e-5 for the layers above the first, and 2e-5 for the rest.
    fn joint_settings(&self, model: &Trainable, base: Settings) -> Settings {
        let (names, lowest) = (model.parameters().0.keys(), self.blocks[0].layer);
        let mut groups: Vec<Group> = names
            .clone()
            .filter(|name| name.ends_with(".word_vectors"))
            .map(|name| Group::new(name, 0.0))
            .collect();
        groups.push(Group::new("knowledge", 1e-4));
        for layer in lowest..model.config().layers {
            let part = format!(".layer.{layer}.");
            groups.extend(
                names.clone().find_map(|name| {
                    Some(Group::new(&name[..name.find(&part)? + part.len()], 5e-5))
                }),
            );
        }
        let is_frozen = self.schedule == Schedule::Frozen;
        Settings {
            steps: Some(self.steps),
            rate: 2e-5,
            groups,
            warm_up: if is_frozen { base.warm_up } else { 0.025 },
            frozen_layers: if is_frozen { lowest } else { 0 },
            ..base
        }
    }

    fn add_block(
        &self,
        model: &mut Trainable,
        index: usize,
        block: &Block,
        source: &Source,
    ) -> Result<Site> {
        let config = model.config().clone();
        let embeddings = model
            .parameters()
            .get(&word_table(&config), &[config.vocabulary, config.hidden])?;
        let words = source
            .vectors
            .is_none()
            .then(|| Ok::<_, Error>(principal(embeddings)?.f_narrow(1, 0, block.width as i64)?))
            .transpose()?;
        let site = Site::new(
            index,
            block.clone(),
            source,
            model.tokenizer(),
            words.as_ref(),
        )?;
        if let Some(words) = words {
            model.insert(&word_vectors_name(index), &words)?;
        }
        for (name, shape) in equations::shapes(&site.prefix, block, config.hidden) {
            model.initialise(&name, &shape, self.seed)?;
        }
        if source.base.has_null() {
            start_from_prior(model, &site.prefix)?;
        }
        Ok(site)
    }

    /// The labelled sequences to train on, and those to validate on.
    fn examples(
        &self,
        site: &Site,
        texts: &[LinkedText],
        model: &Trainable,
        vocabulary: &Vocabulary,
    ) -> Result<[Vec<LabelledSequence>; 2]> {
        let mut texts: Vec<&LinkedText> = texts.iter().collect();
        texts.shuffle(&mut Random::seed_from_u64(self.seed));
        let (tokenizer, window, most) = (
            model.tokenizer(),
            model.config().window(),
            self.linker_examples.unwrap_or(usize::MAX),
        );
        let parts = texts
            .par_iter()
            .take(most)
            .map(|text| labelled::sequences(text, &*site.base, tokenizer, vocabulary, window));
        let parts: Vec<Vec<LabelledSequence>> = parts.collect::<Result<_>>()?;
        let mut examples: Vec<LabelledSequence> = parts
            .into_iter()
            .flatten()
            .filter(|part| {
                part.labels
                    .iter()
                    .any(|&(_, span)| part.spans[span].gold.is_some())
            })
            .take(most)
            .collect();
        if examples.is_empty() {
            return Err(Error::Invalid(format!(
                "no labelled mention is a name in the knowledge base of layer {}; give texts that were labelled with it",
                site.block.layer
            )));
        }
        let held_out =
            examples.split_off(examples.len() - (examples.len() / 10).min(MOST_HELD_OUT));
        Ok([examples, held_out])
    }
}

/// Makes a candidate's first score rise with its prior, to 0 for a sure one. A small wiki has too
/// few ambiguous links to teach that.
fn start_from_prior(model: &mut Trainable, prefix: &str) -> Result<()> {
    let starts: [(&str, &[i64], f64); 3] = [
        ("in.weight", &[0, 1], 2.0),
        ("out.weight", &[0, 0], 2.0),
        ("out.bias", &[0], -4.0),
    ];
    for (part, place, value) in starts {
        let name = format!("{prefix}.linker.prior_{part}");
        let tensor = tensor(model, &name)?.f_detach_copy()?;
        let _ = place
            .iter()
            .try_fold(tensor.shallow_clone(), |part, &at| part.f_get(at))?
            .f_fill_(value)?;
        model.insert(&name, &tensor)?;
    }
    Ok(())
}

fn tensor<'m>(model: &'m Trainable, name: &str) -> Result<&'m Tensor> {
    let found = model.parameters().0.get(name);
    Ok(found.ok_or_else(|| kelm_bert::Error::MissingTensor {
        name: name.to_owned(),
    })?)
}

/// Sets the projection back to the pseudo-inverse of the trained projection down.
fn start_as_inverse(model: &mut Trainable, prefix: &str) -> Result<()> {
    let name = |part: &str| format!("{prefix}.{part}");
    let trained = |part: &str| tensor(model, &name(part));
    let inverse = trained("linker.down.weight")?
        .f_detach()?
        .f_pinverse(1e-6)?;
    let bias = inverse.f_mv(trained("linker.down.bias")?)?.f_neg()?;
    model.insert(&name("reader.up.weight"), &inverse)?;
    Ok(model.insert(&name("reader.up.bias"), &bias)?)
}
