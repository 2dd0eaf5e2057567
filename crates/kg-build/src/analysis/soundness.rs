//! How well a statement stands without its sentence and its document.
//!
//! An extractor judges whether it read the grammar right. A graph also needs the words to mean
//! the same when they are taken out. Each sign of trouble is a factor, set by judgement.

use kelm_parse::{Dep, EntityKind as Label, Pos, Tag, Token};
use svo_extract::{ArgumentKind, Construction};

use super::Analysis;
use super::dangling::{dangles, is_out_of_context};
use super::fragments::{
    compares_with_nothing, has_loose_end, has_lost_its_frame, has_lost_its_opening,
    is_cut_from_its_phrase, is_garbled, is_spliced, is_year,
};
use super::nouns::{Determiner, Form, Noun, child};
use super::reading::{Meaning, Reading};
use super::statements::Draft;
use super::words::{is_about_a_word, looks_back, needs_context};
use crate::EntityKind;

/// The factor of a sign that alone puts a statement below the default threshold.
const UNSOUND: f32 = 0.6;

/// The factor of a sign that only a confident reading survives.
const DOUBTFUL: f32 = 0.8;

impl Reading<'_, '_> {
    /// The product of the factors of all signs that a statement shows.
    pub fn soundness(&self, draft: &Draft<'_>) -> f32 {
        let (triple, tokens) = (draft.triple, draft.tokens());
        let is_named = self.analysis.terms.get(draft.subject.term).kind == EntityKind::Name;
        let is_main = triple.construction == Construction::Main;
        let participle = draft.bare_participle();
        let unsound = [
            self.leans(&tokens),
            !self.analysis.needs_no_setting() && self.lacks_setting(draft, &tokens),
            self.analysis.terms.get(draft.subject.term).kind == EntityKind::Value,
            self.loses_a_limit(draft, &tokens),
            has_lost_its_frame(draft, &tokens),
            has_loose_end(draft, &tokens),
            is_spliced(draft, &tokens),
            dangles(draft, &tokens),
            !self.analysis.needs_no_setting() && is_out_of_context(draft, &tokens),
            // "Has as many as 500" counts something that was named before.
            self.parse.get(triple.object.head).is_some_and(|object| {
                object.tag() == Tag::CD
                    && object.dep() == Dep::Dobj
                    && object.head().lemma() == "have"
                    && child(object, Dep::Prep).is_none()
            }),
            // What is said is a statement of its own, marked as reported.
            triple.object.kind == ArgumentKind::Clause
                && draft
                    .object_tokens
                    .iter()
                    .any(|token| matches!(token.dep(), Dep::Nsubj | Dep::Nsubjpass | Dep::Expl)),
            participle
                .is_some_and(|verb| verb.tag() == Tag::VBG || verb.dep() == Dep::Conj || !is_named),
            !draft.has_implied_verb()
                && !draft
                    .relation_tokens
                    .iter()
                    .any(|token| matches!(token.pos(), Pos::Verb | Pos::Aux))
                && !draft.relation_tokens.is_empty()
                && self.sentence.token_range().len() > 12,
            !self.analysis.needs_no_setting() && compares_with_nothing(draft, &tokens),
            is_cut_from_its_phrase(draft, &tokens),
            is_garbled(draft, &tokens),
            has_lost_its_opening(draft, &tokens),
            // "The name Elektron" says too little about Elektron.
            triple.construction == Construction::Apposition
                && matches!(draft.object_tokens[..], [noun] | [_, noun] if needs_context(noun.lemma())),
            !self.analysis.needs_no_setting()
                && self
                    .sentence
                    .text()
                    .split(' ')
                    .next()
                    .is_some_and(|first| first.chars().all(char::is_lowercase)),
        ];
        let doubtful = [
            !is_main && !is_named,
            !is_main && self.sentence.token_range().len() > 40,
            triple.confidence < 0.875 && self.sentence.token_range().len() > 18,
            draft.next_phrase().is_some(),
            self.sentence.text().contains(['^', '\\', '=']),
            draft.relation_tokens.len() > 7,
            tokens.len() > 28,
            draft
                .qualifiers
                .iter()
                .any(|(_, tokens)| tokens.iter().any(|token| token.dep() == Dep::Advcl)),
        ];
        let count = |signs: &[bool]| signs.iter().filter(|&&sign| sign).count() as i32;
        UNSOUND.powi(count(&unsound)) * DOUBTFUL.powi(count(&doubtful))
    }

