//! Cards, their rows, and the register of their secrets.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::{Result, SqlFault, Tx, invalid, json, parsed, word};
use crate::access::{Decision, Grant, Reason, UserLimits, decide};
use crate::card::tools::{Accepted, Pins};
use crate::card::{
    Approval, Card, CardId, CardLimits, Code, Connection, ConnectionText, KEYRING_PREFIX, Local, Part, Row, SecretId,
    Template, Timeout, ToolList, ToolUse, User, Who, WhoKind, Word,
};

/// One state of a card. Each save raises the revision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub id: CardId,
    pub revision: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCard {
    pub id: CardId,
    pub revision: i64,
    pub card: Card,
    pub accepted: Pins,
    /// The same, with their names.
    pub accepted_names: Arc<Accepted>,
    /// Why what is stored cannot be read. `card` is then an inactive stand-in, which gives nobody anything.
    pub fault: Option<SqlFault>,
}

impl StoredCard {
    /// The card as this user may use it, or why they may not.
    pub fn grant(&self, user: Option<&User>, setting: ToolUse) -> std::result::Result<Grant, Vec<Reason>> {
        let (card, answer) = (&self.card, decide(&self.card, user, None, setting));
        let limits = UserLimits { pins: self.pins().cloned(), ..answer.limits.ok_or(answer.reasons)? };
        Ok(Grant { code: card.code.clone(), connection: card.connection.clone(), limits })
    }

    /// `None` unless the card has `PIN=1`.
    pub fn pins(&self) -> Option<&Pins> {
        self.card.connection.options().pin.then_some(&self.accepted)
    }

    /// Only those of tools that `limits` admit, which keeps a command line short.
    pub fn pins_within(&self, limits: &UserLimits) -> Option<Pins> {
        let is_needed = |name: &str| name.is_empty() || limits.decide(name) != Decision::Deny;
        let needed = self.accepted_names.iter().filter(|(_, name)| is_needed(name));
        self.pins().map(|_| Pins::new(needed.map(|(digest, _)| digest.clone()).collect()))
    }

    pub fn version(&self) -> Version {
        Version { id: self.id, revision: self.revision }
    }
}

type RowsByCard = HashMap<i64, Vec<rusqlite::Result<Row>>>;

