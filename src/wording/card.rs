//! The card, its fields, and what can be wrong with them.

use super::catalog::say;
use super::text::list;
use crate::card::presets::{PresetServer, Translations};
use crate::card::schema::ArgumentError;
use crate::card::tools::{TickError, Tool, ToolChange, ToolWarning};
use crate::card::{
    Approval, Effect, Field, FieldValue, InputError, Notice, ParameterError, Problem, Routing, Row, Scope, ToolUse,
    Transport, Who, WhoKind,
};
use crate::i18n::{Language, Localize};

impl Localize for Approval {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Session => say!(language, "The session's tool setting"),
            Self::Ask => say!(language, "Ask for approval"),
            Self::Never => say!(language, "Run without approval"),
        }
    }
}

impl Localize for Effect {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Include => say!(language, "Include"),
            Self::Exclude => say!(language, "Exclude"),
        }
    }
}

impl Localize for Who {
    fn localize(&self, language: Language) -> String {
        match self.kind {
            WhoKind::User => say!(language, "user {}", self.name),
            WhoKind::Group => say!(language, "group {}", self.name),
        }
    }
}

impl Localize for Row {
    fn localize(&self, language: Language) -> String {
        let row = format!("{}: {}", self.effect.localize(language), self.who.localize(language));
        match &self.tools {
            Some(tools) => format!("{row} ({tools})"),
            None => row,
        }
    }
}

impl Localize for Field {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Code => say!(language, "Code"),
            Self::Name => say!(language, "Name"),
            Self::Active => say!(language, "Active"),
            Self::Transport => say!(language, "Transport"),
            Self::Address => say!(language, "Address"),
            Self::Key => say!(language, "API key"),
            Self::Command => say!(language, "Command"),
            Self::Arguments => say!(language, "Arguments"),
            Self::AllowedTools => say!(language, "Allowed tools"),
            Self::Approval => say!(language, "Approval"),
            Self::Timeout => say!(language, "Timeout"),
            Self::Order => say!(language, "Order"),
            Self::Note => say!(language, "Note"),
            Self::Project => say!(language, "Project"),
            Self::Parameters => say!(language, "Parameters"),
            Self::AllUsers => say!(language, "All users"),
            Self::Rows => say!(language, "Users"),
            Self::Row(index) => say!(language, "Users, row {}", (index + 1)),
            Self::Login => say!(language, "Login name"),
            Self::FullName => say!(language, "Full name"),
            Self::Password => say!(language, "Password"),
            Self::Groups => say!(language, "Groups"),
            Self::AcceptedTools => say!(language, "Accepted tools"),
            Self::ValidUntil => say!(language, "Valid until"),
            Self::Value => say!(language, "Value"),
            Self::Scope => say!(language, "Scope"),
            Self::Route => say!(language, "Route"),
            Self::GroupName => say!(language, "Group name"),
        }
    }
}

