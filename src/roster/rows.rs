//! From a table's rows to people. What could be read in two ways is refused, with its place.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::columns::{Columns, Meaning, key};
use super::states::{Suspicion, is_active, names_a_state, needs_a_value};
use super::table::{self, Cell, Row, Table};
use super::{
    CellFault, ColumnUse, Person, PreviewColumn, Roster, RosterError, RosterNote, RosterSource, TableOptions,
    TablePreview, TableShape, groups,
};
use crate::card::text::{fold_loosely, join};
use crate::card::{Name, User, one_line};
use crate::file::{FileFault, read_bytes};
use crate::progress::Progress;

const LARGEST_MIB: u64 = 100;

/// Each meaning's column.
struct Layout<'a> {
    login: usize,
    /// The full name, or its two parts.
    names: Vec<usize>,
    groups: Vec<usize>,
    has_unjoined_groups: bool,
    states: Vec<(Meaning, usize)>,
    class: Option<usize>,
    header: &'a Row,
    known_groups: &'a HashSet<Name>,
}

/// A file of users, read into cells.
pub struct UserTable {
    table: Table,
    columns: Columns,
    shape: Option<TableShape>,
}

impl UserTable {
    /// `shapes` are those that were remembered from earlier files.
    pub fn open(
        path: &Path,
        options: &TableOptions,
        shapes: &[TableShape],
        progress: &Progress,
    ) -> Result<Self, RosterError> {
        let bytes = read_bytes(path, LARGEST_MIB)?.ok_or(FileFault::Missing)?;
        let mut table = table::read(&bytes, options.sheet.as_deref(), progress)?;
        if options.has_no_header {
            let width = table.rows.iter().map(|row| row.cells.len()).max().unwrap_or_default();
            let cells = (0..width).map(|at| Cell { text: format!("({})", at + 1), is_converted: false }).collect();
            table.rows.insert(0, Row { number: 0, cells });
        }
        let columns = Columns::of(&table.rows, options, shapes)?;
        // With no headings, nothing tells that the next file is of the same kind.
        Ok(Self { shape: columns.shape().filter(|_| !options.has_no_header), table, columns })
    }

    pub fn preview(&self) -> TablePreview {
        const ROWS: usize = 3;
        let (no_groups, rows) = (HashSet::new(), &self.table.rows[self.columns.header..]);
        let layout = Layout::of(&self.columns, &self.table.rows, &no_groups).ok();
        let text = |row: &Row, at: usize| row.cells.get(at).map(|cell| cell.text.clone()).unwrap_or_default();
        let column = |at| PreviewColumn {
            heading: text(&rows[0], at),
            cells: rows[1..].iter().take(ROWS).map(|row| text(row, at)).collect(),
            usage: self.columns.assigned(at).or_else(|| layout.as_ref()?.use_of(at)),
        };
        TablePreview { columns: (0..self.columns.width()).map(column).collect() }
    }

