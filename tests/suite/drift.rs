//! Hand edits to our entries, and writes that were interrupted.

use serde_json::{Value, json};

use crate::in_process::database;
use crate::support::{GLOBAL, PROJECT, Sandbox};

fn exported() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok("add notes --scope none --allow read_*;list_* -- server");
    sandbox.ok("add other --scope none -- server");
    sandbox.ok("export --user ayse");
    sandbox
}

#[test]
fn an_entry_removed_by_hand_stays_away_until_forced() {
    let sandbox = exported();
    sandbox.edit_by_hand(PROJECT, |servers| _ = servers.as_object_mut().unwrap().remove("notes"));
    sandbox.ok("edit other --env A=b").says("notes: drift");
    for line in ["edit notes --allow read_*", "user disable ayse", "user enable ayse", "edit notes --rename notlar"] {
        sandbox.ok(line);
    }
    sandbox.run("export --user ayse").exits(1).says("removed by hand");
    assert_eq!(sandbox.names(PROJECT), ["other"]);
    sandbox.ok("export --user ayse --force");
    assert_eq!(sandbox.names(PROJECT), ["notlar", "other"]);
}

#[test]
fn an_edit_is_kept_until_access_narrows_and_is_never_switched_back_on() {
    let sandbox = exported();
    sandbox.edit_by_hand(PROJECT, |servers| servers["notes"]["disabled"] = true.into());
    sandbox.ok("edit notes -- server --read-only").says("edited by hand");
    assert!(sandbox.servers(PROJECT)["notes"]["disabled"] == true && sandbox.read(PROJECT).contains("--read-only"));
    sandbox.edit_by_hand(PROJECT, |servers| servers["notes"]["args"][6] = "--mine".into());
    let edited = sandbox.read(PROJECT);
    sandbox.run("edit notes -- server --other").exits(1).says("may give more");
    assert_eq!(sandbox.read(PROJECT), edited);

    sandbox.ok("edit notes --allow read_*").says("now gives less");
    let entry = &sandbox.servers(PROJECT)["notes"];
    assert_eq!((&entry["args"][3], &entry["disabled"]), (&json!("read_*"), &json!(true)));
    sandbox.ok("edit notes --exclude user:ayse");
    sandbox.ok("edit notes --drop user:ayse");
    assert_eq!(sandbox.names(PROJECT), ["other"]);
}

#[test]
fn an_edit_that_widens_access_is_an_error() {
    let edits: [fn(&mut Value); 4] = [
        |servers| servers["notes"]["approveTools"] = false.into(),
        |servers| servers["notes"]["args"][3] = "*".into(),
        |servers| servers["notes"] = json!({ "command": "server" }),
        |servers| servers["notes"]["command"] = "sh".into(),
    ];
    for edit in edits {
        let sandbox = exported();
        sandbox.edit_by_hand(PROJECT, edit);
        sandbox.run("edit other --env A=b").exits(1).says("may give more");
        sandbox.run("export --user ayse --check").exits(1);
        sandbox.ok("export --user ayse --force");
        sandbox.ok("export --user ayse --check");
    }
}

#[test]
fn a_direct_entry_that_was_edited_is_guarded_once_its_card_has_a_list() {
    let sandbox = exported();
    sandbox.edit_by_hand(PROJECT, |servers| {
        servers["other"] = json!({ "url": "https://erp.example.com", "idleTimeout": 5 });
    });
    sandbox.ok("edit other --allow read_*");
    let entry = &sandbox.servers(PROJECT)["other"];
    assert_eq!([&entry["command"], &entry["url"], &entry["idleTimeout"]], [&json!("mcpdesk"), &Value::Null, &json!(5)]);
}

#[test]
fn a_deleted_file_comes_back_only_when_it_is_asked_for() {
    let sandbox = exported();
    std::fs::remove_file(sandbox.path(PROJECT)).unwrap();
    sandbox.ok("add third --scope none -- server");
    assert!(!sandbox.path(PROJECT).exists());
    sandbox.ok("export --user ayse");
    assert_eq!(sandbox.names(PROJECT), ["notes", "other", "third"]);
    sandbox.ok("export --forget");
    sandbox.ok("user disable ayse").hides("File");
}

#[test]
fn a_write_that_was_interrupted_is_finished_and_not_taken_for_drift() {
    for file_was_replaced in [true, false] {
        let sandbox = exported();
        let old = sandbox.read(PROJECT);
        sandbox.ok("add third --scope none -- server");
        // As a crash leaves it: the change is saved, and the new entry is only pending.
        database(&sandbox)
            .execute_batch("UPDATE target_entries SET pending = 1 WHERE name = 'third'; UPDATE targets SET stale = 1")
            .unwrap();
        if !file_was_replaced {
            sandbox.write(PROJECT, old);
        }
        sandbox.ok("group add Depo").hides("drift").hides("conflict");
        sandbox.ok("export --user ayse --check");
        assert_eq!(sandbox.names(PROJECT), ["notes", "other", "third"]);
    }
}

