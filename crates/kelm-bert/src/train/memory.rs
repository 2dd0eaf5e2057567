//! Estimates of memory. Linux kills a process that takes too much, with no message, so the trainer
//! looks ahead.

use std::fs;

use tch::Kind;

use super::Trainable;
use crate::{Error, Result};

/// What a pass may hold by default, on a processor and on a GPU. These are fixed, not measured,
/// so that a run splits its batches in the same way when it resumes.
const PASS_BYTES: [usize; 2] = [2 << 30, 8 << 30];

/// What a pass keeps for the backward pass, for each piece, in sequences of up to `longest`.
fn bytes_a_piece(model: &Trainable, layers: usize, longest: usize) -> usize {
    let (config, narrow) = (model.config(), model.products.elt_size_in_bytes());
    let attention = 3 * config.heads * longest;
    let layer =
        narrow * (9 * config.hidden + 2 * config.intermediate + attention) + 8 * config.hidden;
    // About one piece in six is masked, and has three rows of scores.
    (layers + 1) * layer + config.vocabulary * Kind::Float.elt_size_in_bytes() / 2
}

pub(super) fn default_pass_pieces(model: &Trainable, layers: usize, longest: usize) -> usize {
    (PASS_BYTES[usize::from(model.device.is_cuda())] / bytes_a_piece(model, layers, longest)).max(1)
}

/// What training will need on top of the loaded model.
pub(super) struct Needs {
    pub learning_weights: usize,
    pub learning_layers: usize,
    pub longest: usize,
    pub pass_pieces: usize,
    pub cache_bytes: usize,
}

impl Needs {
    /// A GPU reports its own shortage, which becomes the same error.
    pub fn check(&self, model: &Trainable) -> Result<()> {
        // Two averages, and the gradient with either its sum or the working copy.
        let optimiser = 16 * self.learning_weights;
        let pass = self.pass_pieces.saturating_mul(bytes_a_piece(
            model,
            self.learning_layers,
            self.longest,
        ));
        let gigabytes = |bytes: usize| bytes as f64 / 1e9;
        match free_bytes().filter(|_| !model.device.is_cuda()) {
            Some(free) if pass.saturating_add(optimiser + self.cache_bytes) > free => {
                Err(Error::OutOfMemory(format!(
                    "a pass over {} pieces needs about {:.1} GB, the optimiser {:.1} GB and the frozen layers' cache {:.1} GB, but {:.1} GB is free",
                    self.pass_pieces,
                    gigabytes(pass),
                    gigabytes(optimiser),
                    gigabytes(self.cache_bytes),
                    gigabytes(free),
                )))
            }
            _ => Ok(()),
        }
    }
}

/// The memory and swap that this process can still get, within its container's limit. Linux only.
fn free_bytes() -> Option<usize> {
    let number = |file: &str, key: &str| -> Option<usize> {
        let text = fs::read_to_string(file).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(key))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let swap = number("/proc/meminfo", "SwapFree:").unwrap_or(0);
    let machine = 1024 * (number("/proc/meminfo", "MemAvailable:")? + swap);
    let used = number("/sys/fs/cgroup/memory.stat", "anon ").unwrap_or(0);
    Some(
        number("/sys/fs/cgroup/memory.max", "")
            .map_or(machine, |limit| machine.min(limit.saturating_sub(used))),
    )
}
