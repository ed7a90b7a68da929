//! What a lead does with items.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Problem, Refusal,
    office::Role,
    worklist::{Assign, Event},
};
use dueline_store::worklist::items::{self, Lock};

use super::{Cancel, ItemView};
use crate::{Context, Error, Result};

pub fn assign(cx: &mut Context, id: Id, order: &Assign) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require(&[Role::Lead])?;
    let item = cx.change(item, |item, cx| item.assign(order, cx.office))?;
    cx.view(item)
}

pub(super) fn break_hold(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require(&[Role::Lead])?;
    let item = cx.change(item, |item, cx| item.end_hold(Event::HoldBroken, cx.now))?;
    cx.view(item)
}

/// What to do with each of several items.
#[derive(Debug, Clone)]
pub enum Handling {
    Assign(Assign),
    Cancel(Cancel),
    BreakHold,
}

/// Locks several items in the order of their ids, as every use case does that waits for more than one.
pub fn lock_all(cx: &mut Context, ids: &[Id]) -> Result<Vec<ItemView>> {
    let sorted = BTreeSet::from_iter(ids.iter().copied());
    let items = items::live(&mut cx.tx, cx.org, sorted, Lock::Wait)?;
    let visible = items
        .into_iter()
        .filter(|item| cx.entities.contains(&item.entity));
    Ok(visible.map(|item| cx.brief(item)).collect())
}

/// All or nothing. A refusal has a problem for each item that stands in the way, whose field is the item's id.
pub fn handle_all(cx: &mut Context, ids: &[Id], handling: &Handling) -> Result<()> {
    cx.require(&[Role::Lead])?;
    lock_all(cx, ids)?;
    let mut problems = Vec::new();
    for &id in ids {
        let outcome = match handling {
            Handling::Assign(order) => assign(cx, id, order).map(drop),
            Handling::Cancel(cancel) => super::cancel(cx, id, cancel).map(drop),
            Handling::BreakHold => break_hold(cx, id).map(drop),
        };
        match outcome {
            Err(Error::Refused(refusal)) => {
                problems.extend(
                    refusal
                        .into_problems()
                        .into_iter()
                        .map(|problem| Problem::new(id.to_string(), problem.message)),
                );
            }
            other => other?,
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    let message = format!(
        "nothing was changed, because {} of the {} items can't be handled so",
        problems.len(),
        ids.len()
    );
    Err(Refusal {
        message,
        ..problems.into()
    }
    .into())
}
