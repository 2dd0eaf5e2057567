//! What a KnowBERT reads: entities, the names that may mean them, and facts.

mod aliases;
mod graph;
mod shuffled;
mod wikipedia;
mod wordnet;

use std::ops::Range;

use serde::Serialize;

pub use graph::GraphBase;
pub use shuffled::Shuffled;
pub use wikipedia::Wikipedia;
pub use wordnet::WordNet;

/// A thing that words can be linked to. Its place in [`KnowledgeBase::entities`] is its number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entity {
    /// Unique in its base. Labelled texts and files of vectors name it by this.
    pub key: String,
    /// The name to show.
    pub name: String,
    /// Words about it, from which its vector is computed.
    pub description: String,
}

/// An entity that some words may mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// The entity's number.
    pub entity: u32,
    /// How often they mean it, in any unit.
    pub prior: f32,
}

/// One sentence about some entities.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Fact {
    /// The sentence, with any negation or hedge.
    pub text: String,
    /// The bytes of a triple's relation, which its subject precedes and its object follows.
    #[serde(skip)]
    pub relation: Option<Range<usize>>,
    /// The numbers of the entities that it is about.
    #[serde(skip)]
    pub entities: Vec<u32>,
    /// Words that it takes for granted, such as its document's title.
    #[serde(skip)]
    pub topic: String,
    /// It is denied, hedged, conditional or reported.
    pub is_qualified: bool,
    /// The id of its document.
    pub doc: String,
    /// The bytes of its source in that document.
    pub range: Range<usize>,
}

/// Entities, and the words that may mean them.
pub trait KnowledgeBase: Send + Sync {
    /// Every entity.
    fn entities(&self) -> &[Entity];

    /// What a run of words may mean. They are in lower case, without accents or punctuation.
    fn candidates(&self, words: &[&str]) -> Vec<Candidate>;

    /// The most words that a name has.
    fn longest_mention(&self) -> usize {
        5
    }

    /// Whether a mention may mean none of its candidates. A word always has one of its senses.
    fn has_null(&self) -> bool {
        true
    }

    /// What the default design attends to. Peters' block needs none.
    fn facts(&self) -> &[Fact] {
        &[]
    }
}
