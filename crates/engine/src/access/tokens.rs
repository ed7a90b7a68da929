use std::collections::BTreeSet;

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::LABEL_CHARS,
    office::{Credential, CredentialKind, Grant, Role},
    release::{Proposal, Release},
    worklist::{Change, Event},
};
use dueline_store::access::credentials;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::suspension::refuse_if_suspended;
use crate::{
    Context, Engine, Page, Paging, Result,
    release::{Submitted, propose},
    runtime::caller::hash,
};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub user: Key,
    /// What it is for.
    pub name: Option<String>,
    /// It never expires, unless given.
    pub expires_in: Option<Duration>,
    #[serde(default)]
    pub grants: BTreeSet<Grant>,
    /// Makes it the token of this requestor, which can only send requests to its queue.
    pub requestor: Option<Key>,
}

impl NewToken {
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

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct IssuedToken {
    /// The secret. It is not stored, and can't be shown again.
    pub token: String,
    #[serde(flatten)]
    pub credential: Credential,
}

impl Engine {
    pub async fn create_token_as_operator(&self, new: NewToken) -> Result<IssuedToken> {
        self.as_operator_of(&new.user.clone(), move |cx| {
            let (token, secret) = (checked(cx, &new)?, secret());
            Ok(IssuedToken {
                credential: store_token(cx, token, &hash(&secret), None)?,
                token: secret,
            })
        })
        .await
    }
}

pub fn create_token(cx: &mut Context, new: &NewToken) -> Result<Submitted<IssuedToken>> {
    cx.require(&[Role::Admin])?;
    let (token, secret, mut submitted) = (checked(cx, new)?, secret(), None);
    // With a grant, even one's own token acts as others.
    let governed =
        cx.is_governed_access_to(&new.user) || (cx.office.is_governed() && !new.grants.is_empty());
    cx.once(|cx| {
        submitted = Some(if governed {
            Submitted::waiting(
                propose(
                    cx,
                    &Proposal::Token {
                        token,
                        hash: hash(&secret).into(),
                    },
                )?,
                Some(secret),
            )
        } else {
            Submitted::Done(IssuedToken {
                credential: store_token(cx, token, &hash(&secret), None)?,
                token: secret,
            })
        });
        Ok(Vec::new())
    })?;
    let repeated = "this call already made a token, whose secret can't be shown again";
    Ok(submitted.ok_or_else(|| Refusal::conflict("already-created", repeated))?)
}

fn checked(cx: &mut Context, new: &NewToken) -> Result<Credential> {
    let mut problems = Problems::default();
    problems.text("name", new.name.as_deref(), LABEL_CHARS);
    match cx.office.users.get(&new.user) {
        None => problems.add("user", format!("unknown user \"{}\"", new.user)),
        Some(user) if !new.grants.is_empty() && !user.has(Role::Service) => {
            problems.add("grants", "are only for services")
        }
        Some(_) => {}
    }
    if let Some(requestor) = new
        .requestor
        .as_ref()
        .filter(|requestor| !cx.office.requestors.contains_key(*requestor))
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

pub(crate) fn store_token(
    cx: &mut Context,
    token: Credential,
    hash: &[u8],
    signed: Option<&Release>,
) -> Result<Credential> {
    cx.user_called(&token.user)?;
    let id = credentials::add(&mut cx.tx, cx.org, &token, hash)?;
    let change = Change::new(Event::TokenCreated)
        .with("token", id)
        .with("user", &token.user);
    cx.record(&change.with("grants", &token.grants).under(signed))
        .map(|()| Credential { id, ..token })
}

pub(super) fn secret() -> String {
    format!("dl_{}", hex::encode(rand::random::<[u8; 32]>()))
}

/// Admins and auditors see everyone's tokens, and others their own.
pub fn tokens(cx: &mut Context, paging: &Paging) -> Result<Page<Credential>> {
    tokens_of(cx, None, paging)
}

/// The same, or only one user's among those.
pub fn tokens_of(
    cx: &mut Context,
    user: Option<&Key>,
    paging: &Paging,
) -> Result<Page<Credential>> {
    cx.require_in_person()?;
    let only = if cx.is(&[Role::Admin, Role::Auditor]) {
        user
    } else {
        Some(cx.key)
    };
    let tokens = credentials::tokens(
        &mut cx.tx,
        cx.org,
        only,
        paging.cursor()?.unwrap_or(Id(0)),
        paging.rows()?,
    )?;
    Ok(paging.page(tokens, |token| token.id)?)
}

/// An admin revokes anyone's, and others their own.
pub fn revoke_token(cx: &mut Context, id: Id) -> Result<()> {
    cx.require_in_person()?;
    let token = credentials::get_all(&mut cx.tx, cx.org, [id])?
        .pop()
        .filter(|token| token.kind == CredentialKind::Token);
    let token = token.ok_or_else(|| Refusal::not_found(format!("token {id}")))?;
    if token.user != *cx.key {
        cx.require(&[Role::Admin])?;
    }
    if token.revoked_at.is_some() {
        return Ok(());
    }
    credentials::revoke(&mut cx.tx, id, cx.now)?;
    cx.wakes_balancer = true;
    cx.record(
        &Change::new(Event::TokenRevoked)
            .with("token", id)
            .with("user", token.user),
    )
}
