//! The card that one imported entry stands for, with each of its secrets settled.

use std::collections::HashMap;

use super::CardRemark;
use crate::access::{Decision, UserLimits};
use crate::card::credentials::{Secret, take_out};
use crate::card::text::join;
use crate::card::{
    Approval, Card, Checked, Code, Connection, Draft, Effect, Field, LimitsDraft, Part, Problem, RowDraft, SecretId,
    ToolList, Who,
};
use crate::clients::{Reading, variables_for_secrets};
use crate::company::SecretIds;
use crate::secrets::{Vault, release};

pub(super) struct Proposal<'a> {
    pub code: Code,
    pub name: &'a str,
    pub project: String,
    pub reading: &'a Reading,
    /// The card that exists is as this file last made it, so its limits are the file's own.
    pub follows: bool,
    pub all_users: bool,
}

impl Proposal<'_> {
    /// A card that exists keeps its users, and each limit that the entry says nothing about.
    /// Without a `vault`, secrets become variables. Also gives what to say about them.
    pub fn onto(
        &self,
        existing: Option<&Card>,
        vault: Option<&dyn Vault>,
    ) -> Result<(Checked, Vec<CardRemark>), Vec<Problem>> {
        let Reading { active, note, .. } = self.reading;
        let name =
            if self.name == self.code.as_str() { String::new() } else { self.name.replace(char::is_control, " ") };
        let new = || Draft {
            code: self.code.to_string(),
            name,
            project: self.project.clone(),
            limits: LimitsDraft { awaits_users: true, ..LimitsDraft::default() },
            ..Draft::new_card()
        };
        let mut draft = existing.map_or_else(new, Draft::for_editing);
        let ((sealed, mut values), mut remarks) = (self.sealed(vault), Vec::new());
        let is_open_host = matches!(&sealed, Connection::Remote(remote) if remote.address.fixed_origin().is_none());
        let connection = match vault.filter(|_| !is_open_host && values.len() == sealed.secrets().len()) {
            Some(vault) => with_known_secrets(&sealed, &values, existing, vault),
            None => self.with_variables(&sealed, &mut remarks),
        };
        draft.set_connection(&connection);
        draft.active &= active;
        draft.note = if draft.note.is_empty() { note.clone() } else { draft.note };
        self.set_limits(&mut draft, existing, &mut remarks);
        draft.plain.extend(draft.guesses().into_iter().filter(|guess| guess.field == Field::Note));
        let mut ids = SecretIds::random();
        let mut checked = draft.check(|| ids.next_id())?;
        if self.all_users && checked.card.limits.awaits_users {
            checked.card.limits.open_to_all();
        }
        for (slot, template) in connection.templates() {
            for id in template.secrets() {
                if let Some(value) = values.remove(&id) {
                    checked.secrets.push((slot.field(), id, value));
                    remarks.push(CardRemark::SecretToKeyring { place: slot.name() });
                }
            }
        }
        Ok((checked, remarks))
    }

    fn set_limits(&self, draft: &mut Draft, existing: Option<&Card>, remarks: &mut Vec<CardRemark>) {
        // Pins are accepted in mcpdesk alone, and a folder comes with the connection.
        let UserLimits { allowed, included, excluded, approval, timeout, pins: _, has_folder: _ } =
            &self.reading.limits;
        // What the administrator has set holds, whatever the file says.
        let kept = existing.filter(|_| !self.follows);
        if let Some(card) = existing {
            draft.keep_limits_in(&card.connection);
        }
        if let Some(card) = kept {
            narrow_scopes(draft, card.connection.scopes(), self.reading.connection.scopes());
        }
        let limits = &mut draft.limits;
        // A file never says who gets a card. Each other limit is combined with the file's below.
        let LimitsDraft {
            allowed_tools: own_tools,
            approval: own_approval,
            timeout: own_timeout,
            rows,
            all_users,
            awaits_users: _,
        } = limits;
        if let Some(timeout) = timeout {
            let own = kept.and_then(|card| card.limits.timeout).unwrap_or(*timeout);
            *own_timeout = own.millis().min(timeout.millis()).to_string();
        }
        *own_approval = match (*own_approval, approval) {
            (_, Decision::Ask) => Approval::Ask,
            (Approval::Session, Decision::Allow) if kept.is_none() => Approval::Never,
            (own, _) => own,
        };

        let any_included = (!included.is_empty()).then(|| ToolList::stored(&join(included, ";")));
        let own_list = kept.and_then(|card| card.limits.allowed_tools.as_ref());
        let mut lists = [own_list, allowed.as_ref(), any_included.as_ref()].into_iter().flatten();
        if let Some(first) = lists.next() {
            let common = lists.try_fold(first.clone(), |common, list| common.within(list));
            if common.is_none() {
                draft.active = false;
                remarks.push(CardRemark::ListsShareNothing);
            }
            *own_tools = common.as_ref().unwrap_or(first).to_string();
        }

        let mut exclusions: Vec<_> =
            excluded.iter().map(|list| RowDraft::new(&Who::everyone(), Effect::Exclude, list.to_string())).collect();
        if *all_users && !exclusions.is_empty() {
            // Rows that were ignored must not start to count.
            rows.clear();
        }
        exclusions.retain(|row| !row.is_among(rows));
        limits.add_rows(exclusions);
    }

    /// The connection with an id for each secret, and the values that are known.
    fn sealed(&self, vault: Option<&dyn Vault>) -> (Connection, HashMap<SecretId, Secret>) {
        let (connection, mut values) = (&self.reading.connection, HashMap::new());
        let mut ids = SecretIds::random();
        let mut keep = |value| {
            let id = ids.next_id();
            values.insert(id, value);
            id
        };
        // One of our own guarded entries refers to this keyring, or to another machine's.
        let copied = connection.map(|_, template| {
            template.with_secrets(|id| {
                Some(Part::Secret(keep(release(vault?, id, &connection.secret_destination()).ok()?)))
            })
        });
        (take_out(&copied, |guess| guess.movable.then(|| keep(guess.text))), values)
    }

    fn with_variables(&self, sealed: &Connection, remarks: &mut Vec<CardRemark>) -> Connection {
        let places =
            sealed.templates().into_iter().flat_map(|(slot, template)| template.secrets().map(move |_| slot.name()));
        let (connection, variables) = variables_for_secrets(&self.code, sealed);
        remarks.extend(places.zip(variables).map(|(place, variable)| CardRemark::SecretAsVariable { place, variable }));
        connection
    }
}

