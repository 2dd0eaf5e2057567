//! Collects the articles of a live MediaWiki site into a JSON Lines file.

mod api;
mod members;
mod options;
mod pages;
mod store;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use kelm_io::Progress;
use serde::Serialize;
use serde_json::Value;

use crate::{Error, Result};
use api::Api;
use members::Members;
pub use options::CollectorOptions;
use pages::{MOST_PAGES, Page, Wiki};
use store::Store;

/// A client that collects articles by category or by title.
///
/// The output file is saved as the work goes on and after an error. A second run on the same
/// file keeps what is there and fetches only the pages that are new or have been edited.
pub struct Collector {
    api: Api,
}

/// What one run did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Collected {
    /// Articles downloaded.
    pub fetched: usize,
    /// Articles that the file already had in their newest revision.
    pub unchanged: usize,
    /// Articles in the file now, with those of other runs.
    pub total: usize,
    /// The wiki's warnings, and the pages left out because they hold no prose.
    pub warnings: Vec<String>,
}

impl Collector {
    /// Checks the options. Nothing is sent yet.
    pub fn new(options: CollectorOptions) -> Result<Self> {
        options.check()?;
        Ok(Self {
            api: Api::new(options),
        })
    }

    /// Reports the articles collected and the seconds of each wait. Cancelling keeps the file.
    #[must_use]
    pub fn with_progress(mut self, progress: Progress) -> Self {
        self.api.progress = progress;
        self
    }

    /// Collects up to `limit` articles of a category and its subcategories, nearest first.
    pub fn category(
        &mut self,
        name: &str,
        limit: usize,
        out: impl AsRef<Path>,
    ) -> Result<Collected> {
        if limit == 0 {
            return Err(Error::CollectorOption(
                "the limit must be at least 1".into(),
            ));
        }
        self.run(out.as_ref(), |run| run.category(name.trim(), limit))
    }

    /// Collects the pages of these titles, through redirects.
    ///
    /// Titles that lead to no page are named in [`Error::MissingPages`], after the rest are saved.
    pub fn titles(
        &mut self,
        titles: impl IntoIterator<Item = impl AsRef<str>>,
        out: impl AsRef<Path>,
    ) -> Result<Collected> {
        let titles: Vec<String> = titles
            .into_iter()
            .map(|t| t.as_ref().trim().into())
            .collect();
        self.run(out.as_ref(), |run| run.titles(&titles))
    }

    fn run(&mut self, out: &Path, work: impl FnOnce(&mut Run) -> Result<()>) -> Result<Collected> {
        let wiki = Wiki::ask(&mut self.api)?;
        let mut run = Run {
            store: Store::open(out, &wiki.id)?,
            wiki,
            api: &mut self.api,
            seen: HashSet::new(),
            collected: Collected::default(),
        };
        let outcome = work(&mut run);
        run.store.save().and(outcome)?;
        Ok(Collected {
            total: run.store.len(),
            warnings: std::mem::take(&mut run.api.warnings).into_iter().collect(),
            ..run.collected
        })
    }
}

impl fmt::Debug for Collector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector")
            .field("api", &self.api.address())
            .finish_non_exhaustive()
    }
}

struct Run<'a> {
    api: &'a mut Api,
    wiki: Wiki,
    store: Store,
    /// Two titles can lead to one page.
    seen: HashSet<u64>,
    collected: Collected,
}

impl Run<'_> {
    fn count(&self) -> usize {
        self.collected.fetched + self.collected.unchanged
    }

    fn batch_size(&self) -> usize {
        self.api.options.batch_size.min(MOST_PAGES)
    }

    fn report(&self, done: usize, total: usize) -> Result<()> {
        Ok(self
            .api
            .progress
            .report("collecting", done as u64, Some(total as u64))?)
    }

    fn category(&mut self, name: &str, limit: usize) -> Result<()> {
        let title = match self.wiki.site.namespace(name) {
            Some((14, bare)) => format!("Category:{bare}"),
            _ => format!("Category:{name}"),
        };
        let (api, name) = (self.api.address(), name.to_owned());
        // A category can have members without a page, or a page that redirects to another.
        let page = pages::resolve(self.api, std::slice::from_ref(&title))?
            .pop()
            .flatten();
        let page = page.filter(|page| page.namespace == 14);
        if title.ends_with(':') || title.contains(['|', '[', ']', '{', '}', '<', '>', '#']) {
            return Err(Error::UnknownCategory { api, name });
        }
        let mut members = Members::new(self.api, page.as_ref().map_or(&title, |page| &page.title));
        while self.count() < limit {
            self.report(self.count(), limit)?;
            let titles = members.take(self.api, self.batch_size().min(limit - self.count()))?;
            if titles.is_empty() {
                break;
            }
            let pages = pages::resolve(self.api, &titles)?.into_iter().flatten();
            self.collect(pages.filter(|page| page.namespace == 0))?;
        }
        match (self.count(), page) {
            (0, None) if members.is_empty() => Err(Error::UnknownCategory { api, name }),
            (0, _) => Err(Error::EmptyCategory { api, name }),
            (count, _) => self.report(count, count),
        }
    }

    fn titles(&mut self, titles: &[String]) -> Result<()> {
        let mut missing = Vec::new();
        let mut done = 0;
        for batch in titles.chunks(self.batch_size()) {
            self.report(done, titles.len())?;
            let pages = pages::resolve(self.api, batch)?;
            let absent = batch.iter().zip(&pages).filter(|(_, page)| page.is_none());
            missing.extend(absent.map(|(title, _)| title.clone()));
            self.collect(pages.into_iter().flatten())?;
            done += batch.len();
        }
        self.report(done, done)?;
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::MissingPages {
            api: self.api.address(),
            titles: missing,
        })
    }

    fn collect(&mut self, pages: impl Iterator<Item = Page>) -> Result<()> {
        let (held, wanted): (Vec<Page>, Vec<Page>) = pages
            .filter(|page| self.seen.insert(page.id))
            .partition(|page| self.store.holds(page.id, page.newest_revision));
        self.collected.unchanged += held.len();
        if wanted.is_empty() {
            return Ok(());
        }
        let documents = self.wiki.documents(self.api, &wanted)?;
        for (page, _) in wanted.iter().zip(&documents).filter(|(_, d)| d.is_none()) {
            self.api
                .warnings
                .insert(format!("the page {:?} holds no prose", page.title));
        }
        let documents: Vec<_> = documents.into_iter().flatten().collect();
        self.collected.fetched += documents.len();
        self.store.add(documents)
    }
}

/// The elements of a JSON array; none if it is absent.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
