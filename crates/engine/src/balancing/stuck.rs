//! Finds the open work that nobody can take, for the Board and for the leads' notifications.
//!
//! The tallies settle most lanes. Items are read only where they differ within a lane: signatures,
//! which bar their makers, and the work of people who are away, which has different deadlines.

use std::collections::BTreeMap;

use dueline_domain::{
    Key,
    balancing::{AmountToSign, Attendance, Candidate, Lane, Obstacle, Place, SignatureNeed, Tally},
    office::{Collection, Office},
};
use dueline_store::balancing::{stuck as stored, tallies};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Context, Result};

/// A group of like items that nobody can take, with the reason.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Stuck {
    /// Names the group, for `POST /board/mend`.
    pub group: String,
    pub entity: Key,
    pub action: Option<Key>,
    /// The team that the items are restricted to, or else assigned to.
    pub team: Option<Key>,
    /// The person on whose list the items are.
    pub assignee: Option<Key>,
    /// When that person will be back.
    pub back_at: Option<Timestamp>,
    pub items: i64,
    pub cause: Obstacle,
    pub reason: String,
    pub remedy: Remedy,
    /// Where the items are. [`Place::Waiting`] stands for the pool too.
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub lane: Lane,
}

/// What would let somebody take a group of stuck items.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = StuckRemedy)]
pub enum Remedy {
    /// A lead frees them for any team, because someone in another team can do them.
    AnyTeam,
    /// An admin gives someone who is at work the right to do them.
    Rights,
    /// An admin adds an exchange rate.
    Rate,
}

impl Stuck {
    fn new(group: Group, contents: Contents, attendance: &Attendance) -> Self {
        let Group { lane, place, cause } = group;
        let mut stuck = Self {
            group: format!("{cause}/{lane}/{place}"),
            entity: lane.entity.clone(),
            action: lane.action.clone(),
            team: lane.team.as_ref().or(place.team()).cloned(),
            assignee: place.user().cloned(),
            back_at: place
                .user()
                .and_then(|user| attendance.back_at(user))
                .filter(|at| *at < Timestamp::MAX),
            items: contents.items,
            cause,
            reason: String::new(),
            remedy: remedy_for(&lane, &place, contents.least_amount, attendance),
            place,
            lane,
        };
        stuck.reason = stuck.reason_in_terms_of(|_, key| key.to_string());
        stuck
    }

    /// Says what the items are and how many, as in "Answer an enquiry (3)".
    pub fn heading(&self, office: &Office) -> String {
        let action = match &self.action {
            Some(action) => office.name_of(Collection::Actions, action),
            None => "Items without an action",
        };
        match self.lane.need {
            SignatureNeed::Nothing => format!("{action} ({})", self.items),
            SignatureNeed::Admin => format!(
                "Changes of the settings and alerts for admins ({})",
                self.items
            ),
            SignatureNeed::Colleague
            | SignatureNeed::Rate(_)
            | SignatureNeed::Authority { .. }
            | SignatureNeed::Band { .. } => {
                format!("{action}, to sign ({})", self.items)
            }
        }
    }

    /// Returns `reason` with names in place of keys.
    pub fn reason_with_names(&self, office: &Office) -> String {
        self.reason_in_terms_of(|collection, key| office.name_of(collection, key).to_owned())
    }

    fn reason_in_terms_of(&self, name: impl Fn(Collection, &Key) -> String) -> String {
        let in_team = match &self.team {
            Some(team) => format!(" in the team {}", name(Collection::Teams, team)),
            None => String::new(),
        };

        match (self.cause, &self.assignee) {
            (Obstacle::NobodyEligible, _) => {
                let lane = Lane {
                    team: self.team.clone(),
                    ..self.lane.clone()
                };
                lane.unmet_in_terms_of(name)
            }
            (Obstacle::AllAway, _) => format!("everyone{in_team} who is eligible is away today"),
            (Obstacle::NoSigner, _) => {
                format!("all{in_team} who could sign today made the work, or have signed already")
            }
            (Obstacle::BackTooLate, Some(person)) => format!(
                "{} is away until it is too late, and nobody{in_team} who is here can do it",
                name(Collection::Users, person)
            ),
            (Obstacle::BackTooLate, None) => {
                format!("everyone{in_team} who is eligible is away until it is too late")
            }
        }
    }
}

