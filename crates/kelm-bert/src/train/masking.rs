use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Random, Target};
use crate::network::{Sequence, SpecialPieces, Tokenizer};
use crate::{Error, Result};

/// BERT's way to hide pieces: of those chosen, 80% become the blank, 10% a random piece, and 10% stay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Masking {
    share: f64,
    special: SpecialPieces,
    blank: u32,
    vocabulary: u32,
}

impl Masking {
    /// Chooses this `share` of a sequence's pieces, and at least one. BERT's share is 0.15.
    pub fn new(tokenizer: &Tokenizer, share: f64) -> Result<Self> {
        if !(share > 0.0 && share <= 1.0) {
            return Err(Error::Invalid(format!(
                "the masked share is {share}; it must be above 0 and at most 1"
            )));
        }
        let special = tokenizer.special();
        let blank = special.mask.ok_or_else(|| {
            Error::Invalid("the model's vocabulary has no [MASK] piece".to_owned())
        })?;
        Ok(Self {
            share,
            special,
            blank,
            vocabulary: tokenizer.inner().get_vocab_size(false) as u32,
        })
    }

    /// Hides pieces of `sequence`, and returns what they were as targets of `term`.
    pub fn apply(&self, sequence: &mut Sequence, term: usize, random: &mut Random) -> Vec<Target> {
        let ids = &mut sequence.ids;
        let mut positions: Vec<usize> = (0..ids.len())
            .filter(|&at| ![self.special.start, self.special.end].contains(&ids[at]))
            .collect();
        positions.shuffle(random);
        positions.truncate(((self.share * positions.len() as f64).round() as usize).max(1));
        positions.sort_unstable();
        let hide = |position: usize| {
            let class = ids[position];
            ids[position] = match random.random_range(0..10) {
                0 => class,
                1 => random.random_range(0..self.vocabulary),
                _ => self.blank,
            };
            Target {
                term,
                position,
                class,
            }
        };
        positions.into_iter().map(hide).collect()
    }
}
