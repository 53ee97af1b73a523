//! `mcpdesk backup` and `mcpdesk restore --from`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::consent::is_agreed;
use super::files::{changed, dry_run_notice};
use super::{Context, Failure, Reply};
use crate::company::history::Event;
use crate::desk::Mode;
use crate::wording::access::review_lines;
use crate::wording::desk::review_of_restore;
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct Backup {
    #[arg(help = tr!("A new file; without it, a dated one in the backup folder"))]
    file: Option<PathBuf>,
}

impl Backup {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let path = context.desk.back_up(self.file.as_deref(), context.mode)?;
        Ok(context.reply(
            || [tr!("Backup: {}", path.display())].into_iter().chain(dry_run_notice(context.mode)).collect(),
            || json!({ "ok": true, "dry_run": context.is_dry_run(), "path": path.to_string_lossy() }),
        ))
    }
}

pub fn restore(file: &Path, is_meant: bool, context: &Context) -> Result<Reply, Failure> {
    if context.mode == Mode::Apply && !is_meant {
        let preview = context.desk.restore_from(file, Mode::DryRun)?;
        let review = review_of_restore(&preview, current_language());
        if preview.value.replaces && !is_agreed(&tr!("{}\nRestore the backup? [y/N]", review)) {
            return Err(Failure::RestoreNotAgreed(review));
        }
    }
    let outcome = context.desk.restore_from(file, context.mode)?;
    let restored = &outcome.value;
    let mut lines = vec![restored.localized()];
    if let Some(path) = &restored.backup {
        lines.push(tr!("What was here is kept in {}", path.display()));
    }
    if context.mode == Mode::Apply {
        lines.push(tr!("The backup is restored."));
    }
    let change = |event: &Event| json!({ "kind": event.kind, "name": event.label, "action": event.action });
    let fields = json!({
        "changes": restored.changes.iter().map(change).collect::<Value>(),
        "access": review_lines(&outcome.effects, current_language()),
        "keys_to_retype": restored.keys_to_retype,
        "unset_variables": restored.unset_variables,
        "returning_tokens": restored.returning_tokens,
        "backup": restored.backup.as_ref().map(|path| path.to_string_lossy()),
    });
    Ok(changed(context, &outcome, lines.join("\n"), fields))
}
