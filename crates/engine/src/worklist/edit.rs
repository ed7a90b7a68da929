//! Changing and cancelling an item, by its id or by its subject.

use dueline_domain::{
    Id, Problems, Refusal,
    limits::TEXT_CHARS,
    office::Role,
    worklist::{Assign, Data, Details, Item, NewItem, Patch, State, Subject, kinds},
};
use dueline_store::worklist::{
    data,
    items::{self, Lock},
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{ItemView, create::add_one, find::with_subject};
use crate::{Context, Result, release};

const AMOUNT_FIELDS: [&str; 2] = ["amount", "currency"];

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub reason: Option<String>,
}

pub fn change(cx: &mut Context, id: Id, patch: &Patch) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    let (details, data) = patch.apply(&item.details)?;
    may_patch(cx, &item, patch)?;
    let confirms_amount = patch.fields().any(|field| AMOUNT_FIELDS.contains(&field));
    let item = replace(
        cx,
        item,
        details,
        data.as_ref().map(Option::as_ref),
        confirms_amount,
    )?;
    cx.view(item)
}

/// People may move what is in the diary, and a lead may set an amount. All else comes from the host.
fn may_patch(cx: &Context, item: &Item, patch: &Patch) -> Result<(), Refusal> {
    let names_only = |allowed: &[&str]| patch.fields().all(|field| allowed.contains(&field));
    let moves_diary_entry =
        is_in_diary_of(cx, item) && names_only(&["not_before", "title", "description"]);
    let sets_amount = patch.fields().next().is_some() && names_only(&AMOUNT_FIELDS);
    if moves_diary_entry {
        Ok(())
    } else if sets_amount {
        cx.require(&[Role::Lead, Role::Service])
    } else {
        cx.require(&[Role::Service])
    }
}

/// Creates the subject's item or replaces its details, and says whether it created one. What is left out of
/// `received_at`, `team` and `data` stays, so that a repeated call doesn't restart the clock or undo people's work.
pub fn put_subject(cx: &mut Context, subject: &Subject, new: &NewItem) -> Result<(ItemView, bool)> {
    cx.require(&[Role::Service])?;
    if new.subject.as_ref().is_some_and(|given| given != subject) {
        return Err(Refusal::invalid("subject", "differs from the one in the path").into());
    }
    let new = NewItem {
        subject: Some(subject.clone()),
        ..new.clone()
    };
    let Some(item) = items::with_subject(&mut cx.tx, cx.org, cx.entity, subject, Lock::Wait)?
    else {
        return match add_one(cx, &new) {
            // Another call created it first. The transaction is run again, and then finds it.
            Err(crate::Error::Refused(refusal)) if refusal.code == "subject-taken" => {
                Err(crate::Error::Collision)
            }
            added => Ok((super::get(cx, added?)?, true)),
        };
    };
    let details = Details {
        team: new.team.clone().or(item.details.team.clone()),
        ..new.details(item.details.received_at)
    };
    // A call that merely repeats the amount is no word on whether an earlier one still counts.
    let confirms_amount = details.money() != item.details.money();
    let mut item = replace(
        cx,
        item,
        details,
        new.data.as_ref().map(Some),
        confirms_amount,
    )?;
    if new.assignee.is_some() && new.assignee != item.assignee {
        let order = Assign {
            assignee: new.assignee,
            ..Default::default()
        };
        item = cx.change(item, |item, cx| item.assign(&order, cx.office))?;
    }
    Ok((cx.view(item)?, false))
}

pub fn cancel(cx: &mut Context, id: Id, cancel: &Cancel) -> Result<ItemView> {
    let item = cx.item(id, Lock::Wait)?;
    cancel_locked(cx, item, cancel)
}

pub fn cancel_subject(cx: &mut Context, subject: &Subject) -> Result<ItemView> {
    let item = with_subject(cx, subject, Lock::Wait)?;
    cancel_locked(cx, item, &Cancel::default())
}

fn cancel_locked(cx: &mut Context, item: Item, Cancel { reason }: &Cancel) -> Result<ItemView> {
    if item.for_admins && item.release.is_some() {
        cx.require(&[Role::Admin])?;
    } else if !is_in_diary_of(cx, &item) {
        cx.require(&[Role::Lead, Role::Service])?;
    }
    let mut problems = Problems::default();
    problems.text("reason", reason.as_deref(), TEXT_CHARS);
    problems.finish()?;
    let item = cx.change(item, |item, cx| {
        item.cancel(Some(cx.key), reason.as_deref(), cx.now)
    })?;
    release::cancel(cx, &item, reason.as_deref())?;
    cx.view(item)
}

/// People may move and cancel what people may enter, until its day comes.
fn is_in_diary_of(cx: &Context, item: &Item) -> bool {
    item.state == State::Scheduled
        && kinds::BY_HAND.contains(&item.details.kind)
        && cx.is(&[Role::Clerk, Role::Lead])
}

/// `data` is empty to leave the data alone, and holds nothing to clear it. With `confirms_amount`, the signatures go
/// by the new amount, even if the work had a higher one.
fn replace(
    cx: &mut Context,
    item: Item,
    details: Details,
    data: Option<Option<&Data>>,
    confirms_amount: bool,
) -> Result<Item> {
    item.must_be_unfinished()?;
    let orders = cx.orders(&item.entity, [details.order.as_deref()])?;
    let details = orders.fill_in(details);
    let data_changed = data
        .map(|data| set_data(cx, &item, data))
        .transpose()?
        .unwrap_or(false);
    cx.change(item, |item, cx| {
        let before = item.clone();
        let mut change = item.change_by(Some(cx.key), details, cx.office)?;
        if data_changed {
            change = change.with("data_changed", true);
        }
        if confirms_amount && item.confirm_amount(cx.key, cx.office) {
            change = change.with("amount_confirmed", item.details.money());
        }
        let differs = data_changed || item.content_differs(&before);
        Ok(differs.then_some(change))
    })
}

/// Answers whether the data is now different.
pub(super) fn set_data(cx: &mut Context, item: &Item, new: Option<&Data>) -> Result<bool> {
    new.map(Data::check).transpose()?;
    if data::get(&mut cx.tx, item.id)?.as_ref() == new {
        return Ok(false);
    }
    item.must_allow_new_data()?;
    match new {
        Some(new) => data::put(&mut cx.tx, [(item.id, new)])?,
        None => data::clear(&mut cx.tx, item.id)?,
    }
    Ok(true)
}
