//! What the inputs' own names say about words.
//!
//! Two names of one class that differ in a word make synonyms of those words, and two that differ by
//! a word show that it can be left out. The labels of two classes show the opposite.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::{Lexicon, Phrase, WordId, fingerprint};

/// The names of one class that are compared with each other.
const MOST_NAMES: usize = 30;

#[derive(Default)]
pub(crate) struct Thesaurus {
    /// For two words, the smaller first, the classes that swap them.
    pub swaps: FxHashMap<(WordId, WordId), u32>,
    /// For two words, the pairs of labels from the two ontologies that differ in nothing else.
    pub analogies: FxHashMap<(WordId, WordId), u32>,
    /// For a word, the classes that are named both with and without it.
    omissions: FxHashMap<WordId, u32>,
    /// For a word, the labels that are another class's label without it.
    refinements: FxHashMap<WordId, u32>,
    /// For a word, the rest of each label that holds it, in order.
    frames: FxHashMap<WordId, Vec<u64>>,
}

impl Thesaurus {
    pub fn new(lexicon: &Lexicon<'_>) -> Self {
        let mut thesaurus = Self::default();
        for (side, entities) in (0..).zip(&lexicon.phrases) {
            let labels = || entities.iter().filter_map(|phrases| phrases.first());
            let whole: FxHashSet<u64> = labels().map(|label| label.bag).collect();
            for label in labels() {
                for &word in &label.words {
                    let rest = label.bag.wrapping_sub(fingerprint(word));
                    thesaurus.frames.entry(word).or_default().push(rest ^ side);
                    *thesaurus.refinements.entry(word).or_default() +=
                        u32::from(whole.contains(&rest));
                }
            }
        }
        thesaurus
            .frames
            .values_mut()
            .for_each(|frames| frames.sort_unstable());
        thesaurus
    }

    /// Learns from the names of one thing.
    pub fn learn<'p>(&mut self, names: impl Iterator<Item = &'p Phrase>) {
        let usable = names.filter(|name| name.trust > 0.8 && name.is_main_language);
        let names: Vec<&Phrase> = usable.take(MOST_NAMES).collect();
        let (mut swaps, mut omissions) = (FxHashSet::default(), FxHashSet::default());
        for (at, first) in names.iter().enumerate() {
            for second in &names[..at] {
                let only = |a: &Phrase, b: &Phrase| -> Vec<WordId> {
                    a.words
                        .iter()
                        .filter(|word| !b.words.contains(word))
                        .take(2)
                        .copied()
                        .collect()
                };
                match (&only(first, second)[..], &only(second, first)[..]) {
                    (&[a], &[b]) => drop(swaps.insert((a.min(b), a.max(b)))),
                    (&[word], []) | ([], &[word]) => drop(omissions.insert(word)),
                    _ => {}
                }
            }
        }
        swaps
            .into_iter()
            .for_each(|pair| *self.swaps.entry(pair).or_default() += 1);
        omissions
            .into_iter()
            .for_each(|word| *self.omissions.entry(word).or_default() += 1);
    }

    /// Learns from analogy. If one ontology has "accepted X" and "rejected X" where the other has
    /// "accepted Y" and "rejected Y", and none of them has a namesake, X is probably Y.
    pub fn learn_analogies(&mut self, lexicon: &Lexicon<'_>, is_paired: &[Vec<bool>; 2]) {
        let mut fillers = FxHashMap::<u64, [Vec<WordId>; 2]>::default();
        for side in 0..2 {
            let open = lexicon.phrases[side]
                .iter()
                .zip(&is_paired[side])
                .filter(|(_, is_paired)| !**is_paired);
            for label in open
                .filter_map(|(phrases, _)| phrases.first())
                .filter(|label| label.words.len() > 1)
            {
                for &word in label
                    .words
                    .iter()
                    .filter(|&&word| !lexicon[word].is_selector)
                {
                    let rest = label.bag.wrapping_sub(fingerprint(word));
                    let known = &mut fillers.entry(rest).or_default()[side];
                    known.extend((known.len() < 3 && !known.contains(&word)).then_some(word));
                }
            }
        }
        for [first, second] in fillers
            .into_values()
            .filter(|[first, second]| first.len() * second.len() <= 2)
        {
            for (&a, &b) in first
                .iter()
                .flat_map(|a| second.iter().map(move |b| (a, b)))
            {
                *self.analogies.entry((a.min(b), a.max(b))).or_default() += 1;
            }
        }
        self.analogies.retain(|_, count| *count > 1);
    }

    /// The number of pairs of classes whose labels differ in nothing but these words.
    pub fn contrasts(&self, a: WordId, b: WordId) -> u32 {
        let (Some(a), Some(b)) = (self.frames.get(&a), self.frames.get(&b)) else {
            return 0;
        };
        let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
        short
            .iter()
            .filter(|frame| long.binary_search(frame).is_ok())
            .count() as u32
    }

    /// From 0 to 1: how readily the word is left out without a change of meaning.
    pub fn optionality(&self, word: WordId) -> f32 {
        let count =
            |counts: &FxHashMap<WordId, u32>| counts.get(&word).copied().unwrap_or(0) as f32;
        count(&self.omissions) / (count(&self.omissions) + count(&self.refinements) + 1.0)
    }
}
