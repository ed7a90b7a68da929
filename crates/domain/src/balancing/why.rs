//! Explains an item's rank and assignment in sentences, for `GET /items/{id}/why` and the item's
//! page. It decides nothing.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Capacity, Cause, Lane, MoveReason, Presence, Rule, Sort, Standing, Target, eligible, triage,
};
use crate::{
    Key,
    office::{Collection, Office},
    worklist::{Assignment, Item, Phase},
};

/// Why an item has its rank, and why it is assigned as it is, or to nobody.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Why {
    pub rank: String,
    /// The rule that matched, counted from 1.
    pub rule: Option<usize>,
    pub assignment: String,
    /// Why the balancer put the item where it is, with the figures behind its choice, if it did.
    pub grounds: Option<MoveReason>,
    /// The entity's people who can't be given the item today.
    pub excluded: Vec<Excluded>,
}

/// A person who can't be given an item today, with the reason.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Excluded {
    pub user: Key,
    pub reason: String,
}

impl Why {
    /// Explains an item. `last_move` is the reason for the balancer's last move of it, and
    /// `capacities` has one entry for each of the office's users, in their order.
    pub fn of(
        item: &Item,
        office: &Office,
        capacities: &[Capacity],
        last_move: Option<MoveReason>,
        now: Timestamp,
    ) -> Self {
        let availability = Availability::of(item, office, capacities);
        let last_move = last_move.filter(|reason| still_applies(reason, item));

        // A finished item keeps the rank that it ended with.
        let ranked_at = item.finished_at().unwrap_or(now);
        let mut rule = Standing::rule(item, office, ranked_at);
        let mut rank = explain_rank(item, office, rule);
        if item.phase().is_waiting() {
            rule = None;
            rank = "It is waiting, and is ranked again when it comes back.".to_owned();
        } else if let Some(sentence) = triage::explain(item, office, ranked_at) {
            rank = format!("{rank} {sentence}");
        }

        let assignment = explain_assignee(item, office, last_move.as_ref())
            .unwrap_or_else(|| explain_unassigned(item, office, &availability));

        Self {
            rank,
            rule: rule.map(|index| index + 1),
            assignment,
            grounds: last_move,
            excluded: availability.excluded,
        }
    }
}

/// Who could be given an item today, and who could not.
#[derive(Default)]
struct Availability {
    /// How many people may do the item, whether or not they can be given it today.
    eligible: usize,
    /// How many of those can be given it today.
    available: usize,
    excluded: Vec<Excluded>,
}

impl Availability {
    fn of(item: &Item, office: &Office, capacities: &[Capacity]) -> Self {
        let lane = Lane::of(item, office);
        let mut availability = Self::default();

        for ((key, user), capacity) in office.users.iter().zip(capacities) {
            if let Err(exclusion) = eligible(office, key, &lane, item.slot.as_deref()) {
                // People of other entities or roles are not worth a mention.
                if user.entities.contains(&item.entity) && user.has(lane.role()) {
                    availability.exclude(key, exclusion);
                }
                continue;
            }

            availability.eligible += 1;
            if capacity.presence == Presence::Away {
                availability.exclude(key, "is away today");
            } else if office.balancing.target == Target::Team && user.team.is_none() {
                availability.exclude(key, "is in no team, and items are dealt to teams");
            } else {
                availability.available += 1;
            }
        }
        availability
    }

    fn exclude(&mut self, user: &Key, reason: impl ToString) {
        self.excluded.push(Excluded {
            user: user.clone(),
            reason: reason.to_string(),
        });
    }
}

/// Returns whether the item is still where a move of the balancer put it. An item that was dealt
/// to a team still is when a member has claimed it.
fn still_applies(reason: &MoveReason, item: &Item) -> bool {
    item.assignment == Assignment::Automatic
        && reason.assigned_team == item.assigned_team
        && (reason.assigned_team.is_some() || reason.assignee == item.assignee)
}

fn explain_rank(item: &Item, office: &Office, rule_index: Option<usize>) -> String {
    if let Some(pin) = item.pin {
        return format!(
            "A lead pinned it at priority {}, position {}.",
            pin.priority, pin.position
        );
    }

    let rules = &office.balancing.rules;
    match rule_index {
        Some(index) => explain_rule(index + 1, &rules[index]),
        None if rules.is_empty() => {
            "There are no rules, so the earliest deadline comes first.".into()
        }
        None => "No rule matches, so it comes after those that one does, \
                 earliest deadline first."
            .into(),
    }
}

fn explain_rule(number: usize, rule: &Rule) -> String {
    let mut conditions = Vec::new();
    if let Some(kinds) = &rule.kinds {
        conditions.push(format!("kind {}", Vec::from(kinds.clone()).join(" or ")));
    }
    if let Some(sla) = &rule.sla {
        conditions.push(format!("class {sla}"));
    }
    if let Some(within) = rule.due_within
        && !within.is_zero()
    {
        conditions.push(format!("due within {within}"));
    }
    if conditions.is_empty() {
        conditions.push("any item".to_owned());
    }

    let conditions = conditions.join(", ");
    let priority = rule.priority;
    let sort = match rule.sort {
        Sort::Due => "earliest deadline",
        Sort::Amount => "largest amount",
    };
    format!("Rule {number} ({conditions}) gives it priority {priority}, {sort} first.")
}

