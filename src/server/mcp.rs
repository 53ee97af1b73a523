//! MCP's streamable HTTP transport as a server, in both eras.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;
use uuid::Uuid;

use super::gate::{Gate, header};
use super::responses::{self, HangUp, Refusal};
use crate::gateway::MESSAGE_LIMIT;
use crate::gateway::hub::{Incoming, Peer, SessionId, Sink};
use crate::gateway::mirror::{named_in, unwrapped};
use crate::gateway::wire::{self, FromAssistant};
use crate::wording::current_language;

const TIME_FOR_A_BODY: std::time::Duration = std::time::Duration::from_secs(120);
const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";

/// At `/mcp/CODE`, the request is for that one server.
pub async fn respond(State(gate): State<Arc<Gate>>, request: Request) -> Result<Response, Refusal> {
    let (gate, (head, body)) = (&*gate, request.into_parts());
    // The path is not decoded, so that a proxy which admits some paths sees the code that counts here.
    let code = head.uri.path().trim_end_matches('/').strip_prefix("/mcp/").map(str::to_owned);
    let (principal, token) = gate.authenticate(&head.headers)?;
    let peer = Peer { principal, token: Some(token), code, session: SessionId(Uuid::nil()) };
    match head.method {
        Method::POST => post(gate, peer, &head.headers, body).await,
        Method::GET | Method::DELETE if head.headers.contains_key(SESSION) => {
            let peer = in_session(gate, peer, &head.headers)?;
            if head.method == Method::DELETE {
                gate.hub.lock().hang_up(peer.session);
                return Ok(responses::json(StatusCode::OK, String::new()));
            }
            let (sink, lines) = Sink::new();
            gate.hub.lock().open_stream(&peer, sink);
            Ok(responses::events(None, lines, None))
        }
        _ => Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Method not allowed")),
    }
}

/// Another user's session is as good as none.
fn in_session(gate: &Gate, peer: Peer, headers: &HeaderMap) -> Result<Peer, Refusal> {
    if header(headers, VERSION).is_some_and(|version| !wire::LEGACY.contains(&version)) {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "Unsupported protocol version"));
    }
    let shown = header(headers, SESSION)
        .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "The request has no session; send initialize first"))?;
    let peer = Uuid::try_parse(shown).ok().map(|session| Peer { session: SessionId(session), ..peer });
    peer.filter(|peer| gate.hub.lock().has_session(peer))
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "The session has ended"))
}

async fn post(gate: &Gate, peer: Peer, headers: &HeaderMap, body: Body) -> Result<Response, Refusal> {
    let bad = |answer| Refusal(StatusCode::BAD_REQUEST, answer);
    let body = tokio::time::timeout(TIME_FOR_A_BODY, to_bytes(body, MESSAGE_LIMIT))
        .await
        .map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The body did not arrive"))?
        .map_err(|_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, wire::too_long(current_language())))?;

    let line = str::from_utf8(&body).map_err(|_| bad(wire::not_utf8()))?;
    let message = FromAssistant::parse(line).ok_or_else(|| bad(wire::refusal(line).unwrap_or_default()))?;
    let is_request = message.id.is_some() && message.method.is_some();
    let is_modern = message.modern_version().is_some() || header(headers, VERSION) == Some(wire::MODERN);
    let begins = !is_modern && message.method.as_deref() == Some(wire::INITIALIZE);
    if is_request {
        gate.spend(&peer.principal)?;
    }
    let peer = if is_modern || begins {
        Peer { session: SessionId(Uuid::new_v4()), ..peer }
    } else {
        in_session(gate, peer, headers)?
    };
    let mirrored = if is_modern && is_request { Some(modern_headers(headers, &message).map_err(bad)?) } else { None };
    let ((sink, lines), session) = (Sink::new(), peer.session);
    gate.hub.lock().receive(Incoming { peer, sink, headers: mirrored }, &message, line);
    if !is_request {
        return Ok(responses::json(StatusCode::ACCEPTED, String::new()));
    }
    drop(message);
    drop(body);
    // Only in the modern era does closing the connection cancel.
    let mut response = responses::answer(lines, is_modern.then(|| HangUp(gate.hub.clone(), session))).await;
    if begins && let Ok(id) = HeaderValue::try_from(session.0.simple().to_string()) {
        response.headers_mut().insert(SESSION, id);
    }
    Ok(response)
}

/// Checks that the headers say what the body does, and gives those that repeat arguments.
fn modern_headers(headers: &HeaderMap, message: &FromAssistant<'_>) -> Result<Vec<(String, String)>, String> {
    let id = message.id.as_ref();
    let version = message
        .modern_version()
        .ok_or_else(|| wire::error(id, wire::INVALID_PARAMS, "Invalid params: _meta lacks the protocol version"))?;
    if message.meta().raw(wire::META_CAPABILITIES).is_none() {
        return Err(wire::no_capabilities(id));
    }
    // The extension for tasks asks for this header too, and not every client knows that.
    let is_about_task = message.method.as_deref().is_some_and(|method| method.starts_with("tasks/"));
    let named = named_in(message).filter(|_| !is_about_task || headers.contains_key("mcp-name"));
    for (name, expected) in [(VERSION, Some(version)), ("mcp-method", message.method.clone()), ("mcp-name", named)] {
        if expected.is_some() && header(headers, name).and_then(unwrapped) != expected {
            return Err(wire::error(id, wire::HEADER_MISMATCH, &format!("Header mismatch: {name}")));
        }
    }
    let mirrored = headers.iter().filter(|(name, _)| name.as_str().starts_with("mcp-param-"));
    Ok(mirrored.map(|(name, value)| (name.to_string(), value.to_str().unwrap_or_default().to_owned())).collect())
}
