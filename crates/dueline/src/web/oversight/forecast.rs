//! The forecast. It takes too long to be part of each refresh of the Board, which therefore fetches it from here.

use axum::response::Response;
use dueline_domain::{Refusal, balancing::span_in_words, office::Collection};
use dueline_engine::{Context, Error};
use dueline_replay::forecast::{ForUser, Forecast, Totals, WhatIf};
use maud::{Markup, html};

use crate::web::common::{
    form::Form,
    request::PageRequest,
    ui::{Ui, grouped, sentence},
};

const ROWS: usize = 12;

pub async fn show(visit: PageRequest) -> Response {
    let forecast = async {
        crate::forecast::run(&visit.engine, &visit.caller, what_if(&visit.sent.query)?).await
    };
    let forecast = match forecast.await {
        Err(Error::Refused(refusal)) if refusal.code == "invalid" => Err(refusal),
        Err(error) => return visit.fail(error),
        Ok(forecast) => Ok(forecast),
    };
    let page = move |_: &mut Context, ui: &Ui| {
        let outcome = match &forecast {
            Ok(forecast) => outcome(ui, forecast),
            Err(refusal) => {
                html! { p.message.refused role="alert" { (sentence(&refusal.message)) } }
            }
        };
        Ok(ui.page(
            "Forecast",
            html! {
                div.heading { h1 { "Forecast" } }
                (question(ui)) div #forecast { (outcome) }
                @if let Ok(forecast) = &forecast { (headline(forecast)) }
            },
        ))
    };
    visit.show(page).await
}

/// For the Board's first figure, which no what-if changes.
fn headline(forecast: &Forecast) -> Markup {
    let late = forecast.unchanged.unwrap_or(forecast.totals).late;
    html! { div hidden { dl { dt { "Will be late" } dd #late .danger[late > 0] { (grouped(late)) } } } }
}

pub fn address(ui: &Ui) -> String {
    ui.query.with("notice", None::<&str>).at("/forecast")
}

/// The Board's part.
pub fn section(ui: &Ui) -> Markup {
    let address = address(ui);
    html! {
        section #outlook {
            div.heading { h2.major { "Forecast" } }
            (question(ui))
            div #forecast data-from=(address) { p { a href=(address) { "Work out what will be late" } } }
        }
    }
}

fn what_if(query: &Form) -> Result<WhatIf, Refusal> {
    Ok(WhatIf {
        absent: query.get("absent")?.into_iter().collect(),
        longer: query
            .get("stays")?
            .zip(query.get("longer")?)
            .map(|(user, longer)| ForUser(user, longer))
            .into_iter()
            .collect(),
        allow: query
            .get("learns")?
            .zip(query.get("action")?)
            .map(|(user, action)| ForUser(user, action))
            .into_iter()
            .collect(),
        patience: query.get("patience")?,
        help: query.get("help")?,
        ..WhatIf::default()
    })
}

fn question(ui: &Ui) -> Markup {
    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    html! {
        form.filters method="get" action={ (ui.uri.path()) "#outlook" } {
            input type="hidden" name="entity" value=[ui.query.text("entity")];
            (field("absent", "What if away today").select(Some("Nobody"), ui.clerks()))
            (field("stays", "Or staying on").select(Some("Nobody"), ui.clerks()))
            (field("longer", "for").select(None, [("1h", "1 hour"), ("2h", "2 hours"), ("4h", "4 hours")]))
            (field("learns", "Or allowed").select(Some("Nobody"), ui.clerks()))
            (field("action", "to").select(None, ui.named(Collection::Actions, ui.office.actions.keys())))
            (field("help", "Help").select(Some("As set"), [(true, "On"), (false, "Off")]))
            (field("patience", "Triage").select(Some("As set"), [("0h", "Off"), ("8h", "8 hours"), ("50h", "50 hours")]))
            button { "Try" }
        }
    }
}

fn outcome(ui: &Ui, forecast: &Forecast) -> Markup {
    let figure = |label, show: fn(Totals) -> String| {
        html! {
            div {
                dt { (label) }
                dd {
                    (show(forecast.totals))
                    @if let Some(unchanged) = forecast.unchanged { " " small.muted { "instead of " (show(unchanged)) } }
                }
            }
        }
    };
    let mut people: Vec<_> = forecast
        .people
        .iter()
        .filter_map(|person| Some((person.runs_dry_at?, &person.user)))
        .collect();
    people.sort();
    html! {
        dl.figures {
            (figure("Will be late", |totals| grouped(totals.late)))
            (figure("Hours missing", |totals| span_in_words(totals.missing_seconds)))
            (figure("Not done in 14 days", |totals| grouped(totals.unfinished)))
        }
        div.columns {
            div { (late_items(ui, forecast)) }
            div {
                @if !forecast.actions.is_empty() {
                    table {
                        thead { tr { th { "Action" } th.number { "Late" } th.number { "Missing" } } }
                        tbody { @for row in forecast.actions.iter().take(ROWS) { tr {
                            td.title {
                                (row.action.as_ref().map_or("None", |action| ui.office.name_of(Collection::Actions, action)))
                            }
                            td.number { (grouped(row.late)) } td.number { (span_in_words(row.missing_seconds)) }
                        } } }
                    }
                }
                table {
                    thead { tr { th { "First to run out of work" } th.number { "When" } } }
                    tbody {
                        @for (at, user) in people.iter().take(ROWS) {
                            tr { td { (ui.person(user)) } td.number { (ui.exact(*at)) } }
                        }
                    }
                }
            }
        }
        p.muted {
            "From " (grouped(forecast.items)) " items" @if forecast.truncated { " of the highest rank" }
            ", their expected durations and people's hours. New work, and signatures that aren't open yet, come on top."
        }
    }
}

fn late_items(ui: &Ui, forecast: &Forecast) -> Markup {
    html! {
        @if forecast.late_items.is_empty() {
            div.empty { p { "Everything will be done on time." } }
        } @else {
            table {
                thead { tr { th { "Will be late" } th.wide { "Due" } th.number { "By" } th.wide { "With" } } }
                tbody { @for item in forecast.late_items.iter().take(ROWS) { tr {
                    td.title { a href={ "/items/" (item.id) } dir="auto" { (item.title) } }
                    td.wide { (ui.exact(item.due_at)) }
                    td.number { (item.late_seconds.map_or("Not done".to_owned(), span_in_words)) }
                    td.wide { @if let Some(user) = &item.user { (ui.person(user)) } }
                } } }
            }
            @if forecast.totals.late > ROWS { p.muted { "And " (grouped(forecast.totals.late - ROWS)) " more." } }
        }
    }
}
