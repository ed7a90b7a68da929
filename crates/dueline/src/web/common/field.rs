//! Labelled form controls. After a refusal each shows what was typed, and what is wrong with it.
//!
//! A page starts a [`Field`] with `ui.field(..)`, sets its options, and ends with the method for
//! the sort of control that it wants, as in `ui.field("title", "Title").required().input()`.

use std::fmt::Display;

use dueline_domain::Problem;
use maud::{Markup, html};

use super::{
    request::Sent,
    ui::{Ui, sentence},
};

/// A builder for one control with its label.
pub struct Field<'a> {
    name: &'a str,
    label: &'a str,
    /// The path by which a problem names this field, such as `rules[2].priority`.
    path: &'a str,
    value: Option<String>,
    /// All the problems of the refused form, of which it shows the first at its path.
    problems: &'a [Problem],
    /// Whether it also shows a problem below its path, such as one of `actions[0]` for `actions`.
    shows_nested_problems: bool,
    help: Option<&'a str>,
    placeholder: Option<String>,
    input_type: &'a str,
    autocomplete: &'a str,
    shortcut: Option<&'a str>,
    required: bool,
    autofocus: bool,
}

impl Sent {
    /// Starts a field of a posted form. It keeps the value that was posted.
    pub fn field<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        self.control(name, name, label).or(self.form.raw(name))
    }

    /// Starts a field of a filter. It ignores any posted value or problem of the same name.
    pub fn filter<'a>(&'a self, name: &'a str, label: &'a str) -> Field<'a> {
        Field {
            problems: &[],
            ..self.control(name, name, label)
        }
    }

    /// Starts a field that shows the problems at `path`. The caller gives it its value.
    pub fn control<'a>(&'a self, name: &'a str, path: &'a str, label: &'a str) -> Field<'a> {
        let problems: &[Problem] = match &self.refusal {
            Some(refusal) => &refusal.problems,
            None => &[],
        };
        Field {
            name,
            label,
            path,
            value: None,
            problems,
            shows_nested_problems: true,
            help: None,
            placeholder: None,
            input_type: "text",
            autocomplete: "off",
            shortcut: None,
            required: false,
            autofocus: false,
        }
    }
}

impl Ui<'_> {
    /// Starts a field on a page that has several forms. It keeps the posted value only if its own
    /// form was sent, whose buttons have these `actions`.
    pub fn field_of<'a>(&'a self, actions: &[&str], name: &'a str, label: &'a str) -> Field<'a> {
        if !self.was_sent_by(actions) {
            return self.filter(name, label);
        }
        self.has_sent_form.set(true);
        self.field(name, label)
    }

    /// Returns whether a form has just been sent by a button with one of these `actions`.
    pub fn was_sent_by(&self, actions: &[&str]) -> bool {
        self.form
            .text("do")
            .is_some_and(|action| actions.contains(&action))
    }
}

impl<'a> Field<'a> {
    /// Sets the value, unless the field already has one.
    pub fn or(mut self, value: Option<impl Display>) -> Self {
        if self.value.is_none() {
            self.value = value.map(|value| value.to_string());
        }
        self
    }

