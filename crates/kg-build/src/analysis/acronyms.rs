//! Finds "Jet Propulsion Laboratory (JPL)" and "JPL (Jet Propulsion Laboratory)".

use std::ops::Range;

use kelm_parse::{Pos, Sentence, Tag, Token};

use crate::key::is_function_word;

/// The acronym that a word is, without a plural ending: "KBO" for "KBOs".
pub(super) fn acronym(word: &str) -> Option<&str> {
    let word = word
        .strip_suffix('s')
        .filter(|stem| stem.ends_with(char::is_uppercase))
        .unwrap_or(word);
    let capitals = word.chars().filter(|c| c.is_uppercase()).count();
    (capitals >= 2
        && word.len() <= 10
        && capitals * 2 > word.chars().filter(|c| c.is_alphabetic()).count())
    .then_some(word)
}

/// Each acronym that the sentence defines, with the tokens of its long form.
pub(super) fn definitions(sentence: Sentence<'_>) -> Vec<(Token<'_>, Range<usize>)> {
    let mut found = Vec::new();
    if !sentence
        .tokens()
        .any(|token| acronym(token.text()).is_some())
    {
        return found;
    }
    let tokens: Vec<_> = sentence.tokens().collect();
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text());
    for (at, &token) in tokens.iter().enumerate() {
        let Some(short) = acronym(token.text()) else {
            continue;
        };
        let lead_in = tokens[..at]
            .iter()
            .rev()
            .take_while(|token| matches!(token.lower(), "(" | "or" | "," | "abbreviated" | "\""));
        let (length, introduced) = lead_in.fold((0, false), |(length, introduced), token| {
            (length + 1, introduced || matches!(token.text(), "(" | "or"))
        });
        let long = if introduced && matches!(text(at + 1), ")" | "," | ";" | "." | "\"" | "or") {
            // "the Space Agency's (SA)"
            let before = &tokens[..at - length];
            let has_ending = before.last().is_some_and(|last| last.tag() == Tag::POS);
            long_form(&before[..before.len() - usize::from(has_ending)], short)
        } else if text(at + 1) == "(" {
            let close = (at + 2..at + 16).find(|&close| text(close) == ")");
            close
                .and_then(|close| long_form(&tokens[at + 2..close], short))
                .filter(|long| long.start <= token.index() + 3)
        } else {
            None
        };
        found.extend(long.map(|long| (token, long)));
    }
    found
}

/// The shortest end of `tokens` that spells `short`, by initials or else by any letters in order.
fn long_form(tokens: &[Token<'_>], short: &str) -> Option<Range<usize>> {
    let letters: Vec<char> = short
        .to_lowercase()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect();
    let in_phrase = |token: &&Token<'_>| {
        token.pos() != Pos::Aux && (token.pos() != Pos::Punct || token.text() == "-")
    };
    let reach = tokens
        .iter()
        .rev()
        .take(letters.len() * 2 + 1)
        .take_while(in_phrase)
        .count();
    let ends = (1..=reach).map(|length| &tokens[tokens.len() - length..]);
    let ends = ends.filter(|words| {
        words[0].lower().starts_with(letters[0]) && !is_function_word(words[0].lower())
    });
    let content = |words: &[Token<'_>]| -> Vec<char> {
        let words = words
            .iter()
            .map(|word| word.lower())
            .filter(|&word| word != "-" && !is_function_word(word));
        words.filter_map(|word| word.chars().next()).collect()
    };
    let spells = |words: &&[Token<'_>]| {
        let mut text = words.iter().flat_map(|word| word.lower().chars());
        let mut rest = letters.iter();
        // Every word but perhaps the last gives its initial: "cosmic microwave background radiation (CMB)".
        let initials = content(words);
        letters.iter().all(|&letter| text.any(|c| c == letter))
            && initials[..initials.len() - 1]
                .iter()
                .all(|initial| rest.any(|letter| letter == initial))
            && (words.len() > 1 || words[0].text().len() > short.len() + 2)
    };
    let words = ends
        .clone()
        .find(|words| content(words) == letters)
        .or_else(|| ends.clone().find(spells))?;
    Some(words.first()?.index()..words.last()?.index() + 1)
}
