//! Creates an organisation from an office file, as `dueline init` and the first run do.

use dueline_domain::{
    Id, Key, Refusal,
    office::{Office, Records, Role, Settings, User, records_of_document},
};
use dueline_store::{Access, Tx, access::accounts, office::organisations};
use serde::Serialize;
use serde_json::Value;

use super::revision::Revision;
use crate::{
    Context, Engine, Error, Result,
    access::one_time_password,
    runtime::{context::Identity, engine::Node},
};

/// An organisation whose office file has been checked, and that [`Engine::init`] can store.
#[derive(Debug, Clone, Serialize)]
#[serde(rename = "Founding")]
pub struct NewOrganisation {
    /// The organisation's key.
    pub organisation: Key,
    /// The admin that was added, if the file has none.
    pub admin: Option<Key>,
    /// The added admin's one-time password.
    pub password: Option<String>,
    #[serde(skip)]
    office: Office,
    #[serde(skip)]
    first_entity: Option<Key>,
}

impl NewOrganisation {
    /// Checks an office file. This needs no database, so that a faulty file leaves none behind.
    ///
    /// If the file has no enabled admin, one with the key `admin` is added. `entities` are the keys
    /// of the file's entities in the order in which they were written, which `document` has lost.
    pub fn from_document(document: Value, admin: Key, entities: &[Key]) -> Result<Self, Refusal> {
        let records = records_of_document(document)?;
        let mut settings = Settings::from_records(&records)?;
        settings.fill_job_entities(None, entities.first());

        // The file is checked as it is first, so that no problem names a user who isn't in it.
        Office::new(settings.clone()).check()?;
        let added_admin = add_admin_if_missing(&mut settings, admin, entities)?;
        let office = Office::new(settings);
        office.check()?;

        Ok(Self {
            organisation: office.organisation.key.clone(),
            password: added_admin.is_some().then(one_time_password),
            admin: added_admin,
            office,
            first_entity: entities.first().cloned(),
        })
    }

    /// Returns what the office file allows, but is probably a mistake.
    pub fn warnings(&self) -> Vec<String> {
        let entities = Vec::from_iter(self.office.entities.keys().cloned());
        let warnings = self.office.warnings(&entities);
        warnings.into_iter().map(|warning| warning.text).collect()
    }
}

/// Adds an admin of all entities, unless there is an enabled admin. Returns the key if it did.
fn add_admin_if_missing(
    settings: &mut Settings,
    admin: Key,
    entities: &[Key],
) -> Result<Option<Key>, Refusal> {
    if settings.has_enabled_admin() {
        return Ok(None);
    }
    if settings.users.contains_key(&admin) {
        let message = "is not an enabled admin, and nobody else is; \
                       make them one, or name another with --admin";
        return Err(Refusal::invalid(format!("users.{admin}"), message));
    }

    let user = User::new(Role::Admin, entities.to_vec());
    settings.users.insert(admin.clone(), user);
    Ok(Some(admin))
}

impl Engine {
    /// Stores a new organisation with all its settings, in one transaction.
    pub async fn init(&self, new: &NewOrganisation) -> Result<()> {
        // Hashing is slow, so it is done before the transaction.
        let mut password = None;
        if let Some((admin, one_time)) = new.admin.as_ref().zip(new.password.as_ref()) {
            password = Some(FirstPassword {
                admin: admin.clone(),
                hash: self.hash_password(one_time).await?,
                must_change: true,
            });
        }
        self.store_organisation(new, password, |_| Ok(())).await
    }

    /// Stores the database's first organisation, with the password that its admin has chosen.
    /// Refuses if the database has any organisation.
    pub async fn init_first(
        &self,
        new: &NewOrganisation,
        admin: &Key,
        password: &str,
    ) -> Result<()> {
        let password = FirstPassword {
            admin: admin.clone(),
            hash: self.hash_password(password).await?,
            must_change: false,
        };
        self.store_organisation(new, Some(password), require_empty)
            .await
    }

    async fn store_organisation(
        &self,
        new: &NewOrganisation,
        password: Option<FirstPassword>,
        check: fn(&mut Tx) -> Result<()>,
    ) -> Result<()> {
        let new = new.clone();
        let now = self.node.clock.now();

        self.transact(Access::WriteAlone, move |node: &Node, tx: &mut Tx| {
            check(tx)?;
            restamp_organisations(tx)?;
            let org = add_organisation(tx, &new)?;

            // There are no users yet, so the settings are stored as the system.
            let operator = User::new(Role::Admin, new.office.entities.keys().cloned().collect());
            let identity = Identity::system(&operator);
            Context::new(tx, node, org, &new.office, &identity, now)
                .run(|cx| store_first_settings(cx, &new, password.as_ref()))
        })
        .await
    }
}

struct FirstPassword {
    admin: Key,
    hash: String,
    must_change: bool,
}

fn require_empty(tx: &mut Tx) -> Result<()> {
    if organisations::all(tx)?.is_empty() {
        return Ok(());
    }
    Err(Refusal::conflict("exists", "the office has been set up already").into())
}

/// Makes every node load the organisations again, and so learn that they are no longer alone.
fn restamp_organisations(tx: &mut Tx) -> Result<()> {
    for mut tenant in organisations::all(tx)? {
        tenant.stamp = rand::random();
        organisations::restamp(tx, tenant)?;
    }
    Ok(())
}

fn add_organisation(tx: &mut Tx, new: &NewOrganisation) -> Result<Id> {
    let key = &new.office.organisation.key;
    let stamp = rand::random();
    let webhook_secret: [u8; 32] = rand::random();

    match organisations::add(tx, key, new.first_entity.as_ref(), stamp, &webhook_secret) {
        Err(Error::Duplicate) => {
            let message = format!("the organisation {key} already exists; change it with apply");
            Err(Refusal::conflict("exists", message).into())
        }
        outcome => outcome,
    }
}

fn store_first_settings(
    cx: &mut Context,
    new: &NewOrganisation,
    password: Option<&FirstPassword>,
) -> Result<()> {
    let revision = Revision::between(&Records::new(), new.office.clone());
    revision.check_against_store(cx)?;
    revision.store(cx, None)?;

    if let Some(first) = password {
        accounts::set_password(&mut cx.tx, &first.admin, &first.hash, first.must_change)?;
    }
    Ok(())
}

impl Context<'_> {
    /// Returns the entity that gets the items which concern the whole organisation, such as alerts.
    ///
    /// That is the one that the alert settings name. Without one it is the entity that came first
    /// in the original office file, or, if that has been removed, the first by key.
    pub(crate) fn organisation_entity(&mut self) -> Result<Key> {
        if let Some(named) = &self.office.alerts.entity {
            return Ok(named.clone());
        }
        if let Some(first) = organisations::first_entity(&mut self.tx, self.org)?
            && self.office.entities.contains_key(&first)
        {
            return Ok(first);
        }

        let first_by_key = self.office.entities.keys().next();
        Ok(first_by_key.expect("an organisation has an entity").clone())
    }
}
