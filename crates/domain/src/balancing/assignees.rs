//! The people and teams that the balancer assigns items to, and the choice among them.
//!
//! [`Assignees`] keeps the capacity and the load of each, and caches who is eligible for each
//! lane. Assignees and lanes are numbered, so that planning indexes vectors and hashes no keys.

use std::{
    borrow::Cow,
    cell::{OnceCell, RefCell},
    cmp::Reverse,
    collections::BTreeSet,
    sync::Arc,
};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{AmountToSign, Candidate, Capacity, Lane, Place, Presence, Target};
use crate::{
    Key,
    office::{Level, Office, Role, User},
    release::Slot,
};

/// An index into [`Assignees::all`]. Teams and users are each numbered in the order of their keys,
/// so the smaller index breaks a tie by key.
pub(super) type AssigneeId = usize;

/// An index into [`Assignees::lanes`].
pub(super) type LaneId = usize;

/// The assignee that stands for [`Place::Waiting`], and so has the unassigned items.
pub(super) const WAITING: AssigneeId = 0;

/// A place that has items: a person, a team, or one of the places for unassigned items.
pub(super) struct Assignee<'a> {
    pub place: Place,
    /// For a team, this sums its members' time, and has the highest presence among them.
    pub capacity: Capacity,
    /// The expected work of its items, in seconds. A team's load includes that of its members.
    pub load: i64,
    /// The user's settings, if this is a person whom the office knows.
    user: Option<&'a User>,
    /// The team that a person's capacity and load count towards.
    team: Option<AssigneeId>,
}

impl Assignee<'_> {
    /// Returns today's capacity less the load, which is negative if there is too much work.
    pub fn free_seconds(&self) -> i64 {
        self.capacity.seconds - self.load
    }
}

/// A person who may do a lane's items, and who isn't away today.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EligibleUser {
    /// Who gets an item on their behalf: they do, or their team does if items are dealt to teams.
    pub assignee: AssigneeId,
    pub presence: Presence,
    /// The person themselves, even if items are dealt to teams.
    person: AssigneeId,
    /// Their signing level for the lane's action.
    level: Option<Level>,
    /// The most that they may sign of it, unless they have no limit.
    limit: Option<AmountToSign>,
}

/// The eligible users of one lane. Each list is worked out when it is first needed.
#[derive(Default)]
struct EligibleUsers {
    for_lane: OnceCell<Arc<[EligibleUser]>>,
    /// Those who could give some signature, of any level, of the lane's releases.
    for_any_signature: OnceCell<Arc<[EligibleUser]>>,
}

/// The assignee that should get an item, and the one that would have got it otherwise.
pub(super) struct Choice {
    pub assignee: AssigneeId,
    pub runner_up: Option<AssigneeId>,
}

/// How well an assignee suits an item. The greater is better, and fields compare in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    presence: Presence,
    free_seconds: i64,
    load: Reverse<i64>,
    assignee: Reverse<AssigneeId>,
}

impl Merit {
    fn assignee(self) -> AssigneeId {
        self.assignee.0
    }
}

/// All assignees of an office, and all lanes that have had movable items.
pub(super) struct Assignees<'a> {
    pub office: &'a Office,
    pub all: Vec<Assignee<'a>>,
    pub lanes: Vec<Lane>,
    /// Indexed by [`LaneId`].
    eligible_users: Vec<EligibleUsers>,
    /// Each different list among `eligible_users`. The same people often sign for many actions, and
    /// a copy for each of those lanes would take most of a plan's memory.
    distinct_lists: RefCell<HashSet<Arc<[EligibleUser]>>>,
    /// The assignee of each of the office's users, in the order of `office.users`.
    people: Vec<AssigneeId>,
    /// The people whose settings name each team.
    members: HashMap<&'a Key, Vec<AssigneeId>>,
    /// The people of each entity who may do every action, sorted by their team.
    with_all_actions: HashMap<&'a Key, Vec<AssigneeId>>,
    /// By entity and action, the other people whose settings name both, sorted by their team.
    with_action: HashMap<(&'a Key, &'a Key), Vec<AssigneeId>>,
    /// Whether anyone comes in later today.
    anyone_returns_today: bool,
    assignee_ids: HashMap<Place, AssigneeId>,
    lane_ids: HashMap<Lane, LaneId>,
}

