use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use dueline_domain::{
    Key, Refusal,
    office::{CredentialKind, Role},
    release::{Proposal, Release},
    worklist::{Change, Event},
};
use dueline_store::access::{accounts, credentials};
use rand::seq::IndexedRandom;
use serde::Deserialize;
use utoipa::ToSchema;

use super::suspension::refuse_if_suspended;
use crate::{
    Caller, Context, Engine, Error, Result,
    release::{Submitted, propose},
    runtime::engine::blocking,
};

const LENGTH: std::ops::RangeInclusive<usize> = 10..=200;

#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPassword {
    /// From 10 to 200 characters.
    pub password: String,
    /// Required where people change their own.
    pub current: Option<String>,
    /// Whether the user must replace it at their next sign-in.
    #[serde(default)]
    pub one_time: bool,
}

/// Some 80 random bits, without the characters that are misread.
pub fn one_time_password() -> String {
    let letter = || {
        char::from(
            *b"abcdefghjkmnpqrstuvwxyz23456789"
                .choose(&mut rand::rng())
                .expect("there are letters"),
        )
    };
    let group = || std::iter::repeat_with(letter).take(4).collect::<String>();
    [group(), group(), group(), group()].join("-")
}

impl Engine {
    /// People change their own with the current one. An admin sets anyone's.
    pub async fn set_password(
        &self,
        caller: &Caller,
        user: &Key,
        new: &NewPassword,
    ) -> Result<Submitted<()>> {
        let (key, has_current) = (user.clone(), new.current.is_some());
        let allowed = move |cx: &mut Context| {
            cx.require_in_person()?;
            if !(*cx.key == key && has_current) {
                cx.require(&[Role::Admin])?;
            }
            cx.user_called(&key)?;
            refuse_if_suspended(cx, &key)
        };
        let caller = if has_current {
            caller.clone().even_with_one_time_password()
        } else {
            caller.clone()
        };
        self.read(&caller, allowed.clone()).await?;
        if let Some(current) = &new.current {
            if self.check_password(user, current).await?.is_none() {
                return Err(Refusal::invalid("current", "is not the current password").into());
            }
            if *current == new.password {
                return Err(
                    Refusal::invalid("password", "must differ from the current one").into(),
                );
            }
        }
        let (key, hash, one_time) = (
            user.clone(),
            self.hash_password(&new.password).await?,
            new.one_time,
        );
        self.write(&caller, move |cx| {
            allowed(cx)?;
            super::accept_form(cx)?;
            if cx.is_governed_access_to(&key) {
                let proposal = Proposal::Password {
                    user: key.clone(),
                    hash: hash.clone(),
                    one_time,
                };
                return Ok(Submitted::waiting(propose(cx, &proposal)?, None));
            }
            store_password(cx, &key, &hash, one_time, None).map(Submitted::Done)
        })
        .await
    }

    pub async fn set_password_as_operator(
        &self,
        user: &Key,
        password: &str,
        one_time: bool,
    ) -> Result<()> {
        let (key, hash) = (user.clone(), self.hash_password(password).await?);
        let store = move |cx: &mut Context| {
            refuse_if_suspended(cx, &key)?;
            store_password(cx, &key, &hash, one_time, None)
        };
        self.as_operator_of(user, store).await
    }

    pub(crate) async fn hash_password(&self, password: &str) -> Result<String> {
        if !LENGTH.contains(&password.chars().count()) {
            let cause = format!(
                "must have from {} to {} characters",
                LENGTH.start(),
                LENGTH.end()
            );
            return Err(Refusal::invalid("password", cause).into());
        }
        let (password, _turn) = (password.to_owned(), self.node.hashing.acquire().await);
        let hash = blocking(move || Argon2::default().hash_password(password.as_bytes())).await?;
        Ok(hash
            .map_err(|error| Error::Failed(error.to_string()))?
            .to_string())
    }

    /// Takes as long where there is no hash, so that the time doesn't tell who is a user.
    pub(super) async fn verify_password(
        &self,
        password: &str,
        hash: Option<String>,
    ) -> Result<bool> {
        let (password, _turn) = (password.to_owned(), self.node.hashing.acquire().await);
        blocking(
            move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
                Some(hash) => Argon2::default()
                    .verify_password(password.as_bytes(), &hash)
                    .is_ok(),
                None => std::hint::black_box(Argon2::default().hash_password(password.as_bytes()))
                    .is_ok_and(|_| false),
            },
        )
        .await
    }
}

/// Ends the user's other sign-ins, and lifts any throttle.
pub(crate) fn store_password(
    cx: &mut Context,
    user: &Key,
    hash: &str,
    one_time: bool,
    signed: Option<&Release>,
) -> Result<()> {
    cx.user_called(user)?;
    accounts::set_password(&mut cx.tx, user, hash, one_time)?;
    accounts::clear_attempts(&mut cx.tx, user)?;
    credentials::revoke_all(
        &mut cx.tx,
        user,
        Some(CredentialKind::SignIn),
        Some(cx.credential),
        cx.now,
    )?;
    cx.record(
        &Change::new(Event::PasswordSet)
            .with("user", user)
            .under(signed),
    )
}
