//! Sets of characters, among them Python's, with which the model was trained.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

#[derive(Clone, Debug, Default)]
pub struct CharSet {
    ascii: u128,
    /// Sorted and inclusive.
    ranges: Vec<(char, char)>,
}

impl CharSet {
    fn new(ranges: Vec<(char, char)>) -> Self {
        let codes = ranges
            .iter()
            .flat_map(|&(first, last)| first as u32..=(last as u32).min(127));
        Self {
            ascii: codes.fold(0, |set, code| set | 1 << code),
            ranges,
        }
    }

    pub fn single(c: char) -> Self {
        Self::new(vec![(c, c)])
    }

    pub fn from_class(class: &Class) -> Self {
        Self::new(match class {
            Class::Unicode(class) => class
                .iter()
                .map(|range| (range.start(), range.end()))
                .collect(),
            Class::Bytes(class) => class
                .iter()
                .map(|range| (range.start().into(), range.end().into()))
                .collect(),
        })
    }

    /// The set that a pattern such as `[a-z]` stands for.
    pub fn parse(pattern: &str) -> Option<Self> {
        match regex_syntax::parse(pattern).ok()?.kind() {
            HirKind::Class(class) => Some(Self::from_class(class)),
            _ => None,
        }
    }

    #[inline]
    pub fn contains(&self, c: char) -> bool {
        if c.is_ascii() {
            return self.ascii >> c as u32 & 1 == 1;
        }
        let index = self.ranges.partition_point(|&(_, last)| last < c);
        self.ranges.get(index).is_some_and(|&(first, _)| first <= c)
    }

    pub fn is_ascii(&self) -> bool {
        self.ranges.last().is_none_or(|(_, last)| last.is_ascii())
    }

    pub fn chars(&self) -> impl Iterator<Item = char> + '_ {
        self.ranges.iter().flat_map(|&(first, last)| first..=last)
    }
}

/// Python's `isspace`, which counts the four ASCII separators.
#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Python's `isalpha`, which leaves out the marks and numerals that Rust calls alphabetic.
pub fn is_letter(c: char) -> bool {
    static LETTERS: LazyLock<CharSet> =
        LazyLock::new(|| CharSet::parse(r"\p{L}").unwrap_or_default());
    if c.is_ascii() {
        c.is_ascii_alphabetic()
    } else {
        LETTERS.contains(c)
    }
}

/// Python's `isdigit`: decimal digits, and raised, lowered or circled ones.
pub fn is_digit(c: char) -> bool {
    const PATTERN: &str = r"(?x)[\d ²³¹ \u1369-\u1371 \u19DA ⁰ ⁴-⁹ ₀-₉ ①-⑨ ⑴-⑼ ⒈-⒐ ⓪ ⓵-⓽ ⓿ ❶-❾ ➀-➈ ➊-➒
        \u{10A40}-\u{10A43} \u{10E60}-\u{10E68} \u{11052}-\u{1105A} \u{1F100}-\u{1F10A}]";
    static DIGITS: LazyLock<CharSet> =
        LazyLock::new(|| CharSet::parse(PATTERN).unwrap_or_default());
    if c.is_ascii() {
        c.is_ascii_digit()
    } else {
        DIGITS.contains(c)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_pythons() {
        assert!("7٣²₄①".chars().all(is_digit) && !"½Ⅷx ".chars().any(is_digit));
        assert!("aéΩ語".chars().all(is_letter) && !"Ⅷ\u{93e}_".chars().any(is_letter));
        assert!("\x1f\u{a0}\u{85}".chars().all(is_space) && !is_space('\u{200b}'));
    }
}
