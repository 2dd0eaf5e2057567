//! CSV and TSV: one document a row.

mod layout;

use std::io::{Cursor, Read, Take};
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::Entries;
use super::record::{ID_FIELDS, Records, TEXT_FIELDS};
use crate::{Error, Metadata, Result, SkipReason, grid};
use layout::{Layout, SAMPLE_BYTES, filled, is_among};

pub(super) fn open(path: &Path) -> Result<Entries, SkipReason> {
    let mut rest = UnixLines {
        source: kelm_io::open_text(path)?,
        after_return: false,
    };
    let mut start = Vec::new();
    (&mut rest)
        .take(SAMPLE_BYTES)
        .read_to_end(&mut start)
        .map_err(|cause| kelm_io::Error::reading(path, cause))?;
    let broken = str::from_utf8(&start).is_err_and(|e| e.error_len().is_some());
    if broken || start.contains(&0) {
        return Err(SkipReason::NotText);
    }
    let is_tsv = kelm_io::extension(path) != "csv";
    let layout = Layout::find(&start, is_tsv).ok_or(SkipReason::Empty)?;
    let whole = Cursor::new(start).chain(rest).chain(END_MARK.as_bytes());
    let rows = Rows {
        reader: layout
            .dialect
            .reader((Box::new(whole) as Box<dyn Read + Send>).take(0)),
        path: path.to_owned(),
        layout,
        read: 0,
        is_lost: false,
    };
    Ok(Box::new(Records::new(path, rows)))
}

/// Follows the file as a row of its own. Only a quote that is never closed takes it into a cell.
const END_MARK: &str = "\n\0";

/// Makes every line end a line feed, which is all that the CSV reader counts.
struct UnixLines<R> {
    source: R,
    after_return: bool,
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let read = self.source.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

struct Rows {
    /// Its limit is renewed for each row.
    reader: csv::Reader<Take<Box<dyn Read + Send>>>,
    path: PathBuf,
    layout: Layout,
    /// Filled rows so far.
    read: usize,
    /// A row had no end, so where the next one starts is not known.
    is_lost: bool,
}

impl Rows {
    fn advance(&mut self) -> Result<Option<(usize, Metadata)>> {
        let mut row = StringRecord::new();
        loop {
            if self.is_lost {
                return Ok(None);
            }
            let start = self.reader.position().line() as usize;
            self.reader
                .get_mut()
                .set_limit(kelm_io::MAX_LINE_BYTES as u64);
            let more = self.reader.read_record(&mut row);
            self.is_lost = self.reader.get_ref().limit() == 0;
            if self.is_lost {
                let reason = "the row is over 256 MiB long; close its quote, or split it";
                return Err(Error::row(&self.path, start, reason));
            }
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

    /// Counted back from the row's end, as the reader notes its start before passing empty lines.
    fn line_of(&self, row: &StringRecord) -> usize {
        let inside = row.as_slice().matches('\n').count();
        let ended = usize::from(!row.as_slice().ends_with(END_MARK));
        (self.reader.position().line() as usize).saturating_sub(inside + ended)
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
                fields.insert(name.to_owned(), value.into());
            }
            if !is_among(&ID_FIELDS, name) {
                *cell = value;
            }
        }
        if !self.layout.has_text {
            fields.insert("text".into(), grid::line(names, spelled).into());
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
