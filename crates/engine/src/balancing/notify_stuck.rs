//! Tells the leads of the work that is stuck, at the end of each run of the balancer.
//!
//! A lead is told of a group of stuck items once, however it grows. If the group is mended and
//! forms again, they are told again.

use dueline_domain::{
    Id, Key,
    balancing::Attendance,
    notification::{NewNotification, Topic},
    office::{Office, Role},
};
use dueline_store::{Access, notifications as stored};

use super::stuck::{self, Stuck};
use crate::{Context, Engine, Result, notifications};

/// How the stuck work differs from what people have been told.
struct StuckChanges {
    to_tell: Vec<NewNotification>,
    ended_causes: Vec<String>,
}

impl Engine {
    pub(super) async fn tell_leads_of_stuck_work(&self, org: Id) -> Result<()> {
        let changes = self.as_system(Access::Read, org, find_changes).await?;
        self.tell(org, &changes.to_tell).await?;

        for cause in changes.ended_causes {
            let end =
                move |cx: &mut Context| stored::end_stranded_cause(&mut cx.tx, cx.org, &cause);
            self.as_system(Access::Write, org, end).await?;
        }
        Ok(())
    }
}

fn find_changes(cx: &mut Context) -> Result<StuckChanges> {
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);
    let all_stuck = stuck::find(cx, &attendance)?;

    let mut noticed = Vec::new();
    for stuck in &all_stuck {
        for user in who_is_told(cx.office, &stuck.entity) {
            noticed.push(of_stuck_group(user, stuck, cx.office));
        }
    }

    // Work that can wait over a weekend may be stuck again on Monday, and is then no news.
    let lasts = |cause: &String| {
        let (entity, _) = cause.split_once('/').unwrap_or_default();
        attendance.is_closed_today(entity)
            || all_stuck.iter().any(|stuck| cause_of(stuck) == *cause)
    };
    let mut ended_causes = stored::stranded_causes(&mut cx.tx, cx.org)?;
    ended_causes.retain(|cause| !lasts(cause));

    Ok(StuckChanges {
        to_tell: notifications::only_new(cx, noticed)?,
        ended_causes,
    })
}

/// Returns an entity's leads, or its admins if it has none.
fn who_is_told<'a>(office: &'a Office, entity: &Key) -> Vec<&'a Key> {
    let leads = office.enabled_in(Role::Lead, entity);
    if leads.is_empty() {
        office.enabled_in(Role::Admin, entity)
    } else {
        leads
    }
}

/// Names a group without its obstacle, so that it is no news if the obstacle changes. The name
/// starts with the entity and a slash, as the lane does.
fn cause_of(stuck: &Stuck) -> String {
    format!("{}/{}", stuck.lane, stuck.place)
}

/// Returns the notification that tells a person of a group of stuck items.
pub(super) fn of_stuck_group(user: &Key, stuck: &Stuck, office: &Office) -> NewNotification {
    let text = format!(
        "{}: {}.",
        stuck.heading(office),
        stuck.reason_with_names(office)
    );
    NewNotification {
        user: user.clone(),
        entity: stuck.entity.clone(),
        topic: Topic::Stranded,
        item: None,
        text: Some(text),
        cause: Some(cause_of(stuck)),
        absent_colleague: None,
    }
}