impl Tx<'_> {
    /// By Sıra, then by code.
    pub fn cards(&self) -> Result<Vec<StoredCard>> {
        self.cards_where("1", [])
    }

    pub fn card(&self, id: CardId) -> Result<Option<StoredCard>> {
        Ok(self.cards_where("c.id = ?1", [id.0])?.pop())
    }

    pub fn card_ids(&self) -> Result<HashSet<CardId>> {
        Ok(self.all("SELECT id FROM cards", [], |row| row.get(0).map(CardId))?.into_iter().collect())
    }

    pub fn cards_among(&self, ids: &HashSet<CardId>) -> Result<Vec<StoredCard>> {
        self.cards_where("c.id IN (SELECT value FROM json_each(?1))", [json(ids)?])
    }

    /// For showing them. Without its rows a card gives nobody more than with them.
    pub fn cards_without_rows(&self, ids: &HashSet<CardId>) -> Result<Vec<StoredCard>> {
        self.cards_with(HashMap::new(), "c.id IN (SELECT value FROM json_each(?1))", [json(ids)?])
    }

    pub fn cards_with_secrets(&self) -> Result<Vec<StoredCard>> {
        self.cards_where(
            "instr(address || api_key || arguments || parameters, ?1)",
            [format!("${{{KEYRING_PREFIX}").as_str()],
        )
    }

    pub fn cards_with_secret(&self, id: SecretId) -> Result<Vec<StoredCard>> {
        self.cards_where("instr(address || api_key || arguments || parameters, ?1)", [id.to_string()])
    }

    /// Several, when projects each have their own.
    pub fn cards_called(&self, name: &str) -> Result<Vec<StoredCard>> {
        self.cards_where("c.key = ?1", [Code::key_of(name)])
    }

    pub fn cards_naming(&self, who: &Who) -> Result<Vec<StoredCard>> {
        let filter = match who.kind {
            WhoKind::User => {
                "c.id IN (SELECT card_id FROM card_rows JOIN users ON users.id = user_id WHERE users.key = ?1)"
            }
            WhoKind::Group => {
                "c.id IN (SELECT card_id FROM card_rows JOIN groups ON groups.id = group_id WHERE groups.key = ?1)"
            }
        };
        self.cards_where(filter, [who.name.key()])
    }

    fn cards_where(&self, filter: &'static str, params: impl Params + Clone) -> Result<Vec<StoredCard>> {
        let rows = format!(
            "SELECT r.card_id, iif(r.user_id IS NULL, 'group', 'user'), coalesce(u.name, g.name), r.effect, r.tools,
                coalesce(r.user_id, r.group_id)
             FROM card_rows r JOIN cards c ON c.id = r.card_id
             LEFT JOIN users u ON u.id = r.user_id LEFT JOIN groups g ON g.id = r.group_id
             WHERE {filter} ORDER BY r.card_id, r.position"
        );
        let mut rows_by_card = RowsByCard::new();
        self.each(&rows, params.clone(), |row| {
            rows_by_card.entry(row.get(0)?).or_default().push(read_row(row));
            Ok(())
        })?;
        self.cards_with(rows_by_card, filter, params)
    }

    fn cards_with(
        &self,
        mut rows_by_card: RowsByCard,
        filter: &'static str,
        params: impl Params,
    ) -> Result<Vec<StoredCard>> {
        let cards = format!(
            "SELECT id, revision, code, project, name, active, transport, address, api_key, command, arguments, parameters,
                    allowed_tools, approval, timeout_ms, position, note, all_users, coalesce(digests, '{{}}'), awaits_users
             FROM cards c LEFT JOIN card_pins ON card_id = id WHERE {filter} ORDER BY position, key, project"
        );
        self.all(&cards, params, |row| {
            let id = row.get(0)?;
            let rows = rows_by_card.remove(&id).unwrap_or_default();
            let read = || -> rusqlite::Result<_> {
                let accepted: Accepted = parsed(row, 18, |json| serde_json::from_str(json))?;
                Ok((read_card(row, rows.into_iter().collect::<rusqlite::Result<_>>()?)?, accepted))
            };
            let (id, revision) = (CardId(id), row.get(1)?);
            // One card that was damaged from outside must not take the others with it.
            Ok(match read() {
                Ok((card, names)) => {
                    let accepted = Pins::new(names.keys().cloned().collect());
                    StoredCard { id, revision, card, accepted, accepted_names: names.into(), fault: None }
                }
                Err(error) => StoredCard {
                    id,
                    revision,
                    card: stand_in(row),
                    accepted: Pins::default(),
                    accepted_names: Arc::default(),
                    fault: Some(error.into()),
                },
            })
        })
    }

    /// Every user and group that the card's rows name must exist.
    pub fn put_card(&self, id: Option<CardId>, card: &Card) -> Result<CardId> {
        let Card { code, name, active, connection, limits, order, note, project } = card;
        let CardLimits { allowed_tools, approval, timeout, all_users, awaits_users, rows } = limits;
        let connection = connection.to_text();
        let id = self.insert(
            "INSERT INTO cards (id, revision, code, key, project, name, active, transport, address, api_key, command, arguments,
                                parameters, allowed_tools, approval, timeout_ms, position, note, all_users, awaits_users)
             VALUES (?1, 1 + (SELECT count(*) FROM history WHERE subject = 'card' AND subject_id = ?1), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)
             ON CONFLICT (id) DO UPDATE SET revision = revision + 1, code = ?2, key = ?3, project = ?4, name = ?5, active = ?6,
                transport = ?7, address = ?8, api_key = ?9, command = ?10, arguments = ?11, parameters = ?12, allowed_tools = ?13,
                approval = ?14, timeout_ms = ?15, position = ?16, note = ?17, all_users = ?18, awaits_users = ?19
             RETURNING id",
            params![
                id.map(|id| id.0),
                code.as_str(),
                code.key(),
                project.as_ref().map(|folder| folder.to_string_lossy()).unwrap_or_default(),
                name,
                active,
                connection.transport.word(),
                connection.address,
                connection.key,
                connection.command,
                json(&connection.arguments)?,
                connection.parameters,
                allowed_tools.as_ref().map(ToolList::to_string),
                approval.word(),
                timeout.map(Timeout::millis),
                order,
                note,
                all_users,
                awaits_users,
            ],
        )?;
        self.run("DELETE FROM card_rows WHERE card_id = ?1", [id])?;
        for (row, position) in rows.iter().zip(0_i64..) {
            self.run(
                "INSERT INTO card_rows (card_id, position, user_id, group_id, effect, tools) VALUES (?1, ?2,
                    (SELECT id FROM users WHERE ?3 = 'user' AND key = ?4), (SELECT id FROM groups WHERE ?3 = 'group' AND key = ?4), ?5, ?6)",
                params![id, position, row.who.kind.word(), row.who.name.key(), row.effect.word(), row.tools.as_ref().map(ToolList::to_string)],
            )?;
        }
        Ok(CardId(id))
    }

    pub fn delete_card(&self, id: CardId) -> Result<()> {
        self.run("DELETE FROM cards WHERE id = ?1", [id.0])
    }

    pub fn register_secret(&self, id: SecretId, destination: &str) -> Result<()> {
        self.run("INSERT INTO secrets (id, destination) VALUES (?1, ?2)", [&id.to_string(), destination])
    }

    pub fn secret_destination(&self, id: SecretId) -> Result<Option<String>> {
        self.one("SELECT destination FROM secrets WHERE id = ?1", [id.to_string()], |row| row.get(0))
    }

    /// See the column `outdated`.
    pub fn mark_secret_outdated(&self, id: SecretId) -> Result<()> {
        self.run("UPDATE secrets SET outdated = 1 WHERE id = ?1", [id.to_string()])
    }

    pub fn outdated_secrets(&self) -> Result<HashSet<SecretId>> {
        let ids = self.all("SELECT id FROM secrets WHERE outdated", [], |row| row.get::<_, String>(0))?;
        Ok(ids.iter().filter_map(|id| id.parse().ok().map(SecretId)).collect())
    }

    /// Forgets the secret unless a card still refers to it, and says whether it did.
    pub fn retire_secret(&self, id: SecretId) -> Result<bool> {
        let sql = "DELETE FROM secrets WHERE id = ?1
                   AND NOT EXISTS (SELECT 1 FROM cards WHERE instr(address || api_key || command || arguments || parameters, ?1))
                   RETURNING id";
        Ok(self.one(sql, [id.to_string()], |_| Ok(()))?.is_some())
    }
}

