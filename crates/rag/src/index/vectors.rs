//! Embedding passages and queries, and comparing the vectors.

use kelm_lm::Embedder;
use pulp::{Arch, Simd, WithSimd};

use super::snapshot::{Allowed, Snapshot};
use crate::error::expect_count;
use crate::{Error, Result};

/// The unit vector of each text.
pub(crate) fn embed(embedder: &dyn Embedder, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let rows = embedder.embed(texts)?;
    expect_count(embedder.identity(), texts.len(), rows.nrows())?;
    let unit = rows.rows().into_iter().map(|row| {
        let length = row.dot(&row).sqrt();
        if !length.is_finite() {
            let culprit = embedder.identity().to_owned();
            return Err(Error::BadReply {
                culprit,
                expected: "a finite vector".into(),
                found: length.to_string(),
            });
        }
        Ok(row
            .iter()
            .map(|value| value / length.max(f32::MIN_POSITIVE))
            .collect())
    });
    unit.collect()
}

impl Snapshot {
    /// The width of the stored vectors, once there is one.
    pub fn vector_width(&self) -> Option<usize> {
        let mut chunks = self.entries.iter().flat_map(|entry| &entry.chunks);
        Some(chunks.next()?.vector.len())
    }

    /// Refuses vectors that cannot be compared with the stored ones.
    pub fn check_width<'a>(
        &self,
        embedder: &dyn Embedder,
        vectors: impl IntoIterator<Item = &'a Vec<f32>>,
    ) -> Result<()> {
        let mut widths = vectors.into_iter().map(Vec::len).peekable();
        let expected = self
            .vector_width()
            .or(widths.peek().copied())
            .unwrap_or_default();
        match widths.find(|&width| width != expected) {
            None => Ok(()),
            Some(found) => Err(Error::BadReply {
                culprit: embedder.identity().to_owned(),
                expected: format!("a vector of {expected} numbers"),
                found: format!("one of {found}"),
            }),
        }
    }

    /// The cosine of `query` and every allowed passage, by passage number.
    pub fn cosines<'a>(
        &'a self,
        query: &'a [f32],
        allowed: &'a Allowed,
    ) -> impl Iterator<Item = (u32, f32)> + 'a {
        let documents =
            (0..self.entries.len() as u32).filter(|&document| allowed.document(document));
        let arch = Arch::new();
        documents.flat_map(move |document| {
            let chunks = &self.entries[document as usize].chunks;
            self.passages_of(document)
                .zip(chunks)
                .map(move |(passage, chunk)| (passage, arch.dispatch(Dot(query, &chunk.vector))))
        })
    }
}

struct Dot<'a>(&'a [f32], &'a [f32]);

impl WithSimd for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let ((a, a_rest), (b, b_rest)) = (S::as_simd_f32s(self.0), S::as_simd_f32s(self.1));
        let mut sum = simd.splat_f32s(0.0);
        for (&a, &b) in a.iter().zip(b) {
            sum = simd.mul_add_e_f32s(a, b, sum);
        }
        simd.reduce_sum_f32s(sum) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
    }
}

/// The cosine of two unit vectors.
pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    Arch::new().dispatch(Dot(a, b))
}
