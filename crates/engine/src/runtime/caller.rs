//! From what a call presents to who is calling.

use std::borrow::Cow;

use dueline_domain::{
    ErrorKind, Key, Refusal,
    office::{CredentialKind, Grant, Office, Role, User},
};
use dueline_store::{
    Tx,
    access::credentials::{self, Presented},
    history::Actor,
};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::context::Identity;
use crate::Result;

pub(crate) type Hash = [u8; 32];

/// What a call says about itself. Nothing in it has been checked.
#[derive(Debug, Clone)]
pub struct Caller {
    hash: Hash,
    kind: CredentialKind,
    pub entity: Option<Key>,
    pub on_behalf_of: Option<Key>,
    pub(crate) idempotency: Option<(String, Hash)>,
    /// What tells the form that the call carries out from any other.
    pub(crate) form: Option<String>,
    pub(crate) may_have_one_time_password: bool,
    may_be_requestor: bool,
}

impl Caller {
    pub fn with_token(secret: &str) -> Self {
        Self::new(secret, CredentialKind::Token)
    }

    pub fn signed_in(secret: &str) -> Self {
        Self::new(secret, CredentialKind::SignIn)
    }

    fn new(secret: &str, kind: CredentialKind) -> Self {
        let hash = hash(secret);
        Self {
            hash,
            kind,
            entity: None,
            on_behalf_of: None,
            idempotency: None,
            form: None,
            may_have_one_time_password: false,
            may_be_requestor: false,
        }
    }

    /// Makes a creation happen once, however often it is sent. `request` is all that tells it from another.
    pub fn once(mut self, key: &str, request: &[&[u8]]) -> Self {
        let names =
            [&self.entity, &self.on_behalf_of].map(|key| key.as_deref().unwrap_or("").as_bytes());
        let parts = names.iter().chain(request);
        let digest = parts.fold(Sha256::new(), |sum, part| {
            sum.chain_update((part.len() as u64).to_be_bytes())
                .chain_update(part)
        });
        self.idempotency = Some((key.to_owned(), digest.finalize().into()));
        self
    }

    /// Names the form that the caller is sending, so that [`accept_form`](crate::access::accept_form) can refuse a repeat.
    pub fn sending_form(self, form: &str) -> Self {
        Self {
            form: Some(format!("form {form}")),
            ..self
        }
    }

    /// Lets in someone who has yet to replace a one-time password, so that they can do that or leave.
    pub fn even_with_one_time_password(self) -> Self {
        Self {
            may_have_one_time_password: true,
            ..self
        }
    }

    pub(crate) fn even_as_requestor(self) -> Self {
        Self {
            may_be_requestor: true,
            ..self
        }
    }

    /// Callers that are alike in this are let in alike.
    pub(crate) fn likeness(&self) -> impl Eq + std::hash::Hash {
        (
            &self.hash,
            &self.entity,
            &self.on_behalf_of,
            self.kind == CredentialKind::Token,
            self.may_be_requestor,
        )
    }

    pub(crate) fn present(&self, tx: &mut Tx, now: Timestamp) -> Result<Presented> {
        let presented = credentials::with_hash(tx, &self.hash)?
            .filter(|presented| {
                presented.credential.kind == self.kind && presented.credential.is_valid(now)
            })
            .ok_or_else(|| {
                unauthenticated(format!(
                    "the {} is unknown, or has expired or been revoked",
                    self.kind
                ))
            })?;
        if self.kind == CredentialKind::SignIn
            && presented.must_change_password
            && !self.may_have_one_time_password
        {
            return Err(Refusal::forbidden(
                "one-time-password",
                "choose a password of your own first",
            )
            .into());
        }
        if presented.credential.requestor.is_some() && !self.may_be_requestor {
            return Err(Refusal::forbidden(
                "not-granted",
                "a requestor's token can only send requests to its queue",
            )
            .into());
        }
        Ok(presented)
    }

    pub(crate) fn identify<'a>(
        &'a self,
        presented: &'a Presented,
        office: &'a Office,
    ) -> Result<Identity<'a>, Refusal> {
        let credential = &presented.credential;
        let own = office
            .users
            .get(&credential.user)
            .filter(|user| user.enabled);
        let own = own.ok_or_else(|| unauthenticated(format!("{} is disabled", credential.user)))?;
        let (key, user, via) = match &self.on_behalf_of {
            None => (&credential.user, Cow::Borrowed(own), None),
            Some(_) if !own.has(Role::Service) || credential.grants.is_empty() => {
                return Err(Refusal::forbidden(
                    "not-granted",
                    "this token was not granted calls on behalf of others",
                ));
            }
            Some(clerk) => (
                clerk,
                Cow::Owned(as_clerk_of(own, clerk, office)?),
                Some(credential.user.clone()),
            ),
        };
        if let Some(entity) = self
            .entity
            .as_ref()
            .filter(|entity| !user.entities.contains(entity))
        {
            return Err(Refusal::not_found(format!("entity \"{entity}\" for {key}")));
        }
        let entities = match &self.entity {
            Some(entity) => vec![entity.clone()],
            None => user.entities.clone(),
        };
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
}

/// A clerk's rights as a service may use them: no other role, and only in the entities that the two share.
fn as_clerk_of(service: &User, key: &Key, office: &Office) -> Result<User, Refusal> {
    let refused = || {
        Refusal::forbidden(
            "not-a-clerk",
            format!("{key} is not an enabled clerk of this service's entities"),
        )
    };
    let mut clerk = office
        .users
        .get(key)
        .filter(|user| user.is_enabled_as(Role::Clerk))
        .ok_or_else(refused)?
        .clone();
    clerk.roles = [Role::Clerk].into();
    clerk
        .entities
        .retain(|entity| service.entities.contains(entity));
    if clerk.entities.is_empty() {
        Err(refused())
    } else {
        Ok(clerk)
    }
}

pub(crate) fn unauthenticated(message: impl Into<String>) -> Refusal {
    Refusal::new(ErrorKind::Unauthenticated, "unauthenticated", message)
}

/// Secrets are long and random, so a fast hash protects them.
pub(crate) fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}
