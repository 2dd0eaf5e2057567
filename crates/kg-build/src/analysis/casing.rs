//! Tells names from ordinary words by how the document itself writes them.

use std::borrow::Cow;

use kelm_parse::{Dep, EntityKind as Label, Pos, Tag, Token};
use rustc_hash::FxHashMap;

use super::Passage;
use super::words::{is_company_word, is_invariant};
use crate::key::{self, fold, is_function_word};

/// For each word as written, how often it stands inside a sentence.
pub(super) struct Casing<'t> {
    counts: FxHashMap<Cow<'t, str>, u32>,
    /// For each word, how often it follows "the".
    after_the: FxHashMap<Cow<'t, str>, u32>,
    /// For each two words after "the", in lower case, how often they stand there.
    pairs: FxHashMap<(Cow<'t, str>, Cow<'t, str>), u32>,
    title: &'t str,
    /// How often the text has the title, in any case.
    title_count: usize,
    /// The text spells the title, of several words, with the same capitals.
    pub repeats_title: bool,
    /// The text introduces its title as one of many, with "a" or in the plural.
    pub counts_title: bool,
}

pub(super) fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Whether a word that is tagged as a plural is the subject of a singular verb.
pub(super) fn is_false_plural(token: Token<'_>) -> bool {
    let verb = token.head();
    let auxiliaries = verb
        .children()
        .filter(|child| matches!(child.dep(), Dep::Aux | Dep::Auxpass));
    token.tag() == Tag::NNS
        && matches!(token.dep(), Dep::Nsubj | Dep::Nsubjpass)
        && auxiliaries
            .chain([verb])
            .any(|verb| verb.tag() == Tag::VBZ || verb.lower() == "was")
}

impl<'t> Casing<'t> {
    pub fn of(passages: &'t [Passage], title: &'t str) -> Self {
        let (mut counts, mut after_the) = (FxHashMap::default(), FxHashMap::default());
        let mut pairs = FxHashMap::default();
        for text in passages.iter().map(Passage::as_ref) {
            for word in key::words(text) {
                let next = text[word.range.end..].split(' ').nth(1).unwrap_or_default();
                if text[..word.range.start]
                    .strip_suffix("he ")
                    .is_some_and(|start| {
                        start
                            .strip_suffix(['t', 'T'])
                            .is_some_and(|start| !start.ends_with(char::is_alphabetic))
                    })
                {
                    *after_the.entry(word.text.clone()).or_default() += 1;
                    let next = next.trim_end_matches(|c: char| c.is_ascii_punctuation());
                    *pairs
                        .entry((fold(&text[word.range.clone()]), fold(next)))
                        .or_default() += 1;
                }
                let before = text[..word.range.start].trim_end_matches([' ', '"', '“', '(']);

                if !is_capitalised(&word.text)
                    || (is_capitalised(next) && is_company_word(&fold(next)))
                    || !(before.is_empty() || before.ends_with(['.', '!', '?', ':']))
                {
                    *counts.entry(word.text).or_default() += 1;
                }
            }
        }
        let repeats_title = title.contains(' ')
            && passages
                .iter()
                .any(|passage| passage.as_ref().contains(title));
        let lower_title = fold(title);
        let title_count = passages
            .iter()
            .filter(|_| !title.is_empty())
            .map(|passage| fold(passage.as_ref()).matches(&*lower_title).count())
            .sum();
        let opening = passages.first().map(|passage| fold(passage.as_ref()));
        let counts_title = opening.is_some_and(|text| {
            text.split_once(&*lower_title)
                .is_some_and(|(before, after)| {
                    let article = before.split_whitespace().next_back();
                    matches!(article, Some("a" | "an")) || after.starts_with("s ")
                })
        });
        Self {
            counts_title,
            title_count,
            pairs,
            counts,
            after_the,
            title,
            repeats_title,
        }
    }

    /// How often exactly this spelling stands inside a sentence.
    pub fn count(&self, word: &str) -> u32 {
        self.counts.get(word).copied().unwrap_or(0)
    }

    /// Whether the document has a capitalised word more often in lower case.
    pub fn prefers_lower(&self, word: &str) -> bool {
        let lower = fold(word);
        let other_number = match lower.strip_suffix('s') {
            Some(singular) if self.count(word) == 0 => self.count(singular),
            None if self.count(word) == 0 => self.count(&format!("{lower}s")),
            _ => 0,
        };
        self.count(&lower) + other_number > self.count(word)
    }

    /// Whether the document has a capitalised word in lower case nearly always.
    pub fn is_common(&self, word: &str) -> bool {
        self.count(&fold(word)) > 4 * self.count(word).max(1)
    }

    /// Whether the text keeps naming its title, as an article does and a lease does not.
    pub fn is_about_title(&self) -> bool {
        self.title_count >= 3
    }

    /// Whether the text keeps saying "the" and these two words, as in "the solar system".
    pub fn is_set_phrase(&self, modifier: &str, noun: &str) -> bool {
        self.pairs
            .get(&(modifier.into(), noun.into()))
            .is_some_and(|&count| count >= 2)
    }

    /// Whether a noun keeps coming as "the" and nothing else, as "the tenant" does in a lease.
    pub fn is_fixed_role(&self, noun: &str) -> bool {
        let bare = self.after_the.get(noun).copied().unwrap_or(0);
        bare >= 3 && bare * 5 >= (self.count(noun) + self.count(&format!("{noun}s"))) * 4
    }

    /// Whether a noun comes in the plural more often than after "the", as "moon" does in a text on Saturn.
    pub fn is_one_of_many(&self, noun: &str) -> bool {
        self.count(&format!("{noun}s")) > self.after_the.get(noun).copied().unwrap_or(0)
    }

    /// Whether a token's capital marks a name, and not just the start of a sentence.
    pub fn is_proper(&self, token: Token<'_>, opens_sentence: bool) -> bool {
        let word = token.text();
        if word.chars().skip(1).any(char::is_uppercase) {
            return true;
        }
        if !is_capitalised(word) || is_function_word(token.lower()) {
            return false;
        }
        if !opens_sentence {
            return true;
        }
        if self.prefers_lower(word) {
            let next = token.doc().get(token.index() + 1);
            return token.pos() == Pos::Propn
                && next.is_some_and(|next| is_capitalised(next.text()));
        }
        let is_plural = token.tag() == Tag::NNS && token.head().tag() == Tag::VBP;
        let is_no_plural = is_false_plural(token)
            || (token.tag() == Tag::NNS && !is_plural && token.entity() == Some(Label::Person));
        (is_no_plural && !is_invariant(token.lower()))
            || self.count(word) > 0
            || token.pos() == Pos::Propn
            || (!is_plural && self.title.split(' ').any(|part| part == word))
    }
}
