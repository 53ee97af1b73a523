//! A limit survives each way in which a card is written down and read again.

use mcpdesk::access::{Decision, Grant, UserLimits, decide};
use mcpdesk::card::{
    Approval, Card, CardLimits, Draft, Effect, LimitsDraft, Name, RowDraft, ToolUse, User, Who, WhoKind,
};
use mcpdesk::clients::{Entry, FileKind, GuardLine, Route, limits_in};
use mcpdesk::company::cards::SaveCard;
use mcpdesk::company::history::ListHistory;
use mcpdesk::company::restore::RestoreCard;
use mcpdesk::desk::import::{CardImport, ConfigInput};
use mcpdesk::desk::{Desk, Mode};
use mcpdesk::store::{HistoryScope, SubjectKind};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::in_process::{add_user, cards, database, desk, local, save_card, seeded};
use crate::support::Sandbox;

const TOOLS: [&str; 5] = ["read_note", "read_file", "list_notes", "delete_note", "other"];

/// It names every field, so a new limit does not compile until it is drawn here too.
fn any_limits() -> impl Strategy<Value = LimitsDraft> {
    let list = || select(&["", "read_*", "read_note;list_notes", "*_note"][..]);
    let row = (any::<bool>(), select(&["", "read_*;list_*"][..]), select(&["read_file", "delete_*"][..])).prop_map(
        |(includes, included, excluded)| {
            let (effect, tools) = if includes { (Effect::Include, included) } else { (Effect::Exclude, excluded) };
            RowDraft::new(&Who::new(WhoKind::User, "ayse").unwrap(), effect, tools.to_owned())
        },
    );
    let approval = select(&[Approval::Session, Approval::Ask, Approval::Never][..]);
    let timeout = select(&["", "700", "90000"][..]);
    (list(), approval, timeout, prop::bool::weighted(0.3), prop::bool::weighted(0.1), prop::collection::vec(row, 0..4))
        .prop_map(|(allowed, approval, timeout, all_users, awaits_users, rows)| LimitsDraft {
            allowed_tools: allowed.to_owned(),
            approval,
            timeout: timeout.to_owned(),
            all_users: all_users && !awaits_users,
            awaits_users: awaits_users && !rows.iter().any(|row| row.effect == Effect::Include),
            rows,
        })
}

fn share_of_ayse(card: &Card) -> Option<UserLimits> {
    let user = User { name: Name::login("ayse").unwrap(), full_name: String::new(), groups: Vec::new(), active: true };
    decide(card, Some(&user), None, ToolUse::Assistant).limits
}

/// Never asking is no limit, so it may be lost on the way.
fn without_never(approval: Decision) -> Decision {
    approval.min(Decision::Session)
}

fn assert_guard_and_route_keep(grant: &Grant) {
    let expected = UserLimits { approval: without_never(grant.limits.approval), ..grant.limits.clone() };
    assert_eq!(limits_in(&json!({ "args": GuardLine::spell(grant) })), expected);
    for kind in FileKind::all() {
        let entry = Entry::safest(grant, kind.dialect(), "mcpdesk");
        if entry.route == Route::Direct {
            assert_eq!(UserLimits { timeout: None, ..expected.clone() }, UserLimits::NONE, "{kind:?}");
            let has_timeout = entry.json.as_object().unwrap().keys().any(|key| key.to_lowercase().contains("timeout"));
            assert_eq!(has_timeout, expected.timeout.is_some(), "{kind:?}");
        } else {
            assert_eq!(limits_in(&entry.json), expected, "{kind:?}");
        }
    }
}

fn assert_import_keeps(grant: &Grant) {
    let entry = Entry::safest(grant, FileKind::default().dialect(), "mcpdesk");
    let sandbox = Sandbox::new();
    let desk = desk(&sandbox).0;
    import(&desk, &sandbox, &entry.json, false);
    let back = share_of_ayse(&cards(&desk)[0].card).unwrap();
    for tool in TOOLS {
        assert_eq!(without_never(back.decide(tool)), without_never(grant.limits.decide(tool)), "{tool}");
    }
    // An import may word the lists in another way, so they were compared by what they decide.
    let UserLimits { allowed, included, excluded, approval, .. } = grant.limits.clone();
    assert_eq!(UserLimits { allowed, included, excluded, approval, ..back }, grant.limits);
}

