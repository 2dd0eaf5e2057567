//! Facts that a noun phrase states without a verb of its own: appositions, examples and possessives.

use kelm_parse::Dep;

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
            Dep::Expl => statements.extend(existence(word.head())),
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
        ..Statement::new(thing, [anchor.tree.implied(be)].into(), class, anchor)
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
    // In "the Moon, the planets and the stars" it is a member of a list.
    let mut above =
        std::iter::once(first).chain(first.ancestors().take_while(|word| !word.is_verb()));
    let is_in_list = above.any(|noun| {
        noun.child(&[Dep::Conj])
            .is_some_and(|later| later.index > second.index)
    });
    let confidence = confidence
        * if is_in_list && second.is_set_off() {
            0.7
        } else {
            1.0
        };
    if first.is_name() || !second.is_name() {
        let classes = match second.is_set_off() {
            true => list::distribute(second),
            false => [Noun::new(second)].into(),
        };
        return classes
            .into_iter()
            .map(|class| equation(earlier, class, second, confidence))
            .collect();
    }
    let name = if first.is_plural() {
        Noun::whole_list(second)
    } else {
        Noun::new(second)
    };
    let mut statement = equation(name, earlier, second, confidence);
    // "the poet Ovid" is one poet of many.
    let article = first.dependents().find(|word| word.lower() == "the");
    if let Some(article) = article
        .filter(|_| !second.is_set_off() && !first.is_plural() && !noun::is_singled_out(first))
    {
        let is_vowel = article
            .next()
            .is_some_and(|word| word.lower().starts_with(['a', 'e', 'i', 'o']));
        statement.relation.push(first.tree.implied(if is_vowel {
            Implied::An
        } else {
            Implied::A
        }));
        statement.object.start = article.index + 1;
    }
    vec![statement]
}

/// "moons such as Io and Europa" says that moons include each of them.
fn examples<'t>(preposition: Word<'t>) -> Vec<Statement<'t>> {
    let class = preposition.head();
    let Some(first) = preposition
        .child(&[Dep::Pobj])
        .filter(|_| class.is_plural())
    else {
        return Vec::new();
    };
    let is_next = class
        .until(preposition)
        .all(|word| word.is_punctuation() || word.lower() == "such");
    let start = class
        .dependents()
        .find(|word| word.is(&["such", "other", "some", "many", "several", "various"]));
    let class = Noun {
        start: start.map_or(0, |word| word.index + 1),
        ..Noun::new(class).before(preposition)
    };
    let relation = match preposition.lower() {
        "including" => preposition,
        _ => preposition.tree.implied(Implied::Include),
    };
    let statement = |example: Noun<'t>| Statement {
        construction: Construction::Apposition,
        confidence: if is_next && example.head.is_name() {
            0.85
        } else {
            0.6
        },
        ..Statement::new(class, [relation].into(), example, preposition)
    };
    list::distribute(first).into_iter().map(statement).collect()
}

/// "Saturn's rings" says that Saturn has rings.
fn possessive(owner: Word<'_>) -> Option<Statement<'_>> {
    let owned = owner.head();
    // "Smith's decision" is an event, and an apposition says more of "Smith's ship, the Hope".
    let is_abstract = ["ion", "ment", "ness", "ance", "ence", "ing", "ery"]
        .iter()
        .any(|ending| owned.lemma().ends_with(ending) && owned.lemma().len() > 5);
    let is_renamed = owned.dep() == Dep::Appos || owned.has(Dep::Appos) || owned.has_word(&["own"]);
    if !owner.is_name()
        || lexicon::is_time(owner)
        || !owned.is_common_noun()
        || is_abstract
        || is_renamed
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
            [owner.tree.implied(have)].into(),
            object,
            owned,
        )
    })
}

/// "There are no rivers in Oman" says that Oman has none.
fn existence(verb: Word<'_>) -> Option<Statement<'_>> {
    let is_plain = verb.is(&["is", "are"])
        && verb
            .dependents()
            .all(|word| matches!(word.dep(), Dep::Expl | Dep::Attr | Dep::Prep));
    let thing = verb
        .child(&[Dep::Attr])
        .filter(|_| is_plain && verb.is_root())?;
    let mut phrases = verb
        .dependents()
        .chain(thing.dependents())
        .filter(|word| word.dep() == Dep::Prep && word.lower() != "of");
    let preposition = phrases
        .next()
        .filter(|word| word.is(&["in", "on"]) && word.follows_head())?;
    let place = preposition
        .child(&[Dep::Pobj])
        .filter(|place| place.is_name() && !lexicon::is_time(*place) && !place.has(Dep::Conj))?;
    let is_all_said = phrases.next().is_none() && thing.last().index <= preposition.last().index;
    let have = if place.is_plural() {
        Implied::Have
    } else {
        Implied::Has
    };
    let object = Noun::whole_list(thing).before(preposition);
    is_all_said.then(|| Statement {
        construction: Construction::Possessive,
        confidence: 0.8,
        ..Statement::new(
            Noun::new(place),
            [verb.tree.implied(have)].into(),
            object,
            verb,
        )
    })
}