    fn nouns_among<'s>(
        &'s self,
        tokens: &'s [Token<'_>],
    ) -> impl Iterator<Item = (&'s Noun, &'s Meaning)> {
        let nouns = tokens.iter().filter_map(|token| {
            self.noun_at(token.index())
                .filter(|&at| self.nouns[at].head == token.index())
        });
        nouns.map(|at| (&self.nouns[at], &self.meanings[at]))
    }

    /// Whether these words point at something outside themselves.
    pub fn leans(&self, tokens: &[Token<'_>]) -> bool {
        let points = |token: &Token<'_>| match token.lower() {
            "this" | "these" | "those" | "here" | "there" | "then" => {
                !matches!(token.dep(), Dep::Det | Dep::Expl)
            }
            "figure" | "fig" | "fig." | "table" => {
                let next = self.parse.get(token.index() + 1);
                next.is_some_and(|next| next.tag() == Tag::CD)
            }
            "plotted" | "pictured" => token.tag() == Tag::VBN,
            "follows" => token.children().any(|word| word.lower() == "as"),
            "above" | "below" | "before" | "elsewhere" | "otherwise" => {
                token.pos() == Pos::Adv && token.children().next().is_none()
            }
            "one" | "ones" | "others" | "latter" | "former" | "so" | "either" | "both" => {
                matches!(
                    token.dep(),
                    Dep::Pobj | Dep::Dobj | Dep::Nsubj | Dep::Nsubjpass
                ) && child(*token, Dep::Prep).is_none()
            }
            _ => false,
        };
        let is_vague = |(noun, meaning): (&Noun, &Meaning)| match meaning {
            Meaning::Lost => true,
            Meaning::Literal => {
                noun.determiner == Determiner::Definite && !self.is_told_apart(noun, tokens)
            }
            Meaning::Resolved(term, text) => {
                text.starts_with("the ")
                    && !text.contains(char::is_uppercase)
                    && self.analysis.terms.title != Some(*term)
                    && !self.analysis.needs_no_setting()
                    && self.analysis.terms.get(*term).kind != EntityKind::Name
            }
            _ => false,
        };
        tokens.iter().any(points) || self.nouns_among(tokens).any(is_vague)
    }

    /// Whether the words shown say which one a noun with "the" is.
    fn is_told_apart(&self, noun: &Noun, tokens: &[Token<'_>]) -> bool {
        let head = self.parse.token(noun.head);
        let completes = |part: Token<'_>| {
            part.index() > noun.head
                && matches!(part.dep(), Dep::Prep | Dep::Relcl | Dep::Acl | Dep::Appos)
                && part.tag() != Tag::PRP
                && tokens.contains(&part)
        };
        let modifiers = || (noun.start..noun.head).map(|index| self.parse.token(index));
        let compares = |word: Token<'_>| {
            matches!(word.tag(), Tag::JJR | Tag::RBR | Tag::CD)
                || word.entity() == Some(Label::Ordinal)
                || looks_back(word.lower())
                || (word.lower() == "new" && needs_context(head.lemma()))
        };
        // "The main sequence" and "the night sky" are set terms, but as a subject such a phrase
        // more often picks up something from before, as it does in a story.
        let owner = if head.dep() == Dep::Pobj && head.head().lower() == "of" {
            head.head().head()
        } else {
            head
        };
        let is_subject = matches!(owner.dep(), Dep::Nsubj | Dep::Nsubjpass);
        let is_story = tokens.iter().any(|token| token.tag() == Tag::VBD) && !noun.plural;

        let is_set_term = noun.core.start < noun.head
            && !modifiers().any(compares)
            && (!(is_subject || is_story) || modifiers().any(|word| word.dep() == Dep::Compound));
        !tokens.iter().any(|token| token.index() == noun.start)
            || head.children().any(completes)
            || modifiers()
                .chain([head])
                .any(|word| self.finder.is_proper(word.index()))
            || matches!(head.entity(), Some(Label::Date | Label::Time))
            || (is_set_term && !needs_context(self.singular(head)))
            || (noun.core.len() == 2
                && needs_context(self.singular(head))
                && !modifiers().any(compares)
                && self
                    .analysis
                    .casing
                    .is_set_phrase(self.parse.token(noun.core.start).lower(), head.lower()))
            || self.is_self_evident(noun)
    }

    /// Whether "the" needs no explanation here: the document opens with it, is about it, or
    /// always says it so.
    pub fn is_self_evident(&self, noun: &Noun) -> bool {
        let head = self.parse.token(noun.head);
        let is_attribute = matches!(head.dep(), Dep::Attr | Dep::Appos);
        // In a text on hawks, "the male" is a hawk, which the words alone do not tell.
        let is_part = !self.analysis.is_short
            && self.analysis.casing.is_about_title()
            && matches!(head.dep(), Dep::Nsubj | Dep::Nsubjpass);
        (self.analysis.needs_no_setting()
            && !is_attribute
            && !is_part
            && !needs_context(head.lemma()))
            || self.is_role(head)
            || self.is_topic(noun)
    }

    /// In a document about something with a name, a constant "the planet" stands for a name.
    fn is_role(&self, head: Token<'_>) -> bool {
        let Analysis {
            discourse, casing, ..
        } = &*self.analysis;
        let has_subject = casing.is_about_title()
            || discourse
                .topic
                .as_ref()
                .is_some_and(|topic| topic.mentioned);
        !has_subject && casing.is_fixed_role(head.lower())
    }

    /// After "A lake is ...", "the lake" is some lake; after "The lion is ...", it is the kind.
    fn is_topic(&self, noun: &Noun) -> bool {
        let is_one = noun.determiner == Determiner::Definite && !noun.plural;
        !(is_one && self.analysis.casing.counts_title)
            && self.is_title(&self.spell(noun.core.start..noun.head + 1, Some(noun.head)))
    }

    /// Whether a statement is about some case that it does not name: "attempts have been made".
    fn lacks_setting(&self, draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
        let is_anchor = |(noun, meaning): (&Noun, &Meaning)| match meaning {
            Meaning::Name(_) => true,
            Meaning::Resolved(term, text) => {
                text.contains(char::is_uppercase) || self.analysis.terms.title == Some(*term)
            }
            Meaning::Literal => self.is_topic(noun) || self.is_role(self.parse.token(noun.head)),
            _ => false,
        };
        if self.nouns_among(&draft.subject_tokens).any(is_anchor) {
            return false;
        }
        let names_title = |(_, meaning): (&Noun, &Meaning)| matches!(meaning, Meaning::Name(term) | Meaning::Resolved(term, _) if self.analysis.terms.title == Some(*term));
        let Some((at, noun)) = self
            .noun_at(draft.triple.subject.head)
            .map(|at| (at, &self.nouns[at]))
            .filter(|(_, noun)| noun.form != Form::Name)
        else {
            let is_action = self
                .parse
                .get(draft.triple.subject.head)
                .is_some_and(|head| head.tag() == Tag::VBG);
            return !(is_action && self.nouns_among(tokens).any(is_anchor));
        };
        let head = self.parse.token(noun.head);
        let is_vague = needs_context(&self.singular(head).to_lowercase())
            && (draft.subject_tokens.last() == Some(&head)
                || !self.nouns_among(tokens).any(is_anchor));
        let is_some = draft
            .subject_tokens
            .iter()
            .any(|word| matches!(word.lower(), "each" | "one" | "multiple"));
        // A general truth is in the simple present, and needs no name.
        let verbs = draft
            .relation_tokens
            .iter()
            .filter(|token| matches!(token.pos(), Pos::Verb | Pos::Aux));
        let is_general =
            verbs.clone().next().is_some_and(|verb| {
                matches!(verb.tag(), Tag::VBZ | Tag::VBP) || verb.lower() == "can"
            }) && !verbs
                .clone()
                .any(|verb| verb.lemma() == "have" && verb.dep() == Dep::Aux)
                && draft.triple.construction == Construction::Main;
        // "A joint inquiry was launched by ESA" and "instruments were built there" belong to a story.

        let is_new = noun.determiner == Determiner::Indefinite
            || matches!(&self.meanings[at], Meaning::Resolved(_, text) if text.starts_with("a ") || text.starts_with("an "));

        let is_episode = !is_general
            && (is_new
                || (noun.plural
                    && noun.determiner != Determiner::Definite
                    && !tokens.iter().copied().any(is_year)))
            && !self.nouns_among(tokens).any(names_title);
        // "Many species" and "the software" are those of the document's subject.
        let is_of_topic = (noun.determiner == Determiner::Definite
            && draft.subject_tokens.last() == Some(&head))
            || (noun.determiner == Determiner::Other && noun.core.len() == 1);
        let is_loose_word = is_about_a_word(head.lemma())
            && draft.subject_tokens.last() == Some(&head)
            && noun.possessor.is_none();
        let is_adrift = is_loose_word || is_of_topic && !self.nouns_among(tokens).any(is_anchor);
        is_vague
            || is_some
            || is_episode
            || is_adrift
            || !(is_general || self.nouns_among(tokens).any(is_anchor))
    }

    /// Whether the subject has lost words that say which ones are meant, or the rest of its list.
    fn loses_a_limit(&self, draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
        let Some(noun) = self
            .noun_at(draft.triple.subject.head)
            .map(|at| &self.nouns[at])
            .filter(|noun| noun.form == Form::Common)
        else {
            return false;
        };
        let head = self.parse.token(noun.head);
        let follows_directly = |part: Token<'_>| {
            part.left_edge()
                .index()
                .checked_sub(1)
                .is_some_and(|before| {
                    self.parse.token(before).pos() != Pos::Punct
                        && part.left_edge().pos() != Pos::Punct
                })
        };
        let limits = |part: Token<'_>| {
            part.index() > noun.head
                && matches!(part.dep(), Dep::Prep | Dep::Acl | Dep::Relcl)
                && follows_directly(part)
                && !tokens.contains(&part)
        };
        let is_in_list = (head.dep() == Dep::Conj && !tokens.contains(&head.head()))
            || child(head, Dep::Conj).is_some_and(|next| !tokens.contains(&next));
        head.children().any(limits)
            || (is_in_list && !noun.plural && !self.analysis.needs_no_setting())
    }
}
