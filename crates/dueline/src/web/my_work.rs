use axum::response::{IntoResponse, Redirect, Response};
use dueline_domain::{office::Role, worklist::Filter};
use dueline_engine::{Context, Result, worklist};
use maud::{Markup, html};

use super::{
    filters::{self, Blanks},
    item_table::table,
    ui::Ui,
    visit::Visit,
};

/// Sends each person to the page that they work in.
pub(super) async fn home(visit: Visit) -> Response {
    let oversees = |cx: &mut Context| Ok(!cx.is(&[Role::Clerk]) && cx.is(&[Role::Lead, Role::Admin, Role::Auditor]));
    match visit.engine.read(&visit.caller, oversees).await {
        Ok(oversees) => Redirect::to(&visit.sent.query.at(if oversees { "/board" } else { "/work" })).into_response(),
        Err(error) => visit.fail(error),
    }
}

pub(super) async fn show(visit: Visit) -> Response {
    visit.show(page).await
}

pub(super) async fn act(visit: Visit) -> Response {
    let sent = visit.sent.clone();
    let act = move |cx: &mut Context, form: &super::form::Form| match form.text("do") {
        Some("save-filter") => {
            worklist::set_default_filter(cx, &filters::read(&sent.query)?.0).map(|()| sent.here_with("filter-saved"))
        }
        _ => Ok(worklist::next(cx)?.map_or_else(|| sent.here_with("nothing"), |item| format!("/items/{}", item.id))),
    };
    visit.act(act, page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let ((asked, paging), saved) = (filters::read(&ui.query)?, worklist::default_filter(cx)?);
    // The filter's form always sends `text`, so an address without it has not been through the form.
    let filter = if asked == Filter::default() && ui.query.raw("text").is_none() { saved.clone() } else { asked };
    let of_others = filter.assignee.as_ref().is_some_and(|person| person != cx.key) || filter.team.is_some();
    let items =
        if of_others { worklist::list(cx, &filter, &paging)? } else { worklist::worklist(cx, &filter, &paging)? };
    let when_empty = html! {
        @if filter == Filter::default() {
            p { "Your list is empty." }
            p.muted { "New work appears here by itself. \"Take next\" also looks for work that colleagues need help with." }
        } @else {
            p { "No item matches this filter." }
            p { a href="/work?text=" { "Show all of your work" } }
        }
    };
    let buttons = html! {
        @if filter != saved { button.quiet name="do" value="save-filter" { "Save as my default filter" } }
        @if cx.is(&[Role::Clerk, Role::Lead]) { a.button href="/new" data-key="a" { "New item " kbd { "a" } } }
        @if cx.is(&[Role::Clerk, Role::Admin]) { button.primary name="do" value="next" data-key="n" { "Take next " kbd { "n" } } }
    };
    let content = html! {
        div.heading { h1 { "My work" } (ui.post("buttons", buttons)) }
        (filters::bar(ui, &filter, &Blanks { person: "Me, or nobody", entity: Some("All") }, html! {}))
        (table(ui, &items, false, when_empty))
        p.keys { kbd { "j" } " " kbd { "k" } " move · " kbd { "Enter" } " open · " kbd { "/" } " search" }
    };
    Ok(ui.page("My work", content))
}
