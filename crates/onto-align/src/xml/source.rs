//! XML text with its own entities expanded within a budget, and its lines counted.

use std::fmt::Display;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// Entities may add this much, and ten times what has been read.
const FREE_EXPANSION: usize = 1 << 20;
const LONGEST_ENTITY_NAME: usize = 256;

/// It hands out a line at a time, so a parser's fault lies in the last one read.
pub(crate) struct Source {
    path: PathBuf,
    text: Box<dyn BufRead + Send>,
    /// `None` for an external entity.
    entities: FxHashMap<String, Option<String>>,
    /// How the end tag of the root starts, once the root has been seen.
    root: Option<String>,
    is_closed: bool,
    current: String,
    position: usize,
    line: usize,
    budget: usize,
    refusal: Option<String>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            text: kelm_io::open_text(path)?,
            entities: FxHashMap::default(),
            root: None,
            is_closed: false,
            current: String::new(),
            position: 0,
            line: 0,
            budget: FREE_EXPANSION,
            refusal: None,
        })
    }

    pub fn line(&self) -> usize {
        self.line.max(1)
    }

    pub fn fault(&self, reason: impl Display) -> Error {
        Error::syntax(&self.path, self.line(), reason)
    }

    /// The error for a read that failed.
    pub fn failure(&self, cause: io::Error) -> Error {
        match &self.refusal {
            Some(reason) => self.fault(reason),
            None => kelm_io::Error::reading(&self.path, cause).into(),
        }
    }

    /// The RDF/XML parser takes a file that stops between two elements for a whole one.
    pub fn check_closed(&self) -> Result<()> {
        match self.is_closed {
            true => Ok(()),
            false => {
                Err(self.fault("the file ends before its root element does; it may be cut off"))
            }
        }
    }

    fn refuse(&mut self, reason: impl Into<String>) -> io::Error {
        self.refusal = Some(reason.into());
        io::Error::other("refused")
    }

    /// Appends a line to `current`; false at the end.
    fn read_line(&mut self) -> io::Result<bool> {
        let room = kelm_io::MAX_LINE_BYTES.saturating_sub(self.current.len());
        let length = (&mut self.text)
            .take(room as u64)
            .read_line(&mut self.current)?;
        if length == room {
            return Err(self.refuse("the line is over 256 MiB long; break it up"));
        }
        self.line += usize::from(length > 0);
        self.budget = self.budget.saturating_add(10 * length);
        Ok(length > 0)
    }

    /// Reads on until `end` follows `from` in `current`, and returns the place after it.
    fn find(&mut self, mut from: usize, ends: &[&str]) -> io::Result<usize> {
        loop {
            let rest = &self.current[from..];
            let found = rest.char_indices().find_map(|(at, _)| {
                let end = ends.iter().find(|end| rest[at..].starts_with(**end))?;
                Some(from + at + end.len())
            });
            if let Some(after) = found {
                return Ok(after);
            }
            from = self.current.len();
            if !self.read_line()? {
                return Err(
                    self.refuse("the file ends before its first element; it may be cut off")
                );
            }
        }
    }

    /// Takes in what precedes the root element. The declared encoding goes with it: the text is
    /// UTF-8 by now, whatever it says.
    fn read_prolog(&mut self) -> io::Result<()> {
        let mut at = 0;
        loop {
            at = self.find(at, &["<"])?;
            let rest = &self.current[at..];
            if rest.starts_with("!--") {
                at = self.find(at, &["-->"])?;
            } else if rest.starts_with("!ENTITY") {
                at = self.read_entity(at + "!ENTITY".len())?;
            } else if !rest.starts_with(['?', '!']) {
                let name = rest
                    .split(|c: char| c.is_whitespace() || "/>".contains(c))
                    .next();
                self.root = name.map(|name| format!("</{name}"));
                self.current.drain(..at - 1);
                return Ok(());
            }
        }
    }

    fn read_entity(&mut self, at: usize) -> io::Result<usize> {
        let start = self.find(at, &["\"", "'"])?;
        let quote = self.current[start - 1..start].to_owned();
        let end = self.find(start, &[&quote])?;
        let head = self.current[at..start - 1].to_owned();
        let mut words = head.split_whitespace();
        let (name, is_external) = (words.next().unwrap_or_default(), words.next().is_some());
        let value = self.current[start..end - 1].replace('"', "&quot;");
        let value = if is_external {
            None
        } else {
            Some(self.expand(value)?)
        };
        self.entities.entry(name.to_owned()).or_insert(value);
        Ok(end)
    }

    fn expand(&mut self, text: String) -> io::Result<String> {
        if self.entities.is_empty() || !text.contains('&') {
            return Ok(text);
        }
        let mut parts = text.split('&');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let reference = part
                .split_once(';')
                .filter(|(name, _)| name.len() <= LONGEST_ENTITY_NAME);
            match reference.and_then(|(name, rest)| Some((name, self.entities.get(name)?, rest))) {
                None => expanded.extend(["&", part]),
                Some((_, Some(value), rest)) if value.len() <= self.budget => {
                    self.budget -= value.len();
                    expanded.extend([value, rest]);
                }
                Some((_, Some(_), _)) => {
                    return Err(self.refuse(
                        "entities expand to over ten times the file's size; write them out",
                    ));
                }
                Some((name, None, _)) => {
                    return Err(self.refuse(format!(
                        "the entity {name} is external, and nothing is fetched; write it out"
                    )));
                }
            }
        }
        Ok(expanded)
    }
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.position == self.current.len() {
            self.current.clear();
            self.position = 0;
            if self.root.is_none() {
                self.read_prolog()?;
            } else if !self.read_line()? {
                break;
            }
            let line = std::mem::take(&mut self.current);
            self.current = self.expand(line)?;
            self.is_closed |= self
                .root
                .as_ref()
                .is_some_and(|end| self.current.contains(end));
        }
        Ok(&self.current.as_bytes()[self.position..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount;
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
