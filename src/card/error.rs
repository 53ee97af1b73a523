//! What can be wrong with typed input, and the field that it belongs beside.
//! No message quotes a value that could be a secret.

use serde::{Deserialize, Serialize};

use super::{Code, ParameterError, Who};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    Groups,
    AcceptedTools,
    ValidUntil,
    Value,
    Scope,
    Route,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum InputError {
    Required,
    TooLong,
    ControlCharacter,
    BadCode { suggestion: Option<Code> },
    DuplicateCode { existing: Code },
    NameTooLong { limit: usize },
    EqualsInName,
    DuplicateName { existing: String },
    BadWho,
    UnknownWho { who: Who },
    AddressScheme,
    BadAddress,
    CredentialsInAddress,
    SecretOverHttp,
    BadVariableName,
    BadReference,
    UnclosedQuote { column: usize },
    Parameter { line: usize, error: ParameterError },
    OnlySeparators,
    TooManyPatterns { limit: usize },
    SpaceInExclusion,
    NoSuchTool { typed: String, nearest: String },
    BadTimeout,
    TimeoutNotPositive,
    TimeoutTooLong { limit: u32 },
    BadOrder,
    NoSuchFolder,
    LooksSecret { place: String },
    SecretElsewhere,
    JoinedKeys,
    SecretForOpenHost,
    SecretNotStored { cause: VaultError },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub field: Field,
    pub error: InputError,
}

/// Why the keyring did not keep or give a secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum VaultError {
    Missing,
    Locked,
    NotFound,
    OtherDestination,
    Refused(String),
}

impl InputError {
    pub fn at(self, field: Field) -> Problem {
        Problem { field, error: self }
    }
}

/// Gathers every field's problem, so that a form shows them all at once.
#[derive(Default)]
pub(super) struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn take<T>(&mut self, field: Field, parsed: Result<T, InputError>) -> Option<T> {
        match parsed {
            Ok(value) => Some(value),
            Err(error) => {
                self.0.push(error.at(field));
                None
            }
        }
    }
}

/// For serde, whose errors only a program reads.
pub(super) fn invalid_value<E: serde::de::Error>(cause: impl std::fmt::Debug) -> E {
    E::custom(format_args!("{cause:?}"))
}
