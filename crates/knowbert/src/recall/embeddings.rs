//! BERT's word embeddings, as a measure of which words are alike.

use kelm_bert::Bert;
use kelm_bert::ndarray::{Array1, Array2, ArrayView1, s};
use kelm_bert::network::to_vec;
use metrics::text::is_function_word;

use super::passage::Token;
use crate::text::{Kind, Vocabulary, principal, word_table};
use crate::{Error, Result};

/// The widest axes, one in so many, tell a word's frequency and class more than its meaning.
const COARSE: usize = 48;

pub(super) struct Embeddings {
    /// A unit vector for each piece, and the length of its part past the coarse axes.
    rows: Array2<f32>,
    fine_lengths: Vec<f32>,
    is_function_word: Vec<bool>,
}

fn unit(vector: ArrayView1<'_, f32>) -> Array1<f32> {
    &vector / vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE)
}

impl Embeddings {
    pub fn new(bert: &Bert, vocabulary: &Vocabulary) -> Result<Self> {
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
        let is_function_word = (0..config.vocabulary as u32).map(|id| {
            let words = vocabulary.words(&[id]);
            words
                .iter()
                .all(|word| word.kind != Kind::Word || is_function_word(&word.text))
        });
        Ok(Self {
            rows,
            fine_lengths,
            is_function_word: is_function_word.collect(),
        })
    }

    /// Marks count as function words.
    pub fn is_function_word(&self, id: u32) -> bool {
        self.is_function_word[id as usize]
    }

    pub fn vector(&self, id: u32) -> ArrayView1<'_, f32> {
        self.rows.row(id as usize)
    }

    /// The part of a content word's vector past the coarse axes, with its length. A number, and a
    /// word of several pieces, have none.
    fn fine(&self, word: &Token) -> Option<(ArrayView1<'_, f32>, f32)> {
        let id = word.first_piece;
        (word.term.is_some() && word.length == 1 && !word.is_number).then(|| {
            let fine = self.vector(id).slice_move(s![self.rows.ncols() / COARSE..]);
            (fine, self.fine_lengths[id as usize])
        })
    }

    /// 1 for words of one stem, and else their cosine on the fine axes.
    pub fn likeness(&self, first: &Token, second: &Token) -> f32 {
        if first.term.is_some() && first.term == second.term {
            return 1.0;
        }
        let both = self.fine(first).zip(self.fine(second));
        both.map_or(0.0, |(a, b)| a.0.dot(&b.0) / (a.1 * b.1))
    }

    /// A row for each word, whose products are those cosines.
    pub fn meanings<'w>(&self, words: impl IntoIterator<Item = &'w Token>) -> Array2<f32> {
        let words: Vec<&Token> = words.into_iter().collect();
        let mut rows = Array2::zeros((words.len(), self.rows.ncols() - self.rows.ncols() / COARSE));
        for (word, mut row) in words.into_iter().zip(rows.rows_mut()) {
            if let Some((vector, length)) = self.fine(word) {
                row.scaled_add(1.0 / length, &vector);
            }
        }
        rows
    }

    /// What some weighted pieces have in common, as a unit vector. It tells their kind.
    pub fn direction(&self, pieces: impl Iterator<Item = (u32, f32)>) -> Array1<f32> {
        let mut sum = Array1::zeros(self.rows.ncols());
        pieces.for_each(|(id, weight)| sum.scaled_add(weight, &self.vector(id)));
        unit(sum.view())
    }
}
