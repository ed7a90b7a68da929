//! Passing one's own item to a colleague, and finding the colleagues who could take it.

use std::{cmp::Reverse, collections::HashMap};

use dueline_domain::{
    Id, Key, Refusal,
    balancing::{Capacity, Place, Presence},
    office::{Absence, Collection},
    worklist::HandOver,
};
use dueline_store::{balancing::tallies, worklist::items::Lock};
use serde::Serialize;
use utoipa::ToSchema;

use super::{ItemView, has_role_for, lock_for_clerk};
use crate::{Context, Permission, Result};

/// Someone who is eligible for an item, and at work today.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Colleague {
    pub user: Key,
    pub presence: Presence,
    /// The time that they have left today, less the work on their list. It is negative if that work
    /// doesn't fit.
    pub free_seconds: i64,
}

/// Passes one of the caller's own items to a colleague.
pub fn hand_over(cx: &mut Context, id: Id, request: &HandOver) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let absences = cx.absences()?;

    let item = cx.change(item, |item, cx| {
        let change = item.hand_over(cx.key, request, cx.office, cx.now)?;
        refuse_if_absent(cx, &request.to, &absences)?;
        Ok(change)
    })?;
    cx.view(item)
}

/// Refuses the field `to` if the colleague that it names is absent now.
pub(super) fn refuse_if_absent(
    cx: &Context,
    to: &Key,
    absences: &[Absence],
) -> Result<(), Refusal> {
    if is_absent(cx, to, absences) {
        let refusal = Refusal::invalid("to", format!("{to} is absent"));
        return Err(refusal.coded("absent").mentioning(Collection::Users, to));
    }
    Ok(())
}

/// Returns whether an item is the caller's to hand over.
pub fn may_hand_over(cx: &Context, item: &ItemView) -> bool {
    let is_own = item.assignee.as_ref() == Some(cx.key);
    is_own && !item.phase().is_finished() && has_role_for(cx, item)
}

/// Lists the people other than the caller who are eligible for an item and present. Those with the
/// most free time come first.
pub fn colleagues(cx: &mut Context, id: Id) -> Result<Vec<Colleague>> {
    let item = cx.item(id, Lock::None)?;
    if !cx.may(Permission::Oversee) {
        cx.require_worker(&[item.role()])?;
    }

    let absences = cx.absences()?;
    let capacities = Capacity::of_everyone(cx.office, &absences, cx.now);

    let mut loads = HashMap::new();
    for list in tallies::lists(&mut cx.tx, cx.org, &[])? {
        loads.insert(list.place, list.seconds);
    }

    let mut colleagues = Vec::new();
    for (user, capacity) in cx.office.users.keys().zip(capacities) {
        let is_present = capacity.presence != Presence::Away && !is_absent(cx, user, &absences);
        if user == cx.key || !is_present || item.admits(user, cx.office).is_err() {
            continue;
        }

        let load = loads.get(&Place::User(user.clone())).unwrap_or(&0);
        colleagues.push(Colleague {
            user: user.clone(),
            presence: capacity.presence,
            free_seconds: capacity.seconds - load,
        });
    }
    colleagues.sort_by_key(|colleague| Reverse((colleague.presence, colleague.free_seconds)));
    Ok(colleagues)
}

fn is_absent(cx: &Context, user: &Key, absences: &[Absence]) -> bool {
    absences
        .iter()
        .any(|absence| absence.user == *user && absence.is_current(cx.office, cx.now))
}
