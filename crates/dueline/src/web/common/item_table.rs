//! A list of items.

use dueline_domain::{
    balancing::span_in_words,
    office::Collection,
    worklist::{Assignment, State, kinds},
};
use dueline_engine::{Page, worklist::ItemView};
use maud::{Markup, html};

use super::stale;
use super::ui::{Ui, capitalised, money, sentence, urgency};

/// With `selectable`, each row has a box named `id`, and shows why a form was refused for it.
pub fn table(ui: &Ui, page: &Page<ItemView>, selectable: bool, when_empty: Markup) -> Markup {
    html! {
        div #items data-live {
            @if page.data.is_empty() {
                div.empty { (when_empty) }
            } @else {
                table.items {
                    thead { tr {
                        @if selectable { th.box { input #all type="checkbox" aria-label="Select all" data-select-all; } }
                        th.state { "Urgency" } th { "Item" } th.wide { "Action" } th.wide.number { "Amount" }
                        th.wide.number { "Takes" } th.due { "Due" } th.with { "With" }
                    } }
                    tbody { @for item in &page.data { (row(ui, item, selectable)) } }
                }
            }
            (pager(ui, page.next.as_deref()))
        }
    }
}

pub fn pager(ui: &Ui, next: Option<&str>) -> Markup {
    let page = |after: Option<&str>| {
        ui.query
            .with("notice", None::<&str>)
            .with("after", after)
            .at(ui.uri.path())
    };
    html! {
        p.pager {
            @if ui.query.text("after").is_some() { a href=(page(None)) { "First page" } }
            @if next.is_some() { a rel="next" href=(page(next)) { "Next page" } }
        }
    }
}

fn row(ui: &Ui, item: &ItemView, selectable: bool) -> Markup {
    let id = item.id.to_string();
    let problem = ui
        .refusal
        .iter()
        .flat_map(|refusal| &refusal.problems)
        .find(|problem| problem.field == id);
    html! {
        tr #{ "row-" (id) } {
            @if selectable {
                td.box {
                    input #{ "select-" (id) } type="checkbox" name="id" value=(id) aria-label={ "Select " (item.title) }
                        checked[ui.form.all("id").any(|selected| selected == id)];
                    (stale::row_mark(item))
                }
            }
            td.state { (urgency(item.urgency)) }
            td.title {
                a #{ "item-" (id) } href={ "/items/" (id) } data-row dir="auto" { (item.title) }
                @if let Some(reference) = &item.reference { " " bdi.muted { (reference) } }
                (tags(ui, item))
                @if let Some(problem) = problem { small.problem { (sentence(&problem.message)) } }
            }
            td.wide.action { @if let Some(action) = &item.action { (ui.office.name_of(Collection::Actions, action)) } }
            td.wide.number { (money(item.amount, item.currency)) }
            td.wide.number { (span_in_words(item.takes.seconds())) }
            td.due { @if let Some(due_at) = item.due_at { (ui.relative(due_at)) } }
            td.with { (with(ui, item)) }
        }
    }
}

/// What sets an item apart from an ordinary open one.
pub fn tags(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        @if kinds::OF_RELEASES.contains(&item.kind) { " " span.tag.strong { (step_name(ui, item)) } }
        @if item.holder.is_some() { " " span.tag.strong { "In hand" } }
        @if item.paused { " " span.tag { "Paused" } }
        @if item.assignment == Assignment::Urgent { " " span.tag.strong { "Pinned" } }
        @if item.finished_at.is_some() || item.state == State::Scheduled {
            " " span.tag { (capitalised(item.state.into())) }
        }
        @if ui.entities.len() > 1 { " " span.tag { (ui.office.name_of(Collection::Entities, &item.entity)) } }
    }
}

/// An item's kind, with the level of a signature.
pub fn step_name(ui: &Ui, item: &ItemView) -> String {
    let level = item
        .level
        .map(|level| format!(" {level}"))
        .unwrap_or_default();
    capitalised(
        &ui.office
            .name_of(Collection::Kinds, &item.kind)
            .replace('-', " "),
    ) + &level
}

pub fn with(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        @match (item.finished_by.as_ref().or(item.assignee.as_ref()), &item.assigned_team) {
            (Some(user), _) if user == ui.key => "You",
            (Some(user), _) => (ui.person(user)),
            (None, Some(team)) => (ui.office.name_of(Collection::Teams, team)),
            (None, None) => span.muted { "Nobody" },
        }
    }
}
