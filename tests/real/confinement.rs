//! What a server that the gateway starts can read, with each of the kernel's means. The server here runs any command.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::rig::search_path;
use crate::support::assistant::{pid, text_of};
use crate::support::gateway::{Client, Gateway};
use crate::support::{DATABASE, PROGRAM, Run, Sandbox, rig_folder, test_server};

const NOBODY: u32 = 65534;
const SERVE: [&str; 4] = ["serve", "--json", "--http", "127.0.0.1:0"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Account {
    Root,
    Plain,
    /// As in a container, or where user namespaces are turned off.
    WithoutNamespaces,
}

/// Everyone has `shell`; `payroll` has a key. The programs are copied, since another account may not reach the build.
fn company() -> Sandbox {
    let mut sandbox = Sandbox::with_company();
    sandbox.set("PAYROLL_KEY", "planted-payroll-key");
    sandbox.set("PATH", search_path());
    fs::create_dir_all(sandbox.path("disk/backups")).unwrap();
    fs::copy(PROGRAM, sandbox.path("mcpdesk")).unwrap();
    fs::copy(test_server(), sandbox.path("server")).unwrap();
    sandbox.write("home/.npmrc", "fund=false\n");
    fs::create_dir(sandbox.path("disk/former")).unwrap();
    for line in ["config backup-folder ../disk/former", "backup", "config backup-folder ../disk/backups"] {
        sandbox.ok(line);
    }
    let server = sandbox.path("server");
    sandbox.ok(&format!("add shell --scope none -- {}", server.display()));
    sandbox.ok(&format!("add payroll --scope none --env KEY=@PAYROLL_KEY -- {}", server.display()));
    sandbox
}

fn serve(sandbox: &Sandbox, account: Account) -> Gateway {
    let mut command = sandbox.command("setpriv");
    match account {
        Account::Root => {}
        Account::Plain => {
            fs::set_permissions(&sandbox.root, fs::Permissions::from_mode(0o755)).unwrap();
            for entry in walkdir::WalkDir::new(&sandbox.root) {
                chown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        // Root may not map itself into a user namespace without the second.
        Account::WithoutNamespaces => _ = command.arg("--bounding-set=-sys_admin,-setfcap"),
    }
    Gateway::of(command.arg(sandbox.path("mcpdesk")).args(SERVE))
}

fn shell(client: &Client, line: &str) -> String {
    text_of(&client.call("shell", json!({ "line": line }))).to_owned()
}

#[test]
fn a_server_reads_nothing_of_the_gateways_and_all_else() {
    for (account, means) in
        [(Account::Root, "mounts"), (Account::Plain, "user-namespace"), (Account::WithoutNamespaces, "landlock")]
    {
        let sandbox = company();
        let token = sandbox.ok("token issue ayse").out;
        let gateway = serve(&sandbox, account);
        let [payroll, ayse] = ["/mcp/payroll", "/mcp/shell"]
            .map(|path| Client::new(&gateway.address, path, token.trim()).greeted(json!({})));
        let other_server = pid(&payroll.call("setup", json!({})));
        assert_eq!(shell(&ayse, "cat ~/.npmrc && echo new > made && cat made"), "fund=false\nnew\n", "{means}");

        assert_eq!(shell(&ayse, "file=$(mktemp) && echo new > $file && cat $file && rm $file"), "new\n", "{means}");

        // These files come after the server has started.
        let backup = sandbox.ok("backup --json").json()["path"].take();
        let (database, process) = (sandbox.path(DATABASE), gateway.process.id());
        let database = database.display();
        assert!(sandbox.path(&format!("{DATABASE}.calls")).exists());
        for path in [
            format!("{database}"),
            format!("{database}.calls*"),
            format!("{database}.backups/*"),
            backup.as_str().unwrap().to_owned(),
            "../disk/*/*".to_owned(),
            format!("/proc/{process}/environ"),
            format!("/proc/{process}/fd/*"),
            format!("/proc/{process}/root{database}"),
            format!("/proc/{other_server}/environ"),
            "/proc/self/environ".to_owned(),
        ] {
            let line = format!("timeout 5 cat {path} 2>/dev/null | grep -a -c -e 'SQLite format' -e planted");
            assert_eq!(shell(&ayse, &line), "0\n", "{means}: {path}");
        }
        shell(&ayse, &format!("umount -l $(dirname {database}); rm -f {database}; : > {database}"));
        sandbox.ok("can ayse shell");
    }
}

#[test]
fn a_backup_folder_that_comes_after_the_server_is_hidden_too() {
    for account in [Account::Root, Account::Plain, Account::WithoutNamespaces] {
        let sandbox = company();
        let token = sandbox.ok("token issue ayse").out;
        fs::remove_dir_all(sandbox.path("disk/backups")).unwrap();
        let gateway = serve(&sandbox, account);
        let ayse = Client::new(&gateway.address, "/mcp/shell", token.trim()).greeted(json!({}));
        fs::create_dir(sandbox.path("disk/backups")).unwrap();
        let backup = sandbox.ok("backup --json").json()["path"].take();
        fs::set_permissions(backup.as_str().unwrap(), fs::Permissions::from_mode(0o644)).unwrap();
        assert_eq!(shell(&ayse, "cat ../disk/*/* 2>/dev/null | wc -c"), "0\n", "{account:?}");
    }
}

#[test]
fn npx_runs_a_real_server_that_is_shut_in() {
    for account in [Account::Root, Account::Plain, Account::WithoutNamespaces] {
        let sandbox = company();
        let tools = rig_folder().join("tools");
        sandbox.ok(&format!(
            "add real --scope none --param CWD={} -- npx --offline mcp-server-everything",
            tools.display()
        ));
        let token = sandbox.ok("token issue ayse").out;
        let gateway = serve(&sandbox, account);
        let ayse = Client::new(&gateway.address, "/mcp/real", token.trim()).greeted(json!({}));
        assert_eq!(text_of(&ayse.call("echo", json!({ "message": "selam" }))), "Echo: selam", "{account:?}");
    }
}

#[test]
fn doctor_says_what_is_left_where_there_are_no_namespaces() {
    let sandbox = company();
    sandbox.ok("token issue ayse");
    sandbox.run("doctor").hides("NOTE");
    let mut doctor = sandbox.command("setpriv");
    Run::of(doctor.args(["--bounding-set=-sys_admin,-setfcap", PROGRAM, "doctor"]), "").says("Landlock alone");
}
