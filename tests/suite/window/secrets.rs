//! The search for planted secrets on every screen and in every command.

use mcpdesk::card::Draft;
use mcpdesk::i18n::{Language, Localize};
use slint::platform::Key;

use super::Window;
use crate::in_process::{desk, local, remote, save_card};
use crate::support::{Sandbox, test_server};

#[test]
fn secrets_planted_in_every_field_are_on_no_screen_in_no_output_and_in_no_file() {
    const SHAPED: &str = "postgres://sa:planted@db/erp";
    let mut sandbox = Sandbox::with_company();
    sandbox.set("AD", "planted-in-a-variable");
    let (desk, _) = desk(&sandbox);
    let (address, parameters) =
        ("http://127.0.0.1:1/mcp?token=planted".into(), "X-Api-Key=planted\nX-Other=@AD".into());
    let arguments = format!("--parola planted {SHAPED}");
    let cards = [
        Draft { address, key: "planted".into(), parameters, ..remote("erp") },
        Draft { arguments, parameters: "ENV.SIFRE=planted".into(), ..local("db") },
        Draft { command: test_server(), parameters: "ENV.API_TOKEN=@AD".into(), ..local("live") },
    ];
    for card in &cards {
        save_card(&desk, card, None).unwrap();
    }
    let fields: [fn(&mut Draft) -> &mut String; 5] = [
        |card| &mut card.code,
        |card| &mut card.name,
        |card| &mut card.note,
        |card| &mut card.command,
        |card| &mut card.limits.allowed_tools,
    ];
    let mut seen = String::new();
    for field in fields {
        let mut card = local("refused");
        SHAPED.clone_into(field(&mut card));
        seen += &save_card(&desk, &card, None).map(drop).unwrap_err().localize(Language::English);
    }

    let lines = "export --user ayse; export --scope global; export --client codex; export --each-user --out all; export --direct --scope pi-project;
        add more --url https://example.com --key @AD; edit db --order 2; edit erp --order 3 --dry-run; list; get erp; get db; doctor; disable db; enable db;
        approve db --scope project; reject db --scope project; reset; test erp; test live; login erp; can ayse db; remove more; restore more; history;
        import .mcp.json --dry-run; user export users.csv; group list; config; token issue ayse; serve --user ayse; guard --param ENV.A=@AD -- missing;
        call live leak; call erp a; user get ayse; group get Muhasebe; log; backup copy.db; restore --from copy.db --yes; pi-extension; completions bash; demo";
    let lines: Vec<_> = lines.split(';').map(str::trim).collect();
    for command in sandbox.ok("--help").commands() {
        assert!(lines.iter().any(|line| line.split(' ').next() == Some(command)), "{command} is not tried");
    }
    for line in lines {
        seen += &format!("{:?}{:?}", sandbox.run(line), sandbox.run(&format!("--json {line}")));
    }

    let window = Window::turkish(&sandbox);
    for row in 0..3 {
        window.chord(Key::Control, "1").press(Key::Home);
        for _ in 0..row {
            window.press(Key::DownArrow);
        }
        window.press(Key::Return).press(Key::F6);
        for _ in 0..5 {
            seen += &window.chord(Key::Control, Key::PageDown).everything();
        }
        window.press(Key::Escape);
    }
    assert!(seen.contains("X-Api-Key") && seen.contains("ENV.SIFRE"));
    for page in ["1", "2", "3", "4", "5", "9", "e", "o", "g", "h"] {
        window.chord(Key::Control, page);
        for _ in 0..3 {
            seen += &window.chord(Key::Control, Key::PageDown).everything();
        }
    }
    assert_eq!(seen.lines().find(|line| line.contains("planted")), None);
    sandbox.assert_nowhere("planted");
}
