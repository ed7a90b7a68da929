//! The values of a form or a query.

pub mod body;

use std::{fmt::Display, str::FromStr};

use dueline_calendar::{ClockTime, Moment, Zone, parse_date};
use dueline_domain::Refusal;
use dueline_engine::Paging;
use maud::{Markup, html};
use serde::de::DeserializeOwned;

use super::request::Sent;

#[derive(Debug, Clone, Default)]
pub struct Form(Vec<(String, String)>);

impl Form {
    pub fn read(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns each field's name and value, in the order in which they were sent.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn all<'a>(&'a self, name: &str) -> std::vec::IntoIter<&'a str> {
        Vec::from_iter(
            self.0
                .iter()
                .filter(|(own, _)| own == name)
                .map(|(_, value)| value.as_str()),
        )
        .into_iter()
    }

    /// As it was typed.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    /// Without the space around it. A blank field says nothing.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.raw(name)
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.text(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Refusal::invalid(name, error))
    }

    pub fn require<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.get(name)?
            .ok_or_else(|| Refusal::invalid(name, "is required"))
    }

    /// A date, or, where the field `time` has a clock time, that instant in a zone.
    pub fn moment(&self, date: &str, time: &str, zone: &Zone) -> Result<Option<Moment>, Refusal> {
        let day = self
            .text(date)
            .map(parse_date)
            .transpose()
            .map_err(|error| Refusal::invalid(date, error))?;
        match (day, self.get::<ClockTime>(time)?) {
            (Some(day), Some(time)) => Ok(Some(Moment::Instant(zone.instant(time.on(day))))),
            (None, Some(_)) => Err(Refusal::invalid(date, "is required where a time is given")),
            (day, None) => Ok(day.map(Moment::Date)),
        }
    }

    pub fn push(&mut self, name: String, value: String) {
        self.0.push((name, value));
    }

    /// Reads the values that are `wanted` as the API would.
    pub fn decode<T: DeserializeOwned>(&self, wanted: impl Fn(&str) -> bool) -> Result<T, Refusal> {
        crate::api::from_query(Some(&self.encoded()), wanted)
    }

    /// Reads all but the values that any page's address can have.
    pub fn filter<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        self.decode(|name| !matches!(name, "after" | "entity" | "notice" | "format"))
    }

    /// Sets a value, or without one removes it.
    pub fn with(&self, name: &str, value: Option<impl Display>) -> Self {
        let others = self.0.iter().filter(|(own, _)| own != name).cloned();
        Self(
            others
                .chain(value.map(|value| (name.to_owned(), value.to_string())))
                .collect(),
        )
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&self.0)
            .finish()
    }

    /// The address of `path` with these values as its query.
    pub fn at(&self, path: &str) -> String {
        if self.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{}", self.encoded())
        }
    }
}

impl Sent {
    /// A form that posts to the page that it is on.
    pub fn post(&self, class: &str, content: Markup) -> Markup {
        html! { form class=(class) method="post" action=(self.here()) { (self.token()) (content) } }
    }

    pub fn token(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.csrf); }
    }

    /// The part of a list that the address asks for.
    pub fn paging(&self, rows: usize) -> Paging {
        Paging {
            after: self.query.text("after").map(str::to_owned),
            ..Paging::first(rows)
        }
    }

    /// The page's own address, without any notice.
    pub fn here(&self) -> String {
        self.query.with("notice", None::<&str>).at(self.uri.path())
    }

    /// The page's own address, with a notice.
    pub fn here_with(&self, notice: &str) -> String {
        self.query.with("notice", Some(notice)).at(self.uri.path())
    }
}
