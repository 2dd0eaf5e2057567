//! Reads a clause as one fact that holds all its complements.

use kelm_parse::{Dep, Tag};

use crate::clause::{self, Clause};
use crate::noun::Noun;
use crate::statement::Statement;
use crate::tree::Implied;
use crate::word::Word;
use crate::{Construction, list, preposition, qualifier, stance};

/// One statement for each subject and each member of the clause's first complement.
pub(crate) fn whole_clause<'t>(clause: &Clause<'t>) -> Vec<Statement<'t>> {
    let mut relation = clause.verb_words();
    let mut governors = vec![clause.verb];
    let mut governor = clause::complement_holder(clause.verb);
    let objects = loop {
        governors.push(governor);
        let open = || {
            governor.dependents().filter(|word| {
                qualifier::qualifies(*word) && !relation.contains(word) && !word.is_bracketed()
            })
        };
        let object = open().find(|word| matches!(word.dep(), Dep::Dobj | Dep::Attr));
        if let Some(gap) = clause
            .gap
            .filter(|_| object.is_none() && !governor.has(Dep::Xcomp))
        {
            break vec![gap];
        }
        let after = || open().filter(|word| word.follows_head());
        let next = object
            .or_else(|| after().find(|&word| clause::is_complement(word)))
            .or_else(|| after().next())
            .or_else(|| open().next());
        let Some(next) = next else {
            match governor == clause.verb || governor.dep() == Dep::Conj {
                true => return Vec::new(),
                false => {
                    relation.retain(|word| word.index < governor.first().index);
                    governors.pop();
                    break vec![Noun::whole_list(governor)];
                }
            }
        };
        let leads_on = next.dependents().any(|word| {
            word.follows_head()
                && matches!(word.dep(), Dep::Prep | Dep::Xcomp)
                && !word.is_set_off()
        });
        match next.dep() {
            Dep::Xcomp if next.is_verb() && !next.has(Dep::Conj) && next.subject().is_none() => {
                relation.extend(clause::verb_group(next));
                governor = next;
            }
            Dep::Acomp if leads_on && !next.has(Dep::Conj) => {
                relation.extend(Noun::new(next).words(crate::noun::Reach::Bare));
                governor = next;
            }
            Dep::Prep | Dep::Agent | Dep::Dative if !next.has(Dep::Conj) => {
                match preposition::split(next) {
                    Some((words, object)) => {
                        governors.extend(&words);
                        relation.extend(words);
                        break list::distribute(object);
                    }
                    None => break vec![Noun::whole_list(next)],
                }
            }
            Dep::Dobj | Dep::Attr | Dep::Acomp | Dep::Oprd => break list::distribute(next),
            _ => break vec![Noun::whole_list(next)],
        }
    };
    let mut used = relation.clone();
    used.extend(objects.iter().map(|object| object.head));
    let mut left_over = qualifier::left_over(governors.into_iter(), &used);
    left_over.retain(|&word| !is_separate_clause(word));

    let subjects = match clause.subjects.as_slice() {
        [first, _, ..] if clause.subjects.len() * objects.len() > 256 => {
            vec![Noun::whole_list(first.head)]
        }
        subjects => subjects.to_vec(),
    };
    let mut statements = Vec::new();
    for subject in subjects {
        let be = (clause.construction == Construction::Participle)
            .then(|| implied_be(subject, clause.verb))
            .flatten();
        for &object in &objects {
            let is_denied = |word: &Word<'_>| word.is_denial() && list::is_correction(object.head);
            let words = be
                .into_iter()
                .chain(relation.iter().copied().filter(|word| !is_denied(word)));
            statements.push(Statement {
                left_over: left_over.clone(),
                frames: clause.frames.clone(),
                construction: clause.construction,
                confidence: clause.confidence,
                ..Statement::new(subject, words.collect(), object, clause.verb)
            });
        }
    }
    statements
}

/// Whether a clause set off from the main one makes a statement of its own and limits nothing.
fn is_separate_clause(word: Word<'_>) -> bool {
    word.dep() == Dep::Advcl && !qualifier::limits(word)
}

/// The "is" or "was" that makes a sentence of a bare participle.
fn implied_be<'t>(subject: Noun<'t>, verb: Word<'t>) -> Option<Word<'t>> {
    let is_bare = matches!(verb.tag(), Tag::VBN | Tag::VBG)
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
