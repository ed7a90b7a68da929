//! What can be imported, and the fields that a file of each kind may have.

use std::borrow::Cow;

use CellType::{
    Amount, Duration, End, Flag, Json, List, Moment, Named, Number, Percent, SignedNumber, Start,
    Text, Verbatim,
};
use dueline_domain::{
    case::FieldType,
    office::{Collection, Office, Role},
};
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
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Field {
    /// The field's path in a row's JSON record, with a dot between the levels.
    pub name: Cow<'static, str>,
    /// The name that the office has given the field, which a column may have too.
    pub label: Option<String>,
    pub cell_type: CellType,
    /// Whether a file must have a column for the field.
    pub is_required: bool,
}

/// How the cells of a field are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CellType {
    Text,
    /// Text in which even a dash or "n/a" is a value.
    Verbatim,
    /// The key or the name of a record of the settings.
    Named(Collection),
    /// A number that may have its currency beside it.
    Amount,
    Duration,
    Number,
    /// A number that may be negative.
    SignedNumber,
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
    required("title", Verbatim),
    optional("kind", Named(Collection::Kinds)),
    optional("reference", Text),
    optional("description", Text),
    optional("subject.type", Verbatim),
    optional("subject.id", Verbatim),
    optional("subject.sub_id", Verbatim),
    optional("contract.type", Verbatim),
    optional("contract.id", Verbatim),
    optional("order", Verbatim),
    optional("customer", Named(Collection::Customers)),
    optional("message.type", Text),
    optional("message.sender", Text),
    optional("action", Named(Collection::Actions)),
    optional("amount", Amount),
    optional("currency", Text),
    optional("sla", Named(Collection::Slas)),
    optional("received_at", Start),
    optional("due_at", End),
    optional("takes", Duration),
    optional("team", Named(Collection::Teams)),
    optional("assignee", Named(Collection::Users)),
    optional("not_before", Moment),
    optional("data", Json),
];

const USER_FIELDS: &[Field] = &[
    required("key", Verbatim),
    optional("name", Text),
    optional("email", Text),
    optional("identity", Verbatim),
    optional("roles", List),
    optional("entities", List),
    optional("team", Named(Collection::Teams)),
    optional("actions", List),
    optional("plannable_percent", Percent),
    optional("enabled", Flag),
    optional("release.level", Text),
    optional("release.limit", Number),
    optional("release.currency", Text),
];

const ABSENCE_FIELDS: &[Field] = &[
    required("user", Named(Collection::Users)),
    required("from", Moment),
    optional("until", Moment),
    optional("substitute", Named(Collection::Users)),
];

const CUSTOMER_FIELDS: &[Field] = &[
    required("key", Verbatim),
    optional("name", Text),
    optional("sla", Named(Collection::Slas)),
    optional("mail_from", List),
];

const RATE_FIELDS: &[Field] = &[required("currency", Text), required("rate", Number)];

const fn required(name: &'static str, cell_type: CellType) -> Field {
    Field {
        name: Cow::Borrowed(name),
        label: None,
        cell_type,
        is_required: true,
    }
}

const fn optional(name: &'static str, cell_type: CellType) -> Field {
    Field {
        name: Cow::Borrowed(name),
        label: None,
        cell_type,
        is_required: false,
    }
}

/// What stands before the key of an action's field, in the name of its column.
pub(super) const OWN_FIELD_PREFIX: &str = "fields.";

/// Returns the fields that an office has defined for its actions.
pub(super) fn own_fields(office: &Office) -> Vec<Field> {
    let mut fields = Vec::new();
    for (key, definition) in office.all_fields() {
        fields.push(Field {
            name: format!("{OWN_FIELD_PREFIX}{key}").into(),
            label: definition.name.clone(),
            cell_type: match definition.r#type {
                FieldType::Text | FieldType::Choice => Verbatim,
                FieldType::Number => SignedNumber,
                FieldType::Date => Moment,
                FieldType::YesNo => Flag,
            },
            is_required: false,
        });
    }
    fields
}

impl Field {
    /// Returns whether a column's name stands for this field of an action. It may be the field's
    /// path, its key or its name.
    pub fn is_called(&self, column: &str) -> bool {
        let key = self.name.strip_prefix(OWN_FIELD_PREFIX);
        let names = [Some(&*self.name), key, self.label.as_deref()];
        let column = plain_name(column);
        !column.is_empty()
            && names
                .into_iter()
                .flatten()
                .any(|name| plain_name(name) == column)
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
        self.fields().iter().map(|field| &*field.name)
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
            .find(|field| plain_name(&field.name) == wanted)
            .cloned()
    }

    /// Returns the roles that may import such a file.
    pub fn roles(self) -> &'static [Role] {
        match self {
            Self::Items => &[Role::Lead, Role::Service],
            Self::Absences => &[Role::Lead, Role::Admin],
            Self::Users | Self::Customers | Self::Rates => &[Role::Admin],
        }
    }
}
