//! The thread that owns the desk, so that the window never waits for the keyring or a disk.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};

use crate::desk::Desk;

type Job = Box<dyn FnOnce(&Desk) + Send>;
/// Runs with its job's result on the window's thread.
type Sequel<C> = Box<dyn FnOnce(&C)>;

pub struct Worker<C> {
    jobs: Sender<Job>,
    finished: Receiver<()>,
    /// In the order of the jobs.
    sequels: RefCell<VecDeque<Sequel<C>>>,
}

impl<C> Worker<C> {
    /// `wake` is called on the worker's thread after each job.
    pub fn start(desk: Desk, wake: impl Fn() + Send + 'static) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let (done, finished) = mpsc::channel();
        std::thread::spawn(move || {
            for job in queue {
                job(&desk);
                _ = done.send(());
                wake();
            }
        });
        Self { jobs, finished, sequels: RefCell::default() }
    }

    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&C, T) + 'static,
    ) {
        let (sender, result) = mpsc::channel();
        self.sequels.borrow_mut().push_back(Box::new(move |context| {
            result.try_recv().into_iter().next().map_or((), |value| then(context, value))
        }));
        _ = self.jobs.send(Box::new(move |desk| _ = sender.send(job(desk))));
    }

    pub fn deliver_finished(&self, context: &C) {
        while self.finished.try_recv().is_ok() {
            self.run_next(context);
        }
    }

    pub fn wait_until_idle(&self, context: &C) {
        while !self.sequels.borrow().is_empty() && self.finished.recv().is_ok() {
            self.run_next(context);
        }
    }

    fn run_next(&self, context: &C) {
        let sequel = self.sequels.borrow_mut().pop_front();
        sequel.into_iter().for_each(|sequel| sequel(context));
    }
}
