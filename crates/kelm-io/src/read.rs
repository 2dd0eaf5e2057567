use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::compression::Compression;
use crate::{Error, Result};

/// The longest line of a JSON Lines file, and the largest text that [`read_text`] holds: 256 MiB.
pub const MAX_LINE_BYTES: usize = 256 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// The bytes of a file, decompressed if its name ends in `.gz` or `.bz2`.
pub fn open(path: impl AsRef<Path>) -> Result<Box<dyn Read + Send>> {
    let path = path.as_ref();
    let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
    Ok(match Compression::of(path) {
        Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some(Compression::Bzip2) => Box::new(bzip2::read::MultiBzDecoder::new(file)),
        None => Box::new(file),
    })
}

/// Like [`open`], without the byte-order mark and with UTF-16 turned into UTF-8.
///
/// Other bytes pass unchanged, so text in another encoding fails where it is read as a string;
/// [`Error::reading`] words that failure.
pub fn open_text(path: impl AsRef<Path>) -> Result<Box<dyn BufRead + Send>> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(open(path)?);
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded)))
}

/// The whole text of a file, opened as by [`open_text`]. A NUL byte marks it as binary.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    open_text(path)?
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() > MAX_LINE_BYTES {
        return Err(Error::reading(
            path,
            std::io::Error::other("it holds over 256 MiB of text; split it"),
        ));
    }
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| Error::NotText {
            path: path.to_owned(),
        })
}

/// Streams the rows of a JSON Lines file, each with its line number. Blank lines are passed over.
pub fn json_lines<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<JsonLines<T>> {
    let path = path.as_ref().to_owned();
    Ok(JsonLines {
        reader: Some(open_text(&path)?),
        path,
        line: 0,
        buffer: String::new(),
        rows: PhantomData,
    })
}

/// The iterator of [`json_lines`]. It goes on after a malformed row and ends after a failed read.
pub struct JsonLines<T> {
    reader: Option<Box<dyn BufRead + Send>>,
    path: PathBuf,
    line: usize,
    buffer: String,
    rows: PhantomData<fn() -> T>,
}

impl<T> JsonLines<T> {
    fn malformed(&self, reason: String) -> Error {
        Error::Line {
            path: self.path.clone(),
            line: self.line,
            reason,
        }
    }

    /// Reads the next line into the buffer; false at the end.
    fn advance(&mut self) -> Result<bool> {
        let Some(mut reader) = self.reader.take() else {
            return Ok(false);
        };
        self.buffer.clear();
        self.line += 1;
        let length = (&mut reader)
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_line(&mut self.buffer)
            .map_err(|cause| Error::reading(&self.path, cause))?;
        if length > MAX_LINE_BYTES {
            return Err(self.malformed("the line is over 256 MiB long".into()));
        }
        self.reader = Some(reader);
        Ok(length > 0)
    }
}

impl<T: DeserializeOwned> Iterator for JsonLines<T> {
    type Item = Result<(usize, T)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.advance() {
                Err(error) => return Some(Err(error)),
                Ok(false) => return None,
                Ok(true) if self.buffer.trim().is_empty() => {}
                Ok(true) => break,
            }
        }
        Some(
            serde_json::from_str(self.buffer.trim_end())
                .map(|row| (self.line, row))
                .map_err(|cause| {
                    // Each row is parsed alone, so serde's own line number is always 1.
                    self.malformed(
                        cause
                            .to_string()
                            .replace(" at line 1 column ", " at column "),
                    )
                }),
        )
    }
}
