//! A change to Dueline itself that one admin has asked for, and a second admin must sign. It is
//! stored with its release, and is carried out when that is signed.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Id, Key,
    office::{Address, Collection, Credential, Difference, Effect},
    worklist::erasure::Erase,
};

/// What is to be done once the second admin has signed. It holds secrets only as hashes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Proposal {
    Settings {
        changes: Vec<Difference>,
    },
    Password {
        user: Key,
        hash: String,
        one_time: bool,
    },
    Token {
        token: Credential,
        hash: Vec<u8>,
    },
    Erasure {
        request: Erase,
        /// The cases that the request covered when it was made. No others are erased.
        cases: Vec<Id>,
    },
}

impl Proposal {
    /// Returns the title of the item that asks for the signature.
    pub fn title(&self) -> String {
        match self {
            Self::Settings { changes } => title_of_changes(changes),
            Self::Password { user, .. } => format!("Set the password of {user}"),
            Self::Token { token, .. } => format!("Make a token for {}", token.user),
            Self::Erasure { cases, .. } => match cases[..] {
                [case] => format!("Erase the personal data of item {case}"),
                _ => format!("Erase the personal data of {} cases", cases.len()),
            },
        }
    }

    /// Returns what the signer is shown, as the item's data. It leaves out the hashes.
    pub fn shown(&self) -> Value {
        match self {
            Self::Settings { changes } => json!({ "changes": changes }),
            Self::Password { user, one_time, .. } => json!({
                "password": { "user": user, "one_time": one_time },
            }),
            Self::Token { token, .. } => json!({
                "token": {
                    "user": token.user,
                    "name": token.name,
                    "grants": token.grants,
                    "requestor": token.requestor,
                    "expires_at": token.expires_at,
                },
            }),
            Self::Erasure { request, cases } => json!({
                "erasure": { "customer": request.customer, "reason": request.reason, "cases": cases },
            }),
        }
    }

    /// Returns whether both proposals ask for a password, or both for a token, for the same user, or
    /// both for the same erasure.
    pub fn grants_the_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Password { user, .. }, Self::Password { user: other, .. }) => user == other,
            (Self::Token { token, .. }, Self::Token { token: other, .. }) => {
                token.user == other.user
            }
            (Self::Erasure { request, .. }, Self::Erasure { request: other, .. }) => {
                request.target() == other.target()
            }
            _ => false,
        }
    }

    /// Returns whether the proposal lets this user in: it gives them a token or a password, or
    /// stores their record as enabled.
    pub fn admits(&self, user: &Key) -> bool {
        match self {
            Self::Settings { changes } => {
                let address = Address::keyed(Collection::Users, user.clone());
                let change = changes.iter().find(|change| change.address == address);
                let new_record = change.and_then(|change| change.after.as_ref());
                new_record.is_some_and(|record| record["enabled"] != false)
            }
            Self::Password { user: owner, .. } => owner == user,
            Self::Token { token, .. } => token.user == *user,
            Self::Erasure { .. } => false,
        }
    }

    /// Returns whether the proposal brings a secret into use, which its maker knows.
    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Password { .. } | Self::Token { .. })
    }

    /// Returns the proposed changes of the settings. Nothing else may change those records while
    /// the proposal waits.
    pub fn changes(&self) -> &[Difference] {
        match self {
            Self::Settings { changes } => changes,
            Self::Password { .. } | Self::Token { .. } | Self::Erasure { .. } => &[],
        }
    }
}

fn title_of_changes(changes: &[Difference]) -> String {
    let [only] = changes else {
        return format!("Change {} settings", changes.len());
    };
    let verb = match only.effect {
        Effect::Added => "Add",
        Effect::Changed => "Change",
        Effect::Removed => "Remove",
    };
    format!("{verb} {}", only.address)
}
