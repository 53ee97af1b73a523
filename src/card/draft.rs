//! A card as it is typed, and the check that turns it into a [`Card`].

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::credentials::{Guess, Secret, guess_in_prose, take_out};
use super::error::Problems;
use super::parameters::parameter_key;
use super::{
    Approval, Card, Code, Connection, ConnectionText, Effect, FIELD_LIMIT, Field, InputError, OAuth, Options, Problem,
    Row, SecretId, Timeout, ToolList, Transport, Who, WhoKind, arguments, is_exposed, text,
};

/// Holds both transports' fields, so switching between them loses nothing.
/// It may hold typed secrets: only a draft made from a [`Card`] is ever stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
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
    pub allowed_tools: String,
    pub approval: Approval,
    pub timeout: String,
    pub order: String,
    pub note: String,
    pub project: String,
    pub all_users: bool,
    #[serde(default)]
    pub awaits_users: bool,
    pub rows: Vec<RowDraft>,
    /// The guesses that the administrator marked as false.
    #[serde(skip)]
    pub plain: BTreeSet<Guess>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RowDraft {
    pub kind: WhoKind,
    pub name: String,
    /// `None` in a row that is newly typed, and in the history that 0.1.0 wrote.
    #[serde(default)]
    pub id: Option<i64>,
    pub effect: Effect,
    pub tools: String,
}

/// A valid card, and the secrets that it now refers to by id.
#[derive(Debug)]
pub struct Checked {
    pub card: Card,
    pub secrets: Vec<(Field, SecretId, Secret)>,
}

fn shown<T: ToString>(value: Option<&T>) -> String {
    value.map(T::to_string).unwrap_or_default()
}

impl RowDraft {
    pub fn new(who: &Who, effect: Effect, tools: String) -> Self {
        Self { kind: who.kind, name: who.name.to_string(), id: None, effect, tools }
    }

    /// Whether the two say the same, saved or not.
    pub fn repeats(&self, other: &Self) -> bool {
        self.who() == other.who() && self.effect == other.effect && self.tools == other.tools
    }

    pub fn who(&self) -> Result<Who, InputError> {
        Who::new(self.kind, &self.name)
    }

    pub(super) fn parse(&self) -> Result<Row, InputError> {
        let tools = ToolList::parse(within_limit(&self.tools)?)?;
        let has_space = |list: &ToolList| list.patterns().iter().any(|pattern| pattern.contains(char::is_whitespace));
        if self.effect == Effect::Exclude && tools.as_ref().is_some_and(has_space) {
            return Err(InputError::SpaceInExclusion);
        }
        Ok(Row { who: self.who()?, id: self.id, effect: self.effect, tools })
    }
}

impl From<&Row> for RowDraft {
    fn from(row: &Row) -> Self {
        Self { id: row.id, ..Self::new(&row.who, row.effect, shown(row.tools.as_ref())) }
    }
}

impl From<&Card> for Draft {
    fn from(card: &Card) -> Self {
        let mut draft = Self {
            code: card.code.to_string(),
            name: card.name.clone(),
            active: card.active,
            allowed_tools: shown(card.allowed_tools.as_ref()),
            approval: card.approval,
            timeout: shown(card.timeout.as_ref()),
            order: card.order.to_string(),
            note: card.note.clone(),
            project: shown(card.project.as_ref().map(|folder| folder.display()).as_ref()),
            all_users: card.all_users,
            awaits_users: card.awaits_users,
            rows: card.rows.iter().map(RowDraft::from).collect(),
            ..Self::default()
        };
        draft.set_connection(&card.connection);
        draft
    }
}

impl Draft {
    pub fn new_card() -> Self {
        Self { active: true, all_users: true, ..Self::default() }
    }

    /// A saved card, ready to change. What it holds as a literal was marked as plain text when it was saved.
    pub fn for_editing(card: &Card) -> Self {
        let draft = Self::from(card);
        Self { plain: draft.guesses().into_iter().collect(), ..draft }
    }

    /// For a card that replaces `old`, which must give nobody more by leaving something unsaid.
    pub fn with_limits_of(self, mut old: Self, has_own_includes: bool) -> Self {
        old.rows.retain(|row| row.effect == Effect::Exclude || !has_own_includes);
        let Self { active, allowed_tools, approval, timeout, project, all_users, awaits_users, rows, .. } = old;
        let approval = if approval == Approval::Ask { approval } else { self.approval };
        Self { active, allowed_tools, approval, timeout, project, all_users, awaits_users, rows, ..self }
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

    fn line_of_parameter(&self, name: &str) -> Option<usize> {
        let key = parameter_key(name);
        self.parameters.lines().position(|line| line.split_once('=').is_some_and(|(own, _)| parameter_key(own) == key))
    }

    /// Lets rows decide, with these among them. An Include row replaces the earlier ones for its user or group,
    /// while Exclude rows add up. Excluding someone from a card open to all keeps it open to the rest.
    pub fn add_rows(&mut self, mut rows: Vec<RowDraft>) {
        let includes = |row: &RowDraft| row.effect == Effect::Include;
        if rows.is_empty() {
            return;
        }
        if std::mem::take(&mut self.all_users) && !rows.iter().any(includes) {
            rows.insert(0, RowDraft::new(&Who::everyone(), Effect::Include, String::new()));
        }
        let replaces = |new: &RowDraft, old: &RowDraft| {
            new.who() == old.who() && new.effect == old.effect && (includes(new) || new.tools == old.tools)
        };
        self.rows.retain(|old| !rows.iter().any(|new| replaces(new, old)));
        self.rows.extend(rows);
    }

    /// Sets one line of Parametreler, in the place of any line of the same name. `None` removes it.
    /// Says whether there was such a line.
    pub fn set_parameter(&mut self, name: &str, value: Option<&str>) -> bool {
        let mut lines: Vec<_> = self.parameters.lines().map(str::to_owned).collect();
        let at = self.line_of_parameter(name);
        lines
            .splice(at.map_or(lines.len()..lines.len(), |at| at..at + 1), value.map(|value| format!("{name}={value}")));
        self.parameters = lines.join("\n");
        at.is_some()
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
            problems.take(field, within_limit(text));
        }
        if !problems.0.is_empty() {
            return Err(problems.0);
        }
        let arguments = local.then(|| problems.take(Field::Arguments, arguments::split(&self.arguments)));
        let parsed = Connection::parse(&ConnectionText {
            transport: self.transport,
            address: self.address.clone(),
            key: self.key.clone(),
            command: self.command.clone(),
            arguments: arguments.flatten().unwrap_or_default(),
            parameters: self.parameters.clone(),
        });
        match parsed {
            Ok(connection) if problems.0.is_empty() => Ok(connection),
            parsed => Err([problems.0, parsed.err().unwrap_or_default()].concat()),
        }
    }

