//! The page "Queue handling": a list of everyone's items, in which a lead acts on many at once.
//! Other people get the list without the buttons, as "All items".

use axum::response::Response;
use dueline_domain::{Refusal, office::Collection, worklist::Assign};
use dueline_engine::{
    Context, Permission, Result,
    worklist::{self, Cancel, Handling},
};
use maud::{Markup, html};

use crate::{
    export::{self, Sheet},
    web::common::{
        filters,
        form::Form,
        item_table,
        refusals::unknown_action,
        request::PageRequest,
        selection::selected_ids,
        stale,
        ui::{Ui, downloads},
    },
};

/// Shows the page, or sends the list as a file if the address names a `format`.
pub async fn show(request: PageRequest) -> Response {
    if request.sent.query.text("format").is_some() {
        return request.download(sheet(&request.sent.query)).await;
    }
    request.show(page).await
}

fn sheet(query: &Form) -> Result<Sheet> {
    let (filter, _) = filters::read(query)?;
    let only_own = false;
    Ok(export::items(filter, only_own))
}

/// Does the same to all selected items. If any of them is refused, none is changed.
pub async fn act(request: PageRequest) -> Response {
    let next_address = request.sent.here_with("handled");
    let work = move |cx: &mut Context, form: &Form| {
        let ids = selected_ids(form)?;
        stale::check_rows(cx, &ids, form)?;
        let handling = read_handling(form)?;
        worklist::handle_all(cx, &ids, &handling)?;
        Ok(next_address.clone())
    };
    request.act(work, page).await
}

fn read_handling(form: &Form) -> Result<Handling, Refusal> {
    let handling = match form.text("do") {
        Some("assign") => Handling::Assign(read_assignment(form)?),
        Some("pin") => {
            let mut assign = read_assignment(form)?;
            assign.urgent = true;
            Handling::Assign(assign)
        }
        Some("free") => Handling::Assign(Assign {
            free: true,
            ..Assign::default()
        }),
        Some("free-for-any-team") => Handling::Assign(Assign {
            free: true,
            any_team: true,
            ..Assign::default()
        }),
        Some("break") => Handling::BreakHold,
        Some("cancel") => {
            let reason = form.get("reason")?;
            let was_left_blank = reason.is_none() && form.raw("reason").is_some();
            if was_left_blank {
                return Err(Refusal::invalid("reason", "say why they are cancelled"));
            }
            Handling::Cancel(Cancel { reason })
        }
        _ => return Err(unknown_action()),
    };
    Ok(handling)
}

/// Reads the field `to`, whose value is `user/KEY` or `team/KEY`.
fn read_assignment(form: &Form) -> Result<Assign, Refusal> {
    let to = form.text("to").unwrap_or_default();
    let Some((prefix, key)) = to.split_once('/') else {
        return Err(Refusal::invalid("to", "choose a person or a team"));
    };
    let key = key.parse().map_err(|error| Refusal::invalid("to", error))?;

    let mut assign = Assign::default();
    if prefix == "team" {
        assign.team = Some(key);
    } else {
        assign.assignee = Some(key);
    }
    Ok(assign)
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (filter, paging) = filters::read(&ui.query)?;
    let items = worklist::list(cx, &filter, &paging)?;
    let may_handle = cx.may(Permission::HandleItems);

    let state_filter = filters::state_control(ui, &filter, "Unfinished");
    let when_empty = html! {
        p { "There are no such items." }
        p.muted { "Widen the filter. Work comes in through the API, from a file, or by hand." }
    };
    let list = html! {
        @if may_handle { (toolbar(ui)) }
        (item_table::table(ui, &items, may_handle, when_empty))
    };

    let title = if may_handle {
        "Queue handling"
    } else {
        "All items"
    };
    let content = html! {
        div.heading {
            (filters::heading_in_entity(ui, title))
            div.buttons { (downloads(ui, &ui.query)) }
        }
        (filters::bar(ui, &filter, "Anyone", state_filter))
        (ui.post("", list))
        (filters::wider_search_link(&filter))
    };
    Ok(ui.page(title, content))
}

fn toolbar(ui: &Ui) -> Markup {
    let mut receivers = Vec::new();
    for (key, name) in ui.clerks() {
        receivers.push((format!("user/{key}"), name.to_owned()));
    }
    for (key, name) in ui.named(Collection::Teams, ui.office.teams.keys()) {
        receivers.push((format!("team/{key}"), format!("Team: {name}")));
    }
    let break_question = "Take the selected items out of their holders' hands?";
    let cancel_question = "Cancel the selected items? This can't be undone.";

    html! {
        div.toolbar {
            // Enter presses a form's first button, and must not act on the selected items.
            button hidden disabled {}
            output data-selected { "None selected" }
            (ui.field("to", "Give the selected to").select(Some("Choose…"), receivers))
            button name="do" value="assign" { "Assign" }
            button name="do" value="pin" { "Pin as urgent" }
            span.gap {}
            button name="do" value="free" title="Hand them back to the balancer" { "Free" }
            @if !ui.office.teams.is_empty() {
                button name="do" value="free-for-any-team" title="Also lift the team that they came with" {
                    "Free for any team"
                }
            }
            button name="do" value="break" data-confirm=(break_question) { "Break hold" }
            (ui.field("reason", "Reason to cancel").input())
            button.danger name="do" value="cancel" data-confirm=(cancel_question) { "Cancel items" }
        }
    }
}
