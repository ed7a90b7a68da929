//! One event group: the tree of its batches and executions, beside the details of one execution.

use dueline_domain::{
    Id,
    dispatch::{Execution, ExecutionFilter, GroupState},
    office::Collection,
};
use dueline_engine::{
    Context, Permission, Result,
    dispatch::{self, BatchView, GroupView},
};
use maud::{Markup, html};

use super::{details, label::label};
use crate::web::common::{
    item_table::pager,
    stale,
    ui::{Ui, action_button, state},
};

/// How many executions the tree shows on one page.
const TREE_ROWS: usize = 300;

pub fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let view = dispatch::group(cx, id)?;
    let in_group = ExecutionFilter {
        group: Some(id),
        ..ExecutionFilter::default()
    };
    let executions = dispatch::executions(cx, &in_group, &ui.paging(TREE_ROWS))?;
    let tree = Tree {
        batches: &view.batches,
        executions: &executions.data,
    };

    let opened = opened_execution(cx, ui, &executions.data)?;
    let details = match &opened {
        Some(execution) => details::section(cx, ui, execution)?,
        None => html! {},
    };
    // The execution that opens by default may be another one by the next refresh, so the script
    // changes the page's address to one that names this execution.
    let fixed_address = opened.map(|execution| address_to_open(ui, &execution));

    // The sources in a group that a host has written are the host's own records.
    let first = executions.data.first().filter(|_| view.group.depth > 0);
    let cause = first.and_then(|first| first.source.as_ref()?.page());

    let title = format!("Event group {id}");
    let content = html! {
        div #group data-live="polled" data-address=[fixed_address] {
            (heading(cx, ui, &title, &view, cause.as_deref()))
            div.columns {
                div.card {
                    (tree.render(ui))
                    (pager(ui, executions.next.as_deref()))
                }
                div { (details) }
            }
        }
    };
    Ok(ui.page(&title, content))
}

/// Reads the execution whose details are shown. That is the one that a refused form was for, or
/// else the one in the address, the first failure on this page, or the first on this page.
fn opened_execution(cx: &mut Context, ui: &Ui, listed: &[Execution]) -> Result<Option<Execution>> {
    let in_form: Option<Id> = ui.form.get("execution").unwrap_or(None);
    let in_address: Option<Id> = ui.query.get("execution")?;
    let first_failure = listed.iter().find(|execution| execution.state.is_failure());
    let by_default = first_failure
        .or(listed.first())
        .map(|execution| execution.id);

    match in_form.or(in_address).or(by_default) {
        Some(id) => dispatch::execution(cx, id).map(Some),
        None => Ok(None),
    }
}

/// Returns the address that opens an execution without leaving this page of the tree.
fn address_to_open(ui: &Ui, execution: &Execution) -> String {
    ui.query
        .without("notice")
        .with("execution", Some(execution.id))
        .at(ui.uri.path())
}

/// Sums up what nobody should dispatch or discard unseen. A group changes only by gaining batches.
pub(super) fn fingerprint(view: &GroupView) -> String {
    view.batches.len().to_string()
}

fn heading(cx: &Context, ui: &Ui, title: &str, view: &GroupView, cause: Option<&str>) -> Markup {
    let group = &view.group;
    let can_dispatch = group.state == GroupState::Written && cx.may(Permission::DispatchGroups);
    let buttons = html! {
        (stale::state_mark(&fingerprint(view)))
        (action_button("dispatch", "Dispatch", None))
        (action_button("discard", "Discard", Some("Discard this group? This can't be undone.")))
    };
    html! {
        div.heading {
            div {
                h1 { (title) }
                p.subtitle {
                    (state(group.state)) " Written " (ui.relative(group.created_at))
                    @if let Some(cause) = cause {
                        ". " a href=(cause) { "Open the item that started it" }
                    }
                }
            }
            @if can_dispatch { (ui.post("buttons", buttons)) }
        }
    }
}

/// The part of a group's tree that one page shows.
struct Tree<'a> {
    /// All batches of the group.
    batches: &'a [BatchView],
    /// Only the executions of this page.
    executions: &'a [Execution],
}

impl Tree<'_> {
    fn render(&self, ui: &Ui) -> Markup {
        let roots = self.batches.iter().filter(|view| self.is_root(view));
        html! {
            @for root in roots { (self.batch(ui, root)) }
        }
    }

    /// Returns whether a batch stands at the top: it has no parent, or that is on another page.
    fn is_root(&self, view: &BatchView) -> bool {
        self.executions
            .iter()
            .all(|execution| Some(execution.id) != view.batch.parent)
    }

    /// Renders a batch and all that is below it, or nothing if it has no execution on this page.
    fn batch(&self, ui: &Ui, view: &BatchView) -> Markup {
        let batch = &view.batch;
        let executions: Vec<_> = self
            .executions
            .iter()
            .filter(|execution| execution.batch == batch.id)
            .collect();
        if executions.is_empty() {
            return html! {};
        }

        html! {
            p {
                strong { (ui.office.name_of(Collection::Managers, &batch.manager)) }
                " "
                span.muted {
                    "Batch " (batch.id)
                    @for (state, count) in &view.counts { ", " (count) " " (state) }
                }
            }
            ul.tree {
                @for execution in executions { (self.execution(ui, execution)) }
            }
        }
    }

    fn execution(&self, ui: &Ui, execution: &Execution) -> Markup {
        let children = self
            .batches
            .iter()
            .filter(|view| view.batch.parent == Some(execution.id));
        html! {
            li {
                span.muted { (execution.seq) }
                " "
                a href=(address_to_open(ui, execution)) data-row { (label(execution)) }
                " "
                (state(execution.state))
                @for child in children { (self.batch(ui, child)) }
            }
        }
    }
}
