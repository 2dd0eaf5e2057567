//! From a list of words to text with byte ranges.

use kelm_parse::{Dep, Tag};
use smallvec::SmallVec;

use crate::word::Word;
use crate::{Phrase, Spans};

/// Words in the order they are to be read. Punctuation is left out, and restored on writing.
pub(crate) type Wording<'t> = SmallVec<Word<'t>, 10>;

/// The words of the phrase that `head` heads, less the branches that `keep` refuses.
pub(crate) fn phrase_of<'t>(head: Word<'t>, keep: impl Fn(Word<'t>) -> bool) -> Wording<'t> {
    let mut words = Wording::new();
    head.gather(&mut words, &keep);
    words.sort_by_key(|word| word.index);
    words
}

/// Writes words out with the source's own spacing and the punctuation between neighbours. Compact
/// text has no quotation marks or brackets.
pub(crate) fn write(words: &[Word<'_>], spans: Spans) -> Phrase {
    let words = punctuate(words, spans);
    let mut phrase = Phrase {
        text: String::with_capacity(words.iter().map(|word| word.text().len() + 1).sum()),
        ranges: Vec::with_capacity(1),
    };
    let mut previous: Option<Word<'_>> = None;
    for &word in &words {
        let range = word.node().range.clone();
        let neighbour = previous.filter(|&before| before.next() == Some(word));
        let touches = neighbour.is_some_and(|before| before.node().range.end == range.start);
        let is_implied_ending = word.is_implied() && word.tag() == Tag::POS;
        if previous.is_some() && !touches && !is_implied_ending {
            phrase.text.push(' ');
        }
        phrase.text.push_str(word.text());
        match phrase.ranges.last_mut() {
            Some(last) if neighbour.is_some() => last.end = range.end,
            _ if word.is_implied() => {}
            _ => phrase.ranges.push(range),
        }
        previous = Some(word);
    }
    phrase
}

fn punctuate<'t>(words: &[Word<'t>], spans: Spans) -> Wording<'t> {
    let mut all = Wording::new();
    for (at, &word) in words.iter().enumerate() {
        all.push(word);
        let Some(&next) = words.get(at + 1).filter(|next| !next.is_implied()) else {
            continue;
        };
        let marks = word.until(next);
        if marks.clone().all(Word::is_punctuation) {
            let opens_phrase = matches!(next.dep(), Dep::Prep | Dep::Agent | Dep::Aux);
            let is_joint = word.is_verb() || word.tag() == Tag::IN || opens_phrase;
            let is_noise = |mark: Word<'_>| {
                mark.is_quote() || is_bracket(mark) || (is_joint && mark.is_pause())
            };
            all.extend(marks.filter(|&mark| spans == Spans::Full || !is_noise(mark)));
        } else if next.index > word.index && is_in_list(next, word) {
            // A list keeps its commas when something was dropped from a member.
            all.extend(next.previous().filter(|mark| mark.text() == ","));
        }
    }
    if spans == Spans::Full {
        close_pairs(&mut all);
    }
    all
}

/// Whether `word` begins a later member of the list that `earlier` is in.
fn is_in_list<'t>(word: Word<'t>, earlier: Word<'t>) -> bool {
    let mut above = std::iter::once(word).chain(word.ancestors().take(2));
    above.any(|member| {
        member.dep() == Dep::Conj
            && member.first() == word
            && member.list_head().first().index <= earlier.index
    })
}

fn is_bracket(mark: Word<'_>) -> bool {
    mark.is(&["(", ")", "[", "]", "{", "}"])
}

/// Takes in the bracket or quotation mark at either end whose partner is inside.
fn close_pairs(words: &mut Wording<'_>) {
    let opens = |mark: Word<'_>| {
        mark.is(&["(", "[", "{"]) || (mark.is_quote() && mark.tag() != Tag::CloseQuote)
    };
    let is_paired = |mark: &Word<'_>| mark.is_quote() || is_bracket(*mark);
    let (Some(first), Some(last)) = (words.first().copied(), words.last().copied()) else {
        return;
    };
    let mut marks = words.iter().copied().filter(is_paired);
    let (first_mark, last_mark) = (marks.clone().next(), marks.next_back());
    if last_mark.is_some_and(opens) {
        let after = std::iter::successors(last.next(), |word| word.next());
        let mut after = after.take_while(|mark| mark.is_punctuation());
        words.extend(after.find(|mark| is_paired(mark) && !opens(*mark)));
    }
    if first_mark.is_some_and(|mark| !opens(mark)) {
        let before = std::iter::successors(first.previous(), |word| word.previous());
        for mark in before.take_while(|&mark| opens(mark)) {
            words.insert(0, mark);
        }
    }
}