fn tool_list(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<Option<ToolList>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(ToolList::stored))
}

fn read_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Row> {
    let kind = word(row, 1)?;
    let who = parsed(row, 2, |name| Who::new(kind, name))?;
    Ok(Row { who, id: row.get(5)?, effect: word(row, 3)?, tools: tool_list(row, 4)? })
}

/// Enough of a damaged card to list it, replace it and remove it.
fn stand_in(row: &rusqlite::Row<'_>) -> Card {
    let text = |column| row.get::<_, String>(column).unwrap_or_default();
    let nothing = Local { command: Template(vec![Part::Text("?".to_owned())]), ..Local::default() };
    Card {
        code: Code::numbered(&text(2), 1),
        name: String::new(),
        active: false,
        connection: Connection::Local(nothing),
        limits: CardLimits {
            allowed_tools: tool_list(row, 12).unwrap_or_default(),
            approval: word(row, 13).unwrap_or(Approval::Ask),
            timeout: None,
            all_users: false,
            awaits_users: false,
            rows: Vec::new(),
        },
        order: row.get(15).unwrap_or_default(),
        note: String::new(),
        project: Some(text(3)).filter(|folder| !folder.is_empty()).map(PathBuf::from),
    }
}

fn read_card(row: &rusqlite::Row<'_>, rows: Vec<Row>) -> rusqlite::Result<Card> {
    let code = parsed(row, 2, Code::parse)?;
    let connection = Connection::parse(&ConnectionText {
        transport: word(row, 6)?,
        address: row.get(7)?,
        key: row.get(8)?,
        command: row.get(9)?,
        arguments: parsed(row, 10, |json| serde_json::from_str(json))?,
        parameters: row.get(11)?,
    });
    let timeout = match row.get(14)? {
        Some(millis) => Some(Timeout::from_millis(millis).map_err(|error| invalid(14, error))?),
        None => None,
    };
    Ok(Card {
        connection: connection.map_err(|problems| invalid(6, problems))?,
        code,
        project: Some(row.get::<_, String>(3)?).filter(|folder| !folder.is_empty()).map(PathBuf::from),
        name: row.get(4)?,
        active: row.get(5)?,
        limits: CardLimits {
            allowed_tools: tool_list(row, 12)?,
            approval: word(row, 13)?,
            timeout,
            all_users: row.get(17)?,
            awaits_users: row.get(19)?,
            rows,
        },
        order: row.get(15)?,
        note: row.get(16)?,
    })
}
