//! Founding an organisation.

use dueline_domain::{
    Key, Refusal,
    office::{Office, Records, Role, Settings, User, records_of_document},
};
use dueline_store::{Access, Tx, access::accounts, office::organisations};
use serde::Serialize;
use serde_json::Value;

use super::revision::Revision;
use crate::{
    Context, Engine, Error, Result, access::one_time_password, runtime::context::Identity,
};

/// A checked office that has yet to be stored.
#[derive(Debug, Clone, Serialize)]
pub struct Founding {
    pub organisation: Key,
    /// The admin that was added, because the file has none.
    pub admin: Option<Key>,
    /// That admin's one-time password.
    pub password: Option<String>,
    #[serde(skip)]
    office: Office,
    #[serde(skip)]
    first_entity: Option<Key>,
}

impl Founding {
    /// Needs no database, so that a faulty file leaves none behind. `entities` are the keys in the file's own order.
    pub fn from_document(document: Value, admin: Key, entities: &[Key]) -> Result<Self, Refusal> {
        let mut settings = Settings::from_records(&records_of_document(document)?)?;
        settings.stamp_jobs(None, entities.first());
        Office::new(settings.clone()).check()?;
        let admin = (!settings
            .users
            .values()
            .any(|user| user.is_enabled_as(Role::Admin)))
        .then_some(admin);
        if let Some(admin) = &admin
            && settings
                .users
                .insert(admin.clone(), User::new(Role::Admin, entities.to_vec()))
                .is_some()
        {
            let cause = "is not an enabled admin, and nobody else is; make them one, or name another with --admin";
            return Err(Refusal::invalid(format!("users.{admin}"), cause));
        }
        let office = Office::new(settings);
        office.check()?;
        Ok(Self {
            organisation: office.organisation.key.clone(),
            password: admin.as_ref().map(|_| one_time_password()),
            admin,
            office,
            first_entity: entities.first().cloned(),
        })
    }
}

impl Engine {
    pub async fn init(&self, founding: &Founding) -> Result<()> {
        let login = match founding.admin.clone().zip(founding.password.as_deref()) {
            Some((admin, password)) => Some((admin, self.hash_password(password).await?)),
            None => None,
        };
        let (office, now) = (founding.office.clone(), self.node.clock.now());
        let first_entity = founding.first_entity.clone();
        let found = move |node: &crate::runtime::engine::Node, tx: &mut Tx| {
            let key = &office.organisation.key;
            let exists = || {
                Refusal::conflict(
                    "exists",
                    format!("the organisation {key} already exists; change it with apply"),
                )
            };
            let org = organisations::add(
                tx,
                key,
                first_entity.as_ref(),
                rand::random(),
                &rand::random::<[u8; 32]>(),
            )
            .map_err(|error| {
                if matches!(error, Error::Duplicate) {
                    exists().into()
                } else {
                    error
                }
            })?;
            let operator = User::new(Role::Admin, office.entities.keys().cloned().collect());
            Context::new(tx, node, org, &office, &Identity::system(&operator), now).run(|cx| {
                let revision = Revision::between(&Records::new(), office.clone());
                revision.check_against_store(cx)?;
                revision.store(cx, None)?;
                login.iter().try_for_each(|(admin, hash)| {
                    accounts::set_password(&mut cx.tx, admin, hash, true)
                })
            })
        };
        self.transact(Access::WriteAlone, found).await
    }
}

impl Context<'_> {
    /// Where items go that concern the whole organisation.
    pub(crate) fn organisation_entity(&mut self) -> Result<Key> {
        if let Some(named) = &self.office.alerts.entity {
            return Ok(named.clone());
        }
        let first = organisations::first_entity(&mut self.tx, self.org)?;
        let first = first.filter(|entity| self.office.entities.contains_key(entity));
        Ok(first
            .or_else(|| self.office.entities.keys().next().cloned())
            .expect("an organisation has an entity"))
    }
}
