//! Certificates as administrators make them with OpenSSL, and each way of trusting one.

use serde_json::json;

use crate::rig::{Running, SCRIPTS, certificates, sealed, search_path};
use crate::support::assistant::{Assistant, text_of};
use crate::support::gateway::Gateway;
use crate::support::{Run, Sandbox, rig_folder};

const NEW: &str = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.pem";
const BY_AUTHORITY: &str = "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE";

/// A server whose certificate `own.pem` the script makes, with its address.
fn serving(script: &str) -> (Sandbox, String, Running) {
    let sandbox = Sandbox::with_company();
    certificates(&sandbox);
    Run::of(sandbox.command("sh").current_dir(&sandbox.root).args(["-c", script]), "").exits(0);
    let mut command = sandbox.command(format!("{SCRIPTS}/sdk/server.mjs"));
    command.args(["../own.pem", "../own.key"]).env("PATH", search_path()).env("RIG_DIR", rig_folder()).env("PORT", "0");
    let mut server = Running::start(&mut command);
    (sandbox, format!("https://localhost:{}/mcp", server.first_line()), server)
}

fn test_with(sandbox: &Sandbox, url: &str, authority: &str) -> Run {
    sandbox.ok(&format!("add erp --replace --scope none --url {url} --param CA={}", sandbox.path(authority).display()));
    sandbox.run("test erp")
}

#[test]
fn each_way_of_trusting_works_in_the_test_the_guard_and_the_gateway() {
    for (flags, trusted) in [
        ("-subj /CN=erp -addext subjectAltName=DNS:localhost".to_owned(), "own.pem"),
        ("-subj /CN=localhost".to_owned(), "own.pem"),
        (format!("-subj /CN=erp -addext subjectAltName=DNS:localhost {BY_AUTHORITY}"), "authority.pem"),
        (format!("-subj /CN=localhost {BY_AUTHORITY}"), "authority.pem"),
        (format!("-subj /CN=localhost -addext subjectAltName=IP:10.0.0.5 {BY_AUTHORITY}"), "authority.pem"),
        ("-subj /CN=localhost -CA authority.pem -CAkey authority.key".to_owned(), "authority.pem"),
    ] {
        let (mut sandbox, url, _server) = serving(&format!("{NEW} {flags} && mkdir folder && cp {trusted} folder"));
        let on_card = format!("--param CA={}", sandbox.path(trusted).display());
        for (variable, place) in
            [("SSL_CERT_FILE", trusted), ("NODE_EXTRA_CA_CERTS", trusted), ("SSL_CERT_DIR", "folder"), ("", "")]
        {
            sandbox.variables.clear();
            let flags = if variable.is_empty() { format!("--url {url} {on_card}") } else { format!("--url {url}") };
            if !variable.is_empty() {
                sandbox.set(variable, sandbox.path(place));
            }
            sandbox.ok(&format!("add erp --replace --scope none --approval never {flags}"));
            sandbox.ok("test erp").says("greet");
            let gateway = Gateway::start(&sandbox, "");
            let answers = [
                Assistant::start(&mut sandbox.mcpdesk(&format!("guard {flags}")))
                    .greeted(json!({}))
                    .call("fail", json!({})),
                gateway.client(&sandbox, "ayse", "/mcp/erp").greeted(json!({})).call("fail", json!({})),
            ];
            assert_eq!(answers.each_ref().map(text_of), ["Dönem kapalı"; 2]);
        }
    }
}

#[test]
fn the_systems_store_counts_also_when_a_variable_names_another_file() {
    let (sandbox, url, _server) = serving(&format!("{NEW} -subj /CN=localhost && mkdir store && cp own.pem store"));
    sandbox.ok(&format!("add erp --scope none --url {url}"));
    let script = format!("mount --bind ../store /etc/ssl/certs && {} test erp", crate::support::PROGRAM);
    let mut command = sandbox.command("unshare");
    Run::of(command.args(["-m", "sh", "-c", &script]).env("SSL_CERT_FILE", "../authority.pem"), "").exits(0);
}

