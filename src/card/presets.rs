//! Ready-made cards, and the named groups of them that piagent has too. The data is in `presets.json`.
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Code, Draft, Transport};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Presets {
    pub presets: Vec<Preset>,
    pub servers: Vec<PresetServer>,
}

#[derive(Deserialize)]
pub struct Preset {
    pub name: &'static str,
    pub servers: Vec<&'static str>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PresetServer {
    pub code: &'static str,
    address: &'static str,
    /// With its arguments.
    command: &'static str,
    parameters: Vec<&'static str>,
    /// Variables that may be unset.
    optional: Vec<&'static str>,
    pub experimental: bool,
    pub about: Translations,
    pub needs: Translations,
}

#[derive(Debug, Default, Deserialize)]
pub struct Translations {
    pub en: &'static str,
    pub tr: &'static str,
}

#[expect(clippy::expect_used, reason = "the data is part of the program, and the tests read it")]
pub static PRESETS: LazyLock<Presets> =
    LazyLock::new(|| serde_json::from_str(include_str!("presets.json")).expect("the presets are valid"));

impl Presets {
    pub fn server(&self, code: &str) -> Option<&PresetServer> {
        self.servers
            .iter()
            .find(|server| server.code.len() == code.len() && Code::key_of(server.code) == Code::key_of(code))
    }

    /// The servers of a preset, or the one server of that name.
    pub fn resolve(&self, name: &str) -> Option<Vec<&PresetServer>> {
        match self.presets.iter().find(|preset| preset.name == name) {
            Some(preset) => preset.servers.iter().map(|code| self.server(code)).collect(),
            None => self.server(name).map(|server| vec![server]),
        }
    }

    /// Goes by the server's name, as piagent does.
    pub fn is_optional(&self, server: &str, variable: &str) -> bool {
        self.server(server).is_some_and(|server| server.optional.contains(&variable))
    }
}

impl PresetServer {
    /// The card with this server's connection. Its limits and users stay, so that resetting it gives nobody more.
    pub fn onto(&self, card: Draft) -> Draft {
        let (command, arguments) = self.command.split_once(' ').unwrap_or((self.command, ""));
        Draft {
            code: self.code.to_owned(),
            transport: Transport::chosen(!self.address.is_empty(), false),
            address: self.address.to_owned(),
            key: String::new(),
            command: command.to_owned(),
            arguments: arguments.to_owned(),
            parameters: self.parameters.join("\n"),
            ..card
        }
    }
}
