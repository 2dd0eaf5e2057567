use serde::{Deserialize, Serialize};

use crate::ontology::reach;
use crate::{EntityId, Error, Kind, Ontology, Result};

/// Settings of the [`DefaultMatcher`](super::DefaultMatcher).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatchOptions {
    /// The least confidence of a mapping, above 0 and at most 1. Default 0.4.
    pub threshold: f32,
    /// Lets several sources have one target, as when coding a list of terms. Default false.
    pub many_to_one: bool,
    /// Drops mappings that make a class unsatisfiable. Default true.
    pub repair: bool,
    /// Counts cross-references as evidence. Default true.
    pub cross_references: bool,
    /// Matches only these entities of the source and what is under or part of them. Each is an
    /// IRI, an identifier or a label.
    pub source_branches: Vec<String>,
    /// The same for the target.
    pub target_branches: Vec<String>,
}

impl Default for MatchOptions {
    fn default() -> Self {
        Self {
            threshold: 0.4,
            many_to_one: false,
            repair: true,
            cross_references: true,
            source_branches: Vec::new(),
            target_branches: Vec::new(),
        }
    }
}

impl MatchOptions {
    pub(super) fn check(&self) -> Result<()> {
        if self.threshold > 0.0 && self.threshold <= 1.0 {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the threshold is {}; it must be above 0 and at most 1",
            self.threshold
        )))
    }

    /// The entities of each side that may be matched, sorted.
    pub(crate) fn pools(&self, [source, target]: [&Ontology; 2]) -> Result<[Vec<EntityId>; 2]> {
        Ok([
            pool(source, &self.source_branches)?,
            pool(target, &self.target_branches)?,
        ])
    }

    /// The classes of each side that may be matched, sorted.
    pub(crate) fn classes(&self, ontologies: [&Ontology; 2]) -> Result<[Vec<EntityId>; 2]> {
        let mut pools = self.pools(ontologies)?;
        for (pool, ontology) in pools.iter_mut().zip(ontologies) {
            pool.retain(|&id| ontology[id].kind == Kind::Class);
        }
        Ok(pools)
    }
}

fn pool(ontology: &Ontology, branches: &[String]) -> Result<Vec<EntityId>> {
    let mut is_inside = vec![branches.is_empty(); ontology.len()];
    for branch in branches {
        let root = ontology.find(branch)?;
        let below = reach(root, |id| ontology[id].below()).map(|(id, _)| id);
        below
            .chain([root])
            .for_each(|id| is_inside[id.index()] = true);
    }
    let live = ontology
        .entities()
        .filter(|(id, entity)| is_inside[id.index()] && !entity.is_obsolete);
    Ok(live.map(|(id, _)| id).collect())
}
