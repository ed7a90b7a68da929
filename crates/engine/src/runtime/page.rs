//! Cursor paging for lists.
//!
//! A use case reads [`Paging::rows`] rows after [`Paging::cursor`], and makes a page of them with
//! [`Paging::page`].

use std::{
    fmt::{self, Display},
    str::FromStr,
};

use dueline_domain::{Id, Refusal, limits::PAGE_ROWS};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

const DEFAULT_LIMIT: usize = 100;

/// Which part of a list is wanted.
#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows to return. The default is 100, and the maximum is 1,000.
    pub limit: Option<usize>,
    /// The `next` of the previous page.
    pub after: Option<String>,
}

/// One page of a list.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Pass this as `after` to get the next page. It is null on the last page.
    #[schema(required)]
    pub next: Option<String>,
}

impl Paging {
    /// Asks for the first `limit` rows.
    pub fn first(limit: usize) -> Self {
        Self {
            limit: Some(limit),
            after: None,
        }
    }

    /// Returns how many rows to read. That is one more than is wanted, because the extra row shows
    /// whether there is a next page.
    pub(crate) fn rows(&self) -> Result<usize, Refusal> {
        Ok(self.checked_limit()? + 1)
    }

    /// Parses the position after which the page starts. Returns `None` for the first page.
    pub(crate) fn cursor<C: FromStr>(&self) -> Result<Option<C>, Refusal> {
        let cursor = self.after.as_deref().map(str::parse).transpose();
        cursor.map_err(|_| Refusal::invalid("after", "is not a cursor of this list"))
    }

    /// Makes a page of up to [`Self::rows`] rows. `cursor_of` returns a row's position in the list.
    pub(crate) fn page<T, C: Display>(
        &self,
        mut rows: Vec<T>,
        cursor_of: impl Fn(&T) -> C,
    ) -> Result<Page<T>, Refusal> {
        let limit = self.checked_limit()?;
        let mut next = None;
        if rows.len() > limit {
            rows.truncate(limit);
            next = rows.last().map(|last| cursor_of(last).to_string());
        }
        Ok(Page { data: rows, next })
    }

    fn checked_limit(&self) -> Result<usize, Refusal> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=PAGE_ROWS).contains(&limit) {
            let cause = format!("must be from 1 to {PAGE_ROWS}");
            return Err(Refusal::invalid("limit", cause));
        }
        Ok(limit)
    }
}

impl<T> Page<T> {
    /// Converts each row, and keeps the cursor.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            data: self.data.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

/// The cursor of a list that is ordered by time, and then by id.
pub(crate) struct Dated(pub Timestamp, pub Id);

impl Display for Dated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(at, id) = self;
        write!(f, "{}_{id}", at.as_millisecond())
    }
}

impl FromStr for Dated {
    type Err = Box<dyn std::error::Error>;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (milliseconds, id) = text.split_once('_').ok_or("it has one part")?;
        let at = Timestamp::from_millisecond(milliseconds.parse()?)?;
        Ok(Self(at, id.parse()?))
    }
}
