//! Responses: one JSON answer where that is all there is, and else a stream of events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{StreamExt, unfold};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use crate::gateway::hub::{Sent, SessionId, SharedHub};
use crate::gateway::lines::flattened;
use crate::gateway::wire::{self, Object};

/// A proxy closes a connection that says nothing for long.
const SILENCE: Duration = Duration::from_secs(20);

/// A status, and the JSON-RPC error that goes with it.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, cause: &str) -> Self {
        Self(status, wire::error(None, wire::INVALID_REQUEST, cause))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, body) = self;
        let response = json(status, body);
        match status {
            StatusCode::UNAUTHORIZED => ([(WWW_AUTHENTICATE, "Bearer")], response).into_response(),
            StatusCode::TOO_MANY_REQUESTS => ([(RETRY_AFTER, "5")], response).into_response(),
            _ => response,
        }
    }
}

/// Cancels what the session has asked for when it is dropped.
pub struct HangUp(pub SharedHub, pub SessionId);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.lock().hang_up(self.1);
    }
}

pub fn json(status: StatusCode, body: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}

/// A modern request has a `hang_up`.
pub async fn answer(mut lines: Receiver<Sent>, hang_up: Option<HangUp>) -> Response {
    match timeout(SILENCE, lines.recv()).await {
        Ok(Some(Sent { line, is_answer: true })) => {
            json(if hang_up.is_some() { modern_status(&line) } else { StatusCode::OK }, line)
        }
        first => events(first.ok().flatten(), lines, hang_up),
    }
}

fn modern_status(answer: &str) -> StatusCode {
    const LONGEST_ERROR: usize = 4096;
    let code = || Object::parse(answer)?.get::<Object<'_>>("error")?.get::<i32>("code");
    match (answer.len() < LONGEST_ERROR).then(code).flatten() {
        Some(wire::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(wire::HEADER_MISMATCH | wire::MISSING_CAPABILITY | wire::UNSUPPORTED_VERSION) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

/// Ends with the answer, or when the hub lets go of it.
pub fn events(first: Option<Sent>, lines: Receiver<Sent>, hang_up: Option<HangUp>) -> Response {
    let event = |sent: Option<Sent>| match sent {
        Some(sent) => [b"data: ", &*flattened(sent.line), b"\n\n"].concat(),
        // A comment keeps the connection open.
        None => b":\n\n".to_vec(),
    };
    let rest = unfold(Some((lines, hang_up)), async |open| {
        let (mut lines, hang_up) = open?;
        let sent = match timeout(SILENCE, lines.recv()).await {
            Ok(sent) => Some(sent?),
            Err(_) => None,
        };
        let goes_on = sent.as_ref().is_none_or(|sent| !sent.is_answer);
        Some((sent, goes_on.then_some((lines, hang_up))))
    });
    let body = Body::from_stream(futures_util::stream::iter([first]).chain(rest).map(event).map(Ok::<_, Infallible>));
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-store")], [("x-accel-buffering", "no")], body)
        .into_response()
}
