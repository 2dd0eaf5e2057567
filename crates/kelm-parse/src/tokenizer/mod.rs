//! Cuts text into tokens by the model's own rules.

mod address;
mod affixes;

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use self::address::Addresses;
use self::affixes::Affixes;
use crate::characters::is_space;
use crate::doc::Bytes;
use crate::features::{Spelling, string_id};
use crate::stored::{Checked, Value};

/// spaCy's numbers for the attributes of an exception's token.
const TEXT: u64 = 65;
const NORM: u64 = 67;

#[derive(Clone, Copy)]
pub struct Word {
    pub bytes: Bytes,
    /// Index into the tokenizer's `norms`.
    norm: u16,
    pub is_space: bool,
}

/// A text and its tokens.
pub struct Tokenized<'t> {
    pub text: &'t str,
    pub words: Vec<Word>,
    norms: &'t [Option<u64>],
}

impl<'t> Tokenized<'t> {
    pub fn spelling(&self, token: usize) -> Spelling<'t> {
        let Word {
            bytes,
            norm,
            is_space,
        } = self.words[token];
        Spelling {
            text: &self.text[bytes.range()],
            norm: self.norms[usize::from(norm)],
            space_follows: !is_space && self.text.as_bytes().get(bytes.end as usize) == Some(&b' '),
            is_space,
        }
    }

    fn word(&self, token: usize) -> &'t str {
        &self.text[self.words[token].bytes.range()]
    }

    fn push(&mut self, bytes: Range<usize>, norm: u16) {
        if !bytes.is_empty() {
            let is_space = self.text[bytes.start..].starts_with(is_space);
            self.words.push(Word {
                bytes: bytes.into(),
                norm,
                is_space,
            });
        }
    }

    fn push_exception(&mut self, mut start: usize, parts: &[Part]) {
        for part in parts {
            self.push(start..start + part.len, part.norm);
            start += part.len;
        }
    }
}

/// One token of an exception.
struct Part {
    len: usize,
    norm: u16,
}

pub struct Tokenizer {
    affixes: Affixes,
    addresses: Addresses,
    /// Words with a fixed tokenisation, such as *don't* and *U.S.*
    exceptions: FxHashMap<Box<str>, Vec<Part>>,
    longest_exception: usize,
    /// The ids of the exceptions' standard spellings, after a first `None`.
    norms: Vec<Option<u64>>,
    /// The tokens into which the affix rules would break an exception: by the first, the others.
    broken: FxHashMap<Box<str>, Vec<Vec<Box<str>>>>,
}

impl Tokenizer {
    /// Reads the file `tokenizer`.
    pub fn read(file: Value) -> Checked<Self> {
        let pattern = |name| file.get(name)?.text();
        let mut tokenizer = Self {
            affixes: Affixes::new(
                pattern("prefix_search")?,
                pattern("suffix_search")?,
                pattern("infix_finditer")?,
            )?,
            addresses: Addresses::new(pattern("url_match")?)?,
            exceptions: FxHashMap::default(),
            longest_exception: 0,
            norms: vec![None],
            broken: FxHashMap::default(),
        };
        let mut exceptions = FxHashMap::default();
        for (text, tokens) in file.get("exceptions")?.entries()? {
            let text = text.text()?;
            exceptions.insert(text.into(), tokenizer.read_parts(text, tokens)?);
            tokenizer.note_broken(text);
            tokenizer.longest_exception = tokenizer.longest_exception.max(text.len());
        }
        Ok(Self {
            exceptions,
            ..tokenizer
        })
    }

    fn read_parts(&mut self, text: &str, tokens: Value) -> Checked<Vec<Part>> {
        let mut parts = Vec::new();
        let mut joined = String::new();
        for token in tokens.items()? {
            let part = token
                .by_number(TEXT)?
                .ok_or("an exception has no text")?
                .text()?;
            let mut norm = 0;
            if let Some(spelling) = token.by_number(NORM)? {
                norm = u16::try_from(self.norms.len()).map_err(|_| "it has too many exceptions")?;
                self.norms.push(Some(string_id(spelling.text()?)));
            }
            joined.push_str(part);
            parts.push(Part {
                len: part.len(),
                norm,
            });
        }
        if joined != text {
            return Err(format!("the parts of the exception {text:?} do not add up").into());
        }
        Ok(parts)
    }

    /// Must run while there are no exceptions yet.
    fn note_broken(&mut self, text: &str) {
        let affixes = &self.affixes;
        if affixes.prefix(text) + affixes.suffix(text) + affixes.infixes(text).count() > 0 {
            let split = self.split(text);
            let mut words: Vec<Box<str>> = (0..split.words.len())
                .map(|token| split.word(token).into())
                .collect();
            self.broken.entry(words.remove(0)).or_default().push(words);
        }
    }

