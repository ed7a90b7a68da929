//! Recording, removing and listing absences. The balancer deals no work to a person who is away,
//! and their substitute may take the items that stay assigned to them.

use dueline_domain::{
    Id, Key, Refusal,
    balancing::Capacity,
    office::{Absence, NewAbsence, covered_by},
    worklist::HistoryEvent,
};
use dueline_store::{office::absences as stored, worklist::items};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Page, Paging, Permission, Result};

/// The filter of the list of absences.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AbsenceFilter {
    /// Lists only this user's absences.
    pub user: Option<Key>,
}

/// Stores an absence. A clerk may record their own, and a lead or an admin those of the people in
/// their entities.
pub fn record_absence(cx: &mut Context, new: &NewAbsence) -> Result<Absence> {
    let absence = checked_absence(cx, new)?;

    // A repeated call with the same idempotency key gets the id from the first call.
    let ids = cx.once(|cx| {
        let id = stored::add(&mut cx.tx, cx.org, &absence)?;
        let recorded = Absence {
            id,
            ..absence.clone()
        };
        write_history(
            cx,
            &absence.user,
            &HistoryEvent::AbsenceRecorded { absence: recorded },
        )?;
        if absence.is_current(cx.office, cx.now) {
            end_holds(cx, &absence.user)?;
        }
        Ok(vec![id])
    })?;

    cx.wakes_balancer = true;
    Ok(Absence {
        id: ids[0],
        ..absence
    })
}

/// Ends the holds of someone who turns out to be absent. The balancer would not, because it takes a
/// hold that began during an absence as a sign that the person is back.
fn end_holds(cx: &mut Context, user: &Key) -> Result<()> {
    for item in items::held_by(&mut cx.tx, cx.org, user)? {
        cx.change(item, |item, cx| item.expire_hold(cx.now))?;
    }
    Ok(())
}

/// Checks that an absence is valid and that the caller may record it. It stores nothing.
pub(crate) fn checked_absence(cx: &Context, new: &NewAbsence) -> Result<Absence, Refusal> {
    let user = new.user.as_ref().unwrap_or(cx.key);
    require_right_to_change(cx, user)?;
    if !cx.works_with(user) {
        return Err(Refusal::invalid("user", format!("unknown user \"{user}\"")));
    }

    let absence = Absence {
        id: Id::UNSAVED,
        user: user.clone(),
        from: new.from,
        until: new.until,
        substitute: new.substitute.clone(),
    };
    absence.check(cx.office)?;
    Ok(absence)
}

/// Deletes an absence. One of a person outside the caller's entities is reported as not found.
pub fn remove_absence(cx: &mut Context, id: Id) -> Result<()> {
    let absence = match stored::get(&mut cx.tx, cx.org, id)? {
        Some(absence) if cx.works_with(&absence.user) => absence,
        _ => return Err(Refusal::not_found(format!("absence {id}")).into()),
    };
    require_right_to_change(cx, &absence.user)?;

    stored::remove(&mut cx.tx, id)?;
    cx.wakes_balancer = true;
    let user = absence.user.clone();
    write_history(cx, &user, &HistoryEvent::AbsenceRemoved { absence })
}

/// Writes the entry into the history of an entity that the caller shares with the absent person,
/// so that the admins and auditors of other entities don't see it.
fn write_history(cx: &mut Context, user: &Key, event: &HistoryEvent) -> Result<()> {
    let user = cx.office.users.get(user);
    let shared_entity = user
        .and_then(|user| user.entities.iter().find(|key| cx.entities.contains(key)))
        .unwrap_or(cx.entity);
    cx.record_in(shared_entity, None, event)
}

/// Lists the absences in the caller's entities that haven't ended, in the order in which they were
/// recorded.
pub fn absences(
    cx: &mut Context,
    filter: &AbsenceFilter,
    paging: &Paging,
) -> Result<Page<Absence>> {
    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);

    let mut absences = cx.absences()?;
    absences.retain(|absence| {
        let matches_filter = filter
            .user
            .as_ref()
            .is_none_or(|user| *user == absence.user);
        absence.id > after
            && matches_filter
            && cx.works_with(&absence.user)
            && absence.period(cx.office).end > cx.now
    });
    absences.sort_by_key(|absence| absence.id);

    Ok(paging.page(absences, |absence| absence.id)?)
}

/// Refuses unless the caller's roles let them change this user's absences.
fn require_right_to_change(cx: &Context, user: &Key) -> Result<(), Refusal> {
    if user == cx.key {
        cx.require(Permission::ChangeOwnAbsences.roles())
    } else {
        cx.require(Permission::ChangeOthersAbsences.roles())
    }
}

impl Context<'_> {
    /// Returns whether a user works for one of the entities that the call covers.
    pub fn works_with(&self, user: &Key) -> bool {
        self.office
            .users
            .get(user)
            .is_some_and(|user| user.works_for_any(self.entities))
    }

    /// Returns the organisation's current and future absences, and perhaps a few that just ended.
    pub(crate) fn absences(&mut self) -> Result<Vec<Absence>> {
        stored::from_today(&mut self.tx, self.org, self.now)
    }

    /// Returns the people for whom the caller stands in now.
    pub(crate) fn covered(&mut self) -> Result<Vec<Key>> {
        covered_by(self.key, self.office, self.now, |substitute| {
            stored::covered_by(&mut self.tx, self.org, substitute, self.now)
        })
    }

    /// Returns the capacity of each user, in the order of `office.users`.
    pub(crate) fn capacities(&mut self) -> Result<Vec<Capacity>> {
        let absences = self.absences()?;
        Ok(Capacity::of_everyone(self.office, &absences, self.now))
    }
}
