//! Dictionary forms, from WordNet's suffix rules, word lists and exceptions.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::characters::is_letter;
use crate::features::string_id;
use crate::hash::murmur;
use crate::stored::{Checked, Value};
use crate::{Morph, Pos, Token};

/// The tables of one part of speech.
#[derive(Default)]
struct Tables {
    /// An ending and what replaces it.
    rules: Vec<(String, String)>,
    /// The hashes of the known lemmas.
    known: FxHashSet<u64>,
    exceptions: FxHashMap<Box<str>, Vec<Box<str>>>,
}

pub struct Lemmatizer {
    /// Indexed by part of speech.
    tables: Vec<Option<Tables>>,
}

/// Where a lemma's text comes from.
pub enum Lemma<'a> {
    AsWritten,
    LowerCase,
    Other(Cow<'a, str>),
}

/// The parts of speech for which a set of features marks a word as its own lemma.
#[derive(Clone, Copy)]
pub struct BaseForms {
    any: bool,
    noun: bool,
    verb: bool,
}

impl BaseForms {
    pub fn of(morph: Morph) -> Self {
        let is = |feature, value| morph.get(feature) == Some(value);
        Self {
            any: is("VerbForm", "Inf") || is("Degree", "Pos"),
            noun: is("Number", "Sing"),
            verb: is("VerbForm", "Fin") && is("Tense", "Pres") && morph.get("Number").is_none(),
        }
    }

    fn include(self, pos: Pos) -> bool {
        self.any || (self.noun && pos == Pos::Noun) || (self.verb && pos == Pos::Verb)
    }
}

impl Lemmatizer {
    /// Reads `lemmatizer/lookups/lookups.bin`.
    pub fn read(file: Value) -> Checked<Self> {
        let tables = Pos::ALL
            .iter()
            .map(|pos| Tables::read(file, string_id(&pos.as_str().to_lowercase())));
        Ok(Self {
            tables: tables.collect::<Checked<_>>()?,
        })
    }

    pub fn lemma(&self, token: Token, base_forms: BaseForms) -> Lemma<'_> {
        match &self.tables[token.pos() as usize] {
            _ if base_forms.include(token.pos()) => Lemma::LowerCase,
            Some(tables) => tables
                .lemma(token.lower())
                .map_or(Lemma::AsWritten, Lemma::Other),
            None if token.pos() == Pos::Propn => Lemma::AsWritten,
            None => Lemma::LowerCase,
        }
    }
}

impl Tables {
    fn read(file: Value, pos: u64) -> Checked<Option<Self>> {
        let table = |name| file.get(name)?.by_number(pos);
        let mut tables = Self::default();
        if let Some(rules) = table("lemma_rules")? {
            for rule in rules.items()? {
                let [old, new] = rule.texts()?[..] else {
                    return Err("a suffix rule is not a pair".into());
                };
                tables.rules.push((old.to_owned(), new.to_owned()));
            }
        }
        if let Some(known) = table("lemma_index")? {
            tables.known = known
                .texts()?
                .into_iter()
                .map(|lemma| murmur(lemma, 1))
                .collect();
        }
        if let Some(exceptions) = table("lemma_exc")? {
            for (word, lemmas) in exceptions.entries()? {
                tables.exceptions.insert(
                    word.text()?.into(),
                    lemmas.texts()?.into_iter().map(Box::from).collect(),
                );
            }
        }
        let is_empty =
            tables.rules.is_empty() && tables.known.is_empty() && tables.exceptions.is_empty();
        Ok((!is_empty).then_some(tables))
    }

    /// The last exception that no rule arrives at; else the best result of a rule.
    fn lemma(&self, word: &str) -> Option<Cow<'_, str>> {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        enum Standing {
            Known,
            NotAllLetters,
            Unknown,
        }
        let results = self
            .rules
            .iter()
            .filter_map(|(old, new)| Some([word.strip_suffix(old.as_str())?, new].concat()));
        let ranked = results
            .filter(|form| !form.is_empty())
            .map(|form| match () {
                _ if self.known.contains(&murmur(&form, 1)) => (Standing::Known, form),
                _ if form.chars().all(is_letter) => (Standing::Unknown, form),
                _ => (Standing::NotAllLetters, form),
            });
        let exceptions = self.exceptions.get(word).map_or(&[][..], Vec::as_slice);
        let exception = exceptions.iter().enumerate().rfind(|&(index, lemma)| {
            !exceptions[..index].contains(lemma)
                && !ranked
                    .clone()
                    .any(|(standing, form)| standing != Standing::Unknown && form == **lemma)
        });
        match exception {
            Some((_, lemma)) => Some(Cow::Borrowed(lemma)),
            None => ranked
                .min_by_key(|(standing, _)| *standing)
                .map(|(_, form)| Cow::Owned(form)),
        }
    }
}
