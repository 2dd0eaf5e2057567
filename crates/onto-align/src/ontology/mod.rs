//! One model of an ontology, whatever its file.

mod entity;
mod hierarchy;

use rustc_hash::FxHashMap;

pub(crate) use entity::may_be_english;
pub use entity::{Entity, EntityId, Kind, Name, Scope};
pub(crate) use hierarchy::reach;

use crate::{Error, Result, iri};

/// Classes and properties, with their names and the axioms that matching and repair use.
///
/// Entities are sorted by IRI, so the same ontology is equal in every format.
#[derive(Clone, Debug, Default)]
pub struct Ontology {
    name: String,
    iri: Option<String>,
    entities: Vec<Entity>,
    by_iri: FxHashMap<String, EntityId>,
    disjoint: Vec<Vec<EntityId>>,
    unresolved_imports: Vec<String>,
}

impl Ontology {
    /// Takes entities in which only the upward links are set.
    pub(crate) fn new(
        name: String,
        iri: Option<String>,
        entities: Vec<Entity>,
        disjoint: Vec<Vec<EntityId>>,
        unresolved_imports: Vec<String>,
    ) -> Self {
        let mut ontology = Self {
            name,
            iri,
            by_iri: FxHashMap::default(),
            entities,
            disjoint,
            unresolved_imports,
        };
        ontology.by_iri = ontology
            .entities()
            .map(|(id, entity)| (entity.iri.clone(), id))
            .collect();
        ontology.link_downwards();
        ontology
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The IRI that it gives itself, if any.
    pub fn iri(&self) -> Option<&str> {
        self.iri.as_deref()
    }

    /// The number of classes and properties, obsolete ones included.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether it has no class or property.
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// Every class and property, obsolete ones included.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (EntityId, &Entity)> {
        let numbered = self.entities.iter().enumerate();
        numbered.map(|(index, entity)| (EntityId::at(index), entity))
    }

    /// The classes that are not obsolete.
    pub fn classes(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.entities()
            .filter(|(_, entity)| entity.kind == Kind::Class && !entity.is_obsolete)
    }

    /// The entity with this IRI.
    pub fn id(&self, iri: &str) -> Option<EntityId> {
        self.by_iri.get(iri).copied()
    }

    /// The one entity with this IRI, OBO identifier, local name or label, in any letter case.
    pub fn find(&self, name: &str) -> Result<EntityId> {
        let name = name.trim();
        if let Some(id) = self.id(name).or_else(|| self.id(&iri::from_obo(name)?)) {
            return Ok(id);
        }
        let plain = |text: &str| text.to_lowercase().replace('_', " ");
        let wanted = plain(name);
        let fits = |entity: &Entity| {
            plain(&iri::fragment(&entity.iri)) == wanted
                || entity.labels().any(|label| plain(&label.text) == wanted)
        };
        let found: Vec<_> = self.entities().filter(|(_, entity)| fits(entity)).collect();
        match found[..] {
            [(id, _)] => Ok(id),
            _ => Err(Error::NoEntity {
                ontology: self.name.clone(),
                name: name.to_owned(),
                found: found.len(),
            }),
        }
    }

    /// Sets of classes of which no two share an instance.
    pub fn disjoint_sets(&self) -> &[Vec<EntityId>] {
        &self.disjoint
    }

    /// The imports that no supplied file stood for. Nothing is ever fetched.
    pub fn unresolved_imports(&self) -> &[String] {
        &self.unresolved_imports
    }
}

impl std::ops::Index<EntityId> for Ontology {
    type Output = Entity;

    /// Panics on an id from a larger ontology.
    fn index(&self, id: EntityId) -> &Entity {
        &self.entities[id.index()]
    }
}
