//! What has happened in the demo's office so far today. It goes through the same use cases as real work.

use dueline_domain::{Key, worklist::NewItem};
use dueline_engine::{
    Caller, Context, Engine, Result,
    access::NewToken,
    office,
    worklist::{self, Complete, Pause},
};
use jiff::SignedDuration;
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
    ("sanctions-review", 2, "SR", "MT799", "Vessel name matched a list"),
];

/// Answers the lead's token.
pub(super) async fn play(engine: &Engine) -> anyhow::Result<String> {
    let token_of =
        async |user| engine.create_token_as_operator(NewToken::of(Key::fixed(user))).await.map(|issued| issued.token);
    let caller = async |user| token_of(user).await.map(|token| Caller::with_token(&token));
    let lead = caller("mara").await?;
    engine.write(&lead, send_jonas_home).await?;
    engine.write(&caller("gateway").await?, receive_messages).await?;
    engine.balance(&lead).await?;
    for clerk in ["tomas", "aiko", "femi", "ines"] {
        engine.write(&caller(clerk).await?, finish_next).await?;
    }
    engine.write(&caller("tomas").await?, pause_next).await?;
    for clerk in ["aiko", "femi"] {
        engine.write(&caller(clerk).await?, worklist::next).await?;
    }
    Ok(token_of("mara").await?)
}

fn send_jonas_home(cx: &mut Context) -> Result<()> {
    let today = cx.office.organisation.time_zone.date(cx.now);
    office::record_absence(cx, &read(json!({ "user": "jonas", "from": today, "until": today, "substitute": "mara" })))
        .map(drop)
}

fn receive_messages(cx: &mut Context) -> Result<()> {
    let (mut dice, customers) = (StdRng::seed_from_u64(7), Vec::from_iter(&cx.office.customers));
    let work = WORK.iter().flat_map(|work| std::iter::repeat_n(work, work.1));
    let items = work.zip(4101..).map(|((action, _, prefix, message, title), number)| -> NewItem {
        let (key, customer) = customers.choose(&mut dice).expect("the office has customers");
        let reference = format!("{prefix}-{number}");
        // A few came in before yesterday's close.
        let minutes = if dice.random_ratio(1, 5) { dice.random_range(1100..1200) } else { dice.random_range(5..150) };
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

fn finish_next(cx: &mut Context) -> Result<()> {
    worklist::next(cx)?.map(|item| worklist::complete(cx, item.id, &Complete::default())).transpose().map(drop)
}

fn pause_next(cx: &mut Context) -> Result<()> {
    let pause = Pause { note: Some("Waiting for the applicant to confirm the port of discharge.".into()), data: None };
    worklist::next(cx)?.map(|item| worklist::pause(cx, item.id, &pause)).transpose().map(drop)
}

fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).expect("the demo's own input is well formed")
}
