//! The balancer's decisions, in sentences.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Capacity, Cause, Grounds, Lane, Presence, Sort, Target, standing};
use crate::{
    Key,
    office::{Collection, Office},
    worklist::{Assignment, Item, State},
};

/// Why an item has its rank and its person, or nobody.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Why {
    pub rank: String,
    /// The rule that matched, counted from 1.
    pub rule: Option<usize>,
    pub assignment: String,
    /// The figures behind the balancer's choice, where it made one.
    pub grounds: Option<Grounds>,
    /// The entity's people who can't be given it today.
    pub excluded: Vec<Excluded>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Excluded {
    pub user: Key,
    pub reason: String,
}

impl Why {
    /// `grounds` are those of the balancer's last move, and `capacities` has one entry for each of the office's users.
    pub fn of(item: &Item, office: &Office, capacities: &[Capacity], grounds: Option<Grounds>, now: Timestamp) -> Self {
        let lane = Lane::of(item, office);
        let (mut excluded, mut eligible, mut present) = (Vec::new(), 0, 0);
        for ((key, user), capacity) in office.users.iter().zip(capacities) {
            let reason = match super::eligible(office, key, &lane, item.slot.as_deref()) {
                Err(_) if !user.entities.contains(&item.entity) || !user.has(lane.role()) => continue,
                Err(exclusion) => exclusion.to_string(),
                Ok(()) if capacity.presence == Presence::Away => {
                    eligible += 1;
                    "is away today".to_owned()
                }
                Ok(()) if office.balancing.target == Target::Team && user.team.is_none() => {
                    eligible += 1;
                    "is in no team, and items are dealt to teams".to_owned()
                }
                Ok(()) => {
                    (eligible, present) = (eligible + 1, present + 1);
                    continue;
                }
            };
            excluded.push(Excluded { user: key.clone(), reason });
        }
        let grounds = grounds.filter(|grounds| {
            item.assignment == Assignment::Automatic
                && grounds.assigned_team == item.assigned_team
                && (grounds.assigned_team.is_some() || grounds.assignee == item.assignee)
        });
        let (rule, set_back) = standing::grounds(item, office, item.finish.as_ref().map_or(now, |finish| finish.at));
        Self {
            rank: explain_rank(item, office, rule, set_back),
            rule: rule.map(|index| index + 1),
            assignment: explain_place(item, office, grounds.as_ref())
                .unwrap_or_else(|| explain_nobody(item, office, eligible, present)),
            grounds,
            excluded,
        }
    }
}

fn explain_rank(item: &Item, office: &Office, rule: Option<usize>, set_back: bool) -> String {
    let balancing = &office.balancing;
    let mut sentence = match (item.pin, rule.map(|index| (index + 1, &balancing.rules[index]))) {
        (Some(pin), _) => format!("A lead pinned it at priority {}, position {}.", pin.priority, pin.position),
        (None, Some((number, rule))) => {
            let tests = [
                rule.kinds.as_ref().map(|kinds| format!("kind {}", Vec::from(kinds.clone()).join(" or "))),
                rule.sla.as_ref().map(|sla| format!("class {sla}")),
                rule.due_within.filter(|within| !within.is_zero()).map(|within| format!("due within {within}")),
            ];
            let tests = tests.into_iter().flatten().reduce(|a, b| format!("{a}, {b}")).unwrap_or("any item".into());
            let sort = if rule.sort == Sort::Due { "earliest deadline" } else { "largest amount" };
            format!("Rule {number} ({tests}) gives it priority {}, {sort} first.", rule.priority)
        }
        (None, None) if balancing.rules.is_empty() => {
            "There are no rules, so the earliest deadline comes first.".into()
        }
        (None, None) => "No rule matches, so it comes after those that one does, earliest deadline first.".into(),
    };
    if set_back {
        sentence += &format!(" It can no longer be on time, so it sorts as if due {} later.", balancing.patience);
    }
    sentence
}

fn explain_place(item: &Item, office: &Office, grounds: Option<&Grounds>) -> Option<String> {
    let (collection, key) = match (&item.assigned_team, &item.assignee) {
        (Some(team), _) => (Collection::Teams, team),
        (None, assignee) => (Collection::Users, assignee.as_ref()?),
    };
    let name = office.name_of(collection, key);
    if let Some(Err(exclusion)) =
        item.assignee.as_ref().filter(|_| item.finish.is_none()).map(|key| item.admits(key, office))
    {
        return Some(format!("It lies with {name}, who by now {exclusion}."));
    }
    let Some(grounds) = grounds else {
        return Some(match item.assignment {
            Assignment::Urgent => format!("A lead gave it to {name} as urgent."),
            Assignment::Manual if item.paused => format!("It was paused, so it stays with {name}."),
            Assignment::Manual => format!("{name} was named for it, so the balancer doesn't move it."),
            Assignment::Automatic => format!("{name} took it over from a colleague."),
            Assignment::Creation | Assignment::Free => format!("{name} took it while it had nobody."),
        });
    };
    let from = grounds.from.as_deref().map_or("", |from| office.name_of(collection, from));
    let cause = match grounds.cause {
        Cause::Unassigned => String::new(),
        Cause::Away => format!("{from} was away. "),
        Cause::Ineligible => format!("{from} could no longer do it. "),
        Cause::Overloaded => format!("{from} was overloaded. "),
    };
    let runner_up = match grounds.runner_up.as_ref().zip(grounds.runner_up_free_seconds) {
        Some((key, free)) => format!("next was {}, {}", office.name_of(collection, key), free_in_words(free)),
        None => "nobody else could take it".into(),
    };
    Some(format!("{cause}It went to {name}, {}; {runner_up}.", free_in_words(grounds.free_seconds.unwrap_or(0))))
}

fn explain_nobody(item: &Item, office: &Office, eligible: usize, present: usize) -> String {
    let sentence = if item.finish.is_some() {
        "It ended while it had nobody."
    } else if !office.is_interactive(&item.details.kind) {
        "Its kind is not interactive, so it reaches nobody's list."
    } else if item.state == State::Scheduled {
        "It is scheduled, and is dealt once it opens."
    } else if eligible == 0 {
        let lane = Lane::of(item, office);
        if office.users.values().all(|user| lane.admits(user, office).is_err()) {
            return format!("Nobody is eligible: {}.", lane.unmet());
        }
        "Nobody is eligible: all who could sign it made the work, or have signed already."
    } else if office.balancing.target == Target::None || !item.standing.movable {
        "Such items are not dealt: anyone who is eligible can take it."
    } else if present == 0 {
        "Nobody who is eligible can be given work today. It is dealt as soon as somebody can."
    } else {
        "It is waiting for the balancer's next run."
    };
    sentence.to_owned()
}

fn free_in_words(seconds: i64) -> String {
    if seconds < 0 {
        format!("overloaded by {}", span_in_words(-seconds))
    } else {
        format!("with {} free", span_in_words(seconds))
    }
}

/// A length of time to the nearest minute, as `2 h 5 min`.
pub fn span_in_words(seconds: i64) -> String {
    let minutes = (seconds + 30) / 60;
    match (minutes / 60, minutes % 60) {
        (0, minutes) => format!("{minutes} min"),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}
