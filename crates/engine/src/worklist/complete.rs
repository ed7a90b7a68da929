//! Completing an item, and beginning what follows from that: its signatures, the next step of its
//! case, and its follow-ups.

use dueline_domain::{
    Amount, Currency, Entries, Id, Key, Problems, Refusal,
    case::{FieldValues, Outcome},
    limits::LABEL_CHARS,
    worklist::{Change, HistoryEvent, Item, ItemOrigin, NewItem},
};
use dueline_store::worklist::data;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    ItemView,
    case::{Predecessor, create_next_step, prepare_for_outcome},
    create::add_all,
    lock_for_clerk,
};
use crate::{Context, Result, release};

/// A request to complete an item.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Complete {
    /// The key of one of the action's outcomes, or any text if the action has none.
    pub outcome: Option<String>,
    /// The final amount, if it isn't the item's.
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// New values for some of the action's fields. `null` clears one.
    #[schema(value_type = Option<Object>)]
    pub fields: Option<FieldValues>,
    /// Who is to give the first signature, if the work takes any.
    pub releaser: Option<Key>,
    /// Items to create in the same entity and the same transaction. If the work takes signatures,
    /// they are created with the last signature instead.
    #[serde(default)]
    #[schema(value_type = Vec<NewItem>)]
    pub follow_ups: Entries<NewItem>,
}

/// Completes an item that the caller holds. If the work takes signatures, this starts its release.
pub fn complete(cx: &mut Context, id: Id, request: &Complete) -> Result<ItemView> {
    let item = lock_for_clerk(cx, id)?;
    let mut problems = Problems::default();
    problems.text("outcome", request.outcome.as_deref(), LABEL_CHARS);
    problems.finish()?;
    item.must_be_completable_by(cx.key)?;

    let action = item.details.action.as_ref();
    let outcome = cx.office.outcome(action, request.outcome.as_deref())?;
    let mut item = set_final_values(cx, item, request)?;
    item.details.must_have_required_fields(cx.office)?;
    if let Some(outcome) = outcome {
        item = prepare_for_outcome(cx, item, outcome)?;
    }

    let completed = match outcome {
        Some(Outcome {
            no_signature: true, ..
        }) => end_unsigned(cx, item, request)?,
        Some(outcome) => pass_on(cx, item, request, outcome.next.as_ref())?,
        None => pass_on(cx, item, request, None)?,
    };
    cx.view(completed)
}

/// Stores the amount, the currency and the fields that a completion gives, if they aren't the
/// item's.
fn set_final_values(cx: &mut Context, item: Item, request: &Complete) -> Result<Item> {
    let mut details = item.details.clone();
    details.amount = request.amount.or(details.amount);
    details.currency = request.currency.or(details.currency);
    details
        .fields
        .extend(request.fields.clone().unwrap_or_default());
    details.accept_fields(&item.details.fields, cx.office)?;
    if details == item.details {
        return Ok(item);
    }

    cx.change(item, |item, cx| {
        let changes = item.replace_details(Some(cx.key), details, cx.office)?;
        Ok(Change::from(HistoryEvent::Changed(changes)))
    })
}

/// Completes an item, and begins its signatures if it takes any. Otherwise its next step and its
/// follow-ups are created at once.
fn pass_on(cx: &mut Context, item: Item, request: &Complete, next: Option<&Key>) -> Result<Item> {
    let release = release::of_completed(cx, &item)?;
    let item = cx.change(item, |item, cx| {
        item.release = release.as_ref().map(|release| release.id);
        item.complete(cx.key, request.outcome.as_deref(), cx.now)
    })?;

    if let Some(mut release) = release {
        release.outcome.clone_from(&request.outcome);
        release.next_action = next.cloned();
        release::defer_follow_ups(cx, &release, &request.follow_ups)?;
        release::start_after(cx, &mut release, &item, request.releaser.as_ref())?;
        return Ok(item);
    }

    if let Some(action) = next {
        let data = data::get(&mut cx.tx, item.id)?;
        let mut past = item.past.clone();
        release::revoke_callers_waivers(cx, &mut past);

        let predecessor = Predecessor {
            item: Some(item.id),
            release: None,
            entity: &item.entity,
            subject: item.details.subject.as_ref(),
            outcome: request.outcome.as_ref(),
            details: &item.details_to_pass_on(),
            past: &past,
            data: data.as_ref(),
        };
        create_next_step(cx, &predecessor, action)?;
    }
    add_follow_ups(cx, &item, request)?;
    Ok(item)
}

/// Completes an item whose outcome takes no signature. Nothing is released, and the release of a
/// correction ends as cancelled.
fn end_unsigned(cx: &mut Context, item: Item, request: &Complete) -> Result<Item> {
    let action = item.details.action.as_ref();
    if !request.follow_ups.is_empty() && item.past.takes_release(action, cx.office) {
        let message = "need the work's signatures, which this outcome does without";
        return Err(Refusal::invalid("follow_ups", message).into());
    }

    let outcome = request.outcome.as_deref();
    let item = cx.change(item, |item, cx| item.complete(cx.key, outcome, cx.now))?;

    let action = item.details.action.as_ref();
    let name = cx.office.outcome_name(action, outcome.unwrap_or_default());
    release::cancel(cx, &item, Some(name))?;
    add_follow_ups(cx, &item, request)?;
    Ok(item)
}

fn add_follow_ups(cx: &mut Context, item: &Item, request: &Complete) -> Result<()> {
    if request.follow_ups.is_empty() {
        return Ok(());
    }
    let origin = ItemOrigin {
        follows: Some(item.id),
        ..ItemOrigin::default()
    };
    add_all(cx, "follow_ups", &request.follow_ups, &item.entity, &origin)?;
    Ok(())
}
