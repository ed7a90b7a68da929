//! Tells the leads of the work that is stuck, at the end of each run of the balancer.
//!
//! A lead is told of a group of stuck items once, however it grows. If the group is mended and
//! forms again, they are told again.

use dueline_domain::{
    Id, Key,
    balancing::{Attendance, Obstacle},
    notification::{NewNotification, Topic},
    office::{Office, Role},
};
use dueline_store::{Access, notifications as stored};

use super::stuck::{self, Stuck};
use crate::{Context, Engine, Result, notifications};

/// How the stuck work differs from what people have been told.
struct News {
    to_tell: Vec<NewNotification>,
    ended_causes: Vec<String>,
}

impl Engine {
    pub(super) async fn tell_leads_of_stuck_work(&self, org: Id) -> Result<()> {
        let news = self.as_system(Access::Read, org, find_news).await?;
        self.tell(org, &news.to_tell).await?;

        for cause in news.ended_causes {
            let end =
                move |cx: &mut Context| stored::end_stranded_cause(&mut cx.tx, cx.org, &cause);
            self.as_system(Access::Write, org, end).await?;
        }
        Ok(())
    }
}

fn find_news(cx: &mut Context) -> Result<News> {
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);
    let all_stuck = stuck::find(cx, &attendance)?;

    let mut noticed = Vec::new();
    for stuck in &all_stuck {
        // It is no news that everyone is away on a Sunday.
        if stuck.cause == Obstacle::AllAway && attendance.is_closed_today(&stuck.entity) {
            continue;
        }
        for lead in cx.office.enabled_in(Role::Lead, &stuck.entity) {
            noticed.push(of_stuck_group(lead, stuck, cx.office));
        }
    }

    let mut ended_causes = stored::stranded_causes(&mut cx.tx, cx.org)?;
    ended_causes.retain(|cause| all_stuck.iter().all(|stuck| stuck.group != *cause));
    Ok(News {
        to_tell: notifications::only_new(cx, noticed)?,
        ended_causes,
    })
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
        cause: Some(stuck.group.clone()),
    }
}
