//! What can be imported, and the fields of each.

use Sort::{Day, End, Flag, Json, List, Number, Percent, Start, Text};
use dueline_domain::office::Role;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Importable {
    Items,
    Users,
    Absences,
    Customers,
    Rates,
}

/// How a cell is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Text,
    Number,
    Percent,
    Flag,
    List,
    Json,
    /// A date or an instant.
    Day,
    /// An instant, for which a date means its start.
    Start,
    /// The same with its end.
    End,
}

pub(super) type Field = (&'static str, Sort);

impl Importable {
    /// The required ones come first.
    pub(super) fn fields(self) -> &'static [Field] {
        match self {
            Self::Items => &[
                ("kind", Text),
                ("title", Text),
                ("reference", Text),
                ("description", Text),
                ("subject.type", Text),
                ("subject.id", Text),
                ("subject.sub_id", Text),
                ("contract.type", Text),
                ("contract.id", Text),
                ("order", Text),
                ("customer", Text),
                ("message.type", Text),
                ("message.sender", Text),
                ("action", Text),
                ("amount", Number),
                ("currency", Text),
                ("sla", Text),
                ("received_at", Start),
                ("due_at", End),
                ("takes", Text),
                ("team", Text),
                ("assignee", Text),
                ("not_before", Day),
                ("data", Json),
            ],
            Self::Users => &[
                ("key", Text),
                ("name", Text),
                ("roles", List),
                ("entities", List),
                ("team", Text),
                ("actions", List),
                ("plannable_percent", Percent),
                ("enabled", Flag),
                ("release.level", Text),
                ("release.limit", Number),
                ("release.currency", Text),
            ],
            Self::Absences => &[
                ("user", Text),
                ("from", Day),
                ("until", Day),
                ("substitute", Text),
            ],
            Self::Customers => &[("key", Text), ("name", Text), ("sla", Text)],
            Self::Rates => &[("currency", Text), ("rate", Number)],
        }
    }

    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        self.fields().iter().map(|(name, _)| *name)
    }

    pub(super) fn required(self) -> &'static [Field] {
        &self.fields()[..if matches!(self, Self::Users | Self::Customers) {
            1
        } else {
            2
        }]
    }

    /// A column of users' keys may also be headed `user`, and likewise for customers.
    pub(super) fn field_called(self, name: &str) -> Option<&'static Field> {
        let name = dueline_table::plain_name(name);
        let name = if matches!(
            (self, name.as_str()),
            (Self::Users, "user") | (Self::Customers, "customer")
        ) {
            "key"
        } else {
            &name
        };
        self.fields()
            .iter()
            .find(|(own, _)| dueline_table::plain_name(own) == name)
    }

    /// Who may import them.
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Items => &[Role::Service],
            Self::Absences => &[Role::Lead, Role::Admin],
            Self::Users | Self::Customers | Self::Rates => &[Role::Admin],
        }
    }
}
