//! The terms of one document: its title, short names, acronyms and links lead to one term each.

use kelm_corpus::Document;
use rustc_hash::{FxHashMap, FxHashSet};

use super::casing::{Casing, is_capitalised};
use super::words::{is_company_word, is_unique};
use crate::key::{self, fold, key, split_qualifier};
use crate::{Alias, AliasOrigin, DocumentRecord, EntityKind, Term};

/// A name of several words that a later single word may stand for.
struct LongName {
    term: u32,
    first_word: String,
    is_surname: bool,
}

#[derive(Default)]
pub(super) struct Terms {
    terms: Vec<Term>,
    by_key: FxHashMap<String, u32>,
    /// For each term, itself or the one it turned out to be.
    same_as: Vec<u32>,
    aliases: Vec<Alias>,
    pub title: Option<u32>,
    /// The title without its first word, that word, and the key of the former.
    title_tail: Option<(String, String)>,
    /// Long names by their first and last words, the latest last.
    long_names: FxHashMap<String, Vec<LongName>>,
    persons: FxHashSet<u32>,
}

impl Terms {
    /// Starts with the document's title and aliases.
    pub fn new(document: &Document, casing: &Casing<'_>) -> Self {
        let mut terms = Self::default();
        let title = document
            .title
            .as_deref()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let (name, qualifier) = split_qualifier(&title);
        let Some(last) = key::words(name)
            .last()
            .filter(|last| last.range.start > 0 || !key::is_function_word(&fold(name)))
        else {
            return terms;
        };
        let is_code = last.range.start > 0
            && (last.text.len() == 1 || last.text.contains(|c: char| c.is_ascii_digit()));
        let proper = is_code
            || is_unique(&fold(name))
            || (last.text.contains(char::is_uppercase)
                && (casing.repeats_title || !casing.prefers_lower(&last.text)));
        let kind = if proper {
            EntityKind::Name
        } else {
            EntityKind::Concept
        };
        let term = terms.intern(key(&title, proper), &title, kind);
        terms.title = Some(term);
        if let Some(qualifier) = qualifier {
            let context = key::words(qualifier)
                .last()
                .map(|word| word.text.into_owned());
            terms.alias(
                term,
                name,
                key(name, proper),
                AliasOrigin::ShortTitle,
                context,
            );
            terms.by_key.insert(key(name, proper), term);
        }
        for alias in &document.aliases {
            let is_acronym = !alias.contains(char::is_lowercase);
            terms.alias(
                term,
                alias,
                key(alias, proper || is_acronym),
                AliasOrigin::Redirect,
                None,
            );
        }
        let tail = name
            .split_once(' ')
            .filter(|(_, tail)| proper && is_capitalised(tail) && casing.count(&fold(tail)) == 0);
        terms.title_tail = tail.map(|(first, tail)| (first.to_lowercase(), key(tail, true)));
        terms
    }

    pub fn get(&self, term: u32) -> &Term {
        &self.terms[term as usize]
    }

    /// The term that `term` turned out to be.
    pub fn root(&self, mut term: u32) -> u32 {
        while self.same_as[term as usize] != term {
            term = self.same_as[term as usize];
        }
        term
    }

    pub fn intern(&mut self, key: String, name: &str, kind: EntityKind) -> u32 {
        if let Some(&term) = self.by_key.get(&key) {
            let held = &mut self.terms[term as usize];
            if kind < held.kind && self.title != Some(term) {
                (held.kind, held.name) = (kind, name.to_owned());
            }
            return self.root(term);
        }
        let term = self.terms.len() as u32;
        self.by_key.insert(key.clone(), term);
        self.terms.push(Term {
            key,
            name: name.to_owned(),
            kind,
            lower_case: false,
        });
        self.same_as.push(term);
        term
    }

    /// Notes that the lower case of a term's key is meant.
    pub fn keep_lower_case(&mut self, term: u32) {
        let term = &mut self.terms[term as usize];
        term.lower_case = fold(&term.key) == term.key;
    }

    pub fn is_person(&self, term: u32) -> bool {
        self.persons.contains(&term)
    }

