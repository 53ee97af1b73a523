//! From the server to the assistant: lists are filtered, secrets are cleared, and the rest passes untouched.

use std::time::Instant;

use super::requests::Passed;
use super::{About, OpenRequest, Relay, RequestState, Subject, tasks};
use crate::gateway::catalog::{Audience, hide_other_capabilities, is_tool_business};
use crate::gateway::paging::{Paging, TooManyTools};
use crate::gateway::wire::{self, FromServer, Id, Object};
use crate::gateway::{Explanation, Outgoing};
use crate::i18n::Localize;
use crate::secrets::Content;
use crate::store::CallOutcome;

impl Relay {
    /// For a line that is valid JSON-RPC. Any other is passed over.
    pub fn from_server(&mut self, line: String, now: Instant) {
        let Some(message) = FromServer::parse(&line) else { return };
        let about = match (message.id.clone(), message.method.clone()) {
            (Some(id), Some(method)) => About::Request(id, method),
            (None, Some(method)) => About::Notice(method),
            (Some(id), None) => About::Answer(id, ending(&message)),
            (None, None) => About::Nothing,
        };
        let content = match &about {
            About::Answer(_, CallOutcome::Error) => Content::Diagnostic,
            About::Notice(method) if method == wire::PROGRESS || method == wire::LOG => Content::Diagnostic,
            _ => Content::Data,
        };
        let forward = match (message.id, message.method) {
            (Some(id), Some(method)) if method == "roots/list" => {
                self.out.to_server.push(Outgoing::plain(wire::no_such_method(&id)));
                Forward::Not
            }
            (Some(_), Some(_)) => Forward::AsItIs,
            (None, Some(method)) => {
                self.notification(&method, message.params.and_then(|params| Object::parse(params.get())))
            }
            (Some(id), None) if self.lookup.as_ref().is_some_and(|lookup| lookup.id == id) => {
                self.take_page(message.result, &line, now);
                Forward::Not
            }
            (Some(id), None)
                if self.open.get(&id).is_some_and(|open| matches!(open.state, RequestState::Sent { .. })) =>
            {
                match (self.open.remove(&id), message.result) {
                    (Some(open), Some(result)) if message.error.is_none() => self.result(&id, open, result, &line, now),
                    (Some(open), Some(_)) => {
                        self.answer_failure(
                            &id,
                            &open,
                            CallOutcome::Failed,
                            &Explanation::UnreadableAnswer.localize(self.language),
                        );
                        Forward::Not
                    }
                    (Some(OpenRequest { subject: Subject::Page(cursor), modern, .. }), None)
                        if cursor == self.listing.cursor && self.listing.may_have_ended() =>
                    {
                        return self
                            .out
                            .deliver(About::Answer(id.clone(), CallOutcome::Done), wire::tools(&id, modern, &[]));
                    }
                    _ => Forward::AsItIs,
                }
            }
            // Late, or an answer to nothing that was asked.
            (_, None) => Forward::Not,
        };
        let line = match forward {
            Forward::AsItIs => line,
            Forward::Instead(other) => other,
            Forward::Not => return,
        };
        // Last, since pins are digests of the tools as the server wrote them.
        self.out.deliver(about, self.redactor.clear_message(line, content));
    }

    fn notification(&mut self, method: &str, params: Option<Object<'_>>) -> Forward {
        match method {
            _ if self.grant.limits.has_lists() && !is_tool_business(method) => Forward::Not,
            _ if tasks::is_notice(method)
                && !params.as_ref().is_some_and(|params| self.tasks.holds(params, &self.grant.limits)) =>
            {
                Forward::Not
            }
            wire::TOOLS_CHANGED => {
                self.forget_tools();
                Forward::AsItIs
            }
            wire::PROGRESS
                if params
                    .and_then(|params| params.get("progressToken"))
                    .is_some_and(|token| self.silenced.contains(&token)) =>
            {
                Forward::Not
            }
            _ => Forward::AsItIs,
        }
    }

