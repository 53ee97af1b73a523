//! The guard as a process, in front of a process.

use serde_json::{Value, json};

use crate::support::assistant::{Assistant, text_of};
use crate::support::{PROJECT, Run, Sandbox, eventually, test_server};

fn guard(sandbox: &Sandbox, flags: &str, server_flags: &str) -> Assistant {
    let line = format!(
        "guard notes --param 'ENV.CALLS={}' {flags} -- '{}' {server_flags}",
        sandbox.path("calls").display(),
        test_server()
    );
    Assistant::start(&mut sandbox.mcpdesk(&line)).greeted(json!({}))
}

#[test]
fn a_forbidden_call_never_arrives_and_no_database_is_made() {
    let sandbox = Sandbox::new();
    let mut assistant = guard(&sandbox, "--allow read_*;echo", "");
    // Listed only on the second page, and called before any listing.
    assert_eq!(text_of(&assistant.call("echo", json!({ "message": "ş".repeat(500_000) }))).len(), 1_000_000);
    assert_eq!(assistant.tools(), ["read_note", "echo"]);
    assert_eq!(assistant.call("delete_note", json!({}))["error"]["code"], -32602);
    // Some servers end a line at a carriage return, and would find a call in this.
    assistant.send(
        &"{\"jsonrpc\":\"2.0\",\"id\":90,\"method\":\"ping\",\"params\":{\"a\":\r{\"method\":\"tools/call\"}\r}}",
    );
    assert_eq!(assistant.next()["id"], 90);
    assistant.finish().exits(0);
    assert!(!sandbox.read("calls").contains("delete_note") && !sandbox.read("calls").contains('\r'));
    assert_eq!(sandbox.files().len(), 1);
}

#[test]
fn an_exported_entry_gives_the_server_its_card_word_for_word() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AD", "from the environment");
    let home = sandbox.path("home");
    let parameters = format!(
        "--env A=@AD --env B=pa$AD --env C=!date --env D=${{UNSET:-fallback}} --param 'CWD={}'",
        home.display()
    );
    sandbox.ok(&format!(
        r#"add notes --scope project {parameters} -- '{}' "C:\Program Files\Araç\" x=${{AD}} ~/a "" {{env:AD}}"#,
        test_server()
    ));
    let entry = sandbox.servers(PROJECT)["notes"].take();
    assert_eq!(entry["env"], json!({ "AD": "${AD}" }));
    let setup: Value =
        serde_json::from_str(text_of(&Assistant::for_entry(&sandbox, &entry).call("setup", json!({})))).unwrap();
    assert_eq!(setup["args"], json!([r"C:\Program Files\Araç\", "x=from the environment", "~/a", "", "{env:AD}"]));
    assert_eq!(setup["cwd"], json!(home));
    for (name, value) in [("A", "from the environment"), ("B", "pa$AD"), ("C", "!date"), ("D", "fallback")] {
        assert_eq!(setup["env"][name], value);
    }
}

#[test]
fn what_stops_it_from_starting_is_named_to_the_assistant_too() {
    let mut sandbox = Sandbox::new();
    sandbox.set("BLANK", " ");
    sandbox.set("UNEXPANDED", "${UNEXPANDED}");
    for (flags, cause) in [
        ("--param ENV.A=@UNSET -- sh", "variable UNSET is not set"),
        ("--param ENV.A=@BLANK -- sh", "variable BLANK is not set"),
        ("--url https://erp.example.com --key @UNEXPANDED", "variable UNEXPANDED is not set"),
        ("-- no-such-program", "no-such-program was not found"),
        ("--param CWD=no-such-folder -- sh", "no-such-folder does not exist"),
    ] {
        let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&format!("guard notes {flags}")));
        assert!(text_of(&assistant.handshake(json!({}))).contains(cause));
        assistant.finish().exits(1).says(cause);
    }
    sandbox.run("guard --allow '' -- sh").exits(2).says("names no tool");
    sandbox.run("guard --url https://erp.example.com --key hunter2").exits(2).hides("hunter2");
}

