//! `user sync` against a real Active Directory: Samba, on a network of its own.

use std::process::Command;

use crate::rig::{Running, SCRIPTS};
use crate::support::{PROGRAM, Run, Sandbox};

const BASE: &str = "DC=firma,DC=test";

struct Domain {
    running: Running,
    /// A process on the directory's network.
    process: String,
    config: String,
    authority: String,
}

impl Domain {
    fn start(sandbox: &mut Sandbox) -> Self {
        let mut command = Command::new(format!("{SCRIPTS}/sealed"));
        command.arg(&sandbox.root).arg(format!("{SCRIPTS}/with-directory"));
        let mut running = Running::start(command.args(["sh", "-c", "echo $$ $AD_CONF $AD_CA $AD_PASSWORD; read end"]));
        let told = running.first_line();
        let [process, config, authority, password] =
            told.split(' ').map(str::to_owned).collect::<Vec<_>>().try_into().unwrap();
        sandbox.set("AD_PASSWORD", password);
        Self { running, process, config, authority }
    }

    #[track_caller]
    fn samba(&self, line: &str) {
        Run::of(Command::new("samba-tool").args(line.split(' ')).args(["-s", &self.config]), "").exits(0);
    }

    #[track_caller]
    fn sync(&self, sandbox: &Sandbox, base: &str) -> Run {
        let mut command = sandbox.command("nsenter");
        command.args(["--net", "--target", &self.process, PROGRAM, "user", "sync", "--url", "ldaps://localhost"]);
        command.args(["--bind", "Administrator@firma.test", "--password", "@AD_PASSWORD"]);
        Run::of(command.args(["--base", base, "--ca", &self.authority]), "").exits(0)
    }
}

impl Drop for Domain {
    /// Killing the script would leave Samba running.
    fn drop(&mut self) {
        self.running.0.stdin.take();
        _ = self.running.0.wait();
    }
}

fn can(sandbox: &Sandbox, question: &str) -> bool {
    let answer = sandbox.run(&format!("can {question}"));
    assert!(answer.code < 2, "{answer:?}");
    answer.code == 0
}

#[test]
fn accounts_and_groups_are_followed_by_their_guids() {
    let mut sandbox = Sandbox::new();
    let domain = Domain::start(&mut sandbox);
    let base = format!("OU=Personel,{BASE}");
    domain.samba(&format!("ou add {base}"));
    for login in ["akaya", "ali", "can"] {
        domain.samba(&format!("user add {login} Parola-1234 --userou=OU=Personel"));
    }
    // Stajyerler lies outside the base, and Bayiler has no member yet.
    for line in ["group add Stajyerler", "group addmembers Stajyerler can", "group add Bayiler --groupou=OU=Personel"] {
        domain.samba(line);
    }
    domain.sync(&sandbox, &base);
    sandbox
        .ok("add erp --scope none --exclude user:akaya --exclude group:Stajyerler --exclude group:Bayiler -- server");
    sandbox.ok("add bordro --scope none --include user:ali -- server");
    sandbox.ok("token issue ali");

    domain.samba("user rename akaya --samaccountname=ademir");
    domain.samba("group rename Stajyerler --samaccountname=Adaylar --force-new-cn=Adaylar");
    domain.sync(&sandbox, &base).says("it was akaya").hides("Gains");
    assert!(!can(&sandbox, "ademir erp") && !can(&sandbox, "can erp"));
    sandbox.ok("get erp").says("ademir").says("Adaylar");

    domain.samba("user delete ali");
    domain.samba("user add ali Parola-1234 --userou=OU=Personel");
    domain.sync(&sandbox, &base).says("stay with ali~1: bordro").says("Gains erp: ali (");
    assert!(!can(&sandbox, "ali bordro") && !can(&sandbox, "ali~1 bordro"));
    sandbox.ok("token list").says("revoked").hides("valid");

    domain.samba("group addmembers Bayiler ali");
    domain.samba("group removemembers Adaylar can");
    domain.sync(&sandbox, &base).says("Loses erp: ali").says("Gains erp: can");
    domain.samba("user disable can");
    domain.sync(&sandbox, BASE);
    assert!(!can(&sandbox, "can erp") && !can(&sandbox, "krbtgt erp"));
    domain.samba("user enable can");
    domain.sync(&sandbox, BASE).says("Gains erp: can");

    domain.samba("user disable can");
    domain.sync(&sandbox, BASE);
    sandbox.ok("user disable can");
    domain.sync(&sandbox, BASE);
    domain.samba("user enable can");
    domain.sync(&sandbox, BASE).says("stay so until you make them active: can");
}
