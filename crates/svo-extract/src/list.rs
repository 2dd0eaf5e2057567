//! Coordination: when a list makes one fact for each member, and when it must stay whole.

use kelm_parse::Dep;

use crate::lexicon;
use crate::noun::{self, Noun, Nouns};
use crate::word::Word;
use crate::wording::Wording;

/// The longest list that is split. A longer one stays whole, in one triple.
const MAX_MEMBERS: usize = 64;

/// The things that a subject or complement speaks of, each of which makes a fact of its own.
pub(crate) fn distribute(head: Word<'_>) -> Nouns<'_> {
    let members = head.members();
    if members.len() > MAX_MEMBERS
        || (members.len() > 1 && (holds_together(&members) || is_open_choice(&members)))
    {
        return [Noun::whole_list(head)].into();
    }
    let mut nouns = Nouns::new();
    for member in members {
        let is_stray_clause = member != head
            && member.is_verb()
            && member.tensed().is_some()
            && !noun::is_clause(head);
        if is_stray_clause
            || (member != head && member.is_bracketed())
            || member.is(&["etc", "etc.", "so", "vice-versa", "versa"])
        {
            continue;
        }
        let noun = match noun::relative_clause(member) {
            Some(clause) => noun::described(clause),
            None => Noun::new(member),
        };
        match listed_adjectives(member).filter(|_| !is_subject(head)) {
            Some(adjectives) => nouns.extend(adjectives.into_iter().map(|adjective| Noun {
                adjective: Some(adjective),
                ..noun
            })),
            None => nouns.push(noun),
        }
    }
    nouns
}

/// The adjectives of "inner and outer planets", which are two kinds of planet.
fn listed_adjectives(noun: Word<'_>) -> Option<Wording<'_>> {
    let is_listed = |child: &Word<'_>| {
        matches!(child.dep(), Dep::Amod | Dep::Nmod | Dep::Compound)
            && !child.follows_head()
            && child.has(Dep::Conj)
    };
    let adjectives = noun.dependents().find(is_listed)?.members();
    let is_joined = adjectives.iter().any(|adjective| {
        adjective.has_word(&["and"]) || (adjective.has_word(&["or"]) && noun.has_word(&["no"]))
    });
    let is_countable = noun.is_common_noun()
        && !noun.has(Dep::Nummod)
        && (noun.is_plural() || noun.dependents().all(|word| word.dep() != Dep::Det))
        && adjectives
            .iter()
            .all(|adjective| !adjective.is(&["more", "less"]));
    (is_joined && is_countable && adjectives.len() <= 8).then_some(adjectives)
}

fn is_subject(word: Word<'_>) -> bool {
    matches!(word.dep(), Dep::Nsubj | Dep::Nsubjpass)
}

fn holds_together(members: &[Word<'_>]) -> bool {
    let (first, last) = (members[0], members[members.len() - 1]);
    let governor = first.head();
    let is_collective = |word: Word<'_>| lexicon::is_collective(word.lemma());
    // "consists mainly of A and B"
    let is_exhaustive = |verb: Word<'_>| {
        verb.has_word(&[
            "mainly",
            "mostly",
            "primarily",
            "largely",
            "entirely",
            "chiefly",
            "only",
        ])
    };
    let is_joint = if is_subject(first) {
        let has_partner = governor.has(Dep::Dobj) || governor.has_word(&["with", "from"]);
        let is_reciprocal = |word: Word<'_>| is_collective(word) && !word.has(Dep::Prep);
        let is_plural_role = governor
            .child(&[Dep::Attr])
            .is_some_and(|role| role.has(Dep::Nummod) || (role.is_plural() && role.has(Dep::Det)));
        (is_collective(governor) && !has_partner)
            || governor.dependents().any(|word| {
                word != first && !word.is_noun() && word.dep() != Dep::Prep && is_reciprocal(word)
            })
            || is_plural_role
    } else {
        governor.is(&["between"])
            || (first.dep() == Dep::Dobj && is_collective(governor) && governor.lemma() != "share")
            || (governor.lower() == "of"
                && (is_collective(governor.head()) || is_exhaustive(governor.head())))
            || first
                .ancestors()
                .take(2)
                .any(|above| above.has_word(&["respectively"]))
    };
    // "Smith & Sons", "five or six", "a day or more"
    let is_one_name = members.iter().any(|member| member.has_word(&["&"])) && members.len() == 2;
    let is_estimate = last.is(&["more", "less", "so", "fewer", "later", "earlier", "older"]);
    // "Greek, Roman and Chinese observers": the parser took adjectives for nouns.
    let shares_noun = last.is_common_noun()
        && last.previous().is_some_and(|before| {
            before.head() == last && (before.is_capitalised() || first.is_adjective())
        })
        && !last.has(Dep::Det)
        && (first.is_name() || first.is_adjective());
    let is_plural_subject = first.dep() == Dep::Attr
        && !first.is_plural()
        && governor.subject().is_some_and(Word::is_plural);
    // "4 minutes and 13 seconds"
    let is_counted = |unit: &Word<'_>| unit.is_common_noun() && lexicon::is_quantity(*unit);
    let is_one_amount = members.iter().all(is_counted) && first.lemma() != last.lemma();
    is_joint || is_one_amount || is_one_name || is_estimate || shares_noun || is_plural_subject
}

/// "is A or B" says neither, while "is not A or B" and "can be A or B" say both.
fn is_open_choice(members: &[Word<'_>]) -> bool {
    let first = members[0];
    let is_or = |word: Word<'_>| word.lower() == "or" && !word.is_bracketed();
    let frees = |verb: Word<'_>| {
        verb.is_denied()
            || verb.has_word(&["can"])
            || matches!(
                verb.lemma(),
                "call" | "know" | "name" | "term" | "refer" | "include"
            )
    };
    members.iter().any(|member| member.dependents().any(is_or))
        && !first.has_word(&["no"])
        && !noun::gives_examples(first.head())
        && !first
            .ancestors()
            .find(|above| above.is_verb())
            .is_some_and(frees)
}

/// The conjunction that joins a word to its list, if it is in one.
pub(crate) fn conjunction(member: Word<'_>) -> Option<Word<'_>> {
    let own = (member.dep() == Dep::Conj)
        .then(|| member.head().child(&[Dep::Cc]))
        .flatten();
    own.or_else(|| {
        member
            .members()
            .iter()
            .find_map(|later| later.child(&[Dep::Cc]))
    })
}

/// Whether a word is the "B" of "not A but B".
pub(crate) fn is_correction(member: Word<'_>) -> bool {
    member.dep() == Dep::Conj
        && member
            .head()
            .dependents()
            .any(|word| word.lower() == "but" && word.index < member.index)
}
