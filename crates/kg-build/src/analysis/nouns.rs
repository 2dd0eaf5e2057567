//! The names, noun phrases and pronouns of one sentence.

use std::ops::Range;

use kelm_parse::{Dep, Doc, EntityKind as Label, Pos, Sentence, Tag, Token};

use super::casing::Casing;
use super::words::{is_honorific, is_latin_plural, is_name_particle, is_quantifier, is_time_name};

/// Longer runs of capitals or modifiers are noise, such as a table without its layout.
const MAX_TOKENS: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Name,
    Common,
    Pronoun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Determiner {
    None,
    Indefinite,
    Definite,
    /// "this", "these", "such", "both": it points back.
    Demonstrative,
    /// A quantifier or number.
    Other,
}

/// Ranges and positions count the tokens of the passage.
#[derive(Clone, Debug)]
pub(super) struct Noun {
    pub head: usize,
    pub form: Form,
    /// Where the phrase starts, with its determiner or possessor.
    pub start: usize,
    /// The words that name the thing: "thin atmosphere of Mars".
    pub core: Range<usize>,
    pub determiner: Determiner,
    /// The head of "Mars" in "Mars's moons".
    pub possessor: Option<usize>,
    pub plural: bool,
}

impl Noun {
    pub fn whole(&self) -> Range<usize> {
        self.start..self.core.end
    }
}

/// The bytes of a run of tokens, which is not empty.
pub(super) fn bytes(parse: &Doc, tokens: &Range<usize>) -> Range<usize> {
    parse.token(tokens.start).range().start..parse.token(tokens.end - 1).range().end
}

pub(super) fn text<'d>(parse: &'d Doc, tokens: &Range<usize>) -> &'d str {
    &parse.text()[bytes(parse, tokens)]
}

pub(super) fn child(token: Token<'_>, dep: Dep) -> Option<Token<'_>> {
    token.children().find(|child| child.dep() == dep)
}

/// Finds the nouns of a sentence.
pub(super) struct NounFinder<'a> {
    parse: &'a Doc,
    tokens: Range<usize>,
    proper: Vec<bool>,
}

impl<'a> NounFinder<'a> {
    pub fn new(sentence: Sentence<'a>, casing: &Casing<'_>) -> Self {
        let mut opens = true;
        let proper = sentence.tokens().map(|token| {
            let proper = casing.is_proper(token, opens);
            opens =
                matches!(token.text(), ":" | "\"" | "“") || (opens && token.pos() == Pos::Punct);
            proper
        });
        Self {
            proper: proper.collect(),
            parse: sentence.doc(),
            tokens: sentence.token_range(),
        }
    }

    pub fn is_proper(&self, index: usize) -> bool {
        self.tokens.contains(&index) && self.proper[index - self.tokens.start]
    }

