//! The access rule against a naive model of it, its laws, and the export and the guard against the same model.

use mcpdesk::access::editing::{Cell, Toggle};
use mcpdesk::access::{Decision, Reach, Reason, UserLimits, decide};
use mcpdesk::card::tools::Tool;
use mcpdesk::card::{
    Approval, Card, Draft, Effect, LimitsDraft, Name, RowDraft, Scope, ToolUse, User, Who, WhoKind, Word,
};
use mcpdesk::clients::GuardLine;
use mcpdesk::company::settings::ChangeSetting;
use mcpdesk::company::users::{SaveUser, UserEdit};
use mcpdesk::desk::Mode;
use mcpdesk::desk::export::ExportRequest;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::json;

use crate::in_process::{add_user, cards, database, desk, local, save_card, save_group, seeded};
use crate::support::{PROJECT, Sandbox};
use crate::wire::Wire;

const GROUPS: [&str; 2] = ["Muhasebe", "Stajyer"];
const TOOLS: [&str; 8] = ["read_note", "read-note", "READ_note", "delete_note", "notes_count", "a.b/c", "a?c", "abc"];
const PATTERNS: [&str; 9] = ["*", "read_*", "*_note", "notes_*", "delete_note", "a?c", "a*c", "*.b/*", "**e*t*"];

#[derive(Clone, Debug)]
struct Case {
    card_active: bool,
    all_users: bool,
    allowed: Vec<&'static str>,
    rows: Vec<(WhoKind, &'static str, Effect, Vec<&'static str>)>,
    approval: Approval,
    setting: ToolUse,
    user_active: bool,
    groups: Vec<&'static str>,
}

fn list() -> impl Strategy<Value = Vec<&'static str>> {
    prop_oneof![Just(Vec::new()), subsequence(PATTERNS.to_vec(), 1..4)]
}

fn row() -> impl Strategy<Value = (WhoKind, &'static str, Effect, Vec<&'static str>)> {
    use WhoKind::{Group, User};
    let who =
        select(vec![(User, "ILGIN"), (User, "veli"), (Group, "MUHASEBE"), (Group, "Stajyer"), (Group, "everyone")]);
    let effect = prop_oneof![2 => Just(Effect::Include), 1 => Just(Effect::Exclude)];
    (who, effect, list()).prop_map(|((kind, name), effect, tools)| (kind, name, effect, tools))
}

prop_compose! {
    fn case()(
        card_active in prop::bool::weighted(0.93), all_users in prop::bool::weighted(0.2), allowed in list(),
        rows in prop::collection::vec(row(), 0..6), approval in select(Approval::ALL), setting in select(ToolUse::ALL),
        user_active in prop::bool::weighted(0.93), groups in subsequence(GROUPS.to_vec(), 0..=2),
    ) -> Case {
        Case { card_active, all_users, allowed, rows, approval, setting, user_active, groups }
    }
}

fn naive_match(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((start, rest)) => name.strip_prefix(start).is_some_and(|name| {
            (0..=name.len()).any(|skipped| name.get(skipped..).is_some_and(|tail| naive_match(rest, tail)))
        }),
    }
}

impl Case {
    /// The rule as the manual states it, for the user ılgın.
    fn model(&self, tool: Option<&str>) -> Decision {
        let on = |list: &[&str]| tool.is_some_and(|tool| list.iter().any(|pattern| naive_match(pattern, tool)));
        let on_in_any_case = |list: &[&str]| {
            tool.is_some_and(|tool| list.iter().any(|pattern| naive_match(pattern, &tool.to_lowercase())))
        };
        let passes = |list: &[&str]| list.is_empty() || tool.is_none() || on(list);
        let is_mine = |name: &str| {
            name == "ILGIN" || name == "everyone" || self.groups.iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let mine = |effect| self.rows.iter().filter(move |row| row.2 == effect && is_mine(row.1)).map(|row| &row.3);
        let by_rows = mine(Effect::Include).any(|list| passes(list))
            && !mine(Effect::Exclude).any(|list| list.is_empty() || on_in_any_case(list));
        match (self.approval, self.setting) {
            _ if !(self.card_active && self.user_active && passes(&self.allowed) && (self.all_users || by_rows)) => {
                Decision::Deny
            }
            (Approval::Never, _) => Decision::Allow,
            (Approval::Session, ToolUse::Assistant) => Decision::Session,
            _ => Decision::Ask,
        }
    }

    /// The rule also withholds a server whose lists leave no tool, which the model cannot work out.
    fn may_withhold_the_server(&self) -> bool {
        TOOLS.iter().all(|tool| self.model(Some(tool)) == Decision::Deny)
    }

    fn draft(&self) -> Draft {
        let rows = self.rows.iter().map(|(kind, name, effect, tools)| RowDraft {
            kind: *kind,
            id: None,
            name: (*name).into(),
            effect: *effect,
            tools: tools.join(";"),
        });
        let (active, all_users, approval) = (self.card_active, self.all_users, self.approval);
        let limits = LimitsDraft {
            all_users,
            approval,
            allowed_tools: self.allowed.join(";"),
            rows: rows.collect(),
            ..LimitsDraft::default()
        };
        Draft { active, limits, ..local("notes") }
    }

    fn card(&self) -> Card {
        self.draft().check(|| unreachable!()).unwrap().card
    }

    fn user(&self) -> User {
        let groups = self.groups.iter().map(|name| Name::group(name).unwrap()).collect();
        User { name: Name::login("ılgın").unwrap(), full_name: String::new(), groups, active: self.user_active }
    }

    fn decisions(&self) -> Vec<Decision> {
        let (card, user) = (self.card(), self.user());
        questions().map(|tool| decide(&card, Some(&user), tool, self.setting).decision).collect()
    }
}

fn questions() -> impl Iterator<Item = Option<&'static str>> {
    TOOLS.map(Some).into_iter().chain([None])
}

