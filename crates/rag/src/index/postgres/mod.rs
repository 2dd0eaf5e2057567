//! An index in a schema of PostgreSQL, which any number of programs read and write.
//!
//! The database holds the truth. Each program searches a copy in memory, and brings that up to
//! date with the documents whose commit is later than its own.

mod pool;
mod rows;

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use kelm_io::Format;
use pgvector::Vector;
use pollster::block_on;
use tokio_postgres::{Client, IsolationLevel, Transaction};

use super::store::{Cause, Recipe, Store, id_key};
use super::update::{Delta, Prepared};
use super::{Index, IndexBuilder, Shared, Snapshot};
use crate::{Changes, Error, Result};
use pool::Pool;

const FORMAT: Format = Format {
    name: "kelm-postgres",
    version: 1,
};
/// How long a program's copy may lag behind the database.
const FOLLOWING: Duration = Duration::from_secs(1);
/// The longest name of a schema, in bytes.
const LONGEST_NAME: usize = 63;
/// pgvector's limits: the width of an indexed `halfvec`, and the candidates of one search.
const WIDEST_INDEXED: usize = 4000;
const MOST_CANDIDATES: usize = 1000;
/// Keeps two programs from making the extension or the same tables at once.
const CREATION_LOCK: i64 = i64::from_be_bytes(*b"kelm-new");

pub(crate) struct Database {
    pool: Pool,
    /// Quoted for SQL.
    schema: String,
    place: String,
}

impl IndexBuilder {
    /// The index in the schema `name` of a PostgreSQL database with pgvector, made if it is missing.
    ///
    /// `url` is `postgres://USER@HOST:PORT/DATABASE`; a password may be in it or in `PGPASSWORD`.
    /// Any number of programs may share the index. Writers take turns, and the others see an update
    /// within about a second, or at once after [`Index::refresh`].
    pub fn connect(self, url: &str, name: &str) -> Result<Index> {
        let database = Database::open(url, name, &self.recipe())?;
        let store = Store::open(None, self.recipe())?;
        let index = self.start(store, Some(Arc::new(database)))?;
        index.refresh()?;
        let shared = Arc::downgrade(&index.0);
        std::thread::Builder::new()
            .name("kelm-follower".into())
            .spawn(move || follow(&shared))
            .map_err(Error::other)?;
        Ok(index)
    }
}

/// While the server is away, queries go on with the last copy, and `refresh` tells why.
fn follow(shared: &Weak<Shared>) {
    loop {
        std::thread::sleep(FOLLOWING);
        match shared.upgrade() {
            Some(shared) => drop(Index(shared).refresh()),
            None => return,
        }
    }
}

impl Index {
    /// Takes in what others have committed.
    pub(super) fn follow(&self, database: &Database) -> Result<()> {
        let before = self.snapshot();
        let news = database.with(|client| {
            block_on(async {
                let reading = client
                    .build_transaction()
                    .isolation_level(IsolationLevel::RepeatableRead);
                let reading = reading.read_only(true).start().await?;
                database
                    .news(&reading, &self.0.parts.recipe(), &before)
                    .await
            })
        })?;
        news.map_or(Ok(()), |news| self.mirror(&before, news))
    }

    /// Runs an update in one transaction. `plan` is asked once it is this writer's turn.
    pub(super) fn write_shared(
        &self,
        database: &Database,
        plan: impl FnOnce(&Snapshot) -> Result<Prepared>,
    ) -> Result<Changes> {
        let schema = &database.schema;
        database.with(|client| {
            // A stricter default would hide what the writer before this one committed.
            let writing = client
                .build_transaction()
                .isolation_level(IsolationLevel::ReadCommitted);
            let writing = block_on(writing.start())?;
            block_on(
                writing.batch_execute(&format!("SELECT FROM {schema}.kelm_index FOR UPDATE")),
            )?;
            let known = self.snapshot();
            if let Some(news) = block_on(database.news(&writing, &self.0.parts.recipe(), &known))? {
                self.mirror(&known, news)?;
            }
            let before = self.snapshot();
            let Prepared {
                delta,
                graph,
                changes,
            } = plan(&before)?;
            if !delta.is_empty() {
                let commit = block_on(async {
                    let commit = database
                        .write(&writing, &before, &delta, self.exact_up_to())
                        .await?;
                    writing.commit().await?;
                    Ok::<_, Cause>(commit)
                })?;
                self.apply(self.0.store.begin()?, &before, delta, graph, Some(commit))?;
            }
            Ok(changes)
        })
    }

