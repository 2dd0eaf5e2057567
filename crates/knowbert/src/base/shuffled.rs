//! The control of an experiment: every entity gets what belongs to another.

use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::{Candidate, Entity, Fact, KnowledgeBase};

/// A base in which each entity has the facts and the description of another. What a model gains
/// with this, it does not owe to knowledge.
pub struct Shuffled {
    base: Arc<dyn KnowledgeBase>,
    entities: Vec<Entity>,
    facts: Vec<Fact>,
}

impl Shuffled {
    /// Swaps entities with about as many facts, so that each still has as much to attend to. No
    /// entity keeps a fact of its own.
    pub fn new(base: Arc<dyn KnowledgeBase>, seed: u64) -> Self {
        let mut counts = vec![0_usize; base.entities().len()];
        for &entity in base.facts().iter().flat_map(|fact| &fact.entities) {
            counts
                .get_mut(entity as usize)
                .into_iter()
                .for_each(|count| *count += 1);
        }
        let mut order: Vec<usize> = (0..counts.len()).collect();
        order.shuffle(&mut kelm_bert::train::Random::seed_from_u64(seed));
        order.sort_by_key(|&entity| counts[entity].checked_ilog2());
        let (mut heirs, mut entities) = (vec![0; order.len()], base.entities().to_vec());
        for (&owner, &heir) in order.iter().zip(order.iter().cycle().skip(1)) {
            heirs[owner] = heir as u32;
            entities[heir]
                .description
                .clone_from(&base.entities()[owner].description);
        }
        let passed_on = |fact: &Fact| {
            let heirs = fact
                .entities
                .iter()
                .filter_map(|&entity| heirs.get(entity as usize).copied());
            Fact {
                entities: heirs.filter(|heir| !fact.entities.contains(heir)).collect(),
                ..fact.clone()
            }
        };
        Self {
            facts: base.facts().iter().map(passed_on).collect(),
            entities,
            base,
        }
    }
}

impl KnowledgeBase for Shuffled {
    fn entities(&self) -> &[Entity] {
        &self.entities
    }

    fn candidates(&self, words: &[&str]) -> Vec<Candidate> {
        self.base.candidates(words)
    }

    fn longest_mention(&self) -> usize {
        self.base.longest_mention()
    }

    fn has_null(&self) -> bool {
        self.base.has_null()
    }

    fn facts(&self) -> &[Fact] {
        &self.facts
    }
}
