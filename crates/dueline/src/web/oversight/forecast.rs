//! The forecast's page, and its section on the Board.
//!
//! A forecast takes too long to be part of each refresh of the Board. So the Board has placeholders
//! with `data-from`, and the script fills each from the element with the same id on this page.
//!
//! The forecast arrives with only the entities and people that the viewer may see.

use axum::response::Response;
use dueline_domain::{
    Refusal,
    balancing::{Triage, span_in_words},
    office::Collection,
};
use dueline_engine::{Context, Result};
use dueline_replay::forecast::{ForUser, Forecast, LateItem, Shortfall, Totals, WhatIf};
use maud::{Markup, html};

use super::remedies;
use crate::web::common::{
    filters,
    form::Form,
    refusals::{catch_invalid_input, refusal_alert},
    request::PageRequest,
    ui::{Ui, grouped},
};

/// The most rows that each table shows.
const ROWS: usize = 12;

pub async fn show(request: PageRequest) -> Response {
    let outcome = run_forecast(&request).await;
    let forecast = match catch_invalid_input(outcome) {
        Ok(forecast) => forecast,
        Err(error) => return request.fail(error),
    };

    let render = move |_: &mut Context, ui: &Ui| Ok(page(ui, &forecast));
    request.show(render).await
}

async fn run_forecast(request: &PageRequest) -> Result<Forecast> {
    let what_if = read_what_if(&request.sent.query)?;
    request.engine.forecast(&request.caller, what_if).await
}

/// Reads [`what_if_form`]. A question that takes two fields counts only if both are filled in.
fn read_what_if(query: &Form) -> Result<WhatIf, Refusal> {
    let mut what_if = WhatIf::default();
    if let Some(user) = query.get("absent")? {
        what_if.absent.push(user);
    }

    let stays = query.get("stays")?;
    let longer = query.get("longer")?;
    if let (Some(user), Some(longer)) = (stays, longer) {
        what_if.longer.push(ForUser(user, longer));
    }

    let learns = query.get("learns")?;
    let action = query.get("action")?;
    if let (Some(user), Some(action)) = (learns, action) {
        what_if.allow.push(ForUser(user, action));
    }

    what_if.patience = query.get("patience")?;
    what_if.triage = query.get("triage")?;
    what_if.help = query.get("help")?;
    Ok(what_if)
}

fn page(ui: &Ui, forecast: &Result<Forecast, Refusal>) -> Markup {
    let content = html! {
        div.heading {
            h1 { "Forecast" }
        }
        (what_if_form(ui))
        @match forecast {
            Ok(forecast) => {
                div #forecast { (results(ui, forecast)) }
                (figure_for_board(forecast))
            }
            Err(refusal) => {
                div #forecast { (refusal_alert(refusal)) }
            }
        }
    };
    ui.page("Forecast", content)
}

/// Returns the address of the forecast for the entity and the what-if of the present page.
pub fn address(ui: &Ui) -> String {
    ui.query.without("notice").at("/forecast")
}

/// Renders the Board's section. Without script, it has a link in place of the forecast.
pub fn board_section(ui: &Ui) -> Markup {
    let address = address(ui);
    html! {
        section #outlook {
            div.heading {
                h2.major { "Forecast" }
            }
            (remedies::board_section(ui))
            (what_if_form(ui))
            div #forecast data-from=(address) {
                p {
                    a href=(address) { "Work out what will be late" }
                }
            }
        }
    }
}

/// Renders the hidden source of the Board's first figure, which no what-if changes.
fn figure_for_board(forecast: &Forecast) -> Markup {
    let late = forecast.unchanged.unwrap_or(forecast.totals).late;
    html! {
        div hidden {
            dl {
                dt { "Will be late" }
                dd #late .danger[late > 0] { (grouped(late)) }
            }
        }
    }
}

fn what_if_form(ui: &Ui) -> Markup {
    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let extra_hours = [("1h", "1 hour"), ("2h", "2 hours"), ("4h", "4 hours")];
    let actions = ui.named(Collection::Actions, ui.office.actions.keys());
    let on_or_off = [(true, "On"), (false, "Off")];
    let triages = [
        (Triage::ByPatience, "By patience"),
        (Triage::BySize, "By size"),
    ];
    let patiences = [("0h", "Off"), ("8h", "8 hours"), ("50h", "50 hours")];

    html! {
        form.filters method="get" action={ (ui.uri.path()) "#outlook" } {
            (filters::same_entity(ui))
            (field("absent", "What if away today").select(Some("Nobody"), ui.clerks()))
            (field("stays", "Or staying on").select(Some("Nobody"), ui.clerks()))
            (field("longer", "for").select(None, extra_hours))
            (field("learns", "Or allowed").select(Some("Nobody"), ui.clerks()))
            (field("action", "to").select(None, actions))
            (field("help", "Help").select(Some("As set"), on_or_off))
            (field("triage", "Triage").select(Some("As set"), triages))
            (field("patience", "Patience").select(Some("As set"), patiences))
            button { "Try" }
        }
    }
}

