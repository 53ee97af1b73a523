//! `user sync` against OpenLDAP on loopback, with more entries than it gives without paging.

use std::fmt::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use serde_json::{Value, json};

use crate::daemons::start_keyring;
use crate::rig::{Running, certificates, free_port};
use crate::support::{DATABASE, Run, Sandbox, eventually};

const BASE: &str = "dc=firma,dc=test";

/// `people` each have a login and more lines. `limits` are the reading account's.
fn slapd(sandbox: &Sandbox, people: &[(String, &str)], limits: &str) -> (Running, [u16; 2]) {
    let folder = sandbox.path("ldap");
    _ = std::fs::remove_dir_all(&folder);
    let schemas = ["core", "cosine", "nis", "inetorgperson"]
        .map(|name| format!("include /etc/ldap/schema/{name}.schema\n"))
        .concat();
    let (root, folder) = (sandbox.root.display(), folder.display());
    sandbox.write("ldap/slapd.conf", format!(
        "{schemas}modulepath /usr/lib/ldap\nmoduleload back_mdb\nTLSCertificateFile {root}/server.pem\nTLSCertificateKeyFile {root}/server.key\n\
         security ssf=128\ndatabase mdb\nmaxsize 100000000\nsuffix {BASE}\ndirectory {folder}\nlimits users {limits}\n"
    ));
    let mut ldif = format!(
        "dn: {BASE}\nobjectClass: domain\ndc: firma\n\ndn: cn=reader,{BASE}\nobjectClass: person\ncn: reader\nsn: r\nuserPassword: planted\n\n"
    );
    for (login, more) in people {
        write!(ldif, "dn: uid={login},{BASE}\nobjectClass: inetOrgPerson\nobjectClass: shadowAccount\nuid: {login}\ncn: Çalışan {login}\nsn: s\n{more}\n").unwrap();
    }
    for (group, members) in [
        ("Muhasebe", ["uid=u1", "cn=Stajyerler"]),
        ("Stajyerler", ["UID=u2", "cn=Muhasebe"]),
        ("Tümü", ["uid=u3", "cn=Muhasebe"]),
    ] {
        let members = members.map(|member| format!("member: {member},{BASE}\n")).concat();
        write!(ldif, "dn: cn={group},{BASE}\nobjectClass: groupOfNames\ncn: {group}\n{members}\n").unwrap();
    }
    let config = sandbox.path("ldap/slapd.conf");
    sandbox.write("ldap/data.ldif", ldif);
    Run::of(
        Command::new("/usr/sbin/slapadd").arg("-qf").arg(&config).arg("-l").arg(sandbox.path("ldap/data.ldif")),
        "",
    )
    .exits(0);
    let ports = [free_port(), free_port()];
    let addresses = format!("ldaps://127.0.0.1:{} ldap://127.0.0.1:{}", ports[0], ports[1]);
    let server = Running::start(Command::new("/usr/sbin/slapd").args(["-d", "0", "-h", &addresses, "-f"]).arg(config));
    eventually("slapd listens", || TcpStream::connect(("127.0.0.1", ports[1])).is_ok());
    (server, ports)
}

fn user(sandbox: &Sandbox, login: &str) -> Value {
    let users = sandbox.ok("user list --json").json();
    let user = users["users"].as_array().unwrap().iter().find(|user| user["name"] == login).unwrap();
    json!([user["groups"], user["active"]])
}

