//! What the project says of itself: its layers, and the commands in its manual.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Sandbox, files_under};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const FROM_THE_BOTTOM: [&[&str]; 13] = [
    &["i18n", "json", "progress", "system"],
    &["file"],
    &["card"],
    &["access", "machine"],
    &["store", "secrets", "trust"],
    &["gateway", "clients", "roster"],
    &["company"],
    &["desk"],
    &["wording"],
    &["gui", "server"],
    // It opens the window and starts the server.
    &["cli"],
    &["lib"],
    &["main"],
];

fn layer(module: &str) -> usize {
    FROM_THE_BOTTOM.iter().position(|layer| layer.contains(&module)).expect(module)
}

/// Each source file, with the top module that it belongs to and its text.
fn sources() -> Vec<(PathBuf, String, String)> {
    let source = Path::new(ROOT).join("src");
    let mut sources = Vec::new();
    for file in files_under(&source).filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs").to_owned();
        let text = fs::read_to_string(&file).unwrap();
        sources.push((file, module, text));
    }
    assert!(sources.len() > 100);
    sources
}

#[test]
fn imports_point_down() {
    let import = Regex::new(r"\bcrate::(\w+|\{[^}]*)").unwrap();
    for (file, own, text) in sources() {
        let modules = import.captures_iter(&text).flat_map(|found| found.get(1).unwrap().as_str().split([',', '{']));
        for used in modules.map(str::trim).filter(|module| !module.is_empty()) {
            assert!(used == own || layer(used) < layer(&own), "{} uses {used}", file.display());
        }
    }
}

#[test]
fn sql_routing_and_the_readers_language_each_stay_in_their_layer() {
    let readers_language = Regex::new(r"\btr(!|::)").unwrap();
    for (file, own, text) in sources() {
        assert!(own == "store" || !text.contains("rusqlite"), "{} has SQL", file.display());
        assert!(own != "company" || !text.contains("std::fs"), "{} has this computer's files", file.display());
        let is_sign_in = file.ends_with("oauth/login.rs");
        assert!(own == "server" || is_sign_in || !text.contains("axum"), "{} serves HTTP", file.display());
        assert!(layer(&own) >= layer("wording") || !readers_language.is_match(&text), "{} has words", file.display());
    }
}

#[test]
fn the_commands_that_the_manual_shows_run() {
    let commands = |page: &Path| -> Vec<String> {
        let text = fs::read_to_string(page).unwrap();
        let lines = text.split("```sh").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
        lines.filter_map(|line| Some(line.strip_prefix("mcpdesk ")?.split(" #").next()?.to_owned())).collect()
    };
    let first_steps = commands(&Path::new(ROOT).join("README.md"));
    assert!(first_steps.len() > 4);
    assert_eq!(commands(&Path::new(ROOT).join("README.tr.md")), first_steps);
    for page in files_under(Path::new(ROOT).join("docs")).filter(|page| page.extension() == Some("md".as_ref())) {
        let (sandbox, own) = (Sandbox::new(), commands(&page));
        for line in first_steps.iter().filter(|_| !own.is_empty()).chain(&own) {
            // The guard's examples name servers that a test must not start.
            let run =
                sandbox.run(&if line.starts_with("guard ") { line.replace("npx", "missing") } else { line.clone() });
            assert!(
                run.code == 0 || (run.code == 1 && ["guard ", "can "].iter().any(|verb| line.starts_with(verb))),
                "{}: {line}: {run:?}",
                page.display()
            );
        }
    }
}

/// `UPDATE=1 cargo test --test suite reference` writes the page.
#[test]
fn the_reference_is_what_the_help_says() {
    fn page(sandbox: &Sandbox, command: &str) -> String {
        let run = sandbox.ok(&format!("{command} --help"));
        let help = &run.out;
        let [english, turkish] = [help, &sandbox.ok(&format!("--lang tr {command} --help")).out]
            .map(|help| help.lines().next().unwrap().to_owned());
        assert_ne!(english, turkish, "{command}");
        let own: Vec<_> =
            help.trim().split("\n\n").filter(|part| command.is_empty() || !part.starts_with("Everywhere:")).collect();
        let rest: String = run.commands().map(|name| page(sandbox, &format!("{command} {name}"))).collect();
        format!("\n## mcpdesk{command}\n\n```text\n{}\n```\n{rest}", own.join("\n\n"))
    }
    let (path, text) = (
        Path::new(ROOT).join("docs/reference.md"),
        format!("# Command reference\n\nGenerated from `--help`.\n{}", page(&Sandbox::new(), "")),
    );
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}
