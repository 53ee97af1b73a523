//! One real call, made through the same relay that an assistant's goes through.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::client::{Fault, McpClient};
use super::log::ServerOutput;
use super::relay::About;
use super::upstream::{Event, Upstream};
use super::wire::{self, Id};
use super::{Delivery, ProbeError, Relay};
use crate::access::Grant;
use crate::card::schema::Arguments;
use crate::i18n::{Language, Localize};
use crate::secrets::{Endpoint, Redacted, Redactor};
use crate::store::CallOutcome;

/// Whoever makes it has already agreed to it, so a card that asks is not asked about again.
pub struct TrialCall {
    pub grant: Grant,
    pub tool: String,
    pub arguments: Arguments,
    pub time_to_start: Duration,
    pub language: Language,
}

pub struct TrialAnswer {
    pub outcome: CallOutcome,
    /// The JSON-RPC answer as an assistant would get it, cleared of secrets.
    pub message: String,
    pub elapsed: Duration,
}

#[derive(Serialize)]
struct CallParams<'a> {
    name: &'a str,
    arguments: &'a Arguments,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<&'a Value>,
}

impl TrialCall {
    /// Blocks until the server is gone again. Dropping the other end of `cancel` cancels.
    pub fn make(
        &self,
        endpoint: Endpoint,
        redactor: &Redactor,
        cancel: oneshot::Receiver<()>,
    ) -> Result<TrialAnswer, ProbeError> {
        let failed = |fault| ProbeError::Server(Redacted::new(fault, redactor));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let server = Upstream::start(endpoint, redactor, ServerOutput::Dropped);
            let mut client = McpClient::new(server.map_err(|error| failed(Fault::Lost(error)))?);
            let call = async {
                let greeted = tokio::time::timeout(self.time_to_start, client.handshake(false, &json!({}))).await;
                greeted.map_err(|_| ProbeError::TimedOut(self.time_to_start))?.map_err(failed)?;
                Ok(self.relay(&mut client, redactor).await)
            };
            let outcome = tokio::select! {
                answer = call => answer,
                _ = cancel => Err(ProbeError::Cancelled),
            };
            client.server.close().await;
            outcome
        });
        runtime.shutdown_background();
        outcome
    }

    async fn relay(&self, McpClient { server, meta }: &mut McpClient, redactor: &Redactor) -> TrialAnswer {
        let (mut relay, started) = (Relay::new(self.grant.clone(), redactor.clone(), self.language), Instant::now());
        relay.has_window = true;
        let params = CallParams { name: &self.tool, arguments: &self.arguments, meta: meta.as_ref() };
        relay.from_assistant(wire::request(&Id::Number(1), wire::CALL_TOOL, &params).into_bytes(), started);
        loop {
            while let Some((question, _)) = relay.out.to_window.pop() {
                relay.take_answer(&question, true, Instant::now());
            }
            for Delivery { line, about } in std::mem::take(&mut relay.out.to_assistant) {
                let outcome = match about {
                    About::Answer(_, outcome) => outcome,
                    About::Nothing => CallOutcome::Error,
                    About::Request(id, method) => {
                        relay.from_assistant(wire::answer_unattended(&id, &method).into_bytes(), Instant::now());
                        continue;
                    }
                    About::Question { .. } | About::Void(_) | About::Notice(_) => continue,
                };
                return TrialAnswer { outcome, message: line, elapsed: started.elapsed() };
            }
            for message in relay.out.to_server.drain(..) {
                server.send(message);
            }
            let wake = relay.wake().unwrap_or(started + Grant::TIME_TO_ANSWER);
            match tokio::time::timeout_at(wake.into(), server.next()).await {
                Ok(Event::Answer(_, line) | Event::Message(line)) => relay.from_server(line, Instant::now()),
                Ok(Event::Failed(id, error)) => relay.fail(&id, &error.localize(self.language), Instant::now()),
                Ok(Event::Lost(error)) => relay.fail_all(&error.localize(self.language)),
                Err(_) => relay.expire(Instant::now()),
            }
        }
    }
}
