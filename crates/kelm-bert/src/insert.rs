//! What a model that is built on the encoder needs at inference, on whichever kernels are fastest.

use std::sync::Arc;

use tch::Tensor;

use crate::engine::{Reply, Request, Task};
use crate::network::Batch;
use crate::{Bert, Error, Result};

/// Something that changes the hidden states between layers, in every task of a [`Bert`].
pub trait Insert: Send + Sync {
    /// Equal wherever its results are.
    fn identity(&self) -> &str;

    /// The numbers of layers after which it is applied, in increasing order.
    fn layers(&self) -> &[usize];

    /// New states of the same shape for `hidden`, which is fp32 and has a row for each piece of `batch`.
    fn apply(&self, layers: usize, batch: &Batch, hidden: Tensor) -> Result<Tensor>;
}

impl Bert {
    /// The same model with something between its layers.
    #[must_use]
    pub fn with_insert(self, insert: Arc<dyn Insert>) -> Self {
        Self {
            insert: Some(insert),
            identity: Default::default(),
            ..self
        }
    }

    /// For each request, the `top` pieces for its first pick and the log probabilities of its wanted
    /// pieces. This is what [`fill`](crate::MaskFiller::fill) runs.
    pub fn rank(&self, requests: &[Request], top: usize) -> Result<Vec<Reply>> {
        self.ranked(requests, top, false)
    }

    /// Like [`rank`](Self::rank), but wanted pieces that score alike are
    /// no reason for a second, more exact pass.
    pub fn probe(&self, requests: &[Request], top: usize) -> Result<Vec<Reply>> {
        self.ranked(requests, top, true)
    }

    /// The states of each request's picks after this many layers, and before any insert there.
    pub fn states(&self, requests: &[Request], layers: usize) -> Result<Vec<Reply>> {
        self.check(requests)?;
        self.run(requests, Task::States { layers })
    }

    fn ranked(&self, requests: &[Request], top: usize, is_probe: bool) -> Result<Vec<Reply>> {
        self.check(requests)?;
        // The runner-up tells whether the first answer was a close call.
        let top = top.max(2).min(self.checkpoint.config.vocabulary);
        self.run(requests, Task::Rank { top, is_probe })
    }

    fn check(&self, requests: &[Request]) -> Result<()> {
        let vocabulary = self.checkpoint.config.vocabulary;
        let is_sound = |Request {
                            sequence,
                            picks,
                            wanted,
                        }: &Request| {
            !picks.is_empty()
                && picks.end <= sequence.ids.len()
                && wanted
                    .iter()
                    .all(|&(pick, id)| pick < picks.len() && (id as usize) < vocabulary)
        };
        if requests.iter().all(is_sound) {
            return Ok(());
        }
        Err(Error::Invalid(
            "a request picks no row, or a row or piece that does not exist".into(),
        ))
    }
}
