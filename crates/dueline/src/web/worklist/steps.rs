//! The pages of an order and of a contract. Both list their items as steps in the order of time,
//! each with how long it waited and was worked on.

use axum::{extract::Path, response::Response};
use dueline_domain::{
    balancing::span_in_words,
    office::Collection,
    worklist::{Contract, Phase, kinds},
};
use dueline_engine::{
    Context, Permission, Result,
    worklist::{self, ItemView, OrderView, Progress, Step, Steps},
};
use maud::{Markup, Render, html};

use crate::{
    chart::percent_length,
    web::common::{
        form::Form,
        item_table::{assignee, step_name},
        request::PageRequest,
        ui::{Ui, capitalised, empty, figures, urgency},
    },
};

/// The least time that the full width of a bar stands for, so that a few seconds don't look long.
const MIN_FULL_WIDTH_SECONDS: i64 = 60;

/// The part in which the page of an order differs from that of a contract.
struct Heading<'a> {
    title: &'a str,
    subtitle: Markup,
    /// The values that the form for a new item starts with.
    new_item: Form,
}

pub async fn order(Path(id): Path<String>, request: PageRequest) -> Response {
    request.show(move |cx, ui| order_page(cx, ui, &id)).await
}

pub async fn contract(Path(contract): Path<Contract>, request: PageRequest) -> Response {
    request
        .show(move |cx, ui| contract_page(cx, ui, &contract))
        .await
}

fn order_page(cx: &mut Context, ui: &Ui, id: &str) -> Result<Markup> {
    let OrderView { order, steps } = worklist::order(cx, id)?;
    let subtitle = html! {
        "Order "
        bdi { (order.id) }
        @if let Some(customer) = &order.customer {
            " for "
            bdi { (ui.office.name_of(Collection::Customers, customer)) }
        }
        @if let Some(class) = &order.sla {
            ", class " (ui.office.name_of(Collection::Slas, class))
        }
        @if let Some(due_at) = order.due_at { ", due " (ui.exact(due_at)) }
    };
    let heading = Heading {
        title: &order.title,
        subtitle,
        new_item: ui.query.with("order", Some(id)),
    };
    Ok(page(cx, ui, &heading, &steps))
}

