//! The card of a user and of a group, a newcomer and a leaver.

use slint::platform::Key;

use super::{Window, company_with_a_card};

#[test]
fn a_users_card_shows_all_about_them() {
    let sandbox = company_with_a_card();
    for line in ["test own", "token issue ayse", "export --user ayse", "token issue zeynep"] {
        sandbox.ok(line);
    }
    sandbox.run("call own crash --user ayse").exits(1);
    sandbox.run("call own wait --user mehmet").exits(1);
    let window = Window::turkish(&sandbox);
    let next_tab = || window.chord(Key::Control, Key::PageDown);
    window.chord(Key::Control, "2").press(Key::Return).shows("memberships-count", "1 seçili");

    assert!(next_tab().table("own-servers")[0].starts_with("own | Bazı araçlar | echo | "));
    window.shows("person-reasons", "Muhasebe");
    let tools = window.table("own-tools");
    assert!(tools[0].starts_with("read_note | Yetki yok | ") && tools[3].starts_with("echo | İzinli | "), "{tools:?}");
    assert_eq!(next_tab().table("own-tokens").len(), 1);
    assert!(next_tab().rows("own-files")[0].ends_with(".mcp.json"));
    let calls = next_tab().table("own-calls");
    assert!(calls.len() == 1 && calls[0].contains("| ayse | own | crash |"), "{calls:?}");
    assert_eq!(next_tab().table("own-history").len(), 1);
}

#[test]
fn a_groups_card_shows_the_same_for_its_members() {
    let sandbox = company_with_a_card();
    sandbox.ok("token issue ayse mehmet zeynep");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "3").press(Key::End).press(Key::Return).shows("members-count", "2 seçili");
    assert_eq!(window.click("person-tab-1").rows("own-servers"), ["own"]);
    assert_eq!(window.click("person-tab-2").rows("own-tokens").len(), 2);
    assert_eq!(window.click("person-tab-5").rows("own-history").len(), 3);
}

#[test]
fn a_newcomer_gets_the_same_access_as_a_colleague() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "2").chord(Key::Control, "n").write("yeni").chord(Key::Shift, Key::F4);
    window.write("mehmet").press(Key::Return).reviews(&["yeni | own | sunucuyu kazanır | echo"]).confirm();
    sandbox.ok("can yeni own echo");
}

#[test]
fn a_leaver_takes_one_question_and_can_be_undone() {
    let sandbox = company_with_a_card();
    sandbox.ok("token issue ayse");
    let window = Window::turkish(&sandbox);
    window.chord(Key::Control, "2").chord(Key::Control, "l").reviews(&["ayse | own | sunucuyu kaybeder | echo"]);
    assert!(window.value("question-notes").contains("belirteç sayısı: 1"));
    assert!(!window.confirm().has("dismiss"));
    sandbox.run("can ayse own").exits(1);

    window.chord(Key::Control, "z").confirm();
    sandbox.ok("can ayse own echo");
    sandbox.ok("token list").says("revoked");
}
