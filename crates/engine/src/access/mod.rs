//! Gives and takes away access: passwords, sign-ins, tokens and suspensions.
//!
//! Tokens and sign-ins are both credentials. This module issues and revokes them, and
//! [`Caller`](crate::Caller) checks them on each call. The methods that end in `_as_operator` are
//! for someone who has opened the database directly, and check no role.

mod forms;
mod identities;
mod passwords;
mod sign_in;
mod suspension;
mod tokens;

use dueline_domain::{Id, Key, Refusal, office::User};
use dueline_store::{
    Access,
    access::accounts::{self, Account},
};
pub use forms::{accept_form, carry_out_once, form_was_sent};
pub(crate) use identities::require_unique_identities;
pub(crate) use passwords::store_password;
pub use passwords::{NewPassword, one_time_password};
pub use sign_in::sign_out;
pub use suspension::{Suspension, is_suspended};
pub(crate) use tokens::store_token;
pub use tokens::{IssuedToken, NewToken, create_token, revoke_token, tokens, tokens_of};

use crate::{Context, Engine, Result, runtime::engine::Work};

impl Engine {
    /// Runs `work` as the operator, who has every right, in a user's organisation.
    async fn as_operator_of<T: Send + 'static>(&self, user: &Key, work: impl Work<T>) -> Result<T> {
        let org = self.organisation_of(user).await?;
        self.as_system(Access::Write, org, work).await
    }

    fn require_passwords(&self) -> Result<(), Refusal> {
        if self.node.config.allows_passwords {
            return Ok(());
        }
        let message = "passwords are turned off; people sign in with their organisation's account";
        Err(Refusal::forbidden("passwords-off", message))
    }

    async fn organisation_of(&self, user: &Key) -> Result<Id> {
        let account = self.account_of(user).await?;
        Ok(account.ok_or_else(|| user_not_found(user))?.org)
    }

    async fn account_of(&self, user: &Key) -> Result<Option<Account>> {
        let user = user.clone();
        self.database
            .run(Access::Read, move |tx| accounts::get(tx, &user))
            .await
    }
}

impl<'a> Context<'a> {
    /// Returns whether the operator lets people sign in with a password.
    pub fn allows_passwords(&self) -> bool {
        self.node.config.allows_passwords
    }

    /// Returns whether a second admin must sign before the caller gets a password or a token of
    /// this user. Under four eyes that holds for any user but the caller. The operator needs no
    /// signature.
    fn access_needs_second_admin(&self, user: &Key) -> bool {
        let is_someone_else = match &self.actor.user {
            Some(caller) => caller != user,
            None => false,
        };
        self.office.is_governed() && is_someone_else
    }

    /// Returns the user with this key, or refuses the call if there is none.
    pub(crate) fn user_called(&self, key: &Key) -> Result<&'a User, Refusal> {
        self.office
            .users
            .get(key)
            .ok_or_else(|| user_not_found(key))
    }
}

fn user_not_found(key: &Key) -> Refusal {
    Refusal::not_found(format!("user \"{key}\""))
}

/// Returns a new secret for a token or a sign-in, with 256 random bits.
fn new_secret() -> String {
    format!("dl_{}", hex::encode(rand::random::<[u8; 32]>()))
}
