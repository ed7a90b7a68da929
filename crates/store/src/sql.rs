use crate::column::{ToValue, Value};

/// A condition that is put together from the parts that a caller asked for.
#[derive(Clone)]
pub(crate) struct Conditions<'a> {
    pub sql: String,
    pub params: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    pub fn new(first: &str) -> Self {
        Self {
            sql: first.to_owned(),
            params: Vec::new(),
        }
    }

    /// Adds a parameter, and answers its name.
    pub fn param(&mut self, value: impl ToValue<'a>) -> String {
        self.params.push(value.value());
        format!("${}", self.params.len())
    }

    pub fn and(&mut self, condition: &str) -> &mut Self {
        self.sql.extend([" AND ", condition]);
        self
    }

    /// Adds a condition in which each `?` stands for the value.
    pub fn with(&mut self, condition: &str, value: impl ToValue<'a>) -> &mut Self {
        let name = self.param(value);
        self.and(&condition.replace('?', &name))
    }

    /// As [`Self::with`], if there is a value.
    pub fn given(&mut self, condition: &str, value: Option<impl ToValue<'a>>) -> &mut Self {
        match value {
            Some(value) => self.with(condition, value),
            None => self,
        }
    }

    /// Adds a condition in which `?` stands for a row of two values, as in a cursor.
    pub fn pair(
        &mut self,
        condition: &str,
        (first, second): (impl ToValue<'a>, impl ToValue<'a>),
    ) -> &mut Self {
        let row = format!("({}, {})", self.param(first), self.param(second));
        self.and(&condition.replace('?', &row))
    }

    /// Adds a condition in which `?` stands for a list of values.
    pub fn among(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = impl ToValue<'a>>,
    ) -> &mut Self {
        let names = values
            .into_iter()
            .map(|value| self.param(value))
            .reduce(|list, name| format!("{list}, {name}"));
        self.and(&condition.replace('?', names.as_deref().unwrap_or("NULL")))
    }
}
