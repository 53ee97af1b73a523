//! Filling a grid from the database a page at a time, on a thread of its own, so that a long search holds nothing up.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::App;
use super::grid::{Grid, PAGE, Record};
use super::lists::List;
use crate::card::Word;
use crate::card::text::fold_loosely;
use crate::desk::{self, Desk};
use crate::i18n::Localize;
use crate::progress::Progress;
use crate::store::{Match, Order, Page, Search};
use crate::wording::Localized;
use crate::wording::text::parse_day;

/// How many of the newest rows a search shows its first finds from.
const QUICK_LOOK: u32 = 20_000;

/// A list that the database sorts and narrows.
pub trait PagedList: Send + Sync + 'static {
    type Column: Copy + Send + Sync;
    /// In the grid's order.
    const COLUMNS: &[Self::Column];

    /// The ways in which a row may have this word in this column.
    fn matches(column: Self::Column, word: &str) -> Vec<Match<Self::Column>>;
    /// Whether the search box looks in it. A column's own filter always does.
    fn is_searched(column: Self::Column) -> bool;
    fn page(&self, desk: &Desk, search: Search<Self::Column>, rows: Range<usize>) -> desk::Result<Page<Record>>;
    fn count(&self, desk: &Desk, search: Search<Self::Column>) -> desk::Result<usize>;
}

/// For a column of words that are shown translated.
pub fn by_label<C, T: Word + Localize>(column: C, word: &str) -> Vec<Match<C>> {
    let found = T::ALL.iter().filter(|value| fold_loosely(&value.localized()).contains(&fold_loosely(word)));
    let words: Vec<_> = found.map(|value| value.word().to_owned()).collect();
    if words.is_empty() { Vec::new() } else { vec![Match::OneOf(column, words)] }
}

/// For a column of times: a day, or a month such as `01.2027`, or a period such as `01.01.2027..15.01.2027`.
pub fn by_date<C>(column: C, word: &str) -> Vec<Match<C>> {
    let days = |text: &str| -> Option<Range<Date>> {
        if let Some(day) = parse_day(text) {
            return Some(day..day.tomorrow().ok()?);
        }
        let month = parse_day(&format!("01.{text}")).or_else(|| parse_day(&format!("{text}-01")))?;
        Some(month..month.checked_add(1.month()).ok()?)
    };
    let start_of = |day: Date| TimeZone::system().to_timestamp(day.into()).ok();
    let period = || -> Option<Range<Timestamp>> {
        let (from, to) = word.split_once("..").unwrap_or((word, word));
        Some(start_of(days(from)?.start)?..start_of(days(to)?.end)?)
    };
    period().map(|period| Match::During(column, period)).into_iter().collect()
}

/// Reads these rows of a list as it was when it was first read.
pub type ReadRows = Arc<dyn Fn(&Desk, Range<usize>) -> desk::Result<Vec<Record>> + Send + Sync>;

/// Only one paged list is in view at a time.
pub struct State {
    /// Of the reading thread's desk. Cancelling it ends the query that runs.
    progress: Arc<Progress>,
    /// Counts the searches begun, so that the work of an outdated one is dropped.
    latest: Arc<AtomicUsize>,
    /// The page that came into view last. Those that were only scrolled past are not read.
    in_view: Arc<AtomicUsize>,
    awaited_pages: RefCell<Vec<usize>>,
    read_rows: RefCell<Option<ReadRows>>,
    shown: Cell<Option<List>>,
}

impl State {
    pub fn new(progress: Arc<Progress>) -> Self {
        let (latest, in_view, awaited_pages, read_rows, shown) = Default::default();
        Self { progress, latest, in_view, awaited_pages, read_rows, shown }
    }

    /// `None` unless this list is the paged one in view.
    pub fn rows_of(&self, list: List) -> Option<ReadRows> {
        self.read_rows.borrow().clone().filter(|_| self.shown.get() == Some(list))
    }

    pub fn stop(&self) {
        self.latest.fetch_add(1, Ordering::Relaxed);
        self.progress.set_cancelled(true);
        self.awaited_pages.take();
        self.read_rows.take();
    }
}

