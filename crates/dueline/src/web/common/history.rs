//! Puts the entries of history into sentences, such as "Ann gave it to Bob, as urgent".

use std::collections::BTreeSet;

use dueline_calendar::Moment;
use dueline_domain::{
    Key,
    balancing::{Cause, MoveReason, span_in_words},
    office::Collection,
    worklist::HistoryEvent,
};
use dueline_engine::worklist::HistoryEntry;
use jiff::Timestamp;
use maud::{Markup, html};
use serde_json::Value;

use super::{edits, ui::Ui};

/// The fields of an event that hold a person's own words, which are quoted below the sentence.
const QUOTED_FIELDS: [&str; 3] = ["note", "reason", "outcome"];

pub fn list<'e>(ui: &Ui, entries: impl IntoIterator<Item = &'e HistoryEntry>) -> Markup {
    html! {
        ol.history {
            @for entry in entries {
                li {
                    (ui.exact(entry.at))
                    div {
                        (actor(ui, entry)) " " (describe(ui, entry))
                        (quotes(ui, entry))
                    }
                }
            }
        }
    }
}

fn quotes(ui: &Ui, entry: &HistoryEntry) -> Markup {
    // A new step names the outcome that the entry before it has shown already.
    if matches!(entry.typed(), Some(HistoryEvent::Created { .. })) {
        return html! {};
    }

    html! {
        @for field in QUOTED_FIELDS {
            @if let Some(Value::String(words)) = entry.detail.get(field) {
                blockquote.text dir="auto" {
                    @if field == "outcome" { (outcome_name(ui, words)) } @else { (words) }
                }
            }
        }
    }
}

/// Returns the name of an outcome. An entry doesn't say which action it is of, so the key stays if
/// the actions that have it give it different names.
fn outcome_name<'a>(ui: &Ui<'a>, outcome: &'a str) -> &'a str {
    let actions = ui.office.actions.values();
    let names: BTreeSet<&str> = actions
        .filter_map(|action| action.outcomes.get(outcome)?.name.as_deref())
        .collect();
    match names.first() {
        Some(name) if names.len() == 1 => name,
        _ => outcome,
    }
}

/// Renders a date, or an instant in the user's zone.
pub fn moment(ui: &Ui, moment: Moment) -> Markup {
    match moment {
        Moment::Date(date) => html! { time datetime=(date) { (date.strftime("%a %-d %b %Y")) } },
        Moment::Instant(at) => ui.exact(at),
    }
}

/// Renders the subject of an entry's sentence, with any service that acted for them.
pub fn actor(ui: &Ui, entry: &HistoryEntry) -> Markup {
    html! {
        strong { (ui.person_or_dueline(entry.actor.as_ref())) }
        @if let Some(via) = &entry.via { " (through " (ui.person(via)) ")" }
    }
}

