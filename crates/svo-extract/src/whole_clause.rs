//! Reads a clause as one fact that holds all its complements.

use kelm_parse::{Dep, Tag};

use crate::clause::{self, Clause};
use crate::noun::{Noun, Nouns, Reach};
use crate::statement::Statement;
use crate::tree::Implied;
use crate::word::Word;
use crate::wording::Wording;
use crate::{Construction, list, preposition, qualifier, stance};

/// The words from the verb to one member of its first complement.
#[derive(Clone)]
struct Reading<'t> {
    relation: Wording<'t>,
    /// The words whose other complements qualify the fact.
    governors: Wording<'t>,
}

/// One statement for each subject and each member of the clause's first complement.
pub(crate) fn whole_clause<'t>(clause: &Clause<'t>) -> Vec<Statement<'t>> {
    let start = Reading {
        relation: clause.verb_words(),
        governors: [clause.verb].into(),
    };
    let mut ends = Vec::new();
    follow(
        start,
        clause::complement_holder(clause.verb),
        clause.gap,
        &mut ends,
    );
    let mut statements = Vec::new();
    for subject in clause.subjects_for(ends.len()) {
        let be = implied_be(subject, clause);
        for (reading, object) in &ends {
            let mut used = reading.relation.clone();
            used.push(object.head);
            let mut left_over = qualifier::left_over(reading.governors.iter().copied(), &used);
            left_over.retain(|word| !is_separate_clause(*word));
            let words = reading.relation.iter().copied();
            let words =
                words.filter(|word| !(word.is_denial() && list::is_correction(object.head)));
            statements.push(clause.statement(
                subject,
                be.into_iter().chain(words).collect(),
                *object,
                left_over,
            ));
        }
    }
    statements
}

/// Goes on from a verb or adjective to its object, or else to the first complement after it.
fn follow<'t>(
    mut reading: Reading<'t>,
    governor: Word<'t>,
    gap: Option<Noun<'t>>,
    ends: &mut Vec<(Reading<'t>, Noun<'t>)>,
) {
    reading.governors.push(governor);
    let is_open = |word: &Word<'t>| {
        qualifier::qualifies(*word) && !reading.relation.contains(word) && !word.is_bracketed()
    };
    let rank = |word: &Word<'t>| {
        let is_object = matches!(word.dep(), Dep::Dobj | Dep::Attr);
        (
            !is_object,
            !word.follows_head(),
            !clause::is_complement(*word),
        )
    };
    let first = governor.dependents().filter(is_open).min_by_key(rank);
    if let Some(gap) = gap.filter(|_| !governor.has(Dep::Xcomp)) {
        return ends.push((reading, gap));
    }
    let Some(first) = first else { return };
    let mut end = |reading: &Reading<'t>, objects: Nouns<'t>| {
        ends.extend(objects.into_iter().map(|object| (reading.clone(), object)));
    };
    match first.dep() {
        Dep::Dobj | Dep::Attr | Dep::Oprd => {
            let receiver = governor
                .child(&[Dep::Dative])
                .filter(|word| word.follows_head() && word.index < first.index);
            reading.relation.extend(
                receiver
                    .into_iter()
                    .flat_map(|word| Noun::whole_list(word).words(Reach::Restrictive)),
            );
            end(&reading, list::distribute(first));
        }
        Dep::Prep | Dep::Agent | Dep::Dative | Dep::Advmod
            if first.has(Dep::Prep) || first.dep() != Dep::Advmod =>
        {
            for member in first.members() {
                let Some((words, object)) = preposition::split(member) else {
                    continue;
                };
                let mut reading = reading.clone();
                reading
                    .relation
                    .retain(|word| !(word.is_denial() && list::is_correction(member)));
                reading.governors.extend(&words);
                reading.relation.extend(words);
                end(&reading, list::distribute(object));
            }
        }
        Dep::Xcomp | Dep::Acomp if first.subject().is_none() => {
            for member in first
                .members()
                .into_iter()
                .filter(|&member| member == first || member.tensed().is_none())
            {
                let mut further = reading.clone();
                further.relation.extend(match first.dep() {
                    Dep::Xcomp => clause::open_verb_group(member),
                    _ => Noun::new(member).words(Reach::Bare),
                });
                let before = ends.len();
                if member.dependents().any(|word| {
                    word.follows_head() && clause::is_complement(word) && !word.is_set_off()
                }) {
                    follow(further, member, gap, ends);
                }
                if ends.len() == before {
                    ends.push((reading.clone(), Noun::new(member)));
                }
            }
        }
        _ => end(&reading, [Noun::whole_list(first)].into()),
    }
}

/// Whether a clause set off from the main one makes a statement of its own and limits nothing.
fn is_separate_clause(word: Word<'_>) -> bool {
    word.dep() == Dep::Advcl && !qualifier::limits(word)
}

/// The "is" or "was" that makes a sentence of a bare participle.
fn implied_be<'t>(subject: Noun<'t>, clause: &Clause<'t>) -> Option<Word<'t>> {
    let verb = clause.verb;
    let is_bare = clause.construction == Construction::Participle
        && matches!(verb.tag(), Tag::VBN | Tag::VBG)
        && !verb.dependents().any(Word::is_auxiliary)
        && !verb.is_be();
    let is_past = verb
        .ancestors()
        .find(|above| above.tensed().is_some())
        .is_some_and(stance::is_past);
    let word = match (is_past, subject.head.is_plural()) {
        (true, true) => Implied::Were,
        (true, false) => Implied::Was,
        (false, true) => Implied::Are,
        (false, false) => Implied::Is,
    };
    is_bare.then(|| verb.tree.implied(word))
}