    pub fn tokenize<'t>(&'t self, text: &'t str) -> Tokenized<'t> {
        let mut doc = self.split(text);
        self.mend_exceptions(&mut doc);
        doc
    }

    fn exception(&self, text: &str) -> Option<&[Part]> {
        if text.len() > self.longest_exception {
            return None;
        }
        self.exceptions.get(text).map(Vec::as_slice)
    }

    fn split<'t>(&'t self, text: &'t str) -> Tokenized<'t> {
        let mut doc = Tokenized {
            text,
            words: Vec::with_capacity(text.len() / 5),
            norms: &self.norms,
        };
        let mut suffixes = Vec::new();
        let mut start = 0;
        while let Some(first) = text[start..].chars().next() {
            let in_space = is_space(first);
            let end = text[start..]
                .find(|c| is_space(c) != in_space)
                .map_or(text.len(), |len| start + len);
            self.split_run(start..end, &mut doc, &mut suffixes);
            // One space after a word belongs to no token.
            start = end + usize::from(text[end..].starts_with(' '));
        }
        doc
    }

    /// Splits a run of whitespace, or of anything else.
    fn split_run(&self, run: Range<usize>, doc: &mut Tokenized, suffixes: &mut Vec<Range<usize>>) {
        let text = doc.text;
        let Range { mut start, mut end } = run;
        let mut exception = self.exception(&text[start..end]);
        while exception.is_none() {
            let prefix = self.affixes.prefix(&text[start..end]);
            if prefix > 0
                && let Some(rest) = self.exception(&text[start + prefix..end])
            {
                doc.push(start..start + prefix, 0);
                (start, exception) = (start + prefix, Some(rest));
                break;
            }
            let suffix = self.affixes.suffix(&text[start + prefix..end]);
            if prefix + suffix == 0 {
                break;
            }
            if suffix > 0 {
                suffixes.push(end - suffix..end);
                end -= suffix;
                exception = self.exception(&text[start..end]);
            }
            if prefix > 0 && exception.is_none() {
                doc.push(start..start + prefix, 0);
                start += prefix;
                exception = self.exception(&text[start..end]);
            }
        }
        match exception {
            Some(parts) => doc.push_exception(start, parts),
            None => self.split_core(start..end, doc),
        }
        while let Some(suffix) = suffixes.pop() {
            doc.push(suffix, 0);
        }
    }

    fn split_core(&self, core: Range<usize>, doc: &mut Tokenized) {
        let text = &doc.text[core.clone()];
        let mut infixes = self
            .affixes
            .infixes(text)
            .filter(|infix| infix.start > 0)
            .peekable();
        let mut done = core.start;
        if infixes.peek().is_some() && !self.addresses.matches(text) {
            for infix in infixes {
                doc.push(done..core.start + infix.start, 0);
                done = core.start + infix.end;
                doc.push(core.start + infix.start..done, 0);
            }
        }
        doc.push(done..core.end, 0);
    }

    /// Restores exceptions that stood inside a longer run and were split with it.
    fn mend_exceptions(&self, doc: &mut Tokenized) {
        let mut matches = self.find_broken(doc);
        if matches.is_empty() {
            return;
        }
        // The longest goes first, and even a match that loses blocks later ones.
        matches.sort_unstable_by_key(|tokens| (Reverse(tokens.len()), tokens.start));
        let mut seen = vec![false; doc.words.len()];
        matches.retain(|tokens| {
            let is_free = !seen[tokens.start] && !seen[tokens.end - 1];
            seen[tokens.clone()].fill(true);
            is_free
        });
        matches.sort_unstable_by_key(|tokens| tokens.start);
        let words = std::mem::replace(&mut doc.words, Vec::with_capacity(seen.len()));
        let mut done = 0;
        for tokens in matches {
            let bytes =
                words[tokens.start].bytes.start as usize..words[tokens.end - 1].bytes.end as usize;
            if let Some(parts) = self.exception(&doc.text[bytes.clone()]) {
                doc.words.extend_from_slice(&words[done..tokens.start]);
                doc.push_exception(bytes.start, parts);
                done = tokens.end;
            }
        }
        doc.words.extend_from_slice(&words[done..]);
    }

    fn find_broken(&self, doc: &Tokenized) -> Vec<Range<usize>> {
        let mut matches = Vec::new();
        for first in 0..doc.words.len() {
            for others in self.broken.get(doc.word(first)).into_iter().flatten() {
                let tokens = first..first + 1 + others.len();
                if tokens.end <= doc.words.len()
                    && others
                        .iter()
                        .zip(first + 1..)
                        .all(|(word, token)| **word == *doc.word(token))
                {
                    matches.push(tokens);
                }
            }
        }
        matches
    }
}
