//! For each entity, the passages that speak of it.

use kg_build::EntityId;

use super::snapshot::Snapshot;

/// How a passage speaks of an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It opens the document that is named after the entity.
    Introduces,
    /// It is a later passage of that document.
    Continues,
    /// The entity is the subject of one of its facts.
    Describes,
    #[default]
    Mentions,
}

pub(crate) struct Links {
    /// Where each entity's passages start in `passages`, and then where the last one's end.
    starts: Vec<u32>,
    passages: Vec<(u32, Role)>,
}

impl Links {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let mut links: Vec<(u32, u32, Role)> = Vec::new();
        for (document, entry) in snapshot.entries.iter().enumerate() {
            let entities = snapshot.graph.entities_in(entry.id());
            let passages = snapshot.passages_of(document as u32);
            for (passage, chunk) in passages.clone().zip(&entry.chunks) {
                let titled = if passage == passages.start {
                    Role::Introduces
                } else {
                    Role::Continues
                };
                let title = entry.record.title.map(|term| (term, titled));
                let subjects = entry
                    .statements_in(entry.sentences_in(&chunk.range))
                    .iter()
                    .map(|s| (s.subject, Role::Describes));
                let mentions = entry
                    .record
                    .mentions_within(chunk.range.clone())
                    .iter()
                    .map(|m| (m.term, Role::Mentions));
                let terms = title.into_iter().chain(subjects).chain(mentions);
                links.extend(terms.filter_map(|(term, role)| {
                    Some((entities.get(term as usize)?.index() as u32, passage, role))
                }));
            }
        }
        links.sort_unstable();
        links.dedup_by_key(|&mut (entity, passage, _)| (entity, passage));
        let mut starts = vec![0; snapshot.graph.entity_count() + 1];
        for &(entity, ..) in &links {
            starts[entity as usize + 1] += 1;
        }
        for entity in 1..starts.len() {
            starts[entity] += starts[entity - 1];
        }
        Self {
            starts,
            passages: links
                .into_iter()
                .map(|(_, passage, role)| (passage, role))
                .collect(),
        }
    }

    /// By passage number, each with its strongest role.
    pub fn passages(&self, entity: EntityId) -> &[(u32, Role)] {
        &self.passages
            [self.starts[entity.index()] as usize..self.starts[entity.index() + 1] as usize]
    }
}
