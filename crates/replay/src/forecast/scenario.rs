//! Applies the changes of a [`WhatIf`] to a copy of the office, and works out from it when each
//! person will be at work. The forecast then simulates that scenario.

use dueline_calendar::{Moment, Period};
use dueline_domain::{
    Id, Key, Refusal,
    balancing::ForecastInput,
    office::{Absence, NewAbsence, Office, Settings},
};
use jiff::{Timestamp, ToSpan};

use super::{ForUser, WhatIf};
use crate::simulation::Roster;

/// An office as the forecast assumes it to be.
pub(super) struct Scenario {
    pub office: Office,
    pub absences: Vec<Absence>,
    /// The roster of each of the office's users, in their order.
    pub rosters: Vec<Roster>,
    /// When the forecast ends.
    pub until: Timestamp,
}

impl Scenario {
    /// Checks the changes and applies them. They are refused as real ones would be.
    pub fn new(input: &ForecastInput, what_if: &WhatIf) -> Result<Self, Refusal> {
        what_if.check(input)?;
        let office = Office::new(changed_settings(&input.office, what_if));
        office.check()?;
        let absences = all_absences(input, what_if, &office)?;

        Ok(Self::of(office, absences, what_if, input.now))
    }

    /// Works out the rosters. `office` and `absences` must have the changes of `what_if` already.
    pub fn of(office: Office, absences: Vec<Absence>, what_if: &WhatIf, now: Timestamp) -> Self {
        let until = now + (24 * i64::from(what_if.days_ahead())).hours();
        let span = Period {
            start: now,
            end: until,
        };
        let rosters = office
            .users
            .keys()
            .map(|user| roster(user, &office, &absences, what_if, span))
            .collect();

        Self {
            office,
            absences,
            rosters,
            until,
        }
    }
}

fn changed_settings(settings: &Settings, what_if: &WhatIf) -> Settings {
    let mut settings = settings.clone();
    if let Some(help) = what_if.help {
        settings.balancing.help = help;
    }
    if let Some(patience) = what_if.patience {
        settings.balancing.patience = patience;
    }
    if let Some(triage) = what_if.triage {
        settings.balancing.triage = triage;
    }
    if let Some(rules) = &what_if.rules {
        settings.balancing.rules = rules.clone();
    }

    for ForUser(key, action) in &what_if.allow {
        if let Some(user) = settings.users.get_mut(key) {
            user.actions.insert(action.clone());
        }
    }
    settings
}

/// Returns the real absences, followed by those that are only supposed.
fn all_absences(
    input: &ForecastInput,
    what_if: &WhatIf,
    office: &Office,
) -> Result<Vec<Absence>, Refusal> {
    let mut supposed = Vec::new();
    for user in &what_if.absent {
        let zone = office.time_of_user(&office.users[user]).zone;
        let today = Moment::Date(zone.date(input.now));
        supposed.push(NewAbsence {
            user: Some(user.clone()),
            from: today,
            until: today,
            substitute: None,
        });
    }
    supposed.extend(what_if.absences.iter().cloned());

    let mut absences = input.absences.clone();
    for new in supposed {
        let Some(user) = new.user else {
            return Err(Refusal::invalid("absences", "each must name its user"));
        };
        let absence = Absence {
            id: Id::UNSAVED,
            user,
            from: new.from,
            until: new.until,
            substitute: new.substitute,
        };
        absence.check(office)?;
        absences.push(absence);
    }
    Ok(absences)
}

/// Returns when a user is at work, from the beginning of today to the end of `span`.
fn roster(
    key: &Key,
    office: &Office,
    absences: &[Absence],
    what_if: &WhatIf,
    span: Period,
) -> Roster {
    let user = &office.users[key];
    let time = office.time_of_user(user);
    let away: Vec<_> = absences
        .iter()
        .filter(|absence| absence.user == *key)
        .map(|absence| absence.period(office))
        .collect();

    let today = time.working_date(span.start);
    let mut periods = time.periods_less(today, &away);

    // Longer hours follow the last of today's, or start now for someone who has left or doesn't
    // work today. They end by midnight, or with the night shift.
    if let Some(ForUser(_, longer)) = what_if.longer.iter().find(|ForUser(user, _)| user == key) {
        let start = periods
            .last()
            .map_or(span.start, |last| last.end.max(span.start));
        let extra = Period {
            start,
            end: start + longer.signed(),
        };
        let until_midnight = Period {
            start,
            end: time.end_of_day(today),
        };
        if let Some(extra) = extra.within(until_midnight) {
            periods.push(extra);
        }
    }

    for date in today.series(1.day()).skip(1) {
        if time.zone.start_of(date) >= span.end {
            break;
        }
        periods.extend(time.periods_less(date, &away));
    }

    // Today's past periods stay, as they tell someone whose day has ended from someone who is away.
    let until_the_end = Period {
        start: Timestamp::MIN,
        end: span.end,
    };
    Roster {
        zone: time.zone,
        periods: periods
            .into_iter()
            .filter_map(|period| period.within(until_the_end))
            .collect(),
        absences: away,
        plannable_percent: user.plannable_percent,
    }
}
