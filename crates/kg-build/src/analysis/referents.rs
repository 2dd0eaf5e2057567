//! What a sentence leaves behind for later pronouns and descriptions.

use kelm_parse::{Dep, EntityKind as Label, Pos, Token};

use super::discourse::{Gender, Referent, Role};
use super::nouns::{Determiner, Form, child};
use super::reading::{Meaning, Reading};
use crate::EntityKind;
use crate::key::key;

impl Reading<'_, '_> {
    /// The noun as a later pronoun or description may take it up.
    pub fn referent(&mut self, at: usize) -> Option<Referent> {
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
                referent.noun = (noun.form == Form::Common).then(Default::default);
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
                // An unresolved "the crater" introduces no crater that a later one could mean.
                let is_vague = noun.determiner == Determiner::Definite
                    && noun.core.len() == 1
                    && !self.is_completed(&noun);
                referent.noun = Some((
                    if is_vague {
                        String::new()
                    } else {
                        self.singular(head).to_lowercase()
                    },
                    self.common_name(&noun, &everything, false),
                ));
                // "No planet" is nothing to point at, and a clause would be lost from the name.
                let is_negative = self.parse.token(noun.start).lower() == "no";
                let is_cut = head.children().any(|child| {
                    child.index() >= noun.core.end
                        && matches!(child.dep(), Dep::Relcl | Dep::Acl | Dep::Prep)
                });
                let is_owned = noun
                    .possessor
                    .is_some_and(|owner| self.term_of_name(self.parse.token(owner)).is_none());
                if role != Role::Aside
                    && !is_owned
                    && !is_negative
                    && !is_cut
                    && (!is_vague || self.is_self_evident(&noun))
                    && !self.is_lost_within(&noun.whole())
                {
                    (referent.term, referent.text) = (
                        Some(self.common_term(at, &everything)),
                        self.spell(noun.whole(), None),
                    );
                }
            }
        }
        // In "the brightness of a comet depends on its distance", either noun may be meant.
        let owner = head.head().head();
        if head.dep() == Dep::Pobj
            && head.head().lower() == "of"
            && matches!(Role::of(owner), Role::MainSubject | Role::Subject)
            && self
                .noun_at(owner.index())
                .is_some_and(|at| self.nouns[at].form == Form::Common)
        {
            referent.role = Role::Object;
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
    pub fn learn_part(&mut self, at: usize, referent: &Referent) {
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
        if let Some((lemma, _)) = referent.noun.as_ref().filter(|_| {
            owner.is_some()
                && referent.term.is_some()
                && noun.core.start == noun.head
                && !noun.plural
        }) && self.analysis.discourse.is_topic(owner)
        {
            self.analysis
                .discourse
                .add_part(lemma.clone(), referent.clone());
        }
    }

    /// Learns what a name is from "Ceres is a planet", "Ceres, a planet" and "the planet Ceres".
    pub fn learn_class(&mut self, at: usize) {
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
            // An agency is "the" something, or an acronym in brackets after that.
            if head.entity() == Some(Label::Org)
                && noun.start == noun.core.start
                && head.dep() != Dep::Appos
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
