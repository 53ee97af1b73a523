//! Responses: one JSON answer where that is all there is, and else a stream of events.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{BoxStream, StreamExt, unfold};
use http_body_util::{Either, Full, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use crate::gateway::hub::{Sent, SessionId, SharedHub};
use crate::gateway::lines::flattened;
use crate::gateway::upstream::web::{EVENT_STREAM, JSON};
use crate::gateway::wire::{self, Object};

/// A proxy closes a connection that says nothing for long.
const SILENCE: Duration = Duration::from_secs(20);

pub type Response =
    hyper::Response<Either<Full<Bytes>, StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>>>;

/// With its body.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, cause: &str) -> Self {
        Self(status, wire::error(None, wire::INVALID_REQUEST, cause))
    }
}

impl From<Refusal> for Response {
    fn from(Refusal(status, body): Refusal) -> Self {
        let mut response = json(status, body);
        _ = match status {
            StatusCode::UNAUTHORIZED => {
                response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            StatusCode::TOO_MANY_REQUESTS => response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("5")),
            _ => None,
        };
        response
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
    let mut response = Response::new(Either::Left(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    response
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
    let event = |sent: Option<Sent>| {
        Ok(Frame::data(
            sent.map_or_else(|| b":\n\n".to_vec(), |sent| [b"data: ", &*flattened(sent.line), b"\n\n"].concat()).into(),
        ))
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
    let mut response = Response::new(Either::Right(StreamBody::new(
        futures_util::stream::iter([first]).chain(rest).map(event).boxed(),
    )));
    let headers = [
        (CONTENT_TYPE, EVENT_STREAM),
        (CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