    fn mirror(&self, before: &Snapshot, (commit, delta): (u64, Delta)) -> Result<()> {
        let graph = self.updated_graph(before, &delta)?;
        self.apply(self.0.store.begin()?, before, delta, graph, Some(commit))
    }
}

impl Database {
    fn open(url: &str, name: &str, recipe: &Recipe) -> Result<Self> {
        if name.is_empty() || name.len() > LONGEST_NAME || name.contains('\0') {
            return Err(Error::Setting {
                name: "the schema's name",
                reason: format!("give one of 1 to {LONGEST_NAME} bytes"),
            });
        }
        let pool = Pool::new(url).map_err(|cause| failed("PostgreSQL", cause))?;
        let database = Self {
            schema: format!("\"{}\"", name.replace('"', "\"\"")),
            place: format!("{}, schema {name}", pool.place()),
            pool,
        };
        database.with(|client| block_on(database.create_if_missing(client, name, recipe)))?;
        Ok(database)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Client) -> Result<T, Cause>) -> Result<T> {
        self.pool
            .with(work)
            .map_err(|cause| failed(&self.place, cause))
    }

    /// An index that exists is only read, so a role without other rights can search it.
    async fn create_if_missing(
        &self,
        client: &mut Client,
        name: &str,
        recipe: &Recipe,
    ) -> Result<(), Cause> {
        const EXISTS: &str =
            "SELECT FROM pg_catalog.pg_tables WHERE schemaname = $1 AND tablename = 'kelm_index'";
        if client.query_opt(EXISTS, &[&name]).await?.is_some() {
            return Ok(());
        }
        let making = client
            .build_transaction()
            .isolation_level(IsolationLevel::ReadCommitted)
            .start()
            .await?;
        making
            .execute("SELECT pg_advisory_xact_lock($1)", &[&CREATION_LOCK])
            .await?;
        if making.query_opt(EXISTS, &[&name]).await?.is_none() {
            making.batch_execute("CREATE EXTENSION IF NOT EXISTS vector").await.map_err(|cause| {
                format!("{}; install pgvector, and have an administrator run CREATE EXTENSION vector", in_full(&cause))
            })?;
            making
                .batch_execute(&include_str!("schema.sql").replace("{schema}", &self.schema))
                .await?;
            let header = format!(
                "INSERT INTO {}.kelm_index VALUES ($1, $2, $3, 0)",
                self.schema
            );
            let (version, recipe) = (FORMAT.version.cast_signed(), serde_json::to_string(recipe)?);
            making
                .execute(&header, &[&FORMAT.name, &version, &recipe])
                .await?;
        }
        Ok(making.commit().await?)
    }

    /// The latest commit and how it differs from `known`, unless they are the same.
    async fn news(
        &self,
        transaction: &Transaction<'_>,
        recipe: &Recipe,
        known: &Snapshot,
    ) -> Result<Option<(u64, Delta)>, Cause> {
        let schema = &self.schema;
        let header = transaction
            .query_one(&format!("SELECT * FROM {schema}.kelm_index"), &[])
            .await?;
        let version = header.try_get::<_, i32>("version")?.cast_unsigned();
        FORMAT
            .check(&self.place, header.try_get("format")?, version)
            .map_err(Error::from)?;
        recipe.check(
            &serde_json::from_str(header.try_get("recipe")?)?,
            &self.place,
        )?;
        let commit = header.try_get::<_, i64>("commit")?.cast_unsigned();
        if commit == known.commit {
            return Ok(None);
        }
        let listing = transaction
            .query(&format!("SELECT key, commit FROM {schema}.documents"), &[])
            .await?;
        let held: Vec<String> = known
            .entries
            .iter()
            .map(|entry| id_key(entry.id()))
            .collect();
        let mut stale: HashSet<&str> = held.iter().map(String::as_str).collect();
        let mut wanted = Vec::new();
        for row in &listing {
            let (key, written): (&str, i64) = (row.try_get(0)?, row.try_get(1)?);
            // A database that was restored from a backup is behind this copy, and is read anew.
            let is_old = written.cast_unsigned() <= known.commit && known.commit < commit;
            if !(is_old && stale.remove(key)) {
                wanted.push(key);
            }
        }
        let gone = known
            .entries
            .iter()
            .zip(&held)
            .filter(|(_, key)| stale.contains(key.as_str()));
        let delta = Delta {
            gone: gone.map(|(entry, _)| entry.id().to_owned()).collect(),
            added: rows::select(transaction, schema, &wanted).await?,
        };
        Ok(Some((commit, delta)))
    }

    async fn write(
        &self,
        transaction: &Transaction<'_>,
        before: &Snapshot,
        delta: &Delta,
        exact_up_to: usize,
    ) -> Result<u64, Cause> {
        let schema = &self.schema;
        // Numbered by the clock, so that an index made again under the same name repeats no number.
        let next = format!(
            "UPDATE {schema}.kelm_index SET commit = greatest(commit + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint) RETURNING commit"
        );
        let commit: i64 = transaction.query_one(&next, &[]).await?.try_get(0)?;
        let gone: Vec<String> = delta.gone.iter().map(|id| id_key(id)).collect();
        transaction
            .execute(
                &format!("DELETE FROM {schema}.documents WHERE key = ANY($1)"),
                &[&gone],
            )
            .await?;
        rows::insert(transaction, schema, commit, &delta.added).await?;

        let added = || delta.added.iter().flat_map(|entry| &entry.chunks);
        let dropped = delta.gone.iter().filter_map(|id| before.find_document(id));
        let dropped: usize = dropped
            .map(|document| before.passages_of(document).len())
            .sum();
        let width = added().next().map_or(0, |chunk| chunk.vector.len());
        if before.passage_count() - dropped + added().count() > exact_up_to
            && (1..=WIDEST_INDEXED).contains(&width)
        {
            // Only an owner may even ask for an index that exists.
            let exists = "SELECT WHERE to_regclass($1) IS NOT NULL";
            if transaction
                .query_opt(exists, &[&format!("{schema}.passages_nearest")])
                .await?
                .is_none()
            {
                let index = format!(
                    "CREATE INDEX passages_nearest ON {schema}.passages USING hnsw ((embedding::halfvec({width})) halfvec_cosine_ops)"
                );
                transaction.batch_execute(&index).await?;
            }
        }
        Ok(commit.cast_unsigned())
    }

    /// The keys of `count` passages near `query` by pgvector's HNSW index, or none beyond its limits.
    pub(super) fn near(&self, query: &[f32], count: usize) -> Result<Vec<u64>> {
        let (schema, width) = (&self.schema, query.len());
        if count > MOST_CANDIDATES || width > WIDEST_INDEXED {
            return Ok(Vec::new());
        }
        let search = format!(
            "SELECT key FROM {schema}.passages ORDER BY embedding::halfvec({width}) <=> $1::vector::halfvec({width}) LIMIT {count}"
        );
        self.with(|client| {
            block_on(async {
                let reading = client.transaction().await?;
                let breadth = format!("SET LOCAL hnsw.ef_search = {count}; SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_seqscan = off");
                reading.batch_execute(&breadth).await?;
                let rows = reading.query(&search, &[&Vector::from(query.to_vec())]).await?;
                rows.iter().map(|row| Ok(row.try_get::<_, i64>(0)?.cast_unsigned())).collect()
            })
        })
    }
}

/// The client's errors say only "db error", and leave the reason to their source.
fn in_full(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

fn failed(place: &str, cause: Cause) -> Error {
    match cause.downcast::<Error>() {
        Ok(own) => *own,
        Err(cause) => Error::Database {
            place: place.to_owned(),
            reason: in_full(&*cause),
        },
    }
}
