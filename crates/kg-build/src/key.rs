//! The form in which names are compared. It needs no parser, so look-ups can use it too.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// A word of a name or text, without accents and possessive ending but with its capitals.
#[derive(Debug)]
pub(crate) struct Word<'t> {
    pub range: Range<usize>,
    pub text: Cow<'t, str>,
}

/// Signs that tell names or amounts apart, as in "C++" and "5%", count as letters.
fn is_letter(c: char) -> bool {
    match c {
        '+' | '#' | '%' | '$' | '<' | '>' | '=' | '^' | '&' => true,
        _ if c.is_ascii() => c.is_ascii_alphanumeric(),
        '\u{200b}'..='\u{2027}' | '«' | '»' => false,
        _ => !c.is_whitespace() && !c.is_control(),
    }
}

/// The length of the word at the start of `text`, which takes in "3.5", "7,646" and "U.S".
fn word_length(text: &str) -> usize {
    let mut run = 0;
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let mut after = text[at + c.len_utf8()..].chars();
        if is_letter(c) || at == 0 {
            run += 1;
        } else {
            let (next, then) = (after.next().unwrap_or(' '), after.next().unwrap_or(' '));
            let in_number =
                matches!(c, '.' | ',') && previous.is_ascii_digit() && next.is_ascii_digit();
            let in_initials = c == '.'
                && run == 1
                && previous.is_uppercase()
                && next.is_uppercase()
                && !is_letter(then);
            if !in_number && !in_initials {
                return at;
            }
            run = 0;
        }
        previous = c;
    }
    text.len()
}

fn plain(word: &str) -> Cow<'_, str> {
    if word == "&" {
        return "and".into();
    }
    if word.is_ascii() && !word.contains(['.', ',']) {
        return word.into();
    }
    let is_number = word.contains(|c: char| c.is_ascii_digit());
    let in_thousands = word
        .split('.')
        .next()
        .unwrap_or(word)
        .split(',')
        .skip(1)
        .all(|group| group.len() == 3);
    let kept = word.nfd().filter(|&c| match c {
        '.' => is_number,
        ',' => !in_thousands,
        _ => !('\u{300}'..='\u{36f}').contains(&c),
    });
    kept.map(|c| if c == '−' { '-' } else { c })
        .collect::<String>()
        .into()
}

/// The words of `text` in order.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[at..];
            let first = rest.chars().next()?;
            let is_minus = first == '-'
                && rest[1..].starts_with(|c: char| c.is_ascii_digit())
                && !text[..at].ends_with(is_letter);
            if !is_letter(first) && !is_minus {
                at += first.len_utf8();
                continue;
            }
            let range = at..at + word_length(rest);
            let after = &text[range.end..];
            let ending = after
                .strip_prefix("'s")
                .or_else(|| after.strip_prefix("’s"));
            at = text.len()
                - ending
                    .filter(|rest| !rest.starts_with(is_letter))
                    .unwrap_or(after)
                    .len();
            return Some(Word {
                text: plain(&text[range.clone()]),
                range,
            });
        }
    })
}

/// The key of a run of words. A proper name of one word keeps its capitals.
pub(crate) fn join<W: AsRef<str>>(words: &[W], proper: bool) -> String {
    let last = words.len().saturating_sub(1);
    let is_article = |at: usize, word: &str| {
        at < last
            && (word.eq_ignore_ascii_case("the")
                || matches!(word, "a" | "an")
                || (at == 0 && matches!(word, "A" | "An")))
    };
    let kept = || {
        words
            .iter()
            .map(W::as_ref)
            .enumerate()
            .filter(|&(at, word)| !is_article(at, word))
    };
    let alone = kept().count() == 1;
    let mut key = String::new();
    for (at, word) in kept() {
        if !key.is_empty() {
            key.push(' ');
        }
        if if alone {
            proper
        } else {
            at == last && word.len() == 1
        } {
            key.push_str(word);
        } else {
            key.push_str(&fold(word));
        }
    }
    key
}

impl AsRef<str> for Word<'_> {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// The key of a name. One that has no word is its own key.
pub(crate) fn key(name: &str, proper: bool) -> String {
    match words(name).collect::<Vec<_>>() {
        words if words.is_empty() => name.trim().to_owned(),
        words => join(&words, proper),
    }
}

