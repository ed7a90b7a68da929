//! The page "My work": a person's own list, from which they take their next item.

use axum::response::{IntoResponse, Redirect, Response};
use dueline_domain::{office::Role, worklist::Filter};
use dueline_engine::{Context, Permission, Result, release, worklist};
use maud::{Markup, html};

use super::{rejections, saved_filters, waiting};
use crate::{
    export::{self, Sheet},
    web::common::{
        filters, item_table,
        request::{PageRequest, Sent},
        ui::{Ui, downloads},
    },
};

/// Redirects each person to the page that they work in.
pub async fn home(request: PageRequest) -> Response {
    let caller = request.in_all_entities();
    match request.engine.read(&caller, start_page).await {
        Ok(path) => Redirect::to(&request.sent.query.at(path)).into_response(),
        Err(error) => request.fail(error),
    }
}

fn start_page(cx: &mut Context) -> Result<&'static str> {
    let only_oversees = cx.may(Permission::Oversee) && !cx.is(&[Role::Clerk]);
    Ok(if only_oversees { "/board" } else { "/work" })
}

/// Shows the page, or sends the list as a file if the address names a `format`.
pub async fn show(request: PageRequest) -> Response {
    if request.sent.query.text("format").is_some() {
        let sheet = sheet(&request).await;
        return request.download(sheet).await;
    }
    request.show(page).await
}

async fn sheet(request: &PageRequest) -> Result<Sheet> {
    let (filter, _) = filters::read(&request.sent.query)?;
    let make_sheet = move |cx: &mut Context| {
        let only_own = is_own_list(cx, &filter);
        Ok(export::items(filter.clone(), only_own))
    };
    request.engine.read(&request.caller, make_sheet).await
}

pub async fn act(request: PageRequest) -> Response {
    let sent = request.sent.clone();
    request.act(move |cx, _| handle_form(cx, &sent), page).await
}

/// Does what the form asks, and returns the address to go on to.
fn handle_form(cx: &mut Context, sent: &Sent) -> Result<String> {
    match sent.form.text("do") {
        Some("save-filter") => {
            let (filter, _) = filters::read(&sent.query)?;
            worklist::set_default_filter(cx, &filter)?;
            Ok(sent.here_with("filter-saved"))
        }
        Some("name-filter") => {
            let (filter, _) = filters::read(&sent.query)?;
            let name: String = sent.form.require("name")?;
            worklist::save_filter(cx, &name, Some(filter))?;
            Ok(sent.here_with("saved"))
        }
        Some("forget-filter") => {
            let name: String = sent.form.require("name")?;
            worklist::save_filter(cx, &name, None)?;
            Ok(sent.here_with("removed"))
        }
        Some("acknowledge") => {
            let id = sent.form.require("release")?;
            release::acknowledge(cx, id)?;
            Ok(sent.here())
        }
        _ => match worklist::next(cx)? {
            Some(item) => Ok(format!("/items/{}", item.id)),
            None => Ok(sent.here_with("nothing")),
        },
    }
}

/// Returns whether a filter stays within the viewer's own list, and names no colleague or team.
fn is_own_list(cx: &Context, filter: &Filter) -> bool {
    let names_colleague = filter
        .assignee
        .as_ref()
        .is_some_and(|assignee| assignee != cx.key);
    !names_colleague && filter.team.is_none()
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (requested_filter, paging) = filters::read(&ui.query)?;
    let default_filter = worklist::default_filter(cx)?;

    // The filter's form always sends `text`, even when all its fields are blank. So an address with
    // neither a filter nor `text` has not been through the form, and gets the person's default.
    let has_chosen = requested_filter != Filter::default() || ui.query.raw("text").is_some();
    let filter = if has_chosen {
        &requested_filter
    } else {
        &default_filter
    };

    // One's own waiting items have a section of their own, unless the filter is about waiting.
    let mut waiting_section = html! {};
    let items = if !is_own_list(cx, filter) {
        worklist::list(cx, filter, &paging)?
    } else if filter.waiting.is_some() {
        worklist::worklist(cx, filter, &paging)?
    } else {
        waiting_section = waiting::list_section(cx, ui, filter)?;
        let not_waiting = Filter {
            waiting: Some(false),
            ..filter.clone()
        };
        worklist::worklist(cx, &not_waiting, &paging)?
    };
    let rejections = rejections::section(cx, ui)?;
    let named_filters = worklist::saved_filters(cx)?;

    let selectable = false;
    let content = html! {
        (heading(cx, ui, filter))
        (rejections)
        (filters::bar(ui, filter, "Me, or nobody", html! {}))
        (saved_filters::tabs(ui, &named_filters, filter, &default_filter))
        (item_table::table(ui, &items, selectable, empty_list_text(filter)))
        (filters::wider_search_link(filter))
        (waiting_section)
    };
    Ok(ui.page("My work", content))
}

fn heading(cx: &Context, ui: &Ui, filter: &Filter) -> Markup {
    let buttons = html! {
        (downloads(ui, &saved_filters::as_query(filter)))
        @if cx.may(Permission::EnterItems) {
            a.button href="/new" data-key="a" { "New item " kbd { "a" } }
        }
        @if cx.may(Permission::TakeNext) {
            button.primary name="do" value="next" data-key="n" { "Take next " kbd { "n" } }
        }
    };
    html! {
        div.heading {
            h1 { "My work" }
            (ui.post("buttons", buttons))
        }
    }
}

fn empty_list_text(filter: &Filter) -> Markup {
    html! {
        @if *filter == Filter::default() {
            p { "Your list is empty." }
            p.muted {
                "New work appears here by itself. "
                "\"Take next\" also looks for work that colleagues need help with."
            }
        } @else {
            p { "No item matches this filter." }
            p {
                a href="/work?text=" { "Show all of your work" }
            }
        }
    }
}
