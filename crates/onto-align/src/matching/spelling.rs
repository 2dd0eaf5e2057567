//! From a name to its words, and from a word to the form that its variants share.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const ORDINALS: [&str; 12] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth",
];
const ROMAN: [&str; 20] = [
    "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv",
    "xvi", "xvii", "xviii", "xix", "xx",
];
const GREEK: [(char, &str); 6] = [
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('δ', "delta"),
    ('ε', "epsilon"),
    ('κ', "kappa"),
];

/// The words of a name, in lower case and without accents. `hasAuthor`, `has_author` and "has
/// author" give the same, and the signs of `CD4+` and `CD4-` become words.
pub(crate) fn words(name: &str) -> Vec<String> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let characters: Vec<char> = match name.is_ascii() {
        true => name.chars().collect(),
        false => name.nfkd().filter(|c| !is_accent(c)).collect(),
    };
    let mut spaced = String::with_capacity(name.len() + 4);
    for (at, &this) in characters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |at| characters[at]);
        let [next, after] = [1, 2].map(|step| characters.get(at + step).copied().unwrap_or(' '));
        let ends_word = !next.is_alphanumeric();
        match this {
            's' | 'S' if "'’".contains(before) && ends_word => {}
            '+' if before != ' ' && ends_word => spaced.push_str(" positive "),
            '-' if ends_word && (before.is_numeric() || before.is_uppercase()) => {
                spaced.push_str(" negative ")
            }
            _ if !this.is_alphanumeric() && !is_combining_mark(this) => spaced.push(' '),
            _ => {
                let is_ordinal_ending = ["st", "nd", "rd", "th"]
                    .iter()
                    .any(|end| end.chars().eq([this, next]))
                    && !after.is_alphabetic();
                let is_plural_acronym = next == 's' && !after.is_lowercase();
                let opens_word = (this.is_uppercase() && before.is_lowercase())
                    || (this.is_uppercase()
                        && before.is_uppercase()
                        && next.is_lowercase()
                        && !is_plural_acronym)
                    || (this.is_numeric() != before.is_numeric() && !is_ordinal_ending);
                spaced.extend(opens_word.then_some(' '));
                match GREEK.iter().find(|(letter, _)| *letter == this) {
                    Some((_, spelled)) => spaced.extend([" ", spelled, " "]),
                    None => spaced.extend(this.to_lowercase()),
                }
            }
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The words of a name without the qualifier that ends it, as in "Mercury (planet)". One such as
/// "(left)" or "(type 2)" is part of the name.
pub(super) fn unqualified(name: &str) -> Option<Vec<String>> {
    let (bare, qualifier) = name.strip_suffix(')')?.rsplit_once(" (")?;
    let qualifier = words(qualifier);
    let selects = qualifier.len() <= 2
        && qualifier
            .iter()
            .any(|word| super::opposites::is_selector(&form(word)));
    (!selects).then(|| words(bare))
}

/// Whether the word at a place in a name says nothing of its own. The A of "vitamin A" does.
pub(super) fn is_filler(words: &[String], at: usize) -> bool {
    let next = words.get(at + 1).map(String::as_str);
    match words[at].as_str() {
        "of" | "the" | "and" | "or" | "has" | "is" | "an" => words.len() > 1,
        "a" => {
            next.is_some()
                && at > 0
                && ["of", "has", "is", "in", "for", "to"].contains(&words[at - 1].as_str())
        }
        _ => false,
    }
}

/// One form for singular and plural, for British and American spelling, and for 2, II and "second".
pub(super) fn form(word: &str) -> String {
    let place = |list: &[&str]| list.iter().position(|known| *known == word);
    if let Some(at) = place(&ORDINALS).or_else(|| place(&ROMAN)) {
        return (at + 1).to_string();
    }
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        let digits = word
            .trim_end_matches(char::is_alphabetic)
            .trim_start_matches('0');
        return if digits.is_empty() { "0" } else { digits }.to_owned();
    }
    let mut form = singular(word);
    if form.len() > 4 {
        for (british, american) in [
            ("ae", "e"),
            ("oe", "e"),
            ("isation", "ization"),
            ("ised", "ized"),
            ("sulph", "sulf"),
        ] {
            if form[..form.floor_char_boundary(form.len() - 1)].contains(british)
                || form.ends_with(british) && british.len() > 2
            {
                form = form.replace(british, american);
            }
        }
        for (british, american) in [
            ("our", "or"),
            ("tre", "ter"),
            ("bre", "ber"),
            ("mme", "m"),
            ("ogue", "og"),
        ] {
            if let Some(root) = form.strip_suffix(british) {
                form = format!("{root}{american}");
            }
        }
    }
    form
}

fn singular(word: &str) -> String {
    const ENDINGS: [(&str, &str); 10] = [
        ("ies", "y"),
        ("sses", "ss"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("xes", "x"),
        ("ae", "a"),
        ("ss", "ss"),
        ("us", "us"),
        ("is", "is"),
        ("s", ""),
    ];
    match word {
        "teeth" => "tooth".to_owned(),
        "feet" => "foot".to_owned(),
        "children" => "child".to_owned(),
        "grey" => "gray".to_owned(),
        _ => ENDINGS
            .iter()
            .find_map(|(plural, single)| Some((word.strip_suffix(plural)?, single)))
            .filter(|(root, _)| root.len() > 2)
            .map_or_else(
                || word.to_owned(),
                |(root, single)| format!("{root}{single}"),
            ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forms(name: &str) -> Vec<String> {
        words(name).iter().map(|word| form(word)).collect()
    }

    #[test]
    fn variants_share_their_forms() {
        for (a, b) in [
            ("hasPCMember", "has_pc_members"),
            ("Sjögren's tumours, type II", "sjogren tumor type 2"),
            ("3rd vertebrae", "third vertebra"),
            ("oesophageal haemorrhage", "Esophageal hemorrhage"),
            ("CD4+ α-cell", "cd 4 positive alpha cell"),
        ] {
            assert_eq!(forms(a), forms(b));
        }
    }

    #[test]
    fn different_things_keep_different_forms() {
        for (a, b) in [
            ("CD4+ cell", "CD4- cell"),
            ("type 1", "type 10"),
            ("toe", "te"),
            ("ileum", "ilium"),
        ] {
            assert_ne!(forms(a), forms(b));
        }
    }
}
