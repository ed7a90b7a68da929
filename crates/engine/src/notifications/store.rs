//! Stores notifications for the people who may see them and want them.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    notification::{NewNotification, Preferences},
    office::substitutes_of,
};
use dueline_store::{
    Access,
    access::accounts,
    notifications::{self as stored, Addressed},
};

use crate::{CHUNK, Context, Engine, Result};

/// Stores the notifications that a transaction has noted. Nobody is told of their own doing.
pub(crate) fn store_pending(cx: &mut Context) -> Result<()> {
    let mut noted = std::mem::take(&mut cx.notifications);
    noted.extend(copies_for_substitutes(cx, &noted)?);
    noted.retain(|notification| cx.actor.user.as_ref() != Some(&notification.user));

    let wanted = wanted(cx, noted)?;
    for addressed in &wanted {
        cx.show_change(Some(&addressed.notification.entity));
    }
    stored::add(&mut cx.tx, cx.org, &wanted, cx.actor.user.as_ref(), cx.now)
}

/// Returns a copy of each notification for an absent person, for all who stand in for them.
fn copies_for_substitutes(
    cx: &mut Context,
    noted: &[NewNotification],
) -> Result<Vec<NewNotification>> {
    let mut copies = Vec::new();
    if !noted.iter().any(NewNotification::concerns_substitutes) {
        return Ok(copies);
    }
    let mut absences = cx.absences()?;
    absences.retain(|absence| absence.is_current(cx.office, cx.now));

    for notification in noted.iter().filter(|noted| noted.concerns_substitutes()) {
        for substitute in substitutes_of(&notification.user, &absences) {
            copies.push(notification.for_substitute(substitute));
        }
    }
    Ok(copies)
}

/// Returns those notifications that would be stored, and whose people haven't been told of their
/// causes yet. This lets a loop skip its write transaction when nothing is new.
pub(crate) fn only_new(
    cx: &mut Context,
    noticed: Vec<NewNotification>,
) -> Result<Vec<NewNotification>> {
    let told = stored::already_told(&mut cx.tx, &noticed)?;

    let mut new = Vec::new();
    for Addressed { notification, .. } in wanted(cx, noticed)? {
        let cause = notification.cause.clone().unwrap_or_default();
        if !told.contains(&(notification.user.clone(), cause)) {
            new.push(notification);
        }
    }
    Ok(new)
}

/// Leaves out the notifications that their people may not see or don't want.
fn wanted(cx: &mut Context, notifications: Vec<NewNotification>) -> Result<Vec<Addressed>> {
    let mut preferences: BTreeMap<Key, Preferences> = BTreeMap::new();
    let mut wanted = Vec::new();

    for notification in notifications {
        if !notification.may_be_told(cx.office) {
            continue;
        }
        let user = &notification.user;
        if !preferences.contains_key(user) {
            preferences.insert(user.clone(), accounts::preferences(&mut cx.tx, user)?);
        }

        let chosen = preferences[user];
        if chosen.wants(notification.topic) {
            let to_mail = chosen.by_mail && cx.office.users[user].email.is_some();
            wanted.push(Addressed {
                notification,
                to_mail,
            });
        }
    }
    Ok(wanted)
}

impl Engine {
    /// Stores notifications of what Dueline has noticed by itself, a chunk at a time.
    pub(crate) async fn tell(&self, org: Id, notifications: &[NewNotification]) -> Result<()> {
        for chunk in notifications.chunks(CHUNK) {
            let chunk = chunk.to_vec();
            let note = move |cx: &mut Context| {
                cx.notifications.extend_from_slice(&chunk);
                Ok(())
            };
            self.as_system(Access::Write, org, note).await?;
        }
        Ok(())
    }
}
