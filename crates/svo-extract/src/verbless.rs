//! Facts that a noun phrase states without a verb: appositions, examples and possessives.

use kelm_parse::{Dep, Tag};

use crate::noun::{self, Noun};
use crate::statement::Statement;
use crate::tree::{Implied, Tree};
use crate::word::Word;
use crate::{ArgumentKind, Construction, lexicon, list};

pub(crate) fn verbless<'t>(tree: &'t Tree<'t>) -> Vec<Statement<'t>> {
    let mut statements = Vec::new();
    for word in tree.words() {
        match word.dep() {
            Dep::Appos => statements.extend(apposition(word)),
            Dep::Poss => statements.extend(possessive(word)),
            Dep::Prep if noun::gives_examples(word) => statements.extend(examples(word)),
            _ => {}
        }
    }
    statements
}

fn equation<'t>(
    thing: Noun<'t>,
    class: Noun<'t>,
    anchor: Word<'t>,
    confidence: f32,
) -> Statement<'t> {
    let be = if thing.head.is_plural() || thing.is_whole_list {
        Implied::Are
    } else {
        Implied::Is
    };
    Statement {
        construction: Construction::Apposition,
        confidence,
        ..Statement::new(thing, vec![anchor.tree.implied(be)], class, anchor)
    }
}

/// "Titan, a moon of Saturn", "its largest moon, Titan", "the moon Titan", "Titan (a moon)"
fn apposition(second: Word<'_>) -> Vec<Statement<'_>> {
    let first = second.head();
    let earlier = Noun::new(first).before(second);
    let are_things = earlier.kind() == ArgumentKind::Noun && first.is_noun() && second.is_noun();
    if !are_things || noun::continues_name(second) || Noun::new(second).kind() != ArgumentKind::Noun
    {
        return Vec::new();
    }
    let is_introduced = |noun: Word<'_>| noun.has(Dep::Det) || noun.has(Dep::Poss);
    // After "A of B", the parser has to guess which noun is renamed.
    let is_ambiguous = first.dep() == Dep::Pobj && first.head().head().is_noun();
    let confidence = match (first.is_name(), second.is_name()) {
        (false, true) if !second.is_set_off() && is_introduced(first) => 0.8,
        _ if !second.is_set_off() => 0.0,
        (true, false) if is_introduced(second) => 0.9,
        (false, true) if is_introduced(first) && !second.is_bracketed() => 0.85,
        (true, false) | (false, true) if !second.is_bracketed() => 0.62,
        (false, false) if is_introduced(second) && first.is_plural() == second.is_plural() => 0.65,
        (true, true) if is_introduced(second) && !second.is_bracketed() => 0.6,
        _ => 0.3,
    } * if is_ambiguous && second.is_set_off() {
        0.8
    } else {
        1.0
    };
    let names_second = second.is_name() && !first.is_name();
    let members = match names_second && first.is_plural() {
        true => vec![Noun::whole_list(second)],
        false if second.is_set_off() => list::distribute(second),
        false => vec![Noun::new(second)],
    };
    let statement = |later| match names_second {
        true => equation(later, earlier, second, confidence),
        false => equation(earlier, later, second, confidence),
    };
    members.into_iter().map(statement).collect()
}

/// "moons such as Io and Europa" says that moons include each of them.
fn examples(preposition: Word<'_>) -> Vec<Statement<'_>> {
    let class = preposition.head();
    let Some(first) = preposition
        .child(&[Dep::Pobj])
        .filter(|_| class.is_plural())
    else {
        return Vec::new();
    };
    let relation = crate::preposition::split(preposition)
        .map(|(words, _)| words)
        .unwrap_or_default();
    let statement = |example| Statement {
        construction: Construction::Apposition,
        confidence: if preposition.lower() == "including" {
            0.6
        } else {
            0.38
        },
        ..Statement::new(
            Noun::new(class).before(preposition),
            relation.clone(),
            example,
            preposition,
        )
    };
    list::distribute(first).into_iter().map(statement).collect()
}

/// "Saturn's rings" says that Saturn has rings.
fn possessive(owner: Word<'_>) -> Option<Statement<'_>> {
    let owned = owner.head();
    if !owner.is_name()
        || lexicon::is_time(owner)
        || !owned.is_common_noun()
        || owner.tag() == Tag::PRPS
    {
        return None;
    }
    let have = if owner.is_plural() {
        Implied::Have
    } else {
        Implied::Has
    };
    let object = Noun {
        start: owner.last().index + 1,
        ..Noun::new(owned)
    };
    Some(Statement {
        construction: Construction::Possessive,
        confidence: 0.45,
        ..Statement::new(
            Noun::new(owner),
            vec![owner.tree.implied(have)],
            object,
            owned,
        )
    })
}
