//! Event groups, each as a tree of batches and executions.

use axum::{extract::Path, response::Response};
use dueline_domain::{
    Id, Refusal,
    dispatch::{Execution, ExecutionFilter, GroupState, Remedy},
    office::{Collection, Role},
    worklist::Data,
};
use dueline_engine::{
    Context, Paging, Result,
    dispatch::{self, BatchView, GroupFilter},
};
use maud::{Markup, html};

use crate::web::{
    common::{
        form::Form,
        item_table::pager,
        request::PageRequest,
        ui::{Ui, deed, empty, sentence, state, tabs},
    },
    settings,
};

const ROWS: usize = 50;
const TREE_ROWS: usize = 300;

pub async fn list(visit: PageRequest) -> Response {
    visit.show(list_page).await
}

pub async fn show(Path(id): Path<Id>, visit: PageRequest) -> Response {
    visit.show(move |cx, ui| page(cx, ui, id)).await
}

pub async fn act(Path(id): Path<Id>, visit: PageRequest) -> Response {
    let back = visit.sent.here_with("handled");
    let query = visit.sent.query.clone();
    let act = move |cx: &mut Context, form: &Form| {
        let zone = cx.home_zone();
        let remedy = match form.text("do") {
            Some("dispatch") => return dispatch::dispatch(cx, id).map(|_| back.clone()),
            Some("discard") => {
                return dispatch::discard(cx, id).map(|()| "/executions?notice=removed".to_owned());
            }
            Some("cancel") => Remedy::Cancel,
            Some("put-off") => Remedy::PutOff(
                form.moment("until", "time", zone)?
                    .ok_or_else(|| Refusal::invalid("until", "is required"))?
                    .start(zone),
            ),
            Some("bypass") => Remedy::Bypass(form.text("result").and_then(Data::of_answer)),
            _ => Remedy::Retry,
        };
        let execution = dispatch::remedy(cx, form.require("execution")?, &remedy)?;
        let query = query
            .with("execution", Some(execution.id))
            .with("notice", Some("handled"));
        Ok(query.at(&format!("/executions/{id}")))
    };
    visit.act(act, move |cx, ui| page(cx, ui, id)).await
}

fn list_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let search = ExecutionFilter {
        step_transaction: ui.query.get("step")?,
        source_id: ui.query.get("source")?,
        ..ExecutionFilter::default()
    };
    let list = if search.step_transaction.is_some() || search.source_id.is_some() {
        found(cx, ui, &search)?
    } else {
        groups(cx, ui)?
    };
    let content = html! {
        div.heading { h1 { "Executions" } (settings::button(ui, Collection::Managers, None, "New manager")) }
        form.filters method="get" role="search" {
            (ui.filter("source", "Source's id").key("/").or(search.source_id.as_ref()).input())
            (ui.filter("step", "Step transaction").or(search.step_transaction.as_ref()).input())
            button { "Find" }
        }
        div #groups data-live="polled" { (list) }
    };
    Ok(ui.page("Executions", content))
}

fn groups(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let groups = dispatch::groups(
        cx,
        GroupFilter {
            state: ui.query.get("state")?,
        },
        &ui.paging(ROWS),
    )?;
    let states = [
        ("", "All"),
        ("failed", "Failed"),
        ("running", "Running"),
        ("written", "Not dispatched"),
        ("finished", "Finished"),
    ];
    let mut first = |group| {
        dispatch::executions(
            cx,
            &ExecutionFilter {
                group: Some(group),
                ..ExecutionFilter::default()
            },
            &Paging::first(1),
        )
    };
    Ok(html! {
        (tabs(ui, "state", ui.query.text("state").unwrap_or_default(), states.map(|(state, name)| (state, name.to_owned()))))
        @if groups.data.is_empty() {
            (empty(
                "There are no such event groups.",
                "The host writes them through the API, and a trigger can start one.",
            ))
        } @else {
            table.items {
                thead { tr { th { "Event group" } th { "State" } th { "Written" } th.wide { "By" } } }
                tbody { @for group in &groups.data { tr {
                    td.title {
                        a href={ "/executions/" (group.id) } data-row { "Group " (group.id) }
                        " " @for execution in &first(group.id)?.data { span.muted { (name(execution)) } }
                    }
                    td { (state(group.state)) }
                    td { (ui.relative(group.created_at)) }
                    td.wide { (ui.person_or_dueline(group.created_by.as_ref())) }
                } } }
            }
        }
        (pager(ui, groups.next.as_deref()))
    })
}

fn found(cx: &mut Context, ui: &Ui, search: &ExecutionFilter) -> Result<Markup> {
    let page = dispatch::executions(cx, search, &ui.paging(ROWS))?;
    Ok(html! {
        @if page.data.is_empty() { div.empty { p { "No execution has exactly that." } } } @else {
            table.items {
                thead { tr { th { "Execution" } th { "State" } th { "Changed" } } }
                tbody {
                    @for it in &page.data {
                        tr {
                            td.title { a href=(address(it)) data-row { (name(it)) } }
                            td { (state(it.state)) }
                            td { (ui.relative(it.changed_at)) }
                        }
                    }
                }
            }
        }
        (pager(ui, page.next.as_deref()))
    })
}

fn address(execution: &Execution) -> String {
    format!("/executions/{}?execution={}", execution.group, execution.id)
}

/// Opens an execution without leaving the part of the tree that is shown.
fn address_on_this_page(ui: &Ui, execution: &Execution) -> String {
    ui.query
        .with("notice", None::<&str>)
        .with("execution", Some(execution.id))
        .at(ui.uri.path())
}

