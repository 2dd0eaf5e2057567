//! An HNSW graph over the vectors of a large index.
//!
//! Its file is a cache beside the store: one that is missing, damaged or of another commit is
//! made again from the stored vectors.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use kelm_io::Progress;
use usearch::{IndexOptions, MetricKind, ScalarKind};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Database;
use super::snapshot::{Allowed, Snapshot};
use super::vectors::cosine;
use crate::{Error, Result};

const FILE: &str = "vectors-1.usearch";

/// Candidates that a search keeps in view, at least; they are then scored exactly.
const SEARCH_BREADTH: usize = 256;

/// Who keeps the graph.
pub(crate) enum Approximate {
    Own(Hnsw),
    Database(Arc<Database>),
}

impl Approximate {
    /// Allowed passages near `query` with their exact cosines, by passage number. If there are
    /// fewer than `count`, only an exact search will do.
    pub fn near(
        &self,
        snapshot: &Snapshot,
        query: &[f32],
        count: usize,
        allowed: &Allowed,
    ) -> Result<Vec<(u32, f32)>> {
        let passage = |key| {
            snapshot
                .passage_by_key
                .get(&key)
                .copied()
                .filter(|&passage| snapshot.allows(allowed, passage))
        };
        let count = count.max(SEARCH_BREADTH).min(snapshot.passage_count());
        let keys = match self {
            Self::Own(graph) => {
                let found = graph
                    .0
                    .filtered_search(query, count, |key| passage(key).is_some());
                found.map_err(Error::other)?.keys
            }
            #[cfg(feature = "postgres")]
            Self::Database(database) if allowed.is_everything() => database.near(query, count)?,
            // The server cannot apply a filter before it ranks.
            Self::Database(_unasked) => Vec::new(),
        };
        let mut passages: Vec<u32> = keys.into_iter().filter_map(passage).collect();
        passages.sort_unstable();
        Ok(passages
            .into_iter()
            .map(|passage| (passage, cosine(query, &snapshot.chunk(passage).1.vector)))
            .collect())
    }
}

pub(crate) struct Hnsw(usearch::Index);

impl Hnsw {
    fn empty(dimensions: usize) -> Result<Self> {
        let options = IndexOptions {
            dimensions,
            metric: MetricKind::Cos,
            quantization: ScalarKind::BF16,
            expansion_search: SEARCH_BREADTH,
            ..IndexOptions::default()
        };
        usearch::Index::new(&options)
            .map(Self)
            .map_err(Error::other)
    }

    /// The graph for `snapshot`: read from `folder`, or else made from that of the `previous` one.
    pub(super) fn of(
        snapshot: &Snapshot,
        previous: Option<&Snapshot>,
        folder: Option<&Path>,
        progress: &Progress,
    ) -> Result<Self> {
        let graph = Self::empty(snapshot.vector_width().unwrap_or_default())?;
        // Ties the file to its content and to this set of passages.
        let passages = snapshot
            .passage_by_key
            .keys()
            .fold(0, |sum: u64, key| sum.wrapping_add(*key));
        let seal = |bytes: &[u8]| xxh3_64_with_seed(bytes, passages).to_le_bytes();
        let saved = folder
            .and_then(|folder| fs::read(folder.join(FILE)).ok())
            .unwrap_or_default();
        if let Some((found, bytes)) = saved.split_first_chunk()
            && *found == seal(bytes)
            && graph.0.load_from_buffer(bytes).is_ok()
        {
            graph.reserve(snapshot)?;
            return Ok(graph);
        }
        if let Some(Snapshot {
            approximate: Some(Approximate::Own(earlier)),
            passage_by_key: keys,
            ..
        }) = previous
        {
            // A copy, since queries may still be reading the earlier graph.
            graph
                .0
                .load_from_buffer(&earlier.bytes()?)
                .map_err(Error::other)?;
            for key in keys
                .keys()
                .filter(|key| !snapshot.passage_by_key.contains_key(key))
            {
                graph.0.remove(*key).map_err(Error::other)?;
            }
        }
        graph.add_missing(snapshot, progress)?;
        if let Some(folder) = folder {
            let bytes = graph.bytes()?;
            // On a read-only or full disk, the next opening pays for this again.
            let _ = kelm_io::write_atomic(folder.join(FILE), |out| {
                out.write_all(&seal(&bytes))
                    .and_then(|()| out.write_all(&bytes))
            });
        }
        Ok(graph)
    }

    fn reserve(&self, snapshot: &Snapshot) -> Result<()> {
        // Each thread that searches at once needs a scratch area; all searches run on rayon's pool.
        let capacity = self.0.capacity().max(snapshot.passage_count());
        self.0
            .reserve_capacity_and_threads(capacity, rayon::current_num_threads().max(64))
            .map_err(Error::other)
    }

    /// On one thread and in order, so that the graph is the same on every run.
    fn add_missing(&self, snapshot: &Snapshot, progress: &Progress) -> Result<()> {
        self.reserve(snapshot)?;
        for (done, entry) in snapshot.entries.iter().enumerate() {
            for (number, chunk) in entry.chunks.iter().enumerate() {
                if !self.0.contains(entry.key(number)) {
                    self.0
                        .add(entry.key(number), &chunk.vector)
                        .map_err(Error::other)?;
                }
            }
            // The store is already committed, so it is too late to cancel.
            let _ = progress.report(
                "linking vectors",
                done as u64 + 1,
                Some(snapshot.entries.len() as u64),
            );
        }
        Ok(())
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.0.serialized_length()];
        self.0.save_to_buffer(&mut bytes).map_err(Error::other)?;
        Ok(bytes)
    }
}
