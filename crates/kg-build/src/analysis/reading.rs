//! Gives each noun of a sentence its term, following pronouns and descriptions back.

use std::ops::Range;

use kelm_parse::{Dep, Doc, EntityKind as Label, Sentence, Tag, Token};

use super::acronyms::{acronym, definitions};

use super::discourse::{Gender, Referent, Role, clause_subject, is_empty_it};
use super::nouns::{self, Determiner, Form, Noun, NounFinder, child};
use super::words::{is_honorific, is_unique, looks_back, needs_context};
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
    pub finder: NounFinder<'a>,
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

    /// The term of the pronoun or description that a token heads.
    pub fn resolved_term(&self, token: usize) -> Option<u32> {
        match self.meanings[self.noun_at(token)?] {
            Meaning::Resolved(term, _) => Some(term),
            _ => None,
        }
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
        // The tokenizer leaves the full stop on the "B." that ends a sentence.
        let is_last = core.len() > 1
            && core.end == self.sentence.token_range().end
            && self.parse.token(core.end - 1).text().len() == 2;
        let name = name.strip_suffix('.').filter(|_| is_last).unwrap_or(name);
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
        // A stray capital, as in a heading's "Planet", names nothing new.
        let term = match core.len() == 1 && casing.is_common(name) && !is_unique(&fold(name)) {
            true => terms.intern(key(name, false), &fold(name), EntityKind::Concept),
            false => {
                let is_place = matches!(
                    self.parse.token(core.start).entity(),
                    Some(Label::Gpe | Label::Loc)
                );
                let company = terms.company(name).filter(|_| !is_place);
                company
                    .map(|company| terms.shorten(company, name))
                    .unwrap_or_else(|| {
                        terms.name(name, is_person, |word| common_nouns.contains(word))
                    })
            }
        };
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

    pub fn role(&self, at: usize) -> Role {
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

    pub fn gender_of_name(&self, term: u32) -> Gender {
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
                subject.gender == gender || (subject.noun.is_none() && gender != Gender::They)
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
        // After "Jupiter's tilt", "its" more likely means Jupiter.
        if token.tag() == Tag::PRPS
            && noun.is_some()
            && text.contains("'s ")
            && !self.is_title(&text)
        {
            return Meaning::Lost;
        }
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
        (is_ahead
            && is_first
            && (self.nouns[at].form == Form::Name
                || self.nouns[at].determiner != Determiner::Definite
                    && self.nouns[at].form == Form::Common))
            .then_some(at)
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
                .description(
                    &phrase,
                    &lemma,
                    noun.plural,
                    self.analysis.casing.is_fixed_role(&lemma),
                )
                .filter(|_| is_plain);
            if let Some(Referent {
                term: Some(term),
                text,
                noun: earlier,
                ..
            }) = found.cloned()
                && self.analysis.terms.get(term).key != phrase
                // In a text on tigers, "the tiger" is the kind, whichever one came up last.
                && (points_back || !self.is_title(&phrase))
                // "These clouds" says no more as "the molecular clouds", but does as "the clouds of Venus".
                && earlier.as_ref().is_none_or(|(_, name)| (name.contains(char::is_uppercase) && name.split(' ').count() <= 5) || self.analysis.needs_no_setting())
            {
                self.mention(&noun.whole(), term, Reference::Description);
                return Meaning::Resolved(
                    term,
                    earlier.map_or(text, |(_, name)| with_article(name)),
                );
            }
            // "The system" names nothing, while "the solar system" is at least worth a mention.
            if points_back || (needs_context(&lemma) && noun.core.len() == 1) {
                return Meaning::Lost;
            }
        }
        if is_bare
            && !noun.plural
            && is_unique(&lemma)
            && !self.analysis.casing.is_one_of_many(&lemma)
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
}

/// "the dust cloud", but "Crohn's disease".
fn with_article(name: String) -> String {
    let has_owner = name
        .split(' ')
        .next()
        .is_some_and(|first| first.ends_with("'s") || first.ends_with("’s"));
    if has_owner {
        name
    } else {
        format!("the {name}")
    }
}
