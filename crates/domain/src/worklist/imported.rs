//! What an import may do to the items that are there: correct them from a newer file, or take back
//! those that it has created.

use jiff::Timestamp;

use super::{Change, Details, Item, NewItem};
use crate::{Id, Key, Refusal};

impl Item {
    /// The outcome of an item whose import was undone. A later import doesn't count it as known.
    pub const IMPORT_UNDONE: &str = "import-undone";

    /// Returns the details with what a row of a file gives. What it leaves out stays, and so do the
    /// item's kind, subject and order.
    pub fn details_corrected_by(&self, row: &NewItem) -> Details {
        let mut details = self.details.clone();
        if !row.title.is_empty() {
            details.title.clone_from(&row.title);
        }
        replace_if_given(&mut details.description, &row.description);
        replace_if_given(&mut details.contract, &row.contract);
        replace_if_given(&mut details.customer, &row.customer);
        replace_if_given(&mut details.message, &row.message);
        replace_if_given(&mut details.amount, &row.amount);
        replace_if_given(&mut details.currency, &row.currency);

        // An export has the terms that apply. Those that equal the item's are not given anew.
        let in_seconds = |at: Option<Timestamp>| at.map(Timestamp::as_second);
        if row.sla.as_ref() != Some(&self.terms.sla) {
            replace_if_given(&mut details.sla, &row.sla);
        }
        if in_seconds(row.due_at) != in_seconds(self.terms.due_at) {
            replace_if_given(&mut details.due_at, &row.due_at);
        }

        // A row describes the first step of a case.
        if self.is_later_step() {
            return details;
        }
        if in_seconds(row.received_at) != in_seconds(Some(details.received_at)) {
            details.received_at = row.received_at.unwrap_or(details.received_at);
        }
        replace_if_given(&mut details.action, &row.action);
        replace_if_given(&mut details.team, &row.team);
        if row.takes != Some(self.terms.takes) {
            replace_if_given(&mut details.takes, &row.takes);
        }
        replace_if_given(&mut details.not_before, &row.not_before);
        details
            .fields
            .extend(row.fields.clone().unwrap_or_default());
        details
    }

    /// Returns whether anyone has taken the item, changed it or completed it. Dealing doesn't count.
    pub fn has_been_worked_on(&self) -> bool {
        self.revision > 1 || self.worked_seconds > 0 || self.hold.is_some() || self.paused
    }

    /// Cancels the item, because the import that created it is undone.
    pub fn undo_import(&mut self, import: Id, by: &Key, now: Timestamp) -> Result<Change, Refusal> {
        let reason = format!("Import {import} was undone");
        let change = self.cancel(Some(by), Some(&reason), now)?;
        if let Some(finish) = &mut self.finish {
            finish.outcome = Some(Self::IMPORT_UNDONE.to_owned());
        }
        Ok(change)
    }
}

fn replace_if_given<T: Clone>(value: &mut Option<T>, given: &Option<T>) {
    if given.is_some() {
        value.clone_from(given);
    }
}
