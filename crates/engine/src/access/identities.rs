//! Finds the user whom an identity provider names, among those of all organisations.
//!
//! A user's *identity* is their `identity`, or else their key. Mail addresses are compared without
//! case, and anything else exactly, as OpenID Connect requires of a subject.

use std::collections::HashMap;

use dueline_domain::{
    Id, Key, Refusal,
    mail::is_address,
    office::{Collection, Difference, Office},
};
use dueline_store::{Tx, office::organisations};

use crate::{Context, Result, runtime::engine::Node};

/// Returns an identity in the form in which it is compared.
fn comparable(identity: &str) -> String {
    if is_address(identity) {
        // Unicode's rules would make some different letters equal, such as the Kelvin sign and K.
        identity.to_ascii_lowercase()
    } else {
        identity.to_owned()
    }
}

/// Returns the organisation and the key of the one user who has an identity.
pub(super) fn find(node: &Node, tx: &mut Tx, identity: &str) -> Result<Option<(Id, Key)>> {
    let wanted = comparable(identity);
    let mut exact = Vec::new();
    let mut in_other_case = Vec::new();

    for tenant in organisations::all(tx)? {
        for (key, user) in &node.office(tx, tenant)?.users {
            let theirs = user.identity_or(key);
            if theirs == identity {
                exact.push((tenant.id, key.clone()));
            } else if comparable(theirs) == wanted {
                in_other_case.push((tenant.id, key.clone()));
            }
        }
    }

    // Two keys may differ only in case. Each of those users signs in with their own spelling.
    let mut found = if exact.is_empty() {
        in_other_case
    } else {
        exact
    };
    if found.len() > 1 {
        return Ok(None);
    }
    Ok(found.pop())
}

/// Refuses a change of the settings after which an `identity` would fit two users.
pub(crate) fn require_unique_identities(
    cx: &mut Context,
    revised: &Office,
    differences: &[Difference],
) -> Result<()> {
    let mut with_new_identity = Vec::new();
    for Difference { address, .. } in differences {
        if let Some(key) = address.key_in(Collection::Users)
            && let Some(user) = revised.users.get(key)
        {
            let earlier = cx.office.users.get(key).map(|user| user.identity_or(key));
            if earlier != Some(user.identity_or(key)) {
                with_new_identity.push((address, key));
            }
        }
    }
    if with_new_identity.is_empty() {
        return Ok(());
    }

    let mut holders = HashMap::new();
    count_holders(revised, &mut holders);
    for tenant in organisations::all(&mut cx.tx)? {
        if tenant.id != cx.org {
            let office = cx.node.office(&mut cx.tx, tenant)?;
            count_holders(&office, &mut holders);
        }
    }

    for (address, key) in with_new_identity {
        let found = &holders[&comparable(revised.users[key].identity_or(key))];
        if found.count > 1 && found.any_has_set_it {
            let message = "another user signs in with this identity";
            let refusal = Refusal::invalid(format!("{address}.identity"), message);
            return Err(refusal.in_conflict("identity-taken").into());
        }
    }
    Ok(())
}

/// The users who have one identity.
#[derive(Default)]
struct Holders {
    count: usize,
    /// Whether one of them has it as their `identity`, and not merely as their key.
    any_has_set_it: bool,
}

fn count_holders(office: &Office, holders: &mut HashMap<String, Holders>) {
    for (key, user) in &office.users {
        let entry = holders
            .entry(comparable(user.identity_or(key)))
            .or_default();
        entry.count += 1;
        entry.any_has_set_it |= user.identity.is_some();
    }
}
