//! Choosing among the pairs: the most confident first, and one partner each.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::links::Pair;
use super::structure::Structure;
use super::{Knowledge, MatchOptions};
use crate::EntityId;

/// The pairs to choose from, and what is fixed beforehand.
pub(super) struct Selector<'a> {
    pub knowledge: &'a Knowledge<'a>,
    pub options: &'a MatchOptions,
    pub structure: Structure<'a>,
    /// Equivalences that were given.
    pub known: Vec<Pair>,
    /// Sorted by pair.
    pub evidence: Vec<Evidence>,
}

impl Evidence {
    /// Both pairs have equal labels, and nothing else tells them apart: to choose would be arbitrary.
    fn is_twin_of(&self, other: &Self) -> bool {
        let has_one_label = |evidence: &Self| evidence.equality == 1.0 && evidence.trust == 1.0;
        has_one_label(self)
            && has_one_label(other)
            && self.is_verbatim == other.is_verbatim
            && other.confidence - self.confidence < 0.02
    }
}

impl Selector<'_> {
    /// Judges every pair in the light of an earlier selection.
    pub fn judge(&mut self, earlier: &[usize]) {
        let chosen = earlier.iter().map(|&at| self.evidence[at].pair);
        let assumed: Vec<Pair> = chosen.chain(self.known.iter().copied()).collect();
        self.structure.assume(assumed);
        let (knowledge, structure) = (self.knowledge, &self.structure);
        let merits = self.evidence.par_iter_mut().map(|evidence| {
            evidence.agreement = structure.agreement(evidence.pair);
            knowledge.merit(evidence)
        });
        let merits: Vec<f32> = merits.collect();

        let keys = |(source, target): Pair| {
            [(0, source), (1, target)]
                .into_iter()
                .take(if self.options.many_to_one { 1 } else { 2 })
        };
        let mut best_two = FxHashMap::<(u8, EntityId), [f32; 2]>::default();
        for (evidence, &merit) in self.evidence.iter().zip(&merits) {
            for key in keys(evidence.pair) {
                let [first, second] = best_two.entry(key).or_insert([f32::MIN; 2]);
                (*first, *second) = (first.max(merit), second.max(first.min(merit)));
            }
        }
        self.evidence
            .par_iter_mut()
            .zip(merits)
            .for_each(|(evidence, merit)| {
                let rival = |key| best_two[&key][usize::from(best_two[&key][0] == merit)];
                evidence.lead = merit - keys(evidence.pair).map(rival).fold(f32::MIN, f32::max);
                evidence.confidence = knowledge.confidence(evidence);
            });
    }

    /// The places of the chosen pairs in `evidence`.
    pub fn select(&self, threshold: f32) -> Vec<usize> {
        // For each entity, the evidence of the pair that took it, unless that pair was given.
        let mut taken: [FxHashMap<EntityId, Option<&Evidence>>; 2] = Default::default();
        for &(source, target) in &self.known {
            taken[0].insert(source, None);
            taken[1].insert(target, None);
        }
        let mut order: Vec<usize> = (0..self.evidence.len())
            .filter(|&at| self.evidence[at].confidence >= threshold)
            .collect();
        order.sort_by(|&a, &b| {
            self.evidence[b]
                .confidence
                .total_cmp(&self.evidence[a].confidence)
        });
        order.retain(|&at| {
            let evidence = &self.evidence[at];
            let (source, target) = evidence.pair;
            let is_free = match [taken[0].get(&source), taken[1].get(&target)] {
                [None, None] => true,
                [None, Some(_)] if self.options.many_to_one => true,
                [None, Some(Some(holder))] | [Some(Some(holder)), None] => {
                    evidence.is_twin_of(holder)
                }
                _ => false,
            };
            if is_free {
                taken[0].entry(source).or_insert(Some(evidence));
                taken[1].entry(target).or_insert(Some(evidence));
            }
            is_free
        });
        order
    }

    /// The other pairs of a pair's source, best first.
    pub fn rivals(&self, at: usize) -> Vec<&Evidence> {
        let (source, target) = self.evidence[at].pair;
        let start = self.evidence.partition_point(|other| other.pair.0 < source);
        let own = self.evidence[start..]
            .iter()
            .take_while(|other| other.pair.0 == source);
        let mut rivals: Vec<&Evidence> = own.filter(|other| other.pair.1 != target).collect();
        rivals.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        rivals
    }
}
