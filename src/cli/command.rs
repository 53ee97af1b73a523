//! The commands, each with its help and examples.

use clap::Subcommand;
use tr::tr;

use super::{
    Context, Failure, Reply, add, approve, backup, call, can, config, doctor, edit, export, group, guard, history,
    import, list, log, login, pi, preset, serve, switch, test, token, user,
};
use crate::card::one_of;
use crate::desk::piagent::ApprovalChoice;
use crate::gateway::{Confinement, Sample};

pub fn examples(lines: &[&str]) -> String {
    format!("{}{}", tr!("Examples:"), lines.iter().map(|line| format!("\n  mcpdesk {line}")).collect::<String>())
}

// Deferred, so that only the command that is run has its flags built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(about = tr!("Add a server's card, and put it in a scope's file"), after_help = examples(&[
        "add sentry --url https://mcp.sentry.dev/mcp",
        "add erp --url https://erp.example.com/mcp --key @ERP_KEY --approval ask",
        "add files --scope project --allow 'read_*;list_*' -- npx -y @acme/files-mcp .",
    ]))]
    Add(add::Add),
    #[command(about = tr!("Change a card; the files that hold it follow"), after_help = examples(&[
        "edit erp --include group:Muhasebe --exclude 'user:ayse=delete_*'",
        "edit erp --drop user:ayse --timeout 5000",
    ]))]
    Edit(edit::Edit),
    #[command(about = tr!("List the servers that are visible here, with their state"), after_help = examples(&["list", "list --scope project --json"]))]
    List(list::List),
    #[command(about = tr!("Show one server, with its values masked"), after_help = examples(&["get erp"]))]
    Get(list::Named),
    #[command(about = tr!("Say what each server still needs, and what only looks right"))]
    Doctor(list::List),
    #[command(about = tr!("Switch a server on"))]
    Enable(list::Named),
    #[command(about = tr!("Switch a server off, keeping its definition"), after_help = examples(&["disable erp"]))]
    Disable(list::Named),
    #[command(about = tr!("Take a server out of its file, and delete its card when no file holds it"), after_help = examples(&["remove sentry --scope global"]))]
    Remove(switch::Remove),
    #[command(about = tr!("Approve a server that this repository brings"), after_help = examples(&["approve files"]))]
    Approve(approve::Decide),
    #[command(about = tr!("Reject a server that this repository brings"))]
    Reject(approve::Decide),
    #[command(about = tr!("Forget this project's approvals and rejections"))]
    Reset(approve::Reset),
    #[command(about = tr!("Connect to a server, and list its real tools"), after_help = examples(&["test erp"]))]
    Test(test::Test),
    #[command(about = tr!("Make a real call under a user's limits; it is logged as a trial"), after_help = examples(&[r#"call files read_file --args '{"path": "a.txt"}' --user ayse"#]))]
    Call(call::Call),
    #[command(about = tr!("Show who changed what, and when"), after_help = examples(&["history", "history erp"]))]
    History(history::History),
    #[command(about = tr!("Bring back a card, an earlier version of one, or a backup"), after_help = examples(&["restore erp", "restore --from yedek.db --dry-run"]))]
    Restore(history::Restore),
    #[command(about = tr!("Copy the whole database to a file"), after_help = examples(&["backup yedek.db"]))]
    Backup(backup::Backup),
    #[command(hide = true)]
    Preset(preset::Preset),
    #[command(subcommand, about = tr!("Manage users"), after_help = examples(&["user add zeynep --name Zeynep --group Muhasebe", "user get zeynep", "user disable zeynep", "user export personel.xlsx", "user import personel.xlsx --dry-run"]))]
    User(user::UserCommand),
    #[command(subcommand, about = tr!("Manage groups"), after_help = examples(&["group add Depo", "group join Depo ayse"]))]
    Group(group::GroupCommand),
    #[command(about = tr!("Say whether a user may use a server or a tool, and why"), after_help = examples(&["can ayse files read_file"]))]
    Can(can::Can),
    #[command(about = tr!("Write the cards to a scope's file, and keep it up to date"), after_help = examples(&[
        "export --user ayse --dry-run",
        "export --user ayse",
        "export --client codex --scope global",
        "export --each-user --out dagitim",
        "export --check",
        "export files --direct --scope pi-project",
    ]))]
    Export(export::Export),
    #[command(about = tr!("Make cards from the servers in assistants' files"), after_help = examples(&["import --dry-run", "import .mcp.json", "import --client cursor --adopt"]))]
    Import(import::Import),
    #[command(about = tr!("Show or change a setting"), after_help = examples(&["config tool-use ask"]))]
    Config(config::Config),
    #[command(about = tr!("Stand between an assistant and one server, and enforce its limits"))]
    Guard(guard::Guard),
    #[command(about = tr!("Serve a user's servers behind one entry, or everyone's over HTTP, deciding on every call"))]
    Serve(serve::Serve),
    #[command(subcommand, about = tr!("Manage the gateway's tokens"), after_help = examples(&["token issue ayse", "token issue --group Muhasebe --days 90", "token revoke ayse"]))]
    Token(token::TokenCommand),
    #[command(about = tr!("Show the calls that the gateway has decided on"), after_help = examples(&["log --user ayse --outcome denied", "log --since 2027-01-01 --out cagrilar.xlsx"]))]
    Log(log::Log),
    #[command(about = tr!("Sign in to a server with OAuth, for the guard and the gateway"))]
    Login(login::Login),
    #[command(about = tr!("Add the /mcpdesk command to Pi"))]
    PiExtension,
    #[command(hide = true)]
    PiCommand(pi::PiCommand),
    #[command(about = tr!("Open the window on a sample company, in a temporary folder"))]
    Demo,
    #[command(hide = true)]
    SampleServer {
        #[arg(value_parser = one_of::<Sample>())]
        kind: Sample,
    },
    /// How the gateway starts a server.
    #[command(hide = true)]
    Confine(Confinement),
    /// The guard's approval window.
    #[command(hide = true)]
    Ask,
    #[command(about = tr!("Print the completion script for a shell"), after_help = examples(&["completions bash"]))]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// For the commands that work on the database.
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        match self {
            Self::Add(add) => add.run(context),
            Self::Edit(edit) => edit.run(context),
            Self::List(list) => list.run(context),
            Self::Get(server) => server.get(context),
            Self::Doctor(list) => doctor::run(list, context),
            Self::Enable(server) => switch::switch(server, true, context),
            Self::Disable(server) => switch::switch(server, false, context),
            Self::Remove(remove) => remove.run(context),
            Self::Approve(decide) => decide.run(&ApprovalChoice::Approve { seen: None }, context),
            Self::Reject(decide) => decide.run(&ApprovalChoice::Reject, context),
            Self::Reset(reset) => reset.run(context),
            Self::Test(test) => test.run(context),
            Self::Call(call) => call.run(context),
            Self::History(history) => history.run(context),
            Self::Restore(restore) => restore.run(context),
            Self::Backup(backup) => backup.run(context),
            Self::Preset(preset) => preset.run(context),
            Self::User(user) => user.run(context),
            Self::Group(group) => group.run(context),
            Self::Can(can) => can.run(context),
            Self::Export(export) => export.run(context),
            Self::Import(import) => import.run(context),
            Self::Token(token) => token.run(context),
            Self::Log(log) => log.run(context),
            Self::Login(login) => login.run(context),
            Self::Config(config) => config.run(context),
            Self::PiExtension => pi::install(context),
            Self::PiCommand(command) => Ok(command.run(context)),
            Self::Guard(_)
            | Self::Serve(_)
            | Self::Completions { .. }
            | Self::Confine(_)
            | Self::Demo
            | Self::SampleServer { .. }
            | Self::Ask => Err(Failure::NotForPi),
        }
    }
}
