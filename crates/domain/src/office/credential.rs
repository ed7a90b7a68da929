use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Id, Key};

/// A token or a sign-in, without its secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Credential {
    pub id: Id,
    pub user: Key,
    #[serde(skip)]
    pub kind: CredentialKind,
    pub name: Option<String>,
    pub grants: BTreeSet<Grant>,
    /// The requestor whose requests it sends. It can do nothing else.
    pub requestor: Option<Key>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum CredentialKind {
    #[default]
    Token,
    SignIn,
}

/// What a service's token may do beyond its user's roles.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Grant {
    /// Claim, keep, put back, pause and complete for a clerk.
    OnBehalf,
    /// All of that, and sign, return and reject for them too.
    Sign,
}

impl Credential {
    /// One that has yet to be stored, and so has no id.
    pub fn new(
        user: Key,
        kind: CredentialKind,
        created_at: Timestamp,
        expires_at: Option<Timestamp>,
    ) -> Self {
        Self {
            id: Id(0),
            user,
            kind,
            name: None,
            grants: BTreeSet::new(),
            requestor: None,
            created_at,
            expires_at,
            revoked_at: None,
        }
    }

    pub fn is_valid(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| now < end)
    }
}
