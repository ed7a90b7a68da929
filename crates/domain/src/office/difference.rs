//! How two sets of settings differ, and which differences need a second admin.
//!
//! An organisation can put collections under *four eyes*. A change to one of them then takes effect
//! only after a second admin has signed it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantNames;
use utoipa::ToSchema;

use super::{Address, Collection, Office, Records, Role};
use crate::Key;

/// The difference between two states of one record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    #[serde(flatten)]
    pub address: Address,
    pub effect: Effect,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// What a change does to a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Added,
    Changed,
    Removed,
}

/// Returns whether two equal actions list their fields or outcomes in another order.
fn is_reordered(address: &Address, old: Option<&Value>, new: Option<&Value>) -> bool {
    address.collection == Collection::Actions
        && old.map(Value::to_string) != new.map(Value::to_string)
}

impl Difference {
    /// Returns a difference for each record that is not the same in both, in the order of
    /// addresses.
    pub fn between(before: &Records, after: &Records) -> Vec<Self> {
        let addresses: BTreeSet<&Address> = before.keys().chain(after.keys()).collect();

        let mut differences = Vec::new();
        for address in addresses {
            let old_body = before.get(address);
            let new_body = after.get(address);
            if old_body == new_body && !is_reordered(address, old_body, new_body) {
                continue;
            }

            let effect = match (old_body, new_body) {
                (None, _) => Effect::Added,
                (_, None) => Effect::Removed,
                (Some(_), Some(_)) => Effect::Changed,
            };
            differences.push(Self {
                address: address.clone(),
                effect,
                before: old_body.cloned(),
                after: new_body.cloned(),
            });
        }
        differences
    }

    /// Makes this change to `records`, whatever they hold at its address now.
    pub fn apply(&self, records: &mut Records) {
        if let Some(body) = &self.after {
            records.insert(self.address.clone(), body.clone());
        } else {
            records.remove(&self.address);
        }
    }

    /// Returns the top-level fields that differ, each as its name, its value before and its value
    /// after. A field that is missing on one side is `null` there.
    pub fn fields(&self) -> Vec<(&str, &Value, &Value)> {
        let before = self.before.as_ref().unwrap_or(&Value::Null);
        let after = self.after.as_ref().unwrap_or(&Value::Null);

        let mut names = BTreeSet::new();
        for body in [before, after] {
            if let Some(fields) = body.as_object() {
                names.extend(fields.keys().map(String::as_str));
            }
        }

        names
            .into_iter()
            .filter(|name| before[name] != after[name])
            .map(|name| (name, &before[name], &after[name]))
            .collect()
    }
}

impl Office {
    /// Returns whether any collection is under four eyes.
    pub fn is_governed(&self) -> bool {
        !self.organisation.four_eyes.is_empty()
    }

    /// Returns whether the change from these settings to `wanted` needs a second admin's signature.
    ///
    /// It does if it touches a collection that is under four eyes. It also does if it takes one out
    /// from under four eyes, changes who is an admin, or changes who signs in as a user, because each
    /// would let one admin do the rest alone.
    pub fn needs_second_admin(&self, wanted: &Self, differences: &[Difference]) -> bool {
        let protected = &self.organisation.four_eyes;
        let protected_afterwards = &wanted.organisation.four_eyes;

        let changes_protected_record = differences
            .iter()
            .any(|difference| protected.includes(difference.address.collection.into()));
        let lifts_protection = Collection::VARIANTS
            .iter()
            .any(|name| protected.includes(name) && !protected_afterwards.includes(name));
        let changes_admins = self.is_governed() && !self.admins().eq(wanted.admins());
        let changes_identity = self.is_governed() && self.identities_differ(wanted);

        changes_protected_record || lifts_protection || changes_admins || changes_identity
    }

    /// Returns whether a user has another identity in `wanted`, or is new and has one.
    fn identities_differ(&self, wanted: &Self) -> bool {
        wanted.users.iter().any(|(key, user)| {
            let earlier = self
                .users
                .get(key)
                .and_then(|earlier| earlier.identity.as_ref());
            earlier != user.identity.as_ref()
        })
    }

    /// Returns whether four eyes are asked for, and there aren't two admins to give them.
    pub fn lacks_second_admin(&self) -> bool {
        self.is_governed() && self.admins().count() < 2
    }

    /// Returns the keys of the enabled admins, in their sort order.
    pub fn admins(&self) -> impl Iterator<Item = &Key> {
        self.users
            .iter()
            .filter(|(_, user)| user.is_enabled_as(Role::Admin))
            .map(|(key, _)| key)
    }
}
