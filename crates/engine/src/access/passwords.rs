//! Sets passwords, and hashes and verifies them with Argon2.

use std::ops::RangeInclusive;

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use dueline_domain::{
    Key, Refusal,
    office::{CredentialKind, Role},
    release::{Proposal, Release},
    worklist::{Approval, HistoryEvent},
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

/// How many characters a password may have.
const LENGTH: RangeInclusive<usize> = 10..=200;

/// The characters of one-time passwords. Those that are easily misread are left out.
const ALPHABET: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";

/// A request to set a user's password.
#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPassword {
    /// The new password, which has from 10 to 200 characters.
    pub password: String,
    /// The current password. People need it to change their own.
    pub current: Option<String>,
    /// Whether the user must replace the password at their next sign-in.
    #[serde(default)]
    pub one_time: bool,
}

/// Returns a password of four groups of four random characters, which is about 80 bits.
pub fn one_time_password() -> String {
    let groups: [String; 4] = std::array::from_fn(|_| random_characters(4));
    groups.join("-")
}

fn random_characters(count: usize) -> String {
    let mut text = String::new();
    for _ in 0..count {
        let letter = ALPHABET
            .choose(&mut rand::rng())
            .expect("there are letters");
        text.push(char::from(*letter));
    }
    text
}

impl Engine {
    /// Sets a user's password. People change their own by giving the current one, and an admin can
    /// set anyone's. Under four eyes, another user's password waits for a second admin.
    pub async fn set_password(
        &self,
        caller: &Caller,
        user: &Key,
        new: &NewPassword,
    ) -> Result<Submitted<()>> {
        self.require_passwords()?;
        let has_current = new.current.is_some();
        let mut caller = caller.clone();
        if has_current {
            caller = caller.even_with_one_time_password();
        }

        // Hashing is slow, so it happens between two transactions. Each checks the caller's right.
        let key = user.clone();
        self.read(&caller, move |cx| {
            require_right_to_set(cx, &key, has_current)
        })
        .await?;
        if let Some(current) = &new.current {
            self.check_replacement(user, current, &new.password).await?;
        }
        let hash = self.hash_password(&new.password).await?;

        let key = user.clone();
        let one_time = new.one_time;
        self.write(&caller, move |cx| {
            require_right_to_set(cx, &key, has_current)?;
            super::accept_form(cx)?;
            submit_password(cx, &key, &hash, one_time)
        })
        .await
    }

    /// Sets a user's password without a caller, and without a second admin.
    pub async fn set_password_as_operator(
        &self,
        user: &Key,
        password: &str,
        one_time: bool,
    ) -> Result<()> {
        let hash = self.hash_password(password).await?;

        let key = user.clone();
        self.as_operator_of(user, move |cx| {
            refuse_if_suspended(cx, &key)?;
            store_password(cx, &key, &hash, one_time, None)
        })
        .await
    }

    /// Refuses a change of password unless `current` is right, and `new` differs from it.
    async fn check_replacement(&self, user: &Key, current: &str, new: &str) -> Result<()> {
        if self.check_password(user, current).await?.is_none() {
            return Err(Refusal::invalid("current", "is not the current password").into());
        }
        if current == new {
            return Err(Refusal::invalid("password", "must differ from the current one").into());
        }
        Ok(())
    }

    /// Checks the length of a new password, and returns its Argon2 hash as a PHC string.
    pub(crate) async fn hash_password(&self, password: &str) -> Result<String> {
        if !LENGTH.contains(&password.chars().count()) {
            let cause = format!(
                "must have from {} to {} characters",
                LENGTH.start(),
                LENGTH.end()
            );
            return Err(Refusal::invalid("password", cause).into());
        }

        let password = password.to_owned();
        let _permit = self.node.hashing_slots.acquire().await;
        match blocking(move || Argon2::default().hash_password(password.as_bytes())).await? {
            Ok(hash) => Ok(hash.to_string()),
            Err(error) => Err(Error::Failed(error.to_string())),
        }
    }

    /// Returns whether a password matches a stored hash. It takes as long without a hash, so that
    /// the time doesn't reveal who is a user.
    pub(super) async fn verify_password(
        &self,
        password: &str,
        hash: Option<String>,
    ) -> Result<bool> {
        let password = password.to_owned();
        let _permit = self.node.hashing_slots.acquire().await;
        blocking(move || matches_hash(password.as_bytes(), hash.as_deref())).await
    }
}

fn matches_hash(password: &[u8], hash: Option<&str>) -> bool {
    let argon2 = Argon2::default();
    match hash.and_then(|hash| PasswordHash::new(hash).ok()) {
        Some(hash) => argon2.verify_password(password, &hash).is_ok(),
        None => {
            // The hash is made only to spend the time, and must not be optimised away.
            let _unused = std::hint::black_box(argon2.hash_password(password));
            false
        }
    }
}

fn require_right_to_set(cx: &mut Context, user: &Key, has_current: bool) -> Result<()> {
    cx.require_in_person()?;
    let changes_own = cx.key == user && has_current;
    if !changes_own {
        cx.require(&[Role::Admin])?;
    }
    cx.user_called(user)?;
    refuse_if_suspended(cx, user)
}

/// Stores a password, or proposes it if it needs a second admin.
fn submit_password(
    cx: &mut Context,
    user: &Key,
    hash: &str,
    one_time: bool,
) -> Result<Submitted<()>> {
    if cx.access_needs_second_admin(user) {
        let proposal = Proposal::Password {
            user: user.clone(),
            hash: hash.to_owned(),
            one_time,
        };
        let release = propose(cx, &proposal)?;
        return Ok(Submitted::waiting(release, None));
    }
    store_password(cx, user, hash, one_time, None)?;
    Ok(Submitted::Done(()))
}

/// Stores the hash of a password, ends the user's other sign-ins, and forgets their failed
/// attempts. `signed` is the release that allowed it, if it needed one.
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
    let sign_ins = Some(CredentialKind::SignIn);
    let except = Some(cx.credential);
    credentials::revoke_all(&mut cx.tx, user, sign_ins, except, cx.now)?;

    cx.record(&HistoryEvent::PasswordSet {
        user: user.clone(),
        approval: signed.map(Approval::of),
    })
}
