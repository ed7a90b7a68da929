//! Authentication: from the secret that a call presents to the identity that it acts as.

use std::borrow::Cow;

use dueline_domain::{
    ErrorKind, Key, Refusal,
    office::{CredentialKind, Grant, Office, Role, User},
};
use dueline_store::{
    Tx,
    access::credentials::{self, CredentialLookup},
    history::Actor,
};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::context::Identity;
use crate::Result;

/// A SHA-256 digest.
pub(crate) type Hash = [u8; 32];

/// What a call says about itself. Nothing in it has been checked.
#[derive(Debug, Clone)]
pub struct Caller {
    secret_hash: Hash,
    kind: CredentialKind,
    /// The entity to which the call limits itself.
    pub entity: Option<Key>,
    /// The clerk for whom a service is calling.
    pub on_behalf_of: Option<Key>,
    pub(crate) idempotency: Option<Idempotency>,
    /// The idempotency key of the form that the call is sending.
    pub(crate) form: Option<String>,
    may_have_one_time_password: bool,
    may_be_requestor: bool,
}

/// What lets a repeat of a call be recognised.
#[derive(Debug, Clone)]
pub(crate) struct Idempotency {
    /// The key that the caller chose.
    pub key: String,
    /// A digest of the request, which shows if the key is used again for a different one.
    pub fingerprint: Hash,
}

impl Caller {
    /// Returns a caller who presents an API token.
    pub fn with_token(secret: &str) -> Self {
        Self::new(secret, CredentialKind::Token)
    }

    /// Returns a caller who presents the secret of a sign-in.
    pub fn signed_in(secret: &str) -> Self {
        Self::new(secret, CredentialKind::SignIn)
    }

    fn new(secret: &str, kind: CredentialKind) -> Self {
        Self {
            secret_hash: hash(secret),
            kind,
            entity: None,
            on_behalf_of: None,
            idempotency: None,
            form: None,
            may_have_one_time_password: false,
            may_be_requestor: false,
        }
    }

    /// Gives the call an idempotency key, so that it creates something only once, however often it
    /// is sent. `request` must have every part that can tell this request from another.
    pub fn once(mut self, key: &str, request: &[&[u8]]) -> Self {
        let entity = self.entity.as_deref().unwrap_or("");
        let on_behalf_of = self.on_behalf_of.as_deref().unwrap_or("");
        let names = [entity.as_bytes(), on_behalf_of.as_bytes()];

        // The lengths keep the end of one part from passing as the start of the next.
        let mut digest = Sha256::new();
        for part in names.iter().chain(request) {
            digest.update((part.len() as u64).to_be_bytes());
            digest.update(part);
        }

        self.idempotency = Some(Idempotency {
            key: key.to_owned(),
            fingerprint: digest.finalize().into(),
        });
        self
    }

    /// Names the form that the caller is sending, so that
    /// [`accept_form`](crate::access::accept_form) can refuse a repeat.
    pub fn sending_form(self, form: &str) -> Self {
        Self {
            form: Some(format!("form {form}")),
            ..self
        }
    }

    /// Accepts someone who has yet to replace a one-time password, so that they can do that or
    /// sign out.
    pub fn even_with_one_time_password(self) -> Self {
        Self {
            may_have_one_time_password: true,
            ..self
        }
    }

    /// Accepts a requestor's token, which is otherwise refused.
    pub(crate) fn even_as_requestor(self) -> Self {
        Self {
            may_be_requestor: true,
            ..self
        }
    }

    /// Returns what tells this caller's reads from those of others. Each clerk for whom a service
    /// calls counts as a caller of their own.
    pub(super) fn reader_key(&self) -> Hash {
        match &self.on_behalf_of {
            Some(clerk) => Sha256::new_with_prefix(self.secret_hash)
                .chain_update(clerk.as_str())
                .finalize()
                .into(),
            None => self.secret_hash,
        }
    }

    /// Returns a key that is equal for callers who authenticate alike, so that one check can serve
    /// them all.
    pub(crate) fn authentication_key(&self) -> impl Eq + std::hash::Hash {
        (
            &self.secret_hash,
            &self.entity,
            &self.on_behalf_of,
            self.kind == CredentialKind::Token,
            self.may_be_requestor,
        )
    }

