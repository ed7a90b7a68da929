//! Keeps a form from acting on an item that changed after the page was drawn.
//!
//! Each form carries the version that it showed. If the item has moved on, the form is refused, and the page comes
//! back with what was typed and a list of what changed.

use dueline_domain::{ErrorKind, Id, Problem, Refusal, worklist::Event};
use dueline_engine::{
    Context, Error, Result,
    worklist::{self, HistoryEntry, ItemView},
};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::web::common::{form::Form, history, ui::Ui};

/// Returns the hidden fields by which a form says what it showed of one item.
pub fn marks(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        input type="hidden" name="version" value=(item.version);
        input type="hidden" name="drawn_at" value=(ui.now);
    }
}

/// Refuses a form whose item is no longer at the version that it showed.
pub fn check(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    worklist::expect_version(cx, id, form.get("version")?).map_err(in_plain_words)
}

/// Rewords the API's refusal of an outdated version for a person. Any other error is returned as it is.
pub fn in_plain_words(error: Error) -> Error {
    match error {
        Error::Refused(refusal) if refusal.ground == ErrorKind::Outdated => {
            outdated("the item changed after you opened this page, so nothing was done. Check it, and try again").into()
        }
        other => other,
    }
}

/// Lists what happened to an item while the refused form was open.
pub fn changes(ui: &Ui, entries: &[HistoryEntry]) -> Markup {
    let is_outdated = ui
        .refusal
        .as_ref()
        .is_some_and(|refusal| refusal.ground == ErrorKind::Outdated);
    let drawn_at = ui.form.get::<Timestamp>("drawn_at").ok().flatten();
    let Some(drawn_at) = drawn_at.filter(|_| is_outdated) else {
        return html! {};
    };

    let changed_content = |entry: &&HistoryEntry| {
        matches!(
            entry.event,
            Event::Changed | Event::OrderChanged | Event::Assigned | Event::RateArrived
        ) || entry.detail.contains_key("data_changed")
    };
    let changes = entries
        .iter()
        .filter(|entry| entry.at >= drawn_at)
        .filter(changed_content);
    html! { section.card.warning #changes { h2 { "What changed" } (history::list(ui, changes)) } }
}

/// Returns the hidden field by which a row of a lead's list says what it showed.
pub fn row_mark(item: &ItemView) -> Markup {
    html! { input type="hidden" name={ "shown-" (item.id) } value=(summary(item)); }
}

/// Refuses a selection in which any item differs from its row. Each problem is named by its item's id.
pub fn check_rows(cx: &mut Context, ids: &[Id], form: &Form) -> Result<()> {
    let mut problems = Vec::new();
    for item in worklist::lock_all(cx, ids)? {
        let shown = form.text(&format!("shown-{}", item.id));
        if shown.is_some_and(|shown| shown != summary(&item)) {
            problems.push(Problem::new(
                item.id.to_string(),
                "this item has changed, and is now as shown here",
            ));
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    let message = "nothing was done, because the marked items changed after the list was drawn. Check them, and try again";
    Err(Refusal {
        problems,
        ..outdated(message)
    }
    .into())
}

/// Sums up what a lead must not overwrite unseen: the content, the holder, and where a person has put the item.
/// The balancer's own moves don't count.
fn summary(item: &ItemView) -> String {
    let holder = item.holder.as_deref().unwrap_or_default();
    let named = item
        .assignee
        .as_deref()
        .filter(|_| item.assignment.is_by_hand())
        .unwrap_or_default();
    format!("{}/{holder}/{named}", item.version)
}

fn outdated(message: &str) -> Refusal {
    Refusal::new(ErrorKind::Outdated, "outdated", message)
}
