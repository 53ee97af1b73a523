//! `mcpdesk export`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{changed, describe, dry_run_notice, with_files};
use super::{Context, Failure, Reply};
use crate::card::{Name, Scope};
use crate::desk::{Cards, ExportRequest, Mode, Routing};

#[derive(Args)]
pub struct Export {
    #[arg(value_name = "CODE", help = tr!("Only these cards; by default all, now and later"))]
    codes: Vec<String>,
    #[arg(long, default_value = "project", help = tr!("The file to write"))]
    scope: Scope,
    #[arg(long, value_name = "NAME", value_parser = Name::login, help = tr!("Whose file it is. Without it, a personal file is yours, and a repository's holds only cards open to all"))]
    user: Option<Name>,
    #[arg(long, value_name = "PATH", help = tr!("Write here instead of the scope's own place"))]
    out: Option<PathBuf>,
    #[arg(long, help = tr!("For a machine without mcpdesk: use no guard, and leave out the cards that need one"))]
    direct: bool,
    #[arg(long, help = tr!("Write nothing; exit with 1 unless the file is up to date"))]
    check: bool,
    #[arg(long, help = tr!("Overwrite hand edits of mcpdesk's own entries"))]
    force: bool,
    #[arg(long, conflicts_with_all = ["codes", "user", "direct", "check", "force"], help = tr!("Stop keeping the file up to date, and leave it as it is"))]
    forget: bool,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let request = ExportRequest {
            scope: self.scope,
            project: context.project.clone(),
            out: self.out,
            user: self.user,
            cards: if self.codes.is_empty() { Cards::All } else { Cards::Named(self.codes) },
            routing: if self.direct { Routing::Direct } else { Routing::Auto },
            overwrite_drift: self.force,
        };
        if self.forget {
            let path = context.desk.file_of(&request)?;
            let outcome = context.desk.forget_target(&path, context.mode)?;
            return Ok(changed(context, &outcome, tr!("{} is no longer kept up to date.", path.display()), json!({})));
        }
        let mode = if self.check { Mode::DryRun } else { context.mode };
        let outcome = context.desk.export(&request, mode)?;
        let asked_for = || outcome.files.iter().filter(|file| file.requested);
        let lines = || {
            let mut lines: Vec<_> = asked_for().map(|file| tr!("For: {}", file.whose)).collect();
            lines.extend(outcome.files.iter().flat_map(|file| describe(file, mode, file.requested)));
            lines.extend(dry_run_notice(context.mode));
            lines
        };
        let falls_short = asked_for().any(|file| !file.is_faithful() || (self.check && file.modified));
        Ok(with_files(context, &outcome, lines, json!({})).finding_if(falls_short))
    }
}
