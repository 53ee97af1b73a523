//! Users, groups and who belongs to which.

use std::collections::{BTreeMap, HashMap, HashSet};

use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::{Result, Tx, json, parsed};
use crate::card::{InputError, Name, User, Who, WhoKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UserId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GroupId(pub i64);

/// A person, in every database and backup. After a restore from elsewhere, a [`UserId`] may be someone else's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity(pub i64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredUser {
    pub id: UserId,
    pub identity: Identity,
    pub user: User,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub id: GroupId,
    pub name: Name,
    pub members: Vec<Name>,
}

impl UserId {
    /// Whose a sign-in in the keyring is. With the id, so that a later user of the same name does not inherit it.
    pub fn sign_in(self, login: &Name) -> String {
        format!("{} {}", self.0, login.key())
    }
}

impl Tx<'_> {
    /// In Turkish order.
    pub fn users(&self) -> Result<Vec<StoredUser>> {
        self.users_where("1", [])
    }

    pub fn user(&self, id: UserId) -> Result<Option<StoredUser>> {
        Ok(self.users_where("u.id = ?1", [id.0])?.pop())
    }

    pub fn users_among(&self, ids: &HashSet<UserId>) -> Result<Vec<StoredUser>> {
        self.users_where("u.id IN (SELECT value FROM json_each(?1))", [json(ids)?])
    }

    /// Every user is in Herkes.
    pub fn members_of(&self, group: &Name) -> Result<Vec<StoredUser>> {
        if group.is_everyone() {
            return self.users();
        }
        let filter =
            "u.id IN (SELECT user_id FROM memberships JOIN groups ON groups.id = group_id WHERE groups.key = ?1)";
        self.users_where(filter, [group.key()])
    }

    /// The same without their names, which is all that the call log needs.
    pub fn identities_in(&self, group: &Name) -> Result<Vec<Identity>> {
        let sql = "SELECT identity FROM users WHERE ?1 = 'herkes'
            OR id IN (SELECT user_id FROM memberships JOIN groups ON groups.id = group_id WHERE groups.key = ?1)";
        self.all(sql, [group.key()], |row| row.get(0).map(Identity))
    }

    pub fn user_with(&self, identity: Identity) -> Result<Option<StoredUser>> {
        Ok(self.users_where("u.identity = ?1", [identity.0])?.pop())
    }

    /// The id and the present name of the user or group with this `id` or, with none, of the one that has the name.
    pub fn identify(&self, who: &Who, id: Option<i64>) -> Result<Option<(i64, Who)>> {
        let table = match who.kind {
            WhoKind::User => "users",
            WhoKind::Group => "groups",
        };
        let read = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, parsed(row, 1, |name| Who::new(who.kind, name))?));
        match id {
            Some(id) => self.one(&format!("SELECT id, name FROM {table} WHERE id = ?1"), [id], read),
            None => self.one(&format!("SELECT id, name FROM {table} WHERE key = ?1"), [who.name.key()], read),
        }
    }

    pub fn user_called(&self, name: &Name) -> Result<Option<StoredUser>> {
        Ok(self.users_where("u.key = ?1", [name.key()])?.pop())
    }

    fn users_where(&self, filter: &'static str, params: impl Params + Clone) -> Result<Vec<StoredUser>> {
        let memberships =
            format!("SELECT m.user_id, m.group_id FROM users u JOIN memberships m ON m.user_id = u.id WHERE {filter}");
        let mut users = self.users_with(self.groups_by_user(&memberships, params.clone())?, filter, params)?;
        users.sort_by(|a, b| a.user.name.turkish_order(&b.user.name));
        Ok(users)
    }

    /// All users by their keys, as far as these groups tell them apart: each with only those of the groups that they are in.
    pub fn users_seen_by(&self, groups: &HashSet<&str>) -> Result<Vec<StoredUser>> {
        let memberships = "SELECT m.user_id, m.group_id FROM groups g JOIN memberships m ON m.group_id = g.id
            WHERE g.key IN (SELECT value FROM json_each(?1))";
        self.users_with(self.groups_by_user(memberships, [json(groups)?])?, "1", [])
    }

    fn groups_by_user(&self, memberships: &str, params: impl Params) -> Result<HashMap<i64, Vec<Name>>> {
        self.names_by_id(memberships, params, "groups", Name::group)
    }

    fn users_with(
        &self,
        mut groups: HashMap<i64, Vec<Name>>,
        filter: &'static str,
        params: impl Params,
    ) -> Result<Vec<StoredUser>> {
        self.all(
            &format!("SELECT id, name, full_name, active, identity FROM users u WHERE {filter} ORDER BY key"),
            params,
            |row| {
                let id = row.get(0)?;
                let groups = groups.remove(&id).unwrap_or_default();
                let user =
                    User { name: parsed(row, 1, Name::login)?, full_name: row.get(2)?, groups, active: row.get(3)? };
                Ok(StoredUser { id: UserId(id), identity: Identity(row.get(4)?), user })
            },
        )
    }

    /// Gathers pairs of an id and the id of a row of `table`, with each id's names in Turkish order.
    fn names_by_id(
        &self,
        pairs: &str,
        params: impl Params,
        table: &'static str,
        parse: fn(&str) -> std::result::Result<Name, InputError>,
    ) -> Result<HashMap<i64, Vec<Name>>> {
        // A name is in many pairs, and is read and put in order once.
        let mut holders: BTreeMap<i64, Vec<i64>> = BTreeMap::new();
        self.each(pairs, params, |row| {
            holders.entry(row.get(1)?).or_default().push(row.get(0)?);
            Ok(())
        })?;
        let sql = format!("SELECT id, name FROM {table} WHERE id IN (SELECT value FROM json_each(?1))");
        let wanted = json(&holders.keys().collect::<Vec<_>>())?;
        let mut named = self.all(&sql, [wanted], |row| Ok((row.get::<_, i64>(0)?, parsed(row, 1, parse)?)))?;
        named.sort_by(|(_, a), (_, b)| a.turkish_order(b));
        let mut names: HashMap<i64, Vec<Name>> = HashMap::new();
        for (id, name) in named {
            for holder in holders.remove(&id).unwrap_or_default() {
                names.entry(holder).or_default().push(name.clone());
            }
        }
        Ok(names)
    }

    /// Every group of the user's must exist.
    pub fn put_user(&self, id: Option<UserId>, user: &User) -> Result<UserId> {
        let id = self.insert(
            "INSERT INTO users (id, name, key, full_name, active, identity) VALUES (?1, ?2, ?3, ?4, ?5, random())
             ON CONFLICT (id) DO UPDATE SET name = ?2, key = ?3, full_name = ?4, active = ?5 RETURNING id",
            params![id.map(|id| id.0), user.name.as_str(), user.name.key(), user.full_name, user.active],
        )?;
        self.run("DELETE FROM memberships WHERE user_id = ?1", [id])?;
        for group in &user.groups {
            let sql = "INSERT INTO memberships (user_id, group_id) VALUES (?1, (SELECT id FROM groups WHERE key = ?2))";
            self.run(sql, params![id, group.key()])?;
        }
        Ok(UserId(id))
    }

    pub fn delete_user(&self, id: UserId) -> Result<()> {
        self.run("DELETE FROM users WHERE id = ?1", [id.0])
    }

    /// Herkes first, with every user as a member, then the others in Turkish order.
    pub fn groups(&self) -> Result<Vec<Group>> {
        self.groups_where("1", [])
    }

    pub fn group_called(&self, name: &Name) -> Result<Option<Group>> {
        Ok(self.groups_where("g.key = ?1", [name.key()])?.pop())
    }

    pub fn group_names(&self) -> Result<HashSet<Name>> {
        Ok(self.all("SELECT name FROM groups", [], |row| parsed(row, 0, Name::group))?.into_iter().collect())
    }

    /// The groups that some card's Exclude row names.
    pub fn excluded_groups(&self) -> Result<HashSet<Name>> {
        let sql = "SELECT name FROM groups JOIN card_rows ON group_id = id WHERE effect = 'exclude'";
        Ok(self.all(sql, [], |row| parsed(row, 0, Name::group))?.into_iter().collect())
    }

    /// The group's own spelling, without reading its members.
    pub fn group_name(&self, name: &Name) -> Result<Option<Name>> {
        self.one("SELECT name FROM groups WHERE key = ?1", [name.key()], |row| parsed(row, 0, Name::group))
    }

    fn groups_where(&self, filter: &'static str, params: impl Params + Clone) -> Result<Vec<Group>> {
        let memberships = format!(
            "SELECT g.id, m.user_id FROM groups g JOIN memberships m ON m.group_id = g.id WHERE {filter}
             UNION ALL SELECT g.id, u.id FROM groups g CROSS JOIN users u WHERE g.key = 'herkes' AND {filter}"
        );
        let mut members = self.names_by_id(&memberships, params.clone(), "users", Name::login)?;
        let mut groups = self.all(&format!("SELECT id, name FROM groups g WHERE {filter}"), params, |row| {
            let id = row.get(0)?;
            Ok(Group {
                id: GroupId(id),
                name: parsed(row, 1, Name::group)?,
                members: members.remove(&id).unwrap_or_default(),
            })
        })?;
        groups.sort_by(|a, b| {
            b.name.is_everyone().cmp(&a.name.is_everyone()).then_with(|| a.name.turkish_order(&b.name))
        });
        Ok(groups)
    }

    pub fn put_group(&self, id: Option<GroupId>, name: &Name) -> Result<GroupId> {
        let sql = "INSERT INTO groups (id, name, key) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET name = ?2, key = ?3 RETURNING id";
        Ok(GroupId(self.insert(sql, params![id.map(|id| id.0), name.as_str(), name.key()])?))
    }

    pub fn delete_group(&self, id: GroupId) -> Result<()> {
        self.run("DELETE FROM groups WHERE id = ?1", [id.0])
    }
}
