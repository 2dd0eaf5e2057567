//! The pairs that are worth judging. Their number grows with the smaller ontology alone.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Knowledge;
use super::lexicon::Phrase;
use super::vectors::nearest;
use crate::EntityId;

/// Candidates for each entity by shared or like words, and by meaning.
const BY_WORDS: usize = 10;
const BY_MEANING: usize = 4;
/// A common word leads to this many names, the shortest first.
const LONGEST_LIST: usize = 1000;
/// The names of one entity that are searched for, and compared with another's.
pub(crate) const MOST_NAMES: usize = 12;

impl Knowledge<'_> {
    /// For each of `queries` on one side, the best of `pool` on the other.
    pub(crate) fn neighbours(
        &self,
        side: usize,
        queries: &[EntityId],
        pool: &[EntityId],
        is_settled: impl Fn(EntityId) -> bool,
    ) -> Vec<Vec<EntityId>> {
        let names = |side, ids: &[EntityId]| -> Vec<(usize, &Phrase)> {
            let own = |(at, &id)| {
                self.lexicon
                    .of(side, id)
                    .iter()
                    .filter(|name| name.is_main_language)
                    .take(MOST_NAMES)
                    .map(move |name| (at, name))
            };
            ids.iter().enumerate().flat_map(own).collect()
        };
        let keys = names(1 - side, pool);
        let mut found = self.by_words(side, queries, pool, &keys);

        let mut open = names(side, queries);
        open.retain(|(at, name)| name.is_label() && !is_settled(queries[*at]));
        let compose =
            |names: &[(usize, &Phrase)]| self.compose(names.iter().map(|name| Some(name.1)));
        if let Some((from, to)) = compose(&open).zip(compose(&keys)) {
            for ((at, _), near) in open
                .iter()
                .zip(nearest(from.view(), to.view(), BY_MEANING, 0.5))
            {
                found[*at].extend(near.into_iter().map(|(key, _)| pool[keys[key].0]));
            }
        }
        found
    }

    fn by_words(
        &self,
        side: usize,
        queries: &[EntityId],
        pool: &[EntityId],
        keys: &[(usize, &Phrase)],
    ) -> Vec<Vec<EntityId>> {
        let weights: Vec<f32> = keys
            .iter()
            .map(|(_, name)| self.lexicon.weight(name))
            .collect();
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let mut lists = vec![Vec::<u32>::new(); self.lexicon.words.len()];
        for key in order {
            for &word in &keys[key].1.words {
                let list = &mut lists[word as usize];
                list.extend(
                    (list.len() < LONGEST_LIST && list.last() != Some(&(key as u32)))
                        .then_some(key as u32),
                );
            }
        }
        // Each key's sum, and the last of the query's words that added to it.
        let scratch = || vec![(0.0_f32, 0_usize); keys.len()];
        let search = |sums: &mut Vec<(f32, usize)>, &query: &EntityId| {
            let kind = self.lexicon.ontologies[side][query].kind;
            let mut best = FxHashMap::<EntityId, f32>::default();
            for name in self
                .lexicon
                .of(side, query)
                .iter()
                .filter(|name| name.is_main_language)
                .take(MOST_NAMES)
            {
                let mut touched = Vec::new();
                for (turn, &word) in (1..).zip(&name.words) {
                    let like = self
                        .likeness
                        .like(word)
                        .iter()
                        .filter(|other| other.1 >= 0.5);
                    for &(other, likeness) in [(word, 1.0)].iter().chain(like) {
                        let gain =
                            likeness * (self.lexicon[word].weight + self.lexicon[other].weight);
                        for &key in &lists[other as usize] {
                            let (sum, last) = &mut sums[key as usize];
                            touched.extend((*last == 0).then_some(key as usize));
                            if *last != turn {
                                (*sum, *last) = (*sum + gain, turn);
                            }
                        }
                    }
                }
                let weight = self.lexicon.weight(name);
                let share = |key: usize| {
                    (
                        key,
                        std::mem::take(&mut sums[key]).0 / (weight + weights[key]),
                    )
                };
                for (key, share) in top(touched.into_iter().map(share).collect(), 3 * BY_WORDS) {
                    let id = pool[keys[key].0];
                    if self.lexicon.ontologies[1 - side][id].kind == kind {
                        let known = best.entry(id).or_default();
                        *known = known.max(share * name.trust * keys[key].1.trust);
                    }
                }
            }
            top(best.into_iter().collect(), BY_WORDS)
                .into_iter()
                .map(|(id, _)| id)
                .collect()
        };
        queries
            .par_iter()
            .with_min_len(64)
            .map_init(scratch, search)
            .collect()
    }
}

/// The `count` items of highest score, in any order. Ties go to the smaller item.
pub(crate) fn top<T: Ord>(mut scored: Vec<(T, f32)>, count: usize) -> Vec<(T, f32)> {
    if scored.len() > count {
        scored.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        scored.truncate(count);
    }
    scored
}
