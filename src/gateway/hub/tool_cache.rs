//! One lane's part of the list of all of a person's tools. It is kept, so that listing starts a process only once.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::value::{RawValue, to_raw_value};

use super::names;
use crate::gateway::definition::forget_views;
use crate::gateway::paging::{MOST_TOOLS, TooManyTools};
use crate::gateway::wire::Object;

/// A server that announces a change during every listing is taken as it is after this many.
const MOST_RESTARTS: usize = 3;

struct Listed {
    exposed: String,
    real: String,
    /// Under its exposed name.
    definition: Box<RawValue>,
}

#[derive(Default)]
pub struct ToolCache {
    /// `None` until a listing has ended, and once the tools are known to have changed.
    tools: Option<Vec<Listed>>,
    /// From then on the tools are read again when they are asked for. `None` while the server would tell of a change.
    stale_at: Option<Instant>,
    listing: Option<Listing>,
    /// The server took too long, and is not waited for again until it has answered.
    is_slow: bool,
    pub instructions: Option<String>,
}

#[derive(Default)]
struct Listing {
    tools: Vec<Listed>,
    pages: usize,
    restarts: usize,
    is_outdated: bool,
}

pub enum Progress {
    /// With the cursor to ask with, unless it is the first page.
    NextPage(Option<serde_json::Value>),
    /// With whether an assistant was given a list that lacks what is there now.
    Done { is_news: bool },
}

impl ToolCache {
    pub fn outdate(&mut self) {
        self.tools = None;
        if let Some(listing) = &mut self.listing {
            listing.is_outdated = true;
        }
    }

    /// For when the person's limits have changed. What was read under the earlier ones must not be shown.
    pub fn withdraw(&mut self) {
        self.outdate();
        if let Some(listing) = &mut self.listing {
            listing.restarts = 0;
        }
    }

    /// For a server that has been started again.
    pub fn doubt(&mut self) {
        self.stale_at = Some(Instant::now());
    }

    /// Says whether the first page is to be asked for.
    pub fn begin_listing_if_due(&mut self, now: Instant) -> bool {
        let is_due = self.listing.is_none() && (self.tools.is_none() || self.stale_at.is_some_and(|at| at <= now));
        if is_due {
            self.listing = Some(Listing::default());
        }
        is_due
    }

    pub fn is_awaited(&self) -> bool {
        self.listing.is_some() && !self.is_slow
    }

    /// For when a list is given without waiting any longer.
    pub fn stop_waiting(&mut self) {
        self.is_slow |= self.listing.is_some();
    }

    /// The tools that were there before stay, and are read again next time.
    pub fn fail(&mut self) {
        self.listing = None;
    }

    /// `page` has passed the relay. A remote server may be replaced unseen, so its list lasts only as long as it says.
    pub fn take_page(&mut self, page: &Object<'_>, code: &str, is_remote: bool) -> Result<Progress, TooManyTools> {
        let mut listing = self.listing.take().unwrap_or_default();
        if listing.is_outdated && listing.restarts < MOST_RESTARTS {
            self.listing = Some(Listing { restarts: listing.restarts + 1, ..Listing::default() });
            return Ok(Progress::NextPage(None));
        }
        let prefix = names::prefix(code);
        let tools = page.get::<Vec<Object<'_>>>("tools").unwrap_or_default();
        listing.tools.extend(tools.into_iter().filter_map(|tool| Listed::new(tool, &prefix)));
        listing.pages += 1;
        if listing.pages.max(listing.tools.len()) > MOST_TOOLS {
            return Err(TooManyTools);
        }
        if let Some(cursor) = Some(page.value("nextCursor")).filter(|cursor| !cursor.is_null()) {
            self.listing = Some(listing);
            return Ok(Progress::NextPage(Some(cursor)));
        }
        let mut seen = HashSet::new();
        listing.tools.retain(|tool| seen.insert(tool.exposed.clone()));
        let is_same = self.definitions().map(RawValue::get).eq(listing.tools.iter().map(|tool| tool.definition.get()));
        let lifetime = Duration::from_millis(page.get("ttlMs").filter(|_| !listing.is_outdated).unwrap_or(0));
        self.stale_at = Instant::now().checked_add(lifetime).filter(|_| is_remote || listing.is_outdated);
        self.tools = Some(listing.tools);
        Ok(Progress::Done { is_news: std::mem::take(&mut self.is_slow) && !is_same })
    }

    pub fn definitions(&self) -> impl Iterator<Item = &RawValue> {
        self.tools.iter().flatten().map(|tool| &*tool.definition)
    }

    pub fn real_name(&self, exposed: &str) -> Option<&str> {
        self.tools.iter().flatten().find(|tool| tool.exposed == exposed).map(|tool| tool.real.as_str())
    }
}

impl Listed {
    fn new(mut tool: Object<'_>, prefix: &str) -> Option<Self> {
        let real: String = tool.get("name")?;
        let exposed = names::exposed(prefix, &real);
        tool.set("name", &exposed);
        forget_views(&mut tool);
        Some(Self { exposed, real, definition: to_raw_value(&tool).ok()? })
    }
}