    /// Goes by what the result holds, not by what was asked: a reused id must not let a list through unfiltered.
    fn result(&mut self, id: &Id, open: OpenRequest, mut result: Object<'_>, line: &str, now: Instant) -> Forward {
        let has_lists = self.grant.limits.has_lists();
        if let Some(tool) = open.tool() {
            self.out.begun_tasks.extend(self.tasks.note_begun(tool, &result, now));
        }
        let mut changed = self.tasks.keep_own(&mut result, &self.grant.limits);
        if matches!(open.subject, Subject::Page(_)) || (has_lists && result.raw("tools").is_some()) {
            if let Err(error) = self.filter_page(&open, &mut result) {
                self.answer_failure(id, &open, CallOutcome::Failed, &error.localize(self.language));
                return Forward::Not;
            }
            changed = true;
        }
        if has_lists && result.raw("capabilities").is_some() {
            hide_other_capabilities(&mut result);
            changed = true;
        }
        if let RequestState::Sent { approved: Some(call) } = open.state
            && result.get::<String>("resultType").is_some_and(|kind| kind == "input_required")
        {
            self.tickets.continue_after(*call, &mut result, now);
            changed = true;
        }
        if changed { Forward::Instead(wire::with_member(line, "result", &result)) } else { Forward::AsItIs }
    }

    fn filter_page(&mut self, open: &OpenRequest, page: &mut Object<'_>) -> Result<(), TooManyTools> {
        if let Subject::Page(cursor) = &open.subject {
            // In a gateway, another of the person's assistants may be listing too.
            if cursor.is_none() || *cursor != self.listing.cursor {
                self.listing = Paging::default();
            }
            self.listing.turn(page)?;
        }
        let audience =
            Audience { limits: &self.grant.limits, is_modern: open.modern, mirrors: self.mirrors(open.modern) };
        for name in self.catalog.absorb(page, audience)? {
            let remark = Explanation::BrokenInputSchema { tool: name.to_string() }.localize(self.language);
            self.out.remarks.push(self.redactor.clear(&remark));
        }
        Ok(())
    }

    fn take_page(&mut self, page: Option<Object<'_>>, line: &str, now: Instant) {
        let Some(mut lookup) = self.lookup.take() else { return };
        let is_modern = lookup.meta.is_some();
        let audience = Audience { limits: &self.grant.limits, is_modern, mirrors: self.mirrors(is_modern) };
        let outcome = match page {
            Some(mut page) => {
                match lookup.paging.turn(&mut page).and_then(|()| lookup.found.absorb(&mut page, audience)) {
                    Ok(_) if lookup.paging.cursor.is_some() => return self.ask_for_page(lookup),
                    outcome => outcome.map(drop).map_err(|error| error.localize(self.language)),
                }
            }
            None if lookup.paging.may_have_ended() => Ok(()),
            None => Err(Explanation::NoToolList(wire::error_in(line).unwrap_or_default().1).localize(self.language)),
        };
        self.lookup = Some(lookup);
        self.finish_lookup(outcome, now);
    }

    pub(super) fn finish_lookup(&mut self, outcome: Result<(), String>, now: Instant) {
        let Some(lookup) = self.lookup.take() else { return };
        self.catalog = lookup.found;
        for id in lookup.waiting {
            let Some(open) = self.open.remove(&id) else { continue };
            match (&outcome, open.state) {
                (Err(cause), state) if self.grant.limits.has_lists() => {
                    self.answer_failure(&id, &OpenRequest { state, ..open }, CallOutcome::Failed, cause);
                }
                (_, RequestState::Held { line, approved }) => {
                    self.handle(line, Passed { lookup: true, question: approved }, now);
                }
                _ => {}
            }
        }
    }
}

fn ending(answer: &FromServer<'_>) -> CallOutcome {
    match answer.result.as_ref().filter(|result| answer.error.is_none() && result.get("isError") != Some(true)) {
        Some(result) if result.text("resultType").is_some_and(|kind| kind == "input_required") => CallOutcome::Asked,
        Some(_) => CallOutcome::Done,
        None => CallOutcome::Error,
    }
}

enum Forward {
    AsItIs,
    Instead(String),
    Not,
}
