//! Gathers a person's unread notifications into one mail, in their working hours.

use dueline_domain::{
    Key,
    limits::BULK_ENTRIES,
    notification::{Digest, is_time_to_mail},
};
use dueline_store::{access::accounts, notifications as stored, worklist::items::Lock};
use jiff::Timestamp;

use super::inbox::describe_items;
use crate::{Context, Result};

/// A person whose digest is due.
#[derive(Clone)]
pub(crate) struct DueDigest {
    user: Key,
    /// When they got their last one. If that changes, another node has been quicker.
    last_at: Option<Timestamp>,
}

/// Returns the people who are at work now, and whose notifications have gathered for long enough.
pub(crate) fn due_digests(cx: &mut Context) -> Result<Vec<DueDigest>> {
    let waiting = stored::waiting_for_mail(&mut cx.tx, cx.org)?;
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let absences = cx.absences()?;

    let mut due = Vec::new();
    for (user, gathered) in waiting {
        if !cx.office.is_at_work(&user, &absences, cx.now) {
            continue;
        }
        let last_at = accounts::last_digest_at(&mut cx.tx, &user, Lock::None)?;
        if is_time_to_mail(gathered, last_at, cx.now) {
            due.push(DueDigest { user, last_at });
        }
    }
    Ok(due)
}

/// Puts a digest in the outbox. It leaves out what has been settled since, and what the person may
/// no longer see or no longer wants. If nothing is left, they get no mail.
pub(crate) fn send_digest(cx: &mut Context, due: &DueDigest) -> Result<()> {
    if accounts::last_digest_at(&mut cx.tx, &due.user, Lock::Wait)? != due.last_at {
        return Ok(());
    }
    let mut notifications = stored::take_for_mail(&mut cx.tx, cx.org, &due.user, BULK_ENTRIES)?;

    let preferences = accounts::preferences(&mut cx.tx, &due.user)?;
    let user = cx.office.users.get(&due.user);
    let Some(user) = user.filter(|user| user.enabled && preferences.by_mail) else {
        return Ok(());
    };

    describe_items(cx, &due.user, &mut notifications)?;
    notifications.retain(|notification| {
        !notification.settled
            && user.entities.contains(&notification.entity)
            && notification.topic.concerns(user)
            && preferences.wants(notification.topic)
    });
    if notifications.is_empty() {
        return Ok(());
    }

    let zone = cx.office.time_of_user(user).zone;
    let digest = Digest::of(&notifications, &zone, cx.node.config.public_url.as_ref());
    cx.mail(user.email.as_slice(), &digest.subject, &digest.body)?;
    accounts::set_last_digest_at(&mut cx.tx, &due.user, cx.now)
}
