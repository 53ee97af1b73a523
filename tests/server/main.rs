//! A stdio MCP server that shows what reached it, and misbehaves on request.
//! With `CALLS` set, it appends every line that it reads to that file.
#![allow(clippy::unwrap_used)]

mod answers;
mod talking;

use std::io::Write;
use std::time::Duration;
use std::{env, fs, process, thread};

use answers::{answer, text};
use serde_json::{Value, json};

fn main() {
    if env::args().any(|argument| argument == "--linger") {
        return thread::sleep(Duration::from_secs(60));
    }
    if env::args().any(|argument| argument == "--talk") {
        return talking::serve(env::args().any(|argument| argument == "modern"));
    }
    for line in std::io::stdin().lines().map_while(Result::ok) {
        if let Ok(path) = env::var("CALLS") {
            fs::File::options()
                .append(true)
                .create(true)
                .open(path)
                .unwrap()
                .write_all(format!("{line}\n").as_bytes())
                .unwrap();
        }
        let request: Value = serde_json::from_str(&line).unwrap();
        thread::spawn(move || {
            if let Some(reply) = answer(&request, call) {
                println!("{reply}");
            }
        });
    }
    thread::sleep(if env::args().any(|argument| argument == "--stubborn") {
        Duration::from_secs(60)
    } else {
        Duration::from_millis(20)
    });
}

#[expect(clippy::zombie_processes, reason = "the child is meant to be left behind")]
fn call(tool: &str, arguments: &Value) -> Value {
    let key = env::var("API_TOKEN").unwrap_or_default();
    match tool {
        "echo" => text(arguments["message"].as_str().unwrap()),
        "wait" => {
            thread::sleep(Duration::from_millis(arguments["ms"].as_u64().unwrap()));
            text("waited")
        }
        "setup" => text(json!({
            "pid": process::id(),
            "cwd": env::current_dir().unwrap(),
            "args": env::args().skip(1).collect::<Value>(),
            "env": env::vars().collect::<Value>(),
        })),
        "leak" => {
            eprintln!("rejected \x1b[2J{key}");
            println!("not json {key}");
            json!({ "isError": true, "content": [{ "type": "text", "text": format!("bad key {key}") }] })
        }
        "spawn" => {
            let child = process::Command::new(env::current_exe().unwrap()).arg("--linger").spawn().unwrap();
            text(format!("{} {}", process::id(), child.id()))
        }
        "shell" => {
            let output =
                process::Command::new("sh").args(["-c", arguments["line"].as_str().unwrap()]).output().unwrap();
            text(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))
        }
        "crash" => {
            eprintln!("out of cheese: {key}");
            process::exit(3)
        }
        other => text(format!("ran {other}")),
    }
}