    /// `users` and `known_groups` are what the database has, which settles some doubts and raises others.
    pub fn roster(
        &self,
        users: &[User],
        known_groups: &HashSet<Name>,
        progress: &Progress,
    ) -> Result<Roster, RosterError> {
        let Self { table, columns, .. } = self;
        let layout = Layout::of(columns, &table.rows, known_groups)?;
        if let Some(last) = table
            .rows
            .last()
            .filter(|last| table.may_be_cut && layout.used().any(|at| at >= last.cells.len()) && !is_total(last))
        {
            return Err(CellFault::ShortRow.at(last.number, last.cells.len() - 1));
        }
        let (mut roster, mut seen) = (Roster { shape: self.shape.clone(), ..Roster::default() }, HashMap::new());
        let padded: HashMap<_, _> = users
            .iter()
            .map(|user| &user.name)
            .filter(|name| is_number(name.as_str()))
            .map(|name| (name.as_str().trim_start_matches('0'), name))
            .collect();
        let has_user = |login: &Name| users.iter().any(|user| user.name == *login);
        let body =
            table.rows[columns.header + 1..].iter().filter(|row| !columns.is_repeated_in(row) && layout.is_person(row));
        let unread: Vec<_> = (0..layout.header.cells.len())
            .filter(|at| !layout.used().any(|used| used == *at))
            .map(|at| (at, if columns.assigned(at).is_some() { Suspicion::Harmless } else { layout.suspicion_of(at) }))
            .collect();
        let never_empty = layout.columns_that_need_a_value(columns, &table.rows);
        let mut garbled_names = 0;
        progress.begin(table.rows.len());
        for row in body {
            progress.step()?;
            if is_total(row) {
                roster.notes.push(RosterNote::RowPassedOver(row.number));
                continue;
            }
            let mut person = layout.person(row)?;
            if person.full_name.as_deref().is_some_and(has_lost_letters) {
                person.full_name = None;
                garbled_names += 1;
            }
            let may_bar = |(at, suspicion): &&(usize, Suspicion)| {
                row.cells.get(*at).is_some_and(|cell| suspicion.may_bar(&cell.text))
            };
            if person.active != Some(false)
                && let Some((at, _)) = unread.iter().find(may_bar)
            {
                return Err(CellFault::MayBeInactive(layout.header.cells[*at].text.clone()).at(row.number, *at));
            }
            if person.active.is_none()
                && !seen.contains_key(&person.login)
                && let Some(at) = never_empty.first()
            {
                return Err(CellFault::NoState.at(row.number, *at));
            }
            if let Some(twin) =
                padded.get(person.login.as_str()).filter(|twin| ***twin != person.login && !has_user(&person.login))
            {
                return Err(CellFault::LostZeros(twin.to_string()).at(row.number, layout.login));
            }
            roster.groups.extend(person.groups.iter().flatten().cloned());
            match seen.entry(person.login.clone()) {
                Entry::Vacant(free) => {
                    free.insert((roster.people.len(), row));
                    roster.people.push(person);
                }
                Entry::Occupied(first) => {
                    let (at, first) = *first.get();
                    layout
                        .join(&mut roster.people[at], person, first, row)
                        .map_err(|column| CellFault::Contradicts(first.number).at(row.number, column))?;
                }
            }
        }
        if columns.is_remembered {
            roster.notes.push(RosterNote::RememberedColumns);
        }
        if garbled_names > 0 {
            roster.notes.push(RosterNote::GarbledNames(garbled_names));
        }
        if layout.has_unjoined_groups {
            roster.notes.push(RosterNote::UnjoinedGroups);
        }
        let mut unread: Vec<_> = unread.iter().map(|(at, _)| layout.header.cells[*at].text.to_string()).collect();
        unread.retain(|heading| !heading.is_empty());
        if !unread.is_empty() {
            roster.notes.push(RosterNote::UnreadColumns(unread));
        }
        Ok(roster)
    }
}

/// A column headed State may be part of an address, where `ON` is a province. The first of the `rows` is the header.
fn is_address(column: usize, rows: &[Row], has_address: bool) -> bool {
    let mut texts = rows.iter().filter_map(|row| row.cells.get(column)).map(|cell| cell.text.as_str());
    if texts.next().is_none_or(|heading| key(heading) != "state") {
        return false;
    }
    let (known, unknown): (Vec<_>, Vec<_>) =
        texts.filter(|text| !text.is_empty()).partition(|text| is_active(Meaning::Active, text).is_ok());
    unknown.len() > known.len() || (has_address && !known.into_iter().any(names_a_state))
}

/// What Export-Csv writes for a list that it was not told how to join.
fn is_type_name(text: &str) -> bool {
    text.starts_with("Microsoft.ActiveDirectory.") || text.starts_with("System.Object[")
}

