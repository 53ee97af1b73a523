//! An export hands the guard what it needs in that assistant, or leaves the card out and says why.

use serde_json::{Value, json};

use crate::http_server::{Server, plainly};
use crate::support::assistant::{Assistant, text_of};
use crate::support::gateway::Gateway;
use crate::support::{PROJECT, Sandbox, test_server};

#[test]
fn a_server_gets_its_users_environment_on_their_computer_and_only_the_base_from_a_gateway() {
    let mut sandbox = Sandbox::with_company();
    for name in ["JAVA_HOME", "PAY_KEY", "MCPDESK_TOKEN", "mcpdesk_erp__key"] {
        sandbox.set(name, "set");
    }
    let server = format!("-- '{}'", test_server());
    sandbox.ok(&format!("add own --scope none {server}"));
    sandbox.ok("add pay --scope none --url https://pay.example.com --key @PAY_KEY --exclude user:ayse");
    let gateway = Gateway::start(&sandbox, "");
    let on_stdio =
        |line: &str, tool| Assistant::start(&mut sandbox.mcpdesk(line)).greeted(json!({})).call(tool, json!({}));
    let answers = [
        on_stdio(&format!("guard {server}"), "setup"),
        on_stdio("serve --user ayse", "own__setup"),
        gateway.client(&sandbox, "ayse", "/mcp/own").greeted(json!({})).call("setup", json!({})),
    ];
    for (answer, expected) in answers.iter().zip([[true, true], [true, false], [false, false]]) {
        let variables = serde_json::from_str::<Value>(text_of(answer)).unwrap()["env"].take();
        assert_eq!(["JAVA_HOME", "PAY_KEY"].map(|name| variables[name] == "set"), expected);
        assert!(!variables.as_object().unwrap().keys().any(|name| name.to_uppercase().starts_with("MCPDESK_")));
    }
}

#[test]
fn codex_and_gemini_are_told_to_pass_on_the_proxy_and_the_certificates_for_a_remote_server() {
    let mut sandbox = Sandbox::new();
    sandbox.set("GEMINI_CLI_HOME", sandbox.path("gemini"));
    sandbox.ok("add erp --scope none --allow read_* --url https://erp.example.com/mcp");
    sandbox.ok("add local --scope none --allow read_* -- sh");
    for client in ["codex", "gemini"] {
        sandbox.ok(&format!("export --client {client} --scope global"));
    }
    let (codex, gemini) = (sandbox.read("home/.codex/config.toml"), sandbox.servers("gemini/.gemini/settings.json"));
    for name in ["HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        assert_eq!(codex.matches(&format!("\"{name}\"")).count(), 1, "{codex}");
        assert_eq!(gemini["erp"]["env"][name], format!("${{{name}:-}}"));
    }
    assert_eq!(gemini["local"]["env"], Value::Null);
}

#[test]
fn a_proxy_is_used_though_an_assistant_passes_its_other_spelling_empty() {
    let proxy = Server::start(plainly);
    let mut command = proxy.sandbox.mcpdesk("guard erp --url http://erp.invalid/mcp");
    command.env("http_proxy", proxy.url.replace("://", "://ali:gizli@")).env("ALL_PROXY", "");
    #[cfg(unix)]
    command.env("HTTP_PROXY", "");
    Assistant::start(&mut command).greeted(json!({}));
    let request = &proxy.requests()[0];
    assert_eq!(
        [&request.path, request.header("proxy-authorization")],
        ["http://erp.invalid/mcp", "Basic YWxpOmdpemxp"]
    );
}

#[cfg(not(windows))]
#[test]
fn claude_desktop_gets_no_entry_that_needs_a_variable() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add erp --scope none --url https://erp.example.com/mcp --key @ERP_KEY");
    sandbox.ok("add plain --scope none -- sh");
    let export = "export --client claude-desktop --scope global --out desktop.json";
    sandbox.ok(export).says("ERP_KEY would not arrive");
    assert_eq!(sandbox.names("project/desktop.json"), ["plain"]);
    sandbox
        .ok("export --client claude-desktop --scope global --out via.json --via https://mcp.example.com")
        .says("MCPDESK_TOKEN would not");
    assert!(sandbox.names("project/via.json").is_empty());
}

#[test]
fn a_card_with_its_own_authority_is_guarded() {
    let sandbox = Sandbox::new();
    sandbox.refused("add erp --url https://erp/mcp --param CA=firma.pem").says("full path");
    sandbox.ok(r"add erp --scope project --url https://erp/mcp --param 'CA=\\dc\certs$\firma.cer'");
    let entry = sandbox.servers(PROJECT)["erp"].take();
    let grant = mcpdesk::clients::GuardLine::read(&entry).unwrap();
    assert_eq!(grant.connection.options().authority.as_deref(), Some(r"\\dc\certs$\firma.cer"));
    sandbox.run("test erp").exits(1).says("firma.cer cannot be read");
}

#[test]
fn an_entry_holds_the_pins_of_allowed_tools_alone() {
    let server = Server::start(|request| {
        let tools: Value = (0..6000).map(|number| json!({ "name": format!("t{number}") })).collect();
        if request.is("tools/list") { request.result(json!({ "tools": tools })) } else { plainly(request) }
    });
    let sandbox = &server.sandbox;
    sandbox.ok(&format!("add erp --scope project --param PIN=1 --allow t1;t2 --url {}", server.url));
    sandbox.ok("test erp --accept");
    let entry = sandbox.servers(PROJECT)["erp"].take();
    assert!(entry.to_string().len() < 1000);
    assert_eq!(Assistant::for_entry(sandbox, &entry).tools(), ["t1", "t2"]);
    sandbox.ok("edit erp --allow t*");
    sandbox.ok("export").says("longer than this system can start");
}
