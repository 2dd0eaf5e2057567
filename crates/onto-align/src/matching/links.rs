//! Pairs that share a name or an identifier, directly or through a background ontology.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::lexicon::{Lexicon, Phrase};
use crate::iri::reference_key;
use crate::{EntityId, Ontology};

pub(crate) type Pair = (EntityId, EntityId);

/// A name that this many entities of one side have says nothing about any of them.
const MOST_NAMESAKES: usize = 20;

/// For each key, the entities on each side that have it.
struct Holders<K>(FxHashMap<K, [Vec<EntityId>; 2]>);

impl<K: Hash + Eq> Holders<K> {
    fn new<I: IntoIterator<Item = K>>(
        pools: &[Vec<EntityId>; 2],
        keys: impl Fn(usize, EntityId) -> I,
    ) -> Self {
        let mut holders = FxHashMap::<K, [Vec<EntityId>; 2]>::default();
        for (side, pool) in pools.iter().enumerate() {
            for &id in pool {
                for key in keys(side, id) {
                    let list = &mut holders.entry(key).or_default()[side];
                    list.extend((list.last() != Some(&id)).then_some(id));
                }
            }
        }
        Self(holders)
    }

    fn pairs(&self, most: usize) -> impl Iterator<Item = Pair> {
        self.0.values().flat_map(move |sides| product(sides, most))
    }
}

fn product([sources, targets]: &[Vec<EntityId>; 2], most: usize) -> impl Iterator<Item = Pair> {
    let usable = sources
        .iter()
        .filter(move |_| sources.len().max(targets.len()) <= most);
    usable.flat_map(|&source| targets.iter().map(move |&target| (source, target)))
}

fn name_keys(names: &[Phrase]) -> impl Iterator<Item = u64> {
    names.iter().flat_map(|name| [name.bag, name.letters])
}

fn identifiers(ontology: &Ontology, id: EntityId) -> impl Iterator<Item = String> {
    let entity = &ontology[id];
    entity
        .cross_references
        .iter()
        .chain([&entity.iri])
        .map(|text| reference_key(text))
}

/// What joins two entities besides their names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Link {
    SameIri,
    /// One has the other as a cross-reference.
    Reference,
    /// A background ontology, by name, has one class for both.
    Background(String),
    /// Both have this cross-reference.
    SharedReference(String),
}

pub(crate) struct Links {
    /// Sorted.
    pub namesakes: Vec<Pair>,
    pub others: FxHashMap<Pair, Link>,
}

impl Links {
    /// `backgrounds` holds each such ontology with the names of its entities.
    pub fn find(
        lexicon: &Lexicon<'_>,
        pools: &[Vec<EntityId>; 2],
        backgrounds: &[(&Ontology, Vec<Vec<Phrase>>)],
        uses_references: bool,
    ) -> Self {
        let [source, target] = lexicon.ontologies;
        let is_one_kind = |&(s, t): &Pair| source[s].kind == target[t].kind;
        let by_name = Holders::new(pools, |side, id| name_keys(lexicon.of(side, id)));
        let by_identifier = Holders::new(pools, |side, id| {
            identifiers(lexicon.ontologies[side], id).filter(move |_| uses_references)
        });

        let mut found = Vec::new();
        for (key, sides) in &by_identifier.0 {
            found.extend(product(sides, 2).map(|(s, t)| {
                let is_own = [&source[s], &target[t]]
                    .iter()
                    .any(|entity| reference_key(&entity.iri) == *key);
                (
                    (s, t),
                    if is_own {
                        Link::Reference
                    } else {
                        Link::SharedReference(key.clone())
                    },
                )
            }));
        }
        let same = pools[0]
            .iter()
            .filter_map(|&s| Some((s, target.id(&source[s].iri)?)));
        // Files without a base of their own get one from their name, which may be the same.
        let same = same.filter(|(s, t)| {
            pools[1].binary_search(t).is_ok() && !source[*s].iri.starts_with("file:")
        });
        found.extend(same.map(|pair| (pair, Link::SameIri)));
        for (ontology, names) in backgrounds {
            for (id, _) in ontology.classes() {
                let names = names[id.index()].iter().filter(|name| name.trust > 0.8);
                let named = names
                    .flat_map(|name| name_keys(std::slice::from_ref(name)))
                    .filter_map(|key| by_name.0.get(&key));
                let referred =
                    identifiers(ontology, id).filter_map(|key| by_identifier.0.get(&key));
                let mut sides: [Vec<EntityId>; 2] = Default::default();
                for holders in named.chain(referred) {
                    (0..2).for_each(|side| {
                        sides[side].extend(holders[side].iter().take(MOST_NAMESAKES))
                    });
                }
                for ids in &mut sides {
                    ids.sort_unstable();
                    ids.dedup();
                }
                found.extend(
                    product(&sides, 3)
                        .map(|pair| (pair, Link::Background(ontology.name().to_owned()))),
                );
            }
        }
        // The strongest link of a pair is inserted last.
        found.sort_unstable_by(|a, b| b.cmp(a));
        let mut namesakes: Vec<Pair> = by_name.pairs(MOST_NAMESAKES).filter(is_one_kind).collect();
        namesakes.sort_unstable();
        namesakes.dedup();
        Self {
            namesakes,
            others: found
                .into_iter()
                .filter(|(pair, _)| is_one_kind(pair))
                .collect(),
        }
    }
}