#[test]
fn a_directory_is_synced_whole_or_not_at_all() {
    const PAGED: &str = "size.soft=600 size.hard=600 size.prtotal=unlimited";
    let mut sandbox = Sandbox::new();
    let host = Sandbox::new();
    certificates(&host);
    sandbox.set("LDAP_PW", "planted");
    sandbox.set("WRONG", "wrong");
    let mut people: Vec<_> =
        (0..1500).map(|number| (format!("u{number}"), if number == 4 { "shadowExpire: 1\n" } else { "" })).collect();
    let (server, [secure, plain]) = slapd(&host, &people, PAGED);
    let authority = host.path("authority.pem");
    let line = format!("user sync --url ldaps://localhost:{secure} --base {BASE} --bind cn=reader,{BASE}");
    sandbox.refused(&format!("{line} --password @LDAP_PW")).says("certificate is not trusted");
    let line = format!("{line} --ca {}", authority.display());
    sandbox.refused(&format!("{line} --password @WRONG")).says("refused the account");
    sandbox.refused(&line).says("needs its password");
    sandbox.refused(&format!("{line} --password planted")).hides("planted");
    sandbox.refused(&format!("{line} --password @LDAP_PW --filter uid=nobody")).says("gave no user");
    sandbox.ok(&format!("{line} --password @LDAP_PW")).says("New: 1,503.");
    assert_eq!(user(&sandbox, "u2"), json!([["Muhasebe", "Stajyerler", "Tümü"], true]));
    assert_eq!([user(&sandbox, "u3"), user(&sandbox, "u4")], [json!([["Tümü"], true]), json!([[], false])]);
    assert_eq!(sandbox.ok("user sync --json").json()["changed"], false);
    sandbox.ok(&format!("user sync --url ldap://localhost:{plain}")).says("New: 0. Changed: 0.");
    let _keyring = start_keyring(&mut sandbox);
    Run::of(&mut sandbox.mcpdesk("user sync --password-stdin"), "planted\n").exits(0);
    sandbox.set("LDAP_PW", "no longer used");
    sandbox.ok("user sync");

    sandbox.assert_nowhere("planted");
    sandbox.set("LDAP_PW", "planted");
    sandbox.ok("user sync --password @LDAP_PW");

    for line in
        ["group add Yerel", "group join Yerel u3", "group join Muhasebe u3", "user disable u5", "user add local"]
    {
        sandbox.ok(line);
    }
    // As if the directory had had Yerel, and has since renamed it.
    sandbox.ok("add erp --scope none --exclude group:Yerel -- server");
    let database = rusqlite::Connection::open(sandbox.path(DATABASE)).unwrap();
    database.execute_batch("INSERT INTO synced_groups SELECT id, 'gone' FROM groups WHERE name = 'Yerel'").unwrap();
    drop(server);
    people.truncate(1400);
    people[4].1 = "";
    let (server, [secure, _]) = slapd(&host, &people, "size.prtotal=1000");
    sandbox.refused(&format!("user sync --url ldaps://localhost:{secure}")).says("not read whole");
    drop(server);
    let (_server, [secure, _]) = slapd(&host, &people, PAGED);
    // Loaded anew, each entry has another entryUUID.
    sandbox.refused(&format!("user sync --url ldaps://localhost:{secure}")).says("1400 known logins");
    sandbox.ok(&format!("user sync --url ldaps://localhost:{secure} --match-names")).says("New: 0. Changed: 101.");
    sandbox.ok("user sync").says("New: 0. Changed: 0.");
    let states = ["u3", "u4", "u5", "u1450", "local"].map(|login| user(&sandbox, login));
    assert_eq!(
        states,
        [
            json!([["Tümü", "Yerel"], true]),
            json!([[], false]),
            json!([[], false]),
            json!([[], false]),
            json!([[], true])
        ]
    );
}

#[test]
fn a_directory_that_does_not_encrypt_never_sees_the_password() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LDAP_PW", "planted");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let line =
        format!("user sync --url ldap://{} --base {BASE} --bind a --password @LDAP_PW", listener.local_addr().unwrap());
    let heard = std::thread::spawn(move || {
        use std::io::{Read, Write};
        let (mut stream, mut heard) = (listener.accept().unwrap().0, vec![0; 512]);
        _ = stream.read(&mut heard).unwrap();
        // An extended response to message 1: protocolError.
        stream.write_all(b"\x30\x0c\x02\x01\x01\x78\x07\x0a\x01\x02\x04\x00\x04\x00").unwrap();
        _ = stream.read_to_end(&mut heard);
        String::from_utf8_lossy(&heard).into_owned()
    });
    sandbox.refused(&line).says("No encrypted connection");
    assert!(!heard.join().unwrap().contains("planted"));
}
