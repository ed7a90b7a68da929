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
    /// Signs, returns or rejects, claiming the item if it is open. This is the only way to a signature.
    pub async fn decide(&self, caller: &Caller, id: Id, verdict: Verdict) -> Result<ItemView> {
        self.decide_on_version(caller, id, None, verdict).await
    }

    /// As [`Self::decide`], unless the item has changed since the version that the signer saw.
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
        if changes_settings {
            Ok(self.revise(caller, work).await?.0)
        } else {
            self.write(caller, work).await
        }
    }
}

fn decide(cx: &mut Context, id: Id, verdict: &Verdict) -> Result<ItemView> {
    let (item, covered) = (lock_for_clerk(cx, id)?, cx.covered()?);
    if !cx.may_sign {
        return Err(Refusal::forbidden(
            "not-granted",
            "this token was not granted signing on behalf of others",
        )
        .into());
    }
    let item = cx.change(item, |item, cx| {
        item.admits_signer(cx.key, cx.actor.via.as_ref(), cx.office)?;
        verdict.check()?;
        item.claim(cx.key, &covered, cx.credential, cx.office, cx.now)
    })?;
    let mut release = cx.release(item.release.expect("a slot belongs to a release"))?;
    let signature = Signature {
        by: cx.key.clone(),
        via: cx.actor.via.clone(),
        at: cx.now,
        item: id,
    };
    let item = cx.change(item, |item, cx| {
        item.decide(&mut release, verdict, signature, cx.office)
    })?;
    release.title.clone_from(&item.details.title);
    let data = data::get(&mut cx.tx, id)?;
    advance(cx, &mut release, &item.details, data.as_ref(), None)?;
    cx.view(item)
}

/// Whether the caller had better leave a signature to a colleague, because a later one can't do without them.
pub fn is_needed_later(cx: &mut Context, id: Id) -> Result<bool> {
    let item = cx.item(id, Lock::None)?;
    Ok(cx.edit(item).item.needs_later(cx.user, cx.office))
}
