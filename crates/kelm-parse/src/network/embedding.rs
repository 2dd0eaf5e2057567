//! A token's vector before it has seen its neighbours. It is computed once for each distinct word.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::dense::Dense;
use super::maxout::{AddBest, LayerNorm, Maxout, PIECES};
use super::simd::{Cpu, Floats, ROW_STEP};
use super::{Row, WIDTH};
use crate::features::{Features, Spelling};
use crate::hash::table_rows;
use crate::stored::{Checked, Layers};

/// The rows and the hash seed of each feature's table.
const TABLES: [(usize, u32); 6] = [
    (5000, 8),
    (1000, 9),
    (2500, 10),
    (2500, 11),
    (50, 12),
    (50, 13),
];

/// A cache starts afresh beyond this many words (12 MB).
const CACHED_WORDS: usize = 1 << 15;

/// New words that are computed together.
const BATCH: usize = 64;

/// Embeds the first `K / WIDTH` features of a word.
pub struct Embedding<const K: usize> {
    cpu: Cpu,
    tables: Vec<Vec<f32>>,
    mix: Dense<K>,
    norm: LayerNorm,
}

/// The vectors of the words that one thread has seen.
#[derive(Default)]
pub struct EmbeddingCache {
    places: FxHashMap<u64, u32>,
    vectors: Vec<Row>,
    joined: Floats,
    pieces: Floats,
}

impl<const K: usize> Embedding<K> {
    const FEATURES: usize = K / WIDTH;

    pub fn read(cpu: Cpu, layers: &Layers) -> Checked<Self> {
        let table = |nth: usize| layers.tensor("hashembed", nth, "E", &[TABLES[nth].0, WIDTH]);
        let block = Maxout::<K>::read(layers, 0)?;
        Ok(Self {
            cpu,
            tables: (0..Self::FEATURES).map(table).collect::<Checked<_>>()?,
            mix: Dense::new(cpu, PIECES * WIDTH, |i| block.piece(i % WIDTH, i / WIDTH)),
            norm: block.norm,
        })
    }

    /// Writes the vector of each word to the row that comes with it.
    pub fn apply<'t>(
        &self,
        features: &Features,
        words: impl Iterator<Item = (usize, Spelling<'t>)>,
        rows: &mut [Row],
        cache: &mut EmbeddingCache,
    ) {
        if cache.vectors.len() > CACHED_WORDS {
            cache.places.clear();
            cache.vectors.clear();
        }
        let mut new_words = Vec::new();
        let mut copies = Vec::with_capacity(rows.len());
        for (row, word) in words {
            let place = match cache.places.entry(word.key(Self::FEATURES)) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => {
                    new_words.push(features.of(word));
                    *entry.insert((cache.vectors.len() + new_words.len() - 1) as u32)
                }
            };
            copies.push((row, place));
        }
        for words in new_words.chunks(BATCH) {
            self.append(words, cache);
        }
        for (row, place) in copies {
            rows[row] = cache.vectors[place as usize];
        }
    }

    fn append(&self, words: &[[u64; 6]], cache: &mut EmbeddingCache) {
        let padded = words.len().next_multiple_of(ROW_STEP);
        let joined = cache.joined.scratch_rows::<K>(padded);
        for (values, joined) in words.iter().zip(joined.iter_mut()) {
            for (feature, sum) in joined.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
                let (count, seed) = TABLES[feature];
                let table = self.tables[feature].as_chunks::<WIDTH>().0;
                let [a, b, c, d] = table_rows(values[feature], seed, count).map(|row| &table[row]);
                for (i, sum) in sum.iter_mut().enumerate() {
                    *sum = a[i] + b[i] + c[i] + d[i];
                }
            }
        }
        let pieces = cache.pieces.scratch_rows::<WIDTH>(padded * PIECES);
        self.mix.apply(joined, pieces.as_flattened_mut());
        let known = cache.vectors.len();
        cache.vectors.resize(known + words.len(), [0.0; WIDTH]);
        self.cpu.run(AddBest {
            norm: &self.norm,
            pieces: pieces.as_chunks().0,
            sums: &mut cache.vectors[known..],
        });
    }
}
