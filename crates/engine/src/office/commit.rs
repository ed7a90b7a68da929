//! Stores a checked [`Revision`] of the settings, or proposes it to a second admin, and brings all
//! that depends on the settings up to date.
//!
//! This must happen in a transaction with [`Access::WriteAloneIn`], which [`Engine::revise`]
//! provides.

use dueline_domain::{
    Id, Key,
    office::{Collection, Difference, Effect, SweepScope},
    release::{Proposal, Release},
    worklist::{Approval, FieldChanges, HistoryEvent},
};
use dueline_store::{
    Access,
    access::{accounts, credentials, suspensions},
    balancing::stuck,
    learning::work_times,
    notifications,
    office::{
        absences,
        organisations::{self, Tenant},
        settings,
    },
    worklist::items,
};

use super::revision::{Revision, is_enabled};
use crate::{Caller, Context, Engine, Permission, Result, Work, release};

impl Revision {
    /// Stores the revision and returns `None`. If it needs a second admin, it is proposed instead,
    /// and the release in which it waits is returned.
    ///
    /// `whole_file` matters when the caller corrects a proposal that was returned to them. A whole
    /// office file replaces all that was proposed, and anything else only the records it changes.
    pub fn submit(&self, cx: &mut Context, whole_file: bool) -> Result<Option<Release>> {
        if let Some(returned) = self.check_locks(cx)? {
            let release = self.propose_as_correction(cx, returned, whole_file)?;
            return Ok(Some(release));
        }

        if self.needs_second_admin(cx) {
            let changes = self.differences.clone();
            let release = release::propose(cx, &Proposal::Settings { changes })?;
            return Ok(Some(release));
        }

        self.store(cx, None)?;
        Ok(None)
    }

    fn propose_as_correction(
        &self,
        cx: &mut Context,
        returned: Release,
        whole_file: bool,
    ) -> Result<Release> {
        let mut changes = self.differences.clone();
        for earlier in release::proposed(cx, returned.id)? {
            let is_replaced = whole_file
                || self
                    .differences
                    .iter()
                    .any(|own| own.address == earlier.address);
            if !is_replaced {
                changes.push(earlier);
            }
        }
        release::propose_again(cx, returned, &Proposal::Settings { changes })
    }

    /// Stores the revision without asking for a second admin. If it comes from a release that has
    /// just been `signed`, the caller is the signer and the release's maker is its author.
    pub fn store(&self, cx: &mut Context, signed: Option<&Release>) -> Result<()> {
        if self.differences.is_empty() {
            return Ok(());
        }

        for difference in &self.differences {
            self.store_record(cx, difference, signed)?;
            if let Some(user) = difference.address.key_in(Collection::Users) {
                self.update_account(cx, user, difference.effect)?;
            }
            if let Some(action) = difference.address.key_in(Collection::Actions)
                && difference.effect == Effect::Removed
            {
                work_times::forget(&mut cx.tx, cx.org, action)?;
            }
        }
        for user in &self.reinstated {
            suspensions::remove(&mut cx.tx, cx.org, user)?;
            cx.record(&HistoryEvent::SuspensionLifted {
                user: user.clone(),
                approval: signed.map(Approval::of),
            })?;
        }

        crate::job::revise(cx, &self.office, &self.differences)?;
        crate::queue::revise(cx, &self.office, &self.differences)?;
        crate::feed::revise(cx, &self.office)?;
        crate::mail::revise(cx, &self.office, &self.differences)?;

        let addresses = self
            .differences
            .iter()
            .map(|difference| &difference.address);
        let customers = addresses.filter_map(|address| address.key_in(Collection::Customers));
        if let Some(scope) = self.office.sweep_scope(cx.office, customers)
            && needs_sweep(cx, &scope)?
        {
            organisations::start_sweep(&mut cx.tx, cx.org, scope)?;
            cx.started_sweep = true;
        }
        cx.wakes_balancer = true;

        // A new stamp makes every node load the settings again.
        let tenant = Tenant {
            id: cx.org,
            stamp: rand::random(),
        };
        match self.differences.as_slice() {
            [only] => organisations::restamp_for_record(&mut cx.tx, tenant, &only.address),
            _ => organisations::restamp(&mut cx.tx, tenant),
        }
    }

