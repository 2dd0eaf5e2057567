//! JSON Lines whose rows have ids: questions, queries and predictions.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// A text as it is, and a number as it is written.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The texts of a list, or a lone one.
pub(crate) fn texts_of(value: &Value) -> Vec<String> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(text_of)
        .collect()
}

/// Each row as `make` turns it from its id and its fields, whose names are put in lower case. A row
/// without `id` or `_id` gets its line number.
pub(crate) fn read<T>(
    path: &Path,
    make: impl Fn(String, Value) -> Result<T, String>,
) -> Result<Vec<T>> {
    let (mut rows, mut ids) = (Vec::new(), HashSet::new());
    for row in kelm_io::json_lines::<Map<String, Value>>(path)? {
        let (line, fields) = row?;
        let fields: Value = fields
            .into_iter()
            .map(|(name, value)| (name.to_lowercase(), value))
            .collect();
        let id = text_of(&fields["id"])
            .or(text_of(&fields["_id"]))
            .unwrap_or_else(|| line.to_string());
        if !ids.insert(id.clone()) {
            return Err(Error::row(
                path,
                line,
                format!("the id \"{id}\" is used twice; give each row its own"),
            ));
        }
        rows.push(make(id, fields).map_err(|reason| Error::row(path, line, reason))?);
    }
    if rows.is_empty() {
        return Err(Error::Invalid(format!(
            "{} is empty; write one JSON object a line",
            path.display()
        )));
    }
    Ok(rows)
}

/// One field of the rows with these ids, in their order.
pub(crate) fn read_field<'a, T: DeserializeOwned>(
    path: &Path,
    field: &str,
    ids: impl Iterator<Item = &'a str>,
) -> Result<Vec<T>> {
    let rows = read(path, |id, mut row| {
        let value = serde_json::from_value(row[field].take());
        Ok((
            id,
            value.map_err(|cause| format!("cannot read the field \"{field}\": {cause}"))?,
        ))
    })?;
    let mut rows: HashMap<String, T> = rows.into_iter().collect();
    let missing = |id| {
        Error::Invalid(format!(
            "{} has no row with the id \"{id}\"; give one for every question",
            path.display()
        ))
    };
    ids.map(|id| rows.remove(id).ok_or_else(|| missing(id)))
        .collect()
}
