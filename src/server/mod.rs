//! The front end on HTTP: a company's gateway, with its socket, its certificate and its routes.

mod gate;
mod listener;
mod mcp;
mod responses;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::any;
use axum::{Router, middleware};
use derive_more::From;
use gate::Gate;
pub use listener::serve;
use responses::Refusal;
use tr::tr;

use crate::gateway::GatewayError;
use crate::wording::Localized;
use crate::wording::cause::Cause;

#[derive(Debug, From)]
pub enum ServerError {
    Unencrypted,
    NoHostName,
    Certificate(String),
    Address(String, std::io::Error),
    #[from]
    Gateway(GatewayError),
}

impl From<std::io::Error> for ServerError {
    fn from(error: std::io::Error) -> Self {
        Self::Gateway(error.into())
    }
}

fn router(gate: Arc<Gate>) -> Router {
    let mcp = any(mcp::respond);
    Router::new()
        .route("/mcp", mcp.clone())
        .route("/mcp/", mcp.clone())
        .route("/mcp/{*code}", mcp)
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "The gateway answers at /mcp and /mcp/CODE"))
        .layer(middleware::from_fn_with_state(gate.clone(), gate::admit_own_site))
        // A load balancer asks under the bare address, and learns nothing.
        .route("/health", any(async || responses::json(StatusCode::OK, r#"{"ok":true}"#.to_owned())))
        .with_state(gate)
}

impl ServerError {
    pub fn message(&self) -> String {
        match self {
            Self::Unencrypted => tr!(
                "Tokens would cross the network unencrypted. Give a certificate and its key, or say that a proxy ends TLS."
            ),
            Self::NoHostName => {
                tr!("Behind a proxy, the gateway must know the host name that users call it by. Give that too.")
            }
            Self::Certificate(cause) => tr!(
                "The certificate or its key cannot be used: {}. Both must be in PEM form, and belong together.",
                Cause(cause).localized()
            ),
            Self::Address(address, error) => {
                tr!("Nothing can listen on {}: {}. Choose another address or port.", address, error.localized())
            }
            Self::Gateway(error) => error.localized(),
        }
    }
}
