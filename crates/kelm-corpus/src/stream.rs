//! Documents one at a time, with unique ids.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry as Slot, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use kelm_io::Progress;
use rayon::prelude::*;

use crate::inputs::{self, InputFile};
use crate::read::{self, Draft, Entries, Entry, Naming};
use crate::redirects::Redirects;
use crate::{Document, Error, Place, Result, Skipped};

/// Files opened together. It bounds memory and open handles, and keeps every core busy.
const FILES_AT_ONCE: usize = 64;

/// The documents of files and folders, read as they are asked for.
///
/// It gives what [`Corpus::read`](crate::Corpus::read) gives, in the same order, and keeps only
/// ids and redirects in memory. After an error it goes on with the next row or file.
pub struct Documents {
    inputs: Vec<PathBuf>,
    files: Vec<InputFile>,
    /// The file being read, which is the first of `open`.
    current: usize,
    open: VecDeque<Entries>,
    /// The file and row that took each id.
    ids: HashMap<String, (usize, Option<usize>)>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) redirects: Redirects,
    pub(crate) aliases: Aliases,
    progress: Progress,
    failed: bool,
    finished: bool,
}

#[derive(PartialEq)]
pub(crate) enum Aliases {
    /// A redirect can follow its target, so dumps get a first pass for redirects alone.
    Unscanned,
    Scanned,
    Off,
}

impl Documents {
    /// Lists the files of `inputs`. An input that does not exist is an error.
    pub fn open(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let inputs: Vec<PathBuf> = inputs.into_iter().map(|p| p.as_ref().to_owned()).collect();
        let mut skipped = Vec::new();
        Ok(Self {
            files: inputs::list(&inputs, &mut skipped)?,
            inputs,
            current: 0,
            open: VecDeque::new(),
            ids: HashMap::new(),
            skipped,
            redirects: Redirects::default(),
            aliases: Aliases::Unscanned,
            progress: Progress::default(),
            failed: false,
            finished: false,
        })
    }

    /// Reads each dump once instead of twice, and leaves the aliases of its pages empty.
    #[must_use]
    pub fn without_aliases(mut self) -> Self {
        self.aliases = Aliases::Off;
        self
    }

    /// Reports the files finished, as the stage `reading`, before each document.
    #[must_use]
    pub fn with_progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// What has been left out so far.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The next document, without the aliases from its wiki. Redirects met are kept if asked.
    pub(crate) fn next_draft(&mut self, keep_redirects: bool) -> Option<Result<Draft>> {
        if self.finished {
            return None;
        }
        let next = self.advance(keep_redirects).transpose();
        self.failed |= matches!(next, Some(Err(_)));
        next
    }

    fn advance(&mut self, keep_redirects: bool) -> Result<Option<Draft>> {
        loop {
            let (done, total) = (self.current as u64, self.files.len() as u64);
            let watched = self.progress.report("reading", done, Some(total));
            self.finished = watched.is_err() || done == total;
            watched?;
            if self.finished {
                return self.check_not_empty().map(|()| None);
            }
            if self.open.is_empty() {
                let files = self.files[self.current..].par_iter().take(FILES_AT_ONCE);
                self.open = files.map(read::open).collect();
            }
            match self.open.front_mut().and_then(Iterator::next).transpose()? {
                None => {
                    self.open.pop_front();
                    self.current += 1;
                }
                Some(Entry::Skip(reason)) => {
                    let path = self.files[self.current].path.clone();
                    self.skipped.push(Skipped { path, reason });
                }
                Some(Entry::Redirect(redirect)) if keep_redirects => self.redirects.add(redirect),
                Some(Entry::Redirect(_)) => {}
                Some(Entry::Document(draft)) => return self.identify(*draft).map(Some),
            }
        }
    }

    fn check_not_empty(&self) -> Result<()> {
        if self.ids.is_empty() && !self.failed {
            return Err(Error::Empty {
                inputs: self.inputs.clone(),
                skipped: self.skipped.clone(),
            });
        }
        Ok(())
    }

    fn identify(&mut self, mut draft: Draft) -> Result<Draft> {
        let id = &mut draft.document.id;
        if draft.naming == Naming::Suggested && (id.is_empty() || self.ids.contains_key(id)) {
            let file = &self.files[self.current].name;
            *id = match draft.row {
                Some(row) => format!("{file}:{row}"),
                // A row's title can be the name of a file.
                None if self.ids.contains_key(file) => format!("{file}:1"),
                None => file.clone(),
            };
        }
        let here = (self.current, draft.row);
        let place = |(file, row): (usize, Option<usize>)| Place {
            path: self.files[file].path.clone(),
            row,
        };
        match self.ids.entry(id.clone()) {
            Slot::Vacant(slot) => {
                slot.insert(here);
                Ok(draft)
            }
            Slot::Occupied(slot) => Err(Error::DuplicateId {
                id: draft.document.id,
                first: place(*slot.get()),
                second: place(here),
            }),
        }
    }

    fn scan_redirects(&mut self) -> Result<()> {
        self.aliases = Aliases::Scanned;
        let total = Some(self.files.len() as u64);
        for (done, file) in (0..).zip(&self.files) {
            for redirect in read::redirects(file) {
                self.progress.report("finding redirects", done, total)?;
                self.redirects.add(redirect);
            }
        }
        Ok(())
    }
}

impl Iterator for Documents {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut draft = match self.next_draft(false)? {
            Ok(draft) => draft,
            Err(error) => return Some(Err(error)),
        };
        if let Some(wiki) = &draft.wiki {
            if self.aliases == Aliases::Unscanned
                && let Err(cancelled) = self.scan_redirects()
            {
                self.finished = true;
                return Some(Err(cancelled));
            }
            self.redirects.name(wiki, &mut draft.document);
        }
        Some(Ok(draft.document))
    }
}

impl fmt::Debug for Documents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Documents")
            .field("inputs", &self.inputs)
            .finish_non_exhaustive()
    }
}
