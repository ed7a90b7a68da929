//! The requests on a queue's page: their list, and the details of one.

use dueline_domain::{
    Key,
    alert::clipped,
    office::Collection,
    queue::{Request, RequestState},
    worklist::Data,
};
use dueline_engine::{
    Context, Result,
    queue::{self, RequestFilter},
};
use maud::{Markup, html};

use crate::web::common::{
    facts::{optional_fact, time_fact},
    item_table::pager,
    ui::{Ui, action_button, state},
};

const ROWS: usize = 50;
/// How much of a request's last error its row shows.
const ERROR_LENGTH: usize = 200;

/// Renders a page of a queue's requests in one state, with the buttons that act on them.
pub fn list(cx: &mut Context, ui: &Ui, queue: &Key, state: RequestState) -> Result<Markup> {
    let filter = RequestFilter { state: Some(state) };
    let requests = queue::requests(cx, queue, filter, &ui.paging(ROWS))?;
    let selectable = state != RequestState::Processed && queue::allows_handling(cx, queue)?;

    let form = html! {
        @if selectable { (toolbar(state)) }
        (table(ui, &requests.data, selectable))
    };
    Ok(html! {
        @if requests.data.is_empty() {
            div.empty {
                p { "There are none." }
            }
        } @else {
            (ui.post("", form))
        }
        (pager(ui, requests.next.as_deref()))
    })
}

fn toolbar(state: RequestState) -> Markup {
    let discard_question = "Discard the selected requests? This can't be undone.";
    html! {
        div.toolbar {
            (action_button("requeue", "Requeue the selected", None))
            @if state == RequestState::Dead {
                (action_button("requeue-dead", "Requeue all dead", None))
            }
            span.gap {}
            (action_button("discard", "Discard the selected", Some(discard_question)))
        }
    }
}

fn table(ui: &Ui, requests: &[Request], selectable: bool) -> Markup {
    html! {
        table.items {
            thead {
                tr {
                    @if selectable {
                        th.box {
                            input #all type="checkbox" aria-label="Select all" data-select-all;
                        }
                    }
                    th { "Request" }
                    th { "Arrived" }
                    th.number { "Attempts" }
                    th { "Last error" }
                }
            }
            tbody {
                @for request in requests { (row(ui, request, selectable)) }
            }
        }
    }
}

fn row(ui: &Ui, request: &Request, selectable: bool) -> Markup {
    let address_to_open = ui
        .query
        .without("notice")
        .with("request", Some(request.id))
        .at(ui.uri.path());
    html! {
        tr #{ "row-" (request.id) } {
            @if selectable {
                td.box {
                    input #{ "select-" (request.id) } type="checkbox" name="id" value=(request.id)
                        aria-label={ "Select " (request.id) };
                }
            }
            td {
                a href=(address_to_open) data-row { (request.id) }
                " "
                bdi.muted { (request.key.as_deref().unwrap_or_default()) }
                @if let Some(group) = &request.group { " " bdi.tag { (group) } }
                @if let Some(priority) = request.priority { " " span.tag { "Priority " (priority.get()) } }
            }
            td { (ui.relative(request.created_at)) }
            td.number { (request.attempts) }
            td.title dir="auto" {
                @if let Some(last) = request.errors.last() { (clipped(&last.error, ERROR_LENGTH)) }
            }
        }
    }
}

pub fn details(ui: &Ui, request: &Request) -> Markup {
    let requestor = request
        .requestor
        .as_ref()
        .map(|key| ui.office.name_of(Collection::Requestors, key));
    let private_to = request
        .private_to
        .as_ref()
        .map(|key| ui.office.name_of(Collection::Entities, key));

    html! {
        section.card {
            h2 { "Request " (request.id) " " (state(request.state)) }
            dl.facts {
                (optional_fact("From", requestor))
                (optional_fact("Group", request.group.as_deref()))
                (optional_fact("Priority", request.priority.map(|priority| priority.get())))
                (optional_fact("Only for", private_to))
                (time_fact(ui, "Arrived", Some(request.created_at)))
                (time_fact(ui, "Next due", request.due_at))
                (time_fact(ui, "Processed", request.processed_at))
                (optional_fact("Payload", request.payload.as_ref().map(data_block)))
                (optional_fact("Result", request.result.as_ref().map(data_block)))
                @for failure in &request.errors {
                    dt { "Attempt " (failure.attempt) }
                    dd.text dir="auto" { (ui.exact(failure.at)) ": " (failure.error) }
                }
            }
        }
    }
}

fn data_block(data: &Data) -> Markup {
    html! {
        pre tabindex="0" { (data.as_str()) }
    }
}
