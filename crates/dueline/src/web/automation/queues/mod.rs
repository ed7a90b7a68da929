//! The queues: their depth and age, and their requests.

use axum::{extract::Path, response::Response};
use dueline_domain::{
    Id, Key,
    balancing::span_in_words,
    office::{Collection, Role},
    queue::{Request, RequestState},
};
use dueline_engine::{
    Context, Result,
    queue::{self, QueueView, RequestFilter, Selected},
};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::web::{
    common::{
        form::Form,
        item_table::pager,
        request::PageRequest,
        ui::{Ui, deed, empty, figures, grouped, state, tabs},
    },
    settings,
};

const ROWS: usize = 50;

pub async fn list(visit: PageRequest) -> Response {
    visit.show(list_page).await
}

pub async fn show(Path(key): Path<Key>, visit: PageRequest) -> Response {
    visit.show(move |cx, ui| page(cx, ui, &key)).await
}

pub async fn act(Path(key): Path<Key>, visit: PageRequest) -> Response {
    let (own, back) = (
        key.clone(),
        visit
            .sent
            .query
            .with("request", None::<Id>)
            .with("notice", Some("handled"))
            .at(visit.sent.uri.path()),
    );
    let page = move |cx: &mut Context, ui: &Ui| page(cx, ui, &own);
    if let Some(verb @ ("suspend" | "resume")) = visit.sent.form.text("do") {
        let switched = visit
            .engine
            .set_suspended(&visit.caller, key, verb == "suspend")
            .await;
        return visit
            .follow(
                switched.map(|outcome| settings::after(visit.sent.uri.path(), &outcome, "handled")),
                page,
            )
            .await;
    }
    let act = move |cx: &mut Context, form: &Form| {
        let selected = || {
            crate::web::oversight::handling::selected(form).map(|ids| Selected { ids: Some(ids) })
        };
        match form.text("do") {
            Some("requeue-dead") => queue::requeue(cx, &key, &Selected::default()),
            Some("discard") => queue::discard(cx, &key, &selected()?),
            _ => queue::requeue(cx, &key, &selected()?),
        }
        .map(|_| back.clone())
    };
    visit.act(act, page).await
}

fn list_page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let queues = queue::list(cx, &ui.paging(ROWS))?;
    let content = html! {
        div.heading { h1 { "Queues" } (settings::button(ui, Collection::Queues, None, "New queue")) }
        div #queues data-live="polled" {
            @if queues.data.is_empty() {
                (empty(
                    "There are no queues yet.",
                    "A queue keeps requests until a worker, or a step of the server, has processed them.",
                ))
            } @else {
                table.people {
                    thead {
                        tr {
                            th { "Queue" }
                            th.number { "Queued" }
                            th.number { "Oldest" }
                            th.wide.number { "Checked out" }
                            th.wide.number { "Processed" }
                            th.number { "Dead" }
                        }
                    }
                    tbody { @for view @ QueueView { key, status, .. } in &queues.data { tr {
                        td.title {
                            a href={ "/queues/" (key) } data-row dir="auto" {
                                (ui.office.name_of(Collection::Queues, key))
                            }
                            " " (tags(view))
                        }
                        td.number { (grouped(status.counts.queued)) }
                        td.number { (status.oldest_seconds.map(span_in_words).unwrap_or_default()) }
                        td.wide.number { (grouped(status.counts.checked_out)) }
                        td.wide.number { (grouped(status.counts.processed)) }
                        td.number.danger[status.counts.dead > 0] { (grouped(status.counts.dead)) }
                    } } }
                }
            }
            (pager(ui, queues.next.as_deref()))
        }
    };
    Ok(ui.page("Queues", content))
}

fn tags(QueueView { queue, status, .. }: &QueueView) -> Markup {
    html! {
        @if queue.suspended { (state("suspended")) " " }
        @if status.is_quiet { (state("quiet")) " " }
        @if queue.ordered { (state("ordered")) " " }
        span.muted { @if queue.processor.is_some() { "Worked by the server" } @else { "Worked from outside" } }
    }
}

