use serde::Serialize;

/// An entity's number in its [`Ontology`](super::Ontology).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(u32);

impl EntityId {
    pub(crate) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    /// From 0 to below the ontology's length.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an entity is. Only entities of one kind are paired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// An OWL class, an OBO term, a SKOS concept or a row of a term list.
    #[default]
    Class,
    /// A relation between individuals.
    ObjectProperty,
    /// A relation to a value.
    DataProperty,
}

/// How a name stands to its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// A label or preferred label.
    Label,
    /// The last part of the IRI, of an entity with no English or untagged label.
    Iri,
    /// An exact synonym or an alternative label.
    Exact,
    /// A related synonym.
    Related,
    /// A synonym with a narrower meaning.
    Narrow,
    /// A synonym with a broader meaning.
    Broad,
}

/// A label or synonym.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// How it stands to the entity.
    pub scope: Scope,
    /// Its language tag, in lower case.
    pub language: Option<String>,
    /// As written.
    pub text: String,
}

impl Name {
    /// As running text: underscores are spaces, and a name from an IRI is split into words.
    pub fn plain(&self) -> String {
        match self.scope {
            Scope::Iri => crate::matching::spelling::words(&self.text).join(" "),
            _ => self
                .text
                .replace('_', " ")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        }
    }

    /// Whether it is tagged as English, or not tagged.
    pub fn may_be_english(&self) -> bool {
        may_be_english(self.language.as_deref())
    }
}

pub(crate) fn may_be_english(language: Option<&str>) -> bool {
    language.is_none_or(|tag| tag.split('-').next() == Some("en"))
}

/// A class or property. All lists are sorted, and hold asserted links only.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entity {
    /// Its IRI.
    pub iri: String,
    /// What it is.
    pub kind: Kind,
    /// Its labels and synonyms, the one to show first. Never empty.
    pub names: Vec<Name>,
    /// Its definitions or, without any, its comments; English ones first.
    pub definitions: Vec<String>,
    /// Identifiers of the same thing elsewhere, as written.
    pub cross_references: Vec<String>,
    /// Its superclasses, super-properties or broader concepts.
    pub parents: Vec<EntityId>,
    /// The entities whose parent it is.
    pub children: Vec<EntityId>,
    /// What it is part of.
    pub wholes: Vec<EntityId>,
    /// What is part of it.
    pub parts: Vec<EntityId>,
    /// Entities that are declared equivalent to it.
    pub equivalents: Vec<EntityId>,
    /// The classes of a property's domain; several are alternatives.
    pub domain: Vec<EntityId>,
    /// The classes of a property's range.
    pub range: Vec<EntityId>,
    /// It is deprecated, and is not matched.
    pub is_obsolete: bool,
    /// It is marked `use_in_alignment false`: it gives context, and its mappings are not scored.
    pub is_context_only: bool,
}

impl Entity {
    /// The name to show.
    pub fn label(&self) -> &str {
        self.names.first().map_or(&self.iri, |name| &name.text)
    }

    /// Its names that are no synonyms.
    pub fn labels(&self) -> impl Iterator<Item = &Name> {
        self.names.iter().filter(|name| name.scope <= Scope::Iri)
    }

    /// Its distinct labels and synonyms as running text, without broader and narrower ones, and
    /// in other languages than English only if it has no English one.
    pub fn terms(&self) -> Vec<String> {
        let usable = self.names.iter().enumerate().filter(|(at, name)| {
            *at == 0 || (name.scope <= Scope::Related && name.may_be_english())
        });
        let mut seen = rustc_hash::FxHashSet::default();
        let terms = usable.map(|(_, name)| name.plain());
        terms
            .filter(|term| !term.is_empty() && seen.insert(term.to_lowercase()))
            .collect()
    }

    /// Its parents, then its wholes.
    pub(crate) fn above(&self) -> impl Iterator<Item = EntityId> {
        self.parents.iter().chain(&self.wholes).copied()
    }

    /// Its children, then its parts.
    pub(crate) fn below(&self) -> impl Iterator<Item = EntityId> {
        self.children.iter().chain(&self.parts).copied()
    }
}
