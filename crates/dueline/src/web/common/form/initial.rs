//! Tells which fields of a form a person has changed, where the form starts with a record's values.
//!
//! The form carries the values that it started with. Only the fields that differ from those are
//! saved, so sending it never undoes what someone else has changed meanwhile.

use maud::Markup;

use super::{Form, kept_field};

const INITIAL: &str = "initial";

/// Renders the hidden field that holds the values that a form starts with.
pub fn field(values: &Form) -> Markup {
    kept_field(INITIAL, values.encoded())
}

impl Form {
    /// Returns whether a field was sent, and differs from what it started with. Browsers send each
    /// line break as CR LF, which is no change.
    pub fn has_changed(&self, name: &str) -> bool {
        let initial = Self::read(self.raw(INITIAL).unwrap_or_default().as_bytes());
        let lines = |form: &Self| form.text(name).unwrap_or_default().replace("\r\n", "\n");
        self.raw(name).is_some() && lines(self) != lines(&initial)
    }
}
