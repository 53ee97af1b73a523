//! The card that one imported entry stands for, with each of its secrets settled.

use std::collections::HashMap;

use tr::tr;

use crate::access::Decision;
use crate::card::credentials::{Secret, take_out};
use crate::card::{
    Approval, Card, Checked, Code, Connection, Draft, Effect, Part, Problem, RowDraft, SecretId, ToolList, Who,
};
use crate::clients::{Reading, variables_for_secrets};
use crate::desk::cards::random_id;
use crate::secrets::{Vault, release};

pub(super) struct Proposal<'a> {
    pub code: Code,
    pub name: &'a str,
    pub project: String,
    pub reading: &'a Reading,
}

impl Proposal<'_> {
    /// A card that exists keeps its users, and each limit that the entry says nothing about.
    /// Without a `vault`, secrets become variables. Also gives what to say about them.
    pub fn onto(
        &self,
        existing: Option<&Card>,
        vault: Option<&dyn Vault>,
    ) -> Result<(Checked, Vec<String>), Vec<Problem>> {
        let Reading { timeout, limits, active, note, .. } = self.reading;
        let name =
            if self.name == self.code.as_str() { String::new() } else { self.name.replace(char::is_control, " ") };
        let new = || Draft { code: self.code.to_string(), name, project: self.project.clone(), ..Draft::new_card() };
        let mut draft = existing.map_or_else(new, Draft::for_editing);
        let ((sealed, mut values), mut said) = (self.sealed(vault), Vec::new());
        let is_open_host = matches!(&sealed, Connection::Remote(remote) if remote.address.fixed_origin().is_none());
        let connection = match vault.filter(|_| !is_open_host && values.len() == sealed.secrets().len()) {
            Some(vault) => with_known_secrets(&sealed, &values, existing, vault),
            None => self.with_variables(&sealed, &mut said),
        };
        draft.set_connection(&connection);
        draft.active &= active;
        draft.timeout = timeout.map_or(draft.timeout, |timeout| timeout.to_string());
        draft.allowed_tools = limits.allowed.as_ref().map_or(draft.allowed_tools, ToolList::to_string);
        draft.note = if draft.note.is_empty() { note.clone() } else { draft.note };
        draft.approval = match (draft.approval, limits.approval) {
            (_, Decision::Ask) => Approval::Ask,
            (Approval::Session, Decision::Allow) => Approval::Never,
            (approval, _) => approval,
        };
        let rows = |effect, lists: &[ToolList]| -> Vec<_> {
            lists.iter().map(|list| RowDraft::new(&Who::everyone(), effect, list.to_string())).collect()
        };
        if draft.all_users {
            // Rows that were ignored must not start to count.
            draft.rows.retain(|_| limits.included.is_empty() && limits.excluded.is_empty());
            draft.add_rows(rows(Effect::Include, &limits.included));
        } else if !limits.included.is_empty() {
            let unlimited = draft.rows.iter_mut().filter(|row| row.effect == Effect::Include && row.tools.is_empty());
            unlimited.for_each(|row| row.tools = crate::card::text::join(&limits.included, ";"));
        }
        let mut exclusions = rows(Effect::Exclude, &limits.excluded);
        exclusions.retain(|row| !draft.rows.contains(row));
        draft.add_rows(exclusions);
        draft.plain.extend(draft.guesses().into_iter().filter(|guess| guess.field == crate::card::Field::Note));
        let mut checked = draft.check(random_id)?;
        let new = connection
            .templates()
            .into_iter()
            .flat_map(|(slot, template)| template.secrets().map(move |id| (slot, id)));
        for (slot, id) in new {
            match values.remove(&id) {
                Some(value) => checked.secrets.push((slot.field(), id, value)),
                None => continue,
            }
            said.push(tr!("The secret in {} goes to the keyring.", slot.name()));
        }
        Ok((checked, said))
    }

    /// The connection with an id for each secret, and the values that are known.
    fn sealed(&self, vault: Option<&dyn Vault>) -> (Connection, HashMap<SecretId, Secret>) {
        let (connection, mut values) = (&self.reading.connection, HashMap::new());
        let mut keep = |value| {
            let id = random_id();
            values.insert(id, value);
            id
        };
        // One of our own guarded entries refers to this keyring, or to another machine's.
        let copied = connection.map(|_, template| {
            template.with_secrets(|id| Some(Part::Secret(keep(release(vault?, id, &connection.destination()).ok()?))))
        });
        (take_out(&copied, |guess| guess.movable.then(|| keep(guess.text))), values)
    }

    fn with_variables(&self, sealed: &Connection, said: &mut Vec<String>) -> Connection {
        let places =
            sealed.templates().into_iter().flat_map(|(slot, template)| template.secrets().map(move |_| slot.name()));
        let (connection, variables) = variables_for_secrets(&self.code, sealed);
        said.extend(places.zip(variables).map(|(place, name)| {
            tr!(
                "The secret in {} cannot go to a keyring here, and is read from the environment variable {}; set it.",
                place,
                name
            )
        }));
        connection
    }
}

/// A secret that the card has already keeps its id, so that importing again changes nothing.
fn with_known_secrets(
    sealed: &Connection,
    values: &HashMap<SecretId, Secret>,
    existing: Option<&Card>,
    vault: &dyn Vault,
) -> Connection {
    let ids = existing.into_iter().flat_map(|card| card.connection.secrets());
    let known: Vec<_> = ids.filter_map(|(_, id)| Some((id, release(vault, id, &sealed.destination()).ok()?))).collect();
    let same = |id| known.iter().find(|(_, value)| values.get(&id) == Some(value)).map(|(id, _)| Part::Secret(*id));
    sealed.map(|_, template| template.with_secrets(same))
}
