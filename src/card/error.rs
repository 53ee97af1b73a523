//! What can be wrong with typed input, and the field that it belongs beside.
//! No message quotes a value that could be a secret.

use std::fmt;

use tr::tr;

use super::{Code, ParameterError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Code,
    Name,
    Active,
    Transport,
    Address,
    Key,
    Command,
    Arguments,
    AllowedTools,
    Approval,
    Timeout,
    Order,
    Note,
    Project,
    Parameters,
    AllUsers,
    Rows,
    /// One row of the Kullanıcılar tab, counted from 0.
    Row(usize),
    Login,
    FullName,
    GroupName,
    Password,
}

impl Field {
    pub fn label(self) -> String {
        match self {
            Self::Code => tr!("Code"),
            Self::Name => tr!("Name"),
            Self::Active => tr!("Active"),
            Self::Transport => tr!("Transport"),
            Self::Address => tr!("Address"),
            Self::Key => tr!("API key"),
            Self::Command => tr!("Command"),
            Self::Arguments => tr!("Arguments"),
            Self::AllowedTools => tr!("Allowed tools"),
            Self::Approval => tr!("Approval"),
            Self::Timeout => tr!("Timeout"),
            Self::Order => tr!("Order"),
            Self::Note => tr!("Note"),
            Self::Project => tr!("Project"),
            Self::Parameters => tr!("Parameters"),
            Self::AllUsers => tr!("All users"),
            Self::Rows => tr!("Users"),
            Self::Row(index) => tr!("Users, row {}", index + 1),
            Self::Login => tr!("Login name"),
            Self::FullName => tr!("Full name"),
            Self::Password => tr!("Password"),
            Self::GroupName => tr!("Group name"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum InputError {
    #[error("{}", tr!("This field cannot be empty."))]
    Required,
    #[error("{}", tr!("A field holds at most 64 KiB. Shorten the text."))]
    TooLong,
    #[error("{}", tr!("The text holds an invisible or control character. Type it again instead of pasting it."))]
    ControlCharacter,
    #[error("{}{}", tr!("A code takes up to 64 ASCII letters, digits, - and _, and starts with a letter or digit."),
        suggestion.as_ref().map(|code| format!(" {}", tr!("Try {}.", code))).unwrap_or_default())]
    BadCode { suggestion: Option<Code> },
    #[error("{}", tr!("The card {} already has this code; case, - and _ do not tell codes apart. Choose another.", existing))]
    DuplicateCode { existing: Code },
    #[error("{}", tr!("A name takes at most {} characters.", limit))]
    NameTooLong { limit: usize },
    #[error("{}", tr!("A name cannot hold the = sign."))]
    EqualsInName,
    #[error("{}", tr!("{} already exists; case does not tell names apart. Choose another name.", existing))]
    DuplicateName { existing: String },
    #[error("{}", tr!("Write user:NAME or group:NAME."))]
    BadWho,
    #[error("{}", tr!("There is no {}. Check the spelling, or add it first.", who))]
    UnknownWho { who: String },
    #[error("{}", tr!("The address must start with https:// or http://, as in https://erp.example.com/mcp."))]
    AddressScheme,
    #[error("{}", tr!("This is not a valid address. Check the host and the port, and remove any spaces."))]
    BadAddress,
    #[error("{}", tr!("The address cannot hold a user name or password. Put the key in the API key field."))]
    CredentialsInAddress,
    #[error("{}", tr!("A key would travel unencrypted to another machine. Use https://, or add the parameter ALLOW_HTTP=1."))]
    SecretOverHttp,
    #[error("{}", tr!("After @ comes a variable's name: ASCII letters, digits and _, with no spaces, as in @API_KEY. For a literal @ write @@."))]
    BadVariableName,
    #[error("{}", tr!("A reference is written ${NAME} or ${NAME:-default}, with ASCII letters, digits and _. For a literal ${ write $${."))]
    BadReference,
    #[error("{}", tr!("The quote at character {} is never closed. Add the closing quote.", column))]
    UnclosedQuote { column: usize },
    #[error("{}", tr!("Line {}: {}", line, error))]
    Parameter { line: usize, error: ParameterError },
    #[error("{}", tr!("The list names no tool. Write a name, or leave the list out to mean all tools."))]
    OnlySeparators,
    #[error("{}", tr!("A list holds at most {} patterns. Use * to cover several tools.", limit))]
    TooManyPatterns { limit: usize },
    #[error("{}", tr!("A name with a space in it would exclude nothing. Separate names with ; or write * for the space."))]
    SpaceInExclusion,
    #[error("{}", tr!("The server has no tool {}, so this would exclude nothing. Did you mean {}? If the tool is new, test the card again.", typed, nearest))]
    NoSuchTool { typed: String, nearest: String },
    #[error("{}", tr!("Write a whole number of milliseconds, as in 60000 or 60,000."))]
    BadTimeout,
    #[error("{}", tr!("The timeout must be above zero. Leave it empty for 60 seconds."))]
    TimeoutNotPositive,
    #[error("{}", tr!("The timeout is at most {} milliseconds, which is one day.", limit))]
    TimeoutTooLong { limit: u32 },
    #[error("{}", tr!("Write a whole number, as in 10."))]
    BadOrder,
    #[error("{}", tr!("There is no such folder. Write the full path of an existing one."))]
    NoSuchFolder,
    #[error("{}", tr!("This looks like a credential, which cannot be kept here. Remove it, or mark {} as plain text.", place))]
    LooksSecret { place: String },
    #[error("{}", tr!("The saved key was given for another address or command. Type the key again."))]
    SecretElsewhere,
    #[error("{}", tr!("The new key stands beside the saved one. Clear the field, and type only the new key."))]
    JoinedKeys,
    #[error("{}", tr!("A typed key is tied to one host, and this address takes its host from a variable. Write the host out, or give the key as @NAME."))]
    SecretForOpenHost,
    #[error("{}", tr!("The secret could not be saved. {} Or write @NAME to read it from the environment variable NAME.", cause))]
    SecretNotStored { cause: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub field: Field,
    pub error: InputError,
}

impl InputError {
    pub fn at(self, field: Field) -> Problem {
        Problem { field, error: self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field.label(), self.error)
    }
}

/// Gathers every field's problem, so that a form shows them all at once.
#[derive(Default)]
pub(super) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn take<T>(&mut self, field: Field, parsed: Result<T, InputError>) -> Option<T> {
        parsed.map_err(|error| self.0.push(error.at(field))).ok()
    }
}
