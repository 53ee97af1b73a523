//! How far long work has come, and the flag that stops it. One thread works, and another watches.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Cancelled;

#[derive(Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// Starts a stage of `total` steps, or of an unknown number with 0.
    pub fn begin(&self, total: usize) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    pub fn step(&self) -> Result<(), Cancelled> {
        self.done.fetch_add(1, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn set_cancelled(&self, is_cancelled: bool) {
        self.is_cancelled.store(is_cancelled, Relaxed);
    }

    /// `None` when the end is not known.
    pub fn fraction(&self) -> Option<f32> {
        let (done, total) = self.steps();
        (total > 0).then(|| done as f32 / total as f32)
    }

    /// The steps that are done, and how many there are, which is 0 when the end is not known.
    pub fn steps(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}
