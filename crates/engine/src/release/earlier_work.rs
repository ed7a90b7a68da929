//! Keeps a person from lowering the signatures by entering the same work again.
//!
//! Work is the same if it has the same subject and action. If it is still open, or has been
//! cancelled or rejected, then what a person enters takes over its amounts. What the host sends
//! takes over nothing, because the host may lower an amount anyway.

use dueline_domain::{
    Key, Money,
    release::{PastValues, Release, ReleaseState},
    worklist::{Details, Item, Subject},
};
use dueline_store::{
    release::releases,
    worklist::items::{self, Lock},
};

use crate::{Context, Result};

/// Returns the past values that new work starts with. They are empty unless the caller is a person
/// who enters unreleased work again.
pub(crate) fn inherited_past(cx: &mut Context, entity: &Key, new: &Details) -> Result<PastValues> {
    let mut past = PastValues::default();
    let (Some(subject), Some(action)) = (&new.subject, &new.action) else {
        return Ok(past);
    };
    if !cx.office.is_person(cx.key) || cx.office.bands(Some(action)).is_empty() {
        return Ok(past);
    }

    let last_release = releases::last_of_work(&mut cx.tx, cx.org, entity, subject, action)?;
    for item in unreleased_items(cx, entity, subject, action, last_release.as_ref())? {
        past.take_over(&item.past, item.details.money(), new.money(), cx.key);
    }
    if let Some(release) = last_release
        && release.state != ReleaseState::Released
    {
        let money = Money::of(release.amount, release.currency);
        past.take_over(&release.past, money, new.money(), cx.key);
    }
    Ok(past)
}

/// Returns the work's unfinished item, and its last cancelled one unless it was released since.
fn unreleased_items(
    cx: &mut Context,
    entity: &Key,
    subject: &Subject,
    action: &Key,
    last_release: Option<&Release>,
) -> Result<Vec<Item>> {
    let mut found = Vec::new();

    let unfinished = items::with_subject(&mut cx.tx, cx.org, entity, subject, Lock::None)?;
    if let Some(item) = unfinished
        && item.details.action.as_ref() == Some(action)
    {
        found.push(item);
    }

    let released_at = last_release
        .filter(|release| release.state == ReleaseState::Released)
        .and_then(|release| release.finished_at);
    let cancelled = items::last_cancelled(&mut cx.tx, cx.org, entity, subject, action)?;
    if let Some(item) = cancelled
        && item.finished_at() >= released_at
    {
        found.push(item);
    }
    Ok(found)
}
