//! What is written can be read back, for any text.

use std::collections::HashSet;

use mcpdesk::access::{Grant, UserLimits};
use mcpdesk::card::{
    Code, Connection, ConnectionText, Draft, Part, SecretId, Template, ToolList, Transport, arguments,
};
use mcpdesk::clients::{Dialect, Entry, GuardLine};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::in_process::{local, seeded};

/// Made of the pieces that one parser or another treats specially.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = [
        "$",
        "{",
        "}",
        "${AD}",
        "${AD:-x y}",
        "${env:-}",
        "$${",
        "{{",
        "}}",
        "{{#24}}",
        "{{AD}}",
        "env:",
        "{env:X}",
        "~",
        "!",
        "@",
        "\\",
        "\"",
        "'",
        "=",
        " ",
        "\t",
        "ş",
        "a",
        "-",
        "--",
        "#",
        "%",
        "\u{202e}",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..7).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn arguments_survive_being_joined(list in prop::collection::vec(awkward(), 0..4)) {
        prop_assert_eq!(arguments::split(&arguments::join(&list)), Ok(list));
    }

    #[test]
    fn a_template_survives_being_written(text in awkward()) {
        let literal = Template([Part::Text(format!("{text}$"))].into_iter().chain(Template::parse("${B}").unwrap().0).collect());
        for template in Template::parse_value(&text).into_iter().chain([literal]) {
            prop_assert_eq!(Template::parse(&template.to_string()), Ok(template.clone()));
            prop_assert_eq!(Template::parse_value(&template.to_value_text()), Ok(template));
        }
    }

    #[test]
    fn a_card_survives_being_opened_and_saved(command in awkward(), line in awkward(), value in awkward()) {
        let typed = Draft { command, arguments: line, parameters: format!("ENV.A={value}"), ..local("a") };
        if let Ok(first) = typed.check(|| SecretId(uuid::Uuid::nil())) {
            prop_assert_eq!(Draft::for_editing(&first.card).check(|| unreachable!()).map(|checked| checked.card), Ok(first.card));
        }
    }

    #[test]
    fn the_guard_reads_what_was_exported_and_no_assistant_expands_it(list in awkward(), argument in awkward(), value in awkward()) {
        let (command, parameters) = ("server".to_owned(), format!("ENV.A={value}"));
        let text = ConnectionText { transport: Transport::Stdio, command, arguments: vec![argument], parameters, ..Default::default() };
        if let (Ok(connection), Ok(allowed)) = (Connection::parse(&text), ToolList::parse(&list)) {
            let limits = UserLimits { allowed, has_folder: connection.names_folder(|_| false), ..UserLimits::NONE };
            let grant = Grant { code: Code::parse("a").unwrap(), connection, limits };
            let line = GuardLine::spell(&grant);
            prop_assert!(line.iter().all(|word| !word.contains('$') && !word.starts_with('~')), "{:?}", line);
            prop_assert!(line.iter().all(|word| !word.replace("{env:-", "").contains("{env:")), "{:?}", line);
            prop_assert_eq!(GuardLine::read(&json!({ "args": line })), Some(grant.clone()));

            let entry = Entry::safest(&grant, &Dialect::SHARED, "mcpdesk").json;
            let named: HashSet<_> = entry["env"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str()).collect();
            prop_assert!(named.iter().all(|value| !value.starts_with('!') && !value.replace("${AD}", "").contains('$')), "{}", entry);
        }
    }

    #[test]
    fn a_name_with_no_star_matches_only_itself(name in "[a-b./\\\\?\\[\\]{}!-]{1,4}", other in "[a-b./\\\\?\\[\\]{}!-]{0,4}") {
        let list = ToolList::parse(&name).unwrap().unwrap();
        prop_assert_eq!((list.matches(&name), list.matches(&other)), (Some(true), Some(name == other)));
        let suffix = ToolList::parse(&format!("*{name}")).unwrap().unwrap();
        prop_assert_eq!(suffix.matches(&format!("x\n{other}")), Some(other.ends_with(&name)));
    }
}
