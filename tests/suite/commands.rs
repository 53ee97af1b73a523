//! The commands' own contract: flags, output, exit codes and languages.

use std::process::Stdio;

use serde_json::json;

use crate::support::{GLOBAL, Run, Sandbox};

#[test]
fn bad_input_is_refused_with_its_field_in_either_language() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add my-erp -- server");
    for (line, english, turkish) in [
        ("add MY_ERP -- server", "my-erp exists", "my-erp kartı zaten var"),
        ("add 'DOSYA PAYLAŞIM' -- server", "Try DOSYA_PAYLASIM", "Sunucu kodu: "),
        ("add a --url erp.example.com", "Address: ", "Adres: "),
        ("add a --url http://erp.example.com --key @AD", "ALLOW_HTTP=1", "şifresiz"),
        (
            "add a --url https://erp.example.com --key '@API ANAHTARI'",
            "API key: After @",
            "API anahtarı: @ işaretinden",
        ),
        ("add a --param DEBUG -- server", "takes NAME=VALUE", "NAME=VALUE biçiminde"),
        ("add a --env A=1 --param DEBUG=1 -- server", "put ENV. before", "ENV. ekleyin"),
        ("add a --env 'A=1\nCWD=/' -- server", "on one line", "tek satırda"),
        ("add a --key @AD -- server", "takes no API key", "Yerel süreç"),
        ("add a --timeout 0 -- server", "Timeout: ", "Zaman aşımı: "),
        ("add a --timeout -5 -- server", "above zero", "sıfırdan büyük"),
        ("add a --allow ; -- server", "Allowed tools: ", "İzinli araçlar: "),
        ("add a --include user:ayse= -- server", "names no tool", "hiç araç yok"),
        ("add a --exclude 'user:ayse=delete_* write_*' -- server", "would exclude nothing", "hariç tutmaz"),
        ("add a --exclude user:ayşe -- server", "no user ayşe", "ayşe kullanıcısı"),
        ("add a --include ayse -- server", "user:NAME or group:NAME", "user:AD veya group:AD"),
        ("add a", "This is missing", "Eksik"),
        ("add a --scope globl -- server", "Did you mean global?", "Şunu mu demek istediniz"),
        ("edit my-epr", "Did you mean my-erp?", "diye bir sunucu yok"),
        ("edit my-erp --drop user:ayse", "nothing that matches", "eşleşen bir şey yok"),
        ("user add AYSE", "already exists", "zaten tanımlı"),
        ("group add everyone", "Herkes already exists", "zaten tanımlı"),
        ("group leave Herkes ayse", "built in", "hazır gelir"),
        ("group join Muhasebe zeynep nobody", "no user nobody", "tanımlı değil"),
        ("config tool-use sometimes", "assistant, ask", "şunlardan birini alır"),
    ] {
        sandbox.refused(line).says(english);
        sandbox.refused(&format!("--lang tr {line}")).says(turkish);
    }
    let too_long = "x".repeat(65_537);
    // Windows cannot pass an argument of this length.
    #[cfg(unix)]
    sandbox.refused(&format!("add a --note {too_long} -- server")).says("64 KiB");
    Run::of(&mut sandbox.mcpdesk("add a --url https://example.com --key-stdin"), &too_long).exits(2).says("64 KiB");
    assert_eq!(sandbox.refused("--json edit nothing").json()["ok"], false);
}

#[test]
fn the_language_is_the_flag_then_the_saved_choice_then_the_systems() {
    let mut sandbox = Sandbox::new();
    sandbox.ok("user list").says("USER");
    if cfg!(target_os = "linux") {
        sandbox.set("LANG", "tr_TR.UTF-8");
        sandbox.ok("user list").says("KULLANICI");
    }
    sandbox.ok("config lang en");
    sandbox.ok("user --help").says("Usage:");
    sandbox.ok("user list --lang tr").says("KULLANICI");
    sandbox.set("MCPDESK_LANG", "tr");
    sandbox.ok("user --help").says("Kullanım:");
    let settings = sandbox.ok("config --json").json();
    assert_eq!([&settings["tool-use"], &settings["lang"]], ["assistant", "en"]);
}

