use std::ops::Range;

use super::Config;
use crate::{Error, Result};

/// One input of the encoder, special pieces included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sequence {
    /// The pieces.
    pub ids: Vec<u32>,
    /// The segment of each piece.
    pub segments: Vec<u32>,
}

/// Sequences packed end to end, a row for each piece and none for padding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    /// The piece in each row.
    pub ids: Vec<u32>,
    /// The segment of each row.
    pub segments: Vec<u32>,
    /// The rows in each sequence.
    pub lengths: Vec<usize>,
    /// The rows that a head will read, in the order that it will get them.
    pub picks: Vec<usize>,
}

/// The rows that a run of layers returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Every row of the batch.
    All,
    /// Those of [`Batch::picks`]. The last layer of the run then spends little on the others.
    Picked,
}

impl Batch {
    /// Appends a sequence, and picks the rows at these positions in it.
    pub fn push(&mut self, sequence: &Sequence, picks: impl IntoIterator<Item = usize>) {
        let start = self.ids.len();
        self.ids.extend(&sequence.ids);
        self.segments.extend(&sequence.segments);
        self.lengths.push(sequence.ids.len());
        self.picks
            .extend(picks.into_iter().map(|position| start + position));
    }

    /// The rows of each sequence.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end - length..*end)
        })
    }

    /// The position of each row in its sequence.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.lengths.iter().flat_map(|&length| 0..length)
    }

    /// Kernels index tables with these numbers, and on a GPU a bad one ends the process.
    pub(crate) fn check(&self, config: &Config) -> Result<()> {
        let rows = self.ids.len();
        let fault = if rows == 0 || self.lengths.contains(&0) {
            "a batch or a sequence is empty".to_owned()
        } else if self.segments.len() != rows || self.lengths.iter().sum::<usize>() != rows {
            "a batch's pieces, segments and lengths do not agree in number".to_owned()
        } else if let Some(length) = self
            .lengths
            .iter()
            .find(|&&length| length > config.window())
        {
            format!(
                "a sequence has {length} pieces and the model reads at most {}",
                config.window()
            )
        } else if let Some(id) = self
            .ids
            .iter()
            .find(|&&id| id as usize >= config.vocabulary)
        {
            format!(
                "piece {id} is beyond the model's {} pieces; check that the tokenizer belongs to it",
                config.vocabulary
            )
        } else if self
            .segments
            .iter()
            .any(|&segment| segment as usize >= config.segments.max(1))
        {
            "a batch has more segments than the model".to_owned()
        } else if self.picks.iter().any(|&row| row >= rows) {
            "a picked row is beyond the batch".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault))
    }
}
