//! Ends all of a person's access at once.
//!
//! A suspension disables the user without waiting for a second admin, and is stored beside the
//! settings. Whatever enables the user again lifts it, and under four eyes [`Revision`] makes that
//! wait for a signature.

use dueline_domain::{
    Id, Key, Refusal,
    office::{Address, Collection, Role, User},
    worklist::HistoryEvent,
};
use dueline_store::{
    Access,
    access::{credentials, suspensions},
    release::proposals,
    worklist::items::{self, Lock},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{Caller, Context, Engine, Result, office::Revision, release};

const NO_SECOND_ADMIN: &str = "No second admin is left, so changes under four eyes can't be \
     signed. The operator can add one with `dueline user enable USER --admin`.";

/// What a suspension did, and what it leaves for an admin to do.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Suspension {
    pub user: Key,
    /// The pending changes that would have let the user in again.
    pub cancelled_releases: Vec<Id>,
    /// The jobs in the caller's entities that run as the user. They fail until they have another
    /// owner.
    pub jobs: Vec<Key>,
    /// A warning, if no second admin is left to sign changes under four eyes.
    pub warning: Option<String>,
}

impl Engine {
    /// Disables a user and revokes their tokens and sign-ins. One admin can do this, even under
    /// four eyes.
    pub async fn suspend_user(&self, caller: &Caller, user: &Key) -> Result<Suspension> {
        let org = self.organisation_to_lock(caller, &[Role::Admin]).await?;

        let user = user.clone();
        self.as_caller(Access::WriteAloneIn(org), caller, move |cx| {
            suspend(cx, &user)
        })
        .await
    }

    /// Enables a user without a second admin, and makes them an admin if asked. This is the way
    /// back for an organisation under four eyes that a suspension has left with one admin.
    pub async fn enable_user_as_operator(&self, user: &Key, as_admin: bool) -> Result<()> {
        let key = user.clone();
        let enable = move |cx: &mut Context| {
            let mut record = cx.user_called(&key)?.clone();
            record.enabled = true;
            if as_admin {
                record.roles.insert(Role::Admin);
            }
            let address = Address::keyed(Collection::Users, key.clone());
            Revision::of_record(cx, &address, Some(&json!(record)))?.store(cx, None)
        };
        let org = self.organisation_of(user).await?;
        self.as_system(Access::WriteAloneIn(org), org, enable).await
    }
}

/// Returns whether a user is suspended. Only admins and auditors may ask.
pub fn is_suspended(cx: &mut Context, user: &Key) -> Result<bool> {
    cx.require(&[Role::Admin, Role::Auditor])?;
    Ok(suspensions::all(&mut cx.tx, cx.org)?.contains(user))
}

/// Refuses a new token or password for a suspended user.
pub(super) fn refuse_if_suspended(cx: &mut Context, user: &Key) -> Result<()> {
    if suspensions::all(&mut cx.tx, cx.org)?.contains(user) {
        let name = cx.office.name_of(Collection::Users, user);
        let message = format!("{name} is suspended; enable them first");
        return Err(Refusal::conflict("suspended", message).into());
    }
    Ok(())
}

fn suspend(cx: &mut Context, user: &Key) -> Result<Suspension> {
    cx.require(&[Role::Admin])?;
    super::accept_form(cx)?;
    let record = cx.user_called(user)?;
    if user == cx.key {
        let message = "you can't suspend yourself; ask another admin";
        return Err(Refusal::conflict("own-account", message).into());
    }

    let cancelled_releases = cancel_proposals(cx, user)?;
    // A user who was only disabled may have been given a token since.
    credentials::revoke_all(&mut cx.tx, user, None, None, cx.now)?;
    let is_new = suspensions::add(&mut cx.tx, cx.org, user)?;
    if is_new {
        cx.record(&HistoryEvent::UserSuspended { user: user.clone() })?;
    }

    // The usual checks of the settings are left out, because nothing may block this change.
    let disabled = User {
        enabled: false,
        ..record.clone()
    };
    let address = Address::keyed(Collection::Users, user.clone());
    let revision = Revision::unchecked_of_record(cx, &address, Some(&json!(disabled)))?;
    revision.store(cx, None)?;

    let lacks_second_admin = revision.office.lacks_second_admin();
    let warning = lacks_second_admin.then(|| NO_SECOND_ADMIN.to_owned());
    Ok(Suspension {
        user: user.clone(),
        cancelled_releases,
        jobs: jobs_owned_by(cx, user),
        warning,
    })
}

/// Cancels the pending changes that would let the user in, as themselves or with a secret that
/// they have seen. Returns the ids of their releases.
fn cancel_proposals(cx: &mut Context, user: &Key) -> Result<Vec<Id>> {
    let name = cx.office.name_of(Collection::Users, user);
    let reason = format!("{name} was suspended.");

    let mut cancelled = Vec::new();
    for (id, proposal) in proposals::all(&mut cx.tx, cx.org)? {
        let pending = cx.release(id)?;
        let knows_secret = pending.maker == *user && proposal.has_secret();
        if !knows_secret && !proposal.admits(user) {
            continue;
        }
        for item in items::live(&mut cx.tx, cx.org, pending.item, Lock::Wait)? {
            let item = cx.change(item, |item, cx| {
                item.cancel(Some(cx.key), Some(&reason), cx.now)
            })?;
            release::cancel(cx, &item, Some(&reason))?;
        }
        cancelled.push(id);
    }
    cancelled.sort();
    Ok(cancelled)
}

/// Returns the keys of the user's jobs in the caller's entities.
fn jobs_owned_by(cx: &Context, user: &Key) -> Vec<Key> {
    let mut owned = Vec::new();
    for (key, job) in &cx.office.jobs {
        if job.owner.as_ref() == Some(user) && cx.entities.contains(job.entity(cx.office)) {
            owned.push(key.clone());
        }
    }
    owned
}
