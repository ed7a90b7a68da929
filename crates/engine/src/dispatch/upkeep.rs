//! What the background loops do with event groups: alerting about those that nobody has dispatched,
//! and purging old ones.

use dueline_domain::{
    alert::{Alert, Cause},
    dispatch::Group,
};
use dueline_store::dispatch::{groups, lock};
use jiff::{SignedDuration, Timestamp};

use crate::{Context, Result};

/// A group that is left undispatched this long raises an alert.
const FORGOTTEN_AFTER: SignedDuration = SignedDuration::from_mins(15);

/// Returns some groups that have been left undispatched for too long, and have no alert yet.
pub(crate) fn forgotten(cx: &mut Context) -> Result<Vec<Group>> {
    groups::forgotten(&mut cx.tx, cx.org, cx.now - FORGOTTEN_AFTER)
}

pub(crate) fn alert_about_forgotten(cx: &mut Context) -> Result<()> {
    lock(&mut cx.tx)?;

    for group in forgotten(cx)? {
        let title = format!("The event group {} was never dispatched", group.id);
        let text =
            "It was written, and nothing runs until it is dispatched. Dispatch it, or discard it.";
        let alert = Alert::new(Cause::Undispatched(group.id), title, text);
        cx.raise(&alert.in_entity(&group.entity))?;
    }
    Ok(())
}

/// Removes some groups that finished before an instant, and returns whether there were any.
pub(crate) fn purge(cx: &mut Context, before: Timestamp) -> Result<bool> {
    lock(&mut cx.tx)?;

    let old = groups::old(&mut cx.tx, cx.org, before)?;
    for id in &old {
        groups::remove(&mut cx.tx, *id)?;
    }
    Ok(!old.is_empty())
}
