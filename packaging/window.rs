//! `mcpdesk-window` starts the `mcpdesk` beside it with no console. Before 11 24H2, Windows gives one to any
//! program that a shell can wait for, so an icon must point at a program of the other kind.
#![windows_subsystem = "windows"]

// Not through the library, which would be linked a second time.
#[expect(dead_code)]
#[cfg_attr(windows, allow(unused_imports))]
#[path = "../src/system/mod.rs"]
mod system;

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let program = env::current_exe().unwrap_or_default().with_file_name(format!("mcpdesk{}", env::consts::EXE_SUFFIX));
    let Err(cause) = system::detach(Command::new(&program).args(env::args_os().skip(1))).spawn() else {
        return ExitCode::SUCCESS;
    };
    let advice = "İki programı aynı klasörde tutun.\nKeep both programs in one folder.";
    let text = format!("{}: {cause}\n\n{advice}", program.display());
    rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("mcpdesk").set_description(text).show();
    ExitCode::FAILURE
}
