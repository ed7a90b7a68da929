//! A change of the settings: checked as a whole, and then stored record by record.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    office::{Address, Collection, Difference, Effect, Office, Records, Role, Settings},
    release::{Proposal, Release},
    worklist::{Change, Event},
};
use dueline_store::{
    Access,
    access::{accounts, credentials, suspensions},
    office::{
        absences,
        organisations::{self, Tenant},
        settings,
    },
    worklist::items,
};

use crate::{Caller, Context, Engine, Result, release, runtime::engine::Work};

pub(crate) struct Revision {
    pub office: Office,
    pub differences: Vec<Difference>,
    /// The suspended users whom it enables.
    reinstated: Vec<Key>,
}

impl Revision {
    /// From the settings as they are to `wanted`. Refuses what would leave the office unsound, or work stranded.
    pub fn to(cx: &mut Context, wanted: &Records) -> Result<Self> {
        let mut settings = Settings::from_records(wanted)?;
        settings.stamp_jobs(Some(cx.office), Some(cx.entity));
        let office = Office::new(settings);
        office.check()?;
        let mut revision = Self::between(&cx.office.to_records(), office);
        revision.reinstated = suspensions::all(&mut cx.tx, cx.org)?;
        revision
            .reinstated
            .retain(|user| is_enabled(&revision.office, user));

        let mut problems = Problems::default();
        if revision.office.organisation.key != cx.office.organisation.key {
            problems.add(
                "organisation.key",
                format!("must stay \"{}\"", cx.office.organisation.key),
            );
        }
        if revision.office.admins().next().is_none() {
            problems.add("users", "an organisation needs at least one enabled admin");
        }
        for address in revision.differences.iter().map(|change| &change.address) {
            if let Some((field, step)) = revision.office.step_at(address) {
                problems.include(
                    &format!("{address}.{field}"),
                    step.work(&revision.office)
                        .and_then(|work| cx.node.config.allows(&work)),
                );
            }
        }
        problems.finish()?;
        revision.check_against_store(cx)?;
        Ok(revision)
    }

    pub fn between(before: &Records, office: Office) -> Self {
        Self {
            differences: Difference::between(before, &office.to_records()),
            office,
            reinstated: Vec::new(),
        }
    }

