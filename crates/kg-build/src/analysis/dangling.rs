//! Signs that a word of a statement waits for words that the statement does not show.

use kelm_parse::{Dep, Pos, Tag, Token};

use super::nouns::child;
use super::statements::Draft;
use super::words::is_relational;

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
