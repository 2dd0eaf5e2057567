//! Gives each noun of a sentence its term, following pronouns and descriptions back.

use std::ops::Range;

use kelm_parse::{Dep, Doc, EntityKind as Label, Pos, Sentence, Tag, Token};

use super::acronyms::{acronym, definitions};
use super::casing::is_capitalised;
use super::discourse::{Gender, Referent, Role, clause_subject, is_empty_it};
use super::nouns::{self, Determiner, Form, Noun, NounFinder, child};
use super::words::{is_honorific, is_invariant, is_unique, looks_back, needs_context};
use super::{Analysis, Passage};
use crate::key::{fold, is_function_word, key};
use crate::{AliasOrigin, EntityKind, Mention, Reference};

/// What a noun turned out to be.
#[derive(Clone, Debug, Default)]
pub(super) enum Meaning {
    /// A common noun that means what it says.
    #[default]
    Literal,
    Name(u32),
    /// A pronoun or description, and the words to put in its place.
    Resolved(u32, String),
    /// It points at something that could not be told.
    Lost,
    /// "It" that points at nothing, or a pronoun that needs nothing, such as "our" and "itself".
    Empty,
}

/// One sentence while it is being read.
pub(super) struct Reading<'a, 'd> {
    pub analysis: &'a mut Analysis<'d>,
    pub parse: &'a Doc,
    passage: &'a Passage,
    pub sentence: Sentence<'a>,
    finder: NounFinder<'a>,
    pub nouns: Vec<Noun>,
    pub meanings: Vec<Meaning>,
}

impl<'a, 'd> Reading<'a, 'd> {
    pub fn new(
        analysis: &'a mut Analysis<'d>,
        passage: &'a Passage,
        sentence: Sentence<'a>,
    ) -> Self {
        let finder = NounFinder::new(sentence, &analysis.casing);
        let nouns = finder.nouns(analysis.title);
        Self {
            meanings: vec![Meaning::Literal; nouns.len()],
            parse: sentence.doc(),
            analysis,
            passage,
            sentence,
            finder,
            nouns,
        }
    }

    /// The noun that a token heads, or the name that it is part of.
    pub fn noun_at(&self, token: usize) -> Option<usize> {
        let next = self.nouns.partition_point(|noun| noun.head < token);
        let holds = |&at: &usize| {
            self.nouns.get(at).is_some_and(|noun| {
                noun.head == token || (noun.form == Form::Name && noun.core.contains(&token))
            })
        };
        [next, next.wrapping_sub(1)].into_iter().find(holds)
    }

    pub fn mention(&mut self, tokens: &Range<usize>, term: u32, reference: Reference) {
        let range = self.passage.in_document(nouns::bytes(self.parse, tokens));
        self.analysis.record.mentions.push(Mention {
            range,
            term,
            reference,
        });
    }

    /// Finds the meaning of every noun, and tells the discourse of them.
    pub fn follow_nouns(&mut self) {
        self.define_acronyms();
        for at in 0..self.nouns.len() {
            if self.nouns[at].form == Form::Name {
                self.meanings[at] = Meaning::Name(self.name_term(at));
            }
        }
        for at in 0..self.nouns.len() {
            match self.nouns[at].form {
                Form::Name => {}
                Form::Pronoun => self.meanings[at] = self.follow_pronoun(at),
                Form::Common => self.meanings[at] = self.follow_description(at),
            }
            if let Some(referent) = self.referent(at) {
                self.learn_part(at, &referent);
                self.analysis.discourse.add(referent);
            }
        }
        (0..self.nouns.len()).for_each(|at| self.learn_class(at));
    }

    fn define_acronyms(&mut self) {
        for (short, long) in definitions(self.sentence) {
            let short = acronym(short.text()).unwrap_or_default();
            // A second definition cannot take the acronym from the first.
            if self.analysis.terms.is_merged(&key(short, true)) {
                continue;
            }
            let proper = self.finder.is_proper(long.end - 1);
            let name = self.spell(long.clone(), (!proper).then_some(long.end - 1));
            let kind = if proper {
                EntityKind::Name
            } else {
                EntityKind::Concept
            };
            let terms = &mut self.analysis.terms;
            let (short, full) = (
                terms.intern(key(short, true), short, kind),
                terms.intern(key(&name, proper), &name, kind),
            );
            terms.merge(short, full, AliasOrigin::Acronym);
            self.mention(&long, full, Reference::Name);
        }
    }

