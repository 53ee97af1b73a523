//! What one user or group has: servers and tools, tokens and files.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::groups::find_group_name;
use super::users::find_user;
use super::{Company, Request, Result};
use crate::access::{Extent, Reason, ToolSet, extent, tools_within};
use crate::card::{CardId, Client, Code, Effect, Name, Routing, Scope, User, Who, WhoKind};
use crate::store::{Audience, StoredUser, Token, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerAccess {
    pub card: CardId,
    pub code: Code,
    pub title: String,
    pub extent: Extent,
    /// `None` with [`Extent::Nothing`].
    pub tools: Option<ToolSet>,
    pub reasons: Vec<Reason>,
}

/// Each server that they get, and each that an Exclude row keeps from them. For a group, as someone in it alone.
#[derive(Serialize, Deserialize)]
pub struct ListAccessOf(pub Who);

impl Request for ListAccessOf {
    type Reply = Vec<ServerAccess>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let tx = company.store.read()?;
        let user = match self.0.kind {
            WhoKind::User => find_user(&tx, &self.0.name)?.user,
            WhoKind::Group => User::member_of(find_group_name(&tx, &self.0.name)?),
        };
        let (setting, mut servers) = (tx.tool_use()?, Vec::new());
        for stored in tx.cards()? {
            let (extent, reasons) = extent(&stored.card, stored.pins(), &user, None, setting);
            let is_exclusion = |reason: &Reason| matches!(reason, Reason::Row(row) if row.effect == Effect::Exclude);
            let tools = match stored.grant(Some(&user), setting) {
                Ok(grant) => tools_within(&grant.limits, &tx.tools(stored.id)?.unwrap_or_default()),
                Err(_) if reasons.iter().any(is_exclusion) => None,
                Err(_) => continue,
            };
            let (code, title) = (stored.card.code.clone(), stored.card.title().to_owned());
            servers.push(ServerAccess { card: stored.id, code, title, extent, tools, reasons });
        }
        Ok(servers)
    }
}

/// The user's, or those of the group's members.
#[derive(Serialize, Deserialize)]
pub struct ListTokensOf(pub Who);

impl Request for ListTokensOf {
    type Reply = Vec<Token>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let tx = company.store.read()?;
        let mut tokens = Vec::new();
        for stored in users_under(&tx, &self.0)? {
            tokens.extend(tx.tokens_of(stored.id)?);
        }
        Ok(tokens)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserFile {
    pub user: Name,
    pub path: PathBuf,
    pub client: Client,
    pub scope: Scope,
    pub routing: Routing,
}

/// The files that are kept up to date for the user, or for the group's members.
#[derive(Serialize, Deserialize)]
pub struct ListFilesOf(pub Who);

impl Request for ListFilesOf {
    type Reply = Vec<UserFile>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let tx = company.store.read()?;
        let users: HashMap<_, _> =
            users_under(&tx, &self.0)?.into_iter().map(|stored| (stored.id, stored.user.name)).collect();
        let mut files = Vec::new();
        for (_, target) in tx.targets()? {
            let user = match &target.audience {
                Audience::User(id) => users.get(id),
                Audience::Login(login) => users.values().find(|name| *name == login),
                Audience::Anyone | Audience::Nobody => None,
            };
            if let Some(user) = user.cloned() {
                let (path, client, scope, routing) = (target.path, target.client, target.scope, target.routing);
                files.push(UserFile { user, path, client, scope, routing });
            }
        }
        Ok(files)
    }
}

/// The user, or the members of the group.
pub(super) fn users_under(tx: &Tx<'_>, who: &Who) -> Result<Vec<StoredUser>> {
    match who.kind {
        WhoKind::User => Ok(vec![find_user(tx, &who.name)?]),
        WhoKind::Group => Ok(tx.members_of(&find_group_name(tx, &who.name)?)?),
    }
}
