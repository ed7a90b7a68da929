//! Applies a signer's verdict: sign, return or reject. This is the only way to a signature.

use dueline_domain::{
    Id, Refusal,
    release::{Signature, Verdict},
};
use dueline_store::worklist::{data, items::Lock};

use super::advance::advance;
use crate::{
    Caller, Context, Engine, Result,
    worklist::{ItemView, expect_version, lock_for_clerk},
};

impl Engine {
    /// Signs, returns or rejects the work that an item asks a signature for. The caller need not
    /// have claimed the item first.
    pub async fn decide(&self, caller: &Caller, id: Id, verdict: Verdict) -> Result<ItemView> {
        self.decide_on_version(caller, id, None, verdict).await
    }

    /// Does what [`Self::decide`] does, unless the item has changed since the version that the
    /// signer saw.
    pub async fn decide_on_version(
        &self,
        caller: &Caller,
        id: Id,
        seen: Option<i64>,
        verdict: Verdict,
    ) -> Result<ItemView> {
        let changes_settings = self
            .read(caller, move |cx| Ok(cx.item(id, Lock::None)?.for_admins))
            .await?;
        let work = move |cx: &mut Context| {
            expect_version(cx, id, seen)?;
            decide(cx, id, &verdict)
        };

        // A signature that changes the settings needs the kind of transaction that runs alone.
        if changes_settings {
            let (item, _) = self.revise(caller, work).await?;
            Ok(item)
        } else {
            self.write(caller, work).await
        }
    }
}

fn decide(cx: &mut Context, id: Id, verdict: &Verdict) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let covered = cx.covered()?;
    if !cx.may_sign {
        let message = "this token was not granted signing on behalf of others";
        return Err(Refusal::forbidden("not-granted", message).into());
    }

    // Claim the item. This changes nothing if the signer holds it already.
    let item = cx.change(item, |item, cx| {
        item.admits_signer(cx.key, cx.actor.via.as_ref(), cx.office)?;
        verdict.check()?;
        item.claim(cx.key, &covered, cx.credential, cx.office, cx.now)
    })?;

    let release_id = item.release.expect("a slot belongs to a release");
    let mut release = cx.release(release_id)?;
    let signature = Signature {
        by: cx.key.clone(),
        via: cx.actor.via.clone(),
        at: cx.now,
        item: id,
    };
    let item = cx.change(item, |item, cx| {
        item.decide(&mut release, verdict, signature, cx.office)
    })?;

    // The host may have changed the item's title while it waited.
    release.title.clone_from(&item.details.title);
    let data = data::get(&mut cx.tx, id)?;
    let details = item.details_to_pass_on();
    advance(cx, &mut release, &details, data.as_ref(), None)?;
    cx.view(item)
}
