//! Fixtures for the settings that two admins must agree on.

use serde_json::{Value, json};

use super::{Reply, Site};

impl Site {
    /// Creates the test office with the admins `admin` and `second`, and with these collections
    /// under four eyes.
    pub fn under_four_eyes(collections: Value) -> Self {
        let site = Self::new();
        let second = json!({ "roles": ["admin"], "entities": ["hamburg"] });
        site.user("admin").put("/users/second", second).is(201);
        site.revise("/organisation", json!({ "four_eyes": collections }));
        site
    }

    /// Has `admin` send a setting back with one field changed. Unlike [`Site::revise`], this leaves
    /// it to the test to check the reply.
    pub fn change_field(&self, path: &str, field: &str, value: impl Into<Value>) -> Reply {
        let admin = self.user("admin");
        let mut record = admin.get(path).ok();
        record[field] = value.into();
        admin.put(path, record)
    }
}

impl Reply {
    /// Asserts that the change waits for a signature, and returns its release.
    #[track_caller]
    pub fn proposed(&self) -> Value {
        self.is(202)["release"].take()
    }
}
