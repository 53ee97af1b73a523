//! `mcpdesk user get` and `mcpdesk group get`

use serde_json::{Value, json};
use tr::tr;

use super::reply::Line;
use super::table::table;
use super::{Context, Failure, Reply, history, log, token};
use crate::access::Reason;
use crate::card::text::join;
use crate::card::{Field, FieldValue, Name, Who, Word};
use crate::company::calls::{CallFilter, ListCalls};
use crate::company::groups::FindGroup;
use crate::company::history::{Event, ListHistory};
use crate::company::profile::{ListAccessOf, ListFilesOf, ListTokensOf, ServerAccess, UserFile};
use crate::company::users::FindUser;
use crate::store::{HistoryScope, LoggedCall, SubjectKind, Token};
use crate::wording::access::every_tool;
use crate::wording::text::{each, list};
use crate::wording::{Localized, current_language};

/// Of the calls, and of the changes.
const NEWEST: usize = 10;

pub fn of_user(name: Name, context: &Context) -> Result<Reply, Failure> {
    let stored = context.request(&FindUser { name })?;
    let user = stored.user;
    let profile =
        Profile::read(Who::user(user.name.clone()), HistoryScope::Of(SubjectKind::User, stored.id.0), context)?;
    let fields = [
        (Field::Login.localized(), user.name.to_string()),
        (Field::FullName.localized(), user.full_name.clone()),
        (Field::Active.localized(), user.active.localized()),
        (Field::Groups.localized(), join(&user.groups, ", ")),
    ];
    Ok(context.reply(|| profile.to_lines(&fields), || profile.to_json("user", json!(user))))
}

pub fn of_group(name: Name, context: &Context) -> Result<Reply, Failure> {
    let group = context.request(&FindGroup { name })?;
    let profile =
        Profile::read(Who::group(group.name.clone()), HistoryScope::Of(SubjectKind::Group, group.id.0), context)?;
    let fields = [(Field::GroupName.localized(), group.name.to_string()), (tr!("Members"), join(&group.members, ", "))];
    let json = || profile.to_json("group", json!({ "name": group.name, "members": group.members }));
    Ok(context.reply(|| profile.to_lines(&fields), json))
}

struct Profile {
    servers: Vec<ServerAccess>,
    tokens: Vec<Token>,
    files: Vec<UserFile>,
    calls: Vec<LoggedCall>,
    history: Vec<Event>,
}

impl Profile {
    fn read(who: Who, history: HistoryScope, context: &Context) -> Result<Self, Failure> {
        let filter = CallFilter { who: Some(who.clone()), ..CallFilter::default() };
        Ok(Self {
            servers: context.request(&ListAccessOf(who.clone()))?,
            tokens: context.request(&ListTokensOf(who.clone()))?,
            files: context.request(&ListFilesOf(who))?,
            calls: context.request(&ListCalls { filter, rows: 0..NEWEST })?.rows,
            history: context.request(&ListHistory::newest(history, NEWEST))?.rows,
        })
    }

    fn to_lines(&self, fields: &[(String, String)]) -> Vec<Line> {
        let server = |ServerAccess { code, extent, tools, reasons, .. }: &ServerAccess| {
            let tools = tools.as_ref().map(|tools| every_tool(tools, current_language())).unwrap_or_default();
            [code.to_string(), extent.localized(), tools, list(reasons, " ", current_language())]
        };
        let file = |file: &UserFile| {
            let route = FieldValue::Routing(file.routing.clone()).localized();
            [file.user.to_string(), file.path.display().to_string(), file.client.product_name().to_owned(), route]
        };
        let servers =
            table([tr!("SERVER"), tr!("ACCESS"), tr!("TOOLS"), tr!("REASON")], self.servers.iter().map(server));
        let files = table([tr!("USER"), tr!("FILE"), tr!("ASSISTANT"), tr!("ROUTE")], self.files.iter().map(file));
        let changes = self.history.iter().flat_map(history::to_lines).map(Line::from).collect();
        let mut lines: Vec<_> = fields.iter().map(|(label, value)| Line::from(format!("{label}: {value}"))).collect();
        for (title, is_empty, section) in [
            (tr!("Servers"), self.servers.is_empty(), servers),
            (tr!("Tokens"), self.tokens.is_empty(), token::to_table(&self.tokens)),
            (tr!("Files"), self.files.is_empty(), files),
            (tr!("The last {} calls", NEWEST), self.calls.is_empty(), log::to_table(&self.calls)),
            (tr!("The last {} changes", NEWEST), self.history.is_empty(), changes),
        ] {
            lines.push(format!("\n{title}").into());
            lines.extend(if is_empty { vec![tr!("(empty)").into()] } else { section });
        }
        lines
    }

    fn to_json(&self, kind: &str, own: Value) -> Value {
        let server = |ServerAccess { code, tools, reasons, .. }: &ServerAccess| {
            json!({
                "name": code, "allowed": tools.is_some(), "tools": tools,
                "reasons": each(reasons, current_language()), "rules": reasons.iter().map(Reason::word).collect::<Value>(),
            })
        };
        let file = |file: &UserFile| json!({ "user": file.user, "path": file.path.to_string_lossy(), "client": file.client.word(), "scope": file.scope.word() });
        json!({
            kind: own,
            "servers": self.servers.iter().map(server).collect::<Value>(),
            "tokens": self.tokens.iter().map(token::to_json).collect::<Value>(),
            "files": self.files.iter().map(file).collect::<Value>(),
            "calls": self.calls.iter().map(log::to_json).collect::<Value>(),
            "history": self.history.iter().map(history::to_json).collect::<Value>(),
        })
    }
}
