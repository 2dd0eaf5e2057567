//! BERTSubs' corpus: classes with their parents, and with classes that do not subsume them.

use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashSet;

use super::{Corpus, Tuning};
use crate::{Alignment, EntityId, Ontology, Relation, Result, Template};

/// Each axiom gives this many positives, and as many negatives.
const USES: usize = 2;
/// Draws before a negative is given up.
const TRIES: usize = 20;

impl Corpus {
    /// BERTSubs' pairs, from the subclass axioms of both ontologies and the `known` subsumptions
    /// between them. A negative has a random class that is no ancestor in place of the superclass.
    pub fn subsumptions(
        source: &Ontology,
        target: &Ontology,
        known: &Alignment,
        template: Template,
        tuning: &Tuning,
    ) -> Result<Self> {
        let ontologies = [source, target];
        let classes =
            ontologies.map(|ontology| ontology.classes().map(|(id, _)| id).collect::<Vec<_>>());
        let mut axioms: Vec<[(usize, EntityId); 2]> = Vec::new();
        for (side, ontology) in ontologies.into_iter().enumerate() {
            for (id, class) in ontology.classes() {
                axioms.extend(
                    class
                        .parents
                        .iter()
                        .map(|&parent| [(side, id), (side, parent)]),
                );
            }
        }
        for mapping in known.mappings.iter().filter(|mapping| !mapping.is_negated) {
            match (mapping.ids(source, target), &mapping.relation) {
                (Some((s, t)), Relation::Broader) => axioms.push([(0, s), (1, t)]),
                (Some((s, t)), Relation::Narrower) => axioms.push([(1, t), (0, s)]),
                _ => {}
            }
        }
        let (mut corpus, mut random) = Self::empty(
            ["unrelated", "subsumed"],
            tuning,
            "subclass axioms",
            axioms.len(),
        )?;
        axioms.shuffle(&mut random);
        for &[(side, lower), (upper_side, upper)] in
            axioms.iter().take(tuning.max_pairs / (2 * USES))
        {
            let start = if side == upper_side { lower } else { upper };
            let above: FxHashSet<EntityId> = ontologies[upper_side]
                .ancestors(start)
                .chain([start])
                .collect();
            for _ in 0..USES {
                let draws = (0..TRIES).filter_map(|_| classes[upper_side].choose(&mut random));
                let rival = draws.copied().find(|id| !above.contains(id));
                for (other, is_positive) in [(upper, true)]
                    .into_iter()
                    .chain(rival.map(|id| (id, false)))
                {
                    let [first, second] = template.texts(
                        [(ontologies[side], lower), (ontologies[upper_side], other)],
                        &mut random,
                    );
                    corpus.push([&first, &second], is_positive);
                }
            }
        }
        Ok(corpus)
    }
}
