//! Words in the form in which an answer and its source are compared.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};

use super::citations::mark_length;
use super::lexicon;
use super::numbers::read_number;

/// What a word does in its sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Function,
    Negation,
    Content,
    Unit,
    Number(f64),
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub range: Range<usize>,
    /// The stem, or one spelling of a number, unit or negation.
    pub key: String,
    pub kind: Kind,
    pub capital: bool,
    /// It opens the sentence or a quotation, where a capital says nothing.
    pub opens: bool,
    /// Punctuation stands before it.
    pub after_pause: bool,
}

impl Word {
    /// Whether the word carries meaning of its own.
    pub fn is_content(&self) -> bool {
        !matches!(self.kind, Kind::Function | Kind::Negation)
    }

    pub fn number(&self) -> Option<f64> {
        if let Kind::Number(value) = self.kind {
            Some(value)
        } else {
            None
        }
    }
}

/// The words of `text[sentence]`, with ranges into `text`.
pub(super) fn words(text: &str, sentence: Range<usize>) -> Vec<Word> {
    let stemmer = Stemmer::new(Algorithm::English);
    let text = &text[..sentence.end];
    let mut words: Vec<Word> = Vec::new();
    let (mut at, mut opens, mut after_pause) = (sentence.start, true, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (length, key, kind) =
            if let Some((length, value)) = read_number(&text[sentence.start..at], rest) {
                (length, value.to_string(), Kind::Number(value))
            } else if first.is_alphanumeric() || "%$£€".contains(first) {
                let length = word_length(rest).max(first.len_utf8());
                let (key, kind) = classify(&rest[..length], words.last(), stemmer);
                (length, key, kind)
            } else {
                at += mark_length(rest).unwrap_or(first.len_utf8());
                opens |= ":\"“‘`|".contains(first);
                after_pause |= ",;:()—–|".contains(first);
                continue;
            };
        let capital = first.is_uppercase() && kind == Kind::Content;
        words.push(Word {
            range: at..at + length,
            key,
            kind,
            capital,
            opens,
            after_pause,
        });
        (at, opens, after_pause) = (at + length, false, false);
    }
    words
}

/// Letters and digits, with the apostrophes of "don't" and the full stops of "U.S".
fn word_length(text: &str) -> usize {
    let mut end = 0;
    loop {
        let rest = &text[end..];
        let run = rest
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(rest.len());
        end += run;
        let mut next = text[end..].chars();
        let (joiner, following, third) = (next.next(), next.next(), next.next());
        let joins = |c: &char| {
            "'’".contains(*c) || (*c == '.' && run == 1 && !third.is_some_and(char::is_alphabetic))
        };
        match joiner.filter(joins) {
            Some(joiner) if run > 0 && following.is_some_and(char::is_alphabetic) => {
                end += joiner.len_utf8()
            }
            _ => return end,
        }
    }
}

fn classify(written: &str, previous: Option<&Word>, stemmer: Stemmer) -> (String, Kind) {
    let lower = written.to_lowercase().replace('’', "'").replace('.', "");
    if lexicon::is_negation(&lower) {
        return ("not".into(), Kind::Negation);
    }
    let bare = lower
        .split_once('\'')
        .filter(|(head, _)| head.len() > 1 || *head == "i")
        .map_or(&*lower, |(head, _)| head);
    let after_number = previous.is_some_and(|word| word.number().is_some());
    if let Some(unit) =
        lexicon::unit(bare).filter(|_| after_number || !bare.starts_with(char::is_alphabetic))
    {
        return (unit.into(), Kind::Unit);
    }
    // "US", "WHO" and the month of May are no function words.
    let shouted = written.len() > 1 && !written.contains(char::is_lowercase);
    if lexicon::is_function_word(bare) && !shouted && !(written == "May" && previous.is_some()) {
        return (bare.into(), Kind::Function);
    }
    (
        stemmer.stem(lexicon::full_form(bare)).into_owned(),
        Kind::Content,
    )
}

/// Whether `text` holds a number, in digits or in words.
pub fn has_number(text: &str) -> bool {
    words(text, 0..text.len())
        .iter()
        .any(|word| word.number().is_some())
}
