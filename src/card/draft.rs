//! A card as it is typed, and the check that turns it into a [`Card`].

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::credentials::{Guess, Secret, guess_in_prose, take_out};
use super::error::Problems;
use super::parameters::parameter_key;
use super::{
    Approval, Card, Code, Connection, ConnectionText, FIELD_LIMIT, Field, InputError, LimitsDraft, OAuth, Options,
    Problem, Routing, Row, Scope, SecretId, ToolUse, Transport, arguments, is_exposed,
};

/// Holds both transports' fields, so switching between them loses nothing.
/// It may hold typed secrets: only a draft made from a [`Card`] is ever stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub code: String,
    pub name: String,
    pub active: bool,
    pub transport: Transport,
    pub address: String,
    pub key: String,
    pub command: String,
    pub arguments: String,
    pub parameters: String,
    #[serde(flatten)]
    pub limits: LimitsDraft,
    pub order: String,
    pub note: String,
    pub project: String,
    /// The guesses that the administrator marked as false. A draft that is made from a card has none.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub plain: BTreeSet<Guess>,
}

/// A valid card, and the secrets that it now refers to by id.
#[derive(Debug)]
pub struct Checked {
    pub card: Card,
    pub secrets: Vec<(Field, SecretId, Secret)>,
}

/// A field's value, for showing how two versions differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldValue {
    Text(String),
    Flag(bool),
    Transport(Transport),
    Approval(Approval),
    Rows(Vec<Row>),
    Routing(Routing),
    Scope(Scope),
    ToolUse(ToolUse),
    Date(jiff::civil::Date),
}

impl FieldValue {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::Rows(rows) => rows.is_empty(),
            _ => false,
        }
    }
}

impl From<&Card> for Draft {
    fn from(card: &Card) -> Self {
        let Card { code, name, active, connection, limits, order, note, project } = card;
        let mut draft = Self {
            code: code.to_string(),
            name: name.clone(),
            active: *active,
            limits: limits.into(),
            order: order.to_string(),
            note: note.clone(),
            project: project.as_ref().map(|folder| folder.display().to_string()).unwrap_or_default(),
            ..Self::default()
        };
        draft.set_connection(connection);
        draft
    }
}

impl Draft {
    pub fn new_card() -> Self {
        Self { active: true, limits: LimitsDraft { all_users: true, ..LimitsDraft::default() }, ..Self::default() }
    }

    /// A saved card, ready to change. What it holds as a literal was marked as plain text when it was saved.
    pub fn for_editing(card: &Card) -> Self {
        let draft = Self::from(card);
        Self { plain: draft.guesses().into_iter().collect(), ..draft }
    }

    /// For a connection that has replaced the `old` one: keeps each of its limits that the new one does not speak of.
    pub fn keep_limits_in(&mut self, old: &Connection) {
        if let (Connection::Local(was), Ok(now @ Connection::Local(is))) = (old, &self.connection())
            && was.command == is.command
            && is.arguments.iter().all(|argument| was.arguments.contains(argument))
            && old.names_folder(|_| false)
            && !now.names_folder(|_| false)
        {
            self.arguments = arguments::join(was.arguments.iter().map(ToString::to_string));
        }
        let Options { pin, oauth, allow_http: _, authority: _, direct_tools: _, shared: _ } = old.options();
        if *pin && !self.has_parameter("PIN") {
            self.set_parameter("PIN", Some("1"));
        }
        // With no key, an assistant signs in by itself, and asks for all that the server offers.
        let may_sign_in =
            self.transport != Transport::Stdio && self.key.is_empty() && !self.has_parameter("Authorization");
        if let Some(OAuth { scopes, .. }) = oauth
            && !scopes.is_empty()
            && may_sign_in
            && !self.has_parameter("OAUTH_SCOPES")
        {
            self.set_parameter("OAUTH_SCOPES", Some(&scopes.join(" ")));
        }
    }

    fn has_parameter(&self, name: &str) -> bool {
        self.line_of_parameter(name).is_some()
    }

