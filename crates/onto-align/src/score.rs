//! Scores against a reference, by the rules of the OAEI campaigns.

use std::collections::BTreeSet;
use std::ops::Add;

use metrics::PrecisionRecall;
use serde::Serialize;

use crate::iri::OBO_IN_OWL;
use crate::{Alignment, Error, Kind, Mapping, Ontology, Relation, Result};

/// Hits and misses. For a track of several pairs, add them up before taking the scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Mappings that are in the reference.
    pub right: usize,
    /// Mappings that count.
    pub found: usize,
    /// Mappings of the reference that count.
    pub expected: usize,
}

impl Counts {
    /// Precision, recall and F1.
    pub fn scores(self) -> PrecisionRecall {
        PrecisionRecall::from_counts(self.right, self.found, self.expected)
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            right: self.right + other.right,
            found: self.found + other.found,
            expected: self.expected + other.expected,
        }
    }
}

/// How an alignment agrees with a reference. Confidence plays no part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Evaluation {
    /// Equivalences of classes: OAEI's M1, and the score of the Anatomy and MSE tracks.
    pub classes: Counts,
    /// Equivalences of properties: M2.
    pub properties: Counts,
    /// Broader and narrower mappings.
    pub subsumptions: Counts,
    /// Equivalences of classes with different labels, whose recall is Anatomy's recall+.
    pub non_trivial: Counts,
}

impl Evaluation {
    /// All equivalences: M3.
    pub fn equivalences(&self) -> Counts {
        self.classes + self.properties
    }
}

/// The right mappings between two ontologies.
///
/// These count neither for nor against: pairs marked `?`, pairs in the oboInOwl namespace, classes
/// marked `use_in_alignment false`, and mappings that were given to the matcher.
#[derive(Clone, Debug)]
pub struct Reference<'a> {
    right: Alignment,
    ontologies: [&'a Ontology; 2],
    ignored: BTreeSet<(String, String)>,
    is_partial: bool,
}

impl<'a> Reference<'a> {
    /// A reference whose mappings may lead either way. It is an error if none joins these ontologies.
    pub fn new(right: Alignment, source: &'a Ontology, target: &'a Ontology) -> Result<Self> {
        let right = right.oriented(source, target);
        if !right
            .mappings
            .iter()
            .any(|mapping| mapping.ids(source, target).is_some())
        {
            return Err(Error::Invalid(format!(
                "no mapping of the reference joins {} to {}; check that it belongs to them",
                source.name(),
                target.name()
            )));
        }
        let undecided = right
            .mappings
            .iter()
            .filter(|mapping| mapping.relation == Relation::Undecided);
        Ok(Self {
            ignored: undecided.map(pair).collect(),
            right,
            ontologies: [source, target],
            is_partial: false,
        })
    }

    /// Leaves out the pairs that the matcher was given.
    #[must_use]
    pub fn ignoring(mut self, known: &Alignment) -> Self {
        self.ignored.extend(known.equivalences().map(pair));
        self
    }

    /// For an incomplete reference: only mappings of the sources that it has are judged.
    #[must_use]
    pub fn partial(self) -> Self {
        Self {
            is_partial: true,
            ..self
        }
    }

    /// Counts the hits and misses of an alignment.
    pub fn evaluate(&self, alignment: &Alignment) -> Evaluation {
        let [source, target] = self.ontologies;
        let sources: BTreeSet<&String> = self
            .right
            .mappings
            .iter()
            .map(|mapping| &mapping.source)
            .collect();
        let entities = |m: &Mapping| {
            [
                source.id(&m.source).map(|id| &source[id]),
                target.id(&m.target).map(|id| &target[id]),
            ]
        };
        let counts = |m: &&Mapping| {
            !m.is_negated
                && !self.ignored.contains(&pair(m))
                && ![&m.source, &m.target]
                    .iter()
                    .any(|iri| iri.starts_with(OBO_IN_OWL))
                && !entities(m)
                    .iter()
                    .flatten()
                    .any(|entity| entity.is_context_only)
                && (!self.is_partial || sources.contains(&m.source))
        };
        let tally = |is_wanted: &dyn Fn(&Mapping) -> bool| {
            let [expected, found] = [&self.right, alignment].map(|side| {
                let chosen = side.mappings.iter().filter(counts).filter(|m| is_wanted(m));
                chosen
                    .map(|m| (&m.source, &m.relation, &m.target))
                    .collect::<BTreeSet<_>>()
            });
            Counts {
                right: expected.intersection(&found).count(),
                found: found.len(),
                expected: expected.len(),
            }
        };
        let is_property = |m: &Mapping| {
            entities(m)
                .iter()
                .flatten()
                .any(|entity| entity.kind != Kind::Class)
        };
        let labels = |m: &Mapping| {
            entities(m).map(|entity| Some(entity?.label().to_lowercase().replace('_', " ")))
        };
        Evaluation {
            classes: tally(&|m| m.is_equivalence() && !is_property(m)),
            properties: tally(&|m| m.is_equivalence() && is_property(m)),
            subsumptions: tally(&|m| matches!(m.relation, Relation::Broader | Relation::Narrower)),
            non_trivial: tally(&|m| {
                m.is_equivalence() && !is_property(m) && matches!(labels(m), [a, b] if a != b)
            }),
        }
    }
}

fn pair(mapping: &Mapping) -> (String, String) {
    (mapping.source.clone(), mapping.target.clone())
}
