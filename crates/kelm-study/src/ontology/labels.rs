//! Classification tasks from the fields of documents.

use std::collections::{BTreeMap, BTreeSet};

use kelm_bert::train::{Labelled, Random};
use rag::Document;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::rows::texts_of;
use crate::{Error, Result};

/// To tell one field of a document from another. A field is `title`, `text` or one of its metadata.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelTask {
    /// The field to predict. A document that has several values there is left out.
    pub label: String,
    /// The field to read.
    pub text: String,
}

pub(super) struct Split {
    pub task: LabelTask,
    pub labels: Vec<String>,
    pub training: Vec<Labelled>,
    pub test: Vec<Labelled>,
    /// Documents without one label and a text, with a rare label, or with the text of another.
    pub left_out: usize,
}

/// The field's value, if it has exactly one.
fn field(document: &Document, name: &str) -> Option<String> {
    let mut values: BTreeSet<String> = match name.to_lowercase().as_str() {
        "title" => document.title.iter().cloned().collect(),
        "text" => [document.text.clone()].into(),
        name => document
            .metadata
            .iter()
            .filter(|(key, _)| key.to_lowercase() == name)
            .flat_map(|(_, value)| texts_of(value))
            .collect(),
    };
    values.pop_first().filter(|_| values.is_empty())
}

/// For each document, whether it is held out.
fn held_out(documents: &[Document], random: &mut Random) -> Vec<bool> {
    let given: Vec<Option<String>> = documents
        .iter()
        .map(|document| field(document, "split"))
        .collect();
    if given.iter().any(Option::is_some) {
        return given
            .iter()
            .map(|part| {
                part.as_ref()
                    .is_some_and(|part| part.eq_ignore_ascii_case("test"))
            })
            .collect();
    }
    let subject = |document: &Document| {
        field(document, "focus")
            .unwrap_or_else(|| document.id.clone())
            .to_lowercase()
    };
    let mut subjects = Vec::from_iter(documents.iter().map(subject).collect::<BTreeSet<_>>());
    subjects.shuffle(random);
    let held: BTreeSet<&String> = subjects[..subjects.len().div_ceil(5)].iter().collect();
    documents
        .iter()
        .map(|document| held.contains(&subject(document)))
        .collect()
}

/// Labels take turns, and none has over twice the texts of the median one, so that the commonest does not decide the score.
fn balanced(
    by_label: BTreeMap<String, Vec<String>>,
    most: usize,
    random: &mut Random,
) -> Vec<Labelled> {
    let mut sizes: Vec<usize> = by_label.values().map(Vec::len).collect();
    sizes.sort_unstable();
    let each = 2 * sizes.get(sizes.len() / 2).unwrap_or(&0);
    let mut turns = Vec::new();
    for (label, mut texts) in by_label {
        texts.shuffle(random);
        turns.extend(
            (0..each)
                .zip(texts)
                .map(|(turn, text)| (turn, Labelled::new(text, &label))),
        );
    }
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(most).map(|(_, row)| row).collect()
}

impl LabelTask {
    /// To tell `label` from `text`.
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            text: text.into(),
        }
    }

    pub(super) fn split(&self, documents: &[Document], settings: &Settings) -> Result<Split> {
        let mut random = Random::seed_from_u64(settings.seed);
        let (mut parts, mut seen) = (
            [BTreeMap::<String, Vec<String>>::new(), BTreeMap::new()],
            BTreeSet::new(),
        );
        for (document, is_held_out) in documents.iter().zip(held_out(documents, &mut random)) {
            if let Some((label, text)) =
                field(document, &self.label).zip(field(document, &self.text))
                && seen.insert(text.to_lowercase())
            {
                parts[usize::from(is_held_out)]
                    .entry(label.to_lowercase())
                    .or_default()
                    .push(text);
            }
        }
        let count = |label: &String| {
            parts
                .iter()
                .filter_map(|part| part.get(label))
                .map(Vec::len)
                .sum::<usize>()
        };
        let labels: Vec<String> = parts[0]
            .keys()
            .filter(|label| count(label) >= settings.fewest_of_label)
            .cloned()
            .collect();
        let left_out = documents.len() - labels.iter().map(count).sum::<usize>();
        parts
            .iter_mut()
            .for_each(|part| part.retain(|label, _| labels.contains(label)));
        let [training, test] = parts;
        let (training, test) = (
            balanced(training, usize::MAX, &mut random),
            balanced(test, settings.test_texts, &mut random),
        );
        if labels.len() < 2 || test.len() < 2 {
            return Err(Error::Invalid(format!(
                "the task of telling \"{}\" from \"{}\" has {} labels with at least {} texts, and {} held-out texts; it needs two of each, so check the fields' names or give more documents",
                self.label,
                self.text,
                labels.len(),
                settings.fewest_of_label,
                test.len()
            )));
        }
        Ok(Split {
            task: self.clone(),
            labels,
            training,
            test,
            left_out,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn documents() -> Vec<Document> {
        let document = |number: usize| {
            let (subject, kind) = (format!("s{}", number / 2), ["cause", "cure"][number % 2]);
            Document::new(number.to_string(), "")
                .with_title(format!("{subject} {kind}"))
                .with_metadata("focus", subject)
                .with_metadata("Kind", kind)
        };
        (0..40).map(document).collect()
    }

    #[test]
    fn no_subject_is_on_both_sides() -> Result<()> {
        let split = LabelTask::new("kind", "title").split(&documents(), &Settings::quick())?;
        assert_eq!(
            (split.training.len(), split.test.len(), split.left_out),
            (32, 8, 0)
        );
        let subject = |row: &Labelled| row.text.split(' ').next().map(str::to_owned);
        assert!(split.test.iter().all(|held| {
            split
                .training
                .iter()
                .all(|row| subject(row) != subject(held))
        }));
        Ok(())
    }

    #[test]
    fn a_given_split_is_kept() -> Result<()> {
        let mut documents = documents();
        for document in &mut documents[..2] {
            document.metadata.insert("split".into(), "Test".into());
        }
        let split = LabelTask::new("kind", "title").split(&documents, &Settings::quick())?;
        assert_eq!(
            split.test,
            [
                Labelled::new("s0 cause", "cause"),
                Labelled::new("s0 cure", "cure")
            ]
        );
        Ok(())
    }
}
