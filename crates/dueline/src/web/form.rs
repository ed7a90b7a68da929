//! The values of a form or a query, and the controls that show them.

use std::{fmt::Display, str::FromStr};

use dueline_calendar::{ClockTime, Moment, Zone, parse_date};
use dueline_domain::Refusal;
use maud::{Markup, html};

use super::{ui::sentence, visit::Sent};

#[derive(Debug, Clone, Default)]
pub(super) struct Form(Vec<(String, String)>);

impl Form {
    pub fn read(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// As it was typed.
    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// Without the space around it. A blank field says nothing.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Refusal> {
        self.text(name).map(str::parse).transpose().map_err(|error| Refusal::invalid(name, error))
    }

    /// A date, or, where the field `time` has a clock time, that instant in a zone.
    pub fn moment(&self, date: &str, time: &str, zone: &Zone) -> Result<Option<Moment>, Refusal> {
        let day = self.text(date).map(parse_date).transpose().map_err(|error| Refusal::invalid(date, error))?;
        match (day, self.get::<ClockTime>(time)?) {
            (Some(day), Some(time)) => Ok(Some(Moment::Instant(zone.instant(time.on(day))))),
            (None, Some(_)) => Err(Refusal::invalid(date, "is required where a time is given")),
            (day, None) => Ok(day.map(Moment::Date)),
        }
    }

    /// Sets a value, or without one removes it.
    pub fn with(&self, name: &str, value: Option<impl Display>) -> Self {
        let others = self.0.iter().filter(|(own, _)| own != name).cloned();
        Self(others.chain(value.map(|value| (name.to_owned(), value.to_string()))).collect())
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    /// The address of `path` with these values as its query.
    pub fn at(&self, path: &str) -> String {
        if self.is_empty() { path.to_owned() } else { format!("{path}?{}", self.encoded()) }
    }
}

/// A labelled control. After a refusal it shows what was typed, and what is wrong with it.
pub(super) struct Field<'a> {
    name: &'a str,
    label: &'a str,
    value: Option<String>,
    problem: Option<&'a str>,
    kind: &'a str,
    autocomplete: &'a str,
    key: Option<&'a str>,
    required: bool,
}

impl Sent {
    pub fn field<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        let problem = self.refusal.iter().flat_map(|refusal| &refusal.problems).find(|problem| problem.field == name);
        let (value, problem) =
            (self.form.raw(name).map(str::to_owned), problem.map(|problem| problem.message.as_str()));
        Field { name, label, value, problem, kind: "text", autocomplete: "off", key: None, required: false }
    }

    /// A control of a filter. It has nothing to do with a posted field of the same name.
    pub fn filter<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        Field { value: None, problem: None, ..self.field(name, label) }
    }

    /// A form that posts to the page that it is on.
    pub fn post(&self, class: &str, content: Markup) -> Markup {
        html! { form class=(class) method="post" action=(self.here()) { (self.token()) (content) } }
    }

    pub fn token(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.csrf); }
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

impl<'a> Field<'a> {
    /// What it shows where nothing was typed.
    pub fn or(self, value: Option<impl Display>) -> Self {
        Self { value: self.value.or(value.map(|value| value.to_string())), ..self }
    }

    pub fn kind(self, kind: &'a str) -> Self {
        Self { kind, ..self }
    }

    pub fn autocomplete(self, autocomplete: &'a str) -> Self {
        Self { autocomplete, ..self }
    }

    /// The key that puts the focus on it.
    pub fn key(self, key: &'a str) -> Self {
        Self { key: Some(key), ..self }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn input(self) -> Markup {
        let value = self.value.as_ref().filter(|_| self.kind != "password");
        self.labelled(html! {
            input type=(self.kind) name=(self.name) value=[value] required[self.required] autocomplete=(self.autocomplete)
                data-key=[self.key] aria-invalid=[self.problem.map(|_| "true")] dir="auto";
        })
    }

    pub fn area(self) -> Markup {
        self.labelled(html! {
            // A browser drops the first line break.
            textarea name=(self.name) rows="3" required[self.required] aria-invalid=[self.problem.map(|_| "true")] dir="auto" {
                "\n" (self.value.as_deref().unwrap_or(""))
            }
        })
    }

    /// Takes values with their names. `blank` names the choice of none.
    pub fn select(
        self,
        blank: Option<&str>,
        options: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Markup {
        self.labelled(html! {
            select name=(self.name) required[self.required] aria-invalid=[self.problem.map(|_| "true")] {
                @if let Some(blank) = blank { option value="" { (blank) } }
                @for (value, name) in options {
                    option value=(value) selected[self.value == Some(value.to_string())] { (name) }
                }
            }
        })
    }

    fn labelled(&self, control: Markup) -> Markup {
        html! {
            label.field.{ "field-" (self.name) } {
                span { (self.label) @if let Some(key) = self.key { " " kbd aria-hidden="true" { (key) } } }
                (control)
                @if let Some(problem) = self.problem { small.problem { (sentence(problem)) } }
            }
        }
    }
}