/// `text` in lower case.
pub(crate) fn fold(text: &str) -> Cow<'_, str> {
    if text
        .bytes()
        .any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii())
    {
        text.to_lowercase().into()
    } else {
        text.into()
    }
}

/// The keys that `key` would have if its head noun were a plural, likeliest first.
pub(crate) fn singulars(key: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, &str); 19] = [
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ves", "f"),
        ("ves", "fe"),
        ("ses", "sis"),
        ("ices", "ex"),
        ("ices", "ix"),
        ("ae", "a"),
        ("i", "us"),
        ("a", "um"),
        ("a", "on"),
        ("men", "man"),
        ("children", "child"),
        ("mice", "mouse"),
        ("feet", "foot"),
        ("teeth", "tooth"),
        ("geese", "goose"),
        ("genera", "genus"),
    ];
    let (head, rest) = key.split_at(key.find(" of ").unwrap_or(key.len()));
    let head = if head.len() < 4 || head.ends_with("ss") {
        ""
    } else {
        head
    };
    ENDINGS.iter().filter_map(move |(plural, singular)| {
        Some(format!("{}{singular}{rest}", head.strip_suffix(plural)?))
    })
}

/// Splits "Eris (dwarf planet)" into the name and its qualifier.
pub(crate) fn split_qualifier(title: &str) -> (&str, Option<&str>) {
    match title
        .trim()
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("))
    {
        Some((name, qualifier)) if !name.is_empty() => (name, Some(qualifier)),
        _ => (title.trim(), None),
    }
}

/// Whether a lower-case word is a pronoun, determiner or other word that names nothing.
pub(crate) fn is_function_word(word: &str) -> bool {
    matches!(
        word,
        "i" | "me"
            | "my"
            | "mine"
            | "we"
            | "us"
            | "our"
            | "ours"
            | "you"
            | "your"
            | "yours"
            | "he"
            | "him"
            | "his"
            | "she"
            | "her"
            | "hers"
            | "it"
            | "its"
            | "they"
            | "them"
            | "their"
            | "theirs"
            | "itself"
            | "himself"
            | "herself"
            | "themselves"
            | "this"
            | "that"
            | "these"
            | "those"
            | "there"
            | "here"
            | "who"
            | "whom"
            | "whose"
            | "which"
            | "what"
            | "when"
            | "where"
            | "why"
            | "how"
            | "one"
            | "ones"
            | "other"
            | "others"
            | "another"
            | "some"
            | "any"
            | "all"
            | "both"
            | "each"
            | "either"
            | "neither"
            | "none"
            | "many"
            | "most"
            | "much"
            | "few"
            | "several"
            | "such"
            | "someone"
            | "something"
            | "anyone"
            | "anything"
            | "everyone"
            | "everything"
            | "nobody"
            | "nothing"
            | "former"
            | "latter"
            | "the"
            | "a"
            | "an"
            | "of"
            | "in"
            | "on"
            | "at"
            | "to"
            | "by"
            | "for"
            | "from"
            | "with"
            | "as"
            | "and"
            | "or"
            | "but"
            | "not"
            | "no"
            | "is"
            | "are"
            | "was"
            | "were"
            | "be"
            | "has"
            | "have"
            | "had"
            | "do"
            | "does"
            | "did"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key() {
        for (one, other) in [
            ("the Milky Way", "milky  way"),
            ("Hubble’s law", "Hubble law"),
            ("Hale–Bopp", "Hale-Bopp"),
            ("the U.S.", "US"),
            ("Lemaître", "Lemaitre"),
            ("7,646 stars", "7646 stars"),
            ("−5 °C", "-5 °C"),
        ] {
            assert_eq!(key(one, true), key(other, true));
        }
    }

    #[test]
    fn signs_and_final_letters_tell_names_apart() {
        for (one, other) in [
            ("C++", "C#"),
            ("-5", "5"),
            ("1.5", "15"),
            ("1,5", "15"),
            ("vitamin A", "vitamin"),
            ("Sirius B", "Sirius b"),
        ] {
            assert_ne!(key(one, true), key(other, true));
        }
    }
}
