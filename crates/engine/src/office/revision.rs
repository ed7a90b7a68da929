//! A change of the settings: checked as a whole, and then stored record by record.

use dueline_domain::{
    Id, Problems, Refusal,
    office::{Address, Collection, Office, Records, Role, Settings},
    worklist::{Change, Event},
};
use dueline_store::{
    Access,
    access::{accounts, credentials},
    office::{
        absences,
        organisations::{self, Tenant},
        settings,
    },
    worklist::items,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{Caller, Context, Engine, Result, engine::Work};

/// How one record differs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    #[serde(flatten)]
    pub address: Address,
    pub effect: Effect,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Added,
    Changed,
    Removed,
}

pub(crate) struct Revision {
    office: Office,
    pub differences: Vec<Difference>,
}

impl Revision {
    /// From the settings as they are to `wanted`. Refuses what would leave the office unsound, or work stranded.
    pub fn to(cx: &mut Context, wanted: &Records) -> Result<Self> {
        let office = Office::new(Settings::from_records(wanted)?);
        office.check()?;
        let revision = Self::between(&cx.office.to_records(), office);
        let mut problems = Problems::default();
        if revision.office.organisation.key != cx.office.organisation.key {
            problems.add("organisation.key", format!("must stay \"{}\"", cx.office.organisation.key));
        }
        if !revision.office.users.values().any(|user| user.is_enabled_as(Role::Admin)) {
            problems.add("users", "an organisation needs at least one enabled admin");
        }
        problems.finish()?;
        revision.check_against_store(cx)?;
        Ok(revision)
    }

    pub fn between(before: &Records, office: Office) -> Self {
        let after = office.to_records();
        let addresses: std::collections::BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let difference = |address: &Address| {
            let (before, after) = (before.get(address), after.get(address));
            let effect = match (before, after) {
                _ if before == after => return None,
                (None, _) => Effect::Added,
                (_, None) => Effect::Removed,
                _ => Effect::Changed,
            };
            Some(Difference { address: address.clone(), effect, before: before.cloned(), after: after.cloned() })
        };
        Self { differences: addresses.into_iter().filter_map(difference).collect(), office }
    }

    pub fn check_against_store(&self, cx: &mut Context) -> Result<()> {
        for Difference { address, effect, .. } in &self.differences {
            match (effect, address.collection, &address.key) {
                (Effect::Added, Collection::Users, Some(key)) if accounts::get(&mut cx.tx, key)?.is_some() => {
                    return Err(
                        in_the_way(address, "key-taken", "another organisation has a user with this key").into()
                    );
                }
                // A built-in kind outlives its record.
                (Effect::Removed, Collection::Kinds, Some(key)) if self.office.knows_kind(key) => {}
                (Effect::Removed, ..) if items::one_that_needs(&mut cx.tx, cx.org, address)?.is_some() => {
                    return Err(in_the_way(address, "in-use", "can't be removed while unfinished items need it").into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Must run alone.
    pub fn store(&self, cx: &mut Context) -> Result<()> {
        if self.differences.is_empty() {
            return Ok(());
        }
        for Difference { address, effect, before, after } in &self.differences {
            let version = settings::write(&mut cx.tx, cx.org, address, after.as_ref(), cx.actor.user.as_ref(), cx.now)?;
            let change =
                Change::new(Event::SettingChanged).with("setting", address.to_string()).with("version", version);
            cx.record(&change.with("effect", effect).between(before, after))?;
            match (effect, address.collection, &address.key) {
                (Effect::Added, Collection::Users, Some(key)) => accounts::add(&mut cx.tx, cx.org, key)?,
                (Effect::Removed, Collection::Users, Some(key)) => {
                    credentials::revoke_all(&mut cx.tx, key, None, None, cx.now)?;
                    absences::forget_user(&mut cx.tx, cx.org, key)?;
                    accounts::remove(&mut cx.tx, key)?;
                }
                _ => {}
            }
        }
        if self.office.reckons_differently(cx.office) {
            organisations::set_sweep_position(&mut cx.tx, cx.org, Some(Id(0)))?;
        }
        cx.wakes_manager = true;
        organisations::restamp(&mut cx.tx, Tenant { id: cx.org, stamp: rand::random() })
    }
}

fn in_the_way(address: &Address, code: &'static str, cause: &str) -> Refusal {
    Refusal { ground: dueline_domain::Ground::Conflict, ..Refusal::invalid(address.to_string(), cause).coded(code) }
}

impl Engine {
    /// Runs an admin's change of the settings, and then brings the items in line with it. Answers what `work` does, and
    /// how many deadlines moved. If this is cut short, the manager finishes it.
    pub(crate) async fn revise<T: Send + 'static>(&self, caller: &Caller, work: impl Work<T>) -> Result<(T, i64)> {
        let org = self.read(caller, |cx| Ok(cx.require(&[Role::Admin]).map(|()| cx.org)?)).await?;
        let _turn = self.turn(org).await;
        let checked = move |cx: &mut Context| {
            cx.require(&[Role::Admin])?;
            work(cx)
        };
        let value = self.as_caller(Access::WriteAlone, caller, checked).await?;
        Ok((value, self.sweep(org).await?.total().deadlines_recomputed))
    }
}
