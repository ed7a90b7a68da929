//! What can be imported, and the fields that a file of each kind may have.

use CellType::{End, Flag, Json, List, Moment, Number, Percent, Start, Text};
use dueline_domain::office::Role;
use dueline_table::plain_name;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What the rows of a file are.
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

/// A field that a column can fill.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    /// The field's path in a row's JSON record, with a dot between the levels.
    pub name: &'static str,
    pub cell_type: CellType,
    /// Whether a file must have a column for the field.
    pub is_required: bool,
}

/// How the cells of a field are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CellType {
    Text,
    Number,
    Percent,
    /// Yes or no.
    Flag,
    /// Several keys in one cell.
    List,
    Json,
    /// A date or an instant, which stays whichever it is.
    Moment,
    /// An instant. A date stands for the start of that day.
    Start,
    /// An instant. A date stands for the end of that day.
    End,
}

const ITEM_FIELDS: &[Field] = &[
    required("kind", Text),
    required("title", Text),
    optional("reference", Text),
    optional("description", Text),
    optional("subject.type", Text),
    optional("subject.id", Text),
    optional("subject.sub_id", Text),
    optional("contract.type", Text),
    optional("contract.id", Text),
    optional("order", Text),
    optional("customer", Text),
    optional("message.type", Text),
    optional("message.sender", Text),
    optional("action", Text),
    optional("amount", Number),
    optional("currency", Text),
    optional("sla", Text),
    optional("received_at", Start),
    optional("due_at", End),
    optional("takes", Text),
    optional("team", Text),
    optional("assignee", Text),
    optional("not_before", Moment),
    optional("data", Json),
];

const USER_FIELDS: &[Field] = &[
    required("key", Text),
    optional("name", Text),
    optional("roles", List),
    optional("entities", List),
    optional("team", Text),
    optional("actions", List),
    optional("plannable_percent", Percent),
    optional("enabled", Flag),
    optional("release.level", Text),
    optional("release.limit", Number),
    optional("release.currency", Text),
];

const ABSENCE_FIELDS: &[Field] = &[
    required("user", Text),
    required("from", Moment),
    optional("until", Moment),
    optional("substitute", Text),
];

const CUSTOMER_FIELDS: &[Field] = &[
    required("key", Text),
    optional("name", Text),
    optional("sla", Text),
];

const RATE_FIELDS: &[Field] = &[required("currency", Text), required("rate", Number)];

const fn required(name: &'static str, cell_type: CellType) -> Field {
    Field {
        name,
        cell_type,
        is_required: true,
    }
}

const fn optional(name: &'static str, cell_type: CellType) -> Field {
    Field {
        name,
        cell_type,
        is_required: false,
    }
}

impl Importable {
    pub(super) fn fields(self) -> &'static [Field] {
        match self {
            Self::Items => ITEM_FIELDS,
            Self::Users => USER_FIELDS,
            Self::Absences => ABSENCE_FIELDS,
            Self::Customers => CUSTOMER_FIELDS,
            Self::Rates => RATE_FIELDS,
        }
    }

    /// Returns the names of the fields, with the required ones first.
    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        self.fields().iter().map(|field| field.name)
    }

    /// Returns the field that a column's name stands for, ignoring case, spaces and punctuation.
    /// The keys of users and of customers may also be headed `user` and `customer`.
    pub(super) fn field_called(self, name: &str) -> Option<Field> {
        let name = plain_name(name);
        let wanted = match (self, name.as_str()) {
            (Self::Users, "user") | (Self::Customers, "customer") => "key",
            (_, name) => name,
        };
        self.fields()
            .iter()
            .copied()
            .find(|field| plain_name(field.name) == wanted)
    }

    /// Returns the roles that may import such a file.
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Items => &[Role::Service],
            Self::Absences => &[Role::Lead, Role::Admin],
            Self::Users | Self::Customers | Self::Rates => &[Role::Admin],
        }
    }
}
