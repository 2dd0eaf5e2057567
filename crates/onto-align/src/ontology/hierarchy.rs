//! Walks over the hierarchy. They visit nothing twice, so cycles are harmless.

use rustc_hash::FxHashSet;

use super::{Entity, EntityId, Ontology};

/// What `step` leads to from `start`, nearest first, each with its distance; `start` is left out.
pub(crate) fn reach<I: IntoIterator<Item = EntityId>>(
    start: EntityId,
    step: impl Fn(EntityId) -> I,
) -> impl Iterator<Item = (EntityId, usize)> {
    let (mut seen, mut queue) = (FxHashSet::from_iter([start]), vec![(start, 0)]);
    let mut given = 0;
    std::iter::from_fn(move || {
        let &(last, distance) = queue.get(given)?;
        let fresh = step(last).into_iter().filter(|&next| seen.insert(next));
        queue.extend(fresh.map(|next| (next, distance + 1)));
        given += 1;
        queue.get(given).copied()
    })
}

impl Ontology {
    /// Every entity that subsumes `id`, nearest first.
    pub fn ancestors(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        let step = |id| {
            self[id]
                .parents
                .iter()
                .chain(&self[id].equivalents)
                .copied()
        };
        reach(id, step).map(|(id, _)| id)
    }

    /// Every entity that `id` subsumes, nearest first.
    pub fn descendants(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        let step = |id| {
            self[id]
                .children
                .iter()
                .chain(&self[id].equivalents)
                .copied()
        };
        reach(id, step).map(|(id, _)| id)
    }

    /// The ontology without some entities, whose children are joined to their parents.
    #[must_use]
    pub fn without(&self, removed: impl IntoIterator<Item = EntityId>) -> Self {
        let removed = FxHashSet::from_iter(removed);
        let kept = || self.entities().filter(|(id, _)| !removed.contains(id));
        let mut renumbered = vec![None; self.len()];
        for (index, (id, _)) in kept().enumerate() {
            renumbered[id.index()] = Some(EntityId::at(index));
        }
        let remaining = |ids: &[EntityId]| -> Vec<EntityId> {
            ids.iter().filter_map(|id| renumbered[id.index()]).collect()
        };
        let entities = kept().map(|(id, entity)| {
            let through_removed = |at: EntityId| {
                let is_open = at == id || removed.contains(&at);
                self[at].parents.iter().copied().filter(move |_| is_open)
            };
            let mut parents: Vec<_> = reach(id, through_removed).map(|(id, _)| id).collect();
            parents.sort_unstable();
            Entity {
                parents: remaining(&parents),
                wholes: remaining(&entity.wholes),
                equivalents: remaining(&entity.equivalents),
                domain: remaining(&entity.domain),
                range: remaining(&entity.range),
                children: Vec::new(),
                parts: Vec::new(),
                ..entity.clone()
            }
        });
        let disjoint = self.disjoint.iter().map(|set| remaining(set));
        Self::new(
            self.name.clone(),
            self.iri.clone(),
            entities.collect(),
            disjoint.filter(|set| set.len() > 1).collect(),
            self.unresolved_imports.clone(),
        )
    }

    pub(super) fn link_downwards(&mut self) {
        for index in 0..self.entities.len() {
            for parent in self.entities[index].parents.clone() {
                self.entities[parent.index()]
                    .children
                    .push(EntityId::at(index));
            }
            for whole in self.entities[index].wholes.clone() {
                self.entities[whole.index()].parts.push(EntityId::at(index));
            }
        }
    }
}
