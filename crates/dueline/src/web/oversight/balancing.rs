//! The Balancing page: the balancer's settings in words, and the log of its runs.

use axum::response::Response;
use dueline_domain::{
    balancing::{Done, Target, Triage, span_in_words},
    office::Collection,
};
use dueline_engine::{
    Context, Result,
    balancing::{self, RunReport},
};
use maud::{Markup, html};

use crate::web::{
    common::{
        facts::fact,
        item_table::pager,
        request::PageRequest,
        rules::rules_table,
        ui::{Ui, capitalised, empty, grouped},
    },
    settings,
};

const ROWS: usize = 25;

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let runs = balancing::runs(cx, &ui.paging(ROWS))?;
    let content = html! {
        div.heading {
            h1 { "Balancing" }
            (settings::button(ui, Collection::Balancing, None, "Change the rules"))
        }
        div.columns {
            div { (rules_table(ui, &ui.office.balancing.rules, None)) }
            (dealing_section(ui))
        }
        h2.major { "The balancer's runs" }
        div #runs data-live {
            (run_table(ui, &runs.data))
            (pager(ui, runs.next.as_deref()))
        }
    };
    Ok(ui.page("Balancing", content))
}

fn dealing_section(ui: &Ui) -> Markup {
    let policy = &ui.office.balancing;
    let target = match policy.target {
        Target::User => "Whoever has most time left",
        Target::Team => "Teams",
        Target::None => "Nobody: people take it",
    };
    let overload = format!("More than {}% over the time left", policy.overload_percent);
    let help = if policy.help {
        let within = span_in_words(policy.help_within.seconds());
        format!("With what is due within {within}")
    } else {
        "Off".to_owned()
    };
    let triage = if policy.triage == Triage::BySize {
        "By size".to_owned()
    } else if policy.patience.is_zero() {
        "Off".to_owned()
    } else {
        let patience = span_in_words(policy.patience.seconds());
        format!("What can't be on time waits {patience}")
    };

    html! {
        section.card {
            h2 { "Dealing" }
            dl.facts {
                (fact("Work goes to", target))
                (fact("Overloaded", overload))
                (fact("Help", help))
                (fact("Triage", triage))
            }
        }
    }
}

fn run_table(ui: &Ui, runs: &[RunReport]) -> Markup {
    if runs.is_empty() {
        return empty(
            "The balancer has not run yet.",
            "It runs by itself when work comes in.",
        );
    }

    html! {
        table.items {
            thead {
                tr {
                    th { "Started" }
                    th { "What it did" }
                    th.number { "Left with nobody" }
                    th.number { "Took" }
                }
            }
            tbody {
                @for run in runs {
                    tr {
                        td { (ui.exact(run.started_at)) }
                        td.title { (run_summary(run.done)) }
                        td.number { (grouped(run.done.unassigned)) }
                        td.number { (grouped(run.duration_milliseconds)) " ms" }
                    }
                }
            }
        }
    }
}

/// Says what a run did, as in "Dealt 12, archived 3".
fn run_summary(done: Done) -> Markup {
    let counts = [
        ("dealt", done.dealt),
        ("moved", done.moved),
        ("opened", done.opened),
        ("ranked anew", done.reranked),
        ("freed", done.holds_freed),
        ("moved the deadline of", done.deadlines_recomputed),
        ("archived", done.archived),
        ("purged", done.purged),
    ];
    let phrases: Vec<_> = counts
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(verb, count)| format!("{verb} {}", grouped(count)))
        .collect();

    html! {
        @if phrases.is_empty() {
            span.muted { "Nothing to do" }
        } @else {
            (capitalised(&phrases.join(", ")))
        }
    }
}
