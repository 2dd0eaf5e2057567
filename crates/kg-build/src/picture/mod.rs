//! Pictures of a graph: a page to explore, and a still image.

mod layout;
mod page;
mod svg;

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use page::write_html;
pub(crate) use svg::write_svg;

use crate::{Entity, EntityKind, Fact, KnowledgeGraph};

/// The part of a graph that a picture has room for.
struct Selection<'g> {
    entities: Vec<Entity<'g>>,
    /// For each pair of them that facts link: the places of subject and object, and the best fact.
    links: Vec<(usize, usize, Fact<'g>)>,
}

impl<'g> Selection<'g> {
    /// Up to `room` of the best-connected entities, each linked to another.
    fn of(graph: &'g KnowledgeGraph, room: usize) -> Self {
        let mut ranked: Vec<_> = graph
            .entities()
            .map(|entity| (entity.degree(), entity))
            .filter(|&(degree, _)| degree > 0)
            .collect();
        ranked.sort_unstable_by_key(|&(degree, entity)| {
            let weight = match entity.kind() {
                EntityKind::Value => 0,
                _ if entity.is_topic() => 8,
                EntityKind::Name => 3,
                EntityKind::Concept => 1,
            };
            (Reverse(degree * weight), entity.name().len(), entity.key())
        });
        let mut entities = Vec::new();
        let mut places = FxHashMap::default();
        // An entity waits until one of its neighbours comes up too.
        let mut waiting = FxHashSet::default();
        for (_, entity) in ranked {
            let neighbours = graph.neighbours(entity.id());
            let joining: Vec<_> = neighbours
                .iter()
                .copied()
                .filter(|other| waiting.contains(&other.id()))
                .collect();
            if joining.is_empty()
                && !neighbours
                    .iter()
                    .any(|other| places.contains_key(&other.id()))
            {
                waiting.insert(entity.id());
                continue;
            }
            for entity in std::iter::once(entity)
                .chain(joining)
                .take(room - entities.len())
            {
                waiting.remove(&entity.id());
                places.insert(entity.id(), entities.len());
                entities.push(entity);
            }
            if entities.len() + 1 >= room {
                break;
            }
        }
        let ends = |fact: Fact<'g>| {
            Some((
                *places.get(&fact.subject().id())?,
                *places.get(&fact.object().id())?,
                fact,
            ))
        };
        let mut links: Vec<_> = graph
            .sorted_facts()
            .filter_map(ends)
            .filter(|(from, to, _)| from != to)
            .collect();
        let pair = |&(from, to, _): &(usize, usize, Fact<'_>)| (from.min(to), from.max(to));
        links.sort_by_key(|link| {
            (
                pair(link),
                !link.2.modality().is_asserted(),
                Reverse(link.2.confidence().to_bits()),
                link.2.relation().len(),
            )
        });
        links.dedup_by_key(|link| pair(link));
        Self { entities, links }
    }

    fn pairs(&self) -> Vec<(usize, usize)> {
        self.links.iter().map(|&(from, to, _)| (from, to)).collect()
    }
}

/// A fact's relation for a line in a picture, with its marks: "has", "does not have", "orbits?".
fn line_label(fact: Fact<'_>) -> String {
    let wording = fact.wording();
    let modality = fact.modality();
    let denies = wording
        .relation
        .split(' ')
        .any(|word| matches!(word, "not" | "never" | "cannot") || word.ends_with("n't"));
    let not = if modality.negated && !denies {
        "not: "
    } else {
        ""
    };
    let doubt = if modality.hedged || modality.conditional || modality.reported {
        "?"
    } else {
        ""
    };
    format!("{not}{}{doubt}", wording.relation)
}
