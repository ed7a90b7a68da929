//! What has happened in the demo's office so far today. It goes through the same use cases as real work.

use dueline_domain::{Id, Key, release::Verdict, worklist::NewItem};
use dueline_engine::{
    Caller, Context, Engine, Result,
    access::NewToken,
    office, release,
    worklist::{self, Complete, ItemView, Pause},
};
use jiff::{SignedDuration, ToSpan, civil::Date};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The action, how many items it has, the start of their references, the message type and the title.
const WORK: [(&str, usize, &str, &str, &str); 6] = [
    ("credit-open", 9, "LC", "MT700", "Import credit"),
    ("credit-amend", 9, "LC", "MT707", "Amendment of expiry date"),
    ("documents-check", 9, "DC", "MT754", "Documents presented"),
    ("guarantee-issue", 7, "GT", "MT760", "Performance guarantee"),
    ("enquiry", 12, "EQ", "MT799", "Status enquiry"),
    (
        "sanctions-review",
        2,
        "SR",
        "MT799",
        "Vessel name matched a list",
    ),
];

/// Answers the lead's token.
pub(super) async fn play(engine: &Engine) -> anyhow::Result<String> {
    let caller = |user| caller(engine, user);
    let (lead, gateway, admin) = (
        caller("mara").await?,
        caller("gateway").await?,
        caller("admin").await?,
    );
    let (tomas, aiko, femi, ines) = (
        caller("tomas").await?,
        caller("aiko").await?,
        caller("femi").await?,
        caller("ines").await?,
    );
    engine.write(&lead, record_absences).await?;
    engine.write(&lead, keep_diary).await?;
    engine
        .write(&gateway, |cx| receive_messages(cx, 4101, 0.8))
        .await?;
    let credit = engine.write(&gateway, receive_order).await?;
    let signature = engine.write(&tomas, move |cx| finish(cx, credit)).await?;
    if let Some(signature) = signature.release.flatten().and_then(|release| release.item) {
        engine.decide(&aiko, signature, Verdict::Sign).await?;
    }
    engine.balance(&lead).await?;
    for clerk in [&tomas, &aiko, &femi, &ines] {
        if let Some(item) = engine.write(clerk, worklist::next).await? {
            finish_any(engine, clerk, &item).await?;
        }
    }
    engine.write(&tomas, pause_next).await?;
    engine.write(&femi, worklist::next).await?;
    engine.write(&gateway, send_for_release).await?;
    let mut signature = engine.write(&gateway, release_credit).await?;
    for signer in [&aiko, &lead] {
        let Some(item) = signature else { break };
        signature = engine
            .decide(signer, item, Verdict::Sign)
            .await?
            .release
            .flatten()
            .and_then(|release| release.item);
    }
    engine.step_processors().await?;
    engine.balance(&lead).await?;
    for key in ["backup", "rebalance"] {
        engine
            .write(&admin, move |cx| {
                dueline_engine::job::run_now(cx, &Key::fixed(key))
            })
            .await?;
    }
    token(engine, "mara").await
}

async fn token(engine: &Engine, user: &'static str) -> anyhow::Result<String> {
    Ok(engine
        .create_token_as_operator(NewToken {
            name: Some("The demo".into()),
            ..NewToken::of(Key::fixed(user))
        })
        .await?
        .token)
}

pub(super) async fn caller(engine: &Engine, user: &'static str) -> anyhow::Result<Caller> {
    Ok(Caller::with_token(&token(engine, user).await?))
}

fn in_days(cx: &Context, days: i64) -> Date {
    cx.office.organisation.time_zone.date(cx.now) + days.days()
}

fn record_absences(cx: &mut Context) -> Result<()> {
    for (user, from, until, substitute) in [
        ("jonas", 0, 2, "mara"),
        ("ines", 7, 18, "femi"),
        ("aiko", 12, 13, "tomas"),
    ] {
        let absence = json!({ "user": user, "from": in_days(cx, from), "until": in_days(cx, until), "substitute": substitute });
        office::record_absence(cx, &read(absence))?;
    }
    Ok(())
}

fn keep_diary(cx: &mut Context) -> Result<()> {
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
        let contract = json!({ "type": "trade", "id": contract });
        worklist::create(
            cx,
            &read(
                json!({ "kind": "diary", "title": title, "contract": contract, "not_before": in_days(cx, days) }),
            ),
        )?;
    }
    Ok(())
}