impl Localize for InputError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Required => say!(language, "This field cannot be empty."),
            Self::TooLong => say!(language, "A field holds at most 64 KiB. Shorten the text."),
            Self::ControlCharacter => {
                say!(language, "The text holds an invisible or control character. Type it again instead of pasting it.")
            }
            Self::BadCode { suggestion } => {
                let rule = say!(
                    language,
                    "A code takes up to 64 ASCII letters, digits, - and _, and starts with a letter or digit."
                );
                match suggestion {
                    Some(code) => format!("{rule} {}", say!(language, "Try {}.", code)),
                    None => rule,
                }
            }
            Self::DuplicateCode { existing } => say!(
                language,
                "The card {} already has this code; case, - and _ do not tell codes apart. Choose another.",
                existing
            ),
            Self::NameTooLong { limit } => say!(language, "A name takes at most {} characters.", limit),
            Self::EqualsInName => say!(language, "A name cannot hold the = sign."),
            Self::DuplicateName { existing } => {
                say!(language, "{} already exists; case does not tell names apart. Choose another name.", existing)
            }
            Self::BadWho => say!(language, "Write user:NAME or group:NAME."),
            Self::UnknownWho { who } => say!(language, "There is no {}. Check the spelling, or add it first.", who),
            Self::AddressScheme => {
                say!(language, "The address must start with https:// or http://, as in https://erp.example.com/mcp.")
            }
            Self::BadAddress => {
                say!(language, "This is not a valid address. Check the host and the port, and remove any spaces.")
            }
            Self::CredentialsInAddress => {
                say!(language, "The address cannot hold a user name or password. Put the key in the API key field.")
            }
            Self::SecretOverHttp => say!(
                language,
                "A key would travel unencrypted to another machine. Use https://, or add the parameter ALLOW_HTTP=1."
            ),
            Self::BadVariableName => say!(
                language,
                "After @ comes a variable's name: ASCII letters, digits and _, with no spaces, as in @API_KEY. For a literal @ write @@."
            ),
            Self::BadReference => say!(
                language,
                "A reference is written ${NAME} or ${NAME:-default}, with ASCII letters, digits and _. For a literal ${ write $${."
            ),
            Self::UnclosedQuote { column } => {
                say!(language, "The quote at character {} is never closed. Add the closing quote.", column)
            }
            Self::Parameter { line, error } => say!(language, "Line {}: {}", line, error),
            Self::OnlySeparators => {
                say!(language, "The list names no tool. Write a name, or leave the list out to mean all tools.")
            }
            Self::TooManyPatterns { limit } => {
                say!(language, "A list holds at most {} patterns. Use * to cover several tools.", limit)
            }
            Self::SpaceInExclusion => say!(
                language,
                "A name with a space in it would exclude nothing. Separate names with ; or write * for the space."
            ),
            Self::NoSuchTool { typed, nearest } => say!(
                language,
                "The server has no tool {}, so this would exclude nothing. Did you mean {}? If the tool is new, test the card again.",
                typed,
                nearest
            ),
            Self::BadTimeout => say!(language, "Write a whole number of milliseconds, as in 60000 or 60,000."),
            Self::TimeoutNotPositive => {
                say!(language, "The timeout must be above zero. Leave it empty for 60 seconds.")
            }
            Self::TimeoutTooLong { limit } => {
                say!(language, "The timeout is at most {} milliseconds, which is one day.", limit)
            }
            Self::BadOrder => say!(language, "Write a whole number, as in 10."),
            Self::NoSuchFolder => say!(language, "There is no such folder. Write the full path of an existing one."),
            Self::LooksSecret { place } => say!(
                language,
                "This looks like a credential, which cannot be kept here. Remove it, or mark {} as plain text.",
                place
            ),
            Self::SecretElsewhere => {
                say!(language, "The saved key was given for another address or command. Type the key again.")
            }
            Self::JoinedKeys => {
                say!(language, "The new key stands beside the saved one. Clear the field, and type only the new key.")
            }
            Self::SecretForOpenHost => say!(
                language,
                "A typed key is tied to one host, and this address takes its host from a variable. Write the host out, or give the key as @NAME."
            ),
            Self::SecretNotStored { cause } => say!(
                language,
                "The secret could not be saved. {} Or write @NAME to read it from the environment variable NAME.",
                cause
            ),
        }
    }
}

impl Localize for Problem {
    fn localize(&self, language: Language) -> String {
        format!("{}: {}", self.field.localize(language), self.error.localize(language))
    }
}

impl Localize for ParameterError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NoEquals => say!(language, "there is no = sign. Write it as Name=Value."),
            Self::NotForLocal => say!(
                language,
                "a local process takes only ENV. and CWD lines. For an environment variable, put ENV. before the name."
            ),
            Self::NotForRemote => say!(
                language,
                "ENV. and CWD lines apply only to a local process. Remove the line, or write a header as Name=Value."
            ),
            Self::BadVariable => {
                say!(language, "a variable's name takes ASCII letters, digits and _, and does not start with a digit.")
            }
            Self::BadHeader => say!(language, "a header's name takes ASCII letters, digits and -, with no spaces."),
            Self::ProtocolHeader => say!(language, "the protocol sets this header itself. Remove the line."),
            Self::SecondAuthorization => {
                say!(language, "the API key already sets the Authorization header. Keep one of the two.")
            }
            Self::BadSwitch => {
                say!(language, "this parameter is 1 or 0. To send a header of this name, put HEADER. before it.")
            }
            Self::Repeated => say!(language, "an earlier line has the same name. Keep one of the two."),
            Self::NotLiteral => say!(language, "this parameter takes plain text, with no reference."),
            Self::NotAFullPath => say!(
                language,
                "CA takes the full path of a certificate's file. To send a header of this name, put HEADER. before it."
            ),
            Self::Value(error) => error.localize(language),
        }
    }
}

