//! Queue handling: a lead's list of everything, with actions on many items at once.

use axum::response::Response;
use dueline_domain::{
    Id, Refusal,
    office::{Collection, Role},
    worklist::Assign,
};
use dueline_engine::{
    Context, Result,
    worklist::{self, Cancel, Handling},
};
use maud::{Markup, html};

use crate::web::{
    common::{
        filters,
        form::Form,
        item_table::table,
        request::PageRequest,
        stale,
        ui::{Ui, downloads},
    },
    worklist::item::id_from,
};

pub async fn show(visit: PageRequest) -> Response {
    if visit.sent.query.text("format").is_some() {
        return visit
            .download(
                filters::read(&visit.sent.query)
                    .map(|(filter, _)| crate::export::items(filter, false))
                    .map_err(Into::into),
            )
            .await;
    }
    visit.show(page).await
}

pub async fn act(visit: PageRequest) -> Response {
    let back = visit.sent.here_with("handled");
    let handle = move |cx: &mut Context, form: &Form| {
        let ids = selected(form)?;
        let handling = handling(form)?;
        stale::check_rows(cx, &ids, form)?;
        worklist::handle_all(cx, &ids, &handling)?;
        Ok(back.clone())
    };
    visit.act(handle, page).await
}

pub fn selected(form: &Form) -> Result<Vec<Id>, Refusal> {
    let ids = form.all("id").map(id_from).collect::<Result<Vec<_>, _>>()?;
    if ids.is_empty() {
        Err(Refusal::invalid("", "select at least one first"))
    } else {
        Ok(ids)
    }
}

fn handling(form: &Form) -> Result<Handling, Refusal> {
    let assign = |urgent| {
        let (sort, key) = form
            .text("to")
            .and_then(|to| to.split_once('/'))
            .ok_or(Refusal::invalid("to", "choose a person or a team"))?;
        let key = Some(key.parse().map_err(|error| Refusal::invalid("to", error))?);
        let (assignee, team) = if sort == "team" {
            (None, key)
        } else {
            (key, None)
        };
        Ok(Handling::Assign(Assign {
            assignee,
            team,
            urgent,
            ..Assign::default()
        }))
    };
    match form.text("do") {
        Some("assign") => assign(false),
        Some("pin") => assign(true),
        Some("free") => Ok(Handling::Assign(Assign {
            free: true,
            ..Assign::default()
        })),
        Some("break") => Ok(Handling::BreakHold),
        Some("cancel") => Ok(Handling::Cancel(Cancel {
            reason: form.get("reason")?,
        })),
        _ => Err(Refusal::invalid(
            "do",
            "is not something that this page does",
        )),
    }
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (filter, paging) = filters::read(&ui.query)?;
    let (items, leads) = (worklist::list(cx, &filter, &paging)?, ui.is(&[Role::Lead]));
    let title = if leads { "Queue handling" } else { "All items" };
    let states = [
        ("open", "Open"),
        ("held", "In hand"),
        ("scheduled", "Scheduled"),
        ("done", "Done"),
        ("cancelled", "Cancelled"),
    ];
    let state = ui
        .filter("state", "State")
        .or(filter.state)
        .select(Some("Unfinished"), states);
    let when_empty = html! {
        p { "There are no such items." }
        p.muted { "Widen the filter. Work comes in through the API, from a file, or by hand." }
    };
    let content = html! {
        div.heading { (filters::heading_in_entity(ui, title)) div.buttons { (downloads(ui, &ui.query)) } }
        (filters::bar(ui, &filter, "Anyone", state))
        (ui.post("", html! { @if leads { (toolbar(ui)) } (table(ui, &items, leads, when_empty)) }))
    };
    Ok(ui.page(title, content))
}

fn toolbar(ui: &Ui) -> Markup {
    let people = ui
        .clerks()
        .into_iter()
        .map(|(key, name)| (format!("user/{key}"), name.to_owned()));
    let teams = ui.named(Collection::Teams, ui.office.teams.keys());
    let teams = teams
        .into_iter()
        .map(|(key, name)| (format!("team/{key}"), format!("Team: {name}")));
    html! {
        div.toolbar {
            output data-selected { "None selected" }
            (ui.field("to", "Give the selected to").select(Some("Choose…"), people.chain(teams)))
            button name="do" value="assign" { "Assign" }
            button name="do" value="pin" { "Pin as urgent" }
            span.gap {}
            button name="do" value="free" title="Hand them back to the balancer" { "Free" }
            button name="do" value="break" data-confirm="Take the selected items out of their holders' hands?" {
                "Break hold"
            }
            button.danger name="do" value="cancel" data-confirm="Cancel the selected items? This can't be undone." {
                "Cancel items"
            }
        }
    }
}
