//! Repair: dropping the mappings that make a class unsatisfiable.

mod coherence;

use std::collections::BTreeMap;

use coherence::{Coherence, Conflict};

use crate::{Alignment, EntityId, Justification, Mapping, Ontology};

/// A mapping gives way to less confident ones that together weigh this many times as much.
const OUTWEIGHED: f32 = 3.0;
/// The mappings for which that is tried.
const MOST_TRIALS: usize = 16;

type Pair = (EntityId, EntityId);

impl Alignment {
    /// Moves to [`dropped`](Self::dropped) the least confident mappings that make a class
    /// unsatisfiable through is-a and disjointness. One mapping that contradicts many goes in their
    /// place, if they are three times as confident in sum.
    ///
    /// Curated mappings stay. What is unsatisfiable in its own ontology counts against no mapping.
    pub fn repair(&mut self, source: &Ontology, target: &Ontology) {
        self.repair_from(0, source, target);
        self.sort();
    }

    /// Repairs without touching the first `fixed` mappings.
    pub(crate) fn repair_from(&mut self, fixed: usize, source: &Ontology, target: &Ontology) {
        if source.disjoint_sets().is_empty() && target.disjoint_sets().is_empty() {
            return;
        }
        let mappings = &self.mappings;
        let mut base = Coherence::new(source, target);
        let mut order: Vec<(usize, Pair)> = Vec::new();
        for (at, mapping) in mappings
            .iter()
            .enumerate()
            .filter(|(_, mapping)| !mapping.is_negated)
        {
            let Some(pair) = mapping.ids(source, target) else {
                continue;
            };
            if at < fixed || mapping.justification == Justification::Curated {
                drop(base.add(pair, &mapping.relation, true));
            } else {
                order.push((at, pair));
            }
        }
        let confidence = |at: usize| mappings[at].confidence;
        order.sort_by(|a, b| {
            confidence(b.0)
                .total_cmp(&confidence(a.0))
                .then(a.1.cmp(&b.1))
        });
        let conflicts_of = |order: &[(usize, Pair)]| -> BTreeMap<usize, Conflict> {
            let mut graph = base.clone();
            let refused = |&(at, pair): &(usize, Pair)| {
                Some((at, graph.add(pair, &mappings[at].relation, false).err()?))
            };
            order.iter().filter_map(refused).collect()
        };
        let loss = |conflicts: &BTreeMap<usize, Conflict>| {
            conflicts.keys().map(|&at| confidence(at)).sum::<f32>()
        };

        let (mut conflicts, mut tried) = (conflicts_of(&order), Vec::new());
        while tried.len() < MOST_TRIALS {
            let mut blame = BTreeMap::<Pair, f32>::new();
            for (&at, conflict) in &conflicts {
                conflict
                    .mappings
                    .iter()
                    .for_each(|&pair| *blame.entry(pair).or_default() += confidence(at));
            }
            let suspects = order
                .iter()
                .enumerate()
                .filter(|(_, (at, _))| !tried.contains(at) && !conflicts.contains_key(at));
            let blamed = suspects.filter_map(|(place, (at, pair))| {
                Some((place, blame.get(pair)? - OUTWEIGHED * confidence(*at)))
            });
            let Some((place, _)) = blamed
                .filter(|suspect| suspect.1 >= 0.0)
                .max_by(|a, b| a.1.total_cmp(&b.1))
            else {
                break;
            };
            tried.push(order[place].0);
            let mut other_order = order.clone();
            other_order[place..].rotate_left(1);
            let others = conflicts_of(&other_order);
            if loss(&others) < loss(&conflicts) {
                (order, conflicts) = (other_order, others);
            }
        }
        for (at, mapping) in std::mem::take(&mut self.mappings).into_iter().enumerate() {
            match conflicts.remove(&at) {
                Some(Conflict { reason, .. }) => self.dropped.push(Mapping { reason, ..mapping }),
                None => self.mappings.push(mapping),
            }
        }
    }
}
