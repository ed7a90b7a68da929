//! Changes to Dueline itself that wait for a second admin.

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

use super::begin::{register, start};
use crate::{Context, Error, Result, access, office::Revision};

/// What became of a change that may be under four eyes.
#[derive(Debug, Clone)]
pub enum Submitted<T> {
    Done(T),
    Proposed(Box<Proposed>),
}

/// A change that waits for a second admin's signature.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Proposed {
    pub release: Release,
    /// The secret of a token, which works once that is signed. It can't be shown again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl<T> Submitted<T> {
    pub(crate) fn waiting(release: Release, token: Option<String>) -> Self {
        Self::Proposed(Box::new(Proposed { release, token }))
    }
}

/// A password or token that was returned to the caller is corrected by asking for it again.
pub(crate) fn propose(cx: &mut Context, proposal: &Proposal) -> Result<Release> {
    for (id, _) in proposals::all(&mut cx.tx, cx.org)?
        .into_iter()
        .filter(|(_, earlier)| earlier.grants_the_same(proposal))
    {
        let earlier = cx.release(id)?;
        if earlier.is_returned_to(cx.key) {
            return propose_again(cx, earlier, proposal);
        }
    }
    let details = Details::new(kinds::CHANGE_RELEASE, proposal.title(), cx.now);
    let mut release = Release {
        of_settings: true,
        ..Release::new(entity(cx)?, &details, cx.key.clone(), cx.now)
    };
    register(cx, &mut release)?;
    submit(cx, release, &details, proposal)
}

/// Replaces what a returned release proposed, which completes its correction.
pub(crate) fn propose_again(
    cx: &mut Context,
    mut release: Release,
    proposal: &Proposal,
) -> Result<Release> {
    let correction = items::live(&mut cx.tx, cx.org, release.item, Lock::Wait)?.pop();
    let correction =
        correction.ok_or_else(|| Error::Damaged(format!("release {} has no item", release.id)))?;
    let correction = cx.change(correction, |item, cx| item.supersede(cx.key, cx.now))?;
    let details = Details {
        title: proposal.title(),
        ..correction.details
    };
    release.correct(&details, cx.key);
    submit(cx, release, &details, proposal)
}

fn submit(
    cx: &mut Context,
    mut release: Release,
    details: &Details,
    proposal: &Proposal,
) -> Result<Release> {
    proposals::put(&mut cx.tx, cx.org, release.id, proposal)?;
    start(
        cx,
        &mut release,
        details,
        Some(&Data::of(&proposal.shown())),
        None,
    )
    .map(|()| release)
}

/// The organisation's own entity, unless another is better known to the maker and a second admin.
fn entity(cx: &mut Context) -> Result<Key> {
    let (office, own) = (cx.office, cx.organisation_entity()?);
    let others = || {
        office
            .admins()
            .filter(|admin| *admin != cx.key)
            .flat_map(|admin| &office.users[admin].entities)
    };
    let merit = |entity: &&Key| (cx.user.entities.contains(entity), **entity == own);
    Ok(others().max_by_key(merit).unwrap_or(&own).clone())
}

/// What a release would change in the settings.
pub(crate) fn proposed(cx: &mut Context, release: Id) -> Result<Vec<Difference>> {
    let proposal = proposals::all(&mut cx.tx, cx.org)?
        .into_iter()
        .find(|(id, _)| *id == release);
    Ok(proposal
        .map(|(_, proposal)| proposal.changes().to_vec())
        .unwrap_or_default())
}

/// The records that unfinished releases would change, each with its release.
pub(crate) fn locks(cx: &mut Context) -> Result<BTreeMap<Address, Id>> {
    let proposals = proposals::all(&mut cx.tx, cx.org)?;
    let locks = proposals.iter().flat_map(|(id, proposal)| {
        proposal
            .changes()
            .iter()
            .map(|change| (change.address.clone(), *id))
    });
    Ok(locks.collect())
}

/// Carries out what a release proposed, if it was signed. It is checked again, against the settings as they are now.
pub(super) fn settle(cx: &mut Context, release: &Release) -> Result<()> {
    match proposals::take(&mut cx.tx, release.id)?
        .filter(|_| release.state == ReleaseState::Released)
    {
        None => Ok(()),
        Some(Proposal::Settings { changes }) => {
            let mut wanted = cx.office.to_records();
            changes.iter().for_each(|change| change.apply(&mut wanted));
            Revision::to(cx, &wanted)?.store(cx, Some(release))
        }
        Some(Proposal::Password {
            user,
            hash,
            one_time,
        }) => access::store_password(cx, &user, &hash, one_time, Some(release)),
        Some(Proposal::Token { token, hash }) => {
            access::store_token(cx, token, &hash, Some(release)).map(drop)
        }
    }
}
