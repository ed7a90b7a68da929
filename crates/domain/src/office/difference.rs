//! How two sets of settings differ, and which differences take a second admin.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantNames;
use utoipa::ToSchema;

use super::{Address, Collection, Office, Records, Role};

/// How one record differs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    #[serde(flatten)]
    pub address: Address,
    pub effect: Effect,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Added,
    Changed,
    Removed,
}

impl Difference {
    pub fn between(before: &Records, after: &Records) -> Vec<Self> {
        let addresses: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let difference = |address: &Address| {
            let (before, after) = (before.get(address), after.get(address));
            let effect = match (before, after) {
                _ if before == after => return None,
                (None, _) => Effect::Added,
                (_, None) => Effect::Removed,
                _ => Effect::Changed,
            };
            Some(Self {
                address: address.clone(),
                effect,
                before: before.cloned(),
                after: after.cloned(),
            })
        };
        addresses.into_iter().filter_map(difference).collect()
    }

    pub fn apply(&self, records: &mut Records) {
        match &self.after {
            Some(after) => records.insert(self.address.clone(), after.clone()),
            None => records.remove(&self.address),
        };
    }

    /// The fields that differ, each with its value before and after.
    pub fn fields(&self) -> Vec<(&str, &Value, &Value)> {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.as_ref().unwrap_or(&Value::Null));
        let names = [before, after]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|fields| fields.keys());
        let names: BTreeSet<_> = names.filter(|name| before[name] != after[name]).collect();
        names
            .into_iter()
            .map(|name| (name.as_str(), &before[name], &after[name]))
            .collect()
    }
}

impl Office {
    /// Whether any collection is under four eyes.
    pub fn is_governed(&self) -> bool {
        !self.organisation.four_eyes.is_empty()
    }

    /// Whether the way from these settings to `wanted` takes a second admin. Taking a collection out from under four
    /// eyes does, and so does a change of who is an admin, because either would let one admin do the rest alone.
    pub fn governs(&self, wanted: &Self, differences: &[Difference]) -> bool {
        let four_eyes = &self.organisation.four_eyes;
        let lifted =
            |name: &&str| four_eyes.includes(name) && !wanted.organisation.four_eyes.includes(name);
        differences
            .iter()
            .any(|difference| four_eyes.includes(difference.address.collection.into()))
            || Collection::VARIANTS.iter().any(lifted)
            || (self.is_governed() && !self.admins().eq(wanted.admins()))
    }

    /// Whether four eyes are asked for, and there aren't two admins to give them.
    pub fn lacks_second_admin(&self) -> bool {
        self.is_governed() && self.admins().count() < 2
    }

    /// Those who are enabled.
    pub fn admins(&self) -> impl Iterator<Item = &crate::Key> {
        self.users
            .iter()
            .filter(|(_, user)| user.is_enabled_as(Role::Admin))
            .map(|(key, _)| key)
    }
}
