//! Points out settings that are allowed, but are probably a mistake.

use super::{Address, Band, Collection, Office, Role, User};
use crate::{Amount, Key};

/// Something in the settings that an admin should mend.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    /// The record to look at, if there is one.
    pub address: Option<Address>,
    /// A full sentence, which calls records by their names.
    pub text: String,
}

impl Warning {
    fn about(collection: Collection, key: &Key, text: String) -> Self {
        Self {
            address: Some(Address::keyed(collection, key.clone())),
            text,
        }
    }
}

impl Office {
    /// Returns all that should be mended. `entities` are the reader's.
    pub fn warnings(&self, entities: &[Key]) -> Vec<Warning> {
        let mut warnings = self.clerks_without_actions();
        for action in self.actions.keys() {
            warnings.extend(self.action_warning(action));
        }
        for calendar in self.calendars.keys() {
            warnings.extend(self.calendar_warning(calendar));
        }
        warnings.extend(self.schedule_warnings(entities));

        for text in self.alert_warnings(entities) {
            warnings.push(Warning {
                address: None,
                text,
            });
        }
        warnings
    }

    /// Returns whether the organisation, an entity or a job goes by a calendar.
    pub fn uses_calendar(&self, calendar: &str) -> bool {
        let of_entities = self
            .entities
            .values()
            .map(|entity| entity.calendar.as_deref());
        let of_jobs = self
            .jobs
            .values()
            .map(|job| job.schedule.calendar.as_deref());
        let of_organisation = self.organisation.calendar.as_deref();

        let mut used = of_entities.chain(of_jobs).chain([of_organisation]);
        used.any(|key| key == Some(calendar))
    }

    fn schedule_warnings(&self, entities: &[Key]) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for (key, job) in &self.jobs {
            if let Some(warning) = job.schedule.warning()
                && entities.contains(job.entity(self))
            {
                let name = self.name_of(Collection::Jobs, key);
                let text = format!("Check the schedule of the job {name}. {warning}");
                warnings.push(Warning::about(Collection::Jobs, key, text));
            }
        }
        warnings
    }

    fn clerks_without_actions(&self) -> Vec<Warning> {
        // In an office without actions, a clerk can do all that there is.
        if self.actions.is_empty() {
            return Vec::new();
        }

        let mut warnings = Vec::new();
        for (key, user) in &self.users {
            if user.is_enabled_as(Role::Clerk) && user.actions.is_empty() {
                let name = self.name_of(Collection::Users, key);
                let text = format!("{name} is a clerk, but may do none of the actions.");
                warnings.push(Warning::about(Collection::Users, key, text));
            }
        }
        warnings
    }

    /// Warns of an action that nobody may do, or else of its first band that can't be signed.
    fn action_warning(&self, action: &Key) -> Option<Warning> {
        let name = self.name_of(Collection::Actions, action);
        let warning = |text| Some(Warning::about(Collection::Actions, action, text));
        if self.clerks_for(action).next().is_none() {
            return warning(format!("No enabled clerk may do the action {name}."));
        }

        let mut previous_end = Amount::ZERO;
        for band in self.bands(Some(action)) {
            if !self.can_sign_some_of(band, previous_end, action) {
                let currency = self.organisation.currency;
                return warning(format!(
                    "Work of the action {name} above {previous_end} {currency} can't be released, \
                     because too few people have the level and the limit to sign it."
                ));
            }
            previous_end = band.up_to.unwrap_or(previous_end);
        }
        None
    }

    /// Returns whether there is a signer of their own for each of a band's signatures, at least for
    /// the amounts just above `previous_end`.
    fn can_sign_some_of(&self, band: &Band, previous_end: Amount, action: &Key) -> bool {
        let has_limit = |user: &&User| {
            user.limit_for(Some(action), &self.organisation)
                .is_none_or(|limit| self.organisation.base_limit(limit) > previous_end)
        };
        let signers = self.clerks_for(action).filter(has_limit);
        let mut held: Vec<_> = signers
            .filter_map(|user| user.level_for(Some(action)))
            .collect();
        let mut needed = band.levels.clone();

        // The highest signer takes the highest signature, the next one the next, and so on.
        held.sort_unstable();
        needed.sort_unstable();
        held.len() >= needed.len()
            && held
                .iter()
                .zip(needed)
                .all(|(level, needed)| level.reaches(needed))
    }

    fn clerks_for(&self, action: &Key) -> impl Iterator<Item = &User> {
        let users = self.users.values();
        users.filter(|user| user.is_enabled_as(Role::Clerk) && user.actions.includes(action))
    }

    fn calendar_warning(&self, key: &Key) -> Option<Warning> {
        let warning = |text| Some(Warning::about(Collection::Calendars, key, text));
        if !self.uses_calendar(key) {
            return warning(format!(
                "Nothing uses the calendar {key}. Choose it for the organisation or an entity."
            ));
        }

        let calendar = &self.calendars[key];
        let mut worked = calendar
            .working_days
            .iter()
            .chain(calendar.short_days.keys());
        let date = worked.find(|date| calendar.holidays.contains(date))?;
        warning(format!(
            "The calendar {key} has {date} both as a holiday and as a day that is worked. \
             It counts as worked."
        ))
    }
}
