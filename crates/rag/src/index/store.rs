//! The stored index: one tantivy index, so that one commit changes everything or nothing.
//!
//! A document is one row holding its [`Entry`], and one searchable row for each passage. The
//! commit's payload is the [`Header`].

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kelm_io::Format;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::directory::MmapDirectory;
use tantivy::directory::error::LockError;
use tantivy::index::SegmentComponent;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value,
};
use tantivy::{IndexMeta, IndexWriter, SegmentReader, TantivyDocument, TantivyError, Term};

use super::entry::Entry;
use super::update::Delta;
use crate::{Error, Result, text};

const FORMAT: Format = Format {
    name: "kelm-index",
    version: 1,
};
const WRITER_BYTES_PER_THREAD: usize = 64 << 20;

// The fields, in the order of `schema`.
const ID: Field = Field::from_field_id(0);
const ENTRY: Field = Field::from_field_id(1);
const KEY: Field = Field::from_field_id(2);
pub(super) const BODY: Field = Field::from_field_id(3);
pub(super) const KEY_NAME: &str = "key";

fn schema() -> Schema {
    let mut schema = Schema::builder();
    schema.add_text_field("id", STRING);
    schema.add_bytes_field("entry", STORED);
    schema.add_u64_field(KEY_NAME, FAST);
    let words = TextFieldIndexing::default()
        .set_tokenizer("kelm")
        .set_index_option(IndexRecordOption::WithFreqs);
    schema.add_text_field("body", TextOptions::default().set_indexing_options(words));
    schema.build()
}

/// Ids may be longer than a term or a database's key may be.
pub(super) fn id_key(id: &str) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(id.as_bytes()))
}

/// What every entry of an index was made with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Recipe {
    pub embedder: Option<String>,
    pub graph: bool,
    pub passage_words: usize,
}

impl Recipe {
    /// Refuses the index at `place` if it was `built` otherwise.
    pub fn check(&self, built: &Self, place: &str) -> Result<()> {
        if built == self {
            return Ok(());
        }
        Err(Error::IndexMismatch {
            place: place.to_owned(),
            built: built.describe(),
            given: self.describe(),
        })
    }

    fn describe(&self) -> String {
        let embedder = self
            .embedder
            .as_ref()
            .map_or("no embedding model".into(), |name| {
                format!("the embedding model {name}")
            });
        format!(
            "{embedder}, {} graph and passages of {} words",
            if self.graph { "a" } else { "no" },
            self.passage_words
        )
    }
}

#[derive(Serialize, Deserialize)]
struct Header<R> {
    format: String,
    version: u32,
    recipe: R,
}

pub(super) type Entries = BTreeMap<String, Arc<Entry>>;

/// One commit, open for reading.
pub(super) struct Commit {
    pub number: u64,
    pub segments: Vec<SegmentReader>,
}

pub(super) struct Store {
    /// `None` in memory.
    folder: Option<PathBuf>,
    index: tantivy::Index,
    recipe: Recipe,
}

impl Store {
    pub fn open(folder: Option<&Path>, recipe: Recipe) -> Result<Self> {
        let index = match folder {
            Some(folder) => open_folder(folder)?,
            None => tantivy::Index::create_in_ram(schema()),
        };
        index.tokenizers().register("kelm", text::analyzer());
        Ok(Self {
            folder: folder.map(Path::to_owned),
            index,
            recipe,
        })
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    fn place(&self) -> &Path {
        self.folder().unwrap_or(Path::new("memory"))
    }

    pub fn failed(&self, cause: TantivyError) -> Error {
        let folder = self.place().to_owned();
        match cause {
            TantivyError::LockFailure(LockError::LockBusy, _) => Error::LockedIndex { folder },
            cause => Error::Storage {
                folder,
                cause: cause.into(),
            },
        }
    }

    fn metas(&self) -> Result<IndexMeta> {
        self.index
            .load_metas()
            .map_err(|cause| damaged(self.place(), cause))
    }

    /// The number of the latest commit.
    pub fn latest(&self) -> Result<u64> {
        Ok(self.metas()?.opstamp)
    }

    /// Checks and reads the latest commit.
    pub fn load(&self) -> Result<(Commit, Entries)> {
        let listing = |metas: &IndexMeta| {
            (
                metas.opstamp,
                metas.segments.iter().map(|s| s.id()).collect::<Vec<_>>(),
            )
        };
        loop {
            let metas = self.metas()?;
            self.check_header(&metas)?;
            match self.read(&metas) {
                // A writer has replaced the files that were being read.
                Err(_) if listing(&self.metas()?) != listing(&metas) => {}
                loaded => return loaded.map_err(|cause| damaged(self.place(), cause)),
            }
        }
    }

    fn check_header(&self, metas: &IndexMeta) -> Result<()> {
        if metas.payload.is_none() && metas.segments.is_empty() {
            return Ok(());
        }
        let unreadable = |cause| damaged(self.place(), cause);
        let header: Header<serde_json::Value> =
            serde_json::from_str(metas.payload.as_deref().unwrap_or_default())
                .map_err(unreadable)?;
        FORMAT.check(self.place(), &header.format, header.version)?;
        let built: Recipe = serde_json::from_value(header.recipe).map_err(unreadable)?;
        self.recipe.check(&built, &self.place().to_string_lossy())
    }

    fn read(&self, metas: &IndexMeta) -> Result<(Commit, Entries), Cause> {
        if metas.schema != schema() {
            return Err("its fields are not those of a kelm index".into());
        }
        if let Some(file) = self.index.validate_checksum()?.into_iter().min() {
            return Err(format!("{} fails its checksum", file.display()).into());
        }
        let commit = self.open_segments(metas)?;
        let mut entries = Entries::new();
        for segment in &commit.segments {
            let store = segment.get_store_reader(1)?;
            let rows: Vec<TantivyDocument> = store
                .iter(segment.alive_bitset())
                .collect::<Result<_, _>>()?;
            let stored = rows
                .par_iter()
                .filter_map(|row| row.get_first(ENTRY)?.as_bytes());
            let decoded: Vec<Entry> = stored.map(postcard::from_bytes).collect::<Result<_, _>>()?;
            entries.extend(
                decoded
                    .into_iter()
                    .map(|entry| (entry.id().to_owned(), Arc::new(entry))),
            );
        }
        Ok((commit, entries))
    }

    fn open_segments(&self, metas: &IndexMeta) -> tantivy::Result<Commit> {
        let segments = metas
            .segments
            .iter()
            .map(|meta| SegmentReader::open(&self.index.segment(meta.clone())));
        Ok(Commit {
            number: metas.opstamp,
            segments: segments.collect::<Result<_, _>>()?,
        })
    }

    /// Takes the lock that keeps other writers out.
    pub fn begin(&self) -> Result<IndexWriter> {
        let threads = rayon::current_num_threads().min(4);
        let writer = self
            .index
            .writer_with_num_threads(threads, threads * WRITER_BYTES_PER_THREAD);
        let cleared = writer.and_then(|writer| self.clear_uncommitted_deletions().map(|()| writer));
        cleared.map_err(|cause| self.failed(cause))
    }

    /// A killed writer may leave a list of deletions under the very name that the next one needs.
    fn clear_uncommitted_deletions(&self) -> tantivy::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let segments = self.index.load_metas()?.segments;
        let committed: Vec<PathBuf> = segments
            .iter()
            .map(|segment| segment.relative_path(SegmentComponent::Delete))
            .collect();
        for file in fs::read_dir(folder)? {
            let name = PathBuf::from(file?.file_name());
            let is_of_segment = segments.iter().any(|segment| {
                name.to_string_lossy()
                    .starts_with(&segment.id().uuid_string())
            });
            if is_of_segment
                && name.extension() == Some("del".as_ref())
                && !committed.contains(&name)
            {
                fs::remove_file(folder.join(name))?;
            }
        }
        Ok(())
    }

