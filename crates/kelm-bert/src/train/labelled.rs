//! Labelled texts and their files.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kelm_io::{Row, split_table};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::{Error, Result};

const TEXT_NAMES: &[&str] = &[
    "text",
    "text1",
    "texta",
    "sentence",
    "sentence1",
    "premise",
    "question1",
    "question",
    "query",
    "review",
    "content",
    "body",
    "comment",
    "message",
    "tweet",
];
const SECOND_NAMES: &[&str] = &[
    "text2",
    "textb",
    "textpair",
    "secondtext",
    "second",
    "sentence2",
    "hypothesis",
    "question2",
];
const LABEL_NAMES: &[&str] = &[
    "label",
    "labels",
    "goldlabel",
    "class",
    "category",
    "sentiment",
    "target",
    "intent",
];
/// The rows among which a header may stand below a title.
const HEADER_ROWS: usize = 10;

/// A text, or a pair of texts, with its label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labelled {
    /// The text.
    pub text: String,
    /// The second text of a pair.
    pub second: Option<String>,
    /// The label.
    pub label: String,
    origin: Option<(Arc<Path>, usize)>,
}

/// The names of a file's columns or fields, where they are not usual ones such as `text`, `text2` and `label`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// That of the text.
    pub text: Option<String>,
    /// That of the second text.
    pub second: Option<String>,
    /// That of the label.
    pub label: Option<String>,
}

impl Labelled {
    /// One text.
    pub fn new(text: impl Into<String>, label: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            second: None,
            label: label.into(),
            origin: None,
        }
    }

    /// A pair of texts.
    pub fn pair(
        text: impl Into<String>,
        second: impl Into<String>,
        label: impl Into<String>,
    ) -> Self {
        Self {
            second: Some(second.into()),
            ..Self::new(text, label)
        }
    }

    /// Reads CSV, TSV, JSON Lines or a JSON array, plain or compressed. A table without a header has
    /// two or three columns, and its labels in the first or the last. A missing value is an error.
    pub fn read(path: impl AsRef<Path>, columns: &Columns) -> Result<Vec<Self>> {
        let path: Arc<Path> = path.as_ref().into();
        let fault = |line, reason: String| Error::Examples {
            path: path.to_path_buf(),
            line,
            reason,
        };
        let text = kelm_io::read_text(&path)?;
        let (header, rows) = if text.trim_start().starts_with('{')
            || ["jsonl", "ndjson", "json"].contains(&&*kelm_io::extension(&path))
        {
            json_rows(&path, &text, columns)?
        } else {
            let rows = split_table(&text, |row| columns.recognises(row));
            let rows = rows.map_err(|line| fault(line, "a cell opens with a quote and does not end with one; quote the whole cell and double the quotes inside".into()))?;
            columns.take_header(rows)
        };
        let Some(first) = rows.first() else {
            return Err(fault(
                header.map_or(1, |header| header.line),
                "there are no examples".into(),
            ));
        };
        let (text, second, label) = match &header {
            Some(header) => columns
                .find(header)
                .map_err(|reason| fault(header.line, reason))?,
            None => guess(&rows, columns).map_err(|reason| fault(first.line, reason))?,
        };
        let width = header.as_ref().unwrap_or(first).cells.len();
        let example = |row: &Row| {
            if row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
                let reason = format!(
                    "the row has {} cells where {width} are expected; put quotes around a text that holds the separator",
                    row.cells.len()
                );
                return Err(fault(row.line, reason));
            }
            let missing = |what: &str| {
                let reason = format!("the {what} is missing; fill it in or remove the row");
                fault(row.line, reason)
            };
            let cell = |column: usize, what| match row.cells.get(column) {
                Some(cell) if !cell.is_empty() => Ok(cell.clone()),
                _ => Err(missing(what)),
            };
            Ok(Self {
                text: cell(text, "text")?,
                second: second.map(|at| cell(at, "second text")).transpose()?,
                label: match cell(label, "label")? {
                    label if is_no_value(&label) => Err(missing(&format!("label ({label})")))?,
                    label => label,
                },
                origin: Some((path.clone(), row.line)),
            })
        };
        // Files that were joined end to end repeat their header.
        rows.iter()
            .filter(|row| {
                header
                    .as_ref()
                    .is_none_or(|header| header.cells != row.cells)
            })
            .map(example)
            .collect()
    }

    /// Where it came from, for messages.
    pub(super) fn place(&self) -> String {
        match &self.origin {
            Some((path, line)) => format!("{}, line {line}", path.display()),
            None => format!(
                "the text {:?}",
                self.text.chars().take(60).collect::<String>()
            ),
        }
    }
}