fn import(desk: &Desk, sandbox: &Sandbox, entry: &serde_json::Value, replace: bool) {
    let snippet = ConfigInput::Snippet(json!({ "mcpServers": { "notes": entry } }).to_string());
    let configs = desk.read_configs(&snippet, None, &sandbox.path("project")).unwrap();
    desk.import_cards(&configs, CardImport { replace, adopt: false, all_users: !replace }, Mode::Apply).unwrap();
}

fn assert_survives(limits: LimitsDraft) {
    let sandbox = Sandbox::new();
    let desk = desk(&sandbox).0;
    add_user(&desk, "ayse");
    let saved = save_card(&desk, &Draft { limits, ..local("notes") }, None).unwrap();
    let now = || cards(&desk).remove(0).card;
    assert_eq!(now().limits, saved.card.limits, "the database");

    if let Some(limits) = share_of_ayse(&saved.card) {
        let grant = Grant { code: saved.card.code.clone(), connection: saved.card.connection.clone(), limits };
        assert_guard_and_route_keep(&grant);
        assert_import_keeps(&grant);
    }

    let version =
        desk.request(&ListHistory::newest(HistoryScope::Of(SubjectKind::Card, saved.id.0), 1)).unwrap().rows[0].number;
    save_card(&desk, &local("notes"), Some(saved.version())).unwrap();
    desk.apply(&RestoreCard { version }, Mode::Apply).unwrap();
    assert_eq!(now().limits, saved.card.limits, "history and restore");

    let asks = |limits: &CardLimits| limits.approval == Approval::Ask;
    let assert_kept = |way: &str| {
        assert_eq!(asks(&now().limits), asks(&saved.card.limits), "{way}");
        assert_eq!(CardLimits { approval: saved.card.limits.approval, ..now().limits }, saved.card.limits, "{way}");
    };
    sandbox.ok("add notes --scope none --replace -- second");
    assert_kept("add --replace");
    import(&desk, &sandbox, &json!({ "command": "third" }), true);
    assert_eq!(Draft::from(&now()).command, "third");
    assert_kept("import --replace");
}

#[test]
fn a_limit_survives_the_guard_the_route_replace_import_restore_and_history() {
    proptest!(seeded(40), |(limits in any_limits())| assert_survives(limits));
}

#[test]
fn a_history_row_reads_without_a_later_field_and_with_an_unknown_one() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notes --scope none --allow read_* -- server");
    sandbox.ok("edit notes --allow list_*");
    let older = "UPDATE history SET after = json_set(json_remove(after, '$.awaits_users', '$.timeout'), '$.gone', 1)";
    assert!(database(&sandbox).execute(older, []).unwrap() >= 2);
    sandbox.ok("history notes").says("read_*").says("list_*");
    sandbox.ok("restore notes");
    sandbox.ok("get notes").says("read_*");
}

#[test]
fn an_operation_and_its_reply_are_the_same_after_a_trip_as_json() {
    fn after_trip<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
        serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
    }
    let sandbox = Sandbox::with_company();
    let desk = desk(&sandbox).0;
    let mut draft = local("notes");
    let accountants = Who::new(WhoKind::Group, "Muhasebe").unwrap();
    draft.limits.add_rows(vec![RowDraft::new(&accountants, Effect::Include, "read_*".to_owned())]);
    let outcome = desk.apply(&after_trip(&SaveCard::new(draft, None)), Mode::Apply).unwrap();
    assert_eq!(after_trip(&outcome.value).stored.card, cards(&desk)[0].card);
    assert!(!outcome.effects.access.is_empty());
    assert_eq!(format!("{:?}", after_trip(&outcome.effects.access)), format!("{:?}", outcome.effects.access));
    let history = desk.request(&after_trip(&ListHistory::newest(HistoryScope::Everything, 100))).unwrap().rows;
    assert_eq!(after_trip(&history), history);
}
