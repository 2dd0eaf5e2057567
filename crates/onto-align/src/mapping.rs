//! Mappings and alignments.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Entity, EntityId, Ontology, Result};

/// Finds the mappings between two ontologies.
pub trait Matcher: Send + Sync {
    /// The mappings from entities of `source` to entities of `target`.
    fn align(&self, source: &Ontology, target: &Ontology) -> Result<Alignment>;
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<T: Matcher + ?Sized> Matcher for $pointer {
            fn align(&self, source: &Ontology, target: &Ontology) -> Result<Alignment> {
                (**self).align(source, target)
            }
        }
    )*};
}

forward!(&T, Box<T>, std::sync::Arc<T>);

/// What the target of a mapping is to its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Relation {
    /// The same: `skos:exactMatch`, or `=`.
    #[default]
    Equivalent,
    /// The target subsumes the source: `skos:broadMatch`, or `<`.
    Broader,
    /// The source subsumes the target: `skos:narrowMatch`, or `>`.
    Narrower,
    /// A reference's `?`: the pair counts neither for nor against.
    Undecided,
    /// Any other predicate, such as `skos:relatedMatch`, by its IRI or sign.
    #[serde(untagged)]
    Other(String),
}

/// How a mapping came about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Justification {
    /// The two share a name.
    Lexical,
    /// Several signals agree.
    Composite,
    /// A classifier scored it above its threshold.
    Classified,
    /// It follows logically from an equivalence.
    Inferred,
    /// A person decided.
    Curated,
    /// It is not known.
    #[default]
    Unspecified,
    /// Any other term of the semapv vocabulary, as written.
    #[serde(untagged)]
    Other(String),
}

/// A target that a mapping's source might have had instead.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunnerUp {
    /// Its IRI.
    pub target: String,
    /// Its label.
    pub label: String,
    /// From 0 to 1.
    pub confidence: f32,
}

/// A relation between two entities.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mapping {
    /// The IRI of the source.
    pub source: String,
    /// Its label, or empty.
    pub source_label: String,
    /// What the target is to the source.
    pub relation: Relation,
    /// The relation does not hold: the mapping was rejected.
    pub is_negated: bool,
    /// The IRI of the target.
    pub target: String,
    /// Its label, or empty.
    pub target_label: String,
    /// From 0 to 1.
    pub confidence: f32,
    /// How it came about.
    pub justification: Justification,
    /// Why, in words.
    pub reason: String,
    /// The next best targets, best first.
    pub runners_up: Vec<RunnerUp>,
    /// The other columns of the SSSOM row that it was read from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, String>,
}

impl Mapping {
    /// A mapping between two IRIs, with confidence 1.
    pub fn new(source: impl Into<String>, relation: Relation, target: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            relation,
            target: target.into(),
            confidence: 1.0,
            ..Self::default()
        }
    }

    /// A mapping between two entities, with their labels.
    pub fn between(source: &Entity, relation: Relation, target: &Entity, confidence: f32) -> Self {
        Self {
            source_label: source.label().to_owned(),
            target_label: target.label().to_owned(),
            confidence: rounded(confidence),
            ..Self::new(&source.iri, relation, &target.iri)
        }
    }

    /// The same mapping, with how and why it came about.
    #[must_use]
    pub fn because(self, justification: Justification, reason: impl Into<String>) -> Self {
        Self {
            justification,
            reason: reason.into(),
            ..self
        }
    }

    /// Whether it says that the two are the same.
    pub fn is_equivalence(&self) -> bool {
        self.relation == Relation::Equivalent && !self.is_negated
    }

    /// The same statement, from the target's side.
    #[must_use]
    pub fn reversed(self) -> Self {
        let other_side = |column: String| match column.split_once('_') {
            Some(("subject", rest)) => format!("object_{rest}"),
            Some(("object", rest)) => format!("subject_{rest}"),
            _ => column,
        };
        Self {
            source: self.target,
            source_label: self.target_label,
            target: self.source,
            target_label: self.source_label,
            relation: match self.relation {
                Relation::Broader => Relation::Narrower,
                Relation::Narrower => Relation::Broader,
                symmetric => symmetric,
            },
            runners_up: Vec::new(),
            columns: self
                .columns
                .into_iter()
                .map(|(name, cell)| (other_side(name), cell))
                .collect(),
            ..self
        }
    }

    /// Its two entities, if the ontologies have them.
    pub fn ids(&self, source: &Ontology, target: &Ontology) -> Option<(EntityId, EntityId)> {
        Some((source.id(&self.source)?, target.id(&self.target)?))
    }
}

/// Four decimals, which every format keeps.
pub(crate) fn rounded(confidence: f32) -> f32 {
    (confidence * 1e4).round() / 1e4
}

/// A set of mappings from one ontology to another.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Alignment {
    /// The mappings, rejected ones included.
    pub mappings: Vec<Mapping>,
    /// What repair dropped. Each one's reason names the class that it made unsatisfiable.
    pub dropped: Vec<Mapping>,
    /// The namespace of each prefix that its SSSOM file declared.
    pub prefixes: BTreeMap<String, String>,
    /// That file's other metadata, such as `license`.
    pub metadata: BTreeMap<String, serde_json::Value>,
}

impl Alignment {
    /// An alignment of these mappings.
    pub fn new(mappings: Vec<Mapping>) -> Self {
        Self {
            mappings,
            ..Self::default()
        }
    }

    /// The mappings that say two entities are the same.
    pub fn equivalences(&self) -> impl Iterator<Item = &Mapping> {
        self.mappings
            .iter()
            .filter(|mapping| mapping.is_equivalence())
    }

    /// Only what a person accepted or rejected.
    #[must_use]
    pub fn decisions(mut self) -> Self {
        self.mappings.retain(|mapping| {
            mapping.is_negated || mapping.justification == Justification::Curated
        });
        self
    }

    /// Adds the mappings of a later alignment, which replace any about the same pair and relation.
    pub fn merge(&mut self, later: Self) {
        let key = |m: &Mapping| (m.source.clone(), m.relation.clone(), m.target.clone());
        let replaced: rustc_hash::FxHashSet<_> = later.mappings.iter().map(key).collect();
        self.mappings
            .retain(|mapping| !replaced.contains(&key(mapping)));
        self.mappings.extend(later.mappings);
        self.dropped.extend(later.dropped);
        self.prefixes.extend(later.prefixes);
        self.metadata.extend(later.metadata);
    }

    /// Turns round the mappings that lead from `target` to `source`, and fills in missing labels.
    #[must_use]
    pub fn oriented(mut self, source: &Ontology, target: &Ontology) -> Self {
        for mapping in &mut self.mappings {
            if mapping.ids(source, target).is_none() && mapping.ids(target, source).is_some() {
                *mapping = std::mem::take(mapping).reversed();
            }
            for (label, iri, ontology) in [
                (&mut mapping.source_label, &mapping.source, source),
                (&mut mapping.target_label, &mapping.target, target),
            ] {
                if let Some(id) = ontology.id(iri).filter(|_| label.is_empty()) {
                    ontology[id].label().clone_into(label);
                }
            }
        }
        self
    }

    /// The pairs of entities that its equivalences join.
    pub(crate) fn pairs(&self, source: &Ontology, target: &Ontology) -> Vec<(EntityId, EntityId)> {
        let found = self
            .equivalences()
            .filter_map(|mapping| mapping.ids(source, target));
        found.collect()
    }

    pub(crate) fn sort(&mut self) {
        self.mappings.sort_by(|a, b| {
            (&a.source, &a.relation, &a.target).cmp(&(&b.source, &b.relation, &b.target))
        });
    }
}