fn name(execution: &Execution) -> Markup {
    html! {
        bdi { (execution.step_transaction.clone().unwrap_or_else(|| format!("Execution {}", execution.id))) }
        @if let Some(source) = &execution.source { " for " bdi { (source.r#type) " " (source.id) } }
    }
}

fn page(cx: &mut Context, ui: &Ui, id: Id) -> Result<Markup> {
    let view = dispatch::group(cx, id)?;
    let executions = dispatch::executions(
        cx,
        &ExecutionFilter {
            group: Some(id),
            ..ExecutionFilter::default()
        },
        &ui.paging(TREE_ROWS),
    )?;
    let usual = executions
        .data
        .iter()
        .find(|execution| execution.state.is_failure())
        .or(executions.data.first());
    // A refused form is shown again with the execution that it was for.
    let asked_for = ui
        .form
        .get("execution")
        .ok()
        .flatten()
        .or(ui.query.get("execution")?);
    let opened = match asked_for.or(usual.map(|execution| execution.id)) {
        Some(id) => Some(dispatch::execution(cx, id)?),
        None => None,
    };
    // The usual execution may be another one by the next refresh, so the page's address is made to name this one.
    let pinned = opened
        .as_ref()
        .map(|execution| address_on_this_page(ui, execution));
    let buttons = html! {
        (deed("dispatch", "Dispatch", None))
        (deed("discard", "Discard", Some("Discard this group? This can't be undone.")))
    };
    // A batch whose parent is on another page stands at the top.
    let is_root = |batch: &&BatchView| {
        executions
            .data
            .iter()
            .all(|execution| Some(execution.id) != batch.batch.parent)
    };
    let title = format!("Event group {id}");
    let content = html! { div #group data-live="polled" data-address=[pinned] {
        div.heading {
            div { h1 { (title) } p.subtitle { (state(view.group.state)) " Written " (ui.relative(view.group.created_at)) } }
            @if view.group.state == GroupState::Written && ui.is(&[Role::Service]) { (ui.post("buttons", buttons)) }
        }
        div.columns {
            div.card {
                @for batch in view.batches.iter().filter(is_root) { (tree(ui, batch, &view.batches, &executions.data)) }
                (pager(ui, executions.next.as_deref()))
            }
            div { @if let Some(execution) = &opened { (details(cx, ui, execution)?) } }
        }
    } };
    Ok(ui.page(&title, content))
}

fn tree(
    ui: &Ui,
    BatchView { batch, counts }: &BatchView,
    batches: &[BatchView],
    executions: &[Execution],
) -> Markup {
    let own: Vec<_> = executions
        .iter()
        .filter(|execution| execution.batch == batch.id)
        .collect();
    html! { @if !own.is_empty() {
        p {
            strong { (ui.office.name_of(Collection::Managers, &batch.manager)) }
            " " span.muted { "Batch " (batch.id) @for (state, count) in counts { ", " (count) " " (state) } }
        }
        ul.tree { @for execution in own { li {
            span.muted { (execution.seq) }
            " " a href=(address_on_this_page(ui, execution)) data-row { (name(execution)) }
            " " (state(execution.state))
            @for child in batches.iter().filter(|child| child.batch.parent == Some(execution.id)) {
                (tree(ui, child, batches, executions))
            }
        } } }
    } }
}

fn details(cx: &mut Context, ui: &Ui, execution: &Execution) -> Result<Markup> {
    let may_remedy = dispatch::allows_remedies(cx, execution.group)?;
    let blocker = dispatch::run_blocker(cx, execution)?
        .filter(|_| may_remedy && execution.allows(&Remedy::Retry));
    let form = |remedy: Remedy, content: Markup| {
        html! {
            @if may_remedy && execution.allows(&remedy) && !(remedy.runs_it() && blocker.is_some()) {
                (ui.post("fields aside", html! {
                    input type="hidden" name="execution" value=(execution.id); (content)
                }))
            }
        }
    };
    let times = [
        ("Started", execution.started_at),
        ("Ended", execution.ended_at),
        ("Put off to", execution.not_before),
    ];
    Ok(html! { section.card #{ "execution-" (execution.id) } {
        h2 { (name(execution)) " " (state(execution.state)) }
        @if let Some(error) = &execution.error { p.text.problem dir="auto" { (error) } }
        dl.facts {
            dt { "Attempts" } dd { (execution.attempts) }
            @for (label, at) in times { @if let Some(at) = at { dt { (label) } dd { (ui.exact(at)) } } }
            dt { "Last changed" }
            dd { (ui.exact(execution.changed_at)) " by " (ui.person_or_dueline(execution.changed_by.as_ref())) }
            @for (label, data) in [("Payload", &execution.payload), ("Result", &execution.result)] {
                @if let Some(data) = data {
                    dt { (label) } dd { details { summary { "Show" } pre tabindex="0" { (data.as_str()) } } }
                }
            }
        }
        @if let Some(blocker) = &blocker { p.muted { (sentence(&blocker.message)) } }
        (form(Remedy::Retry, html! { button.primary name="do" value="retry" data-key="r" { "Retry " kbd { "r" } } }))
        (form(Remedy::PutOff(ui.now), html! {
            (ui.field("until", "Until").kind("date").required().input())
            (ui.field("time", "At (optional)").kind("time").input()) (deed("put-off", "Put off", None))
        }))
        (form(Remedy::Bypass(None), html! {
            (ui.field("result", "Result (optional)").input())
            (deed("bypass", "Bypass", Some("End this execution without running it?")))
        }))
        (form(Remedy::Cancel, deed("cancel", "Cancel the execution", Some("Cancel this execution?"))))
    } })
}