impl Localize for FieldValue {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Flag(is_set) => is_set.localize(language),
            Self::Transport(transport) => transport.localize(language),
            Self::Approval(approval) => approval.localize(language),
            Self::Rows(rows) => list(rows, "; ", language),
            Self::Routing(Routing::Auto) => say!(language, "Through the guard where needed"),
            Self::Routing(Routing::Direct) => say!(language, "For a machine without mcpdesk"),
            Self::Routing(Routing::Via(gateway)) => gateway.clone(),
            Self::Scope(scope) => scope.localize(language),
            Self::ToolUse(ToolUse::Assistant) => say!(language, "Leave to the assistant"),
            Self::ToolUse(ToolUse::Ask) => say!(language, "Use with approval"),
            Self::Date(day) => day.localize(language),
        }
    }
}

impl Localize for Transport {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Http => "HTTP".to_owned(),
            Self::Sse => say!(language, "HTTP+SSE (legacy)"),
            Self::Stdio => say!(language, "Local process (stdio)"),
        }
    }
}

impl Localize for Notice {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NobodyIncluded => say!(language, "There is no Include row, so nobody may use this server."),
            Self::AwaitsUsers => {
                say!(language, "The card was imported, and is only in this computer's files until you say who gets it.")
            }
            Self::ListCancelled { listed, wider } => say!(
                language,
                "The tool list of {} does not limit anyone who is also in the row of {}, which allows every tool. Give that row a list, or make this one an Exclude row that names the tools to withhold.",
                listed,
                wider
            ),
            Self::SecretInArguments => {
                say!(
                    language,
                    "Other programs can read a server's arguments. Give the secret as an ENV. parameter if the server takes one."
                )
            }
            Self::ArgumentsInCommand => say!(
                language,
                "No shell splits the command. Write only the program here, and the rest under Arguments."
            ),
            Self::NameOfPreset => say!(
                language,
                "piagent has a preset of this name, and piagent-update overwrites the entry with it. Another code is safer."
            ),
            Self::ReservedByClaudeCode => {
                say!(language, "Claude Code reserves this name and will not load the server.")
            }
        }
    }
}

impl Localize for Translations {
    fn localize(&self, language: Language) -> String {
        match language {
            Language::Turkish => self.tr.to_owned(),
            Language::English => self.en.to_owned(),
        }
    }
}

pub fn prerequisites(server: &PresetServer, language: Language) -> String {
    let needs = server.needs.localize(language);
    if server.experimental {
        format!("{needs} {}", say!(language, "This server is a preview, and signing in to it may not work."))
    } else {
        needs
    }
}

/// Empty for a tool whose server says neither.
pub fn hint(tool: &Tool, language: Language) -> String {
    match (tool.read_only, tool.destructive) {
        (true, _) => say!(language, "read-only"),
        (false, true) => say!(language, "destructive"),
        (false, false) => String::new(),
    }
}

impl Localize for ToolChange {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Same => String::new(),
            Self::New => say!(language, "new"),
            Self::Changed => say!(language, "changed"),
            Self::Gone => say!(language, "gone"),
        }
    }
}

impl Localize for TickError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::LastTool => {
                say!(language, "An empty list would allow every tool. To allow none, make the card inactive.")
            }
            Self::Unwritable => {
                say!(language, "This tool's name cannot be written in a list. Allow it with a pattern.")
            }
            Self::NoneOnlyReads => {
                say!(language, "The server marks none of its tools as read-only. Tick them by hand.")
            }
        }
    }
}

impl Localize for ToolWarning {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Withheld(tools) => {
                say!(language, "These tools are withheld until you accept them: {}", tools.join(", "))
            }
            Self::NewAndAllowed(tools) => say!(
                language,
                "These tools are new, and are allowed without anyone having named them: {}",
                tools.join(", ")
            ),
            Self::UnmatchedPatterns(patterns) => {
                say!(language, "These patterns match no tool of the server: {}", patterns.join(", "))
            }
        }
    }
}

/// What piagent's word for it means.
impl Localize for Scope {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Global => say!(language, "personal"),
            Self::PiGlobal => say!(language, "personal, for Pi"),
            Self::Project => say!(language, "the project's"),
            Self::PiProject => say!(language, "the project's, for Pi"),
        }
    }
}

impl Localize for ArgumentError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Required => say!(language, "This field cannot be empty."),
            Self::NotAnInteger => say!(language, "Write a whole number with nothing between its digits, as in 1250."),
            Self::NotANumber => say!(language, "Write a number with nothing between its thousands, as in 1250.50."),
            Self::ReadsTwoWays => say!(
                language,
                "The last three digits may be thousands or a fraction. Leave the separator out, or add a 0 to the fraction."
            ),
            Self::NotJson => say!(language, "This is not valid JSON. Text needs double quotes, as in [\"a\", \"b\"]."),
            Self::NotAnObject => say!(language, "The arguments are a JSON object, which begins with a brace."),
        }
    }
}
