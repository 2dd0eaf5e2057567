//! All the documents of some inputs, in memory.

use std::collections::HashMap;
use std::path::Path;

use crate::error::abridged;
use crate::stream::Aliases;
use crate::{Document, Documents, Error, Result, Skipped};

/// Documents with unique ids, and what was left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Corpus {
    /// In the order of the inputs; a folder's files by name.
    pub documents: Vec<Document>,
    /// Every file, or part of a file, that gave no document.
    pub skipped: Vec<Skipped>,
}

impl Corpus {
    /// Reads files and folders.
    ///
    /// A file that holds no readable document is listed in [`skipped`](Self::skipped). A missing
    /// input, a malformed row, a cut-off dump, a repeated id and an empty corpus are errors.
    pub fn read(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        Documents::open(inputs)?.into_corpus()
    }

    /// Like [`read`](Self::read), but goes on after each error and keeps all that can be read.
    pub fn salvage(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> (Self, Vec<Error>) {
        match Documents::open(inputs) {
            Ok(documents) => documents.salvage(),
            Err(error) => (Self::default(), vec![error]),
        }
    }

    /// Writes the documents as JSON Lines, atomically. [`read`](Self::read) gives them back.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(kelm_io::write_atomic(path, |out| {
            self.documents.iter().try_for_each(|document| {
                serde_json::to_writer(&mut *out, document)?;
                writeln!(out)
            })
        })?)
    }

    /// What was left out, as lines for people. Many files skipped for one reason share a line.
    pub fn skipped_notes(&self) -> Vec<String> {
        const LISTED_ONE_BY_ONE: usize = 100;
        let mut alike: HashMap<_, Vec<&Skipped>> = HashMap::new();
        let kind = |skipped: &Skipped| std::mem::discriminant(&skipped.reason);
        for skipped in &self.skipped {
            alike.entry(kind(skipped)).or_default().push(skipped);
        }
        let note = |skipped: &Skipped| match &alike[&kind(skipped)][..] {
            few if few.len() <= LISTED_ONE_BY_ONE => Some(format!("skipped {skipped}")),
            many => std::ptr::eq(many[0], skipped).then(|| {
                let others = many[1..].iter().map(|s| s.path.display().to_string());
                format!("skipped {skipped}; likewise {}", abridged(others, ", "))
            }),
        };
        self.skipped.iter().filter_map(note).collect()
    }
}

impl Documents {
    /// Reads all the remaining documents, as [`Corpus::read`] does, and stops at the first error.
    pub fn into_corpus(self) -> Result<Corpus> {
        let (corpus, mut errors) = gather(self, 1);
        errors.pop().map_or(Ok(corpus), Err)
    }

    /// Reads all the remaining documents, as [`Corpus::salvage`] does.
    pub fn salvage(self) -> (Corpus, Vec<Error>) {
        gather(self, usize::MAX)
    }
}

fn gather(mut stream: Documents, most_errors: usize) -> (Corpus, Vec<Error>) {
    let (mut drafts, mut errors) = (Vec::new(), Vec::new());
    while errors.len() < most_errors {
        match stream.next_draft(true) {
            Some(Ok(draft)) => drafts.push(draft),
            Some(Err(error)) => errors.push(error),
            None => break,
        }
    }
    let has_aliases = stream.aliases != Aliases::Off;
    let documents = drafts.into_iter().map(|mut draft| {
        if let Some(wiki) = draft.wiki.filter(|_| has_aliases) {
            stream.redirects.name(&wiki, &mut draft.document);
        }
        draft.document
    });
    let corpus = Corpus {
        documents: documents.collect(),
        skipped: stream.skipped,
    };
    (corpus, errors)
}
