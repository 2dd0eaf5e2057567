//! Labelled texts as examples.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tokenizers::NormalizedString;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::head_task::{held_out, length_limit};
use super::{Example, HeadTask, Labelled, Target, Trainable};
use crate::network::HeadKind;
use crate::{Error, Result};

const MOST_HELD_OUT: usize = 5000;

/// How labelled texts become examples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Classification {
    /// The labels, in the order of the head's outputs. By default those of the checkpoint's head if
    /// the texts use any of them, and else the texts' own, sorted.
    pub labels: Option<Vec<String>>,
    /// Cut longer inputs to this many pieces. By default none is cut, and one beyond the model's
    /// window is an error.
    pub cut_to: Option<usize>,
    /// The share of each label's texts to validate on, up to 5,000 in all, if none are given apart. Default 0.1.
    pub validation_share: f64,
    /// The seed of that choice and of a new head.
    pub seed: u64,
}

impl Default for Classification {
    fn default() -> Self {
        Self {
            labels: None,
            cut_to: None,
            validation_share: 0.1,
            seed: 0,
        }
    }
}

impl HeadTask {
    /// Teaches a model to label texts or pairs of texts, and gives it the head for that.
    ///
    /// Labels that differ only in letter case, Unicode form or outer spaces are one, as are `1` and `1.0`.
    pub fn classification(
        model: &mut Trainable,
        rows: &[Labelled],
        validation: Option<&[Labelled]>,
        options: &Classification,
    ) -> Result<Self> {
        let labels = match &options.labels {
            Some(labels) => labels.iter().map(|label| label.trim().to_owned()).collect(),
            None => choose_labels(model, rows)?,
        };
        let classes: HashMap<String, u32> =
            labels.iter().map(|label| plain(label)).zip(0..).collect();
        if labels.len() < 2 || classes.len() < labels.len() {
            return Err(Error::Invalid(format!(
                "classification needs two or more distinct labels, but they are {labels:?}"
            )));
        }
        let (tokenizer, window) = (model.tokenizer(), model.config().window());
        let length = length_limit(options.cut_to.unwrap_or(window), window)?;
        let example = |row: &Labelled| -> Result<Example> {
            let unknown = || Error::UnknownLabel {
                label: row.label.clone(),
                place: row.place(),
                known: labels.clone(),
            };
            let class = *classes.get(&plain(&row.label)).ok_or_else(unknown)?;
            let (sequence, pieces) =
                tokenizer.fit(&row.text, row.second.as_deref().unwrap_or_default(), length)?;
            if pieces > length && options.cut_to.is_none() {
                let advice = "shorten it, or choose a length to cut long texts to";
                return Err(Error::Invalid(format!(
                    "{} has {pieces} pieces and the model reads at most {window}; {advice}",
                    row.place()
                )));
            }
            Ok(Example::new(
                sequence,
                vec![Target {
                    term: 0,
                    position: 0,
                    class,
                }],
            ))
        };
        // Collected twice, so that the first bad row is the one reported, whichever thread finds it.
        let examples = |rows: &[Labelled]| {
            rows.par_iter()
                .map(example)
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<Vec<_>>>()
        };
        let mut training = examples(rows)?;
        let validation = match validation {
            Some(rows) => examples(rows)?,
            None => hold_out(&mut training, options)?,
        };
        model.set_labels(labels);
        model.add_head(HeadKind::Classes, options.seed)?;
        Ok(Self::new(vec![HeadKind::Classes], training, validation))
    }
}

/// The form in which labels are compared.
fn plain(label: &str) -> String {
    let mut label = NormalizedString::from(label);
    let label = label.nfkc().get().trim().to_lowercase();
    match label.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ => label,
    }
}

fn choose_labels(model: &Trainable, rows: &[Labelled]) -> Result<Vec<String>> {
    let mut spellings = BTreeMap::<String, BTreeMap<&str, usize>>::new();
    for row in rows {
        *spellings
            .entry(plain(&row.label))
            .or_default()
            .entry(row.label.trim())
            .or_default() += 1;
    }
    let own = &model.config().labels;
    if model.has_trained_head(HeadKind::Classes)
        && own
            .iter()
            .any(|label| spellings.contains_key(&plain(label)))
    {
        return Ok(own.clone());
    }
    if rows.len() >= 20 && 2 * spellings.len() > rows.len() {
        let (texts, labels) = (rows.len(), spellings.len());
        return Err(Error::Invalid(format!(
            "{texts} texts have {labels} different labels; check that the label column is the right one, or list the labels"
        )));
    }
    let usual = |spellings: BTreeMap<&str, usize>| {
        spellings
            .into_iter()
            .max_by_key(|&(_, uses)| uses)
            .map(|(label, _)| label.to_owned())
    };
    let mut labels: Vec<String> = spellings.into_values().filter_map(usual).collect();
    // Numbered labels keep their numbers, 10 after 9.
    labels.sort_by_key(|label| plain(label).parse::<i64>().ok());
    Ok(labels)
}

/// Takes the same share of each label, but never its last example. Equal inputs stay together.
fn hold_out(examples: &mut Vec<Example>, options: &Classification) -> Result<Vec<Example>> {
    let (total, wanted) = (
        examples.len(),
        held_out(examples.len(), options.validation_share, MOST_HELD_OUT)?,
    );
    let key = |example: &Example| {
        xxh3_64_with_seed(bytemuck::cast_slice(&example.sequence.ids), options.seed)
    };
    let mut by_class = BTreeMap::<u32, Vec<u64>>::new();
    for example in &*examples {
        by_class
            .entry(example.targets[0].class)
            .or_default()
            .push(key(example));
    }
    let mut held = HashSet::new();
    for mut keys in by_class.into_values().filter(|_| wanted > 0) {
        keys.sort_unstable();
        keys.dedup();
        let share = (keys.len() * wanted + total / 2) / total;
        held.extend(keys.iter().take(share.max(1).min(keys.len() - 1)).copied());
    }
    Ok(examples
        .extract_if(.., |example| held.contains(&key(example)))
        .collect())
}
