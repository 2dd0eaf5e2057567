//! BERT's word embeddings, as a measure of which words are alike.

use kelm_bert::Bert;
use kelm_bert::ndarray::{Array1, Array2, ArrayView1, s};
use kelm_bert::network::to_vec;

use super::relations::unit;
use crate::text::{principal, word_table};
use crate::{Error, Result};

/// The widest axes, one in so many, tell a word's frequency and class more than its meaning.
const COARSE: usize = 48;

pub(super) struct Embeddings {
    /// A unit vector for each piece, and the length of its part past the coarse axes.
    rows: Array2<f32>,
    fine_lengths: Vec<f32>,
}

impl Embeddings {
    pub fn new(bert: &Bert) -> Result<Self> {
        let (weights, config) = (&bert.checkpoint().weights, &bert.checkpoint().config);
        let values = to_vec(&principal(&weights.tensor(&word_table(config))?)?)?;
        let mut rows = Array2::from_shape_vec((config.vocabulary, config.hidden), values)
            .map_err(|cause| Error::Invalid(cause.to_string()))?;
        let mut fine_lengths = Vec::new();
        for mut row in rows.rows_mut() {
            let direction = unit(row.view());
            row.assign(&direction);
            let fine = row.slice(s![config.hidden / COARSE..]);
            fine_lengths.push(fine.dot(&fine).sqrt().max(1e-6));
        }
        Ok(Self { rows, fine_lengths })
    }

    pub fn vector(&self, id: u32) -> ArrayView1<'_, f32> {
        self.rows.row(id as usize)
    }

    /// The cosine of two pieces on the fine axes.
    pub fn likeness(&self, first: u32, second: u32) -> f32 {
        let [a, b] =
            [first, second].map(|id| self.vector(id).slice_move(s![self.rows.ncols() / COARSE..]));
        a.dot(&b) / (self.fine_lengths[first as usize] * self.fine_lengths[second as usize])
    }

    /// The direction of the pieces that BERT expects, which tells the kind of answer whichever is right.
    pub fn expected(&self, best: &[(u32, f32)]) -> Array1<f32> {
        let mut sum = Array1::zeros(self.rows.ncols());
        best.iter()
            .for_each(|&(id, score)| sum.scaled_add((0.5 * score).exp(), &self.vector(id)));
        unit(sum.view())
    }
}