fn page(cx: &mut Context, ui: &Ui, key: &Key) -> Result<Markup> {
    let view = queue::get(cx, key)?;
    let (name, status, counts) = (
        ui.office.name_of(Collection::Queues, key),
        &view.status,
        view.status.counts,
    );
    let shown = ui.query.get("state")?.unwrap_or(if counts.dead > 0 {
        RequestState::Dead
    } else {
        RequestState::Queued
    });
    let requests = queue::requests(
        cx,
        key,
        RequestFilter { state: Some(shown) },
        &ui.paging(ROWS),
    )?;
    let opened = ui
        .query
        .get("request")?
        .map(|id| queue::request(cx, key, id))
        .transpose()?;
    let handles = shown != RequestState::Processed && queue::allows_handling(cx, key)?;
    let buttons = html! {
        @if view.queue.suspended { (deed("resume", "Resume", None)) } @else { (deed("suspend", "Suspend", None)) }
        (settings::button(ui, Collection::Queues, Some(key), "Edit"))
    };
    let states = [
        ("queued", "Queued", counts.queued),
        ("checked-out", "Checked out", counts.checked_out),
        ("dead", "Dead", counts.dead),
        ("processed", "Processed", counts.processed),
    ];
    let when = |at: Option<Timestamp>| at.map_or(html! { "–" }, |at| ui.relative(at));
    let content = html! { div #queue data-live="polled" {
        div.heading {
            div { h1 dir="auto" { (name) } p.subtitle { (tags(&view)) } }
            @if ui.is(&[Role::Admin]) { (ui.post("buttons", buttons)) }
        }
        @if status.is_behind_other_entity {
            p.message { "These requests wait behind an earlier one of another entity, which only its workers can take." }
        }
        (figures([
            ("Queued", html! { (grouped(counts.queued)) }),
            ("Oldest", html! { (status.oldest_seconds.map_or("–".to_owned(), span_in_words)) }),
            ("Last check-out", when(status.last_checked_out.map(|last| last.at))),
            ("Processor's node", html! { (status.node.as_deref().unwrap_or("–")) }),
            ("Next wake-up", when(status.next_wake_at)),
        ]))
        @if let Some(request) = &opened { (details(ui, request)) }
        (tabs(ui, "state", &shown.to_string(), states.map(|(state, name, count)| (state, format!("{name} ({})", grouped(count))))))
        @if requests.data.is_empty() { div.empty { p { "There are none." } } } @else {
            (ui.post("", html! {
                @if handles { div.toolbar {
                    (deed("requeue", "Requeue the selected", None))
                    @if shown == RequestState::Dead { (deed("requeue-dead", "Requeue all dead", None)) }
                    span.gap {}
                    (deed(
                        "discard", "Discard the selected",
                        Some("Discard the selected requests? This can't be undone."),
                    ))
                } }
                (table(ui, &requests.data, handles))
            }))
        }
        (pager(ui, requests.next.as_deref()))
    } };
    Ok(ui.page(name, content))
}

fn table(ui: &Ui, requests: &[Request], selectable: bool) -> Markup {
    html! { table.items {
        thead { tr {
            @if selectable { th.box { input #all type="checkbox" aria-label="Select all" data-select-all; } }
            th { "Request" } th { "Arrived" } th.number { "Attempts" } th { "Last error" }
        } }
        tbody { @for request in requests { tr #{ "row-" (request.id) } {
                        @if selectable {
                            td.box {
                                input #{ "select-" (request.id) } type="checkbox" name="id" value=(request.id)
                                    aria-label={ "Select " (request.id) };
                            }
                        }
            td {
                a href=(ui.query.with("notice", None::<Id>).with("request", Some(request.id)).at(ui.uri.path()))
                    data-row {
                    (request.id)
                }
                " " bdi.muted { (request.key.as_deref().unwrap_or_default()) }
            }
            td { (ui.relative(request.created_at)) }
            td.number { (request.attempts) }
            td.title dir="auto" {
                @if let Some(last) = request.errors.last() { (dueline_domain::alert::clipped(&last.error, 200)) }
            }
        } } }
    } }
}

fn details(ui: &Ui, request: &Request) -> Markup {
    let times = [
        ("Arrived", Some(request.created_at)),
        ("Next due", request.due_at),
        ("Processed", request.processed_at),
    ];
    html! { section.card {
        h2 { "Request " (request.id) " " (state(request.state)) }
        dl.facts {
            @if let Some(requestor) = &request.requestor {
                dt { "From" } dd { (ui.office.name_of(Collection::Requestors, requestor)) }
            }
            @if let Some(entity) = &request.private_to {
                dt { "Only for" } dd { (ui.office.name_of(Collection::Entities, entity)) }
            }
            @for (label, at) in times {
                @if let Some(at) = at { dt { (label) } dd { (ui.exact(at)) } }
            }
            @for (label, data) in [("Payload", &request.payload), ("Result", &request.result)] {
                @if let Some(data) = data { dt { (label) } dd { pre tabindex="0" { (data.as_str()) } } }
            }
            @for failure in &request.errors {
                dt { "Attempt " (failure.attempt) } dd.text dir="auto" { (ui.exact(failure.at)) ": " (failure.error) }
            }
        }
    } }
}
