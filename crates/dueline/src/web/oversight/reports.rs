//! The reports page: how the work has gone over some days, as charts and as a table of groups.
//!
//! The address's `by` says what the work is grouped by. Its `only` narrows the charts to one group.

use axum::response::Response;
use dueline_domain::{
    balancing::span_in_words,
    report::{Figures, NO_KEY, percent_in_digits},
};
use dueline_engine::{
    Context, Result,
    report::{self, Figure, Report, ReportDay, ReportGroup, ReportQuery},
};
use maud::{Markup, Render, html};

use super::learned_takes;
use crate::{
    chart::{self, Series},
    export,
    web::common::{
        facts::NO_VALUE,
        filters,
        form::Form,
        refusals::{catch_invalid_input, refusal_alert},
        request::PageRequest,
        ui::{Ui, downloads, empty, figures, grouped, rough_span},
    },
};

/// The values of `by` with their labels, in the order of the variants of [`Report::by`].
const GROUPINGS: [(&str, &str); 5] = [
    ("action", "Action"),
    ("sla", "Service class"),
    ("team", "Team"),
    ("user", "Person"),
    ("customer", "Customer"),
];

/// How many groups the table has at most. The download has all.
const GROUPS_SHOWN: usize = 500;

const DEADLINES: [(&str, &str); 2] = [("moved", "As moved"), ("original", "The original")];

/// Shows the page, or sends the report as a file if the address names a `format`.
pub async fn show(request: PageRequest) -> Response {
    if request.sent.query.text("format").is_some() {
        let sheet = read_query(&request.sent.query).map(export::report);
        return request.download(sheet).await;
    }
    request.show(page).await
}

fn read_query(query: &Form) -> Result<ReportQuery> {
    let report_query = query.without("only").filter()?;
    Ok(report_query)
}

pub(super) fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let outcome = read_query(&ui.query).and_then(|query| report::report(cx, query));
    let report = catch_invalid_input(outcome)?;
    let results = match &report {
        Ok(report) => results(ui, report),
        Err(refusal) => refusal_alert(refusal),
    };

    let content = html! {
        div.heading {
            h1 { "Reports" }
            div.buttons { (downloads(ui, &ui.query)) }
        }
        (query_form(ui, report.as_ref().ok()))
        (results)
        (learned_takes::section(cx, ui)?)
    };
    Ok(ui.page("Reports", content))
}

/// Renders the form. Where the address gives no dates, it shows those that the report covers.
fn query_form(ui: &Ui, report: Option<&Report>) -> Markup {
    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let first_day = report.and_then(|report| report.days.first());
    let last_day = report.and_then(|report| report.days.last());
    let from = field("from", "From").or(first_day.map(|day| day.date));
    let until = field("until", "Until").or(last_day.map(|day| day.date));

    html! {
        form.filters method="get" data-submit-on-change {
            (field("by", "By").select(None, GROUPINGS))
            (from.input_type("date").input())
            (until.input_type("date").input())
            (field("deadline", "Deadline").select(None, DEADLINES))
            (filters::same_entity(ui))
            button { "Show" }
        }
    }
}

fn results(ui: &Ui, report: &Report) -> Markup {
    if report.groups.is_empty() {
        return empty(
            "There was no work in these days.",
            "Choose other days, or come back once items have been completed.",
        );
    }

    let chosen_group = report
        .groups
        .iter()
        .find(|group| ui.query.text("only") == Some(key_in_address(group)));
    let totals = chosen_group.map_or(report.total, |group| group.figures);

    html! {
        @if let Some(group) = chosen_group { (chosen_group_notice(ui, report, group)) }
        (key_figures(&Links::new(ui, report, chosen_group), totals))
        (charts(report, chosen_group))
        (group_table(ui, report))
    }
}

fn chosen_group_notice(ui: &Ui, report: &Report, group: &ReportGroup) -> Markup {
    let address_of_all = ui.query.without("only").at("/reports");
    html! {
        p.message {
            "The charts show "
            strong { (group_name(ui, report, group)) }
            ". "
            a href=(address_of_all) { "Show all" }
        }
    }
}

