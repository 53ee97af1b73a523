//! `mcpdesk import`, and the report that every import prints.

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tr::tr;

use super::files::{describe, with_files};
use super::{Context, Failure, Reply};
use crate::card::Client;
use crate::card::text::decode;
use crate::clients::{FileFault, LARGEST_MIB};
use crate::desk::{CardImport, ConfigInput, Error, ImportReport, Item, Outcome, Step};

#[derive(Args)]
pub struct Import {
    #[arg(help = tr!("A config file, or - for a snippet on standard input. Without it, every assistant's files are looked for"))]
    file: Option<PathBuf>,
    #[arg(long, value_name = "NAME", help = tr!("Whose file it is, or whose files to look for"))]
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
                ConfigInput::Snippet(snippet().map_err(|fault| Error::from(fault.at(&path)))?)
            }
            Some(path) => ConfigInput::File(path),
        };
        let options = CardImport { replace: self.replace, adopt: self.adopt, all_users: self.all_users };
        let outcome = context.watched(|desk| {
            desk.import_cards(&desk.read_configs(&input, self.client, &context.project)?, options, context.mode)
        })?;
        Ok(report(context, &outcome, true))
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

/// Without `lists_skipped`, those that need no change are only counted.
pub fn report(context: &Context, outcome: &Outcome<ImportReport>, lists_skipped: bool) -> Reply {
    let report = &outcome.value;
    let lines = || {
        let line = |Item { action, name, source, reasons }: &Item| {
            let reasons = reasons.iter().map(|reason| format!("\n    {}", reason.replace('\n', " ")));
            format!("{}: {} ({source}){}", action.label(), name.replace('\n', " "), reasons.collect::<String>())
        };
        let mut lines: Vec<_> =
            report.items.iter().filter(|item| lists_skipped || item.action != Step::Skip).map(line).collect();
        lines.extend(report.notes.iter().cloned().chain([report.summary()]));
        lines.extend(outcome.files.iter().flat_map(|file| describe(file, context.mode, false)));
        lines
    };
    let fields = if context.json { json!(report) } else { json!({}) };
    with_files(context, outcome, lines, fields).finding_if(report.count(Step::Refused) > 0)
}
