//! Keeps a person from lowering the signatures by entering the same work again.
//!
//! Work is the same if it has the same subject, and the same action or one that can follow that in
//! a case. If it is still open, or has ended without being released, then what a person enters
//! takes over its amounts. What the host sends takes over nothing, because the host may lower an
//! amount anyway.

use dueline_domain::{
    Key, Money,
    release::{PastValues, ReleaseState},
    worklist::{Details, Item, Subject},
};
use dueline_store::{
    release::releases,
    worklist::items::{self, Lock},
};
use jiff::Timestamp;

use crate::{Context, Result};

/// Returns the past values that new work starts with. They are empty unless the caller is a person
/// who enters unreleased work again.
pub(crate) fn inherited_past(cx: &mut Context, entity: &Key, new: &Details) -> Result<PastValues> {
    let mut past = PastValues::default();
    let (Some(subject), Some(action)) = (&new.subject, &new.action) else {
        return Ok(past);
    };
    if !cx.office.is_person(cx.key) {
        return Ok(past);
    }
    let steps = cx.office.steps_before_signing(action);

    let mut released_at = None;
    for step in &steps {
        match releases::last_of_work(&mut cx.tx, cx.org, entity, subject, step)? {
            Some(release) if release.state == ReleaseState::Released => {
                released_at = released_at.max(release.finished_at);
            }
            Some(release) => {
                let money = Money::of(release.amount, release.currency);
                past.take_over(&release.past, money, new.money(), cx.key);
            }
            None => {}
        }
    }

    for step in &steps {
        for item in unreleased_items(cx, entity, subject, step, released_at)? {
            past.take_over(&item.past, item.details.money(), new.money(), cx.key);
        }
    }
    Ok(past)
}

/// Returns the work's unfinished item, and the last that was cancelled or ended unsigned, unless
/// the work was released since.
fn unreleased_items(
    cx: &mut Context,
    entity: &Key,
    subject: &Subject,
    action: &Key,
    released_at: Option<Timestamp>,
) -> Result<Vec<Item>> {
    let mut found = Vec::new();

    let unfinished = items::with_subject(&mut cx.tx, cx.org, entity, subject, Lock::None)?;
    found.extend(unfinished.filter(|item| item.details.action.as_ref() == Some(action)));

    let cancelled = items::last_cancelled(&mut cx.tx, cx.org, entity, subject, action)?;
    found.extend(cancelled.filter(|item| item.finished_at() >= released_at));

    let unsigned = items::last_unsigned_step(&mut cx.tx, cx.org, entity, subject, action)?;
    found.extend(unsigned.filter(|item| item.finished_at() > released_at));
    Ok(found)
}
