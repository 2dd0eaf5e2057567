//! Puts a sentence's words together again, with names in place of what is resolved.

use std::ops::Range;

use kelm_parse::{Dep, Tag, Token};
use svo_extract::Phrase;

use super::acronyms::acronym;
use super::casing::is_capitalised;
use super::nouns::{Determiner, Noun};
use super::reading::{Meaning, Reading};
use super::words::{is_invariant, is_latin_plural, is_name_particle};
use crate::EntityKind;
use crate::key::{fold, key, split_qualifier};

impl<'a> Reading<'a, '_> {
    pub fn singular(&self, head: Token<'a>) -> &'a str {
        match head.tag() {
            _ if let Some(short) = acronym(head.text()) => short,
            _ if is_latin_plural(head.text()) && !self.finder.is_proper(head.index()) => {
                &head.text()[..head.text().len() - 1]
            }
            Tag::NNS if head.lower().ends_with("sses") || head.lower().ends_with("shes") => {
                &head.text()[..head.text().len() - 2]
            }
            Tag::NNS if !is_invariant(head.lower()) && !self.finder.is_proper(head.index()) => {
                head.lemma()
            }
            _ => head.text(),
        }
    }

    /// Whether a token has its capital only because it opens the sentence.
    pub fn has_false_capital(&self, token: Token<'_>) -> bool {
        is_capitalised(token.text())
            && !self.finder.is_proper(token.index())
            && (token.text().len() > 1 || (token.tag() == Tag::DT && !self.follows_name(token)))
    }

    fn follows_name(&self, token: Token<'_>) -> bool {
        token
            .index()
            .checked_sub(1)
            .is_some_and(|before| self.finder.is_proper(before))
    }

    /// The resolved pronoun or description that starts at a token: where it ends, and its words.
    pub fn replacement_at(&self, token: usize) -> Option<(usize, String)> {
        let later = self.nouns.partition_point(|noun| noun.head < token);
        let mut near = self.nouns.iter().zip(&self.meanings).skip(later).take(3);
        near.find_map(|(noun, meaning)| match meaning {
            Meaning::Resolved(_, text) if noun.start == token => {
                let ending = match self.parse.token(token).tag() {
                    Tag::PRPS if noun.plural && text.ends_with('s') => "'",
                    Tag::PRPS => "'s",
                    _ => "",
                };
                Some((noun.core.end, format!("{text}{ending}")))
            }
            // A surname alone says too little outside its document.
            &Meaning::Name(term)
                if noun.core == (token..token + 1)
                    && !matches!(
                        self.parse.token(token).dep(),
                        Dep::Poss | Dep::Compound | Dep::Nmod | Dep::Oprd
                    )
                    && !token.checked_sub(1).is_some_and(|before| {
                        is_name_particle(self.parse.token(before).lower())
                    })
                    && self.analysis.terms.is_person(term) =>
            {
                Some((
                    token + 1,
                    split_qualifier(&self.analysis.terms.get(term).name)
                        .0
                        .to_owned(),
                ))
            }
            _ => None,
        })
    }

    /// A run of tokens with names in place of what is resolved, and `singular` in the singular.
    pub fn spell(&self, tokens: Range<usize>, singular: Option<usize>) -> String {
        let mut text = String::new();
        let mut index = tokens.start;
        while index < tokens.end {
            let token = self.parse.token(index);
            if index > tokens.start && self.parse.token(index - 1).range().end < token.range().start
            {
                text.push(' ');
            }
            index += 1;
            match self
                .replacement_at(token.index())
                .filter(|&(end, _)| end <= tokens.end)
            {
                Some((end, words)) => {
                    text.push_str(&words);
                    index = end;
                }
                None => {
                    let word = if singular == Some(token.index()) {
                        self.singular(token)
                    } else {
                        token.text()
                    };
                    text.push_str(&if self.has_false_capital(token) {
                        fold(word)
                    } else {
                        word.into()
                    });
                }
            }
        }
        without_stray_quotes(text)
    }

    /// The name of a common noun, from its words inside `within`: "crust of Ceres" for "its crust".
    pub fn common_name(&self, noun: &Noun, within: &Range<usize>, singular: bool) -> String {
        let core = noun.core.start.max(within.start)..noun.core.end.min(within.end);
        let name = self.spell(core.clone(), singular.then_some(noun.head));
        let owner = noun
            .possessor
            .filter(|owner| within.contains(owner))
            .and_then(|owner| self.noun_at(owner));
        let owner = owner.and_then(|at| match &self.meanings[at] {
            Meaning::Resolved(_, text) => Some(text.clone()),
            Meaning::Name(_) | Meaning::Literal => Some(self.spell(self.nouns[at].whole(), None)),
            Meaning::Lost | Meaning::Empty => None,
        });
        match owner {
            // "Hubble's law" is a title of its own, where "Hubble's orbit" is the orbit of Hubble.
            Some(owner)
                if core.end > noun.head + 1 || self.is_title(&format!("{owner}'s {name}")) =>
            {
                format!("{owner}'s {name}")
            }
            Some(owner) => format!("{name} of {owner}"),
            None => name,
        }
    }

    pub fn is_title(&self, name: &str) -> bool {
        let terms = &self.analysis.terms;
        terms
            .title
            .is_some_and(|title| terms.get(title).key == key(name, false))
    }

    /// The term of a common noun that means what it says.
    pub fn common_term(&mut self, at: usize, within: &Range<usize>) -> u32 {
        let noun = &self.nouns[at];
        let name = self.common_name(noun, within, true);
        let term = self.analysis.terms.intern(
            key(&name, acronym(&name).is_some()),
            &name,
            EntityKind::Concept,
        );
        if !name.contains(' ')
            && !name.contains(char::is_uppercase)
            && (noun.plural || noun.determiner == Determiner::Indefinite)
        {
            self.analysis.terms.keep_lower_case(term);
        }
        term
    }

    /// The tokens that a phrase takes from the sentence.
    pub fn tokens_of(&self, phrase: &Phrase) -> Vec<Token<'a>> {
        let inside = |range: &Range<usize>| {
            let Range { start, end } = *range;
            self.sentence
                .tokens()
                .skip_while(move |token| token.range().start < start)
                .take_while(move |token| token.range().end <= end)
        };
        phrase.ranges.iter().flat_map(inside).collect()
    }

    /// `text`, which holds `tokens` and perhaps implied words, with names for what is resolved.
    ///
    /// A pronoun for `subject` stays, as the statement has named it: "Ceres keeps its ice".
    pub fn reword(&self, text: &str, tokens: &[Token<'_>], subject: Option<u32>) -> String {
        let mut words = String::with_capacity(text.len());
        let mut rest = text;
        let mut replaced = 0..0;
        for &token in tokens {
            let Some((before, after)) = rest.split_once(token.text()) else {
                continue;
            };
            rest = after;
            if replaced.contains(&token.index()) {
                continue;
            }
            words.push_str(before);
            let is_named = matches!(token.tag(), Tag::PRP | Tag::PRPS)
                && subject.is_some()
                && self.resolved_term(token.index()) == subject;
            let is_whole = |(end, _): &(usize, String)| {
                !is_named && tokens.iter().any(|last| last.index() + 1 == *end)
            };
            match self.replacement_at(token.index()).filter(is_whole) {
                // "Its rings" gives "it has rings", where the possessive stands alone.
                Some((_, name)) if tokens.len() == 1 && token.tag() == Tag::PRPS => {
                    words.push_str(name.trim_end_matches("'s").trim_end_matches('\''))
                }
                // "People in their teens" has named its owners.
                Some((_, name))
                    if token.tag() == Tag::PRPS
                        && words.contains(name.trim_end_matches("'s").trim_end_matches('\'')) =>
                {
                    words.push_str(token.lower())
                }
                Some((end, name)) => {
                    words.push_str(&name);
                    replaced = token.index()..end;
                }
                None if self.has_false_capital(token) || is_named => {
                    words.push_str(&fold(token.text()))
                }
                None => words.push_str(token.text()),
            }
        }
        words.push_str(rest);
        without_stray_quotes(words)
    }
}

/// Quotation marks seldom survive the cutting of a phrase in pairs, and say nothing about the fact.
fn without_stray_quotes(text: String) -> String {
    const QUOTES: [char; 3] = ['"', '“', '”'];
    // After a digit, a lone one means inches or seconds.
    let is_unit = matches!(text.split('"').collect::<Vec<_>>()[..], [before, _] if before.ends_with(|c: char| c.is_ascii_digit()));
    match text.contains(QUOTES) && !is_unit {
        true => text
            .replace(QUOTES, "")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        false => text,
    }
}

/// Tokens as the sentence spaces them, with one space wherever words are left out.
pub(super) fn joined(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        if at > 0 && tokens[at - 1].range().end != token.range().start {
            text.push(' ');
        }
        text.push_str(token.text());
    }
    text
}
