//! The rules in words, and the log of the manager's runs.

use axum::response::Response;
use dueline_calendar::Duration;
use dueline_domain::{
    balancing::{Done, Rule, Sort, Target, span_in_words},
    office::Collection,
};
use dueline_engine::{Context, Result, balancing};
use maud::{Markup, html};

use crate::web::{
    common::{
        item_table::pager,
        request::PageRequest,
        ui::{Ui, capitalised, empty, grouped},
    },
    settings,
};

pub async fn show(visit: PageRequest) -> Response {
    visit.show(page).await
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let (runs, policy) = (balancing::runs(cx, &ui.paging(25))?, &ui.office.balancing);
    let span = |duration: Duration| span_in_words(duration.seconds());
    let target = match policy.target {
        Target::User => "Whoever has most time left",
        Target::Team => "Teams",
        Target::None => "Nobody: people take it",
    };
    let content = html! {
        div.heading { h1 { "Balancing" } (settings::button(ui, Collection::Balancing, None, "Change the rules")) }
        div.columns {
            div { (rules(ui, &policy.rules, None)) }
            section.card {
                h2 { "Dealing" }
                dl.facts {
                    dt { "Work goes to" } dd { (target) }
                    dt { "Overloaded" } dd { "More than " (policy.overload_percent) "% over the time left" }
                    dt { "Help" }
                    dd { @if policy.help { "With what is due within " (span(policy.help_within)) } @else { "Off" } }
                    dt { "Triage" }
                    dd {
                        @if policy.patience.is_zero() {
                            "Off"
                        } @else {
                            "What can't be on time waits " (span(policy.patience))
                        }
                    }
                }
            }
        }
        h2.major { "The manager's runs" }
        div #runs data-live {
            @if runs.data.is_empty() {
                (empty("The manager has not run yet.", "It runs by itself when work comes in."))
            } @else {
                table.items {
                    thead {
                        tr {
                            th { "Started" } th { "What it did" } th.number { "Left with nobody" } th.number { "Took" }
                        }
                    }
                    tbody {
                        @for run in &runs.data {
                            tr {
                                td { (ui.exact(run.started_at)) }
                                td.title { (deeds(run.done)) }
                                td.number { (grouped(run.done.unassigned)) }
                                td.number { (grouped(run.duration_milliseconds)) " ms" }
                            }
                        }
                    }
                }
            }
            (pager(ui, runs.next.as_deref()))
        }
    };
    Ok(ui.page("Balancing", content))
}

fn deeds(done: Done) -> Markup {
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
    let deeds: Vec<_> = counts
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(deed, count)| format!("{deed} {}", grouped(count)))
        .collect();
    html! { @if deeds.is_empty() { span.muted { "Nothing to do" } } @else { (capitalised(&deeds.join(", "))) } }
}

/// `matches` has how many items each ranks, and last how many none does.
pub fn rules(ui: &Ui, rules: &[Rule], matches: Option<&[usize]>) -> Markup {
    let count = |index: usize| html! { @if let Some(matches) = matches { td.number { (grouped(matches[index])) } } };
    html! {
        table {
            thead {
                tr {
                    th { "The first rule that fits" }
                    th.number { "Priority" }
                    th { "Then by" }
                    @if matches.is_some() { th.number { "Items" } }
                }
            }
            tbody {
                @for (index, rule) in rules.iter().enumerate() {
                    tr {
                        td.title { (fits(ui, rule)) }
                        td.number { (rule.priority) }
                        td { @if rule.sort == Sort::Due { "Deadline" } @else { "Amount" } }
                        (count(index))
                    }
                }
                tr.muted { td.title { "None fits" } td.number { "Last" } td { "Deadline" } (count(rules.len())) }
            }
        }
    }
}

fn fits(ui: &Ui, rule: &Rule) -> String {
    let kinds = rule
        .kinds
        .iter()
        .filter(|kinds| !kinds.includes("*"))
        .flat_map(|kinds| kinds.named());
    let kinds = kinds
        .map(|kind| ui.office.name_of(Collection::Kinds, kind).to_owned())
        .reduce(|list, kind| format!("{list} or {kind}"));
    let class = rule
        .sla
        .as_ref()
        .map(|class| format!("class {}", ui.office.name_of(Collection::Slas, class)));
    let due = rule
        .due_within
        .filter(|within| !within.is_zero())
        .map(|within| format!("due within {}", span_in_words(within.seconds())));
    capitalised(
        &[kinds, class, due]
            .into_iter()
            .flatten()
            .reduce(|all, one| format!("{all}, {one}"))
            .unwrap_or("any item".into()),
    )
}
