//! The search page, which finds an item whoever has it, finished or not, in all of a person's
//! entities. The box in the sidebar leads here.

use axum::response::{IntoResponse, Redirect, Response};
use dueline_engine::{Context, Result, worklist};
use maud::{Markup, html};

use crate::web::common::{filters, form::Form, item_table, request::PageRequest, ui::Ui};

pub async fn show(mut request: PageRequest) -> Response {
    // The sidebar's box has a name of its own, because it shares each page with a list's filter.
    if let Some(words) = request.sent.query.raw("q") {
        let address = Form::default().with("text", Some(words)).at("/search");
        return Redirect::to(&address).into_response();
    }

    request.caller = request.in_all_entities();
    request.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (filter, paging) = filters::read(&ui.query)?;
    let items = worklist::search(cx, &filter, &paging)?;

    let when_empty = html! {
        p { "No item matches, finished or not." }
        p.muted { "Try fewer words, the start of a word, or the last digits of a number." }
    };
    let selectable = false;
    let content = html! {
        div.heading { h1 { "Search" } }
        (filters::bar(ui, &filter, "Anyone", filters::state_control(ui, &filter, "Any")))
        (item_table::table(ui, &items, selectable, when_empty))
    };
    Ok(ui.page("Search", content))
}
