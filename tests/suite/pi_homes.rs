//! piagent has a home of its own since 1.46, and its adapter has files of its own.

use serde_json::json;

use crate::support::Sandbox;

const PLAIN: &str = "home/.pi/agent/mcp.json";
const OWN: &str = "home/.piagent/agent/mcp.json";

#[test]
fn pi_global_and_the_extension_go_where_the_installed_piagent_reads() {
    for (has_own_home, variables, folder) in [
        (false, &[][..], "home/.pi/agent"),
        (true, &[], "home/.piagent/agent"),
        (true, &[("PI_CODING_AGENT_DIR", "home/.pi/agent")], "home/.piagent/agent"),
        (true, &[("PI_CODING_AGENT_DIR", "chosen")], "chosen"),
        (false, &[("PI_CODING_AGENT_DIR", "other"), ("PIAGENT_AGENT_DIR", "chosen")], "chosen"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.write("home/.pi/agent/settings.json", "{}");
        if has_own_home {
            sandbox.write("home/.piagent/agent/settings.json", "{}");
        }
        for (name, value) in variables {
            sandbox.set(name, sandbox.path(value));
        }
        sandbox.ok("add notes --scope pi-global -- sh");
        sandbox.ok("pi-extension");
        assert_eq!(sandbox.names(&format!("{folder}/mcp.json")), ["notes"]);
        assert!(sandbox.path(&format!("{folder}/extensions/mcpdesk.ts")).is_file());
        sandbox.ok("doctor");
    }
}

#[test]
fn the_old_file_is_kept_current_and_the_doctor_finds_what_is_only_there() {
    let sandbox = Sandbox::new();
    sandbox.write(PLAIN, json!({ "mcpServers": { "theirs": { "command": "sh" } } }).to_string());
    sandbox.ok("add notes --scope pi-global -- sh");
    sandbox.ok("pi-extension");
    sandbox.write("home/.piagent/agent/settings.json", "{}");

    let remedies = ["export notes --scope pi-global", "pi-extension"];
    let doctor = sandbox.run("doctor").exits(1).says("Only plain Pi reads it").says("theirs").says("mcpdesk import");
    doctor.says(remedies[0]).says(remedies[1]);
    for remedy in remedies {
        sandbox.ok(remedy);
    }
    sandbox.run("doctor").says("theirs").hides("export notes").hides("pi-extension");
    sandbox.ok("import --dry-run").says("theirs");

    sandbox.ok("edit notes --allow read_*");
    for file in [PLAIN, OWN] {
        assert_eq!(sandbox.servers(file)["notes"]["args"][3], "read_*");
    }
    sandbox.write(PLAIN, "{}");
    sandbox.ok(&format!("export --refresh --force --out '{}'", sandbox.path(PLAIN).display()));
    assert_eq!(sandbox.names(PLAIN), ["notes"]);
}

#[test]
fn the_doctor_finds_an_entry_of_the_adapters_own_that_lies_over_a_card() {
    for file in ["home/.pi/agent/mcp-adapter.json", "project/.pi/mcp-adapter.json", "home/.agents/mcp.json"] {
        let sandbox = Sandbox::new();
        sandbox.ok("add notes --allow read_* -- sh");
        sandbox.write(
            file,
            json!({ "mcpServers": { "notes": { "lifecycle": "eager" }, "other": { "command": "sh" } } }).to_string(),
        );
        sandbox.ok("doctor");
        sandbox.write(file, json!({ "mcpServers": { "notes": { "command": "sh", "args": [] } } }).to_string());
        sandbox.run("doctor --json").exits(1).says("overrides-card");
    }
}

#[test]
fn the_doctor_finds_a_copy_that_does_not_follow_its_card() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope pi-global -- sh");
    sandbox.write(OWN, std::fs::read(sandbox.path(PLAIN)).unwrap());
    sandbox.ok("edit notes --allow read_*");
    let remedy = "export notes --scope pi-global";
    sandbox.run("doctor").exits(1).says(remedy);
    sandbox.write(OWN, "{}");
    sandbox.ok(remedy);
    sandbox.ok("doctor");
    assert_eq!(sandbox.servers(OWN)["notes"]["args"][3], "read_*");
}

#[test]
fn a_tilde_in_pis_variable_is_the_home_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PI_CODING_AGENT_DIR", "~/chosen");
    sandbox.ok("add notes --scope pi-global -- sh");
    assert_eq!(sandbox.names("home/chosen/mcp.json"), ["notes"]);
}
