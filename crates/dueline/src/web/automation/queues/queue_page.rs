//! One queue: how it stands, and its requests in one state.

use dueline_domain::{Key, balancing::span_in_words, office::Collection, queue::RequestState};
use dueline_engine::{
    Context, Permission, Result,
    queue::{self, QueueView},
};
use maud::{Markup, Render, html};

use super::{requests, status::status_tags};
use crate::web::{
    common::{
        facts::{NO_VALUE, relative_or_dash},
        ui::{Ui, action_button, figures, grouped, tabs},
    },
    settings,
};

pub fn page(cx: &mut Context, ui: &Ui, key: &Key) -> Result<Markup> {
    let view = queue::get(cx, key)?;

    // Dead requests need a person, so the page opens with them if there are any.
    let listed_state = match ui.query.get("state")? {
        Some(state) => state,
        None if view.status.counts.dead > 0 => RequestState::Dead,
        None => RequestState::Queued,
    };
    let list = requests::list(cx, ui, key, listed_state)?;
    let opened_request = match ui.query.get("request")? {
        Some(id) => {
            let request = queue::request(cx, key, id)?;
            requests::details(ui, &request)
        }
        None => html! {},
    };

    let name = ui.office.name_of(Collection::Queues, key);
    let content = html! {
        div #queue data-live="polled" {
            (heading(cx, ui, name, &view))
            @if view.status.is_behind_other_entity {
                p.message {
                    "These requests wait behind an earlier one of another entity, "
                    "which only its workers can take."
                }
            }
            (key_figures(ui, &view))
            (opened_request)
            (state_tabs(ui, &view, listed_state))
            (list)
        }
    };
    Ok(ui.page(name, content))
}

fn heading(cx: &Context, ui: &Ui, name: &str, view: &QueueView) -> Markup {
    let buttons = html! {
        @if view.queue.suspended {
            (action_button("resume", "Resume", None))
        } @else {
            (action_button("suspend", "Suspend", None))
        }
        (settings::button(ui, Collection::Queues, Some(&view.key), "Edit"))
    };
    html! {
        div.heading {
            div {
                h1 dir="auto" { (name) }
                p.subtitle { (status_tags(view)) }
            }
            @if cx.may(Permission::ChangeSettings) { (ui.post("buttons", buttons)) }
        }
    }
}

fn key_figures(ui: &Ui, view: &QueueView) -> Markup {
    let status = &view.status;
    let oldest = status.oldest_seconds.map(span_in_words);
    let last_check_out = status.last_checked_out.map(|last| last.at);
    let node = status.node.as_deref().unwrap_or(NO_VALUE);
    figures([
        ("Queued", grouped(status.counts.queued).render()),
        ("Oldest", oldest.as_deref().unwrap_or(NO_VALUE).render()),
        ("Last check-out", relative_or_dash(ui, last_check_out)),
        ("Processor's node", node.render()),
        ("Next wake-up", relative_or_dash(ui, status.next_wake_at)),
    ])
}

fn state_tabs(ui: &Ui, view: &QueueView, current: RequestState) -> Markup {
    let counts = view.status.counts;
    let label = |name: &str, count| format!("{name} ({})", grouped(count));
    let choices = [
        ("queued", label("Queued", counts.queued)),
        ("checked-out", label("Checked out", counts.checked_out)),
        ("dead", label("Dead", counts.dead)),
        ("processed", label("Processed", counts.processed)),
    ];
    tabs(ui, "state", &current.to_string(), choices)
}
