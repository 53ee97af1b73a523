//! A company of a given size, the same on every run.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use mcpdesk::access::Decision;
use mcpdesk::card::{Draft, Effect, Name, RowDraft, Transport, User, WhoKind};
use mcpdesk::store::{CallLog, CallOutcome, LoggedCall, Store};

use crate::support::Sandbox;

/// Written straight to the store, in one transaction. A third of the cards are remote, a third guarded, and a third of those have rows.
pub fn company(cards: usize, users: usize, groups: usize) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", std::env::var("PATH").unwrap());
    sandbox.set("MCPDESK_DB", sandbox.path("company.db"));
    let store = Store::open(&sandbox.path("company.db")).unwrap();
    let tx = store.write().unwrap();
    let group = |number: usize| Name::group(&format!("Şube {}", number % groups)).unwrap();
    for number in 0..groups {
        tx.put_group(None, &group(number)).unwrap();
    }
    for number in 0..users {
        let (name, full_name) =
            (Name::login(&format!("user{number}")).unwrap(), format!("Çalışan {}", number * 7919 % users));
        tx.put_user(None, &User { name, full_name, groups: vec![group(number), group(number + 1)], active: true })
            .unwrap();
    }
    for number in 0..cards {
        let mut draft =
            Draft { code: format!("server{number}"), name: format!("İzmir Paylaşım {number}"), ..Draft::new_card() };
        if number % 3 == 0 {
            (draft.address, draft.key) = (format!("https://erp{number}.example.com/mcp"), "@ERP_KEY".to_owned());
        } else {
            (draft.transport, draft.command, draft.arguments) =
                (Transport::Stdio, "npx".to_owned(), format!("-y @acme/server{number} /srv/{number}"));
        }
        if number % 3 == 2 {
            draft.limits.allowed_tools = "read_*;list_*".to_owned();
        }
        if number % 9 == 2 {
            let row = |kind, name: String, effect| RowDraft { kind, name, effect, ..RowDraft::default() };
            draft.limits.add_rows(vec![
                row(WhoKind::Group, group(number).to_string(), Effect::Include),
                row(WhoKind::User, "user1".to_owned(), Effect::Exclude),
            ]);
        }
        tx.put_card(None, &draft.check(|| unreachable!()).unwrap().card).unwrap();
    }
    tx.commit().unwrap();
    sandbox
}

/// Spread evenly over the last 30 days. One in twenty is denied, and one in fifty fails.
pub fn log_calls(sandbox: &Sandbox, count: u32, cards: u32) {
    let known = Store::open(&sandbox.path("company.db")).unwrap().read().unwrap().users().unwrap();
    let (now, step) = (Timestamp::now(), SignedDuration::from_hours(30 * 24) / count.cast_signed());
    let call = |number: u32| {
        let caller = &known[number as usize * 7919 % known.len()];
        let (decision, outcome, reason) = match number % 100 {
            0..5 => (Decision::Deny, CallOutcome::Denied, "Araç, kartın izinli araçları arasında yok (read_*;list_*)."),
            5..7 => (Decision::Allow, CallOutcome::Failed, ""),
            _ => (Decision::Allow, CallOutcome::Done, ""),
        };
        LoggedCall {
            at: now - step * (count - number).cast_signed(),
            user: caller.user.name.to_string(),
            identity: Some(caller.identity),
            server: format!("server{}", number / 7 % cards),
            tool: ["read_account", "list_invoices", "create_invoice"][number as usize % 3].to_owned(),
            decision,
            reason: reason.to_owned(),
            duration: Duration::from_micros((number % 90_000).into()),
            outcome,
            tried_by: None,
        }
    };
    CallLog::beside(&sandbox.path("company.db")).unwrap().append((0..count).map(call)).unwrap();
}
