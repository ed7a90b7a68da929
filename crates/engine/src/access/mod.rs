//! Passwords, sign-ins, tokens and suspensions.

mod forms;
mod passwords;
mod sign_in;
mod suspension;
mod tokens;

use dueline_domain::{Id, Key, Refusal, office::User};
use dueline_store::{Access, access::accounts};
pub use forms::{accept_form, form_was_sent};
pub(crate) use passwords::store_password;
pub use passwords::{NewPassword, one_time_password};
pub use sign_in::sign_out;
pub use suspension::{Suspension, is_suspended};
pub(crate) use tokens::store_token;
pub use tokens::{IssuedToken, NewToken, create_token, revoke_token, tokens, tokens_of};

use crate::{Context, Engine, Result, runtime::engine::Work};

impl Engine {
    /// Works as the operator in a user's organisation.
    async fn as_operator_of<T: Send + 'static>(&self, user: &Key, work: impl Work<T>) -> Result<T> {
        let org = self.organisation_of(user).await?;
        self.as_system(Access::Write, org, work).await
    }

    async fn organisation_of(&self, user: &Key) -> Result<Id> {
        let key = user.clone();
        let account = self
            .database
            .run(Access::Read, move |tx| accounts::get(tx, &key))
            .await?;
        Ok(account.ok_or_else(|| no_user(user))?.org)
    }
}

impl<'a> Context<'a> {
    /// Whether it takes a second admin to let the caller act as this user. The operator needs none.
    fn is_governed_access_to(&self, user: &Key) -> bool {
        self.office.is_governed()
            && self
                .actor
                .user
                .as_ref()
                .is_some_and(|caller| caller != user)
    }

    pub(crate) fn user_called(&self, key: &Key) -> Result<&'a User, Refusal> {
        self.office.users.get(key).ok_or_else(|| no_user(key))
    }
}

fn no_user(key: &Key) -> Refusal {
    Refusal::not_found(format!("user \"{key}\""))
}
