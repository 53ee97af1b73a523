//! What goes wrong between an assistant and a server.

use super::catalog::say;
use super::cause::Cause;
use super::system::untrusted;
use crate::gateway::{
    Explanation, Fault, GatewayError, GuardError, MESSAGE_LIMIT, MOST_TOOLS, Probe, ProbeError, Question, SignInError,
    TooManyTools, TrialAnswer, UpstreamError,
};
use crate::i18n::{Language, Localize};

fn describe(status: u16, retry_after: Option<u64>, language: Language) -> String {
    match (status, retry_after) {
        (401 | 403, _) => say!(language, "The server refused the credentials (HTTP {}). Check the API key.", status),
        (404 | 405 | 406 | 410 | 415 | 501, _) => {
            say!(language, "The server answered HTTP {}. Check the address and the transport.", status)
        }
        (407, _) => say!(
            language,
            "The proxy wants a user name and a password (HTTP 407). Put them in its address, or name the server in NO_PROXY."
        ),
        (429, Some(seconds)) => {
            say!(language, "The server gets too many requests (HTTP 429). Try again in {} seconds.", seconds)
        }
        (429, None) => say!(language, "The server gets too many requests (HTTP 429). Try again later."),
        (500.., _) => say!(
            language,
            "The server, or a proxy before it, failed (HTTP {}). Try again later, or look at the server's log.",
            status
        ),
        _ => say!(language, "The server, or a proxy before it, refused the request (HTTP {}).", status),
    }
}

fn quoting(cause: String, quoted: &str, language: Language) -> String {
    if quoted.is_empty() { cause } else { format!("{cause} {}", say!(language, "It said: {}", quoted)) }
}

impl Localize for UpstreamError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::CommandNotFound(command) => {
                say!(language, "The command {} was not found. Install it, or write its full path.", command)
            }
            Self::NoWorkingFolder(path) => {
                say!(language, "The working folder {} does not exist. Correct the CWD parameter.", path)
            }
            Self::NotStarted(cause) => say!(language, "The server could not be started: {}", Cause(cause)),
            Self::Exited { status, stderr_tail } => format!(
                "{}{}",
                say!(language, "The server stopped ({}).", status),
                stderr_tail.iter().map(|line| format!("\n{line}")).collect::<String>()
            ),
            Self::BadHeader(header) => {
                say!(language, "The value of the header {} cannot be sent. Remove line breaks from it.", header)
            }
            Self::Unreachable(cause) => {
                say!(language, "The server cannot be reached: {}. Check the address and the network.", Cause(cause))
            }
            Self::ProxyFailed { proxy, cause } => say!(
                language,
                "The proxy {} gives no connection to the server: {}. Check the proxy, or name the server in NO_PROXY.",
                proxy,
                Cause(cause)
            ),
            Self::Broken(cause) => {
                say!(
                    language,
                    "The connection broke before the answer was whole: {}. The request may have run.",
                    Cause(cause)
                )
            }
            Self::OldTls => say!(
                language,
                "The server accepts no TLS version or cipher that mcpdesk offers, or wants a client certificate. Have it use TLS 1.3, or 1.2 with AES-GCM."
            ),
            Self::NoAuthority(error) => error.localize(language),
            Self::BadCertificate(certificate) => untrusted(
                certificate,
                &say!(
                    language,
                    "To trust it, save the certificate of its issuer, or this very one, as a file, and add the parameter CA=FILE to the card. Adding it to this system's trusted certificates works too."
                ),
                language,
            ),
            Self::Status { status, retry_after, body } => {
                quoting(describe(*status, *retry_after, language), body, language)
            }
            Self::OffersSignIn(body) => quoting(
                say!(
                    language,
                    "The server wants a sign-in (HTTP 401), and takes no key that this card has. Add the parameter OAUTH=1, then choose Sign in on the card or run mcpdesk login."
                ),
                body,
                language,
            ),
            Self::Redirected { status, target } => say!(
                language,
                "The server answers HTTP {} and points to {}. If that is a sign-in page, a proxy before the server wants a key or a header that the card lacks. Otherwise write the final address on the card.",
                status,
                target
            ),
            Self::OtherOrigin(site) => say!(
                language,
                "The server points to another site, {}, which the card is not for. If that is a sign-in page, the card lacks a key. Otherwise write the final address on the card.",
                site
            ),
            Self::WrongTransport(body) => quoting(
                say!(
                    language,
                    "The address does not answer as an MCP server of this transport. Check the address and the transport."
                ),
                body,
                language,
            ),
            Self::Compressed(coding) => say!(
                language,
                "The server compresses its answer with {}, which was not asked for. Have it use gzip.",
                coding
            ),
            Self::Unreadable(body) => quoting(say!(language, "The server's answer cannot be read."), body, language),
            Self::Refused(cause) => say!(language, "The server refused: {}", cause),
            Self::SignIn(error) => error.localize(language),
            Self::Closed => say!(language, "The server closed the connection before it answered."),
            Self::TooLarge => say!(language, "A message is larger than the limit of {} MiB.", (MESSAGE_LIMIT >> 20)),
        }
    }
}