fn remedy_for(
    lane: &Lane,
    place: &Place,
    amount: Option<AmountToSign>,
    attendance: &Attendance,
) -> Remedy {
    if let SignatureNeed::Rate(_) = lane.need {
        return Remedy::Rate;
    }

    let in_any_team = Lane {
        team: None,
        ..lane.clone()
    };
    let takers = attendance.takers(&Place::Waiting, &in_any_team);
    match lane.team.as_ref().or(place.team()) {
        Some(team) if takers.anyone_here_outside(team, amount) => Remedy::AnyTeam,
        Some(_) | None => Remedy::Rights,
    }
}

/// What the items of one [`Stuck`] have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    lane: Lane,
    place: Place,
    cause: Obstacle,
}

/// The stuck items of one group.
#[derive(Default)]
struct Contents {
    items: i64,
    /// The smallest amount among those signatures that have been read.
    least_amount: Option<AmountToSign>,
}

#[derive(Default)]
struct Groups(BTreeMap<Group, Contents>);

impl Groups {
    fn add_item(&mut self, place: &Place, lane: &Lane, cause: Obstacle, item: &Candidate) {
        let contents = self.contents_of(place, lane, cause);
        contents.items += 1;
        contents.least_amount = contents
            .least_amount
            .into_iter()
            .chain(item.amount_to_sign)
            .min();
    }

    fn contents_of(&mut self, place: &Place, lane: &Lane, cause: Obstacle) -> &mut Contents {
        let place = match place {
            Place::Pool => Place::Waiting,
            Place::Waiting | Place::Team(_) | Place::User(_) => place.clone(),
        };
        let group = Group {
            lane: lane.clone(),
            place,
            cause,
        };
        self.0.entry(group).or_default()
    }
}

/// Returns the stuck work of the caller's entities.
pub(super) fn find(cx: &mut Context, attendance: &Attendance) -> Result<Vec<Stuck>> {
    let mut groups = Groups::default();
    for tally in tallies::outside_personal_lists(&mut cx.tx, cx.org)? {
        if cx.entities.contains(&tally.lane.entity) {
            add_shared_work(cx, attendance, &tally, &mut groups)?;
        }
    }
    for (user, back_at) in attendance.away_too_long() {
        if cx.works_with(user) {
            add_personal_work(cx, attendance, user, back_at, &mut groups)?;
        }
    }

    let stuck = groups.0.into_iter();
    Ok(stuck
        .map(|(group, contents)| Stuck::new(group, contents, attendance))
        .collect())
}

/// Adds the stuck items of a tally that is a team's, or nobody's.
fn add_shared_work(
    cx: &mut Context,
    attendance: &Attendance,
    tally: &Tally,
    groups: &mut Groups,
) -> Result<()> {
    let Tally { place, lane, count } = tally;
    let takers = attendance.takers(place, lane);
    if takers.can_take_all() {
        return Ok(());
    }

    // The remedy for a team's signatures depends on their amounts, so those are read in any case.
    let is_of_team = lane.team.is_some() || place.team().is_some();
    let needs_amounts = is_of_team && lane.need != SignatureNeed::Nothing;
    if !needs_amounts && let Some(cause) = takers.obstacle_for_all() {
        groups.contents_of(place, lane, cause).items += count.items;
        return Ok(());
    }

    for item in stored::open_in(&mut cx.tx, cx.org, place, lane)? {
        if let Some(cause) = takers.obstacle(&item) {
            groups.add_item(place, lane, cause, &item);
        }
    }
    Ok(())
}

/// Adds the items of someone who is away that would be late by their return.
fn add_personal_work(
    cx: &mut Context,
    attendance: &Attendance,
    user: &Key,
    back_at: Timestamp,
    groups: &mut Groups,
) -> Result<()> {
    let own_list = Place::User(user.clone());
    for (lane, listed) in stored::to_begin_before(&mut cx.tx, user, back_at)? {
        if !cx.entities.contains(&lane.entity) {
            continue;
        }

        let takers = attendance.takers(&own_list, &lane);
        for stored::Listed { item, .. } in listed {
            if let Some(cause) = takers.obstacle(&item) {
                groups.add_item(&own_list, &lane, cause, &item);
            }
        }
    }
    Ok(())
}
