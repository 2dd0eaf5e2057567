//! The classes of a transition system, in the order of the scorer's outputs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::stored::{Checked, Value};

/// Reads a `moves` file; `decode` turns the number of a kind of move and a label into a class.
pub fn read<T>(file: Value, decode: impl Fn(u8, &str) -> Option<T>) -> Checked<Vec<T>> {
    let kinds: BTreeMap<u8, BTreeMap<String, i64>> =
        serde_json::from_str(file.get("moves")?.text()?).map_err(|cause| cause.to_string())?;
    let mut classes = Vec::new();
    for (kind, labels) in kinds {
        let mut labels: Vec<_> = labels.iter().collect();
        labels.sort_unstable_by_key(|&(label, count)| Reverse((count, label)));
        for (label, _) in labels {
            classes.push(
                decode(kind, label)
                    .ok_or_else(|| format!("move {kind} has the unknown label {label:?}"))?,
            );
        }
    }
    Ok(classes)
}
