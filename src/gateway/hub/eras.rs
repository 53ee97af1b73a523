//! Between an assistant of one era and a server of the other. A legacy server asks by a request, and a modern
//! one by a result that has the call sent again; each is turned into the other while the call is held here.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::{Map, Value, json};

use super::adapter::Step;
use crate::access::Grant;
use crate::gateway::Outgoing;
use crate::gateway::definition::wrap_structured_content;
use crate::gateway::upstream::Purpose;
use crate::gateway::wire::{self, FromAssistant, FromServer, Id, Object};
use crate::json::lossy_value;

const STATE: &str = "requestState";
const RESPONSES: &str = "inputResponses";
const QUESTION: &str = "question";
const MOST_ROUNDS: usize = 32;

pub struct Bridge {
    /// By the id that the server sees.
    open: HashMap<Id, Open>,
    /// Then the newest call may be anyone's.
    is_shared: bool,
}

struct Open {
    /// The relay's id for it.
    id: Id,
    method: String,
    since: Instant,
    state: State,
}

enum State {
    /// With a legacy server.
    Running,
    /// The modern assistant has been given this state and the server's question. The server may answer meanwhile.
    Parked { state: String, question: Id, answer: Option<String> },
    /// With a modern server, or waiting for the answers to its questions, by their ids.
    Round {
        request: Box<Outgoing>,
        number: usize,
        state: Value,
        asked: HashMap<Id, String>,
        responses: Map<String, Value>,
    },
}

impl Bridge {
    pub fn new(is_shared: bool) -> Self {
        Self { open: HashMap::new(), is_shared }
    }

    pub fn take(&mut self, id: &Id) -> Option<Id> {
        self.open.remove(id).map(|open| open.id)
    }

    /// `meta` is for a modern server.
    pub fn send(&mut self, message: Outgoing, meta: Option<&Value>, steps: &mut Vec<Step>) {
        let Some(parsed) = FromAssistant::parse(&message.line) else { return };
        let mut params = parsed.params().clone();
        match (&message.purpose, meta) {
            (Purpose::Cancel(id), _) => {
                let is_it = |_: &Id, open: &mut Open| open.id == *id && !matches!(open.state, State::Parked { .. });
                steps.extend(
                    self.open
                        .extract_if(is_it)
                        .map(|(own, _)| Step::ToServer(Outgoing::cancellation(&own, "cancelled"))),
                );
            }
            (Purpose::Other, Some(_)) => self.take_response(&parsed, &message.line, steps),
            (Purpose::Other, None) => steps.push(Step::ToServer(message.clone())),
            (Purpose::Request(id, method), Some(meta)) => {
                let mut merged: Map<_, _> = params.get("_meta").unwrap_or_default();
                merged.extend(meta.as_object().cloned().unwrap_or_default());
                params.set("_meta", &merged);
                self.send_round(
                    id.clone(),
                    method,
                    Outgoing { line: wire::request(id, method, &params), ..message.clone() },
                    0,
                    steps,
                );
            }
            (Purpose::Request(id, method), None) => {
                if self.resume(id, &params, steps) {
                    return;
                }
                let mut own: Map<_, _> = params.get("_meta").unwrap_or_default();
                own.retain(|key, _| !key.starts_with("io.modelcontextprotocol/"));
                if own.is_empty() {
                    params.remove("_meta");
                } else {
                    params.set("_meta", &own);
                }
                let own = Id::own();
                steps.push(Step::ToServer(Outgoing::request(&own, method, &params)));
                self.open.insert(
                    own,
                    Open { id: id.clone(), method: method.clone(), since: Instant::now(), state: State::Running },
                );
            }
        }
    }

