//! Remembers the forms that have been carried out, so that none is carried out twice. They are
//! stored as idempotency keys, and are kept for as long.

use dueline_domain::Refusal;
use dueline_store::access::idempotency;

use crate::{Context, Result};

/// Returns whether the form that the caller is sending has been carried out before.
pub fn form_was_sent(cx: &mut Context) -> Result<bool> {
    let Some(form) = cx.caller.and_then(|caller| caller.form.as_deref()) else {
        return Ok(false);
    };
    idempotency::is_taken(&mut cx.tx, cx.key, form)
}

/// Notes that this transaction carries out the caller's form, if they are sending one. Refuses a
/// form that has been carried out before.
pub fn accept_form(cx: &mut Context) -> Result<()> {
    let Some(form) = cx.caller.and_then(|caller| caller.form.as_deref()) else {
        return Ok(());
    };
    if idempotency::take(&mut cx.tx, cx.key, form, &[], cx.now)?.is_some() {
        return Err(Refusal::conflict("already-sent", "this form was already sent").into());
    }
    idempotency::record(&mut cx.tx, cx.key, form, &[])
}

/// Runs `work`, which carries out the caller's form and returns the address to go on to. If the form
/// has been carried out before, this returns the same address and does nothing.
pub fn carry_out_once(
    cx: &mut Context,
    work: impl FnOnce(&mut Context) -> Result<String>,
) -> Result<String> {
    let Some(form) = cx.caller.and_then(|caller| caller.form.as_deref()) else {
        return work(cx);
    };

    // `accept_form` stores another sort of result under the form's own key.
    let key = format!("address of {form}");
    if let Some(address) = idempotency::take_for_form(&mut cx.tx, cx.key, &key, cx.now)? {
        return Ok(address);
    }

    let address = work(cx)?;
    idempotency::record_for_form(&mut cx.tx, cx.key, &key, &address)?;
    Ok(address)
}