/// Makes the links from a group's figures, or from the totals, to the items behind them.
struct Links {
    query: Form,
    /// Whether the report ends today. An earlier day's backlog was counted, but not listed.
    has_present_backlog: bool,
}

impl Links {
    fn new(ui: &Ui, report: &Report, group: Option<&ReportGroup>) -> Self {
        let last_day = report.days.last().map(|day| day.date);
        let query = Form::default()
            .with("entity", ui.query.text("entity"))
            .with("by", Some(report.by))
            .with("key", group.map(key_in_address))
            .with("from", report.days.first().map(|day| day.date))
            .with("until", last_day)
            .with("deadline", ui.query.text("deadline"));

        let today = ui.office.time_of_entity(&ui.entities[0]).zone.date(ui.now);
        Self {
            query,
            has_present_backlog: last_day == Some(today),
        }
    }

    /// Renders `text` as a link to a figure's items, unless their `count` is zero.
    fn to(&self, figure: Figure, count: i64, text: String) -> Markup {
        if count == 0 || (figure == Figure::Backlog && !self.has_present_backlog) {
            return text.render();
        }
        let address = self.query.with("figure", Some(figure)).at("/reports/items");
        html! { a href=(address) { (text) } }
    }

    fn count(&self, figure: Figure, count: i64) -> Markup {
        self.to(figure, count, grouped(count))
    }
}

fn key_figures(links: &Links, totals: Figures) -> Markup {
    let on_time = percent(totals.on_time_percent());
    let returned = percent(totals.returned_percent());
    let oldest = (totals.backlog > 0).then_some(totals.oldest_seconds);
    figures([
        ("On time", links.to(Figure::Late, totals.late, on_time)),
        ("Done", links.count(Figure::Done, totals.done)),
        (
            "Returned for correction",
            links.to(Figure::Returned, totals.returned, returned),
        ),
        (
            "Time taken, of that expected",
            percent(totals.worked_percent()).render(),
        ),
        (
            "Had to wait",
            links.count(Figure::Waited, totals.waited_for_others),
        ),
        ("Mean wait", mean_wait(totals).render()),
        (
            "Backlog at the end",
            links.count(Figure::Backlog, totals.backlog),
        ),
        ("Its mean age", age(totals.mean_age_seconds()).render()),
        ("Its oldest item", age(oldest).render()),
    ])
}

fn age(seconds: Option<i64>) -> String {
    // A count from before ages were kept has a backlog, and an age of zero.
    match seconds {
        Some(seconds) if seconds > 0 => rough_span(seconds),
        Some(_) | None => NO_VALUE.to_owned(),
    }
}

/// Returns the mean working time that was spent waiting, among the items that had to wait.
fn mean_wait(sums: Figures) -> String {
    mean_time(sums.waited_for_others_seconds, sums.waited_for_others)
}

fn mean_time(total_seconds: i64, items: i64) -> String {
    match total_seconds.checked_div(items) {
        Some(seconds) => span_in_words(seconds),
        None => NO_VALUE.to_owned(),
    }
}

/// Draws the charts of one group, or of all the work if none is chosen.
fn charts(report: &Report, chosen_group: Option<&ReportGroup>) -> Markup {
    let mut labels = Vec::new();
    let mut days = Vec::new();
    for day in &report.days {
        labels.push(day.date.strftime("%-d %b").to_string());
        days.push(figures_of_day(day, chosen_group));
    }

    let series = |name: &str, value_of: fn(&Figures) -> Option<f64>| Series {
        name: name.to_owned(),
        values: days
            .iter()
            .map(|day| value_of(day).unwrap_or(chart::NO_POINT))
            .collect(),
    };
    let on_time = series("On time", |day| day.on_time_percent());
    let done = series("Done", |day| Some(day.done as f64));
    let late = series("Of those, late", |day| Some(day.late as f64));
    let backlog = series("Open", |day| Some(day.backlog as f64));
    let real = series("Real", |day| mean_minutes(day.worked_seconds, day.timed));
    let expected = series("Expected", |day| {
        mean_minutes(day.expected_seconds, day.timed)
    });

    let line_chart = |title, series: &[Series]| chart::lines(title, chart::HALF, &labels, series);
    html! {
        div.pairs {
            (line_chart("On time, in percent", &[on_time]))
            (line_chart("Items each day", &[done, late]))
            (line_chart("Backlog at the end of the day", &[backlog]))
            (line_chart("Minutes for an item", &[real, expected]))
        }
    }
}