#[test]
fn a_slow_call_times_out_and_holds_up_no_other() {
    let sandbox = Sandbox::new();
    let mut assistant = guard(&sandbox, "--timeout 1500", "");
    let slow = assistant.begin("tools/call", json!({ "name": "wait", "arguments": { "ms": 50_000 } }));
    assert_eq!(text_of(&assistant.call("read_note", json!({}))), "ran read_note");
    let late = assistant.next();
    assert!(late["id"] == slow && text_of(&late).contains("1500 ms"), "{late}");
    assistant.finish().exits(0);
    assert!(sandbox.read("calls").contains("notifications/cancelled"));
}

#[test]
fn a_key_that_the_server_echoes_is_masked_and_its_death_is_explained() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AD", "planted-\"key\"-ş");
    let mut assistant = guard(&sandbox, "--param ENV.API_TOKEN=@AD", "");
    assert_eq!(text_of(&assistant.call("leak", json!({}))), "bad key ••••");
    let lost = assistant.call("crash", json!({}));
    let status = if cfg!(windows) { "exit code: 3" } else { "exit status: 3" };
    assert!(text_of(&lost).contains(status) && text_of(&lost).contains("out of cheese: ••••"), "{lost}");
    assistant.finish().exits(1).says("rejected \\u001b[2J••••").says("not json ••••").hides("planted");
}

#[test]
fn answers_what_was_piped_to_it_before_it_ends() {
    let sandbox = Sandbox::new();
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "wait", "arguments": { "ms": 100 } } });
    let oversized = "x".repeat((64 << 20) + 1);
    let mut command = sandbox.mcpdesk(&format!("guard --allow wait -- '{}'", test_server()));
    Run::of(&mut command, &format!("{oversized}\n{call}")).exits(0).says("limit of 64 MiB").says("waited");
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_is_left_however_the_guard_ends() {
    let is_alive =
        |pid: &str| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    for ending in ["hang up", "TERM", "KILL", "crash"] {
        let sandbox = Sandbox::new();
        let mut assistant = guard(&sandbox, "", "--stubborn");
        let family = text_of(&assistant.call("spawn", json!({}))).to_owned();
        assert!(family.split(' ').all(is_alive));
        match ending {
            "hang up" => _ = assistant.process.stdin.take(),
            "crash" => _ = assistant.call("crash", json!({})),
            signal => {
                _ = Run::of(
                    sandbox.command("sh").args(["-c", &format!("kill -s {signal} {}", assistant.process.id())]),
                    "",
                )
                .exits(0);
            }
        }
        eventually(ending, || !family.split(' ').any(is_alive) && assistant.process.try_wait().unwrap().is_some());
    }
}

#[cfg(windows)]
#[test]
fn a_batch_launcher_is_found_by_its_bare_name_and_gets_its_arguments_whole() {
    let mut sandbox = Sandbox::new();
    // As Node installs them: a script for sh, and one for cmd.
    sandbox.write("bin/npx", "#!/bin/sh\n");
    sandbox.write("bin/npx.cmd", format!("@\"{}\" %*\r\n", test_server()));
    sandbox.set("Path", sandbox.path("bin"));
    sandbox.set("Erp_Key", "value");
    let line = r#"guard --param ENV.A=@ERP_KEY -- npx -y "Satış & Pazarlama" "C:\Program Files\a""#;
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(line)).greeted(json!({}));
    let setup: Value = serde_json::from_str(text_of(&assistant.call("setup", json!({})))).unwrap();
    assert_eq!(setup["args"], json!(["-y", "Satış & Pazarlama", r"C:\Program Files\a"]));
    assert_eq!(setup["env"]["A"], "value");
}

#[cfg(windows)]
#[test]
fn the_job_ends_the_servers_children_when_the_guard_is_killed() {
    let sandbox = Sandbox::new();
    let program = sandbox.path("server.exe");
    std::fs::copy(test_server(), &program).unwrap();
    let line = format!("guard -- '{}' --stubborn", program.display());
    let mut assistant = Assistant::start(&mut sandbox.mcpdesk(&line)).greeted(json!({}));
    assistant.call("spawn", json!({}));
    // The file of a running program cannot be written.
    let is_running = || std::fs::File::options().write(true).open(&program).is_err();
    assert!(is_running());
    assistant.process.kill().unwrap();
    eventually("the server and its child are gone", || !is_running());
}
