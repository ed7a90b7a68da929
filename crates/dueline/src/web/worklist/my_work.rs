use std::collections::BTreeMap;

use axum::response::{IntoResponse, Redirect, Response};
use dueline_domain::{office::Role, worklist::Filter};
use dueline_engine::{Context, Result, release, worklist};
use maud::{Markup, html};

use super::rejections;
use crate::web::common::{
    filters,
    form::Form,
    item_table::table,
    request::PageRequest,
    ui::{Ui, downloads},
};

/// Sends each person to the page that they work in.
pub async fn home(visit: PageRequest) -> Response {
    let oversees = |cx: &mut Context| {
        Ok(!cx.is(&[Role::Clerk]) && cx.is(&[Role::Lead, Role::Admin, Role::Auditor]))
    };
    match visit.engine.read(&visit.in_all_entities(), oversees).await {
        Ok(oversees) => {
            Redirect::to(
                &visit
                    .sent
                    .query
                    .at(if oversees { "/board" } else { "/work" }),
            )
            .into_response()
        }
        Err(error) => visit.fail(error),
    }
}

pub async fn show(visit: PageRequest) -> Response {
    if visit.sent.query.text("format").is_some() {
        let sheet = async {
            let (filter, _) = filters::read(&visit.sent.query)?;
            visit
                .engine
                .read(&visit.caller, move |cx| {
                    Ok(crate::export::items(filter.clone(), is_own(cx, &filter)))
                })
                .await
        };
        return visit.download(sheet.await).await;
    }
    visit.show(page).await
}

pub async fn act(visit: PageRequest) -> Response {
    let sent = visit.sent.clone();
    let act = move |cx: &mut Context, form: &Form| match form.text("do") {
        Some("save-filter") => worklist::set_default_filter(cx, &filters::read(&sent.query)?.0)
            .map(|()| sent.here_with("filter-saved")),
        Some("name-filter") => {
            let filter = filters::read(&sent.query)?.0;
            worklist::save_filter(cx, &form.require::<String>("name")?, Some(filter))
                .map(|()| sent.here_with("saved"))
        }
        Some("forget-filter") => worklist::save_filter(cx, &form.require::<String>("name")?, None)
            .map(|()| sent.here_with("removed")),
        Some("acknowledge") => {
            release::acknowledge(cx, form.require("release")?).map(|_| sent.here())
        }
        _ => Ok(worklist::next(cx)?.map_or_else(
            || sent.here_with("nothing"),
            |item| format!("/items/{}", item.id),
        )),
    };
    visit.act(act, page).await
}

fn is_own(cx: &Context, filter: &Filter) -> bool {
    filter
        .assignee
        .as_ref()
        .is_none_or(|person| person == cx.key)
        && filter.team.is_none()
}

/// As the filter's form would send it.
fn query_of(filter: &Filter) -> Form {
    let query = Form::read(
        serde_html_form::to_string(filter)
            .unwrap_or_default()
            .as_bytes(),
    );
    query.with("text", Some(filter.text.as_deref().unwrap_or_default()))
}

fn saved_filters(
    ui: &Ui,
    saved: &BTreeMap<String, Filter>,
    current: &Filter,
    may_be_default: bool,
) -> Markup {
    let (all, name) = (
        Filter::default(),
        saved
            .iter()
            .find(|(_, filter)| *filter == current)
            .map(|(name, _)| name),
    );
    let tab = |name: &str, filter: &Filter| {
        html! {
            a href=(query_of(filter).at("/work")) aria-current=[(filter == current).then_some("true")] { bdi { (name) } }
        }
    };
    let post = |content: Markup| {
        html! {
            form.inline method="post" action=(query_of(current).at("/work")) { (ui.token()) (content) }
        }
    };
    html! {
        @if !saved.is_empty() || *current != all || may_be_default {
            div.tabs {
                (tab("All my work", &all))
                @for (name, filter) in saved { (tab(name, filter)) }
                span.gap {}
                @if let Some(name) = name {
                    (post(html! {
                        input type="hidden" name="name" value=(name);
                        button.quiet name="do" value="forget-filter" { "Forget this filter" }
                    }))
                } @else if *current != all {
                    (post(html! {
                        input name="name" value=[ui.form.raw("name")] required maxlength="40"
                            placeholder="Name this filter" aria-label="Name this filter";
                        button name="do" value="name-filter" { "Save" }
                    }))
                }
                @if may_be_default {
                    (post(html! { button.quiet name="do" value="save-filter" { "Open my list like this" } }))
                }
            }
        }
    }
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let ((asked, paging), saved) = (filters::read(&ui.query)?, worklist::default_filter(cx)?);
    // The filter's form always sends `text`, so an address without it has not been through the form.
    let filter = if asked == Filter::default() && ui.query.raw("text").is_none() {
        saved.clone()
    } else {
        asked
    };
    let items = if is_own(cx, &filter) {
        worklist::worklist(cx, &filter, &paging)?
    } else {
        worklist::list(cx, &filter, &paging)?
    };
    let query = query_of(&filter);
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
        (downloads(ui, &query))
        @if cx.is(&[Role::Clerk, Role::Lead]) { a.button href="/new" data-key="a" { "New item " kbd { "a" } } }
        @if cx.is(&[Role::Clerk, Role::Admin]) {
            button.primary name="do" value="next" data-key="n" { "Take next " kbd { "n" } }
        }
    };
    let content = html! {
        div.heading { h1 { "My work" } (ui.post("buttons", buttons)) }
        (rejections::section(cx, ui)?)
        (filters::bar(ui, &filter, "Me, or nobody", html! {}))
        (saved_filters(ui, &worklist::saved_filters(cx)?, &filter, filter != saved))
        (table(ui, &items, false, when_empty))
        @if let Some(text) = &filter.text {
            p {
                a href=(Form::default().with("text", Some(text)).at("/handling")) {
                    "Search everyone's items, also finished ones"
                }
            }
        }
    };
    Ok(ui.page("My work", content))
}
