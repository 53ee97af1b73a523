//! A server that runs as a child process, and does not outlive this one.

use std::collections::VecDeque;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::reading::{Arrival, messages_in};
use super::{Channels, Outgoing, UpstreamError};
use crate::gateway::MESSAGE_LIMIT;
use crate::gateway::lines::{Line, Lines, lossy, write_line};
use crate::gateway::log::{ServerOutput, log};
use crate::secrets::{ProcessEndpoint, Redactor};

/// A server has this long after each step of stopping it: first its input is closed, then it gets a signal.
const TIME_TO_LEAVE: Duration = Duration::from_millis(800);
const TIME_TO_DRAIN: Duration = Duration::from_millis(200);
/// A server that reads nothing for this long has hung, and calls would pile up behind it.
const TIME_TO_READ: Duration = Duration::from_secs(120);
const STDERR_TAIL_LINES: usize = 5;
const LONGEST_LOG_LINE: usize = 16 * 1024;

pub(super) fn start(
    endpoint: &ProcessEndpoint,
    redactor: Redactor,
    output: ServerOutput,
    channels: Channels,
) -> Result<impl Future<Output = ()> + use<>, UpstreamError> {
    let not_started = |error: std::io::Error| UpstreamError::NotStarted(error.to_string());
    let folder = std::path::absolute(endpoint.cwd.as_deref().unwrap_or(".".as_ref())).map_err(not_started)?;
    if !folder.is_dir() {
        return Err(UpstreamError::NoWorkingFolder(folder));
    }
    let program = endpoint.environment.find_program(&endpoint.command, &folder);
    let program = program.ok_or_else(|| UpstreamError::CommandNotFound(endpoint.command.clone()))?;
    let words = [&endpoint.launcher[..], &[program.into_os_string()]].concat();
    let mut command = CommandWrap::with_new(&words[0], |command| {
        command
            .args(&words[1..])
            .args(&endpoint.arguments)
            .env_clear()
            .envs(endpoint.environment.iter())
            .current_dir(&folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    });
    // Launchers such as npx start the real server as a child of their own, so all of them are stopped as one.
    cfg_select! {
        windows => crate::system::windows::in_job(&mut command),
        _ => command.wrap(process_wrap::tokio::ProcessGroup::leader()),
    };
    let mut child = command.wrap(KillOnDrop).spawn().map_err(not_started)?;
    let watchdog = watchdog(&*child);
    let pipes = child.stdin().take().zip(child.stdout().take()).zip(child.stderr().take());
    let ((stdin, stdout), stderr) = pipes.ok_or(UpstreamError::Closed)?;
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        crate::gateway::stdio::widen(stdin.as_fd());
        crate::gateway::stdio::widen(stdout.as_fd());
    }

    Ok(async move {
        let Channels { outgoing, arrivals, stop } = channels;
        let (heard, stderr_tail) = watch::channel(VecDeque::new());
        let (hang, has_hung) = oneshot::channel();
        let mut writer = tokio::spawn(write(outgoing, stdin, hang));
        let mut reader = tokio::spawn(read(stdout, arrivals.clone()));
        let logger = tokio::spawn(copy_log(stderr, redactor, output, heard));
        let mut too_large = false;
        tokio::select! {
            _ = stop => drop(timeout(TIME_TO_DRAIN, &mut writer).await),
            // Its last answers are still in the pipe, which a child of its own may keep open.
            _ = child.wait() => drop(timeout(TIME_TO_LEAVE, &mut reader).await),
            Ok(()) = has_hung => {}
            read = &mut reader => too_large = matches!(read, Ok(Some(Line::TooLong))),
        }
        writer.abort();
        let status = stop_all(&mut *child).await;
        if let Some(mut watchdog) = watchdog {
            _ = watchdog.kill().await;
        }
        _ = timeout(TIME_TO_DRAIN, logger).await;
        let stderr_tail = stderr_tail.borrow().iter().cloned().collect();
        let cause = if too_large { UpstreamError::TooLarge } else { UpstreamError::Exited { status, stderr_tail } };
        _ = arrivals.send(Arrival::Lost(cause)).await;
    })
}

/// Kills the server's process group when this process ends in any way, SIGKILL included, by waiting
/// on a pipe that only this process holds. On Windows the job object does that.
fn watchdog(child: &dyn ChildWrapper) -> Option<tokio::process::Child> {
    let mut command = tokio::process::Command::new("/bin/sh");
    command.args(["-c", r#"read -r line; kill -s KILL -- "-$1""#, "mcpdesk-watchdog", &child.id()?.to_string()]);
    command.env_clear().current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, to survive an assistant that kills ours.
    #[cfg(unix)]
    command.process_group(0);
    if cfg!(unix) { command.spawn().ok() } else { None }
}

/// Gives how the server itself ended.
async fn stop_all(child: &mut dyn ChildWrapper) -> String {
    #[cfg(unix)]
    if timeout(TIME_TO_LEAVE, child.wait()).await.is_err() {
        const SIGTERM: i32 = 15;
        _ = child.signal(SIGTERM);
    }
    _ = timeout(TIME_TO_LEAVE, child.wait()).await;
    // Even after a clean exit, for whatever it left running.
    _ = child.start_kill();
    child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string())
}

async fn write(
    mut outgoing: mpsc::UnboundedReceiver<Outgoing>,
    mut stdin: impl AsyncWrite + Unpin,
    hang: oneshot::Sender<()>,
) -> std::io::Result<()> {
    while let Some(message) = outgoing.recv().await {
        let Ok(written) = timeout(TIME_TO_READ, write_line(&mut stdin, message.line)).await else {
            _ = hang.send(());
            break;
        };
        written?;
    }
    Ok(())
}

/// Gives the line that ended the reading, if one did.
async fn read(stdout: impl AsyncRead + Unpin, arrivals: mpsc::Sender<Arrival>) -> Option<Line> {
    let mut lines = Lines::new(stdout, MESSAGE_LIMIT);
    loop {
        match lines.next().await? {
            // With nobody listening it is still read, so that the server can end in good order.
            Line::Whole(_) if arrivals.is_closed() => tokio::task::coop::consume_budget().await,
            Line::Whole(line) => {
                for arrival in messages_in(lossy(line)) {
                    _ = arrivals.send(arrival).await;
                }
            }
            Line::TooLong => return Some(Line::TooLong),
        }
    }
}

/// A line that is too long is dropped whole: cutting it could leave half a secret that is not recognised.
async fn copy_log(
    stderr: impl AsyncRead + Unpin,
    redactor: Redactor,
    output: ServerOutput,
    stderr_tail: watch::Sender<VecDeque<String>>,
) {
    let mut lines = Lines::new(stderr, LONGEST_LOG_LINE);
    while let Some(line) = lines.next().await {
        let Line::Whole(line) = line else { continue };
        let line = redactor.clear(&lossy(line));
        if let ServerOutput::Logged(_) = output {
            log(&line);
        }
        stderr_tail.send_modify(|lines| {
            lines.drain(..lines.len().saturating_sub(STDERR_TAIL_LINES - 1));
            lines.push_back(line);
        });
    }
}
