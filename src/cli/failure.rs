//! Why a command did not go through, and the one place where that becomes a message and an exit code.

use serde_json::json;
use tr::tr;

use super::{Exit, Reply};
use crate::card::{Code, Field, InputError, Problem};
use crate::clients::GuardLineError;
use crate::desk;
use crate::gateway::GuardError;
use crate::machine::MachineError;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Desk(#[from] desk::Error),
    #[error(transparent)]
    Machine(#[from] MachineError),
    #[error(transparent)]
    GuardLine(#[from] GuardLineError),
    #[error("{code}: {error}")]
    Guard { code: Code, error: GuardError },
    #[error("{}", tr!("The server could not be started: {}", _0))]
    NotConfined(std::io::Error),
    #[error("{flag}: {error}")]
    Flag { flag: &'static str, error: InputError },
    #[error("{}", tr!("{} takes {}, on one line.", flag, form))]
    FlagForm { flag: &'static str, form: &'static str },
    #[error("{}", tr!("Other programs can read a command line, so {} takes only @NAME. Pipe the secret to {}-stdin instead.", _0, _0))]
    LiteralKey(&'static str),
    #[error("{}", tr!("{} found nothing on standard input. Pipe the secret to it, as text.", _0))]
    NoKeyOnInput(&'static str),
    #[error("{}", tr!("A local process takes no API key or header. Give it a variable with --env."))]
    KeyForLocal,
    #[error("{}", tr!("The card has nothing that matches {} {}.", flag, value))]
    NothingToMatch { flag: &'static str, value: String },
    #[error("{}", tr!("The card {} exists. Change it with edit, or overwrite it with --replace.", _0))]
    CardExists(Code),
    #[error("{}", tr!("The setting {} takes one of: {}.", name, choices))]
    BadSetting { name: &'static str, choices: &'static str },
    #[error("{}", tr!("--preset and --list stand alone, without a command."))]
    PresetWithCommand,
    #[error("{}", tr!("/mcpdesk takes status, doctor or add, or one of get, approve, reject, enable and disable with a server's name."))]
    NotForPi,
    #[error("{}", tr!("This command came from a preset or a file, and would run with your rights:\n{}\nAdd --yes to run it.", _0))]
    NoConsent(String),
    #[error("{}", tr!("{}\nNothing was restored. Add --yes to restore it.", _0))]
    RestoreNotAgreed(String),
    #[error("{}", tr!("This command has no dry run."))]
    NoDryRun,
    #[error("{}", tr!("--client-secret takes @NAME, the name of an environment variable that is set."))]
    NoClientSecret,
    #[cfg(feature = "gui")]
    #[error(transparent)]
    Window(#[from] crate::gui::WindowError),
    #[cfg(not(feature = "gui"))]
    #[error("{}", tr!("This build of mcpdesk has no window. See mcpdesk --help for the commands."))]
    NoWindow,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Desk(problem.into())
    }
}

impl Failure {
    pub fn reply(self, json: bool) -> Reply {
        let exit = if matches!(self, Self::Guard { .. }) { Exit::Finding } else { Exit::Refused };
        // The guard's standard output belongs to the protocol.
        let reply = if json && exit == Exit::Refused {
            Reply::json(&json!({ "ok": false, "error": self.to_string() }))
        } else {
            Reply::silent(exit)
        };
        reply.exit(exit).warn([format!("mcpdesk: {self}")]).warn(self.hint())
    }

    fn hint(&self) -> Option<String> {
        let Self::Desk(desk::Error::Invalid(problems)) = self else { return None };
        let may_be_false = |problem: &Problem| {
            ![Field::Key, Field::Password].contains(&problem.field)
                && matches!(problem.error, InputError::LooksSecret { .. } | InputError::SecretNotStored { .. })
        };
        problems
            .iter()
            .any(may_be_false)
            .then(|| tr!("If it is no secret, name it with --plain: a parameter's name, arg1, url, name or note."))
    }
}
