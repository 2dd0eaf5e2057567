//! Words from pieces. All linking starts here, from the pieces that the model itself reads, so
//! nothing about a masked word can reach it.

use std::ops::Range;

use kelm_bert::network::{Config, Family, Tokenizer};
use kelm_bert::tch::{Device, Tensor};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::Result;

/// The runs of letters and digits in a text, in lower case and without accents: the form in which
/// names are looked up.
pub(crate) fn plain_words(text: &str) -> Vec<String> {
    let folded = fold(text);
    let words = folded.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd()
        .filter(|&c| !is_combining_mark(c))
        .flat_map(char::to_lowercase)
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// The rest of a word whose start is masked.
    Fragment,
    Mark,
    Mask,
    /// The start or end of a segment.
    Boundary,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub pieces: Range<usize>,
    pub text: String,
    pub kind: Kind,
}

/// For each piece, its folded text and what it is when it stands first.
pub(crate) struct Vocabulary {
    pieces: Vec<(String, Kind)>,
    /// A byte-level vocabulary marks the start of a word, and not its continuation.
    marks_starts: bool,
}

impl Vocabulary {
    pub fn new(tokenizer: &Tokenizer, config: &Config) -> Result<Self> {
        let (special, marks_starts) = (tokenizer.special(), config.family == Family::Roberta);
        let piece = |id: u32| {
            let token = tokenizer.inner().id_to_token(id).unwrap_or_default();
            let (text, continues) = match token.strip_prefix("##") {
                _ if marks_starts => (fold(&tokenizer.text(id)?), !token.starts_with(['Ġ', '▁'])),
                Some(rest) => (fold(rest), true),
                None => (fold(&token), false),
            };
            let kind = match id {
                _ if Some(id) == special.mask => Kind::Mask,
                _ if id == special.start || id == special.end => Kind::Boundary,
                _ if text.is_empty() || !text.chars().all(char::is_alphanumeric) => Kind::Mark,
                _ if continues => Kind::Fragment,
                _ => Kind::Word,
            };
            Ok((text, kind))
        };
        Ok(Self {
            pieces: (0..config.vocabulary as u32)
                .map(piece)
                .collect::<Result<_>>()?,
            marks_starts,
        })
    }

    pub fn words(&self, ids: &[u32]) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::with_capacity(ids.len());
        for (at, &id) in ids.iter().enumerate() {
            let (text, mut kind) = self
                .pieces
                .get(id as usize)
                .map_or(("", Kind::Mark), |(text, kind)| (text.as_str(), *kind));
            match words.last_mut() {
                Some(last)
                    if kind == Kind::Fragment
                        && matches!(last.kind, Kind::Word | Kind::Fragment) =>
                {
                    last.text.push_str(text);
                    last.pieces.end += 1;
                    continue;
                }
                Some(last) if last.kind == Kind::Mask => {}
                _ if kind == Kind::Fragment && self.marks_starts => kind = Kind::Word,
                _ => {}
            }
            words.push(Word {
                pieces: at..at + 1,
                text: text.to_owned(),
                kind,
            });
        }
        words
    }
}

/// The name of the table of word embeddings.
pub(crate) fn word_table(config: &Config) -> String {
    format!(
        "{}.embeddings.word_embeddings.weight",
        config.family.prefix()
    )
}

/// Word embeddings without their mean and along their principal axes, the widest first.
pub(crate) fn principal(embeddings: &Tensor) -> Result<Tensor> {
    let table = embeddings.f_to_device(Device::Cpu)?;
    let table = table.f_sub(&table.f_mean_dim(0, true, None)?)?;
    let (_, axes) = table.f_tr()?.f_matmul(&table)?.f_linalg_eigh("L")?;
    Ok(table.f_matmul(&axes.f_flip(1)?)?)
}
