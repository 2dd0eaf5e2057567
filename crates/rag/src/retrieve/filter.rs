use std::borrow::Cow;
use std::cmp::Ordering;
use std::str::FromStr;

use kg_build::Metadata;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

/// A condition on a document's metadata, applied before ranking. The default accepts everything.
///
/// Numbers compare as numbers, also when a CSV file gave them as text; other values compare as
/// text, which orders ISO dates. A field that holds a list passes if any member does, and a
/// missing field fails every comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Filter {
    /// The field has this value.
    Equals(String, Value),
    /// The field is this value or more.
    AtLeast(String, Value),
    /// The field is this value or less.
    AtMost(String, Value),
    /// The condition does not hold.
    Not(Box<Filter>),
    /// Every condition holds.
    All(Vec<Filter>),
    /// At least one condition holds.
    Any(Vec<Filter>),
}

impl Default for Filter {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl Filter {
    /// Documents whose `field` has `value`.
    pub fn equals(field: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::Equals(field.into(), value.into())
    }

    /// Whether a document with this metadata may be used.
    pub fn accepts(&self, metadata: &Metadata) -> bool {
        let holds = |field: &str, wanted: &Value, test: fn(Ordering) -> bool| {
            let members = match metadata.get(field) {
                Some(Value::Array(members)) => members.as_slice(),
                Some(value) => std::slice::from_ref(value),
                None => &[],
            };
            members
                .iter()
                .any(|found| compare(found, wanted).is_some_and(test))
        };
        match self {
            Self::Equals(field, value) => holds(field, value, Ordering::is_eq),
            Self::AtLeast(field, value) => holds(field, value, Ordering::is_ge),
            Self::AtMost(field, value) => holds(field, value, Ordering::is_le),
            Self::Not(inner) => !inner.accepts(metadata),
            Self::All(parts) => parts.iter().all(|part| part.accepts(metadata)),
            Self::Any(parts) => parts.iter().any(|part| part.accepts(metadata)),
        }
    }

    pub(crate) fn accepts_everything(&self) -> bool {
        matches!(self, Self::All(parts) if parts.is_empty())
    }
}

fn compare(found: &Value, wanted: &Value) -> Option<Ordering> {
    let (found, wanted) = (as_text(found)?, as_text(wanted)?);
    if found == wanted {
        return Some(Ordering::Equal);
    }
    match (found.parse::<f64>(), wanted.parse::<f64>()) {
        // Ids such as `007` and `7`, or two of 19 digits, are one number and yet not the same.
        (Ok(a), Ok(b)) if a == b && !(found.contains('.') || wanted.contains('.')) => {
            Some((found.len(), found).cmp(&(wanted.len(), wanted)))
        }
        (Ok(a), Ok(b)) => a.partial_cmp(&b),
        (Err(_), Err(_)) => Some(found.cmp(&wanted)),
        _ => None,
    }
}

fn as_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Reads `field=value`, `field!=value`, `field>=value` or `field<=value`.
impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let malformed = || Error::Filter {
            text: text.to_owned(),
        };
        let (left, value) = text.split_once('=').ok_or_else(malformed)?;
        let field = left.trim_end_matches(['!', '<', '>']);
        let (operator, field, value) = (
            &left[field.len()..],
            field.trim().to_owned(),
            value.trim().into(),
        );
        match operator {
            _ if field.is_empty() => Err(malformed()),
            "" => Ok(Self::Equals(field, value)),
            "!" => Ok(Self::Not(Box::new(Self::Equals(field, value)))),
            ">" => Ok(Self::AtLeast(field, value)),
            "<" => Ok(Self::AtMost(field, value)),
            _ => Err(malformed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn conditions_compare_numbers_dates_lists_and_ids() {
        let fields = json!({"year": "999", "day": "2024-03-01", "tags": ["a", "b"], "user": 9007199254740993u64, "room": "007"});
        let metadata: Metadata = serde_json::from_value(fields).unwrap();
        let accepts = |text: &str| text.parse::<Filter>().unwrap().accepts(&metadata);
        for text in [
            "year<=1000",
            "year = 999.0",
            "day>=2023-12-31",
            "tags=b",
            "tags!=c",
            "user=9007199254740993",
        ] {
            assert!(accepts(text), "{text}");
        }
        for text in [
            "year>=1000",
            "tags!=a",
            "absent=1",
            "user=9007199254740992",
            "room=7",
        ] {
            assert!(!accepts(text), "{text}");
        }
        assert!("year".parse::<Filter>().is_err() && "=1".parse::<Filter>().is_err());
    }
}
