use kelm_lm::{Embedder, Model};
use ndarray::{Array1, Array2, ArrayView1};

use super::{GROUP, Pooling, prepare};
use crate::engine::{Reply, Request, Task};
use crate::{Bert, Result};

impl Bert {
    /// A text in as few windows of equal length as hold it.
    fn windows(&self, text: &str) -> Result<Vec<Request>> {
        let tokenizer = &self.checkpoint.tokenizer;
        let mut pieces = tokenizer.pieces(&self.sentences.prepared(text))?;
        let room = self.window() - 2;
        if self.cuts_long_text {
            pieces.truncate(room);
        }
        let count = pieces.len().div_ceil(room).max(1);
        let bound = |window: usize| window * pieces.len() / count;
        let windows = (0..count).map(|window| &pieces[bound(window)..bound(window + 1)]);
        Ok(windows
            .map(|pieces| Request::new(tokenizer.sequence(pieces, None), 0..1))
            .collect())
    }

    /// The mean of the windows' vectors, or their maximum where the model pools that way.
    fn merge(&self, windows: &[Reply]) -> Array1<f32> {
        let mut merged = Array1::from(windows[0].values.clone());
        let hidden = self.checkpoint.config.hidden;
        for (seen, window) in windows.iter().enumerate().skip(1) {
            for (column, (merged, value)) in merged
                .iter_mut()
                .zip(ArrayView1::from(&window.values))
                .enumerate()
            {
                *merged = match self.sentences.pooling[column / hidden] {
                    Pooling::Max => merged.max(*value),
                    _ => *merged + (value - *merged) / (seen + 1) as f32,
                };
            }
        }
        merged
    }
}

impl Embedder for Bert {
    fn embed(&self, texts: &[&str]) -> kelm_lm::Result<Array2<f32>> {
        let mut vectors = Array2::zeros((texts.len(), self.sentences.dimensions));
        let mut rows = vectors.rows_mut().into_iter();
        for texts in texts.chunks(GROUP) {
            let windows = prepare(texts, |text| self.windows(text))?;
            let counts: Vec<usize> = windows.iter().map(Vec::len).collect();
            let requests: Vec<Request> = windows.into_iter().flatten().collect();
            let mut replies = &self.run(&requests, Task::Pool(&self.sentences.pooling))?[..];
            for (count, mut row) in counts.into_iter().zip(rows.by_ref()) {
                let own;
                (own, replies) = replies.split_at(count);
                row.assign(&self.sentences.finished(self.merge(own)));
            }
        }
        Ok(vectors)
    }
}
