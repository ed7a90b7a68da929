//! Every change of an item goes through here, which keeps its standing, its history and the running totals in step.

use std::collections::HashSet;

use dueline_domain::{
    Currency, Id, Key, Refusal,
    balancing::Place,
    office::Office,
    worklist::{Change, Event, Item, State},
};
use dueline_store::{
    history::{self, Record},
    worklist::items::{self, Lock},
};

use crate::{Context, Error, Result};

/// A locked item on its way from one state to the next.
pub(crate) struct Edit {
    pub old: Item,
    pub item: Item,
    pub changes: Vec<Change>,
}

impl Context<'_> {
    /// An item that the caller may see.
    pub(crate) fn item(&mut self, id: Id, lock: Lock) -> Result<Item> {
        let item = items::get(&mut self.tx, self.org, id, lock)?
            .filter(|item| self.entities.contains(&item.entity));
        Ok(item.ok_or_else(|| Refusal::not_found(format!("item {id}")))?)
    }

    /// Starts from a locked item, and first does to it what time and the settings have done since it was stored.
    pub(crate) fn edit(&self, old: Item) -> Edit {
        let mut item = old.clone();
        item.recompute(self.office, self.now);
        let opened = (old.state == State::Scheduled && item.state == State::Open)
            .then(|| Change::new(Event::Opened));
        let (before, after) = (old.terms.due_at, item.terms.due_at);
        let moved = (before != after).then(|| {
            Change::new(Event::DeadlineChanged)
                .with("before", before)
                .with("after", after)
        });
        Edit {
            old,
            item,
            changes: opened.into_iter().chain(moved).collect(),
        }
    }

    /// Does one thing to a locked item, and stores the result.
    pub(crate) fn change<C: Into<Option<Change>>>(
        &mut self,
        item: Item,
        step: impl FnOnce(&mut Item, &Self) -> Result<C, Refusal>,
    ) -> Result<Item> {
        let mut edit = self.edit(item);
        edit.changes.extend(step(&mut edit.item, self)?.into());
        edit.item.recompute(self.office, self.now);
        let data_changed = edit
            .changes
            .iter()
            .any(|change| change.detail.contains_key("data_changed"));
        if data_changed || edit.item.content_differs(&edit.old) {
            edit.item.revision += 1;
        }
        self.save(std::slice::from_mut(&mut edit))?;
        self.wakes_balancer |= edit.item.place() == Some(Place::Waiting);
        Ok(edit.item)
    }

    /// The items must have been recomputed since they were last changed.
    pub(crate) fn save(&mut self, edits: &mut [Edit]) -> Result<()> {
        for Edit { old, item, .. } in edits.iter_mut().filter(|edit| edit.old != edit.item) {
            item.version += 1;
            self.tallies.remove(old);
            self.tallies.add(item);
            self.unrated.extend(unrated(item, self.office));
            self.item_changed(Some(old), item);
            if old.standing.rank != item.standing.rank {
                self.show_change(Some(&item.entity));
            }
        }
        let changed = edits
            .iter()
            .filter(|edit| edit.old.version != edit.item.version);
        items::update(
            &mut self.tx,
            self.org,
            changed.map(|edit| (&edit.old, &edit.item)),
        )
        .map_err(|error| match error {
            Error::Duplicate => subject_taken().into(),
            other => other,
        })?;
        self.record_on(
            edits
                .iter()
                .flat_map(|edit| edit.changes.iter().map(|change| (&edit.item, change))),
        )
    }

    /// Stores new items. Answers those that were left out, because an unfinished item already has their subject.
    pub(crate) fn add(&mut self, new: &[&Item], change: &Change) -> Result<HashSet<Id>> {
        let left_out = items::insert(&mut self.tx, self.org, new)?;
        let added = || new.iter().filter(|item| !left_out.contains(&item.id));
        for item in added() {
            self.tallies.add(item);
            self.item_changed(None, item);
        }
        self.unrated
            .extend(added().filter_map(|item| unrated(item, self.office)));
        self.wakes_balancer |= added().any(|item| item.place().is_some());
        let changes: Vec<_> = added()
            .map(|item| {
                change
                    .clone()
                    .with("assignee", &item.assignee)
                    .with("team", &item.details.team)
                    .with("amount", item.details.amount)
            })
            .collect();
        self.record_on(added().copied().zip(&changes))?;
        Ok(left_out)
    }

    pub(crate) fn record_on<'i>(
        &mut self,
        changes: impl IntoIterator<Item = (&'i Item, &'i Change)>,
    ) -> Result<()> {
        self.append(
            changes
                .into_iter()
                .map(|(item, change)| Record::new(Some((&item.entity, item.id)), change))
                .collect(),
        )
    }

    /// Records what concerns an entity, and perhaps an item that isn't at hand.
    pub(crate) fn record_in(
        &mut self,
        entity: &Key,
        item: Option<Id>,
        change: &Change,
    ) -> Result<()> {
        let record = Record {
            entity: Some(entity),
            item,
            ..Record::new(None, change)
        };
        self.append(vec![record])
    }

    /// Records what concerns the organisation, not an item.
    pub(crate) fn record(&mut self, change: &Change) -> Result<()> {
        self.append(vec![Record::new(None, change)])
    }

    pub(crate) fn append(&mut self, records: Vec<Record<impl serde::Serialize>>) -> Result<()> {
        records
            .iter()
            .for_each(|record| self.show_change(record.entity));
        history::append(&mut self.tx, self.org, self.now, &self.actor, records)
    }
}

/// Returns the currency whose rate an unfinished item lacks, if there is one.
fn unrated(item: &Item, office: &Office) -> Option<Currency> {
    if item.finish.is_some() {
        return None;
    }
    let highest = item.highest_amount(office)?;
    office
        .base_amount(highest.amount, highest.currency)
        .is_none()
        .then_some(highest.currency)
}

pub(crate) fn subject_taken() -> Refusal {
    Refusal::invalid("subject", "an unfinished item already has this subject")
        .in_conflict("subject-taken")
}