    /// Every literal that looks like a credential, marked as plain text or not.
    pub fn guesses(&self) -> Vec<Guess> {
        let prose = [
            (Field::Name, "name", &self.name),
            (Field::Note, "note", &self.note),
            (Field::AllowedTools, "allow", &self.allowed_tools),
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
        let connection = self.connection().map_err(|found| problems.0.extend(found)).ok().map(|typed| {
            take_out(&typed, |guess| {
                let id = (guess.movable && !self.is_plain(&guess)).then(&mut new_id)?;
                secrets.push((guess.field, id, guess.text));
                Some(id)
            })
        });
        problems.take(Field::Address, connection.as_ref().map_or(Ok(()), check_exposure));
        for guess in self.guesses().into_iter().filter(|guess| !guess.movable && !self.is_plain(guess)) {
            problems.0.push(InputError::LooksSecret { place: guess.place }.at(guess.field));
        }
        let allowed_tools =
            problems.take(Field::AllowedTools, within_limit(&self.allowed_tools).and_then(ToolList::parse));
        let timeout = problems.take(Field::Timeout, Timeout::parse(&self.timeout));
        let order = match self.order.trim() {
            "" => Some(0),
            typed => problems.take(Field::Order, typed.parse().map_err(|_| InputError::BadOrder)),
        };
        let note = problems.take(Field::Note, within_limit(&self.note));
        let project = problems.take(Field::Project, one_line(&self.project));
        let rows = self
            .rows
            .iter()
            .enumerate()
            .filter_map(|(index, row)| problems.take(Field::Row(index), row.parse()))
            .collect();
        let card = || {
            Some(Card {
                code: code?,
                name: name?.to_owned(),
                active: self.active,
                connection: connection?,
                allowed_tools: allowed_tools?,
                approval: self.approval,
                timeout: timeout?,
                order: order?,
                note: note?.trim().to_owned(),
                project: Some(project?).filter(|folder| !folder.is_empty()).map(PathBuf::from),
                all_users: self.all_users,
                awaits_users: self.awaits_users,
                rows,
            })
        };
        card().filter(|_| problems.0.is_empty()).map(|card| Checked { card, secrets }).ok_or(problems.0)
    }

    /// The fields whose check may now come out differently.
    pub fn differing_fields(&self, other: &Self) -> Vec<Field> {
        let named = self
            .fields()
            .into_iter()
            .zip(other.fields())
            .filter(|(own, other)| own != other)
            .map(|((field, _), _)| field);
        let rows = (0..self.rows.len().max(other.rows.len())).filter(|at| self.rows.get(*at) != other.rows.get(*at));
        let of_transport = [Field::Address, Field::Key, Field::Command, Field::Arguments, Field::Parameters];
        named
            .chain(rows.map(Field::Row))
            .chain(of_transport.into_iter().filter(|_| self.transport != other.transport))
            .collect()
    }

    /// Each field as people read it, to show how two versions differ.
    pub fn fields(&self) -> Vec<(Field, String)> {
        vec![
            (Field::Code, self.code.clone()),
            (Field::Name, self.name.clone()),
            (Field::Active, text::yes_no(self.active)),
            (Field::Transport, self.transport.label()),
            (Field::Address, self.address.clone()),
            (Field::Key, self.key.clone()),
            (Field::Command, self.command.clone()),
            (Field::Arguments, self.arguments.clone()),
            (Field::AllowedTools, self.allowed_tools.clone()),
            (Field::Approval, self.approval.label()),
            (Field::Timeout, self.timeout.clone()),
            (Field::Order, self.order.clone()),
            (Field::Note, self.note.clone()),
            (Field::Project, self.project.clone()),
            (Field::Parameters, self.parameters.replace('\n', "; ")),
            (Field::AllUsers, text::yes_no(self.all_users)),
            (Field::Rows, text::join(self.rows.iter().filter_map(|row| row.parse().ok()), "; ")),
        ]
    }
}

fn within_limit(text: &str) -> Result<&str, InputError> {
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
    let text = within_limit(text)?.trim();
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
