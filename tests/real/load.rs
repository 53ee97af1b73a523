//! Two hundred people on one gateway, while its servers are killed and its cards edited.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use serde_json::json;

use crate::support::assistant::text_of;
use crate::support::gateway::{Client, Gateway};
use crate::support::{Run, Sandbox, eventually, kilobytes, test_server};

const USERS: usize = 200;
const CALLS_A_ROUND: usize = 1500;
const ROUNDS: usize = 12;

#[test]
fn each_gets_their_own_answers_and_nothing_is_left_behind() {
    let sandbox = Sandbox::new();
    let rows: String = (0..USERS).map(|number| format!("u{number};G{}\n", number % 2)).collect();
    sandbox.write("project/users.csv", format!("Kullanıcı Kodu;Grup\n{rows}"));
    sandbox.ok("user import users.csv");
    let server = format!("--env CALLS={} -- {}", sandbox.path("calls").display(), test_server());
    sandbox.ok(&format!("add own --scope none --approval never --allow echo {server}"));
    sandbox.ok(&format!(
        "add shared --scope none --approval never --allow echo --param SHARED=1 --include group:G0 {server}"
    ));
    let mut gateway = Gateway::start(&sandbox, "--rate 100000");
    let tokens = sandbox.ok("token issue --all").out;
    let (answered, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let person = |line: &str| {
        let (user, token) = line.split_once(char::is_whitespace).unwrap();
        let number: usize = user[1..].parse().unwrap();
        let client = Client::new(&gateway.address, "/mcp", token.trim());
        let client = if number % 4 < 2 { client.greeted(json!({})) } else { client.in_modern_era(json!({})) };
        for turn in (0..).take_while(|_| !is_over.load(Relaxed)) {
            let tool = ["own__echo", "shared__echo", "own__delete_note"][turn % 3];
            let is_forbidden = turn % 3 == 2 || (turn % 3 == 1 && number % 2 == 1);
            let message = format!("<{user} {turn} {}>", if is_forbidden { "forbidden" } else { "" });
            let answer = client.call(tool, json!({ "message": message }));
            if is_forbidden {
                assert_eq!(answer["error"]["code"], -32602, "{answer}");
            } else if answer["result"].is_object() && answer["result"]["isError"] != true {
                assert_eq!(text_of(&answer), message);
                answered.fetch_add(1, Relaxed);
            }
        }
    };
    let (mut servers, mut memory) = (Vec::new(), Vec::new());
    thread::scope(|scope| {
        let people: Vec<_> = tokens.lines().map(|line| scope.spawn(|| person(line))).collect();
        for round in 1..=ROUNDS {
            let goal = answered.load(Relaxed) + CALLS_A_ROUND;
            while answered.load(Relaxed) < goal && !people.iter().any(|person| person.is_finished()) {
                thread::sleep(std::time::Duration::from_millis(20));
            }
            memory.push(kilobytes(gateway.process.id(), "RssAnon"));
            let running = gateway.servers();
            Run::of(
                sandbox
                    .command("sh")
                    .args(["-c", "kill -9 \"$@\"", "sh"])
                    .args(running.iter().step_by(5).map(u32::to_string)),
                "",
            );
            sandbox.run(&format!("edit {} --env ROUND={round}", ["own", "shared"][round % 2]));
            servers.extend(running);
        }
        is_over.store(true, Relaxed);
    });
    eprintln!("{} answers, {} servers, kB: {memory:?}", answered.into_inner(), servers.len());
    assert!(sandbox.read("calls").contains("<u0 ") && !sandbox.read("calls").contains("forbidden"));
    assert!(memory[ROUNDS - 1] < memory[ROUNDS / 2] * 11 / 10, "{memory:?}");
    servers.extend(gateway.servers());
    sandbox.ok("serve --stop");
    assert!(gateway.process.wait().unwrap().success());
    eventually("no server is left", || !servers.iter().any(|id| std::path::Path::new(&format!("/proc/{id}")).exists()));
}
