//! Labelled controls. After a refusal each shows what was typed, and what is wrong with it.

use std::fmt::Display;

use dueline_domain::Problem;
use maud::{Markup, html};

use super::{request::Sent, ui::sentence};

pub struct Field<'a> {
    name: &'a str,
    label: &'a str,
    path: &'a str,
    value: Option<String>,
    problems: &'a [Problem],
    /// Whether it also answers for the problems of its parts.
    has_parts: bool,
    help: Option<&'a str>,
    placeholder: Option<String>,
    kind: &'a str,
    autocomplete: &'a str,
    key: Option<&'a str>,
    required: bool,
}

impl Sent {
    pub fn field<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        self.control(name, name, label).or(self.form.raw(name))
    }

    /// A control of a filter. It has nothing to do with a posted field of the same name.
    pub fn filter<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        Field {
            problems: &[],
            ..self.control(name, name, label)
        }
    }

    /// One that is given its value, and whose problems are named by `path`.
    pub fn control<'a>(&'a self, name: &'a str, path: &'a str, label: &'a str) -> Field<'a> {
        let problems = self
            .refusal
            .as_ref()
            .map_or(&[][..], |refusal| &refusal.problems);
        Field {
            name,
            label,
            path,
            value: None,
            problems,
            has_parts: true,
            help: None,
            placeholder: None,
            kind: "text",
            autocomplete: "off",
            key: None,
            required: false,
        }
    }
}

impl<'a> Field<'a> {
    /// What it shows where nothing was typed.
    pub fn or(self, value: Option<impl Display>) -> Self {
        Self {
            value: self.value.or(value.map(|value| value.to_string())),
            ..self
        }
    }

    pub fn kind(self, kind: &'a str) -> Self {
        Self { kind, ..self }
    }

    pub fn help(self, help: Option<&'a str>) -> Self {
        Self { help, ..self }
    }

    pub fn placeholder(self, placeholder: Option<&str>) -> Self {
        Self {
            placeholder: placeholder.map(str::to_owned),
            ..self
        }
    }

    pub fn autocomplete(self, autocomplete: &'a str) -> Self {
        Self {
            autocomplete,
            ..self
        }
    }

    /// The key that puts the focus on it.
    pub fn key(self, key: &'a str) -> Self {
        Self {
            key: Some(key),
            ..self
        }
    }

    pub fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }

    /// Leaves the problems of its parts to their own controls.
    pub fn exactly(self) -> Self {
        Self {
            has_parts: false,
            ..self
        }
    }

    pub fn input(self) -> Markup {
        let value = self.value.as_ref().filter(|_| self.kind != "password");
        self.labelled(html! {
            input type=(self.kind) name=(self.name) value=[value] required[self.required] autocomplete=(self.autocomplete)
                placeholder=[&self.placeholder] data-key=[self.key] aria-invalid=[self.invalid()] dir="auto";
        })
    }

    pub fn area(self) -> Markup {
        self.labelled(html! {
            // A browser drops the first line break.
            textarea name=(self.name) rows="3" required[self.required] placeholder=[&self.placeholder]
                aria-invalid=[self.invalid()] dir="auto" {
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
            select name=(self.name) required[self.required] aria-invalid=[self.invalid()] {
                @if let Some(blank) = blank { option value="" { (blank) } }
                @for (value, name) in options {
                    option value=(value) selected[self.value == Some(value.to_string())] { (name) }
                }
            }
        })
    }

    pub fn checkbox(self, checked: bool) -> Markup {
        html! {
            div.field {
                label.check {
                    input type="checkbox" name=(self.name) checked[checked] aria-invalid=[self.invalid()]; (self.label)
                }
                (self.notes())
            }
        }
    }

    /// Several of some values. Those that are chosen come first and keep their order.
    pub fn boxes(self, chosen: &[String], mut options: Vec<(String, String)>) -> Markup {
        options.sort_by_key(|(value, _)| {
            chosen
                .iter()
                .position(|own| own == value)
                .unwrap_or(usize::MAX)
        });
        html! {
            fieldset.field.frameless {
                legend { (self.label) }
                div.boxes { @for (value, name) in &options {
                    label.check {
                        input type="checkbox" name=(self.name) value=(value) checked[chosen.contains(value)]
                            aria-invalid=[self.invalid()];
                        bdi { (name) }
                    }
                } }
                (self.notes())
            }
        }
    }

    /// A frame around other controls.
    pub fn group(self, content: Markup) -> Markup {
        html! { fieldset.group { legend { (self.label) } (self.notes()) (content) } }
    }

    fn problem(&self) -> Option<&str> {
        let is_own = |field: &str| {
            field.strip_prefix(self.path).is_some_and(|rest| {
                rest.is_empty() || (self.has_parts && rest.starts_with(['[', '.']))
            })
        };
        self.problems
            .iter()
            .find(|problem| is_own(&problem.field))
            .map(|problem| problem.message.as_str())
    }

    fn invalid(&self) -> Option<&str> {
        self.problem().map(|_| "true")
    }

    fn notes(&self) -> Markup {
        html! {
            @if let Some(problem) = self.problem() { small.problem { (sentence(problem)) } }
            @if let Some(help) = self.help { small.muted { (help) } }
        }
    }

    fn labelled(&self, control: Markup) -> Markup {
        html! {
            div.field.{ "field-" (self.name) } {
                label {
                    span { (self.label) @if let Some(key) = self.key { " " kbd aria-hidden="true" { (key) } } }
                    (control)
                }
                (self.notes())
            }
        }
    }
}
