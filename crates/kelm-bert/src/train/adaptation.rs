//! Documents as masked-word and next-sentence examples.

use std::collections::HashSet;

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::head_task::{held_out, length_limit};
use super::task::random;
use super::{Example, HeadTask, Masking, Random, Target, Trainable};
use crate::network::{HeadKind, Tokenizer};
use crate::{Error, Result};

/// More validation text than this only costs time.
const MOST_HELD_OUT_PIECES: usize = 200_000;
const NEXT_SENTENCE_TERM: usize = 1;

/// How documents become examples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adaptation {
    /// The most pieces in an example; by default 128. Longer text is divided, never cut.
    pub max_length: Option<usize>,
    /// The share of pieces to predict. Default 0.15.
    pub masked_share: f64,
    /// Whether to train the next-sentence head too, if the checkpoint has one. Default true.
    pub next_sentence: bool,
    /// The share of the text to validate on, up to 200,000 pieces, if none is given apart. Default 0.1.
    pub validation_share: f64,
    /// The seed of that choice and of the pairs.
    pub seed: u64,
}

impl Default for Adaptation {
    fn default() -> Self {
        Self {
            max_length: None,
            masked_share: 0.15,
            next_sentence: true,
            validation_share: 0.1,
            seed: 0,
        }
    }
}

/// Splits a text into sentences by Unicode's rules. A blank line ends one, and a single line break does not.
pub fn sentences(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mut sentences = Vec::new();
    for paragraph in lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty())
    {
        sentences.extend(
            paragraph
                .join(" ")
                .split_sentence_bounds()
                .map(|sentence| sentence.trim().to_owned()),
        );
    }
    sentences
}

/// A document's sentences, as pieces.
type Document = Vec<Vec<u32>>;

impl HeadTask {
    /// Adapts a model to `documents`, each a list of sentences, and gives it the heads for that.
    ///
    /// An epoch holds every piece of the training text once. Without `validation`, whole documents
    /// are held out where there are enough, and else the end of one.
    pub fn adaptation<S: AsRef<str> + Sync>(
        model: &mut Trainable,
        documents: &[Vec<S>],
        validation: Option<&[Vec<S>]>,
        options: &Adaptation,
    ) -> Result<Self> {
        let (tokenizer, window) = (model.tokenizer(), model.config().window());
        let length = length_limit(options.max_length.unwrap_or(window.min(128)), window)?;
        let masking = Masking::new(tokenizer, options.masked_share)?;
        let has_pairs = options.next_sentence && model.has_trained_head(HeadKind::NextSentence);
        let room = if has_pairs {
            (length - tokenizer.pair_overhead()) / 2
        } else {
            length - 2
        };

        let mut random = random(options.seed, "adaptation", [0, 0]);
        let mut training = tokenize(tokenizer, documents, room, "train on")?;
        let validation = match validation {
            Some(documents) => tokenize(tokenizer, documents, room, "validate on")?,
            None => hold_out(&mut training, options.validation_share, &mut random)?,
        };
        let [training, validation] = [training, validation].map(|documents| {
            if has_pairs {
                return pairs(tokenizer, &documents, room, &mut random);
            }
            let runs = documents.iter().flat_map(|document| runs(document, room));
            runs.map(|run| Example::new(tokenizer.sequence(&run.concat(), None), Vec::new()))
                .collect()
        });

        let heads = &[HeadKind::MaskedWord, HeadKind::NextSentence][..=usize::from(has_pairs)];
        heads
            .iter()
            .try_for_each(|&head| model.add_head(head, options.seed))?;
        Ok(Self::new(heads.to_vec(), training, validation).with_masking(masking))
    }
}

/// A sentence of over `room` pieces becomes several.
fn tokenize<S: AsRef<str> + Sync>(
    tokenizer: &Tokenizer,
    documents: &[Vec<S>],
    room: usize,
    purpose: &str,
) -> Result<Vec<Document>> {
    let document = |sentences: &Vec<S>| -> Result<Document> {
        // RoBERTa's pieces hold the space before a word.
        let pieces = sentences.par_iter().enumerate().map(|(index, sentence)| {
            match sentence.as_ref().trim() {
                sentence if index == 0 || sentence.is_empty() => tokenizer.pieces(sentence),
                sentence => tokenizer.pieces(&format!(" {sentence}")),
            }
        });
        let pieces: Vec<Vec<u32>> = pieces.collect::<Result<_>>()?;
        let parts = pieces.iter().flat_map(|pieces| {
            pieces.chunks(
                pieces
                    .len()
                    .div_ceil(pieces.len().div_ceil(room).max(1))
                    .max(1),
            )
        });
        Ok(parts.map(<[u32]>::to_vec).collect())
    };
    let mut documents: Vec<Document> = documents.par_iter().map(document).collect::<Result<_>>()?;
    documents.retain(|document| !document.is_empty());
    if documents.is_empty() {
        return Err(Error::Invalid(format!("there is no text to {purpose}")));
    }
    Ok(documents)
}

