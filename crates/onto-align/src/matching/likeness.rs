//! How alike the words of one ontology are to those of the other.

use frostem::{Algorithm, Stemmer};
use kelm_lm::ndarray::{Array2, Axis};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lexicon::{Lexicon, WordId};
use super::opposites::{are_opposite, is_index};
use super::thesaurus::Thesaurus;
use super::vectors::nearest;

/// Words are compared by their letters with this many neighbours in the alphabet.
const WINDOW: usize = 12;
/// The cosine at which two words begin to be alike.
const LEAST_COSINE: f32 = 0.45;

/// For each word, the others that are like it, in order, each with a figure from 0 to 1.
pub(crate) struct Likeness(Vec<Vec<(WordId, f32)>>);

impl Likeness {
    /// `vectors` has a row for each word.
    pub fn new(
        lexicon: &Lexicon<'_>,
        thesaurus: &Thesaurus,
        vectors: Option<&Array2<f32>>,
    ) -> Self {
        let mut pairs = FxHashMap::<(WordId, WordId), f32>::default();
        let embedded = vectors.map(|vectors| by_meaning(lexicon, vectors));
        let swapped = thesaurus
            .swaps
            .keys()
            .chain(thesaurus.analogies.keys())
            .map(|&(a, b)| (a, b, 0.0));
        for (a, b, likeness) in by_letters(lexicon)
            .into_iter()
            .chain(embedded.into_iter().flatten())
            .chain(swapped)
        {
            let known = pairs.entry((a.min(b), a.max(b))).or_default();
            *known = likeness.max(*known);
        }
        let judged = pairs.into_par_iter().filter_map(|((a, b), likeness)| {
            let ([first, second], [x, y]) = (
                [&lexicon[a].form, &lexicon[b].form],
                [a, b].map(|word| lexicon[word].is_on_side),
            );
            if a == b || !(x[0] && y[1] || x[1] && y[0]) || are_opposite(first, second) {
                return None;
            }
            let [swaps, analogies] = [&thesaurus.swaps, &thesaurus.analogies]
                .map(|counts| counts.get(&(a, b)).copied().unwrap_or(0) as f32);
            let swaps = swaps + 0.5 * analogies;
            let contrasts = thesaurus.contrasts(a, b) as f32;
            // What letters or a model say counts as one observation beside those of the inputs.
            let prior = if is_index(first) || is_index(second) {
                0.0
            } else {
                likeness
            };
            Some((
                a,
                b,
                (prior + 1.5 * swaps) / (1.0 + 1.5 * swaps + 0.5 * contrasts),
            ))
        });
        let mut alike = vec![Vec::new(); lexicon.words.len()];
        for (a, b, likeness) in judged.filter(|pair| pair.2 > 0.05).collect::<Vec<_>>() {
            alike[a as usize].push((b, likeness));
            alike[b as usize].push((a, likeness));
        }
        alike
            .iter_mut()
            .for_each(|row| row.sort_unstable_by_key(|other| other.0));
        Self(alike)
    }

    pub fn like(&self, word: WordId) -> &[(WordId, f32)] {
        &self.0[word as usize]
    }

    pub fn of(&self, a: WordId, b: WordId) -> f32 {
        let row = self.like(a);
        match row.binary_search_by_key(&b, |other| other.0) {
            Ok(at) => row[at].1,
            Err(_) => f32::from(a == b),
        }
    }
}

/// Words with one stem or root, and misspellings.
fn by_letters(lexicon: &Lexicon<'_>) -> Vec<(WordId, WordId, f32)> {
    let stemmer = Stemmer::new(Algorithm::English);
    let usable = (0..)
        .zip(&lexicon.words)
        .filter(|(_, word)| word.is_on_side != [false; 2] && (4..40).contains(&word.form.len()));
    let mut words: Vec<(&str, WordId, String)> = usable
        .map(|(id, word)| {
            (
                word.form.as_str(),
                id,
                stemmer.stem(&word.form).into_owned(),
            )
        })
        .collect();
    let mut found = Vec::new();
    for is_backwards in [false, true] {
        match is_backwards {
            false => words.sort_unstable(),
            true => words.sort_by(|a, b| a.0.bytes().rev().cmp(b.0.bytes().rev())),
        }
        found.par_extend((0..words.len()).into_par_iter().flat_map_iter(|at| {
            let (a, first, stem) = &words[at];
            words[at + 1..]
                .iter()
                .take(WINDOW)
                .filter_map(move |(b, second, other_stem)| {
                    let (short, long) = (a.len().min(b.len()), a.len().max(b.len()));
                    let start = a.bytes().zip(b.bytes()).take_while(|(x, y)| x == y).count();
                    let likeness =
                        if short > 6 && long - short < 2 && strsim::osa_distance(a, b) == 1 {
                            // The longer the words, the less likely that two real ones are so close.
                            if short > 7 { 0.95 } else { 0.85 }
                        } else if stem == other_stem {
                            0.8
                        } else if start >= 4 && short - start <= 2 && long - start <= 4 {
                            0.7
                        } else {
                            return None;
                        };
                    Some((*first, *second, likeness))
                })
        }));
    }
    found
}

fn by_meaning(lexicon: &Lexicon<'_>, vectors: &Array2<f32>) -> Vec<(WordId, WordId, f32)> {
    let mut sides = [0, 1].map(|side| {
        (0..lexicon.words.len())
            .filter(|&word| lexicon.words[word].is_on_side[side])
            .collect::<Vec<_>>()
    });
    sides.sort_by_key(Vec::len);
    let [queries, keys] = sides.each_ref().map(|words| vectors.select(Axis(0), words));
    let mut found = Vec::new();
    for (&word, near) in sides[0]
        .iter()
        .zip(nearest(queries.view(), keys.view(), 16, LEAST_COSINE))
    {
        let likeness = |cosine: f32| ((cosine - LEAST_COSINE) / (0.95 - LEAST_COSINE)).min(0.9);
        found.extend(
            near.into_iter()
                .map(|(key, cosine)| (word as WordId, sides[1][key] as WordId, likeness(cosine))),
        );
    }
    found
}
