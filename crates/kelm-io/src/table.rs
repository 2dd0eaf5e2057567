//! Splits CSV and TSV text into rows.

use std::collections::HashMap;

/// A row's cells, trimmed, and the line on which it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The line, from 1.
    pub line: usize,
    /// The cells, empty ones included.
    pub cells: Vec<String>,
}

impl Row {
    /// The cell in a column, unless it is empty or missing.
    pub fn cell(&self, column: usize) -> Option<&str> {
        let cell = self.cells.get(column)?.as_str();
        (!cell.is_empty()).then_some(cell)
    }

    /// The number of cells that hold something.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// The rows that hold something, split at the separator that gives most of them one width, unless
/// `is_header` knows a row. The error is the line of a quote that is not closed properly.
pub fn split_table(text: &str, is_header: impl Fn(&Row) -> bool) -> Result<Vec<Row>, usize> {
    // Prose is least likely to hold a tab.
    split_table_among(text, b",;|\t", is_header)
}

/// Like [`split_table`], with one of these separators. Among equals the last wins.
pub fn split_table_among(
    text: &str,
    separators: &[u8],
    is_header: impl Fn(&Row) -> bool,
) -> Result<Vec<Row>, usize> {
    const SAMPLE_ROWS: usize = 200;
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    // Excel obeys a first line such as `sep=;`, so some programs write one.
    let (text, separators) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', stated, b'\n', ..] => (&text[5..], std::slice::from_ref(stated)),
        _ => (text.as_str(), separators),
    };
    // Scripts write TSV without quoting, and a quote in it is then just text.
    let is_quoted = |separator| separator != b'\t' || stray_quote(text, separator).is_none();
    let merit = |&separator: &u8| {
        let sample: Vec<Row> = split(text, separator, is_quoted(separator))
            .take(SAMPLE_ROWS)
            .collect();
        let mut widths = HashMap::<usize, usize>::new();
        sample
            .iter()
            .filter(|row| row.filled() > 1)
            .for_each(|row| *widths.entry(row.cells.len()).or_default() += 1);
        (
            sample
                .iter()
                .take(10)
                .any(|row| row.filled() > 1 && is_header(row)),
            widths.into_values().max(),
        )
    };
    let separator = separators.iter().copied().max_by_key(merit).unwrap_or(b',');
    match stray_quote(text, separator) {
        Some(line) if separator != b'\t' => Err(line),
        stray => Ok(split(text, separator, stray.is_none()).collect()),
    }
}

fn split(text: &str, separator: u8, is_quoted: bool) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .quoting(is_quoted)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Reading valid UTF-8 from memory, with rows of any width, cannot fail.
    let rows = reader.into_records().flatten().map(|record| {
        // The reader notes a row's start before it passes empty lines.
        let (byte, line) = record.position().map_or((0, 1), |start| {
            (start.byte() as usize, start.line() as usize)
        });
        let skipped = text
            .as_bytes()
            .iter()
            .skip(byte)
            .take_while(|&&byte| byte == b'\n')
            .count();
        Row {
            line: line + skipped,
            cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
        }
    });
    rows.filter(|row| row.filled() > 0)
}

/// The line of the first cell that opens with a quote and does not end with one. The csv crate
/// would let such a cell swallow the rows below it.
fn stray_quote(text: &str, separator: u8) -> Option<usize> {
    let (mut opened_on, mut line) = (None, 1);
    for part in text.split_inclusive([char::from(separator), '\n']) {
        let cell = part.trim_end_matches([char::from(separator), '\n', ' ']);
        let inside = if opened_on.is_some() {
            Some(cell)
        } else {
            cell.strip_prefix('"')
        };
        if let Some(inside) = inside {
            let start = *opened_on.get_or_insert(line);
            match inside.replace("\"\"", "").split_once('"') {
                Some((_, "")) => opened_on = None,
                Some(_) => return Some(start),
                None => {}
            }
        }
        line += usize::from(part.ends_with('\n'));
    }
    opened_on
}
