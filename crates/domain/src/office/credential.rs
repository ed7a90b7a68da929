//! Credentials: the API tokens and browser sign-ins with which users prove who they are.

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
    /// If this is set, the token sends requests for this requestor, and can do nothing else.
    pub requestor: Option<Key>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

/// The way in which a credential is presented.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum CredentialKind {
    /// A bearer token for the API.
    #[default]
    Token,
    /// A browser session, whose secret is in a cookie.
    SignIn,
}

/// A right that a service's token has beyond its user's roles.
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
    /// The token may claim, keep, put back, pause and complete items on behalf of a clerk.
    OnBehalf,
    /// The token may do all of that, and also sign, return and reject on their behalf.
    Sign,
}

impl Credential {
    /// Returns a credential without grants, which gets its id when it is stored.
    pub fn new(
        user: Key,
        kind: CredentialKind,
        created_at: Timestamp,
        expires_at: Option<Timestamp>,
    ) -> Self {
        Self {
            id: Id::UNSAVED,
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

    /// Returns whether the credential has neither been revoked nor expired.
    pub fn is_valid(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| now < end)
    }
}
