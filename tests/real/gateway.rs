//! Real assistants on one gateway, over TLS.

use serde_json::json;

use crate::rig::{READERS, certificates, notes_server, sealed};
use crate::support::{Run, Sandbox};

/// Everyone reads notes; Muhasebe may also delete them.
fn company() -> Sandbox {
    let mut sandbox = Sandbox::with_company();
    certificates(&sandbox);
    sandbox.set("NODE_EXTRA_CA_CERTS", sandbox.path("authority.pem"));
    sandbox.ok(&format!("add notes --scope none --approval never {}", notes_server(&sandbox)));
    sandbox.ok("edit notes --include group:Muhasebe --include user:zeynep=read_*");
    sandbox
}

/// Runs the script as this user's PC would, while the gateway is up.
fn served(sandbox: &Sandbox, user: &str, script: &str) -> Run {
    let start = "mcpdesk serve --http 127.0.0.1:8443 --tls-cert ../server.pem --tls-key ../server.key";
    let token = format!("export MCPDESK_TOKEN=$(mcpdesk token issue {user})");
    sealed(sandbox, &format!("{token}; {start} | {{ read ready; echo $ready; {script}; mcpdesk serve --stop; }}"))
}

#[test]
fn two_users_get_different_tools_in_pi() {
    let sandbox = company();
    // Both have the same files: only the token differs.
    for scope in ["project", "pi-project"] {
        sandbox.ok(&format!("export --scope {scope} --user ayse --via https://localhost:8443"));
    }
    for reader in READERS {
        let call = |user, tool: &str| served(&sandbox, user, &format!("$RIG/pi-call.mjs {reader} notes {tool}"));
        sandbox.write("calls", "");
        call("zeynep", "read_note").says("a note");
        call("zeynep", "delete_note").hides("deleted");
        assert!(!sandbox.read("calls").contains("delete_note"), "{reader}");
        call("ayse", "delete_note").says("deleted");
    }
}

#[test]
fn claude_code_connects_through_the_gateway_while_its_token_is_valid() {
    let sandbox = company();
    sandbox.write(
        "home/.claude.json",
        json!({ "projects": { sandbox.path("project").to_str().unwrap(): { "hasTrustDialogAccepted": true } } })
            .to_string(),
    );
    sandbox.ok("export --client claude-code --scope global --user ayse --via https://localhost:8443");
    served(&sandbox, "ayse", "claude mcp list").says("running at https://localhost:8443/mcp").says(" Connected");
    served(&sandbox, "ayse", "mcpdesk token revoke ayse; claude mcp list").says("notes").hides(" Connected");
}
