//! `mcpdesk doctor`

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use tr::tr;

use super::list::{List, style_of, to_json};
use super::reply::Line;
use super::{Context, Failure, Reply};
use crate::card::presets::CATALOG;
use crate::desk::{Diagnosis, Finding};

pub fn run(List { scope }: List, context: &Context) -> Result<Reply, Failure> {
    let diagnosis = context.desk.diagnose(&context.project, scope)?;
    let json = || {
        let finding = |finding: &Finding| json!({ "kind": finding.trouble.word(), "subject": finding.subject.to_string(), "detail": finding.trouble.to_string(), "remedy": finding.remedy });
        json!({
            "project": context.project.to_string_lossy(),
            "ok": diagnosis.problems() == 0,
            "servers": diagnosis.inventory.servers.iter().map(to_json).collect::<Value>(),
            "findings": diagnosis.findings.iter().map(finding).collect::<Value>(),
            "notes": diagnosis.gaps.iter().map(ToString::to_string).collect::<Value>(),
        })
    };
    Ok(context.reply(|| report(&diagnosis), json).finding_if(diagnosis.problems() > 0))
}

fn report(diagnosis: &Diagnosis) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut item = |style, mark, text: String, remedy: Option<String>| {
        lines.push(Line::default().with(style, mark).with(Style::new(), &text));
        lines.extend(remedy.map(|remedy| format!("       -> {remedy}").into()));
    };
    let servers = &diagnosis.inventory.servers;
    // One that only looks usable has its line among the findings.
    for server in
        servers.iter().filter(|server| !server.state.is_usable() || diagnosis.troubles_of(server).next().is_none())
    {
        let text = format!(" {} ({}): {}. {}", server.name, server.scope_word(), server.state.word(), server.state);
        item(style_of(&server.state), if server.state.is_usable() { "OK  " } else { "NEED" }, text, server.remedy());
    }
    for Finding { subject, trouble, remedy } in &diagnosis.findings {
        item(AnsiColor::Red.on_default(), "FIX ", format!(" {subject}: {}. {trouble}", trouble.word()), remedy.clone());
    }
    for gap in &diagnosis.gaps {
        item(AnsiColor::Yellow.on_default(), "NOTE", format!(" {gap}"), None);
    }
    let presets = CATALOG.servers.iter().filter(|preset| servers.iter().any(|server| server.name == preset.code));
    lines.extend(super::preset::needs(presets).into_iter().map(Line::from));
    let verdict = match diagnosis.problems() {
        0 => tr!("Nothing is missing. No server was started or contacted."),
        problems => tr!("{n} problem needs attention." | "{n} problems need attention." % problems),
    };
    lines.push(format!("{}{verdict}", if lines.is_empty() { "" } else { "\n" }).into());
    lines
}
