//! The subsumptions that follow from equivalences by logic alone.

use std::collections::BTreeMap;

use crate::{Alignment, Justification, Kind, Mapping, Ontology, Relation};

impl Alignment {
    /// Each of two equivalent classes falls under the other's parents and over its children. These
    /// are marked as inferred, and are as confident as their equivalence. Remoter relatives follow
    /// through the ontologies, and are not listed; nor is any pair that the alignment already has.
    pub fn inferred_subsumptions(&self, source: &Ontology, target: &Ontology) -> Vec<Mapping> {
        let mut found = BTreeMap::<_, Mapping>::new();
        for equivalence in self.equivalences() {
            let Some((s, t)) = equivalence
                .ids(source, target)
                .filter(|&(s, _)| source[s].kind == Kind::Class)
            else {
                continue;
            };
            let (own, other) = (&source[s], &target[t]);
            let pairs = (other
                .parents
                .iter()
                .map(|&parent| (s, parent, Relation::Broader)))
            .chain(
                own.children
                    .iter()
                    .map(|&child| (child, t, Relation::Broader)),
            )
            .chain(
                other
                    .children
                    .iter()
                    .map(|&child| (s, child, Relation::Narrower)),
            )
            .chain(
                own.parents
                    .iter()
                    .map(|&parent| (parent, t, Relation::Narrower)),
            );
            for (first, second, relation) in pairs {
                let is_better = found
                    .get(&(first, second))
                    .is_none_or(|known| known.confidence < equivalence.confidence);
                if is_better && !source[first].is_obsolete && !target[second].is_obsolete {
                    let reason =
                        format!("follows from \"{}\" = \"{}\"", own.label(), other.label());
                    let mapping = Mapping::between(
                        &source[first],
                        relation,
                        &target[second],
                        equivalence.confidence,
                    );
                    found.insert(
                        (first, second),
                        mapping.because(Justification::Inferred, reason),
                    );
                }
            }
        }
        for mapping in &self.mappings {
            if let Some(pair) = mapping.ids(source, target)
                && found
                    .get(&pair)
                    .is_some_and(|new| !mapping.is_negated || new.relation == mapping.relation)
            {
                found.remove(&pair);
            }
        }
        found.into_values().collect()
    }
}
