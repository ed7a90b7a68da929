//! The list of event groups, with a search for executions across all groups.

use dueline_domain::{
    dispatch::{Execution, ExecutionFilter, Group},
    office::Collection,
};
use dueline_engine::{
    Context, Paging, Result,
    dispatch::{self, GroupFilter},
};
use maud::{Markup, html};

use super::label::label;
use crate::web::{
    common::{
        filters,
        item_table::pager,
        ui::{Ui, empty, state, tabs},
    },
    settings,
};

const ROWS: usize = 50;

/// The values of `state` in the address, each with its tab's label.
const STATE_TABS: [(&str, &str); 5] = [
    ("", "All"),
    ("failed", "Failed"),
    ("running", "Running"),
    ("written", "Not dispatched"),
    ("finished", "Finished"),
];

pub fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let search = ExecutionFilter {
        step_transaction: ui.query.get("step")?,
        source_id: ui.query.get("source")?,
        ..ExecutionFilter::default()
    };
    let is_searching = search.step_transaction.is_some() || search.source_id.is_some();
    let list = if is_searching {
        search_results(cx, ui, &search)?
    } else {
        group_list(cx, ui)?
    };

    let content = html! {
        div.heading {
            h1 { "Executions" }
            (settings::button(ui, Collection::Managers, None, "New manager"))
        }
        (search_form(ui, &search))
        div #groups data-live="polled" { (list) }
    };
    Ok(ui.page("Executions", content))
}

fn search_form(ui: &Ui, search: &ExecutionFilter) -> Markup {
    let source = ui.filter("source", "Source's id").shortcut("/");
    let step = ui.filter("step", "Step transaction");
    html! {
        form.filters method="get" role="search" {
            (source.or(search.source_id.as_ref()).input())
            (step.or(search.step_transaction.as_ref()).input())
            (filters::same_entity(ui))
            button { "Find" }
        }
    }
}

fn group_list(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let filter = GroupFilter {
        state: ui.query.get("state")?,
    };
    let groups = dispatch::groups(cx, filter, &ui.paging(ROWS))?;
    let table = group_table(cx, ui, &groups.data)?;

    let current_tab = ui.query.text("state").unwrap_or_default();
    let choices = STATE_TABS.map(|(value, label)| (value, label.to_owned()));
    Ok(html! {
        (tabs(ui, "state", current_tab, choices))
        (table)
        (pager(ui, groups.next.as_deref()))
    })
}

fn group_table(cx: &mut Context, ui: &Ui, groups: &[Group]) -> Result<Markup> {
    if groups.is_empty() {
        return Ok(empty(
            "There are no such event groups.",
            "The host writes them through the API, and a trigger can start one.",
        ));
    }

    let mut rows = Vec::new();
    for group in groups {
        rows.push(group_row(cx, ui, group)?);
    }
    Ok(html! {
        table.items {
            thead {
                tr {
                    th { "Event group" }
                    th { "State" }
                    th { "Written" }
                    th.wide { "By" }
                }
            }
            tbody {
                @for row in rows { (row) }
            }
        }
    })
}

/// Renders a group's row. A group has no name, so the row also names its first execution.
fn group_row(cx: &mut Context, ui: &Ui, group: &Group) -> Result<Markup> {
    let in_group = ExecutionFilter {
        group: Some(group.id),
        ..ExecutionFilter::default()
    };
    let executions = dispatch::executions(cx, &in_group, &Paging::first(1))?;

    Ok(html! {
        tr {
            td.title {
                a href={ "/executions/" (group.id) } data-row { "Group " (group.id) }
                " "
                @if let Some(first) = executions.data.first() {
                    span.muted { (label(first)) }
                }
            }
            td { (state(group.state)) }
            td { (ui.relative(group.created_at)) }
            td.wide { (ui.person_or_dueline(group.created_by.as_ref())) }
        }
    })
}

fn search_results(cx: &mut Context, ui: &Ui, search: &ExecutionFilter) -> Result<Markup> {
    let found = dispatch::executions(cx, search, &ui.paging(ROWS))?;
    Ok(html! {
        @if found.data.is_empty() {
            div.empty {
                p { "No execution has exactly that." }
            }
        } @else {
            table.items {
                thead {
                    tr {
                        th { "Execution" }
                        th { "State" }
                        th { "Changed" }
                    }
                }
                tbody {
                    @for execution in &found.data { (execution_row(ui, execution)) }
                }
            }
        }
        (pager(ui, found.next.as_deref()))
    })
}

fn execution_row(ui: &Ui, execution: &Execution) -> Markup {
    let address = format!("/executions/{}?execution={}", execution.group, execution.id);
    html! {
        tr {
            td.title {
                a href=(address) data-row { (label(execution)) }
            }
            td { (state(execution.state)) }
            td { (ui.relative(execution.changed_at)) }
        }
    }
}
