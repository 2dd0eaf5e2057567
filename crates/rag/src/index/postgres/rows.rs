//! Entries as rows of the tables in `schema.sql`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;

use pgvector::Vector;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Row, Transaction};

use crate::index::entry::{Chunk, Entry};
use crate::index::store::{Cause, id_key};

/// Documents whose rows are held in memory at once.
const DOCUMENTS_AT_ONCE: usize = 1024;

/// PostgreSQL's text cannot hold NUL. These columns serve SQL alone: kelm reads the record.
fn text(text: &str) -> Cow<'_, str> {
    match text.contains('\0') {
        true => text.replace('\0', "\u{FFFD}").into(),
        false => text.into(),
    }
}

async fn copy_into(
    transaction: &Transaction<'_>,
    schema: &str,
    table: &str,
) -> Result<BinaryCopyInWriter, Cause> {
    let all = transaction
        .prepare(&format!("SELECT * FROM {schema}.{table}"))
        .await?;
    // JSON travels as its text.
    let sent_as = |kind: &Type| {
        if *kind == Type::JSON {
            Type::TEXT
        } else {
            kind.clone()
        }
    };
    let types: Vec<Type> = all
        .columns()
        .iter()
        .map(|column| sent_as(column.type_()))
        .collect();
    let sink = transaction
        .copy_in(&format!("COPY {schema}.{table} FROM STDIN BINARY"))
        .await?;
    Ok(BinaryCopyInWriter::new(sink, &types))
}

pub(super) async fn insert(
    transaction: &Transaction<'_>,
    schema: &str,
    commit: i64,
    entries: &[Arc<Entry>],
) -> Result<(), Cause> {
    let keyed = || entries.iter().map(|entry| (id_key(entry.id()), entry));

    let mut documents = pin!(copy_into(transaction, schema, "documents").await?);
    for (key, entry) in keyed() {
        let document = &entry.record.document;
        let row: [&(dyn ToSql + Sync); _] = [
            &key,
            &commit,
            &i32::try_from(entry.chunks.len())?,
            &entry.fingerprint.to_le_bytes(),
            &postcard::to_vec(&entry.record)?,
            &text(&document.id),
            &document.title.as_deref().map(text),
            &serde_json::to_string(&document.metadata)?,
        ];
        documents.as_mut().write(&row).await?;
    }
    documents.finish().await?;

    let mut passages = pin!(copy_into(transaction, schema, "passages").await?);
    for (key, entry) in keyed() {
        for (number, chunk) in entry.chunks.iter().enumerate() {
            let row: [&(dyn ToSql + Sync); _] = [
                &key,
                &(number as i32),
                &entry.key(number).cast_signed(),
                &(chunk.range.start as i64),
                &(chunk.range.end as i64),
                &(!chunk.vector.is_empty()).then(|| Vector::from(chunk.vector.clone())),
                &text(entry.text(chunk)),
            ];
            passages.as_mut().write(&row).await?;
        }
    }
    passages.finish().await?;

    let mut facts = pin!(copy_into(transaction, schema, "facts").await?);
    for (key, entry) in keyed() {
        for (number, statement) in (0i32..).zip(&entry.record.statements) {
            let source = entry
                .record
                .sentences
                .get(statement.sentence as usize)
                .cloned()
                .unwrap_or_default();
            let sentence = statement.wording.sentence();
            let row: [&(dyn ToSql + Sync); _] = [
                &key,
                &number,
                &text(entry.name(statement.subject)),
                &text(&statement.relation),
                &text(entry.name(statement.object)),
                &statement.modality.is_asserted(),
                &statement.modality.negated,
                &statement.confidence,
                &(source.start as i64),
                &(source.end as i64),
                &text(&sentence),
            ];
            facts.as_mut().write(&row).await?;
        }
    }
    facts.finish().await?;
    Ok(())
}

/// The entries of the documents with these keys.
pub(super) async fn select(
    transaction: &Transaction<'_>,
    schema: &str,
    keys: &[&str],
) -> Result<Vec<Arc<Entry>>, Cause> {
    let documents = format!(
        "SELECT key, passages, fingerprint, record FROM {schema}.documents WHERE key = ANY($1)"
    );
    let passages = format!(
        "SELECT document, start_byte, end_byte, embedding FROM {schema}.passages WHERE document = ANY($1) ORDER BY document, number"
    );
    let mut entries = Vec::with_capacity(keys.len());
    for keys in keys.chunks(DOCUMENTS_AT_ONCE) {
        let mut chunks: HashMap<String, Vec<Chunk>> = HashMap::new();
        for row in transaction.query(&passages, &[&keys]).await? {
            chunks
                .entry(row.try_get(0)?)
                .or_default()
                .push(chunk(&row)?);
        }
        for row in transaction.query(&documents, &[&keys]).await? {
            let entry = Entry {
                fingerprint: u128::from_le_bytes(row.try_get::<_, &[u8]>(2)?.try_into()?),
                record: postcard::from_bytes(row.try_get(3)?)?,
                chunks: chunks
                    .remove(row.try_get::<_, &str>(0)?)
                    .unwrap_or_default(),
            };
            if usize::try_from(row.try_get::<_, i32>(1)?)? != entry.chunks.len() {
                let id = entry.id();
                return Err(format!("the passages of the document {id:?} were changed by hand; delete its row of `documents` and add it again").into());
            }
            entries.push(Arc::new(entry));
        }
    }
    Ok(entries)
}

fn chunk(row: &Row) -> Result<Chunk, Cause> {
    let byte = |column| Ok::<_, Cause>(usize::try_from(row.try_get::<_, i64>(column)?)?);
    let mut chunk = Chunk::new(byte(1)?..byte(2)?);
    chunk.vector = row
        .try_get::<_, Option<Vector>>(3)?
        .map(Vec::from)
        .unwrap_or_default();
    Ok(chunk)
}
