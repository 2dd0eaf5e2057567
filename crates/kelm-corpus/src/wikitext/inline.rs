//! The fourth pass: emphasis, HTML tags, external links and character references.

use super::marks::{self, CUT};
use crate::tag::{self, Tag};

/// No link or character reference is longer, which keeps a run of `[` or `&` linear in time.
const LONGEST_LINK: usize = 2048;
const LONGEST_REFERENCE: usize = 34;

/// The inline elements that MediaWiki lets through. Anything else in angle brackets is text.
const INLINE_TAGS: [&str; 35] = [
    "abbr",
    "b",
    "bdi",
    "bdo",
    "big",
    "cite",
    "code",
    "data",
    "del",
    "dfn",
    "em",
    "font",
    "i",
    "ins",
    "kbd",
    "mark",
    "noinclude",
    "onlyinclude",
    "q",
    "rb",
    "rp",
    "rt",
    "ruby",
    "s",
    "samp",
    "small",
    "span",
    "strike",
    "strong",
    "sub",
    "time",
    "tt",
    "u",
    "var",
    "wbr",
];

/// The text without inline markup. A line feed stands where a tag begins or ends a block.
pub(super) fn clean(text: &str) -> String {
    let mut cleaner = Cleaner {
        out: String::with_capacity(text.len()),
        superscript: None,
        in_link: false,
        italic: false,
    };
    let mut rest = text;
    let is_special = |b| matches!(b, b'\'' | b'<' | b'&' | b'[' | b']' | b'_');
    while let Some(at) = rest.bytes().position(is_special) {
        cleaner.out.push_str(&rest[..at]);
        rest = &rest[at..];
        let used = cleaner.markup(rest).unwrap_or_else(|| {
            cleaner.out.push_str(&rest[..1]);
            1
        });
        rest = &rest[used..];
    }
    cleaner.out + rest
}

struct Cleaner {
    out: String,
    superscript: Option<usize>,
    in_link: bool,
    italic: bool,
}

impl Cleaner {
    /// Handles the markup at the start of `rest` and returns its length, unless it is only text.
    fn markup(&mut self, rest: &str) -> Option<usize> {
        match rest.as_bytes() {
            [b'\'', b'\'', ..] => Some(self.emphasis(rest)),
            [b'<', ..] => self.tag(&Tag::parse(rest)?),
            [b'&', ..] => self.reference(rest),
            [b'[', ..] => self.external_link(rest),
            [b']', ..] => std::mem::take(&mut self.in_link).then_some(1),
            [b'_', b'_', name @ ..] => {
                let length = name.iter().take_while(|b| b.is_ascii_uppercase()).count();
                (length > 2 && name[length..].starts_with(b"__")).then_some(length + 4)
            }
            _ => None,
        }
    }

    fn emphasis(&mut self, rest: &str) -> usize {
        let run = rest.bytes().take_while(|&b| b == b'\'').count();
        // In `''Iliad'''s` the third quote is an apostrophe.
        let after = rest[run..].strip_prefix('s');
        let is_possessive =
            after.is_some_and(|after| after.starts_with([' ', ',', '.'])) && self.italic;
        if run == 4 || run > 5 || (run == 3 && is_possessive) {
            self.out.push('\'');
        }
        self.italic ^= run == 2 || run >= 5 || (run == 3 && is_possessive);
        run
    }

    fn tag(&mut self, tag: &Tag) -> Option<usize> {
        match (tag.name.as_str(), tag.closing) {
            ("sup", false) => self.superscript = Some(self.out.len()),
            ("sup", true) => tag::raise(&mut self.out, self.superscript.take()),
            ("br" | "td" | "th" | "tbody" | "thead", _) => self.out.push(' '),
            (name, _) if name == "poem" || tag::is_block(name) => self.out.push('\n'),
            (name, _) if INLINE_TAGS.contains(&name) => {}
            _ => return None,
        }
        Some(tag.len)
    }

    fn reference(&mut self, rest: &str) -> Option<usize> {
        let end = rest
            .bytes()
            .take(LONGEST_REFERENCE)
            .position(|b| b == b';')?;
        let name = &rest[1..end];
        if !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'#') {
            return None;
        }
        let decoded = html_escape::decode_html_entities(&rest[..=end]);
        let safe = |c| {
            if marks::is_mark(c) || c == '\n' {
                ' '
            } else {
                c
            }
        };
        self.out.extend(decoded.chars().map(safe));
        Some(end + 1)
    }

    /// Passes over `[address ` and leaves the label to be read as text.
    fn external_link(&mut self, rest: &str) -> Option<usize> {
        let link = &rest[1..rest.floor_char_boundary(LONGEST_LINK)];
        let schemes = [
            "http://", "https://", "//", "ftp://", "mailto:", "irc://", "news:",
        ];
        let starts = |scheme: &&str| {
            link.get(..scheme.len())
                .is_some_and(|s| s.eq_ignore_ascii_case(scheme))
        };
        schemes.into_iter().find(starts)?;
        let end = link.find(']')?;
        let address = link[..end].find([' ', '<', '"']).unwrap_or(end);
        self.out.push(CUT);
        self.in_link = true;
        Some(1 + end - link[address..end].trim_start().len())
    }
}
