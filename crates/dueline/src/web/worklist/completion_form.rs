//! The form with which the holder of an item fills in its fields and completes it.

use dueline_domain::{
    Id, Key, Refusal,
    case::Outcome,
    office::{Action, Collection},
};
use dueline_engine::{
    Context, Result,
    release::possible_releasers,
    worklist::{self, Complete, ItemView},
};
use maud::{Markup, html};

use super::{amount_form, case_fields, release::highest_amount_message};
use crate::web::common::{amount, form::Form, layout::with_amount, stale, ui::Ui};

const ACTIONS: &[&str] = &["complete", "complete-next"];

pub fn form(cx: &Context, ui: &Ui, item: &ItemView) -> Markup {
    let releasers = ui.named(Collection::Users, possible_releasers(cx, item));
    let has_releasers = !releasers.is_empty();
    let action = ui.office.action(item.action.as_ref());
    let with_outcomes = action.filter(|action| !action.outcomes.is_empty());
    let has_fields = action.is_some_and(|action| !action.fields.is_empty());

    if ui.was_sent_by(ACTIONS) {
        ui.has_sent_form.set(true);
    }

    // A case may need its amount only at a later step.
    let asks_for_amount = item.amount.is_some()
        || has_releasers
        || item.ahead.iter().any(|step| step.level.is_some());

    let form = html! {
        (stale::version_fields(ui, item))
        (highest_amount_message(ui, item))
        (case_fields::of_item(ui, item, ACTIONS))
        @if asks_for_amount {
            (amount_form::fields(ui, item, "Final amount, if it differs", ACTIONS))
        }
        @if with_outcomes.is_none() || has_releasers {
            div.fields {
                @if with_outcomes.is_none() {
                    (ui.field_of(ACTIONS, "outcome", "Outcome (optional)").shortcut("c").input())
                }
                @if has_releasers {
                    (ui.field("releaser", "First signature by")
                        .select(Some("Anyone who may"), releasers))
                }
            }
        }
        @if let Some(action) = with_outcomes {
            (outcome_buttons(ui, action, has_fields))
        } @else {
            div.buttons {
                button.primary name="do" value="complete" { "Complete" }
                button name="do" value="complete-next" data-leads-on { "Complete and take next" }
                @if has_fields { (save_button()) }
            }
        }
        // The buttons of outcomes and of saving send no `do`, so this supplies it.
        input type="hidden" name="do" value="complete";
    };
    ui.post("stack", form)
}

fn outcome_buttons(ui: &Ui, action: &Action, has_fields: bool) -> Markup {
    html! {
        (stale::state_mark(&effects_of_outcomes(action)))
        // Enter presses a form's first button, and must not choose an outcome.
        div hidden { (save_button()) }
        div.buttons role="group" aria-label="Complete it with an outcome" {
            @for (key, outcome) in &action.outcomes { (outcome_button(ui, action, key, outcome)) }
        }
        div.buttons {
            (ui.field("take_next", "Then take my next item").checkbox(ui.form.raw("take_next").is_some()))
            span.gap {}
            @if has_fields { (save_button()) }
        }
    }
}

/// Sums up what an action's outcomes do, so that a button never does other than it said.
fn effects_of_outcomes(action: &Action) -> String {
    let mut effects = Vec::new();
    for (key, outcome) in &action.outcomes {
        let next = outcome.next.as_deref().unwrap_or_default();
        effects.push(format!("{key}/{next}/{}", outcome.no_signature));
    }
    effects.join(" ")
}

fn outcome_button(ui: &Ui, action: &Action, key: &Key, outcome: &Outcome) -> Markup {
    let name = outcome.name.as_deref().unwrap_or(key);
    let ends_case_early = outcome.next.is_none() && action.usual_outcome() != Some(outcome);
    let question =
        ends_case_early.then(|| format!("End this case as “{name}”? This can't be undone."));

    html! {
        button.outcome name="outcome" value=(key) data-leads-on data-confirm=[question] {
            strong { bdi { (name) } }
            small.muted {
                @if let Some(next) = &outcome.next {
                    "Then: " (ui.office.name_of(Collection::Actions, next))
                } @else if outcome.no_signature {
                    "Ends it unsigned"
                } @else {
                    "The last step"
                }
            }
        }
    }
}

fn save_button() -> Markup {
    html! { button.quiet name="save" value="fields" { "Save the fields" } }
}

/// Does what the form asks, and returns the address to go on to.
pub fn handle(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    if form.text("save").is_some() {
        return save(cx, id, form);
    }

    check_outcomes_are_as_shown(cx, id, form)?;
    let completed = complete(cx, id, form)?;

    let mut path = "/work".to_owned();
    let mut usual_notice = "completed";
    if form.text("do") == Some("complete-next") || form.raw("take_next").is_some() {
        match worklist::next(cx)? {
            Some(next) => path = format!("/items/{}", next.id),
            None => usual_notice = "completed-all",
        }
    }
    Ok(format!(
        "{path}?notice={}",
        notice(cx, &completed, usual_notice)
    ))
}

/// Refuses a form whose buttons no longer do what they said. A form without outcomes has no mark,
/// so its item needn't be read.
fn check_outcomes_are_as_shown(cx: &mut Context, id: Id, form: &Form) -> Result<()> {
    if form.text("shown").is_none() {
        return Ok(());
    }
    let item = worklist::get(cx, id)?;
    if let Some(action) = cx.office.action(item.action.as_ref()) {
        stale::check_state(form, "action", &effects_of_outcomes(action))?;
    }
    Ok(())
}

fn save(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    if form.text("amount").is_some() {
        let message = "is saved only when you complete the item. Do that, or clear it";
        return Err(Refusal::invalid("amount", message).into());
    }
    case_fields::save(cx, id, form)?;
    Ok(format!("/items/{id}?notice=fields-saved"))
}

fn complete(cx: &mut Context, id: Id, form: &Form) -> Result<ItemView> {
    let completion = Complete {
        outcome: form.get("outcome")?,
        amount: amount::from_form(form)?,
        currency: form.get("currency")?,
        fields: Some(case_fields::changed_in(form)),
        releaser: form.get("releaser")?,
        ..Complete::default()
    };
    worklist::complete(cx, id, &completion)
}

/// Returns the notice for a completed item. It is `usual`, unless a signature or a step follows.
fn notice(cx: &Context, completed: &ItemView, usual: &str) -> String {
    let outcome = cx
        .office
        .outcome(completed.action.as_ref(), completed.outcome.as_deref());
    let has_next_step = matches!(outcome, Ok(Some(Outcome { next: Some(_), .. })));

    let notice = match completed.loaded_release() {
        Some(release) if release.item.is_some() => "to-sign",
        _ if has_next_step => "next-step",
        _ => usual,
    };
    with_amount(notice, completed)
}
