//! JSON Lines, and JSON files that hold an array of rows or one row.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::Entries;
use super::record::{Records, has_text_field};
use crate::{Metadata, SkipReason};

fn lines(path: &Path) -> Result<Entries, SkipReason> {
    check_holds_documents(path)?;
    let rows = kelm_io::json_lines(path)?.map(|row| Ok(row?));
    Ok(Box::new(Records::new(path, rows)))
}

/// Labels or logs that lie beside the documents are skipped, where one bad row is an error.
fn check_holds_documents(path: &Path) -> Result<(), SkipReason> {
    let mut reason = SkipReason::Empty;
    for (index, row) in kelm_io::json_lines::<Metadata>(path)?.enumerate() {
        match row {
            Ok((_, fields)) if !has_text_field(&fields) => reason = SkipReason::NoTextField,
            Err(kelm_io::Error::NotText { .. }) if index == 0 => return Err(SkipReason::NotText),
            _ => return Ok(()),
        }
    }
    Err(reason)
}

pub(super) fn open(path: &Path) -> Result<Entries, SkipReason> {
    if let None | Some(Ok(_)) = kelm_io::json_lines::<Metadata>(path)?.next() {
        return lines(path);
    }
    let rows = match serde_json::from_reader(
        kelm_io::open_text(path)?.take(kelm_io::MAX_LINE_BYTES as u64),
    ) {
        Ok(Value::Array(rows)) => rows,
        Ok(row) => vec![row],
        Err(_) if kelm_io::extension(path) != "json" => return lines(path),
        Err(cause) => return Err(SkipReason::unreadable(cause)),
    };
    let fields = |row| match row {
        Value::Object(fields) => fields.into_iter().collect(),
        _ => Metadata::new(),
    };
    let rows: Vec<Metadata> = rows.into_iter().map(fields).collect();
    if !rows.iter().any(has_text_field) {
        return Err(SkipReason::NoTextField);
    }
    Ok(Box::new(Records::new(path, (1..).zip(rows).map(Ok))))
}
