//! A node's cache of each organisation's settings.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use dueline_domain::{
    Id,
    office::{Office, Settings},
};
use dueline_store::{
    Tx,
    office::{
        organisations::{self, Tenant},
        settings,
    },
};

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Offices(Mutex<HashMap<Id, CachedOffice>>);

/// An organisation's settings, which are current for as long as the tenant's stamp stays the same.
struct CachedOffice {
    tenant: Tenant,
    office: Arc<Office>,
    /// Whether the database has other organisations. Adding one gives this one a new stamp.
    has_neighbours: bool,
}

impl Offices {
    /// Returns the settings as this transaction sees them. They are read from the database only
    /// when their stamp has changed. If the transaction writes, they stay current until it ends.
    pub fn hold_and_get(&self, tx: &mut Tx, tenant: Tenant) -> Result<Arc<Office>> {
        if let Some(cached) = self.lock().get(&tenant.id)
            && cached.tenant == tenant
            && !cached.has_neighbours
        {
            return Ok(cached.office.clone());
        }

        organisations::hold_settings(tx, tenant)?;
        self.get_or_load(tx, tenant)
    }

    fn get_or_load(&self, tx: &mut Tx, tenant: Tenant) -> Result<Arc<Office>> {
        let cached_tenant = match self.lock().get(&tenant.id) {
            Some(cached) if cached.tenant == tenant => return Ok(cached.office.clone()),
            Some(cached) => Some(cached.tenant),
            None => None,
        };
        if let Some(earlier) = cached_tenant
            && let Some(office) = self.load_only_change(tx, earlier, tenant)?
        {
            return Ok(office);
        }

        let records = settings::all(tx, tenant.id)?;
        let settings =
            Settings::from_records(&records).map_err(|refusal| Error::Damaged(refusal.message))?;
        let office = Arc::new(Office::new(settings));

        let cached = CachedOffice {
            tenant,
            office: office.clone(),
            has_neighbours: organisations::all(tx)?.len() > 1,
        };
        self.lock().insert(tenant.id, cached);
        Ok(office)
    }

    /// Brings the cached settings up to date, if they lack only a change of one record.
    fn load_only_change(
        &self,
        tx: &mut Tx,
        earlier: Tenant,
        tenant: Tenant,
    ) -> Result<Option<Arc<Office>>> {
        let Some(address) = organisations::only_change_since(tx, earlier)? else {
            return Ok(None);
        };
        let body = settings::get(tx, tenant.id, &address)?.map(|setting| setting.body);

        let mut offices = self.lock();
        let Some(cached) = offices.get_mut(&tenant.id) else {
            return Ok(None);
        };
        // Another thread may have changed the cache meanwhile.
        if cached.tenant == earlier {
            // This copies the settings only if a transaction is still using them.
            let office = Arc::make_mut(&mut cached.office);
            office
                .set_record(&address, body.as_ref())
                .map_err(|problem| Error::Damaged(problem.to_string()))?;
            cached.tenant = tenant;
        }
        Ok((cached.tenant == tenant).then(|| cached.office.clone()))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Id, CachedOffice>> {
        self.0.lock().expect("no holder panics")
    }
}
