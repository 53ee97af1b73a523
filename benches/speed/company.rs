//! A company of a given size, the same on every run.

use mcpdesk::card::{Draft, Effect, Name, RowDraft, Transport, User, WhoKind};
use mcpdesk::store::Store;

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
