//! Signs in a statement's words that the parse, or a rule's reading of it, went wrong.
//!
//! Each sign is a factor. The factors are set by judgement, not fitted.

use kelm_parse::{Dep, Tag};

use crate::noun::{self, Noun};
use crate::statement::Statement;
use crate::tree::Tree;
use crate::word::Word;
use crate::{ArgumentKind, Construction, lexicon, qualifier};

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
pub(crate) fn of_wording<'t>(
    statement: &Statement<'t>,
    subject: &[Word<'t>],
    object: &[Word<'t>],
) -> f32 {
    let words = || subject.iter().chain(&statement.relation).chain(object);
    let is_symbol = |byte| matches!(byte, b'=' | b'\\' | b'|' | b'{' | b'}' | b'<' | b'>' | b'*');
    let is_quotation = noun::is_clause(statement.object.head);
    let size = words().count() - if is_quotation { object.len() } else { 0 };
    let length = 1.0 - 0.01 * size.saturating_sub(10).min(40) as f32;
    let verb = statement.anchor;
    length
        * of_argument(statement.subject, subject)
        * of_argument(statement.object, object)
        * of_subject(statement, subject)
        * of_object(statement, object)
        * product([
            (words().any(|word| word.text().bytes().any(is_symbol)), 0.5),
            (words().any(|word| word.dep() == Dep::Dep), 0.68),
            (statement.subject.head == statement.object.head, 0.1),
            (verb.is_verb() && verb.node().brackets > 0, 0.75),
            (is_reordered(statement), 0.72),
        ])
}

fn of_argument(noun: Noun<'_>, words: &[Word<'_>]) -> f32 {
    let (head, first_member) = (noun.head, noun.head.list_head());
    let is_function_word = |word: Word<'_>| {
        matches!(
            word.tag(),
            Tag::IN | Tag::CC | Tag::TO | Tag::SYM | Tag::XX | Tag::NFP
        ) || word.is(&["the", "an"])
            || word.text() == "a"
    };
    let is_clause = noun::is_clause(head);
    let is_unlike_its_list = head != first_member
        && (head.is_verb() != first_member.is_verb()
            || head.is_adjective() != first_member.is_adjective()
            || head.is_adverb());
    let opens_wrongly = words
        .first()
        .is_some_and(|word| word.is_wh() || word.is(&["of", "and", "or"]));
    product([
        (head.is_wh(), 0.2),
        (opens_wrongly && !is_clause, 0.4),
        (is_function_word(head) || head.tag() == Tag::POS, 0.3),
        (
            words.last().copied().is_some_and(is_function_word) && !is_clause,
            0.65,
        ),
        (is_unlike_its_list, 0.6),
        (noun.adjective.is_some(), 0.8),
        (head != first_member, 0.94),
    ])
}

fn of_subject<'t>(statement: &Statement<'t>, words: &[Word<'t>]) -> f32 {
    let (head, verb, kind) = (
        statement.subject.head,
        statement.anchor,
        statement.subject.kind(),
    );
    // "It is easy to see", "it seems that ..."
    let takes_infinitive = verb.has(Dep::Xcomp)
        && (verb.has(Dep::Acomp) || verb.has(Dep::Dobj) || verb.has(Dep::Attr));
    let is_dummy = head.lower() == "it"
        && (verb.is_be()
            || verb.has(Dep::Auxpass)
            || matches!(verb.lemma(), "seem" | "appear" | "take" | "turn"))
        && (verb.has(Dep::Ccomp) || takes_infinitive);
    let subjects = verb
        .dependents()
        .filter(|word| matches!(word.dep(), Dep::Nsubj | Dep::Nsubjpass));
    let is_own = verb.subject() == Some(head);
    let disagrees = |tensed: Word<'_>| match head.tag() {
        Tag::NNS => tensed.tag() == Tag::VBZ,
        Tag::NN | Tag::NNP => tensed.tag() == Tag::VBP && !head.has(Dep::Prep),
        _ => false,
    };
    // The start of a name that the parser gave to something else.
    let is_cut_off = |before: Word<'_>| {
        let is_nominal = before.is_noun() || before.is_adjective() || before.tag() == Tag::DT;
        is_nominal && before.dep() != Dep::Pobj && !lexicon::is_time(before)
    };
    let is_main = statement.construction == Construction::Main;
    product([
        (is_dummy, 0.5),
        (subjects.count() > 1, 0.68),
        (
            is_own && !head.has(Dep::Conj) && verb.tensed().is_some_and(disagrees),
            0.68,
        ),
        (is_own && is_main && verb.tensed().is_none(), 0.68),
        (is_own && head.follows_head() && !verb.has(Dep::Ccomp), 0.68),
        (
            is_own
                && is_main
                && words
                    .first()
                    .and_then(|first| first.previous())
                    .is_some_and(is_cut_off),
            0.68,
        ),
        (is_own && head.node().brackets != verb.node().brackets, 0.4),
        (kind == ArgumentKind::Property, 0.6),
        (kind == ArgumentKind::Clause, 0.85),
        (head.tag() == Tag::EX, 0.8),
    ])
}

