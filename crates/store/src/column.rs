//! How Rust values become columns, and back.

use std::{borrow::Cow, fmt::Display, num::NonZeroU16};

use dueline_calendar::{Duration, Moment};
use dueline_domain::{
    Amount, Currency, Id, Key,
    balancing::{Lane, Place, Rank},
    dispatch::{ExecutionState, GroupState},
    job::RunState,
    office::{Collection, CredentialKind},
    queue::{QueueRef, RequestState},
    release::ReleaseState,
    report::Grouping,
    worklist::{Assignment, Data, Event, State, Urgency},
};
use jiff::{Timestamp, civil::Date};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result, imports::Stage};

/// A parameter. Even an empty one has a type, which PostgreSQL needs.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value<'a> {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
}

/// A column of a result.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cell<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// The parameters `$1`, `$2` and so on.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::column::ToValue::value($value)),*] };
}

/// Named values: a row to insert, or one row of a statement's `input`.
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => { vec![$((stringify!($name), $crate::column::ToValue::value($value))),*] };
}

pub(crate) use fields;
pub(crate) use params;

pub(crate) type Fields<'a> = Vec<(&'static str, Value<'a>)>;

/// The input of a statement that needs only `input.id`.
pub(crate) fn by_id(ids: impl IntoIterator<Item = Id>) -> Vec<Fields<'static>> {
    ids.into_iter().map(|id| fields![id: id]).collect()
}

pub(crate) trait ToValue<'a> {
    const NULL: Value<'static>;

    fn value(self) -> Value<'a>;
}

pub(crate) trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Result<Self>;
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    Error::Damaged(cause.to_string())
}

impl<'a, T: ToValue<'a>> ToValue<'a> for Option<T> {
    const NULL: Value<'static> = T::NULL;

    fn value(self) -> Value<'a> {
        self.map_or(T::NULL, T::value)
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Result<Self> {
        if matches!(cell, Cell::Null) {
            Ok(None)
        } else {
            T::from_cell(cell).map(Some)
        }
    }
}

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

/// Stores types as the text that they display as.
macro_rules! as_text {
    ($($type:ty),*) => {$(
        to_value!(Text: $type => |value| value.to_string().into());
        from_cell!(Text: $type => str::parse::<$type>);
    )*};
}

to_value!(Int:
    i64 => |number| number,
    usize => |count| i64::try_from(count).unwrap_or(i64::MAX),
    NonZeroU16 => |number| number.get().into(),
    Id => |id| id.0,
    Timestamp => |at| at.as_millisecond(),
);
to_value!(Bool: bool => |flag| flag);
to_value!(Bytes: &'a [u8] => |bytes| bytes, &'a Rank => |rank| rank.0.as_slice());
to_value!(Text:
    &'a str => Cow::Borrowed,
    &'a String => |text| text.into(),
    String => Cow::Owned,
    &'a Key => |key| key.as_str().into(),
    &'a Data => |data| data.as_str().into(),
    &QueueRef => |line| line.to_string().into(),
    &Lane => |lane| lane.to_string().into(),
    &Place => |place| place.to_string().into(),
);

from_cell!(Int:
    i64 => Ok::<_, String>,
    bool => |number| Ok::<_, String>(number != 0),
    NonZeroU16 => |number| u16::try_from(number).and_then(NonZeroU16::try_from),
    Id => |number| Ok::<_, String>(Id(number)),
    Timestamp => Timestamp::from_millisecond,
);
from_cell!(
    Bytes: Vec<u8> => |bytes: &[u8]| Ok::<_, String>(bytes.to_vec()), Rank => |bytes: &[u8]| bytes.try_into().map(Rank),
);
from_cell!(
    Text: Data => serde_json::from_str::<Data>, String => str::parse::<String>, Key => str::parse::<Key>,
    Lane => str::parse::<Lane>, Place => str::parse::<Place>,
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
    Urgency
);

/// A value that is stored as JSON.
pub(crate) struct Json<T>(pub T);

impl<'a, T: Serialize> ToValue<'a> for Json<T> {
    const NULL: Value<'static> = Value::Text(None);

    fn value(self) -> Value<'a> {
        serde_json::to_string(&self.0)
            .expect("stored values are plain data")
            .value()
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
