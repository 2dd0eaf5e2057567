//! Signs in a statement's words that the parse, or a rule's reading of it, went wrong.
//!
//! Each sign is a factor. The factors are set by judgement, not fitted.

use kelm_parse::{Dep, Tag};

use crate::statement::Statement;
use crate::tree::Tree;
use crate::word::Word;
use crate::{ArgumentKind, Construction};

fn product<const N: usize>(signs: [(bool, f32); N]) -> f32 {
    signs
        .iter()
        .filter(|(is_there, _)| *is_there)
        .map(|(_, factor)| factor)
        .product()
}

/// How far a sentence as a whole looks like well-parsed prose.
pub(crate) fn of_sentence(tree: &Tree<'_>) -> f32 {
    let has_verb = tree
        .words()
        .any(|word| word.is_root() && word.is_verb() && word.subject().is_some());
    let is_loose = |word: &Word<'_>| {
        word.dep() == Dep::Dep && !word.is_punctuation() && word.node().brackets == 0
    };
    let starts_in_lower_case = tree.word(0).text().starts_with(char::is_lowercase);
    let length = 1.0 - 0.002 * tree.len.saturating_sub(20).min(100) as f32;
    length
        * product([
            (tree.is_cut, 0.6),
            (!has_verb, 0.7),
            (starts_in_lower_case, 0.9),
            (tree.words().any(|word| is_loose(&word)), 0.85),
        ])
}

/// How far the compact words of a statement look like a well-formed fact.
pub(crate) fn of_wording(
    statement: &Statement<'_>,
    subject: &[Word<'_>],
    object: &[Word<'_>],
) -> f32 {
    let (subject_head, object_head) = (statement.subject.head, statement.object.head);
    let (subject_kind, object_kind) = (statement.subject.kind(), statement.object.kind());
    let verb = statement.anchor;
    let words = || subject.iter().chain(&statement.relation).chain(object);
    let is_symbol = |word: &Word<'_>| {
        word.text()
            .contains(['=', '\\', '|', '{', '}', '<', '>', '*'])
    };
    let is_dummy = subject_head.lower() == "it"
        && (verb.is_be()
            || verb.has(Dep::Auxpass)
            || matches!(verb.lemma(), "seem" | "appear" | "take" | "turn"))
        && (verb.has(Dep::Ccomp)
            || (verb.has(Dep::Xcomp)
                && !verb.has(Dep::Auxpass)
                && (verb.has(Dep::Acomp) || verb.has(Dep::Dobj))));
    let has_two_subjects = verb
        .dependents()
        .filter(|word| matches!(word.dep(), Dep::Nsubj | Dep::Nsubjpass))
        .count()
        > 1;
    let is_own_subject = verb.subject() == Some(subject_head);
    let disagrees = is_own_subject
        && !subject_head.has(Dep::Conj)
        && verb
            .tensed()
            .is_some_and(|tensed| match subject_head.tag() {
                Tag::NNS => tensed.tag() == Tag::VBZ,
                Tag::NN => tensed.tag() == Tag::VBP && !subject_head.has(Dep::Prep),
                _ => false,
            });
    let lacks_tense =
        statement.construction == Construction::Main && is_own_subject && verb.tensed().is_none();
    let is_function_word = |word: Word<'_>| {
        matches!(
            word.tag(),
            Tag::IN | Tag::CC | Tag::TO | Tag::POS | Tag::SYM | Tag::XX | Tag::NFP
        ) || word.is(&["the", "a", "an"])
    };
    let is_mismatched = |member: Word<'_>| {
        let first = member.list_head();
        member != first
            && (member.is_verb() != first.is_verb()
                || member.is_adjective() != first.is_adjective()
                || member.is_adverb())
    };
    let size = subject.len()
        + statement.relation.len()
        + if object_kind == ArgumentKind::Clause {
            0
        } else {
            object.len()
        };
    let length = 1.0 - 0.01 * size.saturating_sub(10).min(40) as f32;
    length
        * product([
            (words().any(is_symbol), 0.5),
            (words().any(|word| word.dep() == Dep::Dep), 0.7),
            (is_dummy, 0.5),
            (has_two_subjects, 0.7),
            (disagrees, 0.7),
            (lacks_tense, 0.8),
            (
                is_own_subject && subject_head.follows_head() && !verb.has(Dep::Ccomp),
                0.7,
            ),
            (subject_head.is_wh() || object_head.is_wh(), 0.2),
            (
                is_function_word(subject_head) || is_function_word(object_head),
                0.3,
            ),
            (subject_head == object_head, 0.1),
            (subject_kind == ArgumentKind::Property, 0.6),
            (subject_kind == ArgumentKind::Clause, 0.85),
            (subject_head.tag() == Tag::EX, 0.8),
            (
                is_mismatched(subject_head) || is_mismatched(object_head),
                0.6,
            ),
            (
                statement.object.adjective.is_some() || statement.subject.adjective.is_some(),
                0.8,
            ),
            (subject_head.dep() == Dep::Conj, 0.95),
            (object_head.dep() == Dep::Conj, 0.92),
        ])
}
