//! Passes on the work of someone who will be away, or who will no longer be allowed to do it.

use std::collections::BTreeSet;

use dueline_domain::{Id, Key, Refusal, limits::PAGE_ROWS};
use dueline_store::worklist::items::{self, Lock};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::hand_over::refuse_if_absent;
use crate::{Context, Permission, Result};

/// A request to pass on some of one person's items.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOn {
    /// The person who has the items.
    pub from: Key,
    /// Up to 1,000 items. Those that the person no longer has are left out.
    pub items: Vec<Id>,
    /// The colleague who gets them. Without one, the balancer deals them, and may choose the same
    /// person again until they are away or no longer eligible.
    pub to: Option<Key>,
}

/// What became of the items of a [`HandOn`].
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct HandedOn {
    pub handed_on: Vec<Id>,
    /// The items that stay where they are, because the colleague may not do them.
    pub not_eligible: Vec<Id>,
}

/// Passes items on. Leads and admins may do that for anyone in their entities. A clerk may do it
/// with their own items, and must name the colleague.
pub fn hand_on(cx: &mut Context, request: &HandOn) -> Result<HandedOn> {
    if request.from == *cx.key && request.to.is_some() {
        cx.require(Permission::ChangeOwnAbsences.roles())?;
    } else {
        cx.require(Permission::HandOnOthersWork.roles())?;
    }
    check(cx, request)?;
    if let Some(to) = &request.to {
        let absences = cx.absences()?;
        refuse_if_absent(cx, to, &absences)?;
    }

    let ids = BTreeSet::from_iter(request.items.iter().copied());
    let mut locked = items::live(&mut cx.tx, cx.org, ids, Lock::Wait)?;
    locked.retain(|item| {
        cx.entities.contains(&item.entity)
            && item.assignee.as_ref() == Some(&request.from)
            && !item.phase().is_finished()
    });

    let to = request.to.as_ref();
    let mut outcome = HandedOn::default();
    for item in locked {
        if to.is_some_and(|to| item.admits(to, cx.office).is_err()) {
            outcome.not_eligible.push(item.id);
            continue;
        }
        outcome.handed_on.push(item.id);
        cx.change(item, |item, cx| item.hand_on(to, cx.office, cx.now))?;
    }
    Ok(outcome)
}

fn check(cx: &Context, request: &HandOn) -> Result<(), Refusal> {
    if request.items.len() > PAGE_ROWS {
        let cause = format!("must have at most {PAGE_ROWS} entries");
        return Err(Refusal::invalid("items", cause));
    }

    match &request.to {
        Some(to) if !cx.works_with(to) => {
            Err(Refusal::invalid("to", format!("unknown user \"{to}\"")))
        }
        Some(to) if *to == request.from => Err(Refusal::invalid("to", "must be someone else")),
        Some(_) | None => Ok(()),
    }
}
