//! Finds the term that a triple's subject or object stands for.

use std::ops::Range;

use kelm_parse::{Dep, EntityKind as Label, Pos};
use svo_extract::{Argument, ArgumentKind};

use super::nouns::{Determiner, Form, child};
use super::reading::{Meaning, Reading};
use super::words::{is_amount, is_latin_plural, needs_context};
use crate::key::{self, fold, is_function_word, key};
use crate::{EntityKind, Reference};

/// A longer argument is a run of noise that the parser took for one phrase.
const MAX_ARGUMENT_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Subject,
    Object,
    /// The object of "is", which says what the subject is.
    Class,
    /// The two things after "between", of which neither is the object alone.
    Pair,
}

/// An argument's term, and the tokens that name it.
pub(super) struct End {
    pub term: u32,
    pub tokens: Range<usize>,
    /// The name runs on past the noun. It is worth a mention only if its statement is kept.
    pub is_long: bool,
}

impl Reading<'_, '_> {
    /// The term of an argument; `None` for a pronoun that is not resolved.
    pub fn end(&mut self, argument: &Argument, position: Position) -> Option<End> {
        let tokens = self.tokens_of(&argument.compact);
        let indices = tokens.iter().map(|token| token.index());
        let mut within = indices.clone().min()?..indices.max()? + 1;
        if argument.compact.text.len() > MAX_ARGUMENT_BYTES {
            return None;
        }
        let mut head = self
            .parse
            .get(argument.head)
            .filter(|head| within.contains(&head.index()));
        // "Hundreds of volcanoes" is about volcanoes.
        while let Some(whole) = head
            .filter(|head| is_amount(head.lower()))
            .and_then(|head| child(child(head, Dep::Prep)?, Dep::Pobj))
            .filter(|whole| {
                within.contains(&whole.index()) && argument.kind != ArgumentKind::Quantity
            })
        {
            head = Some(whole);
        }
        let is_measure = head.is_some_and(|head| {
            let number = child(head, Dep::Nummod).filter(|number| within.contains(&number.index()));
            number.is_some_and(|number| {
                number.text().contains('.')
                    || head.entity() == Some(Label::Quantity)
                    || number.text().contains(',')
            })
        });
        // The parser reads "10 mg/day" as a kind of day.
        let is_rate = argument
            .compact
            .text
            .split(' ')
            .collect::<Vec<_>>()
            .windows(2)
            .take(2)
            .any(|pair| pair[0].ends_with(|c: char| c.is_ascii_digit()) && pair[1].contains('/'));
        let is_measure = is_measure || is_rate;
        let is_thing = (matches!(argument.kind, ArgumentKind::Noun | ArgumentKind::Pronoun)
            || head.is_some_and(|head| is_latin_plural(head.text())))
            && !is_measure
            && position != Position::Pair;
        let at = head.and_then(|head| {
            self.close_name(head)
                .filter(|&named| within.contains(&self.nouns[named].head))
                .or_else(|| self.noun_at(head.index()))
        });
        let Some(at) = at.filter(|&at| {
            is_thing || (self.nouns[at].form == Form::Name && self.nouns[at].whole() == within)
        }) else {
            let name = self.reword(&argument.compact.text, &tokens, None);
            let is_empty = key::words(&name).all(|word| is_function_word(&fold(&word.text)));
            if argument.kind == ArgumentKind::Pronoun || is_empty {
                return None;
            }
            let kind = if is_thing && head.is_none_or(|head| head.pos() != Pos::Num) {
                EntityKind::Concept
            } else {
                EntityKind::Value
            };
            return Some(End {
                term: self.analysis.terms.intern(key(&name, false), &name, kind),
                tokens: within,
                is_long: false,
            });
        };
        let noun = self.nouns[at].clone();
        // "The 443 nm DIB" is one band, and not the kind of band.
        if let Meaning::Name(term) = self.meanings[at]
            && self.analysis.terms.get(term).kind == EntityKind::Concept
            && let Some(first) = tokens.iter().find(|token| {
                token.index() < noun.core.start
                    && matches!(token.dep(), Dep::Compound | Dep::Nummod | Dep::Nmod)
            })
        {
            let tokens = first.index()..noun.core.end;
            let name = self.spell(tokens.clone(), None);
            return Some(End {
                term: self
                    .analysis
                    .terms
                    .intern(key(&name, false), &name, EntityKind::Concept),
                tokens,
                is_long: true,
            });
        }
        match self.meanings[at] {
            Meaning::Name(term) => Some(End {
                term,
                tokens: noun.core,
                is_long: false,
            }),
            Meaning::Resolved(term, _) => Some(End {
                term,
                tokens: noun.whole(),
                is_long: false,
            }),
            _ if noun.form == Form::Pronoun
                || is_function_word(self.parse.token(noun.head).lower()) =>
            {
                None
            }
            _ => {
                // The name ends where the argument first leaves words out, or before a lost pronoun.
                let is_kept = |index: usize| {
                    tokens.iter().any(|token| token.index() == index)
                        && !self.is_lost_within(&(index..index + 1))
                };
                if !(noun.head + 1..noun.core.end).all(is_kept) {
                    within.end = noun.head + 1;
                }
                let term = self.common_term(at, &within);
                let mut core = noun.core.start.max(within.start)..noun.core.end.min(within.end);
                if !matches!(self.meanings[at], Meaning::Lost) {
                    self.mention(&core, term, Reference::Name);
                }
                // "Objects in the Kuiper belt" are not objects at large, and "evidence" is nothing
                // without what it is evidence of. The words after the noun then join its name.
                let rest = tokens
                    .iter()
                    .skip_while(|token| token.index() < core.end)
                    .zip(core.end..)
                    .take_while(|(token, index)| token.index() == *index)
                    .count();
                let is_vague =
                    needs_context(&self.singular(self.parse.token(noun.head)).to_lowercase());
                let takes_rest = match position {
                    Position::Subject => true,
                    Position::Object | Position::Pair => {
                        is_vague || core.len() == 1 || noun.determiner == Determiner::Definite
                    }
                    Position::Class => is_vague || noun.determiner == Determiner::Definite,
                };
                if takes_rest
                    && rest > 1
                    && noun.possessor.is_none()
                    && !self.is_lost_within(&(core.start..core.end + rest))
                {
                    core.end += rest;
                    let name = self.spell(core.clone(), None);
                    let key = key(&self.spell(core.clone(), Some(noun.head)), false);
                    let term = self.analysis.terms.intern(key, &name, EntityKind::Concept);
                    return Some(End {
                        term,
                        tokens: core,
                        is_long: true,
                    });
                }
                let start = if noun.possessor.is_some() {
                    noun.start
                } else {
                    core.start
                };
                Some(End {
                    term,
                    tokens: start..core.end,
                    is_long: false,
                })
            }
        }
    }
}
