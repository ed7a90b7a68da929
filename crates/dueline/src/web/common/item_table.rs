//! The table in which pages list items, and the links to the other pages of any list.

use dueline_domain::{
    balancing::span_in_words,
    office::Collection,
    worklist::{State, kinds},
};
use dueline_engine::{Page, worklist::ItemView};
use maud::{Markup, html};

use super::{
    stale,
    ui::{Ui, capitalised, money, sentence, urgency},
};

/// Renders a page of items. With `selectable`, each row has a checkbox named `id`. A row also shows
/// why a form was refused for its item.
pub fn table(ui: &Ui, page: &Page<ItemView>, selectable: bool, when_empty: Markup) -> Markup {
    html! {
        div #items data-live {
            @if page.data.is_empty() {
                div.empty { (when_empty) }
            } @else {
                table.items {
                    thead { (header_row(selectable)) }
                    tbody {
                        @for item in &page.data { (row(ui, item, selectable)) }
                    }
                }
            }
            (pager(ui, page.next.as_deref()))
        }
    }
}

/// Renders the links to a list's first page, and to the page at the cursor `next`.
pub fn pager(ui: &Ui, next: Option<&str>) -> Markup {
    let query = ui.query.without("notice");
    let address = |cursor: Option<&str>| query.with("after", cursor).at(ui.uri.path());
    html! {
        p.pager {
            @if query.text("after").is_some() { a href=(address(None)) { "First page" } }
            @if next.is_some() { a rel="next" href=(address(next)) { "Next page" } }
        }
    }
}

fn header_row(selectable: bool) -> Markup {
    html! {
        tr {
            @if selectable {
                th.box { input #all type="checkbox" aria-label="Select all" data-select-all; }
            }
            th.state { "Urgency" }
            th { "Item" }
            th.wide { "Action" }
            th.wide.number { "Amount" }
            th.wide.number { "Takes" }
            th.due { "Due" }
            th.with { "With" }
        }
    }
}

fn row(ui: &Ui, item: &ItemView, selectable: bool) -> Markup {
    html! {
        tr #{ "row-" (item.id) } {
            @if selectable { (checkbox_cell(ui, item)) }
            td.state { (urgency(item.urgency)) }
            (title_cell(ui, item))
            td.wide.action {
                @if let Some(action) = &item.action {
                    (ui.office.name_of(Collection::Actions, action))
                }
            }
            td.wide.number { (money(item.amount, item.currency)) }
            td.wide.number { (span_in_words(item.takes.seconds())) }
            td.due {
                @if has_stopped_clock(item) {
                    span.muted { "Clock stopped" }
                } @else if let Some(due_at) = item.due_at {
                    (ui.relative(due_at))
                }
            }
            td.with { (assignee(ui, item)) }
        }
    }
}

/// Returns whether an item's deadline is about to move, and so says nothing yet.
pub fn has_stopped_clock(item: &ItemView) -> bool {
    item.waiting
        .as_ref()
        .is_some_and(|waiting| waiting.stops_clock)
}

/// Renders a row's checkbox, which stays ticked if the form was refused.
fn checkbox_cell(ui: &Ui, item: &ItemView) -> Markup {
    let id = item.id.to_string();
    let was_ticked = ui.form.all("id").any(|ticked| ticked == id);
    html! {
        td.box {
            input #{ "select-" (id) } type="checkbox" name="id" value=(id)
                aria-label={ "Select " (item.title) } checked[was_ticked];
            (stale::row_mark(item))
        }
    }
}

fn title_cell(ui: &Ui, item: &ItemView) -> Markup {
    // A form that acts on several items names each problem by its item's id.
    let id = item.id.to_string();
    let mut problems = ui.refusal.iter().flat_map(|refusal| &refusal.problems);
    let problem = problems.find(|problem| problem.field == id);

    html! {
        td.title {
            a #{ "item-" (id) } href={ "/items/" (id) } data-row dir="auto" { (item.title) }
            @if let Some(reference) = &item.reference { " " bdi.muted { (reference) } }
            (tags(ui, item))
            @if let Some(problem) = problem { small.problem { (sentence(&problem.message)) } }
        }
    }
}

/// Renders the tags that set an item apart from an ordinary open one.
pub fn tags(ui: &Ui, item: &ItemView) -> Markup {
    html! {
        @if kinds::OF_RELEASES.contains(&item.kind) {
            " " span.tag.strong { (step_name(ui, item)) }
        }
        @if item.holder.is_some() { " " span.tag.strong { "In hand" } }
        @if item.paused { " " span.tag { "Paused" } }
        @if item.waiting.is_some() { " " span.tag { "Waiting" } }
        @if item.position.is_some() { " " span.tag.strong { "Pinned" } }
        @if item.finished_at.is_some() || item.state == State::Scheduled {
            " " span.tag { (capitalised(item.state.into())) }
        }
        @if ui.entities.len() > 1 {
            " " span.tag { (ui.office.name_of(Collection::Entities, &item.entity)) }
        }
    }
}

/// Returns the name of an item's kind, followed by the level if the item is a signature.
pub fn step_name(ui: &Ui, item: &ItemView) -> String {
    let kind = ui.office.name_of(Collection::Kinds, &item.kind);
    let kind = capitalised(&kind.replace('-', " "));
    match item.level {
        Some(level) => format!("{kind} {level}"),
        None => kind,
    }
}

/// Renders who an item is with: whoever finished it, or else the user or team it is assigned to.
pub fn assignee(ui: &Ui, item: &ItemView) -> Markup {
    let user = item.finished_by.as_ref().or(item.assignee.as_ref());
    html! {
        @match (user, &item.assigned_team) {
            (Some(user), _) if user == ui.key => "You",
            (Some(user), _) => (ui.person(user)),
            (None, Some(team)) => (ui.office.name_of(Collection::Teams, team)),
            (None, None) => span.muted { "Nobody" },
        }
    }
}