    pub fn receive(&mut self, line: String, server_is_modern: bool, steps: &mut Vec<Step>) {
        match FromServer::parse(&line).map(|message| (message.id, message.method)) {
            Some((Some(id), None)) if server_is_modern => self.take_modern_answer(&id, &line, steps),
            Some((Some(id), None)) => self.take_legacy_answer(&id, line, steps),
            Some((Some(question), Some(method)))
                if !self.is_shared && !["ping", "roots/list"].contains(&method.as_str()) =>
            {
                self.park(question, &line, steps);
            }
            _ => steps.push(Step::ToRelay(line)),
        }
    }

    fn take_legacy_answer(&mut self, own: &Id, line: String, steps: &mut Vec<Step>) {
        if let Some(Open { state: State::Parked { answer, .. }, .. }) = self.open.get_mut(own) {
            return *answer = Some(line);
        }
        let (Some(open), Some(mut message)) = (self.open.remove(own), Object::parse(&line)) else { return };
        if let Some(result) = message.raw("result").map(ToOwned::to_owned) {
            let mut result = Object::parse(result.get()).unwrap_or_default();
            result.set("resultType", &"complete");
            message.set("result", &result);
        }
        // Neither code may be sent in the modern era.
        if let Some(mut error) =
            Some(message.value("error")).filter(|error| error["code"] == -32002 || error["code"] == -32042)
        {
            error["code"] = if error["code"] == -32002 { wire::INVALID_PARAMS } else { wire::INTERNAL_ERROR }.into();
            message.set("error", &error);
        }
        message.set("id", &open.id);
        steps.push(Step::ToRelay(message.to_string()));
    }

    /// Answers the newest call with the server's question.
    fn park(&mut self, question: Id, line: &str, steps: &mut Vec<Step>) {
        self.open
            .retain(|_, open| matches!(open.state, State::Running) || open.since.elapsed() < Grant::TIME_TO_ANSWER);
        let may_ask = |open: &&mut Open| {
            matches!(open.state, State::Running)
                && [wire::CALL_TOOL, "prompts/get", "resources/read"].contains(&open.method.as_str())
        };
        let Some(open) = self.open.values_mut().filter(may_ask).max_by_key(|open| open.since) else {
            return steps.push(Step::ToServer(Outgoing::plain(wire::no_such_method(&question))));
        };
        let (request, state) = (lossy_value(line), uuid::Uuid::new_v4().to_string());
        let requests = json!({ QUESTION: { "method": request["method"], "params": request["params"] } });
        steps.push(Step::ToRelay(wire::result(
            &open.id,
            &json!({ "resultType": "input_required", "inputRequests": requests, STATE: state }),
        )));
        (open.state, open.since) = (State::Parked { state, question, answer: None }, Instant::now());
    }

    /// Says whether the request was dealt with as the second half of a parked one.
    fn resume(&mut self, id: &Id, params: &Object<'_>, steps: &mut Vec<Step>) -> bool {
        let Some(shown) = params.text(STATE) else { return false };
        let parked = self
            .open
            .iter_mut()
            .find(|(_, open)| matches!(&open.state, State::Parked { state, .. } if *state == shown));
        let Some((own, State::Parked { question, answer, .. })) = parked.map(|(own, open)| {
            open.id = id.clone();
            (own.clone(), std::mem::replace(&mut open.state, State::Running))
        }) else {
            // Sending it on would run the call a second time.
            steps.push(Step::ToRelay(wire::error(
                Some(id),
                wire::INVALID_PARAMS,
                "Invalid params: the request's state has expired",
            )));
            return true;
        };
        let response = params.get::<Value>(RESPONSES).and_then(|responses| responses.get(QUESTION).cloned());
        let response = response.map_or_else(
            || wire::error(Some(&question), wire::INTERNAL_ERROR, "No answer"),
            |result| wire::result(&question, &result),
        );
        steps.push(Step::ToServer(Outgoing::plain(response)));
        if let Some(line) = answer {
            self.take_legacy_answer(&own, line, steps);
        }
        true
    }

