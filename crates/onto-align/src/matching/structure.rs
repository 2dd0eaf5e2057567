//! What the mappings around a pair say about it.

use rayon::prelude::*;

use super::links::Pair;
use crate::ontology::reach;
use crate::{EntityId, Ontology};

/// The relatives of an entity that are looked at, in each direction.
const MOST_RELATIVES: usize = 64;

/// An entity's relatives by is-a and part-of, each with its distance, sorted.
struct Relatives {
    above: Vec<(EntityId, usize)>,
    below: Vec<(EntityId, usize)>,
}

pub(super) struct Structure<'a> {
    ontologies: [&'a Ontology; 2],
    relatives: [Vec<Relatives>; 2],
    partners: [Vec<Option<EntityId>>; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Agreement {
    /// 1 if parents are mapped to each other, and less for remoter ancestors.
    pub above: f32,
    /// The same for children.
    pub below: f32,
    /// An ancestor of one is mapped to a descendant of the other.
    pub is_crossed: bool,
    /// For properties, from -1 to 1: how their domains and their ranges agree, if both have one.
    pub ends: [Option<f32>; 2],
}

fn distance(relatives: &[(EntityId, usize)], id: EntityId) -> Option<usize> {
    let at = relatives
        .binary_search_by_key(&id, |relative| relative.0)
        .ok()?;
    Some(relatives[at].1)
}

impl<'a> Structure<'a> {
    pub fn new(ontologies: [&'a Ontology; 2]) -> Self {
        let relatives = ontologies.map(|ontology| {
            let of = |index| {
                let id = EntityId::at(index);
                let mut above: Vec<_> = reach(id, |id| ontology[id].above().take(MOST_RELATIVES))
                    .take(MOST_RELATIVES)
                    .collect();
                let mut below: Vec<_> = reach(id, |id| ontology[id].below().take(MOST_RELATIVES))
                    .take(MOST_RELATIVES)
                    .collect();
                above.sort_unstable();
                below.sort_unstable();
                Relatives { above, below }
            };
            (0..ontology.len()).into_par_iter().map(of).collect()
        });
        Self {
            ontologies,
            relatives,
            partners: Default::default(),
        }
    }

    /// Takes these pairs as mapped, in place of any before.
    pub fn assume(&mut self, pairs: impl IntoIterator<Item = Pair>) {
        self.partners = self.ontologies.map(|ontology| vec![None; ontology.len()]);
        for (source, target) in pairs {
            self.partners[0][source.index()] = Some(target);
            self.partners[1][target.index()] = Some(source);
        }
    }

    pub fn agreement(&self, (source, target): Pair) -> Agreement {
        let [own, other] = [
            &self.relatives[0][source.index()],
            &self.relatives[1][target.index()],
        ];
        let closeness = |from: &[(EntityId, usize)], to: &[(EntityId, usize)]| {
            let steps = |&(id, first): &(EntityId, usize)| {
                Some(first + distance(to, self.partners[0][id.index()]?)? - 1)
            };
            from.iter()
                .filter_map(steps)
                .min()
                .map_or(0.0, |steps| 1.0 / steps as f32)
        };
        let [first, second] = [&self.ontologies[0][source], &self.ontologies[1][target]];
        Agreement {
            above: closeness(&own.above, &other.above),
            below: closeness(&own.below, &other.below),
            is_crossed: closeness(&own.above, &other.below) + closeness(&own.below, &other.above)
                > 0.0,
            ends: [
                self.ends(&first.domain, &second.domain),
                self.ends(&first.range, &second.range),
            ],
        }
    }

    /// 1 for mapped classes, 0.5 for one under the other and -1 for unrelated ones.
    fn ends(&self, sources: &[EntityId], targets: &[EntityId]) -> Option<f32> {
        let ids = |ids: &[EntityId]| ids.iter().copied().take(MOST_RELATIVES).collect::<Vec<_>>();
        let is_under = |side: usize, lower: EntityId, upper: EntityId| {
            let upper = self.partners[1 - side][upper.index()];
            upper.is_some_and(|upper| {
                distance(&self.relatives[side][lower.index()].above, upper).is_some()
            })
        };
        let judge = |source: EntityId, target: EntityId| match self.partners[0][source.index()] {
            Some(partner) if partner == target && sources.len() == targets.len() => 1.0,
            Some(partner) if partner == target => 0.5,
            _ if is_under(0, source, target) || is_under(1, target, source) => 0.5,
            _ => -1.0,
        };
        let judged = ids(sources).into_iter().flat_map(|source| {
            ids(targets)
                .into_iter()
                .map(move |target| judge(source, target))
        });
        judged.reduce(f32::max)
    }
}