    /// Looks up the caller's credential, and refuses one that is not valid for this call.
    pub(super) fn check_credential(&self, tx: &mut Tx, now: Timestamp) -> Result<CredentialLookup> {
        let found = credentials::with_hash(tx, &self.secret_hash)?;
        let valid = found.filter(|CredentialLookup { credential, .. }| {
            credential.kind == self.kind && credential.is_valid(now)
        });
        let Some(presented) = valid else {
            let kind = self.kind;
            let message = format!("the {kind} is unknown, or has expired or been revoked");
            return Err(unauthenticated(message).into());
        };

        if self.kind == CredentialKind::SignIn
            && presented.must_change_password
            && !self.may_have_one_time_password
        {
            let message = "choose a password of your own first";
            return Err(Refusal::forbidden("one-time-password", message).into());
        }
        if presented.credential.requestor.is_some() && !self.may_be_requestor {
            let message = "a requestor's token can only send requests to its queue";
            return Err(Refusal::forbidden("not-granted", message).into());
        }
        Ok(presented)
    }

    /// Works out whom the call acts as: the credential's owner, or the clerk whom a service names.
    pub(super) fn identify<'a>(
        &'a self,
        presented: &'a CredentialLookup,
        office: &'a Office,
    ) -> Result<Identity<'a>, Refusal> {
        let credential = &presented.credential;
        let owner = office.users.get(&credential.user);
        let Some(owner) = owner.filter(|owner| owner.enabled) else {
            return Err(unauthenticated(format!("{} is disabled", credential.user)));
        };

        let mut key = &credential.user;
        let mut user = Cow::Borrowed(owner);
        let mut via = None;
        if let Some(clerk) = &self.on_behalf_of {
            if !owner.has(Role::Service) || credential.grants.is_empty() {
                let message = "this token was not granted calls on behalf of others";
                return Err(Refusal::forbidden("not-granted", message));
            }
            key = clerk;
            user = Cow::Owned(delegated_rights(owner, clerk, office)?);
            via = Some(credential.user.clone());
        }

        let entities = self.entities_of(key, &user)?;
        let may_sign = via.is_none() || credential.grants.contains(&Grant::Sign);
        let actor = Actor {
            user: Some(key.clone()),
            via,
            credential: Some(credential.id),
        };
        Ok(Identity {
            key: key.clone(),
            user,
            entities,
            actor,
            may_sign,
            credential: credential.id,
            requestor: credential.requestor.as_ref(),
            caller: Some(self),
        })
    }

    /// Returns the entity that the call names, or else all of the user's.
    fn entities_of(&self, key: &Key, user: &User) -> Result<Vec<Key>, Refusal> {
        match &self.entity {
            None => Ok(user.entities.clone()),
            Some(entity) if user.entities.contains(entity) => Ok(vec![entity.clone()]),
            Some(entity) => Err(Refusal::not_found(format!("entity \"{entity}\" for {key}"))),
        }
    }
}

/// Returns a clerk's rights as a service may use them: without any other role, and only in the
/// entities that the two share.
fn delegated_rights(service: &User, key: &Key, office: &Office) -> Result<User, Refusal> {
    let not_a_clerk = || {
        let message = format!("{key} is not an enabled clerk of this service's entities");
        Refusal::forbidden("not-a-clerk", message)
    };
    let mut clerk = match office.users.get(key) {
        Some(user) if user.is_enabled_as(Role::Clerk) => user.clone(),
        _ => return Err(not_a_clerk()),
    };

    clerk.roles = [Role::Clerk].into();
    clerk
        .entities
        .retain(|entity| service.entities.contains(entity));
    if clerk.entities.is_empty() {
        return Err(not_a_clerk());
    }
    Ok(clerk)
}

pub(crate) fn unauthenticated(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorKind::Unauthenticated, "unauthenticated", message)
}

/// Hashes the secret of a token or a sign-in. Those are long and random, so a fast hash is enough.
pub(crate) fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}
