//! Reads who a person is, and which groups they are in, from what an identity provider says of them.
//! Providers differ in where they put these, and in their JSON types.

use serde_json::{Map, Value};

/// The claims of an ID token, together with those of the user-info endpoint.
pub(super) struct Claims(pub Map<String, Value>);

impl Claims {
    /// Returns the claim with this name, or else the one at this path, like `realm_access.roles`. A
    /// name may have dots too, as those of Auth0 do.
    fn get(&self, name: &str) -> Option<&Value> {
        if let Some(claim) = self.0.get(name) {
            return Some(claim).filter(|claim| !claim.is_null());
        }

        let (first, rest) = name.split_once('.')?;
        let mut claim = self.0.get(first)?;
        for step in rest.split('.') {
            claim = claim.get(step)?;
        }
        Some(claim)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Returns a claim that has exactly one value, as text.
    pub fn text(&self, name: &str) -> Option<String> {
        match self.get(name)? {
            Value::Array(values) if values.len() == 1 => as_text(&values[0]),
            value => as_text(value),
        }
    }

    /// Returns the values of a claim, which may be a list or a single one.
    pub fn list(&self, name: &str) -> Vec<String> {
        match self.get(name) {
            None => Vec::new(),
            Some(Value::Array(values)) => values.iter().filter_map(as_text).collect(),
            Some(value) => as_text(value).map(split_bracketed).unwrap_or_default(),
        }
    }

    /// Returns whether the provider says that it has not verified the mail address.
    pub fn has_unverified_email(&self) -> bool {
        let verified = self.text("email_verified");
        verified.is_some_and(|verified| verified.eq_ignore_ascii_case("false"))
    }

    /// Returns whether the provider says that it has left a claim out, as Entra does with the groups
    /// of someone who is in many.
    pub fn has_left_out(&self, name: &str) -> bool {
        let is_elsewhere = self.has(&format!("_claim_names.{name}")) || self.has("hasgroups");
        is_elsewhere && !self.has(name)
    }
}

fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// Splits a list that Cognito has written as one text: either as JSON, or like `[desk, leads]`.
fn split_bracketed(text: String) -> Vec<String> {
    if let Ok(values) = serde_json::from_str(&text) {
        return values;
    }
    match text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(inside) => inside
            .split(',')
            .map(|value| value.trim().to_owned())
            .collect(),
        None => vec![text],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn claims(object: Value) -> Claims {
        Claims(serde_json::from_value(object).unwrap())
    }

    #[test]
    fn groups_are_found_in_each_shape_that_providers_send() {
        let cases = [
            ("groups", json!({ "groups": ["desk", "7"] })),
            ("groups", json!({ "groups": ["desk", 7] })),
            ("custom:groups", json!({ "custom:groups": "[desk, 7]" })),
            (
                "custom:groups",
                json!({ "custom:groups": "[\"desk\",\"7\"]" }),
            ),
            (
                "realm_access.roles",
                json!({ "realm_access": { "roles": ["desk", "7"] } }),
            ),
            (
                "https://bank.example/roles",
                json!({ "https://bank.example/roles": ["desk", "7"] }),
            ),
        ];
        for (name, object) in cases {
            assert_eq!(claims(object).list(name), ["desk", "7"], "{name}");
        }

        let single = claims(json!({ "groups": "CN=Desk, OU=Trade" }));
        assert_eq!(single.list("groups"), ["CN=Desk, OU=Trade"]);
    }

    #[test]
    fn a_name_is_one_value_and_never_a_choice_of_several() {
        let claims = claims(json!({ "number": 4711, "one": ["ann"], "two": ["ann", "bob"] }));
        assert_eq!(claims.text("number").unwrap(), "4711");
        assert_eq!(claims.text("one").unwrap(), "ann");
        assert_eq!(claims.text("two"), None);
    }
}
