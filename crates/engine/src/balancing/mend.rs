//! What a lead can do about a group of stuck items: free them for any team, or ask the admins for
//! the change of the settings that they need.

use dueline_domain::{
    Id, Key, Refusal,
    balancing::{Attendance, Place},
    limits::BULK_ENTRIES,
    office::Role,
};
use dueline_store::{
    access::accounts,
    balancing::stuck as stored,
    worklist::items::{self, Lock},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    notify_stuck,
    stuck::{self, Remedy, Stuck},
};
use crate::{Context, Permission, Result};

/// A request to mend a group of stuck items.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Mend {
    /// The `group` of an entry of the Board's `stuck`.
    pub group: String,
}

/// What was done about a group of stuck items.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Mended {
    /// How many items were freed for any team. One call frees at most 10,000.
    pub freed: usize,
    /// The admins who were asked to change the settings.
    pub asked: Vec<Key>,
}

/// Applies a group's remedy, as far as a lead can.
pub fn mend(cx: &mut Context, request: &Mend) -> Result<Mended> {
    cx.require(Permission::HandleItems.roles())?;
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);

    let all_stuck = stuck::find(cx, &attendance)?;
    let Some(stuck) = all_stuck.iter().find(|stuck| stuck.group == request.group) else {
        let message = "these items are no longer stuck for this reason";
        return Err(Refusal::conflict("not-stuck", message).into());
    };

    let mut mended = Mended::default();
    match stuck.remedy {
        Remedy::AnyTeam => mended.freed = free_for_any_team(cx, stuck, &attendance)?,
        Remedy::Rights | Remedy::Rate => mended.asked = ask_admins(cx, stuck)?,
    }
    Ok(mended)
}

/// Frees the group's items, and returns their number. Their pins stay.
fn free_for_any_team(cx: &mut Context, stuck: &Stuck, attendance: &Attendance) -> Result<usize> {
    let ids = ids_in_group(cx, stuck, attendance)?;

    let mut freed = 0;
    for item in items::live(&mut cx.tx, cx.org, ids, Lock::Wait)? {
        // The item may have been claimed or finished before it was locked.
        if item.phase().is_claimable() {
            let for_any_team = true;
            cx.change(item, |item, _| Ok(item.free(for_any_team)))?;
            freed += 1;
        }
    }
    Ok(freed)
}

/// Returns the ids of as many of the group's items as one call may change, in order.
fn ids_in_group(cx: &mut Context, stuck: &Stuck, attendance: &Attendance) -> Result<Vec<Id>> {
    let mut open = stored::open_in(&mut cx.tx, cx.org, &stuck.place, &stuck.lane)?;
    if stuck.place == Place::Waiting {
        open.extend(stored::open_in(
            &mut cx.tx,
            cx.org,
            &Place::Pool,
            &stuck.lane,
        )?);
    }

    let takers = attendance.takers(&stuck.place, &stuck.lane);
    open.retain(|item| takers.obstacle(item) == Some(stuck.cause));

    let mut ids: Vec<_> = open.iter().map(|item| item.rank.item()).collect();
    ids.sort_unstable();
    ids.truncate(BULK_ENTRIES);
    Ok(ids)
}

/// Tells the entity's admins of the group, unless they have been told before, and returns them.
fn ask_admins(cx: &mut Context, stuck: &Stuck) -> Result<Vec<Key>> {
    let mut asked = Vec::new();
    for admin in cx.office.enabled_in(Role::Admin, &stuck.entity) {
        if accounts::preferences(&mut cx.tx, admin)?.stranded {
            cx.notifications
                .push(notify_stuck::of_stuck_group(admin, stuck, cx.office));
            asked.push(admin.clone());
        }
    }

    if asked.is_empty() {
        let message = "no admin of this entity takes such requests here, so ask one yourself";
        return Err(Refusal::conflict("no-admin", message).into());
    }
    Ok(asked)
}
