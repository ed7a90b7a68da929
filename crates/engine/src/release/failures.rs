//! Telling makers that their work was not released. A rejected or cancelled release is shown to its maker until they
//! acknowledge it.

use dueline_domain::{
    Id, Refusal,
    office::Role,
    release::Release,
    worklist::{Change, Event},
};
use dueline_store::release::releases;

use crate::{CHUNK, Context, Page, Paging, Result};

/// Lists the failed releases that the caller has yet to acknowledge, the latest first.
pub fn unacknowledged(cx: &mut Context, paging: &Paging) -> Result<Page<Release>> {
    // A lead also hears of the releases of makers who have left, which only the settings can tell.
    let maker = if cx.is(&[Role::Lead]) {
        None
    } else {
        Some(cx.key)
    };
    let wanted = paging.rows()?;
    let mut before = paging.cursor()?.unwrap_or(Id(i64::MAX));

    let mut found = Vec::new();
    while found.len() < wanted {
        let chunk =
            releases::unacknowledged(&mut cx.tx, cx.org, cx.entities, maker, before, CHUNK)?;
        let Some(last) = chunk.last() else { break };
        before = last.id;
        found.extend(
            chunk
                .into_iter()
                .filter(|release| release.is_reported_to(cx.key, cx.office)),
        );
    }
    found.truncate(wanted);
    Ok(paging.page(found, |release| release.id)?)
}

/// Takes a failed release off the caller's list. Doing it twice changes nothing.
pub fn acknowledge(cx: &mut Context, id: Id) -> Result<Release> {
    let mut release = super::get(cx, id)?;
    if !release.is_reported_to(cx.key, cx.office) {
        return Err(Refusal::forbidden(
            "not-the-maker",
            "only its maker can acknowledge the end of a release",
        )
        .into());
    }
    if release.unacknowledged {
        release.unacknowledged = false;
        releases::save(&mut cx.tx, &release)?;
        let last_item = releases::last_item(&mut cx.tx, id)?;
        cx.record_in(
            &release.entity,
            last_item,
            &Change::new(Event::Acknowledged).with("release", id),
        )?;
    }
    Ok(release)
}
