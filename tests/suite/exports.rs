//! What goes into a file, by which route, and what must survive around it.

use std::fs;

use serde_json::json;

use crate::support::{FILES, GLOBAL, PROGRAM, PROJECT, Sandbox};

#[test]
fn writes_each_scope_as_piagent_would() {
    let mut sandbox = Sandbox::new();
    sandbox.ok("add erp --scope none --url https://erp.example.com/mcp --key @AD --header 'X-Sube: 1' --note private --approval never");
    let entry = json!({
        "type": "http", "url": "https://erp.example.com/mcp", "headers": { "Authorization": "Bearer ${AD}", "X-Sube": "1" },
        "approveTools": false, "lifecycle": "lazy", "directTools": false,
    });
    let settings = json!({ "toolPrefix": "server", "directTools": false, "idleTimeout": 10, "outputGuard": true });
    for (scope, file) in FILES {
        sandbox
            .ok(&format!("export --scope {scope}"))
            .says(&format!("File modified: {}", sandbox.path(file).display()));
        let mut entry = entry.clone();
        entry.as_object_mut().unwrap().retain(|key, _| key != "type" || scope == "project");
        assert_eq!(
            sandbox.read(file),
            format!("{:#}\n", json!({ "settings": settings, "mcpServers": { "erp": entry } }))
        );
    }
    sandbox.set("XDG_CONFIG_HOME", sandbox.path("xdg"));
    sandbox.set("PI_CODING_AGENT_DIR", sandbox.path("pi"));
    for (scope, file) in [("global", "xdg/mcp/mcp.json"), ("pi-global", "pi/mcp.json")] {
        sandbox.ok(&format!("export --scope {scope}"));
        assert_eq!(sandbox.names(file), ["erp"]);
    }
}

#[test]
fn an_entry_is_guarded_where_a_reader_of_its_file_would_not_keep_the_card() {
    let sandbox = Sandbox::new();
    let url = "--url https://erp.example.com/mcp";
    // One letter for each scope, in the order of FILES.
    let cases = [
        ("--env A=@AD -- server C:\\erp.js", "dddd"),
        ("-- server C:\\Paylasim", "gggg"),
        ("--allow * -- server", "gggg"),
        ("--approval ask -- server", "gggg"),
        ("--timeout 1500 -- server", "ddgd"),
        ("--param CWD=/srv -- server", "ddgd"),
        ("-- server ${AD}", "gggg"),
        ("-- server ~/a", "gggg"),
        ("--env A=${AD:-} -- server", "gggg"),
        ("--env A=pa$AD -- server", "gggg"),
        ("--env A=!date -- server", "gggg"),
        (&format!("{url} --sse"), "dgdg"),
        (&format!("{url}/${{SUBE}}"), "dgdg"),
        (&format!("{url} --header X-Sube:İzmir"), "gggg"),
        ("--url ${ERP} --key @AD", "gggg"),
    ];
    for (number, (flags, _)) in cases.iter().enumerate() {
        sandbox.ok(&format!("add s{number} --scope none {flags}"));
    }
    let program = std::path::absolute(PROGRAM).unwrap().display().to_string();
    for (at, (scope, file)) in FILES.into_iter().enumerate() {
        sandbox.ok(&format!("export --scope {scope}")).says(&format!("guarded entries start {program}"));
        for (number, (flags, routes)) in cases.iter().enumerate() {
            assert_eq!(
                sandbox.servers(file)[format!("s{number}")]["command"] == program,
                routes.as_bytes()[at] == b'g',
                "{scope}: {flags}"
            );
        }
    }
    let timeouts = |file| ["requestTimeoutMs", "timeout"].map(|key| sandbox.servers(file)["s4"][key].clone());
    assert_eq!(timeouts(FILES[1].1), [json!(1500), json!(1.5)]);
    assert_eq!(timeouts(PROJECT), [json!(331_500), json!(331_500)]);
}