/// A save in another code page makes a question mark of a Turkish letter, as Export-Csv does unless told otherwise.
fn has_lost_letters(text: &str) -> bool {
    text.contains('?')
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A report's own lines, such as `Toplam: 200` or a row of dashes.
fn is_total(row: &Row) -> bool {
    let mut texts = row.cells.iter().map(|cell| cell.text.as_str()).filter(|text| !text.is_empty());
    let first = texts.next().unwrap_or_default();
    let is_label = first.contains(": ")
        || first.ends_with(':')
        || first.starts_with('#')
        || fold_loosely(first).split(' ').any(|word| word == "toplam" || word == "total");
    let is_rule = !row.cells.iter().any(|cell| cell.text.contains(char::is_alphanumeric));
    is_rule || (is_label && texts.all(|text| text.starts_with(|c: char| c.is_ascii_digit())))
}

impl<'a> Layout<'a> {
    fn of(columns: &Columns, rows: &'a [Row], known_groups: &'a HashSet<Name>) -> Result<Self, RosterError> {
        let login = columns.one(Meaning::Login, &[], rows)?.ok_or(RosterError::NoHeader)?;
        let one = |meaning| columns.one(meaning, &[login], rows);
        let names = match (one(Meaning::FullName)?, one(Meaning::GivenName)?, one(Meaning::Surname)?) {
            (Some(whole), Some(given), Some(surname)) if whole == given => vec![given, surname],
            (Some(whole), ..) => vec![whole],
            (None, given, surname) => given.into_iter().chain(surname).collect(),
        };
        let addresses: Vec<_> = columns
            .all(Meaning::Active)
            .filter(|at| {
                columns.assigned(*at).is_none() && is_address(*at, &rows[columns.header..], columns.has_address())
            })
            .collect();
        let mut states = Vec::new();
        for meaning in
            [Meaning::Active, Meaning::Inactive, Meaning::AccountControl, Meaning::AccountExpires, Meaning::DeletedAt]
        {
            // Any other column of that meaning is looked at with the unread ones.
            states.extend(columns.one(meaning, &[&[login][..], &addresses].concat(), rows)?.map(|at| (meaning, at)));
        }
        let has_type_names =
            |at: &usize| rows.iter().any(|row| row.cells.get(*at).is_some_and(|cell| is_type_name(&cell.text)));
        let (unjoined, groups): (Vec<_>, _) = columns.all(Meaning::Groups).partition(has_type_names);
        Ok(Self {
            login,
            names,
            groups,
            has_unjoined_groups: !unjoined.is_empty(),
            states,
            class: one(Meaning::ObjectClass)?,
            header: &rows[columns.header],
            known_groups,
        })
    }

    fn used(&self) -> impl Iterator<Item = usize> {
        let states = self.states.iter().map(|(_, at)| at);
        [&self.login].into_iter().chain(&self.names).chain(&self.groups).chain(states).chain(&self.class).copied()
    }

    fn use_of(&self, column: usize) -> Option<ColumnUse> {
        Some(match (self.names.as_slice(), self.states.iter().find(|(_, at)| *at == column)) {
            _ if column == self.login => ColumnUse::Login,
            _ if self.groups.contains(&column) => ColumnUse::Groups,
            ([whole], _) if *whole == column => ColumnUse::Name,
            ([given, _], _) if *given == column => ColumnUse::GivenName,
            ([_, surname], _) if *surname == column => ColumnUse::Surname,
            (_, Some((Meaning::Inactive | Meaning::DeletedAt, _))) => ColumnUse::Inactive,
            (_, Some(_)) => ColumnUse::Active,
            (_, None) => return None,
        })
    }

    fn suspicion_of(&self, unread: usize) -> Suspicion {
        let heading = &self.header.cells[unread].text;
        // Get-ADUser gives the end of an account twice, and the number can be read in only one way.
        let has_number = self.states.iter().any(|(meaning, _)| *meaning == Meaning::AccountExpires);
        if has_number && key(heading) == "accountexpirationdate" { Suspicion::Harmless } else { Suspicion::of(heading) }
    }

    fn columns_that_need_a_value(&self, columns: &Columns, rows: &[Row]) -> Vec<usize> {
        let cells = |at: usize| rows.iter().filter_map(move |row| row.cells.get(at)).map(|cell| cell.text.as_str());
        let admitting = self.states.iter().filter(|(meaning, _)| *meaning != Meaning::Inactive).map(|(_, at)| *at);
        admitting
            .filter(|at| columns.assigned(*at).is_some() || needs_a_value(&self.header.cells[*at].text, cells(*at)))
            .collect()
    }

    /// csvde lists groups and computers too.
    fn is_person(&self, row: &Row) -> bool {
        let class = self.class.and_then(|at| row.cells.get(at)).map(|cell| cell.text.to_ascii_lowercase());
        class.is_none_or(|class| class.is_empty() || ["user", "inetorgperson"].iter().any(|own| class.ends_with(own)))
    }

    fn person(&self, row: &Row) -> Result<Person, RosterError> {
        let width = self.header.cells.iter().rposition(|cell| !cell.text.is_empty()).unwrap_or_default() + 1;
        if let Some(at) = (width..row.cells.len()).find(|at| !row.cells[*at].text.is_empty()) {
            return Err(CellFault::NoHeading.at(row.number, at));
        }
        let mut person = Person {
            login: read(row, self.login, login)?,
            guid: None,
            full_name: None,
            groups: None,
            active: None,
            source: RosterSource::Row(row.number),
        };
        let one_spaced = |text: &str| Ok(one_line(&join(text.split_whitespace(), " "))?.to_owned());
        let parts = self.names.iter().map(|at| read(row, *at, one_spaced)).collect::<Result<Vec<_>, _>>()?;
        person.full_name = Some(parts.join(" ").trim().to_owned()).filter(|name| !name.is_empty());
        for at in &self.groups {
            let named = read(row, *at, |text| {
                let named = groups::split(text, self.known_groups)?;
                let is_garbled = |group: &Name| has_lost_letters(group.as_str()) && !self.known_groups.contains(group);
                if named.iter().any(is_garbled) { Err(CellFault::Garbled) } else { Ok(named) }
            })?;
            person.groups.get_or_insert_default().extend(named);
        }
        for (meaning, at) in &self.states {
            // Where two columns disagree, the user is inactive.
            person.active = person.active.into_iter().chain(read(row, *at, |text| is_active(*meaning, text))?).min();
        }
        Ok(person)
    }

    /// Adds another row of the same user, or gives the column in which the two disagree.
    fn join(&self, person: &mut Person, more: Person, first: &Row, row: &Row) -> Result<(), usize> {
        fn agreed<T: PartialEq>(known: Option<T>, more: Option<T>, column: Option<usize>) -> Result<Option<T>, usize> {
            if known.is_some() && more.is_some() && known != more {
                Err(column.unwrap_or_default())
            } else {
                Ok(known.or(more))
            }
        }
        let domain = |row: &Row| row.cells[self.login].text.rsplit_once('\\').map(|(domain, _)| fold_loosely(domain));
        agreed(domain(first), domain(row), Some(self.login))?;
        person.full_name = agreed(person.full_name.take(), more.full_name, self.names.first().copied())?;
        person.active = agreed(person.active, more.active, self.states.first().map(|(_, at)| *at))?;
        if let Some(groups) = &mut person.groups {
            groups.extend(more.groups.iter().flatten().cloned());
        }
        Ok(())
    }
}

fn read<T>(row: &Row, column: usize, parse: impl FnOnce(&str) -> Result<T, CellFault>) -> Result<T, RosterError> {
    let parsed = match row.cells.get(column) {
        Some(cell) if cell.is_converted => Err(CellFault::NotText),
        Some(cell) if cell.text.contains('\u{fffd}') => Err(CellFault::Garbled),
        // macOS saves ş as an s and a cedilla.
        cell => parse(&cell.map_or("", |cell| &cell.text).nfc().collect::<String>()),
    };
    parsed.map_err(|fault| fault.at(row.number, column))
}

fn login(text: &str) -> Result<Name, CellFault> {
    let is_rounded = text
        .split_once("E+")
        .is_some_and(|(digits, power)| is_number(&digits.replace([',', '.'], "")) && is_number(power));
    match text {
        "" => Err(CellFault::NoLogin),
        _ if is_rounded || text.starts_with('#') => Err(CellFault::NotText),
        _ if has_lost_letters(text) => Err(CellFault::Garbled),
        _ => Ok(Name::login(text)?),
    }
}
