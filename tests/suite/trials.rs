//! `mcpdesk test`

use serde_json::{Value, json};

use crate::support::{Sandbox, test_server};

fn names_with(report: &Value, key: &str, value: Value) -> Vec<String> {
    let tools = report["tools"].as_array().unwrap().iter();
    tools.filter(|tool| tool[key] == value).map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_test_reads_every_page_of_tools_and_says_which_are_allowed() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("add own --scope none --allow echo;nothing* -- {}", test_server()));
    let report = sandbox.ok("test own --json").json();
    assert_eq!(report["tools"].as_array().unwrap().len(), crate::answers::TOOLS.len());
    assert_eq!(names_with(&report, "allowed", json!(true)), ["echo"]);
    assert_eq!(report["warnings"], json!(["These patterns match no tool of the server: nothing*"]));
}

#[test]
fn the_next_test_names_a_new_tool_that_a_star_admits() {
    let sandbox = Sandbox::new();
    let script = |tools: &str| format!("exec {} sample-server {tools}", env!("CARGO_BIN_EXE_mcpdesk"));
    sandbox.write("project/server.sh", script("payroll"));
    sandbox.ok("add own --scope none --allow list_* -- /bin/sh server.sh");
    sandbox.ok("test own").hides("are new");
    sandbox.write("project/server.sh", script("files"));
    let report = sandbox.ok("test own --json").json();
    assert_eq!(report["gone"], json!(["read_payslip", "list_leave"]));
    assert!(report["warnings"][0].as_str().unwrap().ends_with("named them: list_files"), "{report}");
}

#[test]
fn a_failed_test_gives_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("project/dies.sh", "echo 'no licence' >&2; exit 3");
    sandbox.write("project/floods.sh", "exec yes");
    for (flags, cause) in [
        ("-- no-such-program", "no-such-program"),
        ("-- /bin/sh dies.sh", "no licence"),
        ("--url http://127.0.0.1:9/mcp --key @UNSET_KEY", "UNSET_KEY"),
        (&format!("--timeout 5000 -- {} --linger", test_server()), "5000 ms"),
        ("--timeout 5000 -- /bin/sh floods.sh", "5000 ms"),
    ] {
        sandbox.ok(&format!("add own --scope none {flags}"));
        sandbox.run("test own").exits(1).says(cause);
        sandbox.ok("remove own");
    }
}
