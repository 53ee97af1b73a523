//! The threads that work for the window, so that it never waits for the keyring, a server or a disk.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use futures_executor::{LocalPool, LocalSpawner};
use futures_util::task::LocalSpawnExt;
use tokio::sync::oneshot;

use crate::desk::Desk;

type Job = Box<dyn FnOnce(&Desk) + Send>;

pub struct Worker {
    jobs: Sender<Job>,
    /// For long reading, which must not hold up a change.
    reading_jobs: Sender<Job>,
    /// Each of its tasks waits for one job's result, and then runs a callback on the window's thread.
    callbacks: RefCell<LocalPool>,
    spawner: LocalSpawner,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Worker {
    /// `wake` is called on another thread after each job.
    pub fn start(desk: Desk, reader: Desk, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let [jobs, reading_jobs] = [desk, reader].map(|desk| {
            let (jobs, queue) = mpsc::channel::<Job>();
            std::thread::spawn(move || {
                for job in queue {
                    job(&desk);
                }
            });
            jobs
        });
        let callbacks = LocalPool::new();
        Self { jobs, reading_jobs, spawner: callbacks.spawner(), callbacks: callbacks.into(), wake: Arc::new(wake) }
    }

    /// Like [`Worker::call`], on the thread that only reads.
    pub fn call_aside<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        let finish = self.await_result(then);
        _ = self.reading_jobs.send(Box::new(move |desk| finish(job(desk))));
    }

    /// Runs the job on the one thread that owns the desk, in the order given.
    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        let finish = self.await_result(then);
        _ = self.jobs.send(Box::new(move |desk| finish(job(desk))));
    }

    /// Runs long work that needs no desk on a thread of its own.
    pub fn spawn<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static, then: impl FnOnce(T) + 'static) {
        let finish = self.await_result(then);
        std::thread::spawn(move || finish(job()));
    }

    /// Gives the function with which another thread hands the result in.
    fn await_result<T: Send + 'static>(&self, then: impl FnOnce(T) + 'static) -> impl FnOnce(T) + Send + 'static {
        let (sender, result) = oneshot::channel();
        _ = self.spawner.spawn_local(async {
            if let Ok(value) = result.await {
                then(value);
            }
        });
        let wake = self.wake.clone();
        move |value| {
            _ = sender.send(value);
            wake();
        }
    }

    pub fn deliver_finished(&self) {
        self.callbacks.borrow_mut().run_until_stalled();
    }

    pub fn wait_until_idle(&self) {
        self.callbacks.borrow_mut().run();
    }
}