    pub fn check_against_store(&self, cx: &mut Context) -> Result<()> {
        if self.office.lacks_second_admin() && !second_admin_was_suspended(cx)? {
            let refusal = Refusal::invalid(
                "organisation.four_eyes",
                "four eyes need two enabled admins, and there would be one",
            );
            return Err(refusal.in_conflict("one-admin").into());
        }
        for Difference {
            address, effect, ..
        } in &self.differences
        {
            match (effect, address.collection, &address.key) {
                (Effect::Added, Collection::Users, Some(key))
                    if accounts::get(&mut cx.tx, key)?.is_some() =>
                {
                    return Err(in_the_way(
                        address,
                        "key-taken",
                        "another organisation has a user with this key",
                    )
                    .into());
                }
                // A built-in kind outlives its record.
                (Effect::Removed, Collection::Kinds, Some(key)) if self.office.knows_kind(key) => {}
                (Effect::Removed, ..)
                    if items::one_that_needs(&mut cx.tx, cx.org, address)?.is_some() =>
                {
                    return Err(in_the_way(
                        address,
                        "in-use",
                        "can't be removed while unfinished items need it",
                    )
                    .into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn is_governed(&self, cx: &Context) -> bool {
        let lifts_suspension = !self.reinstated.is_empty();
        cx.office.governs(&self.office, &self.differences)
            || (lifts_suspension && cx.office.is_governed())
    }

    /// Refuses a change of what belongs, or would belong, to an entity that isn't the caller's.
    pub fn check_reach(&self, cx: &Context) -> Result<(), Refusal> {
        for Difference { address, .. } in &self.differences {
            if !cx.sees(address) {
                return Err(in_the_way(
                    address,
                    "key-taken",
                    "this key is taken in another entity",
                ));
            }
            if let Some(entity) = self
                .office
                .entity_at(address)
                .filter(|entity| !cx.entities.contains(entity))
            {
                return Err(Refusal::invalid(
                    format!("{address}.entity"),
                    format!("unknown entity \"{entity}\" for {}", cx.key),
                ));
            }
        }
        Ok(())
    }

    /// Refuses a change of a locked record. But where that was returned to the caller, this is its correction, and the
    /// release is answered.
    pub fn check_locks(&self, cx: &mut Context) -> Result<Option<Release>> {
        let (locks, mut corrected) = (release::locks(cx)?, None::<Release>);
        for (address, id) in self
            .differences
            .iter()
            .filter_map(|change| locks.get_key_value(&change.address))
        {
            if corrected
                .as_ref()
                .is_some_and(|corrected| corrected.id == *id)
            {
                continue;
            }
            let release = cx.release(*id)?;
            if corrected.is_some() || !release.is_returned_to(cx.key) {
                let cause = format!(
                    "is locked until release {id}, a change by {}, has ended",
                    release.maker
                );
                return Err(in_the_way(address, "locked", &cause).into());
            }
            corrected = Some(release);
        }
        Ok(corrected)
    }

    /// Stores it, or, where it takes a second admin, answers the release that it waits in. As a correction, a `whole`
    /// file replaces all that was proposed, and one record only itself. Must run alone.
    pub fn submit(&self, cx: &mut Context, whole: bool) -> Result<Option<Release>> {
        let mut changes = self.differences.clone();
        match self.check_locks(cx)? {
            Some(returned) => {
                let stays = |earlier: &Difference| {
                    !whole
                        && self
                            .differences
                            .iter()
                            .all(|own| own.address != earlier.address)
                };
                changes.extend(
                    release::proposed(cx, returned.id)?
                        .into_iter()
                        .filter(stays),
                );
                release::propose_again(cx, returned, &Proposal::Settings { changes }).map(Some)
            }
            None if self.is_governed(cx) => {
                release::propose(cx, &Proposal::Settings { changes }).map(Some)
            }
            None => self.store(cx, None).map(|()| None),
        }
    }

    /// Must run alone. With `signed`, the caller is that release's signer.
    pub fn store(&self, cx: &mut Context, signed: Option<&Release>) -> Result<()> {
        if self.differences.is_empty() {
            return Ok(());
        }
        for Difference {
            address,
            effect,
            before,
            after,
        } in &self.differences
        {
            let caller = cx.actor.user.as_ref();
            let hands = signed.map_or([caller, None], |release| [Some(&release.maker), caller]);
            let version =
                settings::write(&mut cx.tx, cx.org, address, after.as_ref(), hands, cx.now)?;
            let change = Change::new(Event::SettingChanged)
                .with("setting", address.to_string())
                .with("version", version);
            let change = change
                .with("effect", effect)
                .under(signed)
                .between(before, after);
            match self
                .office
                .entity_at(address)
                .or(cx.office.entity_at(address))
            {
                Some(entity) => cx.record_in(entity, None, &change)?,
                None => cx.record(&change)?,
            }
            match (effect, address.collection, &address.key) {
                (Effect::Added, Collection::Users, Some(key)) => {
                    accounts::add(&mut cx.tx, cx.org, key)?
                }
                (Effect::Changed, Collection::Users, Some(key))
                    if is_enabled(cx.office, key) && !is_enabled(&self.office, key) =>
                {
                    credentials::revoke_all(&mut cx.tx, key, None, None, cx.now)?;
                }
                (Effect::Removed, Collection::Users, Some(key)) => {
                    credentials::revoke_all(&mut cx.tx, key, None, None, cx.now)?;
                    absences::forget_user(&mut cx.tx, cx.org, key)?;
                    accounts::remove(&mut cx.tx, key)?;
                }
                _ => {}
            }
        }
        for user in &self.reinstated {
            suspensions::remove(&mut cx.tx, cx.org, user)?;
            cx.record(
                &Change::new(Event::SuspensionLifted)
                    .with("user", user)
                    .under(signed),
            )?;
        }
        crate::job::revise(cx, &self.office, &self.differences)?;
        crate::queue::revise(cx, &self.differences)?;
        if self.office.reckons_differently(cx.office) {
            organisations::set_sweep_position(&mut cx.tx, cx.org, Some(Id(0)))?;
        }
        cx.wakes_balancer = true;
        organisations::restamp(
            &mut cx.tx,
            Tenant {
                id: cx.org,
                stamp: rand::random(),
            },
        )
    }
}

fn is_enabled(office: &Office, user: &Key) -> bool {
    office.users.get(user).is_some_and(|user| user.enabled)
}

/// Only a suspension can leave four eyes with one admin. That admin can still make the changes that need no signature.
fn second_admin_was_suspended(cx: &mut Context) -> Result<bool> {
    Ok(cx.office.lacks_second_admin() && !suspensions::all(&mut cx.tx, cx.org)?.is_empty())
}

fn in_the_way(address: &Address, code: &'static str, cause: &str) -> Refusal {
    Refusal::invalid(address.to_string(), cause).in_conflict(code)
}

impl Engine {
    /// Runs an admin's change of the settings, and then brings the items in line with it. Answers what `work` does, and
    /// how many deadlines moved. If this is cut short, the manager finishes it.
    pub(crate) async fn revise<T: Send + 'static>(
        &self,
        caller: &Caller,
        work: impl Work<T>,
    ) -> Result<(T, i64)> {
        let org = self
            .read(caller, |cx| {
                Ok(cx.require(&[Role::Admin]).map(|()| cx.org)?)
            })
            .await?;
        let _organisation_lock = self.lock_organisation(org).await;
        let checked = move |cx: &mut Context| {
            cx.require(&[Role::Admin])?;
            crate::access::accept_form(cx)?;
            work(cx)
        };
        let value = self.as_caller(Access::WriteAlone, caller, checked).await?;
        Ok((value, self.sweep(org).await?.total().deadlines_recomputed))
    }
}