#[test]
fn can_answers_with_the_rows_that_decided() {
    let sandbox = Sandbox::with_company();
    sandbox
        .ok("add notes --allow read_*;list_* --include group:muhasebe --exclude user:mehmet --approval ask -- server");
    let reasons = [
        "Include: group Muhasebe.",
        "The card allows only some tools (read_*;list_*).",
        "The user is asked before every call.",
    ];
    let answer = sandbox.ok(r"can FIRMA\AYSE notes read_note --json").json();
    assert_eq!((&answer["decision"], &answer["reasons"]), (&json!("ask"), &json!(reasons)));
    sandbox.run("can ayse notes delete_note").exits(1).says("not among the card's allowed tools");
    sandbox.run("can mehmet notes --lang tr").exits(1).says("deny\n  Hariç: mehmet kullanıcısı.");
    sandbox.run("can zeynep notes").exits(1).says("No Include row");
    sandbox.refused("can nobody notes");
}

#[test]
fn excluding_from_an_open_card_keeps_it_open_to_the_rest_and_exclusions_add_up() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes --exclude user:ayse=delete_* -- server");
    sandbox.ok("edit notes --exclude user:ayse=write_* --exclude user:mehmet");
    let answers = || {
        ["zeynep notes x", "ayse notes x", "ayse notes delete_a", "ayse notes write_a", "mehmet notes"]
            .map(|question| sandbox.run(&format!("can {question}")).code)
    };
    assert_eq!(answers(), [0, 0, 1, 1, 1]);
    sandbox.refused("user remove mehmet").says("notes");
    sandbox.ok("edit notes --all-users");
    assert_eq!(answers(), [0; 5]);
    sandbox.ok("edit notes --include user:zeynep=read_*").says("does not limit");
    sandbox.ok("edit notes --order 5").hides("does not limit");
    sandbox.ok("edit notes --drop group:everyone --drop user:zeynep").says("nobody may use");
}

#[test]
fn edit_changes_only_what_it_is_given() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("add a --env A=1 --env B=2 --timeout 60.000 -- server x")
        .says("Added local MCP server a with command: server x in global scope");
    sandbox.ok("edit a --env A=3 --env C=4 --unset env.B");
    sandbox.ok("edit a --env C=4").says("Nothing changed");
    let expected = json!({ "command": "server", "args": ["x"], "env": { "A": "3", "C": "4" }, "requestTimeoutMs": 60000, "lifecycle": "lazy", "directTools": false });
    assert_eq!(sandbox.servers(GLOBAL)["a"], expected);
    sandbox
        .ok("edit a --unset ENV.A --unset ENV.C --timeout '' --url http://localhost:1/mcp --bearer-token-env-var AD");
    let expected = json!({ "url": "http://localhost:1/mcp", "headers": { "Authorization": "Bearer ${AD}" }, "lifecycle": "lazy", "directTools": false });
    assert_eq!(sandbox.servers(GLOBAL)["a"], expected);
}

#[test]
fn users_are_listed_in_turkish_order_and_their_text_stays_text() {
    let sandbox = Sandbox::new();
    for line in [
        "group add Satış",
        "user add zeki",
        "user add İpek --group SATIŞ",
        r#"user add çağla --name "'); DROP TABLE users; --""#,
        "user disable ZEKI",
    ] {
        sandbox.ok(line);
    }
    sandbox.ok("user edit ıpek --rename ipek --name 'İpek \u{202e}Su'");
    let users = json!([
        { "name": "çağla", "full_name": "'); DROP TABLE users; --", "groups": [], "active": true },
        { "name": "ipek", "full_name": "İpek \u{202e}Su", "groups": ["Satış"], "active": true },
        { "name": "zeki", "full_name": "", "groups": [], "active": false },
    ]);
    assert_eq!(sandbox.ok("user list --json").hides("\u{202e}").json(), json!({ "users": users }));
    sandbox.ok("group remove satiş");
    assert_eq!(
        sandbox.ok("group list --json").json(),
        json!({ "groups": [{ "name": "Herkes", "members": ["çağla", "ipek", "zeki"] }] })
    );
}

