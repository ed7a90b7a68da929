//! What a clerk does with an item. A host may do all of it on their behalf.

use dueline_domain::{
    Amount, Currency, Entries, Id, Key, Problems, Refusal,
    limits::{LABEL_CHARS, TEXT_CHARS},
    office::Role,
    worklist::{Change, Data, Details, Event, Item, NewItem},
};
use dueline_store::worklist::items::Lock;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{ItemView, create::add_all, edit::set_data, handle::break_hold};
use crate::{Context, Result, release};

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// Replaces the item's data, where it is given.
    pub data: Option<Data>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Complete {
    pub outcome: Option<String>,
    /// The final amount, where it isn't the item's.
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// Who is to give the first signature, where the work takes any.
    pub releaser: Option<Key>,
    /// Created in the item's entity, in the same transaction or, where the work takes signatures, in that of the last.
    #[serde(default)]
    #[schema(value_type = Vec<NewItem>)]
    pub follow_ups: Entries<NewItem>,
}

pub fn claim(cx: &mut Context, id: Id) -> Result<ItemView> {
    let (item, covered) = (lock_for_clerk(cx, id)?, cx.covered()?);
    claim_locked(cx, item, &covered)
}

pub(super) fn claim_locked(cx: &mut Context, item: Item, covered: &[Key]) -> Result<ItemView> {
    let item = cx.change(item, |item, cx| {
        item.claim(cx.key, covered, cx.credential, cx.office, cx.now)
    })?;
    cx.view(item)
}

pub fn heartbeat(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let item = cx.change(item, |item, cx| {
        item.heartbeat(cx.key, cx.credential, cx.now).map(|()| None)
    })?;
    Ok(cx.brief(item))
}

/// Why the caller couldn't claim an item now, if they couldn't.
pub fn hindrance(cx: &mut Context, id: Id) -> Result<Option<Refusal>> {
    let (item, covered) = (cx.item(id, Lock::None)?, cx.covered()?);
    Ok(cx
        .edit(item)
        .item
        .claim(cx.key, &covered, cx.credential, cx.office, cx.now)
        .err())
}

pub fn put_back(cx: &mut Context, id: Id) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let item = cx.change(item, |item, cx| item.unclaim(cx.key, cx.now))?;
    cx.view(item)
}

/// Puts one's own item back. A lead breaks anyone's hold with it.
pub fn unclaim(cx: &mut Context, id: Id) -> Result<ItemView> {
    let is_own = cx.item(id, Lock::Wait)?.holder() == Some(cx.key);
    if cx.is(&[Role::Lead]) && !is_own {
        break_hold(cx, id)
    } else {
        put_back(cx, id)
    }
}

pub fn pause(cx: &mut Context, id: Id, Pause { data, note }: &Pause) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let mut problems = Problems::default();
    problems.text("note", note.as_deref(), TEXT_CHARS);
    problems.finish()?;
    item.must_be_held_by(cx.key)?;
    let data_changed = data.is_some() && set_data(cx, &item, data.as_ref())?;
    let item = cx.change(item, |item, cx| {
        Ok(item
            .pause(cx.key, note.as_deref(), cx.now)?
            .with("data_changed", data_changed.then_some(true)))
    })?;
    cx.view(item)
}

pub fn complete(cx: &mut Context, id: Id, completion: &Complete) -> Result<ItemView> {
    let Complete {
        outcome,
        amount,
        currency,
        releaser,
        follow_ups,
    } = completion;
    let mut item = lock_for_clerk(cx, id)?;
    let mut problems = Problems::default();
    problems.text("outcome", outcome.as_deref(), LABEL_CHARS);
    problems.finish()?;
    item.must_be_completable_by(cx.key)?;
    let (amount, currency) = (
        amount.or(item.details.amount),
        currency.or(item.details.currency),
    );
    let details = Details {
        amount,
        currency,
        ..item.details.clone()
    };
    if details != item.details {
        item = cx.change(item, |item, cx| {
            item.change_by(Some(cx.key), details, cx.office)
        })?;
    }
    let mut release = release::of_completed(cx, &item)?;
    let item = cx.change(item, |item, cx| {
        item.release = release.as_ref().map(|release| release.id);
        item.complete(cx.key, outcome.as_deref(), cx.now)
    })?;
    match &mut release {
        Some(release) => {
            release::hold_back(cx, release, follow_ups)?;
            release::start_after(cx, release, &item, releaser.as_ref())?;
        }
        None if follow_ups.is_empty() => {}
        None => drop(add_all(
            cx,
            "follow_ups",
            follow_ups,
            &item.entity,
            &Change::new(Event::Created).with("follows", id),
        )?),
    }
    cx.view(item)
}

/// Another entity's item is not found, whatever the caller's role.
pub(crate) fn lock_for_clerk(cx: &mut Context, id: Id) -> Result<Item> {
    let item = cx.item(id, Lock::Wait)?;
    cx.require_worker(&[item.role()])?;
    Ok(item)
}
