//! The guard's approval window, in a process of its own.

use std::cell::Cell;
use std::rc::Rc;

use slint::ComponentHandle;

use super::view::ApprovalWindow;
use super::{WindowError, prepare, settings};
use crate::gateway::Question;
use crate::machine::Environment;
use crate::wording::current_language;

/// Whether the person allowed the call that standard input describes. Closing the window refuses it.
pub fn ask(environment: &Environment) -> Result<bool, WindowError> {
    prepare(environment)?;
    let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let Ok(Question { server, tool, arguments }) = serde_json::from_str(&line) else { return Ok(false) };
    let window = ApprovalWindow::new()?;
    settings::speak(current_language());
    window.set_server(server.into());
    window.set_tool(tool.into());
    window.set_arguments(arguments.into());
    let allowed = Rc::new(Cell::new(false));
    let answer = allowed.clone();
    window.on_answered(move |choice| {
        answer.set(choice);
        _ = slint::quit_event_loop();
    });
    // The input ends when the guard does.
    std::thread::spawn(|| {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        slint::invoke_from_event_loop(|| _ = slint::quit_event_loop())
    });
    window.run()?;
    Ok(allowed.get())
}
