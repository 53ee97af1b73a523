//! A secret reaches the keyring and its own server, and nothing else.

use std::sync::{Arc, Mutex};

use mcpdesk::card::credentials::Secret;
use mcpdesk::card::{Draft, Field, InputError, Name, Scope, SecretId};
use mcpdesk::clients::GuardLine;
use mcpdesk::company;
use mcpdesk::company::cards::SaveCard;
use mcpdesk::desk::export::ExportRequest;
use mcpdesk::desk::{Desk, Error, Mode};
use mcpdesk::machine::Environment;
use mcpdesk::secrets::{Endpoint, Host, ResolveError, Vault, VaultError, resolve};
use mcpdesk::store::StoredCard;

use crate::in_process::{TestVault, cards, database, desk, local, machine, remote, save_card};
use crate::support::{PROJECT, Sandbox};

fn save(desk: &Desk, draft: &Draft, over: Option<&StoredCard>) -> Result<StoredCard, Vec<(Field, InputError)>> {
    match save_card(desk, draft, over.map(StoredCard::version)) {
        Ok(stored) => Ok(stored),
        Err(Error::Company(company::Error::Invalid(problems))) => {
            Err(problems.into_iter().map(|problem| (problem.field, problem.error)).collect())
        }
        Err(other) => panic!("{other:?}"),
    }
}

fn export(desk: &Desk, sandbox: &Sandbox, user: Option<&str>) -> String {
    let user = user.map(|name| Name::login(name).unwrap());
    format!(
        "{:?}",
        desk.export(
            &ExportRequest { scope: Scope::Project, project: sandbox.path("project"), user, ..Default::default() },
            Mode::Apply
        )
        .unwrap()
    )
}

#[test]
fn planted_keys_reach_their_servers_and_no_byte_on_disk() {
    let sandbox = Sandbox::with_company();
    let (desk, vault) = desk(&sandbox);
    let address = "https://erp.example.com/mcp?api_key=planted1".to_owned();
    save(
        &desk,
        &Draft { address, key: "planted2".into(), parameters: "X-Auth-Token=planted3".into(), ..remote("erp") },
        None,
    )
    .unwrap();
    let arguments = "--şifre planted4 postgres://sa:planted5@db/erp".to_owned();
    save(&desk, &Draft { arguments, parameters: "ENV.PAROLA=planted6".into(), ..local("db") }, None).unwrap();
    assert!(!export(&desk, &sandbox, None).contains("planted"));
    sandbox.assert_nowhere("planted");

    let endpoint = |code: &str| {
        resolve(
            &GuardLine::read(&sandbox.servers(PROJECT)[code]).unwrap().connection,
            &Environment::default(),
            &(vault.clone() as _),
            Host::OwnComputer,
        )
        .unwrap()
        .0
    };
    let (Endpoint::Remote(erp), Endpoint::Process(db)) = (endpoint("erp"), endpoint("db")) else { panic!() };
    assert_eq!(erp.url.query(), Some("api_key=planted1"));
    assert_eq!(
        erp.headers.iter().map(|(_, value)| value.expose()).collect::<Vec<_>>(),
        ["Bearer planted2", "planted3"]
    );
    assert_eq!(db.arguments, ["--şifre", "planted4", "postgres://sa:planted5@db/erp"]);
    assert_eq!(db.environment.get("PAROLA"), Some("planted6"));

    assert!(export(&desk, &sandbox, Some("ayse")).contains("MCPDESK_ERP__KEY"));
    assert_eq!(sandbox.servers(PROJECT)["erp"]["headers"]["Authorization"], "Bearer ${MCPDESK_ERP__KEY}");
    assert!(!sandbox.read(PROJECT).contains("keyring"));
    sandbox.assert_nowhere("planted");
}

#[test]
fn a_key_is_released_only_to_what_it_was_saved_for() {
    let sandbox = Sandbox::new();
    let (desk, vault) = desk(&sandbox);
    let stored = save(&desk, &Draft { key: "planted".into(), ..remote("erp") }, None).unwrap();
    let moved = Draft { address: "https://other.example.com/mcp".into(), ..Draft::for_editing(&stored.card) };
    assert_eq!(save(&desk, &moved, Some(&stored)), Err(vec![(Field::Key, InputError::SecretElsewhere)]));
    let refused =
        resolve(&moved.connection().unwrap(), &Environment::default(), &(vault.clone() as _), Host::OwnComputer).err();
    assert_eq!(refused, Some(ResolveError::Keyring(VaultError::OtherDestination)));
    let open_host = Draft { address: "https://${HOST}/mcp".into(), key: "planted".into(), ..remote("open") };
    assert_eq!(save(&desk, &open_host, None), Err(vec![(Field::Address, InputError::SecretForOpenHost)]));
}