impl<'a> Assignees<'a> {
    /// Registers the office's teams and users. They have no load yet, and all count as away.
    pub fn new(office: &'a Office) -> Self {
        let mut assignees = Self {
            office,
            all: Vec::new(),
            lanes: Vec::new(),
            eligible_users: Vec::new(),
            distinct_lists: RefCell::default(),
            people: Vec::new(),
            members: HashMap::default(),
            with_all_actions: HashMap::default(),
            with_action: HashMap::default(),
            anyone_returns_today: false,
            assignee_ids: HashMap::default(),
            lane_ids: HashMap::default(),
        };

        // This comes first, so that its number is `WAITING`.
        assignees.register_place(&Place::Waiting);
        for team in office.teams.keys() {
            assignees.register_place(&Place::Team(team.clone()));
        }

        for (key, user) in &office.users {
            let team = match &user.team {
                Some(team) if user.is_enabled_as(Role::Clerk) => {
                    Some(assignees.register_place(&Place::Team(team.clone())))
                }
                _ => None,
            };
            let person = assignees.register_place(&Place::User(key.clone()));
            assignees.all[person].user = Some(user);
            assignees.all[person].team = team;
            assignees.people.push(person);
            if let Some(team) = &user.team {
                assignees.members.entry(team).or_default().push(person);
            }
        }

        let people = assignees.people.iter().copied();
        let mut by_team: Vec<_> = people.zip(office.users.values()).collect();
        by_team.sort_by_key(|(_, user)| user.team.as_ref());
        for (person, user) in by_team {
            assignees.index_actions(person, user);
        }
        assignees
    }

    fn index_actions(&mut self, person: AssigneeId, user: &'a User) {
        let entities: BTreeSet<_> = user.entities.iter().collect();
        for entity in entities {
            if user.actions.includes_all() {
                self.with_all_actions
                    .entry(entity)
                    .or_default()
                    .push(person);
                continue;
            }
            for action in user.actions.named() {
                let people = self.with_action.entry((entity, action)).or_default();
                people.push(person);
            }
        }
    }

    /// Replaces all capacities. `capacities` has one for each of the office's users, in order.
    pub fn set_capacities(&mut self, capacities: &[Capacity]) {
        let presence_changed = self
            .people
            .iter()
            .zip(capacities)
            .any(|(&person, capacity)| self.all[person].capacity.presence != capacity.presence);
        if presence_changed {
            self.eligible_users.fill_with(EligibleUsers::default);
            self.distinct_lists.get_mut().clear();
        }
        self.anyone_returns_today = capacities.iter().any(|capacity| capacity.back_at.is_some());

        for assignee in &mut self.all {
            assignee.capacity = Capacity::default();
        }
        for (&person, capacity) in self.people.iter().zip(capacities) {
            self.all[person].capacity = *capacity;
            if let Some(team) = self.all[person].team {
                let team_capacity = &mut self.all[team].capacity;
                team_capacity.seconds += capacity.seconds;
                team_capacity.presence = team_capacity.presence.max(capacity.presence);
            }
        }
    }

    /// Returns the number of a place, and registers the place if it is new. A user or a team that
    /// the office no longer has so gets an assignee without capacity, and its items are found.
    pub fn register_place(&mut self, place: &Place) -> AssigneeId {
        if let Some(&id) = self.assignee_ids.get(place) {
            return id;
        }

        let id = self.all.len();
        self.all.push(Assignee {
            place: place.clone(),
            capacity: Capacity::default(),
            load: 0,
            user: None,
            team: None,
        });
        self.assignee_ids.insert(place.clone(), id);
        id
    }

    /// Returns the number of a lane, and registers the lane if it is new.
    pub fn register_lane(&mut self, lane: &Lane) -> LaneId {
        if let Some(&id) = self.lane_ids.get(lane) {
            return id;
        }

        let id = self.lanes.len();
        self.lanes.push(lane.clone());
        self.eligible_users.push(EligibleUsers::default());
        self.lane_ids.insert(lane.clone(), id);
        id
    }

    pub fn id_of_lane(&self, lane: &Lane) -> Option<LaneId> {
        self.lane_ids.get(lane).copied()
    }

    /// Adds `seconds`, which may be negative, to the load of an assignee and of their team.
    pub fn add_load(&mut self, assignee: AssigneeId, seconds: i64) {
        self.all[assignee].load += seconds;
        if let Some(team) = self.all[assignee].team {
            self.all[team].load += seconds;
        }
    }

    pub fn free_seconds(&self, assignee: AssigneeId) -> i64 {
        self.all[assignee].free_seconds()
    }

    /// Returns whether the settings deal items to this sort of assignee: to users, or to teams.
    pub fn is_target(&self, assignee: AssigneeId) -> bool {
        let place = &self.all[assignee].place;
        match self.office.balancing.target {
            Target::None => false,
            Target::User => place.user().is_some(),
            Target::Team => place.team().is_some(),
        }
    }

    pub fn is_overloaded(&self, assignee: AssigneeId) -> bool {
        let assignee = &self.all[assignee];
        self.office
            .balancing
            .is_overloaded(assignee.load, assignee.capacity.seconds)
    }

