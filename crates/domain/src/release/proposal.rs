use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Key,
    office::{Address, Collection, Credential, Difference, Effect},
};

/// What an admin wants done to Dueline itself, and another must sign. Secrets are here only as hashes.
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
}

impl Proposal {
    pub fn title(&self) -> String {
        match self {
            Self::Settings { changes } => match changes.as_slice() {
                [
                    Difference {
                        address,
                        effect: Effect::Added,
                        ..
                    },
                ] => format!("Add {address}"),
                [
                    Difference {
                        address,
                        effect: Effect::Changed,
                        ..
                    },
                ] => format!("Change {address}"),
                [
                    Difference {
                        address,
                        effect: Effect::Removed,
                        ..
                    },
                ] => format!("Remove {address}"),
                changes => format!("Change {} settings", changes.len()),
            },
            Self::Password { user, .. } => format!("Set the password of {user}"),
            Self::Token { token, .. } => format!("Make a token for {}", token.user),
        }
    }

    /// What the signer is shown, as the item's data.
    pub fn shown(&self) -> Value {
        match self {
            Self::Settings { changes } => json!({ "changes": changes }),
            Self::Password { user, one_time, .. } => {
                json!({ "password": { "user": user, "one_time": one_time } })
            }
            Self::Token {
                token:
                    Credential {
                        user,
                        name,
                        grants,
                        requestor,
                        expires_at,
                        ..
                    },
                ..
            } => {
                json!({
                    "token": { "user": user, "name": name, "grants": grants, "requestor": requestor, "expires_at": expires_at },
                })
            }
        }
    }

    /// Whether both ask for the same sort of access as the same user.
    pub fn grants_the_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Password { user, .. }, Self::Password { user: other, .. }) => user == other,
            (Self::Token { token, .. }, Self::Token { token: other, .. }) => {
                token.user == other.user
            }
            _ => false,
        }
    }

    /// Whether it gives this user a token or a password, or stores their record as enabled.
    pub fn admits(&self, user: &Key) -> bool {
        match self {
            Self::Settings { changes } => {
                let address = Address::keyed(Collection::Users, user.clone());
                let change = changes.iter().find(|change| change.address == address);
                change
                    .and_then(|change| change.after.as_ref())
                    .is_some_and(|record| record["enabled"] != false)
            }
            Self::Password { user: owner, .. } => owner == user,
            Self::Token { token, .. } => token.user == *user,
        }
    }

    /// Whether it brings a secret into use, which its maker knows.
    pub fn has_secret(&self) -> bool {
        matches!(self, Self::Password { .. } | Self::Token { .. })
    }

    /// The records that nothing else may change meanwhile.
    pub fn changes(&self) -> &[Difference] {
        if let Self::Settings { changes } = self {
            changes
        } else {
            &[]
        }
    }
}
