//! Recognises the web and e-mail addresses that the tokenizer keeps whole.
//!
//! This accepts what the model's `url_match` pattern accepts, in linear time; the pattern itself
//! backtracks.

use crate::characters::{CharSet, is_digit};
use crate::hash::murmur;
use crate::stored::Checked;

/// The hash of the pattern that this file follows.
const PATTERN_HASH: u64 = 15_112_934_558_673_088_307;

pub struct Addresses {
    /// The letters of a top-level domain.
    lower_case: CharSet,
}

impl Addresses {
    pub fn new(pattern: &str) -> Checked<Self> {
        let lower_case = || {
            let (before, _) = pattern.rsplit_once("{2,63}")?;
            CharSet::parse(&before[before.rfind('[')?..])
        };
        let known = (murmur(pattern, 1) == PATTERN_HASH)
            .then(lower_case)
            .flatten();
        Ok(Self {
            lower_case: known.ok_or("its pattern for web addresses has been changed")?,
        })
    }

    /// Whether `text`, which has no whitespace, is `[scheme://][user@]host[:port][/path]`.
    pub fn matches(&self, text: &str) -> bool {
        if !text.contains('.') {
            return false;
        }
        let is_scheme = |scheme: &str| {
            scheme.chars().nth(1).is_some()
                && scheme
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_+-.".contains(c))
        };
        let after_scheme = text
            .split_once("://")
            .filter(|(scheme, _)| is_scheme(scheme))
            .map(|(_, rest)| rest);
        let after_user = text
            .match_indices('@')
            .filter(|&(at, _)| at > 0)
            .map(|(at, _)| &text[at + 1..]);
        [text]
            .into_iter()
            .chain(after_scheme)
            .chain(after_user)
            .any(|rest| self.starts_with_host(rest))
    }

    fn starts_with_host(&self, text: &str) -> bool {
        let (host, mut rest) =
            text.split_at(text.find([':', '/', '?', '#', '@']).unwrap_or(text.len()));
        if let Some(port) = rest.strip_prefix(':') {
            rest = port.trim_start_matches(is_digit);
            if !(2..=5).contains(&port[..port.len() - rest.len()].chars().count()) {
                return false;
            }
        }
        (rest.is_empty() || rest.starts_with(['/', '?', '#']))
            && (self.is_domain(host) || is_public_ip(host))
    }

    fn is_domain(&self, host: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ('\u{a1}'..='\u{ffff}').contains(&c);
        let is_label = |label: &str| {
            label.starts_with(is_plain)
                && label.ends_with(is_plain)
                && label.chars().count() <= 64
                && label.chars().all(|c| is_plain(c) || c == '_' || c == '-')
        };
        host.rsplit_once('.').is_some_and(|(labels, top)| {
            top.chars().all(|c| self.lower_case.contains(c))
                && (2..=63).contains(&top.chars().count())
                && labels.split('.').all(is_label)
        })
    }
}

fn is_public_ip(host: &str) -> bool {
    let parts: Vec<&str> = host.splitn(5, '.').collect();
    let [a, b, c, d] = parts[..] else {
        return false;
    };
    let number = |part: &str| {
        let is_plain = part.bytes().all(|byte| byte.is_ascii_digit())
            && (part.len() < 3 || !part.starts_with('0'));
        part.parse::<u8>().ok().filter(|_| is_plain)
    };
    match [a, b, c, d].map(number) {
        [Some(10 | 127), ..]
        | [Some(169), Some(254), ..]
        | [Some(192), Some(168), ..]
        | [Some(172), Some(16..=31), ..] => false,
        [Some(..=223), Some(_), Some(_), Some(..=254)] => {
            !a.starts_with('0') && !d.starts_with('0')
        }
        _ => false,
    }
}
