use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{Error, Result};

/// How far a stage of long work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<'a> {
    /// What is being done, such as `parsing`.
    pub stage: &'a str,
    /// Units finished.
    pub done: u64,
    /// Units in all, if known.
    pub total: Option<u64>,
}

type Callback = dyn Fn(Step<'_>) -> ControlFlow<()> + Send + Sync;

/// A callback that watches long work and can cancel it. The default watches nothing.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Callback>>);

impl Progress {
    /// Calls `callback` at each step, from any thread. [`ControlFlow::Break`] cancels the work.
    pub fn new(callback: impl Fn(Step<'_>) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Reports a step; [`Error::Cancelled`] if the callback asks to stop.
    pub fn report(&self, stage: &str, done: u64, total: Option<u64>) -> Result<()> {
        match &self.0 {
            Some(callback) if callback(Step { stage, done, total }).is_break() => {
                Err(Error::Cancelled)
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
