//! The complements that a triple leaves over, and which of them it cannot do without.

use kelm_parse::{Dep, Tag};

use crate::word::Word;
use crate::wording::Wording;
use crate::{lexicon, noun, stance};

/// Whether a dependent of a verb, adjective or noun says something about the fact.
pub(crate) fn qualifies(word: Word<'_>) -> bool {
    use Dep::{
        Acl, Acomp, Advcl, Advmod, Agent, Amod, Attr, Ccomp, Dative, Dobj, Npadvmod, Oprd, Prep,
        Relcl, Xcomp,
    };
    match word.dep() {
        Advmod => !lexicon::is_connective(word.lower()) && !word.is_wh() && !is_emphasis(word),
        Prep => !is_connective(word) && word.dependents().next().is_some(),
        Ccomp => !stance::is_juxtaposed(word),
        Agent | Dative | Advcl | Npadvmod | Xcomp | Oprd | Acomp | Attr | Dobj => true,
        Acl | Relcl | Amod => word.follows_head(),
        _ => false,
    }
}

/// The "only" of "not only", and the "well" of "as well".
fn is_emphasis(word: Word<'_>) -> bool {
    word.previous().is_some_and(|before| {
        (before.lower() == "not" && !before.is_denial())
            || (before.lower() == "as" && word.lower() == "well")
    })
}

/// "in addition", "for example"
pub(crate) fn is_connective(preposition: Word<'_>) -> bool {
    let object = preposition.child(&[Dep::Pobj, Dep::Amod]);
    object.is_some_and(|object| {
        let is_plain = object
            .dependents()
            .all(|word| word.dep() == Dep::Det || word.lower() == "other");
        lexicon::is_connective_noun(object.lower())
            && is_plain
            && preposition.is(&["in", "for", "as", "on", "of", "by"])
    })
}

pub(crate) fn is_temporal(preposition: Word<'_>) -> bool {
    preposition.is(&["during", "until", "since", "after", "before"])
        || preposition
            .child(&[Dep::Pobj])
            .is_some_and(lexicon::is_time)
}

/// Whether a fact would be false or misleading without this dependent of one of its words.
pub(crate) fn limits(word: Word<'_>) -> bool {
    let governor = word.head();
    // After "and" comes another member of a list, however the parser attached it.
    let is_listed = word.follows_head()
        && word
            .first()
            .previous()
            .is_some_and(|before| before.is(&["and", "but", "or"]));
    if !qualifies(word) || word.is_bracketed() || is_listed {
        return false;
    }
    if !governor.is_verb() {
        let follows_examples = governor
            .dependents()
            .any(|other| other.index < word.index && noun::gives_examples(other));
        return noun::is_restrictive(word)
            && !follows_examples
            && (!governor.is_name() || word.lower() == "of");
    }
    let is_afterthought = word.follows_head() && word.is_set_off();
    match word.dep() {
        Dep::Advcl => match stance::opener(word) {
            _ if stance::is_condition(word) => true,
            Some(opener) if opener.is(&["as", "while", "so", "for"]) => {
                word.follows_head() && !is_afterthought
            }
            Some(opener) => {
                !lexicon::is_aside_conjunction(opener.lower())
                    || (governor.is_denied() && opener.lower() == "because")
            }
            None => {
                (word.follows_head() && !is_afterthought)
                    || (word.is_infinitive() && !is_afterthought)
            }
        },
        Dep::Prep | Dep::Agent => {
            let is_aside = word.is(&[
                "despite",
                "unlike",
                "like",
                "because",
                "due",
                "according",
                "besides",
                "including",
            ]);
            // A past event happened, wherever and whenever it did.
            let is_event = stance::is_past(governor)
                && !governor.is_denied()
                && !matches!(governor.lemma(), "be" | "have");
            let is_setting = word.follows_head()
                && (word.dep() == Dep::Agent || (is_temporal(word) && word.is(&["in", "on"])));
            let is_exception =
                word.is(&["except", "excluding", "without", "until"]) || word.has_word(&["only"]);
            is_exception
                || !(is_afterthought
                    || (is_aside && !word.follows_head())
                    || (is_event && is_setting && governor.tag() == Tag::VBN))
        }
        _ => !is_afterthought,
    }
}

/// The dependents of `used` words that are not themselves used, in text order.
pub(crate) fn left_over<'t>(
    governors: impl Iterator<Item = Word<'t>>,
    used: &[Word<'t>],
) -> Wording<'t> {
    let is_used = |word: Word<'t>| {
        used.contains(&word)
            || (word.has(Dep::Conj) && word.members().iter().any(|member| used.contains(member)))
            || noun::relative_clause(word).is_some()
    };
    let dependents = governors.flat_map(Word::dependents);
    let mut rest: Wording<'t> = dependents
        .filter(|&word| qualifies(word) && !is_used(word))
        .collect();
    rest.sort_by_key(|word| word.index);
    rest.dedup();
    rest
}
