//! The real keyring and the reference server, each running for one test alone.

use std::io::Write;
use std::net::TcpStream;
use std::process::Stdio;

use crate::rig::{Running, free_port, search_path};
use crate::support::{Run, Sandbox, eventually};

pub fn ask_keyring(sandbox: &Sandbox, words: &str) -> Run {
    Run::of(
        sandbox
            .command("dbus-send")
            .args(["--session", "--print-reply", "--dest=org.freedesktop.secrets"])
            .args(words.split(' ')),
        "",
    )
}

/// The bus can start no service, so the keyring is the one started here, and has no way to prompt.
pub fn start_keyring(sandbox: &mut Sandbox) -> [Running; 2] {
    let policy = r#"<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>"#;
    sandbox.write(
        "bus.conf",
        format!(
            "<busconfig><type>session</type><listen>unix:path={}</listen>{policy}</busconfig>",
            sandbox.path("bus").display()
        ),
    );
    let mut bus = Running::start(
        sandbox
            .command("dbus-daemon")
            .args(["--nofork", "--print-address", "--config-file"])
            .arg(sandbox.path("bus.conf")),
    );
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", bus.first_line());
    let mut keyring = Running::start(sandbox.command("gnome-keyring-daemon").args([
        "--foreground",
        "--unlock",
        "--components=secrets",
    ]));
    keyring.0.stdin.take().unwrap().write_all(b"password").unwrap();
    let default = "/org/freedesktop/secrets org.freedesktop.Secret.Service.ReadAlias string:default";
    eventually("the keyring answers", || ask_keyring(sandbox, default).out.contains("collection/login"));
    [keyring, bus]
}

/// Each transport's flags for a card, with the server that they reach.
pub fn on_each_transport(sandbox: &mut Sandbox) -> Vec<(String, Option<Running>)> {
    sandbox.set("PATH", search_path());
    let remote = |(mode, path): (&str, &str)| {
        let port = free_port();
        let server = Running::start(
            sandbox.command("mcp-server-everything").arg(mode).env("PORT", port.to_string()).stderr(Stdio::null()),
        );
        eventually("the server listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        (format!("--url http://127.0.0.1:{port}{path}"), Some(server))
    };
    [("streamableHttp", "/mcp"), ("sse", "/sse --sse")]
        .map(remote)
        .into_iter()
        .chain([("-- mcp-server-everything stdio".to_owned(), None)])
        .collect()
}
