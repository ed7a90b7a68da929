use dueline_domain::{
    balancing::{Outlook, Rank},
    limits::FORECAST_ITEMS,
    office::Role,
    worklist::Filter,
};
use dueline_store::worklist::lists;

use crate::{Context, Result};

/// Reads what a forecast needs, which is then worked out away from the database.
pub fn outlook(cx: &mut Context) -> Result<Outlook> {
    cx.require(&[Role::Lead, Role::Admin, Role::Auditor])?;
    let mut items = Vec::new();
    for entity in cx.office.entities.keys() {
        items.extend(lists::unfinished(
            &mut cx.tx,
            cx.org,
            entity,
            &Filter::default(),
            cx.now,
            Rank::FIRST,
            FORECAST_ITEMS + 1,
        )?);
        items.sort_by_cached_key(|item| item.standing.rank);
        items.truncate(FORECAST_ITEMS + 1);
    }
    let truncated = items.len() > FORECAST_ITEMS;
    items.truncate(FORECAST_ITEMS);
    Ok(Outlook {
        now: cx.now,
        office: cx.office.clone(),
        absences: cx.absences()?,
        items,
        truncated,
        entities: cx.entities.to_vec(),
    })
}