    fn name_term(&mut self, at: usize) -> u32 {
        let core = self.nouns[at].core.clone();
        let name = nouns::text(self.parse, &core);
        let name = acronym(name).filter(|_| core.len() == 1).unwrap_or(name);
        let Analysis {
            terms,
            casing,
            common_nouns,
            ..
        } = &mut *self.analysis;
        let is_titled = core.start > 0 && is_honorific(self.parse.token(core.start - 1).lower());
        // The tagger takes many a star and comet for a person, but no person is "the" anything.
        let is_person = (is_titled
            || self.parse.token(core.end - 1).entity() == Some(Label::Person))
            && self.nouns[at].start == core.start
            && name.split(' ').all(|word| {
                !word.contains(|c: char| c.is_ascii_digit())
                    && !casing.prefers_lower(word)
                    && !common_nouns.contains(&*fold(word))
            });
        let term = terms.name(name, is_person, |word| common_nouns.contains(word));
        if is_titled {
            terms.set_person(term);
        }
        self.mention(&core, term, Reference::Name);
        if self.analysis.discourse.topic.is_none()
            && self.analysis.terms.title.is_none()
            && self.analysis.discourse.is_opening()
            && self.role(at) == Role::MainSubject
        {
            self.analysis
                .set_topic(term, name, self.gender_of_name(term));
        }
        term
    }

