//! What the pages ask about who should sign. Signing an item claims it, so
//! [`crate::worklist::claim_blocker`] says whether the caller may sign a given item.

use dueline_domain::{Id, Key, office::Role};
use dueline_store::worklist::items::Lock;

use crate::{Context, Result, worklist::ItemView};

/// Returns the colleagues whom the caller could name for the first signature on this work. It is
/// empty if the work's action takes no signatures.
///
/// Their levels and limits are checked only on completion, when the final amount is known.
pub fn possible_releasers<'a>(cx: &Context<'a>, work: &ItemView) -> Vec<&'a Key> {
    let Some(action) = &work.action else {
        return Vec::new();
    };
    if cx.office.bands(Some(action)).is_empty() {
        return Vec::new();
    }

    let mut releasers = Vec::new();
    for (key, user) in &cx.office.users {
        let is_colleague = key != cx.key
            && user.is_enabled_as(Role::Clerk)
            && user.works_for_any(&cx.user.entities);
        let signs_action = user.actions.includes(action) && user.level_for(Some(action)).is_some();
        if is_colleague && signs_action {
            releasers.push(key);
        }
    }
    releasers
}

/// Returns whether the caller should leave a signature to a colleague, because a later one can't do
/// without them.
pub fn is_needed_later(cx: &mut Context, id: Id) -> Result<bool> {
    let stored = cx.item(id, Lock::None)?;
    let current = cx.edit(stored).item;
    Ok(current.needs_later(cx.user, cx.office))
}