fn figures_of_day(day: &ReportDay, chosen_group: Option<&ReportGroup>) -> Figures {
    let Some(chosen_group) = chosen_group else {
        return day.figures;
    };
    match day
        .groups
        .iter()
        .find(|group| group.key == chosen_group.key)
    {
        Some(group) => group.figures,
        None => Figures::default(),
    }
}

fn mean_minutes(total_seconds: i64, items: i64) -> Option<f64> {
    (items > 0).then(|| total_seconds as f64 / 60.0 / items as f64)
}

fn group_table(ui: &Ui, report: &Report) -> Markup {
    let (_, grouping_label) = GROUPINGS[report.by as usize];
    let done_counts = report.groups.iter().map(|group| group.figures.done);
    let most_done = done_counts.max().unwrap_or(0);

    html! {
        table {
            thead {
                tr {
                    th { (grouping_label) }
                    th.number { "Done" }
                    td.wide {}
                    th.number { "On time" }
                    th.wide.number { "Late" }
                    th.wide.number { "Returned" }
                    th.number { "Backlog" }
                    th.wide.number { "Mean age" }
                    th.wide.number { "Real" }
                    th.wide.number { "Expected" }
                    th.wide.number { "Mean wait" }
                    th.wide.number { "Cancelled" }
                }
            }
            tbody {
                @for group in report.groups.iter().take(GROUPS_SHOWN) {
                    (group_row(ui, report, group, most_done))
                }
            }
            tfoot {
                tr {
                    td.title { "Total" }
                    (figure_cells(&Links::new(ui, report, None), report.total, html! {}))
                }
            }
        }
        @if report.groups.len() > GROUPS_SHOWN {
            p.muted {
                "These are the first " (GROUPS_SHOWN) " of " (grouped(report.groups.len()))
                " groups. The total and the download have all."
            }
        }
    }
}

fn group_row(ui: &Ui, report: &Report, group: &ReportGroup, most_done: i64) -> Markup {
    let sums = group.figures;
    let query = ui.query.with("only", Some(key_in_address(group)));
    let bar = chart::bar(0, sums.done as f64, most_done as f64);

    html! {
        tr {
            td.title {
                a href=(query.at("/reports")) data-row dir="auto" {
                    (group_name(ui, report, group))
                }
            }
            (figure_cells(&Links::new(ui, report, Some(group)), sums, bar))
        }
    }
}

fn figure_cells(links: &Links, sums: Figures, bar: Markup) -> Markup {
    let returned = percent(sums.returned_percent());
    html! {
        td.number { (links.count(Figure::Done, sums.done)) }
        td.wide.share { (bar) }
        td.number { (percent(sums.on_time_percent())) }
        td.wide.number { (links.count(Figure::Late, sums.late)) }
        td.wide.number { (links.to(Figure::Returned, sums.returned, returned)) }
        td.number { (links.count(Figure::Backlog, sums.backlog)) }
        td.wide.number { (age(sums.mean_age_seconds())) }
        td.wide.number { (mean_time(sums.worked_seconds, sums.timed)) }
        td.wide.number { (mean_time(sums.expected_seconds, sums.timed)) }
        td.wide.number { (links.to(Figure::Waited, sums.waited_for_others, mean_wait(sums))) }
        td.wide.number { (links.count(Figure::Cancelled, sums.cancelled)) }
    }
}

fn key_in_address(group: &ReportGroup) -> &str {
    group.key.as_deref().unwrap_or(NO_KEY)
}

fn group_name<'a>(ui: &Ui<'a>, report: &Report, group: &'a ReportGroup) -> &'a str {
    match &group.key {
        Some(key) => ui.office.name_of(report.by.collection(), key),
        None => "None",
    }
}

fn percent(value: Option<f64>) -> String {
    match value {
        Some(value) => format!("{}%", percent_in_digits(value)),
        None => NO_VALUE.to_owned(),
    }
}
