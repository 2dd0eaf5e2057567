//! Turns the triples of a sentence into statements that can be read without it.

use kelm_parse::{Dep, Pos, Tag, Token};
use svo_extract::{Construction, Qualifier, Triple};

use super::arguments::{End, Position};
use super::casing::is_false_plural;
use super::fragments::is_year;
use super::nouns::child;
use super::reading::Reading;
use super::spelling::joined;
use super::words::limits_time;
use crate::key::key;
use crate::{EntityKind, Modality, Reference, Statement, Wording};

/// The most tokens of a complement that is shown although the statement holds without it.
const MAX_OPTIONAL_TOKENS: usize = 12;

/// Longer words before "shows that" describe evidence, and are no speaker to cite.
const MAX_SPEAKER_TOKENS: usize = 6;

/// A triple on its way to being a statement: its terms, and the tokens that will be shown.
pub(super) struct Draft<'t> {
    pub triple: &'t Triple,
    pub subject: End,
    pub object: End,
    pub subject_tokens: Vec<Token<'t>>,
    pub relation_tokens: Vec<Token<'t>>,
    pub object_tokens: Vec<Token<'t>>,
    subject_text: String,
    object_text: String,
    pub qualifiers: Vec<(String, Vec<Token<'t>>)>,
}

impl<'t> Draft<'t> {
    /// The tokens of the arguments and qualifiers.
    fn complements(&self) -> impl Iterator<Item = Token<'t>> {
        let qualifiers = self.qualifiers.iter().flat_map(|(_, tokens)| tokens);
        self.subject_tokens
            .iter()
            .chain(&self.object_tokens)
            .chain(qualifiers)
            .copied()
    }

    /// Every token that will be shown, in the order of the sentence.
    pub fn tokens(&self) -> Vec<Token<'t>> {
        let mut tokens: Vec<_> = self
            .complements()
            .chain(self.relation_tokens.iter().copied())
            .collect();
        tokens.sort_unstable_by_key(|token| token.index());
        tokens.dedup();
        tokens
    }

    /// The phrase that goes straight on from the last word shown and hangs on one of them, up to
    /// its first punctuation.
    pub fn next_phrase(&self) -> Option<Vec<Token<'t>>> {
        let last = self
            .tokens()
            .pop()
            .filter(|last| !self.subject_tokens.contains(last))?;
        self.phrase_after(last)
    }

    fn phrase_after(&self, last: Token<'t>) -> Option<Vec<Token<'t>>> {
        let tokens = self.tokens();
        let next = last.doc().get(last.index() + 1)?;
        let top = std::iter::once(next)
            .chain(next.ancestors())
            .take_while(|top| top.left_edge() == next)
            .last()?;
        let goes_on = matches!(
            top.dep(),
            Dep::Prep | Dep::Agent | Dep::Npadvmod | Dep::Acl | Dep::Xcomp | Dep::Nummod
        ) && tokens.contains(&top.head());
        let whole = (next.index()..=top.right_edge().index()).map(|index| last.doc().token(index));
        let phrase: Vec<_> = whole
            .take_while(|token| token.pos() != Pos::Punct || token.tag() == Tag::HYPH)
            .collect();
        (goes_on
            && phrase.contains(&top)
            && (top.dep() != Dep::Prep
                || child(top, Dep::Pobj).is_none_or(|object| phrase.contains(&object))))
        .then_some(phrase)
    }

    /// Whether the relation has a word that the sentence only implies, such as an apposition's "is".
    pub fn has_implied_verb(&self) -> bool {
        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
        letters(&self.triple.relation.surface.text)
            > self
                .relation_tokens
                .iter()
                .map(|token| letters(token.text()))
                .sum()
    }

    /// The participle that stands for the verb, if the relation has no tense.
    pub fn bare_participle(&self) -> Option<Token<'t>> {
        let first = self
            .relation_tokens
            .iter()
            .copied()
            .find(|token| matches!(token.pos(), Pos::Verb | Pos::Aux))?;
        (matches!(first.tag(), Tag::VBN | Tag::VBG)
            && !first.is_root()
            && !(first.dep() == Dep::Conj
                && first.tag() == Tag::VBN
                && first.head().tag() == Tag::VBD)
            && !self.has_implied_verb())
        .then_some(first)
    }
}

