//! Some of a card's fields, to lay over a draft.

use serde::{Deserialize, Serialize};

use super::{Approval, Draft, Effect, RowDraft, Transport};

/// Only what is given changes. It may hold a typed secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CardEdit {
    pub server: Option<NewServer>,
    pub key: Option<String>,
    pub name: Option<String>,
    pub allowed_tools: Option<String>,
    pub approval: Option<Approval>,
    pub timeout: Option<String>,
    pub order: Option<String>,
    pub note: Option<String>,
    pub parameters: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub rows: Vec<RowDraft>,
    /// The places whose values only look like secrets.
    pub plain_places: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum NewServer {
    Remote { address: String, legacy_sse: bool },
    Local { command: String, arguments: Vec<String> },
}

/// A local process takes no API key and no header.
#[derive(Debug, Serialize, Deserialize)]
pub struct KeyForLocalServer;

impl CardEdit {
    pub fn names_users(&self) -> bool {
        self.rows.iter().any(|row| row.effect == Effect::Include)
    }

    pub fn apply(&self, draft: &mut Draft) -> Result<(), KeyForLocalServer> {
        let Self {
            server,
            key,
            name,
            allowed_tools,
            approval,
            timeout,
            order,
            note,
            parameters,
            headers,
            rows,
            plain_places,
        } = self;
        match server {
            Some(NewServer::Remote { address, legacy_sse }) => {
                draft.transport = Transport::chosen(true, *legacy_sse);
                draft.address.clone_from(address);
            }
            Some(NewServer::Local { command, arguments }) => {
                draft.transport = Transport::Stdio;
                draft.command.clone_from(command);
                draft.arguments = super::arguments::join(arguments);
            }
            None => {}
        }
        if draft.transport == Transport::Stdio && (key.is_some() || !headers.is_empty()) {
            return Err(KeyForLocalServer);
        }
        for (name, value) in parameters {
            draft.set_parameter(name, Some(value));
        }
        for (name, value) in headers {
            draft.set_parameter(&format!("HEADER.{name}"), Some(value));
        }
        draft.limits.add_rows(rows.clone());
        if let Some(approval) = approval {
            draft.limits.approval = *approval;
        }
        for (field, given) in [
            (&mut draft.key, key),
            (&mut draft.name, name),
            (&mut draft.limits.allowed_tools, allowed_tools),
            (&mut draft.limits.timeout, timeout),
            (&mut draft.order, order),
            (&mut draft.note, note),
        ] {
            if let Some(text) = given {
                field.clone_from(text);
            }
        }
        for guess in draft.guesses() {
            if plain_places.iter().any(|place| place.trim_start_matches("ENV.") == guess.place) {
                draft.plain.insert(guess);
            }
        }
        Ok(())
    }
}
