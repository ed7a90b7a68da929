//! A case in the demo: a customer's mail asks for a payment, a clerk asks back and gets an answer,
//! and the case goes on to its second step.

use std::io::Cursor;

use dueline_domain::{Id, Key};
use dueline_engine::{Caller, Context, Engine, Result, mail, worklist};
use serde_json::json;

use super::actions::{caller, from_json};

const REQUEST: &str = include_str!("payment/request.eml");
const ANSWER: &str = include_str!("payment/answer.eml");

pub(super) async fn simulate(engine: &Engine) -> Result<()> {
    let gateway = caller(engine, "gateway").await?;
    let tomas = caller(engine, "tomas").await?;

    let id = deliver(engine, &gateway, REQUEST).await?;
    let add_amount = move |cx: &mut Context| {
        let patch = json!({ "reference": "PM-2291", "amount": "48200.00", "currency": "EUR" });
        worklist::change(cx, id, &from_json(patch))
    };
    engine.write(&gateway, add_amount).await?;

    engine.write(&tomas, move |cx| ask(cx, id)).await?;
    deliver(engine, &gateway, ANSWER).await?;
    engine.write(&tomas, move |cx| clear(cx, id)).await
}

async fn deliver(engine: &Engine, gateway: &Caller, message: &'static str) -> Result<Id> {
    let mailbox = Key::fixed("trade");
    let delivered = engine
        .deliver_mail(gateway, mailbox, Cursor::new(message))
        .await?;
    Ok(delivered.item)
}

fn ask(cx: &mut Context, id: Id) -> Result<()> {
    let question = json!({
        "text": "Dear Ms Reyes,\n\nwhich vessel carries the goods?\n\nTomás Ferreira",
        "wait": true,
    });
    worklist::claim(cx, id)?;
    mail::write(cx, id, &from_json(question))?;
    Ok(())
}

fn clear(cx: &mut Context, id: Id) -> Result<()> {
    let completion = json!({
        "outcome": "clear",
        "fields": { "vessel": "Aurora Bay", "port": "Rotterdam" },
    });
    worklist::claim(cx, id)?;
    worklist::complete(cx, id, &from_json(completion))?;
    Ok(())
}
