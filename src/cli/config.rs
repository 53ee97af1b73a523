//! `mcpdesk config`

use clap::Args;
use serde_json::{Value, json};
use tr::tr;

use super::files::changed;
use super::{Context, Failure, Reply};
use crate::card::{ToolUse, Word};
use crate::company::settings::{ChangeSetting, ReadSettings, Settings};
use crate::i18n::Language;
use crate::store::BACKUP_FOLDER;

#[derive(Args)]
pub struct Config {
    #[arg(value_parser = [Settings::TOOL_USE, Settings::LANGUAGE, BACKUP_FOLDER], help = tr!("The setting; without it, all are shown"))]
    name: Option<String>,
    #[arg(help = tr!("For tool-use: assistant or ask. For lang: tr, en or system. For backup-folder: a folder"))]
    value: Option<String>,
}

impl Config {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let (Some(name), Some(value)) = (&self.name, &self.value) else { return self.show(context) };
        let outcome = if name == BACKUP_FOLDER {
            context.desk.choose_backup_folder(value.as_ref(), context.mode)?
        } else if name == Settings::TOOL_USE {
            let tool_use = ToolUse::from_word(value)
                .ok_or(Failure::BadSetting { name: Settings::TOOL_USE, choices: "assistant, ask" })?;
            context.apply(&ChangeSetting::ToolUse(tool_use))?
        } else {
            let language = Language::from_tag(value);
            if language.is_none() && value != Settings::SYSTEM_LANGUAGE {
                return Err(Failure::BadSetting { name: Settings::LANGUAGE, choices: "tr, en, system" });
            }
            context.apply(&ChangeSetting::Language(language))?
        };
        Ok(changed(context, &outcome, format!("{name} = {value}"), json!({ name: value })))
    }

    fn show(&self, context: &Context) -> Result<Reply, Failure> {
        let folder = context.desk.backup_folder()?.0.display().to_string();
        let [tool_use, language] = context.request(&ReadSettings)?.words();
        let settings = [tool_use, language, (BACKUP_FOLDER, &folder)];
        let shown = || settings.into_iter().filter(|(name, _)| self.name.as_deref().is_none_or(|asked| asked == *name));
        let line = |(name, value): (&str, &str)| {
            if self.name.is_some() { value.to_owned() } else { format!("{name} = {value}") }
        };
        Ok(context.reply(|| shown().map(line).collect(), || shown().collect::<Value>()))
    }
}
