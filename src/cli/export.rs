//! `mcpdesk export`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{changed, describe, file_line, with_files};
use super::words::worded;
use super::{Context, Failure, Reply};
use crate::card::{Client, Name, Routing, Scope, one_of};
use crate::clients::FileKind;
use crate::desk::Mode;
use crate::desk::export::{ExportRequest, ExportedCards};
use crate::wording::files::remarks_on_many;
use crate::wording::{Localized, current_language};

#[derive(Args)]
#[command(group = clap::ArgGroup::new("remembered").conflicts_with_all(["user", "direct", "via", "each_user"]))]
pub struct Export {
    #[arg(value_name = "CODE", help = tr!("Only these cards; by default all, now and later"))]
    codes: Vec<String>,
    #[arg(long, value_parser = one_of::<Scope>(), help = tr!("The file to write; project unless given. Another assistant's personal file is global"))]
    scope: Option<Scope>,
    #[arg(long, value_name = "NAME", value_parser = one_of::<Client>(), help = tr!("The assistant that reads the file; piagent unless given"))]
    client: Option<Client>,
    #[arg(long, requires = "out", conflicts_with = "user", help = tr!("Write one file for each active user, into the folder given by --out"))]
    each_user: bool,
    #[arg(long, value_name = "NAME", value_parser = worded(Name::login), help = tr!("Whose file it is. Without it, a personal file is yours, and a repository's holds only cards open to all"))]
    user: Option<Name>,
    #[arg(long, value_name = "PATH", help = tr!("Write here instead of the scope's own place"))]
    out: Option<PathBuf>,
    #[arg(long, help = tr!("For a machine without mcpdesk: use no guard, and leave out the cards that need one"))]
    direct: bool,
    #[arg(long, value_name = "URL", conflicts_with = "direct", help = tr!("Point the entries at the shared gateway, with the token in MCPDESK_TOKEN"))]
    via: Option<String>,
    #[arg(long, help = tr!("Write nothing; exit with 1 unless the file is up to date"))]
    check: bool,
    #[arg(long, help = tr!("Overwrite hand edits of mcpdesk's own entries"))]
    force: bool,
    #[arg(long, group = "remembered", help = tr!("Bring a file that was exported before up to date, for its own user and with its own cards"))]
    refresh: bool,
    #[arg(long, group = "remembered", conflicts_with_all = ["check", "force"], help = tr!("Take the file's hand edits into the cards"))]
    take: bool,
    #[arg(long, group = "remembered", conflicts_with_all = ["check", "force", "codes"], help = tr!("Undo mcpdesk's last write to the file"))]
    undo: bool,
    #[arg(long, group = "remembered", conflicts_with_all = ["check", "force", "codes"], help = tr!("Stop keeping the file up to date, and leave it as it is"))]
    forget: bool,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let request = ExportRequest {
            client: self.client,
            scope: self.scope.unwrap_or(FileKind::usual_scope(self.client.unwrap_or_default())),
            project: context.project.clone(),
            out: self.out,
            user: self.user,
            cards: if self.codes.is_empty() { ExportedCards::All } else { ExportedCards::Named(self.codes.clone()) },
            routing: self.via.map_or(if self.direct { Routing::Direct } else { Routing::Auto }, Routing::Via),
            overwrite_drift: self.force,
        };
        if let Some(folder) = request.out.as_deref().filter(|_| self.each_user) {
            return each_user(context, &request, folder, self.check);
        }
        let (desk, path) = (&context.desk, context.desk.file_of(&request)?);
        if self.forget {
            return Ok(changed(
                context,
                &desk.forget_targets(std::slice::from_ref(&path), context.mode)?,
                tr!("{} is no longer kept up to date.", path.display()),
                json!({}),
            ));
        }
        if self.undo {
            return Ok(changed(
                context,
                &desk.undo_write(&path, context.mode)?,
                tr!("Undid the last write. The cards are as they were, so the file may now be behind them."),
                json!({}),
            ));
        }
        if self.take {
            let outcome = desk.take_from_file(&path, &self.codes, context.mode)?;
            let summary = if outcome.value.is_empty() {
                tr!("The file has no hand edits.")
            } else {
                tr!("Took the file's version of: {}", outcome.value.join(", "))
            };
            return Ok(changed(context, &outcome, summary, json!({ "taken": outcome.value })));
        }
        let mode = if self.check { Mode::DryRun } else { context.mode };
        let as_set_up = self.refresh || (self.check && request.is_bare() && desk.is_target(&path)?);
        let outcome = if as_set_up {
            desk.refresh(std::slice::from_ref(&path), self.force, mode)?
        } else {
            desk.export(&request, mode)?
        };
        let asked_for = || outcome.files.iter().filter(|file| file.requested);
        let lines = || {
            let mut lines: Vec<_> = asked_for().map(|file| tr!("For: {}", file.user.localized())).collect();
            lines.extend(outcome.files.iter().flat_map(|file| describe(file, mode, file.requested)));
            lines
        };
        let falls_short = asked_for().any(|file| !file.is_faithful() || (self.check && file.modified));
        Ok(with_files(context, &outcome, lines, json!({})).finding_if(falls_short))
    }
}

fn each_user(context: &Context, request: &ExportRequest, folder: &Path, check: bool) -> Result<Reply, Failure> {
    let mode = if check { Mode::DryRun } else { context.mode };
    let outcome = context.watched(|desk| desk.export_each_user(request, folder, mode))?;
    let lines = || {
        let mut lines: Vec<_> =
            outcome.files.iter().filter(|file| file.modified).map(|file| file_line(&file.path, true, mode)).collect();
        lines.extend(remarks_on_many(&outcome.files, current_language()));
        lines
    };
    let falls_short = outcome.files.iter().any(|file| !file.is_faithful() || (check && file.modified));
    Ok(with_files(context, &outcome, lines, json!({})).finding_if(falls_short))
}
