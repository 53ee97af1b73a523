//! What the readers of a file can express, and how they spell it. The guard carries the rest.

use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Dialect {
    /// An entry must hold in every one of them.
    pub readers: &'static str,
    pub syntax: Syntax,
    /// The key that holds the servers.
    pub(super) servers: &'static str,
    /// Whether pi-mcp-adapter is among the readers.
    pub(super) has_adapter: bool,
    pub(super) references: References,
    pub(super) expands_address: bool,
    pub(super) stdio_type: Option<&'static str>,
    pub(super) http: Option<RemoteKeys>,
    pub(super) sse: Option<RemoteKeys>,
    pub(super) keeps_cwd: bool,
    /// False only where no reader offers its own folders to a server.
    pub(super) offers_roots: bool,
    pub(super) timeouts: &'static [(&'static str, Unit)],
    /// False where only some readers have a key for it.
    pub(super) keeps_timeout: bool,
    /// Turns the assistant's own prompt off.
    pub(super) unasked: Option<(&'static str, Literal)>,
    pub(super) lists: Lists,
    pub(super) oauth: OAuthKeys,
    /// How the names of the variables begin that the reader will not pass to a server.
    pub(super) withheld: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Json,
    JsonWithComments,
    Toml,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum References {
    /// `${AD}`. An optional one is left for the guard to inherit: Pi refuses to start an entry that names an unset one.
    Braces,
    /// `${AD}` and `${AD:-}`.
    BracesWithDefault,
    /// `${env:AD}`.
    Env,
    /// A whole value, through keys that take a variable's name.
    ByName,
    None,
}

/// The key of the address, and the entry's `type`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct RemoteKeys(pub &'static str, pub Option<&'static str>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Milliseconds,
    Seconds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Literal {
    Flag(bool),
    Text(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Lists {
    /// Also for Codex and Gemini CLI, whose keys leave resources and prompts visible.
    None,
    Adapter,
    AdapterAndPi,
}

/// Where a sign-in's details go, as paths in the entry. A card with details that have no place is guarded.
#[derive(Debug, PartialEq)]
pub(super) struct OAuthKeys {
    pub switch: Option<(&'static [&'static str], Literal)>,
    pub client_id: Option<&'static [&'static str]>,
    pub scope_list: Option<&'static [&'static str]>,
    pub scope_text: &'static [&'static [&'static str]],
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Flag(flag) => flag.into(),
            Literal::Text(text) => text.into(),
        }
    }
}

const NO_OAUTH: OAuthKeys = OAuthKeys { switch: None, client_id: None, scope_list: None, scope_text: &[] };
const CLIENT_ID: Option<&[&str]> = Some(&["oauth", "clientId"]);
const SCOPE: &[&str] = &["oauth", "scope"];
const SCOPES: &[&str] = &["oauth", "scopes"];
const ADAPTER_TIMEOUT: (&str, Unit) = ("requestTimeoutMs", Unit::Milliseconds);
const TYPED_HTTP: Option<RemoteKeys> = Some(RemoteKeys("url", Some("http")));
const TYPED_SSE: Option<RemoteKeys> = Some(RemoteKeys("url", Some("sse")));

impl Dialect {
    pub const CLAUDE_DESKTOP: Self = Self {
        readers: "Claude Desktop",
        syntax: Syntax::Json,
        servers: "mcpServers",
        has_adapter: false,
        references: References::None,
        expands_address: false,
        stdio_type: None,
        http: None,
        sse: None,
        keeps_cwd: false,
        offers_roots: true,
        timeouts: &[],
        keeps_timeout: false,
        unasked: None,
        lists: Lists::None,
        oauth: NO_OAUTH,
        withheld: &[],
    };

    pub const ADAPTER: Self = Self {
        readers: "piagent, pi-mcp-adapter",
        has_adapter: true,
        references: References::Braces,
        expands_address: true,
        http: Some(RemoteKeys("url", None)),
        sse: TYPED_SSE,
        keeps_cwd: true,
        offers_roots: false,
        timeouts: &[ADAPTER_TIMEOUT],
        keeps_timeout: true,
        unasked: Some(("approveTools", Literal::Flag(false))),
        lists: Lists::Adapter,
        // piagent writes a list of scopes, which no reader takes: Pi and its adapter read `scope`.
        oauth: OAuthKeys {
            switch: Some((&["auth"], Literal::Text("oauth"))),
            client_id: CLIENT_ID,
            scope_list: Some(SCOPES),
            scope_text: &[SCOPE],
        },
        ..Self::CLAUDE_DESKTOP
    };

