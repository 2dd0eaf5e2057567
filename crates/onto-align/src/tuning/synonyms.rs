//! BERTMap's corpus: pairs of labels that do and do not name one class.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Corpus, Random, Tuning};
use crate::bertmap::labels;
use crate::{Alignment, EntityId, Ontology, Result};

const NEGATIVES: usize = 4;
const HARD_NEGATIVES: usize = 2;
/// Draws before a negative is given up.
const TRIES: usize = 20;

/// The classes of one ontology, with their labels.
struct Classes<'a> {
    ontology: &'a Ontology,
    labels: Vec<Vec<String>>,
    ids: Vec<EntityId>,
    /// The classes that have a sibling.
    with_siblings: Vec<EntityId>,
}

impl<'a> Classes<'a> {
    fn new(ontology: &'a Ontology) -> Self {
        let labels = labels(ontology);
        let ids: Vec<EntityId> = ontology
            .classes()
            .map(|(id, _)| id)
            .filter(|id| !labels[id.index()].is_empty())
            .collect();
        let has_sibling = |id: &EntityId| {
            ontology[*id]
                .parents
                .iter()
                .any(|&parent| ontology[parent].children.len() > 1)
        };
        Self {
            ontology,
            with_siblings: ids.iter().copied().filter(has_sibling).collect(),
            labels,
            ids,
        }
    }

    fn of(&self, id: EntityId) -> &[String] {
        &self.labels[id.index()]
    }

    fn sibling(&self, id: EntityId, random: &mut Random) -> Option<EntityId> {
        let parent = *self.ontology[id].parents.choose(random)?;
        self.ontology[parent].children.choose(random).copied()
    }
}

/// A label of each, unless the two classes share one.
fn contrast<'l>(
    first: &'l [String],
    second: &'l [String],
    random: &mut Random,
) -> Option<[&'l str; 2]> {
    let pair = [first.choose(random)?.as_str(), second.choose(random)?];
    (!first.iter().any(|label| second.contains(label))).then_some(pair)
}

/// Labels of which every ordered pair is a positive.
struct Group<'c> {
    /// The ontologies that the two labels of a negative come from.
    sides: [&'c Classes<'c>; 2],
    labels: [&'c [String]; 2],
    /// The mapping that it stands for, if any.
    mapped: Option<[EntityId; 2]>,
}

impl Corpus {
    /// BERTMap's pairs of synonyms and non-synonyms, from the first two `ontologies`, any further
    /// ones, and the `known` equivalences between the two.
    ///
    /// Each positive brings two soft negatives, from random classes, and two hard ones, from siblings.
    pub fn synonyms(ontologies: &[&Ontology], known: &Alignment, tuning: &Tuning) -> Result<Self> {
        let all: Vec<Classes<'_>> = ontologies
            .iter()
            .map(|ontology| Classes::new(ontology))
            .collect();
        let mut groups: Vec<Group<'_>> = Vec::new();
        for classes in &all {
            groups.extend(classes.ids.iter().map(|&id| Group {
                sides: [classes; 2],
                labels: [classes.of(id); 2],
                mapped: None,
            }));
        }
        if let [source, target, ..] = &all[..] {
            for (s, t) in known.pairs(source.ontology, target.ontology) {
                groups.extend(
                    [([source, target], [s, t]), ([target, source], [t, s])].map(|(sides, ids)| {
                        Group {
                            sides,
                            labels: [0, 1].map(|side| sides[side].of(ids[side])),
                            mapped: Some(ids),
                        }
                    }),
                );
            }
        }
        // The positives are numbered and not listed, as a class with n labels has n² of them.
        let sizes = groups
            .iter()
            .map(|group| group.labels[0].len() * group.labels[1].len());
        let ends: Vec<usize> = sizes
            .scan(0, |sum, size| Some(*sum + size).inspect(|end| *sum = *end))
            .collect();
        let total = ends.last().copied().unwrap_or(0);
        let identical: usize = groups
            .iter()
            .map(|group| {
                group.labels[0]
                    .iter()
                    .filter(|label| group.labels[1].contains(label))
                    .count()
            })
            .sum();
        let (mut corpus, mut random) = Self::empty(
            ["different", "synonyms"],
            tuning,
            "pairs of synonyms",
            (total - identical) / 2,
        )?;

        let wanted = total.min(tuning.max_pairs / (1 + NEGATIVES));
        for number in rand::seq::index::sample(&mut random, total, wanted) {
            let at = ends.partition_point(|&end| end <= number);
            let Group {
                sides: [own, other],
                labels: [first, second],
                mapped,
            } = groups[at];
            let place = ends[at] - 1 - number;
            corpus.push(
                [&first[place / second.len()], &second[place % second.len()]],
                true,
            );
            for negative in 0..NEGATIVES {
                let mut draw = |is_hard: bool| {
                    let pool = if is_hard {
                        &own.with_siblings
                    } else {
                        &own.ids
                    };
                    let [id, partner] = mapped.or_else(|| Some([*pool.choose(&mut random)?; 2]))?;
                    let rival = match is_hard {
                        true => other.sibling(partner, &mut random)?,
                        false => *other.ids.choose(&mut random)?,
                    };
                    let mut pair = contrast(own.of(id), other.of(rival), &mut random)
                        .filter(|_| rival != partner)?;
                    pair.rotate_left(random.random_range(0..2));
                    Some(pair)
                };
                // Soft negatives make up for any hard ones that are lacking.
                if let Some(pair) = (0..2 * TRIES)
                    .find_map(|attempt| draw(negative < HARD_NEGATIVES && attempt < TRIES))
                {
                    corpus.push(pair, false);
                }
            }
        }
        Ok(corpus)
    }
}
