//! BERTSubs' three ways to turn a class into text.

use std::str::FromStr;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::{EntityId, Error, Ontology};

/// How far a path goes, and how many axioms a traversal adds.
const HOPS: usize = 1;
const AXIOMS: usize = 4;

/// What the classifier reads of a class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Template {
    /// Its label.
    #[default]
    Isolated,
    /// Its label and a chain of descendants for the subclass, or of ancestors for the superclass.
    Path,
    /// The subclass axioms around it, breadth first, in the same directions.
    Traversal,
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "isolated" => Ok(Self::Isolated),
            "path" => Ok(Self::Path),
            "traversal" => Ok(Self::Traversal),
            _ => Err(Error::Invalid(format!(
                "\"{text}\" is not a template; write isolated, path or traversal"
            ))),
        }
    }
}

impl Template {
    /// The random contexts over which a pair's score is averaged.
    pub(crate) fn samples(self) -> usize {
        if self == Self::Isolated { 1 } else { 4 }
    }

    /// The texts of a subclass and a superclass.
    pub(crate) fn texts(
        self,
        classes: [(&Ontology, EntityId); 2],
        random: &mut impl Rng,
    ) -> [String; 2] {
        [0, 1].map(|place| {
            let (ontology, id) = classes[place];
            let label = |id: EntityId| {
                ontology[id]
                    .names
                    .first()
                    .map(|name| name.plain().to_lowercase())
                    .unwrap_or_default()
            };
            let further = |id: EntityId| {
                if place == 0 {
                    &ontology[id].children
                } else {
                    &ontology[id].parents
                }
            };
            let mut parts = Vec::new();
            match self {
                Self::Isolated => {}
                Self::Path => {
                    let chain =
                        std::iter::successors(Some(id), |&id| further(id).choose(random).copied());
                    parts.extend(chain.take(HOPS + 1).map(label));
                }
                Self::Traversal => {
                    let mut level = vec![id];
                    for _ in 0..HOPS {
                        for near in std::mem::take(&mut level) {
                            for &far in further(near).sample(random, AXIOMS - parts.len()) {
                                let [lower, upper] =
                                    if place == 0 { [far, near] } else { [near, far] }.map(label);
                                parts.push(format!("{lower} < {upper}"));
                                level.push(far);
                            }
                        }
                    }
                }
            }
            if parts.is_empty() {
                label(id)
            } else {
                parts.join(" ; ")
            }
        })
    }
}
