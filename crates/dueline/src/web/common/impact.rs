//! The card that shows what an absence or a change of rights would do to the open work, before it
//! is made, and that offers to hand the person's work on.

use dueline_domain::{Key, Refusal, balancing::span_in_words, staffing::LeaveEffect};
use dueline_engine::{
    balancing::{AffectedItems, Impact},
    worklist::HandOn,
};
use jiff::civil::Date;
use maud::{Markup, html};

use super::{
    form::Form,
    selection::parse_id,
    ui::{Ui, grouped},
};

const LINES_SHOWN: usize = 10;
const DAY: &str = "%a %-d %b";

/// Renders the card, with `controls` at its end.
pub fn card(ui: &Ui, impact: &Impact, controls: Markup) -> Markup {
    html! {
        section #impact .card.warning tabindex="-1" autofocus aria-labelledby="impact-heading" {
            h2 #impact-heading { "Nothing is saved yet. This would follow" }
            @for warning in &impact.warnings { p dir="auto" { (warning) } }
            (affected(ui, "Nobody could take", &impact.stranded))
            (affected(ui, "Would be late", &impact.late))
            (effect_on_plan(ui, &impact.plan))
            @if !impact.to_hand_on.is_empty() {
                p {
                    bdi { (ui.person(&impact.user)) } " was given or has begun "
                    strong { (item_count(impact.to_hand_on.len())) }
                    " that they could not do. Unless you hand that on now, the balancer deals it "
                    "to others once they are gone."
                }
            } @else if impact.stranded.count + impact.late.count == 0 {
                p { "No open work would be stranded or made late." }
            }
            @if impact.truncated {
                p.muted { "Only the 30\u{202f}000 items of highest rank were looked at." }
            }
            (controls)
        }
    }
}

fn affected(ui: &Ui, heading: &str, items: &AffectedItems) -> Markup {
    html! {
        @if items.count > 0 {
            p { strong { (heading) ": " (item_count(items.count)) } }
            ul {
                @for item in &items.first {
                    li {
                        a href={ "/items/" (item.id) } dir="auto" { (item.title) }
                        @if let Some(due_at) = item.due_at { ", due " (ui.time_in_sentence(due_at)) }
                    }
                }
                @if items.count > items.first.len() {
                    li { "and " (grouped(items.count - items.first.len())) " more" }
                }
            }
        }
    }
}

fn effect_on_plan(ui: &Ui, effect: &LeaveEffect) -> Markup {
    html! {
        @if !effect.short_days.is_empty() {
            p { strong { "These days would be short of time" } }
            ul {
                @for day in effect.short_days.iter().take(LINES_SHOWN) {
                    li { (day.date.strftime(DAY)) ", by " (span_in_words(day.missing_seconds)) }
                }
                (further_lines(effect.short_days.len()))
            }
        }
        @if !effect.uncovered.is_empty() {
            p { strong { "Nobody else would be there for" } }
            ul {
                @for work in effect.uncovered.iter().take(LINES_SHOWN) {
                    li { bdi { (work.in_words(ui.office)) } ", " (days_in_words(&work.days)) }
                }
                (further_lines(effect.uncovered.len()))
            }
        }
    }
}

fn further_lines(count: usize) -> Markup {
    html! {
        @if count > LINES_SHOWN { li { "and " (grouped(count - LINES_SHOWN)) " more" } }
    }
}

fn days_in_words(days: &[Date]) -> String {
    match days {
        [] => String::new(),
        [only] => format!("on {}", only.strftime(DAY)),
        [first, .., last] => format!(
            "on {} days from {} to {}",
            days.len(),
            first.strftime(DAY),
            last.strftime(DAY)
        ),
    }
}

fn item_count(count: usize) -> String {
    if count == 1 {
        "1 item".to_owned()
    } else {
        format!("{} items", grouped(count))
    }
}

/// Renders the choice of who gets the person's work, if they have any to hand on. `blank` names the
/// choice of nobody.
pub fn hand_on_fields(ui: &Ui, impact: &Impact, blank: &str) -> Markup {
    if impact.to_hand_on.is_empty() {
        return html! {};
    }

    let mut receivers = ui.clerks();
    receivers.retain(|(key, _)| **key != impact.user);
    let ids: Vec<_> = impact.to_hand_on.iter().map(ToString::to_string).collect();

    html! {
        input type="hidden" name="hand_items" value=(ids.join(" "));
        (ui.field("hand_to", "Hand it on now to").select(Some(blank), receivers))
    }
}

/// Reads the fields of [`hand_on_fields`]. Returns `None` if nobody was chosen.
pub fn read_hand_on(form: &Form, from: &Key) -> Result<Option<HandOn>, Refusal> {
    let Some(to) = form.get("hand_to")? else {
        return Ok(None);
    };
    let ids = form
        .text("hand_items")
        .unwrap_or_default()
        .split_whitespace();
    Ok(Some(HandOn {
        from: from.clone(),
        items: ids.map(parse_id).collect::<Result<_, _>>()?,
        to: Some(to),
    }))
}
