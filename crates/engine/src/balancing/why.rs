//! Gathers what the domain needs to explain one item's rank and assignment.

use dueline_domain::{
    Id,
    balancing::{MoveReason, Why},
    worklist::{Event, HistoryEvent},
};
use dueline_store::{history, worklist::items::Lock};

use crate::{Context, Result};

/// Explains why an item has its rank and its assignee. Anyone who may see the item may ask.
pub fn why(cx: &mut Context, id: Id) -> Result<Why> {
    let item = cx.item(id, Lock::None)?;
    let last_move = last_move_reason(cx, id)?;
    let capacities = cx.capacities()?;
    Ok(Why::of(&item, cx.office, &capacities, last_move, cx.now))
}

/// Returns the reason for the balancer's last move of an item, as its history has it.
fn last_move_reason(cx: &mut Context, item: Id) -> Result<Option<MoveReason>> {
    let Some(entry) = history::latest(&mut cx.tx, item, Event::Dealt)? else {
        return Ok(None);
    };
    match entry.change.typed() {
        Some(HistoryEvent::Dealt(reason)) => Ok(Some(reason)),
        _ => Ok(None),
    }
}
