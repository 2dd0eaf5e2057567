//! The marks that a relation's own words carry, and its normal form without them.

use kelm_parse::{Dep, Tag};

use crate::lexicon;
use crate::word::Word;

/// A relation split into its normal form and the marks taken out of it.
#[derive(Default)]
pub(crate) struct Normalised {
    pub text: String,
    pub negated: bool,
    pub hedged: bool,
    pub reported: bool,
}

pub(crate) fn normalise(words: &[Word<'_>]) -> Normalised {
    let mut normalised = Normalised::default();
    let mut has_verb = false;
    // A denial after the first verb's own words belongs to another verb: "chose not to go".
    let mut is_in_first_group = true;
    let mut skips_to = false;
    for (at, &word) in words.iter().enumerate() {
        let next = words.get(at + 1).copied();
        let is_hedge = lexicon::is_hedge(word.lower()) && !word.is_noun();
        normalised.hedged |= is_hedge;
        let denies = word.is_denial() || (lexicon::is_negative(word.lower()) && !word.is_name());
        let opens_infinitive = next.is_some_and(|next| next.tag() == Tag::TO);
        if has_verb && (word.tag() == Tag::TO || (denies && opens_infinitive)) {
            is_in_first_group = false;
        }
        if denies && is_in_first_group {
            normalised.negated = true;
            continue;
        }
        if !has_verb && opens_infinitive && is_raising(word) {
            normalised.hedged = true;
            normalised.reported |= word.has(Dep::Auxpass);
            skips_to = true;
            continue;
        }
        let is_implied_auxiliary = word.is_implied() && next.is_some_and(Word::is_verb);
        let is_dropped = match word.tag() {
            Tag::MD => !word.is(&["can", "ca", "must", "should"]),
            Tag::TO if skips_to => {
                skips_to = false;
                true
            }
            Tag::TO => false,
            Tag::DT => word.is(&["a", "an", "the"]),
            _ if word.is_auxiliary() || is_implied_auxiliary => !has_verb,
            _ => is_hedge || (!denies && is_verb_adverb(word, next)),
        };
        if is_dropped {
            continue;
        }
        if !normalised.text.is_empty() && word.tag() != Tag::POS {
            normalised.text.push(' ');
        }
        let is_first_verb = !has_verb && word.is_verb();
        has_verb |= is_first_verb && word.tag() != Tag::MD;
        match word.lower() {
            "ca" => normalised.text.push_str("can"),
            "'s" | "’s" | "'re" | "’re" if is_first_verb => normalised.text.push_str("be"),
            lower if is_first_verb && is_passive(word, &words[..at]) => {
                normalised.text.push_str("be ");
                normalised.text.push_str(lower);
            }
            _ if is_first_verb => normalised.text.push_str(&word.lemma().to_lowercase()),
            lower => normalised.text.push_str(lower),
        }
    }
    normalised
}

/// Whether a verb is a passive participle, given the relation's words before it.
fn is_passive(verb: Word<'_>, before: &[Word<'_>]) -> bool {
    match before.iter().rfind(|word| word.is_verb()) {
        _ if verb.tag() == Tag::VBG || verb.is_be() => false,
        Some(auxiliary) => {
            auxiliary.dep() == Dep::Auxpass || (auxiliary.is_be() && verb.tag() == Tag::VBN)
        }
        None => {
            verb.has(Dep::Agent)
                || (verb.tag() == Tag::VBN && !verb.has(Dep::Dobj) && verb.subject().is_none())
        }
    }
}

/// "seems to be", "is thought to be": the verb only hedges the infinitive after it.
fn is_raising(verb: Word<'_>) -> bool {
    let lemma = verb.lemma();
    let reports =
        lexicon::is_supposing(lemma) || matches!(lemma, "say" | "report" | "allege" | "claim");
    matches!(lemma, "seem" | "appear")
        || (reports
            && verb.tag() == Tag::VBN
            && !verb.has(Dep::Dobj)
            && (verb.has(Dep::Auxpass) || !verb.has(Dep::Aux)))
}

/// An adverb of the verb, unless it is a part of a preposition, as in "close to".
fn is_verb_adverb(word: Word<'_>, next: Option<Word<'_>>) -> bool {
    let mut above = std::iter::once(word).chain(word.ancestors().take(1));
    let modifies_verb = above.any(|adverb| adverb.dep() == Dep::Advmod && adverb.head().is_verb());
    let is_directional = word.follows_head() && !word.lower().ends_with("ly");
    modifies_verb && !is_directional && next.is_none_or(|next| next.head() != word)
}
