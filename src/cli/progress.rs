//! Long work on a terminal: a line that says how far it is, and Ctrl+C to stop it with nothing changed.

use std::io::IsTerminal;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, interval_at};

use super::Context;
use crate::desk::Desk;
use crate::progress::Progress;
use crate::wording::Localized;

impl Context {
    pub fn watched<T>(&self, work: impl FnOnce(&Desk) -> T) -> T {
        let ((done, finished), progress) = (oneshot::channel::<()>(), self.desk.progress());
        std::thread::scope(|scope| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            scope.spawn(|| runtime.map(|runtime| runtime.block_on(watch(&progress, finished))));
            let _done = done;
            work(&self.desk)
        })
    }
}

async fn watch(progress: &Progress, mut finished: oneshot::Receiver<()>) {
    let mut ticks = interval_at(Instant::now() + Duration::from_secs(1), Duration::from_millis(200));
    let mut width = 0;
    loop {
        tokio::select! {
            _ = &mut finished => break,
            Ok(()) = tokio::signal::ctrl_c() => progress.set_cancelled(true),
            _ = ticks.tick(), if std::io::stderr().is_terminal() => {
                let text = progress.localized();
                width = text.len().max(width);
                eprint!("\r{text:width$}");
            }
        }
    }
    if width > 0 {
        eprint!("\r{:width$}\r", "");
    }
}