#[cfg(all(target_os = "linux", feature = "gui"))]
#[test]
fn with_no_desktop_the_window_says_so() {
    Sandbox::new().run("").exits(2).says("no desktop");
}

#[test]
fn every_command_that_writes_has_a_dry_run_and_json() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add a --scope project -- sh");
    sandbox.ok("approve a");
    sandbox.ok("group add Depo");
    let before = sandbox.files();
    for line in [
        "add b -- sh",
        "edit a --order 1",
        "disable a",
        "enable a",
        "remove a",
        "approve a",
        "reject a",
        "reset",
        "--preset core",
        "export --scope global",
        "export --undo",
        "export --take",
        "export --forget",
        "user add x",
        "user disable ayse",
        "user remove zeynep",
        "group join Depo ayse",
        "group remove Depo",
        "config tool-use ask",
        "pi-extension",
    ] {
        sandbox.ok(&format!("--dry-run {line}")).says("dry run").hides("File modified");
        assert_eq!(sandbox.ok(&format!("--dry-run --json {line}")).json()["dry_run"], true, "{line}");
        assert!(before == sandbox.files(), "{line}");
    }
}

#[test]
fn the_examples_in_the_help_run() {
    let sandbox = Sandbox::with_company();
    let commands = [
        "add",
        "edit",
        "list",
        "get",
        "can",
        "approve",
        "export",
        "user",
        "group",
        "config",
        "disable",
        "remove",
        "completions",
        "token",
        "log",
        "backup",
        "",
    ];
    for command in commands {
        let help = sandbox.ok(&format!("{command} --help")).out;
        let examples: Vec<_> = help
            .split_once("Examples:\n")
            .unwrap()
            .1
            .lines()
            .map(|line| line.trim().strip_prefix("mcpdesk ").unwrap())
            .collect();
        for example in examples {
            let run = sandbox.run(&example.replace("user add zeynep", "user add yeni"));
            assert!(run.code == 0 || example == "doctor", "{example}: {run:?}");
        }
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        sandbox.ok(&format!("completions {shell}")).says("bearer-token-env-var");
    }
}

#[test]
fn colour_only_when_asked_for_and_silence_on_a_closed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a -- sh");
    Run::of(sandbox.mcpdesk("list").env("CLICOLOR_FORCE", "1"), "").says("\x1b[32mready");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    for line in ["list", "completions bash", "--help"] {
        let output = sandbox.mcpdesk(line).stdout(writer.try_clone().unwrap()).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn turkish_casing_does_not_depend_on_the_locale() {
    let results = ["tr_TR.UTF-8", "en_US.UTF-8"].map(|locale| {
        let mut sandbox = Sandbox::new();
        sandbox.set("LC_ALL", locale);
        for line in [
            "user add ISPARTA",
            "group add İzin",
            "group join izin ısparta",
            "add FILES --allow LIST_FILES --include group:IZIN -- sh",
        ] {
            sandbox.ok(line);
        }
        ["can İsparta files LIST_FILES", "can isparta FILES list_files", "add files -- sh"]
            .map(|line| sandbox.run(line).code)
    });
    assert_eq!(results, [[0, 1, 2]; 2]);
}

#[cfg(feature = "gui")]
#[test]
fn the_launcher_starts_the_program_beside_it_with_its_arguments() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command(env!("CARGO_BIN_EXE_mcpdesk-window")).args(["user", "add", "şule"]), "").exits(0);
    crate::support::eventually("the user is added", || sandbox.ok("user list").out.contains("şule"));
}

#[test]
fn columns_line_up_whatever_the_letters() {
    let sandbox = Sandbox::new();
    for line in ["user add a --name S\u{327}ule", "user add b --name Şule", "user add c --name 李明"] {
        sandbox.ok(line);
    }
    let gaps = |line: &str| line.matches(' ').count();
    let lines: Vec<_> = sandbox.ok("user list").out.lines().skip(1).map(gaps).collect();
    assert_eq!(lines, [lines[0]; 3]);
}

#[test]
fn get_shows_that_a_card_in_no_file_asks() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope none --approval ask -- server");
    sandbox.ok("get notes").says("--ask");
}
