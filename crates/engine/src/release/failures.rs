//! Telling makers that their work was not released. A rejected or cancelled release is shown to its
//! maker until they acknowledge it.

use dueline_domain::{Id, Refusal, office::Role, release::Release, worklist::HistoryEvent};
use dueline_store::release::releases;

use crate::{CHUNK, Context, Page, Paging, Result};

/// Lists the failed releases that the caller has yet to acknowledge, the latest first.
pub fn unacknowledged(cx: &mut Context, paging: &Paging) -> Result<Page<Release>> {
    // A lead is also told of the releases of makers who have left. Only the settings say who those
    // are, so a lead's query reads everyone's releases, and they are filtered here.
    let maker = if cx.is(&[Role::Lead]) {
        None
    } else {
        Some(cx.key)
    };
    let wanted = paging.rows()?;
    let mut before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);

    let mut found = Vec::new();
    while found.len() < wanted {
        let chunk =
            releases::unacknowledged(&mut cx.tx, cx.org, cx.entities, maker, before, CHUNK)?;
        let Some(last) = chunk.last() else { break };
        before = last.id;
        for release in chunk {
            if release.is_reported_to(cx.key, cx.office) {
                found.push(release);
            }
        }
    }
    found.truncate(wanted);
    Ok(paging.page(found, |release| release.id)?)
}

/// Takes a failed release off the caller's list. Doing it twice changes nothing.
pub fn acknowledge(cx: &mut Context, id: Id) -> Result<Release> {
    let mut release = super::get(cx, id)?;
    if !release.is_reported_to(cx.key, cx.office) {
        let message = "only its maker can acknowledge the end of a release";
        return Err(Refusal::forbidden("not-the-maker", message).into());
    }

    if release.unacknowledged {
        release.unacknowledged = false;
        releases::save(&mut cx.tx, &release)?;
        let last_item = releases::last_item(&mut cx.tx, id)?;
        let event = HistoryEvent::Acknowledged { release: id };
        cx.record_in(&release.entity, last_item, &event)?;
    }
    Ok(release)
}