/// What pandas and spreadsheets write where they have no value. `NA` and `none` can be real labels.
fn is_no_value(label: &str) -> bool {
    matches!(label, "nan" | "NaN" | "#N/A")
        || label.starts_with('#')
            && label.ends_with(['!', '?'])
            && !label.contains(char::is_lowercase)
}

fn plain(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// The columns of the text, the second text and the label.
type Layout = (usize, Option<usize>, usize);

impl Columns {
    /// For each role, the column that was asked for, or else the first with a usual name.
    fn search(&self, header: &Row) -> [Option<usize>; 3] {
        let position = |name: &str| {
            header
                .cells
                .iter()
                .position(|cell| plain(cell) == plain(name))
        };
        let asked =
            [&self.text, &self.second, &self.label].map(|name| name.as_deref().map(position));
        let usual = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| position(name))
                .find(|&column| !asked.contains(&Some(Some(column))))
        };
        std::array::from_fn(|role| {
            asked[role].unwrap_or_else(|| usual([TEXT_NAMES, SECOND_NAMES, LABEL_NAMES][role]))
        })
    }

    fn recognises(&self, row: &Row) -> bool {
        matches!(self.search(row), [Some(_), _, Some(_)])
    }

    fn find(&self, header: &Row) -> Result<Layout, String> {
        let names: Vec<&String> = header
            .cells
            .iter()
            .filter(|name| !name.is_empty())
            .collect();
        let found = self.search(header);
        let mut asked = [&self.text, &self.second, &self.label]
            .into_iter()
            .zip(found);
        if let Some((Some(name), _)) =
            asked.find(|(name, column)| name.is_some() && column.is_none())
        {
            return Err(format!("there is no column {name:?} among {names:?}"));
        }
        let has = |name: &str| header.cells.iter().position(|cell| plain(cell) == name);
        let other = |known: usize| {
            (0..header.cells.len()).find(|&column| {
                column != known && !header.cells[column].is_empty() && names.len() == 2
            })
        };
        let layout = match found {
            // Questions with their passages, under the names that the usual data sets give them.
            [Some(_), None, Some(label)]
                if self.text.is_none()
                    && let Some(question) = has("question").or(has("query")) =>
            {
                Some((
                    question,
                    ["sentence", "passage", "answer", "document", "text"]
                        .into_iter()
                        .find_map(has)
                        .filter(|&column| column != label),
                    label,
                ))
            }
            [Some(text), second, Some(label)] => Some((text, second, label)),
            [Some(text), None, None] => other(text).map(|label| (text, None, label)),
            [None, None, Some(label)] => other(label).map(|text| (text, None, label)),
            _ => None,
        };
        layout.ok_or_else(|| format!("cannot tell the text and the label among {names:?}; name them text and label (and text2 for pairs), or say which they are"))
    }

    /// Splits off the header, and any title above it.
    fn take_header(&self, mut rows: Vec<Row>) -> (Option<Row>, Vec<Row>) {
        let is_named = |row: &Row| self.search(row).iter().any(Option::is_some);
        // A label such as "question" is no name, and shows that by coming again below.
        let recurs = |row: &Row| {
            rows.iter().any(|other| {
                other.line != row.line
                    && [0, row.filled() - 1]
                        .iter()
                        .any(|&at| other.cells.get(at) == row.cells.get(at))
            })
        };
        let is_short = |row: &Row| {
            row.cells
                .iter()
                .all(|cell| cell.split_whitespace().count() <= 3)
        };
        let first = rows.iter().position(|row| row.filled() > 1);
        let position = rows
            .iter()
            .take(HEADER_ROWS)
            .position(|row| self.recognises(row));
        match position
            .or(first
                .filter(|&at| (is_named(&rows[at]) || is_short(&rows[at])) && !recurs(&rows[at])))
        {
            Some(at) => {
                let below = rows.split_off(at + 1);
                (rows.pop(), below)
            }
            None => (None, rows),
        }
    }
}

