//! Whether a refusal means that a legacy server has forgotten the session. The protocol says so with 404, but many
//! servers use another status, and a tool that has run may fail with the same. Harmless requests in the session tell them apart.

use reqwest::{RequestBuilder, StatusCode};

use super::error::is_passing;
use super::handshake::Handshake;
use super::web::{Refusal, Web};
use crate::gateway::wire;

#[derive(Clone, Copy, PartialEq)]
pub enum SessionState {
    /// The refusal is about that request, or that moment.
    Alive,
    /// The request was turned away before it ran.
    Forgotten,
    /// Nothing works in the session, but the request may have run.
    Broken,
}

/// `post` makes a post of a line in that session.
pub async fn diagnose(
    web: &Web,
    handshake: &Handshake,
    refusal: &Refusal,
    post: impl Fn(String) -> RequestBuilder,
) -> SessionState {
    let status = refusal.status;
    // A server that does not look before it uses an unknown session fails with 500.
    if is_passing(status.as_u16()) && status != StatusCode::INTERNAL_SERVER_ERROR {
        return SessionState::Alive;
    }
    if says_so_itself(refusal) {
        return SessionState::Forgotten;
    }
    // Not every server knows ping.
    for method in [wire::PING, wire::LIST_TOOLS] {
        let (_, line) = handshake.probe(method);
        if !web.send(post(line), false).await.is_ok_and(|response| response.status() == status) {
            return SessionState::Alive;
        }
    }
    let has_usual_status = matches!(status, StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND | StatusCode::GONE);
    if has_usual_status || speaks_of_session(&refusal.body) { SessionState::Forgotten } else { SessionState::Broken }
}

/// A bare 404 is the protocol's own word for it. An answer that bears a request's id may be a tool's.
fn says_so_itself(Refusal { status, body, .. }: &Refusal) -> bool {
    let is_bare = body.trim().is_empty() || body.trim().eq_ignore_ascii_case("Not Found");
    let is_answer = wire::FromServer::parse(body).is_some_and(|answer| answer.id.is_some());
    match *status {
        StatusCode::NOT_FOUND if is_bare => true,
        StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST => !is_answer && speaks_of_session(body),
        _ => false,
    }
}

/// No error code is set aside for a missing handshake, so the SDKs' words are all there is to go by.
pub fn speaks_of_session(error: &str) -> bool {
    let error = error.to_ascii_lowercase();
    ["session", "not initialized", "protocol version"].iter().any(|words| error.contains(words))
}
