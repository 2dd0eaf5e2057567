//! A whole run: validation, the best checkpoint, early stopping and resuming.

use std::path::Path;
use std::time::Instant;

use kelm_io::Progress;

use super::folder::Folder;
use super::heap::release_memory;
use super::{History, Split, Task, Trainer, Validation};
use crate::Result;

impl<T: Task> Trainer<T> {
    /// Trains to the end, and leaves in `folder` the best checkpoint, `curves.svg` and `training.json`.
    /// Without validation examples, the last checkpoint counts as the best.
    ///
    /// If the folder holds an unfinished run with the same model, examples and settings, it goes
    /// on from there; a finished one is only read back. Any other model there is an error. When
    /// `progress` cancels, the steps taken so far are kept for the next call.
    pub fn run(&mut self, folder: impl AsRef<Path>, progress: &Progress) -> Result<History> {
        self.run_watched(folder, progress, |_| {})
    }

    /// Like [`run`](Self::run), and calls `watch` on resuming and after each validation.
    pub fn run_watched(
        &mut self,
        folder: impl AsRef<Path>,
        progress: &Progress,
        mut watch: impl FnMut(&History),
    ) -> Result<History> {
        let folder = Folder::claim(folder.as_ref(), &self.fingerprint, &self.settings)?;
        if let Some(history) = folder.finished() {
            self.history = history;
        } else {
            if let Some(history) = folder.resume(&self.optimizer.state()?)? {
                self.history = history;
                self.optimizer.refresh()?;
                watch(&self.history);
            }
            let outcome = self.train(&folder, progress, &mut watch);
            if matches!(outcome, Err(crate::Error::Io(kelm_io::Error::Cancelled)))
                && !self.history.steps.is_empty()
            {
                folder.save_state(&self.history, &self.optimizer.state()?)?;
            }
            outcome?;
        }
        folder.finish(&self.history)?;
        // Reading the checkpoint back would otherwise be the run's peak of memory.
        if self.heap.is_some() {
            release_memory();
        }
        self.model.reload(folder.path)?;
        self.optimizer.refresh()?;
        Ok(self.history.clone())
    }

    /// What comes next follows from the history alone, so a run can resume after any part of this.
    fn train(
        &mut self,
        folder: &Folder<'_>,
        progress: &Progress,
        watch: &mut dyn FnMut(&History),
    ) -> Result<()> {
        let (total, every) = (
            self.plan.steps,
            self.settings
                .validate_every
                .unwrap_or(self.plan.epoch_steps),
        );
        let validates = self.task.count(Split::Validation) > 0;
        let mut last_save = Instant::now();
        self.fill_cache(progress)?;
        loop {
            let done = self.history.steps.len();
            let mut is_best = false;
            if done.is_multiple_of(every) || done == total {
                if !validates {
                    is_best = done > 0 && self.history.saved_step != Some(done);
                } else if self
                    .history
                    .validations
                    .last()
                    .is_none_or(|last| last.step != done)
                {
                    is_best = self.judge(progress)?;
                    watch(&self.history);
                }
            }
            if is_best {
                if !validates {
                    self.check_weights()?;
                }
                self.history.saved_step = Some(done);
                folder.save_model(&self.history, &self.model)?;
            }
            let since_best = self.history.validations.iter().rev().take_while(|later| {
                self.history
                    .saved_step
                    .is_some_and(|best| later.step > best)
            });
            self.history.stopped_early = done < total
                && self
                    .settings
                    .patience
                    .is_some_and(|patience| since_best.count() >= patience);
            if done >= total || self.history.stopped_early {
                return Ok(progress.report("training", total as u64, Some(total as u64))?);
            }
            if done > 0 && (is_best || last_save.elapsed().as_secs() >= self.settings.save_seconds)
            {
                folder.save_state(&self.history, &self.optimizer.state()?)?;
                last_save = Instant::now();
            }
            progress.report("training", done as u64, Some(total as u64))?;
            self.step()?;
        }
    }

    /// Validates, and tells whether these are the best trained weights yet.
    fn judge(&mut self, progress: &Progress) -> Result<bool> {
        let (step, scores) = (self.history.steps.len(), self.validate(progress)?);
        let is_best = step > 0
            && self
                .history
                .best()
                .is_none_or(|best| scores.beats(&best.scores, self.settings.best_by));
        self.history.validations.push(Validation { step, scores });
        Ok(is_best)
    }
}