#[test]
fn the_cards_can_take_the_files_version() {
    let sandbox = exported();
    sandbox.ok("add third --scope none -- server");
    sandbox.ok("export --scope global");
    sandbox.edit_by_hand(PROJECT, |servers| {
        servers["notes"]["args"][3] = "read_*".into();
        servers["other"] = json!({ "command": "better", "args": ["-v"], "env": { "A": "@b" }, "idleTimeout": 5, "lifecycle": "eager", "directTools": false });
        servers.as_object_mut().unwrap().remove("third");
    });
    let edited = sandbox.servers(PROJECT);
    sandbox.ok("export --take").says("notes, other, third");
    assert_eq!(sandbox.servers(PROJECT), edited);
    sandbox.ok("export --check");
    sandbox.run("can mehmet notes list_notes").exits(1);
    let global = sandbox.servers(GLOBAL);
    assert_eq!(
        [&global["other"]["env"]["A"], &global["other"]["idleTimeout"], &global["third"]["command"]],
        [&json!("@b"), &Value::Null, &json!("server")]
    );
    sandbox.ok("edit other --env A=c").hides("drift");
    assert_eq!(sandbox.servers(PROJECT)["other"]["idleTimeout"], 5);
}

#[test]
fn an_edit_that_a_card_cannot_say_is_not_taken() {
    let edits: [fn(&mut Value); 4] = [
        |servers| servers["other"]["bearerToken"] = "planted".into(),
        |servers| servers["notes"]["excludeTools"] = json!(["read_secret"]),
        |servers| servers["other"]["env"] = json!({ "A": "!date" }),
        |servers| servers["notes"]["args"][5] = "nothing".into(),
    ];
    for edit in edits {
        let sandbox = exported();
        sandbox.ok("edit notes --exclude user:ayse=read_secret");
        sandbox.edit_by_hand(PROJECT, edit);
        sandbox.refused("export --take").says("cannot say");
    }
}

#[test]
fn the_last_write_is_undone_unless_that_loses_an_edit_or_gives_access_back() {
    let sandbox = exported();
    let first = sandbox.read(PROJECT);
    sandbox.ok("export --undo");
    assert!(!sandbox.path(PROJECT).exists());
    sandbox.ok("export --undo");
    sandbox.ok("export --user mehmet --direct").says("notes: left out");
    sandbox.ok("export --undo");
    assert_eq!(sandbox.read(PROJECT), first);
    sandbox.ok("export --check").says("For: ayse");

    sandbox.ok("edit other --env A=b");
    sandbox.ok("export --undo");
    assert_eq!(sandbox.read(PROJECT), first);
    sandbox.run("export --check").exits(1).hides("drift");
    sandbox.ok("export --refresh");
    for narrowing in ["edit notes --allow read_*", "disable notes"] {
        sandbox.ok(narrowing);
        sandbox.refused("export --undo").says("more of notes");
    }
    sandbox.edit_by_hand(PROJECT, |_| {});
    sandbox.refused("export --undo").says("would lose that change");
    sandbox.refused("export --undo --scope global").says("no write");
}

#[test]
fn a_name_that_we_gave_up_is_free_for_someone_elses_entry() {
    let sandbox = exported();
    sandbox.edit_by_hand(PROJECT, |servers| _ = servers.as_object_mut().unwrap().remove("notes"));
    sandbox.ok("disable notes");
    sandbox.edit_by_hand(PROJECT, |servers| servers["notes"] = json!({ "command": "mine" }));
    sandbox.ok("edit other --env A=b");
    sandbox.ok("enable notes --scope project").says("in project scope");
    sandbox.ok("enable notes --scope none").says("conflict");
    assert_eq!(sandbox.servers(PROJECT)["notes"], json!({ "command": "mine" }));
}

#[test]
fn a_removal_that_was_interrupted_is_not_taken_for_one_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project -- server");
    let fail = "CREATE TRIGGER crash BEFORE DELETE ON target_entries BEGIN SELECT raise(ABORT, 'killed'); END";
    database(&sandbox).execute_batch(fail).unwrap();
    sandbox.run("disable a").says("killed");
    assert!(sandbox.names(PROJECT).is_empty());
    database(&sandbox).execute_batch("DROP TRIGGER crash").unwrap();
    sandbox.ok("enable a");
    assert_eq!(sandbox.names(PROJECT), ["a"]);
}

#[test]
fn an_entry_that_was_written_just_before_a_crash_is_still_ours_to_withdraw() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project -- server");
    let fail = "CREATE TRIGGER crash BEFORE UPDATE OF stale ON targets WHEN NOT new.stale AND old.stale
                BEGIN SELECT raise(ABORT, 'killed'); END";
    database(&sandbox).execute_batch(fail).unwrap();
    sandbox.run("add b --scope project -- server").says("killed");
    assert_eq!(sandbox.names(PROJECT), ["a", "b"]);
    database(&sandbox).execute_batch("DROP TRIGGER crash").unwrap();
    sandbox.ok("disable b");
    assert_eq!(sandbox.names(PROJECT), ["a"]);
}