impl<'a> Reading<'a, '_> {
    pub fn add_statements(&mut self, triples: &[Triple]) {
        let first = self.analysis.record.statements.len();
        for triple in triples {
            let Some(statement) = self.statement(triple) else {
                continue;
            };
            // An extractor may cut one clause in several ways. A further cut is worth an edge
            // only if it leads to a name or a number.
            let object = self.analysis.terms.get(statement.object);
            let leads_on = object.kind == EntityKind::Name
                || (object.kind == EntityKind::Value
                    && object.key.contains(|c: char| c.is_ascii_digit()));
            let statements = &mut self.analysis.record.statements;
            let repeats = |held: &Statement| {
                held.subject == statement.subject
                    && (held.object == statement.object
                        || (!leads_on && held.relation != statement.relation))
                    && held.wording.sentence() == statement.wording.sentence()
            };
            if !statements[first..].iter().any(repeats) {
                statements.push(statement);
            }
        }
    }

    fn statement(&mut self, triple: &Triple) -> Option<Statement> {
        let position = match triple.relation.normalised.as_str() {
            "be" => Position::Class,
            relation
                if relation.ends_with(" between")
                    && triple.object.compact.text.contains(" and ") =>
            {
                Position::Pair
            }
            _ => Position::Object,
        };
        let (subject, object) = (
            self.end(&triple.subject, Position::Subject),
            self.end(&triple.object, position),
        );
        let (subject, object) = (subject?, object?);
        let floor = self.analysis.min_confidence;
        let trust = self.trust(triple, &subject);
        if trust.is_nan() || trust < floor || triple.relation.normalised.is_empty() {
            return None;
        }
        let mut draft = Draft {
            subject_text: triple.subject.compact.text.clone(),
            object_text: triple.object.compact.text.clone(),
            subject_tokens: self.tokens_of(&triple.subject.compact),
            relation_tokens: self.tokens_of(&triple.relation.surface),
            object_tokens: self.tokens_of(&triple.object.compact),
            qualifiers: triple
                .qualifiers
                .iter()
                .filter_map(|qualifier| self.shown(qualifier))
                .collect(),
            triple,
            subject,
            object,
        };
        self.keep_lists_whole(&mut draft);
        self.run_to_a_pause(&mut draft);
        let confidence = (trust * self.soundness(&draft) * 1000.0).round() / 1000.0;
        if confidence < floor {
            return None;
        }
        for end in [&draft.subject, &draft.object]
            .into_iter()
            .filter(|end| end.is_long)
        {
            self.mention(&end.tokens, end.term, Reference::Name);
        }
        let marks = &triple.modality;
        let modality = Modality {
            negated: marks.negated,
            hedged: marks.hedged,
            conditional: marks.conditional,
            reported: marks.reported,
        };
        let speaker = marks
            .source
            .as_ref()
            .map(|phrase| (phrase, self.tokens_of(phrase)));
        let speaker = speaker
            .filter(|(_, tokens)| {
                tokens.len() <= MAX_SPEAKER_TOKENS
                    && !self.leans(tokens)
                    && !tokens
                        .iter()
                        .any(|token| matches!(token.lower(), "we" | "i" | "you"))
            })
            .map(|(phrase, tokens)| self.reword(&phrase.text, &tokens, None));
        let mut wording = self.wording(&draft);
        let names_source = wording.lead.starts_with("according to");
        wording.show(
            Modality {
                reported: modality.reported && !names_source,
                ..modality
            },
            speaker.as_deref(),
        );

        let names_an_end = |token: &Token<'_>| {
            [&draft.subject, &draft.object]
                .iter()
                .any(|end| end.tokens.contains(&token.index()))
        };
        let detail = draft.complements().filter(|token| {
            !names_an_end(token) && token.pos() != Pos::Punct && token.tag() != Tag::POS
        });
        let detail = detail
            .map(Token::lower)
            .filter(|word| !matches!(*word, "the" | "a" | "an" | "no" | "any"));
        let has = |test: fn(&Token<'_>) -> bool| draft.relation_tokens.iter().any(test);
        Some(Statement {
            sentence: self.analysis.record.sentences.len() as u32 - 1,
            subject: draft.subject.term,
            relation: self.relation(&draft),
            object: draft.object.term,
            detail: speaker
                .iter()
                .map(String::as_str)
                .chain(detail)
                .collect::<Vec<_>>()
                .join(" "),
            past: has(|token| token.tag() == Tag::VBD) && !has(|token| token.dep() == Dep::Auxpass),
            resolved: draft
                .tokens()
                .iter()
                .any(|token| self.resolved_term(token.index()).is_some()),
            confidence,
            modality,
            wording,
        })
    }

    /// The extractor's confidence. The tagger takes names such as "Ceres" for plurals, and the
    /// extractor then doubts "Ceres has"; the document knows better.
    fn trust(&self, triple: &Triple, subject: &End) -> f32 {
        let is_name = self.analysis.terms.get(subject.term).kind == EntityKind::Name;
        let is_misread = is_name
            && self
                .parse
                .get(triple.subject.head)
                .is_some_and(is_false_plural);
        let confidence = triple.confidence.clamp(0.0, 1.0);
        if is_misread
            && triple.construction == Construction::Main
            && confidence >= 0.9 * Triple::RELIABLE
        {
            confidence.max(Triple::RELIABLE)
        } else {
            confidence
        }
    }

    /// Shows a member of a list with the whole list, where that is plain. "Consists mainly of
    /// hydrogen" is false if the text goes on "and helium", and so is "lies between Mars".
    fn keep_lists_whole<'t>(&self, draft: &mut Draft<'t>) {
        let list_of = |head: usize, tokens: &[Token<'t>], others: [&[Token<'t>]; 2]| {
            let head = *tokens.iter().find(|token| token.index() == head)?;
            let first = std::iter::once(head)
                .chain(head.ancestors())
                .find(|token| token.dep() != Dep::Conj)?;
            let last = std::iter::successors(Some(first), |&member| child(member, Dep::Conj))
                .last()
                .filter(|&last| last != first)?;
            let end = if last == head {
                tokens.last()?.index()
            } else {
                // A clause after a comma only describes the last member.
                let mut after = last.index()..last.right_edge().index();
                after
                    .find(|&index| last.doc().token(index + 1).text() == ",")
                    .unwrap_or(after.end)
            };
            let list: Vec<_> = (first.left_edge().index()..=end)
                .map(|index| head.doc().token(index))
                .collect();
            let is_foreign = |token: &Token<'_>| {
                matches!(
                    token.lower(),
                    "but" | "not" | "nor" | "therefore" | "thus" | "hence" | "(" | ";" | ":"
                ) || matches!(token.dep(), Dep::Relcl | Dep::Appos)
                    || others.iter().any(|tokens| tokens.contains(token))
            };
            let is_plain = list.iter().any(|token| token.tag() == Tag::CC)
                && list.len() <= 2 * MAX_OPTIONAL_TOKENS
                && !list.iter().any(is_foreign)
                && tokens.iter().all(|token| list.contains(token));
            (is_plain && !self.leans(&list))
                .then(|| (joined(&list).trim_end_matches(',').to_owned(), list))
        };
        // After "not", a list may be denied as a whole or member by member; the extractor decides.
        if let Some(list) = list_of(
            draft.triple.object.head,
            &draft.object_tokens,
            [&draft.subject_tokens, &draft.relation_tokens],
        )
        .filter(|_| !draft.triple.modality.negated && !draft.has_implied_verb())
        {
            (draft.object_text, draft.object_tokens) = list;
        }
        if let Some(list) = list_of(
            draft.triple.subject.head,
            &draft.subject_tokens,
            [&draft.object_tokens, &draft.relation_tokens],
        )
        .filter(|_| {
            draft.triple.construction != Construction::Apposition && !draft.has_implied_verb()
        }) {
            (draft.subject_text, draft.subject_tokens) = list;
        }
        let listed = [draft.subject_tokens.as_slice(), &draft.object_tokens].concat();
        draft
            .qualifiers
            .retain(|(_, tokens)| !tokens.iter().any(|token| listed.contains(token)));
        // The extractor splits "the second and fifth episodes", which the entity does not.
        if let (Some(first), Some(last)) = (draft.object_tokens.first(), draft.object_tokens.last())
            && let Some(&head) = draft
                .object_tokens
                .iter()
                .find(|token| token.index() == draft.triple.object.head)
            && head.children().any(|modifier| {
                modifier.index() < head.index() && child(modifier, Dep::Conj).is_some()
            })
            && !draft.triple.modality.negated
            && !draft.has_implied_verb()
        {
            let start = head.left_edge().index().min(first.index());
            let whole: Vec<_> = (start..=last.index())
                .map(|index| head.doc().token(index))
                .collect();
            if whole
                .iter()
                .all(|token| token.text() != "(" && !draft.relation_tokens.contains(token))
            {
                (draft.object_text, draft.object_tokens) = (joined(&whole), whole);
            }
        }
        // "The constellation Cetus" says that Cetus is a constellation.
        if let [article, noun] = draft.object_tokens[..]
            && draft.triple.construction == Construction::Apposition
            && draft.qualifiers.is_empty()
            && article.lower() == "the"
            && noun.pos() == Pos::Noun
        {
            let article = match noun.tag() {
                Tag::NNS => "",
                _ if noun.lower().starts_with(['a', 'e', 'i', 'o']) => "an ",
                _ => "a ",
            };
            (draft.object_text, draft.object_tokens) =
                (format!("{article}{}", noun.text()), vec![noun]);
        }
    }

    /// Adds the phrases that follow the last word shown with no pause: "is Latin | for heat".
    fn run_to_a_pause(&self, draft: &mut Draft<'_>) {
        // First the rest of the object, lest a later phrase jump it: "won the Prize | in Physics".
        if let Some(phrase) = draft
            .object_tokens
            .last()
            .and_then(|&last| draft.phrase_after(last))
            && phrase.len() <= MAX_OPTIONAL_TOKENS
            && !self.leans(&phrase)
            && !draft.tokens().iter().any(|shown| phrase.contains(shown))
        {
            draft.qualifiers.insert(0, (joined(&phrase), phrase));
        }
        while let Some(phrase) = draft
            .next_phrase()
            .filter(|phrase| phrase.len() <= MAX_OPTIONAL_TOKENS && !self.leans(phrase))
        {
            draft.qualifiers.push((joined(&phrase), phrase));
        }
    }

    /// A qualifier with its tokens, if the statement needs it or gains by it.
    fn shown(&self, qualifier: &Qualifier) -> Option<(String, Vec<Token<'a>>)> {
        let tokens = self.tokens_of(&qualifier.phrase);
        let (first, last) = (*tokens.first()?, *tokens.last()?);
        // These tie the clause to its neighbours, and it is true without them.
        let is_link = matches!(
            last.lower(),
            "later" | "earlier" | "then" | "thus" | "afterwards" | "again"
        ) || matches!(first.lower(), "although" | "though" | "whereas");
        let is_opener = first.index() < self.sentence.root().index()
            && tokens.iter().all(|token| {
                matches!(
                    token.pos(),
                    Pos::Adv | Pos::Sconj | Pos::Det | Pos::Adj | Pos::Punct
                )
            })
            && self
                .parse
                .get(last.index() + 1)
                .is_some_and(|next| !matches!(next.pos(), Pos::Verb | Pos::Aux | Pos::Adj));
        let is_link = is_link || (is_opener && !limits_time(last.lower()));
        let is_useful = || {
            matches!(first.dep(), Dep::Prep | Dep::Agent)
                && !matches!(first.lower(), "despite" | "unlike" | "like" | "with" | "as")
                && tokens.len() <= MAX_OPTIONAL_TOKENS
                && !self.leans(&tokens)
        };
        (!is_link && (qualifier.essential || is_useful()))
            .then(|| (qualifier.phrase.text.clone(), tokens))
    }

    /// The statement's words, each qualifier standing where the sentence has it.
    fn wording(&self, draft: &Draft<'_>) -> Wording {
        let triple = draft.triple;
        let start = |tokens: &[Token<'_>]| tokens.first().map_or(0, |token| token.index());
        let (subject, verb, object) = (
            start(&draft.subject_tokens),
            start(&draft.relation_tokens),
            start(&draft.object_tokens),
        );
        let is_in_order = subject < verb && verb < object && !draft.has_implied_verb();
        let named = Some(draft.subject.term);
        let mut lead = Vec::new();
        let mut middle = draft.relation_tokens.clone();
        let mut tail = vec![self.reword(&draft.object_text, &draft.object_tokens, named)];
        for (text, tokens) in &draft.qualifiers {
            match start(tokens) {
                at if at < subject => lead.push(self.reword(text, tokens, named) + ","),
                at if at < object && is_in_order && (at > verb || tokens.len() == 1) => {
                    middle.extend(tokens)
                }
                _ => tail.push(self.reword(text, tokens, named)),
            }
        }
        let mut relation = match middle.len() > draft.relation_tokens.len() {
            true => {
                middle.sort_unstable_by_key(|token| token.index());
                middle.dedup();
                self.reword(&joined(&middle), &middle, named)
            }
            false => self.reword(&triple.relation.surface.text, &middle, named),
        };
        if draft.bare_participle().is_some() {
            relation.insert_str(0, self.auxiliary(draft));
        }
        // "The astronomer Olbers found it" tells what he was.
        if let Some(rest) = relation.strip_prefix("is")
            && triple.construction == Construction::Apposition
            && self.analysis.terms.is_person(draft.subject.term)
            && self.is_past()
        {
            relation = format!("was{rest}");
        }

        Wording {
            lead: lead.join(" "),
            subject: self.reword(&draft.subject_text, &draft.subject_tokens, None),
            relation,
            object: tail.join(" "),
        }
    }

    /// Whether the sentence's main verb is in the past tense.
    fn is_past(&self) -> bool {
        let root = self.sentence.root();
        std::iter::once(root)
            .chain(child(root, Dep::Auxpass))
            .any(|verb| verb.tag() == Tag::VBD)
    }

    /// The form of "be" that turns "discovered in 1801" into a clause.
    fn auxiliary(&self, draft: &Draft<'_>) -> &'static str {
        let is_past = draft.tokens().into_iter().any(is_year) || self.is_past();
        match (
            is_past,
            self.noun_at(draft.triple.subject.head)
                .is_some_and(|at| self.nouns[at].plural),
        ) {
            (false, false) => "is ",
            (false, true) => "are ",
            (true, false) => "was ",
            (true, true) => "were ",
        }
    }

    /// The normalised relation, with names for the pronouns in it: "discover ceres in".
    fn relation(&self, draft: &Draft<'_>) -> String {
        let name_of = |word: &str| {
            let pronoun = draft
                .relation_tokens
                .iter()
                .find(|token| token.tag() == Tag::PRP && token.lower() == word)?;
            Some(key(&self.replacement_at(pronoun.index())?.1, false))
        };
        let words = draft.triple.relation.normalised.split(' ');
        words
            .map(|word| name_of(word).unwrap_or_else(|| word.to_owned()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
