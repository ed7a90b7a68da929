//! The page that lists the items behind one figure of a report.

use axum::response::Response;
use dueline_domain::report::NO_KEY;
use dueline_engine::{
    Context, Result,
    report::{self, Figure, FigureQuery},
};
use maud::{Markup, html};

use crate::web::common::{history::moment, item_table, request::PageRequest, ui::Ui};

const ROWS: usize = 50;

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let query: FigureQuery = ui.query.filter()?;
    let items = report::items_behind(cx, &query, &ui.paging(ROWS))?;

    let title = match query.figure {
        Figure::Done => "Done",
        Figure::Late => "Done late",
        Figure::Cancelled => "Cancelled",
        Figure::Returned => "Returned for correction",
        Figure::Waited => "Had to wait",
        Figure::Backlog => "Open now",
    };
    let report_query = ui.query.without("figure").without("key").without("after");
    let when_empty = html! {
        @if items.next.is_some() {
            p { "None were found so far. The next page looks further back." }
        } @else {
            p { "There are no such items, or retention has deleted them." }
        }
    };

    let selectable = false;
    let content = html! {
        div.heading {
            div {
                h1 { (title) }
                p.subtitle { (scope(ui, &query)) }
            }
            a.button href=(report_query.at("/reports")) data-key="u" { "Back to the report" }
        }
        (item_table::table(ui, &items, selectable, when_empty))
    };
    Ok(ui.page(title, content))
}

/// Says which group and which days the figure is of.
fn scope(ui: &Ui, query: &FigureQuery) -> Markup {
    let group = match query.key.as_deref() {
        None => "All work",
        Some(NO_KEY) => "Work without a group",
        Some(key) => ui
            .office
            .name_of(query.by.unwrap_or_default().collection(), key),
    };
    html! {
        bdi { (group) }
        @if let (Some(from), Some(until)) = (query.from, query.until) {
            @if query.figure != Figure::Backlog {
                ", from " (moment(ui, from)) " to " (moment(ui, until))
            }
        }
    }
}
