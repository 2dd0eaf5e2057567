//! CSV and TSV: one document a row.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};

use super::record::{ID_FIELDS, Records, TEXT_FIELDS};
use super::{Entries, unix_lines};
use crate::writer::Writer;
use crate::{Error, Metadata, Result, SkipReason};

/// How much of the file, in bytes and rows, decides its separator and header.
const SAMPLE: (u64, usize) = (1 << 20, 50);

pub(super) fn open(path: &Path) -> Result<Entries, SkipReason> {
    let mut rest = kelm_io::open_text(path)?;
    let mut start = Vec::new();
    (&mut rest)
        .take(SAMPLE.0)
        .read_to_end(&mut start)
        .map_err(|cause| kelm_io::Error::reading(path, cause))?;
    let broken = str::from_utf8(&start).is_err_and(|e| e.error_len().is_some());
    if broken || start.contains(&0) {
        return Err(SkipReason::NotText);
    }
    let is_tsv = kelm_io::extension(path) != "csv";
    let layout = Layout::find(&start, is_tsv).ok_or(SkipReason::Empty)?;
    // With one more line end, only a quote that is never closed can leave a cell ending in the mark.
    let whole = Cursor::new(start).chain(rest).chain(END_MARK.as_bytes());
    let rows = Rows {
        reader: layout.dialect.reader(Box::new(whole) as Box<dyn Read + Send>),
        path: path.to_owned(),
        layout,
        read: 0,
    };
    Ok(Box::new(Records::new(path, rows)))
}

const END_MARK: &str = "\n\0";

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    quoted: bool,
}

impl Dialect {
    fn reader<R: Read>(self, source: R) -> csv::Reader<R> {
        ReaderBuilder::new()
            .delimiter(self.separator)
            .quoting(self.quoted)
            .has_headers(false)
            .flexible(true)
            .from_reader(source)
    }

    fn sample(self, start: &[u8]) -> Vec<StringRecord> {
        let rows = self.reader(start).into_records().map_while(Result::ok);
        rows.filter(|row| filled(row) > 0).take(SAMPLE.1).collect()
    }
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn is_among(names: &[&str], cell: &str) -> bool {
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
    for piece in text.split(['\t', '\n', '\r']) {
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
    !open || start.len() as u64 == SAMPLE.0
}

struct Layout {
    dialect: Dialect,
    /// The filled rows before the first document: titles and the header.
    preamble: usize,
    /// One name a column; empty where the file gives none.
    names: Vec<String>,
}

impl Layout {
    fn find(start: &[u8], is_tsv: bool) -> Option<Self> {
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
            let merit = (header.is_some(), regular, if regular { agreeing } else { 0 });
            Some((merit, dialect, rows, header, width))
        });
        let (_, dialect, rows, header, width) = candidates.max_by_key(|c| c.0)?;
        // A title above the table fills one cell, or fewer than the rows below it.
        let first = rows.iter().position(|row| row.len() >= width && filled(row) >= width.min(2));
        let first = first.unwrap_or(0);
        let looks_named = |row: &StringRecord| !row.iter().any(is_sentence) && !is_number(&row[0]);
        let header = header
            .filter(|&at| at <= first || looks_named(&rows[at]) && is_below_titles(&rows, at))
            .or_else(|| (rows.len() > first + 1 && looks_named(&rows[first])).then_some(first));
        let (preamble, names) = match header {
            Some(at) => (at + 1, distinct(&rows[at])),
            None => (0, unnamed(&rows, width)),
        };
        Some(Self {
            dialect,
            preamble,
            names,
        })
    }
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
    counts.into_iter().max_by_key(|&(width, count)| (count, width))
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

struct Rows {
    reader: csv::Reader<Box<dyn Read + Send>>,
    path: PathBuf,
    layout: Layout,
    /// Filled rows so far.
    read: usize,
}

impl Rows {
    fn advance(&mut self) -> Result<Option<(usize, Metadata)>> {
        let mut row = StringRecord::new();
        loop {
            let more = self.reader.read_record(&mut row);
            if !more.map_err(|cause| self.unreadable(cause))? || &row[0] == "\0" {
                return Ok(None);
            }
            let line = self.line_of(&row);
            if row.as_slice().ends_with(END_MARK) {
                let reason = "a quote opens here and is never closed; close it, and double any quote inside a cell";
                return Err(Error::row(&self.path, line, reason));
            }
            self.read += usize::from(filled(&row) > 0);
            if filled(&row) > 0 && self.read > self.layout.preamble {
                return self.fields(&row, line).map(|fields| Some((line, fields)));
            }
        }
    }

    /// The reader counts line feeds only, and notes a row's start before it passes empty lines.
    fn line_of(&self, row: &StringRecord) -> usize {
        let noted = row.position().map_or(0, |at| at.line() as usize);
        noted.max(self.read + 1)
    }

    fn unreadable(&self, cause: csv::Error) -> Error {
        let line = cause.position().map_or(0, |at| at.line() as usize);
        match cause.into_kind() {
            csv::ErrorKind::Io(cause) => kelm_io::Error::reading(&self.path, cause).into(),
            _ => Error::row(&self.path, line, "it is not UTF-8; save the file as UTF-8"),
        }
    }

    fn fields(&self, row: &StringRecord, line: usize) -> Result<Metadata> {
        let names = &self.layout.names;
        let cells: Vec<&str> = row.iter().map(str::trim).collect();
        if self.layout.preamble > 0 && cells.iter().skip(names.len()).any(|c| !c.is_empty()) {
            let reason = format!(
                "the row has {} cells and the header {}; put quotes around a cell that contains {:?}",
                cells.len(),
                names.len(),
                char::from(self.layout.dialect.separator)
            );
            return Err(Error::row(&self.path, line, reason));
        }
        let mut fields = Metadata::new();
        let mut spelled = vec![""; names.len().max(cells.len())];
        for (column, cell) in spelled.iter_mut().enumerate() {
            let name = names.get(column).map_or("", String::as_str);
            let value = cells.get(column).copied().unwrap_or_default();
            if is_among(&TEXT_FIELDS, name) || !(name.is_empty() || value.is_empty()) {
                fields.insert(name.to_owned(), unix_lines(value.to_owned()).into());
            }
            if !is_among(&ID_FIELDS, name) {
                *cell = value;
            }
        }
        if !names.iter().any(|name| is_among(&TEXT_FIELDS, name)) {
            let mut writer = Writer::default();
            writer.row(names, &spelled);
            fields.insert("text".into(), writer.finish().text.into());
        }
        Ok(fields)
    }
}

impl Iterator for Rows {
    type Item = Result<(usize, Metadata)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}
