//! The sources of one answer, indexed by word, and the choice of the sentences that bear on a claim.

use std::collections::HashMap;
use std::ops::Range;

use super::citations::{leading_marks, without_citations};
use super::lexicon;
use super::quantities::Quantities;
use super::sentences::split_sentences;
use super::words::{Word, words};

/// Text without sentence ends is cut after so many words, to fit a model and to be of use as evidence.
const MAX_SENTENCE_WORDS: usize = 150;
/// The most sentences that are compared with a claim word by word.
const CANDIDATES: usize = 24;

pub(super) struct Sentence<'a> {
    /// The index of the text that holds it.
    pub source: usize,
    pub whole: &'a str,
    pub range: Range<usize>,
    pub words: Vec<Word>,
}

impl<'a> Sentence<'a> {
    /// All of `text` as one sentence.
    pub fn new(text: &'a str) -> Self {
        Self {
            source: 0,
            whole: text,
            range: 0..text.len(),
            words: words(text, 0..text.len()),
        }
    }

    pub fn text(&self) -> &'a str {
        &self.whole[self.range.clone()]
    }

    pub fn written(&self, word: &Word) -> &'a str {
        &self.whole[word.range.clone()]
    }

    pub fn holds(&self, key: &str) -> bool {
        self.words.iter().any(|word| word.key == key)
    }

    /// The distinct keys of the words that carry meaning.
    pub fn content(&self) -> Vec<&str> {
        let mut keys: Vec<&str> = self
            .words
            .iter()
            .filter(|word| word.is_content())
            .map(|word| &*word.key)
            .collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// The sentences of `whole` that have words.
pub(super) fn sentences_of(source: usize, whole: &str) -> Vec<Sentence<'_>> {
    let mut sentences: Vec<Sentence<'_>> = Vec::new();
    for mut range in split_sentences(whole) {
        // In "It is. [1] So is this." the mark belongs to the first sentence.
        let marks = leading_marks(&whole[range.clone()]);
        if let Some(last) = sentences.last_mut().filter(|_| marks > 0) {
            last.range.end = range.start + marks;
            range.start = range.end - whole[last.range.end..range.end].trim_start().len();
        }
        let words = words(whole, range.clone());
        let parts = words.len().div_ceil(MAX_SENTENCE_WORDS);
        for (index, part) in words
            .chunks(words.len().div_ceil(parts.max(1)).max(1))
            .enumerate()
        {
            let start = if index == 0 {
                range.start
            } else {
                part[0].range.start
            };
            let end = if index + 1 == parts {
                range.end
            } else {
                part[part.len() - 1].range.end
            };
            sentences.push(Sentence {
                source,
                whole,
                range: start..end,
                words: part.to_vec(),
            });
        }
    }
    sentences
}

/// A question states nothing and its reply may say little alone, so the two count as one sentence.
fn with_replies(sentences: Vec<Sentence<'_>>) -> Vec<Sentence<'_>> {
    let mut joined: Vec<Sentence<'_>> = Vec::with_capacity(sentences.len());
    for mut sentence in sentences {
        let is_question = |sentence: &Sentence<'_>| sentence.text().ends_with('?');
        match joined.last_mut() {
            Some(last) if is_question(last) && !is_question(&sentence) => {
                // A bare "No." denies the question's own clause.
                sentence.words[0].after_pause = sentence.words.len() > 1;
                last.range.end = sentence.range.end;
                last.words.append(&mut sentence.words);
            }
            _ => joined.push(sentence),
        }
    }
    joined
}

pub(super) struct Sources<'a> {
    pub sentences: Vec<Sentence<'a>>,
    pub quantities: Quantities<'a>,
    /// For each key, the sentences that hold it.
    postings: HashMap<String, Vec<usize>>,
}

impl<'a> Sources<'a> {
    pub fn new(texts: &[&'a str]) -> Self {
        let sentences: Vec<_> = texts
            .iter()
            .enumerate()
            .flat_map(|(index, text)| with_replies(sentences_of(index, text)))
            .collect();
        let mut postings: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, sentence) in sentences.iter().enumerate() {
            for key in sentence.content() {
                match postings.get_mut(key) {
                    Some(holders) => holders.push(index),
                    None => drop(postings.insert(key.to_owned(), vec![index])),
                }
            }
        }
        Self {
            quantities: Quantities::new(&sentences),
            sentences,
            postings,
        }
    }

