//! Why a command did not go through, and the one place where that becomes a message and an exit code.

use derive_more::From;
use serde_json::json;
use tr::tr;

use super::{Exit, Reply};
use crate::card::schema::ArgumentError;
use crate::card::{Code, Field, InputError, Problem};
use crate::clients::GuardLineError;
use crate::gateway::GuardError;
use crate::machine::MachineError;
use crate::server::ServerError;
use crate::wording::Localized;
use crate::{company, desk};

#[derive(Debug, From)]
pub enum Failure {
    #[from]
    Desk(desk::Error),
    #[from]
    Machine(MachineError),
    #[from]
    Server(ServerError),
    #[from]
    GuardLine(GuardLineError),
    Guard {
        code: Code,
        error: GuardError,
    },
    NotConfined(std::io::Error),
    Flag {
        flag: &'static str,
        error: InputError,
    },
    FlagForm {
        flag: &'static str,
        form: &'static str,
    },
    LiteralKey(&'static str),
    NoKeyOnInput(&'static str),
    BadSetting {
        name: &'static str,
        choices: &'static str,
    },
    PresetWithCommand,
    NotForPi,
    NoConsent(String),
    RestoreNotAgreed(String),
    NoDryRun,
    Arguments(ArgumentError),
    CallNotApproved,
    NoClientSecret,
    #[cfg(feature = "gui")]
    #[from]
    Window(crate::gui::WindowError),
    #[cfg(not(feature = "gui"))]
    NoWindow,
}

impl From<company::Error> for Failure {
    fn from(error: company::Error) -> Self {
        Self::Desk(error.into())
    }
}

impl Failure {
    pub fn message(&self) -> String {
        match self {
            Self::Desk(error) => error.localized(),
            Self::Server(error) => error.message(),
            Self::Machine(error) => error.localized(),
            Self::GuardLine(error) => error.localized(),
            Self::Guard { code, error } => format!("{code}: {}", error.localized()),
            Self::NotConfined(error) => tr!("The server could not be started: {}", error.localized()),
            Self::Flag { flag, error } => format!("{flag}: {}", error.localized()),
            Self::FlagForm { flag, form } => tr!("{} takes {}, on one line.", flag, form),
            Self::LiteralKey(flag) => tr!(
                "Other programs can read a command line, so {} takes only @NAME. Pipe the secret to {}-stdin instead.",
                flag,
                flag
            ),
            Self::NoKeyOnInput(flag) => {
                tr!("{} found nothing on standard input. Pipe the secret to it, as text.", flag)
            }
            Self::BadSetting { name, choices } => tr!("The setting {} takes one of: {}.", name, choices),
            Self::PresetWithCommand => tr!("--preset and --list stand alone, without a command."),
            Self::NotForPi => tr!(
                "/mcpdesk takes status, doctor or add, or one of get, approve, reject, enable and disable with a server's name."
            ),
            Self::NoConsent(command) => tr!(
                "This command came from a preset or a file, and would run with your rights:\n{}\nAdd --yes to run it.",
                command
            ),
            Self::RestoreNotAgreed(review) => tr!("{}\nNothing was restored. Add --yes to restore it.", review),
            Self::Arguments(error) => format!("--args: {}", error.localized()),
            Self::CallNotApproved => {
                tr!("The card asks before each call, and nothing was called. Add --yes to approve this one.")
            }
            Self::NoDryRun => tr!("This command has no dry run."),
            Self::NoClientSecret => {
                tr!("--client-secret takes @NAME, the name of an environment variable that is set.")
            }
            #[cfg(feature = "gui")]
            Self::Window(error) => error.message(),
            #[cfg(not(feature = "gui"))]
            Self::NoWindow => tr!("This build of mcpdesk has no window. See mcpdesk --help for the commands."),
        }
    }

    pub fn reply(self, json: bool) -> Reply {
        let exit = if matches!(self, Self::Guard { .. }) { Exit::Finding } else { Exit::Refused };
        // The guard's standard output belongs to the protocol.
        let reply = if json && exit == Exit::Refused {
            Reply::json(&json!({ "ok": false, "error": self.message() }))
        } else {
            Reply::silent(exit)
        };
        reply.exit(exit).warn([format!("mcpdesk: {}", self.message())]).warn(self.hint())
    }

    fn hint(&self) -> Option<String> {
        let Self::Desk(error) = self else { return None };
        let problems = error.problems()?;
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
