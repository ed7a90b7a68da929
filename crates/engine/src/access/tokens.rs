use std::collections::BTreeSet;

use dueline_calendar::Duration;
use dueline_domain::{
    Id, Key, Problems, Refusal,
    limits::LABEL_CHARS,
    office::{Credential, CredentialKind, Grant, Role},
    worklist::{Change, Event},
};
use dueline_store::access::credentials;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Context, Engine, Page, Paging, Result, caller::hash};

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
}

impl NewToken {
    pub fn of(user: Key) -> Self {
        Self { user, name: None, expires_in: None, grants: BTreeSet::new() }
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
        self.as_operator_of(&new.user.clone(), move |cx| create_token(cx, &new)).await
    }
}

pub fn create_token(cx: &mut Context, new: &NewToken) -> Result<IssuedToken> {
    cx.require(&[Role::Admin])?;
    let mut problems = Problems::default();
    problems.text("name", new.name.as_deref(), LABEL_CHARS);
    match cx.office.users.get(&new.user) {
        None => problems.add("user", format!("unknown user \"{}\"", new.user)),
        Some(user) if !new.grants.is_empty() && !user.has(Role::Service) => {
            problems.add("grants", "are only for services")
        }
        Some(_) => {}
    }
    problems.finish()?;
    let expires_at = new.expires_in.map(|lifetime| cx.now + lifetime.signed());
    let token = Credential::new(new.user.clone(), CredentialKind::Token, cx.now, expires_at);
    let mut issued = None;
    let created = cx.once(|cx| {
        let token = issue(cx, Credential { name: new.name.clone(), grants: new.grants.clone(), ..token })?;
        let change = Change::new(Event::TokenCreated).with("token", token.credential.id).with("user", &new.user);
        cx.record(&change.with("grants", &new.grants))?;
        Ok(vec![issued.insert(token).credential.id])
    })?;
    let repeated = || format!("this call already made token {}, whose secret can't be shown again", created[0]);
    Ok(issued.ok_or_else(|| Refusal::conflict("already-created", repeated()))?)
}

pub(super) fn issue(cx: &mut Context, credential: Credential) -> Result<IssuedToken> {
    let token = format!("dl_{}", hex::encode(rand::random::<[u8; 32]>()));
    let id = credentials::add(&mut cx.tx, cx.org, &credential, &hash(&token))?;
    Ok(IssuedToken { token, credential: Credential { id, ..credential } })
}

/// Admins and auditors see everyone's tokens, and others their own.
pub fn tokens(cx: &mut Context, paging: &Paging) -> Result<Page<Credential>> {
    cx.require_in_person()?;
    let only = (!cx.is(&[Role::Admin, Role::Auditor])).then_some(cx.key);
    let tokens = credentials::tokens(&mut cx.tx, cx.org, only, paging.cursor()?.unwrap_or(Id(0)), paging.rows()?)?;
    Ok(paging.page(tokens, |token| token.id)?)
}

/// An admin revokes anyone's, and others their own.
pub fn revoke_token(cx: &mut Context, id: Id) -> Result<()> {
    cx.require_in_person()?;
    let token =
        credentials::get_all(&mut cx.tx, cx.org, [id])?.pop().filter(|token| token.kind == CredentialKind::Token);
    let token = token.ok_or_else(|| Refusal::not_found(format!("token {id}")))?;
    if token.user != *cx.key {
        cx.require(&[Role::Admin])?;
    }
    if token.revoked_at.is_some() {
        return Ok(());
    }
    credentials::revoke(&mut cx.tx, id, cx.now)?;
    cx.wakes_manager = true;
    cx.record(&Change::new(Event::TokenRevoked).with("token", id).with("user", token.user))
}
