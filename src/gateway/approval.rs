//! Asking a person about one call, through the assistant.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tr::tr;
use uuid::Uuid;

use super::Question;
use super::wire::Object;
use crate::access::Grant;
use crate::card::Code;
use crate::card::text::printable;

pub const ELICIT: &str = "elicitation/create";
const QUESTION_KEY: &str = "mcpdesk-approval";
const STATE: &str = "requestState";
const RESPONSES: &str = "inputResponses";

/// What an approval is good for: this tool with exactly these arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub tool: String,
    pub arguments: Value,
}

impl Call {
    pub fn question(&self, server: &Code) -> Question {
        let arguments = printable(&format!("{:#}", self.arguments)).into_owned();
        Question { server: server.to_string(), tool: printable(&self.tool).replace('\n', "\\n"), arguments }
    }

    /// The parameters of the elicitation. The form has no fields: accepting it is the approval.
    pub fn elicitation(&self, server: &Code) -> Value {
        let Question { server, tool, arguments } = self.question(server);
        let message = tr!("Allow this call?\n\nServer: {}\nTool: {}\nArguments: {}", server, tool, arguments);
        json!({ "message": message, "requestedSchema": { "type": "object", "properties": {} } })
    }
}

/// Whether an assistant with these capabilities can show a form.
pub fn can_ask(capabilities: Option<Value>) -> bool {
    let elicitation = capabilities.as_ref().and_then(|capabilities| capabilities.get("elicitation")?.as_object());
    elicitation.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

pub fn is_accepted(answer: Option<&RawValue>) -> bool {
    answer
        .and_then(|answer| Object::parse(answer.get())?.get::<String>("action"))
        .is_some_and(|action| action == "accept")
}

/// A modern assistant is asked by a result, and answers by sending the call again with our state in it.
/// That state is a random ticket: what it stands for stays here, and it is good once.
#[derive(Default)]
pub struct Tickets(HashMap<String, Ticket>);

struct Ticket {
    call: Call,
    purpose: Purpose,
    expires: Instant,
}

enum Purpose {
    Question,
    /// The call was approved and the server asked something of its own, with this state.
    Continuation(Option<Box<RawValue>>),
}

pub enum Redeemed {
    Approved,
    Declined,
    NotAsked,
}

impl Tickets {
    fn issue(&mut self, call: Call, purpose: Purpose, now: Instant) -> String {
        self.0.retain(|_, ticket| ticket.expires > now);
        let state = Uuid::new_v4().to_string();
        self.0.insert(state.clone(), Ticket { call, purpose, expires: now + Grant::TIME_TO_ANSWER });
        state
    }

    /// The result that asks.
    pub fn ask(&mut self, call: Call, server: &Code, now: Instant) -> Value {
        let requests = json!({ QUESTION_KEY: { "method": ELICIT, "params": call.elicitation(server) } });
        json!({ "resultType": "input_required", "inputRequests": requests, STATE: self.issue(call, Purpose::Question, now) })
    }

    /// Lets an approved call go on after the server's own question without being asked about twice.
    pub fn continue_after(&mut self, call: Call, result: &mut Object<'_>, now: Instant) {
        let purpose = Purpose::Continuation(result.raw(STATE).map(RawValue::to_owned));
        result.set(STATE, &self.issue(call, purpose, now));
    }

    /// Spends the ticket in `params`, and leaves them as the server expects them.
    pub fn redeem(&mut self, call: &Call, params: &mut Object<'_>, now: Instant) -> Redeemed {
        let ticket = params.get::<String>(STATE).and_then(|state| self.0.remove(&state));
        params.remove(STATE);
        match ticket.filter(|ticket| ticket.call == *call && ticket.expires > now).map(|ticket| ticket.purpose) {
            None => Redeemed::NotAsked,
            Some(Purpose::Continuation(state)) => {
                state.iter().for_each(|state| params.set(STATE, state));
                Redeemed::Approved
            }
            Some(Purpose::Question) => {
                let responses: Object<'_> = params.get(RESPONSES).unwrap_or_default();
                let answered = responses.raw(QUESTION_KEY).map(|answer| is_accepted(Some(answer)));
                params.remove(RESPONSES);
                match answered {
                    Some(true) => Redeemed::Approved,
                    Some(false) => Redeemed::Declined,
                    None => Redeemed::NotAsked,
                }
            }
        }
    }
}
