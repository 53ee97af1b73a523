//! The columns that were assigned by hand in earlier files of users.

use serde::{Deserialize, Serialize};

use crate::company::{Company, Request, Result};
use crate::roster::TableShape;
use crate::store::Tx;

const SETTING: &str = "user-table-shapes";
const MOST_KEPT: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct ListTableShapes;

impl Request for ListTableShapes {
    type Reply = Vec<TableShape>;

    fn answer(&self, company: &Company) -> Result<Self::Reply> {
        read(&company.store.read()?)
    }
}

/// The latest comes first.
fn read(tx: &Tx<'_>) -> Result<Vec<TableShape>> {
    Ok(tx.setting(SETTING)?.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
}

pub(super) fn remember(tx: &Tx<'_>, shape: &TableShape) -> Result<()> {
    let mut shapes = read(tx)?;
    shapes.retain(|known| known.headings != shape.headings);
    shapes.insert(0, shape.clone());
    shapes.truncate(MOST_KEPT);
    Ok(tx.put_setting(SETTING, &serde_json::json!(shapes).to_string())?)
}
