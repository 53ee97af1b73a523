//! `mcpdesk list` and `mcpdesk get`

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::reply::Line;
use super::table::columns;
use super::{Context, Failure, Reply};
use crate::card::{Draft, Field, Scope, Word};
use crate::clients::State;
use crate::desk::{At, Inventory, Origin, Precedence, Server};

#[derive(Args)]
pub struct List {
    #[arg(long, help = tr!("Only this scope's file"))]
    pub scope: Option<Scope>,
}

// A doc comment here would replace the help of each command that takes it.

#[derive(Args)]
pub struct Named {
    #[arg(help = tr!("The server's name"))]
    pub code: String,
    #[arg(long, help = tr!("Which scope's, when several have the name"))]
    pub scope: Option<At>,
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
        "scope": server.scope_word(),
        "state": server.state.word(),
        "detail": server.state.to_string(),
        "remedy": server.remedy(),
        "origin": if let Origin::Imported(kind) = server.origin { format!("import:{kind}") } else { server.scope_word().to_owned() },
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
            context.reply(|| table(&servers), json).warn(inventory.layers.unreadable.iter().map(ToString::to_string));
        let blocked = inventory
            .blocks_all_calls()
            .then(|| tr!("piagent blocks every call with this configuration. Run: mcpdesk doctor"));
        // The process is about to end, and freeing a thousand entries one by one would only delay that.
        std::mem::forget(inventory);
        Ok(reply.finding_if(blocked.is_some()).warn(blocked))
    }
}

fn table(servers: &[&Server]) -> Vec<Line> {
    const LONGEST_TARGET: usize = 60;
    if servers.is_empty() {
        return vec![tr!("There are no MCP servers here. Start with: mcpdesk --preset core").into()];
    }
    let header = [tr!("NAME"), tr!("SCOPE"), tr!("TRANSPORT"), tr!("TARGET"), tr!("STATE"), String::new()];
    let foreign = format!("({})", tr!("foreign"));
    let rows = servers.iter().map(|server| {
        let cut = Some(&server.target)
            .filter(|target| target.len() > LONGEST_TARGET)
            .and_then(|target| target.char_indices().nth(LONGEST_TARGET))
            .map(|(end, _)| format!("{}…", &server.target[..end]));
        let remarks = match (server.origin, server.precedence) {
            (Origin::Card(_), Precedence::Alone) => "".into(),
            (Origin::Foreign, Precedence::Alone) => foreign.as_str().into(),
            _ => Cow::from(format!("({})", server.remarks().join(", "))),
        };
        let [name, scope, transport, target, state] =
            [&server.name, server.scope_word(), server.transport.word(), &server.target, server.state.word()]
                .map(Cow::from);
        [name, scope, transport, cut.map_or(target, Cow::from), state, remarks]
    });
    let mut lines =
        columns(&header, rows, |row, column| if column == 4 { style_of(&servers[row].state) } else { Style::new() });
    let waiting = servers.iter().filter(|server| !server.state.is_usable()).count();
    lines.extend((waiting > 0).then(|| {
        format!(
            "\n{}",
            tr!("{n} server is not usable yet. Run: mcpdesk doctor"
                | "{n} servers are not usable yet. Run: mcpdesk doctor" % waiting)
        )
        .into()
    }));
    lines
}

impl Named {
    /// Shows each of that name. In JSON, the one that wins, with the rest under `others`.
    pub fn get(self, context: &Context) -> Result<Reply, Failure> {
        let inventory = context.desk.inventory(&context.project)?;
        let found = inventory.called(&self.code, self.scope)?;
        let card = found
            .iter()
            .find(|server| server.card().is_some())
            .and_then(|server| context.desk.card(&server.name, &context.project).ok());
        let card = card.map(|stored| Draft::from(&stored.card));
        let lines = || {
            let fields = card
                .iter()
                .flat_map(Draft::fields)
                .filter(|(field, value)| !value.is_empty() && SHOWN_OF_CARD.contains(field));
            let fields: Vec<_> = fields.map(|(field, value)| format!("  {}: {value}", field.label()).into()).collect();
            let card = (!fields.is_empty()).then(|| tr!("Card").into()).into_iter().chain(fields);
            found.iter().flat_map(|server| detail(server, &inventory)).chain(card).collect::<Vec<Line>>()
        };
        let json = || {
            let mut all: Vec<_> = found.iter().copied().map(to_json).collect();
            let mut winner = all.pop().unwrap_or_default();
            winner["others"] = all.into();
            winner["card"] = json!(card.as_ref().map(|card| json!({
                "name": card.name, "active": card.active, "allow": card.allowed_tools, "approval": card.approval, "timeout": card.timeout.parse::<u32>().ok(),
                "order": card.order.parse::<i32>().ok(), "note": card.note, "all_users": card.all_users, "rows": card.rows,
            })));
            winner
        };
        Ok(context.reply(lines, json))
    }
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
    let plain = |(key, value): (&str, String)| Line::from(format!("  {key}: {value}"));
    let entry = server.masked_entry();
    let mut lines =
        vec![Line::default().with(Style::new().bold(), &server.name), plain(("scope", server.scope_word().to_owned()))];
    lines.extend(server.file.iter().map(|file| plain(("file", file.display().to_string()))));
    lines.extend(Some(server.remarks().join(", ")).filter(|text| !text.is_empty()).map(|text| plain(("origin", text))));
    lines.push(plain(("transport", server.transport.word().to_owned())));
    lines.extend(
        entry
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| plain((key, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))),
    );
    lines.push(
        Line::from("  state: ".to_owned())
            .with(style_of(&server.state), server.state.word())
            .with(Style::new(), &format!(" ({})", server.state)),
    );
    lines.extend(server.remedy().map(|remedy| plain(("next", remedy))));
    lines.extend(
        inventory
            .approval(server)
            .map(|(standing, digest)| plain(("approval", format!("{} ({digest})", standing.word())))),
    );
    lines
}
