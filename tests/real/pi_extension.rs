//! `/mcpdesk` inside the real Pi.

use crate::rig::{READERS, sealed};
use crate::support::Sandbox;

#[test]
fn answers_in_pi_with_no_request_to_the_model() {
    for reader in READERS {
        let sandbox = Sandbox::new();
        sandbox.ok("add internal --scope project -- sh");
        sandbox.ok("pi-extension").says("File modified");
        let typed = |words: &str| sealed(&sandbox, &format!("$RIG/pi-command.mjs {reader} {words}")).exits(0);
        assert_eq!(
            typed("'/mcpdesk status'").says("internal  project  stdio").says("pending-approval").json()["requests"],
            0
        );
        assert_eq!(
            typed("/mcpdesk approve internal Approve").says("Approved MCP server internal").json()["requests"],
            0
        );
        sandbox.ok("list").says("ready");
        // The count is real: ordinary text does reach the model.
        assert_ne!(typed("hello").json()["requests"], 0, "{reader}");
    }
}
