//! The parameters of a forecast, as the API and the command line take them, and their checks.

use std::{fmt::Display, str::FromStr};

use dueline_calendar::Duration;
use dueline_domain::{
    Key, Problems, Refusal,
    balancing::{ForecastInput, Rule, Triage},
    office::NewAbsence,
};
use serde::Deserialize;
use serde_with::DeserializeFromStr;
use utoipa::{IntoParams, ToSchema};

const DEFAULT_DAYS: u8 = 14;
const MAX_DAYS: u8 = 60;

/// Changes to try in a forecast. They are made to a copy, and nothing is stored.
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
    /// Another value for the balancing setting `help`.
    pub help: Option<bool>,
    /// Another value for the balancing setting `patience`.
    pub patience: Option<Duration>,
    /// Another value for the balancing setting `triage`.
    #[param(inline)]
    pub triage: Option<Triage>,
    /// Further absences.
    #[param(ignore)]
    #[serde(default)]
    pub absences: Vec<NewAbsence>,
    /// Other balancing rules, in place of the present ones.
    #[param(ignore)]
    pub rules: Option<Vec<Rule>>,
}

/// A user's key and a value for that user, written as `clerk-1:2h`.
#[derive(Debug, Clone, DeserializeFromStr)]
pub struct ForUser<T>(pub Key, pub T);

impl<T: FromStr<Err: Display>> FromStr for ForUser<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (user, value) = text
            .split_once(':')
            .ok_or("must be a user's key, a colon and a value")?;
        let user = user.parse::<Key>().map_err(|error| error.to_string())?;
        let value = value.parse::<T>().map_err(|error| error.to_string())?;
        Ok(Self(user, value))
    }
}

impl WhatIf {
    pub(super) fn days_ahead(&self) -> u8 {
        self.days.unwrap_or(DEFAULT_DAYS)
    }

    /// Returns whether this asks about any change to the office. `days` is not such a change.
    pub(super) fn changes_anything(&self) -> bool {
        !self.absent.is_empty()
            || !self.longer.is_empty()
            || !self.allow.is_empty()
            || !self.absences.is_empty()
            || self.help.is_some()
            || self.patience.is_some()
            || self.triage.is_some()
            || self.rules.is_some()
    }

    /// Checks the number of days, and that all users and actions exist. A user whom the caller may
    /// not see is refused as unknown.
    pub(super) fn check(&self, input: &ForecastInput) -> Result<(), Refusal> {
        let mut problems = Problems::default();
        if !(1..=MAX_DAYS).contains(&self.days_ahead()) {
            problems.add("days", format!("must be from 1 to {MAX_DAYS}"));
        }

        for (field, user) in self.named_users() {
            if !input.shows(user) {
                problems.add(field, format!("unknown user \"{user}\""));
            }
        }
        for ForUser(_, action) in &self.allow {
            if !input.office.actions.contains_key(action) {
                problems.add("allow", format!("unknown action \"{action}\""));
            }
        }
        problems.finish()
    }

    /// Returns each user whom a change is about, with the name of the field that names them.
    fn named_users(&self) -> Vec<(&'static str, &Key)> {
        let mut named = Vec::new();
        for user in &self.absent {
            named.push(("absent", user));
        }
        for ForUser(user, _) in &self.longer {
            named.push(("longer", user));
        }
        for ForUser(user, _) in &self.allow {
            named.push(("allow", user));
        }
        for absence in &self.absences {
            if let Some(user) = &absence.user {
                named.push(("absences", user));
            }
        }
        named
    }
}
