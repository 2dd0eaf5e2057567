//! Documents made ready for every retriever, in memory, in a folder or in a database.

mod approximate;
mod chunk;
mod entry;
mod links;
#[cfg(feature = "postgres")]
mod postgres;
mod postings;
mod snapshot;
mod store;
mod update;
mod vectors;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use kelm_io::Progress;
use kelm_lm::Embedder;
use kg_build::{GraphBuilder, KnowledgeGraph};

pub(crate) use entry::Entry;
pub(crate) use links::Role;
pub(crate) use postings::TermScores;
pub(crate) use snapshot::{Allowed, Snapshot};
pub use update::Changes;
pub(crate) use vectors::embed;

use crate::Result;
use approximate::{Approximate, Hnsw};
#[cfg(feature = "postgres")]
use postgres::Database;
use store::{Commit, Entries, Recipe, Store};

/// Without the feature there is no database.
#[cfg(not(feature = "postgres"))]
pub(crate) enum Database {}

/// The parts and settings of an [`Index`]. With none, it serves lexical search and needs no model.
#[derive(Clone)]
pub struct IndexBuilder {
    graph: Option<Arc<GraphBuilder>>,
    embedder: Option<Arc<dyn Embedder>>,
    passage_words: usize,
    exact_up_to: usize,
    progress: Progress,
}

impl IndexBuilder {
    /// Extracts entities and facts from each document, for graph retrieval.
    #[must_use]
    pub fn with_graph(self, builder: GraphBuilder) -> Self {
        Self {
            graph: Some(Arc::new(builder)),
            ..self
        }
    }

    /// Embeds each passage, for dense retrieval.
    #[must_use]
    pub fn with_embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self {
            embedder: Some(embedder),
            ..self
        }
    }

    /// Sets about how many words a passage may have; 150 by default, and at least 1.
    #[must_use]
    pub fn with_passage_words(self, words: usize) -> Self {
        Self {
            passage_words: words.max(1),
            ..self
        }
    }

    /// Sets the most passages that dense retrieval compares one by one; 100,000 by default. A larger
    /// index also keeps an HNSW graph, and dense retrieval is then approximate.
    #[must_use]
    pub fn with_exact_up_to(self, passages: usize) -> Self {
        Self {
            exact_up_to: passages,
            ..self
        }
    }

    /// Reports the stages of each update, and lets the callback cancel it.
    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// An empty index that lasts as long as the program.
    pub fn in_memory(self) -> Result<Index> {
        let store = Store::open(None, self.recipe())?;
        self.start(store, None)
    }

    /// The index in `folder`, which is made if it is missing or empty.
    ///
    /// An index that was built with another embedder or other settings is refused.
    pub fn open(self, folder: impl AsRef<Path>) -> Result<Index> {
        let store = Store::open(Some(folder.as_ref()), self.recipe())?;
        self.start(store, None)
    }

    fn recipe(&self) -> Recipe {
        Recipe {
            embedder: self
                .embedder
                .as_ref()
                .map(|embedder| embedder.identity().to_owned()),
            graph: self.graph.is_some(),
            passage_words: self.passage_words,
        }
    }

    fn start(self, store: Store, database: Option<Arc<Database>>) -> Result<Index> {
        let current = RwLock::new(self.load(&store)?);
        Ok(Index(Arc::new(Shared {
            parts: self,
            store,
            database,
            current,
            updating: Mutex::new(()),
        })))
    }

    fn load(&self, store: &Store) -> Result<Arc<Snapshot>> {
        let (commit, entries) = store.load()?;
        let records = entries
            .values()
            .map(|entry| Arc::clone(&entry.record))
            .filter(|_| self.graph.is_some());
        let graph = KnowledgeGraph::from_records(records)?;
        self.snapshot(store, None, commit, entries, graph, None)
    }

    fn snapshot(
        &self,
        store: &Store,
        database: Option<&Arc<Database>>,
        commit: Commit,
        entries: Entries,
        graph: KnowledgeGraph,
        previous: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>> {
        let mut snapshot =
            Snapshot::new(commit, entries, Arc::new(graph)).map_err(|cause| store.failed(cause))?;
        if self.embedder.is_some() && snapshot.passage_count() > self.exact_up_to {
            snapshot.approximate = Some(match database {
                Some(database) => Approximate::Database(Arc::clone(database)),
                None => Approximate::Own(Hnsw::of(
                    &snapshot,
                    previous,
                    store.folder(),
                    &self.progress,
                )?),
            });
        }
        Ok(Arc::new(snapshot))
    }
}

/// Documents with their passages, terms, vectors and graph.
///
/// Clones are handles on the same index. Any number of threads may query it while one updates it:
/// an update shows whole or not at all, also after a crash.
#[derive(Clone)]
pub struct Index(Arc<Shared>);

struct Shared {
    parts: IndexBuilder,
    store: Store,
    /// If there is one, `store` is a copy of it in memory.
    database: Option<Arc<Database>>,
    current: RwLock<Arc<Snapshot>>,
    updating: Mutex<()>,
}

impl Index {
    /// Starts to choose an index's parts.
    pub fn builder() -> IndexBuilder {
        IndexBuilder {
            graph: None,
            embedder: None,
            passage_words: 150,
            exact_up_to: 100_000,
            progress: Progress::default(),
        }
    }

    /// The number of documents.
    pub fn document_count(&self) -> usize {
        self.snapshot().entries.len()
    }

    /// The number of passages.
    pub fn passage_count(&self) -> usize {
        self.snapshot().passage_count()
    }

    /// The graph as it is now; empty in an index without one.
    pub fn graph(&self) -> Arc<KnowledgeGraph> {
        Arc::clone(&self.snapshot().graph)
    }

    /// Takes in what other programs have committed to the folder or the database since it was last read.
    pub fn refresh(&self) -> Result<()> {
        let _turn = self.0.updating.lock();
        self.catch_up().map(drop)
    }

    fn catch_up(&self) -> Result<Arc<Snapshot>> {
        let store = &self.0.store;
        #[cfg(feature = "postgres")]
        if let Some(database) = &self.0.database {
            self.follow(database)?;
        }
        if store.folder().is_some() && store.latest()? != self.snapshot().commit {
            self.publish(self.0.parts.load(store)?);
        }
        Ok(self.snapshot())
    }

    fn publish(&self, snapshot: Arc<Snapshot>) {
        *self
            .0
            .current
            .write()
            .unwrap_or_else(PoisonError::into_inner) = snapshot;
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(
            &self
                .0
                .current
                .read()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    pub(crate) fn embedder(&self) -> Option<&Arc<dyn Embedder>> {
        self.0.parts.embedder.as_ref()
    }

    pub(crate) fn graph_builder(&self) -> Option<&Arc<GraphBuilder>> {
        self.0.parts.graph.as_ref()
    }

    pub(crate) fn exact_up_to(&self) -> usize {
        self.0.parts.exact_up_to
    }

    /// Scores each term of a query, as if the snapshot held only the allowed documents.
    pub(crate) fn score_terms(
        &self,
        snapshot: &Snapshot,
        query: &crate::Query,
        allowed: &Allowed,
    ) -> Result<Vec<TermScores>> {
        snapshot
            .score_terms(query, allowed)
            .map_err(|cause| self.0.store.failed(cause.into()))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("folder", &self.0.store.folder())
            .field("documents", &self.document_count())
            .finish()
    }
}
