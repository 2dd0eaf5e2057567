//! Openings such as "According to the passage,", which are no part of what a sentence claims.

const OPENINGS: [&str; 4] = ["according to ", "based on ", "as stated in ", "from "];
const QUALIFIERS: [&str; 8] = [
    "the", "this", "these", "provided", "given", "above", "in", "you",
];
const SOURCES: [&str; 6] = [
    "passage",
    "context",
    "source",
    "document",
    "text",
    "information",
];
const VERBS: [&str; 6] = ["state", "say", "mention", "indicate", "note", "explain"];

/// `sentence` without an opening that only credits the sources. One that credits a person stays.
pub(super) fn without_attribution(sentence: &str) -> &str {
    let is_among = |list: &[&str], word: &str| list.contains(&word.trim_end_matches('s'));
    let names_sources = |phrase: &str| {
        let mut words = phrase.split_whitespace();
        words.clone().any(|word| is_among(&SOURCES, word))
            && words.all(|word| {
                is_among(&SOURCES, word) || QUALIFIERS.contains(&word) || word.parse::<u8>().is_ok()
            })
    };
    let before_comma = sentence.split_once(", ").filter(|(opening, _)| {
        let opening = opening.to_lowercase();
        let mut phrases = OPENINGS
            .iter()
            .filter_map(|known| opening.strip_prefix(known));
        phrases.any(names_sources)
    });
    let before_that = sentence.split_once(" that ").filter(|(opening, _)| {
        let opening = opening.to_lowercase();
        let parts = opening.rsplit_once(' ');
        parts.is_some_and(|(subject, verb)| names_sources(subject) && is_among(&VERBS, verb))
    });
    before_comma
        .or(before_that)
        .map_or(sentence, |(_, claim)| claim)
}