    /// Returns a person's presence, or the highest presence among a team's members. Only people
    /// who may do the lane's items count, so `None` means that the assignee can't keep them. A
    /// team can't keep any while items are dealt to users.
    pub fn presence_for(&self, assignee: AssigneeId, lane: LaneId) -> Option<Presence> {
        match &self.all[assignee].place {
            Place::Team(_) if self.office.balancing.target == Target::User => None,
            Place::Team(team) => self
                .members_of(team)
                .iter()
                .map(|member| &self.all[*member])
                .filter(|member| member.team == Some(assignee))
                .filter_map(|member| self.presence_if_eligible(member, lane))
                .max(),
            _ => self.presence_if_eligible(&self.all[assignee], lane),
        }
    }

    fn members_of(&self, team: &Key) -> &[AssigneeId] {
        self.members.get(team).map_or(&[], Vec::as_slice)
    }

    fn presence_if_eligible(&self, person: &Assignee, lane: LaneId) -> Option<Presence> {
        let is_eligible = self.lanes[lane].admits(person.user?, self.office).is_ok();
        is_eligible.then_some(person.capacity.presence)
    }

    /// Returns the people who could be given a lane's items today.
    pub fn eligible_for_lane(&self, lane: LaneId) -> &[EligibleUser] {
        self.eligible_users[lane]
            .for_lane
            .get_or_init(|| self.find_eligible(&self.lanes[lane]))
    }

    fn eligible_for_any_signature(&self, lane: LaneId) -> &[EligibleUser] {
        self.eligible_users[lane]
            .for_any_signature
            .get_or_init(|| self.find_eligible(&self.lanes[lane].for_any_signature()))
    }

    /// Returns a superset of the people who may do a lane's items. Teams and bands multiply the
    /// lanes, so this spares each of them a check of everyone's settings.
    fn shortlist(&self, lane: &Lane) -> Vec<AssigneeId> {
        let Some(action) = &lane.action else {
            return match &lane.team {
                Some(team) => self.members_of(team).to_vec(),
                None => self.people.clone(),
            };
        };

        let named = self.with_action.get(&(&lane.entity, action));
        let with_all = self.with_all_actions.get(&lane.entity);

        let mut shortlist = Vec::new();
        for people in named.into_iter().chain(with_all) {
            match &lane.team {
                Some(team) => shortlist.extend(self.those_in_team(people, team)),
                None => shortlist.extend(people),
            }
        }
        shortlist
    }

