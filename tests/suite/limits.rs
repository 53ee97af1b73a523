//! Input past a stated limit is refused within a cap on memory and processor time, and text cannot act.

use std::io::Write;

use serde_json::json;

use crate::support::{PROGRAM, PROJECT, Run, Sandbox, test_server};

/// In 600 MB of data and 30 seconds of processor time.
fn capped(sandbox: &Sandbox, line: &str, input: &str) -> Run {
    let mut command = sandbox.command("sh");
    command.args(["-c", r#"ulimit -d 600000; ulimit -t 30; exec "$@""#, "sh", PROGRAM]);
    Run::of(command.args(mcpdesk::card::arguments::split(line).unwrap()), input)
}

#[test]
fn each_limit_is_named() {
    let sandbox = Sandbox::new();
    for (name, mebibytes) in [("large.json", 65), ("large.csv", 101), ("large.xlsx", 101), ("endless.json", 8000)] {
        let mut file = std::fs::File::create(sandbox.path("project").join(name)).unwrap();
        file.write_all(b"{").and_then(|()| file.set_len(mebibytes << 20)).unwrap();
    }
    sandbox.write("project/deep.json", format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)));
    sandbox.write("project/deep.toml", format!("a = {}{}", "[".repeat(100_000), "]".repeat(100_000)));
    sandbox.write("project/long.csv", format!("Kullanıcı Kodu\n{}", "a\n".repeat(1_000_001)));
    let patterns = (0..1001).map(|number| format!("t{number};")).collect::<String>();
    for (line, limit) in [
        ("import large.json", "64 MiB"),
        ("export --out endless.json", "64 MiB"),
        ("import deep.json", "128 levels"),
        ("export --out deep.json", "128 levels"),
        ("import deep.toml", "80 levels"),
        ("user import large.csv", "100 MiB"),
        ("user import large.xlsx", "100 MiB"),
        ("user import long.csv", "1000000"),
        (&format!("add a --allow {patterns} -- server"), "1000"),
        (&format!("add a --note {} -- server", "a".repeat(65_537)), "64 KiB"),
    ] {
        let run = capped(&sandbox, line, "").exits(2);
        assert!(run.err.replace(',', "").contains(limit), "{line:.40}: {}", run.err);
    }
    let ping = json!({ "jsonrpc": "2.0", "id": 7, "method": "ping" });
    for line in [&format!("guard -- {}", test_server()), "serve"] {
        capped(&sandbox, line, &format!("{}\n{ping}\n", "x".repeat(200 << 20))).says("64 MiB").says(r#""id":7"#);
    }
    sandbox.ok(&format!("add many --scope none -- {} --many-tools", test_server()));
    assert!(capped(&sandbox, "test many", "").exits(1).err.replace(',', "").contains("10000"));
}

#[test]
fn control_characters_reach_no_terminal_header_or_spreadsheet() {
    const ACTING: &str = "\u{1b}]0;x\u{7}\u{9b}2J\r\u{202e}";
    let mut sandbox = Sandbox::with_company();
    sandbox.set("BROKEN", "a\r\nX-Injected: 1");
    sandbox.write("project/description", ACTING);
    sandbox.write(PROJECT, json!({ "mcpServers": { ACTING: { "command": ACTING, "args": [ACTING] } } }).to_string());
    sandbox.ok(&format!("add a --scope none -- {} --talk legacy", test_server()));
    sandbox.ok("add b --scope none --url http://127.0.0.1:1/mcp --param X-Name=@BROKEN");
    sandbox.run("test b").exits(1).says("cannot be sent");
    let call =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": format!("=1+1{ACTING}") } });
    Run::of(&mut sandbox.mcpdesk("serve --user ayse"), &format!("{call}\n")).exits(0);
    sandbox.ok("log --out calls.csv");
    let typed = [
        format!("user add u --name '{ACTING}'"),
        format!("group add '{ACTING}'"),
        format!("edit a --note '{ACTING}'"),
        format!("get '{ACTING}'"),
    ];
    let lines = typed.iter().map(String::as_str).chain([
        "list",
        "doctor",
        "test a",
        "import .mcp.json --dry-run",
        "log",
        "history",
        "user list",
    ]);
    let printed = lines
        .flat_map(|line| [sandbox.run(line), sandbox.run(&format!("{line} --json"))])
        .map(|run| run.out + &run.err);
    let sheet = sandbox.read("project/calls.csv").replace("\r\n", "\n");
    assert!(sheet.contains("'=1+1"), "{sheet}");
    for text in printed.chain([sheet]) {
        assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{text:?}");
    }
}
