//! Keeps a form from acting on an item that changed after its page was rendered.
//!
//! Each form carries the version that it showed. If the item has changed since, the form is
//! refused, and the page comes back with what was typed and a list of what changed. A lead's list
//! does the same for each of its rows.

use dueline_domain::{ErrorKind, Id, Problem, Refusal, worklist::HistoryEvent};
use dueline_engine::{
    Context, Error, Result,
    worklist::{self, HistoryEntry, ItemView},
};
use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    form::{Form, kept_field},
    history,
    ui::Ui,
};

/// Returns the hidden fields by which a form says which version of an item it showed, and when.
pub fn version_fields(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        (kept_field("version", item.version))
        (kept_field("drawn_at", ui.now))
    }
}

/// Refuses a form whose item is no longer at the version that it showed.
pub fn check(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    let version = form.get("version")?;
    worklist::expect_version(cx, id, version).map_err(in_plain_words)
}

/// Rewords the API's refusal of an outdated version for a person. Any other error is returned as
/// it is.
pub fn in_plain_words(error: Error) -> Error {
    match error {
        Error::Refused(refusal) if refusal.ground == ErrorKind::Outdated => {
            let message = "the item changed after you opened this page, so nothing was done. \
                           Check it, and try again";
            outdated(message).into()
        }
        other => other,
    }
}

/// Lists what happened to an item while a form was open, if that form was refused as outdated.
pub fn changes(ui: &Ui, entries: &[HistoryEntry]) -> Markup {
    let Some(drawn_at) = outdated_form_drawn_at(ui) else {
        return html! {};
    };

    let changes = entries
        .iter()
        .filter(|entry| entry.at >= drawn_at && explains_outdated_form(entry));
    html! {
        section.card.warning #changes {
            h2 { "What changed" }
            (history::list(ui, changes))
        }
    }
}

fn outdated_form_drawn_at(ui: &Ui) -> Option<Timestamp> {
    let refusal = ui.refusal.as_ref()?;
    if refusal.ground != ErrorKind::Outdated {
        return None;
    }
    ui.form.get("drawn_at").unwrap_or(None)
}

/// Returns whether a history entry belongs under "What changed". A claim, for one, doesn't.
fn explains_outdated_form(entry: &HistoryEntry) -> bool {
    match entry.typed() {
        Some(HistoryEvent::Changed(_) | HistoryEvent::Assigned { .. }) => true,
        Some(
            HistoryEvent::Waiting { .. }
            | HistoryEvent::Resumed { .. }
            | HistoryEvent::DeadlineMoved { .. },
        ) => true,
        Some(
            HistoryEvent::Attached { .. }
            | HistoryEvent::AttachmentWithdrawn { .. }
            | HistoryEvent::MailReceived { .. },
        ) => true,
        // The item took on new details from the customer's order that it belongs to.
        Some(HistoryEvent::OrderChanged { .. }) => true,
        // An exchange rate arrived, and decided which signatures the item needs.
        Some(HistoryEvent::RateArrived { .. }) => true,
        // Pausing an item can replace the data that the host keeps on it.
        Some(other) => other.replaced_host_data(),
        None => false,
    }
}

/// Returns the hidden field by which a row of a lead's list says what it showed.
pub fn row_mark(item: &ItemView) -> Markup {
    mark(&row_field(item.id), &row_fingerprint(item))
}

/// Returns a hidden field that says what a live part of the page showed. A refresh updates it only
/// until the person ticks its row or types into its form.
fn mark(name: &str, shown: &str) -> Markup {
    html! {
        input type="hidden" name=(name) value=(shown) data-shown;
    }
}

/// Returns the hidden field by which a form says in what state it showed its record.
pub fn state_mark(state: &str) -> Markup {
    mark("shown", state)
}

/// Refuses a form whose [`state_mark`] differs from the present `state` of the `record`.
pub fn check_state(form: &Form, record: &str, state: &str) -> Result<(), Refusal> {
    if form.text("shown").is_some_and(|shown| shown != state) {
        return Err(outdated(&format!(
            "the {record} has changed, so nothing was done. Check it, and try again"
        )));
    }
    Ok(())
}

/// Locks the selected items, and refuses the form if any of them differs from its row. Each problem
/// is named by its item's id.
pub fn check_rows(cx: &mut Context, ids: &[Id], form: &Form) -> Result<()> {
    let mut problems = Vec::new();
    for item in worklist::lock_all(cx, ids)? {
        let shown = form.text(&row_field(item.id));
        if shown.is_some_and(|shown| shown != row_fingerprint(&item)) {
            let message = "this item has changed, and is now as shown here";
            problems.push(Problem::new(item.id.to_string(), message));
        }
    }
    if problems.is_empty() {
        return Ok(());
    }

    let mut refusal = outdated(
        "nothing was done, because the marked items changed after the list was drawn. \
         Check them, and try again",
    );
    refusal.problems = problems;
    Err(refusal.into())
}

fn row_field(item: Id) -> String {
    format!("shown-{item}")
}

/// Sums up what a lead must not overwrite unseen: the content, the holder, and an assignment that a
/// person made. The balancer's own moves don't count.
fn row_fingerprint(item: &ItemView) -> String {
    let holder = item.holder.as_deref().unwrap_or_default();
    let assignee = match item.assignee.as_deref() {
        Some(assignee) if item.assignment.is_by_hand() => assignee,
        _ => "",
    };
    format!("{}/{holder}/{assignee}", item.version)
}

fn outdated(message: &str) -> Refusal {
    Refusal::new(ErrorKind::Outdated, "outdated", message)
}
