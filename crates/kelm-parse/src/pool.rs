//! Scratch space that is reused between calls and freed with the model.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

/// As many values as have been in use at once.
#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<(ThreadId, T)>>);

impl<T: Default> Pool<T> {
    /// Lends a value: if possible the one this thread had last, which its core still has in cache.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let me = thread::current().id();
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let lent = {
            let mut idle = idle();
            match idle.iter().rposition(|(user, _)| *user == me) {
                Some(index) => Some(idle.remove(index)),
                None => idle.pop(),
            }
        };
        let mut value = lent.map(|(_, value)| value).unwrap_or_default();
        let result = work(&mut value);
        idle().push((me, value));
        result
    }
}
