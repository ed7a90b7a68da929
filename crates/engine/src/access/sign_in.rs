//! Signs people in to the pages, with a password or through an identity provider, and out again.

use std::collections::BTreeSet;

use dueline_domain::{
    ErrorKind, Key, Refusal,
    office::{Address, Collection, Credential, CredentialKind, Role, User},
};
use dueline_store::{
    Access, Tx,
    access::{
        accounts::{self, Account},
        credentials,
    },
};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{identities, new_secret};
use crate::{
    Context, Engine, Result,
    office::Revision,
    runtime::caller::{hash, unauthenticated},
};

/// How long a sign-in lasts.
const LIFETIME: SignedDuration = SignedDuration::from_hours(12);

/// How many attempts in a row may fail before the next has to wait.
const FREE_ATTEMPTS: i64 = 5;

impl Engine {
    /// Signs a user in with their password, and returns the secret of the new sign-in.
    pub async fn sign_in(&self, name: &str, password: &str) -> Result<String> {
        self.require_passwords()?;
        let user: Key = name.trim().parse().map_err(|_| wrong_name_or_password())?;
        let Some(verified) = self.check_password(&user, password).await? else {
            return Err(wrong_name_or_password().into());
        };

        self.as_system(Access::Write, verified.org, move |cx| {
            // The password may have been changed while the old one was being verified.
            let account = accounts::get(&mut cx.tx, &user)?;
            let is_unchanged = account.is_some_and(|account| account.password == verified.password);
            if !is_unchanged || enabled_user(cx, &user).is_none() {
                return Err(wrong_name_or_password().into());
            }
            create_sign_in(cx, &user)
        })
        .await
    }

    /// Signs in a user whom an identity provider has vouched for, and returns the secret of the new
    /// sign-in. If the provider gave `roles`, they replace the user's.
    pub async fn sign_in_vouched(
        &self,
        name: &str,
        roles: Option<BTreeSet<Role>>,
    ) -> Result<String> {
        let unknown = unauthenticated(format!(
            "{name} is not an enabled user here; ask an admin to add you"
        ));
        let node = self.node.clone();
        let identity = name.to_owned();
        let find = move |tx: &mut Tx| identities::find(&node, tx, &identity);
        let Some((org, user)) = self.database.run(Access::Read, find).await? else {
            return Err(unknown.into());
        };
        if roles.as_ref().is_some_and(BTreeSet::is_empty) {
            let message = format!("{name} is in no group that has a role here");
            return Err(unauthenticated(message).into());
        }

        // A change of the settings holds up other writes, so it is made only when it is needed.
        let key = user.clone();
        let new_roles = self
            .as_system(Access::Read, org, move |cx| {
                let record = cx.office.users.get(&key);
                let differ = |roles: &_| record.is_some_and(|record| record.roles != *roles);
                Ok(roles.clone().filter(differ))
            })
            .await?;
        let access = if new_roles.is_some() {
            Access::WriteAloneIn(org)
        } else {
            Access::Write
        };

        self.as_system(access, org, move |cx| {
            let record = enabled_user(cx, &user).ok_or_else(|| unknown.clone())?;
            if let Some(roles) = &new_roles
                && *roles != record.roles
            {
                replace_roles(cx, &user, record, roles)?;
            }
            accounts::drop_one_time_password(&mut cx.tx, &user)?;
            create_sign_in(cx, &user)
        })
        .await
    }

    /// Returns the user's account if the password is right. The attempt is counted before it is
    /// verified, so that parallel guesses are throttled too.
    pub(super) async fn check_password(
        &self,
        user: &Key,
        password: &str,
    ) -> Result<Option<Account>> {
        let now = self.node.clock.now();
        let key = user.clone();
        let account = self
            .database
            .run(Access::Write, move |tx| {
                count_attempt(tx, &key, now)?;
                accounts::get(tx, &key)
            })
            .await?;

        let stored_hash = account
            .as_ref()
            .and_then(|account| account.password.clone());
        if !self.verify_password(password, stored_hash).await? {
            return Ok(None);
        }

        let key = user.clone();
        self.database
            .run(Access::Write, move |tx| accounts::clear_attempts(tx, &key))
            .await?;
        Ok(account)
    }
}

/// Ends the caller's sign-in. The balancer then releases the items that were claimed with it.
pub fn sign_out(cx: &mut Context) -> Result<()> {
    cx.wakes_balancer = true;
    credentials::revoke(&mut cx.tx, cx.credential, cx.now)
}

/// Stores a new sign-in, and returns its secret.
fn create_sign_in(cx: &mut Context, user: &Key) -> Result<String> {
    let expires_at = Some(cx.now + LIFETIME);
    let sign_in = Credential::new(user.clone(), CredentialKind::SignIn, cx.now, expires_at);
    let secret = new_secret();
    credentials::add(&mut cx.tx, cx.org, &sign_in, &hash(&secret))?;
    Ok(secret)
}

fn enabled_user<'a>(cx: &Context<'a>, user: &Key) -> Option<&'a User> {
    cx.office.users.get(user).filter(|user| user.enabled)
}

/// Changes a user's roles in the settings, without asking for a second admin.
fn replace_roles(
    cx: &mut Context,
    user: &Key,
    record: &User,
    roles: &BTreeSet<Role>,
) -> Result<()> {
    let changed = User {
        roles: roles.clone(),
        ..record.clone()
    };
    let mut wanted = cx.office.to_records();
    wanted.insert(
        Address::keyed(Collection::Users, user.clone()),
        json!(changed),
    );
    Revision::to(cx, &wanted)?.store(cx, None)
}

/// Counts an attempt as failed until it is cleared. Refuses one that comes too soon after too many
/// failures.
fn count_attempt(tx: &mut Tx, user: &Key, now: Timestamp) -> Result<()> {
    let (failures, last_attempt_at) = accounts::lock_attempts(tx, user, now)?;
    let allowed_at = last_attempt_at + pause_after(failures);
    let seconds = allowed_at.duration_since(now).as_secs();
    if failures >= FREE_ATTEMPTS && seconds > 0 {
        let message = format!("too many attempts; try again in {seconds} seconds");
        return Err(Refusal::new(ErrorKind::Throttled { seconds }, "throttled", message).into());
    }
    accounts::count_attempt(tx, user, now)
}

/// Returns half a minute, doubled for each failure beyond the free ones, up to 16 minutes.
fn pause_after(failures: i64) -> SignedDuration {
    let doublings = (failures - FREE_ATTEMPTS).clamp(0, 5);
    SignedDuration::from_secs(30 << doublings)
}

/// The refusal is the same for every cause, so that it doesn't reveal who is a user.
fn wrong_name_or_password() -> Refusal {
    unauthenticated("the user name or the password is wrong")
}