fn contract_page(cx: &mut Context, ui: &Ui, contract: &Contract) -> Result<Markup> {
    let steps = worklist::contract(cx, contract)?;
    let subtitle = html! {
        "Contract of the type "
        bdi { (contract.r#type) }
    };
    let new_item = ui
        .query
        .with("contract.type", Some(&contract.r#type))
        .with("contract.id", Some(&contract.id));
    let heading = Heading {
        title: &contract.id,
        subtitle,
        new_item,
    };
    Ok(page(cx, ui, &heading, &steps))
}

fn page(cx: &Context, ui: &Ui, heading: &Heading, steps: &Steps) -> Markup {
    let content = html! {
        div.heading {
            div {
                h1 dir="auto" { (heading.title) }
                p.subtitle { (heading.subtitle) }
            }
            @if cx.may(Permission::EnterItems) {
                a.button href=(heading.new_item.at("/new")) data-key="a" { "New item " kbd { "a" } }
            }
        }
        div #steps data-live {
            (key_figures(steps))
            (cases_under_way(ui, &steps.steps))
            (step_table(ui, &steps.steps))
            @if steps.truncated {
                p.muted { "Only 1,000 unfinished and the latest 1,000 finished items are shown." }
            }
        }
    };
    ui.page(heading.title, content)
}

fn key_figures(steps: &Steps) -> Markup {
    let state = if steps.state == Progress::Finished {
        "Finished"
    } else {
        "Open"
    };
    let span = |seconds| span_in_words(seconds).render();
    figures([
        ("State", state.render()),
        ("Worked", span(steps.worked_seconds)),
        ("Waited in office hours", span(steps.office_waiting_seconds)),
        ("Of that, for others", span(steps.waited_for_others_seconds)),
        ("Waited in all", span(steps.waiting_seconds)),
    ])
}

/// Says of each case that has not ended at which step it stands, and what usually follows.
fn cases_under_way(ui: &Ui, steps: &[Step]) -> Markup {
    let is_step_of_case = |item: &&ItemView| item.case != item.id || !item.ahead.is_empty();
    let current_items = steps
        .iter()
        .map(|step| &step.item)
        .filter(|item| !item.phase().is_finished())
        .filter(is_step_of_case);

    html! {
        @for item in current_items {
            p.message {
                "Now at "
                a href={ "/items/" (item.id) } { strong { (current_step(ui, item)) } }
                ", with " (assignee(ui, item)) ". "
                @if item.ahead.is_empty() {
                    "No step usually follows."
                } @else {
                    "Usually next: " (steps_ahead(ui, item)) "."
                }
            }
        }
    }
}

fn current_step(ui: &Ui, item: &ItemView) -> String {
    let Some(action) = &item.action else {
        return step_name(ui, item);
    };
    let name = ui.office.name_of(Collection::Actions, action);
    if kinds::OF_RELEASES.contains(&item.kind) {
        format!("{name}: {}", step_name(ui, item))
    } else {
        name.to_owned()
    }
}

/// Lists the steps and signatures that are expected to follow an item.
pub(super) fn steps_ahead(ui: &Ui, item: &ItemView) -> String {
    let mut names = Vec::new();
    for step in &item.ahead {
        names.push(match step.level {
            Some(level) => format!("Signature at level {level}"),
            None => ui
                .office
                .name_of(Collection::Actions, &step.action)
                .to_owned(),
        });
    }
    names.join(" → ")
}

fn step_table(ui: &Ui, steps: &[Step]) -> Markup {
    if steps.is_empty() {
        return empty(
            "It has no items yet.",
            "An item joins it by naming it as its order.",
        );
    }

    // All bars have one scale, on which the longest fills its cell.
    let full_width_seconds = steps
        .iter()
        .map(|step| step.office_waiting_seconds + step.item.worked_seconds)
        .fold(MIN_FULL_WIDTH_SECONDS, i64::max);

    html! {
        table.items {
            thead {
                tr {
                    th { "Opens" }
                    th { "Step" }
                    th { "State" }
                    th.with { "With" }
                    th.number { "Waited" }
                    th.wide.number { "For others" }
                    th.number { "Worked" }
                    th.wide { "In office hours" }
                }
            }
            tbody {
                @for step in steps { (step_row(ui, step, full_width_seconds)) }
            }
        }
    }
}

fn step_row(ui: &Ui, step: &Step, full_width_seconds: i64) -> Markup {
    let item = &step.item;
    html! {
        tr {
            td { (ui.exact(step.opened_at)) }
            td.title {
                a #{ "item-" (item.id) } href={ "/items/" (item.id) } data-row dir="auto" {
                    (item.title)
                }
                " "
                span.tag { (step_name(ui, item)) }
                @if let Some(action) = &item.action {
                    " "
                    span.muted { (ui.office.name_of(Collection::Actions, action)) }
                }
            }
            td { (step_state(ui, step)) }
            td.with { (assignee(ui, item)) }
            td.number { (span_in_words(step.office_waiting_seconds)) }
            td.wide.number { (span_in_words(item.waited_for_others_seconds)) }
            td.number { (span_in_words(item.worked_seconds)) }
            td.wide { (time_bar(step, full_width_seconds)) }
        }
    }
}

/// Shows a finished step's outcome, or an open step's urgency. Without either, it names the state.
fn step_state(ui: &Ui, step: &Step) -> Markup {
    let item = &step.item;
    let particulars = match item.phase() {
        Phase::Done | Phase::Cancelled => {
            let outcome = item.outcome.as_deref();
            let outcome =
                outcome.map(|it| capitalised(ui.office.outcome_name(item.action.as_ref(), it)));
            outcome.map(|outcome| html! { bdi { (outcome) } })
        }
        Phase::Waiting => Some("Waiting".render()),
        Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Held { .. } => {
            let has_opened = step.opened_at <= ui.now;
            has_opened.then(|| urgency(item.urgency))
        }
    };
    particulars.unwrap_or_else(|| capitalised(item.state.into()).render())
}

/// Draws the office hours for which a step waited, followed by the time that it was worked on.
fn time_bar(step: &Step, full_width_seconds: i64) -> Markup {
    let waited = percent_length(step.office_waiting_seconds, full_width_seconds);
    let worked = percent_length(step.item.worked_seconds, full_width_seconds);
    html! {
        svg width="160" height="10" aria-hidden="true" {
            rect.track width=(waited) height="10" {}
            rect.load x=(waited) width=(worked) height="10" {}
        }
    }
}
