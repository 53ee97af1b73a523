//! Lines for standard error, written so that an assistant that never reads them holds nothing up.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};

use crate::card::text::printable;

const BACKLOG: usize = 1024;

/// The line must already be cleared of secrets. It is dropped when the backlog is full.
pub fn log(line: &str) {
    static WRITER: LazyLock<SyncSender<String>> = LazyLock::new(|| {
        let (sender, lines) = sync_channel::<String>(BACKLOG);
        std::thread::spawn(move || lines.iter().for_each(|line| _ = std::io::stderr().write_all(line.as_bytes())));
        sender
    });
    _ = WRITER.try_send(format!("{}\n", printable(line)));
}
