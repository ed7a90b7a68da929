//! What a lead does with items, one at a time or several at once: assign them, cancel them, move a
//! deadline, or break someone's hold. The page for this is called "Handling".

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Key, Problem, Refusal,
    worklist::{Assign, Event, HistoryEvent, Item, MoveDeadline},
};
use dueline_store::{
    history,
    worklist::items::{self, Lock},
};

use super::{Cancel, ItemView};
use crate::{Context, Error, Permission, Result};

pub fn assign(cx: &mut Context, id: Id, request: &Assign) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require(Permission::HandleItems.roles())?;

    let mut request = request.clone();
    let mut restored_team = None;
    if request.free && !request.any_team {
        restored_team = team_before_leads(cx, &item)?;
        request.any_team = restored_team != item.details.team;
    }

    let item = cx.change(item, |item, cx| {
        let change = item.assign(&request, cx.office)?;
        if request.free {
            item.details.team = restored_team;
        }
        Ok(change)
    })?;
    cx.view(item)
}

/// Returns the team that an item would be restricted to if no lead had given it to one. A lead may
/// have done that to an earlier item of the case, from which this one has its team.
fn team_before_leads(cx: &mut Context, item: &Item) -> Result<Option<Key>> {
    let mut present_team = item.details.team.clone();
    for entry in history::latest_of_case(&mut cx.tx, item.case(), Event::Assigned)? {
        if let Some(HistoryEvent::Assigned {
            team,
            replaced_team,
            ..
        }) = entry.change.typed()
            && team.is_some()
            && team == present_team
        {
            present_team = replaced_team;
        }
    }
    Ok(present_team.filter(|team| cx.office.teams.contains_key(team)))
}

/// Moves an item's deadline, or restores its original one.
pub fn move_deadline(cx: &mut Context, id: Id, request: &MoveDeadline) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require(Permission::HandleItems.roles())?;
    let item = cx.change(item, |item, cx| item.move_deadline(request, cx.office))?;
    cx.view(item)
}

pub(super) fn break_hold(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require(Permission::HandleItems.roles())?;
    let item = cx.change(item, |item, cx| item.break_hold(cx.now))?;
    cx.view(item)
}

/// The action that [`handle_all`] applies to each item.
#[derive(Debug, Clone)]
pub enum Handling {
    Assign(Assign),
    Cancel(Cancel),
    BreakHold,
}

/// Locks several items, and returns those that the caller may see. They are locked in the order of
/// their ids, as in every use case that waits for more than one, so that no two can deadlock.
pub fn lock_all(cx: &mut Context, ids: &[Id]) -> Result<Vec<ItemView>> {
    let sorted_ids = BTreeSet::from_iter(ids.iter().copied());
    let mut items = items::live(&mut cx.tx, cx.org, sorted_ids, Lock::Wait)?;
    items.retain(|item| cx.entities.contains(&item.entity));
    Ok(items.into_iter().map(|item| cx.brief(item)).collect())
}

/// Applies one action to several items: to all of them, or to none if any refuses it. The refusal
/// then has a problem for each such item, whose field is the item's id.
pub fn handle_all(cx: &mut Context, ids: &[Id], handling: &Handling) -> Result<()> {
    cx.require(Permission::HandleItems.roles())?;
    lock_all(cx, ids)?;

    let mut problems = Vec::new();
    let mut mentions = Vec::new();
    for &id in ids {
        let outcome = match handling {
            Handling::Assign(request) => assign(cx, id, request),
            Handling::Cancel(request) => super::cancel(cx, id, request),
            Handling::BreakHold => break_hold(cx, id),
        };
        match outcome {
            Ok(_) => {}
            Err(Error::Refused(refusal)) => {
                for mention in &refusal.mentions {
                    if !mentions.contains(mention) {
                        mentions.push(mention.clone());
                    }
                }
                for problem in refusal.into_problems() {
                    problems.push(Problem::new(id.to_string(), problem.message));
                }
            }
            Err(error) => return Err(error),
        }
    }
    if problems.is_empty() {
        return Ok(());
    }

    // The error rolls the transaction back, which undoes what was done to the other items.
    let message = format!(
        "nothing was changed, because {} of the {} items can't be handled so",
        problems.len(),
        ids.len()
    );
    let refusal = Refusal {
        message,
        mentions,
        ..Refusal::from(problems)
    };
    Err(refusal.into())
}
