//! What has happened in the demo's office so far today. It goes through the same use cases as real
//! work, and leaves something to see on every page.

use dueline_domain::{Id, Key, release::Verdict, worklist::NewItem};
use dueline_engine::{
    Caller, Context, Engine, Result, job, notifications, office, release,
    worklist::{self, Complete, ItemView, Pause},
};
use jiff::{ToSpan, civil::Date};
use serde_json::json;

use super::{
    actions::{caller, from_json, sign_or_complete},
    messages, payment,
};

/// The users who act during the morning.
struct Staff {
    lead: Caller,
    /// The service user through which the bank's application sends work.
    gateway: Caller,
    admin: Caller,
    tomas: Caller,
    aiko: Caller,
    femi: Caller,
    ines: Caller,
}

/// Plays the morning, at the current time.
pub(super) async fn simulate(engine: &Engine) -> Result<()> {
    let staff = Staff {
        lead: caller(engine, "mara").await?,
        gateway: caller(engine, "gateway").await?,
        admin: caller(engine, "admin").await?,
        tomas: caller(engine, "tomas").await?,
        aiko: caller(engine, "aiko").await?,
        femi: caller(engine, "femi").await?,
        ines: caller(engine, "ines").await?,
    };

    engine.write(&staff.lead, record_absences).await?;
    engine.write(&staff.lead, create_diary_entries).await?;
    engine
        .write(&staff.gateway, |cx| messages::receive(cx, 4101, 0.8))
        .await?;
    start_order(engine, &staff).await?;
    engine.balance(&staff.lead).await?;

    work_on_items(engine, &staff).await?;
    ask_a_customer(engine, &staff).await?;
    engine
        .write(&staff.gateway, create_pending_releases)
        .await?;
    release_credit(engine, &staff).await?;
    payment::simulate(engine).await?;
    engine.step_processors().await?;
    engine.write(&staff.lead, strand_an_item).await?;
    engine.write(&staff.lead, ask_for_summaries).await?;
    engine.balance(&staff.lead).await?;

    for key in ["backup", "rebalance"] {
        engine
            .write(&staff.admin, move |cx| job::run_now(cx, &Key::fixed(key)))
            .await?;
    }
    Ok(())
}

fn record_absences(cx: &mut Context) -> Result<()> {
    let absences = [
        ("jonas", 0, 2, "mara"),
        ("ines", 7, 18, "femi"),
        ("aiko", 12, 13, "tomas"),
    ];
    for (user, first_day, last_day, substitute) in absences {
        let absence = json!({
            "user": user,
            "from": days_from_today(cx, first_day),
            "until": days_from_today(cx, last_day),
            "substitute": substitute,
        });
        office::record_absence(cx, &from_json(absence))?;
    }
    Ok(())
}

/// Gives a credit to a team in which nobody may open one.
fn strand_an_item(cx: &mut Context) -> Result<()> {
    let credit = json!({
        "kind": "registered",
        "title": "Open a standby credit for Elmwood Timber",
        "action": "credit-open",
        "customer": "elmwood",
        "team": "guarantees",
    });
    worklist::create(cx, &from_json(credit))?;
    Ok(())
}

fn ask_for_summaries(cx: &mut Context) -> Result<()> {
    notifications::set_preferences(cx, from_json(json!({ "summary": true })))?;
    Ok(())
}

fn create_diary_entries(cx: &mut Context) -> Result<()> {
    let entries = [
        (
            1,
            "DC-4120",
            "Chase the advising bank for the original bill of lading",
        ),
        (
            3,
            "LC-4103",
            "Latest date of shipment: ask the applicant for documents",
        ),
        (10, "GT-4129", "Collect the quarterly guarantee commission"),
        (
            30,
            "LC-4103",
            "The credit expires: close it, and free the customer's line",
        ),
    ];
    for (days, contract, title) in entries {
        let entry = json!({
            "kind": "diary",
            "title": title,
            "contract": { "type": "trade", "id": contract },
            "not_before": days_from_today(cx, days),
        });
        worklist::create(cx, &from_json(entry))?;
    }
    Ok(())
}

fn days_from_today(cx: &Context, days: i64) -> Date {
    let today = cx.office.organisation.time_zone.date(cx.now);
    today + days.days()
}

/// Receives an order, and takes its credit as far as the first signature.
async fn start_order(engine: &Engine, staff: &Staff) -> Result<()> {
    let credit = engine.write(&staff.gateway, receive_order).await?;
    let completed = engine
        .write(&staff.tomas, move |cx| claim_and_complete(cx, credit))
        .await?;

    if let Some(item) = next_signature_item(completed) {
        engine.decide(&staff.aiko, item, Verdict::Sign).await?;
    }
    Ok(())
}

/// Creates an order for a guarantee and a credit, and returns the credit's item.
fn receive_order(cx: &mut Context) -> Result<Id> {
    let order =
        json!({ "title": "Turbine shipment to Santos, Corvid Steel", "customer": "corvid" });
    worklist::put_order(cx, "ORD-7731", &from_json(order))?;

    let guarantee = order_item("guarantee-issue", "GT-4201", "94000.00", "femi");
    worklist::create(cx, &guarantee)?;

    let credit = order_item("credit-open", "LC-4200", "940000.00", "tomas");
    Ok(worklist::create(cx, &credit)?.id)
}

