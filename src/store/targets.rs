//! The files that mcpdesk keeps current, and what it wrote in each.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Result, Tx, UserId, json, parsed, word};
use crate::card::{CardId, Client, Name, Routing, Scope, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId(pub i64);

/// Whose file it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// Whoever has the repository: only cards open to all.
    Anyone,
    /// The person who was logged in, and who may be added as a user later.
    Login(Name),
    User(UserId),
    /// The user was deleted.
    Nobody,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    AllBut(BTreeSet<CardId>),
    Only(BTreeSet<CardId>),
}

impl Selection {
    pub fn holds(&self, card: CardId) -> bool {
        match self {
            Self::AllBut(cards) => !cards.contains(&card),
            Self::Only(cards) => cards.contains(&card),
        }
    }

    pub fn nothing() -> Self {
        Self::Only(BTreeSet::new())
    }

    pub fn set(&mut self, card: CardId, held: bool) {
        match (self, held) {
            (Self::AllBut(cards), true) | (Self::Only(cards), false) => cards.remove(&card),
            (Self::AllBut(cards), false) | (Self::Only(cards), true) => cards.insert(card),
        };
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub path: PathBuf,
    pub client: Client,
    pub scope: Scope,
    /// The repository, for its two scopes.
    pub project: Option<PathBuf>,
    pub audience: Audience,
    pub routing: Routing,
    pub selection: Selection,
    /// The command that starts the guard. It is kept, so that a change made under another `PATH` rewrites nothing.
    pub launcher: String,
    /// Whether the file is read where this keyring is. Otherwise a secret becomes a named variable.
    pub has_keyring: bool,
}

/// An entry as mcpdesk wrote it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub card: CardId,
    pub name: String,
    pub order: i32,
    pub entry: Value,
    /// The card no longer gives it. It is remembered because a person had removed it or switched it off.
    pub withdrawn: bool,
}

/// Whether an entry is known to be in its file, or was about to be written there.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Settled,
    Pending,
}

/// How things stood before the last write to a file.
#[derive(Serialize, Deserialize)]
pub struct LastWrite {
    /// Of the text that was written.
    pub digest: String,
    /// `None` when there was no file.
    pub backup: Option<PathBuf>,
    pub target: Target,
    /// Only the entries that the write changed.
    pub entries: Vec<(CardId, Option<Written>)>,
}

