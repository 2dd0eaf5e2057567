//! Cutting a document into passages.

use std::ops::Range;

use kg_build::DocumentRecord;

/// Text without spaces, such as a formula or Chinese, counts a word for this many bytes.
const BYTES_PER_WORD: usize = 10;

/// Passages of whole sentences, about equal in length and of at most about `limit` words. None
/// crosses a heading or a page. A document without sentences has one empty passage, for its title.
pub(super) fn passages(record: &DocumentRecord, limit: usize) -> Vec<Range<usize>> {
    let document = &record.document;
    let section = |range: &Range<usize>| {
        document
            .sections
            .partition_point(|s| s.range.start <= range.start)
    };
    let mut passages = Vec::new();
    for sentences in record.sentences.chunk_by(|a, b| section(a) == section(b)) {
        let units: Vec<_> = sentences
            .iter()
            .flat_map(|sentence| units(&document.text, sentence, limit))
            .collect();
        group(&units, limit, &mut passages);
    }
    if passages.is_empty() {
        passages.push(0..0);
    }
    passages
}

fn words(text: &str) -> usize {
    text.split_ascii_whitespace()
        .count()
        .max(text.len().div_ceil(BYTES_PER_WORD))
}

/// A sentence with its length in words, or its parts if it is longer than a passage.
fn units(text: &str, sentence: &Range<usize>, limit: usize) -> Vec<(Range<usize>, usize)> {
    let whole = text.get(sentence.clone()).unwrap_or_default();
    let length = words(whole);
    if length <= limit {
        return vec![(sentence.clone(), length)];
    }
    let bytes = (whole.len() / length.div_ceil(limit)).max(char::MAX_LEN_UTF8);
    let (mut parts, mut at) = (Vec::new(), 0);
    while at < whole.len() {
        let rest = &whole[at..];
        let reach = &rest[..rest.floor_char_boundary(bytes)];
        let at_space = reach
            .rfind(char::is_whitespace)
            .filter(|&end| end > 0 && reach.len() < rest.len());
        let part = &reach[..at_space.unwrap_or(reach.len())];
        parts.push((
            sentence.start + at..sentence.start + at + part.len(),
            words(part),
        ));
        at = whole.len() - rest[part.len()..].trim_start().len();
    }
    parts
}

fn group(units: &[(Range<usize>, usize)], limit: usize, passages: &mut Vec<Range<usize>>) {
    let mut left: usize = units.iter().map(|(_, words)| words).sum();
    let mut rest = units;
    while let [(first, _), ..] = rest {
        let goal = left.div_ceil(left.div_ceil(limit).max(1));
        let (mut taken, mut end) = (0, first.end);
        while let [(next, words), later @ ..] = rest
            && (taken == 0 || taken + words / 2 < goal)
        {
            (taken, end, rest) = (taken + words, next.end, later);
        }
        passages.push(first.start..end);
        left -= taken;
    }
}

#[cfg(test)]
mod tests {
    use kg_build::Document;
    use proptest::prelude::*;

    use super::*;
    use crate::index::entry::plain_record;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn passages_are_bounded_and_lose_no_word(text in "([a-zé語]{1,30}( |\\. A|\n\n|)){0,120}", limit in 1usize..40) {
            let ranges = passages(&plain_record(Document::new("d", &text)), limit);
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
            prop_assert!(ranges.iter().all(|range| range.len() <= 2 * limit * BYTES_PER_WORD + 8 * limit));
            let letters = |text: &str| text.split_whitespace().collect::<String>();
            let kept: String = ranges.iter().map(|range| letters(&text[range.clone()])).collect();
            prop_assert_eq!(kept, letters(&text));
        }
    }

    #[test]
    fn passages_end_at_sentences_and_headings() {
        let text =
            "One two three. Four five six. Seven eight nine. Ten to go.\n\n== Next ==\n\nShort.";
        let ranges = passages(&plain_record(Document::new("d", text)), 8);
        let texts: Vec<_> = ranges.into_iter().map(|range| &text[range]).collect();
        assert_eq!(
            texts,
            [
                "One two three. Four five six.",
                "Seven eight nine. Ten to go.",
                "Short."
            ]
        );
    }
}