fn results(ui: &Ui, forecast: &Forecast) -> Markup {
    html! {
        dl.figures {
            (figure(forecast, "Will be late", |totals| grouped(totals.late)))
            (figure(forecast, "Hours missing", |totals| span_in_words(totals.missing_seconds)))
            (figure(forecast, "Not done in 14 days", |totals| grouped(totals.unfinished)))
        }
        div.columns {
            div { (late_item_table(ui, forecast)) }
            div {
                @if !forecast.actions.is_empty() { (shortfall_table(ui, &forecast.actions)) }
                (out_of_work_table(ui, forecast))
            }
        }
        p.muted {
            "From " (grouped(forecast.items)) " items"
            @if forecast.truncated { " of the highest rank" }
            ", their expected durations and people's hours. "
            "New work, and signatures that aren't open yet, come on top."
        }
    }
}

/// Renders one of the totals. Under a what-if, it adds what that total is as things stand.
fn figure(forecast: &Forecast, label: &str, value_of: fn(Totals) -> String) -> Markup {
    html! {
        div {
            dt { (label) }
            dd {
                (value_of(forecast.totals))
                @if let Some(unchanged) = forecast.unchanged {
                    " "
                    small.muted { "instead of " (value_of(unchanged)) }
                }
            }
        }
    }
}

fn late_item_table(ui: &Ui, forecast: &Forecast) -> Markup {
    if forecast.late_items.is_empty() {
        return html! {
            div.empty {
                p { "Everything will be done on time." }
            }
        };
    }

    let not_shown = forecast.totals.late.saturating_sub(ROWS);
    html! {
        table {
            thead {
                tr {
                    th { "Will be late" }
                    th.wide { "Due" }
                    th.number { "By" }
                    th.wide { "With" }
                }
            }
            tbody {
                @for item in forecast.late_items.iter().take(ROWS) { (late_item_row(ui, item)) }
            }
        }
        @if not_shown > 0 {
            p.muted { "And " (grouped(not_shown)) " more." }
        }
    }
}

fn late_item_row(ui: &Ui, item: &LateItem) -> Markup {
    let late_by = match item.late_seconds {
        Some(seconds) => span_in_words(seconds),
        None => "Not done".to_owned(),
    };
    html! {
        tr {
            td.title {
                a href={ "/items/" (item.id) } dir="auto" { (item.title) }
            }
            td.wide { (ui.exact(item.due_at)) }
            td.number { (late_by) }
            td.wide {
                @if let Some(user) = &item.user { (ui.person(user)) }
            }
        }
    }
}

fn shortfall_table(ui: &Ui, shortfalls: &[Shortfall]) -> Markup {
    html! {
        table {
            thead {
                tr {
                    th { "Action" }
                    th.number { "Late" }
                    th.number { "Missing" }
                }
            }
            tbody {
                @for shortfall in shortfalls.iter().take(ROWS) { (shortfall_row(ui, shortfall)) }
            }
        }
    }
}

fn shortfall_row(ui: &Ui, shortfall: &Shortfall) -> Markup {
    let action = match &shortfall.action {
        Some(action) => ui.office.name_of(Collection::Actions, action),
        None => "None",
    };
    html! {
        tr {
            td.title { (action) }
            td.number { (grouped(shortfall.late)) }
            td.number { (span_in_words(shortfall.missing_seconds)) }
        }
    }
}

fn out_of_work_table(ui: &Ui, forecast: &Forecast) -> Markup {
    let people = forecast.first_out_of_work();
    html! {
        table {
            thead {
                tr {
                    th { "First to run out of work" }
                    th.number { "When" }
                }
            }
            tbody {
                @for (at, user) in people.into_iter().take(ROWS) {
                    tr {
                        td { (ui.person(user)) }
                        td.number { (ui.exact(at)) }
                    }
                }
            }
        }
    }
}
