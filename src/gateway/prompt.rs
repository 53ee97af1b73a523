//! Asking in a window of our own, where the assistant cannot ask. The window is another process, so the guard stays small.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;
use tokio::task::{AbortHandle, JoinSet};

use super::lines::write_line;
use super::wire::Id;
use crate::system::detach;

/// The window reads one of these as a line, and closes when its input does.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    pub server: String,
    pub tool: String,
    pub arguments: String,
}

/// What the window prints when the person allows the call. Anything else refuses it.
pub const ALLOWED: &str = "allowed";

/// The program that shows the window, and its arguments.
#[derive(Clone)]
pub struct Prompter(pub PathBuf, pub Vec<String>);

#[derive(Default)]
pub struct PromptWindows {
    open: JoinSet<(Id, bool)>,
    by_question: HashMap<Id, AbortHandle>,
    /// One at a time, so that a click cannot land on a window that has just replaced another.
    turn: Arc<Mutex<()>>,
}

impl PromptWindows {
    /// Opens a window for the question or, with none, closes that of `id`.
    pub fn follow(&mut self, prompter: Option<&Prompter>, id: Id, question: Option<Question>) {
        match prompter.zip(question) {
            Some((prompter, question)) => self.ask(prompter, id, &question),
            None => {
                if let Some(window) = self.by_question.remove(&id) {
                    window.abort();
                }
            }
        }
    }

    fn ask(&mut self, Prompter(program, arguments): &Prompter, id: Id, question: &Question) {
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        // Gemini CLI passes an unset variable as an empty one, which X11 would take for a file's name.
        if std::env::var_os("XAUTHORITY").is_some_and(|file| file.is_empty()) {
            command.env_remove("XAUTHORITY");
        }
        detach(command.as_std_mut());
        let (line, turn, own_id) = (serde_json::to_string(question).unwrap_or_default(), self.turn.clone(), id.clone());
        let answer = async move {
            let _turn = turn.lock().await;
            let mut window = command.spawn().ok()?;
            write_line(window.stdin.as_mut()?, line).await.ok()?;
            let mut answer = String::new();
            window.stdout.as_mut()?.read_to_string(&mut answer).await.ok()?;
            (answer.trim() == ALLOWED).then_some(())
        };
        self.by_question.insert(id, self.open.spawn(async move { (own_id, answer.await.is_some()) }));
    }

    /// A question's id, and whether the call was allowed. `None` at once when no window is open.
    pub async fn next(&mut self) -> Option<(Id, bool)> {
        loop {
            if let Ok((id, allowed)) = self.open.join_next().await? {
                self.by_question.remove(&id);
                return Some((id, allowed));
            }
        }
    }
}
