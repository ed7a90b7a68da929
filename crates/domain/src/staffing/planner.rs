//! Sets each day's work against its people's time.
//!
//! The work of all entities is shared out, because entities may share people. The result tells only
//! of the entities that the caller may see.

use std::collections::{BTreeMap, BTreeSet};

use dueline_calendar::Period;
use jiff::{Timestamp, ToSpan, civil::Date};

use super::{
    Demand, ExpectedWork, PlanBy, PlanDay, PlanGroup, StaffingPlan,
    sharing::{SharedWork, even_out},
};
use crate::{
    Key,
    balancing::{Capacity, Lane},
    office::{Absence, Office, Role, User},
};

/// With arrivals from fewer weeks than this, the expectation is little more than a guess.
const WEEKS_NEEDED: usize = 3;

/// Missing time counts as none if it is less than either of these.
const NEGLIGIBLE_SECONDS: f64 = 5.0 * 60.0;
const NEGLIGIBLE_SHARE_OF_WORK: f64 = 0.01;

/// All that a plan is made from.
#[derive(Clone, Copy)]
pub struct Staffing<'a> {
    pub office: &'a Office,
    pub absences: &'a [Absence],
    pub demand: &'a Demand,
    /// The entities that the caller may see. The days are those of the first.
    pub entities: &'a [Key],
    pub now: Timestamp,
}

/// An enabled clerk. A plan knows each by their index among all of them.
pub(super) struct Clerk<'a> {
    pub key: &'a Key,
    pub user: &'a User,
    absences: Vec<Period>,
}

/// The sums of one action or team on one day, while they are being added up.
#[derive(Default)]
struct Row {
    work: ExpectedWork,
    missing_seconds: f64,
    people: BTreeSet<usize>,
}

impl<'a> Staffing<'a> {
    pub fn today(&self) -> Date {
        self.office
            .time_of_entity(&self.entities[0])
            .zone
            .date(self.now)
    }

    /// Plans the days from today on, for this many weeks.
    pub fn plan(&self, by: PlanBy, weeks: u8) -> StaffingPlan {
        let days: Vec<_> = self
            .today()
            .series(1.day())
            .take(7 * usize::from(weeks))
            .collect();

        // An entity that has never had any work says nothing about the others' history.
        let histories = self
            .entities
            .iter()
            .filter_map(|entity| self.demand.arrivals.get(entity));
        let history_weeks = histories
            .map(|history| history.weeks_with_work(self.today()))
            .min()
            .unwrap_or(0);
        StaffingPlan {
            by,
            history_weeks,
            too_little_history: history_weeks < WEEKS_NEEDED,
            days: self.plan_days(by, &days),
        }
    }

    /// Plans some days, which must be in order.
    pub(super) fn plan_days(&self, by: PlanBy, days: &[Date]) -> Vec<PlanDay> {
        let Some(&last_day) = days.last() else {
            return Vec::new();
        };
        let clerks = self.clerks();
        let work_by_day = self
            .demand
            .work_by_day(self.office, self.now, self.today(), last_day);

        let mut people_by_lane: BTreeMap<&Lane, Vec<usize>> = BTreeMap::new();
        for &lane in work_by_day.values().flat_map(BTreeMap::keys) {
            people_by_lane
                .entry(lane)
                .or_insert_with(|| self.eligible(&clerks, lane));
        }

        let no_work = BTreeMap::new();
        let mut planned = Vec::new();
        for &date in days {
            let times: Vec<_> = clerks
                .iter()
                .map(|clerk| self.time_on(clerk, date))
                .collect();
            let work = work_by_day.get(&date).unwrap_or(&no_work);
            let rows = self.rows(by, work, &people_by_lane, &clerks, &times);
            planned.push(self.sum_up(date, rows, &clerks, &times));
        }
        planned
    }