    pub fn holders(&self, key: &str) -> &[usize] {
        self.postings.get(key).map_or(&[], Vec::as_slice)
    }

    /// Rare words say more about where a claim comes from.
    fn rarity(&self, key: &str) -> f64 {
        (1.0 + self.sentences.len() as f64 / self.holders(key).len().max(1) as f64).ln()
    }

    /// The sentences that share most with `claim`, best first.
    pub fn candidates(&self, claim: &Sentence<'_>) -> Vec<usize> {
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for key in claim.content() {
            let rarity = self.rarity(key);
            self.holders(key)
                .iter()
                .for_each(|&index| *scores.entry(index).or_default() += rarity);
        }
        let mut ranked: Vec<(usize, f64)> = scores.into_iter().collect();
        let best_first =
            |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if ranked.len() > CANDIDATES {
            ranked.select_nth_unstable_by(CANDIDATES, best_first);
            ranked.truncate(CANDIDATES);
        }
        // Shared pairs of words find the sentence that a claim was made from, whatever was swapped in.
        for (index, score) in &mut ranked {
            let pairs = &self.sentences[*index].words;
            let shared = |pair: &&[Word]| {
                pairs
                    .windows(2)
                    .any(|other| other[0].key == pair[0].key && other[1].key == pair[1].key)
            };
            *score += claim.words.windows(2).filter(shared).count() as f64 / 2.0;
        }
        ranked.sort_by(best_first);
        ranked.into_iter().map(|(index, _)| index).collect()
    }

    /// The sentence before `index`, if that one opens with a word such as "he" or "this".
    pub fn antecedent(&self, index: usize) -> Option<usize> {
        let sentence = &self.sentences[index];
        let refers = sentence
            .words
            .iter()
            .take(4)
            .any(|word| lexicon::refers_back(&word.key));
        index
            .checked_sub(1)
            .filter(|&before| refers && self.sentences[before].source == sentence.source)
    }

    /// The sentences that together cover most of `claim`, most useful first.
    pub fn cover(&self, claim: &Sentence<'_>, candidates: &[usize]) -> Vec<usize> {
        const SENTENCES: usize = 4;
        const WORDS: usize = 110;
        // A word that is covered still counts a little, as its second mention may be the right one.
        const REPEAT: f64 = 0.25;
        let mut wanted: Vec<(&str, f64)> = claim
            .content()
            .into_iter()
            .map(|key| (key, self.rarity(key)))
            .collect();
        let mut chosen: Vec<usize> = Vec::new();
        let mut length = 0;
        // Without a shared word, the opening of the source is the best guess.
        let opening = 0..if candidates.is_empty() {
            self.sentences.len().min(SENTENCES)
        } else {
            0
        };
        let pool: Vec<usize> = candidates.iter().copied().chain(opening).collect();
        let mut next = pool.first().copied();
        while let Some(index) = next {
            let sentence = &self.sentences[index];
            length += sentence.words.len();
            if !chosen.is_empty() && (length > WORDS || chosen.len() == SENTENCES) {
                break;
            }
            chosen.push(index);
            wanted
                .iter_mut()
                .filter(|(key, _)| sentence.holds(key))
                .for_each(|(_, weight)| *weight *= REPEAT);
            let gain = |index: usize| -> f64 {
                wanted
                    .iter()
                    .filter(|(key, _)| self.sentences[index].holds(key))
                    .map(|(_, weight)| weight)
                    .sum()
            };
            let unused = pool
                .iter()
                .rev()
                .copied()
                .filter(|index| !chosen.contains(index));
            let antecedent = self
                .antecedent(index)
                .filter(|before| chosen.len() == 1 && !chosen.contains(before));
            next = antecedent.or_else(|| unused.max_by(|&a, &b| gain(a).total_cmp(&gain(b))));
        }
        chosen
    }

    /// The sentences as one text, in the order of the source.
    pub fn premise(&self, sentences: &[usize]) -> String {
        let mut ordered = sentences.to_vec();
        ordered.sort_unstable();
        ordered
            .iter()
            .map(|&index| without_citations(self.sentences[index].text()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
