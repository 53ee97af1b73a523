//! The real assistants and servers that `tests/rig/setup` installs, and other programs that a test keeps running.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::support::{PROGRAM, Run, Sandbox, rig_folder};

pub const READERS: [&str; 3] = ["adapter-2.15", "adapter-2.36", "pi-1.12"];
pub const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig");

/// With mcpdesk, Node and the rig's servers on it.
pub fn search_path() -> String {
    let (rig, own) = (rig_folder(), Path::new(PROGRAM).parent().unwrap());
    format!("{}:{1}/tools/node_modules/.bin:{2}", own.display(), rig.display(), std::env::var("PATH").unwrap())
}

/// Runs a shell script with the sandbox's home and project, and a network of its own. `$RIG` holds the rig's scripts.
pub fn sealed(sandbox: &Sandbox, script: &str) -> Run {
    let mut command = Command::new(format!("{SCRIPTS}/sealed"));
    command
        .env("PATH", search_path())
        .env("RIG_DIR", rig_folder())
        .arg(&sandbox.root)
        .arg("env")
        .arg(format!("RIG={SCRIPTS}"));
    Run::of(
        command
            .args(sandbox.variables.iter().map(|(name, value)| format!("{name}={value}")))
            .args(["sh", "-c", script]),
        "",
    )
}

/// The flags and command of a card for the notes server, which records its calls in `calls`.
pub fn notes_server(sandbox: &Sandbox) -> String {
    format!("--env NOTES_LOG={} -- node {SCRIPTS}/notes-server.mjs", sandbox.path("calls").display())
}

pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap_or_else(|error| panic!("{command:?}: {error}")),
        )
    }

    pub fn first_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().expect("a first line").unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// `authority.pem`, and `server.pem` with `server.key` for localhost, in the sandbox's root.
pub fn certificates(sandbox: &Sandbox) {
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let script = format!(
        "{new} -subj /CN=authority -keyout authority.key -out authority.pem && \
         {new} -subj /CN=localhost -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
         -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    );
    Run::of(sandbox.command("sh").current_dir(&sandbox.root).args(["-c", &script]), "").exits(0);
}