    pub(super) fn clerks(&self) -> Vec<Clerk<'a>> {
        let mut absences = Absence::periods_by_user(self.absences, self.office);
        let users = self.office.users.iter();
        users
            .filter(|(_, user)| user.is_enabled_as(Role::Clerk))
            .map(|(key, user)| Clerk {
                key,
                user,
                absences: absences.remove(key).unwrap_or_default(),
            })
            .collect()
    }

    fn eligible(&self, clerks: &[Clerk], lane: &Lane) -> Vec<usize> {
        (0..clerks.len())
            .filter(|person| lane.admits(clerks[*person].user, self.office).is_ok())
            .collect()
    }

    /// Returns a clerk's plannable seconds on a day, without those that have passed.
    pub(super) fn time_on(&self, clerk: &Clerk, date: Date) -> f64 {
        let at_work = self
            .office
            .time_of_user(clerk.user)
            .periods_less(date, &clerk.absences);
        Capacity::of(at_work, clerk.user.plannable_percent, self.now).seconds as f64
    }

    /// Shares one day's work among its people, and adds the shares up by action or by team.
    fn rows(
        &self,
        by: PlanBy,
        work: &BTreeMap<&Lane, ExpectedWork>,
        people_by_lane: &BTreeMap<&Lane, Vec<usize>>,
        clerks: &[Clerk],
        times: &[f64],
    ) -> BTreeMap<Option<Key>, Row> {
        let mut shared: Vec<_> = work
            .iter()
            .map(|(lane, work)| SharedWork::new(work.total(), &people_by_lane[lane], times))
            .collect();
        let loads = even_out(&mut shared, times);

        let mut rows: BTreeMap<Option<Key>, Row> = BTreeMap::new();
        for ((lane, work), shared) in work.iter().zip(&shared) {
            if !self.entities.contains(&lane.entity) {
                continue;
            }
            let key_for = |team: &Option<Key>| match by {
                PlanBy::Action => lane.action.clone(),
                PlanBy::Team => team.clone(),
            };

            if shared.shares.is_empty() {
                let row = rows.entry(key_for(&lane.team)).or_default();
                row.work.add_part(work, 1.0);
                row.missing_seconds += shared.seconds;
            }
            for share in &shared.shares {
                let row = rows
                    .entry(key_for(&clerks[share.person].user.team))
                    .or_default();
                let part_beyond_time = (1.0 - 1.0 / loads[share.person]).max(0.0);
                row.work.add_part(work, share.part);
                row.missing_seconds += shared.seconds * share.part * part_beyond_time;
                row.people.insert(share.person);
            }
        }

        if by == PlanBy::Team {
            self.add_idle_clerks(&mut rows, clerks, times);
        }
        rows
    }

    /// Gives each team the time of all its clerks, even of those who can do none of the day's work.
    fn add_idle_clerks(
        &self,
        rows: &mut BTreeMap<Option<Key>, Row>,
        clerks: &[Clerk],
        times: &[f64],
    ) {
        for (person, clerk) in clerks.iter().enumerate() {
            if times[person] > 0.0 && clerk.user.works_for_any(self.entities) {
                rows.entry(clerk.user.team.clone())
                    .or_default()
                    .people
                    .insert(person);
            }
        }
    }

    fn sum_up(
        &self,
        date: Date,
        rows: BTreeMap<Option<Key>, Row>,
        clerks: &[Clerk],
        times: &[f64],
    ) -> PlanDay {
        let work: f64 = rows.values().map(|row| row.work.total()).sum();

        let mut groups = Vec::new();
        for (key, row) in rows {
            let negligible = NEGLIGIBLE_SECONDS.max(row.work.total() * NEGLIGIBLE_SHARE_OF_WORK);
            let is_short = row.missing_seconds >= negligible;
            groups.push(PlanGroup {
                key,
                work_seconds: row.work.total().round() as i64,
                sources: row.work.rounded(),
                time_seconds: row.people.iter().map(|person| times[*person] as i64).sum(),
                missing_seconds: if is_short {
                    row.missing_seconds.round() as i64
                } else {
                    0
                },
            });
        }

        let visible = clerks
            .iter()
            .zip(times)
            .filter(|(clerk, _)| clerk.user.works_for_any(self.entities));
        PlanDay {
            date,
            work_seconds: work.round() as i64,
            time_seconds: visible.map(|(_, time)| *time as i64).sum(),
            missing_seconds: groups.iter().map(|group| group.missing_seconds).sum(),
            groups,
        }
    }
}