/// Explains how an item came to its team or person. Returns `None` if it has neither.
fn explain_assignee(
    item: &Item,
    office: &Office,
    last_move: Option<&MoveReason>,
) -> Option<String> {
    let (collection, key) = match (&item.assigned_team, &item.assignee) {
        (Some(team), _) => (Collection::Teams, team),
        (None, Some(user)) => (Collection::Users, user),
        (None, None) => return None,
    };
    let name = office.name_of(collection, key);

    if !item.phase().is_finished()
        && let Some(assignee) = &item.assignee
        && let Err(exclusion) = item.admits(assignee, office)
    {
        return Some(format!("It is assigned to {name}, who by now {exclusion}."));
    }
    if let Some(reason) = last_move {
        return Some(explain_move(reason, name, collection, office));
    }

    Some(match item.assignment {
        Assignment::Urgent => format!("A lead gave it to {name} as urgent."),
        Assignment::Manual if item.phase().is_paused() => {
            format!("It was paused, so it stays with {name}.")
        }
        Assignment::Manual if item.phase().is_waiting() => format!("It stays with {name}."),
        Assignment::Manual => format!("{name} was named for it, so the balancer doesn't move it."),
        Assignment::Automatic => format!("{name} took it over from a colleague."),
        Assignment::Creation | Assignment::Free => format!("{name} took it while it had nobody."),
    })
}

/// Explains the balancer's move of an item to `name`. `collection` says whether the keys in
/// `reason` are those of users or of teams.
fn explain_move(
    reason: &MoveReason,
    name: &str,
    collection: Collection,
    office: &Office,
) -> String {
    let from = reason
        .from
        .as_deref()
        .map_or("", |from| office.name_of(collection, from));
    let cause = match reason.cause {
        Cause::Unassigned => String::new(),
        Cause::Away => format!("{from} was away. "),
        Cause::Ineligible => format!("{from} could no longer do it. "),
        Cause::Overloaded => format!("{from} was overloaded. "),
    };
    let free_time = free_time_in_words(reason.free_seconds.unwrap_or(0));
    let runner_up = match (&reason.runner_up, reason.runner_up_free_seconds) {
        (Some(key), Some(seconds)) => {
            format!(
                "next was {}, {}",
                office.name_of(collection, key),
                free_time_in_words(seconds)
            )
        }
        _ => "nobody else could take it".into(),
    };
    format!("{cause}It went to {name}, {free_time}; {runner_up}.")
}

fn explain_unassigned(item: &Item, office: &Office, availability: &Availability) -> String {
    let is_scheduled = match item.phase() {
        Phase::Done | Phase::Cancelled => return "It ended while it had nobody.".to_owned(),
        Phase::Waiting => return "Nobody has it. It is dealt once it comes back.".to_owned(),
        Phase::Scheduled { .. } => true,
        Phase::Open | Phase::Paused | Phase::Held { .. } => false,
    };

    let sentence = if !office.is_interactive(&item.details.kind) {
        "Its kind is not interactive, so it reaches nobody's list."
    } else if is_scheduled {
        "It is scheduled, and is dealt once it opens."
    } else if availability.eligible == 0 {
        return explain_nobody_eligible(item, office);
    } else if office.balancing.target == Target::None || !item.standing.movable {
        "Such items are not dealt: anyone who is eligible can take it."
    } else if availability.available == 0 {
        "Nobody who is eligible can be given work today. It is dealt as soon as somebody can."
    } else {
        "It is waiting for the balancer's next run."
    };
    sentence.to_owned()
}

fn explain_nobody_eligible(item: &Item, office: &Office) -> String {
    let lane = Lane::of(item, office);
    let lane_admits_someone = office
        .users
        .values()
        .any(|user| lane.admits(user, office).is_ok());
    if lane_admits_someone {
        "Nobody is eligible: all who could sign it made the work, or have signed already.".into()
    } else {
        format!("Nobody is eligible: {}.", lane.unmet())
    }
}

fn free_time_in_words(seconds: i64) -> String {
    if seconds < 0 {
        format!("overloaded by {}", span_in_words(-seconds))
    } else {
        format!("with {} free", span_in_words(seconds))
    }
}

/// Formats a length of time to the nearest minute, such as `2 h 5 min`.
pub fn span_in_words(seconds: i64) -> String {
    let total_minutes = (seconds + 30) / 60;
    let hours = total_minutes / 60;
    let minutes = total_minutes % 60;

    if hours == 0 {
        format!("{minutes} min")
    } else if minutes == 0 {
        format!("{hours} h")
    } else {
        format!("{hours} h {minutes} min")
    }
}