    /// Sets the value, in place of any that was posted.
    pub fn showing(mut self, value: Option<impl Display>) -> Self {
        self.value = None;
        self.or(value)
    }

    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }

    /// Sets the `type` of an input, such as `date`.
    pub fn input_type(mut self, input_type: &'a str) -> Self {
        self.input_type = input_type;
        self
    }

    pub fn help(mut self, help: Option<&'a str>) -> Self {
        self.help = help;
        self
    }

    pub fn placeholder(mut self, placeholder: Option<&str>) -> Self {
        self.placeholder = placeholder.map(str::to_owned);
        self
    }

    pub fn autocomplete(mut self, autocomplete: &'a str) -> Self {
        self.autocomplete = autocomplete;
        self
    }

    /// Sets the key of the keyboard that puts the focus on the field.
    pub fn shortcut(mut self, shortcut: &'a str) -> Self {
        self.shortcut = Some(shortcut);
        self
    }

    pub fn required(mut self) -> Self {
        self.required = true;
        self
    }

    /// Gives an `input` the focus when the page opens, unless another field was refused.
    pub fn autofocus(mut self) -> Self {
        self.autofocus = self.problems.is_empty();
        self
    }

    /// Leaves the problems below the field's path to the controls that are there.
    pub fn without_nested_problems(mut self) -> Self {
        self.shows_nested_problems = false;
        self
    }

    /// Renders an `input`. A password is never sent back to the browser.
    pub fn input(self) -> Markup {
        let value = if self.input_type == "password" {
            None
        } else {
            self.value.as_ref()
        };
        self.labelled(html! {
            input type=(self.input_type) name=(self.name) value=[value] required[self.required]
                autocomplete=(self.autocomplete) placeholder=[&self.placeholder]
                data-key=[self.shortcut] aria-invalid=[self.aria_invalid()] dir="auto"
                autofocus[self.autofocus];
        })
    }

    /// Renders a `textarea`.
    pub fn textarea(self) -> Markup {
        self.labelled(html! {
            textarea name=(self.name) rows="3" required[self.required] data-key=[self.shortcut]
                placeholder=[&self.placeholder] aria-invalid=[self.aria_invalid()] dir="auto" {
                // A browser drops the first line break, which must not be one of the value's.
                "\n"
                (self.value.as_deref().unwrap_or(""))
            }
        })
    }

    /// Renders a `select` of values with their names. `blank` is the name of a first option that
    /// has no value.
    pub fn select(
        self,
        blank: Option<&str>,
        options: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> Markup {
        self.labelled(html! {
            select name=(self.name) required[self.required] data-key=[self.shortcut]
                aria-invalid=[self.aria_invalid()] {
                @if let Some(blank) = blank { option value="" { (blank) } }
                @for (value, name) in options {
                    @let is_selected = self.value == Some(value.to_string());
                    option value=(value) selected[is_selected] { (name) }
                }
            }
        })
    }

    pub fn checkbox(self, checked: bool) -> Markup {
        html! {
            div.field {
                label.check {
                    input type="checkbox" name=(self.name) checked[checked]
                        aria-invalid=[self.aria_invalid()];
                    (self.label)
                }
                (self.notes())
            }
        }
    }

    /// Renders a checkbox for each value with its name. The chosen values come first and keep their
    /// order, so that saving the form doesn't reorder them.
    pub fn checkboxes(self, chosen: &[String], mut options: Vec<(String, String)>) -> Markup {
        options.sort_by_key(|(value, _)| {
            let position = chosen.iter().position(|chosen| chosen == value);
            position.unwrap_or(usize::MAX)
        });
        html! {
            fieldset.field.frameless {
                legend { (self.label) }
                div.boxes {
                    @for (value, name) in &options {
                        label.check {
                            input type="checkbox" name=(self.name) value=(value)
                                checked[chosen.contains(value)] aria-invalid=[self.aria_invalid()];
                            bdi { (name) }
                        }
                    }
                }
                (self.notes())
            }
        }
    }

    /// Renders a frame around other controls.
    pub fn group(self, content: Markup) -> Markup {
        html! {
            fieldset.group {
                legend { (self.label) }
                (self.notes())
                (content)
            }
        }
    }

    fn problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| self.shows(problem))
    }

    fn shows(&self, problem: &Problem) -> bool {
        match problem.field.strip_prefix(self.path) {
            Some("") => true,
            Some(rest) => self.shows_nested_problems && rest.starts_with(['[', '.']),
            None => false,
        }
    }

    fn aria_invalid(&self) -> Option<&str> {
        self.problem().is_some().then_some("true")
    }

    /// Renders the problem and the help that go with the control.
    fn notes(&self) -> Markup {
        html! {
            @if let Some(problem) = self.problem() {
                small.problem { (sentence(&problem.message)) }
            }
            @if let Some(help) = self.help { small.muted { (help) } }
        }
    }

    fn labelled(&self, control: Markup) -> Markup {
        html! {
            div.field.{ "field-" (self.name) } {
                label {
                    span {
                        (self.label)
                        @if let Some(key) = self.shortcut { " " kbd aria-hidden="true" { (key) } }
                    }
                    (control)
                }
                (self.notes())
            }
        }
    }
}
