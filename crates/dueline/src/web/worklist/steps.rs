//! An order or a contract: its items in the order of time, each with how long it was worked on and waited.

use axum::{extract::Path, response::Response};
use dueline_domain::{
    balancing::span_in_words,
    office::{Collection, Role},
    worklist::{Contract, link::escaped},
};
use dueline_engine::{
    Context,
    worklist::{self, ItemView, Progress, Step, Steps},
};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    item_table::{step_name, with},
    request::PageRequest,
    ui::{Ui, capitalised, empty, urgency},
};

pub fn order_link(item: &ItemView) -> Option<Markup> {
    let id = item.order.as_ref()?;
    Some(
        html! { a href={ "/orders/" (escaped(id)) "?entity=" (escaped(&item.entity)) } { bdi { (id) } } },
    )
}

pub fn contract_link(item: &ItemView) -> Option<Markup> {
    let Contract { r#type, id } = item.contract.as_ref()?;
    let address = format!(
        "/contracts/{}/{}?entity={}",
        escaped(r#type),
        escaped(id),
        escaped(&item.entity)
    );
    Some(html! { a href=(address) { bdi { (r#type) } " " bdi { (id) } } })
}

pub async fn order(Path(id): Path<String>, visit: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| {
        let worklist::OrderView { order, steps } = worklist::order(cx, &id)?;
        let subtitle = html! {
            "Order " bdi { (order.id) }
            @if let Some(customer) = &order.customer {
                " for " bdi { (ui.office.name_of(Collection::Customers, customer)) }
            }
            @if let Some(class) = &order.sla { ", class " (class) }
            @if let Some(due_at) = order.due_at { ", due " (ui.exact(due_at)) }
        };
        Ok(page(
            ui,
            &order.title,
            subtitle,
            &ui.query.with("order", Some(&id)),
            &steps,
        ))
    };
    visit.show(page).await
}

pub async fn contract(Path(contract): Path<Contract>, visit: PageRequest) -> Response {
    let page = move |cx: &mut Context, ui: &Ui| {
        let new = ui
            .query
            .with("contract.type", Some(&contract.r#type))
            .with("contract.id", Some(&contract.id));
        let subtitle = html! { "Contract of the type " bdi { (contract.r#type) } };
        Ok(page(
            ui,
            &contract.id,
            subtitle,
            &new,
            &worklist::contract(cx, &contract)?,
        ))
    };
    visit.show(page).await
}

/// `new` is what a new item for it starts with.
fn page(ui: &Ui, title: &str, subtitle: Markup, new: &Form, whole: &Steps) -> Markup {
    let figures = [
        (
            "State",
            if whole.state == Progress::Finished {
                "Finished"
            } else {
                "Open"
            }
            .to_owned(),
        ),
        ("Worked", span_in_words(whole.worked_seconds)),
        (
            "Waited in office hours",
            span_in_words(whole.office_waiting_seconds),
        ),
        ("Waited in all", span_in_words(whole.waiting_seconds)),
    ];
    let scale = whole
        .steps
        .iter()
        .map(|step| step.item.worked_seconds + step.office_waiting_seconds)
        .max()
        .unwrap_or(0);
    let content = html! {
        div.heading {
            div { h1 dir="auto" { (title) } p.subtitle { (subtitle) } }
            @if ui.is(&[Role::Clerk, Role::Lead]) {
                a.button href=(new.at("/new")) data-key="a" { "New item " kbd { "a" } }
            }
        }
        div #steps data-live {
            dl.figures { @for (label, figure) in figures { div { dt { (label) } dd { (figure) } } } }
            @if whole.steps.is_empty() {
                (empty("It has no items yet.", "An item joins it by naming it as its order."))
            } @else {
                table.items {
                    thead { tr {
                        th { "Opens" } th { "Step" } th { "State" } th.with { "With" }
                        th.number { "Waited" } th.number { "Worked" } th.wide { "In office hours" }
                    } }
                    tbody { @for step in &whole.steps { (row(ui, step, scale.max(60))) } }
                }
            }
            @if whole.truncated { p.muted { "Only 1,000 unfinished and the latest 1,000 finished items are shown." } }
        }
    };
    ui.page(title, content)
}

fn row(
    ui: &Ui,
    Step {
        item,
        opened_at,
        office_waiting_seconds: waited,
        ..
    }: &Step,
    scale: i64,
) -> Markup {
    let share = |seconds: i64| format!("{:.1}%", 100.0 * seconds as f64 / scale as f64);
    html! {
        tr {
            td { (ui.exact(*opened_at)) }
            td.title {
                a #{ "item-" (item.id) } href={ "/items/" (item.id) } data-row dir="auto" { (item.title) }
                " " span.tag { (step_name(ui, item)) }
                @if let Some(action) = &item.action { " " span.muted { (ui.office.name_of(Collection::Actions, action)) } }
            }
            td {
                @match (item.finished_at, &item.outcome) {
                    (Some(_), Some(outcome)) => bdi { (capitalised(outcome)) },
                    (None, _) if *opened_at <= ui.now => (urgency(item.urgency)),
                    _ => (capitalised(item.state.into())),
                }
            }
            td.with { (with(ui, item)) }
            td.number { (span_in_words(*waited)) }
            td.number { (span_in_words(item.worked_seconds)) }
            td.wide {
                svg width="160" height="10" aria-hidden="true" {
                    rect.track width=(share(*waited)) height="10" {}
                    rect.load x=(share(*waited)) width=(share(item.worked_seconds)) height="10" {}
                }
            }
        }
    }
}
