//! Lines for standard error, written so that an assistant that never reads them holds nothing up.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use crate::card::text::printable;
use crate::machine::wait_for;

const BACKLOG: usize = 1024;
const TIME_TO_DRAIN: Duration = Duration::from_millis(500);

static UNWRITTEN: AtomicUsize = AtomicUsize::new(0);

/// The line must already be cleared of secrets. It is dropped when the backlog is full.
pub fn log(line: &str) {
    static WRITER: LazyLock<SyncSender<String>> = LazyLock::new(|| {
        let (sender, lines) = sync_channel::<String>(BACKLOG);
        std::thread::spawn(move || {
            for line in lines {
                _ = std::io::stderr().write_all(line.as_bytes());
                UNWRITTEN.fetch_sub(1, Ordering::SeqCst);
            }
        });
        sender
    });
    UNWRITTEN.fetch_add(1, Ordering::SeqCst);
    if WRITER.try_send(format!("{}\n", printable(line))).is_err() {
        UNWRITTEN.fetch_sub(1, Ordering::SeqCst);
    }
}

/// For the end of the process, which would cut off the lines that say why it ends.
pub fn drain() {
    wait_for(TIME_TO_DRAIN, || (UNWRITTEN.load(Ordering::SeqCst) == 0).then_some(()));
}
