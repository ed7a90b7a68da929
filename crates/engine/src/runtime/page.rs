use std::{
    fmt::{self, Display},
    str::FromStr,
};

use dueline_domain::{Id, Refusal, limits::PAGE_ROWS};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// Which part of a list is wanted.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows: 100 unless given, and at most 1,000.
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub after: Option<String>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Empty on the last page.
    #[schema(required)]
    pub next: Option<String>,
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self {
            limit: Some(limit),
            after: None,
        }
    }

    /// How many rows to read: one more than is wanted, which tells whether there is a next page.
    pub(crate) fn rows(&self) -> Result<usize, Refusal> {
        match self.limit.unwrap_or(100) {
            limit @ 1..=PAGE_ROWS => Ok(limit + 1),
            _ => Err(Refusal::invalid(
                "limit",
                format!("must be from 1 to {PAGE_ROWS}"),
            )),
        }
    }

    pub(crate) fn cursor<C: FromStr>(&self) -> Result<Option<C>, Refusal> {
        let cursor = self.after.as_deref().map(str::parse).transpose();
        cursor.map_err(|_| Refusal::invalid("after", "is not a cursor of this list"))
    }

    /// Takes up to [`Self::rows`] rows.
    pub(crate) fn page<T, C: Display>(
        &self,
        mut rows: Vec<T>,
        cursor: impl Fn(&T) -> C,
    ) -> Result<Page<T>, Refusal> {
        let more = rows.len() >= self.rows()?;
        rows.truncate(self.rows()? - 1);
        Ok(Page {
            next: rows
                .last()
                .filter(|_| more)
                .map(|last| cursor(last).to_string()),
            data: rows,
        })
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            data: self.data.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

/// The cursor of a list in order of time.
pub(crate) struct Dated(pub Timestamp, pub Id);

impl Display for Dated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.0.as_millisecond(), self.1)
    }
}

impl FromStr for Dated {
    type Err = Box<dyn std::error::Error>;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (at, id) = text.split_once('_').ok_or("it has one part")?;
        Ok(Self(Timestamp::from_millisecond(at.parse()?)?, id.parse()?))
    }
}