impl Localize for Explanation {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NotAMessage(start) => {
                say!(language, "The server wrote something that is not an MCP message: {}", start)
            }
            Self::UnreadableAnswer => say!(language, "The server's answer cannot be read."),
            Self::NoToolList(cause) => say!(language, "The server did not list its tools: {}", cause),
            Self::BrokenInputSchema { tool } => {
                say!(language, "The tool {} is left out, since its input schema breaks the protocol's rules.", tool)
            }
            Self::CallTimedOut(timeout) => {
                say!(language, "The server did not answer within the timeout of {} ms.", timeout.millis())
            }
            Self::RequestTimedOut => say!(language, "The server did not answer in time."),
            Self::QuestionUnanswered => {
                say!(language, "Nobody answered the question in time, so the call was not made.")
            }
            Self::ApprovalQuestion(Question { server, tool, arguments }) => {
                say!(language, "Allow this call?\n\nServer: {}\nTool: {}\nArguments: {}", server, tool, arguments)
            }
            Self::ApprovalBox => say!(language, "Allow"),
            Self::Declined => say!(language, "The user declined this call, so it was not made."),
            Self::CannotAsk => say!(
                language,
                "This server's calls need the user's approval, and this assistant cannot ask for it, so the call was not made. Use an assistant that supports MCP elicitation, or run it on a desktop."
            ),
            Self::HiddenSinceItAsks => {
                say!(language, "The card asks for approval, and this assistant cannot ask the user.")
            }
            Self::NoSuchServer => say!(language, "You have no server of this name."),
            Self::AmbiguousTask => say!(
                language,
                "Two of your servers have a task with this id. Connect to each at an address of its own."
            ),
            Self::AboutToolsWithPrefix(prefix) => say!(language, "About the tools whose names begin with {}:", prefix),
            Self::CommandHeld => say!(
                language,
                "Its command came from a file, and the administrator has not yet agreed to run it. They do so by testing the card."
            ),
            Self::Stopping => say!(language, "The gateway is stopping."),
            Self::CardChanged => say!(language, "The card was changed, so the call was stopped. It may have run."),
            Self::FilesMoved => {
                say!(language, "The gateway's files were moved, so the call was stopped. It may have run.")
            }
            Self::TooManyKindsOfAssistant => say!(
                language,
                "You use this server from too many kinds of assistant, so the call was stopped. It may have run."
            ),
            Self::ServerFailed => say!(language, "The server stopped, or refused the call. Test its card."),
            Self::ToolNotListed => say!(language, "The server does not list the tool, or it is not accepted."),
            Self::NoSuchCard => say!(language, "No card has this name."),
            Self::TokenRevoked(token) => say!(language, "Token {} was used after it was revoked.", token.0),
            Self::TokenExpired(token) => say!(language, "Token {} has expired. Issue a new one.", token.0),
            Self::UserInactive => say!(language, "The user is inactive."),
        }
    }
}

impl Localize for TooManyTools {
    fn localize(&self, language: Language) -> String {
        say!(language, "The server lists more than the limit of {} tools.", MOST_TOOLS)
    }
}

impl Localize for Fault {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Request(error) => error.localize(language),
            Self::Lost(error) => error.localize(language),
            Self::TooManyTools(error) => error.localize(language),
        }
    }
}

impl Localize for GuardError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Resolve(error) => error.localize(language),
            Self::Server(error) => error.localize(language),
            Self::System(error) => error.localize(language),
        }
    }
}

impl Localize for Probe {
    fn localize(&self, language: Language) -> String {
        let tools = self.tools.iter().filter(|tool| tool.is_offered()).count();
        say!(
            language,
            "Connected to {} in {} ms. Protocol {}; tools: {}.",
            self.server,
            self.elapsed.as_millis(),
            self.protocol,
            tools
        )
    }
}

impl Localize for ProbeError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Resolve(error) => error.localize(language),
            Self::System(error) => error.localize(language),
            Self::Server(fault) => fault.localize(language),
            Self::TimedOut(timeout) => {
                say!(language, "The server did not answer within the timeout of {} ms.", timeout.as_millis())
            }
            Self::Cancelled => say!(language, "The test was cancelled."),
        }
    }
}

impl Localize for SignInError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Needed => {
                say!(language, "The server wants a sign-in. Run mcpdesk login for it, or choose Sign in on its card.")
            }
            Self::MoreScopes(scopes) => say!(
                language,
                "The server wants more rights than the sign-in has: {}. Run mcpdesk login for it again.",
                scopes
            ),
            Self::Failed(cause) => say!(language, "The sign-in failed: {}", Cause(cause)),
            Self::Unfinished => say!(language, "The sign-in was not finished in the browser. Try again."),
            Self::NotOAuth => {
                say!(language, "The card does not sign in with OAuth. Give it an address, and the parameter OAUTH=1.")
            }
            Self::IssuerNotAllowed => say!(
                language,
                "The sign-in failed: {}",
                say!(language, "the issuer names an address that is not allowed for this server")
            ),
            Self::PageNotEncrypted => {
                say!(language, "The sign-in failed: {}", say!(language, "the issuer's page is not an https:// address"))
            }
            Self::Server(error) => say!(language, "The sign-in failed: {}", error),
            Self::Resolve(error) => say!(language, "The sign-in failed: {}", error),
            Self::Keyring(error) => error.localize(language),
        }
    }
}

impl Localize for GatewayError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Running => say!(language, "A gateway is already running on this database. Stop it first."),
            Self::Store(error) => error.localize(language),
            Self::System(error) => error.localize(language),
        }
    }
}

/// What the model would read: the texts of the result, any other content as JSON, or the error.
impl Localize for TrialAnswer {
    fn localize(&self, language: Language) -> String {
        let message = crate::json::lossy_value(&self.message);
        if let Some(error) = message["error"]["message"].as_str() {
            return say!(language, "The server refused: {}", error);
        }
        let mut parts = Vec::new();
        for block in message["result"]["content"].as_array().into_iter().flatten() {
            parts.push(match (block["text"].as_str(), block["mimeType"].as_str()) {
                (Some(text), _) => text.to_owned(),
                (None, Some(kind)) if block["data"].is_string() => format!("[{kind}]"),
                (None, _) => format!("{block:#}"),
            });
        }
        if parts.is_empty() { format!("{:#}", message["result"]) } else { parts.join("\n") }
    }
}
