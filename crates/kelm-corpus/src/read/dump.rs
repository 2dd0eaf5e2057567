//! MediaWiki XML exports, streamed.

use std::io::BufRead;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::xml::{Element, Fault, Xml};
use super::{Draft, Entry, Naming};
use crate::redirects::Redirect;
use crate::wikitext::{self, Revision, Site};
use crate::{Error, Result, SkipReason};

/// Wikitext read ahead while the batch before it is rendered.
const BATCH_BYTES: usize = 512 << 10;

type Source = Xml<Box<dyn BufRead + Send>>;

enum Page {
    Article { number: usize, revision: Revision },
    Redirect(Option<Redirect>),
    Other,
}

/// The pages of an export whose root element has been entered.
pub(super) struct Pages {
    xml: Option<Source>,
    path: PathBuf,
    site: Arc<Site>,
    wiki: Arc<str>,
    count: usize,
    last_title: Option<String>,
}

impl Pages {
    pub fn new(path: impl Into<PathBuf>, xml: Source) -> Self {
        Self {
            xml: Some(xml),
            path: path.into(),
            site: Arc::default(),
            wiki: "".into(),
            count: 0,
            last_title: None,
        }
    }

    pub fn redirects(mut self) -> impl Iterator<Item = Redirect> {
        std::iter::from_fn(move || self.next_page()?.ok()).filter_map(|page| match page {
            Page::Redirect(redirect) => redirect,
            _ => None,
        })
    }

    pub fn entries(mut self) -> impl Iterator<Item = Result<Entry>> + Send {
        let mut batch = None;
        let mut left_out = 0;
        let batches = std::iter::from_fn(move || {
            let pages = batch.take().unwrap_or_else(|| self.next_batch());
            if pages.is_empty() {
                let count = std::mem::take(&mut left_out);
                let note = Ok(Entry::Skip(SkipReason::NotArticles(count)));
                return (count > 0).then(|| vec![note]);
            }
            let (site, wiki) = (self.site.clone(), self.wiki.clone());
            let render = |page: Result<Page>| page.map(|page| entry(page, &site, &wiki));
            let (next, entries): (_, Vec<_>) = rayon::join(
                || self.next_batch(),
                || pages.into_par_iter().map(render).collect(),
            );
            batch = Some(next);
            left_out += entries.iter().filter(|e| matches!(e, Ok(None))).count();
            Some(entries.into_iter().filter_map(Result::transpose).collect())
        });
        batches.flatten()
    }

    fn next_batch(&mut self) -> Vec<Result<Page>> {
        let (mut pages, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(page) = self.next_page()
        {
            bytes += match &page {
                Ok(Page::Redirect(None)) => continue,
                Ok(Page::Article { revision, .. }) => revision.wikitext.len() + 100,
                _ => 100,
            };
            pages.push(page);
        }
        pages
    }

    fn next_page(&mut self) -> Option<Result<Page>> {
        let mut xml = self.xml.take()?;
        let page = self.read_page(&mut xml).map_err(|fault| Error::Dump {
            path: self.path.clone(),
            last_page: self.last_title.clone(),
            problem: fault.to_string(),
        });
        self.xml = matches!(page, Ok(Some(_))).then_some(xml);
        page.transpose()
    }

    fn read_page(&mut self, xml: &mut Source) -> Result<Option<Page>, Fault> {
        loop {
            match xml.enter()? {
                Some(element) if element.name() == "page" => {
                    return self.page(xml, element).map(Some);
                }
                Some(element) if element.name() == "siteinfo" => self.siteinfo(&xml.tree(element)?),
                // Exports that were joined end to end.
                Some(element) if element.name() == "mediawiki" => {}
                Some(element) => drop(xml.tree(element)?),
                None if xml.is_at_end()? => return Ok(None),
                None => {}
            }
        }
    }

    fn siteinfo(&mut self, info: &Element) {
        let mut site = Site::default();
        site.case_sensitive = info.field("case") == Some("case-sensitive");
        for namespace in info.all("namespaces").flat_map(|list| &list.children) {
            if let Some(number) = namespace.attribute("key").and_then(|key| key.parse().ok()) {
                site.add_namespace(namespace.text.trim(), number);
            }
        }
        self.site = Arc::new(site);
        self.wiki = info.field("dbname").unwrap_or_default().into();
    }

    fn page(&mut self, xml: &mut Source, mut page: Element) -> Result<Page, Fault> {
        // A full history can be huge, so only the newest revision is kept.
        let mut newest: Option<Element> = None;
        while let Some(child) = xml.next_tree()? {
            if child.name() != "revision" {
                page.children.push(child);
            } else if newest
                .as_ref()
                .is_none_or(|n| n.field("timestamp") <= child.field("timestamp"))
            {
                newest = Some(child);
            }
        }
        let title = page.field("title");
        let title = title.ok_or_else(|| Fault::Damaged("a page has no title".into()))?;
        self.count += 1;
        self.last_title = Some(title.to_owned());
        let is_article = match page.field("ns") {
            Some(number) => number == "0",
            None => self.site.namespace(title).is_none(),
        };
        let is_wikitext = |r: &Element| r.field("model").is_none_or(|model| model == "wikitext");
        let Some(newest) = newest.filter(|revision| is_article && is_wikitext(revision)) else {
            return Ok(Page::Other);
        };
        let text = newest.field("text").unwrap_or_default();
        let is_redirect = text
            .get(..9)
            .is_some_and(|s| s.eq_ignore_ascii_case("#redirect"));
        if is_redirect || page.child("redirect").is_some() {
            let stated = page.child("redirect").and_then(|r| r.attribute("title"));
            let redirect = wikitext::redirect_target(&self.site, text).map(|to| Redirect {
                wiki: self.wiki.clone(),
                from: title.to_owned(),
                to: stated.unwrap_or(to),
            });
            return Ok(Page::Redirect(redirect));
        }
        let id = |element: &Element| element.field("id")?.parse().ok();
        Ok(Page::Article {
            number: self.count,
            revision: Revision {
                title: title.to_owned(),
                page_id: id(&page),
                revision_id: id(&newest),
                timestamp: newest.field("timestamp").map(str::to_owned),
                wikitext: text.to_owned(),
            },
        })
    }
}

fn entry(page: Page, site: &Site, wiki: &Arc<str>) -> Option<Entry> {
    match page {
        Page::Article { number, revision } => Some(Entry::Document(Box::new(Draft {
            document: revision.document(site)?,
            naming: Naming::Suggested,
            row: Some(number),
            wiki: Some(wiki.clone()),
        }))),
        Page::Redirect(redirect) => redirect.map(Entry::Redirect),
        Page::Other => None,
    }
}
