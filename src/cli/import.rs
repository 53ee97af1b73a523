//! `mcpdesk import`, and the report that every import prints.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{describe, with_files};
use super::{Context, Failure, Reply};
use crate::card::text::decode;
use crate::card::{Client, one_of};
use crate::clients::{FileFault, LARGEST_MIB};
use crate::company::import::{ImportAction, ImportItem, ImportReport};
use crate::desk::Outcome;
use crate::desk::import::{CardImport, ConfigInput};
use crate::i18n::Localize;
use crate::wording::imports::{import_summary, worded_report};
use crate::wording::{Localized, current_language};

#[derive(Args)]
pub struct Import {
    #[arg(help = tr!("A config file, or - for a snippet on standard input. Without it, every assistant's files are looked for"))]
    file: Option<PathBuf>,
    #[arg(long, value_name = "NAME", value_parser = one_of::<Client>(), help = tr!("Whose file it is, or whose files to look for"))]
    client: Option<Client>,
    #[arg(long, help = tr!("Also change cards that were edited here; they keep their users and limits"))]
    replace: bool,
    #[arg(long, help = tr!("Rewrite the entries as mcpdesk's own, so that they follow their cards"))]
    adopt: bool,
    #[arg(long, help = tr!("Give the cards to all users; without it, they are only in this computer's files"))]
    all_users: bool,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let input = match self.file {
            None => ConfigInput::Discover,
            Some(path) if path.as_os_str() == "-" => {
                ConfigInput::Snippet(snippet().map_err(|fault| crate::desk::Error::from(fault.at(&path)))?)
            }
            Some(path) => ConfigInput::File(path),
        };
        let options = CardImport { replace: self.replace, adopt: self.adopt, all_users: self.all_users };
        let outcome = context.watched(|desk| {
            desk.import_cards(&desk.read_configs(&input, self.client, &context.project)?, options, context.mode)
        })?;
        Ok(report(context, outcome, Skipped::Listed))
    }
}

fn snippet() -> Result<String, FileFault> {
    let mut bytes = Vec::new();
    std::io::stdin().take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_MIB << 20 {
        Err(FileFault::TooLarge(LARGEST_MIB))
    } else {
        Ok(decode(&bytes).into_owned())
    }
}

/// How the items that need no change are shown.
#[derive(PartialEq)]
pub enum Skipped {
    Listed,
    Counted,
}

pub fn report(
    context: &Context,
    outcome: Outcome<ImportReport<impl Localize, impl Localize, impl Localize>>,
    skipped: Skipped,
) -> Reply {
    let outcome = outcome.map(|report| worded_report(&report, current_language()));
    let report = &outcome.value;
    let lines = || {
        let mut lines = Vec::new();
        for ImportItem { action, name, source, reasons } in &report.items {
            if skipped == Skipped::Listed || *action != ImportAction::Skip {
                lines.push(format!("{}: {} ({source})", action.localized(), name.replace('\n', " ")));
                lines.extend(reasons.iter().map(|reason| format!("    {}", reason.replace('\n', " "))));
            }
        }
        lines.extend(report.notes.iter().cloned());
        lines.push(import_summary(report, current_language()));
        lines.extend(outcome.files.iter().flat_map(|file| describe(file, context.mode, false)));
        lines
    };
    let fields = if context.json { json!(report) } else { json!({}) };
    with_files(context, &outcome, lines, fields).finding_if(report.count(ImportAction::Refused) > 0)
}
