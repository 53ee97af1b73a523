//! The threads that work for the window, so that it never waits for the keyring, a server or a disk.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use crate::desk::Desk;

type Job = Box<dyn FnOnce(&Desk) + Send>;
/// Runs with its job's result on the window's thread.
type Sequel<C> = Box<dyn FnOnce(&C)>;

pub struct Worker<C> {
    jobs: Sender<Job>,
    done: Sender<u64>,
    finished: Receiver<u64>,
    wake: Arc<dyn Fn() + Send + Sync>,
    last_ticket: Cell<u64>,
    sequels: RefCell<HashMap<u64, Sequel<C>>>,
}

impl<C> Worker<C> {
    /// `wake` is called on another thread after each job.
    pub fn start(desk: Desk, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        let (done, finished) = mpsc::channel();
        std::thread::spawn(move || queue.into_iter().for_each(|job| job(&desk)));
        Self { jobs, done, finished, wake: Arc::new(wake), last_ticket: Cell::new(0), sequels: RefCell::default() }
    }

    /// On the one thread that owns the desk, in the order given.
    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Desk) -> T + Send + 'static,
        then: impl FnOnce(&C, T) + 'static,
    ) {
        let finish = self.expect(then);
        _ = self.jobs.send(Box::new(move |desk| finish(job(desk))));
    }

    /// On a thread of its own, for long work that needs no desk.
    pub fn aside<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&C, T) + 'static,
    ) {
        let finish = self.expect(then);
        std::thread::spawn(move || finish(job()));
    }

    fn expect<T: Send + 'static>(&self, then: impl FnOnce(&C, T) + 'static) -> impl FnOnce(T) + Send + 'static {
        let ((sender, result), ticket) = (mpsc::channel(), self.last_ticket.get() + 1);
        self.last_ticket.set(ticket);
        self.sequels
            .borrow_mut()
            .insert(ticket, Box::new(move |context| result.try_recv().map_or((), |value| then(context, value))));
        let (done, wake) = (self.done.clone(), self.wake.clone());
        move |value| {
            _ = sender.send(value).map(|()| done.send(ticket));
            wake();
        }
    }

    pub fn deliver_finished(&self, context: &C) {
        self.finished.try_iter().for_each(|ticket| self.run_sequel(ticket, context));
    }

    pub fn wait_until_idle(&self, context: &C) {
        while let Some(Ok(ticket)) = { !self.sequels.borrow().is_empty() }.then(|| self.finished.recv()) {
            self.run_sequel(ticket, context);
        }
    }

    fn run_sequel(&self, ticket: u64, context: &C) {
        let sequel = self.sequels.borrow_mut().remove(&ticket);
        sequel.into_iter().for_each(|sequel| sequel(context));
    }
}