fn gives_no_more(narrow: &Case, wide: &Case) -> bool {
    narrow.decisions().into_iter().zip(wide.decisions()).all(|(narrow, wide)| narrow <= wide)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn agrees_with_the_naive_model_and_always_says_why(case in case()) {
        let (card, user) = (case.card(), case.user());
        for tool in questions() {
            let answer = decide(&card, Some(&user), tool, case.setting);
            if tool.is_some() || answer.decision != Decision::Deny || !case.may_withhold_the_server() {
                prop_assert_eq!(answer.decision, case.model(tool), "{:?}", tool);
            }
            prop_assert!(!answer.reasons.is_empty());
            prop_assert!(answer.reasons.iter().all(|reason| !matches!(reason, Reason::Row(row) if !user.is(&row.who))));
        }
    }

    #[test]
    fn the_order_of_rows_does_not_matter(case in case(), turn in 0..6_usize) {
        let mut other = case.clone();
        other.rows.reverse();
        other.rows.rotate_left(turn.min(case.rows.len()));
        prop_assert_eq!(case.decisions(), other.decisions());
    }

    #[test]
    fn an_exclusion_never_gives_and_an_inclusion_never_takes(case in case(), row in row()) {
        let mut more = case.clone();
        more.rows.push(row.clone());
        let holds = if row.2 == Effect::Exclude { gives_no_more(&more, &case) } else { gives_no_more(&case, &more) };
        prop_assert!(holds);
    }

    #[test]
    fn denies_by_default_and_exclusion_always_wins(mut case in case()) {
        case.all_users = false;
        prop_assert_eq!(decide(&case.card(), None, None, case.setting).decision, Decision::Deny);
        let mut barred = case.clone();
        barred.rows.push((WhoKind::Group, "everyone", Effect::Exclude, Vec::new()));
        case.rows.retain(|row| row.2 == Effect::Exclude);
        prop_assert!([case, barred].iter().flat_map(Case::decisions).all(|decision| decision == Decision::Deny));
    }

    #[test]
    fn limits_that_cover_others_admit_all_that_those_do(a in case(), b in case()) {
        let limits = |case: &Case| decide(&case.card(), Some(&case.user()), None, case.setting).limits;
        if let Some((wide, narrow)) = limits(&a).zip(limits(&b)).filter(|(a, b)| a.covers(b)) {
            prop_assert!(TOOLS.iter().all(|tool| narrow.decide(tool) == Decision::Deny || wide.decide(tool) != Decision::Deny));
        }
    }
}

/// One database and one remembered file live through all the cases, so each is also a change from the one before.
#[test]
fn the_exported_file_and_the_guard_agree_with_the_model() {
    let sandbox = Sandbox::new();
    let (desk, _) = desk(&sandbox);
    let name = Name::login("ılgın").unwrap();
    for group in GROUPS {
        save_group(&desk, None, group);
    }
    for login in ["ılgın", "veli"] {
        add_user(&desk, login);
    }
    let request = ExportRequest {
        scope: Scope::Project,
        project: sandbox.path("project"),
        user: Some(name.clone()),
        ..Default::default()
    };
    desk.export(&request, Mode::Apply).unwrap();

    proptest!(seeded(120), |(case in case())| {
        let (join, leave) = GROUPS.iter().map(|group| Name::group(group).unwrap()).partition(|group| case.user().groups.contains(group));
        let edit = UserEdit { active: Some(case.user_active), join, leave, ..UserEdit::default() };
            desk.apply(&SaveUser { user: Some(name.clone()), edit }, Mode::Apply).unwrap();
        desk.apply(&ChangeSetting::ToolUse(case.setting), Mode::Apply).unwrap();
        save_card(&desk, &case.draft(), cards(&desk).first().map(|stored| stored.version())).unwrap();

        let entry = sandbox.servers(PROJECT)["notes"].take();
        prop_assert!(!entry.is_null() || case.may_withhold_the_server());
        prop_assert!(entry.is_null() || case.model(None) != Decision::Deny);
        let Some(grant) = GuardLine::read(&entry) else {
            let is_unlimited = TOOLS.iter().all(|tool| case.model(Some(tool)) > Decision::Ask);
            prop_assert!(entry.is_null() || is_unlimited, "a direct entry limits nothing");
            return Ok(());
        };
        let mut wire = Wire::for_grant(grant).greeted(true);
        let admitted: Vec<_> = TOOLS.into_iter().filter(|tool| case.model(Some(tool)) != Decision::Deny).collect();
        prop_assert_eq!(wire.list(&TOOLS), admitted);
        for tool in TOOLS {
            let sent = wire.assistant(json!({ "jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": { "name": tool } }));
            let seen = match (sent.to_server.len(), sent.to_assistant.first()) {
                (1, None) => case.model(None).max(Decision::Session),
                (0, Some(message)) if message["method"] == "elicitation/create" => Decision::Ask,
                _ => Decision::Deny,
            };
            prop_assert_eq!(seen, case.model(Some(tool)), "{}", tool);
        }
    });
}

