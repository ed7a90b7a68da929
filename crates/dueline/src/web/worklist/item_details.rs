//! The card "Details" on an item's page, which lists the fields that the item has.

use dueline_domain::worklist::Data;
use dueline_domain::{
    alert::{Topic, page_of},
    balancing::span_in_words,
    office::Collection,
    worklist::Phase,
};
use dueline_engine::worklist::ItemView;
use maud::{Markup, html};

use super::{
    case_fields,
    links::{contract_link, customer_link, order_link},
    steps::steps_ahead,
};
use crate::web::common::{
    facts::{fact, optional_fact, time_fact},
    history::moment,
    item_table::{assignee, step_name},
    ui::{Ui, money},
};

/// Less time worked or waited than this is not shown.
const MIN_SECONDS_SHOWN: i64 = 30;

pub fn section(ui: &Ui, item: &ItemView) -> Markup {
    // The data of a change of settings is not the host's. The release's card shows it.
    let data = item.data.as_ref().and_then(Option::as_ref);
    let data = data.filter(|_| !item.is_of_settings());
    let columns = data.and_then(kept_columns);
    let host_data = data.filter(|_| columns.is_none());

    html! {
        section.card #details {
            h2 { "Details" }
            @if let Some(description) = &item.description {
                p.text dir="auto" { (description) }
            }
            dl.facts {
                (case_fields::facts(ui, item))
                (content_facts(ui, item))
                @for (name, text) in columns.iter().flatten() { (text_fact(name, Some(text))) }
                (timing_facts(ui, item))
                (people_facts(ui, item))
            }
            @if let Some(data) = host_data {
                details {
                    summary { "The host's data" }
                    pre { (data.as_str()) }
                }
            }
        }
    }
}

/// Returns data as named texts, if it has nothing else. An import keeps unknown columns in this way.
fn kept_columns(data: &Data) -> Option<Vec<(String, String)>> {
    let members: serde_json::Map<_, _> = serde_json::from_str(data.as_str()).ok()?;
    let texts = members
        .into_iter()
        .map(|(name, value)| Some((name, value.as_str()?.to_owned())));
    texts.collect()
}

fn content_facts(ui: &Ui, item: &ItemView) -> Markup {
    let message = item
        .message
        .as_ref()
        .map(|message| joined(&[message.r#type.as_ref(), message.sender.as_ref()]));
    let subject = item.subject.as_ref().map(|subject| {
        if subject.r#type == Topic::DuelineItem.to_string() {
            return html! { a href=[page_of(subject)] { "The earlier item " (subject.id) } };
        }
        joined(&[
            Some(&subject.r#type),
            Some(&subject.id),
            subject.sub_id.as_ref(),
        ])
    });

    html! {
        (text_fact("Reference", item.reference.as_deref()))
        (name_fact(ui, "Action", Collection::Actions, item.action.as_deref()))
        (fact("Kind", step_name(ui, item)))
        (optional_fact("Customer", customer_link(ui, item)))
        (optional_fact("Amount", amount(ui, item)))
        (optional_fact("Message", message))
        (optional_fact("Subject", subject))
        (optional_fact("Contract", contract_link(item)))
        (optional_fact("Order", order_link(item)))
        @if !item.ahead.is_empty() { (fact("Usually next", steps_ahead(ui, item))) }
    }
}

fn timing_facts(ui: &Ui, item: &ItemView) -> Markup {
    let not_before = item.not_before.map(|not_before| moment(ui, not_before));
    html! {
        (name_fact(ui, "Service class", Collection::Slas, Some(&item.sla)))
        (time_fact(ui, "Received", Some(item.received_at)))
        (optional_fact("Not before", not_before))
        (time_fact(ui, "Start by", item.start_by))
        (time_fact(ui, "Due", item.due_at))
        @if item.deadline_moved { (time_fact(ui, "Originally due", item.original_due_at)) }
        (fact("Takes", span_in_words(item.takes.seconds())))
        @if item.worked_seconds >= MIN_SECONDS_SHOWN {
            (fact("In hand so far", span_in_words(item.worked_seconds)))
        }
        @if item.waited_for_others_seconds >= MIN_SECONDS_SHOWN {
            (fact("Waited for others", span_in_words(item.waited_for_others_seconds)))
        }
    }
}

fn people_facts(ui: &Ui, item: &ItemView) -> Markup {
    let person_label = match item.phase() {
        Phase::Scheduled { .. }
        | Phase::Open
        | Phase::Paused
        | Phase::Waiting
        | Phase::Held { .. } => "With",
        Phase::Done | Phase::Cancelled => "Ended by",
    };
    let outcome = item.outcome.as_deref();
    let outcome = outcome.map(|outcome| ui.office.outcome_name(item.action.as_ref(), outcome));
    html! {
        (fact(person_label, assignee(ui, item)))
        (name_fact(ui, "Only for the team", Collection::Teams, item.team.as_deref()))
        (text_fact("Outcome", outcome))
    }
}

/// Renders the item's amount, followed by its value in the organisation's currency if that is
/// another one.
fn amount(ui: &Ui, item: &ItemView) -> Option<Markup> {
    if let Some(corrected) = corrected_amount(item) {
        return Some(corrected);
    }

    let amount = item.amount?;
    let base_currency = Some(ui.office.organisation.currency);
    Some(html! {
        (money(Some(amount), item.currency))
        @if item.base_amount.is_none() {
            span.muted { " (no rate)" }
        } @else if item.currency != base_currency {
            span.muted { " (" (money(item.base_amount, base_currency)) ")" }
        }
    })
}

/// Renders the amount that the work has now, if a later correction changed the one that this item
/// ended with.
fn corrected_amount(item: &ItemView) -> Option<Markup> {
    let release = item.loaded_release()?;
    let own = money(item.amount, item.currency);
    let latest = money(release.amount, release.currency);
    if !item.phase().is_finished() || own == latest {
        return None;
    }

    Some(html! {
        (latest)
        span.muted {
            " (corrected"
            @if !own.is_empty() { " from " (own) }
            ")"
        }
    })
}

/// Renders a fact whose value came from outside, and so may be written from right to left.
fn text_fact(label: &str, text: Option<&str>) -> Markup {
    optional_fact(label, text.map(|text| html! { bdi { (text) } }))
}

/// Renders a fact whose value is the name of a record in the settings.
fn name_fact(ui: &Ui, label: &str, collection: Collection, key: Option<&str>) -> Markup {
    text_fact(label, key.map(|key| ui.office.name_of(collection, key)))
}

/// Renders the parts that are present, with a space after each.
fn joined(parts: &[Option<&String>]) -> Markup {
    html! {
        @for part in parts.iter().flatten() {
            bdi { (part) }
            " "
        }
    }
}