/// An order for two services. Answers the item of the credit.
fn receive_order(cx: &mut Context) -> Result<Id> {
    let order =
        json!({ "title": "Turbine shipment to Santos, Corvid Steel", "customer": "corvid" });
    worklist::put_order(cx, "ORD-7731", &read(order))?;
    let service = |action, reference, amount, assignee| {
        read(json!({
            "kind": "order", "order": "ORD-7731", "action": action, "reference": reference, "assignee": assignee,
            "subject": { "type": "order", "id": "ORD-7731", "sub_id": reference },
            "contract": { "type": "trade", "id": reference }, "amount": amount, "currency": "EUR",
        }))
    };
    worklist::create(
        cx,
        &service("guarantee-issue", "GT-4201", "94000.00", "femi"),
    )?;
    Ok(worklist::create(cx, &service("credit-open", "LC-4200", "940000.00", "tomas"))?.id)
}

fn send_for_release(cx: &mut Context) -> Result<()> {
    let work = [
        (
            "credit-open",
            "LC-4088",
            "Import credit, Alder Shipping",
            "182500.00",
            "USD",
            "tomas",
        ),
        (
            "guarantee-issue",
            "GT-4091",
            "Bid bond, Elmwood Timber",
            "410000.00",
            "EUR",
            "femi",
        ),
    ];
    work.into_iter()
        .try_for_each(|work| send(cx, work).map(drop))
}

/// Answers the item of its first signature.
fn release_credit(cx: &mut Context) -> Result<Option<Id>> {
    send(
        cx,
        (
            "credit-open",
            "LC-4075",
            "Import credit, Dunmore Textiles",
            "620000.00",
            "EUR",
            "tomas",
        ),
    )
}

fn send(
    cx: &mut Context,
    (action, reference, title, amount, currency, maker): (&str, &str, &str, &str, &str, &str),
) -> Result<Option<Id>> {
    let subject = json!({ "type": "trade", "id": reference });
    let new = json!({
        "subject": subject, "contract": subject, "reference": reference, "action": action, "title": title,
        "amount": amount, "currency": currency, "maker": maker,
    });
    Ok(release::create(cx, &read(new))?.item)
}

/// About a `share` of a morning's messages, whose references count up from `first`.
pub(super) fn receive_messages(cx: &mut Context, first: u64, share: f64) -> Result<()> {
    let (mut dice, customers) = (
        StdRng::seed_from_u64(first),
        Vec::from_iter(&cx.office.customers),
    );
    let work = WORK
        .iter()
        .flat_map(|work| std::iter::repeat_n(work, work.1));
    let work: Vec<_> = work.filter(|_| dice.random_bool(share)).collect();
    let items = work.into_iter().zip(first..).map(|((action, _, prefix, message, title), number)| -> NewItem {
        let (key, customer) = customers.choose(&mut dice).expect("the office has customers");
        let reference = format!("{prefix}-{number}");
        let minutes = dice.random_range(5..150);
        let mut item = json!({
            "kind": "incoming", "action": action, "customer": key, "reference": reference,
            "title": format!("{title}, {}", customer.name.as_deref().unwrap_or(key)),
            "contract": { "type": "trade", "id": reference },
            "message": { "type": message, "sender": (["EXMPSGS0", "EXMPBRS0", "EXMPAEA0"].choose(&mut dice)) },
            "received_at": cx.now - SignedDuration::from_mins(minutes),
        });
        if *message != "MT799" {
            item["amount"] = json!(format!("{}.00", dice.random_range(8..1800) * 500));
            item["currency"] = json!(["EUR", "EUR", "USD", "GBP"].choose(&mut dice));
        }
        read(item)
    });
    let items = items.collect();
    worklist::create_all(cx, &items).map(drop)
}

fn finish(cx: &mut Context, id: Id) -> Result<ItemView> {
    worklist::claim(cx, id)?;
    worklist::complete(cx, id, &Complete::default())
}

/// Signs or completes an item that is in hand.
pub(super) async fn finish_any(
    engine: &Engine,
    clerk: &Caller,
    &ItemView { id, level, .. }: &ItemView,
) -> Result<()> {
    match level {
        Some(_) => engine.decide(clerk, id, Verdict::Sign).await,
        None => {
            engine
                .write(clerk, move |cx| {
                    worklist::complete(cx, id, &Complete::default())
                })
                .await
        }
    }
    .map(drop)
}

fn pause_next(cx: &mut Context) -> Result<()> {
    let pause = Pause {
        note: Some("Waiting for the applicant to confirm the port of discharge.".into()),
        data: None,
    };
    worklist::next(cx)?
        .map(|item| worklist::pause(cx, item.id, &pause))
        .transpose()
        .map(drop)
}

fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).expect("the demo's own input is well formed")
}