#[test]
fn a_rule_that_cannot_be_read_denies() {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes --scope none --exclude user:ayse=delete_* -- server");
    database(&sandbox).execute("UPDATE card_rows SET tools = ';' WHERE effect = 'exclude'", []).unwrap();
    sandbox.run("can ayse notes read_note").exits(1).says("cannot be read");
    sandbox.ok("export --user ayse").says("left out");
    sandbox.ok("can mehmet notes read_note");
}

fn card_of(draft: &Draft) -> Card {
    draft.check(|| unreachable!("it has no secret")).unwrap().card
}

#[test]
fn a_card_that_awaits_its_users_gives_nothing_whatever_else_it_says() {
    let mut card = card_of(&local("notes"));
    card.limits.awaits_users = true;
    let answer = decide(&card, None, Some("read_note"), ToolUse::Assistant);
    assert_eq!((answer.decision, answer.reasons), (Decision::Deny, vec![Reason::AwaitsUsers]));
}

#[test]
fn a_pinned_card_accepts_no_tool_until_the_stored_list_is_given() {
    let card = card_of(&Draft { parameters: "PIN=1".into(), ..local("notes") });
    let pins = decide(&card, None, None, ToolUse::Assistant).limits.unwrap().pins;
    assert!(pins.is_some_and(|pins| pins.is_empty()));
}

#[test]
fn limits_that_ask_do_not_cover_limits_that_do_not() {
    let asking = UserLimits { approval: Decision::Ask, ..UserLimits::NONE };
    assert!(!asking.covers(&UserLimits::NONE));
    assert!(asking.covers(&asking) && UserLimits::NONE.covers(&asking));
}

#[test]
fn a_folder_that_climbs_out_of_the_old_one_is_more_reach() {
    let serving = |folder: &str| card_of(&Draft { arguments: folder.into(), ..local("files") }).connection;
    let added = |folder| Reach::added(&serving("/srv/ortak"), &serving(folder));
    assert_eq!(added("/srv/ortak/2027"), None);
    assert_eq!(added("/srv/ortak/../bordro"), Some(Reach::Folders(vec!["/srv/ortak/../bordro".to_owned()])));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_way_to_turn_a_cell_turns_it_and_a_withdrawal_gives_nothing(case in case(), tool in select(TOOLS.to_vec())) {
        let (card, user) = (case.card(), case.user());
        let tested = TOOLS.map(|name| Tool { name: name.to_owned(), ..Tool::default() });
        let (who, own) = (Who::user(user.name.clone()), tested.iter().find(|own| own.name == tool));
        let cell = Cell { card: &card, pins: None, who: &who, user: &user, tool: own, tested: &tested, setting: case.setting };
        let gives = |card: &Card, user: &User, tool| decide(card, Some(user), Some(tool), case.setting).decision != Decision::Deny;
        let (had, toggle) = (gives(&card, &user, tool), cell.toggle());
        let is_direct = matches!(toggle, Toggle::Direct(_));
        let ways = match toggle {
            Toggle::Direct(way) => vec![way],
            Toggle::Choice(ways) => ways,
        };
        prop_assert!(!had || !ways.is_empty(), "whatever is given can be taken away");
        for way in ways {
            let (mut changed, mut member) = (card.clone(), user.clone());
            for edit in &way.rows {
                edit.apply(&mut changed.limits, &tested).unwrap();
            }
            changed.limits.settle_users();
            member.groups.retain(|group| !way.leaves.contains(group));
            prop_assert_ne!(gives(&changed, &member, tool), had);
            for other in TOOLS.into_iter().filter(|other| *other != tool && way.leaves.is_empty()) {
                let (before, after) = (gives(&card, &user, other), gives(&changed, &member, other));
                prop_assert!(before || !after || !(had || is_direct), "{} came with {}", other, tool);
            }
        }
    }
}
