//! The protocol's official suite, against the gateway as a server and the guard as a client.

use std::collections::BTreeSet;

use crate::daemons::{on_each_transport, start_keyring};
use crate::rig::{Running, SCRIPTS, search_path};
use crate::support::gateway::Gateway;
use crate::support::{Run, Sandbox, rig_folder};

fn suite(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(sandbox.command(rig_folder().join("conformance/node_modules/.bin/conformance")).args(arguments), "")
}

fn passed(sandbox: &Sandbox, url: &str) -> BTreeSet<String> {
    let run = suite(sandbox, &["server", "--suite", "all", "--url", url]);
    run.out.lines().filter_map(|line| Some(line.strip_prefix("✓ ")?.split_once(':')?.0.to_owned())).collect()
}

#[test]
fn a_server_passes_through_the_gateway_what_it_passes_alone() {
    let mut sandbox = Sandbox::with_company();
    let transports = on_each_transport(&mut sandbox);
    let alone = passed(&sandbox, transports[0].0.trim_start_matches("--url "));
    assert!(alone.len() > 10, "{alone:?}");
    let gateway = Gateway::start(&sandbox, "");
    sandbox.set("MCPDESK_TOKEN", sandbox.ok("token issue ayse").out.trim());
    let mut forwarder = Running::start(
        sandbox.command(format!("{SCRIPTS}/with-token.mjs")).arg(gateway.address.rsplit(':').next().unwrap()),
    );
    let port = forwarder.first_line();
    for (number, (flags, _)) in transports.iter().enumerate() {
        sandbox.ok(&format!("add s{number} --scope none {flags}"));
        let served = passed(&sandbox, &format!("http://localhost:{port}/mcp/s{number}"));
        assert!(served.is_superset(&alone), "{flags}: {:?}", alone.difference(&served));
    }
}

#[test]
fn the_guard_passes_the_core_and_the_authorization_code_scenarios() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", search_path());
    let _keyring = start_keyring(&mut sandbox);
    let listed = suite(&sandbox, &["list", "--client"]).exits(0).out;
    let wanted = listed.lines().filter(|line| !line.ends_with("[extension]"));
    let scenarios: Vec<_> = wanted.filter_map(|line| line.strip_prefix("  - ")?.split(' ').next()).collect();
    assert!(scenarios.len() > 20, "{listed}");
    let client = format!("{SCRIPTS}/conformance-client.mjs");
    let runs =
        scenarios.iter().map(|name| (name, suite(&sandbox, &["client", "--command", &client, "--scenario", name])));
    for (name, run) in runs {
        // Its metadata names an issuer other than the one that serves it, which RFC 8414 says to refuse.
        if *name == "auth/2025-03-26-oauth-metadata-backcompat" {
            run.says("issuer mismatch")
        } else {
            run.exits(0)
        };
    }
}
