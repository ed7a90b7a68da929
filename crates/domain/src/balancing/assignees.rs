//! The people and teams that work is dealt to, and the choice among them.

use std::{borrow::Cow, cell::OnceCell, cmp::Reverse};

use foldhash::HashMap;

use super::{Capacity, Lane, Place, Presence, Target};
use crate::{
    office::{Level, Office, Role, User},
    release::Slot,
};

/// A position in [`Desks::all`]. Users and teams are each in the order of their keys, which breaks ties.
pub(super) type DeskId = usize;
/// A position in [`Desks::lanes`].
pub(super) type LaneId = usize;

/// Where items lie that have nobody.
pub(super) const WAITING: DeskId = 0;

pub(super) struct Desk<'a> {
    pub place: Place,
    pub capacity: Capacity,
    pub load: i64,
    user: Option<&'a User>,
    /// The team whose sums a person counts to.
    team: Option<DeskId>,
}

impl Desk<'_> {
    pub fn free(&self) -> i64 {
        self.capacity.seconds - self.load
    }
}

/// A person who may do a lane's items and works today, and the desk through which they get work.
#[derive(Clone, Copy)]
pub(super) struct Hand {
    pub desk: DeskId,
    pub presence: Presence,
    person: DeskId,
    level: Option<Level>,
}

/// The desk that should get an item, and the one that would have otherwise.
pub(super) struct Pick {
    pub desk: DeskId,
    pub runner_up: Option<DeskId>,
}

#[derive(Default)]
struct Crew {
    hands: OnceCell<Vec<Hand>>,
    /// Those who could give some signature of the lane's releases.
    signers: OnceCell<Vec<Hand>>,
}

pub(super) struct Desks<'a> {
    pub office: &'a Office,
    pub all: Vec<Desk<'a>>,
    pub lanes: Vec<Lane>,
    crews: Vec<Crew>,
    /// The desk of each of the office's users, in their order.
    people: Vec<DeskId>,
    desk_ids: HashMap<Place, DeskId>,
    lane_ids: HashMap<Lane, LaneId>,
}

impl<'a> Desks<'a> {
    /// Empty desks, at which nobody is present yet.
    pub fn new(office: &'a Office) -> Self {
        let (all, lanes, crews, people, desk_ids, lane_ids) = Default::default();
        let mut desks = Self { office, all, lanes, crews, people, desk_ids, lane_ids };
        desks.desk(&Place::Waiting);
        for team in office.teams.keys() {
            desks.desk(&Place::Team(team.clone()));
        }
        for (key, user) in &office.users {
            let team = user.team.clone().filter(|_| user.is_enabled_as(Role::Clerk));
            let team = team.map(|team| desks.desk(&Place::Team(team)));
            let id = desks.desk(&Place::User(key.clone()));
            (desks.all[id].user, desks.all[id].team) = (Some(user), team);
            desks.people.push(id);
        }
        desks
    }

    /// Takes one for each of the office's users, in their order.
    pub fn set_capacities(&mut self, capacities: &[Capacity]) {
        let people = || self.people.iter().copied().zip(capacities);
        if people().any(|(id, capacity)| self.all[id].capacity.presence != capacity.presence) {
            self.crews.fill_with(Crew::default);
        }
        self.all.iter_mut().for_each(|desk| desk.capacity = Capacity::default());
        for (id, capacity) in people() {
            self.all[id].capacity = *capacity;
            if let Some(team) = self.all[id].team {
                let sum = &mut self.all[team].capacity;
                *sum =
                    Capacity { seconds: sum.seconds + capacity.seconds, presence: sum.presence.max(capacity.presence) };
            }
        }
    }

    /// The desk of a place. A place that the office no longer has gets an empty one, so that its items are found.
    pub fn desk(&mut self, place: &Place) -> DeskId {
        self.desk_ids.get(place).copied().unwrap_or_else(|| {
            self.all.push(Desk {
                place: place.clone(),
                capacity: Capacity::default(),
                load: 0,
                user: None,
                team: None,
            });
            self.desk_ids.insert(place.clone(), self.all.len() - 1);
            self.all.len() - 1
        })
    }