fn size(sentences: &[Vec<u32>]) -> usize {
    sentences.iter().map(Vec::len).sum()
}

fn hold_out(
    documents: &mut Vec<Document>,
    share: f64,
    random: &mut Random,
) -> Result<Vec<Document>> {
    let wanted = held_out(
        documents.iter().map(|document| size(document)).sum(),
        share,
        MOST_HELD_OUT_PIECES,
    )?;
    documents.shuffle(random);
    // A document that has a copy would be validated on after being trained on.
    let mut seen = HashSet::new();
    let repeated: HashSet<Document> = documents
        .iter()
        .filter(|&document| !seen.insert(document))
        .cloned()
        .collect();
    let (mut taken, mut left) = (0, documents.len());
    let fits = |document: &mut Document| {
        let fits = left > 1
            && taken < wanted
            && 2 * (taken + size(document)) <= 3 * wanted
            && !repeated.contains(document);
        (taken, left) = if fits {
            (taken + size(document), left - 1)
        } else {
            (taken, left)
        };
        fits
    };
    let mut held: Vec<Document> = documents.extract_if(.., fits).collect();
    if let Some(longest) = documents
        .iter_mut()
        .max_by_key(|document| size(document))
        .filter(|_| 2 * taken < wanted)
    {
        let mut kept = longest.len();
        while kept > 1 && taken < wanted {
            kept -= 1;
            taken += longest[kept].len();
        }
        held.push(longest.split_off(kept));
    }
    Ok(held)
}

/// Runs of whole sentences of up to `room` pieces.
fn runs(document: &Document, room: usize) -> Vec<&[Vec<u32>]> {
    super::plan::divide(document, Vec::len, room, usize::MAX)
}

/// Pairs each run with the next, and then lets half of the pairs trade their second parts: some
/// within their document, since a change of topic gives the others away.
fn pairs(
    tokenizer: &Tokenizer,
    documents: &[Document],
    room: usize,
    random: &mut Random,
) -> Vec<Example> {
    let (mut examples, mut pairs) = (Vec::new(), Vec::new());
    for (number, document) in documents.iter().enumerate() {
        for two in runs(document, room).chunks(2) {
            let (first, second) = if let [first, second] = *two {
                (first, second)
            } else {
                two[0].split_at(two[0].len() / 2)
            };
            if first.is_empty() {
                examples.push(Example::new(
                    tokenizer.sequence(&second.concat(), None),
                    Vec::new(),
                ));
            } else {
                pairs.push((number, first.concat(), second.concat()));
            }
        }
    }
    let mut order: Vec<usize> = (0..pairs.len()).collect();
    order.shuffle(random);
    let (near, far) = order[..pairs.len() / 2].split_at_mut(pairs.len() / 4);
    near.sort_by_key(|&index| pairs[index].0);
    let (mut circles, lone): (Vec<&[usize]>, Vec<_>) = near
        .chunk_by(|&a, &b| pairs[a].0 == pairs[b].0)
        .partition(|circle| circle.len() > 1);
    let far = [far, &lone.concat()[..]].concat();
    circles.push(&far);

    let mut source: Vec<usize> = (0..pairs.len()).collect();
    for circle in circles {
        for (place, &index) in circle.iter().enumerate() {
            source[index] = circle[(place + 1) % circle.len()];
        }
    }
    examples.extend(pairs.iter().zip(source).map(|((_, first, own), source)| {
        let second = &pairs[source].2;
        // BERT's class 0 means "follows".
        let target = Target {
            term: NEXT_SENTENCE_TERM,
            position: 0,
            class: u32::from(second != own),
        };
        Example::new(tokenizer.sequence(first, Some(second)), vec![target])
    }));
    examples
}
