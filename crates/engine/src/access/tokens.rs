//! Creates, lists and revokes API tokens. Only the hash of a token's secret is stored.

use std::collections::BTreeSet;

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::LABEL_CHARS,
    office::{Credential, CredentialKind, Grant, Role},
    release::{Proposal, Release},
    worklist::{Approval, HistoryEvent},
};
use dueline_store::access::credentials;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{new_secret, suspension::refuse_if_suspended};
use crate::{
    Context, Engine, Page, Paging, Result,
    release::{Submitted, propose},
    runtime::caller::hash,
};

/// A request for a token.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub user: Key,
    /// What the token is for.
    pub name: Option<String>,
    /// How long the token lasts. Without this, it never expires.
    pub expires_in: Option<Duration>,
    #[serde(default)]
    pub grants: BTreeSet<Grant>,
    /// Makes it the token of this requestor. Such a token can only send requests to its queue.
    pub requestor: Option<Key>,
}

impl NewToken {
    /// Asks for a token of this user that has no grants and never expires.
    pub fn of(user: Key) -> Self {
        Self {
            user,
            name: None,
            expires_in: None,
            grants: BTreeSet::new(),
            requestor: None,
        }
    }
}

/// A token that has just been created.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct IssuedToken {
    /// The secret. It is not stored, and can't be shown again.
    pub token: String,
    #[serde(flatten)]
    pub credential: Credential,
}

impl Engine {
    /// Creates a token without a caller, and without a second admin.
    pub async fn create_token_as_operator(&self, new: NewToken) -> Result<IssuedToken> {
        let user = new.user.clone();
        self.as_operator_of(&user, move |cx| {
            let token = check_token(cx, &new)?;
            issue_token(cx, token)
        })
        .await
    }
}

/// Creates a token. Under four eyes, one that can act as someone else waits for a second admin.
///
/// A repeat with the same idempotency key is refused, because the secret can't be shown again.
pub fn create_token(cx: &mut Context, new: &NewToken) -> Result<Submitted<IssuedToken>> {
    cx.require(&[Role::Admin])?;
    let token = check_token(cx, new)?;

    // With a grant, even the caller's own token can act as others.
    let has_governed_grants = cx.office.is_governed() && !new.grants.is_empty();
    let needs_second_admin = has_governed_grants || cx.access_needs_second_admin(&new.user);

    let mut submitted = None;
    cx.once(|cx| {
        submitted = if needs_second_admin {
            Some(propose_token(cx, token)?)
        } else {
            Some(Submitted::Done(issue_token(cx, token)?))
        };
        Ok(Vec::new())
    })?;

    submitted.ok_or_else(|| {
        let message = "this call already made a token, whose secret can't be shown again";
        Refusal::conflict("already-created", message).into()
    })
}

/// Checks a request for a token, and returns the credential that it asks for. Stores nothing.
fn check_token(cx: &mut Context, new: &NewToken) -> Result<Credential> {
    let mut problems = Problems::default();
    problems.text("name", new.name.as_deref(), LABEL_CHARS);
    if let Some(user) = cx.office.users.get(&new.user) {
        if !new.grants.is_empty() && !user.has(Role::Service) {
            problems.add("grants", "are only for services");
        }
    } else {
        problems.add("user", format!("unknown user \"{}\"", new.user));
    }
    if let Some(requestor) = &new.requestor
        && !cx.office.requestors.contains_key(requestor)
    {
        problems.add("requestor", format!("unknown requestor \"{requestor}\""));
    }
    problems.finish()?;
    refuse_if_suspended(cx, &new.user)?;

    let expires_at = new.expires_in.map(|lifetime| cx.now + lifetime.signed());
    let token = Credential::new(new.user.clone(), CredentialKind::Token, cx.now, expires_at);
    Ok(Credential {
        name: new.name.clone(),
        grants: new.grants.clone(),
        requestor: new.requestor.clone(),
        ..token
    })
}

/// Stores a token with a new secret.
fn issue_token(cx: &mut Context, token: Credential) -> Result<IssuedToken> {
    let secret = new_secret();
    let credential = store_token(cx, token, &hash(&secret), None)?;
    Ok(IssuedToken {
        token: secret,
        credential,
    })
}

/// Proposes a token. The caller gets its secret now, but it works only once the release is signed.
fn propose_token(cx: &mut Context, token: Credential) -> Result<Submitted<IssuedToken>> {
    let secret = new_secret();
    let proposal = Proposal::Token {
        token,
        hash: hash(&secret).into(),
    };
    let release = propose(cx, &proposal)?;
    Ok(Submitted::waiting(release, Some(secret)))
}

/// Stores a token with the hash of its secret, and returns it with its id. `signed` is the release
/// that allowed it, if it needed one.
pub(crate) fn store_token(
    cx: &mut Context,
    token: Credential,
    hash: &[u8],
    signed: Option<&Release>,
) -> Result<Credential> {
    cx.user_called(&token.user)?;
    let id = credentials::add(&mut cx.tx, cx.org, &token, hash)?;

    cx.record(&HistoryEvent::TokenCreated {
        token: id,
        user: token.user.clone(),
        grants: token.grants.clone(),
        approval: signed.map(Approval::of),
    })?;
    Ok(Credential { id, ..token })
}

/// Lists tokens. Admins and auditors see everyone's, and others their own.
pub fn tokens(cx: &mut Context, paging: &Paging) -> Result<Page<Credential>> {
    tokens_of(cx, None, paging)
}

/// Does what [`tokens`] does, but lets admins and auditors ask for one user's tokens.
pub fn tokens_of(
    cx: &mut Context,
    user: Option<&Key>,
    paging: &Paging,
) -> Result<Page<Credential>> {
    cx.require_in_person()?;
    let owner = if cx.is(&[Role::Admin, Role::Auditor]) {
        user
    } else {
        Some(cx.key)
    };

    let after = paging.cursor()?.unwrap_or(Id::BEFORE_FIRST);
    let tokens = credentials::tokens(&mut cx.tx, cx.org, owner, after, paging.rows()?)?;
    Ok(paging.page(tokens, |token| token.id)?)
}

/// Revokes a token. An admin can revoke anyone's, and others their own. The balancer then releases
/// the items that were claimed with it.
pub fn revoke_token(cx: &mut Context, id: Id) -> Result<()> {
    cx.require_in_person()?;
    let token = credentials::get_all(&mut cx.tx, cx.org, [id])?
        .pop()
        .filter(|credential| credential.kind == CredentialKind::Token)
        .ok_or_else(|| Refusal::not_found(format!("token {id}")))?;
    if token.user != *cx.key {
        cx.require(&[Role::Admin])?;
    }
    if token.revoked_at.is_some() {
        return Ok(());
    }

    credentials::revoke(&mut cx.tx, id, cx.now)?;
    cx.wakes_balancer = true;
    cx.record(&HistoryEvent::TokenRevoked {
        token: id,
        user: token.user,
    })
}
