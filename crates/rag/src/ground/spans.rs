//! The stretches of a sentence that could fill a blank.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::question::Question;
use crate::text;

/// The most words of an answer.
const MOST_WORDS: usize = 8;

/// A word of a sentence, without a possessive ending.
pub(super) struct Word {
    pub range: Range<usize>,
    /// The question has it too.
    pub is_asked: bool,
    pub is_stop_word: bool,
    /// It has a capital or a digit, as the parts of names, numbers and dates have.
    pub is_marked: bool,
    /// Only a space or a hyphen parts it from the word before.
    pub is_joined: bool,
}

pub(super) fn words(sentence: &str, question: &Question<'_>) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for (start, word) in sentence.unicode_word_indices() {
        let word = word
            .strip_suffix("'s")
            .or_else(|| word.strip_suffix("’s"))
            .unwrap_or(word);
        let terms = text::terms(word);
        // "A" after a name, as in "vitamin A", is no article.
        let is_stop_word = terms.is_empty() && (start == 0 || word.chars().any(char::is_lowercase));
        let gap = words.last().map(|last| &sentence[last.range.end..start]);
        // A minus sign belongs to its number, unless it is the dash of a range.
        let signed = sentence[..start].strip_suffix(['-', '−']).filter(|before| {
            word.starts_with(|c: char| c.is_ascii_digit())
                && !before.ends_with(char::is_alphanumeric)
        });
        let only_opens = words.is_empty()
            && metrics::text::is_function_word(&word.to_lowercase())
            && word.contains(char::is_lowercase);
        words.push(Word {
            range: signed.map_or(start, str::len)..start + word.len(),
            is_asked: !terms.is_empty() && terms.iter().all(|term| question.find(term).is_some()),
            is_stop_word,
            is_marked: !is_stop_word
                && !only_opens
                && word.contains(|c: char| c.is_uppercase() || c.is_numeric()),
            is_joined: gap.is_some_and(|gap| matches!(gap.trim(), "" | "-" | "–")),
        });
    }
    words
}

/// Each word, each run of a name or number, and each short phrase, as ranges of `words`.
pub(super) fn phrases(words: &[Word]) -> impl Iterator<Item = Range<usize>> {
    (0..words.len())
        .filter(|&start| !words[start].is_stop_word)
        .flat_map(move |start| {
            let reach = words[start + 1..]
                .iter()
                .take(MOST_WORDS - 1)
                .take_while(|word| word.is_joined)
                .count();
            (start + 1..=start + 1 + reach)
                .map(move |end| start..end)
                .filter(move |span| {
                    let inside = &words[span.clone()];
                    let is_name = inside[0].is_marked
                        && inside[inside.len() - 1].is_marked
                        && inside
                            .iter()
                            .all(|word| word.is_marked || word.is_stop_word);
                    is_name || (inside.len() <= 3 && inside.iter().all(|word| !word.is_stop_word))
                })
        })
}

/// The words that `bytes` touches, less the stop words and the question's words at either end.
pub(super) fn trimmed(words: &[Word], bytes: &Range<usize>) -> Option<Range<usize>> {
    let tells = |word: &Word| {
        word.range.start < bytes.end
            && bytes.start < word.range.end
            && !word.is_stop_word
            && !word.is_asked
    };
    Some(words.iter().position(tells)?..words.iter().rposition(tells)? + 1)
        .filter(|span| span.len() <= MOST_WORDS)
}

/// The words at `span`, on one line.
pub(super) fn spelling(sentence: &str, words: &[Word], span: &Range<usize>) -> String {
    sentence[words[span.start].range.start..words[span.end - 1].range.end]
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
