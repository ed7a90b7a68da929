//! An item as a row. [`COLUMNS`] and [`read`] list its fields in one order.

use dueline_domain::{
    Id,
    balancing::Standing,
    release::PastValues,
    worklist::{Contract, Details, Finish, Hold, Inherited, Item, Message, Pin, Subject, Terms},
};

use crate::{
    Result,
    column::{Fields, Json, fields},
    tx::Row,
};

pub(super) const COLUMNS: &str = "id, entity, version, revision, past_values,
    priority, rank, lane, movable, endangered, escalated, review_at,
    state, paused, assignment, assignee, assigned_team, pin_priority, pin_position,
    holder, hold_credential, held_at, heartbeat_at, worked_seconds, created_at, finished_at, finished_by, outcome,
    release_id, slot, for_admins, depth,
    sla, takes, base_amount, opens_at, due_at, start_by,
    kind, title, reference, subject_type, subject_id, subject_sub_id, contract_type, contract_id, order_id, customer,
    message_type, message_sender, action, amount, currency, given_sla, received_at, given_due_at, given_takes, team,
    not_before, order_sla, order_due_at, description";

pub(super) fn read(row: &mut Row) -> Result<Item> {
    Ok(Item {
        id: row.get()?,
        entity: row.get()?,
        version: row.get()?,
        revision: row.get()?,
        past: row.optional_json()?.unwrap_or_default(),
        standing: Standing {
            priority: row.get()?,
            rank: row.get()?,
            lane: row.get()?,
            movable: row.get()?,
            endangered: row.get()?,
            escalated: row.get()?,
            review_at: row.get()?,
        },
        state: row.get()?,
        paused: row.get()?,
        assignment: row.get()?,
        assignee: row.get()?,
        assigned_team: row.get()?,
        pin: Option::zip(row.get()?, row.get()?)
            .map(|(priority, position)| Pin { priority, position }),
        hold: match (row.get()?, row.get()?, row.get()?, row.get()?) {
            (Some(holder), Some(credential), Some(held_at), Some(heartbeat_at)) => Some(Hold {
                holder,
                credential,
                held_at,
                heartbeat_at,
            }),
            _ => None,
        },
        worked_seconds: row.get()?,
        created_at: row.get()?,
        finish: match (row.get()?, row.get()?, row.get()?) {
            (Some(at), by, outcome) => Some(Finish { at, by, outcome }),
            _ => None,
        },
        release: row.get()?,
        slot: row.optional_json()?,
        for_admins: row.get()?,
        depth: row.get()?,
        terms: Terms {
            sla: row.get()?,
            takes: row.get()?,
            base_amount: row.get()?,
            opens_at: row.get()?,
            due_at: row.get()?,
            start_by: row.get()?,
        },
        details: read_details(row)?,
    })
}

fn read_details(row: &mut Row) -> Result<Details> {
    Ok(Details {
        kind: row.get()?,
        title: row.get()?,
        reference: row.get()?,
        subject: read_subject(row)?,
        contract: Option::zip(row.get()?, row.get()?).map(|(r#type, id)| Contract { r#type, id }),
        order: row.get()?,
        customer: row.get()?,
        message: match (row.get()?, row.get()?) {
            (None, None) => None,
            (r#type, sender) => Some(Message { r#type, sender }),
        },
        action: row.get()?,
        amount: row.get()?,
        currency: row.get()?,
        sla: row.get()?,
        received_at: row.get()?,
        due_at: row.get()?,
        takes: row.get()?,
        team: row.get()?,
        not_before: row.get()?,
        inherited: Inherited {
            sla: row.get()?,
            due_at: row.get()?,
        },
        description: row.get()?,
    })
}

pub(crate) fn read_subject(row: &mut Row) -> Result<Option<Subject>> {
    let (r#type, id, sub_id) = (
        row.get::<Option<_>>()?,
        row.get()?,
        row.get::<Option<String>>()?,
    );
    Ok(r#type.zip(id).map(|(r#type, id)| Subject {
        r#type,
        id,
        sub_id: sub_id.filter(|id| !id.is_empty()),
    }))
}

pub(crate) fn write_subject(subject: Option<&Subject>) -> Fields<'_> {
    fields![
        subject_type: subject.map(|subject| &subject.r#type),
        subject_id: subject.map(|subject| &subject.id),
        subject_sub_id: subject.map(|subject| subject.sub_id.as_deref().unwrap_or("")),
    ]
}

/// Leaves the column empty for the many items that were never changed.
pub(crate) fn past_values(past: &PastValues) -> Option<Json<&PastValues>> {
    if past.is_empty() {
        None
    } else {
        Some(Json(past))
    }
}

pub(super) fn write(org: Id, item: &Item) -> Fields<'_> {
    let Item {
        standing,
        terms,
        details,
        ..
    } = item;
    let (hold, finish) = (item.hold.as_ref(), item.finish.as_ref());
    let (contract, message, slot) = (
        details.contract.as_ref(),
        details.message.as_ref(),
        item.slot.as_ref(),
    );
    let barred = slot.map(|slot| {
        slot.makers
            .iter()
            .chain(&slot.signed)
            .map(|key| format!(" {key} "))
            .collect::<String>()
    });
    let mut row = fields![
        id: item.id,
        org: org,
        entity: &item.entity,
        version: item.version,
        revision: item.revision,
        past_values: past_values(&item.past),
        priority: standing.priority,
        rank: &standing.rank,
        lane: standing.lane.as_ref(),
        place: item.place().as_ref(),
        movable: standing.movable,
        endangered: standing.endangered,
        escalated: standing.escalated,
        review_at: standing.review_at,
        state: item.state,
        paused: item.paused,
        assignment: item.assignment,
        assignee: item.assignee.as_ref(),
        assigned_team: item.assigned_team.as_ref(),
        pin_priority: item.pin.map(|pin| pin.priority),
        pin_position: item.pin.map(|pin| pin.position),
        holder: item.holder(),
        hold_credential: hold.map(|hold| hold.credential),
        held_at: hold.map(|hold| hold.held_at),
        heartbeat_at: hold.map(|hold| hold.heartbeat_at),
        worked_seconds: item.worked_seconds,
        created_at: item.created_at,
        finished_at: finish.map(|finish| finish.at),
        finished_by: finish.and_then(|finish| finish.by.as_ref()),
        outcome: finish.and_then(|finish| finish.outcome.as_ref()),
        release_id: item.release,
        slot: slot.map(Json),
        barred: barred,
        for_admins: item.for_admins,
        depth: item.depth,
        sla: &terms.sla,
        takes: terms.takes,
        base_amount: terms.base_amount,
        opens_at: terms.opens_at,
        due_at: terms.due_at,
        start_by: terms.start_by,
        kind: &details.kind,
        title: &details.title,
        reference: details.reference.as_ref(),
        contract_type: contract.map(|contract| &contract.r#type),
        contract_id: contract.map(|contract| &contract.id),
        order_id: details.order.as_ref(),
        customer: details.customer.as_ref(),
        message_type: message.and_then(|message| message.r#type.as_ref()),
        message_sender: message.and_then(|message| message.sender.as_ref()),
        action: details.action.as_ref(),
        amount: details.amount,
        currency: details.currency,
        given_sla: details.sla.as_ref(),
        received_at: details.received_at,
        given_due_at: details.due_at,
        given_takes: details.takes,
        team: details.team.as_ref(),
        not_before: details.not_before,
        order_sla: details.inherited.sla.as_ref(),
        order_due_at: details.inherited.due_at,
        description: details.description.as_ref(),
    ];
    row.extend(write_subject(details.subject.as_ref()));
    row
}
