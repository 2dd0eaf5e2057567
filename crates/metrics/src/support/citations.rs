//! Marks such as `[2]` and `[1, 3]`, which are no part of what a sentence claims.

/// The length of the mark that opens `text`.
pub(super) fn mark_length(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('[')?;
    let length = inner.find(|c: char| !c.is_ascii_digit() && !", ".contains(c))?;
    let short = inner[..length]
        .split(',')
        .all(|number| (1..=2).contains(&number.trim().len()));
    (short && inner[length..].starts_with(']')).then_some(length + 2)
}

/// The length of all the marks that open `text`.
pub(super) fn leading_marks(text: &str) -> usize {
    let mut length = 0;
    loop {
        let rest = text[length..].trim_start();
        match mark_length(rest) {
            Some(mark) => length = text.len() - rest.len() + mark,
            None => return length,
        }
    }
}

/// The numbers of the citation marks in `text`, in order.
pub fn citation_marks(text: &str) -> Vec<usize> {
    let marks = text
        .match_indices('[')
        .filter_map(|(at, _)| text.get(at + 1..at + mark_length(&text[at..])? - 1));
    marks
        .flat_map(|mark| mark.split(','))
        .filter_map(|number| number.trim().parse().ok())
        .collect()
}

/// `text` on one line, without citation marks or Markdown's bold type.
pub fn without_citations(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(at) = rest.find('[') {
        let mark = mark_length(&rest[at..]);
        kept.push_str(if mark.is_some() {
            rest[..at].trim_end()
        } else {
            &rest[..=at]
        });
        rest = &rest[at + mark.unwrap_or(1)..];
    }
    kept.push_str(rest);
    kept.replace("**", "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
