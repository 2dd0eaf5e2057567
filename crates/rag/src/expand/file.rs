//! Reading term pairs from a table.

use std::path::Path;

use kelm_io::{Row, split_table_among};

use crate::{Error, Result};

/// How many rows may stand above the header.
const TITLE_ROWS: usize = 10;
/// Commas and bars occur inside cells, so they win no tie.
const SEPARATORS: &[u8] = b"|,;\t";
const TERM: [&str; 10] = [
    "term",
    "terms",
    "word",
    "phrase",
    "source",
    "from",
    "concept",
    "label",
    "abbreviation",
    "subject label",
];
const RELATED: [&str; 10] = [
    "related",
    "synonym",
    "expansion",
    "target",
    "to",
    "alias",
    "broader",
    "narrower",
    "meaning",
    "object label",
];
const WEIGHT: [&str; 3] = ["weight", "confidence", "score"];
/// What a third column without a header may say about a pair.
const KINDS: [&str; 5] = ["synonym", "broader", "narrower", "related", "equivalent"];

/// The columns that a header names.
struct Columns {
    term: usize,
    related: Vec<usize>,
    weight: Option<usize>,
}

/// Calls `add` with each term, related term and weight of the file.
pub(super) fn read(path: &Path, mut add: impl FnMut(&str, &str, f32)) -> Result<()> {
    let fault = |line: usize, reason: &str| Error::TermFile {
        path: path.to_owned(),
        line,
        reason: reason.to_owned(),
    };
    let is_header = |row: &Row| Columns::named(&row.cells).is_some();
    let mut rows = split_table_among(&kelm_io::read_text(path)?, SEPARATORS, is_header)
        .map_err(|line| fault(line, "a quote opens here and is not closed"))?;
    rows.retain(|Row { cells, .. }| {
        cells
            .iter()
            .any(|cell| cell.contains(char::is_alphanumeric))
            && !cells[0].starts_with('#')
    });
    let header = rows
        .iter()
        .take(TITLE_ROWS)
        .find_map(|row| Some((row.line, Columns::named(&row.cells)?)));
    // A title fills one cell.
    let first_pair = rows.iter().find(|row| row.filled() > 1).map(|row| row.line);
    let start = header
        .as_ref()
        .map(|(line, _)| line + 1)
        .or(first_pair)
        .unwrap_or(usize::MAX);
    let mut pairs = 0;
    for &Row { line, ref cells } in rows.iter().filter(|row| row.line >= start) {
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let (term, related, weight): (&str, Vec<&str>, &str) = match &header {
            Some((_, columns)) if Columns::named(cells).is_some() && columns.term < cells.len() => {
                continue;
            }
            Some((_, columns)) => (
                cell(columns.term),
                columns.related.iter().map(|&column| cell(column)).collect(),
                columns.weight.map_or("", cell),
            ),
            None => unnamed(cells),
        };
        let weight = if weight.is_empty() {
            Some(1.0)
        } else {
            number(weight).filter(|weight| (0.0..=1.0).contains(weight))
        };
        let weight = weight.ok_or_else(|| fault(line, "the weight is not a number from 0 to 1"))?;
        let related: Vec<&str> = related
            .iter()
            .flat_map(|cell| cell.split(['|', ';', '\n']))
            .filter(|term| !term.trim().is_empty())
            .collect();
        if term.is_empty() || related.is_empty() {
            return Err(fault(
                line,
                if term.is_empty() {
                    "the term is missing"
                } else {
                    "the related term is missing"
                },
            ));
        }
        pairs += related.len();
        related
            .iter()
            .for_each(|related| add(term, related, weight));
    }
    if pairs == 0 {
        return Err(fault(
            rows.first().map_or(1, |row| row.line),
            "found no pairs of terms",
        ));
    }
    Ok(())
}

impl Columns {
    fn named(cells: &[String]) -> Option<Self> {
        let names: Vec<String> = cells
            .iter()
            .map(|cell| cell.to_lowercase().replace(['_', '-'], " "))
            .collect();
        let among = |known: &[&str], name: &str| {
            let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
            let rests = known.iter().filter_map(|known| name.strip_prefix(known));
            rests
                .map(str::trim)
                .any(|rest| ["", "s", "es", "term", "terms"].contains(&rest))
        };
        let related: Vec<usize> = (0..names.len())
            .filter(|&column| among(&RELATED, &names[column]))
            .collect();
        let term = names
            .iter()
            .position(|name| among(&TERM, name))
            .filter(|_| !related.is_empty())?;
        Some(Self {
            term,
            related,
            weight: names.iter().position(|name| among(&WEIGHT, name)),
        })
    }
}

/// The term, related terms and weight of a row without a header.
fn unnamed(cells: &[String]) -> (&str, Vec<&str>, &str) {
    let mut filled = cells
        .iter()
        .map(String::as_str)
        .filter(|cell| !cell.is_empty());
    let (term, first) = (filled.next().unwrap_or_default(), filled.next());
    let rest = filled.filter(|cell| !KINDS.iter().any(|kind| cell.eq_ignore_ascii_case(kind)));
    let (weights, more): (Vec<&str>, Vec<&str>) = rest.partition(|cell| number(cell).is_some());
    (
        term,
        first.into_iter().chain(more).collect(),
        weights.first().copied().unwrap_or_default(),
    )
}

/// `0.8`, `0,8` or `80%`.
fn number(cell: &str) -> Option<f32> {
    let (digits, scale) = cell
        .strip_suffix('%')
        .map_or((cell, 1.0), |digits| (digits, 100.0));
    digits
        .trim()
        .replace(',', ".")
        .parse::<f32>()
        .ok()
        .filter(|value| value.is_finite())
        .map(|value| value / scale)
}