/// Returns the rest of an entry's sentence, which says what the actor did.
pub fn describe(ui: &Ui, entry: &HistoryEntry) -> String {
    let event_name = || entry.event.to_string().replace('-', " ");
    let Some(event) = entry.typed() else {
        return event_name();
    };

    match &event {
        HistoryEvent::Created {
            origin,
            assignee,
            team,
            ..
        } => {
            let what = if origin.outcome.is_some() {
                "passed the case on to its next step"
            } else if origin.is_step_of_release() {
                "opened the next item of its release"
            } else if origin.replies_to.is_some() {
                "created it from a reply to earlier work"
            } else if origin.mailbox.is_some() {
                "created it from a mail"
            } else {
                "created it"
            };
            match receiver_name(ui, assignee, team) {
                Some(receiver) => format!("{what} for {receiver}"),
                None => what.to_owned(),
            }
        }
        HistoryEvent::Changed(changes) => edits::describe(ui, changes),
        HistoryEvent::DeadlineChanged { before, after, .. } => {
            format!("recomputed its deadline {}", from_to(ui, *before, *after))
        }
        HistoryEvent::DeadlineMoved { before, after, .. } => {
            format!("moved its deadline {}", from_to(ui, *before, *after))
        }
        HistoryEvent::Opened => "opened it".into(),
        HistoryEvent::Dealt(reason) => describe_move(ui, reason),
        HistoryEvent::Assigned {
            assignee,
            team,
            priority,
            ..
        } => {
            let receiver = receiver_name(ui, assignee, team).unwrap_or("someone");
            match priority {
                Some(_) => format!("gave it to {receiver}, as urgent"),
                None => format!("gave it to {receiver}"),
            }
        }
        HistoryEvent::Freed { lifted_team, .. } => match lifted_team {
            Some(_) => "handed it back to the balancer, for any team".into(),
            None => "handed it back to the balancer".into(),
        },
        HistoryEvent::Claimed => "took it in hand".into(),
        HistoryEvent::TakenOver {
            from,
            as_substitute,
        } => {
            if *as_substitute {
                format!("took it, standing in for {}", ui.person(from))
            } else {
                format!("took it over from {}", ui.person(from))
            }
        }
        HistoryEvent::Unclaimed => "put it back".into(),
        HistoryEvent::HoldBroken { holder } => format!("broke the hold of {}", ui.person(holder)),
        HistoryEvent::HoldExpired { holder } => {
            format!(
                "freed it, because {} had left it or could not go on",
                ui.person(holder)
            )
        }
        HistoryEvent::Paused { .. } => "paused it".into(),
        HistoryEvent::Waiting {
            until, stops_clock, ..
        } => {
            let clock = if *stops_clock { "stopped" } else { "running" };
            let until = ui.time_in_sentence(*until);
            format!("let it wait until {until}, with the clock {clock}")
        }
        HistoryEvent::Resumed {
            waited_seconds,
            due_before,
            due_after,
            automatic,
        } => {
            let what = if *automatic {
                "brought it back"
            } else {
                "resumed it"
            };
            let mut text = format!("{what} after {} of waiting", span_in_words(*waited_seconds));
            let minute_of = |at: &Option<Timestamp>| at.map(|at| at.as_second() / 60);
            if minute_of(due_before) != minute_of(due_after) {
                let change = from_to(ui, *due_before, *due_after);
                text += &format!(", which moved its deadline {change}");
            }
            text
        }
        HistoryEvent::Noted { .. } => "wrote a note".into(),
        HistoryEvent::HandedOver { to, .. } => format!("handed it over to {}", ui.person(to)),
        HistoryEvent::Attached { name, .. } => format!("added the document “{name}”"),
        HistoryEvent::AttachmentWithdrawn { name, .. } => format!("withdrew the document “{name}”"),
        HistoryEvent::MailReceived {
            from,
            subject,
            automatic,
            ..
        } => {
            let what = if *automatic {
                "an automatic mail"
            } else {
                "a mail"
            };
            let sender = from.as_deref().unwrap_or("an unknown sender");
            format!("took in {what} from {sender}, “{subject}”")
        }
        HistoryEvent::MailSent { to, subject, .. } => format!("wrote to {to}, “{subject}”"),
        HistoryEvent::MailRefused { to, .. } => format!("could not send the mail to {to}"),
        HistoryEvent::Completed { .. } => "completed it".into(),
        HistoryEvent::Cancelled { .. } => "cancelled it".into(),
        HistoryEvent::ReleaseStarted { .. } => "sent it for release".into(),
        HistoryEvent::RateArrived { .. } => "supplied the rate that it waited for".into(),
        HistoryEvent::Signed { .. } => "signed it".into(),
        HistoryEvent::Returned { .. } => "returned it for correction".into(),
        HistoryEvent::Rejected { .. } => "rejected it".into(),
        HistoryEvent::Released { .. } => "released it".into(),
        HistoryEvent::Acknowledged { .. } => "acknowledged that it was not released".into(),
        HistoryEvent::OrderChanged { .. } => "changed its order".into(),
        HistoryEvent::Erased { approval, .. } => match approval {
            Some(approval) => format!(
                "erased its personal data, as {} had asked",
                ui.person(&approval.maker)
            ),
            None => "erased its personal data".into(),
        },
        HistoryEvent::HistoryPurged {
            before, entries, ..
        } => format!(
            "removed {entries} entries of work that had ended before {}",
            ui.time_in_sentence(*before)
        ),
        // These are never recorded on an item, so only the audit page shows them.
        HistoryEvent::SettingChanged { .. }
        | HistoryEvent::AbsenceRecorded { .. }
        | HistoryEvent::AbsenceRemoved { .. }
        | HistoryEvent::PasswordSet { .. }
        | HistoryEvent::TokenCreated { .. }
        | HistoryEvent::TokenRevoked { .. }
        | HistoryEvent::UserSuspended { .. }
        | HistoryEvent::SuspensionLifted { .. }
        | HistoryEvent::WebhookSecretChanged
        | HistoryEvent::MailboxSecretSet { .. }
        | HistoryEvent::JobStarted { .. }
        | HistoryEvent::JobPaused { .. }
        | HistoryEvent::JobResumed { .. }
        | HistoryEvent::RunCancelled { .. }
        | HistoryEvent::RequestsRequeued { .. }
        | HistoryEvent::RequestsDiscarded { .. }
        | HistoryEvent::ExecutionChanged { .. }
        | HistoryEvent::GroupDiscarded { .. } => event_name(),
    }
}

fn from_to(ui: &Ui, before: Option<Timestamp>, after: Option<Timestamp>) -> String {
    let in_words = |at: Option<Timestamp>| match at {
        Some(at) => ui.time_in_sentence(at),
        None => "none".to_owned(),
    };
    format!("from {} to {}", in_words(before), in_words(after))
}

/// Returns the name of the user who got an item, or else that of the team.
fn receiver_name<'a>(ui: &Ui<'a>, user: &'a Option<Key>, team: &'a Option<Key>) -> Option<&'a str> {
    match (user, team) {
        (Some(user), _) => Some(ui.person(user)),
        (None, Some(team)) => Some(ui.office.name_of(Collection::Teams, team)),
        (None, None) => None,
    }
}

/// Describes a move by the balancer.
fn describe_move(ui: &Ui, reason: &MoveReason) -> String {
    let from = reason.from.as_ref().map(|from| ui.person(from));
    let to = receiver_name(ui, &reason.assignee, &reason.assigned_team);
    match (from, to) {
        (Some(from), Some(to)) => format!("moved it from {from} to {to}"),
        (None, Some(to)) => format!("dealt it to {to}"),
        (Some(from), None) => match reason.cause {
            Cause::Away => format!("took it back from {from}, who is away until it is too late"),
            Cause::Ineligible => format!("took it back from {from}, who can no longer do it"),
            Cause::Unassigned | Cause::Overloaded => format!("took it back from {from}"),
        },
        (None, None) => "took it back from a colleague".to_owned(),
    }
}
