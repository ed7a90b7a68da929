//! Maps the fields of a struct to columns, so that one declaration gives the column list, the code
//! that reads a row, and the code that writes one. [`super::row`] has the declarations for items.

use std::num::NonZeroU16;

use dueline_calendar::{Duration, Moment, Period};
use dueline_domain::{
    Amount, Currency, Id, Key,
    balancing::{AmountToSign, Lane, Rank},
    case::FieldValues,
    release::{PastValues, Slot},
    worklist::{
        Assignment, Contract, Finish, Hold, Message, Pin, State, Subject, Urgency, Waiting,
    },
};
use jiff::Timestamp;

use crate::{
    Result,
    column::{Fields, Json, ToValue, Value},
    tx::Row,
};

/// A struct whose fields are all stored in one row. [`declare_columns`] implements this.
pub(crate) trait Mapped: Sized {
    /// Appends the names of the columns, in the order in which [`Self::read`] expects them.
    fn push_names(names: &mut Vec<&'static str>);

    fn read(row: &mut Row) -> Result<Self>;

    /// Appends the name and the value of each column.
    fn push_values<'a>(&'a self, row: &mut Fields<'a>);
}

/// The type of a field that is stored in `N` columns.
pub(crate) trait Field<const N: usize>: Sized {
    /// Reads the next `N` columns of a row.
    fn read(row: &mut Row) -> Result<Self>;

    fn values(&self) -> [Value<'_>; N];
}

/// Implements [`Mapped`]. Each field is listed as `field: [column, ...]`. After those come the
/// fields that are mapped structs themselves, as `..field: Type`.
///
/// It doesn't compile if a field is missing, or has the wrong number of columns for its type.
macro_rules! declare_columns {
    ($type:ident {
        $($field:ident: [$($column:ident),+],)*
        $(..$part:ident: $part_type:ident,)*
    }) => {
        impl Mapped for $type {
            fn push_names(names: &mut Vec<&'static str>) {
                $(names.extend([$(stringify!($column)),+]);)*
                $($part_type::push_names(names);)*
            }

            fn read(row: &mut Row) -> Result<Self> {
                Ok(Self {
                    $($field: Field::read(row)?,)*
                    $($part: $part_type::read(row)?,)*
                })
            }

            fn push_values<'a>(&'a self, row: &mut Fields<'a>) {
                $(push_field(row, [$(stringify!($column)),+], &self.$field);)*
                $(self.$part.push_values(row);)*
            }
        }
    };
}

pub(crate) use declare_columns;

/// Appends the values of one field under the names of its columns.
pub(crate) fn push_field<'a, const N: usize>(
    row: &mut Fields<'a>,
    columns: [&'static str; N],
    field: &'a impl Field<N>,
) {
    row.extend(columns.into_iter().zip(field.values()));
}

/// Implements [`Field`] for `Copy` types that take one column.
macro_rules! copied_into_one_column {
    ($($type:ty),+) => {$(
        impl Field<1> for $type {
            fn read(row: &mut Row) -> Result<Self> {
                row.get()
            }

            fn values(&self) -> [Value<'_>; 1] {
                [ToValue::value(*self)]
            }
        }
    )+};
}

/// Implements [`Field`] for other types that take one column, and for their `Option`s.
macro_rules! borrowed_into_one_column {
    ($($type:ty),+) => {$(
        impl Field<1> for $type {
            fn read(row: &mut Row) -> Result<Self> {
                row.get()
            }

            fn values(&self) -> [Value<'_>; 1] {
                [self.value()]
            }
        }

        impl Field<1> for Option<$type> {
            fn read(row: &mut Row) -> Result<Self> {
                row.get()
            }

            fn values(&self) -> [Value<'_>; 1] {
                [self.as_ref().value()]
            }
        }
    )+};
}

copied_into_one_column!(
    Assignment, bool, Duration, i64, Id, State, Timestamp, Urgency
);
copied_into_one_column!(
    Option<Amount>,
    Option<Currency>,
    Option<Duration>,
    Option<Id>,
    Option<Moment>,
    Option<NonZeroU16>,
    Option<Timestamp>
);
borrowed_into_one_column!(AmountToSign, Key, Lane, Rank, String);

/// The column is `NULL` for the many items that were never changed.
impl Field<1> for PastValues {
    fn read(row: &mut Row) -> Result<Self> {
        Ok(row.optional_json()?.unwrap_or_default())
    }

    fn values(&self) -> [Value<'_>; 1] {
        let json = if self.is_empty() {
            None
        } else {
            Some(Json(self))
        };
        [json.value()]
    }
}

/// The column is `NULL` for an item without values.
impl Field<1> for FieldValues {
    fn read(row: &mut Row) -> Result<Self> {
        Ok(row.optional_json()?.unwrap_or_default())
    }

