//! `mcpdesk doctor`

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use tr::tr;

use super::list::{List, style_of, to_json};
use super::reply::Line;
use super::{Context, Failure, Reply};
use crate::card::Word;
use crate::card::presets::PRESETS;
use crate::desk::doctor::{Diagnosis, Gap, Trouble};
use crate::desk::finding::Finding;
use crate::wording::desk::remedy;
use crate::wording::{Localized, current_language};

pub fn run(List { scope }: List, context: &Context) -> Result<Reply, Failure> {
    let diagnosis = context.desk.diagnose(&context.project, scope)?;
    let json = || {
        json!({
            "project": context.project.to_string_lossy(),
            "ok": diagnosis.problems() == 0,
            "servers": diagnosis.inventory.servers.iter().map(to_json).collect::<Value>(),
            "findings": diagnosis.findings.iter().map(finding_json).collect::<Value>(),
            "notes": diagnosis.gaps.iter().map(Gap::localized).collect::<Value>(),
        })
    };
    Ok(context.reply(|| report(&diagnosis), json).finding_if(diagnosis.problems() > 0))
}

fn finding_json(finding: &Finding<Trouble>) -> Value {
    json!({
        "kind": finding.trouble.word(),
        "subject": finding.subject.to_string(),
        "detail": finding.trouble.localized(),
        "remedy": remedy(finding, current_language()),
    })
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
        let text = format!(
            " {} ({}): {}. {}",
            server.name,
            server.location().word(),
            server.state.word(),
            server.state.localized()
        );
        item(style_of(&server.state), if server.state.is_usable() { "OK  " } else { "NEED" }, text, server.remedy());
    }
    for finding in &diagnosis.findings {
        let text = format!(" {}: {}. {}", finding.subject, finding.trouble.word(), finding.trouble.localized());
        item(AnsiColor::Red.on_default(), "FIX ", text, remedy(finding, current_language()));
    }
    for gap in &diagnosis.gaps {
        item(AnsiColor::Yellow.on_default(), "NOTE", format!(" {}", gap.localized()), None);
    }
    let presets = PRESETS.servers.iter().filter(|preset| servers.iter().any(|server| server.name == preset.code));
    lines.extend(super::preset::needs(presets).into_iter().map(Line::from));
    let verdict = match diagnosis.problems() {
        0 => tr!("Nothing is missing. No server was started or contacted."),
        problems => tr!("{n} problem needs attention." | "{n} problems need attention." % problems),
    };
    lines.push(format!("{}{verdict}", if lines.is_empty() { "" } else { "\n" }).into());
    lines
}
