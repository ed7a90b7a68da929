//! Changes to Dueline itself that wait for a second admin.
//!
//! An organisation can put its settings, passwords, tokens and erasures under the four-eyes principle. An
//! admin's change is then stored as a [`Proposal`], with a release of its own, and is carried out
//! in the transaction in which another admin signs that.

use std::collections::BTreeMap;

use dueline_domain::{
    Id, Key,
    office::{Address, Difference},
    release::{Proposal, Release, ReleaseState},
    worklist::{Data, Details, kinds},
};
use dueline_store::{
    release::proposals,
    worklist::items::{self, Lock},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::begin::{insert, start};
use crate::{Context, Error, Result, access, erasure, office::Revision};

/// The outcome of a change that may need a second admin.
#[derive(Debug, Clone)]
pub enum Submitted<T> {
    /// It needed none, and has been carried out.
    Done(T),
    /// It waits for their signature.
    Proposed(Box<Proposed>),
}

/// A change that waits for a second admin's signature.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Proposed {
    pub release: Release,
    /// The secret of a new token, which works once the release is signed. It can't be shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl<T> Submitted<T> {
    pub(crate) fn waiting(release: Release, token: Option<String>) -> Self {
        Self::Proposed(Box::new(Proposed { release, token }))
    }
}

/// Stores a proposal, and starts its release.
///
/// If the caller asked for the same user's password or token before, and that was returned to them,
/// the new proposal corrects the returned one instead.
pub(crate) fn propose(cx: &mut Context, proposal: &Proposal) -> Result<Release> {
    for (id, earlier) in proposals::all(&mut cx.tx, cx.org)? {
        if !earlier.grants_the_same(proposal) {
            continue;
        }
        let release = cx.release(id)?;
        if release.is_returned_to(cx.key) {
            return propose_again(cx, release, proposal);
        }
    }

    let details = Details::new(kinds::CHANGE_RELEASE, proposal.title(), cx.now);
    let entity = choose_entity(cx)?;
    let mut release = Release::new(entity, &details, cx.key.clone(), cx.now);
    release.of_settings = true;
    insert(cx, &mut release)?;
    submit(cx, release, &details, proposal)
}

/// Replaces what a returned release proposed, which completes its correction.
pub(crate) fn propose_again(
    cx: &mut Context,
    mut release: Release,
    proposal: &Proposal,
) -> Result<Release> {
    let Some(correction) = items::live(&mut cx.tx, cx.org, release.item, Lock::Wait)?.pop() else {
        return Err(Error::Damaged(format!(
            "release {} has no item",
            release.id
        )));
    };
    let correction = cx.change(correction, |item, cx| item.supersede(cx.key, cx.now))?;

    let details = Details {
        title: proposal.title(),
        ..correction.details
    };
    release.correct(&details, cx.key);
    submit(cx, release, &details, proposal)
}

/// Stores what a release proposes, and asks for the signature.
fn submit(
    cx: &mut Context,
    mut release: Release,
    details: &Details,
    proposal: &Proposal,
) -> Result<Release> {
    proposals::put(&mut cx.tx, cx.org, release.id, proposal)?;
    let data = Data::of(&proposal.shown());
    start(cx, &mut release, details, Some(&data), None)?;
    Ok(release)
}

/// Chooses the entity of a proposal's items, which decides who can see them.
///
/// It must be one that another admin works for. Among those, one that the caller works for too is
/// best, and after that the organisation's own. Without another admin it is the organisation's own.
fn choose_entity(cx: &mut Context) -> Result<Key> {
    let own_entity = cx.organisation_entity()?;
    let other_admins = cx.office.admins().filter(|admin| *admin != cx.key);
    let candidates = other_admins.flat_map(|admin| &cx.office.users[admin].entities);

    let best = candidates.max_by_key(|&entity| {
        let is_callers = cx.user.entities.contains(entity);
        let is_organisations = *entity == own_entity;
        (is_callers, is_organisations)
    });
    Ok(best.cloned().unwrap_or(own_entity))
}

/// Returns what a release would change in the settings.
pub(crate) fn proposed(cx: &mut Context, release: Id) -> Result<Vec<Difference>> {
    for (id, proposal) in proposals::all(&mut cx.tx, cx.org)? {
        if id == release {
            return Ok(proposal.changes().to_vec());
        }
    }
    Ok(Vec::new())
}

/// Returns the records of the settings that unfinished releases would change, each with the id of
/// its release. Nothing else may change those records meanwhile.
pub(crate) fn locks(cx: &mut Context) -> Result<BTreeMap<Address, Id>> {
    let mut locks = BTreeMap::new();
    for (release, proposal) in proposals::all(&mut cx.tx, cx.org)? {
        for change in proposal.changes() {
            locks.insert(change.address.clone(), release);
        }
    }
    Ok(locks)
}

/// Removes a finished release's proposal, and carries it out if the release was signed. It is
/// checked again, against the settings as they are now.
pub(super) fn apply_or_discard(cx: &mut Context, release: &Release) -> Result<()> {
    let Some(proposal) = proposals::take(&mut cx.tx, release.id)? else {
        return Ok(());
    };
    if release.state != ReleaseState::Released {
        return Ok(());
    }

    match proposal {
        Proposal::Settings { changes } => {
            let mut wanted = cx.office.to_records();
            for change in &changes {
                change.apply(&mut wanted);
            }
            let revision = Revision::to(cx, &wanted)?;
            revision.store(cx, Some(release))?;
        }
        Proposal::Password {
            user,
            hash,
            one_time,
        } => {
            access::store_password(cx, &user, &hash, one_time, Some(release))?;
        }
        Proposal::Token { token, hash } => {
            access::store_token(cx, token, &hash, Some(release))?;
        }
        Proposal::Erasure { request, cases } => {
            erasure::carry_out(cx, &request, &cases, Some(release))?;
        }
    }
    Ok(())
}