fn order_item(action: &str, reference: &str, amount: &str, assignee: &str) -> NewItem {
    from_json(json!({
        "kind": "order",
        "order": "ORD-7731",
        "action": action,
        "reference": reference,
        "assignee": assignee,
        "subject": { "type": "order", "id": "ORD-7731", "sub_id": reference },
        "contract": { "type": "trade", "id": reference },
        "amount": amount,
        "currency": "EUR",
    }))
}

fn claim_and_complete(cx: &mut Context, id: Id) -> Result<ItemView> {
    worklist::claim(cx, id)?;
    worklist::complete(cx, id, &Complete::default())
}

/// Returns the item in which the next signature is to be given, if a finished item's release needs
/// one.
fn next_signature_item(finished: ItemView) -> Option<Id> {
    finished.release.flatten()?.item
}

/// Lets each clerk finish one item. Tomás then pauses his next one, and Femi claims another.
async fn work_on_items(engine: &Engine, staff: &Staff) -> Result<()> {
    for clerk in [&staff.tomas, &staff.aiko, &staff.femi, &staff.ines] {
        if let Some(item) = engine.write(clerk, worklist::next).await? {
            sign_or_complete(engine, clerk, &item).await?;
        }
    }

    engine.write(&staff.tomas, pause_next).await?;
    engine.write(&staff.femi, worklist::next).await?;
    Ok(())
}

fn pause_next(cx: &mut Context) -> Result<()> {
    let Some(item) = worklist::next(cx)? else {
        return Ok(());
    };

    let pause = Pause {
        note: Some("The first two pages are checked. Go on with the port of discharge.".into()),
        data: None,
    };
    worklist::pause(cx, item.id, &pause)?;
    Ok(())
}

/// Aiko registers a letter and hands it over to Tomás, who must wait for the customer's answer.
async fn ask_a_customer(engine: &Engine, staff: &Staff) -> Result<()> {
    let id = engine.write(&staff.aiko, register_and_hand_over).await?;

    let ask = move |cx: &mut Context| {
        let wait = json!({ "reason": "Brightwater's signature on the amendment" });
        worklist::claim(cx, id)?;
        worklist::wait(cx, id, &from_json(wait))
    };
    engine.write(&staff.tomas, ask).await?;

    let add_note = move |cx: &mut Context| {
        let note = json!({ "text": "Ms Müller rang. She will sign it tomorrow." });
        worklist::add_note(cx, id, &from_json(note))
    };
    engine.write(&staff.lead, add_note).await?;
    Ok(())
}

fn register_and_hand_over(cx: &mut Context) -> Result<Id> {
    let letter = json!({
        "kind": "registered",
        "title": "Later date of shipment, Brightwater Foods",
        "action": "credit-amend",
        "reference": "LC-4062",
        "customer": "brightwater",
        "assignee": "aiko",
    });
    let item = worklist::create(cx, &from_json(letter))?;

    let hand_over =
        json!({ "to": "tomas", "note": "You opened this credit, so you know it best." });
    worklist::hand_over(cx, item.id, &from_json(hand_over))?;
    Ok(item.id)
}

/// Work that was done in the bank's application, and needs signatures.
struct FinishedWork {
    action: &'static str,
    reference: &'static str,
    title: &'static str,
    amount: &'static str,
    currency: &'static str,
    maker: &'static str,
}

/// Creates two releases that still wait for their first signature.
fn create_pending_releases(cx: &mut Context) -> Result<()> {
    let credit = FinishedWork {
        action: "credit-open",
        reference: "LC-4088",
        title: "Import credit, Alder Shipping",
        amount: "182500.00",
        currency: "USD",
        maker: "tomas",
    };
    create_release(cx, &credit)?;

    let guarantee = FinishedWork {
        action: "guarantee-issue",
        reference: "GT-4091",
        title: "Bid bond, Elmwood Timber",
        amount: "410000.00",
        currency: "EUR",
        maker: "femi",
    };
    create_release(cx, &guarantee)?;
    Ok(())
}

/// Creates a release and gives it all its signatures, which starts its booking.
async fn release_credit(engine: &Engine, staff: &Staff) -> Result<()> {
    let credit = FinishedWork {
        action: "credit-open",
        reference: "LC-4075",
        title: "Import credit, Dunmore Textiles",
        amount: "620000.00",
        currency: "EUR",
        maker: "tomas",
    };
    let mut to_sign = engine
        .write(&staff.gateway, move |cx| create_release(cx, &credit))
        .await?;

    for signer in [&staff.aiko, &staff.lead] {
        let Some(item) = to_sign else { break };
        let signed = engine.decide(signer, item, Verdict::Sign).await?;
        to_sign = next_signature_item(signed);
    }
    Ok(())
}

/// Creates a release, and returns the item of its first signature.
fn create_release(cx: &mut Context, work: &FinishedWork) -> Result<Option<Id>> {
    let trade = json!({ "type": "trade", "id": work.reference });
    let new_release = json!({
        "subject": trade,
        "contract": trade,
        "reference": work.reference,
        "action": work.action,
        "title": work.title,
        "amount": work.amount,
        "currency": work.currency,
        "maker": work.maker,
    });
    let release = release::create(cx, &from_json(new_release))?;
    Ok(release.item)
}