    pub fn set_person(&mut self, term: u32) {
        self.persons.insert(term);
    }

    /// The term of a proper name. `is_noun` tells the document's common nouns, such as "comet".
    pub fn name(&mut self, name: &str, is_person: bool, is_noun: impl Fn(&str) -> bool) -> u32 {
        let key = key(name, true);
        let is_new = !self.by_key.contains_key(&key);
        if is_new && let Some(term) = self.shortened(name, &key, is_person, is_noun) {
            return term;
        }
        // "Full Moons" and "Kuiper Belt Objects" are plurals of what the document has met.
        if is_new
            && !is_person
            && let Some(&term) = key
                .strip_suffix('s')
                .filter(|key| key.contains(' '))
                .and_then(|key| self.by_key.get(key))
        {
            return self.root(term);
        }
        let ends_in_small_letter = key
            .rsplit_once(' ')
            .is_some_and(|(_, last)| last.len() == 1 && last.contains(char::is_lowercase));
        let term = self.intern(key, name, EntityKind::Name);
        if ends_in_small_letter {
            self.keep_lower_case(term);
        }
        self.note_long_name(term, name, is_person && self.title != Some(term));
        term
    }

    /// The one business that a new word is short for: "Acme" after "Acme Corporation".
    pub fn company(&self, word: &str) -> Option<u32> {
        let is_company = |long: &&LongName| {
            let rest = self
                .get(long.term)
                .name
                .strip_prefix(word)
                .and_then(|rest| rest.strip_prefix(' '));
            rest.is_some_and(|rest| rest.split(' ').all(|word| is_company_word(&fold(word))))
        };
        let mut companies = self.long_names.get(word)?.iter().filter(is_company);
        let company = companies.next()?.term;
        (companies.next().is_none() && !self.by_key.contains_key(&key(word, true)))
            .then_some(company)
    }

    /// Notes a name that stands for `term` in this document only, and returns the term.
    pub fn shorten(&mut self, term: u32, name: &str) -> u32 {
        self.alias(term, name, key(name, true), AliasOrigin::Local, None);
        term
    }

    pub fn note_long_name(&mut self, term: u32, name: &str, is_person: bool) {
        let (Some((first, _)), Some((_, last))) = (name.split_once(' '), name.rsplit_once(' '))
        else {
            return;
        };
        if is_person {
            self.persons.insert(term);
        }
        for (word, is_surname) in [(first, false), (last, self.is_person(term))] {
            let names = self.long_names.entry(word.to_owned()).or_default();
            names.retain(|held| held.term != term);
            // A word that many names share stands for the title or for none, so the oldest can go.
            if names.len() > 8 {
                names.remove(usize::from(self.title == Some(names[0].term)));
            }
            names.push(LongName {
                term,
                first_word: first.to_owned(),
                is_surname,
            });
        }
    }

