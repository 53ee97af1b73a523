//! `mcpdesk list` and `mcpdesk get`

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::reply::{Exit, Line};
use super::table::styled_table;
use super::{Context, Failure, Reply};
use crate::card::{Draft, Field, LimitsDraft, Scope, Word, one_of};
use crate::company::cards::FindCard;
use crate::desk::piagent::{Inventory, Location, Origin, Precedence, Server, State};
use crate::wording::piagent::server_remarks;
use crate::wording::text::each;
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct List {
    #[arg(long, value_parser = one_of::<Scope>(), help = tr!("Only this scope's file"))]
    pub scope: Option<Scope>,
}

// A doc comment here would replace the help of each command that takes it.
#[derive(Args)]
pub struct Named {
    #[arg(help = tr!("The server's name"))]
    pub code: String,
    #[arg(long, value_parser = one_of::<Location>(), help = tr!("Which scope's, when several have the name"))]
    pub scope: Option<Location>,
}

pub fn style_of(state: &State) -> Style {
    match state {
        State::Disabled => Style::new().dimmed(),
        State::Ready | State::Oauth => AnsiColor::Green.on_default(),
        State::Rejected => AnsiColor::Red.on_default(),
        _ => AnsiColor::Yellow.on_default(),
    }
}

/// With piagent's keys, and some of our own.
pub fn to_json(server: &Server) -> Value {
    json!({
        "name": server.name,
        "scope": server.location().word(),
        "state": server.state.word(),
        "detail": server.state.localized(),
        "remedy": server.remedy(),
        "origin": if let Origin::Imported(kind) = server.origin { format!("import:{kind}") } else { server.location().word().to_owned() },
        "foreign": server.card().is_none(),
        "wins": !matches!(server.precedence, Precedence::OverriddenBy(_)),
        "requiresApproval": server.needs_approval,
        "file": server.file.as_ref().map(|file| file.to_string_lossy()),
        "transport": server.transport.word(),
        "target": server.target,
        "guarded": server.guarded,
        "entry": server.masked_entry(),
    })
}

impl List {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let inventory = context.desk.inventory(&context.project)?;
        let servers: Vec<_> =
            inventory.servers.iter().filter(|server| self.scope.is_none() || server.scope == self.scope).collect();
        let json = || json!({ "project": context.project.to_string_lossy(), "servers": servers.iter().copied().map(to_json).collect::<Value>() });
        let reply =
            context.reply(|| table(&servers), json).warn(each(&inventory.layers.unreadable, current_language()));
        if !inventory.blocks_all_calls() {
            return Ok(reply);
        }
        Ok(reply
            .exit(Exit::Finding)
            .warn([tr!("piagent blocks every call with this configuration. Run: mcpdesk doctor")]))
    }
}

fn table(servers: &[&Server]) -> Vec<Line> {
    const STATE_COLUMN: usize = 4;
    if servers.is_empty() {
        return vec![tr!("There are no MCP servers here. Start with: mcpdesk --preset core").into()];
    }
    let header = [tr!("NAME"), tr!("SCOPE"), tr!("TRANSPORT"), tr!("TARGET"), tr!("STATE"), String::new()];
    let style = |row: usize, column| if column == STATE_COLUMN { style_of(&servers[row].state) } else { Style::new() };
    let mut lines = styled_table(header, servers.iter().map(|server| to_row(server)), style);
    let waiting = servers.iter().filter(|server| !server.state.is_usable()).count();
    if waiting > 0 {
        lines.push(Line::default());
        lines.push(
            tr!("{n} server is not usable yet. Run: mcpdesk doctor"
                | "{n} servers are not usable yet. Run: mcpdesk doctor" % waiting)
            .into(),
        );
    }
    lines
}

