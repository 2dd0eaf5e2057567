//! The articles of a category tree, nearest first.

use std::collections::{HashSet, VecDeque};

use super::api::{Api, Query};
use super::items;
use crate::Result;

pub(super) struct Members {
    /// Each category still to be listed, and its depth.
    waiting: VecDeque<(Query, usize)>,
    /// Categories can contain each other, and an article can be in several.
    seen: HashSet<String>,
    articles: VecDeque<String>,
}

impl Members {
    pub fn new(api: &Api, category: &str) -> Self {
        Self {
            waiting: [(query(api, category), 0)].into(),
            seen: [category.to_owned()].into(),
            articles: VecDeque::new(),
        }
    }

    /// Whether no member of any kind has been met.
    pub fn is_empty(&self) -> bool {
        self.seen.len() == 1
    }

    /// The next `count` titles, or fewer at the end of the tree.
    pub fn take(&mut self, api: &mut Api, count: usize) -> Result<Vec<String>> {
        while self.articles.len() < count
            && let Some((listing, depth)) = self.waiting.front_mut()
        {
            let depth = *depth;
            let Some(reply) = api.next(listing)? else {
                self.waiting.pop_front();
                continue;
            };
            for member in items(&reply["categorymembers"]) {
                let title = member["title"].as_str().unwrap_or_default();
                match member["ns"].as_i64() {
                    _ if !self.seen.insert(title.to_owned()) => {}
                    Some(0) => self.articles.push_back(title.to_owned()),
                    Some(14) if api.options.depth.is_none_or(|deepest| depth < deepest) => {
                        self.waiting.push_back((query(api, title), depth + 1));
                    }
                    _ => {}
                }
            }
        }
        Ok(self
            .articles
            .drain(..count.min(self.articles.len()))
            .collect())
    }
}

fn query(api: &Api, category: &str) -> Query {
    Query::new(&[
        ("list", "categorymembers"),
        ("cmtitle", category),
        ("cmtype", "page|subcat"),
        ("cmlimit", &api.options.batch_size.to_string()),
    ])
}
