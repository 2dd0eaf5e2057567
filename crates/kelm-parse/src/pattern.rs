//! Unfolds the model's regular expressions into lists of fixed sequences.
//!
//! Each is a long list of short alternatives, some with look-around. Matching them directly takes
//! nanoseconds and linear time, and there is no automaton to build when the model loads.

use regex_syntax::hir::{Hir, HirKind};

use crate::characters::CharSet;
use crate::stored::Checked;

/// A guard against a damaged pattern that multiplies out.
const MAX_SEQUENCES: usize = 4096;

/// One alternative of a pattern. Anchors are left to the caller.
#[derive(Clone, Debug, Default)]
pub struct Sequence {
    /// What must come just before the match.
    pub behind: Vec<CharSet>,
    pub body: Vec<CharSet>,
    /// Whether the last set of the body matches as often as it can.
    pub repeats: bool,
    /// A set, and whether the next character must be in it or must not.
    pub ahead: Option<(CharSet, bool)>,
}

/// The alternatives of `pattern`, in the order in which Python tries them.
pub fn sequences(pattern: &str) -> Checked<Vec<Sequence>> {
    // The regex parser has no look-around, so it is shown named groups instead.
    let mut plain = pattern.to_owned();
    for (opening, name) in [("(?<=", "behind"), ("(?=", "ahead"), ("(?!", "unless")] {
        for number in 0..plain.matches(opening).count() {
            plain = plain.replacen(opening, &format!("(?P<{name}{number}>"), 1);
        }
    }
    let parsed = regex_syntax::parse(&plain).ok();
    let unfolded = parsed.and_then(|parsed| unfold(&parsed, vec![Sequence::default()]));
    let unfolded = unfolded.filter(|all| all.iter().all(|sequence| !sequence.body.is_empty()));
    unfolded.ok_or_else(|| "it has a pattern of an unknown form".into())
}

/// Every string that an anchored pattern such as `^n'?t$` matches.
pub fn strings(pattern: &str) -> Checked<Vec<String>> {
    let unknown = || format!("the pattern {pattern} is of an unknown form").into();
    if !pattern.starts_with('^') || !pattern.ends_with('$') {
        return Err(unknown());
    }
    let mut all = Vec::new();
    for sequence in sequences(pattern)? {
        let mut starts = vec![String::new()];
        for set in &sequence.body {
            let longer = starts
                .iter()
                .flat_map(|start| set.chars().map(move |c| format!("{start}{c}")));
            starts = longer.take(MAX_SEQUENCES).collect();
        }
        if sequence.repeats || starts.len() == MAX_SEQUENCES {
            return Err(unknown());
        }
        all.append(&mut starts);
    }
    Ok(all)
}

/// Continues each of `starts` with `part`.
fn unfold(part: &Hir, mut starts: Vec<Sequence>) -> Option<Vec<Sequence>> {
    let mut extend = |sets: Vec<CharSet>| {
        starts.iter_mut().try_for_each(|start| {
            (!start.repeats && start.ahead.is_none()).then(|| start.body.extend_from_slice(&sets))
        })
    };
    match part.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(text) => extend(
            str::from_utf8(&text.0)
                .ok()?
                .chars()
                .map(CharSet::single)
                .collect(),
        )?,
        HirKind::Class(class) => extend(vec![CharSet::from_class(class)])?,
        HirKind::Concat(parts) => {
            return parts
                .iter()
                .try_fold(starts, |starts, part| unfold(part, starts));
        }
        HirKind::Alternation(parts) => {
            let mut all = Vec::new();
            for start in &starts {
                for part in parts {
                    all.append(&mut unfold(part, vec![start.clone()])?);
                }
                (all.len() <= MAX_SEQUENCES).then_some(())?;
            }
            return Some(all);
        }
        HirKind::Repetition(repeat) => match (repeat.min, repeat.max) {
            (0, Some(1)) => {
                return unfold(
                    &Hir::alternation(vec![(*repeat.sub).clone(), Hir::empty()]),
                    starts,
                );
            }
            (1, None) => {
                extend(vec![only_set(&repeat.sub)?])?;
                starts.iter_mut().for_each(|start| start.repeats = true);
            }
            _ => return None,
        },
        HirKind::Capture(group) => match group
            .name
            .as_deref()
            .map(|name| name.trim_end_matches(char::is_numeric))
        {
            Some("behind") => {
                let behind = only_body(&group.sub)?;
                for start in &mut starts {
                    start
                        .body
                        .is_empty()
                        .then(|| start.behind.clone_from(&behind))?;
                }
            }
            Some(name) => {
                let ahead = Some((only_set(&group.sub)?, name == "ahead"));
                starts
                    .iter_mut()
                    .for_each(|start| start.ahead.clone_from(&ahead));
            }
            None => return unfold(&group.sub, starts),
        },
    }
    Some(starts)
}

fn only_body(part: &Hir) -> Option<Vec<CharSet>> {
    let [only] = unfold(part, vec![Sequence::default()])?.try_into().ok()?;
    Some(only.body)
}

fn only_set(part: &Hir) -> Option<CharSet> {
    let [only] = only_body(part)?.try_into().ok()?;
    Some(only)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finite_patterns_become_strings() {
        assert_eq!(
            strings("^n[ou]'?t$").unwrap(),
            ["no't", "nu't", "not", "nut"]
        );
        for endless in ["^a+$", "^a*b$", "ab", "^.$", "^(a$"] {
            assert!(strings(endless).is_err(), "{endless}");
        }
    }
}