fn to_row(server: &Server) -> [String; 6] {
    const LONGEST_TARGET: usize = 60;
    let target = match server.target.char_indices().nth(LONGEST_TARGET) {
        Some((end, _)) => format!("{}…", &server.target[..end]),
        None => server.target.clone(),
    };
    let remarks = server_remarks(server, |scope| scope.word().to_owned(), current_language()).join(", ");
    let remarks = if remarks.is_empty() { remarks } else { format!("({remarks})") };
    [
        server.name.clone(),
        server.location().word().to_owned(),
        server.transport.word().to_owned(),
        target,
        server.state.word().to_owned(),
        remarks,
    ]
}

impl Named {
    /// Shows each of that name. In JSON, the one that wins, with the rest under `others`.
    pub fn get(self, context: &Context) -> Result<Reply, Failure> {
        let inventory = context.desk.inventory(&context.project)?;
        let found = inventory.called(&self.code, self.scope)?;
        let find_card = |server: &&Server| {
            context.request(&FindCard { code: server.name.clone(), project: context.project.clone() }).ok()
        };
        let card = found
            .iter()
            .find(|server| server.card().is_some())
            .and_then(find_card)
            .map(|stored| Draft::from(&stored.card));
        let lines = || {
            let mut lines: Vec<_> = found.iter().flat_map(|server| detail(server, &inventory)).collect();
            if let Some(card) = &card {
                lines.extend(card_lines(card));
            }
            lines
        };
        let json = || {
            let mut all: Vec<_> = found.iter().copied().map(to_json).collect();
            let mut winner = all.pop().unwrap_or_default();
            winner["others"] = all.into();
            winner["card"] = card.as_ref().map(card_json).into();
            winner
        };
        Ok(context.reply(lines, json))
    }
}

fn card_lines(card: &Draft) -> Vec<Line> {
    let mut lines = vec![tr!("Card").into()];
    for (field, value) in card.fields() {
        if SHOWN_OF_CARD.contains(&field) && !value.is_empty() {
            lines.push(format!("  {}: {}", field.localized(), value.localized()).into());
        }
    }
    lines
}

fn card_json(card: &Draft) -> Value {
    let LimitsDraft { allowed_tools, approval, timeout, all_users, rows, awaits_users: _ } = &card.limits;
    json!({
        "name": card.name, "active": card.active, "allow": allowed_tools, "approval": approval, "timeout": timeout.parse::<u32>().ok(),
        "order": card.order.parse::<i32>().ok(), "note": card.note, "all_users": all_users, "rows": rows,
    })
}

/// The entry shows the connection, masked.
const SHOWN_OF_CARD: [Field; 10] = [
    Field::Name,
    Field::Active,
    Field::AllowedTools,
    Field::Approval,
    Field::Timeout,
    Field::Order,
    Field::Note,
    Field::Project,
    Field::AllUsers,
    Field::Rows,
];

fn detail(server: &Server, inventory: &Inventory) -> Vec<Line> {
    let line = |key: &str, value: &dyn Display| Line::from(format!("  {key}: {value}"));
    let mut lines =
        vec![Line::default().with(Style::new().bold(), &server.name), line("scope", &server.location().word())];
    if let Some(file) = &server.file {
        lines.push(line("file", &file.display()));
    }
    let remarks = server_remarks(server, |scope| scope.word().to_owned(), current_language());
    if !remarks.is_empty() {
        lines.push(line("origin", &remarks.join(", ")));
    }
    lines.push(line("transport", &server.transport.word()));
    for (key, value) in server.masked_entry().as_object().into_iter().flatten() {
        lines.push(match value {
            Value::String(text) => line(key, text),
            other => line(key, other),
        });
    }
    let state = line("state", &"").with(style_of(&server.state), server.state.word());
    lines.push(state.with(Style::new(), &format!(" ({})", server.state.localized())));
    if let Some(remedy) = server.remedy() {
        lines.push(line("next", &remedy));
    }
    if let Some((approval, digest)) = inventory.approval(server) {
        lines.push(line("approval", &format!("{} ({digest})", approval.word())));
    }
    lines
}
