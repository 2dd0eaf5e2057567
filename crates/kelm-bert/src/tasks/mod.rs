//! From texts to requests, and from replies to what each `kelm-lm` trait returns.

mod answers;
mod classify;
mod embed;
mod fill;
mod sentence_settings;

use rayon::prelude::*;

pub(crate) use sentence_settings::{Pooling, SentenceSettings};

use crate::Result;

/// Inputs handled at a time, so that memory does not grow with a call's size beyond its result.
const GROUP: usize = 8192;

/// Maps in parallel, and fails with the error of the first item that has one.
fn prepare<T: Sync, U: Send>(
    items: &[T],
    each: impl Fn(&T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    let results: Vec<Result<U>> = items.par_iter().with_min_len(16).map(each).collect();
    results.into_iter().collect()
}

fn softmax(logits: &[f32]) -> Vec<f32> {
    let greatest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let weights = logits.iter().map(|logit| (logit - greatest).exp());
    let sum: f32 = weights.clone().sum();
    weights.map(|weight| weight / sum).collect()
}
