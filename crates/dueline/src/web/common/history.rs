//! History in sentences.

use dueline_calendar::Moment;
use dueline_domain::{Money, office::Collection, worklist::Event};
use dueline_engine::worklist::HistoryEntry;
use maud::{Markup, html};
use serde_json::Value;

use super::ui::{Ui, money};

pub fn list<'e>(ui: &Ui, entries: impl IntoIterator<Item = &'e HistoryEntry>) -> Markup {
    html! {
        ol.history {
            @for entry in entries {
                li {
                    (ui.exact(entry.at))
                    div {
                        (actor(ui, entry))
                        " " (deed(ui, entry))
                        @for said in ["note", "reason", "outcome"].iter().filter_map(|name| entry.detail.get(*name)?.as_str()) {
                            blockquote.text dir="auto" { (said) }
                        }
                    }
                }
            }
        }
    }
}

pub fn moment(ui: &Ui, moment: Moment) -> Markup {
    match moment {
        Moment::Date(date) => html! { time datetime=(date) { (date.strftime("%a %-d %b %Y")) } },
        Moment::Instant(at) => ui.exact(at),
    }
}

pub fn actor(ui: &Ui, entry: &HistoryEntry) -> Markup {
    html! {
        strong { (ui.person_or_dueline(entry.actor.as_ref())) }
        @if let Some(via) = &entry.via { " (through " (ui.person(via)) ")" }
    }
}

pub fn deed(ui: &Ui, entry: &HistoryEntry) -> String {
    let named = |collection, field: &str| {
        entry
            .detail
            .get(field)?
            .as_str()
            .map(|key| ui.office.name_of(collection, key))
    };
    let person = |field| named(Collection::Users, field);
    let receiver = person("assignee")
        .or(named(Collection::Teams, "assigned_team"))
        .or(named(Collection::Teams, "team"));
    let (holder, from) = (
        person("holder").unwrap_or("its holder"),
        person("from").unwrap_or("a colleague"),
    );
    match (entry.event, receiver) {
        (Event::Created, receiver) => {
            let what = if is_step_of_release(entry) {
                "opened the next step"
            } else {
                "created it"
            };
            receiver.map_or(what.to_owned(), |receiver| format!("{what} for {receiver}"))
        }
        (Event::Changed, _) => what_changed(ui, entry),
        (Event::DeadlineChanged, _) => "recomputed its deadline".into(),
        (Event::Opened, _) => "opened it".into(),
        (Event::Dealt, Some(receiver)) if entry.detail.contains_key("from") => {
            format!("moved it from {from} to {receiver}")
        }
        (Event::Dealt, Some(receiver)) => format!("dealt it to {receiver}"),
        (Event::Dealt, None) => format!("took it back from {from}"),
        (Event::Assigned, receiver) => {
            let pinned = if entry.detail.contains_key("priority") {
                ", as urgent"
            } else {
                ""
            };
            format!("gave it to {}{pinned}", receiver.unwrap_or("someone"))
        }
        (Event::Freed, _) => "handed it back to the balancer".into(),
        (Event::Claimed, _) => "took it in hand".into(),
        (Event::TakenOver, _) if entry.detail.contains_key("as_substitute") => {
            format!("took it, standing in for {from}")
        }
        (Event::TakenOver, _) => format!("took it over from {from}"),
        (Event::Unclaimed, _) => "put it back".into(),
        (Event::HoldBroken, _) => format!("broke the hold of {holder}"),
        (Event::HoldExpired, _) => format!("freed it, because {holder} had left it"),
        (Event::Paused, _) => "paused it".into(),
        (Event::Completed, _) => "completed it".into(),
        (Event::ReleaseStarted, _) => "sent it for release".into(),
        (Event::Acknowledged, _) => "acknowledged that it was not released".into(),
        (Event::RateArrived, _) => "supplied the rate that it waited for".into(),
        (Event::Signed, _) => "signed it".into(),
        (Event::Returned, _) => "returned it for correction".into(),
        (Event::Rejected, _) => "rejected it".into(),
        (Event::Released, _) => "released it".into(),
        (Event::OrderChanged, _) => "changed its order".into(),
        (Event::Cancelled, _) => "cancelled it".into(),
        (other, _) => other.to_string().replace('-', " "),
    }
}

/// Whether the entry is the creation of a signature or a correction. A follow-up names its release too.
fn is_step_of_release(entry: &HistoryEntry) -> bool {
    entry.detail.contains_key("release") && !entry.detail.contains_key("follows")
}

/// Describes a change of an item's fields. What decides the signatures is given with its values.
fn what_changed(ui: &Ui, entry: &HistoryEntry) -> String {
    let amount = |name: &str| {
        let value: Money = serde_json::from_value(entry.detail.get(name)?.clone()).ok()?;
        Some(money(Some(value.amount), Some(value.currency)))
    };
    let action = |side: &str| {
        let key = entry
            .detail
            .get(side)
            .and_then(|fields| fields["action"].as_str());
        key.map_or("none", |key| ui.office.name_of(Collection::Actions, key))
    };

    let amount_change = match (amount("old_amount"), amount("new_amount")) {
        (Some(old), Some(new)) => Some(format!("amount from {old} to {new}")),
        (None, Some(new)) => Some(format!("amount from none to {new}")),
        (Some(old), None) => Some(format!("amount from {old} to none")),
        (None, None) => None,
    };
    let has_amounts = amount_change.is_some();
    let mut changed = Vec::from_iter(amount_change);

    let fields = entry
        .detail
        .get("after")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|after| after.keys());
    for field in fields {
        match field.as_str() {
            "amount" | "currency" if has_amounts => {}
            "action" => changed.push(format!(
                "action from {} to {}",
                action("before"),
                action("after")
            )),
            "sla" => changed.push("service class".to_owned()),
            other => changed.push(other.replace('_', " ")),
        }
    }
    if entry.detail.contains_key("data_changed") {
        changed.push("data".to_owned());
    }

    if changed.is_empty() {
        let confirmed = amount("amount_confirmed").unwrap_or("its amount".to_owned());
        return format!("let its signatures go by {confirmed}");
    }
    format!("changed its {}", changed.join(", "))
}
