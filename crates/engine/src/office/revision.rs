//! A revision is one change of the settings, which may touch many records. This module builds and
//! checks it, and [`super::commit`] stores it.
//!
//! Even a change of one record is checked as a whole new office, because records refer to each
//! other.

use dueline_domain::{
    Id, Key, Problems, Refusal,
    office::{Address, Collection, Difference, Effect, Office, Records, Settings, Sla},
    release::Release,
};
use dueline_store::{
    access::{accounts, suspensions},
    worklist::items::{self, Lock},
};
use serde_json::Value;

use crate::{Context, Result, release};

/// A change of the settings that has yet to be stored.
pub(crate) struct Revision {
    /// The office as it will be afterwards. Until then, `cx.office` is the one before. In a revision
    /// of one customer, it lacks [most others](Settings::copy_for_change).
    pub office: Office,
    pub differences: Vec<Difference>,
    /// The suspended users whom the change enables again.
    pub(super) reinstated: Vec<Key>,
}

impl Revision {
    /// Builds the revision that leads from the current settings to `wanted`. Refuses one that would
    /// make the office invalid, or that removes a record which unfinished items need.
    pub fn to(cx: &mut Context, wanted: &Records) -> Result<Self> {
        let mut settings = Settings::from_records(wanted)?;
        settings.fill_job_entities(Some(cx.office), Some(cx.entity));
        let office = Office::new(settings);
        office.check()?;

        Self::between(&cx.office.to_records(), office).checked(cx)
    }

    /// Does what [`Self::to`] does for a change of one record. Without a `body`, that is removed.
    pub fn of_record(cx: &mut Context, address: &Address, body: Option<&Value>) -> Result<Self> {
        let revision = Self::unchecked_of_record(cx, address, body)?;
        revision.office.check()?;
        revision.checked(cx)
    }

    /// Builds the revision of one record, and checks only that the record can be read.
    pub fn unchecked_of_record(
        cx: &Context,
        address: &Address,
        body: Option<&Value>,
    ) -> Result<Self, Refusal> {
        let mut settings = cx.office.copy_for_change(address, body);
        settings.set_record(address, body)?;
        settings.fill_job_entities(Some(cx.office), Some(cx.entity));

        let only_record = |settings: &Settings| {
            let record = settings.record(address);
            Records::from_iter(record.map(|record| (address.clone(), record)))
        };
        Ok(Self {
            differences: Difference::between(&only_record(cx.office), &only_record(&settings)),
            office: Office::new(settings),
            reinstated: Vec::new(),
        })
    }

    fn checked(mut self, cx: &mut Context) -> Result<Self> {
        for user in suspensions::all(&mut cx.tx, cx.org)? {
            if is_enabled(&self.office, &user) {
                self.reinstated.push(user);
            }
        }

        self.check_is_permitted(cx)?;
        self.check_against_store(cx)?;
        Ok(self)
    }

    /// Builds the revision that leads from the records `before` to `office`, and checks nothing.
    pub fn between(before: &Records, office: Office) -> Self {
        let differences = Difference::between(before, &office.to_records());
        Self {
            office,
            differences,
            reinstated: Vec::new(),
        }
    }

    /// Refuses a valid office that this organisation can't change to: one with another key, one
    /// without an admin, or one with a new step or mail server that the server's operator doesn't allow.
    fn check_is_permitted(&self, cx: &Context) -> Result<(), Refusal> {
        let mut problems = Problems::default();

        let current_key = &cx.office.organisation.key;
        if self.office.organisation.key != *current_key {
            problems.add("organisation.key", format!("must stay \"{current_key}\""));
        }
        if !self.office.has_enabled_admin() {
            problems.add("users", "an organisation needs at least one enabled admin");
        }

        for Difference { address, .. } in &self.differences {
            if let Some((field, step)) = self.office.step_at(address) {
                let outcome = cx.node.config.allowed_work(step, &self.office);
                problems.include(&format!("{address}.{field}"), outcome);
            }
            if let Some(key) = address.key_in(Collection::Mailboxes)
                && let Some(imap) = self
                    .office
                    .mailboxes
                    .get(key)
                    .and_then(|it| it.imap.as_ref())
            {
                problems.include(&format!("{address}.imap"), cx.node.config.allows_imap(imap));
            }
        }
        problems.finish()
    }

    /// Makes the checks that need the database.
    pub fn check_against_store(&self, cx: &mut Context) -> Result<()> {
        if self.office.lacks_second_admin() && !second_admin_was_suspended(cx)? {
            let message = "four eyes need two enabled admins, and there would be one";
            let refusal = Refusal::invalid("organisation.four_eyes", message);
            return Err(refusal.in_conflict("one-admin").into());
        }

        for difference in &self.differences {
            let address = &difference.address;
            match difference.effect {
                Effect::Added => require_free_user_key(cx, address)?,
                Effect::Removed => self.require_unused(cx, address)?,
                Effect::Changed => {}
            }
        }
        crate::access::require_unique_identities(cx, &self.office, &self.differences)
    }