    fn values(&self) -> [Value<'_>; 1] {
        let json = (!self.is_empty()).then_some(Json(self));
        [json.value()]
    }
}

impl Field<1> for Option<Box<Slot>> {
    fn read(row: &mut Row) -> Result<Self> {
        row.optional_json()
    }

    fn values(&self) -> [Value<'_>; 1] {
        [self.as_ref().map(Json).value()]
    }
}

impl Field<1> for Option<Box<Waiting>> {
    fn read(row: &mut Row) -> Result<Self> {
        row.optional_json()
    }

    fn values(&self) -> [Value<'_>; 1] {
        [self.as_ref().map(Json).value()]
    }
}

/// Each period is stored as its start and its end. The column is `NULL` if there are none.
impl Field<1> for Vec<Period> {
    fn read(row: &mut Row) -> Result<Self> {
        let pairs: Vec<[Timestamp; 2]> = row.optional_json()?.unwrap_or_default();
        let periods = pairs.into_iter().map(|[start, end]| Period { start, end });
        Ok(periods.collect())
    }

    fn values(&self) -> [Value<'_>; 1] {
        let pairs: Vec<_> = self
            .iter()
            .map(|period| [period.start, period.end])
            .collect();
        let json = if pairs.is_empty() {
            None
        } else {
            Some(Json(pairs))
        };
        [json.value()]
    }
}

impl Field<2> for Option<Pin> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?) {
            (Some(priority), Some(position)) => Ok(Some(Pin { priority, position })),
            _ => Ok(None),
        }
    }

    fn values(&self) -> [Value<'_>; 2] {
        [
            self.map(|pin| pin.priority).value(),
            self.map(|pin| pin.position).value(),
        ]
    }
}

impl Field<4> for Option<Hold> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?, row.get()?, row.get()?) {
            (Some(holder), Some(credential), Some(held_at), Some(heartbeat_at)) => Ok(Some(Hold {
                holder,
                credential,
                held_at,
                heartbeat_at,
            })),
            _ => Ok(None),
        }
    }

    fn values(&self) -> [Value<'_>; 4] {
        let hold = self.as_ref();
        [
            hold.map(|hold| &hold.holder).value(),
            hold.map(|hold| hold.credential).value(),
            hold.map(|hold| hold.held_at).value(),
            hold.map(|hold| hold.heartbeat_at).value(),
        ]
    }
}

impl Field<3> for Option<Finish> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?, row.get()?) {
            (Some(at), by, outcome) => Ok(Some(Finish { at, by, outcome })),
            _ => Ok(None),
        }
    }

    fn values(&self) -> [Value<'_>; 3] {
        let finish = self.as_ref();
        [
            finish.map(|finish| finish.at).value(),
            finish.and_then(|finish| finish.by.as_ref()).value(),
            finish.and_then(|finish| finish.outcome.as_ref()).value(),
        ]
    }
}

/// A subject without a `sub_id` stores empty text there. With `NULL`, the unique index on subjects
/// would let duplicates in.
impl Field<3> for Option<Subject> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?, row.get::<Option<String>>()?) {
            (Some(r#type), Some(id), sub_id) => {
                let sub_id = sub_id.filter(|sub_id| !sub_id.is_empty());
                Ok(Some(Subject { r#type, id, sub_id }))
            }
            _ => Ok(None),
        }
    }

    fn values(&self) -> [Value<'_>; 3] {
        let subject = self.as_ref();
        [
            subject.map(|subject| &subject.r#type).value(),
            subject.map(|subject| &subject.id).value(),
            subject
                .map(|subject| subject.sub_id.as_deref().unwrap_or(""))
                .value(),
        ]
    }
}

impl Field<2> for Option<Contract> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?) {
            (Some(r#type), Some(id)) => Ok(Some(Contract { r#type, id })),
            _ => Ok(None),
        }
    }

    fn values(&self) -> [Value<'_>; 2] {
        let contract = self.as_ref();
        [
            contract.map(|contract| &contract.r#type).value(),
            contract.map(|contract| &contract.id).value(),
        ]
    }
}

impl Field<2> for Option<Message> {
    fn read(row: &mut Row) -> Result<Self> {
        match (row.get()?, row.get()?) {
            (None, None) => Ok(None),
            (r#type, sender) => Ok(Some(Message { r#type, sender })),
        }
    }

    fn values(&self) -> [Value<'_>; 2] {
        let message = self.as_ref();
        [
            message.and_then(|message| message.r#type.as_ref()).value(),
            message.and_then(|message| message.sender.as_ref()).value(),
        ]
    }
}
