//! From titles to pages, and from pages to documents.

use std::collections::HashMap;

use serde_json::Value;

use super::api::{Api, Query};
use super::items;
use crate::wikitext::{Revision, Site};
use crate::{Document, Result};

/// The most titles or ids that one request may name.
pub(super) const MOST_PAGES: usize = 50;
/// Escaped, this many bytes of titles still fit the 8 KiB that servers allow an address.
const MOST_TITLE_BYTES: usize = 2400;

pub(super) struct Wiki {
    pub site: Site,
    /// Its host and database, such as `en.wikipedia.org/enwiki`.
    pub id: String,
    licence: Option<String>,
}

#[derive(Clone)]
pub(super) struct Page {
    pub id: u64,
    pub title: String,
    pub namespace: i64,
    pub newest_revision: u64,
    url: Option<String>,
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

impl Wiki {
    pub fn ask(api: &mut Api) -> Result<Self> {
        let parts = "general|namespaces|namespacealiases|rightsinfo";
        let info = api
            .next(&mut Query::new(&[("meta", "siteinfo"), ("siprop", parts)]))?
            .unwrap_or_default();
        let mut site = Site::default();
        site.case_sensitive = info["general"]["case"] == "case-sensitive";
        let namespaces = info["namespaces"]
            .as_object()
            .into_iter()
            .flat_map(|all| all.values());
        for namespace in namespaces.chain(items(&info["namespacealiases"])) {
            let name = namespace["name"].as_str().or(namespace["alias"].as_str());
            if let Some((name, number)) = name.zip(namespace["id"].as_i64()) {
                site.add_namespace(name, number);
            }
        }
        Ok(Self {
            site,
            id: ["servername", "wikiid"]
                .map(|key| text(&info["general"][key]).unwrap_or_default())
                .join("/"),
            licence: text(&info["rightsinfo"]["text"]),
        })
    }

    /// The newest text of up to [`MOST_PAGES`] pages, in their order. `None` where it has no prose.
    pub fn documents(&self, api: &mut Api, pages: &[Page]) -> Result<Vec<Option<Document>>> {
        let ids: Vec<String> = pages.iter().map(|page| page.id.to_string()).collect();
        let mut query = Query::new(&[
            ("pageids", &ids.join("|")),
            ("prop", "revisions|redirects"),
            ("rvprop", "ids|timestamp|content"),
            ("rvslots", "main"),
            ("rdprop", "title|fragment"),
            ("rdnamespace", "0"),
            ("rdlimit", &api.options.batch_size.to_string()),
        ]);
        // A page recurs in the replies, each time with another part.
        let mut parts: HashMap<u64, (Option<Document>, Vec<String>)> = HashMap::new();
        while let Some(reply) = api.next(&mut query)? {
            for page in items(&reply["pages"]) {
                let id = page["pageid"].as_u64().unwrap_or_default();
                let (document, aliases) = parts.entry(id).or_default();
                *document = document
                    .take()
                    .or_else(|| revision(page)?.document(&self.site));
                let whole = items(&page["redirects"]).filter(|r| text(&r["fragment"]).is_none());
                aliases.extend(whole.filter_map(|redirect| text(&redirect["title"])));
            }
        }
        let finish = |page: &Page| {
            let (document, mut aliases) = parts.remove(&page.id)?;
            aliases.sort();
            aliases.dedup();
            let mut document = Document {
                aliases,
                ..document?
            }
            .with_metadata("wiki", &*self.id);
            for (key, value) in [("url", &page.url), ("licence", &self.licence)] {
                document
                    .metadata
                    .extend(value.clone().map(|value| (key.into(), value.into())));
            }
            Some(document)
        };
        Ok(pages.iter().map(finish).collect())
    }
}

fn revision(page: &Value) -> Option<Revision> {
    let revision = &page["revisions"][0];
    let slot = revision["slots"].get("main").unwrap_or(revision);
    Some(Revision {
        title: text(&page["title"])?,
        page_id: page["pageid"].as_u64(),
        revision_id: revision["revid"].as_u64(),
        timestamp: text(&revision["timestamp"]),
        wikitext: text(&slot["content"]).filter(|_| slot["contentmodel"] == "wikitext")?,
    })
}

/// The page at the end of each title's redirects, for up to [`MOST_PAGES`] titles.
pub(super) fn resolve(api: &mut Api, titles: &[String]) -> Result<Vec<Option<Page>>> {
    if titles.len() > 1 && titles.iter().map(|t| t.len() + 1).sum::<usize>() > MOST_TITLE_BYTES {
        let (first, second) = titles.split_at(titles.len() / 2);
        return Ok([resolve(api, first)?, resolve(api, second)?].concat());
    }
    // No title has a separator in it, or more than 255 bytes after its namespace.
    let is_possible =
        |t: &&str| !t.contains(|c: char| c == '|' || c.is_control()) && (1..400).contains(&t.len());
    let asked: Vec<&str> = titles
        .iter()
        .map(String::as_str)
        .filter(is_possible)
        .collect();
    let mut query = Query::new(&[
        ("titles", &asked.join("|")),
        ("redirects", "1"),
        ("prop", "info"),
        ("inprop", "url"),
    ]);
    let (mut hops, mut pages) = (HashMap::new(), HashMap::new());
    while let Some(reply) = api.next(&mut query)? {
        for hop in items(&reply["normalized"]).chain(items(&reply["redirects"])) {
            // A title that was not in Unicode's composed form comes back escaped.
            let from = text(&hop["from"]).map(|from| match hop["fromencoded"] == true {
                true => percent_encoding::percent_decode_str(&from)
                    .decode_utf8_lossy()
                    .into_owned(),
                false => from,
            });
            hops.extend(from.zip(text(&hop["to"])));
        }
        let found = items(&reply["pages"]).filter_map(page);
        pages.extend(found.map(|page| (page.title.clone(), page)));
    }
    let end = |title| {
        let chain = std::iter::successors(Some(title), |title| hops.get(*title));
        chain
            .take(hops.len() + 1)
            .find_map(|title| pages.get(title).cloned())
    };
    Ok(titles.iter().map(end).collect())
}

fn page(page: &Value) -> Option<Page> {
    Some(Page {
        id: page["pageid"]
            .as_u64()
            .filter(|_| page["redirect"] != true)?,
        title: text(&page["title"])?,
        namespace: page["ns"].as_i64()?,
        newest_revision: page["lastrevid"].as_u64()?,
        url: text(&page["canonicalurl"]),
    })
}
