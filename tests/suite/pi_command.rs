//! What stands behind `/mcpdesk` in Pi.

use crate::support::Sandbox;

#[test]
fn the_pi_command_offers_menus_and_completions_and_adds_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("add inner --scope project -- sh");
    sandbox.ok("add outer -- sh");
    let values = |mode: &str, words: &str| {
        let answer = sandbox.ok(&format!("pi-command {mode} -- '{words}'")).json();
        answer["choices"]
            .as_array()
            .unwrap()
            .iter()
            .map(|choice| choice["value"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(values("complete", "d"), ["doctor", "disable"]);
    assert_eq!(values("complete", "get o"), ["get outer"]);
    assert_eq!(values("run", "approve"), ["review inner"]);
    assert_eq!(values("run", "review inner"), ["approve inner", "reject inner"]);
    sandbox.ok("pi-command run -- 'add x -- sh'").says("mcpdesk add x -- sh");
    assert_eq!(sandbox.ok("pi-command run -- 'remove outer'").json()["level"], "error");
    assert_eq!(sandbox.states(), ["outer global ready", "inner project pending-approval"]);

    sandbox.write("home/.pi/agent/extensions/mcpdesk.ts", "// someone's own");
    sandbox.refused("pi-extension").says("left as it is");
}