    /// Writes `delta` and commits.
    pub fn commit(&self, mut writer: IndexWriter, delta: &Delta) -> Result<Commit> {
        let write = || -> tantivy::Result<Commit> {
            for id in &delta.gone {
                writer.delete_term(Term::from_field_text(ID, &id_key(id)));
            }
            let mut added = delta.added.iter();
            if let Err(vague) = added.try_for_each(|entry| self.add(&writer, entry)) {
                // Only joining the workers tells why one of them has stopped.
                return Err(writer.prepare_commit().err().unwrap_or(vague));
            }
            let header = Header {
                format: FORMAT.name.to_owned(),
                version: FORMAT.version,
                recipe: &self.recipe,
            };
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&serde_json::to_string(&header)?);
            commit.commit()?;
            // Opened while the lock still keeps other writers' commits out.
            let opened = self.open_segments(&self.index.load_metas()?);
            // A merge that fails or was under way leaves the commit whole.
            let _ = writer.wait_merging_threads();
            opened.or_else(|_| self.open_segments(&self.index.load_metas()?))
        };
        write().map_err(|cause| self.failed(cause))
    }

    fn add(&self, writer: &IndexWriter, entry: &Entry) -> tantivy::Result<()> {
        let id = id_key(entry.id());
        if self.folder.is_some() {
            let bytes = postcard::to_vec(entry)
                .map_err(|cause| TantivyError::InternalError(cause.to_string()))?;
            writer.add_document(tantivy::doc!(ID => id.as_str(), ENTRY => bytes))?;
        }
        for (number, chunk) in entry.chunks.iter().enumerate() {
            writer.add_document(tantivy::doc!(ID => id.as_str(), KEY => entry.key(number), BODY => entry.searchable_text(chunk)))?;
        }
        Ok(())
    }
}

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

fn damaged(folder: &Path, cause: impl Into<Cause>) -> Error {
    Error::DamagedIndex {
        folder: folder.to_owned(),
        cause: cause.into(),
    }
}

fn open_folder(folder: &Path) -> Result<tantivy::Index> {
    let unusable = |cause: Cause| Error::Storage {
        folder: folder.to_owned(),
        cause,
    };
    let files = fs::create_dir_all(folder)
        .and_then(|()| fs::read_dir(folder))
        .map_err(|cause| unusable(cause.into()))?;
    let names: Vec<String> = files
        .flatten()
        .map(|file| file.file_name().to_string_lossy().into_owned())
        .collect();
    let has = |name: &str| names.iter().any(|found| found == name);
    let directory = MmapDirectory::open(folder).map_err(|cause| unusable(cause.into()))?;
    if names.iter().all(|name| name.starts_with('.')) {
        tantivy::Index::open_or_create(directory, schema()).map_err(|cause| unusable(cause.into()))
    } else if !has(".managed.json") {
        // Never call a folder of the user's own files damaged: the remedy for that is to delete it.
        Err(Error::NotAnIndex {
            folder: folder.to_owned(),
        })
    } else {
        tantivy::Index::open(directory).map_err(|cause| damaged(folder, cause))
    }
}
