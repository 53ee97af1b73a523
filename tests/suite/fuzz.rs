//! Mutated input for the parsers that are ours. `FUZZ=200` runs two hundred times as many cases.

use std::cell::Cell;
use std::time::Instant;

use mcpdesk::card::{Connection, ConnectionText, Template, ToolList, Transport, arguments};
use mcpdesk::clients::GuardLine;
use mcpdesk::gateway::Relay;
use mcpdesk::i18n::Language;
use mcpdesk::secrets::Redactor;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::in_process::seeded;

const PIECES: &str = r#"" ' \ \u0061 \u0000 \ud800 { } [ ] , : = $ ${ {{ }} {{# :- @ * ; - -- ş İ ſ K ENV. keyring: null 1e999
"name":"delete_note", "Name":"delete_note", ,"name":"delete_note" "n\u0061me":"delete_note", "method":"tools/call", "id":2,
"params":{"name":"delete_note"}, ,"params":{"name":"delete_note"} delete_note d\u0065lete_note"#;

fn mutated(seeds: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let pieces = select(PIECES.split_whitespace().collect::<Vec<_>>()).prop_map(|piece| piece.as_bytes().to_vec());
    let edit = (
        any::<Index>(),
        any::<bool>(),
        prop_oneof![Just(0), 0..12_usize],
        prop_oneof![4 => pieces, 1 => prop::collection::vec(any::<u8>(), 0..2)],
    );
    (select(seeds), prop::collection::vec(edit, 1..4)).prop_map(|(seed, edits)| {
        let mut bytes = seed.as_bytes().to_vec();
        for (place, between_members, cut, piece) in edits {
            let is_place = |at: &usize| !between_members || *at == 0 || b"{,\"".contains(&bytes[at - 1]);
            let at = *place.get(&(0..=bytes.len()).filter(is_place).collect::<Vec<_>>());
            bytes.splice(at..(at + cut).min(bytes.len()), piece);
        }
        bytes
    })
}

/// Every value that some parser could take for this key: any of repeated ones, in any case, cut at a NUL.
fn readings(json: &str, key: &str) -> Vec<String> {
    struct Members;
    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(String, Box<RawValue>)>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    let members =
        serde::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_str(json), Members).expect(json);
    let is_it = |name: &str| name.split('\0').next().unwrap().to_uppercase() == key.to_uppercase();
    members.into_iter().filter(|(name, _)| is_it(name)).map(|(_, value)| value.get().to_owned()).collect()
}

const TEXTS: &[&str] = &[
    r#"-y "C:\Paylaşım Klasörü" --ad='Ali''nin' ${AD:-x}"#,
    "ENV.A=@AD\nCWD=${HOME}/ş\r\nSHARED=1",
    "X-Şube=${A}$${B}\nOAUTH_SCOPES=a b\nHEADER.PIN=1",
    "read_*;list_?,[a-z]\n{x}",
    "https://${HOST:-erp.example.com}:8/mcp?key=${keyring:00000000-0000-0000-0000-000000000000}",
    "guard a --allow read_* --include r* --exclude x --ask --timeout 5 --param ENV.A={{AD}} -- server {{#24}}",
];

const MESSAGES: &[&str] = &[
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_note","arguments":{"name":"delete_note"}}}"#,
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_note"}}"#,
    r#"{"jsonrpc":"2.0","id":1,"method":"ping","params":{"name":"delete_note"}}"#,
    r#"{"jsonrpc":"2.0","method":"notifications/initialized","params":{"name":"delete_note"}}"#,
    r#"{"jsonrpc":"2.0","id":1,"result":{"method":"tools/call","params":{"name":"delete_note"}}}"#,
    r#"[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_note"}}]"#,
];

fn cases() -> ProptestConfig {
    seeded(3000 * std::env::var("FUZZ").map_or(1, |times| times.parse().unwrap()))
}

proptest! {
    #![proptest_config(cases())]

    #[test]
    fn whatever_is_read_is_read_the_same_once_written(bytes in mutated(TEXTS)) {
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if let Ok(words) = arguments::split(&text) {
            prop_assert_eq!(arguments::split(&arguments::join(&words)), Ok(words.clone()));
            if let Some(grant) = GuardLine::read(&json!({ "args": words })) {
                prop_assert_eq!(GuardLine::read(&json!({ "args": GuardLine::spell(&grant) })), Some(grant));
            }
        }
        if let Ok(template) = Template::parse(&text) {
            prop_assert_eq!(Template::parse(&template.to_string()), Ok(template));
        }
        if let Ok(Some(list)) = ToolList::parse(&text) {
            prop_assert!(list.matches("read_note").is_some());
            prop_assert_eq!(ToolList::parse(&list.to_string()), Ok(Some(list)));
        }
        let (command, address) = ("server".to_owned(), "https://erp.example.com".to_owned());
        for typed in [
            ConnectionText { transport: Transport::Stdio, command, parameters: text.clone(), ..Default::default() },
            ConnectionText { transport: Transport::Http, address, parameters: text.clone(), ..Default::default() },
            ConnectionText { transport: Transport::Http, address: text, ..Default::default() },
        ] {
            if let Ok(connection) = Connection::parse(&typed) {
                prop_assert_eq!(Connection::parse(&connection.to_text()), Ok(connection));
            }
        }
    }
}

/// The tools that some parser could take the forwarded messages to call.
fn forwarded_calls(message: Vec<u8>) -> Vec<Vec<String>> {
    let grant = GuardLine::read(&json!({ "args": ["guard", "a", "--exclude", "delete_*", "--", "server"] })).unwrap();
    let (mut relay, now) = (Relay::new(grant, Redactor::default(), Language::English), Instant::now());
    relay.take(json!({ "jsonrpc": "2.0", "id": 0, "method": "tools/list" }).to_string(), now);
    let tools = json!([{ "name": "read_note" }, { "name": "delete_note" }]);
    relay.from_server(json!({ "id": 0, "result": { "tools": tools } }).to_string(), now);
    relay.from_assistant(message, now);

    let text = |json: &String| serde_json::from_str::<Value>(json).unwrap().as_str().unwrap().to_owned();
    let mut calls = Vec::new();
    for sent in &relay.out.to_server {
        if readings(&sent.line, "method").iter().any(|method| text(method).to_lowercase().trim() == "tools/call") {
            let names = readings(&sent.line, "params").into_iter().flat_map(|params| readings(&params, "name"));
            calls.push(names.map(|name| text(&name)).collect());
        }
    }
    calls
}

#[test]
fn no_reading_of_a_forwarded_message_is_a_forbidden_call() {
    let forwarded = Cell::new(0);
    let outcome = TestRunner::new(cases()).run(&mutated(MESSAGES), |message| {
        for names in forwarded_calls(message) {
            prop_assert_eq!(names, ["read_note"]);
            forwarded.set(forwarded.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(forwarded.get() >= 10, "only {} mutated calls reached the server", forwarded.get());
}
