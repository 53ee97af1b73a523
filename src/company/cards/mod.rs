//! Finding, saving and deleting cards.

mod edit;
mod put;

use std::path::{Path, PathBuf};

pub use edit::{AddCard, EditCard};
pub(super) use put::write_card;
pub use put::{delete_card, put_card};
use serde::{Deserialize, Serialize};

use super::exclusions::check_exclusions;
use super::keys::{OtherHolders, settle_other_holders};
use super::users::{find_user, names_under};
use super::{Change, Company, Error, Operation, Request, Result, SecretIds, project_folder};
use crate::access::{Answer, decide};
use crate::card::text::closest;
use crate::card::tools::Tool;
use crate::card::{CardId, Checked, Code, Draft, Name, Notice};
use crate::store::{StoredCard, Tx, Version};

/// By Sıra, then by code.
#[derive(Serialize, Deserialize)]
pub struct ListCards;

impl Request for ListCards {
    type Reply = Vec<StoredCard>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        Ok(company.store.read()?.cards()?)
    }
}

/// The card that `code` means in `project`.
#[derive(Serialize, Deserialize)]
pub struct FindCard {
    pub code: String,
    pub project: PathBuf,
}

impl Request for FindCard {
    type Reply = StoredCard;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        find_card(&company.store.read()?, &self.code, &self.project)
    }
}

/// Without a `tool`, for the server as a whole.
#[derive(Serialize, Deserialize)]
pub struct CheckAccess {
    pub user: Name,
    pub code: String,
    pub tool: Option<String>,
    pub project: PathBuf,
}

impl Request for CheckAccess {
    type Reply = Answer;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        let tx = company.store.read()?;
        let user = find_user(&tx, &self.user)?.user;
        let stored = find_card(&tx, &self.code, &self.project)?;
        let answer = decide(&stored.card, Some(&user), self.tool.as_deref(), tx.tool_use()?);
        let (Some(tool), Some(pins)) = (&self.tool, stored.pins()) else { return Ok(answer) };
        let tested = tx.tools(stored.id)?.unwrap_or_default();
        Ok(answer.under(Some(pins), tested.iter().find(|tested| tested.name == *tool)))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SaveCard {
    pub draft: Draft,
    /// `None` adds a card.
    pub replaces: Option<Version>,
    /// What a test of the unsaved card has found.
    pub tested: Option<Vec<Tool>>,
    pub other_holders: OtherHolders,
}

impl Operation for SaveCard {
    type Reply = Saved;

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        let checked = self.check(change)?;
        let before = match self.replaces {
            Some(version) => change.tx.card(version.id)?.map(|stored| stored.card),
            None => None,
        };
        let stored = put_card(change, &checked, self.replaces)?;
        if let Some(tested) = &self.tested {
            change.tx.put_tools(stored.id, tested)?;
        }
        let is_same_server =
            before.as_ref().is_some_and(|old| old.connection.destination() == stored.card.connection.destination());
        let tools = change.tx.tools(stored.id)?.unwrap_or_default();
        let idle_exclusions =
            check_exclusions(&stored.card, before.as_ref(), &tools, self.tested.is_some() || is_same_server)?;
        let left_with_old_key = match &before {
            Some(old) => settle_other_holders(change, &old.connection, &checked, &self.other_holders)?,
            None => Vec::new(),
        };
        Ok(Saved {
            left_with_old_key,
            stored,
            is_new: before.is_none(),
            new_secrets: checked.secrets.len(),
            idle_exclusions,
            notices: Notice::of(&self.draft, |who| names_under(&change.tx, who)),
        })
    }
}

impl SaveCard {
    pub fn new(draft: Draft, replaces: Option<Version>) -> Self {
        Self { draft, replaces, tested: None, other_holders: OtherHolders::default() }
    }

    /// A taken code is reported together with the other mistakes, so that a form shows them all at once.
    fn check(&self, change: &mut Change<'_>) -> Result<Checked> {
        let mut problems = match self.draft.check(|| change.secret_ids.next_id()) {
            Ok(checked) => return Ok(checked),
            Err(problems) => problems,
        };
        let project = project_folder(Path::new(self.draft.project.trim())).ok();
        if let Ok(code) = Code::parse(&self.draft.code)
            && let Some(taken) = put::taken_code(&change.tx, &code, project.as_deref(), self.replaces)?
        {
            problems.insert(0, taken);
        }
        Err(Error::Invalid(problems))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    pub stored: StoredCard,
    pub is_new: bool,
    /// How many secrets went to the keyring.
    pub new_secrets: usize,
    /// Newly typed Exclude patterns that match none of the server's tools.
    pub idle_exclusions: Vec<String>,
    pub notices: Vec<Notice>,
    /// The cards that still have the key which this one has just had replaced.
    pub left_with_old_key: Vec<Code>,
}

/// Their secrets stay in the keyring, because their history still refers to them.
#[derive(Serialize, Deserialize)]
pub struct DeleteCards {
    pub ids: Vec<CardId>,
}

impl Operation for DeleteCards {
    type Reply = ();

    fn apply(&self, change: &mut Change<'_>) -> Result<Self::Reply> {
        for id in &self.ids {
            delete_card(change, *id)?;
        }
        Ok(())
    }
}

pub fn find_card(tx: &Tx<'_>, code: &str, project: &Path) -> Result<StoredCard> {
    let (mut here, elsewhere): (Vec<_>, Vec<_>) =
        tx.cards_called(code.trim())?.into_iter().partition(|stored| stored.card.applies_in(Some(project)));
    if let Some(stored) = here.pop() {
        return Ok(stored);
    }
    if let Some(StoredCard { card, .. }) = elsewhere.into_iter().next() {
        return Err(Error::CardOfOtherProject { code: card.code, project: card.project.unwrap_or_default() });
    }
    let suggestion = closest(code, tx.cards()?.iter().map(|stored| stored.card.code.as_str()));
    Err(Error::NoSuchCard { code: code.to_owned(), suggestion })
}

/// For a card that was there a moment ago.
pub fn card_with_id(tx: &Tx<'_>, id: CardId) -> Result<StoredCard> {
    tx.card(id)?.ok_or(Error::DeletedMeanwhile)
}

pub fn check(draft: &Draft, ids: &mut SecretIds) -> Result<Checked> {
    draft.check(|| ids.next_id()).map_err(Error::Invalid)
}