#[test]
fn a_key_goes_over_plain_http_only_to_this_machine_or_when_the_card_says() {
    let vault = std::sync::Arc::new(TestVault::default()) as _;
    for (url, parameters, passes) in [
        ("http://erp.example.com", "", false),
        ("http://erp.example.com", "ALLOW_HTTP=1", true),
        ("http://[::1]:8", "", true),
    ] {
        let draft =
            Draft { address: "${URL}".into(), key: "@AD".into(), parameters: parameters.into(), ..remote("erp") };
        let environment = [("URL", url), ("AD", "planted")].into_iter().collect();
        assert_eq!(
            resolve(&draft.connection().unwrap(), &environment, &vault, Host::OwnComputer).is_ok(),
            passes,
            "{url}"
        );
    }
}

#[test]
fn the_keyring_holds_exactly_the_keys_that_cards_refer_to() {
    let sandbox = Sandbox::new();
    let (desk, vault) = desk(&sandbox);
    let typed = Draft { key: "first".into(), ..remote("erp") };
    desk.apply(&SaveCard::new(typed.clone(), None), Mode::DryRun).unwrap();
    assert_eq!(vault.count(), 0);
    let stored = save(&desk, &typed, None).unwrap();
    save(&desk, &typed, None).unwrap_err();
    let copy = save(&desk, &Draft { code: "copy".into(), ..Draft::for_editing(&stored.card) }, None).unwrap();
    assert_eq!(vault.count(), 1);
    save(&desk, &Draft { key: "second".into(), ..typed }, Some(&stored)).unwrap();
    assert_eq!(vault.count(), 2);
    save(&desk, &Draft { key: "@AD".into(), ..remote("copy") }, Some(&copy)).unwrap();
    assert_eq!(vault.count(), 1);

    *vault.fault.lock().unwrap() = Some(VaultError::Locked);
    let refused = save(&desk, &Draft { key: "third".into(), ..remote("new") }, None).unwrap_err();
    assert!(matches!(refused[..], [(Field::Key, InputError::SecretNotStored { .. })]));
    assert_eq!(cards(&desk).len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_keyring_a_secret_is_refused_and_never_shown() {
    use crate::support::Run;

    let sandbox = Sandbox::new();
    for (line, cause) in [
        ("add a --env API_TOKEN=planted -- server", "no keyring"),
        ("add a -- server --password=planted", "no keyring"),
        ("add a --url https://erp.example.com?token=planted", "@NAME"),
        ("add a --url https://erp.example.com --key planted", "--key-stdin"),
        ("add a --url https://ali:planted@erp.example.com", "cannot hold a user name"),
        ("add a --url https://erp.example.com --header planted", "Name: value"),
        ("add a --url https://erp.example.com planted", "argument too many"),
        ("add a --note 'şifre: planted' -- server", "--plain"),
        ("add a --env TOKEN=${T:-planted} -- server", "looks like a credential"),
    ] {
        sandbox.refused(line).says(cause).hides("planted");
    }
    Run::of(&mut sandbox.mcpdesk("add a --url https://erp.example.com --key-stdin"), "planted\n")
        .exits(2)
        .says("no keyring")
        .hides("planted");
    sandbox.assert_nowhere("planted");
}

#[cfg(target_os = "linux")]
#[test]
fn a_false_guess_stays_plain_until_its_value_changes() {
    let sandbox = Sandbox::new();
    sandbox.ok("add a --scope project --env SORT_KEY=tarih --plain SORT_KEY -- server");
    sandbox.ok("edit a --order 2");
    assert_eq!(sandbox.servers(PROJECT)["a"]["env"]["SORT_KEY"], "tarih");
    sandbox.refused("edit a --env SORT_KEY=planted").says("no keyring");
}

#[test]
fn a_key_is_taken_back_when_its_card_is_refused_after_all() {
    /// While it takes a key, the database is free, and here it begins to refuse cards.
    struct Meddling(TestVault, Mutex<rusqlite::Connection>);

    impl Vault for Meddling {
        fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
            let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON cards BEGIN SELECT raise(ABORT, 'meanwhile'); END";
            self.1.lock().unwrap().execute_batch(refuse).unwrap();
            self.0.write(id, content)
        }

        fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
            self.0.read(id)
        }

        fn delete(&self, id: SecretId) -> Result<(), VaultError> {
            self.0.delete(id)
        }
    }

    let sandbox = Sandbox::with_company();
    let vault = Arc::new(Meddling(TestVault::default(), database(&sandbox).into()));
    let desk = Desk::open(&machine(&sandbox).default_database(), machine(&sandbox), vault.clone()).unwrap();
    let refusal = save_card(&desk, &Draft { key: "planted".into(), ..remote("erp") }, None).unwrap_err();
    assert!(format!("{refusal:?}").contains("meanwhile"), "{refusal:?}");
    assert_eq!(vault.0.count(), 0);
}
