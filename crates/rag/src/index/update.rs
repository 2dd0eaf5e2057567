//! Adding, replacing and removing documents.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kg_build::{Document, DocumentRecord, KnowledgeGraph};
use rayon::prelude::*;
use tantivy::IndexWriter;

use super::entry::{Entry, fingerprint, plain_record};
use super::store::Entries;
use super::{Index, Snapshot, embed};
use crate::{Error, Result};

/// Passages embedded between two progress reports.
const EMBEDDING_BATCH: usize = 512;

/// What an update did, in documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// New to the index.
    pub added: usize,
    /// Known by id, with other content.
    pub replaced: usize,
    /// Taken out.
    pub removed: usize,
    /// Given again as they were, and so not processed.
    pub unchanged: usize,
}

impl std::fmt::Display for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            added,
            replaced,
            removed,
            unchanged,
        } = self;
        write!(
            f,
            "{added} added, {replaced} replaced, {removed} removed, {unchanged} unchanged"
        )
    }
}

/// A document to index, and its analysis if that is already at hand.
#[derive(Clone, Copy)]
struct Offer<'a> {
    document: &'a Document,
    record: Option<&'a DocumentRecord>,
}

/// Which of the documents that were not offered go.
enum Removal<'a> {
    These(HashSet<&'a str>),
    All,
}

/// The work of one update.
struct Plan<'a> {
    fresh: Vec<Offer<'a>>,
    /// The ids of the documents that are removed or replaced.
    gone: Vec<String>,
    changes: Changes,
}

/// The difference between two commits.
pub(super) struct Delta {
    /// The ids of the documents that are removed or replaced.
    pub gone: Vec<String>,
    pub added: Vec<Arc<Entry>>,
}

impl Delta {
    #[cfg(feature = "postgres")]
    pub fn is_empty(&self) -> bool {
        self.gone.is_empty() && self.added.is_empty()
    }
}

/// An update that only remains to be written.
pub(super) struct Prepared {
    pub delta: Delta,
    pub graph: KnowledgeGraph,
    pub changes: Changes,
}

impl Index {
    /// Adds documents, replacing any that have the same id.
    pub fn add(&self, documents: &[Document]) -> Result<Changes> {
        self.update(&offers(documents), &Removal::These(HashSet::new()))
    }

    /// Makes the index hold exactly these documents. Only new and changed ones are processed.
    pub fn sync(&self, documents: &[Document]) -> Result<Changes> {
        self.update(&offers(documents), &Removal::All)
    }

    /// Makes the index hold exactly the documents of `graph`, with the facts that it has for them.
    pub fn sync_graph(&self, graph: &KnowledgeGraph) -> Result<Changes> {
        let offers = graph.documents().map(|record| Offer {
            document: &record.document,
            record: Some(record),
        });
        self.update(&offers.collect::<Vec<_>>(), &Removal::All)
    }

    /// Removes the documents with these ids. [`Changes::removed`] tells how many there were.
    pub fn remove<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Changes> {
        self.update(&[], &Removal::These(ids.into_iter().collect()))
    }

