//! The ledger: the one path by which items are stored.
//!
//! A use case locks an item and calls [`Context::change`], or makes new items and calls
//! [`Context::add`]. The ledger then keeps everything that depends on the item in step: its
//! standing, its history, the tallies (the running totals that the balancer plans from), the
//! triggers, the notifications, and the open pages that show it.

use std::collections::HashSet;

use dueline_domain::{
    Id, Key, Refusal,
    balancing::Place,
    notification::NewNotification,
    worklist::{Change, HistoryEvent, Item, ItemOrigin},
};
use dueline_store::{
    history::{self, Record},
    worklist::{
        items::{self, Lock},
        unindexed,
    },
};
use serde::Serialize;

use crate::{Context, Error, Result, runtime::Wake};

/// A change of a locked item that has not been stored yet.
pub(crate) struct Edit {
    /// The item as it is stored.
    pub old: Item,
    /// The item as it is to be stored.
    pub item: Item,
    /// The events to add to its history.
    pub changes: Vec<Change>,
}

impl Edit {
    /// Returns whether what callers see as the item's content has changed, including its data.
    fn changes_content(&self) -> bool {
        self.item.content_differs(&self.old) || self.changes.iter().any(Change::replaced_host_data)
    }
}

impl Context<'_> {
    /// Returns an item of the caller's entities. Any other item is reported as not found.
    pub(crate) fn item(&mut self, id: Id, lock: Lock) -> Result<Item> {
        match items::get(&mut self.tx, self.org, id, lock)? {
            Some(item) if self.entities.contains(&item.entity) => Ok(item),
            _ => Err(Refusal::not_found(format!("item {id}")).into()),
        }
    }

    /// Starts an edit of an item, by applying what time and the settings have done to it since it
    /// was stored. The item must be locked if the edit is to be saved.
    pub(crate) fn edit(&self, old: Item) -> Edit {
        let mut item = old.clone();
        item.recompute(self.office, self.now);

        let mut changes = Vec::new();
        if old.phase().is_scheduled() && !item.phase().is_scheduled() {
            changes.push(HistoryEvent::Opened.into());
        }
        if old.terms.due_at != item.terms.due_at {
            let event = HistoryEvent::DeadlineChanged {
                before: old.terms.due_at,
                after: item.terms.due_at,
            };
            changes.push(event.into());
        }
        if let Some(resumed) = item.resume_if_due(self.office, self.now) {
            changes.push(resumed);
            item.revision += 1;
        }
        Edit { old, item, changes }
    }

    /// Applies `step` to a locked item, stores the result, and returns it. `step` returns the event
    /// to record, either as a [`Change`] or as an `Option` of one.
    pub(crate) fn change<C: Into<Option<Change>>>(
        &mut self,
        item: Item,
        step: impl FnOnce(&mut Item, &Self) -> Result<C, Refusal>,
    ) -> Result<Item> {
        let mut edit = self.edit(item);
        if let Some(change) = step(&mut edit.item, self)?.into() {
            edit.changes.push(change);
        }

        edit.item.recompute(self.office, self.now);
        if let Some(resumed) = edit.item.resume_if_due(self.office, self.now) {
            edit.changes.push(resumed);
        }
        if edit.changes_content() {
            edit.item.revision = edit.old.revision + 1;
        }
        self.save(std::slice::from_mut(&mut edit))?;

        if edit.item.place() == Some(Place::Waiting) {
            self.wakes_balancer = true;
        }
        Ok(edit.item)
    }

    /// Stores edits, and their events. Each item must have been recomputed since its last change.
    pub(crate) fn save(&mut self, edits: &mut [Edit]) -> Result<()> {
        for Edit { old, item, .. } in edits.iter_mut() {
            // A limit may have been lowered while the item was held. The review takes it back.
            if item.exceeds_assignees_limit_within_band(self.office) {
                item.standing.review_at = Some(self.now);
            }
            if old == item {
                continue;
            }
            item.version += 1;
            self.tallies.remove(old);
            self.tallies.add(item);
            self.note_missing_rate(item);
            self.item_changed(Some(old), item);
            if old.standing.rank != item.standing.rank {
                self.show_change(Some(&item.entity));
            }
        }

        let changed = edits
            .iter()
            .filter(|edit| edit.old.version != edit.item.version)
            .map(|edit| (&edit.old, &edit.item));
        match items::update(&mut self.tx, self.org, changed) {
            Ok(()) => {}
            Err(Error::Duplicate) => return Err(subject_taken().into()),
            Err(error) => return Err(error),
        }

        let mut records = Vec::new();
        for edit in edits.iter() {
            if !edit.changes.is_empty() {
                self.show_change_in(edit.old.place().as_ref());
                self.show_change_in(edit.item.place().as_ref());
            }
            for change in &edit.changes {
                records.push(record_of(&edit.item, change));
                self.notifications
                    .extend(NewNotification::of_change(&edit.old, &edit.item, change));
                if let Some(note) = change.note() {
                    items::index_note(&mut self.tx, self.org, edit.item.id, note)?;
                }
            }
        }
        self.append(records)
    }

    /// Stores new items. Returns the ids of those that were left out, because an unfinished item
    /// already has their subject.
    pub(crate) fn add(&mut self, new: &[&Item], origin: &ItemOrigin) -> Result<HashSet<Id>> {
        let left_out = if unindexed::have_too_much_text(new) {
            self.wakes.insert(Wake::Indexing);
            items::insert_unindexed(&mut self.tx, self.org, new)?
        } else {
            items::insert(&mut self.tx, self.org, new)?
        };

        let mut created = Vec::with_capacity(new.len());
        for &item in new {
            if left_out.contains(&item.id) {
                continue;
            }
            self.tallies.add(item);
            self.note_missing_rate(item);
            self.item_changed(None, item);
            self.show_change_in(item.place().as_ref());
            self.notifications
                .extend(NewNotification::of_new_item(item, self.office));
            if item.place().is_some() {
                self.wakes_balancer = true;
            }

            let event = HistoryEvent::Created {
                origin: origin.clone(),
                assignee: item.assignee.clone(),
                team: item.details.team.clone(),
                amount: item.details.amount,
                has_fields: !item.details.fields.is_empty(),
            };
            created.push((item, Change::from(event)));
        }

        let records = created.iter().map(|(item, change)| record_of(item, change));
        self.append(records.collect())?;
        Ok(left_out)
    }

    /// Remembers the currency of an unfinished item if it has no exchange rate. An alert is raised
    /// for each such currency at the end of the transaction.
    fn note_missing_rate(&mut self, item: &Item) {
        if !item.phase().is_finished()
            && let Some(highest) = item.highest_amount(self.office)
            && self
                .office
                .base_amount(highest.amount, highest.currency)
                .is_none()
        {
            self.unrated.insert(highest.currency);
        }
    }

    /// Records an event that concerns an entity, and perhaps an item that is not being changed.
    pub(crate) fn record_in(
        &mut self,
        entity: &Key,
        item: Option<Id>,
        event: &HistoryEvent,
    ) -> Result<()> {
        let change = Change::from(event.clone());
        let record = Record {
            entity: Some(entity),
            item,
            ..Record::new(None, &change)
        };
        self.append(vec![record])
    }

    /// Records an event that concerns the whole organisation.
    pub(crate) fn record(&mut self, event: &HistoryEvent) -> Result<()> {
        let change = Change::from(event.clone());
        self.append(vec![Record::new(None, &change)])
    }

    /// Adds entries to the history in the caller's name, and has the open pages refresh.
    pub(crate) fn append(&mut self, records: Vec<Record<impl Serialize>>) -> Result<()> {
        for record in &records {
            self.show_change(record.entity);
        }
        history::append(&mut self.tx, self.org, self.now, &self.actor, records)
    }
}

fn record_of<'a>(item: &'a Item, change: &'a Change) -> Record<'a, impl Serialize> {
    Record::new(Some((&item.entity, item.id)), change)
}

/// Returns the refusal of an item whose subject another unfinished item has.
pub(crate) fn subject_taken() -> Refusal {
    Refusal::invalid("subject", "an unfinished item already has this subject")
        .in_conflict("subject-taken")
}
