//! The structure of plain text: paragraphs between blank lines, and `== Heading ==` lines.

use std::ops::Range;

use crate::Section;

/// Each line that has text, trimmed, and `None` for each blank one.
fn lines(text: &str) -> impl Iterator<Item = Option<Range<usize>>> + '_ {
    let mut next = 0;
    text.split_inclusive('\n').map(move |line| {
        let start = next + line.len() - line.trim_start().len();
        let end = next + line.trim_end().len();
        next += line.len();
        (start < end).then_some(start..end)
    })
}

pub(crate) fn paragraphs(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut lines = lines(text);
    std::iter::from_fn(move || {
        let first = lines.find_map(|line| line)?;
        let last = lines.by_ref().map_while(|line| line).last();
        Some(first.start..last.map_or(first.end, |line| line.end))
    })
}

/// The words of a line such as `== History ==`.
pub(crate) fn heading(line: &str) -> Option<&str> {
    let inner = line.strip_prefix("==")?.strip_suffix("==")?;
    Some(inner.trim_matches('=').trim()).filter(|words| !words.is_empty())
}

pub(crate) fn sections(text: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for line in lines(text).flatten() {
        let Some(words) = heading(&text[line.clone()]) else {
            continue;
        };
        if let Some(previous) = sections.last_mut() {
            previous.range.end = line.start;
        }
        sections.push(Section {
            range: line.start..text.len(),
            heading: Some(words.to_owned()),
            heading_range: Some(line),
            page: None,
        });
    }
    sections
}