/// Without a header, the labels are in whichever outer column has fewer distinct values.
fn guess(rows: &[Row], columns: &Columns) -> Result<Layout, String> {
    let distinct = |column: usize| {
        rows.iter()
            .filter_map(|row| row.cells.get(column))
            .collect::<HashSet<_>>()
            .len()
    };
    let has_prose = |column: usize| {
        rows.iter()
            .filter_map(|row| row.cells.get(column))
            .any(|cell| cell.contains(' '))
    };
    match rows[0].filled() {
        _ if *columns != Columns::default() => None,
        2 if distinct(0) < distinct(1) => Some((1, None, 0)),
        2 => Some((0, None, 1)),
        // A column of single words beside one of prose holds ids, not first texts.
        3 if distinct(0) < distinct(2) && has_prose(1) == has_prose(2) => Some((1, Some(2), 0)),
        3 if distinct(2) < distinct(0).max(distinct(1)) && has_prose(0) == has_prose(1) => Some((0, Some(1), 2)),
        _ => None,
    }
    .ok_or_else(|| "cannot tell the text and the label; add a header row that names them text and label (and text2 for pairs)".to_owned())
}

/// The objects of JSON Lines or of one JSON array, each with its line.
fn json_objects(path: &Path, text: &str) -> Result<Vec<(usize, Map<String, Value>)>> {
    if !text.trim_start().starts_with('[') {
        return Ok(kelm_io::json_lines(path)?.collect::<Result<_, _>>()?);
    }
    let fault = |line, reason| Error::Examples {
        path: path.to_owned(),
        line,
        reason,
    };
    let items: Vec<&RawValue> = serde_json::from_str(text)
        .map_err(|cause| fault(cause.line(), format!("this is not JSON ({cause})")))?;
    let (mut line, mut counted) = (1, 0);
    let object = |item: &RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        let fields = serde_json::from_str(item.get()).map_err(|_| {
            fault(
                line,
                "an item is not an object with a text and a label".into(),
            )
        })?;
        Ok((line, fields))
    };
    items.into_iter().map(object).collect()
}

/// JSON objects as a table, with a column for each field that any of them has.
fn json_rows(path: &Path, text: &str, columns: &Columns) -> Result<(Option<Row>, Vec<Row>)> {
    const MOST_FIELDS: usize = 256;
    let (mut header, mut rows) = (
        Row {
            line: 1,
            cells: Vec::new(),
        },
        Vec::new(),
    );
    let mut unfit = Vec::new();
    for (line, fields) in json_objects(path, text)? {
        let mut cells = vec![String::new(); header.cells.len()];
        for (name, value) in fields {
            let column = header
                .cells
                .iter()
                .position(|known| *known == name || plain(known) == plain(&name))
                .unwrap_or(header.cells.len());
            if column == MOST_FIELDS {
                let reason = format!("the rows have over {MOST_FIELDS} different fields");
                return Err(Error::Examples {
                    path: path.to_owned(),
                    line,
                    reason,
                });
            } else if column == header.cells.len() {
                header.cells.push(name);
                cells.push(String::new());
            }
            match value {
                Value::String(text) => cells[column] = text.trim().to_owned(),
                Value::Number(_) | Value::Bool(_) => cells[column] = value.to_string(),
                Value::Null => {}
                Value::Array(_) | Value::Object(_) => unfit.push((line, column)),
            }
        }
        rows.push(Row { line, cells });
    }
    let used = columns.search(&header);
    match unfit
        .into_iter()
        .find(|&(_, column)| used.contains(&Some(column)))
    {
        Some((line, column)) => {
            let reason = format!(
                "{:?} is a list or an object; give one text and one label",
                header.cells[column]
            );
            Err(Error::Examples {
                path: path.to_owned(),
                line,
                reason,
            })
        }
        None => Ok((Some(header), rows)),
    }
}
