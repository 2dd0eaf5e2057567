//! Graph building as a map over lines of JSON, and a merge. Any engine that moves lines can run it.

use std::io::{self, Write};
use std::path::Path;

use kelm_corpus::Document;
use kelm_io::{Format, Progress};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{DocumentRecord, Error, GraphBuilder, KnowledgeGraph, Result};

const FORMAT: Format = Format {
    name: "kelm-shard",
    version: 1,
};
/// Text that the map step holds at once.
const BATCH_BYTES: usize = 4 << 20;

/// One line of a shard. Each names its format, as lines may be moved between files in any order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShardLine {
    /// What the map step reads.
    Document(Document),
    /// What it writes, and the merge reads.
    Record(DocumentRecord),
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: String,
    version: u32,
    holds: T,
}

impl ShardLine {
    /// Writes it as one line of JSON.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (format, version) = (FORMAT.name.to_owned(), FORMAT.version);
        serde_json::to_writer(
            &mut *out,
            &Stored {
                format,
                version,
                holds: self,
            },
        )?;
        writeln!(out)
    }

    fn read(path: &Path) -> Result<impl Iterator<Item = Result<(usize, Self)>>> {
        Ok(kelm_io::json_lines(path)?.map(move |row| {
            // A newer version is refused by its number, and not by a field that it has changed.
            let (line, stored): (_, Stored<Box<serde_json::value::RawValue>>) = row?;
            FORMAT.check(path, &stored.format, stored.version)?;
            let malformed = |cause: serde_json::Error| kelm_io::Error::Line {
                path: path.to_owned(),
                line,
                reason: cause.to_string(),
            };
            Ok((
                line,
                serde_json::from_str(stored.holds.get()).map_err(malformed)?,
            ))
        }))
    }
}

impl GraphBuilder {
    /// The map step: passes each line of a shard to `emit` as a record. It holds a few megabytes of
    /// text at a time, and `/dev/stdin` will do for the file.
    pub fn map_shard(
        &self,
        shard: impl AsRef<Path>,
        mut emit: impl FnMut(ShardLine) -> io::Result<()>,
    ) -> Result<()> {
        let mut emit = |record| {
            emit(ShardLine::Record(record))
                .map_err(|cause| kelm_io::Error::writing("the records", cause))
        };
        let (mut lines, mut batch, mut bytes) =
            (ShardLine::read(shard.as_ref())?.peekable(), Vec::new(), 0);
        while let Some(line) = lines.next() {
            match line?.1 {
                ShardLine::Record(record) => emit(record)?,
                ShardLine::Document(document) => {
                    bytes += document.text.len() + size_of::<Document>();
                    batch.push(document);
                }
            }
            if bytes >= BATCH_BYTES || lines.peek().is_none() {
                self.analyse_all(&batch, &Progress::default())?
                    .into_iter()
                    .try_for_each(&mut emit)?;
                (batch, bytes) = (Vec::new(), 0);
            }
        }
        Ok(())
    }
}

impl KnowledgeGraph {
    /// The merge step: the graph that one process would build from all the shards' documents.
    ///
    /// A record may come twice, as after a task that was run again.
    pub fn from_shards(shards: &[impl AsRef<Path> + Sync]) -> Result<Self> {
        let records = |path: &Path| {
            let lines = ShardLine::read(path)?.map(|line| match line? {
                (_, ShardLine::Record(record)) => Ok(record),
                (line, ShardLine::Document(_)) => Err(Error::Unmapped {
                    path: path.to_owned(),
                    line,
                }),
            });
            lines.collect::<Result<Vec<_>>>()
        };
        let shards: Vec<Result<_>> = shards
            .par_iter()
            .map(|path| records(path.as_ref()))
            .collect();
        let records: Vec<_> = shards.into_iter().collect::<Result<_>>()?;
        if records.iter().all(Vec::is_empty) {
            return Err(Error::NoText);
        }
        Self::from_records(records.into_iter().flatten())
    }
}