    /// Returns the members of one team among people who are sorted by their team.
    fn those_in_team<'p>(&self, people: &'p [AssigneeId], team: &Key) -> &'p [AssigneeId] {
        let team_of = |person: &AssigneeId| self.all[*person].user?.team.as_ref();
        let start = people.partition_point(|person| team_of(person) < Some(team));
        let end = people.partition_point(|person| team_of(person) <= Some(team));
        &people[start..end]
    }

    fn find_eligible(&self, lane: &Lane) -> Arc<[EligibleUser]> {
        let mut eligible = Vec::new();
        for id in self.shortlist(lane) {
            let person = &self.all[id];
            let Some(user) = person.user else { continue };
            let presence = person.capacity.presence;
            if presence == Presence::Away || lane.admits(user, self.office).is_err() {
                continue;
            }

            let assignee = match (self.office.balancing.target, person.team) {
                (Target::Team, Some(team)) => team,
                (Target::Team, None) => continue,
                (Target::User | Target::None, _) => id,
            };
            eligible.push(EligibleUser {
                assignee,
                presence,
                person: id,
                level: user.level_for(lane.action.as_ref()),
                limit: AmountToSign::limit_of(user, lane.action.as_ref(), self.office),
            });
        }
        self.share(&eligible)
    }

    /// Returns a shared copy of `users`, so that equal lists are stored once.
    fn share(&self, users: &[EligibleUser]) -> Arc<[EligibleUser]> {
        let mut lists = self.distinct_lists.borrow_mut();
        if let Some(list) = lists.get(users) {
            return Arc::clone(list);
        }

        let list = Arc::from(users);
        lists.insert(Arc::clone(&list));
        list
    }

    /// Returns whether a user may give a signature of their lane: their limit covers it, and they
    /// neither made the work nor have signed it.
    pub fn may_sign(&self, user: &EligibleUser, slot: &Slot, amount: Option<AmountToSign>) -> bool {
        let key = self.all[user.person].place.key();
        AmountToSign::is_within(amount, user.limit)
            && key.is_some_and(|key| slot.admits(key).is_ok())
    }

    /// Returns the people who should be considered for one item today. It leaves out those who come
    /// in too late for it.
    pub fn eligible_for_item(&self, lane: LaneId, item: &Candidate) -> Cow<'_, [EligibleUser]> {
        let mut users = match &item.slot {
            Some(slot) => Cow::Owned(self.signers_for(lane, slot, item.amount_to_sign)),
            None => Cow::Borrowed(self.eligible_for_lane(lane)),
        };
        if self.anyone_returns_today {
            self.keep_those_in_time(users.to_mut(), item);
        }
        users
    }

    /// Returns the people who may give a signature, without those whose level is needed for a later
    /// signature of the same release.
    fn signers_for(
        &self,
        lane: LaneId,
        slot: &Slot,
        amount: Option<AmountToSign>,
    ) -> Vec<EligibleUser> {
        let in_lane = self.eligible_for_lane(lane);
        let mut signers: Vec<_> = in_lane
            .iter()
            .copied()
            .filter(|user| self.may_sign(user, slot, amount))
            .collect();
        if slot.later.is_empty() {
            return signers;
        }

        let levels_for_any: Vec<_> = self
            .eligible_for_any_signature(lane)
            .iter()
            .filter(|user| self.may_sign(user, slot, amount))
            .filter_map(|user| user.level)
            .collect();
        let levels_for_this: Vec<_> = signers.iter().filter_map(|user| user.level).collect();
        let highest = slot.highest_assignable_level(&levels_for_any, &levels_for_this);
        signers.retain(|user| user.level.is_none_or(|level| highest.reaches(level)));
        signers
    }

    /// Removes the people who come in too late for an item. If all do, those stay who come first.
    fn keep_those_in_time(&self, users: &mut Vec<EligibleUser>, item: &Candidate) {
        let (Some(start_by), Some(due_at)) = (item.start_by, item.due_at) else {
            return;
        };
        let available_from = |user: &EligibleUser| {
            let capacity = &self.all[user.person].capacity;
            let is_excused = capacity.excused_for_due_by.is_some_and(|by| due_at <= by);
            match capacity.back_at {
                _ if user.presence != Presence::Working => Timestamp::MAX,
                Some(back_at) if !is_excused => back_at,
                Some(_) | None => Timestamp::MIN,
            }
        };

        let first = users.iter().map(available_from).min().unwrap_or(start_by);
        let latest = start_by.max(first);
        users.retain(|user| available_from(user) <= latest);
    }

    /// Chooses the best assignee among those of `users`. Those still at work come first, then the
    /// most free time, then the smaller load, and last the key.
    pub fn choose(&self, users: impl Iterator<Item = EligibleUser>) -> Option<Choice> {
        let mut best: Option<Merit> = None;
        let mut runner_up: Option<Merit> = None;

        for user in users {
            let merit = Some(self.merit(&user));
            // A team appears once for each member, and must not be its own runner-up.
            let is_best_already = best.is_some_and(|best| best.assignee() == user.assignee);
            if merit > best {
                if !is_best_already {
                    runner_up = best;
                }
                best = merit;
            } else if merit > runner_up && !is_best_already {
                runner_up = merit;
            }
        }

        Some(Choice {
            assignee: best?.assignee(),
            runner_up: runner_up.map(Merit::assignee),
        })
    }

    fn merit(&self, user: &EligibleUser) -> Merit {
        let assignee = &self.all[user.assignee];
        Merit {
            presence: user.presence,
            free_seconds: assignee.free_seconds(),
            load: Reverse(assignee.load),
            assignee: Reverse(user.assignee),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Assignees, Capacity, Lane, Office, Presence};
    use crate::{balancing::SignatureNeed, office::Level};

    const SETTINGS: &str = r#"
        [organisation]
        key = "bank"
        currency = "EUR"
        time_zone = "UTC"
        hours = { mon-fri = ["09:00-17:00"] }

        [users.ann]
        roles = ["clerk"]
        entities = ["london"]
        actions = ["*"]
        release = { level = "C", limit = "1000" }

        [users.bob]
        roles = ["clerk"]
        entities = ["london"]
        actions = ["pay"]
        release = { level = "C", limit = "2000" }
    "#;

    #[test]
    fn lanes_with_the_same_eligible_people_share_one_list() {
        let office = Office::new(toml::from_str(SETTINGS).unwrap());
        let mut assignees = Assignees::new(&office);
        let at_work = Capacity {
            presence: Presence::Working,
            ..Capacity::default()
        };
        assignees.set_capacities(&[at_work; 2]);

        let lanes = ["issue", "amend", "pay"].map(|action| {
            assignees.register_lane(&Lane {
                entity: "london".parse().unwrap(),
                action: Some(action.parse().unwrap()),
                team: None,
                need: SignatureNeed::of_level(Level::C),
            })
        });
        let [issue, amend, pay] = lanes.map(|lane| assignees.eligible_for_lane(lane));

        assert_eq!([issue.len(), amend.len(), pay.len()], [1, 1, 2]);
        assert!(std::ptr::eq(issue, amend));
    }
}
