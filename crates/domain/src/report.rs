//! What became of the work, in sums by day.

use std::{collections::BTreeMap, ops::AddAssign};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Key,
    office::{Collection, Office},
    worklist::{Item, State, Urgency},
};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    #[default]
    Action,
    Sla,
    Team,
    User,
}

impl Grouping {
    pub fn collection(self) -> Collection {
        match self {
            Self::Action => Collection::Actions,
            Self::Sla => Collection::Slas,
            Self::Team => Collection::Teams,
            Self::User => Collection::Users,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Figures {
    pub done: i64,
    /// Those that were done after their deadline.
    pub late: i64,
    pub cancelled: i64,
    /// Those that were done and had been in hand for some time, which the next two are sums of.
    pub timed: i64,
    pub worked_seconds: i64,
    pub expected_seconds: i64,
    /// Open and held items, at the last count of the last day.
    pub backlog: i64,
}

impl Figures {
    pub fn on_time_percent(&self) -> Option<f64> {
        (self.done > 0).then(|| 100.0 * (self.done - self.late) as f64 / self.done as f64)
    }

    /// The time in hand, as a share of what was expected.
    pub fn worked_percent(&self) -> Option<f64> {
        (self.expected_seconds > 0)
            .then(|| 100.0 * self.worked_seconds as f64 / self.expected_seconds as f64)
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.done += other.done;
        self.late += other.late;
        self.cancelled += other.cancelled;
        self.timed += other.timed;
        self.worked_seconds += other.worked_seconds;
        self.expected_seconds += other.expected_seconds;
        self.backlog += other.backlog;
    }
}

/// What decides the groups that an item counts to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Traits {
    pub entity: Key,
    pub action: Option<Key>,
    pub class: Key,
    /// Who finished it, or whom it is assigned to.
    pub person: Option<Key>,
    /// It counts where that person has none.
    pub team: Option<Key>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Heading {
    pub entity: Key,
    pub grouping: Grouping,
    pub day: Date,
    pub key: Option<Key>,
}

#[derive(Debug, Clone, Default)]
pub struct Results(pub BTreeMap<Heading, Figures>);

impl Results {
    pub fn of_finished(items: &[Item], office: &Office) -> Self {
        let mut results = Self::default();
        for (item, finish) in items
            .iter()
            .filter_map(|item| Some((item, item.finish.as_ref()?)))
        {
            let done = i64::from(item.state == State::Done);
            let timed = done * i64::from(item.worked_seconds > 0);
            let figures = Figures {
                done,
                late: done * i64::from(item.urgency(finish.at) == Urgency::Red),
                cancelled: 1 - done,
                timed,
                worked_seconds: timed * item.worked_seconds,
                expected_seconds: timed * item.terms.takes.seconds(),
                backlog: 0,
            };
            let traits = Traits {
                entity: item.entity.clone(),
                action: item.details.action.clone(),
                class: item.terms.sla.clone(),
                person: finish.by.clone(),
                team: item.assigned_team.clone().or(item.details.team.clone()),
            };
            results.count(traits, finish.at, figures, office);
        }
        results
    }

    /// Adds the figures under each grouping.
    pub fn count(
        &mut self,
        Traits {
            entity,
            action,
            class,
            person,
            team,
        }: Traits,
        at: jiff::Timestamp,
        figures: Figures,
        office: &Office,
    ) {
        let day = office.time_of_entity(&entity).zone.date(at);
        let team = person
            .as_ref()
            .and_then(|person| office.users.get(person)?.team.clone())
            .or(team);
        for (grouping, key) in [
            (Grouping::Action, action),
            (Grouping::Sla, Some(class)),
            (Grouping::Team, team),
            (Grouping::User, person),
        ] {
            *self
                .0
                .entry(Heading {
                    entity: entity.clone(),
                    grouping,
                    day,
                    key,
                })
                .or_default() += figures;
        }
    }
}
