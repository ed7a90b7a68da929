//! The columns of an item. This is the only place that lists them.
//!
//! To store a new field, add its column to both `items` and `finished_items` in a migration, and
//! add one line here. If its type is new, also implement [`Field`] for that.
//!
//! New columns must go into both tables in the same order. The archive copies rows from one to the
//! other with `SELECT *`, which matches columns by position and not by name.

use std::sync::LazyLock;

use dueline_domain::{
    Id,
    balancing::Standing,
    case::CaseLinks,
    release::Slot,
    worklist::{Adjustments, Details, Inherited, Item, Terms},
};

use super::mapping::{Field, Mapped, declare_columns, push_field};
use crate::{
    Result,
    column::{Fields, fields},
    tx::Row,
};

declare_columns! {
    Item {
        id: [id],
        entity: [entity],
        version: [version],
        revision: [revision],
        past: [past_values],
        state: [state],
        paused: [paused],
        paused_by: [paused_by],
        waiting: [waiting],
        assignment: [assignment],
        assignee: [assignee],
        assigned_team: [assigned_team],
        pin: [pin_priority, pin_position],
        hold: [holder, hold_credential, held_at, heartbeat_at],
        worked_seconds: [worked_seconds],
        created_at: [created_at],
        finish: [finished_at, finished_by, outcome],
        release: [release_id],
        slot: [slot],
        for_admins: [for_admins],
        depth: [depth],
        ..standing: Standing,
        ..terms: Terms,
        ..details: Details,
    }
}

declare_columns! {
    Standing {
        priority: [priority],
        rank: [rank],
        lane: [lane],
        amount_to_sign: [amount_to_sign],
        movable: [movable],
        endangered: [endangered],
        escalated: [escalated],
        review_at: [review_at],
    }
}

declare_columns! {
    Terms {
        sla: [sla],
        takes: [takes],
        base_amount: [base_amount],
        opens_at: [opens_at],
        due_at: [due_at],
        start_by: [start_by],
        original_due_at: [original_due_at],
        stops_clock: [stops_clock],
    }
}

declare_columns! {
    Details {
        kind: [kind],
        title: [title],
        reference: [reference],
        description: [description],
        subject: [subject_type, subject_id, subject_sub_id],
        contract: [contract_type, contract_id],
        order: [order_id],
        customer: [customer],
        message: [message_type, message_sender],
        action: [action],
        amount: [amount],
        currency: [currency],
        sla: [given_sla],
        received_at: [received_at],
        due_at: [given_due_at],
        takes: [given_takes],
        team: [team],
        not_before: [not_before],
        fields: [fields],
        ..case: CaseLinks,
        ..inherited: Inherited,
        ..adjustments: Adjustments,
    }
}

declare_columns! {
    Adjustments {
        waits: [waits],
        moved_due_at: [moved_due_at],
    }
}

declare_columns! {
    CaseLinks {
        first_item: [case_id],
        first_action: [first_action],
    }
}

declare_columns! {
    Inherited {
        sla: [order_sla],
        due_at: [order_due_at],
    }
}

static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names = Vec::new();
    Item::push_names(&mut names);
    names
});

/// The columns that are written but never read into an item: `org`, `place`, `barred`,
/// `clock_stopped_at` and `words`.
const EXTRA_COLUMNS: usize = 5;

/// Returns the start of a query whose rows [`read`] can read: `SELECT` and the list of columns.
pub(crate) fn select() -> &'static str {
    static SELECT: LazyLock<String> = LazyLock::new(|| format!("SELECT {}", NAMES.join(", ")));
    &SELECT
}

pub(crate) fn read(row: &mut Row) -> Result<Item> {
    Item::read(row)
}

/// Returns all the columns of an item but `words`, which is costly and is written only if needed.
pub(super) fn write(org: Id, item: &Item) -> Fields<'_> {
    let mut row = Vec::with_capacity(NAMES.len() + EXTRA_COLUMNS);
    item.push_values(&mut row);

    // Queries search by these.
    row.extend(fields![
        org: org,
        place: item.place().as_ref(),
        barred: item.slot.as_deref().map(barred_signers),
        clock_stopped_at: item.clock_stopped_at(),
    ]);
    row
}

/// Returns the keys of those who may not give a signature, each between spaces, so that SQL can
/// look for one whole key.
fn barred_signers(slot: &Slot) -> String {
    let barred = slot.makers.iter().chain(&slot.signed);
    barred.map(|key| format!(" {key} ")).collect()
}