    pub fn lane(&mut self, lane: &Lane) -> LaneId {
        self.lane_ids.get(lane).copied().unwrap_or_else(|| {
            self.lanes.push(lane.clone());
            self.crews.push(Crew::default());
            self.lane_ids.insert(lane.clone(), self.lanes.len() - 1);
            self.lanes.len() - 1
        })
    }

    pub fn book(&mut self, desk: DeskId, seconds: i64) {
        self.all[desk].load += seconds;
        if let Some(team) = self.all[desk].team {
            self.all[team].load += seconds;
        }
    }

    /// Whether items are dealt to desks of this sort.
    pub fn is_target(&self, desk: DeskId) -> bool {
        matches!(
            (self.office.balancing.target, &self.all[desk].place),
            (Target::User, Place::User(_)) | (Target::Team, Place::Team(_))
        )
    }

    pub fn is_overloaded(&self, desk: DeskId) -> bool {
        self.office.balancing.is_overloaded(self.all[desk].load, self.all[desk].capacity.seconds)
    }

    /// The presence of the most present person at a desk who may do a lane's items, if anyone there may.
    pub fn presence_for(&self, desk: DeskId, lane: LaneId) -> Option<Presence> {
        let presence =
            |person: &Desk| self.lanes[lane].admits(person.user?, self.office).ok().map(|()| person.capacity.presence);
        match self.all[desk].place {
            Place::Team(_) if self.office.balancing.target == Target::User => None,
            Place::Team(_) => self.all.iter().filter(|member| member.team == Some(desk)).filter_map(presence).max(),
            _ => presence(&self.all[desk]),
        }
    }

    /// Those who could be given a lane's items today.
    pub fn crew(&self, lane: LaneId) -> &[Hand] {
        self.crews[lane].hands.get_or_init(|| self.admitted(&self.lanes[lane]))
    }

    fn admitted(&self, lane: &Lane) -> Vec<Hand> {
        let hand = |(person, own): (DeskId, &Desk)| {
            let presence = Some(own.capacity.presence).filter(|presence| *presence != Presence::Away)?;
            let user = own.user.filter(|user| lane.admits(user, self.office).is_ok())?;
            let desk = if self.office.balancing.target == Target::Team { own.team? } else { person };
            Some(Hand { desk, presence, person, level: user.level_for(lane.action.as_ref()) })
        };
        self.all.iter().enumerate().filter_map(hand).collect()
    }

    /// Those of a lane's crew who may give a signature.
    pub fn able<'s>(&'s self, hands: &'s [Hand], slot: &'s Slot) -> impl Iterator<Item = Hand> + 's {
        hands
            .iter()
            .copied()
            .filter(|hand| self.all[hand.person].place.key().is_some_and(|key| slot.admits(key).is_ok()))
    }

    /// Those who should be given an item today: for a signature, not those who are needed for a later one.
    pub fn hands(&self, lane: LaneId, slot: Option<&Slot>) -> Cow<'_, [Hand]> {
        let Some(slot) = slot else { return self.crew(lane).into() };
        let mut hands: Vec<_> = self.able(self.crew(lane), slot).collect();
        if !slot.later.is_empty() {
            let signers = self.crews[lane].signers.get_or_init(|| self.admitted(&self.lanes[lane].for_any_signature()));
            let signers: Vec<_> = self.able(signers, slot).filter_map(|hand| hand.level).collect();
            let highest =
                slot.highest_to_spare(&signers, &hands.iter().filter_map(|hand| hand.level).collect::<Vec<_>>());
            hands.retain(|hand| hand.level.is_none_or(|level| highest.reaches(level)));
        }
        hands.into()
    }

    /// Those still at work come first, then the most free time, the smaller load, and the key.
    pub fn pick(&self, hands: impl Iterator<Item = Hand>) -> Option<Pick> {
        let [mut first, mut second] = [None::<(Presence, i64, Reverse<i64>, Reverse<DeskId>)>; 2];
        for Hand { desk, presence, .. } in hands {
            let merit = Some((presence, self.all[desk].free(), Reverse(self.all[desk].load), Reverse(desk)));
            let is_first = first.is_some_and(|(.., Reverse(first))| first == desk);
            if merit > first {
                second = if is_first { second } else { first };
                first = merit;
            } else if merit > second && !is_first {
                second = merit;
            }
        }
        first.map(|(.., Reverse(desk))| Pick { desk, runner_up: second.map(|(.., Reverse(desk))| desk) })
    }
}
