//! How the work has gone, as charts and as a table.

use axum::response::Response;
use dueline_domain::{Key, balancing::span_in_words, report::Figures};
use dueline_engine::{
    Context, Error, Result,
    report::{self, Report, ReportDay, ReportQuery},
};
use maud::{Markup, html};

use crate::{
    chart::{self, Series},
    web::common::{
        form::Form,
        request::PageRequest,
        ui::{Ui, downloads, empty, figures, grouped, sentence},
    },
};

const GROUPINGS: [(&str, &str); 4] = [
    ("action", "Action"),
    ("sla", "Service class"),
    ("team", "Team"),
    ("user", "Person"),
];

pub async fn show(visit: PageRequest) -> Response {
    if visit.sent.query.text("format").is_some() {
        return visit
            .download(query(&visit.sent.query).map(crate::export::report))
            .await;
    }
    visit.show(page).await
}

fn query(address: &Form) -> Result<ReportQuery> {
    Ok(address.with("only", None::<&str>).filter()?)
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let report = match query(&ui.query).and_then(|query| report::report(cx, query)) {
        Err(Error::Refused(refusal)) if refusal.code == "invalid" => Err(refusal),
        report => Ok(report?),
    };
    let days = report.as_ref().map_or(&[][..], |report| &report.days);
    let date = |name, label, day: Option<&ReportDay>| {
        ui.filter(name, label)
            .kind("date")
            .or(ui.query.text(name))
            .or(day.map(|day| day.date))
            .input()
    };

    let content = html! {
        div.heading { h1 { "Reports" } div.buttons { (downloads(ui, &ui.query)) } }
        form.filters method="get" data-submit-on-change {
            (ui.filter("by", "By").or(ui.query.text("by")).select(None, GROUPINGS))
            (date("from", "From", days.first()))
            (date("until", "Until", days.last()))
            (crate::web::common::filters::same_entity(ui))
            button { "Show" }
        }
        @match &report {
            Err(refusal) => p.message.refused role="alert" { (sentence(&refusal.message)) },
            Ok(report) if report.groups.is_empty() =>
                (empty("There was no work in these days.", "Choose other days, or come back once items have been completed.")),
            Ok(report) => { (charts(ui, report)) (table(ui, report)) }
        }
    };
    Ok(ui.page("Reports", content))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("–".to_owned(), |share| format!("{share:.0}%"))
}

/// What stands in an address for a group. No key is a dash.
fn word(key: &Option<Key>) -> &str {
    key.as_deref().unwrap_or("-")
}

fn name<'a>(ui: &Ui<'a>, report: &Report, word: &'a str) -> &'a str {
    if word == "-" {
        "None"
    } else {
        ui.office.name_of(report.by.collection(), word)
    }
}

/// Of all the work, or of the one group that the address names.
fn charts(ui: &Ui, report: &Report) -> Markup {
    let only = report
        .groups
        .iter()
        .find(|group| Some(word(&group.key)) == ui.query.text("only"));
    let of_day = |day: &ReportDay| match only {
        Some(only) => day
            .groups
            .iter()
            .find(|group| group.key == only.key)
            .map(|group| group.figures)
            .unwrap_or_default(),
        None => day.figures,
    };
    let labels: Vec<_> = report
        .days
        .iter()
        .map(|day| day.date.strftime("%-d %b").to_string())
        .collect();
    let series = |name: &str, value: fn(Figures) -> Option<f64>| Series {
        name: name.to_owned(),
        values: report
            .days
            .iter()
            .map(|day| value(of_day(day)).unwrap_or(f64::NAN))
            .collect(),
    };
    let chart = |title, series: &[Series]| chart::lines(title, chart::HALF, &labels, series);
    fn minutes(seconds: i64, of: Figures) -> Option<f64> {
        (of.timed > 0).then(|| seconds as f64 / 60.0 / of.timed as f64)
    }
    let total = only.map_or(report.total, |only| only.figures);
    html! {
        @if let Some(only) = only {
            p.message {
                "The charts show " strong { (name(ui, report, word(&only.key))) }
                ". " a href=(ui.query.with("only", None::<&str>).at("/reports")) { "Show all" }
            }
        }
        (figures([
            ("On time", html! { (percent(total.on_time_percent())) }),
            ("Done", html! { (grouped(total.done)) }),
            ("Backlog at the end", html! { (grouped(total.backlog)) }),
            ("Time taken, of that expected", html! { (percent(total.worked_percent())) }),
        ]))
        div.pairs {
            (chart("On time, in percent", &[series("On time", |day| day.on_time_percent())]))
            (chart("Items each day", &[
                series("Done", |day| Some(day.done as f64)),
                series("Of those, late", |day| Some(day.late as f64)),
            ]))
            (chart("Backlog at the end of the day", &[series("Open", |day| Some(day.backlog as f64))]))
            (chart("Minutes for an item", &[
                series("Real", |day| minutes(day.worked_seconds, day)),
                series("Expected", |day| minutes(day.expected_seconds, day)),
            ]))
        }
    }
}

fn table(ui: &Ui, report: &Report) -> Markup {
    let most = report
        .groups
        .iter()
        .map(|group| group.figures.done)
        .max()
        .unwrap_or(0) as f64;
    html! {
        table {
            thead {
                tr {
                    th { (GROUPINGS[report.by as usize].1) }
                    th.number { "Done" }
                    td.wide {}
                    th.number { "On time" }
                    th.number { "Backlog" }
                    th.wide.number { "Real" } th.wide.number { "Expected" } th.wide.number { "Cancelled" }
                }
            }
            tbody {
                @for group in &report.groups {
                    @let (sums, word) = (group.figures, word(&group.key));
                    tr {
                        td.title {
                            a href=(ui.query.with("only", Some(word)).at("/reports")) data-row dir="auto" {
                                (name(ui, report, word))
                            }
                        }
                        td.number { (grouped(sums.done)) }
                        td.wide.share { (chart::bar(0, sums.done as f64, most)) }
                        td.number { (percent(sums.on_time_percent())) }
                        td.number { (grouped(sums.backlog)) }
                        @for seconds in [sums.worked_seconds, sums.expected_seconds] {
                            td.wide.number { (seconds.checked_div(sums.timed).map_or("–".to_owned(), span_in_words)) }
                        }
                        td.wide.number { (grouped(sums.cancelled)) }
                    }
                }
            }
        }
    }
}
