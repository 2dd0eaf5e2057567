//! Runs requests on the fast back end, and close calls and overflows again on the exact one.

use std::sync::OnceLock;

use crate::backend::{Backend, Choice};
use crate::engine::{Engine, Reply, Request, Task, Work};
use crate::network::{Checkpoint, HeadKind};
use crate::{Error, Result};

pub(crate) struct Runner {
    choice: Choice,
    first: Box<dyn Engine>,
    /// Loaded at the first close call.
    second: OnceLock<Result<Box<dyn Engine>, String>>,
    pub description: String,
}

impl Runner {
    pub fn load(checkpoint: &Checkpoint, choice: Choice) -> Result<Self> {
        Ok(Self {
            choice,
            first: choice.first.load(checkpoint)?,
            second: OnceLock::new(),
            description: choice.to_string(),
        })
    }

    pub fn run(
        &self,
        checkpoint: &Checkpoint,
        requests: &[Request],
        work: Work<'_>,
    ) -> Result<Vec<Reply>> {
        let mut replies = self.first.run(&requests.iter().collect::<Vec<_>>(), work)?;
        let Some((backend, safe_lead)) = self.choice.second else {
            return Ok(replies);
        };
        let is_close = |&index: &usize| {
            let reply = &replies[index];
            !reply.is_finite() || lead(reply, &requests[index], work.task) < safe_lead
        };
        let close: Vec<usize> = (0..requests.len()).filter(is_close).collect();
        if close.is_empty() {
            return Ok(replies);
        }
        let second = self.second.get_or_init(|| load_apart(backend, checkpoint));
        // The same weights have loaded once, so only memory or threads can have been lacking.
        let second = second
            .as_ref()
            .map_err(|cause| Error::OutOfMemory(cause.clone()))?;
        let again: Vec<&Request> = close.iter().map(|&index| &requests[index]).collect();
        for (index, reply) in close.into_iter().zip(second.run(&again, work)?) {
            replies[index] = reply;
        }
        Ok(replies)
    }
}

/// Loads on threads of its own. Waiting in the caller's pool, this thread could take up another
/// of the caller's jobs, which would then wait for this very load.
fn load_apart(backend: Backend, checkpoint: &Checkpoint) -> Result<Box<dyn Engine>, String> {
    let threads = rayon::current_num_threads();
    let load = || -> Result<_, Box<dyn std::error::Error>> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        Ok(pool.install(|| backend.load(checkpoint))?)
    };
    std::thread::scope(|scope| {
        scope
            .spawn(|| load().map_err(|cause| cause.to_string()))
            .join()
    })
    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// By how many logits the first answer leads the next. Without a next, it is not below any number.
fn lead(reply: &Reply, request: &Request, task: Task<'_>) -> f32 {
    fn gap(logits: impl Iterator<Item = f32>) -> f32 {
        let (first, second) = logits.fold(
            (f32::NEG_INFINITY, f32::NEG_INFINITY),
            |(first, second), logit| (first.max(logit), second.max(first.min(logit))),
        );
        first - second
    }
    let values = || reply.values.iter().copied();
    match task {
        Task::Rank { is_probe, .. } if request.picks.len() == 1 => {
            gap(reply.best.iter().map(|&(_, score)| score)).min(gap(values().filter(|_| !is_probe)))
        }
        Task::Logits(HeadKind::Spans) => {
            gap(values().step_by(2)).min(gap(values().skip(1).step_by(2)))
        }
        Task::Logits(_) => gap(values()),
        Task::Rank { .. } | Task::Pool(_) | Task::States { .. } => f32::INFINITY,
    }
}
