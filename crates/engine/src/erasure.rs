//! Erases the personal data of finished cases, as a customer may demand.
//!
//! A case is erased whole, because its steps and signatures share their title, notes and documents.
//! Who did and signed what stays, and each item's history records the erasure.

use std::collections::BTreeSet;

use dueline_domain::{
    Id, Refusal,
    limits::ERASED_CASES,
    office::Office,
    release::{Proposal, Release},
    worklist::{
        Approval, Change, HistoryEvent,
        erasure::{Erase, Target},
    },
};
use dueline_store::{
    documents::attachments,
    erasure::{self, ErasableItem},
    history::Record,
    worklist::items::Lock,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Context, Permission, Result,
    release::{Submitted, propose},
};

/// What an erasure covers.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Erasure {
    /// The first item of each case. There are at most 1,000.
    pub cases: Vec<Id>,
    /// How many items those cases have, with their steps and signatures.
    pub items: usize,
    pub documents: usize,
    /// How many of the customer's cases are left out, because they have not ended.
    pub unfinished_cases: usize,
    /// How many finished cases are left for another erasure, because of the limit.
    pub further_cases: usize,
}

/// Returns what an erasure would cover, and changes nothing.
pub fn preview(cx: &mut Context, request: &Erase) -> Result<Erasure> {
    cx.require(Permission::Erase.roles())?;
    let target = match request.target()? {
        Target::Customer(given) => Target::Customer(key_of_customer(cx.office, given)),
        item => item,
    };
    let mut candidates = match target {
        Target::Customer(customer) => {
            erasure::candidates_of_customer(&mut cx.tx, cx.org, customer)?
        }
        Target::Item(id) => {
            let case = cx.item(id, Lock::None)?.case();
            erasure::candidates_of_case(&mut cx.tx, case)?
        }
    };
    candidates.retain(|item| cx.entities.contains(&item.entity));
    if let Target::Customer(customer) = target
        && candidates.is_empty()
        && !cx.office.customers.contains_key(customer)
    {
        let cause = "is neither in the settings nor on any item";
        return Err(Refusal::invalid("customer", cause).into());
    }

    let covered = choose_cases(cx, &candidates)?;
    if matches!(target, Target::Item(_)) && covered.unfinished_cases > 0 {
        let message =
            "only work that has ended can be erased, and this case has an unfinished item";
        return Err(Refusal::conflict("unfinished", message).into());
    }
    Ok(covered)
}

/// Returns the key of the only customer who has a name, or else the text as it is.
fn key_of_customer<'a>(office: &'a Office, given: &'a str) -> &'a str {
    let customers = &office.customers;
    if customers.contains_key(given) {
        return given;
    }

    let mut named = customers.iter().filter(|(_, customer)| {
        let name = customer.name.as_deref();
        name.is_some_and(|name| name.eq_ignore_ascii_case(given))
    });
    match (named.next(), named.next()) {
        (Some((key, _)), None) => key,
        _ => given,
    }
}

/// Chooses the cases that have ended, and have something to erase.
fn choose_cases(cx: &mut Context, candidates: &[ErasableItem]) -> Result<Erasure> {
    let cases_where = |condition: fn(&ErasableItem) -> bool| -> BTreeSet<Id> {
        let items = candidates.iter().filter(|item| condition(item));
        items.map(|item| item.case).collect()
    };
    let unfinished = cases_where(|item| !item.is_finished);
    let with_data = cases_where(|item| !item.is_erased);

    let mut covered = Erasure {
        unfinished_cases: unfinished.len(),
        ..Erasure::default()
    };
    for &case in with_data.difference(&unfinished) {
        if covered.cases.len() == ERASED_CASES {
            covered.further_cases += 1;
            continue;
        }

        // A later step may name another customer, and so not be among the candidates.
        let items = erasure::candidates_of_case(&mut cx.tx, case)?;
        if items.iter().all(|item| item.is_finished) {
            covered.cases.push(case);
            covered.items += items.len();
            covered.documents += attachments::count(&mut cx.tx, case)?;
        } else {
            covered.unfinished_cases += 1;
        }
    }
    Ok(covered)
}

/// Erases what [`preview`] returns. Under four eyes, that waits for a second admin.
pub fn erase(cx: &mut Context, request: &Erase) -> Result<Submitted<Erasure>> {
    let covered = preview(cx, request)?;
    if covered.cases.is_empty() {
        return Ok(Submitted::Done(covered));
    }

    if cx.office.is_governed() {
        let proposal = Proposal::Erasure {
            request: request.clone(),
            cases: covered.cases,
        };
        let release = propose(cx, &proposal)?;
        return Ok(Submitted::waiting(release, None));
    }
    carry_out(cx, request, &covered.cases, None)?;
    Ok(Submitted::Done(covered))
}

/// Erases cases that have ended. `signed` is the release that allowed it, if it needed one.
pub(crate) fn carry_out(
    cx: &mut Context,
    request: &Erase,
    cases: &[Id],
    signed: Option<&Release>,
) -> Result<()> {
    let items = erasure::erase(&mut cx.tx, cx.org, cases)?;
    if items
        .iter()
        .any(|item| !cx.user.entities.contains(&item.entity))
    {
        let message =
            "this erases work of an entity that isn't yours, so another admin must sign it";
        return Err(Refusal::forbidden("not-eligible", message).into());
    }

    let change = Change::from(HistoryEvent::Erased {
        reason: request.reason.clone(),
        approval: signed.map(Approval::of),
    });
    let records = items
        .iter()
        .map(|item| Record::new(Some((&item.entity, item.id)), &change));
    cx.append(records.collect())
}
