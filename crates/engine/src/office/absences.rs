use dueline_domain::{
    Id, Key, Refusal,
    balancing::Capacity,
    office::{Absence, NewAbsence, Role, covered_by},
    worklist::{Change, Event},
};
use dueline_store::office::absences as stored;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Page, Paging, Result};

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AbsenceFilter {
    pub user: Option<Key>,
}

/// A clerk records their own, and a lead or an admin those of their entities' people.
pub fn record_absence(cx: &mut Context, new: &NewAbsence) -> Result<Absence> {
    let absence = checked_absence(cx, new)?;
    let created = cx.once(|cx| {
        let id = stored::add(&mut cx.tx, cx.org, &absence)?;
        let recorded = Absence {
            id,
            ..absence.clone()
        };
        write_history(cx, Event::AbsenceRecorded, &recorded)?;
        Ok(vec![id])
    })?;
    cx.wakes_balancer = true;
    Ok(Absence {
        id: created[0],
        ..absence
    })
}

pub(crate) fn checked_absence(cx: &Context, new: &NewAbsence) -> Result<Absence, Refusal> {
    let user = new.user.clone().unwrap_or_else(|| cx.key.clone());
    may_change(cx, &user)?;
    if !cx.works_with(&user) {
        return Err(Refusal::invalid("user", format!("unknown user \"{user}\"")));
    }
    let absence = Absence {
        id: Id(0),
        user,
        from: new.from,
        until: new.until,
        substitute: new.substitute.clone(),
    };
    absence.check(cx.office).map(|()| absence)
}

pub fn remove_absence(cx: &mut Context, id: Id) -> Result<()> {
    let absence =
        stored::get(&mut cx.tx, cx.org, id)?.filter(|absence| cx.works_with(&absence.user));
    let absence = absence.ok_or_else(|| Refusal::not_found(format!("absence {id}")))?;
    may_change(cx, &absence.user)?;
    stored::remove(&mut cx.tx, id)?;
    cx.wakes_balancer = true;
    write_history(cx, Event::AbsenceRemoved, &absence)
}

/// Writes the entry into the history of an entity that the caller shares with the absent person,
/// so that the admins and auditors of other entities don't see it.
fn write_history(cx: &mut Context, event: Event, absence: &Absence) -> Result<()> {
    let user = cx.office.users.get(&absence.user);
    let shared_entity = user
        .and_then(|user| user.entities.iter().find(|key| cx.entities.contains(key)))
        .unwrap_or(cx.entity);
    let change = Change::new(event).with("absence", absence);
    cx.record_in(shared_entity, None, &change)
}

/// Those of the caller's colleagues that haven't ended, in the order in which they were recorded.
pub fn absences(
    cx: &mut Context,
    filter: &AbsenceFilter,
    paging: &Paging,
) -> Result<Page<Absence>> {
    let after = paging.cursor()?.unwrap_or(Id(0));
    let mut absences = cx.absences()?;
    absences.retain(|absence| {
        let wanted = absence.id > after
            && filter
                .user
                .as_ref()
                .is_none_or(|user| *user == absence.user);
        wanted && cx.works_with(&absence.user) && absence.period(cx.office).end > cx.now
    });
    absences.sort_by_key(|absence| absence.id);
    Ok(paging.page(absences, |absence| absence.id)?)
}

fn may_change(cx: &Context, user: &Key) -> Result<(), Refusal> {
    cx.require(if user == cx.key {
        &[Role::Clerk, Role::Lead, Role::Admin]
    } else {
        &[Role::Lead, Role::Admin]
    })
}

impl Context<'_> {
    /// Whether a user works for one of the entities that the call covers.
    pub fn works_with(&self, user: &Key) -> bool {
        self.office
            .users
            .get(user)
            .is_some_and(|user| user.works_for_any(self.entities))
    }

    pub(crate) fn absences(&mut self) -> Result<Vec<Absence>> {
        stored::from_today(&mut self.tx, self.org, self.now)
    }

    /// Those for whom the caller stands in now.
    pub(crate) fn covered(&mut self) -> Result<Vec<Key>> {
        covered_by(self.key, self.office, self.now, |substitute| {
            stored::covered_by(&mut self.tx, self.org, substitute, self.now)
        })
    }

    /// One for each of the office's users, in their order.
    pub(crate) fn capacities(&mut self) -> Result<Vec<Capacity>> {
        Ok(Capacity::of_everyone(
            self.office,
            &self.absences()?,
            self.now,
        ))
    }
}
