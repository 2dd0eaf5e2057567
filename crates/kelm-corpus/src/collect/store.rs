//! The collector's output file, which is also all that it needs to resume.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::{Corpus, Document, Error, Result};

pub(super) struct Store {
    path: PathBuf,
    corpus: Corpus,
    /// The revision held of each page.
    revisions: HashMap<u64, u64>,
    unsaved: bool,
    next_save: Instant,
}

fn number(document: &Document, key: &str) -> Option<u64> {
    document.metadata.get(key)?.as_u64()
}

impl Store {
    /// Loads an earlier run's pages. A file with anything else in it is never overwritten.
    pub fn open(path: &Path, wiki: &str) -> Result<Self> {
        let mut store = Self {
            path: path.to_owned(),
            corpus: Corpus::default(),
            revisions: HashMap::new(),
            unsaved: false,
            next_save: Instant::now(),
        };
        let foreign = || Error::ForeignOutput {
            path: path.to_owned(),
        };
        if !path
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() > 0)
        {
            return if path.is_dir() {
                Err(foreign())
            } else {
                Ok(store)
            };
        }
        for row in kelm_io::json_lines::<Document>(path)? {
            let document = match row {
                Ok((_, document)) => document,
                Err(_) if store.revisions.is_empty() => return Err(foreign()),
                Err(damaged) => return Err(damaged.into()),
            };
            let ids = number(&document, "page_id").zip(number(&document, "revision_id"));
            let is_ours = document
                .metadata
                .get("wiki")
                .is_some_and(|name| name == wiki);
            store
                .revisions
                .extend([ids.filter(|_| is_ours).ok_or_else(foreign)?]);
            store.corpus.documents.push(document);
        }
        Ok(store)
    }

    pub fn holds(&self, page: u64, revision: u64) -> bool {
        self.revisions.get(&page) == Some(&revision)
    }

    pub fn len(&self) -> usize {
        self.corpus.documents.len()
    }

    /// Adds pages in place of their earlier revisions and of pages that had their titles.
    pub fn add(&mut self, documents: Vec<Document>) -> Result<()> {
        let titles: HashSet<&str> = documents.iter().map(|d| d.id.as_str()).collect();
        let pages: HashSet<_> = documents.iter().map(|d| number(d, "page_id")).collect();
        (self.corpus.documents)
            .retain(|old| !titles.contains(&*old.id) && !pages.contains(&number(old, "page_id")));
        self.unsaved |= !documents.is_empty();
        self.corpus.documents.extend(documents);
        if Instant::now() >= self.next_save {
            self.save()?;
        }
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.unsaved) {
            let start = Instant::now();
            self.corpus.write(&self.path)?;
            // The whole file is rewritten, so a large one is saved less often: a tenth of the time.
            self.next_save = start + start.elapsed() * 10;
        }
        Ok(())
    }
}
