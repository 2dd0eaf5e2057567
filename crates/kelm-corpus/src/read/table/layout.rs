//! A table's separator and header, told from its first rows.

use std::collections::HashMap;
use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use crate::read::record::TEXT_FIELDS;

pub(super) const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLE_ROWS: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    quoted: bool,
}

impl Dialect {
    pub fn reader<R: Read>(self, source: R) -> csv::Reader<R> {
        ReaderBuilder::new()
            .delimiter(self.separator)
            .quoting(self.quoted)
            .has_headers(false)
            .flexible(true)
            .from_reader(source)
    }

    fn sample(self, start: &[u8]) -> Vec<StringRecord> {
        let rows = self.reader(start).into_records().map_while(Result::ok);
        rows.filter(|row| filled(row) > 0)
            .take(SAMPLE_ROWS)
            .collect()
    }
}

pub(super) fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

pub(super) fn is_among(names: &[&str], cell: &str) -> bool {
    names.iter().any(|n| cell.trim().eq_ignore_ascii_case(n))
}

fn is_sentence(cell: &str) -> bool {
    let words = cell.split_whitespace().count();
    words > 12 || (words > 2 && cell.trim_end().ends_with(['.', '!']))
}

fn is_number(cell: &str) -> bool {
    cell.trim().parse::<f64>().is_ok_and(f64::is_finite)
}

/// Spreadsheets quote cells of a TSV file, and scripts mostly do not: there a quote is just text.
fn quotes_cells(start: &[u8]) -> bool {
    let text = String::from_utf8_lossy(start);
    let mut open = false;
    for piece in text.split(['\t', '\n']) {
        let inner = match piece.strip_prefix('"') {
            _ if open => piece,
            Some(inner) => inner,
            None => continue,
        };
        let lone = inner.replace("\"\"", "");
        match lone.find('"') {
            Some(at) if at + 1 < lone.len() => return false,
            closing => open = closing.is_none(),
        }
    }
    !open || start.len() as u64 == SAMPLE_BYTES
}

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The filled rows before the first document: titles and the header.
    pub preamble: usize,
    /// One column holds the documents' text. Otherwise each row is spelled out as its text.
    pub has_text: bool,
    /// One name a column; empty where the file gives none.
    pub names: Vec<String>,
}

impl Layout {
    pub fn find(start: &[u8], is_tsv: bool) -> Option<Self> {
        let separators = if is_tsv { b"\t,;|" } else { b",;\t|" };
        let candidates = separators.iter().rev().filter_map(|&separator| {
            let quoted = separator != b'\t' || quotes_cells(start);
            let dialect = Dialect { separator, quoted };
            let rows = dialect.sample(start);
            let (width, agreeing) = usual_width(&rows)?;
            let names_text = |row: &StringRecord| row.iter().any(|c| is_among(&TEXT_FIELDS, c));
            let header = rows.iter().take(10).position(names_text);
            // Commas in prose split some rows too, but seldom into the same number of cells.
            let regular = width > 1 && agreeing * 2 >= rows.len();
            let merit = (
                header.is_some(),
                regular,
                if regular { agreeing } else { 0 },
            );
            Some((merit, dialect, rows, header, width))
        });
        let (_, dialect, rows, header, width) = candidates.max_by_key(|c| c.0)?;
        // A title above the table fills one cell, or fewer than the rows below it.
        let first = rows
            .iter()
            .position(|row| row.len() >= width && filled(row) >= width.min(2));
        let first = first.unwrap_or(0);
        let first = first + usize::from(is_group_row(&rows[first..]));
        let looks_named = |row: &StringRecord| !row.iter().any(is_sentence) && !is_number(&row[0]);
        let header = header
            .filter(|&at| at <= first || looks_named(&rows[at]) && is_below_titles(&rows, at))
            .or_else(|| looks_named(&rows[first]).then_some(first));
        let (preamble, names) = match header {
            Some(at) => (at + 1, distinct(&rows[at])),
            None => (0, unnamed(&rows, width)),
        };
        // `Body` or `Content` can also head a column of names or amounts.
        let is_prose = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .any(is_sentence)
        };
        let has_text = names.iter().enumerate().any(|(column, name)| {
            is_among(&["text"], name) || (is_among(&TEXT_FIELDS, name) && is_prose(column))
        });
        Some(Self {
            dialect,
            preamble,
            has_text,
            names,
        })
    }
}

/// Whether the first row is a spreadsheet's merged cells over groups of the real header.
fn is_group_row(rows: &[StringRecord]) -> bool {
    let is_name = |cell: &str| !(cell.trim().is_empty() || is_number(cell) || is_sentence(cell));
    matches!(rows, [above, below, _, ..]
        if is_name(&above[0]) && filled(above) < below.len() && below.iter().all(is_name))
}

/// Whether all the rows above `at` are sparser than it, as titles and notes are.
fn is_below_titles(rows: &[StringRecord], at: usize) -> bool {
    let is_title = |row| filled(row) == 1 || filled(row) < filled(&rows[at]);
    rows[..at].iter().all(is_title)
}

/// The most common number of cells, and how many rows have it.
fn usual_width(rows: &[StringRecord]) -> Option<(usize, usize)> {
    let mut counts: HashMap<usize, usize> = HashMap::new();
    for row in rows {
        *counts.entry(row.len()).or_default() += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(width, count)| (count, width))
}

fn distinct(header: &StringRecord) -> Vec<String> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    let names = header.iter().map(str::trim).map(|name| {
        let count = uses.entry(name).and_modify(|n| *n += 1).or_insert(1);
        match *count {
            repeat @ 2.. if !name.is_empty() => format!("{name} {repeat}"),
            _ => name.to_owned(),
        }
    });
    names.collect()
}

/// Without a header, a column of distinct single words before one of text is a list of ids.
fn unnamed(rows: &[StringRecord], width: usize) -> Vec<String> {
    let mut keys: Vec<&str> = rows.iter().map(|row| row[0].trim()).collect();
    keys.sort_unstable();
    let are_ids = keys.is_sorted_by(|a, b| a < b) && !keys.iter().any(|key| key.contains(' '));
    match width {
        2 if are_ids && rows.iter().flatten().any(is_sentence) => vec!["id".into(), "text".into()],
        _ => vec![String::new(); width],
    }
}
