//! Reads the snapshot that a forecast starts from.

use dueline_domain::{
    balancing::{ForecastInput, Rank},
    limits::FORECAST_ITEMS,
    worklist::Filter,
};
use dueline_store::worklist::lists;

use crate::{Context, Permission, Result};

/// Returns the settings, the absences, and the first unfinished items of all entities by rank.
/// Waiting items are left out.
pub fn forecast_input(cx: &mut Context) -> Result<ForecastInput> {
    cx.require(Permission::Oversee.roles())?;
    snapshot(cx, FORECAST_ITEMS)
}

/// Does what [`forecast_input`] does, for a use case that has checked the caller's rights itself.
pub(super) fn snapshot(cx: &mut Context, most_items: usize) -> Result<ForecastInput> {
    // Reading one item too many shows whether any are left out.
    let limit = most_items + 1;
    let not_waiting = Filter {
        waiting: Some(false),
        ..Filter::default()
    };
    let mut items = Vec::new();
    for entity in cx.office.entities.keys() {
        let of_entity = lists::unfinished(
            &mut cx.tx,
            cx.org,
            entity,
            &not_waiting,
            cx.now,
            Rank::FIRST,
            limit,
        )?;
        items.extend(of_entity);
        items.sort_by_cached_key(|item| item.standing.rank);
        items.truncate(limit);
    }
    let truncated = items.len() > most_items;
    items.truncate(most_items);
    items.shrink_to_fit();

    Ok(ForecastInput {
        now: cx.now,
        office: cx.office.clone(),
        absences: cx.absences()?,
        items,
        truncated,
        entities: cx.entities.to_vec(),
    })
}
