//! `mcpdesk guard`: the relay, with the assistant on this process's standard streams.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use derive_more::From;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::{sleep_until, timeout};

use super::lines::{Line, Lines, write_line};
use super::log::{ServerOutput, log};
use super::prompt::{PromptWindows, Prompter};
use super::stdio::{self, Input, Output};
use super::upstream::{Event, Upstream, UpstreamError};
use super::wire::{self, FromAssistant};
use super::{Delivery, MESSAGE_LIMIT, Relay};
use crate::access::Grant;
use crate::i18n::{Language, Localize};
use crate::machine::Environment;
use crate::secrets::{Host, Redacted, Redactor, ResolveError, Vault, resolve};

/// How long answers may still come after the assistant has said all that it will.
pub(super) const LAST_ANSWERS: Duration = Duration::from_secs(3);

#[derive(Debug, From)]
pub enum GuardError {
    #[from]
    Resolve(ResolveError),
    Server(Redacted<UpstreamError>),
    #[from]
    System(io::Error),
}

/// Runs until the assistant leaves or the server is lost.
pub fn run_guard(
    grant: Grant,
    environment: &Environment,
    vault: Arc<dyn Vault>,
    prompter: Option<Prompter>,
    language: Language,
) -> Result<(), GuardError> {
    let resolved = resolve(&grant.connection, environment, &vault, Host::OwnComputer);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // A task, since waking the future of `block_on` itself costs a system call.
    let task = runtime.spawn(async move {
        let (input, mut output) = stdio::streams();
        let stop = stdio::stop_requested()?;
        let mut assistant = read_lines(input);
        let started = resolved.map_err(GuardError::from).and_then(|(endpoint, redactor)| {
            Ok((
                Upstream::start(endpoint, &redactor, ServerOutput::Logged(language))
                    .map_err(|error| cleared(error, &redactor))?,
                redactor,
            ))
        });
        let (mut server, redactor) = match started {
            Ok(started) => started,
            Err(error) => {
                explain_to_assistant(
                    &mut assistant,
                    &mut output,
                    &format!("{}: {}", grant.code, error.localize(language)),
                )
                .await;
                return Err(error);
            }
        };
        let relay = Relay::new(grant, redactor.clone(), language);
        let outcome = tokio::select! {
            outcome = pump(relay, assistant, output, &mut server, prompter) => outcome,
            () = stop => Ok(()),
        };
        server.close().await;
        outcome.map_err(|error| cleared(error, &redactor))
    });
    let outcome = runtime.block_on(task).map_err(io::Error::from);
    // A read of a terminal cannot be interrupted, so it is not waited for.
    runtime.shutdown_background();
    outcome?
}

fn cleared(error: UpstreamError, redactor: &Redactor) -> GuardError {
    GuardError::Server(Redacted::new(error, redactor))
}

/// Unbounded, so that an assistant that writes before it reads is never made to wait on itself.
pub(super) fn read_lines(input: Input) -> UnboundedReceiver<Line> {
    let (sender, receiver) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut lines = Lines::new(input, MESSAGE_LIMIT);
        while lines.next().await.is_some_and(|line| sender.send(line).is_ok()) {}
    });
    receiver
}

/// Some assistants show only an answer's error, and nothing of what a process wrote before it ended.
async fn explain_to_assistant(assistant: &mut UnboundedReceiver<Line>, output: &mut Output, cause: &str) {
    let Ok(Some(Line::Whole(line))) = timeout(Duration::from_secs(1), assistant.recv()).await else { return };
    if let Some(id) = str::from_utf8(&line).ok().and_then(|line| FromAssistant::parse(line)?.id) {
        _ = write_line(output, wire::error(Some(&id), wire::INTERNAL_ERROR, cause)).await;
    }
}

async fn pump(
    mut relay: Relay,
    mut assistant: UnboundedReceiver<Line>,
    mut output: Output,
    server: &mut Upstream,
    prompter: Option<Prompter>,
) -> Result<(), UpstreamError> {
    let mut windows = PromptWindows::default();
    relay.has_window = prompter.is_some();
    let mut leave_at = None;
    let mut lost = None;
    let timer = sleep_until(Instant::now().into());
    tokio::pin!(timer);
    while lost.is_none() && (leave_at.is_none() || relay.awaits_server()) {
        let wake = relay.wake().into_iter().chain(leave_at).min();
        if let Some(wake) = wake.filter(|wake| timer.deadline().into_std() != *wake) {
            timer.as_mut().reset(wake.into());
        }
        tokio::select! {
            line = assistant.recv(), if leave_at.is_none() => match line {
                Some(Line::Whole(line)) => relay.from_assistant(line, Instant::now()),
                Some(Line::TooLong) => relay.refuse_long_message(),
                None => leave_at = Some(Instant::now() + LAST_ANSWERS),
            },
            event = server.next() => match event {
                Event::Answer(_, line) | Event::Message(line) => relay.from_server(line, Instant::now()),
                Event::Failed(id, error) => relay.fail(&id, &error.localize(relay.language()), Instant::now()),
                Event::Lost(error) => {
                    relay.fail_all(&error.localize(relay.language()));
                    lost = Some(error);
                }
            },
            Some((question, allowed)) = windows.next() => relay.take_answer(&question, allowed, Instant::now()),
            () = &mut timer, if wake.is_some() => {
                if wake == leave_at {
                    break;
                }
                relay.expire(Instant::now());
            }
        }
        for message in relay.out.to_server.drain(..) {
            server.send(message);
        }
        for (id, question) in relay.out.to_window.drain(..) {
            windows.follow(prompter.as_ref(), id, question);
        }
        relay.out.begun_tasks.clear();
        for remark in relay.out.remarks.drain(..) {
            log(&remark);
        }
        for Delivery { line, .. } in relay.out.to_assistant.drain(..) {
            if write_line(&mut output, line).await.is_err() {
                return Ok(());
            }
        }
    }
    match lost {
        Some(error) => Err(error),
        None => Ok(()),
    }
}
