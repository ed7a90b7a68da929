//! Builds a `WHERE` clause at run time, for queries whose conditions depend on a caller's filter.

use crate::column::{ToValue, Value};

/// Conditions that are joined with `AND`, together with the values of their parameters.
///
/// A condition is written with `?` in place of its value, which becomes a numbered parameter:
///
/// ```text
/// let mut conditions = Conditions::new("finished_at IS NULL");
/// conditions.with("org = ?", org).among("entity IN (?)", [hamburg, cairo]);
/// // conditions.sql: finished_at IS NULL AND org = $1 AND entity IN ($2, $3)
/// ```
#[derive(Clone)]
pub(crate) struct Conditions<'a> {
    /// The text that goes after `WHERE`.
    pub sql: String,
    pub params: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    /// Starts with a condition that has no parameter. Pass `"true"` if there is none.
    pub fn new(first: &str) -> Self {
        Self {
            sql: first.to_owned(),
            params: Vec::new(),
        }
    }

    /// Adds a parameter without a condition, as for a `LIMIT`. Returns its placeholder, such as
    /// `$3`.
    pub fn param(&mut self, value: impl ToValue<'a>) -> String {
        self.params.push(value.value());
        format!("${}", self.params.len())
    }

    /// Adds a condition that has no parameter. One that holds an `OR` needs its own parentheses.
    pub fn and(&mut self, condition: &str) -> &mut Self {
        self.sql.push_str(" AND ");
        self.sql.push_str(condition);
        self
    }

    /// Adds a condition in which each `?` stands for `value`.
    pub fn with(&mut self, condition: &str, value: impl ToValue<'a>) -> &mut Self {
        let placeholder = self.param(value);
        self.and(&condition.replace('?', &placeholder))
    }

    /// Like [`Self::with`], but adds nothing if `value` is `None`.
    pub fn with_optional(&mut self, condition: &str, value: Option<impl ToValue<'a>>) -> &mut Self {
        match value {
            Some(value) => self.with(condition, value),
            None => self,
        }
    }

    /// Adds a condition in which `?` stands for a row of two values, as in `(at, id) < ?`.
    pub fn pair(
        &mut self,
        condition: &str,
        (first, second): (impl ToValue<'a>, impl ToValue<'a>),
    ) -> &mut Self {
        let row = format!("({}, {})", self.param(first), self.param(second));
        self.and(&condition.replace('?', &row))
    }

    /// Adds a condition in which `?` stands for a list of values, as in `entity IN (?)`. An empty
    /// list is written as `NULL`, so that the condition matches no row.
    pub fn among(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = impl ToValue<'a>>,
    ) -> &mut Self {
        let mut placeholders = Vec::new();
        for value in values {
            placeholders.push(self.param(value));
        }

        let list = if placeholders.is_empty() {
            "NULL".to_owned()
        } else {
            placeholders.join(", ")
        };
        self.and(&condition.replace('?', &list))
    }
}