    fn send_round(&mut self, id: Id, method: &str, request: Outgoing, number: usize, steps: &mut Vec<Step>) {
        let own = Id::own();
        steps.push(Step::ToServer(Outgoing {
            line: wire::with_member(&request.line, "id", &own),
            headers: request.headers.clone(),
            purpose: Purpose::Request(own.clone(), method.to_owned()),
        }));
        let state = State::Round {
            request: request.into(),
            number,
            state: Value::Null,
            asked: HashMap::new(),
            responses: Map::new(),
        };
        self.open.insert(own, Open { id, method: method.to_owned(), since: Instant::now(), state });
    }

    fn take_modern_answer(&mut self, own: &Id, line: &str, steps: &mut Vec<Step>) {
        let result = FromServer::parse(line).and_then(|message| message.result);
        let asking = result.filter(|result| result.text("resultType").is_some_and(|kind| kind == "input_required"));
        let (Some(result), Some(Open { state: State::Round { state, asked, .. }, .. })) =
            (asking, self.open.get_mut(own))
        else {
            return steps.extend(self.take(own).map(|id| Step::ToRelay(for_legacy_assistant(line, &id))));
        };
        *state = result.value(STATE);
        for (key, request) in result.value("inputRequests").as_object().cloned().unwrap_or_default() {
            // Not one of the relay's own ids, whose answers it keeps for itself.
            let question = Id::Text(uuid::Uuid::new_v4().to_string());
            let mut params = request["params"].as_object().cloned().unwrap_or_default();
            // Before 2026-07-28, a question that opens a page had an id of its own.
            if request["params"]["mode"] == "url" {
                params.entry("elicitationId").or_insert_with(|| json!(question));
            }
            steps.push(Step::ToRelay(wire::request(
                &question,
                request["method"].as_str().unwrap_or_default(),
                &params,
            )));
            asked.insert(question, key);
        }
        self.go_on(own, steps);
    }

    fn take_response(&mut self, response: &FromAssistant<'_>, line: &str, steps: &mut Vec<Step>) {
        let asker = self.open.iter_mut().find_map(|(own, open)| {
            let State::Round { asked, responses, .. } = &mut open.state else { return None };
            Some((own.clone(), asked.remove(response.id.as_ref()?)?, responses))
        });
        let Some((own, key, responses)) = asker else { return };
        match response.result.map(|result| lossy_value(result.get())) {
            Some(result) => {
                responses.insert(key, result);
                self.go_on(&own, steps);
            }
            // The assistant's error becomes the call's.
            None => steps.extend(self.take(&own).map(|id| Step::ToRelay(wire::with_member(line, "id", &id)))),
        }
    }

    /// Sends the request again once every question has its answer.
    fn go_on(&mut self, own: &Id, steps: &mut Vec<Step>) {
        let is_answered = |key: &Id, open: &mut Open| {
            key == own && matches!(&open.state, State::Round { asked, .. } if asked.is_empty())
        };
        let Some((_, Open { id, method, state: State::Round { request, number, state, responses, .. }, .. })) =
            self.open.extract_if(is_answered).next()
        else {
            return;
        };
        let Some(parsed) = FromAssistant::parse(&request.line).filter(|_| number < MOST_ROUNDS) else {
            return steps.push(Step::ToRelay(wire::error(
                Some(&id),
                wire::INTERNAL_ERROR,
                "The server asks without end",
            )));
        };
        let mut params = parsed.params().clone();
        for (key, value) in
            [(STATE, state), (RESPONSES, if responses.is_empty() { Value::Null } else { responses.into() })]
        {
            if value.is_null() { params.remove(key) } else { params.set(key, &value) }
        }
        let request = Outgoing { line: wire::request(&id, &method, &params), ..*request.clone() };
        self.send_round(id, &method, request, number + 1, steps);
    }
}

fn for_legacy_assistant(answer: &str, id: &Id) -> String {
    match FromServer::parse(answer).and_then(|answer| answer.result) {
        Some(mut result) => {
            wrap_structured_content(&mut result);
            wire::result(id, &result)
        }
        None => wire::with_member(answer, "id", id),
    }
}
