use dueline_domain::{
    Entries, Id, Key, Refusal,
    office::{Office, Role},
    worklist::{Change, Data, Event, Item, NewItem, kinds},
};
use dueline_store::worklist::{data, items};
use jiff::Timestamp;

use super::{ItemView, Orders};
use crate::{Context, Result, ledger::subject_taken};

/// A new item that has passed every check that needs no database.
pub(crate) struct Draft<'a> {
    pub item: Item,
    pub data: Option<&'a Data>,
}

impl<'a> Draft<'a> {
    pub fn new(
        id: Id,
        new: &'a NewItem,
        orders: &Orders,
        office: &Office,
        now: Timestamp,
    ) -> Result<Self, Refusal> {
        let details = orders.details(new, now);
        details.check(office)?;
        details.check_is_free()?;
        new.data.as_ref().map(Data::check).transpose()?;
        let mut item = Item::new(id, orders.entity.clone(), details, office, now)?;
        if let Some(assignee) = &new.assignee {
            item.name_assignee("assignee", assignee, office)?;
            item.recompute(office, now);
        }
        Ok(Self {
            item,
            data: new.data.as_ref(),
        })
    }
}

/// Answers the positions of the drafts that were left out, because their subject is taken.
pub(crate) fn store_drafts(
    cx: &mut Context,
    drafts: &[Draft],
    change: &Change,
) -> Result<Vec<usize>> {
    let left_out = cx.add(
        &drafts.iter().map(|draft| &draft.item).collect::<Vec<_>>(),
        change,
    )?;
    let added = drafts
        .iter()
        .filter(|draft| !left_out.contains(&draft.item.id));
    data::put(
        &mut cx.tx,
        added.filter_map(|draft| Some((draft.item.id, draft.data?))),
    )?;
    Ok((0..drafts.len())
        .filter(|index| left_out.contains(&drafts[*index].item.id))
        .collect())
}

pub fn create(cx: &mut Context, new: &NewItem) -> Result<ItemView> {
    may_create(cx, new)?;
    let created = cx.once(|cx| Ok(vec![add_one(cx, new)?]))?;
    super::get(cx, created[0])
}

/// All or nothing.
pub fn create_all(cx: &mut Context, new: &Entries<NewItem>) -> Result<Vec<Id>> {
    cx.require(&[Role::Service])?;
    cx.once(|cx| add_all(cx, "items", new, cx.entity, &Change::new(Event::Created)))
}

/// People register work and keep the diary. All else comes from the host.
fn may_create(cx: &Context, new: &NewItem) -> Result<(), Refusal> {
    let by_people = kinds::BY_HAND.contains(&new.kind) && cx.is(&[Role::Clerk, Role::Lead]);
    if by_people {
        Ok(())
    } else {
        cx.require(&[Role::Service])
    }
}

pub(super) fn add_one(cx: &mut Context, new: &NewItem) -> Result<Id> {
    let id = items::draw_ids(&mut cx.tx, 1)?[0];
    let mut draft = Draft::new(
        id,
        new,
        &cx.orders(cx.entity, [new.order.as_deref()])?,
        cx.office,
        cx.now,
    )?;
    draft.item.depth = cx.depth;
    let left_out = store_drafts(cx, &[draft], &Change::new(Event::Created))?;
    if left_out.is_empty() {
        Ok(id)
    } else {
        Err(subject_taken().into())
    }
}

/// A refusal names each bad entry as a member of `list`.
pub(super) fn add_all(
    cx: &mut Context,
    list: &str,
    new: &Entries<NewItem>,
    entity: &Key,
    change: &Change,
) -> Result<Vec<Id>> {
    let ids = items::draw_ids(&mut cx.tx, new.len())?;
    let orders = cx.orders(entity, new.readable().map(|new| new.order.as_deref()))?;
    let drafts = new.try_map(list, |index, new| {
        Draft::new(ids[index], new, &orders, cx.office, cx.now)
    })?;
    let left_out = store_drafts(cx, &drafts, change)?;
    Refusal::of_entries(
        list,
        left_out
            .into_iter()
            .map(|index| (index, subject_taken()))
            .collect(),
    )?;
    Ok(ids)
}
