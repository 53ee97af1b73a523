//! Asking a person about one call, through the assistant.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use super::wire::Object;
use super::{Explanation, Question};
use crate::access::Grant;
use crate::card::Code;
use crate::card::text::fully_visible;
use crate::i18n::{Language, Localize};

pub const ELICIT: &str = "elicitation/create";
const QUESTION_KEY: &str = "mcpdesk-approval";
const YES_FIELD: &str = "approve";
const DEEPEST: usize = 128;
const STATE: &str = "requestState";
const RESPONSES: &str = "inputResponses";

/// What an approval is good for: this tool with exactly these arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    tool: String,
    /// As the person sees them.
    arguments: String,
}

impl Call {
    /// `None` when the server could read the arguments in another way than they would be shown.
    pub fn read(tool: String, arguments: Option<&RawValue>) -> Option<Self> {
        let arguments = arguments.map_or_else(|| Some("{}".to_owned()), |arguments| laid_out(arguments, 0))?;
        Some(Self { tool, arguments })
    }

    pub fn question(&self, server: &Code) -> Question {
        let arguments = fully_visible(&self.arguments);
        Question { server: server.to_string(), tool: fully_visible(&self.tool).replace('\n', "\\n"), arguments }
    }

    /// The parameters of the elicitation. Some assistants accept a form by themselves, so it has a box for a person to tick.
    pub fn elicitation(&self, server: &Code, language: Language) -> Value {
        let message = Explanation::ApprovalQuestion(self.question(server)).localize(language);
        let field =
            json!({ "type": "boolean", "title": Explanation::ApprovalBox.localize(language), "default": false });
        let form = json!({ "type": "object", "properties": { YES_FIELD: field }, "required": [YES_FIELD] });
        json!({ "message": message, "requestedSchema": form })
    }
}

/// Indented, with sorted keys, and each number as it was written. `None` when a key is there twice.
fn laid_out(value: &RawValue, depth: usize) -> Option<String> {
    let written = value.get();
    let mut lines = Vec::new();
    let (open, close) = match written.bytes().next()? {
        _ if depth > DEEPEST => return None,
        b'{' => {
            let object = Object::parse(written)?;
            let members: BTreeMap<_, _> = object.members().collect();
            if members.len() < object.members().len() {
                return None;
            }
            for (key, member) in members {
                lines.push(format!("{}: {}", Value::from(key), laid_out(member, depth + 1)?));
            }
            ('{', '}')
        }
        b'[' => {
            for item in serde_json::from_str::<Vec<&RawValue>>(written).ok()? {
                lines.push(laid_out(item, depth + 1)?);
            }
            ('[', ']')
        }
        b'"' => return serde_json::from_str(written).ok().map(|text| Value::String(text).to_string()),
        _ => return Some(written.to_owned()),
    };
    if lines.is_empty() {
        return Some(format!("{open}{close}"));
    }
    let indent = "  ".repeat(depth);
    Some(format!("{open}\n{indent}  {}\n{indent}{close}", lines.join(&format!(",\n{indent}  "))))
}

/// Whether an assistant with these capabilities can show a form.
pub fn can_ask(capabilities: Option<Value>) -> bool {
    let elicitation = capabilities.as_ref().and_then(|capabilities| capabilities.get("elicitation")?.as_object());
    elicitation.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

pub fn is_accepted(answer: Option<&RawValue>) -> bool {
    let answer = answer.and_then(|answer| serde_json::from_str::<Value>(answer.get()).ok());
    answer.is_some_and(|answer| answer["action"] == "accept" && answer["content"][YES_FIELD] == true)
}

/// A modern assistant is asked by a result, and answers by sending the call again with our state in it.
/// That state is a random ticket: what it stands for stays here, and it is good once.
#[derive(Default)]
pub struct Tickets(HashMap<String, Ticket>);

struct Ticket {
    call: Call,
    kind: TicketKind,
    expires: Instant,
}

enum TicketKind {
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
    fn issue(&mut self, call: Call, kind: TicketKind, now: Instant) -> String {
        self.0.retain(|_, ticket| ticket.expires > now);
        let state = Uuid::new_v4().to_string();
        self.0.insert(state.clone(), Ticket { call, kind, expires: now + Grant::TIME_TO_ANSWER });
        state
    }

    /// The result that asks.
    pub fn ask(&mut self, call: Call, server: &Code, language: Language, now: Instant) -> Value {
        let requests = json!({ QUESTION_KEY: { "method": ELICIT, "params": call.elicitation(server, language) } });
        json!({ "resultType": "input_required", "inputRequests": requests, STATE: self.issue(call, TicketKind::Question, now) })
    }

    /// Lets an approved call go on after the server's own question without being asked about twice.
    pub fn continue_after(&mut self, call: Call, result: &mut Object<'_>, now: Instant) {
        let kind = TicketKind::Continuation(result.raw(STATE).map(RawValue::to_owned));
        result.set(STATE, &self.issue(call, kind, now));
    }

    /// Spends the ticket in `params`, and leaves them as the server expects them.
    pub fn redeem(&mut self, call: &Call, params: &mut Object<'_>, now: Instant) -> Redeemed {
        let ticket = params.get::<String>(STATE).and_then(|state| self.0.remove(&state));
        params.remove(STATE);
        match ticket.filter(|ticket| ticket.call == *call && ticket.expires > now).map(|ticket| ticket.kind) {
            None => Redeemed::NotAsked,
            Some(TicketKind::Continuation(state)) => {
                if let Some(state) = &state {
                    params.set(STATE, state);
                }
                Redeemed::Approved
            }
            Some(TicketKind::Question) => {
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
