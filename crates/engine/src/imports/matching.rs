//! Finds out whether a row is new, or stands for an item that is there. The preview and the import
//! both go by this, so they agree.

use std::collections::HashMap;

use dueline_domain::{
    Id, Key, Refusal,
    limits::PAGE_ROWS,
    worklist::{Assign, Change, Data, Details, Event, FieldChanges, HistoryEvent, Item, NewItem},
};
use dueline_store::{
    history,
    imports::ImportTerms,
    worklist::{data, items::Lock, matching},
};

use super::item_rows::ItemRow;
use crate::{Context, Result, worklist::set_data};

pub(super) enum RowMatch {
    New,
    /// Its item has all that the row says, or is finished.
    Known,
    /// The row differs only in naming a person from whom the item has been moved since.
    MovedSince,
    Changed(Box<Correction>),
    Refused(Refusal),
}

/// What a row changes about its item.
pub(super) struct Correction {
    item: Item,
    details: Details,
    data: Option<Data>,
    assignee: Option<Key>,
}

/// An import's rows are matched in its entity, and in the name of its sender.
pub(super) struct Matcher<'a> {
    pub entity: &'a Key,
    pub sender: &'a Key,
    pub terms: ImportTerms,
}

impl Matcher<'_> {
    /// Returns the match of each row. Unless the import matches references, all are new.
    pub fn match_rows(
        &self,
        cx: &mut Context,
        rows: &[ItemRow],
        lock: Lock,
    ) -> Result<Vec<RowMatch>> {
        if !self.terms.matches_references {
            return Ok(rows.iter().map(|_| RowMatch::New).collect());
        }

        let references: Vec<_> = rows
            .iter()
            .filter_map(|(_, row)| row.reference.as_deref())
            .collect();
        let known = matching::known_references(&mut cx.tx, cx.org, self.entity, &references)?;
        let known_references: Vec<_> = known.iter().map(String::as_str).collect();

        let mut unfinished = HashMap::<_, Vec<Item>>::new();
        for item in matching::unfinished_with_references(
            &mut cx.tx,
            cx.org,
            self.entity,
            &known_references,
            lock,
        )? {
            unfinished
                .entry(item.details.reference.clone())
                .or_default()
                .push(item);
        }

        let mut matches = Vec::with_capacity(rows.len());
        for (_, row) in rows {
            let mut items = unfinished.remove(&row.reference).unwrap_or_default();
            let is_known = row
                .reference
                .as_ref()
                .is_some_and(|text| known.contains(text));
            matches.push(match items.pop() {
                Some(item) if items.is_empty() => self.compare(cx, item, row)?,
                Some(_) => RowMatch::Refused(Refusal::invalid(
                    "reference",
                    "several unfinished items have it",
                )),
                None if is_known => RowMatch::Known,
                None => RowMatch::New,
            });
        }
        Ok(matches)
    }

    fn compare(&self, cx: &mut Context, item: Item, row: &NewItem) -> Result<RowMatch> {
        let mut details = item.details_corrected_by(row);
        if let Err(refusal) = details.accept_fields(&item.details.fields, cx.office) {
            return Ok(RowMatch::Refused(refusal));
        }
        let is_reassigned = row.assignee != item.assignee && !item.is_later_step();
        let was_moved = is_reassigned && was_named_before(cx, &item, row)?;
        let correction = Correction {
            details,
            data: new_data(cx, &item, row)?,
            assignee: row.assignee.clone().filter(|_| is_reassigned && !was_moved),
            item,
        };
        if correction.is_empty() {
            return Ok(if was_moved {
                RowMatch::MovedSince
            } else {
                RowMatch::Known
            });
        }

        if self.terms.is_by_lead && correction.item.details.subject.is_some() {
            let cause = "its item has a subject in the host application, which alone may change it";
            return Ok(RowMatch::Refused(Refusal::invalid("reference", cause)));
        }
        // It is tried on a copy, so that nothing is stored of a correction that is refused.
        match correction.try_on(&mut correction.item.clone(), self.sender, cx) {
            Ok(()) => Ok(RowMatch::Changed(Box::new(correction))),
            Err(refusal) => Ok(RowMatch::Refused(refusal)),
        }
    }
}