#[test]
fn each_file_holds_what_its_user_may_use_and_follows_every_change() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add open --scope none -- server");
    sandbox.ok("add books --scope none --include group:Muhasebe --exclude user:mehmet -- server");
    sandbox.ok("export").says("books: left out");
    sandbox.ok("export --user AYSE --out ../ayse.json");
    sandbox.ok("export --user mehmet --out ../mehmet.json").says("books: left out. Exclude: user mehmet.");
    sandbox.refused("export --user aysee").says("Did you mean ayse?");
    let holdings = || [PROJECT, "ayse.json", "mehmet.json"].map(|file| sandbox.names(file).join(" "));
    assert_eq!(holdings(), ["open", "books open", "open"]);

    sandbox.ok("edit books --drop user:mehmet").says("mehmet.json").hides("ayse.json");
    sandbox.ok("group leave Muhasebe ayse").says("ayse.json");
    assert_eq!(holdings(), ["open", "open", "books open"]);
    sandbox.ok("edit open --rename acik --order -1 --env A=@ERP_KEY");
    assert_eq!(holdings(), ["acik", "acik", "acik books"]);
    sandbox.ok("config tool-use ask");
    assert_eq!(sandbox.servers("ayse.json")["acik"]["command"], "mcpdesk");
    assert!(sandbox.read(PROJECT).contains("--ask"));
    sandbox.ok("user disable mehmet").says("consider changing them: ERP_KEY");
    sandbox.ok("user remove ayse");
    sandbox.ok("user add ayse");
    assert_eq!(holdings(), ["acik", "", ""]);
}

#[test]
fn a_personal_file_is_for_the_logged_in_user_once_they_are_one() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add books --include group:Muhasebe -- server").says("books: left out");
    sandbox.ok(&format!("user add {} --group Muhasebe", whoami::username().unwrap()));
    assert_eq!(sandbox.names(GLOBAL), ["books"]);
}

#[test]
fn a_card_added_to_a_repository_stays_in_it() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("other")).unwrap();
    sandbox.ok("add internal --scope project -- one");
    sandbox.ok("add internal --scope project --project ../other -- two");
    sandbox.refused("add INTERNAL --project ../home -- three").says("already has this code");
    sandbox.ok("export").says("belongs to the project");
    sandbox.ok("export --scope global");
    assert_eq!(
        [PROJECT, "other/.mcp.json"].map(|file| sandbox.servers(file)["internal"]["command"].clone()),
        ["one", "two"]
    );
    assert!(sandbox.names(GLOBAL).is_empty());
}

#[test]
fn other_peoples_content_stays_byte_for_byte() {
    let mut sandbox = Sandbox::new();
    sandbox.set("K", "resolved-value");
    let theirs = "{\r\n\t/*c*/\"servers\": {\"a\": 1.50,},\r\n\t\"mcpServers\": {\r\n\t\t// ours\r\n\t\t\"keep\": {\"command\":\"a\",\"args\":[],\"env\":{\"K\":\"${K}\"},\"zzz\":1}\r\n\t}\r\n}\r\n";
    sandbox.write(PROJECT, theirs);
    sandbox.ok("add x --scope project --env K=@K -- server").says("has a comment");
    let both = sandbox.read(PROJECT);
    assert!(
        both.contains("\t\t\"x\": {\r\n\t\t\t\"command\": \"server\"") && !both.replace("\r\n", "").contains('\n'),
        "{both:?}"
    );
    sandbox.assert_nowhere("resolved-value");
    sandbox.ok("edit x --exclude group:Herkes");
    assert_eq!(sandbox.read(PROJECT), theirs);
}

