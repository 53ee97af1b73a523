//! Whose a task is. A server keeps tasks by API key, which a card's users share, so a relay lets through only those
//! that its own calls began.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::value::RawValue;

use crate::access::{Decision, UserLimits};
use crate::gateway::wire::{FromAssistant, Object};

const TASK_ID: &str = "taskId";
const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";
const MOST_TASKS: usize = 10_000;

/// By the server's id for each.
#[derive(Default)]
pub struct Tasks(HashMap<String, Task>);

struct Task {
    tool: String,
    begun: Instant,
}

pub fn is_notice(method: &str) -> bool {
    method.starts_with("notifications/tasks")
}

impl Tasks {
    /// Gives the id of the task that the result begins. A legacy result has it in a member, and a modern one is the task.
    pub fn note_begun(&mut self, tool: &str, result: &Object<'_>, now: Instant) -> Option<String> {
        let id = result.get::<Object<'_>>("task").and_then(|task| task.get(TASK_ID));
        let id: String = id.or_else(|| result.get(TASK_ID))?;
        if self.0.len() >= MOST_TASKS
            && let Some(oldest) = self.0.values().map(|task| task.begun).min()
        {
            self.0.retain(|_, task| task.begun > oldest);
        }
        self.0.insert(id.clone(), Task { tool: tool.to_owned(), begun: now });
        Some(id)
    }

    pub fn forget(&mut self, id: &str) {
        self.0.remove(id);
    }

    /// Whether the task that `object` names is one of these, of a tool that the limits still admit.
    pub fn holds(&self, object: &Object<'_>, limits: &UserLimits) -> bool {
        let task = object.text(TASK_ID).and_then(|id| self.0.get(&*id));
        task.is_some_and(|task| limits.decide(&task.tool) != Decision::Deny)
    }

    /// Whether the request is about no task but these.
    pub fn admits(&self, method: &str, request: &FromAssistant<'_>, limits: &UserLimits) -> bool {
        let is_about_one =
            method != "tasks/list" && method.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("tasks/"));
        let meta = request.meta();
        let related = meta.get::<Object<'_>>(RELATED_TASK);
        (!is_about_one || self.holds(request.params(), limits)) && related.is_none_or(|task| self.holds(&task, limits))
    }

    /// Takes other people's tasks out of a list. Says whether there were any.
    pub fn keep_own(&self, result: &mut Object<'_>, limits: &UserLimits) -> bool {
        let Some(mut listed) = result.get::<Vec<Box<RawValue>>>("tasks") else { return false };
        let count = listed.len();
        listed.retain(|task| {
            Object::parse(task.get()).is_none_or(|task| task.raw(TASK_ID).is_none() || self.holds(&task, limits))
        });
        let has_changed = listed.len() < count;
        if has_changed {
            result.set("tasks", &listed);
        }
        has_changed
    }
}
