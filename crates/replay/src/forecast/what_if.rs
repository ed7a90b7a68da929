//! Changes to try on a forecast. They are made to a copy, and nothing is stored.

use std::{fmt::Display, str::FromStr};

use dueline_calendar::{Duration, Moment, Period};
use dueline_domain::{
    Id, Key, Problems, Refusal,
    balancing::{Balancing, Outlook, Rule},
    office::{Absence, NewAbsence, Office, Settings},
};
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use serde_with::DeserializeFromStr;
use utoipa::{IntoParams, ToSchema};

use crate::simulation::Roster;

const DAYS: u8 = 14;
const MOST_DAYS: u8 = 60;

#[derive(Debug, Clone, Default, Deserialize, ToSchema, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct WhatIf {
    /// How many days to look ahead: 14 unless given, and at most 60.
    pub days: Option<u8>,
    /// People who are away all of today.
    #[serde(default)]
    pub absent: Vec<Key>,
    /// People who stay longer today, each as `clerk-1:2h`.
    #[schema(value_type = Vec<String>)]
    #[param(value_type = Vec<String>)]
    #[serde(default)]
    pub longer: Vec<ForUser<Duration>>,
    /// People who are allowed another action, each as `clerk-1:enquiry`.
    #[schema(value_type = Vec<String>)]
    #[param(value_type = Vec<String>)]
    #[serde(default)]
    pub allow: Vec<ForUser<Key>>,
    pub help: Option<bool>,
    pub patience: Option<Duration>,
    /// Further absences.
    #[param(ignore)]
    #[serde(default)]
    pub absences: Vec<NewAbsence>,
    /// Other rules.
    #[param(ignore)]
    pub rules: Option<Vec<Rule>>,
}

#[derive(Debug, Clone, DeserializeFromStr)]
pub struct ForUser<T>(pub Key, pub T);

impl<T: FromStr<Err: Display>> FromStr for ForUser<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (user, value) = text.split_once(':').ok_or("must be a user's key, a colon and a value")?;
        Ok(Self(
            user.parse::<Key>().map_err(|error| error.to_string())?,
            value.parse().map_err(|error: T::Err| error.to_string())?,
        ))
    }
}

/// An office as the forecast takes it to be.
pub(super) struct Scene {
    pub office: Office,
    pub absences: Vec<Absence>,
    pub rosters: Vec<Roster>,
    pub until: Timestamp,
}

impl WhatIf {
    pub(super) fn changes_anything(&self) -> bool {
        let people = self.absent.len() + self.longer.len() + self.allow.len() + self.absences.len();
        people > 0 || self.help.is_some() || self.patience.is_some() || self.rules.is_some()
    }

    pub(super) fn scene(&self, outlook: &Outlook) -> Result<Scene, Refusal> {
        self.check(outlook)?;
        let (office, now) = (Office::new(self.settings(&outlook.office)), outlook.now);
        office.check()?;
        let today = |user: &Key| {
            let today = Moment::Date(office.time_of_user(&office.users[user]).zone.date(now));
            NewAbsence { user: Some(user.clone()), from: today, until: today, substitute: None }
        };
        let mut absences = outlook.absences.clone();
        for NewAbsence { user, from, until, substitute } in self.absent.iter().map(today).chain(self.absences.clone()) {
            let user = user.ok_or_else(|| Refusal::invalid("absences", "each must name its user"))?;
            absences.push_mut(Absence { id: Id(0), user, from, until, substitute }).check(&office)?;
        }
        let until = now + (24 * i64::from(self.days.unwrap_or(DAYS))).hours();
        let rosters = office
            .users
            .keys()
            .map(|user| self.roster(user, &office, &absences, Period { start: now, end: until }))
            .collect();
        Ok(Scene { office, absences, rosters, until })
    }

    fn check(&self, outlook: &Outlook) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if self.days.is_some_and(|days| !(1..=MOST_DAYS).contains(&days)) {
            problems.add("days", format!("must be from 1 to {MOST_DAYS}"));
        }
        let named =
            self.absent.iter().map(|user| ("absent", user)).chain(self.longer.iter().map(|given| ("longer", &given.0)));
        let named = named.chain(self.allow.iter().map(|given| ("allow", &given.0)));
        let named = named.chain(self.absences.iter().filter_map(|absence| Some(("absences", absence.user.as_ref()?))));
        for (field, user) in named.filter(|(_, user)| !outlook.shows(user)) {
            problems.add(field, format!("unknown user \"{user}\""));
        }
        for ForUser(_, action) in self.allow.iter().filter(|given| !outlook.office.actions.contains_key(&given.1)) {
            problems.add("allow", format!("unknown action \"{action}\""));
        }
        problems.finish()
    }

    fn settings(&self, settings: &Settings) -> Settings {
        let (mut settings, old) = (settings.clone(), &settings.balancing);
        let (help, patience) = (self.help.unwrap_or(old.help), self.patience.unwrap_or(old.patience));
        settings.balancing =
            Balancing { help, patience, rules: self.rules.as_ref().unwrap_or(&old.rules).clone(), ..old.clone() };
        for ForUser(user, action) in &self.allow {
            settings.users.entry(user.clone()).and_modify(|user| user.actions.insert(action.clone()));
        }
        settings
    }

    /// Longer hours follow the last of today's, or start now for someone who has left or doesn't work today.
    fn roster(&self, key: &Key, office: &Office, absences: &[Absence], span: Period) -> Roster {
        let user = &office.users[key];
        let time = office.time_of_user(user);
        let away: Vec<_> =
            absences.iter().filter(|absence| absence.user == *key).map(|absence| absence.period(office)).collect();
        let today = time.zone.date(span.start);
        let mut periods = time.periods_less(today, &away);
        if let Some(ForUser(_, longer)) = self.longer.iter().find(|given| given.0 == *key) {
            let start = periods.last().map_or(span.start, |last| last.end.max(span.start));
            periods.extend(
                Period { start, end: start + longer.signed() }.within(Period { start, end: time.zone.end_of(today) }),
            );
        }
        let days = today.series(1.day()).skip(1).take_while(|date| time.zone.start_of(*date) < span.end);
        periods.extend(days.flat_map(|date| time.periods_less(date, &away)));
        let periods =
            periods.into_iter().filter_map(|period| period.within(Period { start: Timestamp::MIN, ..span })).collect();
        Roster { zone: time.zone, periods, plannable_percent: user.plannable_percent }
    }
}