fn search_of<L: PagedList>(grid: &Grid) -> Search<L::Column> {
    let (layout, mut terms) = (grid.layout(), Vec::new());
    for word in grid.search_text().split_whitespace() {
        let searched = L::COLUMNS.iter().filter(|column| L::is_searched(**column));
        terms.push(searched.flat_map(|column| L::matches(*column, word)).collect());
    }
    for (column, filter) in L::COLUMNS.iter().zip(&layout.filters) {
        terms.extend(filter.split_whitespace().map(|word| L::matches(*column, word)));
    }
    let order = layout.sort.and_then(|(at, is_descending)| Some(Order { column: *L::COLUMNS.get(at)?, is_descending }));
    Search { terms, order, ..Search::default() }
}

/// Shows the first page as soon as it is known, and the count after it.
pub fn show<L: PagedList>(app: &App, list: List, source: L) {
    app.pager.stop();
    app.pager.shown.set(Some(list));
    let (source, search) = (Arc::new(source), search_of::<L>(app.grid(list)));
    app.change_grid(list, |grid| grid.set_reading(true));
    if !search.terms.is_empty() && search.order.is_none() {
        let (source, search) = (source.clone(), Search { depth: Some(QUICK_LOOK), ..search.clone() });
        read(
            app,
            move |desk| source.page(desk, search, 0..PAGE),
            move |app, found| {
                app.change_grid(list, |grid| grid.fill_paged(found.rows, |_| {}));
            },
        );
    }
    let (own_source, own_search) = (source.clone(), search.clone());
    read(
        app,
        move |desk| own_source.page(desk, own_search, 0..PAGE),
        move |app, first| {
            let search = Search { up_to: Some(first.up_to), ..search };
            let (own_source, own_search) = (source.clone(), search.clone());
            app.pager
                .read_rows
                .replace(Some(Arc::new(move |desk, rows| Ok(own_source.page(desk, own_search.clone(), rows)?.rows))));
            let (has_more, weak) = (first.rows.len() == PAGE, app.downgrade());
            app.change_grid(list, |grid| {
                grid.set_reading(has_more);
                grid.fill_paged(first.rows, move |page| {
                    if let Some(app) = App::upgrade(&weak) {
                        read_page(&app, list, page);
                    }
                });
            });
            if has_more {
                read(
                    app,
                    move |desk| source.count(desk, search),
                    move |app, count| {
                        app.change_grid(list, |grid| {
                            grid.set_reading(false);
                            grid.set_count(count);
                        });
                    },
                );
            }
        },
    );
}

fn read_page(app: &App, list: List, page: usize) {
    app.pager.in_view.store(page, Ordering::Relaxed);
    let Some(read_rows) = app.pager.rows_of(list).filter(|_| !app.pager.awaited_pages.borrow().contains(&page)) else {
        return;
    };
    app.pager.awaited_pages.borrow_mut().push(page);
    let in_view = app.pager.in_view.clone();
    let job = move |desk: &Desk| {
        let is_wanted = in_view.load(Ordering::Relaxed).abs_diff(page) <= 1;
        is_wanted.then(|| read_rows(desk, page * PAGE..(page + 1) * PAGE)).transpose()
    };
    read(app, job, move |app, records| {
        app.pager.awaited_pages.borrow_mut().retain(|awaited| *awaited != page);
        app.change_grid(list, |grid| grid.put_page(page, records));
    });
}

/// For other long reading, which the next list or screen ends.
pub fn read_for_screen<T: Send + 'static>(
    app: &App,
    job: impl FnOnce(&Desk) -> desk::Result<T> + Send + 'static,
    then: impl FnOnce(&App, T) + 'static,
) {
    app.pager.stop();
    read(app, job, then);
}

/// `then` is not called once a later search has begun.
fn read<T: Send + 'static>(
    app: &App,
    job: impl FnOnce(&Desk) -> desk::Result<T> + Send + 'static,
    then: impl FnOnce(&App, T) + 'static,
) {
    let latest = app.pager.latest.clone();
    let own = latest.load(Ordering::Relaxed);
    let unless_outdated = move |desk: &Desk| {
        desk.progress().set_cancelled(false);
        (latest.load(Ordering::Relaxed) == own).then(|| job(desk))
    };
    app.read_aside(unless_outdated, move |app, result| {
        match result.filter(|_| app.pager.latest.load(Ordering::Relaxed) == own) {
            Some(Ok(value)) => then(app, value),
            Some(Err(error)) => {
                if let Some(list) = app.pager.shown.get() {
                    app.change_grid(list, |grid| grid.set_reading(false));
                }
                app.show_error(&error);
            }
            None => {}
        }
    });
}
