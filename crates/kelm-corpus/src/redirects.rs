//! The redirects of wikis, turned into the aliases of the pages they lead to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::Document;

pub(crate) struct Redirect {
    /// Tells the parts of one dump from the dump of another wiki.
    pub wiki: Arc<str>,
    pub from: String,
    pub to: String,
}

/// For each wiki and title, the titles that redirect straight to it.
#[derive(Default)]
pub(crate) struct Redirects(HashMap<Arc<str>, HashMap<String, Vec<String>>>);

impl Redirects {
    pub fn add(&mut self, redirect: Redirect) {
        let wiki = self.0.entry(redirect.wiki).or_default();
        wiki.entry(redirect.to).or_default().push(redirect.from);
    }

    /// Sets the aliases of a page to every title whose chain of redirects ends at it.
    pub fn name(&self, wiki: &str, page: &mut Document) {
        let (Some(sources), Some(title)) = (self.0.get(wiki), &page.title) else {
            return;
        };
        let mut aliases = BTreeSet::new();
        let mut waiting = vec![title];
        while let Some(target) = waiting.pop() {
            let sources = sources.get(target).into_iter().flatten();
            waiting.extend(sources.filter(|&source| source != title && aliases.insert(source)));
        }
        page.aliases = aliases.into_iter().cloned().collect();
    }
}
