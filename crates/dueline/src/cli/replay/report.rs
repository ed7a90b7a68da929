//! The page that `dueline replay --report` writes. It holds its styles and charts, so it needs no
//! other file.

use std::collections::BTreeMap;

use dueline_replay::{
    model::{Model, PolicyName},
    score::Score,
};
use jiff::ToSpan;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Outcome;
use crate::{
    chart::{self, Series},
    web::STYLE,
};

pub(super) fn page(log_name: &str, model: &Model, outcome: &Outcome) -> Markup {
    let scores = &outcome.policies;
    let days = day_labels(model, scores);
    let open_items = backlog_series(scores, |(open, _)| open);
    let overdue_items = backlog_series(scores, |(_, overdue)| overdue);
    let backlog_chart = chart::lines(
        "Backlog: open items at the end of each day",
        chart::WHOLE,
        &days,
        &open_items,
    );
    let lateness_chart = chart::lines(
        "Lateness: overdue items at the end of each day",
        chart::WHOLE,
        &days,
        &overdue_items,
    );

    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Replay of " (log_name) }
                style { (PreEscaped(STYLE)) }
            }
            body { main {
                div.heading { div {
                    h1 { "Replay of " (log_name) }
                    p.subtitle {
                        (outcome.items) " items for " (outcome.people) " people, at a load of "
                        (format!("{:.2}", outcome.load))
                    }
                } }
                div.scrolls { (comparison_table(model, scores)) }
                (backlog_chart)
                (lateness_chart)
                section.card { h2 { "Assumptions" } (assumptions(model, outcome)) }
                h2 { "Load per person: work as a share of the time present" }
                div.scrolls { (load_table(model, scores)) }
            } }
        }
    }
}

fn day_labels(model: &Model, scores: &[Score]) -> Vec<String> {
    let day_count = scores.first().map_or(0, |score| score.backlog.len());
    let days = model.first_day().series(1.day()).take(day_count);
    days.map(|day| day.strftime("%-d %b %Y").to_string())
        .collect()
}

/// Returns a line for each policy. `pick` chooses between a day's open and overdue items.
fn backlog_series(scores: &[Score], pick: fn((i64, i64)) -> i64) -> Vec<Series> {
    let mut series = Vec::new();
    for score in scores {
        series.push(Series {
            name: score.name.to_string(),
            values: score.backlog.iter().map(|day| pick(*day) as f64).collect(),
        });
    }
    series
}

fn comparison_table(model: &Model, scores: &[Score]) -> Markup {
    let highest_percent = scores
        .iter()
        .map(|score| score.late_percent)
        .fold(0.0, f64::max);
    html! {
        table {
            thead { tr {
                th { "Policy" }
                th.wide { "Rule" }
                th.number { "Late" }
                td {}
                th.number { "Never finished" }
                th.number { "Hours late in all" }
                th.number { "Worst, in hours" }
                th.number { "Take-overs per item" }
            } }
            tbody { @for (number, score) in scores.iter().enumerate() { tr {
                td { strong { (score.name) } }
                td.wide.muted { (describe_policy(model, score.name)) }
                td.number { (format!("{:.2}%", score.late_percent)) }
                td { (chart::bar(number, score.late_percent, highest_percent)) }
                td.number { (score.unfinished) }
                td.number { (format!("{:.0}", score.hours_late)) }
                td.number { (format!("{:.1}", score.worst_hours_late)) }
                td.number { (format!("{:.2}", score.take_overs_per_item)) }
            } } }
        }
    }
}

fn describe_policy(model: &Model, policy: PolicyName) -> String {
    match policy {
        PolicyName::RoundRobin => "Personal lists, dealt in turns".into(),
        PolicyName::FewestItems => "Personal lists, dealt to the shortest".into(),
        PolicyName::PoolOldest => "One shared list, oldest first".into(),
        PolicyName::PoolDue => "One shared list, earliest deadline first".into(),
        PolicyName::Fair => "Dueline without help".into(),
        PolicyName::Help => "Dueline with help, its default".into(),
        PolicyName::Triage => format!("Dueline with a patience of {}", model.patience()),
        PolicyName::TriageBySize => "Dueline with triage by size".into(),
    }
}

/// Says how Dueline's expected times differ from the log's means, if they do.
pub(super) fn assumption_on_times(model: &Model) -> Option<String> {
    let mut sentences = Vec::new();
    if model.takes_error != 1.0 {
        let factor = model.takes_error;
        sentences.push(format!(
            "Dueline is given times that are wrong by a factor of {factor}."
        ));
    }
    if model.learns_takes {
        sentences.push("Dueline learns the times from finished work.".to_owned());
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn assumptions(model: &Model, outcome: &Outcome) -> Markup {
    let time = model.time();
    let hours: BTreeMap<String, Vec<String>> = (*time.hours).clone().into();
    html! {
        ul {
            li {
                "An item arrives when the row before it in its case ended, or at its own start if "
                "that is earlier."
            }
            li {
                "Its work is its end less its start, from a second to two hours. A load that was "
                "given scales all work alike. Policies see only the mean of each activity."
            }
            @if let Some(assumption) = assumption_on_times(model) { li { (assumption) } }
            li {
                "People can do what they did anywhere in the log. Each day they are present from "
                "their first start to the end of their last work, take work whenever they are "
                "idle, and finish what they start."
            }
            li {
                "Deadlines and lateness count in office hours: "
                @for (days, times) in &hours { (days) " " (times.join(", ")) "; " }
                (time.calendar.holidays.len()) " holidays."
            }
            li {
                @if let Some([quick, middle, slow]) = &model.assumed_classes {
                    "The log's own deadlines are not known. By a hash of its id, a fifth of the "
                    "cases have the class " (quick) ", half " (middle) " and the rest " (slow) ". "
                    "So these figures compare policies, and say nothing about how the office did."
                } @else {
                    "Each item has the service class that the log gives it."
                }
            }
            li {
                "An item that is never finished counts as late, and adds no hours. Triage saves "
                "items by making the late ones later, so read its worst case beside its share."
            }
            @for left_out in &outcome.left_out { li { "The replay " (left_out) "." } }
        }
    }
}

fn load_table(model: &Model, scores: &[Score]) -> Markup {
    html! {
        table {
            thead { tr {
                th { "Person" }
                @for score in scores { th colspan="2" { (score.name) } }
            } }
            tbody { @for (person, name) in model.people.iter().enumerate() { tr {
                td { bdi { (name) } }
                @for (number, score) in scores.iter().enumerate() {
                    td.number { (format!("{:.0}%", 100.0 * score.loads[person])) }
                    td { (chart::bar(number, score.loads[person], 1.0)) }
                }
            } } }
        }
    }
}
