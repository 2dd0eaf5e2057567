//! A wiki as a knowledge base, with priors from its links.

use kg_build::Document;
use metrics::text::is_function_word;
use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::{Candidate, Entity, KnowledgeBase};
use crate::{Error, Result};

/// The bytes of a page's opening that describe it.
const LEAD_BYTES: usize = 600;

/// The pages of a wiki and all that they link to. An entity's key is its title, with underscores.
#[derive(Clone, Debug, Default)]
pub struct Wikipedia {
    entities: Vec<Entity>,
    aliases: Aliases,
    /// Titles and redirects, as keys.
    titles: FxHashMap<String, u32>,
}

fn key(title: &str) -> String {
    let mut characters = title.trim().chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first
        .chain(characters)
        .collect::<String>()
        .replace(' ', "_")
}

impl Wikipedia {
    /// Counts the titles, redirects and link anchors of the pages of a dump.
    pub fn new(pages: &[Document]) -> Result<Self> {
        let mut wiki = Self::default();
        let titled = || {
            pages
                .iter()
                .filter_map(|page| Some((page, page.title.as_deref()?)))
        };
        for (page, title) in titled() {
            let entity = wiki.enter(title);
            let lead = &page.text[..page.text.floor_char_boundary(LEAD_BYTES)];
            wiki.entities[entity as usize]
                .description
                .extend([" ", lead]);
            for redirect in &page.aliases {
                wiki.titles.entry(key(redirect)).or_insert(entity);
                wiki.aliases.add(redirect, entity, 1.0);
            }
        }
        // The words around a link describe nothing here: a linker that trains on that link would find them again.
        for (page, link) in pages
            .iter()
            .flat_map(|page| page.links.iter().map(move |link| (page, link)))
        {
            let (entity, text) = (wiki.enter(&link.target), &page.text);
            wiki.aliases.add(
                text.get(link.anchor.clone()).unwrap_or_default(),
                entity,
                1.0,
            );
        }
        if wiki.entities.is_empty() {
            return Err(Error::Empty {
                what: "titled pages or links",
            });
        }
        Ok(wiki)
    }

    /// The number of the entity with this title or redirect.
    pub fn entity(&self, title: &str) -> Option<u32> {
        self.titles.get(&key(title)).copied()
    }

    fn enter(&mut self, title: &str) -> u32 {
        *self.titles.entry(key(title)).or_insert_with_key(|key| {
            let number = self.entities.len() as u32;
            self.aliases
                .add(title.split(" (").next().unwrap_or(title), number, 1.0);
            self.entities.push(Entity {
                key: key.clone(),
                name: title.to_owned(),
                description: title.to_owned(),
            });
            number
        })
    }
}

impl KnowledgeBase for Wikipedia {
    fn entities(&self) -> &[Entity] {
        &self.entities
    }

    fn candidates(&self, words: &[&str]) -> Vec<Candidate> {
        match [words.first(), words.last()]
            .into_iter()
            .flatten()
            .any(|word| is_function_word(word))
        {
            true => Vec::new(),
            false => self.aliases.find(words),
        }
    }
}
