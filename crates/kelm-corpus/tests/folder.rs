//! A temporary folder of inputs, and what every document must satisfy.

use std::path::{Path, PathBuf};

use kelm_corpus::{Corpus, Document, SkipReason};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, compressed if its name says so.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        kelm_io::write_atomic(&path, |out| out.write_all(content.as_ref())).unwrap();
        path
    }

    pub fn read(&self) -> Corpus {
        let corpus = Corpus::read([self.path()]).unwrap();
        corpus.documents.iter().for_each(check_ranges);
        corpus
    }
}

pub fn read(name: &str, content: impl AsRef<[u8]>) -> Vec<Document> {
    let folder = Folder::new();
    folder.write(name, content);
    folder.read().documents
}

pub fn error(name: &str, content: impl AsRef<[u8]>) -> String {
    let folder = Folder::new();
    Corpus::read([folder.write(name, content)])
        .unwrap_err()
        .to_string()
}

pub fn reason(name: &str, content: impl AsRef<[u8]>) -> SkipReason {
    let folder = Folder::new();
    let (mut corpus, _) = Corpus::salvage([folder.write(name, content)]);
    corpus.skipped.pop().expect("a skipped file").reason
}

pub fn ids(documents: &[Document]) -> Vec<&str> {
    documents.iter().map(|document| &*document.id).collect()
}

pub fn paragraphs(document: &Document) -> Vec<&str> {
    document
        .paragraphs()
        .map(|range| &document.text[range])
        .collect()
}

pub fn heading_of(document: &Document, words: &str) -> Option<String> {
    document.locate(document.text.find(words).unwrap()).heading
}

pub fn utf16(text: &str) -> Vec<u8> {
    "\u{FEFF}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Each list of ranges is in order, without overlap, and on character boundaries.
pub fn check_ranges(document: &Document) {
    let lists: [Vec<_>; 4] = [
        document.sections.iter().map(|s| s.range.clone()).collect(),
        document
            .links
            .iter()
            .map(|link| link.anchor.clone())
            .collect(),
        document.gaps.clone(),
        document.paragraphs().collect(),
    ];
    for ranges in lists {
        assert!(ranges.is_sorted_by(|a, b| a.end <= b.start), "{document:?}");
        let has_text = |range| {
            document
                .text
                .get(range)
                .is_some_and(|t: &str| !t.trim().is_empty())
        };
        assert!(ranges.into_iter().all(has_text), "{document:?}");
    }
}
