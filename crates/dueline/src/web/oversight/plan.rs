//! The page Plan: for each day of the weeks ahead, the work to be expected against people's time.

use std::collections::BTreeSet;

use axum::response::Response;
use dueline_domain::{
    Key,
    balancing::span_in_words,
    office::Collection,
    staffing::{PlanBy, PlanDay, PlanGroup, StaffingPlan},
};
use dueline_engine::{Context, Result, staffing};
use maud::{Markup, html};

use crate::{
    chart::{self, Series},
    web::common::{
        filters,
        refusals::{catch_invalid_input, refusal_alert},
        request::PageRequest,
        ui::Ui,
    },
};

const GROUPINGS: [(PlanBy, &str); 2] = [(PlanBy::Action, "Action"), (PlanBy::Team, "Team")];
const WEEKS: [(u8, &str); 4] = [(2, "2"), (6, "6"), (13, "13"), (26, "26")];

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let outcome = ui
        .query
        .filter()
        .map_err(Into::into)
        .and_then(|query| staffing::plan(cx, query));
    let results = match catch_invalid_input(outcome)? {
        Ok(plan) => results(ui, &plan),
        Err(refusal) => refusal_alert(&refusal),
    };

    let field = |name, label| ui.filter(name, label).or(ui.query.text(name));
    let content = html! {
        div.heading {
            h1 { "Plan" }
            a.button.quiet href="/absences" { "Absences" }
        }
        form.filters method="get" data-submit-on-change {
            (field("by", "By").select(None, GROUPINGS))
            (field("weeks", "Weeks").or(Some(6)).select(None, WEEKS))
            (filters::same_entity(ui))
            button { "Show" }
        }
        (results)
    };
    Ok(ui.page("Plan", content))
}

fn results(ui: &Ui, plan: &StaffingPlan) -> Markup {
    let is_worth_showing = |day: &&PlanDay| day.work_seconds > 0 || day.time_seconds > 0;
    let days: Vec<_> = plan.days.iter().filter(is_worth_showing).collect();

    html! {
        @if plan.too_little_history {
            p.message role="status" {
                "There is too little history to expect new work reliably. That takes three weeks in "
                "which work arrived, and there are " (plan.history_weeks) ". "
                "The backlog, the diary and people's time are right all the same."
            }
        }
        (overview_chart(&days))
        p.muted {
            "Each cell has the hours of work, with the new work that is expected, against the hours "
            "of those who can do it. People count for each of their actions, so an action can be "
            "short although they seem to have the time. Point at a cell to see where its work comes from."
        }
        @for week in days.chunk_by(|earlier, later| week_of(earlier) == week_of(later)) {
            (week_table(ui, plan.by, week))
        }
    }
}

fn week_of(day: &PlanDay) -> i8 {
    day.date.iso_week_date().week()
}

fn overview_chart(days: &[&PlanDay]) -> Markup {
    let labels: Vec<_> = days
        .iter()
        .map(|day| day.date.strftime("%-d %b").to_string())
        .collect();
    let series = |name: &str, seconds_of: fn(&PlanDay) -> i64| Series {
        name: name.to_owned(),
        values: days
            .iter()
            .map(|day| seconds_of(day) as f64 / 3600.0)
            .collect(),
    };

    let time = series("Time", |day| day.time_seconds);
    let work = series("Work", |day| day.work_seconds);
    chart::lines("Hours each day", chart::WHOLE, &labels, &[time, work])
}

fn week_table(ui: &Ui, by: PlanBy, days: &[&PlanDay]) -> Markup {
    let keys: BTreeSet<_> = days
        .iter()
        .flat_map(|day| &day.groups)
        .map(|group| group.key.as_ref())
        .collect();
    let heading = format!("From {}", days[0].date.strftime("%-d %B"));

    html! {
        div.scrolls tabindex="0" role="region" aria-label=(heading) {
            table.plan {
                thead {
                    tr {
                        th { (heading) }
                        @for day in days { th.number { (day.date.strftime("%a %-d")) } }
                    }
                }
                tbody {
                    @for key in keys {
                        tr {
                            th scope="row" dir="auto" { (group_name(ui, by, key)) }
                            @for day in days {
                                (group_cell(day.groups.iter().find(|group| group.key.as_ref() == key)))
                            }
                        }
                    }
                }
                tfoot {
                    tr {
                        th scope="row" { "All" }
                        @for day in days {
                            td.number.short[day.missing_seconds > 0] {
                                (work_against_time(day.work_seconds, day.time_seconds, day.missing_seconds))
                            }
                        }
                    }
                }
            }
        }
    }
}

fn group_name<'a>(ui: &Ui<'a>, by: PlanBy, key: Option<&'a Key>) -> &'a str {
    match (by, key) {
        (PlanBy::Action, Some(key)) => ui.office.name_of(Collection::Actions, key),
        (PlanBy::Team, Some(key)) => ui.office.name_of(Collection::Teams, key),
        (PlanBy::Action, None) => "Without an action",
        (PlanBy::Team, None) => "Without a team",
    }
}

fn group_cell(group: Option<&PlanGroup>) -> Markup {
    let Some(group) = group else {
        return html! { td {} };
    };

    let sources = &group.sources;
    let [arrivals, backlog, diary, waiting] = [
        sources.arrivals,
        sources.backlog,
        sources.diary,
        sources.waiting,
    ]
    .map(|seconds| span_in_words(seconds as i64));
    let tooltip =
        format!("New: {arrivals}. Backlog: {backlog}. Diary: {diary}. Waiting: {waiting}.");
    html! {
        td.number.short[group.missing_seconds > 0] title=(tooltip) {
            (work_against_time(group.work_seconds, group.time_seconds, group.missing_seconds))
        }
    }
}

fn work_against_time(work_seconds: i64, time_seconds: i64, missing_seconds: i64) -> Markup {
    let hours = |seconds: i64| format!("{:.1}", seconds as f64 / 3600.0);
    html! {
        (hours(work_seconds)) " " span.muted { "of " (hours(time_seconds)) }
        @if missing_seconds > 0 {
            br; strong { (hours(missing_seconds)) " short" }
        }
    }
}