/// Returns whether the item has been given to the row's person before. The file is then out of date,
/// and must not undo what a lead or a clerk has done since.
fn was_named_before(cx: &mut Context, item: &Item, row: &NewItem) -> Result<bool> {
    let Some(person) = &row.assignee else {
        return Ok(false);
    };
    let entries = history::of_item(&mut cx.tx, item.id, Id::BEFORE_FIRST, PAGE_ROWS)?;
    Ok(entries.iter().any(|entry| {
        matches!(entry.change.event, Event::Created | Event::Assigned)
            && entry
                .change
                .detail
                .get("assignee")
                .is_some_and(|named| named == person.as_str())
    }))
}

/// Returns the item's data with the row's laid over it, unless that changes nothing.
fn new_data(cx: &mut Context, item: &Item, row: &NewItem) -> Result<Option<Data>> {
    let Some(given) = &row.data else {
        return Ok(None);
    };
    let stored = data::get(&mut cx.tx, item.id)?;
    let merged = stored.as_ref().and_then(|stored| stored.merged_with(given));
    let new = merged.unwrap_or_else(|| given.clone());
    Ok(Some(new).filter(|new| stored.as_ref() != Some(new)))
}

impl Correction {
    fn is_empty(&self) -> bool {
        !self.changes_content() && self.assignee.is_none()
    }

    /// Returns the names of what it changes, such as `title` and `due at`.
    pub fn changed_fields(&self) -> Vec<String> {
        let details = FieldChanges::between(&self.item.details, &self.details);
        let fields = details.after.into_iter().flatten();
        let mut names: Vec<_> = fields.map(|(name, _)| name.replace('_', " ")).collect();
        if self.data.is_some() {
            names.push("kept columns".to_owned());
        }
        if self.assignee.is_some() {
            names.push("person".to_owned());
        }
        names
    }

    fn changes_content(&self) -> bool {
        self.details != self.item.details || self.data.is_some()
    }

    fn try_on(&self, item: &mut Item, sender: &Key, cx: &Context) -> Result<(), Refusal> {
        if let Some(data) = &self.data {
            data.check()?;
            item.must_allow_new_data()?;
        }

        // The ledger recomputes an item before each change, so this does too.
        item.recompute(cx.office, cx.now);
        self.change_content(item, sender, cx)?;
        item.recompute(cx.office, cx.now);
        self.assign(item, cx)?;
        Ok(())
    }

    /// Stores the correction of a locked item.
    pub fn apply(&self, cx: &mut Context, sender: &Key) -> Result<()> {
        if let Some(data) = &self.data {
            set_data(cx, &self.item, Some(data))?;
        }
        let item = cx.change(self.item.clone(), |item, cx| {
            self.change_content(item, sender, cx)
        })?;
        cx.change(item, |item, cx| self.assign(item, cx))?;
        Ok(())
    }

    /// A lowered amount is not confirmed, so the signatures still go by the higher one.
    fn change_content(
        &self,
        item: &mut Item,
        sender: &Key,
        cx: &Context,
    ) -> Result<Option<Change>, Refusal> {
        if !self.changes_content() {
            return Ok(None);
        }
        let mut changes = item.replace_details(Some(sender), self.details.clone(), cx.office)?;
        changes.data_changed = self.data.is_some();
        Ok(Some(HistoryEvent::Changed(changes).into()))
    }

    fn assign(&self, item: &mut Item, cx: &Context) -> Result<Option<Change>, Refusal> {
        if self.assignee.is_none() {
            return Ok(None);
        }
        let request = Assign {
            assignee: self.assignee.clone(),
            ..Assign::default()
        };
        Ok(item.assign(&request, cx.office)?.into())
    }
}