impl Tx<'_> {
    pub fn last_write(&self, id: TargetId) -> Result<Option<LastWrite>> {
        self.one("SELECT record FROM last_writes WHERE target_id = ?1", [id.0], |row| {
            parsed(row, 0, |json| serde_json::from_str(json))
        })
    }

    pub fn put_last_write(&self, id: TargetId, write: &LastWrite) -> Result<()> {
        self.run("INSERT OR REPLACE INTO last_writes (target_id, record) VALUES (?1, ?2)", params![id.0, json(write)?])
    }

    /// The names that are ours in the file, each with its card.
    pub fn entry_names(&self, id: TargetId) -> Result<HashMap<String, CardId>> {
        let sql = "SELECT name, card_id FROM target_entries WHERE target_id = ?1 AND withdrawn = 0";
        Ok(self.all(sql, [id.0], |row| Ok((row.get(0)?, CardId(row.get(1)?))))?.into_iter().collect())
    }

    pub fn targets(&self) -> Result<Vec<(TargetId, Target)>> {
        self.targets_where("1", [])
    }

    /// The files that are for this user, or for someone who logs in under their name.
    pub fn targets_of(&self, user: UserId, login: &Name) -> Result<Vec<(TargetId, Target)>> {
        let mut targets = self.targets_where("(t.user_id = ?1 OR t.login > '')", [user.0])?;
        targets.retain(|(_, target)| !matches!(&target.audience, Audience::Login(other) if other != login));
        Ok(targets)
    }

    pub fn target_at(&self, path: &Path) -> Result<Option<(TargetId, Target)>> {
        Ok(self.targets_where("t.path = ?1", [path.to_string_lossy()])?.pop())
    }

    fn targets_where(&self, filter: &'static str, params: impl Params + Clone) -> Result<Vec<(TargetId, Target)>> {
        let mut cards: HashMap<i64, BTreeSet<CardId>> = HashMap::new();
        let named =
            format!("SELECT t.id, c.card_id FROM targets t JOIN target_cards c ON c.target_id = t.id WHERE {filter}");
        self.each(&named, params.clone(), |row| {
            cards.entry(row.get(0)?).or_default().insert(CardId(row.get(1)?));
            Ok(())
        })?;
        let targets = format!(
            "SELECT id, path, scope, project, audience, login, user_id, route, all_cards, launcher, keyring, client FROM targets t WHERE {filter} ORDER BY path"
        );
        self.all(&targets, params, |row| {
            let id = row.get(0)?;
            let cards = cards.remove(&id).unwrap_or_default();
            let target = Target {
                path: row.get::<_, String>(1)?.into(),
                client: word(row, 11)?,
                scope: word(row, 2)?,
                project: row.get::<_, Option<String>>(3)?.map(PathBuf::from),
                audience: match row.get_ref(4)?.as_str()? {
                    "anyone" => Audience::Anyone,
                    "login" => Audience::Login(parsed(row, 5, Name::login)?),
                    _ => row.get::<_, Option<i64>>(6)?.map_or(Audience::Nobody, |id| Audience::User(UserId(id))),
                },
                routing: match row.get_ref(7)?.as_str()? {
                    "auto" => Routing::Auto,
                    "direct" => Routing::Direct,
                    gateway => Routing::Via(gateway.to_owned()),
                },
                selection: if row.get(8)? { Selection::AllBut(cards) } else { Selection::Only(cards) },
                launcher: row.get(9)?,
                has_keyring: row.get(10)?,
            };
            Ok((TargetId(id), target))
        })
    }

    pub fn put_target(&self, target: &Target) -> Result<TargetId> {
        let (audience, login, user) = match &target.audience {
            Audience::Anyone => ("anyone", None, None),
            Audience::Login(login) => ("login", Some(login.as_str()), None),
            Audience::User(id) => ("user", None, Some(id.0)),
            Audience::Nobody => ("user", None, None),
        };
        let (Selection::AllBut(cards) | Selection::Only(cards)) = &target.selection;
        let id = self.insert(
            "INSERT INTO targets (path, scope, project, audience, login, user_id, route, all_cards, launcher, keyring, client, stale)
             VALUES (?1, ?2, ?3, ?4, ?5, (SELECT id FROM users WHERE id = ?6), ?7, ?8, ?9, ?10, ?11, 0)
             ON CONFLICT (path) DO UPDATE SET scope = ?2, project = ?3, audience = ?4, login = ?5, user_id = excluded.user_id, route = ?7,
                all_cards = ?8, launcher = ?9, keyring = ?10, client = ?11
             RETURNING id",
            params![
                target.path.to_string_lossy(),
                target.scope.word(),
                target.project.as_ref().map(|folder| folder.to_string_lossy()),
                audience,
                login,
                user,
                match &target.routing {
                    Routing::Auto => "auto",
                    Routing::Direct => "direct",
                    Routing::Via(gateway) => gateway,
                },
                matches!(target.selection, Selection::AllBut(_)),
                target.launcher,
                target.has_keyring,
                target.client.word(),
            ],
        )?;
        self.run("DELETE FROM target_cards WHERE target_id = ?1", [id])?;
        for card in cards {
            self.run(
                "INSERT INTO target_cards (target_id, card_id) SELECT ?1, id FROM cards WHERE id = ?2",
                [id, card.0],
            )?;
        }
        Ok(TargetId(id))
    }

    /// Makes the files of a login follow that user, whatever becomes of the name.
    pub fn tie_targets_to(&self, login: &Name, user: UserId) -> Result<()> {
        for (_, target) in self.targets_of(user, login)? {
            self.put_target(&Target { audience: Audience::User(user), ..target })?;
        }
        Ok(())
    }

    pub fn delete_target(&self, id: TargetId) -> Result<()> {
        self.run("DELETE FROM targets WHERE id = ?1", [id.0])
    }

    pub fn stale_targets(&self) -> Result<Vec<TargetId>> {
        self.all("SELECT id FROM targets WHERE stale", [], |row| row.get(0).map(TargetId))
    }

    pub fn set_stale(&self, id: TargetId, stale: bool) -> Result<()> {
        self.run("UPDATE targets SET stale = ?2 WHERE id = ?1 AND stale <> ?2", params![id.0, stale])
    }

    pub fn entries(&self, id: TargetId, stage: Stage) -> Result<Vec<Written>> {
        let sql = "SELECT card_id, name, position, entry, withdrawn FROM target_entries WHERE target_id = ?1 AND pending = ?2";
        self.all(sql, params![id.0, stage == Stage::Pending], read_written)
    }

    pub fn entries_of_card(&self, card: CardId) -> Result<HashMap<TargetId, Written>> {
        let sql = "SELECT card_id, name, position, entry, withdrawn, target_id FROM target_entries WHERE card_id = ?1 AND NOT pending";
        Ok(self.all(sql, [card.0], |row| Ok((TargetId(row.get(5)?), read_written(row)?)))?.into_iter().collect())
    }

    pub fn put_entry(&self, id: TargetId, stage: Stage, written: &Written) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO target_entries (target_id, card_id, pending, name, position, entry, withdrawn) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            params![id.0, written.card.0, stage == Stage::Pending, written.name, written.order, written.entry.to_string(), written.withdrawn],
        )
    }

    pub fn delete_entry(&self, id: TargetId, card: CardId) -> Result<()> {
        self.run("DELETE FROM target_entries WHERE target_id = ?1 AND card_id = ?2", [id.0, card.0])
    }

    pub fn clear_pending(&self, id: TargetId) -> Result<()> {
        self.run("DELETE FROM target_entries WHERE target_id = ?1 AND pending", [id.0])
    }
}

fn read_written(row: &rusqlite::Row<'_>) -> rusqlite::Result<Written> {
    let entry = parsed(row, 3, |json| serde_json::from_str(json))?;
    Ok(Written { card: CardId(row.get(0)?), name: row.get(1)?, order: row.get(2)?, entry, withdrawn: row.get(4)? })
}