    /// The value of one line of Parametreler, as it is typed.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        Some(self.parameters.lines().nth(self.line_of_parameter(name)?)?.split_once('=')?.1)
    }

    fn line_of_parameter(&self, name: &str) -> Option<usize> {
        let key = parameter_key(name);
        self.parameters.lines().position(|line| line.split_once('=').is_some_and(|(own, _)| parameter_key(own) == key))
    }

    /// Sets one line of Parametreler, in the place of any line of the same name. `None` removes it.
    /// Says whether there was such a line.
    pub fn set_parameter(&mut self, name: &str, value: Option<&str>) -> bool {
        let mut lines: Vec<_> = self.parameters.lines().map(str::to_owned).collect();
        let existing = self.line_of_parameter(name);
        match (existing, value) {
            (Some(at), Some(value)) => lines[at] = format!("{name}={value}"),
            (Some(at), None) => _ = lines.remove(at),
            (None, Some(value)) => lines.push(format!("{name}={value}")),
            (None, None) => {}
        }
        self.parameters = lines.join("\n");
        existing.is_some()
    }

    pub fn set_connection(&mut self, connection: &Connection) {
        let ConnectionText { transport, address, key, command, arguments, parameters } = connection.to_text();
        *self = Self {
            transport,
            address,
            key,
            command,
            arguments: arguments::join(&arguments),
            parameters,
            ..std::mem::take(self)
        };
    }

    pub fn connection(&self) -> Result<Connection, Vec<Problem>> {
        let mut problems = Problems::default();
        let local = self.transport == Transport::Stdio;
        let own_fields = if local {
            [(Field::Command, &self.command), (Field::Arguments, &self.arguments)]
        } else {
            [(Field::Address, &self.address), (Field::Key, &self.key)]
        };
        for (field, text) in own_fields.into_iter().chain([(Field::Parameters, &self.parameters)]) {
            problems.take(field, check_field_text(text));
        }
        if !problems.0.is_empty() {
            return Err(problems.0);
        }
        let arguments = if local { problems.take(Field::Arguments, arguments::split(&self.arguments)) } else { None };
        let parsed = Connection::parse(&ConnectionText {
            transport: self.transport,
            address: self.address.clone(),
            key: self.key.clone(),
            command: self.command.clone(),
            arguments: arguments.unwrap_or_default(),
            parameters: self.parameters.clone(),
        });
        match parsed {
            Ok(connection) if problems.0.is_empty() => Ok(connection),
            parsed => Err([problems.0, parsed.err().unwrap_or_default()].concat()),
        }
    }

    /// Every literal that looks like a credential, marked as plain text or not.
    pub fn guesses(&self) -> Vec<Guess> {
        // The connection's fields are looked at below. Any other free text must be listed here.
        let Self {
            name,
            note,
            limits,
            code: _,
            active: _,
            transport: _,
            address: _,
            key: _,
            command: _,
            arguments: _,
            parameters: _,
            order: _,
            project: _,
            plain: _,
        } = self;
        let prose = [
            (Field::Name, "name", name),
            (Field::Note, "note", note),
            (Field::AllowedTools, "allow", &limits.allowed_tools),
        ];
        let mut guesses: Vec<_> =
            prose.into_iter().filter_map(|(field, place, text)| guess_in_prose(field, place, text)).collect();
        if let Ok(connection) = self.connection() {
            take_out(&connection, |guess| {
                guesses.push(guess);
                None
            });
        }
        guesses
    }

    /// The API key is a secret whatever it looks like.
    fn is_plain(&self, guess: &Guess) -> bool {
        guess.field != Field::Key && self.plain.contains(guess)
    }

    /// Checks every field. Each secret is replaced by a reference to an id from `new_id`.
    pub fn check(&self, mut new_id: impl FnMut() -> SecretId) -> Result<Checked, Vec<Problem>> {
        let mut problems = Problems::default();
        let mut secrets = Vec::new();
        let code = problems.take(Field::Code, Code::parse(&self.code));
        let name = problems.take(Field::Name, one_line(&self.name));
        let connection = match self.connection() {
            Ok(typed) => Some(take_out(&typed, |guess| {
                if !guess.movable || self.is_plain(&guess) {
                    return None;
                }
                let id = new_id();
                secrets.push((guess.field, id, guess.text));
                Some(id)
            })),
            Err(found) => {
                problems.0.extend(found);
                None
            }
        };
        if let Some(connection) = &connection {
            problems.take(Field::Address, check_exposure(connection));
        }
        for guess in self.guesses().into_iter().filter(|guess| !guess.movable && !self.is_plain(guess)) {
            problems.0.push(InputError::LooksSecret { place: guess.place }.at(guess.field));
        }
        let limits = self.limits.check(&mut problems);
        let order = match self.order.trim() {
            "" => Some(0),
            typed => problems.take(Field::Order, typed.parse().map_err(|_| InputError::BadOrder)),
        };
        let note = problems.take(Field::Note, check_field_text(&self.note));
        let project = problems.take(Field::Project, one_line(&self.project));
        match (code, name, connection, limits, order, note, project) {
            (Some(code), Some(name), Some(connection), Some(limits), Some(order), Some(note), Some(project))
                if problems.0.is_empty() =>
            {
                let project = (!project.is_empty()).then(|| PathBuf::from(project));
                let (name, note) = (name.to_owned(), note.trim().to_owned());
                Ok(Checked {
                    card: Card { code, name, active: self.active, connection, limits, order, note, project },
                    secrets,
                })
            }
            _ => Err(problems.0),
        }
    }

    /// Each field that differs, with its value here and in `other`.
    pub fn differences(&self, other: &Self) -> Vec<(Field, FieldValue, FieldValue)> {
        let pairs = self.fields().into_iter().zip(other.fields());
        pairs.filter(|(own, other)| own != other).map(|((field, own), (_, other))| (field, own, other)).collect()
    }

    /// The fields whose check may now come out differently.
    pub fn differing_fields(&self, other: &Self) -> Vec<Field> {
        let mut fields: Vec<_> = self.differences(other).into_iter().map(|(field, ..)| field).collect();
        let (own_rows, other_rows) = (&self.limits.rows, &other.limits.rows);
        for at in 0..own_rows.len().max(other_rows.len()) {
            if own_rows.get(at) != other_rows.get(at) {
                fields.push(Field::Row(at));
            }
        }
        if self.transport != other.transport {
            fields.extend([Field::Address, Field::Key, Field::Command, Field::Arguments, Field::Parameters]);
        }
        fields
    }

    /// What history and the reviews show of a card.
    pub fn fields(&self) -> Vec<(Field, FieldValue)> {
        let Self {
            code,
            name,
            active,
            transport,
            address,
            key,
            command,
            arguments,
            parameters,
            limits,
            order,
            note,
            project,
            plain: _,
        } = self;
        let LimitsDraft { allowed_tools, approval, timeout, all_users, rows, awaits_users: _ } = limits;
        let text = |text: &str| FieldValue::Text(text.to_owned());
        // Saving a row gives it an id, which is no change to a reader.
        let rows = rows.iter().filter_map(|row| row.parse().ok()).map(|row| Row { id: None, ..row });
        vec![
            (Field::Code, text(code)),
            (Field::Name, text(name)),
            (Field::Active, FieldValue::Flag(*active)),
            (Field::Transport, FieldValue::Transport(*transport)),
            (Field::Address, text(address)),
            (Field::Key, text(key)),
            (Field::Command, text(command)),
            (Field::Arguments, text(arguments)),
            (Field::AllowedTools, text(allowed_tools)),
            (Field::Approval, FieldValue::Approval(*approval)),
            (Field::Timeout, text(timeout)),
            (Field::Order, text(order)),
            (Field::Note, text(note)),
            (Field::Project, text(project)),
            (Field::Parameters, text(&parameters.replace('\n', "; "))),
            (Field::AllUsers, FieldValue::Flag(*all_users)),
            (Field::Rows, FieldValue::Rows(rows.collect())),
        ]
    }
}

impl From<Card> for Checked {
    fn from(card: Card) -> Self {
        Self { card, secrets: Vec::new() }
    }
}

pub(super) fn check_field_text(text: &str) -> Result<&str, InputError> {
    if text.len() > FIELD_LIMIT {
        Err(InputError::TooLong)
    } else if text.contains('\0') {
        Err(InputError::ControlCharacter)
    } else {
        Ok(text)
    }
}

/// Checks and trims free text that is shown on one line.
pub fn one_line(text: &str) -> Result<&str, InputError> {
    let text = check_field_text(text)?.trim();
    if text.contains(char::is_control) { Err(InputError::ControlCharacter) } else { Ok(text) }
}

fn check_exposure(connection: &Connection) -> Result<(), InputError> {
    let Connection::Remote(remote) = connection else { return Ok(()) };
    match remote.address.fixed_origin() {
        Some(url) if is_exposed(&url) && remote.needs_encryption() => Err(InputError::SecretOverHttp),
        None if !connection.secrets().is_empty() => Err(InputError::SecretForOpenHost),
        _ => Ok(()),
    }
}
