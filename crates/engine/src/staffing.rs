//! The plan for the weeks ahead. [`dueline_domain::staffing`] works it out, from what is read here.

use dueline_domain::{
    Refusal,
    office::Absence,
    staffing::{Demand, LeaveEffect, MAX_WEEKS, PlanBy, Staffing, StaffingPlan},
};
use dueline_store::learning::{ARRIVALS_KEPT, arrivals};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{Context, Permission, Result};

const DEFAULT_WEEKS: u8 = 6;

/// How far a plan looks, and what its rows are.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PlanQuery {
    /// How many weeks to plan: 6 unless given, and at most 26.
    pub weeks: Option<u8>,
    /// The default is `action`.
    #[param(inline)]
    pub by: Option<PlanBy>,
}

/// Returns the plan for the caller's entities.
pub fn plan(cx: &mut Context, query: PlanQuery) -> Result<StaffingPlan> {
    cx.require(Permission::Oversee.roles())?;
    let weeks = query.weeks.unwrap_or(DEFAULT_WEEKS);
    if !(1..=MAX_WEEKS).contains(&weeks) {
        return Err(Refusal::invalid("weeks", format!("must be from 1 to {MAX_WEEKS}")).into());
    }
    with_staffing(cx, |staffing| {
        staffing.plan(query.by.unwrap_or_default(), weeks)
    })
}

/// Returns what an absence would do to the plan. The caller must have checked the right to ask.
pub(crate) fn effect_of(cx: &mut Context, absence: &Absence) -> Result<LeaveEffect> {
    with_staffing(cx, |staffing| staffing.effect_of(absence))
}

fn with_staffing<T>(cx: &mut Context, work: impl FnOnce(Staffing) -> T) -> Result<T> {
    let mut demand = Demand::default();
    let mut add = |stored| demand.add(stored, cx.office, cx.now);
    let hidden_kinds: Vec<_> = cx.office.hidden_kinds().collect();
    arrivals::visit_archived(
        &mut cx.tx,
        cx.org,
        cx.office,
        cx.now - ARRIVALS_KEPT,
        &mut add,
    )?;
    arrivals::visit_live(&mut cx.tx, cx.org, &hidden_kinds, &mut add)?;

    let absences = cx.absences()?;
    Ok(work(Staffing {
        office: cx.office,
        absences: &absences,
        demand: &demand,
        entities: cx.entities,
        now: cx.now,
    }))
}