    fn get(&self, index: usize) -> Option<Token<'a>> {
        self.tokens
            .contains(&index)
            .then(|| self.parse.token(index))
    }

    /// All nouns in the order of their heads. `title` is the document's, if it is a name.
    pub fn nouns(&self, title: Option<&str>) -> Vec<Noun> {
        let mut nouns = Vec::new();
        let mut index = self.tokens.start;
        while let Some(token) = self.get(index) {
            index += 1;
            if let Some(run) = self.name_at(token, title) {
                index = run.end;
                nouns.push(self.name(run));
            } else if matches!(token.tag(), Tag::PRP | Tag::PRPS) {
                let plural = matches!(token.lower(), "they" | "them" | "their");
                let (head, form) = (token.index(), Form::Pronoun);
                nouns.push(Noun {
                    head,
                    form,
                    start: head,
                    core: head..index,
                    determiner: Determiner::None,
                    possessor: None,
                    plural,
                });
            } else if (matches!(token.pos(), Pos::Noun | Pos::Propn)
                || is_latin_plural(token.text()))
                && token.dep() != Dep::Compound
                && token.text().contains(char::is_alphabetic)
            {
                nouns.push(self.common(token));
            }
        }
        nouns
    }

    /// The tokens of the name that starts at `first`.
    fn name_at(&self, first: Token<'_>, title: Option<&str>) -> Option<Range<usize>> {
        let start = first.index();
        let mut end = start + 1;
        if let Some(title) =
            title.filter(|title| self.parse.text()[first.range().start..].starts_with(title))
        {
            let last_byte = first.range().start + title.len();
            let last = (start..self.tokens.end)
                .map(|index| self.parse.token(index))
                .find(|token| token.range().end >= last_byte);
            end = last
                .filter(|token| token.range().end == last_byte)
                .map_or(end, |token| token.index() + 1);
        }
        let is_title = title == Some(text(self.parse, &(start..end)))
            && (end > start + 1 || self.is_proper(start));
        if !is_title {
            let is_honorific = is_honorific(first.lower()) && self.is_proper(end);
            let opens_title = title.is_some_and(|title| {
                self.is_proper(end)
                    && title
                        .split(' ')
                        .take(2)
                        .eq([first.text(), self.parse.token(end).text()])
            });
            if opens_title || self.is_catalogue_number(first) {
                end += 1;
            } else if !self.is_proper(start)
                || is_honorific
                || self.is_unit(first)
                || first.text().starts_with(|c: char| c.is_ascii_digit()) && first.text().len() < 5
                || (is_time_name(first.lower()) && first.entity() != Some(Label::Person))
            {
                return None;
            }
        }
        while let Some(further) = self
            .extend(start..end)
            .filter(|&further| further - start <= MAX_TOKENS)
        {
            end = further;
        }
        let names_something = |token: Token<'_>| {
            !matches!(token.tag(), Tag::JJ | Tag::JJR | Tag::JJS)
                && token.entity() != Some(Label::Norp)
                || !matches!(token.dep(), Dep::Amod | Dep::Acomp | Dep::Conj)
        };
        let last = self.parse.token(end - 1);
        (is_title
            || (names_something(last) && (end > start + 1 || last.text().chars().count() > 1)))
            .then_some(start..end)
    }

    /// The "47" of "47 Ursae Majoris".
    fn is_catalogue_number(&self, token: Token<'_>) -> bool {
        let next = token.index() + 1;
        token.text().bytes().all(|byte| byte.is_ascii_digit())
            && token.dep() == Dep::Nummod
            && (next..=token.head().index()).all(|index| self.is_proper(index))
            && token.head().index() >= next
            && token.head().tag() == Tag::NNP
            && self
                .get(next)
                .is_some_and(|word| word.text().len() > 3 && !is_time_name(word.lower()))
            && token.entity() != Some(Label::Date)
    }

    /// The "AU" of "40 AU".
    fn is_unit(&self, token: Token<'_>) -> bool {
        let before = token
            .index()
            .checked_sub(1)
            .and_then(|index| self.get(index));
        token.text().len() <= 3
            && before.is_some_and(|before| before.tag() == Tag::CD || before.text() == "°")
    }

    /// The new end of a name, if the words after it belong to it.
    fn extend(&self, run: Range<usize>) -> Option<usize> {
        let (last, next) = (self.parse.token(run.end - 1), self.get(run.end)?);
        let span = last
            .entity_span()
            .map(|span| span.token_range())
            .unwrap_or_default();
        let leans_back = run.contains(&next.head().index());
        let touches = |a: Token<'_>, b: Token<'_>| a.range().end == b.range().start;
        let is_code = |token: Token<'_>| token.text().starts_with(|c: char| c.is_ascii_digit());
        if self.is_proper(run.end) {
            let leans_on = matches!(
                last.dep(),
                Dep::Compound | Dep::Nmod | Dep::Amod | Dep::Nummod
            ) && last.head().index() >= run.end;
            return (leans_on || leans_back || span.contains(&run.end)).then_some(run.end + 1);
        }
        let after = self.get(run.end + 1);
        if is_code(next) {
            let counts_next_word = after.is_some_and(|after| {
                next.head() == after && !self.is_proper(after.index()) && after.text().len() > 1
            });
            return ((leans_back
                || span.contains(&run.end)
                || (last.head().index() >= run.end
                    && last.dep() != Dep::Nsubj
                    && next.text().len() < 4)
                || (!last.text().contains(char::is_lowercase) && last.head().index() >= run.end))
                && !counts_next_word
                && next.entity() != Some(Label::Quantity))
            .then_some(run.end + 1);
        }
        // The letter of a planet, or of a star in a pair.
        let is_letter = next.text().trim_end_matches('.').len() == 1
            && next.text().contains(char::is_alphabetic)
            && !matches!(next.text(), "a" | "x");
        if is_letter
            && (next.tag() != Tag::DT && next.tag() != Tag::PRP
                || leans_back
                || span.contains(&run.end))
        {
            return Some(run.end + 1);
        }
        let after = after?;
        if (next.lower(), after.lower()) == ("of", "the")
            && span.contains(&(run.end + 2))
            && self.is_proper(run.end + 2)
        {
            return Some(run.end + 3);
        }
        let joins = match next.lower() {
            "-" | "–" | "/" => {
                touches(last, next)
                    && touches(next, after)
                    && (is_code(after) || self.is_proper(after.index()))
            }
            word if is_name_particle(word) => self.is_proper(after.index()),
            "of" => {
                leans_back
                    && self.is_proper(after.index())
                    && after.pos() == Pos::Propn
                    && (span.contains(&after.index()) || last.entity() != Some(Label::Person))
                    && self.ends_phrase(after)
            }
            "for" | "and" | "&" | "'s" | "’s" => {
                span.contains(&after.index())
                    && self.is_proper(after.index())
                    && (next.lower() != "and" || span.len() > 3)
            }
            _ => false,
        };
        joins.then_some(run.end + 2)
    }

    /// Whether the name that starts at `token` is not itself the modifier of a common noun.
    fn ends_phrase(&self, token: Token<'_>) -> bool {
        let top = token
            .ancestors()
            .take_while(|above| above.index() > token.index())
            .last();
        top.is_none_or(|top| self.is_proper(top.index()))
    }

    fn name(&self, run: Range<usize>) -> Noun {
        let mut tokens = run.clone().map(|index| self.parse.token(index));
        let outermost =
            tokens.rfind(|token| token.is_root() || !run.contains(&token.head().index()));
        let head = outermost.unwrap_or_else(|| self.parse.token(run.end - 1));
        let article = child(head, Dep::Det).filter(|det| det.index() + 1 == run.start);
        let plural = head.tag() == Tag::NNPS && head.head().tag() != Tag::VBZ;
        // "A hot Jupiter" is a kind of thing, and not Jupiter.
        let is_indefinite =
            child(head, Dep::Det).is_some_and(|det| matches!(det.lower(), "a" | "an"));
        if is_indefinite && head.index() + 1 == run.end && article.is_none() {
            return self.common(head);
        }
        let start = article
            .filter(|det| det.lower() == "the")
            .map_or(run.start, Token::index);
        Noun {
            head: head.index(),
            form: Form::Name,
            start,
            core: run,
            determiner: Determiner::None,
            possessor: None,
            plural,
        }
    }

    fn common(&self, head: Token<'_>) -> Noun {
        let at = head.index();
        let plural = matches!(head.tag(), Tag::NNS | Tag::NNPS);
        let mut noun = Noun {
            head: at,
            form: Form::Common,
            start: at,
            core: at..self.core_end(head),
            determiner: Determiner::None,
            possessor: None,
            plural,
        };
        let mut in_core = true;
        for modifier in head.children().rev().filter(|child| child.index() < at) {
            let start = modifier.left_edge().index();
            if modifier.right_edge().index() + 1 != noun.start || at - start > MAX_TOKENS {
                break;
            }
            let counts = modifier.dep() == Dep::Nummod || is_quantifier(modifier.lower());
            match modifier.dep() {
                Dep::Poss => noun.possessor = Some(modifier.index()),
                Dep::Det | Dep::Predet | Dep::Amod | Dep::Nummod
                    if counts || modifier.dep() != Dep::Amod =>
                {
                    noun.determiner = match (modifier.lower(), noun.determiner) {
                        ("this" | "that" | "these" | "those" | "such" | "both", _)
                        | (_, Determiner::Demonstrative) => Determiner::Demonstrative,
                        ("the", _) | (_, Determiner::Definite) => Determiner::Definite,
                        ("a" | "an", Determiner::None) => Determiner::Indefinite,
                        _ => Determiner::Other,
                    };
                }
                Dep::Amod
                | Dep::Compound
                | Dep::Nmod
                | Dep::Advmod
                | Dep::Npadvmod
                | Dep::Punct => {
                    let is_stray =
                        modifier.dep() == Dep::Punct && !matches!(modifier.text(), "-" | "," | "/");
                    in_core &= !text(self.parse, &(start..noun.start)).contains([')', ']']);
                    if in_core && !is_stray && modifier.dep() != Dep::Advmod {
                        noun.core.start = start;
                    }
                }
                _ => break,
            }
            noun.start = start;
            in_core &= noun.determiner == Determiner::None && noun.possessor.is_none();
        }
        // "The 55 Cancri system" is one system.
        if !plural
            && noun.start < noun.core.start
            && self.is_proper(noun.core.start)
            && self
                .parse
                .token(noun.core.start - 1)
                .text()
                .bytes()
                .all(|byte| byte.is_ascii_digit())
        {
            noun.core.start -= 1;
        }
        // The parser may split "anti-tail" into two nouns.
        let is_hyphenated = |start: usize| {
            start >= self.tokens.start + 2
                && text(self.parse, &(start - 2..start + 1))
                    .split_once('-')
                    .is_some_and(|(before, _)| before == self.parse.token(start - 2).text())
                && self.parse.token(start - 1).range().end == self.parse.token(start).range().start
        };
        if is_hyphenated(noun.core.start) {
            noun.core.start -= 2;
            noun.start = noun.start.min(noun.core.start);
        }
        noun
    }

    /// Takes in the phrases that pick the thing out: "moon of Mars", "largest crater on Phobos".
    fn core_end(&self, head: Token<'_>) -> usize {
        let is_ranked = |noun: Token<'_>| {
            noun.children()
                .any(|child| child.tag() == Tag::JJS || child.entity() == Some(Label::Ordinal))
        };
        let mut noun = head;
        while let Some(link) = self
            .get(noun.index() + 1)
            .filter(|link| link.head() == noun && link.dep() == Dep::Prep)
        {
            let object = child(link, Dep::Pobj).filter(|object| {
                object.index() > link.index() && object.index() - head.index() < MAX_TOKENS
            });
            match object.filter(|&object| {
                (link.lower() == "of" || is_ranked(noun)) && child(object, Dep::Conj).is_none()
            }) {
                Some(object) => noun = object,
                None => break,
            }
        }
        let mut end = noun.index() + 1;
        while noun != head
            && self.is_proper(noun.index())
            && let Some(further) = self.extend(noun.index()..end)
        {
            end = further;
        }
        end
    }
}
