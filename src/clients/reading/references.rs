//! Each assistant's way of writing a reference, turned into ours.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{EntryReader, Remark};
use crate::card::credentials::{embedded, is_credential_name};
use crate::card::text::pattern;
use crate::card::{Part, Template, VariableName};
use crate::clients::Dialect;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
          \$\{(?:env:)?(?<name>[A-Za-z_]\w*)(?::-(?<default>(?u:[^{}]*)))?\}
        | \$\{(?:input|config|command|user_config|secrets?)[:.](?<prompt>(?u:[^{}]+))\}
        | (?<slash>\$\{/\})
        | \$env:(?<shell>[A-Za-z_]\w*)
        | \{env:(?<short>[A-Za-z_]\w*)\}
        | \{file:(?<file>(?u:[^{}]+))\}
        | \$(?<bare>[A-Za-z_]\w*)",
    )
});

/// What a README puts where the reader's own key goes.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^<[^<>]+>$|^\.\.\.$|(?:^|[^a-z])your[^a-z]|xxxx"));

impl EntryReader<'_> {
    /// The value of a variable or a header.
    pub(super) fn value(&mut self, place: &str, text: &str) -> Template {
        let is_command = self.has_adapter() && text.starts_with('!') && !text.starts_with("!!");
        let is_placeholder = is_credential_name(place) && PLACEHOLDER.is_match(text) && !text.contains('$');
        if is_command || is_placeholder || text.trim().contains(|c: char| c.is_control() && c != '\t') {
            return Template(vec![self.variable_for(place, &format!("MCPDESK_{}__{place}", self.origin.name))]);
        }
        let text = text.strip_prefix('!').filter(|_| self.has_adapter()).unwrap_or(text);
        // Outside a known file, only a value that is nothing but `$NAME` is surely meant as one.
        let is_whole = text.strip_prefix('$').is_some_and(|name| VariableName::spelt_from(name).as_str() == name);
        let expands_bare = self.is(&Dialect::PI) || (self.origin.dialect.is_none() && is_whole);
        self.translate(text.trim(), expands_bare, &[])
    }

    /// A command, an argument, a folder or an address. The server itself expands the variables in `own`, as mcp-remote does.
    pub(super) fn word(&mut self, text: &str, own: &[String]) -> Template {
        match text.strip_prefix("~/").filter(|_| self.has_adapter()) {
            Some(rest) => self.translate(&format!("${{userHome}}/{rest}"), false, own),
            None => self.translate(text, false, own),
        }
    }

    fn variable_for(&mut self, place: &str, name: &str) -> Part {
        let name = VariableName::spelt_from(name);
        self.remarks.push(Remark::Variable { place: place.to_owned(), name: name.clone() });
        Part::Variable { name, default: None }
    }

    fn translate(&mut self, text: &str, expands_bare: bool, own: &[String]) -> Template {
        let expands_bare = expands_bare || self.is(&Dialect::GEMINI);
        let (mut parts, mut kept_from) = (Vec::new(), 0);
        let expands = !self.is(&Dialect::CODEX);
        for found in REFERENCE.captures_iter(text).filter(|_| expands) {
            let Some(part) = self.part(&found, expands_bare, own) else { continue };
            parts.extend([Part::Text(text[kept_from..found.get_match().start()].to_owned()), part]);
            kept_from = found.get_match().end();
        }
        parts.push(Part::Text(text[kept_from..].to_owned()));
        parts.into_iter().collect()
    }

    /// `None` leaves the text as it is.
    fn part(&mut self, found: &Captures<'_>, expands_bare: bool, own: &[String]) -> Option<Part> {
        let group = |name| found.name(name).map(|group| group.as_str());
        if let Some(prompt) = group("prompt") {
            return Some(self.variable_for(&found[0], prompt));
        }
        if let Some(file) = group("file") {
            let name = format!("MCPDESK_{}__{}", self.origin.name, file.rsplit(['/', '\\']).next().unwrap_or(file));
            return self.is(&Dialect::OPENCODE).then(|| self.variable_for(&found[0], &name));
        }
        let name = group("name").or(group("shell")).or(group("short")).or(group("bare").filter(|_| expands_bare));
        let workspace = self.origin.workspace;
        Some(match name.or(group("slash"))? {
            "${/}" | "pathSeparator" => Part::Text(std::path::MAIN_SEPARATOR.into()),
            "userHome" => Part::Text(self.origin.home.display().to_string()),
            "workspaceFolderBasename" => Part::Text(workspace.file_name()?.display().to_string()),
            "workspaceFolder" | "workspaceRoot" => {
                let remark = Remark::Workspace(workspace.display().to_string());
                if !self.remarks.contains(&remark) {
                    self.remarks.push(remark);
                }
                Part::Text(workspace.display().to_string())
            }
            name if own.iter().any(|own| own == name) && !found[0].contains("env:") => return None,
            name => match group("default") {
                // A card holds no secret, not even as a default.
                Some(default) if !default.is_empty() && (is_credential_name(name) || !embedded(default).is_empty()) => {
                    self.variable_for(name, name)
                }
                default => Part::Variable { name: VariableName::parse(name)?, default: default.map(str::to_owned) },
            },
        })
    }
}