fn of_object<'t>(statement: &Statement<'t>, words: &[Word<'t>]) -> f32 {
    let head = statement.object.head;
    let governor = head.list_head().head();
    let after_preposition = matches!(governor.dep(), Dep::Prep | Dep::Agent);
    let is_adverbial =
        words.len() == 1 && (head.is_adverb() || lexicon::is_adverbial_noun(head.lower()));
    // "at the time", "in this way"
    let is_vague = head.is(&[
        "time", "way", "manner", "point", "case", "sense", "extent", "context",
    ]) && head.last() == head;
    let lacks_partner = governor.lower() == "between" && !head.has(Dep::Conj) && !head.is_plural();
    let is_comparative =
        head.tag() == Tag::JJR || (head.is_adjective() && head.has_word(&["more", "less"]));
    let lacks_standard =
        is_comparative && !head.has_word(&["than"]) && !governor.has_word(&["than"]);
    product([
        (after_preposition && is_adverbial, 0.35),
        (after_preposition && is_vague, 0.65),
        (lacks_partner, 0.5),
        (lacks_standard, 0.68),
        (head.is_verb() && head.list_head().dep() == Dep::Dobj, 0.68),
        (head.node().brackets > statement.anchor.node().brackets, 0.6),
        (is_cut_short(statement, words), 0.68),
    ])
}

/// Whether the object stops in the middle of a phrase that nothing in the statement goes on with.
fn is_cut_short<'t>(statement: &Statement<'t>, object: &[Word<'t>]) -> bool {
    let head = statement.object.head;
    let Some(next) = object.last().and_then(|last| last.next()) else {
        return false;
    };
    let continues = next.is_noun()
        || next.is_adjective()
        || matches!(next.tag(), Tag::DT | Tag::CD | Tag::POS)
        || next.lower() == "of"
        || (statement.construction == Construction::Main
            && next.is_verb()
            && next.tensed() == Some(next));
    let is_accounted_for = |above: Word<'t>| {
        let is_second_object =
            matches!(above.dep(), Dep::Dobj | Dep::Attr) && above.first() == next;
        above == head || (statement.left_over.contains(&above) && !is_second_object)
    };
    continues
        && head.index > statement.anchor.index
        && !std::iter::once(next)
            .chain(next.ancestors())
            .any(is_accounted_for)
}

/// Whether a needed complement that the text has before the object must be read after it, where it
/// would seem to modify the object.
fn is_reordered(statement: &Statement<'_>) -> bool {
    let (verb, object) = (statement.anchor.index, statement.object.head.index);
    let is_displaced =
        |word: &Word<'_>| word.index > verb && (word.index < object || object < verb);
    let is_movable = |word: &Word<'_>| {
        let is_place = word.is(&["in", "at"]) && lexicon::is_time(statement.object.head);
        word.dep() == Dep::Agent || qualifier::is_temporal(*word) || is_place
    };
    statement
        .left_over
        .iter()
        .any(|word| is_displaced(word) && !is_movable(word) && qualifier::limits(*word))
}