    fn update(&self, offers: &[Offer<'_>], removal: &Removal<'_>) -> Result<Changes> {
        let turn = self.0.updating.lock();
        let before = self.catch_up()?;
        let plan = Plan::new(&before, offers, removal)?;
        // With nothing to write, no lock is needed: readers can start while a writer works.
        if plan.fresh.is_empty() && plan.gone.is_empty() {
            return Ok(plan.changes);
        }
        // Another writer may have come first, so the plan is made again under the store's lock.
        let finish = |latest: &Snapshot, plan: Plan<'_>, ready| match latest.commit == before.commit
        {
            true => self.finish(latest, plan, ready),
            false => self.finish(latest, Plan::new(latest, offers, removal)?, ready),
        };
        #[cfg(feature = "postgres")]
        if let Some(database) = &self.0.database {
            // Writers analyse side by side, and take turns only to write.
            drop(turn);
            let ready = self.prepare(&plan.fresh)?;
            let _turn = self.0.updating.lock();
            return self.write_shared(database, |latest| finish(latest, plan, ready));
        }
        let writer = self.0.store.begin()?;
        let latest = self.catch_up()?;
        let Prepared {
            delta,
            graph,
            changes,
        } = finish(&latest, plan, Vec::new())?;
        self.apply(writer, &latest, delta, graph, None)?;
        drop(turn);
        Ok(changes)
    }

    /// Does the work of `plan`, except for the entries that are `ready`.
    fn finish(
        &self,
        before: &Snapshot,
        plan: Plan<'_>,
        ready: Vec<Arc<Entry>>,
    ) -> Result<Prepared> {
        let mut rest: HashMap<&str, Offer<'_>> = plan
            .fresh
            .iter()
            .map(|offer| (offer.document.id.as_str(), *offer))
            .collect();
        let mut added = ready;
        added.retain(|entry| rest.remove(entry.id()).is_some());
        added.extend(self.prepare(&Vec::from_iter(rest.into_values()))?);
        if let Some(embedder) = self.embedder() {
            let chunks = added.iter().flat_map(|entry| &entry.chunks);
            before.check_width(&**embedder, chunks.map(|chunk| &chunk.vector))?;
        }
        let delta = Delta {
            gone: plan.gone,
            added,
        };
        Ok(Prepared {
            graph: self.updated_graph(before, &delta)?,
            delta,
            changes: plan.changes,
        })
    }

    /// Commits to the store and shows the result. A copy of a database takes the `number` of its commit.
    pub(super) fn apply(
        &self,
        writer: IndexWriter,
        before: &Snapshot,
        delta: Delta,
        graph: KnowledgeGraph,
        number: Option<u64>,
    ) -> Result<()> {
        let (store, database) = (&self.0.store, self.0.database.as_ref());
        let mut commit = store.commit(writer, &delta)?;
        commit.number = number.unwrap_or(commit.number);
        let keyed = |entry: &Arc<Entry>| (entry.id().to_owned(), Arc::clone(entry));
        let mut entries: Entries = before.entries.iter().map(keyed).collect();
        for id in &delta.gone {
            entries.remove(id);
        }
        entries.extend(delta.added.iter().map(keyed));
        self.publish(self.0.parts.snapshot(
            store,
            database,
            commit,
            entries,
            graph,
            Some(before),
        )?);
        Ok(())
    }

    pub(super) fn updated_graph(&self, before: &Snapshot, delta: &Delta) -> Result<KnowledgeGraph> {
        let records = delta.added.iter().map(|entry| Arc::clone(&entry.record));
        if self.graph_builder().is_none() {
            return Ok(KnowledgeGraph::new());
        } else if delta.gone.len() == before.entries.len() {
            return Ok(KnowledgeGraph::from_records(records)?);
        }
        let mut graph = KnowledgeGraph::clone(&before.graph);
        for id in &delta.gone {
            graph.remove(id);
        }
        graph.extend(records)?;
        Ok(graph)
    }

    /// Analyses, cuts and embeds the documents.
    fn prepare(&self, fresh: &[Offer<'_>]) -> Result<Vec<Arc<Entry>>> {
        let parts = &self.0.parts;
        let mut records: Vec<DocumentRecord> = fresh
            .iter()
            .filter_map(|offer| offer.record.cloned())
            .collect();
        let raw: Vec<&Document> = fresh
            .iter()
            .filter(|offer| offer.record.is_none())
            .map(|offer| offer.document)
            .collect();
        match &parts.graph {
            Some(builder) => records.extend(builder.analyse_all(
                &raw.into_iter().cloned().collect::<Vec<_>>(),
                &parts.progress,
            )?),
            None => records.par_extend(
                raw.into_par_iter()
                    .map(|document| plain_record(document.clone())),
            ),
        }
        let mut entries: Vec<Entry> = records
            .into_par_iter()
            .map(|record| Entry::new(Arc::new(record), parts.passage_words))
            .collect();
        entries.sort_by(|a, b| a.id().cmp(b.id()));
        if let Some(embedder) = &parts.embedder {
            let passages: Vec<_> = entries
                .iter()
                .flat_map(|entry| entry.chunks.iter().map(move |chunk| (entry, chunk)))
                .collect();
            let mut vectors = Vec::with_capacity(passages.len());
            for batch in passages.chunks(EMBEDDING_BATCH) {
                let texts: Vec<String> = batch
                    .iter()
                    .map(|(entry, chunk)| entry.titled_text(chunk))
                    .collect();
                vectors.extend(embed(
                    &**embedder,
                    &texts.iter().map(String::as_str).collect::<Vec<_>>(),
                )?);
                parts.progress.report(
                    "embedding",
                    vectors.len() as u64,
                    Some(passages.len() as u64),
                )?;
            }
            for (chunk, vector) in entries
                .iter_mut()
                .flat_map(|entry| &mut entry.chunks)
                .zip(vectors)
            {
                chunk.vector = vector;
            }
        }
        Ok(entries.into_iter().map(Arc::new).collect())
    }
}

fn offers(documents: &[Document]) -> Vec<Offer<'_>> {
    documents
        .iter()
        .map(|document| Offer {
            document,
            record: None,
        })
        .collect()
}

impl<'a> Plan<'a> {
    fn new(before: &Snapshot, offers: &[Offer<'a>], removal: &Removal<'_>) -> Result<Self> {
        let mut offered = HashSet::new();
        if let Some(twice) = offers
            .iter()
            .find(|offer| !offered.insert(offer.document.id.as_str()))
        {
            return Err(Error::DuplicateId {
                id: twice.document.id.clone(),
            });
        }
        let goes = |id: &&str| match removal {
            Removal::These(ids) => ids.contains(id),
            Removal::All => !offered.contains(id),
        };
        let gone: Vec<String> = before
            .entries
            .iter()
            .map(|entry| entry.id())
            .filter(goes)
            .map(str::to_owned)
            .collect();
        let mut plan = Self {
            fresh: Vec::new(),
            changes: Changes {
                removed: gone.len(),
                ..Changes::default()
            },
            gone,
        };
        for &offer in offers {
            let known = before
                .find_document(&offer.document.id)
                .map(|at| &before.entries[at as usize]);
            match known {
                Some(entry)
                    if entry.fingerprint == fingerprint(offer.document)
                        && offer.record.is_none_or(|record| *record == *entry.record) =>
                {
                    plan.changes.unchanged += 1;
                    continue;
                }
                Some(entry) => {
                    plan.changes.replaced += 1;
                    plan.gone.push(entry.id().to_owned());
                }
                None => plan.changes.added += 1,
            }
            plan.fresh.push(offer);
        }
        Ok(plan)
    }
}
