//! `mcpdesk --preset` and `mcpdesk --list`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::files::changed;
use super::reply::Line;
use super::table::table;
use super::{Context, Failure, Reply};
use crate::card::presets::{PRESETS, PresetServer};
use crate::card::text::join;
use crate::card::{Scope, one_of};
use crate::desk::Destination;
use crate::desk::presets::PresetReport;
use crate::wording::card::prerequisites;
use crate::wording::{Localized, current_language};

#[derive(Args)]
#[command(next_help_heading = tr!("Presets"))]
pub struct Preset {
    #[arg(long, value_name = "NAME", help = tr!("Add a group of ready-made servers, or one of them"))]
    preset: Option<String>,
    #[arg(long, requires = "preset", value_parser = one_of::<Scope>(), help = tr!("The file to put them in; global unless given"))]
    scope: Option<Scope>,
    #[arg(long, value_name = "FILE", requires = "preset", help = tr!("Write here instead of the scope's own place"))]
    config: Option<PathBuf>,
    #[arg(long, requires = "preset", help = tr!("Also reset the connection of each server that the preset owns"))]
    replace: bool,
    #[arg(long, conflicts_with = "preset", help = tr!("Show the presets and their servers"))]
    list: bool,
}

impl Preset {
    pub fn is_given(&self) -> bool {
        self.preset.is_some() || self.list
    }

    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Some(name) = &self.preset else { return Ok(context.reply(catalog, catalog_json)) };
        let into = Destination {
            scope: self.scope.unwrap_or_default(),
            project: context.project.clone(),
            out: self.config,
            replace: self.replace,
        };
        let outcome = context.desk.apply_presets(&[name], Some(&into), self.replace, context.mode)?;
        let PresetReport { added, kept, replaced } = &outcome.value;
        let codes = |servers: &[&PresetServer]| servers.iter().map(|server| server.code).collect::<Value>();
        let fields = json!({ "preset": name, "added": codes(added), "kept": codes(kept), "replaced": codes(replaced) });
        let summary =
            join([outcome.value.localized()].into_iter().chain(needs(added.iter().chain(replaced).copied())), "\n");
        Ok(changed(context, &outcome, summary, fields))
    }
}

pub fn needs<'a>(servers: impl Iterator<Item = &'a PresetServer>) -> Vec<String> {
    let mut lines: Vec<_> =
        servers.map(|server| format!("  {}: {}", server.code, prerequisites(server, current_language()))).collect();
    if !lines.is_empty() {
        lines.insert(0, tr!("Before they can connect, these need:"));
    }
    lines
}

fn catalog() -> Vec<Line> {
    let mut lines = table(
        [tr!("PRESET"), tr!("SERVERS")],
        PRESETS.presets.iter().map(|preset| [preset.name.to_owned(), preset.servers.join(", ")]),
    );
    lines.extend(PRESETS.servers.iter().map(|server| {
        format!("\n{}: {}\n  {}", server.code, server.about.localized(), prerequisites(server, current_language()))
            .into()
    }));
    lines
}

/// In piagent's form.
fn catalog_json() -> Value {
    let server = |server: &PresetServer| {
        let maturity = if server.experimental { "experimental" } else { "stable" };
        (
            server.code,
            json!({ "description": server.about.localized(), "maturity": maturity, "requires": [server.needs.localized()] }),
        )
    };
    json!({
        "presets": PRESETS.presets.iter().map(|preset| (preset.name, preset.servers.clone())).collect::<Value>(),
        "servers": PRESETS.servers.iter().map(server).collect::<Value>(),
    })
}
