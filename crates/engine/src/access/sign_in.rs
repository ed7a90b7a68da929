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
use jiff::SignedDuration;
use serde_json::json;

use super::tokens::secret;
use crate::{
    Context, Engine, Result,
    runtime::caller::{hash, unauthenticated},
};

const LIFETIME: SignedDuration = SignedDuration::from_hours(12);
const FREE_ATTEMPTS: i64 = 5;

impl Engine {
    /// Answers the secret of a new sign-in.
    pub async fn sign_in(&self, name: &str, password: &str) -> Result<String> {
        let wrong = || unauthenticated("the user name or the password is wrong");
        let user: Key = name.trim().parse().map_err(|_| wrong())?;
        let account = self
            .check_password(&user, password)
            .await?
            .ok_or_else(wrong)?;
        self.as_system(Access::Write, account.org, move |cx| {
            // The password may have been changed while the old one was being verified.
            let unchanged = accounts::get(&mut cx.tx, &user)?
                .is_some_and(|now| now.password == account.password);
            if !unchanged || !cx.office.users.get(&user).is_some_and(|user| user.enabled) {
                return Err(wrong().into());
            }
            begin(cx, &user)
        })
        .await
    }

    /// The same for someone whom an identity provider has vouched for. Any `roles` become theirs.
    pub async fn sign_in_vouched(
        &self,
        name: &str,
        roles: Option<BTreeSet<Role>>,
    ) -> Result<String> {
        let unknown = unauthenticated(format!(
            "{name} is not an enabled user here; ask an admin to add you"
        ));
        let user: Key = name.parse().map_err(|_| unknown.clone())?;
        let key = user.clone();
        let account = self
            .database
            .run(Access::Read, move |tx| accounts::get(tx, &key))
            .await?
            .ok_or(unknown.clone())?;
        if roles.as_ref().is_some_and(BTreeSet::is_empty) {
            return Err(
                unauthenticated(format!("{user} is in no group that has a role here")).into(),
            );
        }
        let (key, wanted) = (user.clone(), roles.clone());
        let differs = move |cx: &mut Context| {
            Ok(wanted
                .as_ref()
                .zip(cx.office.users.get(&key))
                .is_some_and(|(roles, user)| *roles != user.roles))
        };
        // Only a change of the settings has to run alone.
        let (access, roles) = if self.as_system(Access::Read, account.org, differs).await? {
            (Access::WriteAlone, roles)
        } else {
            (Access::Write, None)
        };
        let admit = move |cx: &mut Context| {
            let known = cx
                .office
                .users
                .get(&user)
                .filter(|user| user.enabled)
                .ok_or(unknown.clone())?;
            if let Some(roles) = roles.clone().filter(|roles| *roles != known.roles) {
                let mut wanted = cx.office.to_records();
                wanted.insert(
                    Address::keyed(Collection::Users, user.clone()),
                    json!(User {
                        roles,
                        ..known.clone()
                    }),
                );
                crate::office::Revision::to(cx, &wanted)?.store(cx, None)?;
            }
            accounts::drop_one_time_password(&mut cx.tx, &user)?;
            begin(cx, &user)
        };
        self.as_system(access, account.org, admit).await
    }

    /// Answers the account if the password is its own. An attempt is counted before it is verified, so that parallel
    /// guesses are throttled too.
    pub(super) async fn check_password(
        &self,
        user: &Key,
        password: &str,
    ) -> Result<Option<Account>> {
        let (name, now) = (user.clone(), self.node.clock.now());
        let attempt = move |tx: &mut Tx| {
            let (failures, last) = accounts::lock_attempts(tx, &name, now)?;
            let seconds = (last + pause_after(failures)).duration_since(now).as_secs();
            if failures >= FREE_ATTEMPTS && seconds > 0 {
                let message = format!("too many attempts; try again in {seconds} seconds");
                return Err(
                    Refusal::new(ErrorKind::Throttled { seconds }, "throttled", message).into(),
                );
            }
            accounts::count_attempt(tx, &name, now)?;
            accounts::get(tx, &name)
        };
        let account = self.database.run(Access::Write, attempt).await?;
        if !self
            .verify_password(
                password,
                account
                    .as_ref()
                    .and_then(|account| account.password.clone()),
            )
            .await?
        {
            return Ok(None);
        }
        let name = user.clone();
        self.database
            .run(Access::Write, move |tx| accounts::clear_attempts(tx, &name))
            .await?;
        Ok(account)
    }
}

fn begin(cx: &mut Context, user: &Key) -> Result<String> {
    let (sign_in, secret) = (
        Credential::new(
            user.clone(),
            CredentialKind::SignIn,
            cx.now,
            Some(cx.now + LIFETIME),
        ),
        secret(),
    );
    credentials::add(&mut cx.tx, cx.org, &sign_in, &hash(&secret)).map(|_| secret)
}

/// Half a minute, doubling with each further failure up to 16 minutes.
fn pause_after(failures: i64) -> SignedDuration {
    SignedDuration::from_secs(30 << (failures - FREE_ATTEMPTS).clamp(0, 5))
}

/// The manager then frees what the sign-in held.
pub fn sign_out(cx: &mut Context) -> Result<()> {
    cx.wakes_balancer = true;
    credentials::revoke(&mut cx.tx, cx.credential, cx.now)
}
