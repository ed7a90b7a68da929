//! Derives from a log who works in the office, when they are present, and what they can do.

use std::collections::BTreeSet;

use dueline_calendar::{Period, Zone};
use jiff::SignedDuration;

use super::tasks::work_of;
use crate::{
    log::{Log, Row},
    simulation::Roster,
};

/// The people who have a row in a log. A person is known by their index in `names`.
pub(super) struct People {
    /// Their names, in order.
    pub names: Vec<String>,
    pub rosters: Vec<Roster>,
    /// For each person, the activities that they did anywhere in the log, and so can do.
    pub activities_by_person: Vec<Vec<usize>>,
    /// For each activity, the people who can do it, in order.
    pub people_by_activity: Vec<Vec<usize>>,
}

impl People {
    /// `zone` says where days begin and end.
    pub fn from_log(log: &Log, zone: &Zone) -> Self {
        let names = sorted_names(log);
        // The log numbers its people in the order in which they appear, and not by name.
        let index_by_log_number: Vec<_> = log
            .people
            .iter()
            .map(|name| names.partition_point(|other| other < name))
            .collect();

        let empty_roster = Roster {
            absences: Vec::new(),
            zone: zone.clone(),
            periods: Vec::new(),
            plannable_percent: 100,
        };
        let mut rosters = vec![empty_roster; names.len()];
        let mut skills = BTreeSet::new();
        for row in &log.rows {
            let Some(log_number) = row.person else {
                continue;
            };
            let person = index_by_log_number[log_number as usize];
            extend_presence(&mut rosters[person], row);
            skills.insert((person, row.activity as usize));
        }

        let mut activities_by_person = vec![Vec::new(); names.len()];
        let mut people_by_activity = vec![Vec::new(); log.activities.len()];
        for (person, activity) in skills {
            activities_by_person[person].push(activity);
            people_by_activity[activity].push(person);
        }

        Self {
            names,
            rosters,
            activities_by_person,
            people_by_activity,
        }
    }

    pub fn total_presence(&self) -> SignedDuration {
        self.rosters.iter().map(Roster::total_presence).sum()
    }
}

/// Returns the names of those who have a row, in order. The log may know further names, from rows
/// that were left out.
fn sorted_names(log: &Log) -> Vec<String> {
    let names: BTreeSet<_> = log
        .rows
        .iter()
        .filter_map(|row| row.person)
        .map(|person| &log.people[person as usize])
        .collect();
    names.into_iter().cloned().collect()
}

/// Makes a roster cover one more row. The rows must come in order of their start.
///
/// On each day, a person is present from their first start to the end of their last work, and at
/// most until midnight.
fn extend_presence(roster: &mut Roster, row: &Row) {
    let date = roster.zone.date(row.start);
    let midnight = roster.zone.end_of(date);
    let end = (row.start + work_of(row)).min(midnight);

    match roster.periods.last_mut() {
        Some(today) if roster.zone.date(today.start) == date => today.end = today.end.max(end),
        _ => roster.periods.push(Period {
            start: row.start,
            end,
        }),
    }
}