    /// The earlier term that a new name is short for, if there is just one.
    fn shortened(
        &mut self,
        name: &str,
        key: &str,
        is_person: bool,
        is_noun: impl Fn(&str) -> bool,
    ) -> Option<u32> {
        // "ADS" in "Astrophysics Data System".
        if let Some(title) = self.title.filter(|&title| {
            name.len() > 2
                && self
                    .get(title)
                    .name
                    .split(' ')
                    .filter_map(|word| word.chars().next())
                    .filter(|c| c.is_uppercase())
                    .eq(name.chars())
        }) {
            return Some(self.shorten(title, name));
        }
        let (first, last) = (name.split(' ').next()?, name.rsplit(' ').next()?);
        let names = self.long_names.get(last).map_or(&[][..], Vec::as_slice);
        // "Carl Gauss" and "C. Gauss" are "Carl Friedrich Gauss"; "Eugen Gauss" is not.
        let same_first = |long: &LongName| {
            long.first_word == first
                || first
                    .strip_suffix('.')
                    .is_some_and(|initial| long.first_word.starts_with(initial))
        };
        // In "Hubble Space Telescope", "Hubble" is less often the astronomer.
        let opens_title = self.title.is_some_and(|title| {
            !self.is_person(title)
                && self.get(title).kind == EntityKind::Name
                && self.get(title).name.split(' ').next() == Some(name)
        });
        let mut persons = names.iter().filter(|long| {
            long.is_surname
                && !opens_title
                && (first == name
                    || (is_person && name.matches(' ').count() == 1 && same_first(long)))
        });
        // A biography calls its subject by the surname, and relatives by their full names.
        let subject = persons.clone().find(|long| self.title == Some(long.term));
        let (person, rival) = match subject {
            Some(subject) => (Some(subject.term), None),
            None => (persons.next().map(|long| long.term), persons.next()),
        };
        let dropped = self
            .title_tail
            .as_ref()
            .filter(|(_, tail)| tail == key)
            .map(|(dropped, _)| dropped.clone());
        let is_number = dropped
            .as_ref()
            .is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let title = self.title.filter(|&title| {
            !self.is_person(title) && (is_number || dropped.as_deref().is_some_and(&is_noun))
        });
        match (person, title) {
            (None, Some(title)) => {
                self.alias(
                    title,
                    name,
                    key.to_owned(),
                    AliasOrigin::ShortTitle,
                    dropped.filter(|_| !is_number),
                );
                Some(title)
            }
            (Some(person), None)
                if rival.is_none()
                    && (self.title == Some(person)
                        || first != name
                        || names.last()?.term == person) =>
            {
                Some(self.shorten(person, name))
            }
            _ => None,
        }
    }

    /// Makes `from` another name of `into`. A title keeps its term.
    pub fn merge(&mut self, from: u32, into: u32, origin: AliasOrigin) {
        let (mut from, mut into) = (self.root(from), self.root(into));
        if self.title == Some(from) {
            (from, into) = (into, from);
        }
        if from != into {
            self.same_as[from as usize] = into;
            let Term { key, name, .. } = self.get(from).clone();
            self.alias(into, &name, key, origin, None);
            if self.is_person(from) {
                self.set_person(into);
            }
        }
    }

    /// Whether this key has been found to mean another term.
    pub fn is_merged(&self, key: &str) -> bool {
        self.by_key
            .get(key)
            .is_some_and(|&term| self.root(term) != term)
    }

    fn alias(
        &mut self,
        term: u32,
        name: &str,
        key: String,
        origin: AliasOrigin,
        context: Option<String>,
    ) {
        self.aliases.push(Alias {
            term,
            name: name.to_owned(),
            key,
            origin,
            context,
        });
    }

    /// Moves into `record` the terms that it uses, and renumbers them there.
    pub fn finish(mut self, record: &mut DocumentRecord) {
        // The title "Black holes" names the text's "black hole".
        if let Some(title) = self.title.filter(|&title| {
            self.get(title).kind == EntityKind::Concept
                && record.mentions.iter().all(|m| m.term != title)
        }) && let Some(&singular) =
            key::singulars(&self.terms[title as usize].key).find_map(|key| self.by_key.get(&key))
        {
            self.same_as[title as usize] = self.root(singular);
        }
        let mut numbers = vec![None; self.terms.len()];
        let roots: Vec<u32> = (0..self.terms.len() as u32)
            .map(|term| self.root(term))
            .collect();
        let mut renumber = |term: &mut u32| {
            let root = roots[*term as usize] as usize;
            *term = *numbers[root].get_or_insert_with(|| {
                record.terms.push(std::mem::take(&mut self.terms[root]));
                record.terms.len() as u32 - 1
            });
        };
        self.title.iter_mut().for_each(&mut renumber);
        record
            .mentions
            .iter_mut()
            .for_each(|mention| renumber(&mut mention.term));
        record
            .statements
            .iter_mut()
            .flat_map(|s| [&mut s.subject, &mut s.object])
            .for_each(&mut renumber);
        self.aliases
            .iter_mut()
            .for_each(|alias| renumber(&mut alias.term));
        self.aliases
            .sort_by(|a, b| (a.term, &a.name, b.origin).cmp(&(b.term, &b.name, a.origin)));
        self.aliases
            .dedup_by(|a, b| (a.term, &a.name) == (b.term, &b.name));
        (record.title, record.aliases) = (self.title, self.aliases);
    }
}
