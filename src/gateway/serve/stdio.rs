//! One assistant on this process's standard streams.

use std::path::PathBuf;

use tokio::sync::mpsc;

use super::{Gateway, GatewayError, Served};
use crate::gateway::guard::{LAST_ANSWERS, read_lines};
use crate::gateway::hub::{Incoming, Peer, Principal, SessionId, SharedHub, Sink};
use crate::gateway::lines::{Line, write_line};
use crate::gateway::prompt::{PromptWindows, Prompter};
use crate::gateway::stdio;
use crate::gateway::wire::{self, FromAssistant};

/// Runs until the assistant leaves.
pub fn serve_stdio(
    gateway: Gateway,
    principal: Principal,
    project: PathBuf,
    prompter: Option<Prompter>,
) -> Result<(), GatewayError> {
    let (window, mut questions) = mpsc::unbounded_channel();
    let language = gateway.language;
    gateway.run(Served::Person { project, window: prompter.as_ref().map(|_| window) }, |hub| async move {
        let ((input, mut output), (sink, mut unsent)) = (stdio::streams(), Sink::new());
        let (stop, mut assistant, mut windows) =
            (stdio::stop_requested()?, read_lines(input), PromptWindows::default());
        tokio::pin!(stop);
        tokio::spawn(async move {
            while let Some(sent) = unsent.recv().await
                && write_line(&mut output, sent.line).await.is_ok()
            {}
        });
        let from = Incoming {
            peer: Peer { principal, token: None, code: None, session: SessionId(uuid::Uuid::nil()) },
            sink,
            headers: None,
        };
        loop {
            tokio::select! {
                line = assistant.recv() => match line {
                    Some(Line::Whole(line)) => take(&hub, &from, &line),
                    Some(Line::TooLong) => from.sink.answer(wire::too_long(language)),
                    None => break,
                },
                Some((id, question)) = questions.recv() => windows.follow(prompter.as_ref(), id, question),
                Some((question, allowed)) = windows.next() => hub.lock().take_windows_answer(&question, allowed),
                () = &mut stop => break,
            }
        }
        hub.shut_down(LAST_ANSWERS).await;
        Ok(())
    })
}

fn take(hub: &SharedHub, from: &Incoming, line: &[u8]) {
    let Ok(line) = str::from_utf8(line) else { return from.sink.answer(wire::not_utf8()) };
    match FromAssistant::parse(line) {
        Some(message) => hub.lock().receive(from.clone(), &message, line),
        None => {
            if let Some(answer) = wire::refusal(line) {
                from.sink.answer(answer);
            }
        }
    }
}
