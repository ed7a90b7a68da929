//! Applying a whole office file.

use dueline_domain::{
    Key,
    office::{
        Address, Collection, Difference, Office, Records, Role, Settings, User, records_of_document,
    },
    release::Release,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::Revision;
use crate::{Caller, Context, Engine, Result};

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApplyOptions {
    /// Shows the difference and changes nothing.
    pub dry_run: bool,
    /// Removes what the document doesn't have. Where it has no admin, the admins stay.
    pub prune: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    pub dry_run: bool,
    pub changes: Vec<Difference>,
    /// How many unfinished items now have another deadline.
    pub deadlines_recomputed: i64,
    /// Whether any of it is under four eyes. All of it then waits for a second admin.
    pub needs_signature: bool,
    /// The release that it waits in.
    pub release: Option<Release>,
    /// Where alerts or requests would not reach anyone under the resulting settings.
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Engine {
    /// All of the document, or none of it.
    pub async fn apply(
        &self,
        caller: &Caller,
        document: Value,
        options: ApplyOptions,
    ) -> Result<Applied> {
        let given = records_of_document(document)?;
        let apply = move |cx: &mut Context| {
            cx.require(&[Role::Admin])?;
            let mut wanted = if options.prune {
                kept_admins(cx.office, &given)?
            } else {
                cx.office.to_records()
            };
            if options.prune {
                wanted.extend(
                    cx.office
                        .to_records()
                        .into_iter()
                        .filter(|(address, _)| !cx.sees(address)),
                );
            }
            wanted.extend(given.clone());
            let revision = Revision::to(cx, &wanted)?;
            revision.check_reach(cx)?;
            let needs_signature = revision.check_locks(cx)?.is_some() || revision.is_governed(cx);
            let release = if options.dry_run {
                None
            } else {
                revision.submit(cx, true)?
            };
            Ok(Applied {
                dry_run: options.dry_run,
                warnings: revision.office.alert_warnings(cx.entities),
                changes: revision.differences,
                deadlines_recomputed: 0,
                needs_signature,
                release,
            })
        };
        if options.dry_run {
            return self.read(caller, apply).await;
        }
        let (applied, deadlines_recomputed) = self.revise(caller, apply).await?;
        Ok(Applied {
            deadlines_recomputed,
            ..applied
        })
    }
}

/// The admin that `init` adds is in no file, and pruning must not lock everyone out.
fn kept_admins(office: &Office, given: &Records) -> Result<Records> {
    let given = Settings::from_records(given)?;
    if given
        .users
        .values()
        .any(|user| user.is_enabled_as(Role::Admin))
    {
        return Ok(Records::new());
    }
    let keep = |(key, user): (&Key, &User)| {
        let mut admin = user.clone();
        admin
            .entities
            .retain(|entity| given.entities.contains_key(entity));
        if admin.entities.is_empty() {
            admin.entities = given.entities.keys().cloned().collect();
        }
        (Address::keyed(Collection::Users, key.clone()), json!(admin))
    };
    Ok(office
        .users
        .iter()
        .filter(|(_, user)| user.is_enabled_as(Role::Admin))
        .map(keep)
        .collect())
}
