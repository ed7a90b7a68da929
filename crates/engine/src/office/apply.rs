//! Applies a whole office file to an existing organisation, as `dueline apply` does.

use dueline_domain::{
    office::{Address, Collection, Difference, Office, Records, Settings, records_of_document},
    release::Release,
};
use dueline_store::access::suspensions;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::Revision;
use crate::{Caller, Context, Engine, Permission, Result};

/// The options for applying an office file.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ApplyOptions {
    /// Shows the differences and changes nothing.
    pub dry_run: bool,
    /// Removes the records that the document doesn't have. If it has no admin, the admins stay.
    pub prune: bool,
}

/// What applying an office file did, or in a dry run would do.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    pub dry_run: bool,
    pub changes: Vec<Difference>,
    /// How many unfinished items now have another deadline.
    pub deadlines_recomputed: i64,
    /// Whether any of the changes is under four eyes. All of them then wait for a second admin.
    pub needs_signature: bool,
    /// The release in which the changes wait.
    pub release: Option<Release>,
    /// What is allowed in the resulting settings but is probably a mistake, such as an action that
    /// nobody may do.
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Engine {
    /// Adds or replaces each record of the document. Either all changes are made, or none is.
    pub async fn apply(
        &self,
        caller: &Caller,
        document: Value,
        options: ApplyOptions,
    ) -> Result<Applied> {
        let given = records_of_document(document)?;
        let work = move |cx: &mut Context| apply_records(cx, &given, options);
        if options.dry_run {
            return self.read(caller, work).await;
        }

        let (applied, deadlines_recomputed) = self.revise(caller, work).await?;
        Ok(Applied {
            deadlines_recomputed,
            ..applied
        })
    }
}

fn apply_records(cx: &mut Context, given: &Records, options: ApplyOptions) -> Result<Applied> {
    cx.require(Permission::ChangeSettings.roles())?;

    let mut wanted = if options.prune {
        records_kept_by_prune(cx, given)?
    } else {
        cx.office.to_records()
    };
    wanted.extend(given.clone());
    keep_suspensions(cx, &mut wanted)?;

    let revision = Revision::to(cx, &wanted)?;
    revision.check_entities(cx)?;
    let corrects_proposal = revision.check_locks(cx)?.is_some();
    let needs_signature = corrects_proposal || revision.needs_second_admin(cx);

    let release = if options.dry_run {
        None
    } else {
        let whole_file = true;
        revision.submit(cx, whole_file)?
    };
    let warnings = revision.office.warnings(cx.entities);
    Ok(Applied {
        dry_run: options.dry_run,
        warnings: warnings.into_iter().map(|warning| warning.text).collect(),
        changes: revision.differences,
        // The items are recomputed after this transaction.
        deadlines_recomputed: 0,
        needs_signature,
        release,
    })
}

/// Keeps suspended users disabled, unless their record says `enabled = true`. Otherwise applying an
/// unchanged file would let a leaver in again, because users are enabled by default.
fn keep_suspensions(cx: &mut Context, wanted: &mut Records) -> Result<()> {
    for user in suspensions::all(&mut cx.tx, cx.org)? {
        let address = Address::keyed(Collection::Users, user);
        if let Some(Value::Object(record)) = wanted.get_mut(&address) {
            record.entry("enabled").or_insert(false.into());
        }
    }
    Ok(())
}

/// Returns the current records that stay even if the document doesn't have them.
fn records_kept_by_prune(cx: &Context, given: &Records) -> Result<Records> {
    let mut kept = kept_admins(cx.office, &Settings::from_records(given)?);

    // The caller can't see the records of other entities, and so can't have meant to remove them.
    for (address, body) in cx.office.to_records() {
        if !cx.can_see(&address) {
            kept.insert(address, body);
        }
    }
    Ok(kept)
}

/// Returns the current admins, if the given settings have none. The admin that `init` adds is in no
/// file, and pruning must not lock everyone out.
fn kept_admins(office: &Office, given: &Settings) -> Records {
    let mut admins = Records::new();
    if given.has_enabled_admin() {
        return admins;
    }

    for key in office.admins() {
        // An admin can only work for entities that remain, and needs at least one.
        let mut admin = office.users[key].clone();
        admin
            .entities
            .retain(|entity| given.entities.contains_key(entity));
        if admin.entities.is_empty() {
            admin.entities = given.entities.keys().cloned().collect();
        }
        admins.insert(Address::keyed(Collection::Users, key.clone()), json!(admin));
    }
    admins
}
