//! Finds facts that one source asserts and another denies.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Fact, KnowledgeGraph};
use crate::Modality;

/// Words that limit a statement to some cases, so that its denial can be true of others.
const PARTIAL: [&str; 14] = [
    "some",
    "many",
    "most",
    "few",
    "several",
    "certain",
    "other",
    "others",
    "often",
    "sometimes",
    "usually",
    "generally",
    "typically",
    "necessarily",
];

/// Two facts that cannot both be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contradiction<'g> {
    /// The fact that its sources state as true.
    pub asserted: Fact<'g>,
    /// The fact that denies it.
    pub denied: Fact<'g>,
}

impl fmt::Display for Contradiction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cite = |fact: Fact<'_>| format!("{fact} [{}]", fact.best_source().document().id);
        write!(f, "{} against: {}", cite(self.asserted), cite(self.denied))
    }
}

impl KnowledgeGraph {
    /// Every pair of a plain assertion and a plain denial of it, in the order of the denials.
    ///
    /// Both have the same entities, relation and tense, and the denial is no narrower: "did not
    /// land in 2004" leaves "landed in 2005" standing. Hedged, conditional and reported
    /// statements contradict nothing, nor do those about "some" or "most" of a kind.
    pub fn contradictions(&self) -> Vec<Contradiction<'_>> {
        fn claim(fact: Fact<'_>) -> impl std::hash::Hash + Eq {
            (
                fact.subject().id(),
                fact.relation(),
                fact.object().id(),
                fact.best_source().statement().past,
            )
        }
        fn detail(fact: Fact<'_>) -> impl Iterator<Item = &str> {
            fact.best_source().statement().detail.split_whitespace()
        }
        let denial = Modality {
            negated: true,
            ..Modality::default()
        };
        let denials = self.sorted_facts().filter(|fact| fact.modality() == denial);
        let denials: Vec<_> = denials
            .filter(|&fact| !detail(fact).any(|word| PARTIAL.contains(&word)))
            .collect();
        let mut assertions: FxHashMap<_, Vec<Fact<'_>>> = denials
            .iter()
            .map(|&fact| (claim(fact), Vec::new()))
            .collect();
        for fact in self
            .sorted_facts()
            .filter(|fact| fact.modality().is_asserted())
        {
            if let Some(found) = assertions.get_mut(&claim(fact)) {
                found.push(fact);
            }
        }
        let mut found = Vec::new();
        for denied in denials {
            let covered = |&asserted: &Fact<'_>| {
                detail(denied).all(|word| detail(asserted).any(|other| other == word))
            };
            let asserted = assertions[&claim(denied)].iter().copied().filter(covered);
            found.extend(asserted.map(|asserted| Contradiction { asserted, denied }));
        }
        found
    }
}