#[test]
fn an_authority_is_read_as_windows_exports_it() {
    let der = "openssl x509 -in own.pem -outform DER -out own.cer";
    let (sandbox, url, _server) =
        serving(&format!("{NEW} -subj /CN=localhost && {der} && iconv -t UTF-16 own.pem > wide.pem"));
    for file in ["own.cer", "wide.pem"] {
        test_with(&sandbox, &url, file).exits(0);
    }
    test_with(&sandbox, &url, "own.key").exits(1).says("holds no certificate");
}

#[test]
fn a_failed_test_shows_the_certificate_and_what_is_wrong_with_it() {
    let (sandbox, url, _server) = serving(&format!("{NEW} -subj /CN=localhost/O=Firma"));
    let printed =
        Run::of(sandbox.command("openssl").args("x509 -in ../own.pem -noout -fingerprint -sha256".split(' ')), "").out;
    let refused = test_with(&sandbox, &url, "authority.pem").exits(1).says("not trusted").says("CA=FILE");
    refused.says("Issued to: localhost").says("O=Firma").says(printed.trim().split_once('=').unwrap().1);

    let limited = "openssl req -x509 -key authority.key -subj /CN=authority -addext 'nameConstraints=permitted;DNS:firma.local' -out authority.pem";
    let expired = "openssl x509 -in own.pem -key own.key -days -1 -out old.pem && mv old.pem own.pem";
    let printer =
        "openssl req -x509 -key authority.key -subj /CN=printer -addext basicConstraints=CA:FALSE -out authority.pem";
    let namesake = "openssl req -x509 -newkey ed25519 -nodes -keyout other.key -subj /CN=authority -out other.pem";
    for (script, trusted, cause) in [
        (format!("{printer} && {NEW} -subj /CN=localhost {BY_AUTHORITY}"), "authority.pem", "not trusted"),
        (
            format!("{namesake} && {NEW} -subj /CN=localhost -CA other.pem -CAkey other.key"),
            "authority.pem",
            "not trusted",
        ),
        (
            format!("{NEW} -subj /CN=localhost -addext certificatePolicies=critical,1.2.3"),
            "own.pem",
            "critical extension",
        ),
        (
            format!("{NEW} -subj /CN=localhost -addext subjectAltName=DNS:erp.example.com"),
            "own.pem",
            "not for localhost",
        ),
        (format!("{NEW} -subj /CN=localhost && {expired}"), "own.pem", "out of date"),
        (format!("{limited} && {NEW} -subj /CN=localhost {BY_AUTHORITY}"), "authority.pem", "not trusted"),
    ] {
        let (sandbox, url, _server) = serving(&script);
        test_with(&sandbox, &url, trusted).exits(1).says(cause);
    }
}

#[test]
fn each_assistant_hands_the_guard_the_certificates_that_it_trusts() {
    let mut sandbox = Sandbox::new();
    certificates(&sandbox);
    sandbox.set("NODE_EXTRA_CA_CERTS", sandbox.path("authority.pem"));
    let project = sandbox.path("project").display().to_string();
    sandbox.write("home/.gemini/trustedFolders.json", json!({ &project: "TRUST_FOLDER" }).to_string());
    sandbox
        .write("home/.claude.json", json!({ "projects": { project: { "hasTrustDialogAccepted": true } } }).to_string());
    sandbox.ok("add erp --scope none --approval never --allow fail --url https://localhost:8931/mcp");
    for file in ["--client claude-code", "--client gemini", "--client codex"] {
        sandbox.ok(&format!("export --scope global {file}"));
    }
    sandbox.ok("export --scope pi-global");
    let served = |script: &str| {
        sealed(
            &sandbox,
            &format!(
                "mkfifo ready; $RIG/sdk/server.mjs ../server.pem ../server.key >ready & read port <ready; rm ready; {script} 2>&1; kill $!"
            ),
        )
    };
    served("claude mcp list").says(" Connected");
    served("gemini mcp list").says(" Connected");
    served("$RIG/codex-list.mjs").says("erp: fail");
    for reader in crate::rig::READERS {
        served(&format!("$RIG/pi-call.mjs {reader} erp fail")).says("Dönem kapalı");
    }
}