    /// Writes the next version of one record, and its entry in the history.
    fn store_record(
        &self,
        cx: &mut Context,
        difference: &Difference,
        signed: Option<&Release>,
    ) -> Result<()> {
        let Difference {
            address,
            effect,
            before,
            after,
        } = difference;

        let caller = cx.actor.user.as_ref();
        let author_and_signer = match signed {
            Some(release) => [Some(&release.maker), caller],
            None => [caller, None],
        };
        let version = settings::write(
            &mut cx.tx,
            cx.org,
            address,
            after.as_ref(),
            author_and_signer,
            cx.now,
        )?;

        let event = HistoryEvent::SettingChanged {
            setting: address.to_string(),
            version,
            effect: *effect,
            approval: signed.map(Approval::of),
            fields: FieldChanges::between(before, after),
        };

        // A removed record has its entity only in the earlier office.
        let entity_before = cx.office.entity_at(address);
        let entity_after = self.office.entity_at(address);
        match entity_after.or(entity_before) {
            Some(entity) => cx.record_in(entity, None, &event),
            None => cx.record(&event),
        }
    }

    /// Brings a user's account, and all else that is theirs, in line with a change of their record.
    fn update_account(&self, cx: &mut Context, user: &Key, effect: Effect) -> Result<()> {
        match effect {
            Effect::Added => accounts::add(&mut cx.tx, cx.org, user)?,
            Effect::Changed => {
                if is_enabled(cx.office, user) && !is_enabled(&self.office, user) {
                    credentials::revoke_all(&mut cx.tx, user, None, None, cx.now)?;
                }

                let (before, after) = (&cx.office.users[user], &self.office.users[user]);
                if after.may_have_lost_ordinary_work(before) {
                    stuck::review_unlisted(&mut cx.tx, user, cx.now)?;
                }
                if after.release != before.release {
                    stuck::review_signatures(&mut cx.tx, cx.org, user, cx.now)?;
                }
            }
            Effect::Removed => {
                credentials::revoke_all(&mut cx.tx, user, None, None, cx.now)?;
                absences::forget_user(&mut cx.tx, cx.org, user)?;
                notifications::forget_user(&mut cx.tx, user)?;
                accounts::remove(&mut cx.tx, user)?;
            }
        }
        Ok(())
    }
}

impl Engine {
    /// Runs `work`, which changes the settings, as an admin and as the organisation's only writer. Then
    /// it sweeps the items that the change reaches, which recomputes them. If the sweep is cut short,
    /// the balancer finishes it. A change that reaches no item waits for no sweep.
    ///
    /// Returns the value of `work`, and the number of items whose deadline has moved.
    pub(crate) async fn revise<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl Work<T>,
    ) -> Result<(T, i64)> {
        let roles = Permission::ChangeSettings.roles();
        let org = self.organisation_to_lock(caller, roles).await?;
        // This keeps the balancer from doing the sweep first, and so from taking away its counts.
        let early_guard = self.node.sweeps.try_lock(org);

        let checked_work = move |cx: &mut Context| {
            // The caller may have lost the role while waiting.
            cx.require(roles)?;
            crate::access::accept_form(cx)?;
            let value = work(cx)?;
            Ok((value, cx.started_sweep))
        };
        let (value, started_sweep) = self
            .as_caller(Access::WriteAloneIn(org), caller, checked_work)
            .await?;
        if !started_sweep {
            return Ok((value, 0));
        }

        let guard = match early_guard {
            Some(guard) => guard,
            None => self.node.sweeps.lock(org).await,
        };
        let counts = self.sweep_under(guard, org).await?;
        Ok((value, counts.total().deadlines_recomputed))
    }
}

/// Returns false for a customer who has no items, so that their change neither waits for a sweep
/// that is under way nor starts it again.
fn needs_sweep(cx: &mut Context, scope: &SweepScope) -> Result<bool> {
    if !matches!(scope, SweepScope::OfCustomer(_)) {
        return Ok(true);
    }
    let first = items::next_to_sweep(&mut cx.tx, cx.org, scope, Id::BEFORE_FIRST, 1)?;
    Ok(!first.is_empty())
}
