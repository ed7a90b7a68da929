//! Converts Rust values to the parameters of a statement, and the columns of a result back.
//!
//! Only four SQL types are used: integers, booleans, text and bytes. To store another Rust type,
//! add it to one of the lists at the end of this file, or wrap it in [`Json`].

use std::{borrow::Cow, convert::Infallible, fmt::Display, num::NonZeroU16};

use dueline_calendar::{Duration, Moment};
use dueline_domain::{
    Amount, Currency, Id, Key,
    balancing::{AmountToSign, Lane, Place, Rank},
    dispatch::{ExecutionState, GroupState},
    job::RunState,
    notification::Topic,
    office::{Collection, CredentialKind},
    queue::{QueueRef, RequestState},
    release::ReleaseState,
    report::Grouping,
    trigger::TriggerEventType,
    worklist::{Assignment, Data, Event, State, Urgency},
};
use jiff::{Timestamp, civil::Date};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result, imports::Stage};

/// A value that is sent to the database. `None` is NULL, which has a type too, because PostgreSQL
/// needs the type of every parameter.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value<'a> {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
}

/// A value that was read from the database. A boolean arrives as the integer 0 or 1.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// A row of named values: one to insert, or one row of a statement's input (see [`crate::Tx`]).
pub(crate) type Fields<'a> = Vec<(&'static str, Value<'a>)>;

/// Builds the values of the parameters `$1`, `$2` and so on, as in `params![org, key]`.
macro_rules! params {
    ($($value:expr),* $(,)?) => {
        &[$($crate::column::ToValue::value($value)),*]
    };
}

/// Builds [`Fields`], as in `fields![org: org, title: &item.title]`.
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        vec![$((stringify!($name), $crate::column::ToValue::value($value))),*]
    };
}

pub(crate) use fields;
pub(crate) use params;

/// Builds the input of a statement that needs only `input.id`.
pub(crate) fn by_id(ids: impl IntoIterator<Item = Id>) -> Vec<Fields<'static>> {
    ids.into_iter().map(|id| fields![id: id]).collect()
}

/// A Rust type that can be sent to the database.
pub(crate) trait ToValue<'a> {
    /// The NULL of this type, which is sent for `None`.
    const NULL: Value<'static>;

    fn value(self) -> Value<'a>;
}

/// A Rust type that can be read from a column.
pub(crate) trait FromCell: Sized {
    /// Fails with [`Error::Damaged`] if the cell holds something that Dueline would not have
    /// stored.
    fn from_cell(cell: Cell) -> Result<Self>;
}

/// Returns the error for a stored value that can't be read.
pub(crate) fn damaged(cause: impl Display) -> Error {
    Error::Damaged(cause.to_string())
}

impl<'a, T: ToValue<'a>> ToValue<'a> for Option<T> {
    const NULL: Value<'static> = T::NULL;

    fn value(self) -> Value<'a> {
        match self {
            Some(content) => content.value(),
            None => T::NULL,
        }
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Result<Self> {
        match cell {
            Cell::Null => Ok(None),
            _ => T::from_cell(cell).map(Some),
        }
    }
}

/// A wrapper that stores its content as JSON text.
pub(crate) struct Json<T>(pub T);

impl<'a, T: Serialize> ToValue<'a> for Json<T> {
    const NULL: Value<'static> = Value::Text(None);

    fn value(self) -> Value<'a> {
        let text = serde_json::to_string(&self.0).expect("stored values are plain data");
        text.value()
    }
}

impl<T: DeserializeOwned> FromCell for Json<T> {
    fn from_cell(cell: Cell) -> Result<Self> {
        match cell {
            Cell::Text(json) => serde_json::from_str(json).map(Json).map_err(damaged),
            other => Err(damaged(format!("{other:?} in place of JSON"))),
        }
    }
}

/// Implements [`ToValue`] for types that are sent as one variant of [`Value`]. Each entry is
/// `Type => function`, where the function converts the type to the content of that variant.
macro_rules! to_value {
    ($variant:ident: $($type:ty => $convert:expr),* $(,)?) => {$(
        impl<'a> ToValue<'a> for $type {
            const NULL: Value<'static> = Value::$variant(None);

            fn value(self) -> Value<'a> {
                let convert: fn($type) -> _ = $convert;
                Value::$variant(Some(convert(self)))
            }
        }
    )*};
}

/// Implements [`FromCell`] for types that are read from one variant of [`Cell`]. Each entry is
/// `Type => function`, where the function converts the content of that variant, and may fail.
macro_rules! from_cell {
    ($variant:ident: $($type:ty => $convert:expr),* $(,)?) => {$(
        impl FromCell for $type {
            fn from_cell(cell: Cell) -> Result<Self> {
                match cell {
                    Cell::$variant(stored) => $convert(stored).map_err(damaged),
                    other => Err(damaged(format!("{other:?} in place of {}", stringify!($type)))),
                }
            }
        }
    )*};
}

/// Implements both traits for types that are written with `Display` and read with `FromStr`.
macro_rules! as_text {
    ($($type:ty),* $(,)?) => {$(
        to_value!(Text: $type => |value| value.to_string().into());
        from_cell!(Text: $type => str::parse::<$type>);
    )*};
}

/// Wraps the result of a conversion that can't fail, for `from_cell!`.
fn infallible<T>(value: T) -> Result<T, Infallible> {
    Ok(value)
}

to_value!(Int:
    i64 => |number| number,
    usize => |count| i64::try_from(count).unwrap_or(i64::MAX),
    NonZeroU16 => |number| number.get().into(),
    Id => |id| id.0,
    Timestamp => |at| at.as_millisecond(),
);
to_value!(Bool:
    bool => |flag| flag,
);
to_value!(Bytes:
    &'a [u8] => |bytes| bytes,
    &'a Rank => |rank| rank.0.as_slice(),
);
to_value!(Text:
    &'a str => Cow::Borrowed,
    &'a String => |text| text.into(),
    String => Cow::Owned,
    &'a Key => |key| key.as_str().into(),
    &'a Data => |data| data.as_str().into(),
    &QueueRef => |queue| queue.to_string().into(),
    &AmountToSign => |amount| amount.to_string().into(),
    &Lane => |lane| lane.to_string().into(),
    &Place => |place| place.to_string().into(),
);

from_cell!(Int:
    i64 => infallible,
    bool => |number| infallible(number != 0),
    NonZeroU16 => |number| u16::try_from(number).and_then(NonZeroU16::try_from),
    Id => |number| infallible(Id(number)),
    Timestamp => Timestamp::from_millisecond,
);
from_cell!(Bytes:
    Vec<u8> => |bytes: &[u8]| infallible(bytes.to_vec()),
    [u8; 32] => <[u8; 32]>::try_from,
    Rank => |bytes: &[u8]| bytes.try_into().map(Rank),
);
from_cell!(Text:
    Data => serde_json::from_str::<Data>,
    String => str::parse::<String>,
    Key => str::parse::<Key>,
    AmountToSign => str::parse::<AmountToSign>,
    Lane => str::parse::<Lane>,
    Place => str::parse::<Place>,
    QueueRef => str::parse::<QueueRef>,
);

as_text!(
    Amount,
    Assignment,
    Collection,
    CredentialKind,
    Currency,
    Date,
    Duration,
    Event,
    ExecutionState,
    GroupState,
    Grouping,
    Moment,
    ReleaseState,
    RequestState,
    RunState,
    Stage,
    State,
    Topic,
    TriggerEventType,
    Urgency,
);
