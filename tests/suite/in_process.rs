//! The library inside a sandbox, with a keyring in memory, and seeded property tests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use mcpdesk::card::credentials::Secret;
use mcpdesk::card::{Draft, Name, SecretId, Transport};
use mcpdesk::company::cards::{ListCards, SaveCard};
use mcpdesk::company::groups::SaveGroup;
use mcpdesk::company::users::{SaveUser, UserEdit};
use mcpdesk::desk::{Desk, Mode};
use mcpdesk::machine::Machine;
use mcpdesk::secrets::{Vault, VaultError};
use mcpdesk::store::{StoredCard, Version};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{PROGRAM, Sandbox};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

/// A keyring whose entries can be counted, and which fails when told to.
#[derive(Default)]
pub struct TestVault {
    pub entries: Mutex<HashMap<SecretId, Secret>>,
    pub fault: Mutex<Option<VaultError>>,
}

impl TestVault {
    pub fn count(&self) -> usize {
        self.entries.lock().unwrap().len()
    }
}

impl Vault for TestVault {
    fn write(&self, id: SecretId, content: Secret) -> Result<(), VaultError> {
        self.fault.lock().unwrap().clone().map_or(Ok(()), Err)?;
        self.entries.lock().unwrap().insert(id, content);
        Ok(())
    }

    fn read(&self, id: SecretId) -> Result<Secret, VaultError> {
        self.fault.lock().unwrap().clone().map_or(Ok(()), Err)?;
        self.entries.lock().unwrap().get(&id).cloned().ok_or(VaultError::NotFound)
    }

    fn delete(&self, id: SecretId) -> Result<(), VaultError> {
        self.entries.lock().unwrap().remove(&id).map(drop).ok_or(VaultError::NotFound)
    }
}

/// Has the same database as the commands of this sandbox.
pub fn machine(sandbox: &Sandbox) -> Machine {
    Machine {
        environment: sandbox.variables.iter().cloned().collect(),
        home: sandbox.path("home"),
        data: sandbox.path("home/.local/share/mcpdesk"),
        login: Name::login("admin").unwrap(),
        program: std::path::absolute(PROGRAM).unwrap(),
    }
}

pub fn desk(sandbox: &Sandbox) -> (Desk, Arc<TestVault>) {
    let (machine, vault) = (machine(sandbox), Arc::new(TestVault::default()));
    (Desk::open(&machine.default_database(), machine, vault.clone()).unwrap(), vault)
}

pub fn database(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(machine(sandbox).default_database()).unwrap()
}

pub fn local(code: &str) -> Draft {
    Draft { code: code.into(), transport: Transport::Stdio, command: "server".into(), ..Draft::new_card() }
}

pub fn remote(code: &str) -> Draft {
    Draft { code: code.into(), address: "https://erp.example.com/mcp".into(), ..Draft::new_card() }
}

pub fn save_card(desk: &Desk, draft: &Draft, replaces: Option<Version>) -> Result<StoredCard, mcpdesk::desk::Error> {
    Ok(desk.apply(&SaveCard::new(draft.clone(), replaces), Mode::Apply)?.value.stored)
}

pub fn cards(desk: &Desk) -> Vec<StoredCard> {
    desk.request(&ListCards).unwrap()
}

pub fn add_user(desk: &Desk, login: &str) {
    let edit = UserEdit { login: Some(login.into()), ..UserEdit::default() };
    desk.apply(&SaveUser { user: None, edit }, Mode::Apply).unwrap();
}

pub fn save_group(desk: &Desk, group: Option<Name>, new_name: &str) {
    let operation = SaveGroup { group, new_name: Some(new_name.into()), join: Vec::new(), leave: Vec::new() };
    desk.apply(&operation, Mode::Apply).unwrap();
}