    pub const PI: Self = Self {
        readers: "piagent, pi-mcp-adapter, Pi",
        expands_address: false,
        sse: None,
        offers_roots: true,
        timeouts: &[ADAPTER_TIMEOUT, ("timeout", Unit::Seconds)],
        lists: Lists::AdapterAndPi,
        // Pi rejects the adapter's `auth`, and signs in without being told.
        oauth: OAuthKeys { switch: None, ..Self::ADAPTER.oauth },
        ..Self::ADAPTER
    };

    /// This is `.mcp.json`, which several assistants read.
    pub const SHARED: Self = Self {
        readers: "piagent, pi-mcp-adapter, Claude Code, VS Code",
        http: TYPED_HTTP,
        keeps_cwd: false,
        offers_roots: true,
        timeouts: &[ADAPTER_TIMEOUT, ("timeout", Unit::Milliseconds)],
        keeps_timeout: false,
        lists: Lists::None,
        oauth: OAuthKeys { scope_list: None, scope_text: &[SCOPES, SCOPE], ..Self::ADAPTER.oauth },
        ..Self::ADAPTER
    };

    pub const CLAUDE_CODE: Self = Self {
        readers: "Claude Code",
        references: References::Braces,
        expands_address: true,
        http: TYPED_HTTP,
        sse: TYPED_SSE,
        timeouts: &[("timeout", Unit::Milliseconds)],
        keeps_timeout: true,
        oauth: OAuthKeys { client_id: CLIENT_ID, scope_text: &[SCOPES], ..NO_OAUTH },
        ..Self::CLAUDE_DESKTOP
    };

    pub const CURSOR: Self = Self {
        readers: "Cursor",
        references: References::Env,
        expands_address: true,
        http: Some(RemoteKeys("url", None)),
        ..Self::CLAUDE_DESKTOP
    };

    pub const VS_CODE: Self = Self {
        readers: "VS Code",
        syntax: Syntax::JsonWithComments,
        servers: "servers",
        stdio_type: Some("stdio"),
        http: TYPED_HTTP,
        sse: TYPED_SSE,
        ..Self::CURSOR
    };

    pub const CODEX: Self = Self {
        readers: "Codex",
        syntax: Syntax::Toml,
        servers: "mcp_servers",
        references: References::ByName,
        http: Some(RemoteKeys("url", None)),
        keeps_cwd: true,
        timeouts: &[("tool_timeout_sec", Unit::Seconds)],
        keeps_timeout: true,
        unasked: Some(("default_tools_approval_mode", Literal::Text("approve"))),
        oauth: OAuthKeys { client_id: Some(&["oauth", "client_id"]), scope_list: Some(&["scopes"]), ..NO_OAUTH },
        ..Self::CLAUDE_DESKTOP
    };

    pub const GEMINI: Self = Self {
        readers: "Gemini CLI",
        syntax: Syntax::JsonWithComments,
        references: References::BracesWithDefault,
        http: Some(RemoteKeys("httpUrl", None)),
        keeps_cwd: true,
        unasked: Some(("trust", Literal::Flag(true))),
        oauth: OAuthKeys {
            switch: Some((&["oauth", "enabled"], Literal::Flag(true))),
            client_id: CLIENT_ID,
            scope_list: Some(SCOPES),
            ..NO_OAUTH
        },
        withheld: &[
            "NODE_OPTIONS",
            "NODE_PATH",
            "NODE_CLI",
            "ELECTRON_RUN",
            "PYTHONPATH",
            "PYTHONSTARTUP",
            "RUBY",
            "PERL5",
            "LD_",
            "DYLD_",
            "BASH_ENV",
            "ENV",
            "JAVA_TOOL",
            "_",
            "CLASSPATH",
            "DOTNET_STARTUP",
            "CORECLR_",
        ],
        ..Self::CLAUDE_CODE
    };

    /// This and the next are only imported from.
    pub const CLINE: Self = Self { readers: "Cline", timeouts: &[("timeout", Unit::Seconds)], ..Self::CURSOR };

    pub const OPENCODE: Self =
        Self { readers: "OpenCode", timeouts: &[("timeout", Unit::Milliseconds)], ..Self::CURSOR };

    /// Whether a variable can reach a server that this reader starts.
    pub fn passes_variables(&self) -> bool {
        self.references != References::None
    }

    pub fn servers_key(&self) -> &'static str {
        self.servers
    }

    pub fn extension(&self) -> &'static str {
        if self.syntax == Syntax::Toml { "toml" } else { "json" }
    }
}
