//! Characters that no text uses, with which one pass leaves notes for the next.

/// Something stood here that the sentence does not need, such as a footnote.
pub(super) const CUT: char = '\u{FDD0}';
/// Something stood here that the sentence may need.
pub(super) const LOST: char = '\u{FDD1}';
/// Ends the anchor that a [`link`] mark began.
pub(super) const LINK_END: char = '\u{FDD2}';

/// Links are numbered through the two private-use planes.
const FIRST_LINK: u32 = 0xF_0000;

/// The mark that begins the anchor of a page's link number `number`.
pub(super) fn link(number: usize) -> Option<char> {
    char::from_u32(FIRST_LINK.checked_add(u32::try_from(number).ok()?)?)
}

pub(super) fn link_number(mark: char) -> Option<usize> {
    u32::from(mark).checked_sub(FIRST_LINK).map(|n| n as usize)
}

pub(super) fn is_mark(c: char) -> bool {
    matches!(c, CUT | LOST | LINK_END) || link_number(c).is_some()
}

/// Whether a reader would see nothing of this text.
pub(super) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || is_mark(c))
}

/// Appends text so that no later pass takes any of it for markup.
pub(super) fn push_literal(out: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '<' | '>' | '[' | ']' | '{' | '}' | '|' | '\'' | '=' | '*' | ':' | '_' | '!' => {
                out.push_str(&format!("&#{};", u32::from(c)));
            }
            '\n' => out.push(' '),
            _ => out.push(c),
        }
    }
}