    fn role(&self, at: usize) -> Role {
        let head = self.parse.token(self.nouns[at].head);
        // In "the astronomer Piazzi found it", the name takes the place of the noun before it.
        let is_close = |name: Token<'_>| {
            self.close_name(name.head())
                .is_some_and(|named| self.nouns[named].head == name.index())
        };
        match head.dep() {
            Dep::Appos if is_close(head) => Role::of(head.head()),
            _ if self.close_name(head).is_some() => Role::Aside,
            _ => Role::of(head),
        }
    }

    /// The name that follows a common noun with no comma between: "the probe Juno".
    pub fn close_name(&self, noun: Token<'_>) -> Option<usize> {
        let named = self.noun_at(child(noun, Dep::Appos)?.index())?;
        let name = &self.nouns[named];
        (name.form == Form::Name
            && name.core.start == noun.index() + 1
            && !matches!(noun.tag(), Tag::NNS))
        .then_some(named)
    }

    fn gender_of_name(&self, term: u32) -> Gender {
        let guess = if self.analysis.terms.is_person(term) {
            Gender::Person
        } else {
            Gender::Unknown
        };
        self.analysis.genders.get(&term).copied().unwrap_or(guess)
    }

    fn follow_pronoun(&mut self, at: usize) -> Meaning {
        let token = self.parse.token(self.nouns[at].head);
        let Some(gender) = Gender::of_pronoun(token.lower()).filter(|_| !is_empty_it(token)) else {
            return Meaning::Empty;
        };
        let found = match self.subject_ahead(token) {
            Some(subject) => self.referent(subject).filter(|subject| {
                subject.gender == gender || subject.noun.is_none() && gender != Gender::They
            }),
            None => self.analysis.discourse.pronoun(token).cloned(),
        };
        let Some(Referent {
            term: Some(term),
            text,
            noun,
            ..
        }) = found
        else {
            return Meaning::Lost;
        };
        if noun.is_none() {
            self.analysis.genders.insert(term, gender);
        }
        self.mention(
            &(token.index()..token.index() + 1),
            term,
            Reference::Pronoun,
        );
        Meaning::Resolved(term, text)
    }

    /// The subject that a pronoun anticipates: "Despite its size, Ceres is faint".
    fn subject_ahead(&self, pronoun: Token<'_>) -> Option<usize> {
        let root = self.sentence.root();
        let subject = child(root, Dep::Nsubj).or_else(|| child(root, Dep::Nsubjpass))?;
        let is_first = self
            .nouns
            .iter()
            .take_while(|noun| noun.head < pronoun.index())
            .all(|noun| noun.form == Form::Pronoun);
        let at = self.noun_at(subject.index())?;
        let is_ahead = pronoun.tag() == Tag::PRPS
            && clause_subject(pronoun) == Some(subject)
            && pronoun.index() < self.nouns[at].start;
        (is_ahead && is_first && self.nouns[at].form == Form::Name).then_some(at)
    }

    fn follow_description(&mut self, at: usize) -> Meaning {
        let noun = self.nouns[at].clone();
        let head = self.parse.token(noun.head);
        let lemma = self.singular(head).to_lowercase();
        let is_bare = noun.core.len() == 1 && noun.possessor.is_none();
        let is_completed = self.is_completed(&noun);
        let points_back = noun.determiner == Determiner::Demonstrative
            && !(head.children().any(|c| c.lower() == "such") && is_completed);
        if points_back
            || (noun.determiner == Determiner::Definite && !is_completed && head.dep() != Dep::Attr)
        {
            let phrase = key(&self.spell(noun.core.clone(), Some(noun.head)), false);
            let is_plain = noun.core.start == noun.start + 1
                && !matches!(self.parse.token(noun.start).lower(), "such");
            let found = self
                .analysis
                .discourse
                .description(&phrase, &lemma, noun.plural)
                .filter(|_| is_plain);
            if let Some(Referent {
                term: Some(term),
                text,
                noun: earlier,
                ..
            }) = found.cloned()
                && self.analysis.terms.get(term).key != phrase
            {
                self.mention(&noun.whole(), term, Reference::Description);
                return Meaning::Resolved(
                    term,
                    earlier.map_or(text, |(_, name)| format!("the {name}")),
                );
            }
            if points_back || needs_context(&lemma) {
                return Meaning::Lost;
            }
        }
        if is_bare
            && !noun.plural
            && is_unique(&lemma)
            && (noun.determiner == Determiner::Definite || lemma == "earth")
        {
            let name = format!("{}{}", lemma[..1].to_uppercase(), &lemma[1..]);
            let term = self
                .analysis
                .terms
                .intern(name.clone(), &name, EntityKind::Name);
            self.mention(&noun.core, term, Reference::Name);
            return Meaning::Name(term);
        }
        let compares =
            (noun.start..noun.head).any(|index| looks_back(self.parse.token(index).lower()));
        if compares
            && !is_completed
            && (noun.determiner == Determiner::Definite || self.role(at) == Role::MainSubject)
            || is_function_word(head.lower())
        {
            return Meaning::Lost;
        }
        Meaning::Literal
    }

    /// Whether the phrase itself says which one it means: "the orbit of Ceres", "the Oort cloud".
    pub fn is_completed(&self, noun: &Noun) -> bool {
        let head = self.parse.token(noun.head);
        let completes = |child: Token<'_>| {
            child.index() > noun.head
                && matches!(
                    child.dep(),
                    Dep::Prep | Dep::Relcl | Dep::Acl | Dep::Appos | Dep::Ccomp
                )
        };
        noun.possessor.is_some()
            || head.children().any(completes)
            || noun.core.clone().any(|index| self.finder.is_proper(index))
    }

    fn singular(&self, head: Token<'a>) -> &'a str {
        match head.tag() {
            _ if let Some(short) = acronym(head.text()) => short,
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
            && (token.text().len() > 1 || token.tag() == Tag::DT)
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
        text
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

    fn is_title(&self, name: &str) -> bool {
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

    /// Whether the tokens hold a pronoun or description that could not be resolved.
    pub fn is_lost_within(&self, tokens: &Range<usize>) -> bool {
        let first = self.nouns.partition_point(|noun| noun.head < tokens.start);
        let inside = self.nouns[first..]
            .iter()
            .zip(&self.meanings[first..])
            .take_while(|(noun, _)| noun.head < tokens.end);
        inside
            .into_iter()
            .any(|(_, meaning)| matches!(meaning, Meaning::Lost))
    }

    /// The noun as a later pronoun or description may take it up.
    fn referent(&mut self, at: usize) -> Option<Referent> {
        let noun = self.nouns[at].clone();
        let head = self.parse.token(noun.head);
        let role = self.role(at);
        if matches!(
            head.entity(),
            Some(Label::Date | Label::Time | Label::Quantity | Label::Percent | Label::Money)
        ) && noun.form == Form::Common
        {
            return None;
        }
        let number = Gender::of_pronoun(head.lower()).unwrap_or(if noun.plural {
            Gender::They
        } else {
            Gender::It
        });
        let mut referent = Referent {
            term: None,
            text: String::new(),
            noun: None,
            gender: number,
            role,
            token: noun.head,
        };
        match self.meanings[at].clone() {
            Meaning::Empty => return None,
            Meaning::Lost => {
                referent.noun = (noun.form == Form::Common)
                    .then(|| (self.singular(head).to_lowercase(), String::new()))
            }
            Meaning::Name(term) => {
                (referent.term, referent.text) = (Some(term), self.spell(noun.whole(), None));
                let has_article = noun.start < noun.core.start;
                if !has_article && !noun.plural || self.analysis.genders.contains_key(&term) {
                    referent.gender = self.gender_of_name(term);
                }
            }
            Meaning::Resolved(term, text) => {
                if self.analysis.terms.get(term).kind != EntityKind::Name {
                    let lemma = self
                        .analysis
                        .terms
                        .get(term)
                        .key
                        .split(" of ")
                        .next()?
                        .rsplit(' ')
                        .next()?;
                    let name = ["the ", "a ", "an "]
                        .iter()
                        .find_map(|article| text.strip_prefix(article))
                        .unwrap_or(&text);
                    referent.noun = Some((lemma.to_owned(), name.to_owned()));
                }
                (referent.term, referent.text) = (Some(term), text);
            }
            Meaning::Literal => {
                let everything = self.sentence.token_range();
                referent.noun = Some((
                    self.singular(head).to_lowercase(),
                    self.common_name(&noun, &everything, false),
                ));
                // "No planet" is nothing to point at, and a clause would be lost from the name.
                let is_negative = self.parse.token(noun.start).lower() == "no";
                let is_cut = head.children().any(|child| {
                    child.index() >= noun.core.end
                        && matches!(child.dep(), Dep::Relcl | Dep::Acl | Dep::Prep)
                });
                if role != Role::Aside
                    && !is_negative
                    && !is_cut
                    && !self.is_lost_within(&noun.whole())
                {
                    (referent.term, referent.text) = (
                        Some(self.common_term(at, &everything)),
                        self.spell(noun.whole(), None),
                    );
                }
            }
        }
        // "Phobos and Deimos are small. They ..." means both, which is no single term.
        if child(head, Dep::Conj).is_some() && matches!(role, Role::MainSubject | Role::Subject) {
            (referent.term, referent.gender) = (None, Gender::They);
        }
        Some(referent)
    }

    fn term_of_name(&self, token: Token<'_>) -> Option<u32> {
        match self.meanings[self.noun_at(token.index())?] {
            Meaning::Name(term) | Meaning::Resolved(term, _) => {
                (self.analysis.terms.get(term).kind == EntityKind::Name).then_some(term)
            }
            _ => None,
        }
    }

    /// Learns from "its crust" and "the crust of Ceres" what a later "the crust" is.
    fn learn_part(&mut self, at: usize, referent: &Referent) {
        let noun = &self.nouns[at];
        let head = self.parse.token(noun.head);
        let after_of = child(head, Dep::Prep)
            .filter(|link| link.lower() == "of")
            .and_then(|link| child(link, Dep::Pobj));
        let owner = noun
            .possessor
            .map(|owner| self.parse.token(owner))
            .or(after_of)
            .and_then(|owner| self.term_of_name(owner));
        if let Some((lemma, _)) = referent
            .noun
            .as_ref()
            .filter(|_| owner.is_some() && referent.term.is_some() && noun.core.start == noun.head)
            && self.analysis.discourse.is_topic(owner)
        {
            self.analysis
                .discourse
                .add_part(lemma.clone(), referent.clone());
        }
    }

    /// Learns what a name is from "Ceres is a planet", "Ceres, a planet" and "the planet Ceres".
    fn learn_class(&mut self, at: usize) {
        let noun = &self.nouns[at];
        let head = self.parse.token(noun.head);
        if let (Form::Name, &Meaning::Name(term)) = (noun.form, &self.meanings[at]) {
            let before = head.children().filter(|child| {
                child.dep() == Dep::Compound
                    && child.index() + 1 == noun.core.start
                    && child.pos() == Pos::Noun
            });
            let own = [noun.core.start, noun.core.end - 1]
                .map(|index| self.parse.token(index))
                .into_iter()
                .filter(|_| noun.core.len() > 1);
            let mut classes: Vec<_> = before
                .chain(own)
                .map(Token::lower)
                .filter(|word| self.analysis.common_nouns.contains(*word))
                .collect();
            if head.entity() == Some(Label::Org)
                && self.analysis.casing.count("company") + self.analysis.casing.count("firm") > 0
            {
                classes.extend(["company", "firm"]);
            }
            classes
                .into_iter()
                .for_each(|class| self.analysis.discourse.add_class(term, class.to_owned()));
            return;
        }
        let first = std::iter::once(head)
            .chain(head.ancestors())
            .find(|token| token.dep() != Dep::Conj)
            .unwrap_or(head);
        let is_plain = |verb: Token<'_>| verb.lemma() == "be" && child(verb, Dep::Neg).is_none();
        let named = match first.dep() {
            Dep::Attr if is_plain(first.head()) => child(first.head(), Dep::Nsubj),
            Dep::Appos => Some(first.head()),
            _ => child(head, Dep::Appos),
        };
        if let Some(term) = named
            .and_then(|name| self.term_of_name(name))
            .filter(|_| noun.form == Form::Common && !noun.plural)
        {
            let class = key(&self.spell(noun.core.start..noun.head + 1, None), false);
            self.analysis.discourse.add_class(term, class);
        }
    }
}
