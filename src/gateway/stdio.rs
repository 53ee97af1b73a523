//! This process's own standard streams, on which the assistant talks.

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// tokio's own streams pass each read and write to another thread, which costs more than all the
/// rest of a call. Pipes and sockets, which assistants use, can be polled directly.
pub fn streams() -> (Input, Output) {
    #[cfg(unix)]
    {
        use tokio::net::unix::pipe::{Receiver, Sender};
        let input = pollable(&std::io::stdin()).and_then(|stream| Receiver::from_owned_fd_unchecked(stream).ok());
        let output = pollable(&std::io::stdout()).and_then(|stream| Sender::from_owned_fd_unchecked(stream).ok());
        (
            input.map_or_else(|| Box::new(tokio::io::stdin()) as Input, |input| Box::new(input)),
            output.map_or_else(|| Box::new(tokio::io::stdout()) as Output, |output| Box::new(output)),
        )
    }
    #[cfg(not(unix))]
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}

#[cfg(unix)]
fn pollable(stream: &impl std::os::fd::AsFd) -> Option<std::os::fd::OwnedFd> {
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;

    let file = std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?);
    file.metadata().ok().map(|metadata| metadata.file_type()).filter(|kind| kind.is_fifo() || kind.is_socket())?;
    widen(file.as_fd());
    // The standard library offers this switch only on sockets, though it works on a pipe too.
    let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
    socket.set_nonblocking(true).ok()?;
    Some(socket.into())
}

/// A message that fits its pipe passes in one write, without waking the other side for each part.
#[cfg(unix)]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn widen(pipe: std::os::fd::BorrowedFd<'_>) {
    #[cfg(target_os = "linux")]
    {
        _ = rustix::pipe::fcntl_setpipe_size(pipe, 128 * 1024);
    }
}

/// Ends when the process is asked to stop. The signals are caught from this call on.
pub fn stop_requested() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }
    #[cfg(not(unix))]
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