/// Where both name scopes, the card keeps those that they share, or else its own.
fn narrow_scopes(draft: &mut Draft, own: &[String], asked: &[String]) {
    if own.is_empty() || asked.is_empty() {
        return;
    }
    let shared: Vec<_> = own.iter().filter(|scope| asked.contains(scope)).cloned().collect();
    draft.set_parameter("OAUTH_SCOPES", Some(&if shared.is_empty() { own } else { &shared }.join(" ")));
}

/// A secret that the card has already keeps its id, so that importing again changes nothing.
fn with_known_secrets(
    sealed: &Connection,
    values: &HashMap<SecretId, Secret>,
    existing: Option<&Card>,
    vault: &dyn Vault,
) -> Connection {
    // Releasing a secret ties it to its destination, so only the card's own is tried.
    let destination = sealed.secret_destination();
    let existing = existing.filter(|card| card.connection.secret_destination() == destination);
    let ids = existing.into_iter().flat_map(|card| card.connection.secrets());
    let known: Vec<_> = ids.filter_map(|(_, id)| Some((id, release(vault, id, &destination).ok()?))).collect();
    let same = |id| known.iter().find(|(_, value)| values.get(&id) == Some(value)).map(|(id, _)| Part::Secret(*id));
    sealed.map(|_, template| template.with_secrets(same))
}