    /// Refuses the removal of a record that an unfinished item needs.
    fn require_unused(&self, cx: &mut Context, address: &Address) -> Result<()> {
        // A built-in kind still exists when its record has been removed.
        if let Some(kind) = address.key_in(Collection::Kinds)
            && self.office.knows_kind(kind)
        {
            return Ok(());
        }

        if address.key_in(Collection::Slas) == Some(&Sla::DEFAULT) {
            let message = "can't be removed, because it is the class of every item that has no \
                           other; to give those no deadline, leave its times empty";
            return Err(conflict_at(address, "in-use", message).into());
        }

        match items::one_that_needs(&mut cx.tx, cx.org, address)? {
            Some(item) => Err(in_use(cx, address, item)?.into()),
            None => Ok(()),
        }
    }

    /// Returns whether the revision must wait for a second admin's signature.
    pub fn needs_second_admin(&self, cx: &Context) -> bool {
        let lifts_suspension = !self.reinstated.is_empty();
        cx.office
            .needs_second_admin(&self.office, &self.differences)
            || (lifts_suspension && cx.office.is_governed())
    }

    /// Refuses a change of a record that belongs, or would belong, to an entity that isn't one of
    /// the caller's.
    pub fn check_entities(&self, cx: &Context) -> Result<(), Refusal> {
        for Difference { address, .. } in &self.differences {
            if !cx.can_see(address) {
                let message = "this key is taken in another entity";
                return Err(conflict_at(address, "key-taken", message));
            }

            if let Some(entity) = self.office.entity_at(address)
                && !cx.entities.contains(entity)
            {
                let message = format!("unknown entity \"{entity}\" for {}", cx.key);
                return Err(Refusal::invalid(format!("{address}.entity"), message));
            }
        }
        Ok(())
    }

    /// Refuses a change of a record that is locked, because an earlier change of it waits in a
    /// release.
    ///
    /// There is one exception. If the signer returned that release to the caller, this revision is
    /// its correction, and the release is returned. A revision can correct only one release.
    pub fn check_locks(&self, cx: &mut Context) -> Result<Option<Release>> {
        let locks = release::locks(cx)?;
        let mut corrected: Option<Release> = None;

        for Difference { address, .. } in &self.differences {
            let Some(&release_id) = locks.get(address) else {
                continue;
            };
            if let Some(release) = &corrected
                && release.id == release_id
            {
                continue;
            }

            let release = cx.release(release_id)?;
            if corrected.is_some() || !release.is_returned_to(cx.key) {
                let message = format!(
                    "is locked until release {release_id}, a change by {}, has ended",
                    release.maker
                );
                return Err(conflict_at(address, "locked", &message).into());
            }
            corrected = Some(release);
        }
        Ok(corrected)
    }
}

/// Returns the refusal to remove a record that `item` needs. It names the item if the caller may
/// see that.
fn in_use(cx: &mut Context, address: &Address, item: Id) -> Result<Refusal> {
    let mut message = "can't be removed while unfinished items need it".to_owned();
    if let Some(item) = items::get(&mut cx.tx, cx.org, item, Lock::None)?
        && cx.entities.contains(&item.entity)
    {
        message += &format!(", such as item {}, {:?}", item.id, item.details.title);
    }
    Ok(conflict_at(address, "in-use", &message))
}

/// Returns whether a user exists in an office and is enabled.
pub(super) fn is_enabled(office: &Office, user: &Key) -> bool {
    office.users.get(user).is_some_and(|user| user.enabled)
}

/// Refuses a new user whose key is taken. Users' keys are unique across all organisations.
fn require_free_user_key(cx: &mut Context, address: &Address) -> Result<()> {
    if let Some(user) = address.key_in(Collection::Users)
        && accounts::get(&mut cx.tx, user)?.is_some()
    {
        let message = "another organisation has a user with this key";
        return Err(conflict_at(address, "key-taken", message).into());
    }
    Ok(())
}

/// Returns whether a suspension has already left four eyes with one admin, which nothing else can
/// do. That admin can still make the changes that need no signature.
fn second_admin_was_suspended(cx: &mut Context) -> Result<bool> {
    Ok(cx.office.lacks_second_admin() && !suspensions::all(&mut cx.tx, cx.org)?.is_empty())
}

/// Returns a conflict that names a record as its field.
fn conflict_at(address: &Address, code: &'static str, message: &str) -> Refusal {
    Refusal::invalid(address.to_string(), message).in_conflict(code)
}
