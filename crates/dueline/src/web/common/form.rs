//! Reads the values of a posted form or of a query, and builds addresses from them.

pub mod body;
pub mod files;
pub mod initial;

use std::{fmt::Display, str::FromStr};

use axum::http::Uri;
use dueline_calendar::{ClockTime, Moment, Zone, parse_date};
use dueline_domain::Refusal;
use dueline_engine::Paging;
use maud::{Markup, html};
use serde::de::DeserializeOwned;

use super::{
    once,
    request::{Sent, WORKING_IN},
    ui::Ui,
};

/// Names with their values, in the order in which they were sent. A name may occur many times.
#[derive(Debug, Clone, Default)]
pub struct Form(Vec<(String, String)>);

impl Form {
    /// Parses URL-encoded fields.
    pub fn read(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn from_query(uri: &Uri) -> Self {
        Self::read(uri.query().unwrap_or("").as_bytes())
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

    /// Returns every value that has a name, as a group of checkboxes sends them.
    pub fn all<'a>(&'a self, name: &str) -> std::vec::IntoIter<&'a str> {
        let mut values = Vec::new();
        for (field, value) in self.fields() {
            if field == name {
                values.push(value);
            }
        }
        values.into_iter()
    }

    /// Returns a field's first value as it was typed.
    pub fn raw(&self, name: &str) -> Option<&str> {
        let (_, value) = self.fields().find(|(field, _)| *field == name)?;
        Some(value)
    }

    /// Returns a field's first value without the space around it, or `None` if it is blank.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.raw(name)
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    /// Parses a field that may be left blank.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let Some(text) = self.text(name) else {
            return Ok(None);
        };
        match text.parse() {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(Refusal::invalid(name, error)),
        }
    }

    /// Parses a field that must be filled in.
    pub fn require<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Refusal> {
        self.get(name)?
            .ok_or_else(|| Refusal::invalid(name, "is required"))
    }

    /// Reads a date from one field. If the other has a clock time, returns that instant in `zone`.
    pub fn moment(
        &self,
        date_field: &str,
        time_field: &str,
        zone: &Zone,
    ) -> Result<Option<Moment>, Refusal> {
        let date = self.text(date_field).map(parse_date).transpose();
        let date = date.map_err(|error| Refusal::invalid(date_field, error))?;
        let time = self.get::<ClockTime>(time_field)?;

        match (date, time) {
            (Some(date), Some(time)) => Ok(Some(Moment::Instant(zone.instant(time.on(date))))),
            (Some(date), None) => Ok(Some(Moment::Date(date))),
            (None, Some(_)) => Err(Refusal::invalid(
                date_field,
                "is required where a time is given",
            )),
            (None, None) => Ok(None),
        }
    }

    /// Returns the part of a list that starts at the cursor in `after`.
    pub fn paging(&self, rows: usize) -> Paging {
        Paging {
            after: self.text("after").map(str::to_owned),
            ..Paging::first(rows)
        }
    }

    /// Reads the fields whose names are `wanted` into a struct, as the API reads a query.
    pub fn decode<T: DeserializeOwned>(&self, wanted: impl Fn(&str) -> bool) -> Result<T, Refusal> {
        crate::api::from_query(Some(&self.encoded()), wanted)
    }

    /// Reads a list's filter, which is every parameter but those that any page's address can have.
    pub fn filter<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        self.decode(|name| !matches!(name, "after" | "entity" | "notice" | "format"))
    }

    pub fn push(&mut self, name: String, value: String) {
        self.0.push((name, value));
    }

    /// Returns a copy in which a field has this value and comes last. `None` removes the field.
    pub fn with(&self, name: &str, value: Option<impl Display>) -> Self {
        let mut form = self.without(name);
        if let Some(value) = value {
            form.push(name.to_owned(), value.to_string());
        }
        form
    }

    /// Returns a copy without a field.
    pub fn without(&self, name: &str) -> Self {
        let mut form = self.clone();
        form.0.retain(|(field, _)| field != name);
        form
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(&self.0)
            .finish()
    }

    /// Returns the address of `path` with these values as its query.
    pub fn at(&self, path: &str) -> String {
        if self.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{}", self.encoded())
        }
    }
}

/// Renders a hidden field that says how things stood when a form was rendered. A live update of
/// the page doesn't change it.
pub fn kept_field(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value) data-kept; }
}

impl Ui<'_> {
    /// Renders a form that posts to the page that it is on.
    pub fn post(&self, class: &str, content: Markup) -> Markup {
        html! {
            form class=(class) method="post" action=(self.here()) {
                (self.token())
                (content)
            }
        }
    }

    /// Renders the hidden fields that every posted form needs, the first of which is the CSRF token.
    pub fn token(&self) -> Markup {
        html! {
            input type="hidden" name="csrf" value=(self.csrf);
            (once::mark())
            (self.working_in_field())
        }
    }

    /// Renders the hidden field that keeps a form in the entity that its page shows, even if the
    /// person switches to another one in a second tab.
    pub fn working_in_field(&self) -> Markup {
        html! {
            @if let Some(entity) = self.working_in() { (kept_field(WORKING_IN, entity)) }
        }
    }

    /// Returns the entity that the page shows, or an empty text for all of the person's. Returns
    /// `None` if they have only one.
    pub fn working_in(&self) -> Option<&str> {
        if self.user.entities.len() <= 1 {
            return None;
        }
        match self.entities {
            [only] => Some(only),
            _ => Some(""),
        }
    }
}

impl Sent {
    /// Returns the part of a list that the address asks for.
    pub fn paging(&self, rows: usize) -> Paging {
        self.query.paging(rows)
    }

    /// Returns the page's own address, without any notice.
    pub fn here(&self) -> String {
        self.query.without("notice").at(self.uri.path())
    }

    /// Returns the page's own address with a notice, which is a word from the list in `layout`.
    pub fn here_with(&self, notice: &str) -> String {
        self.query.with("notice", Some(notice)).at(self.uri.path())
    }
}
