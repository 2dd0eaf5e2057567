//! Turns the triples of a sentence into statements that can be read without it.

use std::ops::Range;

use kelm_parse::{Dep, Pos, Tag, Token};
use svo_extract::{Argument, ArgumentKind, Phrase, Triple};

use super::nouns::{Form, child};
use super::reading::{Meaning, Reading};
use super::words::is_amount;
use crate::key::{self, fold, is_function_word, key};
use crate::{EntityKind, Modality, Reference, Statement, Wording};

/// What is left of the confidence of a statement that leans on words outside it.
const LEANING: f32 = 0.6;

/// A longer argument is a run of noise that the parser took for one phrase.
const MAX_ARGUMENT_BYTES: usize = 400;

/// An argument's term, and the tokens that name it.
struct End {
    term: u32,
    tokens: Range<usize>,
}

impl<'a> Reading<'a, '_> {
    pub fn add_statements(&mut self, triples: &[Triple]) {
        let first = self.analysis.record.statements.len();
        for triple in triples {
            let Some(statement) = self
                .statement(triple)
                .filter(|s| s.confidence >= self.analysis.min_confidence)
            else {
                continue;
            };
            let statements = &mut self.analysis.record.statements;
            if !statements[first..]
                .iter()
                .any(|held| held.wording == statement.wording)
            {
                statements.push(statement);
            }
        }
    }

    fn statement(&mut self, triple: &Triple) -> Option<Statement> {
        let (subject, object) = (self.end(&triple.subject), self.end(&triple.object));
        let (subject, object) = (subject?, object?);
        if triple.confidence.is_nan() || triple.relation.normalised.is_empty() {
            return None;
        }
        let qualifiers = triple
            .qualifiers
            .iter()
            .filter(|qualifier| qualifier.essential)
            .map(|qualifier| &qualifier.phrase);
        let speaker = triple.modality.source.as_ref();
        let phrases: Vec<&Phrase> = [
            &triple.subject.compact,
            &triple.relation.surface,
            &triple.object.compact,
        ]
        .into_iter()
        .chain(qualifiers)
        .collect();
        let tokens: Vec<Vec<Token<'a>>> = phrases
            .iter()
            .map(|phrase| self.tokens_of(phrase))
            .collect();
        let mut texts = phrases
            .iter()
            .zip(&tokens)
            .map(|(phrase, tokens)| self.reword(phrase, tokens));
        let mut wording = Wording {
            lead: String::new(),
            subject: texts.next()?,
            relation: texts.next()?,
            object: texts.collect::<Vec<_>>().join(" "),
        };
        let modality = Modality {
            negated: triple.modality.negated,
            hedged: triple.modality.hedged,
            conditional: triple.modality.conditional,
            reported: triple.modality.reported,
        };
        let speaker = speaker
            .map(|phrase| (phrase, self.tokens_of(phrase)))
            .filter(|(_, tokens)| !self.leans(tokens));
        let speaker = speaker.map(|(phrase, tokens)| self.reword(phrase, &tokens));
        wording.show(modality, speaker.as_deref());

        let all = tokens.concat();
        let is_resolved = |token: &Token<'_>| self.replacement_at(token.index()).is_some();
        let leans =
            self.leans(&all) || self.analysis.terms.get(subject.term).kind == EntityKind::Value;
        let outside = [&tokens[..1], &tokens[2..]]
            .concat()
            .concat()
            .into_iter()
            .filter(|token| {
                !subject.tokens.contains(&token.index()) && !object.tokens.contains(&token.index())
            });
        let detail: Vec<_> = outside
            .filter(|token| token.pos() != Pos::Punct && token.tag() != Tag::POS)
            .map(Token::lower)
            .filter(|word| !matches!(*word, "the" | "a" | "an" | "no" | "any"))
            .collect();
        let is_passive = tokens[1].iter().any(|token| token.dep() == Dep::Auxpass);
        Some(Statement {
            sentence: self.analysis.record.sentences.len() as u32 - 1,
            subject: subject.term,
            relation: self.relation(triple, &tokens[1]),
            object: object.term,
            detail: speaker
                .iter()
                .map(String::as_str)
                .chain(detail)
                .collect::<Vec<_>>()
                .join(" "),
            past: !is_passive && tokens[1].iter().any(|token| token.tag() == Tag::VBD),
            confidence: (triple.confidence.clamp(0.0, 1.0)
                * if leans { LEANING } else { 1.0 }
                * 1000.0)
                .round()
                / 1000.0,
            resolved: all.iter().any(is_resolved),
            modality,
            wording,
        })
    }

    /// The normalised relation, with names for the pronouns in it: "discover ceres in".
    fn relation(&self, triple: &Triple, tokens: &[Token<'_>]) -> String {
        let name_of = |word: &str| {
            let pronoun = tokens
                .iter()
                .find(|token| token.tag() == Tag::PRP && token.lower() == word)?;
            Some(key(&self.replacement_at(pronoun.index())?.1, false))
        };
        let words = triple.relation.normalised.split(' ');
        words
            .map(|word| name_of(word).unwrap_or_else(|| word.to_owned()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn tokens_of(&self, phrase: &Phrase) -> Vec<Token<'a>> {
        let inside = |range: &Range<usize>| {
            let range = range.clone();
            self.sentence
                .tokens()
                .skip_while(move |token| token.range().start < range.start)
                .take_while(move |token| token.range().end <= range.end)
        };
        phrase.ranges.iter().flat_map(inside).collect()
    }

    /// A phrase's words with names in place of what is resolved.
    fn reword(&self, phrase: &Phrase, tokens: &[Token<'_>]) -> String {
        let mut text = String::with_capacity(phrase.text.len());
        let mut rest = phrase.text.as_str();
        let mut replaced_until = 0;
        for token in tokens {
            let Some((before, after)) = rest.split_once(token.text()) else {
                continue;
            };
            rest = after;
            if token.index() < replaced_until {
                continue;
            }
            text.push_str(before);
            replaced_until = 0;
            match self
                .replacement_at(token.index())
                .filter(|(end, _)| tokens.iter().any(|last| last.index() + 1 == *end))
            {
                // "Its rings" gives "it has rings", where the possessive stands alone.
                Some((_, words)) if tokens.len() == 1 && token.tag() == Tag::PRPS => {
                    text.push_str(words.trim_end_matches("'s").trim_end_matches('\''))
                }
                Some((end, words)) => {
                    text.push_str(&words);
                    replaced_until = end;
                }
                None if self.has_false_capital(*token) => text.push_str(&fold(token.text())),
                None => text.push_str(token.text()),
            }
        }
        text + rest
    }

    /// Whether these words cannot be understood without others.
    fn leans(&self, tokens: &[Token<'_>]) -> bool {
        tokens.iter().any(|token| {
            let points = matches!(
                token.lower(),
                "this" | "these" | "those" | "here" | "there" | "then"
            ) && token.dep() != Dep::Det
                && token.dep() != Dep::Expl;
            points || self.is_lost_within(&(token.index()..token.index() + 1))
        })
    }

    /// The term of an argument; `None` for a pronoun that is not resolved.
    fn end(&mut self, argument: &Argument) -> Option<End> {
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
        let is_thing = matches!(argument.kind, ArgumentKind::Noun | ArgumentKind::Pronoun);
        let at = head.and_then(|head| {
            self.close_name(head)
                .filter(|&named| within.contains(&self.nouns[named].head))
                .or_else(|| self.noun_at(head.index()))
        });
        let Some(at) = at.filter(|&at| {
            is_thing || (self.nouns[at].form == Form::Name && self.nouns[at].whole() == within)
        }) else {
            let name = self.reword(&argument.compact, &tokens);
            let is_empty = key::words(&name).all(|word| is_function_word(&fold(&word.text)));
            if argument.kind == ArgumentKind::Pronoun || is_empty {
                return None;
            }
            let kind = if is_thing {
                EntityKind::Concept
            } else {
                EntityKind::Value
            };
            return Some(End {
                term: self.analysis.terms.intern(key(&name, false), &name, kind),
                tokens: within,
            });
        };
        let noun = self.nouns[at].clone();
        match self.meanings[at] {
            Meaning::Name(term) => Some(End {
                term,
                tokens: noun.core,
            }),
            Meaning::Resolved(term, _) => Some(End {
                term,
                tokens: noun.whole(),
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
                let core = noun.core.start.max(within.start)..noun.core.end.min(within.end);
                if !matches!(self.meanings[at], Meaning::Lost) {
                    self.mention(&core, term, Reference::Name);
                }
                let start = if noun.possessor.is_some() {
                    noun.start
                } else {
                    core.start
                };
                Some(End {
                    term,
                    tokens: start..core.end,
                })
            }
        }
    }
}
