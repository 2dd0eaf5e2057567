//! Signs that a statement waits for words that it does not show.

use kelm_parse::{Dep, Pos, Tag, Token};

use super::fragments::is_year;
use super::nouns::child;
use super::statements::Draft;
use super::words::{is_relational, needs_context};

/// Whether any word dangles.
pub(super) fn dangles(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let is_hidden = |part: Option<Token<'_>>| part.is_some_and(|part| !tokens.contains(&part));
    let has = |word: &str| tokens.iter().any(|token| token.lower() == word);
    tokens.iter().any(|&token| {
        let head = token.head();
        let is_last = tokens.last() == Some(&token);
        match token.lower() {
            // "are those asteroids | whose orbits cross"
            "those" => is_hidden(child(head, Dep::Relcl)) || is_hidden(child(head, Dep::Acl)),
            // An open question, unless it is "whether or not".
            "whether" => !has("or") && head.head().index() > head.index(),
            // "In the densest regions, ..." are those of something.
            _ if token.tag() == Tag::JJS && token.dep() == Dep::Amod => {
                head.tag() == Tag::NNS
                    && head.dep() == Dep::Pobj
                    && head.children().all(|part| part.index() < head.index())
                    && draft
                        .subject_tokens
                        .first()
                        .is_some_and(|first| first.index() > head.index())
            }
            // "was one example", "has a large effect"
            _ if is_last && is_relational(token.lemma()) => {
                token.index() == draft.triple.object.head && child(token, Dep::Compound).is_none()
            }
            // "named the planet Ishtar" does not say which planet.
            _ if token.pos() == Pos::Noun && matches!(head.lemma(), "name" | "call" | "dub") => {
                token.dep() == Dep::Dobj && child(token, Dep::Appos).is_some()
            }
            // "with the Sun, | the Moon and the stars around it"
            _ => {
                token.dep() == Dep::Pobj
                    && head.lower() == "with"
                    && token.index() != draft.triple.object.head
                    && is_hidden(child(token, Dep::Conj))
            }
        }
    })
}

/// Whether the statement is true only in a setting that the text around it gives.
pub(super) fn is_out_of_context(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let Some(&first) = draft
        .subject_tokens
        .first()
        .filter(|_| !draft.has_implied_verb())
    else {
        return false;
    };
    let has = |words: &[&str]| tokens.iter().any(|token| words.contains(&token.lower()));
    let has_name = draft
        .subject_tokens
        .iter()
        .any(|word| word.pos() == Pos::Propn);
    let is_dated = tokens.iter().copied().any(is_year);
    // "Heat is transferred by radiation | in this layer, as ..."
    let is_remnant =
        !has_name && tokens.len() <= 7 && 2 * tokens.len() < first.sentence().token_range().len();
    // "... before | Hubble made his observations"
    let before = first.index().checked_sub(1).map(|at| first.doc().token(at));
    let only_tells_when = !is_dated
        && before.is_some_and(|word| {
            matches!(word.lower(), "as" | "when" | "before" | "after" | "until")
                && !tokens.contains(&word)
        });
    let is_supposed = has(&["would"]) && !has(&["if", "unless", "when", "without"]);
    // "Mirrors are located in Chile" speaks of some mirrors.
    let places_some = !has_name && draft.subject_tokens.len() == 1 && has(&["located", "situated"]);
    // "According to work"
    let source = draft.triple.modality.source.as_ref();
    let has_vague_source = source.is_some_and(|source| {
        let last = source.text.rsplit(' ').next().unwrap_or_default();
        needs_context(last) && !source.text.chars().skip(1).any(char::is_uppercase)
    });
    is_remnant || only_tells_when || is_supposed || places_some || has_vague_source
}