#[test]
fn a_file_as_editors_save_it_gives_the_same_result() {
    let results = ["{}", "\u{feff}{}", "{}\r\n", "{\"mcpServers\":{}}", "", " \n"].map(|text| {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT, text);
        sandbox.ok("add x --scope project -- server");
        sandbox.servers(PROJECT)
    });
    assert!(results.iter().all(|servers| *servers == results[0] && servers["x"]["command"] == "server"));
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_and_nothing_changes() {
    let deep = |levels| format!("{{\"a\":{}{}}}", "[".repeat(levels), "]".repeat(levels)).into_bytes();
    let sandbox = Sandbox::new();
    sandbox.ok("add saved --scope none -- server");
    for (content, cause) in [
        (br#"{"mcpServers":{"keep":{"command":"a"}"#.to_vec(), "not valid JSON at line 1"),
        (br#"{"a":1 "b":2}"#.to_vec(), "not valid JSON"),
        (b"{} {}".to_vec(), "not valid JSON"),
        (b"[]".to_vec(), "not a JSON object"),
        (br#"{"mcpServers":[]}"#.to_vec(), "\"mcpServers\" in the file"),
        (br#"{"mcpServers":{},"mcpServers":{}}"#.to_vec(), "twice"),
        (b"\xff\xfe{\0}\0".to_vec(), "Save it as UTF-8"),
        (b"{\"a\":\"\xfe\"}".to_vec(), "Save it as UTF-8"),
        (deep(128), "128 levels"),
        (deep(100_000), "128 levels"),
    ] {
        sandbox.write(PROJECT, content);
        sandbox.refused("export").says(cause).says(".mcp.json");
        sandbox.refused("add new --scope project -- server").says(cause);
    }
    fs::File::create(sandbox.path(PROJECT)).unwrap().set_len((64 << 20) + 1).unwrap();
    sandbox.run("export").exits(2).says("64 MiB");
}

#[test]
fn a_foreign_entry_of_the_same_name_is_a_conflict() {
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, r#"{"mcpServers":{"my-erp":{"command":"theirs"}}}"#);
    sandbox.refused("add my-erp -- server").says("did not write");
    sandbox.ok("add My_Erp --scope none -- server");
    sandbox.run("export --scope global --force").exits(1).says("conflict");
    assert_eq!(sandbox.servers(GLOBAL), json!({ "my-erp": { "command": "theirs" } }));
    sandbox.ok("add my-erp --replace -- ours");
    assert_eq!(sandbox.servers(GLOBAL)["my-erp"]["command"], "ours");
}

#[test]
fn a_dry_run_shows_the_difference_without_secrets_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        PROJECT,
        "{\"mcpServers\":{\n\"keep\":{\"args\":[\"--token\",\"pl\\u0061nted1\"],\"env\":{\"API_KEY\":\"planted2\"}}\n}}",
    );
    sandbox.ok("config");
    sandbox.ok("user add ayse");
    let before = sandbox.files();
    sandbox.ok("add x --scope project --dry-run -- server").says("+ ").says("\"keep\"").says("dry run").hides("nted");
    sandbox.ok("export --dry-run --json").hides("planted");
    assert!(before == sandbox.files());
}

#[cfg(unix)]
mod on_unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    fn set_mode(sandbox: &Sandbox, file: &str, mode: u32) {
        fs::set_permissions(sandbox.path(file), fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn a_read_only_file_is_refused_or_stays_stale_until_it_can_be_written() {
        for (read_only, writable) in [((PROJECT, 0o444), 0o644), (("project", 0o555), 0o755)] {
            let sandbox = Sandbox::with_company();
            sandbox.ok("add one --scope project -- server");
            set_mode(&sandbox, read_only.0, read_only.1);
            sandbox.refused("add two --scope project -- server").says("read-only");
            // Taking access away must not wait for a file.
            sandbox.run("edit one --exclude user:ayse").exits(1).says("Out of date").says("read-only");
            sandbox.run("can ayse one").exits(1);
            sandbox.run("group add Depo").exits(1).says("Out of date");
            set_mode(&sandbox, read_only.0, writable);
            sandbox.ok("group add Satış").says("File modified");
            assert!(sandbox.names(PROJECT).is_empty());
        }
    }

    #[test]
    fn keeps_the_mode_backs_up_privately_and_touches_nothing_needlessly() {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT, "{}");
        set_mode(&sandbox, PROJECT, 0o640);
        sandbox.ok("add one --scope project -- server");
        for number in 0..12 {
            sandbox.ok(&format!("edit one --env A=v{number}"));
        }
        let written = fs::metadata(sandbox.path(PROJECT)).unwrap();
        sandbox.ok("export").says("File unchanged");
        sandbox.ok("edit one --note hello");
        assert_eq!(
            (written.mode() & 0o777, written.ino()),
            (0o640, fs::metadata(sandbox.path(PROJECT)).unwrap().ino())
        );

        let (own, project): (Vec<_>, Vec<_>) =
            sandbox.files().into_keys().partition(|path| path.starts_with(sandbox.path("home")));
        assert_eq!(project, [sandbox.path(PROJECT)]);
        assert_eq!(own.iter().filter(|path| path.extension().is_some_and(|extension| extension == "json")).count(), 10);
        assert!(own.iter().all(|path| fs::metadata(path).unwrap().mode() & 0o077 == 0));
    }

    #[test]
    fn follows_a_link_at_home_and_refuses_one_in_a_repository() {
        let sandbox = Sandbox::new();
        sandbox.write("dotfiles/mcp.json", "{}");
        fs::create_dir_all(sandbox.path("home/.config/mcp")).unwrap();
        symlink("../../../dotfiles/mcp.json", sandbox.path(GLOBAL)).unwrap();
        symlink("../dotfiles/mcp.json", sandbox.path(PROJECT)).unwrap();
        symlink("../dotfiles", sandbox.path("project/.pi")).unwrap();
        sandbox.ok("add one -- server");
        assert!(sandbox.path(GLOBAL).is_symlink() && sandbox.names("dotfiles/mcp.json") == ["one"]);
        for line in ["export", "export --scope pi-project", "export --out .pi/mcp.json"] {
            sandbox.refused(line).says("symbolic link");
        }
    }
}

#[test]
fn direct_writes_the_readers_own_keys_or_leaves_the_card_out() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes --scope none --allow read;list;wipe --exclude user:ayse=W* -- server");
    for (code, flags) in [
        ("a", "--allow a_*"),
        ("b", "--allow *_note"),
        ("c", "--allow get?"),
        ("d", "--allow get-*"),
        ("g", "--allow read_note"),
        ("h", "--allow read* --exclude user:ayse=readall"),
        ("e", "--approval ask"),
        ("f", "--env A=!x"),
    ] {
        sandbox.ok(&format!("add {code} --scope none {flags} -- server"));
    }
    sandbox.ok("export --direct --user ayse").says("notes: left out. Without the guard");
    assert!(sandbox.names(PROJECT).is_empty());
    sandbox.ok("export --direct --user ayse --scope pi-project");
    let notes = json!({
        "command": "server", "args": [], "includeTools": ["read", "list"], "exposeResources": false, "exposure": "hidden",
        "toolExposure": { "read": "codemode", "list": "codemode" }, "lifecycle": "lazy", "directTools": false,
    });
    assert_eq!(sandbox.servers(FILES[3].1), json!({ "notes": notes }));
}

#[test]
fn windows_paths_round_trip() {
    let sandbox = Sandbox::new();
    sandbox.ok(r#"add files --scope project -- cmd /c C:\Users\u\new "C:\Program Files\Araç\" --ro "a & b""#);
    sandbox.ok("edit files --order 1");
    assert_eq!(
        sandbox.servers(PROJECT)["files"]["args"],
        json!(["guard", "files", "--", "cmd", "/c", r"C:\Users\u\new", r"C:\Program Files\Araç\", "--ro", "a & b"])
    );
}

#[test]
fn replacing_a_card_gives_nobody_more() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --allow read_* --approval ask --exclude user:ayse -- one");
    sandbox.ok("add a --replace -- two");
    assert_eq!(["ayse a", "zeynep a delete_note"].map(|question| sandbox.run(&format!("can {question}")).code), [1, 1]);
    sandbox.ok("can zeynep a read_note").says("ask");
    sandbox.ok("add a --replace --allow '' --include group:Muhasebe -- three");
    assert_eq!(
        ["ayse a", "zeynep a", "mehmet a delete_note"].map(|question| sandbox.run(&format!("can {question}")).code),
        [1, 1, 0]
    );
}

#[test]
fn a_file_is_not_refilled_for_someone_who_has_left() {
    let (sandbox, login) = (Sandbox::with_company(), whoami::username().unwrap());
    sandbox.ok("add a -- server");
    sandbox.ok("export --user ayse --out ../ayse.json");
    for line in [
        format!("user add {login}"),
        format!("user disable {login}"),
        format!("user edit {login} --rename gone"),
        "user disable ayse".to_owned(),
    ] {
        sandbox.ok(&line);
    }
    sandbox.ok("export --out ../ayse.json --force").says("For: ayse");
    assert!(sandbox.names(GLOBAL).is_empty() && sandbox.names("ayse.json").is_empty());
}

#[test]
fn a_path_in_another_repository_is_that_repositorys_file() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("other")).unwrap();
    sandbox.ok("add inner --scope project -- server");
    sandbox.ok("--preset context7 --scope project");
    sandbox.ok("add listed --scope none --allow read_* -- server");
    sandbox.ok("export --scope global --direct --out ../other/.mcp.json");
    assert!(sandbox.names("other/.mcp.json").is_empty());
}
